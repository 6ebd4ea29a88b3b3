package pcore

import "example.com/pullet/internal/ruby/rbregexp"

// Regexp is a regular expression in Ruby's dialect.
type Regexp struct{ *rbregexp.Regexp }

// NewRegexp compiles a pattern, given without its slashes.
func NewRegexp(source string) (*Regexp, error) {
	re, err := rbregexp.Compile(source, 0)
	if err != nil {
		return nil, err
	}
	return &Regexp{re}, nil
}

func (*Regexp) TypeName() string { return "Regexp" }

// String gives the pattern between slashes. Puppet's literals have no flags, so any go inside.
func (r *Regexp) String() string {
	if r.Flags() == 0 {
		return r.Inspect()
	}
	return "/" + r.Regexp.String() + "/"
}

// Pattern gives the text from which NewRegexp would make the same expression.
func (r *Regexp) Pattern() string {
	if r.Flags() == 0 {
		return r.Source()
	}
	return r.Regexp.String()
}

package pcore

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/pullet/internal/ruby/rbregexp"
)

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
	if r.Flags() == 0 && !needsUnicode(r.Source()) {
		return r.Inspect()
	}
	return "/" + r.Regexp.String() + "/"
}

// Pattern gives a text from which NewRegexp would make an expression that matches the same.
func (r *Regexp) Pattern() string {
	switch {
	case r.Flags() != 0:
		return r.Regexp.String()
	case needsUnicode(r.Source()):
		return "(?-imx:" + r.Source() + ")"
	}
	return r.Source()
}

// needsUnicode reports whether a pattern names a property, or a character beyond ASCII.
// Ruby ties such a one to UTF-8 by an option, and Puppet takes that option for a flag.
func needsUnicode(source string) bool {
	for i := 0; i < len(source); i++ {
		if source[i] == '\\' && i+1 < len(source) {
			i++
			if escapesUnicode(source[i], source[i+1:]) {
				return true
			}
		}
		if source[i] >= utf8.RuneSelf {
			return true
		}
	}
	return false
}

// escapesUnicode is needsUnicode for the letter after a backslash, and the text that follows it.
func escapesUnicode(letter byte, rest string) bool {
	var codes string
	switch {
	case letter == 'p' || letter == 'P':
		return true
	case letter == 'u' && strings.HasPrefix(rest, "{"):
		codes, _, _ = strings.Cut(rest[1:], "}")
	case letter == 'u':
		codes = rest[:min(4, len(rest))]
	case letter == 'x':
		codes = rest[:min(2, len(rest))]
	}
	for code := range strings.FieldsSeq(codes) {
		if n, err := strconv.ParseUint(code, 16, 32); err == nil && n >= utf8.RuneSelf {
			return true
		}
	}
	return false
}

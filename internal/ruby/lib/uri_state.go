package lib

import (
	"maps"

	"example.com/pullet/internal/ruby"
)

// A uriState is a URI object. Ruby's holds each component as a String, which code may change in place: uri.path << "/a".
type uriState struct {
	parts uri
	lent  map[string]loan
}

// A loan is a component that code has been given, and its text when the two last agreed.
type loan struct {
	text *ruby.String
	was  string
}

func (s *uriState) HashKey() string { return s.current().String() }
func (s *uriState) Copy() any       { return &uriState{parts: maps.Clone(s.current())} }

// current gives the components, with what code has done to their Strings.
func (s *uriState) current() uri {
	for name, l := range s.lent {
		if wasReplaced := !s.parts.has(name) || s.parts[name] != l.was; wasReplaced {
			delete(s.lent, name)
			continue
		}
		s.parts[name] = l.text.Text()
		s.lent[name] = loan{l.text, l.text.Text()}
	}
	return s.parts
}

// lend gives a component, as the same String each time, or nil.
func (s *uriState) lend(name string) value {
	if !s.current().has(name) {
		return nil
	}
	if s.lent == nil {
		s.lent = map[string]loan{}
	}
	if s.lent[name].text == nil {
		s.lent[name] = loan{str(s.parts[name]), s.parts[name]}
	}
	return s.lent[name].text
}

func ownURI(c *call) uri { return state[*uriState](c).current() }

func asURI(v value) (uri, bool) {
	s, ok := dataOf[*uriState](v)
	if !ok {
		return nil, false
	}
	return s.current(), true
}

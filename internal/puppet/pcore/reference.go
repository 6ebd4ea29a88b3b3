package pcore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ResourceType is Resource, a kind of resource such as File, or a reference such as File['/etc/motd'].
type ResourceType struct {
	Name  string // capitalised, "Apache::Vhost"; empty for any resource
	Title string // empty for any title
	// Passed marks a reference that went through a resource's parameter, which Puppet writes without quotes.
	Passed bool
}

// ClassType is Class, or a reference such as Class['apache::mod'].
type ClassType struct {
	Name string // in lower case; empty for any class
}

// NewResourceType makes a reference from a type's name in any case.
func NewResourceType(name, title string) ResourceType {
	return ResourceType{Name: capitalizeSegments(name), Title: title}
}

// NewClassType makes a reference from a class's name in any case.
func NewClassType(name string) ClassType {
	return ClassType{Name: strings.ToLower(strings.TrimPrefix(name, "::"))}
}

func (ResourceType) TypeName() string { return "Type" }
func (ClassType) TypeName() string    { return "Type" }

// Accepts is false for every value: a resource is never a value, only its type is.
func (ResourceType) Accepts(Value) bool { return false }

// Accepts is false for every value: a class is never a value, only its type is.
func (ClassType) Accepts(Value) bool { return false }

func (t ResourceType) String() string {
	switch {
	case t.Name == "":
		return "Resource"
	case t.Title == "":
		return t.Name
	case t.Passed:
		return t.Name + "[" + t.Title + "]"
	}
	return t.Name + "[" + Quote(t.Title) + "]"
}

func (t ClassType) String() string {
	if t.Name == "" {
		return "Class"
	}
	return "Class[" + t.Name + "]"
}

func capitalizeSegments(name string) string {
	b := []byte(strings.ToLower(strings.TrimPrefix(name, "::")))
	for i, c := range b {
		if 'a' <= c && c <= 'z' && (i == 0 || b[i-1] == ':') {
			b[i] = c - 'a' + 'A'
		}
	}
	return string(b)
}

func (t ResourceType) parameterize(args Array) (Value, error) {
	if t.Name == "" && len(args) > 0 {
		switch first := args[0].(type) {
		case ResourceType:
			t.Name = first.Name
		case String:
			t.Name = capitalizeSegments(string(first))
		default:
			return nil, fmt.Errorf("First argument to Resource[] must be a resource type or a String. Got %s.", generalType(first))
		}
		if !isName(t.Name, false) {
			return nil, fmt.Errorf("Illegal type reference. The given name '%s' does not conform to the naming rule", t.Name)
		}
		args = args[1:]
		if len(args) == 0 {
			return t, nil
		}
	}
	return references(t, args, func(title Value) (Value, error) {
		if s, ok := title.(String); ok {
			return ResourceType{Name: t.Name, Title: string(s)}, nil
		}
		return nil, fmt.Errorf("Error creating type specialization of %s, Cannot use %s where a resource title String is expected",
			Label(t), generalType(title))
	})
}

func (t ClassType) parameterize(args Array) (Value, error) {
	return references(t, args, func(name Value) (Value, error) {
		s, ok := name.(String)
		if !ok {
			return nil, fmt.Errorf("Illegal Class name in class reference. %s cannot be used where a String is expected", Label(name))
		}
		class := NewClassType(string(s))
		if !isName(class.Name, false) {
			return nil, fmt.Errorf(`Illegal name. The given name '%s' does not conform to the naming rule /^((::)?[a-z_]\w*)(::[a-z]\w*)*$/`, s)
		}
		return class, nil
	})
}

// references makes one reference for each title. Only a lone title that is no Array gives a lone reference.
func references(t Type, args Array, refer func(title Value) (Value, error)) (Value, error) {
	if len(args) == 0 {
		return nil, errors.New(t.String() + "[] accepts 1 or more arguments. Got 0")
	}
	made := slices.DeleteFunc(Flatten(args...), is[undef])
	for i, title := range made {
		var err error
		if made[i], err = refer(title); err != nil {
			return nil, err
		}
	}
	if len(args) > 1 || is[Array](args[0]) {
		return made, nil
	}
	return append(made, Undef)[0], nil
}

// isName reports whether text is words joined by "::", each of which starts with a letter.
func isName(text string, lowerCase bool) bool {
	for word := range strings.SplitSeq(text, "::") {
		if word == "" || !isLetter(word[0]) || lowerCase && strings.ToLower(word) != word ||
			strings.ContainsFunc(word, func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) }) {
			return false
		}
	}
	return true
}

func isLetter(c byte) bool { return 'a' <= lowerASCII(c) && lowerASCII(c) <= 'z' }

func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' }

package pcore

import "strings"

// ResourceType is Resource, a kind of resource such as File, or a reference such as File['/etc/motd'].
type ResourceType struct {
	Name  string // capitalised, "Apache::Vhost"; empty for any resource
	Title string // empty for any title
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

package catalog

import "slices"

// Schema is what the compiler, the applier and the manual know of a resource type.
type Schema struct {
	Name       string // lower case: "file_line"
	Doc        string
	Module     string      // the module that Puppet gets the type from, or "" for a core type
	Attributes []Attribute // properties in the order that they are applied; no metaparameters
	// Shared is true for a type that is not isomorphic: two resources may have one namevar (exec).
	Shared bool
	// Key gives the namevars that a title stands for, where that is more than
	// "the title is the first namevar": a file's title loses its trailing slashes.
	Key func(title string) TitleParts
}

// TitleParts are the attributes that a title gives. They are too few, and made too often, for a map.
type TitleParts []TitlePart

// TitlePart is one attribute that a title gives.
type TitlePart struct{ Name, Value string }

// Get finds an attribute's value.
func (parts TitleParts) Get(name string) (string, bool) {
	for _, p := range slices.Backward(parts) {
		if p.Name == name {
			return p.Value, true
		}
	}
	return "", false
}

// Attribute is one parameter or property of a type.
type Attribute struct {
	Name     string
	Doc      string
	Namevar  bool
	Property bool     // compared with the system, as against merely steering
	Values   []string // the allowed words, if it takes only words
	Default  string   // for the manual
}

// Metaparameters are the attributes that every resource has.
var Metaparameters = []string{
	"alias", "audit", "before", "loglevel", "noop", "notify",
	"require", "schedule", "stage", "subscribe", "tag",
}

// Attribute finds an attribute by name, or returns nil.
func (s *Schema) Attribute(name string) *Attribute {
	for i := range s.Attributes {
		if s.Attributes[i].Name == name {
			return &s.Attributes[i]
		}
	}
	return nil
}

// Namevars lists the attributes that identify a resource.
func (s *Schema) Namevars() []string {
	var names []string
	for i := range s.Attributes {
		if s.Attributes[i].Namevar {
			names = append(names, s.Attributes[i].Name)
		}
	}
	return names
}

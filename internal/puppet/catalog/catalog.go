// Package catalog owns what a compile produces and an apply consumes: resources,
// their containment, exports, and the schemas of the native types.
package catalog

import (
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Catalog is everything that one host should be. It is not changed once compiled.
type Catalog struct {
	Name        string // the certname
	Environment string
	Version     string // what config_version gave
	Tags        []string
	Classes     []string
	// Resources is in Puppet's order and holds stages, classes and defined types too.
	// Virtual resources, and exports that this host did not collect, are left out.
	Resources []*Resource
	// Edges is containment only. Ordering travels in the relationship metaparameters.
	Edges []Edge
}

// Edge says that Source contains Target.
type Edge struct{ Source, Target *Resource }

// Kind tells a container from a resource that is applied, in the words of Puppet's JSON.
type Kind string

// The kinds of resource.
const (
	KindPrimitive Kind = "compilable_type"
	KindDefined   Kind = "defined_type"
	KindClass     Kind = "class"
	KindUnknown   Kind = "unknown"
)

// Ref names a resource. Type is capitalised: "File", "Apache::Vhost".
type Ref struct{ Type, Title string }

func (r Ref) String() string { return r.Type + "[" + r.Title + "]" }

// ParseRef reads "Type[title]".
func ParseRef(text string) (Ref, bool) {
	name, rest, ok := strings.Cut(text, "[")
	if !ok || name == "" || !strings.HasSuffix(rest, "]") {
		return Ref{}, false
	}
	ref := Ref{Type: Capitalize(name), Title: rest[:len(rest)-1]}
	if ref.Type == "Class" && ref.Title != "main" {
		ref.Title = Capitalize(ref.Title)
	}
	return ref, true
}

// Capitalize gives a type or class name as references write it: "::apache::vhost" is "Apache::Vhost".
func Capitalize(name string) string {
	var room [64]byte // most names fit, and then take one allocation less
	b := append(room[:0], strings.ToLower(strings.TrimPrefix(name, "::"))...)
	for i, c := range b {
		if 'a' <= c && c <= 'z' && (i == 0 || b[i-1] == ':') {
			b[i] = c - 'a' + 'A'
		}
	}
	return string(b)
}

// Resource is one declaration, with its defaults and overrides in place.
type Resource struct {
	Ref
	Kind     Kind
	Params   []Param // in Puppet's order; none is undef
	Tags     []string
	Exported bool
	At       diag.Pos
	Exporter string // the host that it was collected from, if another
}

// Param is one attribute of a resource. A secret stays wrapped in pcore.Sensitive,
// and a reference to a resource is a "Type[title]" String, as in Puppet's JSON.
type Param struct {
	Name  string
	Value pcore.Value
	At    diag.Pos // for a class parameter bound from Hiera, the line of data
}

// Get returns the value of an attribute, or Undef and false.
func (r *Resource) Get(name string) (pcore.Value, bool) {
	for i := range r.Params {
		if r.Params[i].Name == name {
			return r.Params[i].Value, true
		}
	}
	return pcore.Undef, false
}

package pcore

import (
	"cmp"
	"fmt"
	"strings"
)

// TypeSet is a named group of aliases and Object types.
type TypeSet struct {
	name       string
	init       *Hash // all but the types
	types      *Hash // by short name
	references *Hash // to other sets, by the names that this one gives them
	depth      int   // see CheckSize
}

// NewTypeSet makes a set that is empty until Define is called.
func NewTypeSet(name string) *TypeSet { return &TypeSet{name: name} }

const typeSetSpec = `Struct[{
	Optional[pcore_uri] => String[1], pcore_version => Variant[String[1], SemVer], Optional[name_authority] => String[1],
	Optional[name] => String[1], Optional[version] => Variant[String[1], SemVer],
	Optional[types] => Hash[Pattern[/\A[A-Z]\w*\z/], Variant[Type, Hash], 1],
	Optional[references] => Hash, Optional[annotations] => Hash}]`

// Define gives the set its version and members. A member is a type, or the hash of an Object type.
func (s *TypeSet) Define(init *Hash) (err error) {
	if s.depth, err = depthOf(init); err != nil {
		return err
	}
	if err := Assert("TypeSet initializer", mustParseType(typeSetSpec), init); err != nil {
		return err
	}
	s.name = cmp.Or(s.name, ToString(fieldOr(init, "name", Undef)))
	version, err := ParseSemVer(ToString(fieldOr(init, "pcore_version", Undef)))
	if err != nil {
		return err
	}
	if version.Major != 1 {
		return fmt.Errorf("The pcore version for TypeSet '%s' is not understood by this runtime. Expected range 1.x, got %s", s.name, version)
	}
	s.init = HashOf(String("pcore_version"), String(version.String()),
		String("name_authority"), fieldOr(init, "name_authority", String("http://puppet.com/2016.1/runtime")),
		String("name"), String(s.name))
	if v, ok := init.Field("version"); ok {
		s.init.Set(String("version"), String(ToString(v)))
	}
	s.types, s.references = &Hash{}, &Hash{}
	for name, reference := range hashField(init, "references").All() {
		if unknown, ok := name.(*basic); ok && unknown.kind == kReference {
			name = unknown.args[0] // a bare capitalised key has been taken for a type
		}
		s.references.Set(name, reference)
	}
	for name, spec := range hashField(init, "types").All() {
		t, err := named(s.name+"::"+ToString(name), spec)
		if err != nil {
			return err
		}
		s.types.Set(name, t)
	}
	return nil
}

// CheckReferences makes sure that each set which s refers to exists, in a version that s takes.
func (s *TypeSet) CheckReferences(resolver Resolver) error {
	for _, reference := range s.references.All() {
		fields, _ := reference.(*Hash)
		name := ToString(fieldOr(fields, "name", Undef))
		subject := fmt.Sprintf("TypeSet '%s' reference to TypeSet named '%s'", s.name, name)
		t, err := resolver.ResolveType(name)
		if err != nil {
			return err
		}
		other, isSet := t.(*TypeSet)
		switch {
		case t == nil:
			return fmt.Errorf("%s cannot be resolved", subject)
		case !isSet:
			return fmt.Errorf("%s resolves to a %s", subject, Name(t))
		case other.init == nil:
			continue // it refers back to s, and is still being defined
		}
		wanted, err := ParseSemVerRange(ToString(fieldOr(fields, "version_range", Undef)))
		if err != nil {
			return err
		}
		if version := fieldOr(other.init, "version", Undef); !wanted.Includes(version) {
			return fmt.Errorf("%s resolves to an incompatible version. Expected %s, got %s", subject, wanted, ToString(version))
		}
	}
	return nil
}

// named gives a member its full name, unless it has that already.
func named(name string, spec Value) (Type, error) {
	if anonymous, ok := spec.(*ObjectType); ok && anonymous.name == "" {
		spec = anonymous.initHash()
	}
	if init, ok := spec.(*Hash); ok {
		t := NewObjectType(name)
		return t, t.Define(init)
	}
	if t := spec.(Type); strings.EqualFold(Name(t), name) {
		return t, nil
	}
	a := NewAlias(name)
	return a, a.Define(spec.(Type))
}

// Member returns a type by its short name, in any case.
func (s *TypeSet) Member(name string) (Type, bool) {
	for key, t := range s.types.All() {
		if strings.EqualFold(ToString(key), name) {
			return t.(Type), true
		}
	}
	return nil, false
}

func (s *TypeSet) shortName(name string) string {
	if s == nil {
		return name
	}
	return strings.TrimPrefix(name, s.name+"::")
}

func (*TypeSet) TypeName() string { return "Type" }
func (s *TypeSet) String() string { return expanded(s) }

// Accepts reports whether v is a TypeSet.
func (*TypeSet) Accepts(v Value) bool { return is[*TypeSet](v) }

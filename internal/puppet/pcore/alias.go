package pcore

import (
	"fmt"
	"strings"
	"sync"
)

// Resolver finds the types that are not Puppet's own: aliases, Object types and resource types.
type Resolver interface {
	// ResolveType returns nil, and no error, for a name that it does not know.
	ResolveType(name string) (Type, error)
}

// Alias is a name for another type. It is made in two steps, so that the other type can refer to it.
type Alias struct {
	name       string
	target     Type
	predefined bool
	depth      int              // see CheckSize
	shortcut   func(Value) bool // a quicker Accepts
}

// NewAlias makes an alias that stands for nothing until Define is called.
func NewAlias(name string) *Alias { return &Alias{name: name} }

// Define says what the alias stands for.
func (a *Alias) Define(t Type) (err error) {
	if a.depth, err = depthOf(t); err != nil {
		return err
	}
	target, _ := a.without(t)
	if target == nil {
		return fmt.Errorf("Type alias '%s' cannot be resolved to a real type", a.name)
	}
	a.target = normalize(target)
	return nil
}

// without removes from t each way of reaching a that does not pass through a collection.
// Such a way adds no instance, and a check that followed it would never end.
func (a *Alias) without(t Type) (rest Type, changed bool) {
	switch t := t.(type) {
	case *Alias:
		if t == a {
			return nil, true
		}
		if t.target != nil && !t.predefined {
			if rest, changed := a.without(t.target); changed {
				return rest, true
			}
		}
	case *basic:
		if t.kind != kVariant && t.kind != kOptional && t.kind != kNotUndef && t.kind != kInit {
			break
		}
		var kept []Type
		for _, inner := range t.of {
			rest, cut := a.without(inner)
			changed = changed || cut
			if rest != nil {
				kept = append(kept, rest)
			}
		}
		switch {
		case !changed:
		case len(kept) == 0 && t.kind == kOptional:
			return UndefType, true
		case len(kept) == 0:
			return nil, true
		default:
			return &basic{kind: t.kind, of: kept, args: t.args}, true
		}
	}
	return t, false
}

// Resolved returns what the alias stands for, which may be another alias.
func (a *Alias) Resolved() Type {
	if a.target == nil {
		return Unresolved(a.name)
	}
	return a.target
}

func (*Alias) TypeName() string { return "Type" }
func (a *Alias) String() string { return expanded(a) }

// Accepts reports whether v is an instance of what the alias stands for.
func (a *Alias) Accepts(v Value) bool {
	var c checker
	return c.accepts(a, v)
}

// Unalias follows aliases until it comes to a type that is not one.
func Unalias(t Type) Type {
	for {
		a, ok := t.(*Alias)
		if !ok {
			return t
		}
		t = a.Resolved()
	}
}

// LocalTypes is a Resolver for aliases that are written in Go source, each as "Name = Type".
// It belongs to one goroutine.
type LocalTypes struct {
	Definitions []string
	made        map[string]*Alias
}

// ResolveType makes the alias of that name, once.
func (l *LocalTypes) ResolveType(name string) (Type, error) {
	if a, ok := l.made[name]; ok {
		return a, nil
	}
	for _, definition := range l.Definitions {
		if expression, ok := strings.CutPrefix(definition, name+" = "); ok {
			if l.made == nil {
				l.made = map[string]*Alias{}
			}
			a := NewAlias(name)
			l.made[name] = a
			t, err := ParseType(expression, l)
			if err != nil {
				return nil, err
			}
			return a, a.Define(t)
		}
	}
	return nil, nil
}

// The aliases that Puppet always has.
var builtinAliases struct {
	once                                        sync.Once
	data, richData, key, lookupKey, lookupValue *Alias
}

func makeAliases() {
	b := &builtinAliases
	b.data = &Alias{name: "Data", predefined: true, shortcut: IsData}
	b.data.target = wrap(kVariant, bare(kScalarData), UndefType, wrap(kHash, bare(kString), b.data), wrap(kArray, b.data))
	b.key = &Alias{name: "RichDataKey", predefined: true, target: wrap(kVariant, bare(kString), bare(kNumeric))}
	b.richData = &Alias{name: "RichData", predefined: true, shortcut: IsRichData}
	leaves := []kind{kScalar, kSemVerRange, kBinary, kSensitive, kType, kTypeSet, kURI, kObject, kUndef, kDefault}
	b.richData.target = wrap(kVariant,
		append(mapSlice(leaves, bareOf), wrap(kHash, b.key, b.richData), wrap(kArray, b.richData))...)
	b.lookupKey = &Alias{name: "Puppet::LookupKey", predefined: true, target: b.key}
	b.lookupValue = &Alias{name: "Puppet::LookupValue", predefined: true, target: b.richData}
}

func dataType() Type {
	builtinAliases.once.Do(makeAliases)
	return builtinAliases.data
}

func richDataType() Type {
	builtinAliases.once.Do(makeAliases)
	return builtinAliases.richData
}

func predefined(name string) (Type, bool) {
	switch {
	case strings.EqualFold(name, "Deferred"):
		return deferredType(), true
	case strings.EqualFold(name, "Error"):
		return errorType(), true
	case strings.EqualFold(name, "Annotation"):
		return &builtinObjects.annotation, true
	case strings.EqualFold(name, "RubyMethod"):
		return rubyMethodType(), true
	case strings.EqualFold(name, LookupContextName):
		return lookupContextType(), true
	case name == "Pcore":
		return &builtinObjects.pcore, true
	case strings.EqualFold(name, "Puppet::Resource::Param"):
		return resourceDescriptions()[0], true
	case strings.EqualFold(name, "Puppet::Resource::ResourceType3"):
		return resourceDescriptions()[1], true
	}
	if t := selfDescription(name); t != nil {
		return t, true
	}
	b := &builtinAliases
	b.once.Do(makeAliases)
	for _, a := range [...]*Alias{b.data, b.richData, b.key, b.lookupKey, b.lookupValue} {
		if strings.EqualFold(name, a.name) {
			return a, true
		}
	}
	return nil, false
}

package ruby

import (
	"maps"
	"slices"
)

// BuiltIn is a method that pullet implements. The comparison with real Ruby uses the list of them
// to prove that it leaves none out.
type BuiltIn struct {
	Holder      string // as in known.txt: "String#" for instances, "File." for the class itself
	Name        string
	Least, Most int // of its positional arguments
	Private     bool
}

// Inventory loads every library, and lists the methods of each class that a constant leads to.
func Inventory(in *Interp) (all []BuiltIn) {
	seen := map[*Class]bool{}
	var visit func(c *Class)
	visit = func(c *Class) {
		if _, builtIn := knownKey(c); seen[c] || !builtIn {
			return
		}
		seen[c] = true
		for _, name := range in.implementedConstants(c) {
			v, _ := in.OwnConst(c, name)
			if nested, isClass := v.(*Class); isClass {
				visit(nested)
			} else {
				visit(ClassOf(v))
			}
		}
		all = slices.Concat(all, in.builtInsOf(c), in.builtInsOf(in.Singleton(c)))
	}
	visit(ObjectClass)
	return all
}

// BuiltInsFor gives, by name, the built-in methods that a call on v would reach.
func BuiltInsFor(in *Interp, v Value) map[string]BuiltIn {
	reached := map[string]BuiltIn{}
	class := in.dispatchClass(v)
	for _, c := range slices.Backward(in.Ancestors(class)) {
		for _, m := range in.builtInsOf(c) {
			if in.findMethod(class, m.Name) != nil {
				reached[m.Name] = m
			}
		}
	}
	return reached
}

func (in *Interp) implementedConstants(c *Class) (names []string) {
	if c.owner == nil {
		t := c.natives()
		names = slices.Concat(slices.Sorted(maps.Keys(t.consts)), slices.Sorted(maps.Keys(t.lazy)), slices.Sorted(maps.Keys(t.autoloads)))
	}
	return append(names, in.state(c).consts.names...)
}

// builtInsOf lists the methods of c itself. The private ones that are written in Ruby are only helpers, apart from initialize.
func (in *Interp) builtInsOf(c *Class) (all []BuiltIn) {
	holder, builtIn := knownKey(c)
	if !builtIn {
		return nil
	}
	names := slices.Concat(slices.Collect(maps.Keys(nativeMethods(c))), in.state(c).order)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		m := in.ownMethod(c, name)
		if m == nil || m.undefined() {
			continue
		}
		isHelper := m.visibility != public && nativeMethods(c)[name] == nil && name != "initialize"
		if isHelper {
			continue
		}
		least, most, _, _ := in.Takes(c, name)
		all = append(all, BuiltIn{holder, name, least, most, m.visibility != public})
	}
	return all
}

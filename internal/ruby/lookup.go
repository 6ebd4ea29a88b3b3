package ruby

import (
	"slices"
	"unsafe"
)

// Finding a method has three tiers: a small table of recent answers, each class's own memory of
// its searches, and the search of its ancestors. Defining a method outdates what was found under
// that name. Mixing in a module outdates one class, or all if others have it as an ancestor.

// lookup is what has been worked out about one class.
type lookup struct {
	epoch     uint32
	ancestors []*Class
	methods   map[string]found
	absent    map[string]uint32 // names that real Ruby lacks too, with the stamp that each had then, plus one
	inherited bool              // another class has counted it among its ancestors
}

// found is the outcome of a search, with the stamp that the name had then.
type found struct {
	method *method
	stamp  uint32
}

// recent is one entry of the first tier.
type recent struct {
	class      *Class
	name       string
	method     *method
	generation uint32
}

const (
	recentBits = 10
	// warmUp is the number of lookups after which the first tier is worth its memory.
	warmUp = 200
)

// caches holds all that an interpreter remembers about methods.
type caches struct {
	recent     *[1 << recentBits]recent
	misses     int
	generation uint32 // counts every change
	epoch      uint32 // counts the changes that outdate every class
	stamps     map[string]uint32
	native     map[*Class]*lookup
	setters    map[string]string
}

func (in *Interp) lookupOf(c *Class) *lookup {
	var l *lookup
	if c.owner != nil {
		l = &c.state.lookup
	} else if l = in.native[c]; l == nil {
		l = &lookup{}
		put(&in.native, c, l)
	}
	if l.epoch != in.epoch {
		*l = lookup{epoch: in.epoch}
	}
	return l
}

// put sets a key of a map that may not have been made yet.
func put[K comparable, V any](m *map[K]V, key K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = v
}

func (in *Interp) findMethod(c *Class, name string) *method {
	if in.recent == nil {
		in.misses++
		if in.misses < warmUp {
			return in.findInClass(c, name)
		}
		in.recent = new([1 << recentBits]recent)
	}
	// The addresses only choose the slot. Equal names at different addresses get a slot each.
	const spread = 0x9E3779B97F4A7C15
	mixed := uint64(uintptr(unsafe.Pointer(c))<<7^uintptr(unsafe.Pointer(unsafe.StringData(name)))) * spread
	slot := &in.recent[mixed>>(64-recentBits)]
	if slot.class == c && slot.generation == in.generation && slot.name == name {
		return slot.method
	}
	generation := in.generation
	m := in.findInClass(c, name)
	*slot = recent{c, name, m, generation}
	return m
}

func (in *Interp) findInClass(c *Class, name string) *method {
	stamp, epoch := in.stamps[name], in.epoch
	if f, ok := in.lookupOf(c).methods[name]; ok && f.stamp == stamp {
		return f.method
	}
	m := in.throughEach(c, name, in.search(in.Ancestors(c), name))
	// The search may have loaded a library, and so outdated itself.
	if epoch == in.epoch {
		put(&in.lookupOf(c).methods, name, found{m, stamp})
	}
	return m
}

func (in *Interp) search(ancestors []*Class, name string) *method {
	for _, c := range ancestors {
		m := in.ownMethod(c, name)
		if m == nil {
			continue
		}
		if m.undefined() {
			return nil
		}
		return m
	}
	return nil
}

// nativeMethods gives the methods that c, or the class whose singleton it is, was built with.
func nativeMethods(c *Class) map[string]*method {
	if c.owner == nil {
		return c.natives().methods
	}
	if of, ok := c.attached.(*Class); ok && of.owner == nil {
		return of.natives().statics
	}
	return nil
}

// removed stands in a class for a built-in method that remove_method has taken away.
var removed = &method{}

func (in *Interp) ownMethod(c *Class, name string) *method {
	if s := in.peek(c); s != nil {
		switch m := s.methods[name]; {
		case m == removed:
			return nil
		case m != nil:
			return m
		}
	}
	m := nativeMethods(c)[name]
	if m != nil && m.library != "" {
		in.loadLibrary(m.library)
		return in.state(c).methods[name]
	}
	return m
}

// Ancestors lists the classes and modules that are searched for a method of c, in order.
func (in *Interp) Ancestors(c *Class) []*Class {
	l := in.lookupOf(c)
	if l.ancestors != nil {
		return l.ancestors
	}
	inherit := func(from *Class) []*Class {
		in.lookupOf(from).inherited = true
		return in.Ancestors(from)
	}
	var inherited, list []*Class
	if c.Super != nil {
		inherited = inherit(c.Super)
	}
	mix := func(modules, unless []*Class) {
		for _, module := range modules {
			for _, m := range inherit(module) {
				if !slices.Contains(list, m) && !slices.Contains(unless, m) {
					list = append(list, m)
				}
			}
		}
	}
	s := in.peek(c)
	if s != nil {
		mix(s.prepends, nil)
	}
	list = append(list, c)
	if s != nil {
		mix(s.includes, inherited)
	}
	mix(c.Includes, inherited)
	l.ancestors = append(list, inherited...)
	return l.ancestors
}

func (in *Interp) descends(c, from *Class) bool { return slices.Contains(in.Ancestors(c), from) }

// methodChanged outdates what was found under a name.
func (in *Interp) methodChanged(name string) {
	put(&in.stamps, name, in.stamps[name]+1)
	in.generation++
}

// ancestryChanged outdates what was found in c and in the classes that inherit from it.
func (in *Interp) ancestryChanged(c *Class) {
	in.generation++
	if l := in.lookupOf(c); l.inherited {
		in.epoch++
	} else {
		*l = lookup{epoch: in.epoch}
	}
}

package ruby

import (
	"slices"
	"strings"
)

// Methods that share one definition may still differ at their edges. These change a Table that has been filled.

// Adjust is Define for a function that must run after all the others.
// As with Define, inlining would only enlarge the program.
//
//go:noinline
func (c *Class) Adjust(adjuster func(*Table)) { c.adjusters = append(c.adjusters, adjuster) }

// change replaces each named method, of the instances or of the class, by a changed copy.
func (t *Table) change(names string, f func(m *method)) {
	for name := range strings.FieldsSeq(names) {
		if t.methods[name] == nil && t.statics[name] == nil {
			panic(t.class.Name + " has no method " + name)
		}
		for _, methods := range [...]map[string]*method{t.methods, t.statics} {
			if m := methods[name]; m != nil {
				methods[name] = new(*m)
				f(methods[name])
			}
		}
	}
}

// Around has f called in place of methods, with the one that it stands for.
func (t *Table) Around(names string, f func(c *Call, inner Native) Value) {
	t.change(names, func(m *method) {
		inner := m.native
		m.native = func(c *Call) Value { return f(c, inner) }
	})
}

// Before has methods run a check first, once the number of their arguments is known to fit.
func (t *Table) Before(names string, check func(c *Call)) {
	t.Around(names, func(c *Call, inner Native) Value {
		check(c)
		return inner(c)
	})
}

// Partial says that Ruby's methods take more arguments than these, so a call with more is refused.
func (t *Table) Partial(names string) {
	t.change(names, func(m *method) {
		most, inner := m.most, m.native
		m.most = Many
		m.native = func(c *Call) Value {
			if len(c.Args) > most {
				c.Refuse("the method %s of %s with %d arguments", c.Name, t.class.Name, len(c.Args))
			}
			return inner(c)
		}
	})
}

// Without takes away methods that came with a shared definition, but which the real class does not have.
func (t *Table) Without(names string) {
	for name := range strings.FieldsSeq(names) {
		delete(t.methods, name)
		delete(t.statics, name)
	}
}

// defineSignatures gives the parts of the library that are written in Ruby a way to refuse what they were not written for.
func defineSignatures(t *Table) {
	// __takes__(names, *kinds) has one pattern, or a list of them, for each argument that the methods may be given.
	t.Def("__takes__", 1, Many, func(c *Call) Value {
		kinds := c.Args[1:]
		return c.guard(func(call *Call) {
			for i, arg := range call.Args {
				fits := func(kind Value) bool { return call.Matches(kind, arg) }
				if i >= len(kinds) || !slices.ContainsFunc(call.spread(kinds[i]), fits) {
					call.Refuse("%s as argument %d of %s#%s", Describe(arg), i+1, c.module().Name, call.Name)
				}
			}
		})
	})
	t.Def("__yields__", 1, 1, func(c *Call) Value {
		return c.guard(func(call *Call) {
			if call.Block == nil {
				call.Refuse("%s#%s with no block", c.module().Name, call.Name)
			}
		})
	})
}

// guard puts a check before each method that the first argument names.
func (c *Call) guard(check func(*Call)) Value {
	for name := range strings.FieldsSeq(c.Text(0)) {
		inner := c.instanceMethod(c.module(), name)
		c.Def(c.module(), name, 0, Many, func(call *Call) Value {
			check(call)
			return call.invoke(inner, call.Self, name, arguments{call.Args, call.Block, call.Keywords})
		})
		c.state(c.module()).methods[name].visibility = inner.visibility
	}
	return nil
}

package ruby

import "slices"

// Go code often does directly what real Ruby, or Puppet, would do by calling a method. If Ruby
// code then overrides that method, the override must be consulted or refused, never ignored.
// A shortcut that can step aside asks Redefined first. For any other, the class lists the method
// with Table.Direct or Table.Seal.

// Direct lists methods whose work Go code does without calling them, so that overriding one is refused.
func (t *Table) Direct(names string) { t.direct += " " + names }

// Seal is Direct for every method that the real class has, but for those that Go code does consult.
func (t *Table) Seal(consulted string) { t.sealed, t.consulted = true, consulted }

// Overrides reports whether Ruby code has defined the method of v.
func (in *Interp) Overrides(v Value, name string) bool {
	m := in.findMethod(in.dispatchClass(v), name)
	return m != nil && (m.native == nil || m.name != "" && m.name != name || m.owner.owner != nil && m.owner.attached == nil)
}

// Redefined is Overrides for a value of a core class, and costs next to nothing where the answer is no.
func (in *Interp) Redefined(v Value, name string) bool {
	return (in.patched || directClass(v).owner != nil) && in.Overrides(v, name)
}

// HasSingleton reports whether v has been given methods or modules of its own.
func HasSingleton(v Value) bool { return directClass(v).attached != nil }

// HasIvars reports whether an instance variable of o has been set.
func HasIvars(o *Object) bool { return o.ivars != nil }

// hasShortcuts reports whether the evaluator or the library may skip the dispatch for instances of c.
func hasShortcuts(c *Class) bool {
	switch c {
	case IntegerClass, FloatClass, StringClass, SymbolClass, ArrayClass, HashClass, RangeClass, NilClass, TrueClass, FalseClass,
		BasicObjectClass, Kernel, ObjectClass, Comparable:
		return true
	}
	return false
}

// shortcutNames are the methods of those classes for which there is a shortcut.
const shortcutNames = "+ - * % < <= > >= == != ! === <=> << [] []= to_s nil? each default size length empty?"

// noteOverride is called before name is defined in c, or in a module that is mixed in ahead of it.
func (in *Interp) noteOverride(c *Class, name string) {
	if hasShortcuts(c) && HasWord(shortcutNames, name) {
		in.patched = true
	}
	if name == "each" {
		in.ancestryChanged(c) // see throughEach
	}
	for base := c; base != nil && base != ObjectClass && !isEmbedded(in.env.fn); base = base.Super {
		if base.owner == nil && base.natives().ignores(name) {
			in.Refuse("overriding %s#%s", base.Name, name)
		}
	}
}

// ignores reports whether Go code would take no notice of an override.
func (t *Table) ignores(name string) bool {
	if t.sealed && !HasWord(t.consulted, name) {
		return t.methods[name] != nil || known(t.class.Name+"#", name)
	}
	return HasWord(t.direct, name)
}

// noteMixin is noteOverride for each method of a module that is about to be mixed into c.
func (in *Interp) noteMixin(c, module *Class, ahead bool) {
	if !ahead && c.owner == nil {
		return // the class's own methods come first
	}
	for _, m := range in.Ancestors(module) {
		if s := in.peek(m); s != nil && !in.descends(c, m) {
			for _, name := range s.order {
				in.noteOverride(c, name)
			}
		}
	}
}

// throughEach adapts one of Enumerable's methods for an Array, Hash or Range whose each has been
// overridden. The library walks those directly, which Ruby does only in the class's own methods.
func (in *Interp) throughEach(c *Class, name string, m *method) *method {
	if m == nil || m.owner != Enumerable || m.native == nil {
		return m
	}
	cores := []*Class{ArrayClass, HashClass, RangeClass}
	i := slices.IndexFunc(cores, c.Inherits)
	if i < 0 || known(cores[i].Name+"#", name) {
		return m
	}
	if each := in.findMethod(c, "each"); each == nil || each.native != nil {
		return m
	}
	adapted := *m
	adapted.native = func(call *Call) Value {
		self := call.Self
		call.Self = in.Send(self, "to_enum")
		result := m.native(call)
		if result == call.Self {
			return self
		}
		return result
	}
	return &adapted
}

// SendBuiltIn is Forward to the method that a class was built with. It is for a method that Go code defines
// through another, which Ruby's own does not call, so that an override of the other has no say in it.
func (c *Call) SendBuiltIn(self Value, name string, args ...Value) Value {
	for _, class := range c.Ancestors(ClassOf(self)) {
		if m := nativeMethods(class)[name]; m != nil && m.native != nil {
			return c.invoke(m, self, name, arguments{args, c.Block, c.Keywords && len(args) == len(c.Args)})
		}
	}
	return c.NoMethod(self, name)
}

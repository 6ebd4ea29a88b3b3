package ruby

import (
	"slices"
	"strconv"

	"example.com/pullet/internal/ruby/parse"
)

type visibility uint8

const (
	public visibility = iota
	protected
	private
	moduleFunction // only as the default for later defs
)

// method has one of native, fn and proc, or none if it hides an inherited method.
type method struct {
	owner       *Class
	name        string // as first defined; a shared native has none
	visibility  visibility
	native      Native
	least, most int
	fn          *parse.Func
	lexical     *lexical
	proc        *Proc
}

func (m *method) undefined() bool { return m.native == nil && m.fn == nil && m.proc == nil }

func (m *method) arity() int {
	switch {
	case m.fn != nil:
		return arityOf(&m.fn.Params, true)
	case m.proc != nil && m.proc.fn != nil:
		return arityOf(&m.proc.fn.Params, true)
	case m.proc != nil:
		return m.proc.arity
	case m.least == m.most:
		return m.least
	}
	return -1
}

type methodKey struct {
	class *Class
	name  string
}

// Def gives c a native method in this interpreter alone.
func (in *Interp) Def(c *Class, name string, least, most int, f Native) {
	in.define(c, name, &method{owner: c, name: name, native: f, least: least, most: most})
}

func (in *Interp) define(c *Class, name string, m *method) {
	s := in.state(c)
	if s.methods == nil {
		s.methods = map[string]*method{}
	}
	if s.methods[name] == nil {
		s.order = append(s.order, name)
	}
	s.methods[name] = m
	in.changed(c)
}

func (in *Interp) changed(c *Class) {
	clear(in.cache)
	in.patched = in.patched || c == IntegerClass || c == StringClass || c == ArrayClass
}

func (in *Interp) ownMethod(c *Class, name string) *method {
	if s := in.peek(c); s != nil && s.methods[name] != nil {
		return s.methods[name]
	}
	if c.owner == nil {
		return c.natives().methods[name]
	}
	if of, ok := c.attached.(*Class); ok && of.owner == nil {
		return of.natives().statics[name]
	}
	return nil
}

func (in *Interp) search(ancestors []*Class, name string) *method {
	for _, c := range ancestors {
		if m := in.ownMethod(c, name); m != nil {
			if m.undefined() {
				break
			}
			return m
		}
	}
	return nil
}

func (in *Interp) findMethod(c *Class, name string) *method {
	key := methodKey{c, name}
	m, ok := in.cache[key]
	if !ok {
		if in.cache == nil {
			in.cache = map[methodKey]*method{}
		}
		m = in.search(in.Ancestors(c), name)
		in.cache[key] = m
	}
	return m
}

// Overrides reports whether Ruby code has defined the method of v.
func (in *Interp) Overrides(v Value, name string) bool {
	m := in.findMethod(in.dispatchClass(v), name)
	return m != nil && (m.native == nil || m.owner.owner != nil && m.owner.attached == nil)
}

// HasMethod reports whether the subset has a method of v, private or not. It never refuses.
func (in *Interp) HasMethod(v Value, name string) bool {
	return in.findMethod(in.dispatchClass(v), name) != nil
}

// RespondTo is v.respond_to?(name). It refuses a method that Ruby has and the subset lacks.
func (in *Interp) RespondTo(v Value, name string) bool { return in.responds(v, name, false) }

func (in *Interp) responds(v Value, name string, withPrivate bool) bool {
	class := in.dispatchClass(v)
	if m := in.findMethod(class, name); m != nil {
		return withPrivate || m.visibility == public
	}
	if in.HasMethod(v, "respond_to_missing?") && Truthy(in.Send(v, "respond_to_missing?", Symbol(name), Bool(withPrivate))) {
		return true
	}
	if in.lacks(class, name, withPrivate) != no {
		in.refuseMethod(v, name)
	}
	return false
}

func (in *Interp) refuseMethod(v Value, name string) {
	if c, ok := v.(*Class); ok {
		in.Refuse("the method %s.%s", c.Name, name)
	}
	in.Refuse("the method %s#%s", ClassOf(v).Name, name)
}

// style is how a call was written, which decides what it may reach and how it fails.
type style uint8

const (
	withReceiver style = iota
	onSelf
	likeVariable
)

func (in *Interp) send(self Value, name string, a arguments) Value {
	return in.dispatch(self, name, a, onSelf)
}

func (in *Interp) sendPublic(self Value, name string, a arguments) Value {
	return in.dispatch(self, name, a, withReceiver)
}

func (in *Interp) dispatch(self Value, name string, a arguments, how style) Value {
	class := in.dispatchClass(self)
	m := in.findMethod(class, name)
	if m != nil && (m.visibility == public || how != withReceiver || m.visibility == protected && in.IsA(in.env.self, m.owner)) {
		return in.invoke(m, self, name, a)
	}
	lacking := no
	if m == nil {
		lacking = in.lacks(class, name, how != withReceiver)
	}
	if missing := in.findMethod(class, "method_missing"); missing != nil && lacking != yes {
		a.list = slices.Concat([]Value{Symbol(name)}, a.list)
		return in.invoke(missing, self, "method_missing", a)
	}
	switch {
	case lacking != no:
		in.refuseMethod(self, name)
	case m != nil && m.visibility == private:
		return in.nameError(NoMethodError, self, name, "private method `%s' called for %s")
	case m != nil:
		return in.nameError(NoMethodError, self, name, "protected method `%s' called for %s")
	case how == likeVariable:
		return in.nameError(NameError, self, name, "undefined local variable or method `%s' for %s")
	}
	return in.NoMethod(self, name)
}

// NoMethod raises NoMethodError.
func (in *Interp) NoMethod(self Value, name string) Value {
	return in.nameError(NoMethodError, self, name, "undefined method `%s' for %s")
}

func (in *Interp) nameError(class *Class, self Value, name, format string) Value {
	receiver := "an instance of " + ClassOf(self).Name
	switch v := self.(type) {
	case nil, Bool:
		receiver = Describe(v)
	case *Class:
		if receiver = "class " + v.Name; v.IsModule {
			receiver = "module " + v.Name
		}
	case *Object:
		if v == in.main {
			receiver = "main"
		}
	}
	e := newExceptionf(class, format, name, receiver)
	in.SetIvar(e, "name", Symbol(name))
	in.SetIvar(e, "receiver", self)
	return in.Throw(e)
}

func (in *Interp) invoke(m *method, self Value, name string, a arguments) Value {
	if m.name != "" {
		name = m.name
	}
	if m.native != nil {
		in.checkCount(len(a.list), m.least, m.most)
		in.Enter()
		result := m.native(&Call{in, self, name, a.list, a.block, a.keywords})
		in.Leave()
		return result
	}
	if m.proc != nil {
		return in.callAsMethod(m, self, a)
	}
	e := newEnv(m.fn)
	e.self, e.lexical, e.returns = self, m.lexical, true
	e.frame = &frame{method: m, block: a.block}
	return in.run(e, a)
}

func (in *Interp) checkCount(given, least, most int) {
	if given >= least && (given <= most || most == Many) {
		return
	}
	expected := strconv.Itoa(least)
	if most == Many {
		expected += "+"
	} else if most != least {
		expected += ".." + strconv.Itoa(most)
	}
	in.Raise(ArgumentError, "wrong number of arguments (given %d, expected %s)", given, expected)
}

package ruby

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	owner          *Class
	name           string // as first defined; a shared native has none
	visibility     visibility
	native         Native
	least, most    int
	fn             *parse.Func
	lexical        *lexical
	proc           *Proc
	static         bool   // a native of owner itself, not of its instances
	library        string // the file that defines it, for a method that is only announced
	reads          string // the instance variable of an attr_reader
	passesKeywords bool   // ruby2_keywords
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

// Def gives c a native method in this interpreter alone.
func (in *Interp) Def(c *Class, name string, least, most int, f Native) {
	in.store(c, name, &method{owner: c, name: name, native: f, least: least, most: most})
}

// define adds a method on behalf of Ruby code.
func (in *Interp) define(c *Class, name string, m *method) {
	s := in.state(c)
	if s.frozen {
		in.Raise(FrozenError, "can't modify frozen %s: %s", strings.ToLower(c.RubyClass().Name), in.ToS(c))
	}
	announced := nativeMethods(c)[name]
	if in.libraries > 0 && announced != nil && s.methods[name] != nil {
		return // the user's code overrode it before the library was loaded
	}
	in.noteOverride(c, name)
	in.hooked = in.hooked || HasWord(hookNames, name)
	in.store(c, name, m)
	in.announce(c, "added", name)
}

const hookNames = "method_added method_removed method_undefined singleton_method_added singleton_method_removed " +
	"singleton_method_undefined const_added"

func (in *Interp) store(c *Class, name string, m *method) {
	s := in.state(c)
	if old := s.methods[name]; old == nil || old == removed {
		s.order = append(s.order, name)
	}
	put(&s.methods, name, m)
	in.methodChanged(name)
}

// HasMethod reports whether the subset has a method of v, private or not. It never refuses.
func (in *Interp) HasMethod(v Value, name string) bool {
	return in.findMethod(in.dispatchClass(v), name) != nil
}

// RespondTo is v.respond_to?(name). It refuses a method that Ruby has and the subset lacks.
func (in *Interp) RespondTo(v Value, name string) bool {
	if in.Overrides(v, "respond_to?") {
		return Truthy(in.Send(v, "respond_to?", Symbol(name)))
	}
	return in.responds(v, name, false)
}

func (in *Interp) responds(v Value, name string, withPrivate bool) bool {
	class := in.dispatchClass(v)
	if m := in.findMethod(class, name); m != nil {
		return withPrivate || m.visibility == public
	}
	if in.respondsToMissing(v, name, withPrivate) {
		return true
	}
	if in.lacks(class, name, withPrivate) != no {
		in.refuseMethod(v, name)
	}
	return false
}

func (in *Interp) respondsToMissing(v Value, name string, withPrivate bool) bool {
	return in.HasMethod(v, "respond_to_missing?") && Truthy(in.Send(v, "respond_to_missing?", Symbol(name), Bool(withPrivate)))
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
	return in.dispatchMissing(self, name, a, how)
}

// dispatchMissing handles a call of a method that is absent or out of reach.
func (in *Interp) dispatchMissing(self Value, name string, a arguments, how style) Value {
	class := in.dispatchClass(self)
	lacking := no
	if in.findMethod(class, name) == nil {
		lacking = in.lacks(class, name, how != withReceiver)
	}
	if missing := in.findMethod(class, "method_missing"); missing != nil && lacking != yes {
		a.list = slices.Concat([]Value{Symbol(name)}, a.list)
		in.bareName = how == likeVariable
		return in.invoke(missing, self, "method_missing", a)
	}
	if lacking != no {
		in.refuseMethod(self, name)
	}
	return in.failedCall(self, name, how == likeVariable)
}

// failedCall raises what Ruby's own method_missing does.
func (in *Interp) failedCall(self Value, name string, bare bool) Value {
	switch m := in.findMethod(in.dispatchClass(self), name); {
	case m != nil && m.visibility == private:
		return in.nameError(NoMethodError, self, name, "private method `%s' called for %s")
	case m != nil && m.visibility == protected:
		return in.nameError(NoMethodError, self, name, "protected method `%s' called for %s")
	case bare:
		return in.nameError(NameError, self, name, "undefined local variable or method `%s' for %s")
	}
	return in.NoMethod(self, name)
}

// NoMethod raises NoMethodError.
func (in *Interp) NoMethod(self Value, name string) Value {
	return in.nameError(NoMethodError, self, name, "undefined method `%s' for %s")
}

func (in *Interp) nameError(class *Class, self Value, name, format string) Value {
	receiver := "an instance of " + in.moduleName(ClassOf(self))
	switch v := self.(type) {
	case nil, Bool:
		receiver = Describe(v)
	case *Class:
		receiver = strings.ToLower(v.RubyClass().Name) + " " + in.moduleName(v)
	case *Object:
		if v == in.main {
			receiver = "main"
		} else if directClass(v).attached != nil {
			receiver = in.address(v) + ">"
		}
	}
	return in.throwName(class, self, name, fmt.Sprintf(format, name, receiver))
}

// throwName raises a NameError that knows its name and receiver.
func (in *Interp) throwName(class *Class, self Value, name, message string) Value {
	if in.BeforeNameError != nil {
		in.BeforeNameError(in, self, name)
	}
	e := NewException(class, message)
	in.SetIvar(e, "name", Symbol(name))
	in.SetIvar(e, "receiver", self)
	return in.Throw(e)
}

func (in *Interp) invoke(m *method, self Value, name string, a arguments) Value {
	if m.reads != "" && len(a.list) == 0 {
		v, _ := in.Ivar(self, m.reads)
		return v
	}
	if m.native != nil {
		if m.name != "" {
			name = m.name
		}
		if given := len(a.list); given < m.least || uint(given) > uint(m.most) {
			in.checkCount(given, m.least, m.most)
		}
		in.Enter()
		result := m.native(&Call{in, self, name, a.list, a.block, a.keywords})
		in.Leave()
		return result
	}
	if m.passesKeywords && a.keywords {
		a.list[len(a.list)-1].(*Hash).keywords = true
	}
	if m.proc != nil {
		return in.callAsMethod(m, self, a)
	}
	return in.runOnce(in.methodEnv(m, self, a.block), a)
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

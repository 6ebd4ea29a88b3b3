package ruby

import (
	"maps"
	"slices"
	"strings"
)

// instanceMethod returns a copy of a method that c has or inherits.
func (in *Interp) instanceMethod(c *Class, name string) *method {
	m := in.findMethod(c, name)
	if m == nil && c.IsModule {
		m = in.findMethod(ObjectClass, name)
	}
	if m == nil {
		if in.lacks(c, name, true) != no {
			in.Refuse("the method %s#%s", c.Name, name)
		}
		kind := strings.ToLower(c.RubyClass().Name)
		in.throwName(NameError, c, name, "undefined method `"+name+"' for "+kind+" `"+in.ToS(c)+"'")
	}
	return m.named(name)
}

// named copies a method, and gives it a name if it is a native that has several.
func (m *method) named(name string) *method {
	copied := *m
	if copied.name == "" {
		copied.name = name
	}
	return &copied
}

func (in *Interp) setVisibility(c *Class, name string, v visibility) {
	m := in.instanceMethod(c, name)
	if v != moduleFunction {
		if m.visibility != v {
			m.visibility = v
			in.store(c, name, m)
		}
		return
	}
	function := *m
	function.owner, function.visibility, m.visibility = in.Singleton(c), public, private
	in.store(c, name, m)
	in.define(function.owner, name, &function)
}

// names gives the arguments as names, from inside an Array too.
func (c *Call) names() (names []string) {
	for _, arg := range c.Args {
		_, isSymbol := arg.(Symbol)
		_, isString := arg.(*String)
		list, isList := arg.(*Array)
		if len(names) > 0 && !isSymbol && !isString || isList && (len(c.Args) > 1 || len(list.Items) == 0) {
			// Ruby acts on the earlier names before it looks at this one.
			c.Refuse("%s among the names given to %s", Describe(arg), c.Name)
		}
		if isList {
			for _, item := range list.Items {
				names = append(names, c.ToName(item))
			}
		} else {
			names = append(names, c.ToName(arg))
		}
	}
	return names
}

// announce calls the hook that tells of a method that was added, removed or undefined, if there is one.
func (in *Interp) announce(c *Class, event, name string) {
	if !in.hooked {
		return
	}
	var self Value = c
	hook := "method_" + event
	if c.attached != nil {
		self, hook = c.attached, "singleton_"+hook
	}
	in.Send(self, hook, Symbol(name))
}

func defineVisibility(t *Table) {
	for v, name := range [...]string{public: "public", protected: "protected", private: "private", moduleFunction: "module_function"} {
		t.Private(name, 0, Many, func(c *Call) Value {
			if len(c.Args) == 0 {
				c.env.lexical.visibility = visibility(v)
			}
			for _, name := range c.names() {
				c.setVisibility(c.module(), name, visibility(v))
			}
			if len(c.Args) > 1 {
				return NewArray(c.Args...)
			}
			return c.Arg(0)
		})
	}
	for name, v := range map[string]visibility{"private_class_method": private, "public_class_method": public} {
		t.Def(name, 0, Many, func(c *Call) Value {
			for _, name := range c.names() {
				c.setVisibility(c.Singleton(c.Self), name, v)
			}
			return c.Self
		})
	}
}

func defineModuleMethods(t *Table) {
	t.Def("attr attr_reader", 0, Many, func(c *Call) Value { return defineAttributes(c, true, false) })
	t.Def("attr_writer", 0, Many, func(c *Call) Value { return defineAttributes(c, false, true) })
	t.Def("attr_accessor", 0, Many, func(c *Call) Value { return defineAttributes(c, true, true) })
	t.Def("define_method", 1, 2, defineFromBody)
	t.Private("method_added method_removed method_undefined const_added", 1, 1, nothing)
	t.Def("alias_method", 2, 2, func(c *Call) Value {
		original := c.instanceMethod(c.module(), c.ToName(c.Args[1]))
		name := c.ToName(c.Args[0])
		c.define(c.module(), name, original)
		return Symbol(name)
	})
	t.Def("undef_method", 0, Many, func(c *Call) Value {
		for _, name := range c.names() {
			if c.lacks(c.module(), name, true) != yes {
				c.instanceMethod(c.module(), name)
			}
			c.store(c.module(), name, &method{})
			c.announce(c.module(), "undefined", name)
		}
		return c.Self
	})
	t.Def("remove_method", 0, Many, func(c *Call) Value {
		for _, name := range c.names() {
			c.removeMethod(c.module(), name)
		}
		return c.Self
	})
	t.Private("ruby2_keywords", 1, Many, func(c *Call) Value {
		for _, name := range c.names() {
			m := c.instanceMethod(c.module(), name)
			if c.ownMethod(c.module(), name) != nil { // for an inherited one, Ruby only warns
				m.passesKeywords = true
				c.store(c.module(), name, m)
			}
		}
		return nil
	})
	t.Def("instance_method", 1, 1, unboundMethod)
	t.Def("public_instance_method", 1, 1, func(c *Call) Value {
		name := c.ToName(c.Args[0])
		if c.instanceMethod(c.module(), name).visibility != public {
			c.throwName(NameError, c.Self, name, "method `"+name+"' for class `"+c.ToS(c.Self)+"' is  private")
		}
		return unboundMethod(c)
	})
	for prefix, wanted := range visibilities() {
		t.Def(prefix+"method_defined?", 1, 2, func(c *Call) Value { return Bool(methodDefined(c, wanted)) })
		t.Def(prefix+"instance_methods", 0, 1, func(c *Call) Value {
			if len(c.Args) > 0 && !Truthy(c.Args[0]) {
				return c.listMethods([]*Class{c.module()}, wanted)
			}
			return c.listMethods(c.Ancestors(c.module()), wanted)
		})
	}
}

// visibilities gives what the prefixes of methods such as private_instance_methods stand for.
func visibilities() map[string][]visibility {
	return map[string][]visibility{"": {public, protected}, "public_": {public}, "protected_": {protected}, "private_": {private}}
}

func unboundMethod(c *Call) Value {
	name := c.ToName(c.Args[0])
	return NewObject(unboundClass, &methodObject{nil, c.module(), name, c.instanceMethod(c.module(), name)})
}

func defineFromBody(c *Call) Value {
	m := &method{owner: c.module(), name: c.ToName(c.Args[0])}
	if from, ok := methodObjectOf(c.Arg(1)); ok {
		// The copy keeps the original's name and owner, which is where its super starts.
		copied := *from.method
		copied.visibility = public
		c.define(c.module(), m.name, &copied)
		return Symbol(m.name)
	}
	if len(c.Args) == 1 && c.Block == nil {
		c.Raise(ArgumentError, "tried to create Proc object without a block")
	}
	m.proc = c.Block
	if len(c.Args) > 1 {
		body, ok := c.Args[1].(*Proc)
		if !ok {
			c.Raise(TypeError, "wrong argument type %s (expected Proc/Method/UnboundMethod)", ClassOf(c.Args[1]).Name)
		}
		m.proc = body
	}
	c.defineIn(c.env, m)
	return Symbol(m.name)
}

func (in *Interp) removeMethod(c *Class, name string) {
	if m := in.ownMethod(c, name); m == nil || m.undefined() {
		if in.findMethod(c, name) == nil && in.lacks(c, name, true) == yes {
			in.Refuse("the method %s#%s", c.Name, name)
		}
		in.throwName(NameError, c, name, "method `"+name+"' not defined in "+in.ToS(c))
	}
	s := in.state(c)
	delete(s.methods, name)
	s.order = slices.DeleteFunc(s.order, func(n string) bool { return n == name })
	if nativeMethods(c)[name] != nil {
		put(&s.methods, name, removed)
	}
	in.methodChanged(name)
	in.announce(c, "removed", name)
}

func methodDefined(c *Call, wanted []visibility) bool {
	name := c.ToName(c.Args[0])
	m := c.findMethod(c.module(), name)
	if m == nil && c.lacks(c.module(), name, wanted[0] == private) != no {
		c.Refuse("the method %s#%s", c.module().Name, name)
	}
	inheritedCounts := len(c.Args) == 1 || Truthy(c.Args[1])
	return m != nil && slices.Contains(wanted, m.visibility) && (inheritedCounts || c.ownMethod(c.module(), name) != nil)
}

// listMethods names the methods of classes, with those that Ruby has and the subset lacks.
func (in *Interp) listMethods(classes []*Class, wanted []visibility) *Array {
	seen := map[string]bool{}
	list := &Array{}
	add := func(name string, v visibility, exists bool) {
		if !seen[name] && exists && slices.Contains(wanted, v) {
			list.Items = append(list.Items, Symbol(name))
		}
		seen[name] = true
	}
	for _, c := range classes {
		if s := in.peek(c); s != nil {
			for _, name := range s.order {
				add(name, s.methods[name].visibility, !s.methods[name].undefined())
			}
		}
		key, builtIn := knownKey(c)
		if !builtIn {
			continue
		}
		if names, listed := knownLines()[key]; listed {
			for name := range strings.FieldsSeq(names) {
				add(name, public, true)
			}
			for name := range strings.FieldsSeq(knownLines()[c.Name+"-"]) {
				add(name, private, true)
			}
			continue
		}
		natives := nativeMethods(c)
		for _, name := range slices.Sorted(maps.Keys(natives)) {
			add(name, natives[name].visibility, true)
		}
	}
	return list
}

// ownClasses gives the singleton class of v and what has been mixed into it. For a class, those of its superclasses follow.
func (in *Interp) ownClasses(v Value) []*Class {
	ancestors := in.Ancestors(in.dispatchClass(v))
	return ancestors[:len(ancestors)-len(in.Ancestors(ClassOf(v)))]
}

func defineMethodLists(t *Table) {
	singletonMethods := func(c *Call) Value {
		classes := c.ownClasses(c.Self)
		if len(c.Args) > 0 && !Truthy(c.Args[0]) && len(classes) > 0 {
			classes = []*Class{c.Singleton(c.Self)}
		}
		return c.listMethods(classes, []visibility{public, protected})
	}
	t.Def("singleton_methods", 0, 1, singletonMethods)
	for prefix, wanted := range visibilities() {
		t.Def(prefix+"methods", 0, 1, func(c *Call) Value {
			switch {
			case len(c.Args) == 0 || Truthy(c.Args[0]):
				return c.listMethods(c.Ancestors(c.dispatchClass(c.Self)), wanted)
			case prefix == "":
				return singletonMethods(c)
			}
			return c.listMethods(append(slices.Clone(c.ownClasses(c.Self)), ClassOf(c.Self)), wanted)
		})
	}
	t.Def("method", 1, 1, func(c *Call) Value { return c.methodOf(c.Self, c.ToName(c.Args[0]), true) })
	t.Def("public_method", 1, 1, func(c *Call) Value { return c.methodOf(c.Self, c.ToName(c.Args[0]), false) })
	t.Def("singleton_method", 1, 1, func(c *Call) Value {
		name := c.ToName(c.Args[0])
		if c.search(c.ownClasses(c.Self), name) == nil {
			c.throwName(NameError, c.Self, name, "undefined singleton method `"+name+"' for "+c.Inspect(c.Self))
		}
		return c.methodOf(c.Self, name, true)
	})
}

func defineAttributes(c *Call, reader, writer bool) Value {
	var defined []string
	add := func(name string, args int, ivar string, f Native) {
		c.defineIn(c.env, &method{owner: c.module(), name: name, native: f, least: args, most: args, reads: ivar})
		defined = append(defined, name)
	}
	for _, name := range c.names() {
		if !isIdentifier(name) {
			c.throwName(NameError, c.Self, name, "invalid attribute name `"+name+"'")
		}
		ivar := "@" + name
		if reader {
			add(name, 0, ivar, func(c *Call) Value {
				v, _ := c.Ivar(c.Self, ivar)
				return v
			})
		}
		if writer {
			add(name+"=", 1, "", func(c *Call) Value {
				c.SetIvar(c.Self, ivar, c.Args[0])
				return c.Args[0]
			})
		}
	}
	return symbols(defined)
}

package ruby

import "slices"

func (c *Call) module() *Class { return c.Self.(*Class) }

func (in *Interp) mixin(v Value) *Class {
	module, ok := v.(*Class)
	if !ok || !module.IsModule {
		in.Raise(TypeError, "wrong argument type %s (expected Module)", ClassOf(v).Name)
	}
	return module
}

// moduleName is the name of a class or module, or else what stands for it in messages.
func (in *Interp) moduleName(m *Class) string {
	if of, ok := m.attached.(*Class); ok {
		return "#<Class:" + in.moduleName(of) + ">"
	}
	switch {
	case m.attached != nil:
		return "#<Class:" + in.address(m.attached) + ">>"
	case m.Name == "":
		return in.address(m) + ">"
	}
	return m.Name
}

// relation is a <=> b for classes: -1 if a descends from b, and nil if neither descends from the other.
func (in *Interp) relation(a, b *Class) Value {
	switch {
	case a == b:
		return Int(0)
	case in.descends(a, b):
		return Int(-1)
	case in.descends(b, a):
		return Int(1)
	}
	return nil
}

func classList(classes []*Class) *Array {
	list := &Array{}
	for _, c := range classes {
		list.Items = append(list.Items, c)
	}
	return list
}

func defineModule(t *Table) {
	t.Static("new", 0, Many, func(c *Call) Value {
		if c.Self != ModuleClass {
			c.Refuse("an instance of a subclass of Module")
		}
		c.checkCount(len(c.Args), 0, 0)
		return c.withBody(c.NewClass("", nil))
	})
	t.Static("nesting", 0, 0, func(c *Call) Value {
		var classes []*Class
		for l := c.env.lexical; l.outer != nil; l = l.outer {
			if !l.borrowed {
				classes = append(classes, l.class)
			}
		}
		return classList(classes)
	})
	t.Def("name", 0, 0, func(c *Call) Value {
		if c.module().Name == "" {
			return nil
		}
		return frozenStr(c.module().Name)
	})
	t.Def("to_s inspect", 0, 0, func(c *Call) Value { return Str(c.moduleName(c.module())) })
	t.Def("singleton_class?", 0, 0, func(c *Call) Value { return Bool(c.module().attached != nil) })
	t.Def("freeze", 0, 0, func(c *Call) Value {
		c.state(c.module()).frozen = true
		return c.Self
	})
	t.Def("class_exec module_exec", 0, Many, func(c *Call) Value {
		return c.execOn(c.Self, c.module(), c.NeedBlock(), c.arguments())
	})
	t.Def("class_eval module_eval", 0, 3, func(c *Call) Value {
		c.checkCodeOrBlock()
		if c.Block != nil {
			return c.ClassExec(c.module(), c.Block, c.Self)
		}
		return c.evalText(c.env, c.Self, &lexical{class: c.module(), outer: c.env.lexical}, c.code(1))
	})
}

func defineAncestry(t *Table) {
	t.Def("===", 1, 1, func(c *Call) Value { return Bool(c.IsA(c.Args[0], c.module())) })
	t.Def("<=>", 1, 1, func(c *Call) Value {
		if other, ok := c.Args[0].(*Class); ok {
			return c.relation(c.module(), other)
		}
		return nil
	})
	for name, passing := range map[string][]Value{"<": {Int(-1)}, "<=": {Int(-1), Int(0)}, ">": {Int(1)}, ">=": {Int(1), Int(0)}} {
		t.Def(name, 1, 1, func(c *Call) Value {
			other, ok := c.Args[0].(*Class)
			if !ok {
				c.Raise(TypeError, "compared with non class/module")
			}
			relation := c.relation(c.module(), other)
			if relation == nil {
				return nil
			}
			return Bool(slices.Contains(passing, relation))
		})
	}
	t.Def("ancestors", 0, 0, func(c *Call) Value { return classList(c.Ancestors(c.module())) })
	t.Def("included_modules", 0, 0, func(c *Call) Value {
		return classList(slices.DeleteFunc(slices.Clone(c.Ancestors(c.module())), func(a *Class) bool { return !a.IsModule || a == c.Self }))
	})
	t.Def("include?", 1, 1, func(c *Call) Value {
		return Bool(c.descends(c.module(), c.mixin(c.Args[0])) && c.Self != c.Args[0])
	})
	t.Def("include", 1, Many, func(c *Call) Value { return c.mixEach("append_features", "included") })
	t.Def("prepend", 1, Many, func(c *Call) Value { return c.mixEach("prepend_features", "prepended") })
	for name, ahead := range map[string]bool{"append_features": false, "prepend_features": true} {
		t.Private(name, 1, 1, func(c *Call) Value {
			c.mixIn(c.class(0), c.module(), ahead)
			return c.Self
		})
	}
	t.Private("extend_object", 1, 1, func(c *Call) Value {
		switch c.Args[0].(type) {
		case nil, Bool:
			c.Refuse("extending %s", Describe(c.Args[0]))
		case headed, *Class:
			c.Modify(c.Args[0])
		}
		c.Include(c.Singleton(c.Args[0]), c.module())
		return c.Args[0]
	})
	t.Private("included extended prepended", 1, 1, nothing)
}

// mixEach has each argument mix itself into the receiver, and then tells it so.
func (c *Call) mixEach(action, hook string) Value {
	for _, module := range c.Args {
		c.mixin(module)
	}
	for _, module := range slices.Backward(c.Args) {
		c.Send(module, action, c.Self)
		c.Send(module, hook, c.Self)
	}
	return c.Self
}

// copyClass is dup of a class that Ruby code has made, and of the singleton class of an object that is cloned.
func (in *Interp) copyClass(from, to *Class) {
	source, target := from.state, to.state
	target.consts, target.ivars, target.cvars = source.consts.clone(), source.ivars.clone(), source.cvars.clone()
	target.includes, target.prepends = slices.Clone(source.includes), slices.Clone(source.prepends)
	for _, name := range source.order {
		m := *source.methods[name]
		if m.owner == from {
			m.owner = to
		}
		in.store(to, name, &m)
	}
	if source.singleton != nil {
		in.copyClass(source.singleton, in.Singleton(to))
	}
}

func (c *Call) withBody(class *Class) *Class {
	if c.Block != nil {
		c.ClassExec(class, c.Block, class)
	}
	return class
}

func defineClass(t *Table) {
	t.Private("inherited", 1, 1, nothing)
	t.Private("append_features prepend_features extend_object module_function", 0, Many, func(c *Call) Value {
		return c.NoMethod(c.Self, c.Name) // these are for modules alone
	})
	t.Static("new", 0, Many, func(c *Call) Value {
		if c.Self != ClassClass {
			c.Raise(TypeError, "can't create instance of singleton class")
		}
		c.checkCount(len(c.Args), 0, 1)
		super := ObjectClass
		if len(c.Args) > 0 {
			super = c.superclass(c.Args[0])
		}
		class := c.NewClass("", super)
		c.inherit(super, class)
		return c.withBody(class)
	})
	t.Def("allocate", 0, 0, func(c *Call) Value { return c.allocate(c.module()) })
	t.Def("new", 0, Many, func(c *Call) Value {
		v := c.allocate(c.module())
		if class := c.module(); class.owner == nil && class != ObjectClass && len(c.Args) > 0 {
			// A built-in class with no initialize of its own is one that the subset cannot make.
			if m := c.findMethod(class, "initialize"); m != nil && m.owner == BasicObjectClass {
				c.refuseMethod(c.Self, "new")
			}
		}
		c.Forward(v, "initialize", 0)
		return v
	})
	t.Def("attached_object", 0, 0, func(c *Call) Value {
		if c.module().attached == nil {
			c.Raise(TypeError, "`%s' is not a singleton class", c.ToS(c.Self))
		}
		return c.module().attached
	})
	t.Def("subclasses", 0, 0, func(c *Call) Value {
		if c.module().owner == nil {
			c.Refuse("listing the subclasses of %s", c.module().Name)
		}
		list := classList(c.module().state.subclasses)
		slices.Reverse(list.Items)
		return list
	})
	t.Def("superclass", 0, 0, func(c *Call) Value {
		if super := c.module().Super; super != nil {
			return super
		}
		return nil
	})
}

func (in *Interp) allocate(class *Class) Value {
	switch class {
	case NilClass, TrueClass, FalseClass, IntegerClass, FloatClass, SymbolClass, methodClass, unboundClass, bindingClass:
		in.NoMethod(class, "new")
	}
	if class.attached != nil {
		in.Raise(TypeError, "can't create instance of singleton class")
	}
	if class.Inherits(ModuleClass) {
		in.Refuse("allocating a %s", class.Name)
	}
	in.Grow(64)
	for c := class; c != nil; c = c.Super {
		if c.owner != nil || c.natives().alloc == nil {
			continue
		}
		v := c.natives().alloc(in, class)
		if h, ok := v.(headed); ok && v.RubyClass() != class {
			h.header().class = class
		}
		return v
	}
	return NewObject(class, nil)
}

package ruby

import (
	"slices"
	"strings"
)

func (c *Call) module() *Class { return c.Self.(*Class) }

func (in *Interp) mixin(v Value) *Class {
	module, ok := v.(*Class)
	if !ok || !module.IsModule {
		in.Raise(TypeError, "wrong argument type %s (expected Module)", ClassOf(v).Name)
	}
	return module
}

func (in *Interp) descends(c, from *Class) bool { return indexOf(in.Ancestors(c), from) >= 0 }

func defineModule(t *Table) {
	t.Static("new", 0, 0, func(c *Call) Value { return c.withBody(c.NewClass("", nil)) })
	t.Def("name", 0, 0, func(c *Call) Value {
		if c.module().Name == "" {
			return nil
		}
		return frozenStr(c.module().Name)
	})
	t.Def("to_s inspect", 0, 0, func(c *Call) Value {
		if m := c.module(); m.attached != nil {
			return Str("#<Class:" + c.Inspect(m.attached) + ">")
		} else if m.Name == "" {
			return Str("#<" + ClassOf(m).Name + ">")
		}
		return Str(c.module().Name)
	})
	t.Def("===", 1, 1, func(c *Call) Value { return Bool(c.IsA(c.Args[0], c.module())) })
	t.Def("< <= > >=", 1, 1, func(c *Call) Value {
		low, high := c.module(), c.class(0)
		if c.Name[0] == '>' {
			low, high = high, low
		}
		switch {
		case low == high:
			return Bool(len(c.Name) == 2)
		case c.descends(low, high):
			return True
		case c.descends(high, low):
			return False
		}
		return nil
	})
	t.Def("ancestors", 0, 0, func(c *Call) Value {
		list := &Array{}
		for _, a := range c.Ancestors(c.module()) {
			list.Items = append(list.Items, a)
		}
		return list
	})
	t.Def("include?", 1, 1, func(c *Call) Value {
		return Bool(c.Self != c.Args[0] && c.descends(c.module(), c.mixin(c.Args[0])))
	})
	t.Def("include prepend", 1, Many, func(c *Call) Value {
		list, hook := &c.state(c.module()).includes, "included"
		if c.Name == "prepend" {
			list, hook = &c.state(c.module()).prepends, "prepended"
		}
		for _, module := range slices.Backward(c.Args) {
			c.mixIn(c.module(), c.mixin(module), list)
			c.Send(module, hook, c.Self)
		}
		return c.Self
	})
	t.Private("included extended prepended inherited", 1, 1, nothing)
	t.Def("class_exec module_exec", 0, Many, func(c *Call) Value {
		return c.execOn(c.Self, c.module(), c.NeedBlock(), c.arguments())
	})
	t.Def("class_eval module_eval", 0, 3, func(c *Call) Value {
		if c.Block != nil {
			return c.ClassExec(c.module(), c.Block, c.Self)
		}
		return c.evalText(c.env, c.Self, &lexical{class: c.module(), outer: c.env.lexical}, c.code())
	})
}

func (c *Call) withBody(class *Class) *Class {
	if c.Block != nil {
		c.ClassExec(class, c.Block, class)
	}
	return class
}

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
		in.nameError(NameError, c, name, "undefined method `%s' for %s")
	}
	copied := *m
	if copied.name == "" {
		copied.name = name
	}
	return &copied
}

func (in *Interp) setVisibility(c *Class, name string, v visibility) {
	m := in.instanceMethod(c, name)
	if m.visibility = v; v == moduleFunction {
		function := *m
		function.owner, function.visibility, m.visibility = in.Singleton(c), public, private
		in.define(function.owner, name, &function)
	}
	in.define(c, name, m)
}

// names gives the arguments as names, from inside an Array too.
func (c *Call) names() (names []string) {
	for _, arg := range c.Args {
		if list, ok := arg.(*Array); ok {
			for _, item := range list.Items {
				names = append(names, c.ToName(item))
			}
		} else {
			names = append(names, c.ToName(arg))
		}
	}
	return names
}

func defineModuleMethods(t *Table) {
	for v, name := range [...]string{public: "public", protected: "protected", private: "private", moduleFunction: "module_function"} {
		t.Private(name, 0, Many, func(c *Call) Value {
			if len(c.Args) == 0 {
				c.env.lexical.visibility = visibility(v)
			}
			for _, name := range c.names() {
				c.setVisibility(c.module(), name, visibility(v))
			}
			return c.Arg(0)
		})
	}
	t.Def("private_class_method public_class_method", 0, Many, func(c *Call) Value {
		c.Forward(c.Singleton(c.Self), strings.TrimSuffix(c.Name, "_class_method"), 0)
		return c.Self
	})
	t.Def("attr attr_reader attr_writer attr_accessor", 0, Many, defineAttributes)
	t.Def("define_method", 1, 2, func(c *Call) Value {
		name, body := c.ToName(c.Args[0]), c.toProc(c.Arg(1))
		if body == nil {
			body = c.NeedBlock()
		}
		c.defineIn(c.env, &method{owner: c.module(), name: name, proc: body})
		return Symbol(name)
	})
	t.Def("alias_method", 2, 2, func(c *Call) Value {
		c.define(c.module(), c.ToName(c.Args[0]), c.instanceMethod(c.module(), c.ToName(c.Args[1])))
		return Symbol(c.ToName(c.Args[0]))
	})
	t.Def("undef_method", 0, Many, func(c *Call) Value {
		for _, name := range c.names() {
			c.instanceMethod(c.module(), name)
			c.define(c.module(), name, &method{})
		}
		return c.Self
	})
	t.Def("remove_method", 0, Many, func(c *Call) Value {
		for _, name := range c.names() {
			s := c.state(c.module())
			if c.instanceMethod(c.module(), name); s.methods[name] == nil {
				c.Refuse("removing the method %s, which is built in or inherited,", name)
			}
			delete(s.methods, name)
			s.order = slices.DeleteFunc(s.order, func(n string) bool { return n == name })
			c.changed(c.module())
		}
		return c.Self
	})
	t.Def("method_defined? public_method_defined? private_method_defined?", 1, 1, func(c *Call) Value {
		name, wantPrivate := c.ToName(c.Args[0]), c.Name == "private_method_defined?"
		m := c.findMethod(c.module(), name)
		if m == nil && c.lacks(c.module(), name, wantPrivate) != no {
			c.Refuse("the method %s#%s", c.module().Name, name)
		}
		return Bool(m != nil && (m.visibility == private) == wantPrivate)
	})
	t.Def("instance_methods public_instance_methods", 0, 1, func(c *Call) Value {
		if c.Arg(0) != False || c.module().owner == nil {
			c.Refuse("listing built-in methods")
		}
		s := c.state(c.module())
		return symbols(slices.DeleteFunc(slices.Clone(s.order), func(name string) bool {
			return s.methods[name].visibility == private || s.methods[name].undefined()
		}))
	})
}

func defineAttributes(c *Call) Value {
	var defined []string
	add := func(name string, args int, f Native) {
		c.defineIn(c.env, &method{owner: c.module(), name: name, native: f, least: args, most: args})
		defined = append(defined, name)
	}
	for _, name := range c.names() {
		ivar := "@" + name
		if c.Name != "attr_writer" {
			add(name, 0, func(c *Call) Value {
				v, _ := c.Ivar(c.Self, ivar)
				return v
			})
		}
		if c.Name == "attr_writer" || c.Name == "attr_accessor" {
			add(name+"=", 1, func(c *Call) Value {
				c.SetIvar(c.Self, ivar, c.Args[0])
				return c.Args[0]
			})
		}
	}
	return symbols(defined)
}

// constByPath is const_get. If a part is missing, scope and name say which.
func (c *Call) constByPath() (v Value, scope *Class, name string, ok bool) {
	v = c.Self
	for i, part := range strings.Split(strings.TrimPrefix(c.ToName(c.Args[0]), "::"), "::") {
		scope, name = c.toModule(v), part
		if !isIdentifier(name) || name[0] < 'A' || name[0] > 'Z' {
			c.Raise(NameError, "wrong constant name %s", name)
		}
		if v, ok = c.inheritedConst(scope, name); !ok && i == 0 && c.Arg(1) != False {
			v, ok = c.scopedConst(ObjectClass, name)
		}
		if !ok {
			c.scopedConst(scope, name)
			break
		}
	}
	return v, scope, name, ok
}

func defineModuleConstants(t *Table) {
	t.Def("const_get", 1, 2, func(c *Call) Value {
		v, scope, name, ok := c.constByPath()
		if !ok {
			return c.missingConst(scope, name)
		}
		return v
	})
	t.Def("const_defined?", 1, 2, func(c *Call) Value {
		_, _, _, ok := c.constByPath()
		return Bool(ok)
	})
	t.Def("const_set", 2, 2, func(c *Call) Value {
		c.SetConst(c.module(), c.ToName(c.Args[0]), c.Args[1])
		return c.Args[1]
	})
	t.Def("constants", 0, 1, func(c *Call) Value {
		if c.module().owner == nil {
			c.Refuse("listing built-in constants")
		}
		return symbols(c.state(c.module()).consts.names)
	})
	// These only make some programs fail that would otherwise run.
	t.Def("private_constant public_constant deprecate_constant", 0, Many, nothing)
	t.Def("class_variable_get", 1, 1, func(c *Call) Value { return c.cvar(c.module(), c.ToName(c.Args[0])) })
	t.Def("class_variable_defined?", 1, 1, func(c *Call) Value { return Bool(c.cvarOwner(c.module(), c.ToName(c.Args[0])) != nil) })
	t.Def("class_variable_set", 2, 2, func(c *Call) Value {
		c.setCvar(c.module(), c.ToName(c.Args[0]), c.Args[1])
		return c.Args[1]
	})
}

func defineClass(t *Table) {
	t.Static("new", 0, 1, func(c *Call) Value {
		super := ObjectClass
		if len(c.Args) > 0 {
			super = c.superclass(c.Args[0])
		}
		class := c.NewClass("", super)
		c.Send(super, "inherited", class)
		return c.withBody(class)
	})
	t.Def("allocate", 0, 0, func(c *Call) Value { return c.allocate(c.module()) })
	t.Def("new", 0, Many, func(c *Call) Value {
		v := c.allocate(c.module())
		if m := c.findMethod(directClass(v), "initialize"); m != nil && m.owner == BasicObjectClass && len(c.Args) > 0 &&
			c.module().owner == nil && c.module() != ObjectClass {
			c.refuseMethod(c.Self, "new")
		}
		c.Forward(v, "initialize", 0)
		return v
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
	case NilClass, TrueClass, FalseClass, IntegerClass, FloatClass, SymbolClass, methodClass, bindingClass:
		in.NoMethod(class, "new")
	case IOClass:
		in.refuseMethod(class, "new")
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

package ruby

import (
	"slices"

	"example.com/pullet/internal/ruby/parse"
)

var (
	methodClass  = &Class{Name: "Method", Super: ObjectClass}
	unboundClass = &Class{Name: "UnboundMethod", Super: ObjectClass}
)

// methodObject is the state of a Method or an UnboundMethod.
type methodObject struct {
	self   Value
	class  *Class // where the search started
	name   string
	method *method
}

func methodObjectOf(v Value) (*methodObject, bool) {
	if o, ok := v.(*Object); ok {
		m, ok := o.Data.(*methodObject)
		return m, ok
	}
	return nil, false
}

func (c *Call) methodObject() *methodObject { return c.Self.(*Object).Data.(*methodObject) }

// methodOf is self.method(name).
func (in *Interp) methodOf(self Value, name string, withPrivate bool) Value {
	class := in.dispatchClass(self)
	if !in.responds(self, name, withPrivate) {
		in.nameError(NameError, self, name, "undefined method `%s' for %s")
	}
	if in.findMethod(class, name) != nil {
		return NewObject(methodClass, &methodObject{self, class, name, in.instanceMethod(class, name)})
	}
	missing := &method{owner: class, name: name, most: Many, native: func(c *Call) Value {
		c.Args = slices.Concat([]Value{Symbol(name)}, c.Args)
		return c.Forward(c.Self, "method_missing", 0)
	}}
	return NewObject(methodClass, &methodObject{self, class, name, missing})
}

func (b *methodObject) proc(in *Interp) *Proc {
	return &Proc{lambda: true, arity: b.method.arity(), method: b.method, native: func(a arguments) Value {
		return in.invoke(b.method, b.self, b.name, a)
	}}
}

// code gives the Ruby code of a method, or nil for a native one.
func (m *method) code() *parse.Func {
	if m.proc != nil {
		return m.proc.fn
	}
	return m.fn
}

func (m *method) parameters() Value {
	if fn := m.code(); fn != nil {
		return parameters(&fn.Params, true)
	}
	if m.least != m.most {
		return NewArray(NewArray(Symbol("rest")))
	}
	list := &Array{}
	for range m.least {
		list.Items = append(list.Items, NewArray(Symbol("req")))
	}
	return list
}

func parameters(p *parse.Params, strict bool) *Array {
	list := &Array{}
	add := func(kind Symbol, params ...parse.Param) {
		for _, param := range params {
			entry := NewArray(kind)
			if param.Parts == nil && param.Name != "" {
				entry.Items = append(entry.Items, Symbol(param.Name))
			} else if !strict {
				entry.Items = append(entry.Items, nil)
			}
			list.Items = append(list.Items, entry)
		}
	}
	addIfAny := func(kind Symbol, param *parse.Param) {
		if param != nil {
			add(kind, *param)
		}
	}
	positional := Symbol("opt")
	if strict {
		positional = "req"
	}
	add(positional, p.Lead...)
	add("opt", p.Optional...)
	addIfAny("rest", p.Rest)
	add(positional, p.Post...)
	add("keyreq", slices.DeleteFunc(slices.Clone(p.Keywords), func(k parse.Param) bool { return k.Default != nil })...)
	add("key", slices.DeleteFunc(slices.Clone(p.Keywords), func(k parse.Param) bool { return k.Default == nil })...)
	addIfAny("keyrest", p.KeywordRest)
	addIfAny("block", p.Block)
	return list
}

func sourceLocation(fn *parse.Func) Value {
	if fn == nil || fn.Src == nil {
		return nil
	}
	return NewArray(Str(fn.Src.Path), Int(fn.Line()))
}

// defineMethodDetails defines what Method and UnboundMethod share.
func defineMethodDetails(t *Table) {
	t.Def("name", 0, 0, func(c *Call) Value { return Symbol(c.methodObject().name) })
	t.Def("original_name", 0, 0, func(c *Call) Value { return Symbol(c.methodObject().method.name) })
	t.Def("owner", 0, 0, func(c *Call) Value { return c.ownerOf(c.methodObject()) })
	t.Def("arity", 0, 0, func(c *Call) Value { return Int(c.methodObject().method.arity()) })
	t.Def("parameters", 0, 0, func(c *Call) Value { return c.methodObject().method.parameters() })
	t.Def("source_location", 0, 0, func(c *Call) Value { return sourceLocation(c.methodObject().method.code()) })
	t.Def("== eql?", 1, 1, func(c *Call) Value {
		a := c.methodObject()
		b, ok := methodObjectOf(c.Args[0])
		return Bool(ok && a.self == b.self && a.method.owner == b.method.owner && a.method.name == b.method.name &&
			a.method.code() == b.method.code())
	})
	t.Def("super_method", 0, 0, func(c *Call) Value {
		b := *c.methodObject()
		ancestors := c.Ancestors(b.class)
		next := c.search(ancestors[slices.Index(ancestors, c.ownerOf(&b))+1:], b.method.name)
		if next == nil {
			return nil
		}
		b.method = next.named(b.method.name)
		return NewObject(ClassOf(c.Self), &b)
	})
}

// ownerOf gives the class or module that holds a method.
func (in *Interp) ownerOf(b *methodObject) *Class {
	if b.method.static {
		return in.Singleton(b.method.owner)
	}
	return b.method.owner
}

func defineMethod(t *Table) {
	t.Def("to_proc", 0, 0, func(c *Call) Value { return c.methodObject().proc(c.Interp) })
	t.Def("receiver", 0, 0, func(c *Call) Value { return c.methodObject().self })
	t.Def("call [] ===", 0, Many, func(c *Call) Value {
		b := c.methodObject()
		return c.invoke(b.method, b.self, b.name, arguments{c.Args, c.Block, c.Keywords})
	})
	t.Def("curry >> <<", 0, Many, func(c *Call) Value { return c.Forward(c.methodObject().proc(c.Interp), c.Name, 0) })
	t.Def("unbind", 0, 0, func(c *Call) Value {
		b := *c.methodObject()
		b.self = nil
		return NewObject(unboundClass, &b)
	})
}

func defineUnboundMethod(t *Table) {
	bind := func(c *Call) Value {
		b, self := *c.methodObject(), c.Args[0]
		if owner := c.ownerOf(&b); !owner.IsModule && !c.descends(c.dispatchClass(self), owner) {
			c.Raise(TypeError, "bind argument must be an instance of %s", c.Inspect(owner))
		}
		b.self, b.class = self, c.dispatchClass(self)
		return NewObject(methodClass, &b)
	}
	t.Def("bind", 1, 1, bind)
	t.Def("bind_call", 1, Many, func(c *Call) Value { return c.Forward(bind(c), "call", 1) })
}

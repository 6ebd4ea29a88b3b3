package ruby

import "slices"

var methodClass = &Class{Name: "Method", Super: ObjectClass}

// boundMethod is the state of a Method. Its method is nil if method_missing stands in.
type boundMethod struct {
	self   Value
	name   string
	method *method
}

func (b *boundMethod) proc(in *Interp) *Proc {
	if b.method == nil {
		return &Proc{lambda: true, arity: -1, native: func(a arguments) Value { return in.send(b.self, b.name, a) }}
	}
	return &Proc{lambda: true, arity: b.method.arity(), native: func(a arguments) Value {
		return in.invoke(b.method, b.self, b.name, a)
	}}
}

func defineMethod(t *Table) {
	bound := func(c *Call) *boundMethod { return c.Self.(*Object).Data.(*boundMethod) }
	t.Def("to_proc", 0, 0, func(c *Call) Value { return bound(c).proc(c.Interp) })
	t.Def("name", 0, 0, func(c *Call) Value { return Symbol(bound(c).name) })
	t.Def("receiver", 0, 0, func(c *Call) Value { return bound(c).self })
	t.Def("call [] === arity curry >> <<", 0, Many, func(c *Call) Value { return c.Forward(bound(c).proc(c.Interp), c.Name, 0) })
}

func defineProc(t *Table) {
	self := func(c *Call) *Proc { return c.Self.(*Proc) }
	t.Static("new", 0, 0, func(c *Call) Value { return c.Forward(Kernel, "proc", 0) })
	t.Def("call [] === yield", 0, Many, func(c *Call) Value { return c.callProc(self(c), arguments{c.Args, c.Block, c.Keywords}) })
	t.Def("to_proc", 0, 0, itself)
	t.Def("arity", 0, 0, func(c *Call) Value { return Int(self(c).Arity()) })
	t.Def("lambda?", 0, 0, func(c *Call) Value { return Bool(self(c).lambda) })
	t.Def(">> <<", 1, 1, func(c *Call) Value {
		first, second := c.Self, c.Args[0]
		if c.Name == "<<" {
			first, second = second, first
		}
		return NewLambda(-1, func(args []Value) Value { return c.Send(second, "call", c.Send(first, "call", args...)) })
	})
	t.Def("curry", 0, 1, func(c *Call) Value {
		wanted, _ := self(c).Takes()
		if len(c.Args) > 0 {
			wanted = c.Int(0)
		}
		return c.curry(self(c), wanted, nil)
	})
}

func (in *Interp) curry(p *Proc, wanted int, given []Value) Value {
	if len(given) >= wanted {
		return in.CallProc(p, given...)
	}
	return NewLambda(1, func(args []Value) Value { return in.curry(p, wanted, slices.Concat(given, args)) })
}

package ruby

import (
	"fmt"
	"slices"
)

func defineProc(t *Table) {
	self := func(c *Call) *Proc { return c.Self.(*Proc) }
	t.Static("new", 0, 0, func(c *Call) Value { return c.Forward(Kernel, "proc", 0) })
	t.Def("call [] === yield", 0, Many, func(c *Call) Value { return c.callProc(self(c), arguments{c.Args, c.Block, c.Keywords}) })
	t.Def("to_proc", 0, 0, itself)
	t.Def("arity", 0, 0, func(c *Call) Value { return Int(self(c).Arity()) })
	t.Def("lambda?", 0, 0, func(c *Call) Value { return Bool(self(c).lambda) })
	t.Def(">>", 1, 1, func(c *Call) Value { return c.compose(c.Self, c.Args[0]) })
	t.Def("<<", 1, 1, func(c *Call) Value { return c.compose(c.Args[0], c.Self) })
	t.Def("source_location", 0, 0, func(c *Call) Value { return sourceLocation(self(c).fn) })
	t.Def("parameters", 0, 0, func(c *Call) Value {
		switch p := self(c); {
		case p.fn != nil:
			return parameters(&p.fn.Params, p.lambda)
		case p.method != nil:
			return p.method.parameters()
		case p.arity == -2:
			return NewArray(NewArray(Symbol("req")), NewArray(Symbol("rest")))
		}
		return NewArray(NewArray(Symbol("rest")))
	})
	t.Def("binding", 0, 0, func(c *Call) Value {
		if self(c).env == nil {
			c.Raise(ArgumentError, "Can't create Binding from C level Proc")
		}
		return NewObject(bindingClass, self(c).env)
	})
	t.Def("inspect to_s", 0, 0, func(c *Call) Value {
		text := c.address(c.Self)
		if fn := self(c).fn; fn != nil {
			text += fmt.Sprintf(" %s:%d", fn.Src.Path, fn.Line())
		}
		for name, p := range *Local[symbolProcs](c.Interp) {
			if p == c.Self {
				text += "(&" + c.Inspect(name) + ")"
			}
		}
		if self(c).lambda {
			text += " (lambda)"
		}
		return Str(text + ">")
	})
	t.Def("curry", 0, 1, func(c *Call) Value {
		wanted, most := self(c).Takes()
		if c.Arg(0) != nil {
			if c.Int(0) < 1 {
				c.Refuse("currying with fewer than one argument")
			} else if self(c).lambda {
				c.checkCount(c.Int(0), wanted, most)
			}
			wanted = c.Int(0)
		}
		return c.curry(self(c), wanted, nil)
	})
}

func (in *Interp) compose(first, second Value) Value {
	if ClassOf(first) == unboundClass || ClassOf(second) == unboundClass {
		in.Refuse("composing an UnboundMethod")
	}
	if !in.HasMethod(first, "call") || !in.HasMethod(second, "call") {
		in.Raise(TypeError, "callable object is expected")
	}
	both := NewProc(func(args []Value) Value { return in.Send(second, "call", in.Send(first, "call", args...)) })
	taker, isProc := first.(*Proc)
	both.lambda = !isProc || taker.lambda
	return both
}

func (in *Interp) curry(p *Proc, wanted int, given []Value) Value {
	curried := NewProc(func(args []Value) Value {
		all := slices.Concat(given, args)
		if len(all) < wanted {
			return in.curry(p, wanted, all)
		}
		return in.CallProc(p, all...)
	})
	curried.lambda = p.lambda
	return curried
}

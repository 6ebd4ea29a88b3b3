package ruby

import (
	"slices"

	"example.com/pullet/internal/ruby/parse"
)

func (in *Interp) evalJump(e *env, n *parse.Jump) Value {
	v := in.eval(e, n.Value)
	in.line = n.Line()
	var target any = e
	switch {
	case n.Kind == parse.Retry && !n.Direct:
		in.Refuse("retry from inside an expression or a loop")
	case n.InLoop:
		target = &e.signal
	case n.Kind == parse.Return:
		home := e
		for !home.returns && home.up != nil {
			home = home.up
		}
		target = home
		if home != e && !home.catching {
			in.Raise(LocalJumpError, "unexpected return")
		} else if home != e {
			panic(&jump{target, v, n.Kind})
		}
	case n.Kind == parse.Break && !e.returns:
		if e.proc == nil || !e.proc.passed {
			in.Raise(LocalJumpError, "break from proc-closure")
		}
		panic(&jump{e.proc, v, n.Kind})
	}
	if !n.Direct {
		panic(&jump{target, v, n.Kind})
	}
	e.signal = n.Kind
	return v
}

// turn evaluates part of a loop, and reports whether the loop goes on.
func (in *Interp) turn(e *env, n *parse.Loop, part parse.Node) (v Value, goOn bool) {
	in.Step()
	if n.Catches {
		var kind parse.JumpKind
		v, kind = in.catchJump(&e.signal, func() Value { return in.eval(e, part) })
		if kind != 0 {
			e.signal = kind
		}
	} else {
		v = in.eval(e, part)
	}
	goOn = e.signal == 0 || e.signal == parse.Next
	if e.signal != parse.Return {
		e.signal = 0
	}
	return v, goOn
}

func (in *Interp) evalLoop(e *env, n *parse.Loop) Value {
	if n.Each != nil {
		return in.evalFor(e, n)
	}
	for tested := n.BodyFirst; ; tested = false {
		if !tested {
			if v, goOn := in.turn(e, n, n.Cond); !goOn {
				return v
			} else if Truthy(v) == n.Until {
				return nil
			}
		}
		if v, goOn := in.turn(e, n, n.Body); !goOn {
			return v
		}
	}
}

func (in *Interp) evalFor(e *env, n *parse.Loop) (result Value) {
	collection := in.eval(e.keep(), n.Cond)
	in.Breakable(func(stop func()) {
		result = in.SendBlock(collection, "each", NewProc(func(args []Value) Value {
			var item Value
			if _, several := n.Each.(*parse.Targets); several && len(args) > 1 {
				item = NewArray(args...)
			} else if len(args) > 0 {
				item = args[0]
			}
			caller := in.env
			in.env = e
			in.assign(e, n.Each, item)
			v, goOn := in.turn(e, n, n.Body)
			in.env = caller
			if !goOn {
				result = v
				stop()
			}
			return v
		}))
	})
	return result
}

func (in *Interp) evalCase(e *env, n *parse.Case) Value {
	subject := in.eval(e, n.Subject)
	if n.Patterns {
		return in.evalPatterns(e, n, subject)
	}
	passes := func(v Value) bool {
		if n.Subject == nil {
			return Truthy(v)
		}
		return in.Matches(v, subject)
	}
	for _, b := range n.Branches {
		if in.anyPasses(e, b.Tests, passes) {
			return in.eval(e, b.Body)
		}
	}
	return in.eval(e, n.Else)
}

// anyPasses evaluates the tests of a when or a rescue, only until one passes.
func (in *Interp) anyPasses(e *env, tests []parse.Node, passes func(Value) bool) bool {
	for _, test := range tests {
		if splat, ok := test.(*parse.Splat); ok {
			if slices.ContainsFunc(in.spread(in.eval(e, splat.Value)), passes) {
				return true
			}
		} else if passes(in.eval(e, test)) {
			return true
		}
	}
	return false
}

func (in *Interp) evalBegin(e *env, n *parse.Begin) (result Value) {
	if n.Ensure == nil {
		return in.evalHandled(e, n)
	}
	in.Ensure(func() { result = in.evalHandled(e, n) }, func() {
		signal := e.signal
		e.signal = 0
		in.eval(e, n.Ensure)
		e.signal = signal
	})
	return result
}

// unwindSteps is what unwinding counts for, as it is slow.
const unwindSteps = 64

func (in *Interp) evalHandled(e *env, n *parse.Begin) (result Value) {
	if n.Rescues == nil {
		return in.eval(e, n.Body)
	}
	for {
		raised := in.Rescue(func() { result = in.eval(e, n.Body) })
		if raised == nil {
			if n.Else != nil && e.signal == 0 {
				return in.eval(e, n.Else)
			}
			return result
		}
		for range unwindSteps {
			in.Step()
		}
		result = in.handle(e, n, raised)
		if e.signal != parse.Retry {
			return result
		}
		e.signal = 0
	}
}

// handle runs the first rescue clause that takes raised, or passes it on.
func (in *Interp) handle(e *env, n *parse.Begin, raised *Exception) Value {
	takes := func(class Value) bool {
		if _, ok := class.(*Class); !ok {
			in.Raise(TypeError, "class or module required for rescue clause")
		}
		return in.Matches(class, raised)
	}
	outer := in.handling
	in.handling = raised
	for _, b := range n.Rescues {
		if b.Tests == nil && in.IsA(raised, StandardError) || in.anyPasses(e, b.Tests, takes) {
			in.assign(e, b.Target, raised)
			result := in.eval(e, b.Body)
			in.handling = outer
			return result
		}
	}
	panic(raised)
}

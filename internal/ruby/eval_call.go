package ruby

import (
	"slices"

	"example.com/pullet/internal/ruby/parse"
)

func styleOf(n *parse.Call) style {
	switch n.Recv.(type) {
	case nil:
		if n.Bare && n.Block == nil && !isPredicate(n.Name) {
			return likeVariable
		}
		return onSelf
	case *parse.Self:
		return onSelf
	}
	return withReceiver
}

func isPredicate(name string) bool { return name[len(name)-1] == '?' || name[len(name)-1] == '!' }

func (in *Interp) evalCall(e *env, n *parse.Call) Value {
	self := e.self
	if n.Recv != nil {
		if self = in.eval(e, n.Recv); self == nil && n.Safe {
			return nil
		}
	}
	if s, ok := self.(*String); ok && in.quickString(s, n) {
		return s
	}
	a := in.evalArguments(e, n)
	in.line = n.Line()
	if len(a.list) == 1 && !in.patched {
		if result, ok := in.quickOperator(self, n.Name, a.list[0]); ok {
			return result
		}
	}
	if n.Block != nil && n.Block.Breaks {
		return in.breakable(a.block, func() Value { return in.dispatch(self, n.Name, a, styleOf(n)) })
	}
	return in.dispatch(self, n.Name, a, styleOf(n))
}

// quickString does, without a dispatch, the two calls that make up most of a template.
// Both return their receiver.
func (in *Interp) quickString(s *String, n *parse.Call) bool {
	if in.patched || s.class != nil {
		return false
	}
	if n.Name != "<<" || len(n.Args) != 1 {
		return n.Name == "to_s" && n.Args == nil
	}
	text, ok := n.Args[0].(*parse.Str)
	if !ok || s.frozen || s.Encoding != "" {
		return false
	}
	in.appendText(s, text.Text)
	return true
}

// quickOperator does the commonest operators, where the result is beyond doubt.
func (in *Interp) quickOperator(left Value, op string, right Value) (Value, bool) {
	switch a := left.(type) {
	case *String:
		b, ok := right.(*String)
		if !ok || a.class != nil || a.Encoding != b.Encoding {
			break
		}
		if op == "==" || op == "!=" {
			return Bool((a.Text() == b.Text()) == (op == "==")), true
		} else if op == "<<" && !a.frozen {
			in.appendText(a, b.Text())
			return a, true
		}
	case Int:
		b, ok := right.(Int)
		if !ok {
			break
		}
		switch op {
		case "+":
			return a + b, (a+b > a) == (b > 0)
		case "-":
			return a - b, (a-b < a) == (b > 0)
		case "==":
			return Bool(a == b), true
		case "<":
			return Bool(a < b), true
		case ">":
			return Bool(a > b), true
		}
	}
	return nil, false
}

// breakable makes a call whose block may break out of it.
func (in *Interp) breakable(block *Proc, call func() Value) Value {
	block.passed = true
	defer func() { block.passed = false }()
	result, _ := in.catchJump(block, call)
	return result
}

func (in *Interp) evalArguments(e *env, n *parse.Call) arguments {
	a := arguments{list: in.evalList(e, n.Args)}
	if len(n.Args) > 0 {
		if h, ok := n.Args[len(n.Args)-1].(*parse.Hash); ok && !h.Braces {
			last := len(a.list) - 1
			if a.keywords = a.list[last].(*Hash).Len() > 0; !a.keywords {
				a.list = a.list[:last]
			}
		}
	}
	if n.Block != nil {
		a.block = &Proc{fn: n.Block, env: e}
	} else if n.BlockArg != nil {
		a.block = in.toProc(in.eval(e, n.BlockArg))
	}
	return a
}

func (in *Interp) evalYield(e *env, n *parse.Yield) Value {
	a := in.evalArguments(e, &n.Call)
	if in.line = n.Line(); e.frame.block == nil {
		in.Raise(LocalJumpError, "no block given (yield)")
	}
	return in.callProc(e.frame.block, a)
}

func (in *Interp) superMethod(e *env) *method {
	ancestors := in.Ancestors(in.dispatchClass(e.self))
	return in.search(ancestors[indexOf(ancestors, e.frame.method.owner)+1:], e.frame.method.name)
}

func (in *Interp) evalSuper(e *env, n *parse.Super) Value {
	current := e.frame.method
	if current == nil {
		in.Raise(RuntimeError, "super called outside of method")
	}
	a := in.evalArguments(e, &n.Call)
	if n.Bare {
		if current.fn == nil {
			in.Raise(RuntimeError, "implicit argument passing of super from method defined by define_method() is not supported")
		}
		home := e
		for home.up != nil {
			home = home.up
		}
		a.list, a.keywords = in.ownArguments(home)
	}
	if n.Block == nil && n.BlockArg == nil {
		a.block = e.frame.block
	}
	m := in.superMethod(e)
	switch {
	case m != nil && n.Block != nil:
		return in.breakable(a.block, func() Value { return in.invoke(m, e.self, current.name, a) })
	case m != nil:
		return in.invoke(m, e.self, current.name, a)
	case current.name == "respond_to_missing?":
		return False
	case current.name == "method_missing" && len(a.list) > 0:
		return in.NoMethod(e.self, in.ToName(a.list[0]))
	case current.owner.Super != nil && in.lacks(current.owner.Super, current.name, true) != no:
		in.refuseMethod(e.self, current.name)
	}
	return in.nameError(NoMethodError, e.self, current.name, "super: no superclass method `%s' for %s")
}

// ownArguments reads back the parameters of a method, as they are now.
func (in *Interp) ownArguments(e *env) (list []Value, hasKeywords bool) {
	p := &e.fn.Params
	for _, param := range slices.Concat(p.Lead, p.Optional) {
		list = append(list, e.vars[param.Slot])
	}
	if p.Rest != nil {
		list = append(list, in.spread(e.vars[p.Rest.Slot])...)
	}
	for _, param := range p.Post {
		list = append(list, e.vars[param.Slot])
	}
	keywords := &Hash{}
	if p.KeywordRest != nil {
		keywords = in.ToHash(e.vars[p.KeywordRest.Slot]).Clone()
	}
	for _, param := range p.Keywords {
		keywords.Set(Symbol(param.Name), e.vars[param.Slot])
	}
	if keywords.Len() == 0 {
		return list, false
	}
	return append(list, keywords), true
}

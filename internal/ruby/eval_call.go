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
		self = in.eval(e, n.Recv)
		if self == nil && n.Safe {
			return nil
		}
	}
	if n.Block != nil || n.BlockArg != nil || !arePlain(n.Args) {
		return in.evalFullCall(e, n, self)
	}
	switch len(n.Args) {
	case 0:
		if result, ok := in.quickUnary(self, n.Name); ok {
			return result
		}
		in.line = n.Line()
		return in.callWith(self, n, nil)
	case 1:
		if in.quickAppend(self, n) {
			return self
		}
		arg := [1]Value{in.eval(e, n.Args[0])}
		in.line = n.Line()
		if result, ok := in.quickOperator(self, n.Name, arg[0]); ok {
			return result
		}
		return in.callWith(self, n, arg[:])
	}
	return in.evalCallWithFew(e, n, self)
}

func (in *Interp) evalCallWithFew(e *env, n *parse.Call, self Value) Value {
	var args [fewArguments]Value
	for i, arg := range n.Args {
		args[i] = in.eval(e, arg)
	}
	in.line = n.Line()
	return in.callWith(self, n, args[:len(n.Args)])
}

func (in *Interp) evalFullCall(e *env, n *parse.Call, self Value) Value {
	a := in.evalArguments(e, n)
	in.line = n.Line()
	if n.Block != nil && n.Block.Breaks {
		return in.callBreakable(self, n, a)
	}
	return in.dispatch(self, n.Name, a, styleOf(n))
}

// arePlain reports whether arguments are few, and each of them one value.
func arePlain(args []parse.Node) bool {
	for _, arg := range args {
		if !isSingle(arg) {
			return false
		}
	}
	return len(args) <= fewArguments
}

// isSingle reports whether an argument is one plain value.
func isSingle(arg parse.Node) bool {
	switch n := arg.(type) {
	case *parse.Splat:
		return false
	case *parse.Hash:
		return n.Braces
	}
	return true
}

func (in *Interp) callBreakable(self Value, n *parse.Call, a arguments) Value {
	return in.breakable(a.block, func() Value { return in.dispatch(self, n.Name, a, styleOf(n)) })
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
			a.keywords = a.list[last].(*Hash).Len() > 0
			if !a.keywords {
				a.list = a.list[:last]
			}
		} else if _, ok := n.Args[len(n.Args)-1].(*parse.Splat); ok && len(a.list) > 0 {
			if h, ok := a.list[len(a.list)-1].(*Hash); ok && h.keywords {
				a.list[len(a.list)-1], a.keywords = h.Clone(), true
			}
		}
	}
	if n.Block != nil {
		a.block = &Proc{fn: n.Block, env: e.keep()}
	} else if n.BlockArg != nil {
		a.block = in.toProc(in.eval(e, n.BlockArg))
	}
	return a
}

func (in *Interp) evalYield(e *env, n *parse.Yield) Value {
	if e.frame.block != nil && arePlain(n.Args) {
		var args [fewArguments]Value
		for i, arg := range n.Args {
			args[i] = in.eval(e, arg)
		}
		in.line = n.Line()
		return in.CallProc(e.frame.block, args[:len(n.Args)]...)
	}
	a := in.evalArguments(e, &n.Call)
	in.line = n.Line()
	if e.frame.block == nil {
		in.Raise(LocalJumpError, "no block given (yield)")
	}
	return in.callProc(e.frame.block, a)
}

func (in *Interp) superMethod(e *env) *method {
	ancestors := in.Ancestors(in.dispatchClass(e.self))
	return in.search(ancestors[slices.Index(ancestors, e.frame.method.owner)+1:], e.frame.method.name)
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
		for home.up != nil && home.fn != current.fn {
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
		name := in.ToName(a.list[0])
		if !in.HasMethod(e.self, name) && in.lacks(in.dispatchClass(e.self), name, false) != no {
			in.refuseMethod(e.self, name)
		}
		return in.failedCall(e.self, name, in.bareName)
	case current.name == "const_missing" && len(a.list) == 1:
		return in.uninitialized(in.toModule(e.self), in.ToName(a.list[0]))
	case current.owner.Super != nil && in.lacks(current.owner.Super, current.name, true) != no:
		in.refuseMethod(e.self, current.name)
	case in.HasMethod(e.self, "method_missing"):
		a.list = slices.Concat([]Value{Symbol(current.name)}, a.list)
		return in.send(e.self, "method_missing", a)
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

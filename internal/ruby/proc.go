package ruby

import (
	"slices"
	"strings"

	"example.com/pullet/internal/ruby/parse"
)

// Proc is a block, a proc or a lambda.
type Proc struct {
	Header
	native func(arguments) Value
	arity  int     // of a native one
	method *method // that a native one stands for, if any

	fn     *parse.Func
	env    *env
	lambda bool
	passed bool // the call that it was written for is still running, so break has somewhere to go
}

// RubyClass implements Value.
func (*Proc) RubyClass() *Class { return ProcClass }

// Arity is p.arity.
func (p *Proc) Arity() int {
	if p.fn == nil {
		return p.arity
	}
	return arityOf(&p.fn.Params, p.lambda)
}

// IsLambda is p.lambda?.
func (p *Proc) IsLambda() bool { return p.lambda }

// Calls reports, without running it, whether one of the statements of p is a call of name on self.
func (p *Proc) Calls(name string) bool {
	if p.fn == nil {
		return false
	}
	statements := []parse.Node{p.fn.Body}
	if seq, ok := p.fn.Body.(*parse.Seq); ok {
		statements = seq.Items
	}
	return slices.ContainsFunc(statements, func(n parse.Node) bool {
		call, ok := n.(*parse.Call)
		return ok && call.Name == name && styleOf(call) != withReceiver
	})
}

// Takes gives the least and the most positional arguments that p's parameters name.
func (p *Proc) Takes() (least, most int) {
	if p.fn != nil {
		return takes(&p.fn.Params)
	} else if p.arity < 0 {
		return -p.arity - 1, Many
	}
	return p.arity, p.arity
}

// Takes is Proc.Takes for a method of the instances of c. It also says if there is a &block.
func (in *Interp) Takes(c *Class, name string) (least, most int, block, found bool) {
	switch m := in.findMethod(c, name); {
	case m == nil:
		return 0, 0, false, false
	case m.fn != nil:
		least, most = takes(&m.fn.Params)
		return least, most, m.fn.Block != nil, true
	case m.proc != nil:
		least, most = m.proc.Takes()
		return least, most, m.proc.fn != nil && m.proc.fn.Block != nil, true
	default:
		return m.least, m.most, false, true
	}
}

func takes(p *parse.Params) (least, most int) {
	least = len(p.Lead) + len(p.Post)
	if p.Rest != nil {
		return least, Many
	}
	return least, least + len(p.Optional)
}

func arityOf(p *parse.Params, strict bool) int {
	least, most := takes(p)
	needsKeyword := slices.ContainsFunc(p.Keywords, func(k parse.Param) bool { return k.Default == nil })
	switch {
	case most == Many || most > least && (strict || least > 0):
		if needsKeyword {
			least++
		}
		return -least - 1
	case needsKeyword:
		return least + 1
	case strict && (p.Keywords != nil || p.KeywordRest != nil):
		return -least - 1
	}
	return least
}

func (in *Interp) callProc(p *Proc, a arguments) Value {
	if p.fn != nil {
		return in.runOnce(in.blockEnv(p), a)
	}
	in.Enter()
	result := p.native(a)
	in.Leave()
	return result
}

// callAsMethod runs the body that define_method was given.
func (in *Interp) callAsMethod(m *method, self Value, a arguments) Value {
	if m.proc.fn == nil {
		return in.callProc(m.proc, a)
	}
	e := in.blockEnv(m.proc)
	e.self, e.returns = self, true
	e.own = frame{method: m, block: e.frame.block}
	e.frame = &e.own
	return in.runOnce(e, a)
}

// InstanceExec calls p with another self.
func (in *Interp) InstanceExec(self Value, p *Proc, args ...Value) Value {
	return in.execOn(self, nil, p, arguments{list: args})
}

// ClassExec calls p as if it were part of the body of c.
func (in *Interp) ClassExec(c *Class, p *Proc, args ...Value) Value {
	return in.execOn(c, c, p, arguments{list: args})
}

// execOn calls p so that def defines on class or, if that is nil, on self alone.
func (in *Interp) execOn(self Value, class *Class, p *Proc, a arguments) Value {
	if p.fn == nil {
		return in.callProc(p, a)
	}
	e := in.blockEnv(p)
	e.self, e.lexical = self, &lexical{class: class, object: self, outer: e.lexical, borrowed: true}
	return in.run(e, a)
}

// DefineMethod is c.define_method(name, &body).
func (in *Interp) DefineMethod(c *Class, name string, body *Proc) {
	in.store(c, name, &method{owner: c, name: name, proc: body})
}

// run binds the arguments and evaluates the body of a new env.
func (in *Interp) run(e *env, a arguments) (result Value) {
	saved := in.registers
	in.enter(e)
	if e.fn.Catches {
		result = in.runCatching(e, a)
	} else {
		in.bind(e, a)
		result = in.eval(e, e.fn.Body)
	}
	in.registers, e.caller = saved, nil
	return result
}

// runOnce is run for an env that its caller has no more use for.
func (in *Interp) runOnce(e *env, a arguments) Value {
	result := in.run(e, a)
	in.release(e)
	return result
}

func (in *Interp) runCatching(e *env, a arguments) Value {
	e.catching = true
	defer func() { e.catching = false }()
	result, _ := in.catchJump(e, func() Value {
		in.bind(e, a)
		return in.eval(e, e.fn.Body)
	})
	return result
}

func (in *Interp) bind(e *env, a arguments) {
	p, args := &e.fn.Params, a.list
	if len(args) == len(p.Lead) && !p.Comma && isPlain(p) {
		in.bindEach(e, p.Lead, args)
		return
	}
	var keywords *Hash
	takesKeywords := p.Keywords != nil || p.KeywordRest != nil
	if takesKeywords && a.keywords {
		keywords, args = args[len(args)-1].(*Hash), args[:len(args)-1]
	}
	least, most := takes(p)
	if e.returns {
		in.checkCount(len(args), least, most)
	} else if named := least + len(p.Optional); len(args) == 1 && (named > 1 || named == 1 && (p.Rest != nil || p.Comma)) {
		if list, ok := TryConvert[*Array](in, args[0], "to_ary"); ok {
			args = list.Items
		}
	}
	spare := max(len(args)-least, 0)
	args = in.bindEach(e, p.Lead, args)
	for _, param := range p.Optional {
		if spare == 0 {
			e.vars[param.Slot] = in.eval(e, param.Default)
			continue
		}
		e.vars[param.Slot], args, spare = args[0], args[1:], spare-1
	}
	if p.Rest != nil {
		e.vars[p.Rest.Slot], args = NewArray(slices.Clone(args[:spare])...), args[spare:]
	}
	in.bindEach(e, p.Post, args)
	if takesKeywords {
		in.bindKeywords(e, keywords)
	}
	if p.Block != nil && a.block != nil {
		e.vars[p.Block.Slot] = a.block
	}
}

// isPlain reports whether all parameters are required and positional.
func isPlain(p *parse.Params) bool {
	return p.Optional == nil && p.Rest == nil && p.Post == nil && p.Keywords == nil && p.KeywordRest == nil && p.Block == nil
}

// bindEach gives each parameter one of args, while they last, and returns the others.
func (in *Interp) bindEach(e *env, params []parse.Param, args []Value) []Value {
	for i := range params {
		var v Value
		if len(args) > 0 {
			v, args = args[0], args[1:]
		}
		e.vars[params[i].Slot] = v
		if params[i].Parts != nil {
			in.destructure(e, params[i].Parts, v)
		}
	}
	return args
}

func (in *Interp) bindKeywords(e *env, given *Hash) {
	others := &Hash{}
	if given != nil {
		others = given.Clone()
	}
	var missing, unknown []string
	for _, param := range e.fn.Keywords {
		v, ok := others.Delete(Symbol(param.Name))
		if !ok && param.Default == nil {
			missing = append(missing, ":"+param.Name)
		} else if !ok && missing == nil {
			v = in.eval(e, param.Default)
		}
		e.vars[param.Slot] = v
	}
	in.rejectKeywords("missing", missing)
	if rest := e.fn.KeywordRest; rest != nil {
		e.vars[rest.Slot] = others
		return
	}
	for key := range others.All() {
		unknown = append(unknown, in.Inspect(key))
	}
	in.rejectKeywords("unknown", unknown)
}

func (in *Interp) rejectKeywords(fault string, names []string) {
	if len(names) == 1 {
		in.Raise(ArgumentError, "%s keyword: %s", fault, names[0])
	} else if len(names) > 1 {
		in.Raise(ArgumentError, "%s keywords: %s", fault, strings.Join(names, ", "))
	}
}

// toProc converts the operand of &. It gives nil for nil.
func (in *Interp) toProc(v Value) *Proc {
	switch v := v.(type) {
	case nil:
		return nil
	case *Proc:
		return v
	case Symbol:
		return in.SymbolProc(v)
	}
	if in.HasMethod(v, "to_proc") {
		if p, ok := in.Send(v, "to_proc").(*Proc); ok {
			return p
		}
	}
	in.Raise(TypeError, "wrong argument type %s (expected Proc)", ClassOf(v).Name)
	return nil
}

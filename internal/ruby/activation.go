package ruby

import (
	"slices"
	"unsafe"

	"example.com/pullet/internal/ruby/parse"
)

// Most calls of a method or a block allocate nothing. Their arguments stay on Go's stack, and their env is
// used again, unless a block or a binding has kept it.

// fewArguments is how many a call can pass without a list on the heap.
const fewArguments = 4

// takeEnv gives a blank env for one run of fn.
func (in *Interp) takeEnv(fn *parse.Func) *env {
	e := in.spare
	if e == nil {
		return newEnv(fn)
	}
	in.spare, e.up = e.up, nil
	e.prepare(fn)
	return e
}

// release takes back the env of a call that has returned. One that was unwound is left to the collector.
func (in *Interp) release(e *env) {
	if !e.kept {
		*e = env{up: in.spare}
		in.spare = e
	}
}

// keep marks e as one that something will refer to after its call has returned.
func (e *env) keep() *env {
	e.kept = true
	return e
}

// methodEnv makes the env for one call of a method that def has defined.
func (in *Interp) methodEnv(m *method, self Value, block *Proc) *env {
	e := in.takeEnv(m.fn)
	e.own.method, e.own.block = m, block
	e.self, e.lexical, e.returns, e.frame = self, m.lexical, true, &e.own
	return e
}

// blockEnv makes the env for one call of p.
func (in *Interp) blockEnv(p *Proc) *env {
	e := in.takeEnv(p.fn)
	e.up, e.proc, e.returns = p.env, p, p.lambda
	e.self, e.frame, e.lexical = p.env.self, p.env.frame, p.env.lexical
	return e
}

// takesPlainly reports whether count arguments go one by one into the parameters of fn, with no more to do.
func takesPlainly(fn *parse.Func, count int) bool {
	if count != len(fn.Lead) || fn.Comma || fn.Catches || !isPlain(&fn.Params) {
		return false
	}
	for i := range fn.Lead {
		if fn.Lead[i].Parts != nil {
			return false
		}
	}
	return true
}

// runPlainly is run for a call that takesPlainly. It does not keep args.
func (in *Interp) runPlainly(e *env, args []Value) Value {
	for i, arg := range args {
		e.vars[e.fn.Lead[i].Slot] = arg
	}
	saved := in.registers
	in.enter(e)
	result := in.eval(e, e.fn.Body)
	in.registers, e.caller = saved, nil
	in.release(e)
	return result
}

// enter makes e the env that is running.
func (in *Interp) enter(e *env) {
	// A deeply nested body needs as much of Go's stack as several plain ones.
	in.depth += e.fn.Nesting / 32
	in.Enter()
	e.caller, e.callLine = in.env, in.line
	in.env, in.line = e, e.fn.Line()
}

// CallProc calls a block, proc or lambda.
func (in *Interp) CallProc(p *Proc, args ...Value) Value {
	if p.fn != nil && takesPlainly(p.fn, len(args)) {
		return in.runPlainly(in.blockEnv(p), args)
	}
	return in.callProc(p, arguments{list: slices.Clone(args)})
}

// callWith makes a call that has no block, splat or keywords. It does not keep args.
func (in *Interp) callWith(self Value, n *parse.Call, args []Value) Value {
	m := in.findMethod(in.dispatchClass(self), n.Name)
	switch {
	case m == nil || m.visibility != public && styleOf(n) == withReceiver:
		return in.dispatch(self, n.Name, arguments{list: cloneArguments(args)}, styleOf(n))
	case m.fn != nil && takesPlainly(m.fn, len(args)):
		return in.runPlainly(in.methodEnv(m, self, nil), args)
	case m.native != nil && m.name == "" && len(args) == 1 && m.least <= 1 && m.most != 0:
		both := &struct { // one allocation
			call Call
			args [1]Value
		}{}
		both.args[0] = args[0]
		both.call = Call{Interp: in, Self: self, Name: n.Name, Args: both.args[:]}
		in.Enter()
		result := m.native(&both.call)
		in.Leave()
		return result
	}
	return in.invoke(m, self, n.Name, arguments{list: cloneArguments(args)})
}

func cloneArguments(args []Value) []Value {
	if len(args) == 0 {
		return nil
	}
	list := make([]Value, len(args))
	copy(list, args)
	return list
}

// literal gives the value that a node of a tree holds, without the copy on the heap that a conversion would
// make. An interface refers to such a value by its address, and trees never change.
func literal[T interface {
	Int | Float | Symbol
	Value
}](held *T) Value {
	var zero T
	v := Value(zero)
	(*[2]unsafe.Pointer)(unsafe.Pointer(&v))[1] = unsafe.Pointer(held)
	return v
}

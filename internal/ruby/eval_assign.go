package ruby

import (
	"slices"

	"example.com/pullet/internal/ruby/parse"
)

func (in *Interp) evalAssign(e *env, n *parse.Assign) Value {
	if call, ok := n.Target.(*parse.Call); ok {
		return in.assignThrough(e, call, n)
	}
	if local, ok := n.Target.(*parse.Local); ok && n.Op == "" {
		v := in.eval(e, n.Value)
		*e.slot(local) = v
		return v
	}
	var old Value
	if n.Op != "" && (n.Op != "||" || !mayBeUndefined(n.Target) || in.defined(e, n.Target) != "") {
		old = in.eval(e, n.Target)
	}
	v, changed := in.combine(e, old, n)
	if changed {
		in.assign(e, n.Target, v)
	}
	return v
}

// mayBeUndefined reports whether reading target before it is set would raise.
func mayBeUndefined(target parse.Node) bool {
	switch target.(type) {
	case *parse.Const, *parse.Cvar:
		return true
	}
	return false
}

// combine works out the value of an assignment, and whether to store it.
func (in *Interp) combine(e *env, old Value, n *parse.Assign) (Value, bool) {
	logical := n.Op == "||" || n.Op == "&&"
	if logical && Truthy(old) == (n.Op == "||") {
		return old, false
	}
	v := in.eval(e, n.Value)
	in.line = n.Line()
	if logical || n.Op == "" {
		return v, true
	}
	if result, ok := in.quickOperator(old, n.Op, v); ok {
		return result, true
	}
	return in.sendPublic(old, n.Op, arguments{list: []Value{v}}), true
}

// assignThrough assigns to an attribute or an index, evaluating its parts only once.
func (in *Interp) assignThrough(e *env, target *parse.Call, n *parse.Assign) Value {
	self := in.eval(e, target.Recv)
	if self == nil && target.Safe {
		return nil
	}
	if h, ok := self.(*Hash); ok && target.Name == "[]" && len(target.Args) == 1 && isSingle(target.Args[0]) {
		return in.assignKey(e, h, target, n)
	}
	args := slices.Clip(in.evalList(e, target.Args))
	var old Value
	in.line = n.Line()
	if n.Op != "" {
		old = in.dispatch(self, target.Name, arguments{list: args}, styleOf(target))
	}
	v, changed := in.combine(e, old, n)
	if changed {
		in.dispatch(self, in.setterOf(target.Name), arguments{list: append(args, v)}, styleOf(target))
	}
	return v
}

// assignKey is assignThrough for h[key], the commonest.
func (in *Interp) assignKey(e *env, h *Hash, target *parse.Call, n *parse.Assign) Value {
	key := [1]Value{in.eval(e, target.Args[0])}
	in.line = n.Line()
	var old Value
	if n.Op != "" {
		var found bool
		old, found = in.quickOperator(h, "[]", key[0])
		if !found {
			old = in.callWith(h, target, key[:])
		}
	}
	v, changed := in.combine(e, old, n)
	if changed && !in.quickStore(h, key[0], v) {
		in.dispatch(h, "[]=", arguments{list: []Value{key[0], v}}, styleOf(target))
	}
	return v
}

// setterOf gives name=, always at the same address, by which findMethod remembers it.
func (in *Interp) setterOf(name string) string {
	if name == "[]" {
		return "[]="
	}
	setter, ok := in.setters[name]
	if !ok {
		setter = name + "="
		put(&in.setters, name, setter)
	}
	return setter
}

func (in *Interp) assign(e *env, target parse.Node, v Value) {
	switch n := target.(type) {
	case *parse.Local:
		*e.slot(n) = v
	case *parse.Ivar:
		in.SetIvar(e.self, n.Name, v)
	case *parse.Gvar:
		in.SetGlobal(n.Name, v)
	case *parse.Cvar:
		in.setCvar(e.lexical.module(), n.Name, v)
	case *parse.Const:
		in.SetConst(in.constScope(e, n), n.Name, v)
	case *parse.Targets:
		in.destructure(e, n, v)
	case *parse.Call:
		self := in.eval(e, n.Recv)
		in.dispatch(self, in.setterOf(n.Name), arguments{list: append(in.evalList(e, n.Args), v)}, styleOf(n))
	}
}

func (in *Interp) destructure(e *env, targets *parse.Targets, v Value) {
	values := []Value{v}
	if list, ok := TryConvert[*Array](in, v, "to_ary"); ok {
		values = slices.Clone(list.Items)
	}
	for i, target := range targets.Items {
		if splat, ok := target.(*parse.Splat); ok {
			n := max(len(values)-(len(targets.Items)-i-1), 0)
			in.assign(e, splat.Value, NewArray(values[:n:n]...))
			values = values[n:]
		} else if len(values) == 0 {
			in.assign(e, target, nil)
		} else {
			in.assign(e, target, values[0])
			values = values[1:]
		}
	}
}

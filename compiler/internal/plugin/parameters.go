package plugin

import (
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
)

// Puppet gives Ruby code a resource's own parameters and values, so a change in place changes the catalog.
// Here it gets copies, which are compared with the resource when the call returns.

// slot names a parameter of a resource.
type slot struct {
	resource call.Declared
	name     string
}

// loan is a parameter's value while Ruby code holds a copy of it.
type loan struct {
	original pcore.Value
	copied   ruby.Value
}

// onReturn has f run when the call into Ruby that is being served has succeeded.
func (rt *Runtime) onReturn(f func()) { rt.returning = append(rt.returning, f) }

// stored converts the value of a resource's parameter.
func (rt *Runtime) stored(v pcore.Value) ruby.Value { return rt.withReferences(v, rt.toRuby) }

// lend is stored for a value that Ruby code may change in place.
func (rt *Runtime) lend(at slot, v pcore.Value) ruby.Value {
	if !isChangeable(v) || at.resource == nil {
		return rt.stored(v)
	}
	if before := rt.loans[at]; before != nil && pcore.Identical(before.original, v) {
		return before.copied
	}
	copied := rt.stored(v)
	rt.watch(at, &loan{v, copied})
	return copied
}

// watch has a change to a copy reach its parameter.
func (rt *Runtime) watch(at slot, lent *loan) {
	set(&rt.loans, at, lent)
	unchanged := rt.fromRuby(lent.copied)
	rt.onReturn(func() {
		if rt.loans[at] != lent {
			return // the parameter has been given another value since
		}
		delete(rt.loans, at)
		if now := rt.fromRuby(lent.copied); !pcore.Identical(now, unchanged) {
			rt.replace(at, now)
		}
	})
}

func isChangeable(v pcore.Value) bool {
	switch v := v.(type) {
	case pcore.String, pcore.Array:
		return true
	case *pcore.Hash:
		return !v.Lazy()
	}
	return false
}

// replace gives a parameter its changed value. The variable of that name in the resource's body is the same object in Puppet.
func (rt *Runtime) replace(at slot, changed pcore.Value) {
	rt.check(at.resource.Set(at.name, changed))
	bodies := []call.Scope{}
	if r := at.resource.View(); r.Type == "Class" {
		bodies = append(bodies, rt.inspector().ClassScope(strings.ToLower(r.Title)))
	}
	for _, view := range rt.scopes {
		bodies = append(bodies, view.Scope)
	}
	for _, s := range bodies {
		if body, ok := s.(call.Inspector); ok && body.Resource().Declared == at.resource && slices.Contains(body.OwnVarNames(), at.name) {
			body.Rebind(at.name, changed)
		}
	}
}

func (rt *Runtime) setParameter(at slot, v ruby.Value) {
	converted := rt.fromRuby(v)
	rt.check(at.resource.Set(at.name, converted))
	rt.watch(at, &loan{converted, v})
}

func (rt *Runtime) unsetParameter(at slot) {
	delete(rt.loans, at)
	at.resource.Unset(at.name)
}

// attribute is the Data of a Param. It has a resource unless it is a default, or Ruby code has made it.
type attribute struct {
	slot
	value pcore.Value
}

func newParam(name string, v pcore.Value) ruby.Value {
	return ruby.NewObject(paramClass, &attribute{slot{name: name}, v})
}

func defineParam(t *ruby.Table) {
	self := state[*attribute]
	t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Symbol(self(c).name) })
	t.Def("file line", 0, 0, func(c *ruby.Call) ruby.Value {
		p := self(c)
		if p.resource == nil || p.resource.PositionOf(p.name).Line == 0 {
			c.Refuse("the %s of a parameter that no manifest wrote on a resource", c.Name)
		}
		at := p.resource.PositionOf(p.name)
		if c.Name == "file" {
			return optional(at.File())
		}
		return ruby.Int(at.Line)
	})
	t.Def("to_s", 0, 0, func(c *ruby.Call) ruby.Value {
		return ruby.Str(self(c).name + " => " + c.ToS(c.Send(c.Self, "value")))
	})
	t.Def("value", 0, 0, func(c *ruby.Call) ruby.Value { return runtimeOf(c).lend(self(c).slot, self(c).value) })
	t.Def("value=", 1, 1, func(c *ruby.Call) ruby.Value {
		rt, p := runtimeOf(c), self(c)
		p.value = rt.fromRuby(c.Args[0])
		if p.resource != nil {
			rt.setParameter(p.slot, c.Args[0])
		}
		return c.Args[0]
	})
}

// paramsOf gives a Hash from each name to its Param.
func paramsOf(r call.ResourceView) *ruby.Hash {
	params := &ruby.Hash{}
	for key, v := range r.Parameters.All() {
		name := pcore.ToString(key)
		params.Set(ruby.Symbol(name), ruby.NewObject(paramClass, &attribute{slot{r.Declared, name}, v}))
	}
	return params
}

// resourceParameters is paramsOf for code that may add to the Hash or delete from it.
func resourceParameters(c *ruby.Call) ruby.Value {
	rt, r := runtimeOf(c), viewOf(c)
	params := paramsOf(r)
	if r.Declared == nil {
		return c.Send(params, "freeze")
	}
	given := params.Clone()
	rt.onReturn(func() {
		for name := range given.All() {
			if _, kept := params.Get(name); !kept {
				rt.unsetParameter(slot{r.Declared, rt.in.ToName(name)})
			}
		}
		for name, param := range params.All() {
			if before, _ := given.Get(name); before != param {
				rt.setParameter(slot{r.Declared, rt.in.ToName(name)}, rt.in.Send(param, "value"))
			}
		}
	})
	return params
}

package plugin

import (
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

var (
	functionsModule = module("Puppet::Functions")
	functionClass   = class("Puppet::Functions::Function", ruby.ObjectClass)
	internalClass   = class("Puppet::Functions::InternalFunction", functionClass)
	dispatcherClass = class("Puppet::Pops::Functions::Dispatcher", ruby.ObjectClass)
	cacheClass      = class("Puppet::Pops::Adapters::ObjectIdCacheAdapter", ruby.ObjectClass)
)

// function is one call of create_function.
type function struct {
	rt         *Runtime
	name       string
	class      *ruby.Class
	instance   *ruby.Object
	dispatches []*dispatch
	types      resolver
}

// Function loads the Ruby file of a function, of either API.
func (rt *Runtime) Function(name, path string) (call.Function, error) {
	if strings.HasSuffix(path, "/lib/puppet/parser/functions/"+name+".rb") {
		return rt.legacyFunction(name, path)
	}
	var f *function
	err := rt.enter(diag.Pos{}, func() {
		made := rt.in.Load(path)
		class, _ := made.(*ruby.Class)
		f = rt.functions[class]
		if f == nil {
			rt.in.Raise(ruby.ArgumentError, "The code loaded from %s does not seem to be a Puppet 4x API function - "+
				"it did not produce a Function class when evaluated. Got '%s'", path, ruby.ClassOf(made).Name)
		}
		if f.name != name {
			rt.in.Raise(ruby.ArgumentError, "The code loaded from %s produced mis-matched name, expected '%s', got %s", path, name, f.name)
		}
		f.instance = ruby.NewObject(class, f)
		rt.in.Send(f.instance, "initialize", nil, nil)
	})
	if err != nil {
		return nil, explain(err)
	}
	return f, nil
}

// Returns implements call.Function.
func (f *function) Returns() (types []string) {
	for _, d := range f.dispatches {
		if d.mismatch {
			continue
		}
		// The caller could not resolve a local alias.
		if d.returns == "" || f.types.local != nil {
			return nil
		}
		types = append(types, d.returns)
	}
	return types
}

// Takes implements call.Dispatcher. A signature that is at fault takes anything, and the call reports it.
func (f *function) Takes(args []pcore.Value) bool {
	fits := false
	err := f.rt.enter(diag.Pos{}, func() {
		fits = slices.ContainsFunc(f.dispatches, func(d *dispatch) bool { return d.signature(f).Accepts(args, nil) })
	})
	return fits || err != nil
}

// Call implements call.Function.
func (f *function) Call(c *call.Call, args []pcore.Value) (result pcore.Value, err error) {
	rt := f.rt
	h, _ := c.Handoff.(*handoff)
	err = rt.enter(c.At, func() {
		inv := &invocation{checked: args, block: rt.toProc(c.Block), caller: c.Scope}
		defer delete(rt.blocks, inv.block)
		if h != nil {
			inv.args = h.args
			h.result, result = f.run(inv)
			h.answered = true
			return
		}
		copied := rubybridge.NewCopy(rt.in, pcore.Array(args))
		inv.args = copied.Value.(*ruby.Array).Items
		_, result = f.run(inv)
		publish(c.Scope, copied)
	})
	return result, explain(err)
}

// run gives the result in both forms.
func (f *function) run(inv *invocation) (v ruby.Value, result pcore.Value) {
	rt := f.rt
	body := func() ruby.Value {
		if rt.in.Overrides(f.instance, "call") {
			v = rt.in.SendBlock(f.instance, "call", inv.block, slices.Insert(slices.Clone(inv.args), 0, inv.scope(rt))...)
		} else {
			v, result = f.dispatch(inv)
		}
		return nil
	}
	// A backend may say "not found" in the way that its context does.
	if !slices.ContainsFunc(inv.checked, pcore.IsLookupContext) {
		body()
	} else if _, thrown := rt.in.Catch(ruby.Symbol("no_such_key"), body); thrown {
		rt.in.Abort(call.ErrNotFound)
	}
	if result == nil {
		result = rt.fromRuby(v)
	}
	return v, result
}

// invocation is the arguments of one call, in both forms.
type invocation struct {
	args    []ruby.Value
	checked []pcore.Value
	block   *ruby.Proc
	caller  call.Scope
	object  ruby.Value // of caller, once it is needed
}

func (inv *invocation) scope(rt *Runtime) ruby.Value {
	if inv.object == nil {
		inv.object = rt.newScope(inv.caller).object
	}
	return inv.object
}

// dispatch calls the first method whose signature fits. It also returns the result
// as a Puppet value, if it had to convert it to check it.
func (f *function) dispatch(inv *invocation) (ruby.Value, pcore.Value) {
	rt := f.rt
	arity := call.Shape(rt.toBlock(inv.block, nil))
	var offered []*pcore.Signature
	for _, d := range f.dispatches {
		signature := d.signature(f)
		if !signature.Accepts(inv.checked, arity) {
			if !d.mismatch {
				offered = append(offered, signature)
			}
			continue
		}
		result := rt.in.SendBlock(f.instance, d.method, inv.block, d.weave(rt, inv)...)
		if d.mismatch {
			rt.in.Raise(ruby.ArgumentError, "'%s' %s", f.name, rt.in.ToS(result))
		}
		if d.returns == "" {
			return result, nil
		}
		converted := rt.fromRuby(result)
		checked := rt.withSymbols(result, converted, symbolDepth)
		if t := f.types.parse(d.returns); !t.Accepts(checked) {
			rt.check(pcore.Assert("value returned from function '"+d.method+"'", t, checked))
		}
		return result, converted
	}
	_, err := pcore.Dispatch(f.name, offered, inv.checked, arity)
	rt.raise(ruby.ArgumentError, err)
	return nil, nil
}

func createFunction(c *ruby.Call) ruby.Value {
	base := functionClass
	if len(c.Args) > 1 {
		base, _ = c.Args[1].(*ruby.Class)
		if !base.Inherits(functionClass) {
			c.Raise(ruby.ArgumentError, "Functions must be based on Puppet::Pops::Functions::Function. Got %s", c.Inspect(c.Args[1]))
		}
	}
	rt := runtimeOf(c)
	f := &function{rt: rt, name: c.ToName(c.Args[0]), types: resolver{rt: rt}}
	f.class = c.NewClass(f.name, base)
	set(&rt.functions, f.class, f)
	raised := c.Rescue(func() {
		c.ClassExec(f.class, c.NeedBlock())
		if f.dispatches == nil {
			f.dispatches = []*dispatch{f.defaultDispatch()}
		}
	})
	if raised != nil {
		if !c.IsA(raised, ruby.StandardError) {
			c.Throw(raised)
		}
		c.Raise(ruby.ArgumentError, "Function Load Error for function '%s': %s", f.name, c.ToS(raised))
	}
	return f.class
}

func defineFunctions(t *ruby.Table) {
	t.Nest(functionClass, internalClass)
	t.Static("create_function", 1, 2, createFunction)
}

func functionOf(c *ruby.Call) *function {
	f := runtimeOf(c).functions[c.Self.(*ruby.Class)]
	if f == nil {
		c.Refuse("%s outside create_function", c.Name)
	}
	return f
}

// callWithScope dispatches for a function that has taken over its own call method.
func callWithScope(c *ruby.Call, caller ruby.Value, args []ruby.Value) ruby.Value {
	f := state[*function](c)
	s := f.rt.scopeOf(caller)
	result, _ := f.dispatch(&invocation{args, f.rt.allFromRuby(args), c.Block, s.Scope, s.object})
	return result
}

func defineFunction(t *ruby.Table) {
	t.Complete("")
	leadsTo(t, "loader", loaderClass)
	t.Static("dispatch argument_mismatch", 1, 1, func(c *ruby.Call) ruby.Value {
		f, d := functionOf(c), &dispatch{method: c.ToName(c.Args[0]), mismatch: c.Name == "argument_mismatch"}
		d.internal = f.class.Inherits(internalClass)
		c.InstanceExec(ruby.NewObject(builderClass, d), c.NeedBlock())
		f.dispatches = append(f.dispatches, d)
		return nil
	})
	t.Static("local_types", 0, 0, func(c *ruby.Call) ruby.Value {
		return c.InstanceExec(ruby.NewObject(aliasesClass, &functionOf(c).types), c.NeedBlock())
	})
	t.Static("dispatcher", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.NewObject(dispatcherClass, functionOf(c)) })
	t.Private("initialize", 2, 2, nothing)
	t.Def("call", 1, ruby.Many, func(c *ruby.Call) ruby.Value { return callWithScope(c, c.Args[0], c.Args[1:]) })
	t.Def("closure_scope", 0, 0, func(c *ruby.Call) ruby.Value { return runtimeOf(c).closureScope() })
	t.Def("call_function", 1, ruby.Many, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		return rt.callFunction(rt.scopeOf(rt.closureScope()), c.ToName(c.Args[0]), c.Args[1:], c.Block)
	})
	t.Def("internal_call_function", 3, 3, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		return rt.callFunction(rt.scopeOf(c.Args[0]), c.ToName(c.Args[1]), c.ToAry(c.Args[2]).Items, c.Block)
	})
}

func defineInternal(t *ruby.Table) {
	t.Complete("")
	t.Def("call_function_with_scope", 2, ruby.Many, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		return rt.callFunction(rt.scopeOf(c.Args[0]), c.ToName(c.Args[1]), c.Args[2:], c.Block)
	})
}

func defineDispatcher(t *ruby.Table) {
	t.Def("dispatch", 3, 3, func(c *ruby.Call) ruby.Value { return callWithScope(c, c.Args[1], c.ToAry(c.Args[2]).Items) })
}

// defineCache keeps a Hash for each object that asks, for the length of the compile.
func defineCache(t *ruby.Table) {
	t.Def("retrieve", 1, 1, func(c *ruby.Call) ruby.Value {
		caches := state[map[ruby.Value]*ruby.Hash](c)
		if caches[c.Args[0]] == nil {
			caches[c.Args[0]] = &ruby.Hash{}
		}
		return caches[c.Args[0]]
	})
}

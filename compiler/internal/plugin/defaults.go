package plugin

import (
	"slices"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
)

// A function may give its caller's scope a lookupdefaults of its own, as noop() does. Puppet asks
// that method for each resource's defaults, so the compile must too.

func init() {
	scopeClass.Define(defineDefaults)
	declaredClass.Define(func(t *ruby.Table) { t.Nest(paramClass) })
	paramClass.Define(func(t *ruby.Table) {
		t.Static("new", 1, 1, func(c *ruby.Call) ruby.Value {
			fields := c.ToHash(c.Args[0])
			if ruby.Truthy(fields.Option("add")) {
				c.Refuse("a parameter that adds to another")
			}
			return newParam(c.ToName(fields.Option("name")), runtimeOf(c).fromRuby(fields.Option("value")))
		})
	})
	// The compile does the work of these classes' other methods without calling them.
	for _, class := range []*ruby.Class{compilerClass, catalogClass, resourceClass, declaredClass} {
		class.Define(func(t *ruby.Table) { t.Seal("") })
	}
}

// defineSettings is what `Type { name => value }` does.
func defineSettings(c *ruby.Call) ruby.Value {
	s, typ := state[*scope](c), c.ToS(c.Args[0])
	params, isList := c.Args[1].(*ruby.Array)
	if !isList {
		params = ruby.NewArray(c.Args[1])
	}
	for _, param := range params.Items {
		p, ok := dataOf[*attribute](param)
		if !ok {
			c.Refuse("a resource default that is a %s", ruby.Describe(param))
		}
		s.rt.check(s.inspector().SetDefault(typ, p.name, p.value))
	}
	return params
}

func defineDefaults(t *ruby.Table) {
	t.Def("define_settings", 2, 2, defineSettings)
	t.Seal("lookupdefaults")
	t.Def("bound?", 1, 1, func(c *ruby.Call) ruby.Value { return ruby.Bool(state[*scope](c).inspector().Bound(c.Text(0))) })
	t.Def("lookupdefaults", 1, 1, func(c *ruby.Call) ruby.Value {
		s := state[*scope](c)
		declared, err := s.inspector().Defaults(c.ToS(c.Args[0]))
		s.rt.check(err)
		defaults := &ruby.Hash{}
		for name, v := range declared.All() {
			defaults.Set(ruby.Symbol(pcore.ToString(name)), newParam(pcore.ToString(name), v))
		}
		if s.written == nil {
			return defaults
		}
		return c.Send(defaults, "merge", c.Send(s.written, "[]", c.Args[0]))
	})
}

// Ivar implements ruby.IvarSource, for code that runs as the scope and reaches into it.
func (s *scope) Ivar(name string) (ruby.Value, bool) {
	in := s.rt.in
	switch name {
	case "@defaults":
		s.written = &ruby.Hash{DefaultProc: ruby.NewProc(func(args []ruby.Value) ruby.Value {
			return in.Send(args[0], "store", args[1], &ruby.Hash{})
		})}
		return s.written, true
	case "@compiler", "@resource", "@source":
		return in.Send(s.object, name[1:]), true
	case "@parent", "@ephemeral", "@symtable", "@class_scopes":
		in.Refuse("the scope's own variable %s", name)
	}
	return nil, false
}

// IvarNames implements ruby.IvarSource.
func (*scope) IvarNames() []string { return nil }

// customised reports whether Ruby code has given the scope's object something that a new one would lack.
func (s *scope) customised() bool { return s.written != nil || ruby.HasSingleton(s.object) }

// worthKeeping is customised, or true for an object in which code has left state for a later call.
func (s *scope) worthKeeping() bool { return s.customised() || ruby.HasIvars(s.object) }

// latest gives the view through which Ruby code last saw a scope, if that is still in use or has been customised.
func (rt *Runtime) latest(s call.Scope) *scope {
	for _, view := range slices.Backward(rt.scopes) {
		if view.Scope == s {
			return view
		}
	}
	return rt.customised[s]
}

// MayDecideDefaults is false if DecidesDefaults is so for every scope.
func (rt *Runtime) MayDecideDefaults() bool {
	return rt.anyCustomised || slices.ContainsFunc(rt.scopes, (*scope).customised) || rt.in.Overrides(rt.closureScope(), "lookupdefaults")
}

// DecidesDefaults reports whether Ruby code has taken over the resource defaults of a scope.
func (rt *Runtime) DecidesDefaults(s call.Scope) bool {
	if view := rt.latest(s); view != nil && view.customised() {
		return true
	}
	return rt.in.Overrides(rt.closureScope(), "lookupdefaults")
}

// Defaults asks such a scope for the defaults of a capitalised type.
func (rt *Runtime) Defaults(s call.Scope, typ string) (*pcore.Hash, error) {
	defaults := &pcore.Hash{}
	err := rt.enter(diag.Pos{}, func() {
		for name, param := range rt.in.ToHash(rt.in.Send(rt.newScope(s).object, "lookupdefaults", ruby.Str(typ))).All() {
			p, ok := dataOf[*attribute](param)
			if !ok {
				rt.in.Refuse("a resource default that is a %s", ruby.Describe(param))
			}
			defaults.Set(pcore.String(rt.in.ToName(name)), p.value)
		}
	})
	return defaults, explain(err)
}

// leave ends the views that a call has made. Each object goes back to the view that had it before.
func (rt *Runtime) leave(from int) {
	for _, view := range slices.Backward(rt.scopes[from:]) {
		if view.worthKeeping() {
			set(&rt.customised, view.Scope, view)
		}
		rt.anyCustomised = rt.anyCustomised || view.customised()
		if view.outer != nil {
			view.object.Data, view.outer.written = view.outer, view.written
		}
		view.outer = nil
	}
	rt.scopes = rt.scopes[:from]
}

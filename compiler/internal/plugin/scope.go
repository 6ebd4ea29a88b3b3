package plugin

import (
	"errors"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

var (
	scopeClass   = class("Puppet::Parser::Scope", ruby.ObjectClass)
	wrapperClass = class("Puppet::Parser::TemplateWrapper", ruby.ObjectClass)
)

// scope is a call.Scope as Ruby code holds it.
type scope struct {
	call.Scope
	rt      *Runtime
	object  *ruby.Object
	read    []*variable // so that a variable is the same Ruby object each time
	outer   *scope      // the view that had the object before, while this one is in use
	written *ruby.Hash  // @defaults, once Ruby code has asked for it
	late    []string    // set by the template, and so not among its instance variables
}

type variable struct {
	name string
	*rubybridge.Copy
}

// newScope makes the view of s for the call that is being served.
func (rt *Runtime) newScope(s call.Scope) *scope {
	// A spec stubs methods of the top scope's object, so a function that it calls must get that very one.
	if rt.world.Ruby != nil && rt.closure != nil && s == rt.top {
		return rt.scopeOf(rt.closure)
	}
	made := &scope{Scope: s, rt: rt}
	if before := rt.latest(s); before != nil && before.worthKeeping() {
		made.object, made.outer, made.written = before.object, before, before.written
		made.object.Data = made
	} else {
		made.object = ruby.NewObject(scopeClass, made)
	}
	rt.scopes = append(rt.scopes, made)
	return made
}

// closureScope is the top scope. Its variables are never rebound, as it outlives every call.
func (rt *Runtime) closureScope() *ruby.Object {
	if rt.closure == nil {
		top := &scope{Scope: rt.top, rt: rt}
		top.object = ruby.NewObject(scopeClass, top)
		rt.closure = top.object
	}
	return rt.closure
}

func (s *scope) cached(name string) *variable {
	if i := slices.IndexFunc(s.read, func(v *variable) bool { return v.name == name }); i >= 0 {
		return s.read[i]
	}
	return nil
}

func (s *scope) variable(name string) (ruby.Value, bool) {
	if v := s.cached(name); v != nil {
		return v.Value, true
	}
	original, ok := s.Var(name)
	if !ok {
		return nil, false
	}
	// Another template that is running, or that has left a Hash in a variable, shares its object.
	id, identified := rubybridge.IdentityOf(original)
	v := &variable{name, s.rt.assigned[id]}
	for _, outer := range s.rt.scopes {
		if shared := outer.cached(name); shared != nil && outer.Scope == s.Scope {
			if other, _ := rubybridge.IdentityOf(shared.Original); other == id && (identified || pcore.Identical(shared.Original, original)) {
				v = shared
			}
		}
	}
	if v.Copy == nil {
		v.Copy = s.rt.spares.Take(original)
	}
	if v.Copy == nil {
		v.Copy = rubybridge.NewCopy(s.rt.in, original)
		if name == "facts" || name == "trusted" || name == "server_facts" {
			rubybridge.Freeze(v.Value)
		}
	}
	s.read = append(s.read, v)
	return v.Value, true
}

// keep makes c what Ruby code gets when it next reads c's value, symbols and all.
func (rt *Runtime) keep(c *rubybridge.Copy) pcore.Value {
	if id, ok := rubybridge.IdentityOf(c.Original); ok {
		set(&rt.assigned, id, c)
	}
	return c.Original
}

// publish shows the whole compile what Ruby code has done to c, and reports whether it has done anything.
func publish(to call.Scope, c *rubybridge.Copy) bool {
	inspector, ok := to.(call.Inspector)
	if !ok {
		return false
	}
	changes := c.Sync()
	if len(changes) > 0 {
		inspector.Rewrite(func(v pcore.Value) pcore.Value {
			v, _ = rubybridge.Replace(v, changes)
			return v
		})
	}
	return changes != nil
}

// writeBack hands the manifest each value that Ruby code has changed in place.
func (s *scope) writeBack() {
	if s.object == s.rt.closure {
		return
	}
	for _, v := range s.read {
		if publish(s.Scope, v.Copy) {
			s.inspector().Rebind(v.name, s.rt.keep(v.Copy))
		} else if s.rt.mayReuse(s, v) {
			s.rt.spares.Put(v.Copy)
		}
	}
}

// mayReuse reports whether a copy that s has left unchanged is now no one's.
func (rt *Runtime) mayReuse(s *scope, v *variable) bool {
	_, wasCompared := s.Scope.(call.Inspector)
	holdsIt := func(other *scope) bool { return other != s && other.cached(v.name) == v }
	return wasCompared && !ruby.IsFrozen(v.Value) && !slices.ContainsFunc(rt.scopes, holdsIt)
}

// Get implements ruby.HashSource for to_hash, which leaves out what is undef.
func (s *scope) Get(name string) (ruby.Value, bool) {
	if name == "" || strings.Contains(name, "::") || name[0] >= '0' && name[0] <= '9' {
		return nil, false
	}
	v, _ := s.variable(name)
	return v, v != nil
}

// Keys implements ruby.HashSource.
func (s *scope) Keys() []string { return s.ResolvedVarNames() }

func (s *scope) inspector() call.Inspector {
	inspector, ok := s.Scope.(call.Inspector)
	if !ok {
		s.rt.in.Refuse("looking at the compile from a Deferred function")
	}
	return inspector
}

func (s *scope) lookup(name ruby.Value) ruby.Value {
	text, ok := name.(*ruby.String)
	if !ok {
		s.rt.in.Raise(rubypuppet.ParseError, "Scope variable name %s is a %s, not a string", s.rt.in.Inspect(name), ruby.ClassOf(name).Name)
	}
	v, ok := s.variable(text.Text())
	if ok {
		return v
	}
	// Old code asks whether a variable exists by catching this.
	if tag := ruby.Symbol("undefined_variable"); s.rt.in.Catches(tag) {
		s.rt.in.ThrowTag(tag, nil)
	}
	if err := s.Unset(text.Text(), diag.Pos{}); err != nil {
		if !errors.Is(err, call.ErrUnset) {
			s.rt.in.Abort(err) // a fact that could not be resolved
		}
		s.rt.raise(ruby.ArgumentError, err)
	}
	return nil
}

func defineScope(t *ruby.Table) {
	self := state[*scope]
	t.Def("lookupvar []", 1, 2, func(c *ruby.Call) ruby.Value { return self(c).lookup(c.Args[0]) })
	t.Def("exist?", 1, 1, func(c *ruby.Call) ruby.Value {
		_, ok := self(c).Var(c.Text(0))
		return ruby.Bool(ok)
	})
	t.Def("include?", 1, 1, func(c *ruby.Call) ruby.Value {
		v, ok := self(c).Var(c.Text(0))
		return ruby.Bool(ok && v != pcore.Undef)
	})
	t.Def("setvar []=", 2, 3, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		if name := c.Text(0); name != "" && strings.Trim(name, "0123456789") == "" {
			c.Raise(rubypuppet.ParseError, "Cannot assign to a numeric match result variable '$%s'", name)
		}
		rt.check(self(c).inspector().SetVar(c.Text(0), rt.keep(rubybridge.Adopt(rt.in, c.Args[1]))))
		self(c).late = append(self(c).late, c.Text(0))
		return c.Args[1]
	})
	t.Def("to_hash", 0, 1, func(c *ruby.Call) ruby.Value {
		if len(c.Args) > 0 && !ruby.Truthy(c.Args[0]) {
			return self(c).ownVariables()
		}
		return ruby.NewLazyHash(self(c))
	})
	t.Def("call_function", 2, 2, func(c *ruby.Call) ruby.Value {
		return runtimeOf(c).callFunction(self(c), c.ToName(c.Args[0]), c.Send(ruby.Kernel, "Array", c.Args[1]).(*ruby.Array).Items, c.Block)
	})
	t.Private("method_missing", 1, ruby.Many, func(c *ruby.Call) ruby.Value {
		method := c.ToName(c.Args[0])
		name, ok := strings.CutPrefix(method, "function_")
		if !ok {
			c.NoMethod(c.Self, method)
		}
		return runtimeOf(c).callLegacy(self(c), name, c.Args[1:])
	})
	t.Private("respond_to_missing?", 2, 2, func(c *ruby.Call) ruby.Value {
		name, ok := strings.CutPrefix(c.ToName(c.Args[0]), "function_")
		return ruby.Bool(ok && runtimeOf(c).hasLegacy(name))
	})
	t.Def("to_s inspect", 0, 0, func(c *ruby.Call) ruby.Value {
		return ruby.Str("Scope(" + c.ToS(c.Send(c.Self, "resource")) + ")")
	})
	defineLogging(t, self)
}

func defineLogging(t *ruby.Table, self func(*ruby.Call) *scope) {
	t.Def(rubypuppet.LogLevels, 1, 1, func(c *ruby.Call) ruby.Value {
		level, _ := diag.ParseLevel(c.Name)
		self(c).Log(level, c.ToS(c.Args[0]))
		return nil
	})
}

// wrapper is the self of a template.
type wrapper struct {
	scope *scope
	path  string
}

// Ivar implements ruby.IvarSource.
func (w *wrapper) Ivar(name string) (ruby.Value, bool) {
	if slices.Contains(w.scope.late, name[1:]) {
		return nil, false
	}
	if v, ok := w.scope.Get(name[1:]); ok {
		return v, true
	}
	// A fact may have a name that Ruby cannot spell; its other characters read as underscores.
	rt := w.scope.rt
	if rt.respelled == nil {
		rt.respelled = map[string]string{}
		for _, original := range rt.top.VarNames() {
			if spelled := strings.Map(spellable, original); spelled != original {
				rt.respelled[spelled] = original
			}
		}
	}
	return w.scope.Get(rt.respelled[name[1:]])
}

func spellable(r rune) rune {
	if '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' {
		return r
	}
	return '_'
}

// IvarNames implements ruby.IvarSource.
func (w *wrapper) IvarNames() (names []string) {
	for _, name := range w.scope.ResolvedVarNames() {
		if _, ok := w.scope.Get(name); ok {
			names = append(names, "@"+strings.Map(spellable, name))
		}
	}
	return names
}

func defineWrapper(t *ruby.Table) {
	self := func(c *ruby.Call) *scope { return state[*wrapper](c).scope }
	t.Def("all_tags", 0, 0, func(c *ruby.Call) ruby.Value { return tagSet(c, self(c).inspector().AllTags()) })
	t.Def("scope", 0, 0, func(c *ruby.Call) ruby.Value { return self(c).object })
	t.Def("file", 0, 0, func(c *ruby.Call) ruby.Value {
		if path := state[*wrapper](c).path; path != "" {
			return ruby.Str(path)
		}
		return nil
	})
	t.Def("has_variable?", 1, 1, func(c *ruby.Call) ruby.Value {
		return c.Send(self(c).object, "include?", ruby.Str(c.ToS(c.Args[0])))
	})
	t.Def("classes", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Strs(self(c).inspector().Classes()) })
	t.Def("tags", 0, 0, func(c *ruby.Call) ruby.Value { return c.Raise(ruby.NotImplementedError, "Call 'all_tags' instead.") })
	t.Def("to_s inspect", 0, 0, func(c *ruby.Call) ruby.Value {
		if path := state[*wrapper](c).path; path != "" {
			return ruby.Str("template[" + path + "]")
		}
		return ruby.Str("template[inline]")
	})
	defineLogging(t, self)
}

package plugin

import (
	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// From a scope, Ruby code reaches those around it, and runs templates or blocks of its own in it.

func init() {
	scopeClass.Define(defineChain)
	wrapperClass.Define(defineRendering)
}

// scopeObject gives a scope that Ruby code has walked to, or nil for none.
func (rt *Runtime) scopeObject(s call.Scope) ruby.Value {
	if s == nil {
		return nil
	}
	for _, view := range rt.scopes[rt.firstScope:] {
		if view.Scope == s {
			return view.object
		}
	}
	if s == rt.top {
		return rt.closureScope()
	}
	return rt.newScope(s).object
}

func defineChain(t *ruby.Table) {
	self := state[*scope]
	walk := func(names string, step func(call.Inspector) call.Scope) {
		t.Def(names, 0, 0, func(c *ruby.Call) ruby.Value { return self(c).rt.scopeObject(step(self(c).inspector())) })
	}
	walk("parent", call.Inspector.Parent)
	walk("inherited_scope", call.Inspector.Inherited)
	walk("find_global_scope", call.Inspector.Global)
	walk("enclosing_scope", func(s call.Inspector) call.Scope {
		if parent, ok := s.Parent().(call.Inspector); ok {
			return parent.Global()
		}
		return nil
	})
	t.Def("with_global_scope", 0, 0, func(c *ruby.Call) ruby.Value { return c.Yield(c.Send(c.Self, "find_global_scope")) })
	t.Def("is_topscope?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self(c).Scope == self(c).rt.top) })
	t.Def("is_classscope?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self(c).inspector().Resource().Type == "Class") })
	t.Def("is_nodescope?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self(c).inspector().Resource().Type == "Node") })
	// Each call has its own view of a scope, and so its own object.
	t.Def("== eql? equal?", 1, 1, func(c *ruby.Call) ruby.Value {
		other, ok := dataOf[*scope](c.Args[0])
		return ruby.Bool(ok && other.Scope == self(c).Scope)
	})
	t.Def("with_local_scope", 1, 1, func(c *ruby.Call) (result ruby.Value) {
		s := self(c)
		s.writeBack()
		outer := s.read
		defer func() { s.read = outer }()
		s.read = nil
		s.inspector().Within(s.rt.fromRuby(c.ToHash(c.Args[0])).(*pcore.Hash), func() {
			result = c.Yield()
			s.writeBack()
		})
		return result
	})
	// In a legacy function, this is what a bare fail calls.
	t.Def("fail", 0, ruby.Many, func(c *ruby.Call) ruby.Value {
		var class ruby.Value = rubypuppet.Error
		words := c.Args
		if given, ok := c.Arg(0).(*ruby.Class); ok {
			class, words = given, words[1:]
		}
		if len(words) > 1 { // the last is the cause
			words = words[:len(words)-1]
		}
		return c.Send(ruby.Kernel, "raise", class, c.Send(ruby.NewArray(words...), "join", ruby.Str(" ")))
	})
}

// defineRendering serves a function that gives a template instance variables of its own.
func defineRendering(t *ruby.Table) {
	t.Static("new", 1, 1, func(c *ruby.Call) ruby.Value {
		return ruby.NewObject(c.Self.(*ruby.Class), &wrapper{scope: runtimeOf(c).scopeOf(c.Args[0])})
	})
	t.Def("file=", 1, 1, func(c *ruby.Call) ruby.Value {
		path := c.Send(filesModule, "find_template", c.Args[0], nil)
		if path == nil {
			c.Raise(rubypuppet.ParseError, "Could not find template '%s'", c.ToS(c.Args[0]))
		}
		state[*wrapper](c).path = c.ToS(path)
		return c.Args[0]
	})
	t.Def("result", 0, 1, func(c *ruby.Call) ruby.Value {
		w, text := state[*wrapper](c), c.Arg(0)
		if text == nil {
			text = c.Send(rubypuppet.Constant(c.Interp, "File"), "read", ruby.Str(w.path))
		}
		file, err := ruby.ParseERB(w.path, c.ToS(text))
		if err != nil {
			c.RaiseError(ruby.SyntaxError, err)
		}
		// The scope's variables win over those that were set beforehand.
		for _, name := range c.ToAry(c.Send(c.Self, "instance_variables")).Items {
			if v, ok := w.Ivar(c.ToName(name)); ok {
				c.SetIvar(c.Self, c.ToName(name), v)
			}
		}
		return c.Run(file, c.Self, wrapperClass)
	})
}

package plugin

import (
	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
)

// What Ruby code can do only with a resource that has been declared.

func init() { declaredClass.Define(defineDeclared) }

// viewOf gives the receiver's resource. Once Ruby code has changed any, each is read afresh.
func viewOf(c *ruby.Call) call.ResourceView {
	view := state[call.ResourceView](c)
	if view.Declared != nil && runtimeOf(c).editedResources {
		return view.Declared.View()
	}
	return view
}

func defineDeclared(t *ruby.Table) {
	edited := func(c *ruby.Call) call.Declared {
		declared := viewOf(c).Declared
		if declared == nil {
			c.Refuse("changing a resource before the catalog has any")
		}
		runtimeOf(c).editedResources = true
		return declared
	}
	t.Def("each", 0, 0, func(c *ruby.Call) ruby.Value { return c.SendBlock(resourceParameters(c), "each", c.Block) })
	t.Def("keys length size empty?", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(resourceParameters(c), c.Name) })
	t.Def("evaluated evaluated?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(viewOf(c).Evaluated) })
	t.Def("builtin? builtin_type?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(viewOf(c).Builtin) })
	t.Def("[]= set_parameter", 1, 2, func(c *ruby.Call) ruby.Value {
		rt, name, value := runtimeOf(c), c.Args[0], c.Arg(1)
		if ruby.ClassOf(name) == paramClass {
			name, value = c.Send(name, "name"), c.Send(name, "value")
		}
		key, v := c.ToName(name), rt.fromRuby(value)
		rt.check(edited(c).Set(key, v))
		return newParam(c.Interp, key, v)
	})
	t.Def("tag", 0, ruby.Many, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		rt.check(edited(c).Tag(pcore.Flatten(rt.fromRuby(ruby.NewArray(c.Args...)))))
		return nil
	})
}

package plugin

import (
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
)

// What Ruby code can do only with a resource that has been declared.

// builtinTypeClass is the type of a resource that is applied. Its Data is the lower-case name.
var builtinTypeClass = class("Puppet::Type", ruby.ObjectClass)

func init() {
	declaredClass.Define(defineDeclared)
	builtinTypeClass.Define(refuseOthers, func(t *ruby.Table) {
		t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return state[ruby.Symbol](c) })
		t.Def("to_s inspect", 0, 0, func(c *ruby.Call) ruby.Value {
			return ruby.Str("Puppet::Type::" + capitalized(string(state[ruby.Symbol](c))))
		})
	})
}

func resourceType(c *ruby.Call) ruby.Value {
	r, rt := viewOf(c), runtimeOf(c)
	found := source{kind: "definition", name: strings.ToLower(r.Type)}
	switch {
	case r.Builtin:
		return ruby.NewObject(builtinTypeClass, ruby.Symbol(found.name))
	case r.Type == "Class" && r.Title == "main":
		return ruby.NewObject(sourceClass, source{kind: "hostclass"})
	case r.Type == "Class":
		found = source{kind: "hostclass", name: strings.ToLower(r.Title)}
	case r.Type == "Node":
		return ruby.NewObject(sourceClass, source{kind: "node", name: r.Title})
	}
	def, err := rt.scopeOf(rt.closureScope()).inspector().Definition(found.kind, found.name)
	rt.check(err)
	if def != nil {
		found.module = def.Module
	}
	return ruby.NewObject(sourceClass, found)
}

// resourceTypeName reads a name, or what resource_type has given.
func resourceTypeName(c *ruby.Call, v ruby.Value) string {
	if ruby.ClassOf(v) == builtinTypeClass {
		return c.ToName(c.Send(v, "name"))
	}
	found, ok := dataOf[source](v)
	switch {
	case !ok:
		return c.ToS(v)
	case found.kind == "hostclass":
		return "class"
	case found.kind == "node":
		return "node"
	}
	return found.name
}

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
	t.Def("resource_type", 0, 0, resourceType)
	t.Def("scope", 0, 0, func(c *ruby.Call) ruby.Value {
		if declared := viewOf(c).Declared; declared != nil {
			return runtimeOf(c).newScope(declared.DeclaredIn()).object
		}
		return runtimeOf(c).closureScope()
	})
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

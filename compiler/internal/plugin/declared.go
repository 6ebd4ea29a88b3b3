package plugin

import (
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// What Ruby code can do only with a resource that has been declared.

// builtinTypeClass is the type of a resource that is applied. Its Data is the lower-case name.
var builtinTypeClass = class("Puppet::Type", ruby.ObjectClass)

func init() {
	declaredClass.Define(defineDeclared)
	builtinTypeClass.Define(func(t *ruby.Table) {
		t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return state[ruby.Symbol](c) })
		t.Def("to_s inspect", 0, 0, func(c *ruby.Call) ruby.Value {
			return ruby.Str("Puppet::Type::" + capitalized(string(state[ruby.Symbol](c))))
		})
		// Loading the type's Ruby is slow, and most callers want only its name.
		t.Private("method_missing", 1, ruby.Many, func(c *ruby.Call) ruby.Value {
			loaded := c.Send(rubypuppet.Constant(c.Interp, "Puppet::Type"), "type", state[ruby.Symbol](c))
			return c.Forward(loaded, c.ToName(c.Args[0]), 1)
		})
	})
}

func (rt *Runtime) builtinType(name string) ruby.Value {
	return rt.unique(ruby.Symbol(name), builtinTypeClass, ruby.Symbol(name))
}

func resourceType(c *ruby.Call) ruby.Value {
	r, rt := viewOf(c), runtimeOf(c)
	switch {
	case r.Builtin:
		return rt.builtinType(strings.ToLower(r.Type))
	case r.Type == "Class" && r.Title == "main":
		return rt.source("hostclass", "")
	case r.Type == "Class":
		return rt.source("hostclass", strings.ToLower(r.Title))
	case r.Type == "Node":
		return rt.source("node", r.Title)
	}
	return rt.source("definition", strings.ToLower(r.Type))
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

// viewOf gives the receiver's resource as it stands now.
func viewOf(c *ruby.Call) call.ResourceView {
	view := state[call.ResourceView](c)
	if view.Declared != nil {
		return view.Declared.View()
	}
	return view
}

func defineDeclared(t *ruby.Table) {
	t.Def("resource_type", 0, 0, resourceType)
	t.Def("scope", 0, 0, func(c *ruby.Call) ruby.Value {
		if declared := viewOf(c).Declared; declared != nil {
			return runtimeOf(c).scopeObject(declared.DeclaredIn())
		}
		return runtimeOf(c).closureScope()
	})
	t.Def("each", 0, 0, func(c *ruby.Call) ruby.Value { return c.SendBlock(paramsOf(viewOf(c)), "each", c.Block) })
	t.Def("eachparam", 0, 0, func(c *ruby.Call) ruby.Value { return c.SendBlock(paramsOf(viewOf(c)), "each_value", c.Block) })
	leadsTo(t, "catalog", catalogClass)
	leadsTo(t, "environment", environmentClass)
	t.Def("path", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(c.Self, "ref") })
	t.Def("valid_parameter?", 1, 1, func(c *ruby.Call) ruby.Value {
		valid, err := declaredOf(c, c.Self).Accepts(c.ToName(c.Args[0]))
		runtimeOf(c).check(err)
		return ruby.Bool(valid)
	})
	t.Def("delete", 1, 1, func(c *ruby.Call) ruby.Value {
		name := c.ToName(c.Args[0])
		if name == "name" {
			name = namevar(c)
		}
		param, _ := paramsOf(viewOf(c)).Get(ruby.Symbol(name))
		runtimeOf(c).unsetParameter(slot{declaredOf(c, c.Self), name})
		return param
	})
	t.Def("keys length size empty?", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(paramsOf(viewOf(c)), c.Name) })
	t.Def("evaluated evaluated?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(viewOf(c).Evaluated) })
	t.Def("builtin? builtin_type?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(viewOf(c).Builtin) })
	t.Def("[]= set_parameter", 1, 2, func(c *ruby.Call) ruby.Value {
		rt, name, value := runtimeOf(c), c.Args[0], c.Arg(1)
		if ruby.ClassOf(name) == paramClass {
			name, value = c.Send(name, "name"), c.Send(name, "value")
		}
		at := slot{declaredOf(c, c.Self), c.ToName(name)}
		rt.setParameter(at, value)
		return ruby.NewObject(paramClass, &attribute{at, rt.fromRuby(value)})
	})
	t.Def("tag", 0, ruby.Many, func(c *ruby.Call) ruby.Value {
		rt := runtimeOf(c)
		rt.check(declaredOf(c, c.Self).Tag(pcore.Flatten(rt.fromRuby(ruby.NewArray(c.Args...)))))
		return nil
	})
}

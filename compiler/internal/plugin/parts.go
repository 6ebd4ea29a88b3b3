package plugin

import (
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/ruby"
)

// Each part of a compile is one Ruby object for as long as the compile lasts. Code counts on that:
// it keeps state in a catalog's instance variables, and uses resources as the keys of a Hash.

// unique gives the object that stands for key, and makes it on first use.
func (rt *Runtime) unique(key any, class *ruby.Class, data any) *ruby.Object {
	if rt.objects[key] == nil {
		set(&rt.objects, key, ruby.NewObject(class, data))
	}
	return rt.objects[key]
}

// part gives the one instance of a class such as the catalog's.
func (rt *Runtime) part(class *ruby.Class) ruby.Value {
	return rt.unique(class, class, compilePart{class})
}

func leadsTo(t *ruby.Table, names string, to *ruby.Class) {
	t.Def(names, 0, 0, func(c *ruby.Call) ruby.Value { return runtimeOf(c).part(to) })
}

// inspector gives the compile as its top scope sees it.
func (rt *Runtime) inspector() call.Inspector { return rt.scopeOf(rt.closureScope()).inspector() }

func inspectorOf(c *ruby.Call) call.Inspector { return runtimeOf(c).inspector() }

// topVariable reads a variable of the top scope.
func topVariable(c *ruby.Call, name string) ruby.Value {
	rt := runtimeOf(c)
	return rt.scopeOf(rt.closureScope()).lookup(ruby.Str(name))
}

// compilePart is the Data of an object that has no state but the compile's.
type compilePart struct{ class *ruby.Class }

// guardInsides keeps code from reading nil where Puppet's object has an instance variable.
// Those that have a reader of the same name are answered by it, and the others are refused.
func guardInsides(readable, others string) func(*ruby.Table) {
	return func(t *ruby.Table) {
		t.Def("instance_variable_get instance_variable_set instance_variable_defined?", 1, 2, func(c *ruby.Call) ruby.Value {
			name := strings.TrimPrefix(c.ToName(c.Args[0]), "@")
			if among(readable, name) && c.Name == "instance_variable_get" {
				return c.Send(c.Self, name)
			}
			if among(readable, name) || among(others, name) {
				c.Refuse("the variable @%s of a %s", name, ruby.ClassOf(c.Self).Name)
			}
			method := c.Send(c.Send(ruby.Kernel, "instance_method", ruby.Symbol(c.Name)), "bind", c.Self)
			return c.Forward(method, "call", 0)
		})
	}
}

func init() {
	catalogClass.Define(guardInsides("name classes tags environment environment_instance",
		"resources resource_table aliases in_to out_from upstream_from downstream_from version code_id catalog_uuid metadata host_config"))
	compilerClass.Define(guardInsides("node catalog topscope loaders resources",
		"collections relationships resource_overrides qualified_variables main main_resource facts code_id"))
	environmentClass.Define(guardInsides("name modulepath manifest config_version known_resource_types modules", "loaders"))
	nodeClass.Define(guardInsides("name classes parameters facts environment trusted_data server_facts", "time environment_name"))
	resourceClass.Define(guardInsides("type title file line parameters tags scope", "source catalog environment virtual exported evaluated kind rstype"))
	sourceClass.Define(guardInsides("name type file line parent arguments argument_types module_name namespace", "code doc resource_type_collection"))
}

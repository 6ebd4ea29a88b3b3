package plugin

import (
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/ruby"
)

// Ruby code reaches a class or a defined type by its name, and from a class its variables.

var (
	knownTypesClass = class("Puppet::Resource::TypeCollection", ruby.ObjectClass)
	expressionClass = class("Puppet::Parser::AST::PopsBridge::Expression", ruby.ObjectClass)
)

func init() {
	scopeClass.Define(defineFinders, defineClassScope)
	environmentClass.Define(func(t *ruby.Table) { leadsTo(t, "known_resource_types", knownTypesClass) })
	knownTypesClass.Define(defineFinders, defineLoaded, refuseOthers)
	expressionClass.Define(defineExpression, refuseOthers)
}

// refuseOthers is for a class whose methods in Puppet are not listed.
func refuseOthers(t *ruby.Table) {
	t.Private("method_missing", 1, ruby.Many, func(c *ruby.Call) ruby.Value {
		c.Refuse("the method %s#%s", ruby.ClassOf(c.Self).Name, c.ToName(c.Args[0]))
		return nil
	})
}

// source names a class, a defined type or a node.
type source struct{ kind, name string }

func (rt *Runtime) source(kind, name string) ruby.Value {
	return rt.unique(source{kind, name}, sourceClass, source{kind, name})
}

// findSource reads the file that may define a name, and gives nil if none does.
func (rt *Runtime) findSource(kind, name string) ruby.Value {
	found, err := rt.inspector().Definition(kind, name)
	rt.check(err)
	if found == nil {
		return nil
	}
	return rt.source(kind, found.Name)
}

func defineFinders(t *ruby.Table) {
	for _, kind := range []string{"hostclass", "definition"} {
		t.Def("find_"+kind, 1, 1, func(c *ruby.Call) ruby.Value { return runtimeOf(c).findSource(kind, c.Text(0)) })
	}
}

// defineLoaded gives only what has been read so far.
func defineLoaded(t *ruby.Table) {
	for kind, plural := range map[string]string{"hostclass": "hostclasses", "definition": "definitions", "node": "nodes"} {
		t.Def(plural, 0, 0, func(c *ruby.Call) ruby.Value {
			rt, loaded := runtimeOf(c), &ruby.Hash{}
			for _, name := range rt.inspector().Loaded(kind) {
				loaded.Set(ruby.Str(name), rt.source(kind, name))
			}
			return c.Send(loaded, "freeze") // the compile would not see a change
		})
		if kind != "node" { // which is found by matching
			t.Def(kind, 1, 1, func(c *ruby.Call) ruby.Value {
				return c.Send(c.Send(c.Self, plural), "[]", ruby.Str(strings.ToLower(c.ToS(c.Args[0]))))
			})
		}
	}
}

func defineClassScope(t *ruby.Table) {
	t.Def("class_scope", 1, 1, func(c *ruby.Call) ruby.Value {
		s, name := state[*scope](c), c.Args[0]
		if class, ok := dataOf[source](name); ok {
			name = ruby.Str(class.name)
		}
		if c.ToS(name) == "" {
			return s.rt.closureScope()
		}
		return s.rt.scopeObject(s.inspector().ClassScope(c.ToS(name)))
	})
}

func definitionOf(c *ruby.Call) *call.Definition {
	self := state[source](c)
	found, err := inspectorOf(c).Definition(self.kind, self.name)
	runtimeOf(c).check(err)
	if found == nil {
		c.Refuse("the %s of the %s '%s'", c.Name, self.kind, self.name)
	}
	return found
}

func defineSource(t *ruby.Table) {
	self := state[source]
	t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(self(c).name) })
	t.Def("type", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Symbol(self(c).kind) })
	t.Def("hostclass? definition? node?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(self(c).kind+"?" == c.Name) })
	t.Def("module_name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(definitionOf(c).Module) })
	t.Def("namespace", 0, 0, func(c *ruby.Call) ruby.Value {
		name := self(c).name
		if self(c).kind == "hostclass" {
			return ruby.Str(name)
		}
		return ruby.Str(name[:max(0, strings.LastIndex(name, "::"))])
	})
	t.Def("parent", 0, 0, func(c *ruby.Call) ruby.Value {
		if parent := definitionOf(c).Parent; parent != "" {
			return ruby.Str("::" + strings.TrimPrefix(parent, "::"))
		}
		return nil
	})
	t.Def("file", 0, 0, func(c *ruby.Call) ruby.Value { return optional(definitionOf(c).At.File()) })
	t.Def("line", 0, 0, func(c *ruby.Call) ruby.Value { return optionalLine(int(definitionOf(c).At.Line)) })
	t.Def("arguments", 0, 0, sourceArguments)
	t.Def("argument_types", 0, 0, func(c *ruby.Call) ruby.Value {
		types, err := definitionOf(c).Types()
		runtimeOf(c).check(err)
		return runtimeOf(c).toRuby(types)
	})
	t.Def("valid_parameter?", 1, 1, func(c *ruby.Call) ruby.Value {
		name := c.ToName(c.Args[0])
		_, own := sourceArguments(c).(*ruby.Hash).Field(name)
		return ruby.Bool(own || name == "name" || slices.Contains(catalog.Metaparameters, name))
	})
}

func optionalLine(line int) ruby.Value {
	if line == 0 {
		return nil
	}
	return ruby.Int(line)
}

// expression is the default of a definition's parameter.
type expression struct {
	of    *call.Definition
	place int
}

// sourceArguments gives each parameter's default, or nil.
func sourceArguments(c *ruby.Call) ruby.Value {
	def, arguments := definitionOf(c), &ruby.Hash{}
	for i, p := range def.Params {
		var fallback ruby.Value
		if p.Optional {
			fallback = ruby.NewObject(expressionClass, expression{def, i})
		}
		arguments.Set(ruby.Str(p.Name), fallback)
	}
	return arguments
}

func defineExpression(t *ruby.Table) {
	t.Def("evaluate safeevaluate", 1, 1, func(c *ruby.Call) ruby.Value {
		rt, self := runtimeOf(c), state[expression](c)
		v, err := self.of.Default(self.place, rt.scopeOf(c.Args[0]).Scope)
		rt.check(err)
		return rt.toRuby(v)
	})
}

// ownVariables is to_hash(false).
func (s *scope) ownVariables() ruby.Value {
	if s.Scope == s.rt.top {
		s.rt.in.Refuse("Scope#to_hash(false) at top scope")
	}
	own := &ruby.Hash{}
	for _, name := range s.inspector().OwnVarNames() {
		if v, ok := s.Get(name); ok {
			own.Set(ruby.Str(name), v)
		}
	}
	return own
}

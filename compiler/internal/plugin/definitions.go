package plugin

import (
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
	knownTypesClass.Define(defineFinders, refuseOthers)
	expressionClass.Define(refuseOthers)
	sourceClass.Define(func(t *ruby.Table) { t.Def("arguments", 0, 0, sourceArguments) })
}

// refuseOthers is for a class whose methods in Puppet are not listed.
func refuseOthers(t *ruby.Table) {
	t.Private("method_missing", 1, ruby.Many, func(c *ruby.Call) ruby.Value {
		c.Refuse("the method %s#%s", ruby.ClassOf(c.Self).Name, c.ToName(c.Args[0]))
		return nil
	})
}

func defineFinders(t *ruby.Table) {
	for _, kind := range []string{"hostclass", "definition"} {
		t.Def("find_"+kind, 1, 1, func(c *ruby.Call) ruby.Value {
			s := state[*scope](c)
			found, err := s.inspector().Definition(kind, c.Text(0))
			s.rt.check(err)
			if found == nil {
				return nil
			}
			return ruby.NewObject(sourceClass, source{kind, found.Name, found.Module})
		})
	}
}

func defineClassScope(t *ruby.Table) {
	t.Def("class_scope", 1, 1, func(c *ruby.Call) ruby.Value {
		s, name := state[*scope](c), c.Args[0]
		if class, ok := dataOf[source](name); ok {
			name = ruby.Str(class.name)
		}
		if found := s.inspector().ClassScope(c.ToS(name)); found != nil {
			return s.rt.newScope(found).object
		}
		return nil
	})
}

// sourceArguments gives each parameter's default, which is nil or an expression that can only be told from nil.
func sourceArguments(c *ruby.Call) ruby.Value {
	rt, self, arguments := runtimeOf(c), state[source](c), &ruby.Hash{}
	if self.name == "" || self.kind == "node" {
		return arguments
	}
	found, err := rt.scopeOf(rt.closureScope()).inspector().Definition(self.kind, self.name)
	rt.check(err)
	if found == nil {
		return arguments
	}
	for _, p := range found.Params {
		var fallback ruby.Value
		if p.Optional {
			fallback = ruby.NewObject(expressionClass, nil)
		}
		arguments.Set(ruby.Str(p.Name), fallback)
	}
	return arguments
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

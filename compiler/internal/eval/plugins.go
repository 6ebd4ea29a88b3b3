package eval

import (
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/compiler/internal/plugin"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// plugins is the Ruby side of a compile. One that runs no Ruby makes no interpreter.
type plugins struct{ runtime *plugin.Runtime }

func (c *Compile) ruby() *plugin.Runtime {
	if c.plugins.runtime == nil {
		c.plugins.runtime = plugin.New(c.top)
	}
	return c.plugins.runtime
}

func (c *Compile) rubyFunction(name string, place loader.Place) (call.Function, error) {
	c.note(input.Code, place.Path)
	return c.ruby().Function(name, place.Path)
}

func (c *Compile) rubyDataType(name string, place loader.Place) (pcore.Type, error) {
	c.note(input.Code, place.Path)
	return c.ruby().DataType(name, place.Path)
}

// rubyResourceType may be called again for a type that it has loaded.
func (c *Compile) rubyResourceType(name string, place loader.Place) (*catalog.Schema, error) {
	c.note(input.Code, place.Path)
	return c.ruby().ResourceType(name, place.Path)
}

// renderERB renders a template. Its name is as the manifest gave it; its path is empty if it is inline.
func (s *scope) renderERB(name, path, text string) (string, error) {
	return s.c.ruby().Template(s, name, path, text)
}

// The part of call.Inspector that only Ruby has a use for.

func (s *scope) AllTags() []string { return s.c.tags.names() }

func (s *scope) Definition(kind, name string) (*call.Definition, error) {
	def, err := s.c.findDefinition(name, definitionKind(kind))
	if def == nil {
		return nil, err
	}
	found := &call.Definition{Name: def.name, Module: def.unit.Module, Parent: def.parentName, At: def.at}
	found.Types = func() (*pcore.Hash, error) { return s.c.writtenTypes(def) }
	found.Default = func(i int, in call.Scope) (pcore.Value, error) {
		where := in.(*scope)
		defer where.pop(where.push(def.unit, 0, false))
		return where.eval(def.params[i].Default)
	}
	for _, p := range def.params {
		found.Params = append(found.Params, pcore.Param{Name: p.Name, Optional: p.Default != nil})
	}
	return found, nil
}

// findDefinition is findNamed for nodes and the main class too.
func (c *Compile) findDefinition(name string, kind definitionKind) (*definition, error) {
	switch {
	case kind == classKind && name == "":
		return c.main, nil
	case kind != nodeKind:
		return c.findNamed(name, kind)
	}
	if def := c.nodes.find(name); def != nil {
		return *def, nil
	}
	return nil, nil
}

func (c *Compile) writtenTypes(def *definition) (*pcore.Hash, error) {
	if err := c.resolveParameters(def); err != nil {
		return nil, err
	}
	types := &pcore.Hash{}
	for i, p := range def.params {
		if p.Type != nil {
			types.Set(pcore.String(p.Name), def.types.rows[i].value)
		}
	}
	return types, nil
}

func (s *scope) ClassScope(name string) call.Scope {
	if class := s.c.scopes[name]; class != nil {
		return class
	}
	return nil
}

func (s *scope) OwnVarNames() []string {
	var inLambdas []string
	for l := s.locals; l != nil; l = l.outer {
		inLambdas = append(l.names(), inLambdas...)
	}
	return append(s.vars.names(), inLambdas...)
}

func (r *resource) DeclaredIn() call.Scope { return r.scope }

func (r *resource) PositionOf(parameter string) diag.Pos {
	if p := r.params.find(parameter); p != nil {
		return p.at
	}
	return diag.Pos{}
}

func (r *resource) Set(parameter string, v pcore.Value) error {
	return r.scope.c.set(r, parameter, param{value: v, source: r.source})
}

func (r *resource) Tag(tags []pcore.Value) error {
	r.scope.c.touch(r)
	return r.scope.c.tag(r, r.at, tags...)
}

func (s *scope) Namevar(typ string) string {
	if typ == "Class" || typ == "Node" || strings.Contains(typ, "::") {
		return "name"
	}
	k, _ := s.c.findKind(typ) // whoever declares one of a broken type hears of it
	return k.namevar()
}

func (s *scope) Defaults(typ string) (*pcore.Hash, error) {
	declared, err := s.declaredDefaults(typ)
	defaults := &pcore.Hash{}
	for _, d := range declared.rows {
		defaults.Set(pcore.String(d.name), d.value.value)
	}
	return defaults, err
}

func (s *scope) SetDefault(typ, name string, v pcore.Value) error {
	return s.addDefault(typ, name, param{value: v, source: s.source})
}

// defaultsFor gives the defaults in force for a type. Ruby code may have taken that over, as noop() does.
func (s *scope) defaultsFor(typ string) (table[param], error) {
	if s == nil || s.c.plugins.runtime == nil || !s.c.ruby().MayDecideDefaults() {
		return s.writtenDefaults(typ), nil
	}
	declared, err := s.declaredDefaults(typ)
	if err != nil || !s.c.ruby().DecidesDefaults(s) {
		return declared, err
	}
	var defaults table[param]
	decided, err := s.c.ruby().Defaults(s, typ)
	for name, v := range decided.All() {
		p := param{value: v, source: s.source}
		if same := declared.find(pcore.ToString(name)); same != nil && pcore.Identical(same.value, v) {
			p = *same
		}
		defaults.add(pcore.ToString(name), p)
	}
	return defaults, err
}

// writtenDefaults is defaultsFor where Ruby has no say. The caller must not change the table, which may be a scope's own.
func (s *scope) writtenDefaults(typ string) table[param] {
	for s != nil && s.defaults[typ] == nil {
		s = s.parent
	}
	if s == nil {
		return table[param]{}
	}
	inherited := s.parent.writtenDefaults(typ)
	if len(inherited.rows) == 0 {
		return *s.defaults[typ]
	}
	defaults := inherited.clone()
	for _, d := range s.defaults[typ].rows {
		defaults.set(d.name, d.value)
	}
	return defaults
}

func (s *scope) Bound(name string) bool {
	if s.locals != nil {
		return s.locals.find(name) != nil
	}
	_, ok := s.assigned(name)
	return ok
}

func (s *scope) Rewrite(replace func(pcore.Value) pcore.Value) {
	rewrite := func(vars *table[pcore.Value]) {
		for i := range vars.rows {
			vars.rows[i].value = replace(vars.rows[i].value)
		}
	}
	for _, class := range s.c.scopes {
		rewrite(&class.vars)
	}
	for _, r := range s.c.resources {
		for i := range r.params.rows {
			r.params.rows[i].value.value = replace(r.params.rows[i].value.value)
		}
	}
	for ; s != nil; s = s.next {
		rewrite(&s.vars)
		for l := s.locals; l != nil; l = l.outer {
			rewrite(&l.table)
		}
	}
}

func (s *scope) Rebind(variable string, v pcore.Value) {
	class, name := splitVariable(variable)
	qualified := strings.Contains(variable, "::")
	if qualified && class == "" {
		s = s.c.top
	} else if qualified {
		s = s.c.scopes[class]
	}
	for ; s != nil; s = s.next {
		for l := s.locals; l != nil && !qualified; l = l.outer {
			if slot := l.find(name); slot != nil {
				*slot = v
				return
			}
		}
		if slot := s.vars.find(name); slot != nil {
			*slot = v
			return
		}
	}
}

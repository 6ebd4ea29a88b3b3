package eval

import (
	"fmt"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// declareClass puts a class in the catalog, unless it is there and again is false. It does not evaluate it.
func (s *scope) declareClass(def *definition, params table[param], again bool) (*resource, error) {
	r := s.c.known[classRef(def.name)]
	if r != nil && !again {
		return r, nil
	}
	r = &resource{Ref: classRef(def.name), def: def, params: params, scope: s, source: def}
	return r, s.c.declare(r)
}

// declareParent puts the class that r inherits in the catalog ahead of it.
func (c *Compile) declareParent(r *resource) error {
	defer c.tagCatalog(r.tags) // after its parent's
	parent, err := c.parentOf(r.def)
	if parent == nil {
		return err
	}
	fresh := c.known[classRef(parent.name)] == nil
	declared, err := r.scope.declareClass(parent, table[param]{}, false)
	if fresh && err == nil {
		declared.origin = step{outer: &r.origin, at: r.def.at, resource: declared}
	}
	return err
}

// include declares all of the classes, and then evaluates each.
func (s *scope) include(names []string, at diag.Pos) ([]*resource, error) {
	defs := make([]*definition, len(names))
	for i, name := range names {
		var err error
		if defs[i], err = s.c.needClass("::" + name); err != nil {
			return nil, err
		}
	}
	classes := make([]*resource, len(defs))
	for i, def := range defs {
		count := len(s.c.resources)
		var err error
		if classes[i], err = s.declareClass(def, table[param]{}, false); err != nil {
			return nil, err
		}
		if len(s.c.resources) > count {
			classes[i].origin.at = at
		}
	}
	for _, r := range classes {
		if err := s.c.evaluate(r); err != nil {
			return nil, err
		}
	}
	return classes, nil
}

// child makes the scope for the body of r.
func (s *scope) child(r *resource) *scope {
	inner := &scope{c: s.c, parent: s, next: s.global, global: s.global, source: r.def, resource: r}
	inner.vars = newTable[pcore.Value](len(r.def.params) + 8)
	inner.vars.add("module_name", pcore.String(r.def.unit.Module))
	inner.vars.add("caller_module_name", pcore.String(s.source.unit.Module))
	return inner
}

// bindTitle sets $title and $name. It comes after the lookup of a class's parameters, which does not see them.
func (s *scope) bindTitle() {
	r := s.resource
	title, name := r.oddTitle, r.get("name")
	if title == nil {
		title = pcore.String(r.Title)
	}
	if !pcore.Truthy(name) {
		name = title
	}
	if r.def.kind == classKind {
		title, name = pcore.String(r.def.name), pcore.String(strings.ToLower(pcore.ToString(name)))
	}
	s.vars.add("title", title)
	s.vars.add("name", name)
}

// evaluate runs the body of a class or a defined resource, once.
func (c *Compile) evaluate(r *resource) error {
	if r.evaluated {
		return nil
	}
	r.evaluated, r.round = true, c.round
	r.inheritTags()
	var s *scope
	if parent := r.def.parent; parent == nil {
		s = r.scope.child(r)
	} else {
		if err := c.evaluate(c.known[classRef(parent.name)]); err != nil {
			return err
		}
		inherited := c.scopes[parent.name]
		if inherited == nil {
			return fmt.Errorf("Could not find scope for %s", parent.name)
		}
		s = inherited.child(r)
		s.next = inherited
	}
	defer s.pop(place{unit: c.unit, trail: c.trail})
	c.unit, c.trail = r.def.unit, &r.origin
	if r.def.kind == classKind {
		if err := s.prepareClass(); err != nil {
			return err
		}
	}
	s.bindTitle()
	if err := s.bindParameters(); err != nil {
		return err
	}
	if r.def.kind == classKind {
		if err := c.enterStage(r); err != nil {
			return err
		}
	}
	_, err := s.block(r.def.body)
	_, err = land(nil, err, true)
	return err
}

// prepareClass lists a class as evaluated, and asks Hiera for the parameters that it was not given.
func (s *scope) prepareClass() error {
	c, r := s.c, s.resource
	if err := c.addClass(r.def.name); err != nil {
		return err
	}
	for _, p := range r.def.params {
		if r.get(p.Name) != pcore.Undef {
			continue
		}
		v, at, found, err := c.data.Parameter(s, r.def.name+"::"+p.Name)
		if c.facts.failure != nil {
			return c.facts.takeFailure()
		}
		if err == nil && found && (v != pcore.Undef || p.Default == nil) {
			c.deferred = c.deferred || is[*pcore.Deferred](v)
			err = c.set(r, p.Name, param{value: v, at: at, source: r.source})
		}
		if err != nil {
			return err
		}
	}
	c.scopes[r.def.name] = s
	return nil
}

// bindParameters makes variables of a resource's attributes and of the defaults for those that it lacks.
func (s *scope) bindParameters() error {
	c, r := s.c, s.resource
	for _, p := range r.params.rows {
		if p.name != "name" && p.name != "title" {
			s.vars.set(p.name, p.value.value)
		}
	}
	for _, p := range r.def.params {
		if err := reserved(p.Name); err != nil {
			return c.errorAt(p.In(c.unit.Src), "%w", err)
		} else if p.Name == "module_name" || p.Name == "caller_module_name" {
			return c.errorAt(p.In(c.unit.Src), "Cannot reassign variable '$%s'", p.Name)
		}
		if s.vars.find(p.Name) == nil {
			s.vars.add(p.Name, unbound{})
		}
	}
	r.params.reserve(r.roomForDefaults()) // growing by doubles would waste as much again
	for i, p := range r.def.params {
		if p.Default == nil || r.get(p.Name) != pcore.Undef {
			continue
		}
		v, err := s.defaultValue(r, r.def.params, i)
		if err == nil {
			v, err = passed(v)
		}
		if err != nil {
			return err
		}
		s.vars.set(p.Name, v)
		if v == pcore.Undef && r.params.find(p.Name) == nil && len(r.def.params) > scanLimit {
			// A wide type leaves most of its parameters undef. They are not worth storing.
			if err := c.checkUndef(r, i); err != nil {
				return err
			}
			continue
		}
		if err := c.set(r, p.Name, param{value: v, at: p.In(c.unit.Src), source: r.source}); err != nil {
			return err
		}
	}
	return c.checkParameters(r)
}

// roomForDefaults estimates how many attributes r has once it has its defaults.
func (r *resource) roomForDefaults() int {
	if len(r.def.params) <= scanLimit {
		room := len(r.def.params)
		for _, given := range r.params.rows {
			if isMetaparameter(given.name) {
				room++
			}
		}
		return room
	}
	room := len(r.params.rows)
	for _, p := range r.def.params {
		if p.Default != nil && !is[*syntax.Undef](p.Default) {
			room++
		}
	}
	return min(room, len(r.def.params))
}

// checkUndef stores the undef default of a parameter only if its type refuses it, for the check to find.
func (c *Compile) checkUndef(r *resource, i int) error {
	if err := c.resolveParameters(r.def); err != nil || r.def.types.rows[i].value.Accepts(pcore.Undef) {
		return err
	}
	p := r.def.params[i]
	return c.set(r, p.Name, param{value: pcore.Undef, at: p.In(c.unit.Src), source: r.source})
}

// checkParameters holds the attributes of a class or a defined resource against its definition.
func (c *Compile) checkParameters(r *resource) error {
	def := r.def
	if err := c.resolveParameters(def); err != nil {
		return err
	}
	var wrong complaints
	for _, p := range r.params.rows {
		if def.types.find(p.name) == nil && p.name != "name" && !isMetaparameter(p.name) {
			wrong.unknown(p.name, def.params)
		}
	}
	for i, p := range def.params {
		if given := r.params.find(p.Name); given != nil {
			if err := wrong.check(c, p, def.unit.Src, def.types.rows[i].value, given.value, given.at); err != nil {
				return err
			}
		} else if p.Default == nil {
			wrong.missing(p, def.unit.Src)
		}
	}
	r.checked = true
	if len(wrong.texts) == 0 {
		return nil
	}
	return wrong.err(r.String())
}

// enterStage puts a class in the stage that it names, or else in that of the class that declared it.
func (c *Compile) enterStage(r *resource) error {
	name := r.get("stage")
	if name == pcore.Undef {
		name = r.scope.resource.get("stage")
	}
	stage := c.mainStage
	if name != pcore.Undef {
		stage = c.find("Stage", pcore.ToString(name))
		if stage == nil {
			return fmt.Errorf("Could not find stage %s specified by %s", pcore.ToString(name), r.Ref)
		}
	}
	if stage != c.mainStage && r.get("stage") == pcore.Undef {
		r.params.set("stage", param{value: pcore.String(stage.Title), source: r.source})
	}
	r.enter(stage)
	return nil
}

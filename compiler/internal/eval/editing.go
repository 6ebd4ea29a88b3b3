package eval

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// This file is call.Editor and call.Editable: what only Ruby code can do to a compile.

func (s *scope) Parent() call.Scope {
	if s.parent == nil {
		return nil
	}
	return s.parent
}

func (s *scope) Inherited() call.Scope {
	if s.source.parent == nil {
		return nil
	}
	return s.next
}

func (s *scope) Global() call.Scope { return s.global }

func (s *scope) Calls() []diag.Pos {
	calls := slices.Clone(s.c.calls)
	slices.Reverse(calls)
	return calls
}

func (s *scope) Loaded(kind string) []string {
	if definitionKind(kind) == nodeKind {
		return s.c.nodes.names()
	}
	var names []string
	if definitionKind(kind) == classKind {
		names = append(names, s.c.main.name)
	}
	byAge := func(a, b *definition) int { return a.order - b.order }
	for _, def := range slices.SortedFunc(maps.Values(s.c.named), byAge) {
		if def.kind == definitionKind(kind) {
			names = append(names, def.name)
		}
	}
	return names
}

func (s *scope) IsApplied(typ string) (bool, error) {
	k, err := s.c.findKind(typ)
	return k != nil && k.def == nil, err
}

func (s *scope) Classified() (classes []string, parameters *pcore.Hash) {
	for _, class := range s.c.in.Classes {
		classes = append(classes, class.Name)
	}
	return classes, s.c.in.Parameters
}

func (s *scope) Evaluate(code *diag.Source) (pcore.Value, error) {
	c := s.c
	file, err := syntax.Parse(code)
	if err != nil {
		return nil, err
	}
	if len(file.Definitions) > 0 {
		return nil, fmt.Errorf("%w: definitions in Puppet code that Ruby evaluates", errors.ErrUnsupported)
	}
	u := &loader.Unit{File: file, Src: code, Module: c.unit.Module}
	if err := c.admit(u); err != nil {
		return nil, err
	}
	outer := c.unit
	defer func() { c.unit = outer }()
	c.unit = u
	return s.block(file.Body)
}

func (s *scope) Within(variables *pcore.Hash, f func()) {
	defer s.pop(s.push(s.c.unit, variables.Len(), false))
	for name, v := range variables.All() {
		s.locals.set(pcore.ToString(name), v)
	}
	f()
}

func (s *scope) SetStrict(level string) { s.c.in.Strict = level }

func (s *scope) ListClass(name string) error { return s.c.addClass(name) }

func (s *scope) TagCatalog(tags []pcore.Value) error {
	var tagged resource
	err := s.c.tag(&tagged, diag.Pos{}, tags...)
	s.c.tagCatalog(tagged.tags)
	return err
}

func (s *scope) DeclareClass(name string, parameters *pcore.Hash) (call.Declared, error) {
	def, err := s.c.needClass(name)
	if err != nil {
		return nil, err
	}
	return s.declareClass(def, paramsOf(parameters, def), parameters != nil)
}

func paramsOf(values *pcore.Hash, source *definition) (params table[param]) {
	for name, v := range values.All() {
		params.set(pcore.ToString(name), param{value: v, source: source})
	}
	return params
}

func (s *scope) Draft(typ, title string, parameters *pcore.Hash) (call.Declared, error) {
	k, err := s.c.findKind(typ)
	if err != nil {
		return nil, err
	} else if k == nil {
		return nil, fmt.Errorf("Invalid resource type %s", strings.ToLower(typ))
	}
	r := &resource{
		Ref: catalog.Ref{Type: k.name, Title: title}, kind: k, def: k.def, params: paramsOf(parameters, s.source),
		scope: s, source: s.source, order: unplaced, removed: true, unlisted: true,
	}
	return r, s.c.complete(r)
}

// unplaced is the order of a resource that has never been in the catalog.
const unplaced = maxResources

func (r *resource) AddToCatalog() error {
	c := r.scope.c
	if len(c.resources) >= maxResources {
		return errTooManyResources()
	}
	if err := c.claimNames(r); err != nil {
		return err
	}
	if r.order != unplaced { // it comes back at the end
		c.resources = slices.Delete(c.resources, r.order, r.order+1)
		for _, later := range c.resources[r.order:] {
			later.order--
		}
	}
	r.order, c.resources = len(c.resources), append(c.resources, r)
	r.removed = false
	return nil
}

func (r *resource) RemoveFromCatalog() {
	maps.DeleteFunc(r.scope.c.known, func(_ catalog.Ref, known *resource) bool { return known == r })
	for _, container := range r.containers {
		container.contents = slices.DeleteFunc(container.contents, func(inner *resource) bool { return inner == r })
	}
	r.containers, r.removed = nil, true
}

func (r *resource) AddToCompiler(in call.Scope) error {
	if err := r.AddToCatalog(); err != nil {
		return err
	}
	r.unlisted = false
	return r.scope.c.enlist(r, in.(*scope).resource)
}

func (r *resource) RemoveFromCompiler() { r.unlisted = true }
func (r *resource) InCompiler() bool    { return !r.unlisted }

func (r *resource) Containers() []call.Declared { return declared(r.containers) }
func (r *resource) Contain(inner call.Declared) { inner.(*resource).enter(r) }

func (r *resource) Contents() []call.Declared {
	if c := r.scope.c; c.watchesCollecting() {
		c.record.listed = true // other hosts' resources may be among them
	}
	return declared(r.contents)
}

func declared(resources []*resource) (list []call.Declared) {
	for _, r := range resources {
		list = append(list, r)
	}
	return list
}

func (r *resource) Unset(parameter string) {
	rows := r.params.rows
	r.params = table[param]{}
	for _, row := range rows {
		if row.name != parameter {
			r.params.add(row.name, row.value)
		}
	}
	r.checked = false
	r.scope.c.touch(r)
}

func (r *resource) Accepts(parameter string) (bool, error) { return r.scope.c.accepts(r, parameter) }

func (r *resource) SetVirtual(virtual bool) { r.virtual = virtual }

func (r *resource) SetExported(exported bool) {
	r.exported = exported
	r.scope.c.touch(r)
}

func (r *resource) Evaluate() error { return r.scope.c.evaluate(r) }

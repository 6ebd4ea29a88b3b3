package pql

import (
	"fmt"
	"iter"
	"slices"

	"example.com/pullet/internal/puppet/pcore"
)

// row is one host, fact, resource or package. One row is reused for a whole scan.
type row struct {
	index    int // of the host
	host     Host
	fact     string
	resource *Resource
	pkg      *Package
}

// narrow notes which rows the condition could match, and checks that the hosts hold them all.
func (s *selection) narrow(condition pcore.Value) error {
	switch {
	case s.entity == "nodes", s.entity == "inventory":
		return nil
	case s.entity == "resources":
		return s.narrowResources(condition)
	case s.entity == "facts":
		return s.narrowFacts(condition)
	case s.entity == "package_inventory" && s.whole:
		s.needs.Packages.addPinned(condition, "package_name")
		return nil
	case s.whole:
		return unsupported("the entity '%s', only inventory, nodes, facts, resources and package_inventory", s.entity)
	}
	return unsupported("the entity '%s', only inventory, nodes, facts and resources", s.entity)
}

func (s *selection) narrowResources(condition pcore.Value) error {
	switch {
	case s.whole:
		s.resources = allResources
		s.needs.Types.addPinned(condition, "type")
		s.needs.Titles.addPinned(condition, "title")
	case pinnedTo(condition, "exported", pcore.Boolean(true)):
		s.resources = exportsOnly
	case pinnedTo(condition, "type", pcore.String("Class")):
		s.resources = classesOnly
	default:
		return unsupported(`queries on all resources: add type = "Class" or exported = true`)
	}
	return nil
}

func (s *selection) narrowFacts(condition pcore.Value) error {
	names, narrowed := pinned(condition, "name", 0)
	if !narrowed && s.whole {
		s.needs.Facts.All = true
		return nil
	}
	if !narrowed {
		return unsupported(`queries on all facts: add name = "..."`)
	}
	s.factNames = []string{}
	for _, name := range names {
		s.factNames = append(s.factNames, pcore.ToString(name))
		if err := s.needFact(pcore.ToString(name)); err != nil {
			return err
		}
	}
	slices.Sort(s.factNames)
	s.factNames = slices.Compact(s.factNames)
	return nil
}

func (s *selection) needFact(path string) error {
	if Covers([]string{trustedFact}, path) {
		return nil
	}
	if !s.whole && !Covers(s.published, path) {
		return fmt.Errorf("hosts do not publish the fact '%s'. Add it to pullet.yaml:\n    mesh: { facts: [%s] }", path, path)
	}
	s.factsRead = append(s.factsRead, path)
	s.needs.Facts.add(path)
	return nil
}

// trustedFact is the name under which PuppetDB keeps $trusted among the facts.
const trustedFact = "trusted"

// fact gives a top-level fact, or nil.
func (h *Host) fact(name string) pcore.Value {
	if name == trustedFact {
		return h.Trusted
	}
	return member(h.Facts, name)
}

func lacksAny(published, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return !Covers(published, path) })
}

func (s *selection) rows() iter.Seq[*row] {
	return func(yield func(*row) bool) {
		r := &row{}
		var lagging []string
		for r.index = range s.hosts.count() {
			s.hosts.load(r.index, s.resources, &r.host)
			if !s.whole && lacksAny(r.host.factNames, s.factsRead) {
				lagging = append(lagging, r.host.Name)
			}
			if !s.rowsOf(r, yield) {
				return
			}
		}
		if lagging != nil {
			s.warn("%d of the hosts, %s first, have not run since pullet.yaml named a fact that the query reads; it counts as absent for them", len(lagging), lagging[0])
		}
	}
}

func (s *selection) rowsOf(r *row, yield func(*row) bool) bool {
	switch s.entity {
	case "resources":
		for i := range r.host.Resources {
			r.resource = &r.host.Resources[i]
			if !yield(r) {
				return false
			}
		}
	case "package_inventory":
		for i := range r.host.Packages {
			r.pkg = &r.host.Packages[i]
			if !yield(r) {
				return false
			}
		}
	case "facts":
		for _, r.fact = range s.factsOf(&r.host) {
			if r.host.fact(r.fact) != nil && !yield(r) {
				return false
			}
		}
	default:
		return yield(r)
	}
	return true
}

func (s *selection) factsOf(h *Host) []string {
	if s.factNames != nil {
		return s.factNames
	}
	names := []string{trustedFact}
	for name := range h.Facts.All() {
		names = append(names, pcore.ToString(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *selection) defaultFields() []string {
	switch {
	case s.resources == classesOnly:
		return []string{"certname", "environment", "type", "title", "exported"}
	case s.entity == "resources":
		return []string{"certname", "environment", "type", "title", "exported", "tags", "file", "line", "parameters"}
	case s.entity == "facts":
		return []string{"certname", "environment", "name", "value"}
	case s.entity == "inventory":
		return []string{"certname", "environment", "facts", "trusted"}
	case s.entity == "package_inventory":
		return []string{"certname", "package_name", "version", "provider"}
	}
	return []string{"certname", "catalog_environment", "facts_environment", "report_environment", "deactivated", "expired"}
}

// value gives one of the default fields, or nil where PuppetDB has NULL.
func (r *row) value(field string) pcore.Value {
	switch field {
	case "certname":
		return pcore.String(r.host.Name)
	case "environment", "catalog_environment", "facts_environment", "report_environment":
		return pcore.String(r.host.Environment)
	case "facts":
		return r.host.Facts
	case "trusted":
		return r.host.Trusted
	case "name":
		return pcore.String(r.fact)
	case "value":
		return r.host.fact(r.fact)
	case "package_name":
		return pcore.String(r.pkg.Name)
	case "version":
		return pcore.String(r.pkg.Version)
	case "provider":
		return pcore.String(r.pkg.Provider)
	case "deactivated", "expired":
		return nil // such hosts are not listed
	}
	return r.resource.value(field)
}

func (r *Resource) value(field string) pcore.Value {
	switch {
	case field == "type":
		return pcore.String(r.Type)
	case field == "title":
		return pcore.String(r.Title)
	case field == "exported":
		return pcore.Boolean(r.Exported)
	case field == "tag", field == "tags":
		return pcore.Strings(r.Tags)
	case field == "parameters":
		return r.Params
	case r.File == "":
		return nil
	case field == "file":
		return pcore.String(r.File)
	}
	return pcore.Integer(r.Line)
}

// pinned returns the values that a condition confines a field to, or false if it does not.
func pinned(ast pcore.Value, field string, depth int) (values pcore.Array, ok bool) {
	switch op, operands := split(ast); {
	case depth > 2*maxDepth:
	case op == "and":
		for _, operand := range operands {
			values, ok = pinned(operand, field, depth+1)
			if ok {
				return values, true
			}
		}
	case op == "or":
		for _, operand := range operands {
			more, ok := pinned(operand, field, depth+1)
			if !ok {
				return nil, false
			}
			values = append(values, more...)
		}
		return values, true
	case len(operands) != 2 || operands[0] != pcore.String(field):
	case op == "=":
		return operands[1:], true
	case op == "in":
		if kind, array := split(operands[1]); kind == "array" && len(array) == 1 {
			return asList(array[0]), true
		}
	}
	return nil, false
}

func pinnedTo(ast pcore.Value, field string, want pcore.Value) bool {
	values, ok := pinned(ast, field, 0)
	return ok && !slices.ContainsFunc(values, func(v pcore.Value) bool { return v != want })
}

package pql

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
)

// row is one host, fact or resource. One row is reused for a whole scan.
type row struct {
	host      *record.Record
	inventory record.Inventory
	fact      string
	resource  catalog.Export
}

type getter func(*row) pcore.Value

// narrow checks that the mesh holds every row that the condition could match.
func (s *selection) narrow(condition pcore.Value) error {
	switch s.entity {
	case "nodes", "inventory":
	case "resources":
		s.exports = pinnedTo(condition, "exported", pcore.Boolean(true))
		if s.classes = !s.exports && pinnedTo(condition, "type", pcore.String("Class")); !s.classes && !s.exports {
			return unsupported(`queries on all resources: add type = "Class" or exported = true`)
		}
	case "facts":
		names, ok := pinned(condition, "name", 0)
		if !ok {
			return unsupported(`queries on all facts: add name = "..."`)
		}
		for _, name := range names {
			s.factNames = append(s.factNames, pcore.ToString(name))
			if err := s.needFact(pcore.ToString(name)); err != nil {
				return err
			}
		}
		slices.Sort(s.factNames)
		s.factNames = slices.Compact(s.factNames)
	default:
		return unsupported("the entity '%s', only inventory, nodes, facts and resources", s.entity)
	}
	return nil
}

func (s *selection) needFact(path string) error {
	if !policy.Covers(s.published, path) {
		return fmt.Errorf("hosts do not publish the fact '%s'. Add it to pullet.yaml:\n    mesh: { facts: [%s] }", path, path)
	}
	s.factsRead = append(s.factsRead, path)
	return nil
}

func (s *selection) rows() iter.Seq[*row] {
	return func(yield func(*row) bool) {
		r := &row{}
		var lagging []string
		for _, r.host = range s.hosts {
			if !s.exports {
				r.inventory = r.host.Host.Inventory(s.classes)
			}
			if slices.ContainsFunc(s.factsRead, func(path string) bool { return !policy.Covers(r.inventory.FactNames, path) }) {
				lagging = append(lagging, r.host.Name)
			}
			if !s.rowsOf(r, yield) {
				return
			}
		}
		if lagging != nil {
			s.warn("%d of the hosts, %s first, have not run since pullet.yaml named a fact that the query reads; it counts as null for them", len(lagging), lagging[0])
		}
	}
}

func (s *selection) rowsOf(r *row, yield func(*row) bool) bool {
	switch {
	case s.classes:
		for _, class := range r.inventory.Classes {
			if r.resource.Ref = (catalog.Ref{Type: "Class", Title: class}); !yield(r) {
				return false
			}
		}
	case s.exports:
		for _, e := range r.host.Host.Exports {
			if r.resource, _ = record.DecodeExport(e.Raw); !yield(r) {
				return false
			}
		}
	case s.entity == "facts":
		for _, r.fact = range s.factNames {
			if _, ok := r.inventory.Facts.Field(r.fact); ok && !yield(r) {
				return false
			}
		}
	default:
		return yield(r)
	}
	return true
}

func (s *selection) defaultFields() []string {
	switch {
	case s.classes:
		return []string{"certname", "environment", "type", "title", "exported"}
	case s.exports:
		return []string{"certname", "environment", "type", "title", "exported", "tags", "file", "line", "parameters"}
	case s.entity == "facts":
		return []string{"certname", "environment", "name", "value"}
	case s.entity == "inventory":
		return []string{"certname", "environment", "facts", "trusted"}
	}
	return []string{"certname", "catalog_environment", "facts_environment", "report_environment", "deactivated", "expired"}
}

// field compiles a field's name, or one of the AST's pairs such as ["parameter", "ip"].
func (s *selection) field(field pcore.Value) (getter, error) {
	path := splitPath(pcore.ToString(field))
	switch kind, rest := split(field); {
	case len(rest) != 1:
	case kind == "node" && rest[0] == pcore.String("active"):
		return func(*row) pcore.Value { return pcore.Boolean(true) }, nil
	case kind == "fact" && s.entity == "nodes":
		name := pcore.ToString(rest[0])
		return func(r *row) pcore.Value { return dig(r.inventory.Facts, []string{name}) }, s.needFact(name)
	case kind == "parameter":
		path = []string{"parameters", pcore.ToString(rest[0])}
	}
	name, inner := path[0], path[1:]
	known := s.defaultFields()
	nested := name == "facts" || name == "trusted" || name == "parameters"
	if !slices.Contains(known, name) && (name != "tag" || !s.exports) || len(inner) > 0 && !nested {
		return nil, unsupported("the field '%s' in this query on %s, only %s", pcore.ToString(field), s.entity, strings.Join(known, ", "))
	}
	if name == "facts" && len(inner) == 0 {
		s.warn("'facts' holds only those that hosts publish (%s); 'mesh.facts' in pullet.yaml adds more", strings.Join(s.published, ", "))
	} else if name == "facts" {
		if err := s.needFact(strings.Join(inner, ".")); err != nil {
			return nil, err
		}
	}
	return func(r *row) pcore.Value { return dig(s.value(r, name), inner) }, nil
}

func (s *selection) value(r *row, field string) pcore.Value {
	switch field {
	case "certname":
		return pcore.String(r.host.Name)
	case "environment", "catalog_environment", "facts_environment", "report_environment":
		return pcore.String(r.host.Host.Environment)
	case "facts":
		return r.inventory.Facts
	case "trusted":
		// The name is the one part that the signature proves.
		trusted := r.inventory.Trusted.Clone()
		trusted.Set(pcore.String("certname"), pcore.String(r.host.Name))
		return trusted
	case "name":
		return pcore.String(r.fact)
	case "value":
		return dig(r.inventory.Facts, []string{r.fact})
	case "type":
		return pcore.String(r.resource.Type)
	case "title":
		return pcore.String(r.resource.Title)
	case "exported":
		return pcore.Boolean(s.exports)
	case "tag", "tags":
		return pcore.Strings(r.resource.Tags)
	case "file":
		return pcore.String(r.resource.File)
	case "line":
		return pcore.Integer(r.resource.Line)
	case "parameters":
		return r.resource.Params
	}
	return pcore.Undef // deactivated and expired: such hosts are not listed
}

// splitPath takes a dotted field apart. A quoted part may hold dots, and [0] is a part.
func splitPath(field string) (path []string) {
	for {
		part := ""
		if field != "" && (field[0] == '"' || field[0] == '\'') {
			part, field, _ = strings.Cut(field[1:], field[:1])
		}
		end := strings.IndexAny(field, ".[")
		if end < 0 {
			return append(path, part+strings.TrimSuffix(field, "]"))
		}
		path, field = append(path, part+strings.TrimSuffix(field[:end], "]")), field[end+1:]
	}
}

func dig(v pcore.Value, path []string) pcore.Value {
	for _, part := range path {
		switch container := v.(type) {
		case *pcore.Hash:
			v, _ = container.Field(part)
		case pcore.Array:
			i, err := strconv.Atoi(part)
			if err != nil || i < 0 || i >= len(container) {
				return pcore.Undef
			}
			v = container[i]
		default:
			return pcore.Undef
		}
	}
	return v
}

package eval

import (
	"slices"

	"example.com/pullet/internal/puppet/catalog"
)

// Footprint describes a compile that only adds what it collects to its catalog, as one that collects every host's
// address and keys does. Whatever its collectors had found, it would have read the same inputs and made the same
// exports. It could have failed only on a collected resource that is invalid, or that takes one of its Names.
type Footprint struct {
	Types []string // those collected from other hosts, sorted
	// Names are the titles, aliases and namevars in use among those types, each with the host that it was collected from, or "".
	Names map[catalog.Ref]string
}

// Footprint is nil for any other compile, and for one that kept no record.
func (c *Compile) Footprint() *Footprint {
	if c.record == nil || !c.record.passive {
		return nil
	}
	f := &Footprint{Types: c.collectedTypes(), Names: map[catalog.Ref]string{}}
	for name, r := range c.known {
		if slices.Contains(f.Types, name.Type) {
			f.Names[name] = r.exporter
		}
	}
	return f
}

// watchesCollecting reports whether other hosts' resources could be in the catalog by now, in a compile that is recorded.
func (c *Compile) watchesCollecting() bool {
	return c.round > 0 && c.record != nil && c.record.seen != nil
}

func (c *Compile) collectedTypes() (types []string) {
	for _, k := range c.collectors {
		if k.exported {
			types = append(types, k.kind.name)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// collectsPassively looks for each way in which a collected resource could act on the rest of the compile, or the rest on it.
func (c *Compile) collectsPassively() bool {
	types := c.collectedTypes()
	if len(types) == 0 || c.record.listed || slices.ContainsFunc(types, func(typ string) bool { return c.record.sought[typ] }) {
		return false
	}
	concerned := func(k *collector) bool { return k != nil && slices.Contains(types, k.kind.name) }
	for _, k := range c.collectors {
		if concerned(k) && (k.kind.def != nil || k.override != nil || k.scope.mayHaveDefaults(k.kind.name)) {
			return false
		}
	}
	for _, a := range c.arrows {
		if slices.ContainsFunc(slices.Concat(a.from, a.to), func(end operand) bool { return concerned(end.collector) }) {
			return false
		}
	}
	// A relationship may point at what another host lacks, and a source at a file of the repo.
	pointsOutside := func(p row[param]) bool { return isRelationship(p.name) || p.name == "source" }
	return !slices.ContainsFunc(c.resources, func(r *resource) bool {
		return r.exporter != "" && slices.ContainsFunc(r.params.rows, pointsOutside)
	})
}

func (s *scope) mayHaveDefaults(typ string) bool {
	defaults, err := s.defaultsFor(typ)
	return err != nil || len(defaults.rows) > 0
}

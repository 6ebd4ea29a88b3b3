package eval

import (
	"slices"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Footprint describes the types that a compile only adds to its catalog when it collects them, as is usual for every host's
// address and keys. Whatever their collectors had found, it would have read the same inputs and made the same
// exports. It could have failed only on a collected resource that is invalid, or that takes one of its Names.
type Footprint struct {
	Types []string // sorted
	// Partial is set if the compile collects other types too.
	Partial bool
	// Names are the titles, aliases and namevars in use among those types, each with the host that it was collected from.
	// That is "" for the host's own, and for one that several hosts use.
	Names map[catalog.Ref]string
}

// Footprint is nil for a compile that has no such type, and for one that kept no record.
func (c *Compile) Footprint() *Footprint {
	if c.record == nil || len(c.record.passive) == 0 {
		return nil
	}
	f := &Footprint{Types: c.record.passive, Names: map[catalog.Ref]string{}}
	f.Partial = len(f.Types) < len(c.collectedTypes())
	for name, r := range c.known {
		if !slices.Contains(f.Types, name.Type) {
			continue
		}
		f.claim(name, r.exporter)
		// An apply knows more spellings of a second namevar than a compile: 'rsa' is 'ssh-rsa'. So the first alone counts too.
		if len(r.kind.keys) > 1 {
			identity, _ := r.identity() // the resource was declared, so its title parses
			f.claim(catalog.Ref{Type: name.Type, Title: pcore.ToString(identity[0])}, r.exporter)
		}
	}
	return f
}

func (f *Footprint) claim(name catalog.Ref, exporter string) {
	if other, taken := f.Names[name]; taken && other != exporter {
		exporter = ""
	}
	f.Names[name] = exporter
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

func (c *Compile) passiveTypes() []string {
	return slices.DeleteFunc(c.collectedTypes(), func(typ string) bool { return !c.collectsPassively(typ) })
}

// collectsPassively looks for each way in which a collected resource could act on the rest of the compile, or the rest on it.
func (c *Compile) collectsPassively(typ string) bool {
	if c.record.listed || c.record.sought[typ] {
		return false
	}
	concerned := func(k *collector) bool { return k != nil && k.kind.name == typ }
	for _, k := range c.collectors {
		if !concerned(k) {
			continue
		}
		alters := k.override != nil || k.scope.mayHaveDefaults(typ) || k.scope.resource.passesMetaparameters(map[*resource]bool{})
		if k.kind.def != nil || alters {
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
		return r.Type == typ && r.exporter != "" && slices.ContainsFunc(r.params.rows, pointsOutside)
	})
}

// passesMetaparameters reports whether a container, or one around it, has something such as noop for its contents.
func (r *resource) passesMetaparameters(seen map[*resource]bool) bool {
	if seen[r] {
		return false
	}
	seen[r] = true
	passes := func(p row[param]) bool { return isMetaparameter(p.name) && !isRelationship(p.name) }
	return slices.ContainsFunc(r.params.rows, passes) ||
		slices.ContainsFunc(r.containers, func(outer *resource) bool { return outer.passesMetaparameters(seen) })
}

func (s *scope) mayHaveDefaults(typ string) bool {
	defaults, err := s.defaultsFor(typ)
	return err != nil || len(defaults.rows) > 0
}

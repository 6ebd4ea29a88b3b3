package applier

import (
	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/internal/puppet/catalog"
)

// part is what a partial run starts from. Refreshes draw more in as they happen.
type part struct {
	refs map[catalog.Ref]bool
	// needsRuby is false if the run cannot come to a resource of a module's type, and so need not load any.
	needsRuby bool
}

// PreparePart prepares a run of only these resources, and of what their changes go on to refresh.
// It leaves out one whose dependencies failed or waited in the runs that the Graph comes from.
func (g *Graph) PreparePart(options Options, only []catalog.Ref) (*Transaction, error) {
	t := newTransaction(g.catalog, options)
	t.earlier, t.isPart = g, true
	t.part = g.partFor(only)
	t.report.Partial = true
	if _, err := t.prepare(); err != nil {
		return nil, err
	}
	for _, n := range t.nodes {
		n.outside = !t.part.refs[n.Ref]
	}
	for child, generator := range t.offspring() {
		if !generator.outside && !g.unsound[child.Ref] {
			child.outside = false
		}
	}
	return t, nil
}

// partFor adds to resources those that they, or what they may refresh, cannot be applied without.
func (g *Graph) partFor(only []catalog.Ref) part {
	p := part{refs: map[catalog.Ref]bool{}}
	var add func(refs []catalog.Ref)
	add = func(refs []catalog.Ref) {
		for _, ref := range refs {
			if !p.refs[ref] && !g.unsound[ref] {
				p.refs[ref] = true
				add(g.feeders[ref])
			}
		}
	}
	add(only)

	// A feeder that is added may refresh something too, so this goes on until none is.
	for size := -1; size != len(p.refs); {
		size = len(p.refs)
		for ref := range g.mayRefresh(p.refs) {
			p.needsRuby = p.needsRuby || g.foreign[ref]
			if ref.Type != "File" { // it has feeders often, and no refresh draws it in
				add(g.feeders[ref])
			}
		}
	}
	for ref := range g.foreign {
		p.needsRuby = p.needsRuby || p.refs[ref] || g.fedBy(ref, p.refs)
	}
	return p
}

func (g *Graph) fedBy(ref catalog.Ref, feeders map[catalog.Ref]bool) bool {
	for _, feeder := range g.feeders[ref] {
		if feeders[feeder] {
			return true
		}
	}
	return false
}

// mayRefresh gives what changes to some resources, or to those that they bring in, could send an event to.
func (g *Graph) mayRefresh(changing map[catalog.Ref]bool) map[catalog.Ref]bool {
	var starts []graph.ID
	for id := range graph.ID(g.order.Len()) {
		if ref := g.order.Vertex(id).Resource.Ref; changing[ref] || g.fedBy(ref, changing) {
			starts = append(starts, id)
		}
	}
	refs := map[catalog.Ref]bool{}
	for id, reached := range g.order.Reach(starts, func(e graph.Edge) bool { return e.Refresh }) {
		if reached {
			refs[g.order.Vertex(graph.ID(id)).Resource.Ref] = true
		}
	}
	return refs
}

// mayReadHost reports whether a generator may look at the host in this run.
func (t *Transaction) mayReadHost(generator *node) bool {
	return !t.options.Offline && (!t.isPart || t.part.refs[generator.Ref])
}

// inPart reports whether the run is to evaluate n. A refresh draws a resource into a partial run.
func (t *Transaction) inPart(n *node) bool {
	if n.outside && n.events > 0 {
		n.outside = false
		n.blocked = n.blocked || t.earlier.unsound[n.Ref]
	}
	return !n.outside
}

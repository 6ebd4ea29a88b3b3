package applier

import (
	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
)

// Graph is a valid catalog with its order. It never changes and holds nothing of a run,
// so it can be kept, and be applied again and again, whole or in part.
type Graph struct {
	catalog *catalog.Catalog
	order   *graph.Graph
	// dependsOnHost says that it has resources that were generated from what the host had then, as by a purge.
	dependsOnHost bool
	// feeders are, for a resource, the others that brought it in or set its attributes.
	feeders map[catalog.Ref][]catalog.Ref
	// unsound are the resources that were skipped or waited because of another.
	unsound map[catalog.Ref]bool
}

// Graph gives what later runs of the same catalog can share. To apply parts of it, ask
// after a full Apply: only that shows which resources feed others, and whose dependencies fail.
func (t *Transaction) Graph() *Graph {
	if t.isPart {
		return t.earlier
	}
	g := &Graph{catalog: t.catalog, order: t.graph, dependsOnHost: t.dependsOnHost, unsound: map[catalog.Ref]bool{}}
	g.feeders = make(map[catalog.Ref][]catalog.Ref, len(t.feeders))
	for fed, feeders := range t.feeders {
		for _, feeder := range feeders {
			g.feeders[fed.Ref] = append(g.feeders[fed.Ref], feeder.Ref)
		}
	}
	for _, n := range t.nodes {
		if n.blocked || n.waitsFor != nil {
			g.unsound[n.Ref] = true
		}
	}
	return g
}

// Prepare is the function Prepare for a catalog whose order is known.
func (g *Graph) Prepare(options Options) (*Transaction, error) {
	t := newTransaction(g.catalog, options)
	t.earlier = g
	return t.prepare()
}

// PreparePart prepares a run of only these resources, and of what their changes go on to refresh.
// It leaves out one whose dependencies failed or waited in the full run that the Graph comes from.
func (g *Graph) PreparePart(options Options, only []catalog.Ref) (*Transaction, error) {
	t := newTransaction(g.catalog, options)
	t.earlier, t.isPart = g, true
	t.report.Partial = true
	if _, err := t.prepare(); err != nil {
		return nil, err
	}
	for _, n := range t.nodes {
		n.outside = true
	}
	for ref := range g.withFeeders(only) {
		if n := t.index[ref]; n != nil {
			n.outside = false
		}
	}
	return t, nil
}

// withFeeders adds to resources those that they cannot be applied without.
func (g *Graph) withFeeders(refs []catalog.Ref) map[catalog.Ref]bool {
	found := map[catalog.Ref]bool{}
	var add func(refs []catalog.Ref)
	add = func(refs []catalog.Ref) {
		for _, ref := range refs {
			if !found[ref] && !g.unsound[ref] {
				found[ref] = true
				add(g.feeders[ref])
			}
		}
	}
	add(refs)
	return found
}

// feeds notes that the resource being applied brought in n, or set an attribute of it.
func (t *Transaction) feeds(n *node) {
	n.surveyed = false
	if t.current == nil || t.current == n {
		return
	}
	if t.feeders == nil {
		t.feeders = map[*node][]*node{}
	}
	t.feeders[n] = append(t.feeders[n], t.current)
}

// bind gives each node its vertex in an earlier graph, and reports whether that graph fits this run.
func (t *Transaction) bind(earlier *Graph) bool {
	// A part generates nothing from the host, and passes over what the full run did.
	if !t.isPart && (earlier.dependsOnHost || t.dependsOnHost) {
		return false
	}
	t.graph = earlier.order
	t.vertices = make([]*node, t.graph.Len())
	bound := 0
	for id := range graph.ID(t.graph.Len()) {
		vertex := t.graph.Vertex(id)
		n := t.index[vertex.Resource.Ref]
		switch {
		case n == nil || n.Ref != vertex.Resource.Ref:
			n = &node{Decl: resource.Decl{Resource: vertex.Resource}, t: t}
			n.outside = true
		case vertex.Role == closing:
			n = n.end
		default:
			bound++
		}
		n.id = id
		t.vertices[id] = n
	}
	return bound == len(t.nodes)
}

package applier

import (
	"iter"
	"maps"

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
	// foreign are the resources of modules' types.
	foreign map[catalog.Ref]bool
	// unsound are the resources that were skipped or waited because of another.
	unsound map[catalog.Ref]bool
}

// Graph gives what later runs of the same catalog can share. To apply parts of it, ask after Apply:
// only that shows which resources feed others, and whose dependencies fail. A part adds its own failures.
func (t *Transaction) Graph() *Graph {
	if t.isPart {
		after := *t.earlier
		after.unsound = maps.Clone(after.unsound)
		t.addUnsound(after.unsound)
		return &after
	}
	g := &Graph{catalog: t.catalog, order: t.graph, dependsOnHost: t.dependsOnHost, unsound: map[catalog.Ref]bool{}}
	t.addUnsound(g.unsound)
	g.foreign = map[catalog.Ref]bool{}
	for _, n := range t.nodes {
		if n.foreign {
			g.foreign[n.Ref] = true
		}
	}
	g.feeders = make(map[catalog.Ref][]catalog.Ref, len(t.feeders))
	for fed, feeders := range t.feeders {
		for _, feeder := range feeders {
			g.feeders[fed.Ref] = append(g.feeders[fed.Ref], feeder.Ref)
		}
	}
	for child, generator := range t.offspring() {
		g.feeders[child.Ref] = append(g.feeders[child.Ref], generator.Ref)
	}
	return g
}

func (t *Transaction) addUnsound(unsound map[catalog.Ref]bool) {
	for _, n := range t.nodes {
		neverReached := t.walk != nil && !n.done
		waitsForAnother := n.waitsFor != nil && n.waitsFor != n
		if n.blocked || waitsForAnother || neverReached {
			unsound[n.Ref] = true
		}
	}
}

// offspring yields each generated resource with its generator, generators before what they made.
func (t *Transaction) offspring() iter.Seq2[*node, *node] {
	return func(yield func(child, generator *node) bool) {
		for _, born := range t.births {
			generator, child := born.first, born.second
			if preceded, ok := child.Impl.(resource.Preceded); ok && preceded.GeneratesFirst() {
				generator, child = child, generator
			}
			if child.offspring && !yield(child, generator) {
				return
			}
		}
	}
}

// Prepare is the function Prepare for a catalog whose order is known.
func (g *Graph) Prepare(options Options) (*Transaction, error) {
	t := newTransaction(g.catalog, options)
	t.earlier = g
	return t.prepare()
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
	// A part passes over what the full run generated and it does not.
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

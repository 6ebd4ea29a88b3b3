package graph

import (
	"slices"

	"example.com/pullet/internal/puppet/catalog"
)

// Builder puts a Graph together.
type Builder struct {
	graph Graph
	in    [][]ID // for each vertex, those that lead to it
}

// NewBuilder makes room for about this many vertices.
func NewBuilder(size int) *Builder {
	return &Builder{
		graph: Graph{vertices: make([]Vertex, 0, size), out: make([][]Edge, 0, size)},
		in:    make([][]ID, 0, size),
	}
}

// Add adds the next resource in manifest order.
func (b *Builder) Add(r *catalog.Resource) ID { return b.add(Vertex{r, Primitive}) }

// AddContainer adds both ends of the next class, stage or defined type in manifest order.
func (b *Builder) AddContainer(r *catalog.Resource) (opening, closing ID) {
	return b.add(Vertex{r, Opening}), b.add(Vertex{r, Closing})
}

func (b *Builder) add(v Vertex) ID {
	b.graph.vertices = append(b.graph.vertices, v)
	b.graph.out = append(b.graph.out, nil)
	b.in = append(b.in, nil)
	return ID(len(b.in) - 1)
}

func (b *Builder) connect(from ID, e Edge) {
	b.graph.out[from] = append(b.graph.out[from], e)
	b.in[e.To] = append(b.in[e.To], from)
}

// Relate adds the edge that one resource asks for to or from another.
func (b *Builder) Relate(asker, other ID, reason Reason) {
	first, second := asker, other
	if reason.AskedByLater() {
		first, second = other, asker
	}
	b.connect(b.graph.Exit(first), Edge{To: second, Reason: reason, Refresh: reason.refreshes()})
}

// Related reports whether an edge joins two resources directly, either way round.
func (b *Builder) Related(one, other ID) bool {
	return b.leads(b.graph.Exit(one), other) || b.leads(b.graph.Exit(other), one)
}

// leads looks through the shorter list, since a directory may have thousands of dependents.
func (b *Builder) leads(from, to ID) bool {
	if len(b.in[to]) < len(b.graph.out[from]) {
		return slices.Contains(b.in[to], from)
	}
	return slices.ContainsFunc(b.graph.out[from], func(e Edge) bool { return e.To == to })
}

// Contain puts a resource between the ends of a container. Events pass both in and out.
func (b *Builder) Contain(container, member ID) {
	b.connect(container, Edge{To: member, Reason: Contains, Refresh: true})
	b.connect(b.graph.Exit(member), Edge{To: b.graph.Exit(container), Reason: Inside, Refresh: true})
}

// Graph finishes the graph. The Builder must not be used again.
func (b *Builder) Graph() *Graph {
	for i, v := range b.graph.vertices {
		opening, closing := ID(i), ID(i+1)
		emptyContainer := v.Role == Opening && len(b.in[closing]) == 0
		if emptyContainer {
			// Order passes through an empty container. A refresh does not.
			b.connect(opening, Edge{To: closing, Reason: Inside})
		}
	}
	finished := b.graph
	finished.inDegree = make([]int32, len(b.in))
	for id, in := range b.in {
		finished.inDegree[id] = int32(len(in))
	}
	*b = Builder{}
	return &finished
}

package graph

import "example.com/pullet/internal/puppet/catalog"

// Builder puts a Graph together. Its edges are in one list, with no pointers, since there may be a hundred thousand.
type Builder struct {
	vertices []Vertex
	links    []chainedLink
	ends     []ends // by vertex
}

// chainedLink also leads to the link added before it with the same From, and with the same To.
// Such a number is an index plus one, so that 0 is none.
type chainedLink struct {
	Link
	earlierOut, earlierIn int32
}

// ends is the latest link out of a vertex and into it, and how many there are.
type ends struct {
	lastOut, lastIn     int32
	outDegree, inDegree int32
}

// NewBuilder makes room for this many vertices.
func NewBuilder(size int) *Builder {
	const usualDegree = 3 // into its container, out of it, and one relationship
	return &Builder{vertices: make([]Vertex, 0, size), ends: make([]ends, 0, size), links: make([]chainedLink, 0, usualDegree*size)}
}

// Add adds the next resource in manifest order.
func (b *Builder) Add(r *catalog.Resource) ID { return b.add(Vertex{r, Primitive}) }

// AddContainer adds both ends of the next class, stage or defined type in manifest order.
func (b *Builder) AddContainer(r *catalog.Resource) (opening, closing ID) {
	return b.add(Vertex{r, Opening}), b.add(Vertex{r, Closing})
}

func (b *Builder) add(v Vertex) ID {
	b.vertices = append(b.vertices, v)
	b.ends = append(b.ends, ends{})
	return ID(len(b.vertices) - 1)
}

func (b *Builder) exit(id ID) ID { return b.vertices[id].exit(id) }

func (b *Builder) connect(from ID, e Edge) {
	source, target := &b.ends[from], &b.ends[e.To]
	b.links = append(b.links, chainedLink{Link{from, e}, source.lastOut, target.lastIn})
	source.lastOut = int32(len(b.links))
	target.lastIn = int32(len(b.links))
	source.outDegree++
	target.inDegree++
}

// Relate adds the edge that one resource asks for to or from another.
func (b *Builder) Relate(asker, other ID, reason Reason) {
	first, second := asker, other
	if reason.AskedByLater() {
		first, second = other, asker
	}
	b.connect(b.exit(first), Edge{To: second, Reason: reason, Refresh: reason.refreshes()})
}

// Related reports whether an edge joins two resources directly, either way round.
func (b *Builder) Related(one, other ID) bool {
	return b.leads(b.exit(one), other) || b.leads(b.exit(other), one)
}

// leads looks through the shorter chain, since a directory may have thousands of dependents.
func (b *Builder) leads(from, to ID) bool {
	inward := b.ends[to].inDegree < b.ends[from].outDegree
	next := b.ends[from].lastOut
	if inward {
		next = b.ends[to].lastIn
	}
	for next != 0 {
		link := b.links[next-1]
		if link.From == from && link.To == to {
			return true
		}
		next = link.earlierOut
		if inward {
			next = link.earlierIn
		}
	}
	return false
}

// Contain puts a resource between the ends of a container. Events pass both in and out.
func (b *Builder) Contain(container, member ID) {
	b.connect(container, Edge{To: member, Reason: Contains, Refresh: true})
	b.connect(b.exit(member), Edge{To: b.exit(container), Reason: Inside, Refresh: true})
}

// Graph finishes the graph. The Builder must not be used again.
func (b *Builder) Graph() *Graph {
	for i, v := range b.vertices {
		opening, closing := ID(i), ID(i+1)
		emptyContainer := v.Role == Opening && b.ends[closing].inDegree == 0
		if emptyContainer {
			// Order passes through an empty container. A refresh does not.
			b.connect(opening, Edge{To: closing, Reason: Inside})
		}
	}
	size := len(b.vertices)
	g := &Graph{vertices: b.vertices, edges: make([]Edge, len(b.links)), firstEdge: make([]int32, size+1), inDegree: make([]int32, size)}
	for id, e := range b.ends {
		g.inDegree[id] = e.inDegree
		g.firstEdge[id+1] = g.firstEdge[id] + e.outDegree
		// The chain runs from the latest link back, so the vertex's stretch is filled from its end.
		at := g.firstEdge[id+1]
		for next := e.lastOut; next != 0; next = b.links[next-1].earlierOut {
			at--
			g.edges[at] = b.links[next-1].Edge
		}
	}
	*b = Builder{}
	return g
}

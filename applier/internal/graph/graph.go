// Package graph holds the order of a catalog: which resource waits for which, and which refreshes which.
//
// A Builder makes a Graph, which never changes afterwards, so any number of runs may share it.
// All that one run does to the order is in its Walk.
package graph

import (
	"slices"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
)

// ID names a vertex. IDs count from 0 in manifest order.
type ID int32

// Role says what a vertex stands for. A container is two vertices, with what it holds between them.
type Role uint8

// The roles. A container's closing vertex has the ID after its opening one.
const (
	Primitive Role = iota
	Opening
	Closing
)

// Vertex is a resource, or one end of a container.
type Vertex struct {
	Resource *catalog.Resource // as it was declared
	Role     Role
}

// Edge leads to a vertex that must wait.
type Edge struct {
	To      ID
	Reason  Reason
	Refresh bool // events travel along it
}

// Link is an edge with the vertex that it leaves.
type Link struct {
	From ID
	Edge
}

// Graph is the order of one catalog. It may have cycles: see Cycles.
type Graph struct {
	vertices  []Vertex
	edges     []Edge  // grouped by the vertex that they leave
	firstEdge []int32 // for each vertex, and one past the last
	inDegree  []int32
}

// Len is the number of vertices.
func (g *Graph) Len() int { return len(g.vertices) }

// Vertex gives one vertex.
func (g *Graph) Vertex(id ID) Vertex { return g.vertices[id] }

// Out lists the edges that leave a vertex, in the order that they were added. The caller must not change them.
func (g *Graph) Out(id ID) []Edge { return slices.Clip(g.edges[g.firstEdge[id]:g.firstEdge[id+1]]) }

// Exit gives the vertex that the dependents of a resource wait for: for a container, its closing one.
func (g *Graph) Exit(id ID) ID { return g.vertices[id].exit(id) }

func (v Vertex) exit(id ID) ID {
	if v.Role == Opening {
		return id + 1
	}
	return id
}

// AskedAt gives the place in a manifest that asked for a link.
func (g *Graph) AskedAt(link Link) diag.Pos {
	asker := link.From
	if link.Reason.AskedByLater() {
		asker = link.To
	}
	return link.Reason.Position(g.vertices[asker].Resource)
}

// Reach marks every vertex that can be reached from the starts over one or more edges that follow accepts.
func (g *Graph) Reach(starts []ID, follow func(Edge) bool) []bool {
	reached := make([]bool, g.Len())
	pending := slices.Clone(starts)
	for len(pending) > 0 {
		from := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		for _, e := range g.Out(from) {
			if !reached[e.To] && follow(e) {
				reached[e.To] = true
				pending = append(pending, e.To)
			}
		}
	}
	return reached
}

package graph

import "slices"

// Walk is one run's way through a Graph. It hands out each vertex once all before it are done,
// earliest in the manifest first. What a run adds on the way stays in the Walk.
type Walk struct {
	graph    *Graph
	states   []state
	rewired  map[ID][]Edge // the edges of the vertices that Nest has touched
	ready    queue
	lastRank int32
}

// place orders the vertices that are ready. What a resource brings in shares its position, and is ranked behind it.
type place struct {
	position ID
	rank     int32
}

type state struct {
	place
	waiting int32 // edges from vertices that are not done
	done    bool
}

// Walk starts a run.
func (g *Graph) Walk() *Walk {
	w := &Walk{graph: g, states: make([]state, g.Len()), rewired: map[ID][]Edge{}}
	w.ready.inOrder = make([]queued, 0, g.Len())
	for i := range w.states {
		w.states[i] = state{place: place{position: ID(i)}, waiting: g.inDegree[i]}
		w.Offer(ID(i))
	}
	return w
}

// Next hands out a vertex, which the caller must give to Finish or to Offer. It returns false if none is ready.
func (w *Walk) Next() (ID, bool) {
	for !w.ready.empty() {
		next := w.ready.pop()
		now := w.states[next.id]
		movedByNest := now.place != next.place
		if !movedByNest && !now.done {
			return next.id, true
		}
	}
	return 0, false
}

// Offer has Next hand out a vertex again, if it waits for nothing.
func (w *Walk) Offer(id ID) {
	if w.Ready(id) {
		w.ready.push(queued{w.states[id].place, id})
	}
}

// Ready reports whether a vertex is still to do and waits for nothing.
func (w *Walk) Ready(id ID) bool { return w.states[id].waiting == 0 && !w.states[id].done }

// Finish releases what waits for a vertex.
func (w *Walk) Finish(id ID) {
	w.states[id].done = true
	for _, e := range w.Out(id) {
		w.states[e.To].waiting--
		w.Offer(e.To)
	}
}

// Out lists the edges that leave a vertex in this run. The caller must not change them.
func (w *Walk) Out(id ID) []Edge {
	edges, rewired := w.rewired[id]
	if rewired || int(id) >= w.graph.Len() {
		return edges
	}
	return w.graph.Out(id)
}

// Add makes a vertex for this run alone. It must then be given to Nest.
func (w *Walk) Add() ID {
	w.states = append(w.states, state{})
	return ID(len(w.states) - 1)
}

// Child is a vertex that a resource turns out to contain.
type Child struct {
	ID    ID
	After ID // the resource itself, or another of its children
}

// Nest turns the vertex that is being applied into a container of children, which come next, in the order given.
// Its dependents then wait for the closing vertex that Nest returns, and get their events from there.
func (w *Walk) Nest(parent ID, children []Child) (closing ID) {
	closing = w.Add()
	isChild := make(map[ID]bool, len(children))
	for _, child := range children {
		isChild[child.ID] = true
	}
	var kept, moved []Edge
	for _, e := range w.Out(parent) {
		if isChild[e.To] {
			kept = append(kept, e)
		} else {
			moved = append(moved, e)
		}
	}
	w.rewired[parent], w.rewired[closing] = kept, slices.Clip(moved)

	toClosing := Edge{To: closing, Reason: Inside, Refresh: true}
	for _, child := range children {
		w.placeBehind(parent, child.ID)
		w.connect(child.ID, toClosing)
		w.connect(child.After, Edge{To: child.ID, Reason: Generated})
	}
	w.placeBehind(parent, closing)
	w.connect(parent, toClosing)
	return closing
}

func (w *Walk) placeBehind(parent, id ID) {
	w.lastRank++
	w.states[id].place = place{position: w.states[parent].position, rank: w.lastRank}
}

// connect never writes into the Graph: its lists have no spare room, so the first append copies.
func (w *Walk) connect(from ID, e Edge) {
	w.rewired[from] = append(w.Out(from), e)
	w.states[e.To].waiting++
}

package graph

import (
	"cmp"
	"slices"
)

// Cycles gives one shortest way round each knot of the graph. A way starts at the vertex whose name sorts first.
func (g *Graph) Cycles(name func(ID) string) [][]Link {
	stuck := g.unreachable()
	if len(stuck) == 0 {
		return nil
	}
	knots := g.knots(stuck)
	for _, knot := range knots {
		slices.SortFunc(knot, func(a, b ID) int { return cmp.Compare(name(a), name(b)) })
	}
	slices.SortFunc(knots, func(a, b []ID) int { return cmp.Compare(a[0], b[0]) })

	var cycles [][]Link
	for _, knot := range knots {
		if cycle := g.shortestCycle(knot); cycle != nil {
			cycles = append(cycles, cycle)
		}
	}
	return cycles
}

// unreachable rehearses a run, and lists the vertices that it never gets to.
func (g *Graph) unreachable() (stuck []ID) {
	waiting := slices.Clone(g.inDegree)
	var ready []ID
	for id, count := range waiting {
		if count == 0 {
			ready = append(ready, ID(id))
		}
	}
	for len(ready) > 0 {
		id := ready[len(ready)-1]
		ready = ready[:len(ready)-1]
		for _, e := range g.Out(id) {
			waiting[e.To]--
			if waiting[e.To] == 0 {
				ready = append(ready, e.To)
			}
		}
	}
	for id, count := range waiting {
		if count > 0 {
			stuck = append(stuck, ID(id))
		}
	}
	return stuck
}

// knots finds the strongly connected components that the starts lead to, by Tarjan's algorithm.
func (g *Graph) knots(starts []ID) (found [][]ID) {
	const unvisited, inKnot = 0, -1
	number := make([]int, g.Len()) // the order of the visits, from 1
	visits := 0
	var stack []ID

	// visit returns the lowest number that can be reached from id and is still on the stack.
	var visit func(id ID) int
	visit = func(id ID) int {
		visits++
		own, base := visits, len(stack)
		number[id] = own
		stack = append(stack, id)

		lowest := own
		for _, e := range g.Out(id) {
			switch seen := number[e.To]; seen {
			case unvisited:
				lowest = min(lowest, visit(e.To))
			case inKnot:
			default:
				lowest = min(lowest, seen)
			}
		}
		if lowest == own {
			knot := slices.Clone(stack[base:])
			stack = stack[:base]
			for _, member := range knot {
				number[member] = inKnot
			}
			found = append(found, knot)
		}
		return lowest
	}
	for _, id := range starts {
		if number[id] == unvisited {
			visit(id)
		}
	}
	return found
}

// shortestCycle searches outward from the first member of a knot. A knot of one vertex may have no cycle.
func (g *Graph) shortestCycle(knot []ID) []Link {
	start := knot[0]
	unseen := make(map[ID]bool, len(knot))
	for _, id := range knot {
		unseen[id] = true
	}
	arrivedBy := map[ID]Link{}
	frontier := []ID{start}
	for len(frontier) > 0 && unseen[start] {
		from := frontier[0]
		frontier = frontier[1:]
		for _, e := range g.Out(from) {
			if unseen[e.To] {
				unseen[e.To] = false
				arrivedBy[e.To] = Link{from, e}
				frontier = append(frontier, e.To)
			}
		}
	}
	if unseen[start] {
		return nil
	}
	cycle := []Link{arrivedBy[start]}
	for id := cycle[0].From; id != start; id = arrivedBy[id].From {
		cycle = append(cycle, arrivedBy[id])
	}
	slices.Reverse(cycle)
	return cycle
}

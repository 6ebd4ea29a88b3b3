package applier

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// CycleError says that the relationships of a catalog cannot all hold.
type CycleError struct {
	Cycles [][]Edge // for each knot, one shortest way round it
	Edges  []Edge   // the whole graph, as Transaction.Edges gives it
	text   string
}

func (e *CycleError) Error() string { return e.text }

func (t *Transaction) checkCycles(context.Context) []error {
	stuck := t.unreachable()
	if len(stuck) == 0 {
		return nil
	}
	err := &CycleError{Edges: t.Edges()}
	var text strings.Builder
	for _, knot := range knots(stuck) {
		cycle := shortestCycle(knot)
		if cycle == nil {
			continue
		}
		err.Cycles = append(err.Cycles, cycle)
		text.WriteString("\n(")
		for _, e := range cycle {
			text.WriteString(e.From.String() + " => ")
		}
		text.WriteString(cycle[0].From.String() + ")")
		for _, e := range cycle {
			if e.From != e.To || e.Reason != reasonNames[contained] {
				text.WriteString(strings.TrimRight(fmt.Sprintf("\n  %s => %s: %s %s", e.From, e.To, e.Reason, e.At), " "))
			}
		}
	}
	plural := ""
	if len(err.Cycles) > 1 {
		plural = "s"
	}
	err.text = t.hide(fmt.Sprintf("Found %d dependency cycle%s:%s", len(err.Cycles), plural, text.String()))
	return []error{err}
}

// unreachable rehearses the run, and lists the nodes that it never gets to.
func (t *Transaction) unreachable() (stuck []*node) {
	var ready []*node
	for _, n := range t.nodes {
		if n.waiting == 0 {
			ready = append(ready, n)
		}
	}
	for len(ready) > 0 {
		n := ready[len(ready)-1]
		ready = ready[:len(ready)-1]
		for _, e := range n.out {
			if e.to.waiting--; e.to.waiting == 0 {
				ready = append(ready, e.to)
			}
		}
	}
	for _, declared := range t.nodes {
		for _, n := range [...]*node{declared, declared.end} {
			if n == nil {
				continue
			}
			if n.waiting > 0 {
				stuck = append(stuck, n)
			}
			n.waiting = int32(len(n.in))
		}
	}
	return stuck
}

// knots finds the strongly connected components, by Tarjan's algorithm.
func knots(nodes []*node) (found [][]*node) {
	const closed = -1
	number := map[*node]int{}
	var stack []*node
	var visit func(n *node) int
	visit = func(n *node) int {
		own, base := len(number)+1, len(stack)
		low := own
		number[n], stack = own, append(stack, n)
		for _, e := range n.out {
			if seen := number[e.to]; seen == 0 {
				low = min(low, visit(e.to))
			} else if seen != closed {
				low = min(low, seen)
			}
		}
		if low == own {
			knot := slices.Clone(stack[base:])
			stack = stack[:base]
			for _, member := range knot {
				number[member] = closed
			}
			slices.SortFunc(knot, func(a, b *node) int { return strings.Compare(a.String(), b.String()) })
			found = append(found, knot)
		}
		return low
	}
	for _, n := range nodes {
		if number[n] == 0 {
			visit(n)
		}
	}
	slices.SortStableFunc(found, func(a, b []*node) int { return int(a[0].major - b[0].major) })
	return found
}

// shortestCycle searches outward from the first member of a knot. A lone node may have no cycle.
func shortestCycle(knot []*node) []Edge {
	type step struct {
		from *node
		edge edge
	}
	start := knot[0]
	unseen := map[*node]bool{}
	for _, n := range knot {
		unseen[n] = true
	}
	came := map[*node]step{}
	for frontier := []*node{start}; len(frontier) > 0 && unseen[start]; frontier = frontier[1:] {
		for _, e := range frontier[0].out {
			if unseen[e.to] {
				unseen[e.to], came[e.to] = false, step{frontier[0], e}
				frontier = append(frontier, e.to)
			}
		}
	}
	if unseen[start] {
		return nil
	}
	var cycle []Edge
	for n := start; cycle == nil || n != start; n = came[n].from {
		cycle = append(cycle, came[n].edge.export(came[n].from))
	}
	slices.Reverse(cycle)
	return cycle
}

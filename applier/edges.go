package applier

import (
	"context"
	"fmt"
	"strings"

	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
)

// Edge says that From comes before To, or that it contains it.
type Edge struct {
	From, To catalog.Ref
	// Reason is a metaparameter (before, require, notify, subscribe), one of those after
	// "auto", "generated" or "contains". In a cycle it may be "inside": To contains From.
	Reason  string
	Refresh bool     // a change to From refreshes To
	At      diag.Pos // where it was asked for
}

func (t *Transaction) export(link graph.Link) Edge {
	return Edge{
		From: t.vertices[link.From].Ref, To: t.vertices[link.To].Ref,
		Reason: link.Reason.String(), Refresh: link.Refresh, At: t.graph.AskedAt(link),
	}
}

// Edges lists every relationship and containment, in manifest order.
func (t *Transaction) Edges() []Edge {
	var edges []Edge
	for from := range graph.ID(t.graph.Len()) {
		for _, e := range t.graph.Out(from) {
			if e.Reason != graph.Inside {
				edges = append(edges, t.export(graph.Link{From: from, Edge: e}))
			}
		}
	}
	return edges
}

// Resources lists the resources in manifest order, with those that were generated. Call it before Apply.
func (t *Transaction) Resources() []*catalog.Resource {
	resources := make([]*catalog.Resource, len(t.nodes))
	for i, n := range t.nodes {
		resources[i] = n.Resource
	}
	return resources
}

// Refreshes lists, in manifest order, what changes to these resources would refresh, however indirectly.
func (t *Transaction) Refreshes(changed ...catalog.Ref) []catalog.Ref {
	var starts []graph.ID
	for _, ref := range changed {
		if n := t.findLoosely(ref); n != nil {
			starts = append(starts, t.graph.Exit(n.id))
		}
	}
	reached := t.graph.Reach(starts, func(e graph.Edge) bool {
		target := t.vertices[e.To]
		// Offline, nobody knows whether a type of the worker's can be refreshed. One that is notified by name probably can.
		notifiedByName := target.foreign && target.Impl == nil && e.Reason != graph.Contains
		return e.Refresh && (target.refreshable() || notifiedByName)
	})
	var refs []catalog.Ref
	for id, isReached := range reached {
		if n := t.vertices[id]; isReached && n.role == primitive {
			refs = append(refs, n.Ref)
		}
	}
	return refs
}

// CycleError says that the relationships of a catalog cannot all hold.
type CycleError struct {
	Cycles [][]Edge // for each knot, one shortest way round it
	Edges  []Edge   // the whole graph, as Transaction.Edges gives it
	text   string
}

func (e *CycleError) Error() string { return e.text }

func (t *Transaction) checkCycles(context.Context) []error {
	if t.earlier != nil && t.earlier.order == t.graph {
		return nil
	}
	cycles := t.graph.Cycles(func(id graph.ID) string { return t.vertices[id].String() })
	if len(cycles) == 0 {
		return nil
	}
	err := &CycleError{Edges: t.Edges()}
	var text strings.Builder
	fmt.Fprintf(&text, "Found %s:", counted(len(cycles), "dependency cycle"))
	for _, links := range cycles {
		cycle := make([]Edge, len(links))
		for i, link := range links {
			cycle[i] = t.export(link)
		}
		err.Cycles = append(err.Cycles, cycle)
		describeCycle(&text, cycle)
	}
	err.text = t.hide(text.String())
	return []error{err}
}

// describeCycle writes a cycle on one line, as Puppet does, and then where each of its edges was asked for.
func describeCycle(text *strings.Builder, cycle []Edge) {
	text.WriteString("\n(")
	for _, e := range cycle {
		text.WriteString(e.From.String() + " => ")
	}
	text.WriteString(cycle[0].From.String() + ")")
	for _, e := range cycle {
		throughEmptyContainer := e.From == e.To && e.Reason == graph.Inside.String()
		if !throughEmptyContainer {
			line := fmt.Sprintf("\n  %s => %s: %s %s", e.From, e.To, e.Reason, e.At)
			text.WriteString(strings.TrimRight(line, " "))
		}
	}
}

// counted gives "1 event" or "2 events".
func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

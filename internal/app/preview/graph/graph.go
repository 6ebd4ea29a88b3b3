// Package graph draws the order in which a catalog is applied.
package graph

import (
	"errors"
	"slices"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/puppet/catalog"
)

// Graph is a drawing, as data.
type Graph struct {
	Version int    `json:"version"`
	Host    string `json:"host"`
	Nodes   []Node `json:"nodes"`
	Edges   []Edge `json:"edges"`
	Cycles  int    `json:"cycles"`
}

// Node is a resource, or a class with all that it holds.
type Node struct {
	Name  string `json:"name"`
	Focus bool   `json:"focus,omitempty"`
	Cycle bool   `json:"cycle,omitempty"`
}

// Edge says that one node, by its index, comes before another or contains it.
type Edge struct {
	From    int    `json:"from"`
	To      int    `json:"to"`
	Reason  string `json:"reason"` // as in applier.Edge
	Refresh bool   `json:"refresh,omitempty"`
	Cycle   bool   `json:"cycle,omitempty"`
}

const contains = "contains"

// Order is a host's whole graph.
type Order struct {
	compiled *fleet.Compiled
	edges    []applier.Edge
	cycles   [][]applier.Edge
	parents  map[catalog.Ref]catalog.Ref
}

// Of orders a catalog. A cycle is no error here, since it is what people come to see.
func Of(c *fleet.Compiled) (*Order, error) {
	o := &Order{compiled: c, parents: map[catalog.Ref]catalog.Ref{}}
	transaction, err := c.Prepare()
	if cycle, ok := errors.AsType[*applier.CycleError](err); ok {
		o.edges, o.cycles = cycle.Edges, cycle.Cycles
	} else if err != nil {
		return nil, err
	} else {
		o.edges = transaction.Edges()
	}
	// Everything is in the main stage, so that says nothing.
	o.edges = slices.DeleteFunc(o.edges, func(e applier.Edge) bool {
		return e.Reason == contains && e.From == catalog.Ref{Type: "Stage", Title: "main"}
	})
	for _, e := range o.edges {
		if e.Reason == contains {
			o.parents[e.To] = e.From
		}
	}
	return o, nil
}

// drawing builds a Graph, with each node and each edge once.
type drawing struct {
	Graph
	secrets *fleet.Secrets
	nodes   map[catalog.Ref]int
	edges   map[Edge]int
}

func (o *Order) draw() *drawing {
	c := o.compiled
	return &drawing{
		Graph:   Graph{Version: fleet.Format, Host: c.Host.Name, Nodes: []Node{}, Edges: []Edge{}, Cycles: len(o.cycles)},
		secrets: fleet.NewSecrets(c.Tree.Mask, c.Result.Catalog), nodes: map[catalog.Ref]int{}, edges: map[Edge]int{},
	}
}

func (d *drawing) node(ref catalog.Ref) int {
	i, known := d.nodes[ref]
	if !known {
		i = len(d.Nodes)
		d.nodes[ref], d.Nodes = i, append(d.Nodes, Node{Name: d.secrets.Hide(ref.String())})
	}
	return i
}

func (d *drawing) edge(e applier.Edge) *Edge {
	key := Edge{From: d.node(e.From), To: d.node(e.To)}
	within := e.Reason == contains || e.Reason == "inside"
	if within {
		key.Reason = contains
	}
	i, known := d.edges[key]
	if !known {
		i = len(d.Edges)
		d.edges[key], d.Edges = i, append(d.Edges, Edge{From: key.From, To: key.To, Reason: e.Reason})
	}
	if e.Refresh && !within && !d.Edges[i].Refresh {
		d.Edges[i].Reason, d.Edges[i].Refresh = e.Reason, true
	}
	return &d.Edges[i]
}

// finish adds each cycle resource by resource, whatever else the drawing shows.
func (o *Order) finish(d *drawing) Graph {
	for _, e := range slices.Concat(o.cycles...) {
		if e.From != e.To || e.Reason != "inside" {
			edge := d.edge(e)
			edge.Cycle, d.Nodes[edge.From].Cycle, d.Nodes[edge.To].Cycle = true, true, true
		}
	}
	return d.Graph
}

// ByClass draws each class as one node. Two classes may then point at each other without there being a cycle.
func (o *Order) ByClass() Graph {
	class := func(ref catalog.Ref) catalog.Ref {
		for ref.Type != "Class" && ref.Type != "Stage" && o.parents[ref].Type != "" {
			ref = o.parents[ref]
		}
		return ref
	}
	d := o.draw()
	for _, e := range o.edges {
		e.From, e.To = class(e.From), class(e.To)
		d.node(e.From)
		if e.From != e.To {
			d.edge(e)
		}
	}
	return o.finish(d)
}

// Whole draws every resource.
func (o *Order) Whole() Graph {
	d := o.draw()
	for _, e := range o.edges {
		d.edge(e)
	}
	return o.finish(d)
}

// Around draws what lies within depth relationships of some resources, counting those of the containers that they are in.
func (o *Order) Around(focus []*catalog.Resource, depth int) Graph {
	d := o.draw()
	near := map[catalog.Ref]bool{}
	for _, r := range focus {
		near[r.Ref] = true
		i := d.node(r.Ref)
		d.Nodes[i].Focus = true
	}
	for _, e := range o.edges {
		if e.Reason == contains && near[e.From] {
			d.edge(e)
		}
	}
	for range depth {
		for grown := true; grown; {
			grown = false
			for _, e := range o.edges {
				if e.Reason == contains && near[e.To] {
					d.edge(e)
					grown, near[e.From] = grown || !near[e.From], true
				}
			}
		}
		var reached []catalog.Ref
		for _, e := range o.edges {
			if e.Reason != contains && (near[e.From] || near[e.To]) {
				d.edge(e)
				reached = append(reached, e.From, e.To)
			}
		}
		known := len(near)
		for _, ref := range reached {
			near[ref] = true
		}
		if len(near) == known {
			break
		}
	}
	return o.finish(d)
}

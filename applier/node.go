package applier

import (
	"strings"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// role says what a node stands for. A container is two nodes, with what it holds between them.
type role uint8

const (
	primitive role = iota
	opening
	closing
)

// node is a vertex of the graph, and the engine's side of its declaration.
type node struct {
	resource.Decl
	t      *Transaction
	kind   *kind // nil for a container and for a type that is not native
	parent *node // the container that its path goes through
	end    *node // of a container, its closing node
	out    []edge
	in     []*node

	major, minor int32 // its place in manifest order, from 1
	waiting      int32 // edges from nodes that are not done
	events       int32 // refresh events received
	role         role
	level        uint8 // its loglevel
	foreign      bool  // the worker applies it
	offspring    bool  // it was generated, so the catalog has no edge to it
	noop         bool
	pending      bool // it holds a Deferred

	provoked   bool // one of its events is from a real change
	done       bool
	skipped    bool
	failed     bool
	blocked    bool // something that it depends on failed
	announced  bool // its failure has been named as the reason for a skip
	journalled bool // the refreshes that it passes on are in the journal
	causes     []*node
	unresolved error
	report     *ResourceReport
}

// kind is a native type.
type kind struct {
	resource.Type
	schema   *catalog.Schema
	namevars []string
}

// exit is the node that dependents wait for.
func (n *node) exit() *node {
	if n.end != nil {
		return n.end
	}
	return n
}

// String gives the reference that logs use.
func (n *node) String() string {
	switch {
	case n.Type == "Class" && n.Title == "main":
		return "Class[Main]"
	case n.kind != nil && n.kind.Title != nil && !n.foreign:
		return n.Type + "[" + n.kind.Title(&n.Decl) + "]"
	}
	return n.Ref.String()
}

// path gives the source of a resource's messages: /Stage[main]/App/File[/etc/app.conf].
func (n *node) path() string {
	const deepest = 1000 // classes may contain each other
	var path string
	for depth := 0; n != nil && depth < deepest; n, depth = n.parent, depth+1 {
		name := n.String()
		if n.Type == "Class" {
			name = strings.TrimSuffix(strings.TrimPrefix(name, "Class["), "]")
		}
		path = "/" + name + path
	}
	return path
}

// Log implements resource.Owner.
func (n *node) Log(level diag.Level, property, message string) {
	if n.t.options.Log == nil {
		return
	}
	source := n.path()
	switch {
	case n.role != primitive:
		source = n.String()
	case property == resource.Bare:
		source = ""
	case property != "":
		source += "/" + property
	}
	n.t.emit(diag.Entry{Level: level, Source: source, Message: message})
}

// Level implements resource.Owner.
func (n *node) Level() diag.Level { return diag.Level(n.level) }

// Facts implements resource.Owner.
func (n *node) Facts() *pcore.Hash { return n.t.options.Facts }

// Noop implements resource.Owner.
func (n *node) Noop() bool { return n.noop }

// ShowDiff implements resource.Owner.
func (n *node) ShowDiff() bool { return n.t.options.ShowDiff }

func (n *node) edits() []string {
	if editor, ok := n.Impl.(resource.Editor); ok {
		return editor.Edits()
	}
	return nil
}

func (n *node) refreshable() bool {
	_, ok := n.Impl.(resource.Refresher)
	return ok || n.role != primitive
}

func (n *node) removing() bool {
	if remover, ok := n.Impl.(resource.Remover); ok {
		return remover.Removing()
	}
	return n.Value("ensure") == pcore.Value(pcore.String("absent"))
}

// queue is a heap of the nodes that are ready, earliest in the manifest first.
type queue []*node

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(n any)   { *q = append(*q, n.(*node)) }

func (q queue) Less(i, j int) bool {
	return q[i].major < q[j].major || q[i].major == q[j].major && q[i].minor < q[j].minor
}

func (q *queue) Pop() any {
	n := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return n
}

package applier

import (
	"strings"

	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// The roles of a node. A container is two nodes, with what it holds between them.
const (
	primitive = graph.Primitive
	opening   = graph.Opening
	closing   = graph.Closing
)

// node is the engine's side of one declaration, for one run. Its edges are in the graph, under its id.
type node struct {
	resource.Decl
	progress
	t      *Transaction
	kind   *kind // nil for a container and for a type that is not native
	parent *node // the container that its path goes through
	origin *node // of a generated resource, the declared one that it comes from
	end    *node // of a container, its closing node

	id        graph.ID
	role      graph.Role
	level     uint8 // its loglevel
	foreign   bool  // Ruby applies it
	offspring bool  // it was generated, so the catalog has no edge to it
	noop      bool
	pending   bool // it holds a Deferred
}

// progress is what has happened to a node in this run.
type progress struct {
	report     *ResourceReport
	unresolved error   // why its Deferred values could not be had
	blockers   []*node // the failed or blocked nodes right before it, until their failures are announced
	waitsFor   *node   // the resource that the gate held back: itself, or one that it depends on

	events   int32 // refresh events received
	provoked bool  // one of its events is from a real change

	outside    bool // the run is partial, and leaves it alone
	done       bool
	skipped    bool
	failed     bool
	blocked    bool // something that it depends on failed
	announced  bool // its failure has been named as the reason for a skip
	surveyed   bool // it has been searched for secrets, as its attributes are now
	admitted   bool // the gate let it in
	journalled bool // the refreshes that it passes on are in the journal
}

// kind is a native type.
type kind struct {
	resource.Type
	schema   *catalog.Schema
	namevars []string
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
	for depth := 0; n != nil && depth < deepest; depth++ {
		name := n.String()
		if n.Type == "Class" {
			name = strings.TrimSuffix(strings.TrimPrefix(name, "Class["), "]")
		}
		path = "/" + name + path
		n = n.parent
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

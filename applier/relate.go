package applier

import (
	"context"

	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// birth orders a generator and a resource that it generated.
type birth struct{ first, second *node }

// relate gives each node its vertex: in the graph of an earlier run if that still fits, and else in a new one.
func (t *Transaction) relate(context.Context) []error {
	if t.earlier != nil && t.bind(t.earlier) {
		return t.autorelate(nil)
	}
	size := len(t.nodes)
	for _, n := range t.nodes {
		if n.end != nil {
			size++
		}
	}
	b := graph.NewBuilder(size)
	t.vertices = make([]*node, 0, size)
	for _, n := range t.nodes {
		if n.role == primitive {
			n.id = b.Add(n.Resource)
			t.vertices = append(t.vertices, n)
		} else {
			n.id, n.end.id = b.AddContainer(n.Resource)
			t.vertices = append(t.vertices, n, n.end)
		}
	}
	for _, born := range t.births {
		b.Relate(born.first.id, born.second.id, graph.Generated)
	}

	// Declared relationships come before automatic ones, which yield to them.
	var errs []error
	for _, n := range t.nodes {
		errs = append(errs, t.relateAsDeclared(b, n)...)
	}
	errs = append(errs, t.autorelate(b)...)
	t.contain(b)

	t.graph = b.Graph()
	return errs
}

func (t *Transaction) relateAsDeclared(b *graph.Builder, n *node) (errs []error) {
	for _, p := range n.Params {
		reason, isRelationship := graph.Metaparameter(p.Name)
		if !isRelationship {
			continue
		}
		for _, text := range references(p.Value) {
			ref, _ := catalog.ParseRef(text)
			other := t.findLoosely(ref)
			switch {
			case other != nil:
				b.Relate(n.id, other.id, reason)
			case reason.AskedByLater():
				errs = append(errs, diag.Errorf(reason.Position(n.Resource), "Could not find dependency %s for %s", text, n))
			default:
				errs = append(errs, diag.Errorf(reason.Position(n.Resource), "Could not find dependent %s for %s", text, n))
			}
		}
	}
	return errs
}

func references(v pcore.Value) []string {
	var refs []string
	for _, item := range pcore.Flatten(v) {
		if item != pcore.Undef {
			refs = append(refs, pcore.ToString(item))
		}
	}
	return refs
}

// autorelate asks each resource for its automatic relationships. It does so even with no graph
// to build, since this is also where a resource first sees the others: a file finds its filebucket.
func (t *Transaction) autorelate(b *graph.Builder) (errs []error) {
	l := &links{view: view{t}, builder: b}
	for _, n := range t.nodes {
		autorequirer, ok := n.Impl.(resource.Autorequirer)
		if !ok {
			continue
		}
		l.asker = n
		autorequirer.Autorequire(l)
		if err := n.Err(); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// contain puts each resource into its containers. A generated one goes where its generator is.
func (t *Transaction) contain(b *graph.Builder) {
	put := func(container, member *node) {
		if container != nil && member != nil && container.role == opening {
			b.Contain(container.id, member.id)
		}
	}
	for _, e := range t.catalog.Edges {
		put(t.index[e.Source.Ref], t.index[e.Target.Ref])
	}
	for _, n := range t.nodes {
		if n.offspring {
			put(n.parent, n)
		}
	}
}

// links takes the automatic relationships of one node.
type links struct {
	view
	builder *graph.Builder // nil if the graph is built already
	asker   *node
}

func (l *links) Require(typ, name string) bool   { return l.add(typ, name, graph.AutoRequire) }
func (l *links) Before(typ, name string) bool    { return l.add(typ, name, graph.AutoBefore) }
func (l *links) Subscribe(typ, name string) bool { return l.add(typ, name, graph.AutoSubscribe) }
func (l *links) Notify(typ, name string) bool    { return l.add(typ, name, graph.AutoNotify) }

func (l *links) add(typ, name string, reason graph.Reason) bool {
	other := l.t.find(typ, name)
	if other == nil {
		return false
	}
	if l.builder != nil && !l.builder.Related(l.asker.id, other.id) {
		l.builder.Relate(l.asker.id, other.id, reason)
	}
	return true
}

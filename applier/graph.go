package applier

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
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

type reason uint8

const (
	before reason = iota
	require
	notify
	subscribe
	autobefore
	autorequire
	autonotify
	autosubscribe
	generated
	contains
	contained
)

var reasonNames = [...]string{
	"before", "require", "notify", "subscribe", "autobefore", "autorequire", "autonotify", "autosubscribe",
	"generated", "contains", "inside",
}

// inward is true where the later resource asks for the edge.
func (r reason) inward() bool {
	return r == require || r == subscribe || r == autorequire || r == autosubscribe || r == contains
}

func (r reason) refreshes() bool {
	return r == notify || r == subscribe || r == autonotify || r == autosubscribe
}

func relationship(name string) (reason, bool) {
	i := slices.Index(reasonNames[:autobefore], name)
	return reason(i), i >= 0
}

type edge struct {
	to      *node
	reason  reason
	refresh bool
}

func connect(from, to *node, e edge) {
	e.to = to
	from.out = append(from.out, e)
	to.in = append(to.in, from)
	to.waiting++
}

// link adds the edge that n asks for.
func (n *node) link(other *node, r reason) {
	if r.inward() {
		n, other = other, n
	}
	connect(n.exit(), other, edge{reason: r, refresh: r.refreshes()})
}

// leadsTo looks through the shorter list, since a directory may have thousands of dependents.
func (n *node) leadsTo(other *node) bool {
	if len(other.in) < len(n.out) {
		return slices.Contains(other.in, n)
	}
	return slices.ContainsFunc(n.out, func(e edge) bool { return e.to == other })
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

// relate builds the graph: declared relationships, then automatic ones, then containment.
func (t *Transaction) relate(context.Context) (errs []error) {
	for i, n := range t.nodes {
		n.major, n.exit().major = int32(i+1), int32(i+1)
		for _, p := range n.Params {
			r, ok := relationship(p.Name)
			if !ok {
				continue
			}
			for _, text := range references(p.Value) {
				ref, _ := catalog.ParseRef(text)
				if other := t.findLoosely(ref); other != nil {
					n.link(other, r)
				} else if r.inward() {
					errs = append(errs, diag.Errorf(n.position(r), "Could not find dependency %s for %s", text, n))
				} else {
					errs = append(errs, diag.Errorf(n.position(r), "Could not find dependent %s for %s", text, n))
				}
			}
		}
	}
	l := &links{view: view{t}}
	for _, l.n = range t.nodes {
		if auto, ok := l.n.Impl.(resource.Autorequirer); ok {
			if auto.Autorequire(l); l.n.Err() != nil {
				errs = append(errs, l.n.Err())
			}
		}
	}
	filled := map[*node]bool{}
	contain := func(container, n *node) {
		if container != nil && container.end != nil && n != nil {
			connect(container, n, edge{reason: contains, refresh: true})
			connect(n.exit(), container.end, edge{reason: contained, refresh: true})
			filled[container] = true
		}
	}
	for _, e := range t.catalog.Edges {
		contain(t.index[e.Source.Ref], t.index[e.Target.Ref])
	}
	for _, n := range t.nodes {
		if n.offspring {
			contain(n.parent, n)
		}
		if n.end != nil && !filled[n] {
			connect(n, n.end, edge{reason: contained}) // order passes through an empty container; a refresh does not
		}
	}
	return errs
}

// position gives the place of a relationship's attribute, or else of the resource.
func (n *node) position(r reason) diag.Pos {
	for _, p := range n.Params {
		if p.Name == reasonNames[r] && p.At.Known() {
			return p.At
		}
	}
	return n.At
}

// links takes the automatic relationships of one node.
type links struct {
	view
	n *node
}

func (l *links) Require(typ, name string) bool   { return l.add(typ, name, autorequire) }
func (l *links) Before(typ, name string) bool    { return l.add(typ, name, autobefore) }
func (l *links) Subscribe(typ, name string) bool { return l.add(typ, name, autosubscribe) }
func (l *links) Notify(typ, name string) bool    { return l.add(typ, name, autonotify) }

func (l *links) add(typ, name string, r reason) bool {
	other := l.t.find(typ, name)
	if other != nil && !other.exit().leadsTo(l.n) && !l.n.leadsTo(other) {
		l.n.link(other, r)
	}
	return other != nil
}

func (e edge) export(from *node) Edge {
	asker := from
	if e.reason.inward() {
		asker = e.to
	}
	return Edge{From: from.Ref, To: e.to.Ref, Reason: reasonNames[e.reason], Refresh: e.refresh, At: asker.position(e.reason)}
}

// Edges lists every relationship and containment, in manifest order. Call it before Apply.
func (t *Transaction) Edges() []Edge {
	var edges []Edge
	for _, n := range t.nodes {
		for _, from := range slices.Compact([]*node{n, n.exit()}) {
			for _, e := range from.out {
				if e.reason != contained {
					edges = append(edges, e.export(from))
				}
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
	reached := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		for _, e := range n.out {
			if e.refresh && !reached[e.to] && (e.to.refreshable() || e.to.foreign && e.reason != contains) {
				reached[e.to] = true
				visit(e.to)
			}
		}
	}
	for _, ref := range changed {
		if n := t.findLoosely(ref); n != nil {
			visit(n.exit())
		}
	}
	var refs []catalog.Ref
	for _, n := range t.nodes {
		if reached[n] && n.role == primitive {
			refs = append(refs, n.Ref)
		}
	}
	return refs
}

// checkOffline finds what would only fail once the catalog is applied.
func (t *Transaction) checkOffline(context.Context) (errs []error) {
	if !t.options.Offline {
		return nil
	}
	for _, n := range t.nodes {
		if _, err := t.schedule(n); err != nil {
			errs = append(errs, err)
		}
		sourced, ok := n.Impl.(resource.Sourced)
		if !ok || len(sourced.Sources()) == 0 {
			continue
		}
		if !slices.ContainsFunc(sourced.Sources(), t.mayExist) {
			errs = append(errs, diag.Errorf(n.At, "%s: Could not retrieve information from source(s) %s", n, strings.Join(sourced.Sources(), ", ")))
		}
	}
	return errs
}

func (t *Transaction) mayExist(source string) bool {
	if !strings.HasPrefix(source, "puppet:") {
		return true
	}
	path, err := t.host.SourcePath(source)
	if err != nil {
		return false
	}
	_, err = os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// warnOfNoop points out each container whose noop does not reach what it holds.
func (t *Transaction) warnOfNoop() {
	for _, n := range t.nodes {
		if n.role != opening || !n.Bool("noop", false) {
			continue
		}
		if exposed := n.firstExposed(); exposed != nil {
			t.emit(diag.Entry{
				Level: diag.Warning, Code: "container-noop", At: n.At,
				Message: "noop => true on " + n.String() + " protects nothing: " + exposed.String() + " is still applied. Set noop on the resources themselves.",
			})
		}
	}
}

func (n *node) firstExposed() *node {
	for _, e := range n.out {
		if e.reason != contains {
			continue
		}
		if e.to.role == primitive && !e.to.Has("noop") {
			return e.to
		}
		if exposed := e.to.firstExposed(); exposed != nil {
			return exposed
		}
	}
	return nil
}

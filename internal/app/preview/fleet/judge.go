package fleet

import (
	"context"
	"slices"

	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// Judge makes verdicts, of type V, on catalogs.
type Judge[V any] struct {
	// Decide is called side by side. A verdict that is a pass may be stored as JSON, and used in the place of a later one.
	// So it may depend only on the Compiled and its Prepare, and must not name the tree's folder.
	Decide func(*Compiled) (verdict V, passed bool)
	// Memory, if set, has the passes of earlier commands.
	Memory *Memory
}

// Judged is the last word on a host.
type Judged[V any] struct {
	Verdict V
	// Inventory is what the host would tell its peers of itself, less its exports.
	Inventory mesh.Publication
	// Skipped is set if the host was not compiled, since all that it reads is as it was when it last passed.
	Skipped bool
}

// outcome is all that is needed of one compile, once its catalog is gone.
type outcome[V any] struct {
	verdict   V
	passivity passivity
	showing
}

// showing is what a compile has asked of the other hosts, and has for them.
type showing struct {
	asked    questions
	compiles bool
	exports  []catalog.Export
	classes  []string
	trusted  *pcore.Hash
}

// outcomeOf leaves the verdict to its caller.
func outcomeOf[V any](c *Compiled) outcome[V] {
	o := outcome[V]{passivity: c.passivity(), showing: showing{asked: c.asked, compiles: c.Err == nil}}
	if o.compiles {
		p := run.Publication(c.Result, nil, "")
		o.exports, o.classes, o.trusted = p.Exports, p.Classes, p.Trusted
	}
	return o
}

// hearing is one fleet before a Judge.
type hearing[V any] struct {
	Judge[V]
	*exchange
	files []*dossier // nil without a Memory
	// alone is each host's outcome when it collects nothing, and last its latest.
	alone, last []outcome[V]
	compiled    []bool
}

// Settle compiles a fleet until each host has seen the others' exports, and gives a verdict on each. No catalog is kept.
// With ErrUnsettled, the verdicts of the last round still stand.
func (j Judge[V]) Settle(ctx context.Context, t *Tree, hosts []*Host) ([]Judged[V], error) {
	h := &hearing[V]{
		Judge: j, exchange: t.newExchange(hosts, true), files: make([]*dossier, len(hosts)),
		alone: make([]outcome[V], len(hosts)), last: make([]outcome[V], len(hosts)), compiled: make([]bool, len(hosts)),
	}
	h.how.record = !t.CompileAll
	err := h.hear(ctx)
	judged := make([]Judged[V], len(hosts))
	for i, o := range h.last {
		judged[i] = Judged[V]{Verdict: o.verdict, Inventory: h.inventory(i, o.showing), Skipped: !h.compiled[i]}
		h.files[i].save()
	}
	return judged, err
}

func (h *hearing[V]) hear(ctx context.Context) error {
	all := func() []bool { return slices.Repeat([]bool{true}, len(h.hosts)) }
	stale := make([]bool, len(h.hosts))
	err := h.round(ctx, "Finding exports", all(), func(i int) {
		h.files[i] = h.Memory.open(h.hosts[i], "")
		h.alone[i] = h.outcome(ctx, i, nil)
		h.conclude(i, h.alone[i])
		stale[i] = !h.alone[i].asked.none()
	})
	if err != nil {
		return err
	}
	if err := h.advance(all()); err != nil {
		return err
	}
	return converge(ctx, "Compiling", stale, func(i int) { h.conclude(i, h.amongPeers(ctx, i)) }, h.exchange)
}

// amongPeers gives a host's outcome with what the others export now, by the least work that is as good as a whole compile.
func (h *hearing[V]) amongPeers(ctx context.Context, i int) outcome[V] {
	alone := h.alone[i]
	omit := h.omissible(ctx, i, alone.passivity)
	if alone.passivity.Whole && len(omit) == len(alone.passivity.Types) {
		return alone
	}
	if len(omit) > 0 {
		lean := h.outcome(ctx, i, omit)
		if h.mayOmit(ctx, i, lean.passivity, omit) {
			return lean
		}
	}
	return h.outcome(ctx, i, nil)
}

// outcome recalls a compile, or else makes it.
func (h *hearing[V]) outcome(ctx context.Context, i int, omit []string) outcome[V] {
	s := h.sitting(i)
	s.how.omit = omit
	if o, found := recall[V](ctx, h.files[i], s); found {
		return o
	}
	h.compiled[i] = true
	c := h.tree.compile(ctx, s.host, s.snapshot, s.how)
	o := outcomeOf[V](c)
	var passed bool
	o.verdict, passed = h.Decide(c)
	// A compile that is stopped may have made less of an error than it should.
	if passed && o.compiles && ctx.Err() == nil {
		keep(ctx, h.files[i], s, c, o)
	}
	return o
}

// conclude makes an outcome the host's latest.
func (h *hearing[V]) conclude(i int, o outcome[V]) {
	h.last[i] = o
	h.accept(i, o.showing)
}

func (x *exchange) sitting(i int) sitting {
	return sitting{tree: x.tree, host: x.hosts[i], snapshot: x.snapshot, how: x.how}
}

// accept is note for a compile whose catalog is gone. As in a real fleet, a host that fails leaves its last exports standing.
func (x *exchange) accept(i int, s showing) {
	x.rows[i].asked = s.asked
	if s.compiles {
		p := x.inventory(i, s)
		p.Exports = s.exports
		x.propose(i, p)
	}
}

func (x *exchange) inventory(i int, s showing) mesh.Publication {
	host := x.hosts[i]
	p := mesh.Publication{Host: host.Name, Environment: x.tree.name, Facts: run.LazyFacts(host.Facts), Trusted: host.Trusted}
	if s.compiles {
		p.Classes, p.Trusted = s.classes, s.trusted
	}
	return p
}

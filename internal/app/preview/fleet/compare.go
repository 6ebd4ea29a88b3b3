package fleet

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/facts"
)

// Visitor is shown a host's catalogs on two trees, and reports whether they are valid and the same.
type Visitor func(base, head *Compiled) (same bool)

// comparison is one fleet on two trees.
type comparison struct {
	before, after *exchange
	visit         Visitor
	stale         []bool
	// footprints are those of the hosts that have been compared only as they are with nothing collected.
	footprints []*compiler.Footprint
}

// Compare is Settle for two trees, and visits each host's two catalogs together.
//
// A host is compiled at head only if one of its inputs differs there. If what it collects has no effect on
// the rest of its catalog, and the change leaves that alone too, it is compiled just once, collecting nothing.
func Compare(ctx context.Context, base, head *Tree, hosts []*Host, visit Visitor) error {
	c := &comparison{
		before: base.newExchange(hosts, false), after: head.newExchange(hosts, false), visit: visit,
		stale: make([]bool, len(hosts)), footprints: make([]*compiler.Footprint, len(hosts)),
	}
	c.after.seed, c.before.how.record = c.before.seed, !base.CompileAll
	all := func() []bool { return slices.Repeat([]bool{true}, len(hosts)) }
	if err := c.before.round(ctx, "Finding exports", all(), func(i int) { c.survey(ctx, i) }); err != nil {
		return err
	}
	if err := c.before.advance(all()); err != nil {
		return err
	}

	// As in the real fleet after a merge, head starts from base's exports, which saves it a round.
	// Then come those that the survey has found at head already, which marks the hosts that they reach.
	surveyed := slices.Clone(c.after.rows)
	for i := range c.after.rows {
		c.after.rows[i].next, c.after.rows[i].inherited = c.before.rows[i].next, c.stale[i]
	}
	if err := c.after.advance(all()); err != nil {
		return err
	}
	c.checkFootprints(ctx)
	for i, r := range surveyed {
		if r.next != nil && r.asked.none() {
			c.after.rows[i].next = r.next
		}
	}
	if err := c.after.advance(c.stale); err != nil {
		return err
	}
	return converge(ctx, "Comparing", c.stale, func(i int) { c.compare(ctx, i, c.before.compile(ctx, i)) }, c.before, c.after)
}

// survey learns what a host exports at base when it collects nothing. It marks the host as stale unless that settles it.
func (c *comparison) survey(ctx context.Context, i int) {
	base := c.before.compile(ctx, i)
	c.stale[i] = true
	switch {
	case base.Tree.CompileAll:
	case base.asked.none():
		c.stale[i] = !c.compare(ctx, i, base).asked.none()
	case base.Err == nil && len(base.asked.queries) == 0:
		footprint := base.Result.Footprint()
		if footprint != nil && c.reuse(ctx, i, base) != nil {
			c.footprints[i], c.stale[i] = footprint, false
		}
	}
}

// compare visits a host with its catalog at head, and gives that.
func (c *comparison) compare(ctx context.Context, i int, base *Compiled) *Compiled {
	c.footprints[i] = nil
	if head := c.reuse(ctx, i, base); head != nil {
		return head
	}
	head := c.after.compile(ctx, i)
	c.visit(base, head)
	return head
}

// reuse visits a host with base's catalog for both trees, if that is right for head too. Otherwise it gives nil.
func (c *comparison) reuse(ctx context.Context, i int, base *Compiled) *Compiled {
	if base.Err != nil || base.Tree.CompileAll {
		return nil
	}
	head := c.after.tree.compile(ctx, base.Host, c.after.snapshot, method{reuse: base})
	// The files behind its sources may still differ. To show that takes a catalog with head's own paths.
	if head.Result == nil || !c.visit(base, head) {
		return nil
	}
	c.after.note(ctx, i, head)
	return head
}

// checkFootprints marks as stale each host that could fail for what it collects, and so needs a whole compile.
func (c *comparison) checkFootprints(ctx context.Context) {
	offers := map[string]*compiler.Footprint{}
	for i, own := range c.footprints {
		if own == nil {
			continue
		}
		key := strings.Join(own.Types, " ")
		offered, known := offers[key]
		if !known {
			offered = c.offered(ctx, own.Types)
			offers[key] = offered
		}
		c.stale[i] = offered == nil || clashes(c.before.hosts[i].Name, own, offered)
	}
}

// offered collects every export of some types at once, on both trees. It gives nil unless that goes without a word.
// Any host's share of those exports is then valid too.
func (c *comparison) offered(ctx context.Context, types []string) (footprint *compiler.Footprint) {
	oldPolicy, err1 := c.before.tree.readIfThere(policyFile)
	newPolicy, err2 := c.after.tree.readIfThere(policyFile)
	if err1 != nil || err2 != nil || !bytes.Equal(oldPolicy, newPolicy) {
		return nil
	}
	for _, x := range []*exchange{c.before, c.after} {
		collector := *x.tree
		options := run.CompilerOptions(collector.Config, collector.name)
		options.Code = strings.Join(types, " <<| |>>\n") + " <<| |>>"
		var err error
		if collector.Env, err = compiler.Open(collector.Dir, options); err != nil {
			return nil
		}
		all := collector.compile(ctx, &Host{Name: "every export", Facts: facts.Fixed(nil)}, x.snapshot, method{record: true})
		if all.Err != nil || len(all.Warnings) > 0 {
			return nil
		}
		footprint = all.Result.Footprint()
		if footprint == nil {
			return nil
		}
	}
	return footprint
}

// clashes reports whether another host exports something under a name that a host uses itself.
func clashes(host string, own, offered *compiler.Footprint) bool {
	for name := range own.Names {
		if exporter, taken := offered.Names[name]; taken && exporter != host {
			return true
		}
	}
	return false
}

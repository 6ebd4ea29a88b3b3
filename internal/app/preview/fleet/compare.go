package fleet

import (
	"bytes"
	"context"
	"reflect"
	"slices"
)

// Visitor is shown a host's catalogs on two trees, and reports whether they are valid and the same.
type Visitor func(base, head *Compiled) (same bool)

// comparison is one fleet on two trees.
type comparison struct {
	before, after *exchange
	visit         Visitor
	memory        *Memory // may be nil
	stale         []bool
	samePolicy    bool
	// alone describes each host's compile at base with nothing collected. Those that are spared have been compared only so.
	alone  []passivity
	spared []bool
}

// Compare compiles a fleet on two trees until each host has seen the others' exports, and visits each host's two catalogs together.
//
// A host is compiled at head only if one of its inputs differs there. If what it collects has no effect on
// the rest of its catalog, and the change leaves that alone too, it is compiled just once, collecting nothing.
// Base's memory, if set, can spare it that too. Such a host is visited with only its resources that have a source.
func Compare(ctx context.Context, base, head *Tree, hosts []*Host, memory *Memory, visit Visitor) error {
	c := &comparison{
		before: base.newExchange(hosts, false), after: head.newExchange(hosts, false), visit: visit, memory: memory,
		stale: make([]bool, len(hosts)), alone: make([]passivity, len(hosts)), spared: make([]bool, len(hosts)),
		samePolicy: samePolicy(base, head),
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
	if err := c.inheritSnapshot(); err != nil {
		return err
	}
	c.checkSpared(ctx)
	for i, r := range surveyed {
		if r.next != nil && r.asked.none() {
			c.after.rows[i].next = r.next
		}
	}
	if err := c.after.advance(c.stale); err != nil {
		return err
	}
	return converge(ctx, "Comparing", c.stale, func(i int) { c.amongPeers(ctx, i) }, c.before, c.after)
}

// inheritSnapshot shows head the exports of base. Under the same policy, that is the very same snapshot.
func (c *comparison) inheritSnapshot() error {
	if !c.samePolicy {
		return c.after.show()
	}
	c.after.snapshot = c.before.snapshot
	for i := range c.after.rows {
		c.after.rows[i].shown = c.after.rows[i].next
	}
	return nil
}

// survey learns what a host exports at base when it collects nothing. It marks the host as stale unless that settles it.
func (c *comparison) survey(ctx context.Context, i int) {
	file := c.memory.open(c.before.hosts[i], surveyShelf)
	earlier, recalled := recall[surveyed](ctx, file, c.before.sitting(i))
	if recalled && c.recallSurvey(ctx, i, file, earlier) {
		return
	}
	base := c.before.compile(ctx, i)
	if !recalled {
		c.keepSurvey(ctx, i, file, base)
	}
	c.stale[i], c.alone[i] = true, base.passivity()
	switch {
	case base.Tree.CompileAll:
	case base.asked.none():
		c.stale[i] = !c.compare(ctx, i, base).asked.none()
	case c.alone[i].Whole:
		c.spared[i] = c.reuse(ctx, i, base, nil) != nil
		c.stale[i] = !c.spared[i]
	}
}

// amongPeers compares a host with what the others export now.
func (c *comparison) amongPeers(ctx context.Context, i int) {
	if !c.compareLean(ctx, i) {
		c.compare(ctx, i, c.before.compile(ctx, i))
	}
}

// compareLean compares a host without the bystanders that it collects alike on both trees. It is false if it cannot.
func (c *comparison) compareLean(ctx context.Context, i int) bool {
	omit := slices.DeleteFunc(c.before.omissible(ctx, i, c.alone[i]), func(typ string) bool { return !c.same(ctx, typ) })
	if len(omit) == 0 {
		return false
	}
	compile := func(x *exchange) (lean *Compiled, ok bool) {
		lean = x.tree.compile(ctx, x.hosts[i], x.snapshot, method{record: true, omit: omit})
		return lean, x.mayOmit(ctx, i, lean.passivity(), omit)
	}
	base, ok := compile(c.before)
	if !ok {
		return false
	}
	if c.reuse(ctx, i, base, omit) == nil {
		head, ok := compile(c.after)
		if !ok || !reflect.DeepEqual(base.asked.ofTypes(omit), head.asked.ofTypes(omit)) {
			return false
		}
		c.after.note(ctx, i, head)
		c.visit(base, head)
	}
	c.before.note(ctx, i, base)
	return true
}

// compare visits a host with its catalog at head, and gives that.
func (c *comparison) compare(ctx context.Context, i int, base *Compiled) *Compiled {
	if head := c.reuse(ctx, i, base, nil); head != nil {
		return head
	}
	head := c.after.compile(ctx, i)
	c.visit(base, head)
	return head
}

// reuse visits a host with base's catalog for both trees, if that is right for head too. Otherwise it gives nil.
func (c *comparison) reuse(ctx context.Context, i int, base *Compiled, omit []string) *Compiled {
	if base.Err != nil || base.Tree.CompileAll {
		return nil
	}
	head := c.after.tree.compile(ctx, base.Host, c.after.snapshot, method{reuse: base, omit: omit})
	// The files behind its sources may still differ. To show that takes a catalog with head's own paths.
	if head.Result == nil || !c.visit(base, head) {
		return nil
	}
	c.after.note(ctx, i, head)
	return head
}

// checkSpared marks as stale each spared host that could fail for what it collects, and so needs a whole compile.
func (c *comparison) checkSpared(ctx context.Context) {
	for i, own := range c.alone {
		if !c.spared[i] {
			continue
		}
		name := c.before.hosts[i].Name
		c.stale[i] = slices.ContainsFunc(own.Types, func(typ string) bool { return !c.same(ctx, typ) || !c.before.offer(ctx, typ).admits(name, own.Names) })
	}
}

// same reports whether both trees offer the same exports of a type, and those are valid on both.
func (c *comparison) same(ctx context.Context, typ string) bool {
	before, after := c.before.offer(ctx, typ), c.after.offer(ctx, typ)
	return c.samePolicy && before.names != nil && after.names != nil && before.digest == after.digest
}

func samePolicy(base, head *Tree) bool {
	before, err1 := base.readIfThere(policyFile)
	after, err2 := head.readIfThere(policyFile)
	return err1 == nil && err2 == nil && bytes.Equal(before, after)
}

package fleet

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// maxRounds bounds how many hosts an export may pass through on its way to the last collector.
const maxRounds = 8

// ErrUnsettled says that hosts go on changing each other's exports. What was visited last still stands.
var ErrUnsettled = errors.New("the exports do not settle")

// exchange is one fleet on one tree, between rounds of compiles. In a round, each host's row belongs to one goroutine.
type exchange struct {
	tree     *Tree
	hosts    []*Host
	how      method
	snapshot *mesh.Snapshot
	rows     []row
	seed     maphash.Seed
	offers   offers
}

type row struct {
	shown, next *publication // in the snapshot, and since; nil for nothing
	inherited   bool         // next is from another tree
	asked       questions
}

type publication struct {
	mesh.Publication
	digest uint64
}

func (t *Tree) newExchange(hosts []*Host, lint bool) *exchange {
	return &exchange{tree: t, hosts: hosts, how: method{lint: lint}, snapshot: t.nobody(), rows: make([]row, len(hosts)), seed: maphash.MakeSeed()}
}

// compile makes one host's catalog. As in a real fleet, a host that fails leaves its last exports standing.
func (x *exchange) compile(ctx context.Context, i int) *Compiled {
	c := x.tree.compile(ctx, x.hosts[i], x.snapshot, x.how)
	x.note(ctx, i, c)
	return c
}

// note takes in what a host's compile has asked and exported.
func (x *exchange) note(ctx context.Context, i int, c *Compiled) {
	r := &x.rows[i]
	r.asked = c.asked
	source := c
	if c.Err != nil && r.inherited && !c.asked.none() {
		source = x.tree.Alone(ctx, x.hosts[i]) // the other tree's exports may be what is wrong
	}
	r.inherited = false
	if source.Err == nil {
		x.propose(i, run.Publication(source.Result, run.LazyFacts(c.Host.Facts), ""))
	}
}

// propose sets what a host is to show in the next round.
func (x *exchange) propose(i int, p mesh.Publication) {
	x.rows[i].next = &publication{p, x.digest(p.Exports, p.Classes...)}
}

// digest covers what a collector can see, which leaves out the place of a declaration.
func (x *exchange) digest(exports []catalog.Export, more ...string) uint64 {
	var h maphash.Hash
	h.SetSeed(x.seed)
	texts := func(texts ...string) {
		maphash.WriteComparable(&h, len(texts))
		for _, text := range texts {
			maphash.WriteComparable(&h, len(text))
			_, _ = h.WriteString(text) // it cannot fail
		}
	}
	for _, e := range exports {
		texts(e.Host, e.Type, e.Title, string(pcore.JSON(e.Params)))
		texts(e.Tags...)
	}
	texts(more...)
	return h.Sum64()
}

// publish makes a snapshot of what pick gives for each host.
func (x *exchange) publish(pick func(row) *publication) (*mesh.Snapshot, error) {
	var all []mesh.Publication
	for _, r := range x.rows {
		if p := pick(r); p != nil {
			all = append(all, p.Publication)
		}
	}
	return mesh.Offline(x.tree.policy, all)
}

func (r row) moved() bool {
	return r.next != nil && (r.shown == nil || r.shown.digest != r.next.digest)
}

// show makes a snapshot of what the hosts have last exported.
func (x *exchange) show() (err error) {
	x.snapshot, err = x.publish(func(r row) *publication { return r.next })
	for i := range x.rows {
		x.rows[i].shown = x.rows[i].next
	}
	return err
}

// advance shows each host what the others have exported since the last round, and marks those whose answers differ.
func (x *exchange) advance(stale []bool) error {
	if !slices.ContainsFunc(x.rows, row.moved) {
		return nil
	}
	if !slices.Contains(stale, false) { // there is nobody to mark
		return x.show()
	}
	// A collector's answer differs only if its part from the hosts that moved does, and they are usually few.
	among := func(moved func(row) *publication) (*mesh.Snapshot, error) {
		return x.publish(func(r row) *publication {
			if !r.moved() {
				return nil
			}
			return moved(r)
		})
	}
	were, err1 := among(func(r row) *publication { return r.shown })
	are, err2 := among(func(r row) *publication { return r.next })
	old := x.snapshot
	if err := errors.Join(x.show(), err1, err2); err != nil {
		return err
	}
	for i := range x.rows {
		r := &x.rows[i]
		view := func(s *mesh.Snapshot) *mesh.View {
			return s.View(x.hosts[i].Name, mesh.ViewOptions{Environment: x.tree.name})
		}
		stale[i] = stale[i] || slices.ContainsFunc(r.asked.collectors, func(q catalog.Query) bool {
			before, failed := view(were).Collect(q)
			after, fails := view(are).Collect(q)
			return failed != nil || fails != nil || len(before) != len(after) || x.digest(before) != x.digest(after)
		}) || slices.ContainsFunc(r.asked.queries, func(q pcore.Value) bool {
			before, failed := view(old).Query(q)
			after, fails := view(x.snapshot).Query(q)
			return failed != nil || fails != nil || !pcore.Same(before, after)
		})
	}
	return nil
}

// round calls work, side by side, for each stale host, and leaves none stale.
func (x *exchange) round(ctx context.Context, what string, stale []bool, work func(i int)) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var mu sync.Mutex
	var due []int
	for i := range stale {
		if stale[i] {
			due, stale[i] = append(due, i), false
		}
	}
	done := 0
	for _, i := range due {
		group.Go(func() error {
			if ctx.Err() == nil {
				work(i)
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			x.tree.progress(what, done, len(due), x.hosts[i].Name)
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

// converge runs rounds until no host's answers change in any of the exchanges.
func converge(ctx context.Context, what string, stale []bool, work func(i int), exchanges ...*exchange) error {
	for range maxRounds {
		if err := exchanges[0].round(ctx, what, stale, work); err != nil {
			return err
		}
		for _, x := range exchanges {
			if err := x.advance(stale); err != nil {
				return err
			}
		}
		if !slices.Contains(stale, true) {
			return nil
		}
	}
	return &diag.Error{
		Message: fmt.Sprintf("After %d rounds, what %s collects still changes", maxRounds, exchanges[0].hosts[slices.Index(stale, true)].Name),
		Hint:    "Look for an export that depends on the clock, on chance, or on what its own host collects.", Cause: ErrUnsettled,
	}
}

// survey learns what each host exports when it collects nothing. It visits those that do not try to, and gives the rest.
func (x *exchange) survey(ctx context.Context, visit func(*Compiled)) (collectors []bool, err error) {
	collectors = make([]bool, len(x.hosts))
	err = x.round(ctx, "Finding exports", slices.Repeat([]bool{true}, len(x.hosts)), func(i int) {
		c := x.compile(ctx, i)
		collectors[i] = !c.asked.none()
		if !collectors[i] {
			visit(c)
		}
	})
	if err != nil {
		return nil, err
	}
	return collectors, x.advance(slices.Repeat([]bool{true}, len(x.hosts)))
}

// settle visits hosts side by side, and may visit one again: the last visit counts.
func (x *exchange) settle(ctx context.Context, visit func(*Compiled)) error {
	stale, err := x.survey(ctx, visit)
	if err != nil {
		return err
	}
	return converge(ctx, "Compiling", stale, func(i int) { visit(x.compile(ctx, i)) }, x)
}

// Pick compiles the named host, or with no name the first whose catalog is wanted, and lists the others that are.
// If none is, it gives a host that fails, or else any.
func (t *Tree) Pick(ctx context.Context, r Roster, name string, wanted func(*catalog.Catalog) bool) (best *Compiled, others []string, err error) {
	for _, hosts := range r.Fleets {
		c, others, err := t.pick(ctx, hosts, name, wanted)
		if err != nil || c.Err == nil && wanted(c.Result.Catalog) {
			return c, others, err
		}
		if best == nil {
			best = c
		}
	}
	return best, nil, nil
}

func (t *Tree) pick(ctx context.Context, hosts []*Host, name string, wanted func(*catalog.Catalog) bool) (*Compiled, []string, error) {
	chosen := slices.IndexFunc(hosts, func(h *Host) bool { return h.Name == name })
	if chosen >= 0 {
		if c := t.Alone(ctx, hosts[chosen]); c.asked.none() {
			return c, nil, nil
		}
	} else if name != "" {
		names := make([]string, len(hosts))
		for i, h := range hosts {
			names[i] = h.Name
		}
		return nil, nil, &diag.Error{Message: "There are no facts for " + name + ", only for " + Some(names), Hint: diag.DidYouMean(name, names)}
	}
	const compiles, failing, matching = 0, 1, 2 // a host that fails may be the one that is wanted
	ranks := make([]int, len(hosts))
	x := t.newExchange(hosts, false)
	err := x.settle(ctx, func(c *Compiled) {
		rank := compiles
		if c.Err != nil {
			rank = failing
		} else if wanted(c.Result.Catalog) {
			rank = matching
		}
		ranks[slices.Index(hosts, c.Host)] = rank
	})
	if err != nil && !errors.Is(err, ErrUnsettled) {
		return nil, nil, err
	}
	var others []string
	if chosen < 0 {
		chosen = slices.Index(ranks, slices.Max(ranks))
		for i, h := range hosts {
			if ranks[i] == matching && i != chosen {
				others = append(others, h.Name)
			}
		}
	}
	return x.compile(ctx, chosen), others, nil
}

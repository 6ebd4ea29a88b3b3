package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/policy"
	"example.com/pullet/mesh/internal/record"
)

// View is the mesh as one compile sees it. It belongs to one goroutine.
type View struct {
	host     string
	opts     ViewOptions
	snapshot *ledger.Snapshot
	last     map[string]*answer // what was last collected; never changed in place

	decoded *sync.Map // offline, each export that any host's view has decoded, by its bytes

	node    *Node // nil offline
	ctx     context.Context
	answers map[string]*answer
	asked   map[string]*watch
}

// answer is one query's result, with enough of its origin to tell later why it shrank.
type answer struct {
	Sources []source `json:"sources"`
	Value   blob     `json:"value,omitempty"` // of puppetdb_query
}

// source is one host's part in an answer.
type source struct {
	Host        string `json:"host"`
	Key         string `json:"key"`
	Seq         uint64 `json:"seq"`
	Environment string `json:"environment"`
	Count       int    `json:"count"`
	Exports     []blob `json:"exports,omitempty"`
	Doubted     bool   `json:"doubted,omitempty"` // its extensions did not count

	policy *policy.Policy // that allowed them, if this process collected them
}

func sourceOf(r *record.Record) source {
	return source{Host: r.Name, Key: r.Key, Seq: r.Seq, Environment: r.Host.Environment, Doubted: r.Doubted()}
}

var digestSeed = sync.OnceValue(maphash.MakeSeed)

// digest changes when what a compile would make of the answer does.
func (a *answer) digest() uint64 {
	var h maphash.Hash
	h.SetSeed(digestSeed())
	maphash.WriteComparable(&h, a.Value)
	for _, s := range a.Sources {
		for _, raw := range s.Exports {
			maphash.WriteComparable(&h, s.Host)
			record.HashExport(&h, string(raw))
		}
	}
	return h.Sum64()
}

// sameOnDisk reports whether saving a instead of b would add nothing. Sequences
// are left out: one that lags is still a lower bound, and they rise daily.
func (a *answer) sameOnDisk(b *answer) bool {
	if a == nil || b == nil || a.Value != b.Value {
		return false
	}
	return slices.EqualFunc(a.Sources, b.Sources, func(x, y source) bool {
		sameOrigin := x.Host == y.Host && x.Key == y.Key && x.Doubted == y.Doubted && x.Environment == y.Environment
		return sameOrigin && x.Count == y.Count && slices.Equal(x.Exports, y.Exports)
	})
}

// question is a query that can be put to any view. A collector's also gives its exports, decoded.
type question func(*View) (*answer, []catalog.Export, error)

// watch is a query, and the outcome that the owner last knew of.
type watch struct {
	evaluate    question
	environment string
	outcome     uint64
	checked     *ledger.Snapshot
}

func outcome(a *answer, err error) uint64 {
	switch {
	case errors.Is(err, ErrCold):
		return 1
	case err != nil:
		return maphash.String(digestSeed(), err.Error())
	}
	return a.digest()
}

// View fixes what one compile sees. ctx bounds ViewOptions.Wait.
func (n *Node) View(ctx context.Context, opts ViewOptions) *View {
	n.mu.Lock()
	defer n.mu.Unlock()
	if e := n.ownEntry(record.KindHost); e != nil {
		opts.Environment = cmp.Or(opts.Environment, e.Host.Environment)
	}
	return &View{
		host: n.cfg.Name, opts: opts, snapshot: n.ledger.Snapshot(), last: n.collected,
		node: n, ctx: ctx, answers: map[string]*answer{}, asked: map[string]*watch{},
	}
}

// ask evaluates a query, and notes it for Commit and Watch.
func (v *View) ask(key string, evaluate question) (*answer, []catalog.Export, error) {
	a, exports, err := evaluate(v)
	if errors.Is(err, ErrCold) {
		warm := v.awaitWarm()
		if warm {
			a, exports, err = evaluate(v)
		}
	}
	if v.node != nil {
		v.asked[key] = &watch{evaluate: evaluate, environment: v.opts.Environment, outcome: outcome(a, err), checked: v.snapshot}
	}
	if err != nil {
		return nil, nil, err
	}
	if v.node != nil {
		v.answers[key] = a
	}
	return a, exports, nil
}

// awaitWarm waits, once in a view's life, and moves the view to the warm ledger.
func (v *View) awaitWarm() bool {
	n, wait := v.node, v.opts.Wait
	v.opts.Wait = 0
	if wait <= 0 {
		return false
	}
	n.mu.Lock()
	warmed := n.warmed
	n.mu.Unlock()
	v.opts.Log.Printf(diag.Notice, "Waiting up to %s to sync with the mesh", wait)
	n.wakeReach.send()
	ctx, cancel := context.WithTimeout(v.ctx, wait)
	defer cancel()
	select {
	case <-warmed:
	case <-ctx.Done():
	case <-n.ctx.Done():
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	v.snapshot = n.ledger.Snapshot()
	return v.snapshot.Warm
}

// cold is the error for a query that a cold host has never had an answer to.
func (v *View) cold(what string) error {
	v.node.mu.Lock()
	why := v.node.coldReason()
	v.node.mu.Unlock()
	return fmt.Errorf("%w, so it cannot tell %s: %s. With --allow-cold it goes on with what it has", ErrCold, what, why)
}

// recalls reports whether the view answers only from what was last collected.
func (v *View) recalls() bool { return !v.snapshot.Warm && !v.opts.AllowCold }

// review finds out what became of the hosts in the last answer. It returns those
// whose part must be taken from memory, or an error if too much has lapsed at once.
// barred counts how much of a host's part the policy now refuses.
func (v *View) review(what string, last *answer, barred func(source) int) (kept []source, err error) {
	if last == nil {
		return nil, nil
	}
	var total, gone int
	var lapsed, lost []string
	for _, s := range last.Sources {
		total += s.Count
		fate := v.snapshot.Fate(s.Host, s.Key, s.Seq)
		count := barred(s)
		acceptsLoss := v.snapshot.Warm && v.opts.AllowCold
		switch {
		case fate == ledger.Superseded:
			continue
		case fate == ledger.Lapsed:
			count = s.Count
		case v.recalls(), fate == ledger.Lost && !acceptsLoss:
			kept = append(kept, s)
			lost = append(lost, s.Host)
		}
		if count > 0 {
			gone += count
			lapsed = append(lapsed, s.Host)
		}
	}
	shrinksTooFast := gone > 1 && gone*100 > total*int(v.snapshot.Policy.Mesh.MaxShrink)
	if shrinksTooFast && !v.opts.AllowCold {
		return nil, fmt.Errorf("%s would lose %d of %d at once, because those of %s have expired or the policy now bars them. "+
			"If that is right, retire those hosts with 'pullet mesh retire', raise mesh.max_shrink in pullet.yaml, or run once with --allow-cold",
			what, gone, total, some(lapsed))
	}
	if v.recalls() {
		v.warn("This host is not synced with the mesh, so %s is as it was last collected", what)
	} else if lost != nil {
		v.warn("The cache lacks the records of %s, so their part of %s is as it was last collected", some(lost), what)
	}
	return kept, nil
}

func (v *View) warn(format string, args ...any) { v.opts.Log.Printf(diag.Warning, format, args...) }

// some names the first few of a list.
func some(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Commit records the view's answers as last collected, and has Changed watch its queries.
// If they cannot be saved they still count until a restart, and saving is tried again.
func (v *View) Commit() error {
	n := v.node
	if n == nil {
		return nil
	}
	n.mu.Lock()
	changed := !maps.EqualFunc(n.collected, v.answers, (*answer).sameOnDisk)
	n.collected = maps.Clone(v.answers)
	n.watched = nil
	n.disk.collectedChanged = n.disk.collectedChanged || changed
	n.mu.Unlock()
	v.Watch()
	if !changed {
		return nil
	}
	return n.save()
}

// Watch has Changed watch the view's queries too, after a compile that failed.
func (v *View) Watch() {
	n := v.node
	if n == nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.watched == nil {
		n.watched = map[string]*watch{}
	}
	for key, w := range v.asked {
		n.watched[key] = new(*w)
	}
	n.wakeWatch.send()
}

// Changed signals that a committed view's query has another result now, or that a host refused as cold is warm.
func (n *Node) Changed() <-chan struct{} { return n.changed }

// watchLoop tells the owner when its queries or its rollout have a new answer.
func (n *Node) watchLoop() {
	const gather = 50 * time.Millisecond
	wait := time.Duration(math.MaxInt64)
	for n.sleep(wait, n.wakeWatch) && n.sleep(gather+2*n.scale(), nil) {
		n.checkQueries()
		wait = n.checkRollout()
	}
}

func (n *Node) checkQueries() {
	n.mu.Lock()
	watched := maps.Clone(n.watched)
	n.mu.Unlock()
	for key, w := range watched {
		v := n.View(n.ctx, ViewOptions{Environment: w.environment})
		if v.snapshot == w.checked {
			continue
		}
		a, _, err := w.evaluate(v)
		now := outcome(a, err)
		n.mu.Lock()
		// Turning cold is no news, and a run that committed meanwhile has its own watch.
		stillWatched := n.watched[key] == w
		isNews := now != w.outcome && !errors.Is(err, ErrCold)
		if stillWatched && isNews {
			w.outcome = now
			n.changed.send()
		}
		w.checked = v.snapshot
		n.mu.Unlock()
	}
}

// Snapshot is a fleet's exports and inventory, with no network behind it.
type Snapshot struct {
	snapshot *ledger.Snapshot
	decoded  sync.Map
}

// Offline makes a Snapshot from compiles. It is safe for concurrent use.
func Offline(rules *Policy, hosts []Publication) (*Snapshot, error) {
	s := &ledger.Snapshot{Policy: rules.orDefault(), Warm: true}
	for _, p := range hosts {
		r := &record.Record{Name: p.Host}
		body, err := p.encode(s.Policy.FactNames)
		if err == nil {
			r.Host, err = record.DecodeHost(body)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Host, err)
		}
		if !s.Policy.Retired(p.Host) {
			s.Hosts = append(s.Hosts, judgedOffline(r, p, s.Policy))
		}
	}
	slices.SortFunc(s.Hosts, func(a, b *record.Record) int { return cmp.Compare(a.Name, b.Name) })
	return &Snapshot{snapshot: s}, nil
}

// View returns what the named host sees.
func (s *Snapshot) View(host string, opts ViewOptions) *View {
	if r := s.snapshot.Host(host); r != nil {
		opts.Environment = cmp.Or(opts.Environment, r.Host.Environment)
	}
	return &View{host: host, opts: opts, snapshot: s.snapshot, decoded: &s.decoded}
}

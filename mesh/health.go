package mesh

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/record"
)

// The problems that are noted when they happen. Health works out the others.
const (
	linkProblem     = "1 link"
	seedProblem     = "2 seed"
	frozenProblem   = "3 frozen"
	diskProblem     = "4 disk"
	cacheProblem    = "5 cache"
	signProblem     = "6 sign"
	rotationProblem = "7 rotation"
	policyProblem   = "9 policy"
	secretProblem   = "8 secret"
	proofProblem    = "9 proof"
)

// setProblem notes a problem or, with a nil error, its end. It logs only the beginning. The caller holds mu.
func (n *Node) setProblem(topic string, err error) {
	if err == nil {
		delete(n.problems, topic)
		return
	}
	if _, known := n.problems[topic]; !known && n.cfg.Mode == Daemon {
		n.cfg.Log.Printf(diag.Warning, "mesh: %v", err)
	}
	n.problems[topic] = err.Error()
}

func (n *Node) report(topic string, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.setProblem(topic, err)
}

// counters tallies refusals. Each reason is one of a few fixed errors, whose text is its name.
type counters struct {
	mu     sync.Mutex
	counts map[string]uint64
}

func (c *counters) count(reason error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]uint64{}
	}
	c.counts[reason.Error()]++
}

func (c *counters) read() map[string]uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := map[string]uint64{}
	maps.Copy(counts, c.counts)
	return counts
}

// Health reports on the mesh.
func (n *Node) Health() Health {
	n.mu.Lock()
	defer n.mu.Unlock()
	h := Health{
		Warm: n.ledger.Warm(), Key: n.fingerprint, Records: n.ledger.Len(),
		Synced: n.contact.synced.UTC(), Dropped: n.drops.read(), Problems: []string{},
	}
	if n.link != nil {
		h.Address = n.link.Address().String()
	}
	say := func(format string, args ...any) { h.Problems = append(h.Problems, fmt.Sprintf(format, args...)) }
	for _, topic := range slices.Sorted(maps.Keys(n.problems)) {
		say("%s", n.problems[topic])
	}
	var waiting, overdue []string
	now := n.clock.now()
	members := n.members()
	h.Problems = append(h.Problems, n.certificateProblems(members)...)
	for _, m := range members {
		self := n.isSelf(m.Name, m.Key)
		switch standing := ledger.Standing(m.Standing); {
		case standing == ledger.Trusted || self:
			h.Hosts++
			if m.InReach {
				h.Members++
			}
			if now.Sub(m.Reported) > ledger.Lifetime {
				overdue = append(overdue, m.Name)
			}
			if self && h.Warm && standing != ledger.Trusted {
				say("this host's key is %s, so its peers ignore its exports and status; an operator can run 'pullet mesh approve %s %s'", words(standing), m.Name, m.Key)
			}
		case standing == ledger.Waiting && h.Warm && (m.InReach || m.Timer):
			waiting = append(waiting, m.Name)
		}
	}
	cutOff := n.link != nil && alone(n.link) && n.contact.failure != nil
	switch {
	case !h.Warm && n.link == nil:
		say("this host is cold, so it knows little or nothing of the others")
	case !h.Warm:
		say("this host is cold: %s", n.coldReason())
	case cutOff && !h.Synced.IsZero():
		say("%v; the cache was last synced %s ago", n.contact.failure, n.clock.local().Sub(h.Synced).Round(time.Second))
	case cutOff:
		say("%v", n.contact.failure)
	}
	if waiting != nil {
		say("a new key waits for 'pullet mesh approve': %s", some(slices.Compact(waiting)))
	}
	if why := n.expiryPause(); overdue != nil && why != "" {
		say("the exports of %s are past their time, but expiry is paused because %s; 'pullet mesh retire' removes a dead host", some(overdue), why)
	}
	if offset := n.clock.offset(); offset.Abs() > maxSkew {
		say("this host's clock is %s off its peers'", offset.Abs().Round(time.Second))
	}
	if n.own.backoff.flapping() {
		say("this host's exports or published facts have changed on %d runs in a row, so they are published less often", n.own.backoff.Streak)
	}
	if n.isCloned() {
		say("another host signs with this one's name and key; on the copy, remove %s and give it its own certname", n.path(keyFile))
	}
	if h.Dropped[ledger.ErrFull.Error()] > 0 {
		say("the store of records is full, so some were refused")
	}
	uncounted := n.cfg.Mode.isHost() && n.ownEntry(record.KindStatus) == nil
	if uncounted {
		h.Hosts++
		h.Members++
	}
	return h
}

func words(s ledger.Standing) string {
	if s == ledger.Waiting {
		return "waiting for approval"
	}
	return string(s)
}

// coldReason says what stands between this host and a warm peer. The caller holds mu.
func (n *Node) coldReason() string {
	switch {
	case n.link == nil:
		return n.problems[linkProblem]
	case !alone(n.link):
		return "no peer in reach is warm; the host that ran 'pullet mesh init' must join them"
	case n.contact.failure != nil:
		return n.contact.failure.Error()
	case len(n.seeds) == 0:
		return "mesh.join names no peer, and none has called"
	}
	return errAlone.Error()
}

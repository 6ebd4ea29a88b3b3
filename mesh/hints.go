package mesh

import (
	"slices"
	"time"

	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/record"
)

// commits remembers recent hints, so that each goes round the mesh once.
type commits struct {
	recent  []heard
	implied Hint // the last that a status gave
}

type heard struct {
	Hint
	at time.Time
}

// fresh notes a hint, and reports whether it is news. An older commit is news
// again after a while, since a branch can be reset to it.
func (c *commits) fresh(h Hint) bool {
	const keep, echo, burst = 64, 30 * time.Second, 32
	latest := true
	for _, old := range slices.Backward(c.recent) {
		if old.Hint == h && (latest || time.Since(old.at) < echo) {
			return false
		}
		latest = latest && old.Branch != h.Branch
	}
	usable := h.Commit != "" && len(h.Branch)+len(h.Commit) <= 400
	flooded := len(c.recent) >= burst && time.Since(c.recent[len(c.recent)-burst].at) < time.Second
	if !usable || flooded {
		return false
	}
	c.recent = append(c.recent, heard{h, time.Now()})
	c.recent = c.recent[max(len(c.recent)-keep, 0):]
	return true
}

// HintCommit tells the peers of a commit, unless they told this host.
func (n *Node) HintCommit(branch, commit string) { n.spread(Hint{branch, commit}) }

// Hints delivers the commits that peers saw, on any branch.
func (n *Node) Hints() <-chan Hint { return n.hints }

func (n *Node) spread(h Hint) bool {
	n.mu.Lock()
	l := n.link
	fresh := n.commits.fresh(h)
	n.mu.Unlock()
	if fresh && l != nil {
		l.Tell(fanout(l), &frame.Frame{Kind: frame.Commit, Branch: h.Branch, Commit: h.Commit})
	}
	return fresh
}

func (n *Node) hearCommit(h Hint) {
	isNews := n.spread(h)
	if isNews {
		offer(n.hints, h)
	}
}

// noteWanted takes a peer's move to another commit as a hint, in case the hint itself was lost
// or this host was cut off. It is not passed on: the record spreads by itself.
func (n *Node) noteWanted(before, after *record.Status) {
	h := Hint{after.Branch, after.WantedCommit}
	own := n.own.run
	if own == nil || own.Branch != h.Branch {
		return
	}
	peerMoved := h.Commit != "" && h.Commit != before.WantedCommit
	known := h.Commit == own.WantedCommit || h == n.commits.implied
	if !peerMoved || known {
		return
	}
	if !slices.ContainsFunc(n.commits.recent, func(old heard) bool { return old.Hint == h }) {
		n.commits.implied = h
		offer(n.hints, h)
	}
}

package mesh

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/pullet/mesh/internal/policy"
)

// held is the commit that Rollout last refused.
type held struct {
	Hint
	decision Decision
}

// Rollout says whether this host may take a commit. A host with no good commit yet should not ask.
func (n *Node) Rollout(branch, commit string) Decision {
	n.mu.Lock()
	defer n.mu.Unlock()
	d := n.decide(Hint{branch, commit})
	n.held = nil
	if !d.Go {
		n.held = &held{Hint{branch, commit}, d}
		n.wakeWatch.send()
	}
	return d
}

// RolloutChanged signals that the commit which Rollout last held may go, or has moved on to another wave or its soak.
func (n *Node) RolloutChanged() <-chan struct{} { return n.rolloutChanged }

// checkRollout returns how soon the answer may change by time alone.
func (n *Node) checkRollout() time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	h := n.held
	if h == nil {
		return math.MaxInt64
	}
	d := n.decide(h.Hint)
	movedOn := d.Wave != h.decision.Wave || !d.Until.Equal(h.decision.Until)
	if d.Go || movedOn {
		n.rolloutChanged.send()
	}
	h.decision = d
	if d.Go {
		n.held = nil
	} else if !d.Until.IsZero() {
		return min(d.Until.Sub(n.clock.now()), time.Minute)
	}
	return time.Minute
}

func (n *Node) decide(target Hint) Decision {
	waves := n.ledger.Policy().Rollout
	if waves.WaveOf(n.cfg.Name) == 0 {
		return Decision{Go: true}
	}
	return n.newRollout(n.hosts()).decide(waves.WaveOf(n.cfg.Name), target.Branch, target.Commit)
}

// rollout judges commits against one reading of the fleet.
type rollout struct {
	policy.Rollout
	hosts   []known
	retired func(name string) bool
	warm    bool
	now     time.Time
	gates   map[gate]Decision
}

type gate struct {
	wave int
	Hint
}

func (n *Node) newRollout(hosts []known) *rollout {
	return &rollout{n.ledger.Policy().Rollout, hosts, n.ledger.IsRetired, n.ledger.Warm(), n.clock.now(), map[gate]Decision{}}
}

// decide lets a wave go once every earlier one has proven the commit.
func (r *rollout) decide(wave int, branch, commit string) Decision {
	if len(r.Branches) > 0 && !slices.Contains(r.Branches, branch) {
		return Decision{Go: true}
	}
	for earlier := range wave {
		g := gate{earlier, Hint{branch, commit}}
		if _, judged := r.gates[g]; !judged {
			r.gates[g] = r.judge(g)
		}
		if d := r.gates[g]; !d.Go {
			return d
		}
	}
	return Decision{Go: true}
}

func (r *rollout) judge(g gate) Decision {
	w := r.Waves[g.wave]
	d := Decision{Wave: w.Name}
	if !r.warm {
		d.Reason = fmt.Sprintf("waiting for %s: this host is not synced with the mesh", w.Name)
		return d
	}
	var proven []time.Time
	var reasons []string
	elsewhere := 0
	wait := func(name, why string) {
		d.Waiting = append(d.Waiting, name)
		reasons = append(reasons, name+" "+why)
	}
	for _, h := range r.hosts {
		switch why := h.lacks(g.Commit); {
		case h.wave != g.wave:
		case h.Branch != g.Branch && h.Branch != "":
			elsewhere++
		case why != "":
			wait(h.Name, why)
		default:
			proven = append(proven, h.proven)
		}
	}
	for _, pattern := range w.Hosts {
		name := pattern.Text
		_, isKnown := slices.BinarySearchFunc(r.hosts, name, func(h known, name string) int { return cmp.Compare(h.Name, name) })
		if pattern.Literal() && !isKnown && !r.retired(name) && r.WaveOf(name) == g.wave {
			wait(name, "is not in the mesh")
		}
	}
	needed := max(len(proven)+len(d.Waiting)-w.Tolerate, 1)
	switch {
	case len(proven)+len(d.Waiting) == 0 && elsewhere > 0 && len(r.Branches) == 0:
		return Decision{Go: true} // a branch that the wave does not follow, and that the policy does not name
	case len(proven)+len(d.Waiting) == 0:
		d.Reason = fmt.Sprintf("waiting for %s: none of its hosts is known to follow %s", w.Name, g.Branch)
	case len(proven) < needed:
		d.Reason = fmt.Sprintf("waiting for %s: %s", w.Name, some(reasons))
	default:
		slices.SortFunc(proven, time.Time.Compare)
		until := proven[needed-1].Add(w.Soak)
		if w.Soak == 0 || !r.now.Before(until) {
			return Decision{Go: true}
		}
		d.Waiting = nil
		d.Until = until
		d.Reason = fmt.Sprintf("waiting for %s to soak until %s", w.Name, until.UTC().Format("15:04:05 MST"))
	}
	return d
}

// lacks says why a host is no proof of a commit, or returns "".
func (h known) lacks(commit string) string {
	switch {
	case h.State == Silent, h.State == Paused:
		return "is " + h.State
	case h.Noop:
		return "runs in noop"
	case h.State == OK && h.AppliedCommit == commit && !h.proven.IsZero():
		return ""
	case h.Pin != "":
		return "is pinned"
	case h.WantedCommit == commit && h.State != OK && !h.Held:
		return "failed on it"
	}
	return "has not applied it"
}

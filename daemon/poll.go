package daemon

import (
	"context"
	"fmt"
	"time"

	"example.com/pullet/gitsync"
	"example.com/pullet/mesh"
)

// watch is what the last run followed in git, and what it found.
type watch struct {
	branch   string
	commit   string // if pinned to one
	seen     string // see sight
	snapshot string
}

// tip gives the revision to be on. Its branch is set even with an error.
func (w watch) tip(heads gitsync.Heads, unreachable error) (gitsync.Revision, error) {
	tip, err := heads.Find(w.branch)
	if err != nil {
		tip.Branch = w.branch
	}
	if w.commit != "" {
		return gitsync.Revision{Branch: tip.Branch, Commit: w.commit}, nil
	}
	if unreachable != nil {
		return tip, unreachable
	}
	return tip, err
}

// sight sums up all that matters to this host in a listing, so that two can be compared.
func (a *agent) sight(w watch, heads gitsync.Heads, unreachable error) string {
	if unreachable != nil {
		return "unreachable"
	}
	tip, _ := w.tip(heads, nil) // a missing branch reads as an empty commit
	var policy gitsync.Revision
	if a.config.Mesh.Enabled() {
		policy, _ = a.policyTip(heads)
	}
	return fmt.Sprint(tip, policy)
}

func (a *agent) setWatch(w watch) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.watching = w
}

func (a *agent) watched() watch {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.watching
}

// sighting is a poll that differed from what a run last saw.
type sighting struct {
	reason string
	seen   string // the new sight, or
	moved  string // the snapshot that a module has moved on from
}

// takeNews is asked again by the loop, since a run may have caught up meanwhile. A sight is news
// once, so that a run that fails before it asks git is retried with backoff, not at each poll.
func (a *agent) takeNews(s sighting) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s.moved != "" {
		return s.moved == a.watching.snapshot
	}
	before := a.watching.seen
	a.watching.seen = s.seen
	return s.seen != before
}

// poll asks git on its own schedule, so that a stalled server holds up no run, and sooner after a hint.
func (a *agent) poll(ctx context.Context) {
	var hints <-chan mesh.Hint
	node, _ := a.mesh() // serve has opened it
	if node != nil {
		hints = node.Hints()
	}
	const shortest = 250 * time.Millisecond
	gap := shortest // doubles while hints prove empty, so that a peer cannot flood git
	for last := time.Now(); ; last = time.Now() {
		due, hinted := time.Now().Add(a.config.Poll-jitter(a.config.Poll/5)), false
		for waiting := true; waiting; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Until(due)):
				waiting = false
			case hint := <-hints:
				spread := min(time.Duration(node.Health().Members)*10*time.Millisecond, 30*time.Second)
				if at := time.Now().Add(max(0, gap-time.Since(last)) + jitter(spread)); !hinted && a.concerns(hint) && at.Before(due) {
					due, hinted = at, true
				}
			}
		}
		if s, ok := a.look(ctx); ok {
			select {
			case <-a.sightings: // superseded
			default:
			}
			offer(a.sightings, s)
			gap = shortest
		} else if hinted {
			gap = min(2*gap, a.config.Poll)
		} else {
			gap = shortest
		}
	}
}

func (a *agent) concerns(hint mesh.Hint) bool {
	s := a.current()
	return hint.Branch == s.Wanted.Branch && hint.Commit != s.Wanted.Commit || s.LastRun == nil
}

func (a *agent) look(ctx context.Context) (sighting, bool) {
	w := a.watched()
	if pause, _ := a.holds(); pause != nil {
		return sighting{}, false
	}
	if w.branch == "" { // the first run has not got that far
		w.branch = a.config.Environment
	}
	heads, err := a.source.Heads(ctx)
	s := sighting{reason: "new commit", seen: a.sight(w, heads, err)}
	if err != nil {
		s.reason = "git is unreachable"
	} else if w.seen == "unreachable" {
		s.reason = "git is back"
	}
	if s.seen != w.seen {
		return s, ctx.Err() == nil
	}
	if w.snapshot == "" {
		return s, false
	}
	// A module that cannot be asked makes the host stale, which takes a run to say.
	moved, err := a.source.Moved(ctx, w.snapshot)
	return sighting{reason: "a module moved", moved: w.snapshot}, (moved || err != nil) && ctx.Err() == nil
}

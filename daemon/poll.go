package daemon

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/gitsync"
	"example.com/pullet/mesh"
)

// sight is all that matters to this host in a listing of git, so that two can be compared.
type sight struct {
	unreachable bool
	tip, policy gitsync.Revision
}

func (a *agent) sight(follow target, heads gitsync.Heads, unreachable error) sight {
	if unreachable != nil {
		return sight{unreachable: true}
	}
	var s sight
	s.tip, _ = follow.tip(heads, nil) // a missing branch reads as an empty commit
	if a.config.Mesh.Enabled() {
		s.policy, _ = a.policyTip(heads)
	}
	return s
}

// watch is what the last run followed in git, and what it found.
type watch struct {
	follow   target
	seen     sight
	snapshot string // whose modules are watched, or ""
	edition  int    // counts the runs' changes to it
}

// watcher is what runs and the poller tell each other.
type watcher struct {
	now chan struct{} // asks for a poll at once

	mu      sync.Mutex
	current watch
	news    state.News
}

// watch is called by a run that has just asked git, which answers any news.
func (w *watcher) watch(follow target, seen sight) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current = watch{follow: follow, seen: seen, edition: w.current.edition + 1}
	w.news = state.News{}
}

func (w *watcher) watchModules(snapshot string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.current.snapshot = snapshot
}

func (w *watcher) read() (watch, state.News) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.current, w.news
}

// report takes what a poll found, unless a run has asked git since the poll began. A sight is news once,
// so that a run that fails before it asks git is retried with backoff, not at each poll.
func (w *watcher) report(polled watch, seen sight, news state.News) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.current.edition != polled.edition {
		return false
	}
	w.current.seen, w.current.snapshot = seen, ""
	if news.Reason != "" {
		news.Since = cmp.Or(w.news.Since, news.Since)
		w.news = news
	}
	return true
}

// lookAtGit has the poller ask git at once. It never waits, and calls made during a poll come to one more.
func (a *agent) lookAtGit() { offer(a.watcher.now, struct{}{}) }

func jitter(most time.Duration) time.Duration { return rand.N(most + 1) }

// poll asks git on its own schedule, so that a stalled server holds up no run, and sooner after a hint.
func (a *agent) poll(ctx context.Context) {
	const shortest = 250 * time.Millisecond
	gap := shortest // doubles while hints prove empty, so that a peer cannot flood git
	for {
		hinted := a.awaitPoll(ctx, gap)
		if ctx.Err() != nil {
			return
		}
		found := a.look(ctx)
		if hinted && !found {
			gap = min(2*gap, a.config.Poll)
		} else {
			gap = shortest
		}
	}
}

// awaitPoll waits until the next poll is due, and reports whether a hint brought that forward. No hint makes it sooner than gap.
func (a *agent) awaitPoll(ctx context.Context, gap time.Duration) (hinted bool) {
	var hints <-chan mesh.Hint
	node := a.joined()
	if node != nil {
		hints = node.Hints()
	}
	began := time.Now()
	due := began.Add(a.config.Poll - jitter(a.config.Poll/5))
	for {
		select {
		case <-ctx.Done():
			return false
		case <-a.watcher.now:
			return false
		case <-time.After(time.Until(due)):
			return hinted
		case hint := <-hints:
			if hinted || !a.concerns(hint) {
				continue
			}
			// The larger the fleet, the longer it takes to come to git.
			spread := min(time.Duration(node.Health().Members)*10*time.Millisecond, 30*time.Second)
			at := time.Now().Add(max(0, gap-time.Since(began)) + jitter(spread))
			if at.Before(due) {
				due, hinted = at, true
			}
		}
	}
}

func (a *agent) concerns(hint mesh.Hint) bool {
	s := a.state.Get()
	return hint.Branch == s.Wanted.Branch && hint.Commit != s.Wanted.Commit || s.LastRun == nil
}

// look asks git, and triggers a run if it has changed since the last one asked.
func (a *agent) look(ctx context.Context) (found bool) {
	if a.holds.Read(time.Now()).Pause != nil {
		return false
	}
	w, _ := a.watcher.read()
	w.follow.branch = cmp.Or(w.follow.branch, a.config.Environment) // the first run may not have got that far
	heads, unreachable := a.source.Heads(ctx)
	seen := a.sight(w.follow, heads, unreachable)
	cause, news := compareSights(w, seen)
	if cause == "" && w.snapshot != "" {
		// A module that cannot be asked makes the host stale, which takes a run to say.
		moved, err := a.source.Moved(ctx, w.snapshot)
		if moved || err != nil {
			cause, news = schedule.ModuleMoved, state.News{Reason: "a module has moved, or cannot be asked"}
		}
	}
	news.Since = time.Now()
	if cause == "" || ctx.Err() != nil || !a.watcher.report(w, seen, news) {
		return false
	}
	a.trigger(schedule.Trigger{Cause: cause})
	if a.config.Splay > 0 {
		a.running.Go(func() { // the peers must hear if the host turns stale while its run is put off
			if sleep(ctx, state.Grace) {
				a.announce()
			}
		})
	}
	return true
}

// compareSights gives the cause for a run, or "" if nothing has changed. The news is empty if the host is no less ok for it.
func compareSights(w watch, seen sight) (schedule.Cause, state.News) {
	switch {
	case seen == w.seen:
		return "", state.News{}
	case seen.unreachable && w.follow.release != "":
		return schedule.GitDown, state.News{}
	case seen.unreachable:
		return schedule.GitDown, state.News{Reason: "git is unreachable"}
	case w.seen.unreachable:
		return schedule.GitBack, state.News{}
	case seen.tip.Commit == w.seen.tip.Commit: // only the policy's branch has moved
		return schedule.NewCommit, state.News{}
	}
	return schedule.NewCommit, state.News{Reason: "the branch has moved", Commit: seen.tip.Commit}
}

package daemon

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

const (
	firstRetry = 15 * time.Second
	minimumGap = 2 * time.Second // between a run and one that a peer's change causes
)

// loop runs whenever there is a reason to. It returns the agent that a reload made, or nil when ctx ends.
func (a *agent) loop(ctx context.Context, hangups <-chan os.Signal) *agent {
	var changed, released <-chan struct{}
	if node, _ := a.mesh(); node != nil { // serve has opened it
		changed, released = node.Changed(), node.RolloutChanged()
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	var due, ended time.Time
	trigger, failures := "start", 0
	schedule := func(reason string, in time.Duration) {
		trigger, due = reason, time.Now().Add(in)
		timer.Reset(in)
	}
	sooner := func(reason string, in time.Duration) {
		if time.Until(due) > in {
			schedule(reason, in)
		}
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-hangups:
			if next := a.reload(); next != nil {
				return next
			}
		case reason := <-a.wake:
			sooner(reason, 0)
		case s := <-a.sightings:
			if a.takeNews(s) {
				sooner(s.reason, 0)
			}
		case <-released:
			sooner("rollout", jitter(time.Second))
		case <-changed:
			sooner("exports changed", max(0, minimumGap-time.Since(ended))+jitter(time.Second))
		case <-a.ran:
			ended = time.Now()
			if a.current().State != mesh.OK {
				sooner("retry", firstRetry)
			}
			a.deadlines(sooner)
			a.afterRun(ctx)
		case <-timer.C:
			started := time.Now()
			pause, pin := a.holds()
			_, err := a.run(ctx, Request{}, trigger, nil)
			if err != nil && !errors.Is(err, errPaused) && ctx.Err() == nil {
				a.base.Error(err)
			}
			ended = time.Now()
			// Splayed downwards, so that hosts drift apart and none waits longer than the interval.
			schedule("interval", max(a.config.Interval-jitter(a.config.Interval/5)-ended.Sub(started), a.config.Interval/10))
			if s := a.current(); errors.Is(err, errPaused) || err == nil && (s.State == mesh.OK || s.Held && s.State == mesh.Stale || a.config.Noop && s.Applied == s.Wanted.Commit) {
				failures = 0
			} else {
				wait := firstRetry << min(failures, 12)
				sooner("retry", wait+jitter(wait/2))
				failures++
			}
			holdDeadlines(sooner, pause, pin) // one that ran out meanwhile is no longer among the holds
			a.deadlines(sooner)
			if err == nil {
				a.afterRun(ctx)
			}
		}
	}
}

func jitter(most time.Duration) time.Duration { return rand.N(most + 1) }

// deadlines asks for a run when a pause or pin ends by itself, and before a lease does.
func (a *agent) deadlines(sooner func(reason string, in time.Duration)) {
	pause, pin := a.holds()
	holdDeadlines(sooner, pause, pin)
	a.mu.Lock()
	due := a.leaseDue
	if time.Until(due) <= 0 {
		a.leaseDue = time.Time{} // asked for once, or a run that cannot begin would be asked for without end
	}
	a.mu.Unlock()
	runBy(sooner, "lease due", due)
}

func holdDeadlines(sooner func(reason string, in time.Duration), pause, pin *Hold) {
	if pause != nil {
		runBy(sooner, "pause expired", pause.Until)
	}
	if pin != nil {
		runBy(sooner, "pin expired", pin.Until)
	}
}

func runBy(sooner func(reason string, in time.Duration), reason string, at time.Time) {
	if !at.IsZero() {
		sooner(reason, max(time.Until(at), 0)+10*time.Millisecond)
	}
}

func (a *agent) afterRun(ctx context.Context) {
	if a.exportsMoved(ctx) {
		a.base.Printf(diag.Info, "That run changed what this host exports")
		offer(a.wake, triggerSettle)
	}
	debug.FreeOSMemory() // the next run is minutes away
}

package daemon

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/gctune"
	"example.com/pullet/mesh"
)

// worker is what a loop drives.
type worker interface {
	// runFor makes a full run, and reports whether another one soon might help.
	runFor(ctx context.Context, t schedule.Trigger) (unwell bool)
	// mend makes a partial run.
	mend(ctx context.Context, t schedule.Trigger)
	// deadlines lists the times at which a run is needed, as things stand.
	deadlines() []schedule.Asked
	// rest does what follows any run.
	rest(ctx context.Context)
}

// loop runs whenever there is a reason to.
type loop struct {
	worker   worker
	inbox    *inbox
	schedule schedule.Schedule
	luck     func() float64
}

func (a *agent) newLoop() *loop {
	return &loop{a, &a.inbox, schedule.New(a.config.Interval, a.config.Splay, time.Now()), rand.Float64}
}

// run returns when ctx ends, or when a hangup's reload reports true.
func (l *loop) run(ctx context.Context, hangups <-chan os.Signal, reload func() bool) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		_, due := l.schedule.Next(time.Now())
		timer.Reset(time.Until(due))
		select {
		case <-ctx.Done():
		case <-hangups:
			if reload() {
				return
			}
		case <-l.inbox.ready:
			l.readInbox(ctx)
		case <-timer.C:
			// What has come in by now is covered by this run. What comes in during it causes another.
			l.readInbox(ctx)
			l.work(ctx)
		}
	}
}

func (l *loop) note(e schedule.Event) { l.schedule = l.schedule.After(e, time.Now(), l.luck()) }

func (l *loop) noteAll(deadlines []schedule.Asked) {
	for _, deadline := range deadlines {
		l.note(deadline)
	}
}

func (l *loop) readInbox(ctx context.Context) {
	for _, e := range l.inbox.take() {
		l.note(e)
		if _, clientRan := e.(schedule.Ran); clientRan {
			l.noteAll(l.worker.deadlines())
			l.worker.rest(ctx)
		}
	}
}

func (l *loop) work(ctx context.Context) {
	started := time.Now()
	trigger, _ := l.schedule.Next(started)
	if trigger.Cause == schedule.Drift {
		l.worker.mend(ctx, trigger)
		l.note(schedule.Mended{})
		return
	}
	// A hold that runs out during the run is no longer among the deadlines after it.
	ahead := slices.DeleteFunc(l.worker.deadlines(), func(d schedule.Asked) bool { return !d.At.After(started) })
	unwell := l.worker.runFor(ctx, trigger)
	l.note(schedule.Ran{Started: started, Unwell: unwell})
	l.noteAll(slices.DeleteFunc(ahead, func(d schedule.Asked) bool { return d.At.After(time.Now()) }))
	l.noteAll(l.worker.deadlines())
	l.worker.rest(ctx)
}

// inbox carries events to the loop. A sender never waits, even while the loop is in a run.
type inbox struct {
	ready chan struct{}

	mu     sync.Mutex
	events []schedule.Event
}

// put adds an event. Triggers with one cause are kept as one, so that a long run cannot fill it.
func (in *inbox) put(e schedule.Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	defer offer(in.ready, struct{}{})
	asked, isTrigger := e.(schedule.Asked)
	for i, earlier := range in.events {
		same, ok := earlier.(schedule.Asked)
		if isTrigger && ok && same.Cause == asked.Cause {
			same.Paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(same.Paths, asked.Paths))))
			in.events[i] = same
			return
		}
	}
	in.events = append(in.events, e)
}

func (in *inbox) take() []schedule.Event {
	in.mu.Lock()
	defer in.mu.Unlock()
	events := in.events
	in.events = nil
	return events
}

// trigger asks a daemon's loop for a run. It never waits.
func (a *agent) trigger(t schedule.Trigger) { a.inbox.put(schedule.Asked{Trigger: t}) }

func (a *agent) runFor(ctx context.Context, t schedule.Trigger) (unwell bool) {
	_, err := a.run(ctx, Request{}, t, nil)
	if errors.Is(err, errPaused) || ctx.Err() != nil {
		return false
	}
	if err != nil {
		a.base.Error(err)
		return true
	}
	return a.unwell()
}

// unwell reports whether the last run left something that a retry might mend.
func (a *agent) unwell() bool {
	s := a.state.Get()
	onlyHeld := s.State == mesh.Stale && s.Held
	onlyNoop := a.config.Noop && s.Applied == s.Wanted.Commit
	return s.State != mesh.OK && !onlyHeld && !onlyNoop || a.state.Refusal() != nil
}

// deadlines asks for a run when a pause or pin ends by itself, and before a lease does.
func (a *agent) deadlines() (all []schedule.Asked) {
	add := func(cause schedule.Cause, at time.Time) {
		if !at.IsZero() {
			all = append(all, schedule.Asked{Trigger: schedule.Trigger{Cause: cause}, At: at})
		}
	}
	standing := a.holds.Read(time.Now())
	if standing.Pause != nil {
		add(schedule.PauseExpired, standing.Pause.Until)
	}
	if standing.Pin != nil {
		add(schedule.PinExpired, standing.Pin.Until)
	}
	add(schedule.LeaseDue, a.memory.nextLease())
	return all
}

func (a *agent) rest(ctx context.Context) {
	if a.exportsMoved(ctx) {
		a.base.Printf(diag.Info, "That run changed what this host exports")
		a.trigger(schedule.Trigger{Cause: schedule.OwnExports})
	}
	gctune.Rest() // the next run is minutes away
}

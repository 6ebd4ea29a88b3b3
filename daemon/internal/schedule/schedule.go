// Package schedule decides when a daemon runs next, and why. It reads no clock and draws no
// random number: the time and the luck come with each event.
package schedule

import (
	"slices"
	"time"
)

const (
	firstRetry = 15 * time.Second
	minimumGap = 2 * time.Second // between a run and one that a peer's change causes
	// margin puts a run just past a deadline, so that it finds the deadline passed.
	margin = 10 * time.Millisecond
)

// Schedule is when the next run is due.
type Schedule struct {
	Interval time.Duration
	Splay    time.Duration // the most that a run caused by a commit or an export is put off

	due      time.Time
	trigger  Trigger
	drifted  []string
	ended    time.Time // of the last full run
	failures int       // in a row
}

// New gives a schedule whose first run is due now.
func New(interval, splay time.Duration, now time.Time) Schedule {
	return Schedule{Interval: interval, Splay: splay, due: now, trigger: Trigger{Cause: Start}}
}

// Event is an Asked, a Ran or a Mended.
type Event interface {
	change(s Schedule, now time.Time, luck float64) Schedule
}

// After gives the schedule once an event has happened. Luck, from 0 to 1, spreads hosts apart.
func (s Schedule) After(e Event, now time.Time, luck float64) Schedule { return e.change(s, now, luck) }

// Next says what to run, and when. A full run that is due covers any drift.
func (s Schedule) Next(now time.Time) (Trigger, time.Time) {
	if len(s.drifted) > 0 && s.due.After(now) {
		return Trigger{Cause: Drift, Paths: s.drifted}, now
	}
	return s.trigger, s.due
}

// Asked is a reason to run. It can bring the next run forward, but never puts it off.
type Asked struct {
	Trigger
	At time.Time // for a deadline; zero is as soon as the cause allows
}

func (e Asked) change(s Schedule, now time.Time, luck float64) Schedule {
	if !e.At.IsZero() {
		return s.sooner(e.Trigger, e.At.Add(margin))
	}
	switch e.Cause {
	case Drift:
		paths := slices.Concat(s.drifted, e.Paths)
		slices.Sort(paths)
		s.drifted = slices.Compact(paths)
		return s
	case NewCommit, ModuleMoved, GitBack:
		return s.spread(e.Trigger, now, s.Splay, luck)
	case Rollout:
		return s.spread(e.Trigger, now, max(s.Splay, time.Second), luck)
	case Exports:
		rest := max(0, minimumGap-now.Sub(s.ended))
		return s.spread(e.Trigger, now.Add(rest), max(s.Splay, time.Second), luck)
	}
	return s.sooner(e.Trigger, now)
}

// spread draws a time within a window. A run that is already due within it stays where it is:
// the earliest of many draws would bring every host to the start of the window.
func (s Schedule) spread(t Trigger, from time.Time, window time.Duration, luck float64) Schedule {
	alreadyDrawn := s.trigger.Cause != Interval && s.trigger.Cause != Retry && !s.due.After(from.Add(window))
	if alreadyDrawn {
		return s
	}
	return s.sooner(t, from.Add(share(window, luck)))
}

func (s Schedule) sooner(t Trigger, at time.Time) Schedule {
	if at.Before(s.due) {
		s.trigger, s.due = t, at
	}
	return s
}

func share(d time.Duration, part float64) time.Duration { return time.Duration(float64(d) * part) }

// Ran is the end of a full run.
type Ran struct {
	Started time.Time
	// Unwell says that another run soon might help.
	Unwell bool
	// Requested says that a client made the run. That may have been a one-off, so the interval stands.
	Requested bool
}

func (e Ran) change(s Schedule, now time.Time, luck float64) Schedule {
	s.ended = now
	if e.Requested {
		if e.Unwell {
			return s.sooner(Trigger{Cause: Retry}, now.Add(firstRetry))
		}
		return s
	}
	// The interval is only ever shortened, so that hosts drift apart and none waits longer than it.
	// A run that takes most of it is still followed by a rest.
	wait := s.Interval - share(s.Interval/5, luck) - now.Sub(e.Started)
	s.trigger, s.due = Trigger{Cause: Interval}, now.Add(max(wait, s.Interval/10))
	s.drifted = nil
	if !e.Unwell {
		s.failures = 0
		return s
	}
	backoff := firstRetry << min(s.failures, 12)
	s.failures++
	return s.sooner(Trigger{Cause: Retry}, now.Add(backoff+share(backoff/2, luck)))
}

// Mended is the end of a partial run, which puts off no full one.
type Mended struct{}

func (Mended) change(s Schedule, _ time.Time, _ float64) Schedule {
	s.drifted = nil
	return s
}

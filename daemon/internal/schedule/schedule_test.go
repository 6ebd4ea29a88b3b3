package schedule

import (
	"slices"
	"testing"
	"time"
)

func TestAfter(t *testing.T) {
	start := time.Unix(1_000_000, 0)
	asked := func(c Cause) Event { return Asked{Trigger: Trigger{Cause: c}} }
	well, unwell := Ran{Started: start}, Ran{Started: start, Unwell: true}
	for name, c := range map[string]struct {
		splay  time.Duration
		luck   float64
		events []Event
		cause  Cause
		in     time.Duration
	}{
		"the first run is at once":             {cause: Start},
		"the interval is the longest wait":     {events: []Event{well}, cause: Interval, in: 5 * time.Minute},
		"luck only shortens it":                {luck: 1, events: []Event{well}, cause: Interval, in: 4 * time.Minute},
		"a run's own time counts":              {events: []Event{Ran{Started: start.Add(-time.Minute)}}, cause: Interval, in: 4 * time.Minute},
		"a very long run is followed by rest":  {events: []Event{Ran{Started: start.Add(-time.Hour)}}, cause: Interval, in: 30 * time.Second},
		"a failure is retried":                 {events: []Event{unwell}, cause: Retry, in: 15 * time.Second},
		"retries back off":                     {events: []Event{unwell, unwell, unwell}, cause: Retry, in: time.Minute},
		"but not past the interval":            {events: slices.Repeat([]Event{unwell}, 70), cause: Interval, in: 5 * time.Minute},
		"a success ends the backoff":           {events: []Event{unwell, unwell, well, unwell}, cause: Retry, in: 15 * time.Second},
		"a client's run leaves the interval":   {events: []Event{well, Ran{Requested: true}}, cause: Interval, in: 5 * time.Minute},
		"a client's failure is retried":        {events: []Event{well, Ran{Requested: true, Unwell: true}}, cause: Retry, in: 15 * time.Second},
		"a commit is taken at once":            {luck: 0.5, events: []Event{well, asked(NewCommit)}, cause: NewCommit},
		"or within the splay":                  {splay: time.Minute, luck: 0.5, events: []Event{well, asked(NewCommit)}, cause: NewCommit, in: 30 * time.Second},
		"exports wait for a gap":               {events: []Event{well, asked(Exports)}, cause: Exports, in: 2 * time.Second},
		"and for the splay":                    {splay: time.Minute, luck: 0.5, events: []Event{well, asked(Exports)}, cause: Exports, in: 32 * time.Second},
		"a commit does not wait for exports":   {events: []Event{well, asked(Exports), asked(NewCommit)}, cause: NewCommit},
		"an operator does not wait for splay":  {splay: time.Minute, luck: 0.5, events: []Event{well, asked(NewCommit), asked(PinChanged)}, cause: PinChanged},
		"a splay does not put off an interval": {splay: time.Hour, luck: 1, events: []Event{well, asked(NewCommit)}, cause: Interval, in: 4 * time.Minute},
		"a deadline brings a run forward":      {events: []Event{well, Asked{Trigger{Cause: LeaseDue}, start.Add(time.Minute)}}, cause: LeaseDue, in: time.Minute + margin},
		"a far one does not":                   {events: []Event{well, Asked{Trigger{Cause: LeaseDue}, start.Add(time.Hour)}}, cause: Interval, in: 5 * time.Minute},
	} {
		s := New(5*time.Minute, c.splay, start)
		for _, e := range c.events {
			s = s.After(e, start, c.luck)
		}
		if trigger, due := s.Next(start); trigger.Cause != c.cause || due.Sub(start) != c.in {
			t.Errorf("%s: %s in %s, want %s in %s", name, trigger.Cause, due.Sub(start), c.cause, c.in)
		}
	}
}

func TestASplayIsDrawnOnce(t *testing.T) {
	now := time.Unix(1_000_000, 0)
	s := New(time.Hour, time.Minute, now).After(Ran{Started: now}, now, 0)
	for _, luck := range []float64{0.75, 0.5, 0} {
		s = s.After(Asked{Trigger: Trigger{Cause: NewCommit}}, now, luck)
	}
	if _, due := s.Next(now); due.Sub(now) != 45*time.Second {
		t.Errorf("the run is due in %s", due.Sub(now))
	}
}

func TestDriftCarriesPaths(t *testing.T) {
	now := time.Unix(1_000_000, 0)
	drift := func(paths ...string) Event { return Asked{Trigger: Trigger{Cause: Drift, Paths: paths}} }
	s := New(time.Hour, 0, now).After(Ran{Started: now}, now, 0).After(drift("/b", "/a"), now, 0).After(drift("/a"), now, 0)
	if trigger, due := s.Next(now); trigger.Cause != Drift || !slices.Equal(trigger.Paths, []string{"/a", "/b"}) || due != now {
		t.Errorf("got %+v at %s", trigger, due)
	}
	if trigger, _ := s.Next(now.Add(time.Hour)); trigger.Cause != Interval {
		t.Errorf("a full run that is due gave way to %s", trigger.Cause)
	}
	if trigger, due := s.After(Mended{}, now, 0).Next(now); trigger.Cause != Interval || due.Sub(now) != time.Hour {
		t.Errorf("after a partial run comes %s at %s", trigger.Cause, due)
	}
}

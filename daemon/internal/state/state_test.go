package state

import (
	"strings"
	"testing"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/release"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func revision(commit string) gitsync.Revision {
	return gitsync.Revision{Branch: "production", Commit: commit}
}

func good(commit string) Good {
	return Good{Release: release.Release{Branch: "production", Commit: commit}, Snapshot: "snapshot of " + commit}
}

// okOn is the state after a good run at noon.
func okOn(commit string) State {
	var s State
	s.Adopt(good(commit), true)
	s.Good.Sound = true
	s.Finish(Finished{Summary: api.Summary{Started: noon, State: "ok", Commit: commit, Release: commit}, Wanted: revision(commit), WantedRelease: commit})
	return s
}

func TestStatusOf(t *testing.T) {
	attempt := func(phase Phase, ago time.Duration, running bool) func(*State, *Present) {
		return func(s *State, p *Present) {
			s.Attempt, p.Running = Attempt{Revision: revision("bbbb"), Phase: phase, Began: p.Now.Add(-ago)}, running
		}
	}
	news := func(ago time.Duration) func(*State, *Present) {
		return func(_ *State, p *Present) { p.News = News{"the branch has moved", "bbbb", p.Now.Add(-ago)} }
	}
	for name, c := range map[string]struct {
		change                func(*State, *Present)
		state, wanted, reason string
	}{
		"a recent run":           {func(*State, *Present) {}, "ok", "aaaa", ""},
		"no run":                 {func(s *State, _ *Present) { *s = State{} }, "stale", "", "no run has finished yet"},
		"an old run":             {func(_ *State, p *Present) { p.Now = noon.Add(12 * time.Minute) }, "stale", "aaaa", "for 12m"},
		"a run that hangs":       {func(_ *State, p *Present) { p.Now, p.Running = noon.Add(12*time.Minute), true }, "stale", "aaaa", "for 12m"},
		"a clock that is back":   {func(_ *State, p *Present) { p.Now = noon.Add(-time.Hour) }, "stale", "aaaa", "clock"},
		"a full disk":            {func(_ *State, p *Present) { p.Unrecorded = "no space" }, "stale", "aaaa", "no space"},
		"a pause":                {func(_ *State, p *Present) { p.Holds.Pause = &api.Hold{} }, "paused", "aaaa", ""},
		"a new pin":              {func(_ *State, p *Present) { p.Holds.Pin = &api.Hold{Commit: "cccc"} }, "stale", "cccc", "the pin"},
		"a pin to what it has":   {func(_ *State, p *Present) { p.Holds.Pin = &api.Hold{Commit: "aaaa"} }, "ok", "aaaa", ""},
		"a pin to other modules": {func(_ *State, p *Present) { p.Holds.Pin = &api.Hold{Commit: "aaaa", Release: "aaaa+1234"} }, "stale", "aaaa", "the pin"},
		"the end of a pin":       {func(s *State, _ *Present) { s.Pin = "aaaa" }, "stale", "", "end of the pin"},
		"fresh news":             {news(time.Second), "ok", "aaaa", ""},
		"news that waits":        {news(Grace), "stale", "bbbb", "has moved"},
		"a quick compile":        {attempt(Compiling, time.Second, true), "ok", "aaaa", ""},
		"a fetch that hangs":     {attempt(Fetching, Grace, true), "stale", "bbbb", "has not finished"},
		"a killed compile":       {attempt(Compiling, time.Second, false), "stale", "bbbb", "has not finished"},
		"an apply under way":     {attempt(Applying, 0, true), "stale", "bbbb", "has not finished"},
		"release 1, killed":      {func(s *State, _ *Present) { s.Good = good("bbbb") }, "stale", "bbbb", "has not finished"},
		"a failure, then news": {func(s *State, p *Present) {
			s.Enter("failed", "it broke", noon)
			news(time.Minute)(s, p)
		}, "failed", "aaaa", "it broke"},
	} {
		last, present := okOn("aaaa"), Present{Now: noon.Add(2 * time.Minute), Interval: 5 * time.Minute}
		c.change(&last, &present)
		s := StatusOf(last, present)
		if s.State != c.state || s.WantedCommit != c.wanted || !strings.Contains(s.Error, c.reason) || c.reason == "" && s.Error != "" {
			t.Errorf("%s: %s, wanting %q: %s", name, s.State, s.WantedCommit, s.Error)
		}
	}
}

func TestJudge(t *testing.T) {
	changed := &applier.Report{ExitCode: 2}
	failed := &applier.Report{ExitCode: 4, Counts: applier.Counts{Failed: 2}, Resources: []applier.ResourceReport{{
		Resource: "Package[x]", Events: []applier.Event{{Status: applier.StatusFailure, Message: "no such package"}},
	}}}
	const failure = "Package[x]: no such package (and 1 more)"
	for name, c := range map[string]struct {
		Outcome
		want Verdict
	}{
		"changes":             {Outcome{Applied: changed}, Verdict{"ok", "", 2}},
		"nothing to apply":    {Outcome{Behind: "no git"}, Verdict{"failed", "no git", 1}},
		"a failure":           {Outcome{Applied: failed}, Verdict{"failed", failure, 4}},
		"git is down":         {Outcome{Applied: changed, Behind: "no git"}, Verdict{"stale", "no git", 10}},
		"a failure outranks":  {Outcome{Applied: failed, Behind: "no git"}, Verdict{"failed", "no git; also, " + failure, 12}},
		"unpublished exports": {Outcome{Applied: changed, Unpublished: "too large"}, Verdict{"stale", "too large", 10}},
		"rolled back":         {Outcome{Applied: changed, Behind: "rolled back", Harmed: true}, Verdict{"failed", "rolled back", 14}},
		"stopped":             {Outcome{Applied: &applier.Report{Interrupted: true}}, Verdict{"stale", "the run was stopped before it had finished", 8}},
		"waiting":             {Outcome{Applied: &applier.Report{Waiting: []applier.Wait{{Resource: "Service[db]", Reason: "db2"}}}}, Verdict{"stale", "Service[db] waits: db2", 8}},
		"noop with changes": {
			Outcome{Applied: &applier.Report{Counts: applier.Counts{Pending: 3}}, AlwaysNoop: true},
			Verdict{"stale", "noop is set, and 3 of its resources would change", 0},
		},
	} {
		if got := Judge(c.Outcome); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestBury(t *testing.T) {
	crash, killed, byHand := Death{Trace: "crash.log"}, Death{Restarts: true}, Death{}
	for name, c := range map[string]struct {
		phase                   Phase
		deaths                  []Death
		refused, insisted, next bool // now, when an operator insists, and the next day
	}{
		"a crash convicts":              {Compiling, []Death{crash}, true, true, true},
		"also in the apply":             {Applying, []Death{crash}, true, true, true},
		"one kill may be a reboot":      {Compiling, []Death{killed}, false, false, false},
		"two are suspicious":            {Compiling, []Death{byHand, byHand}, true, false, false},
		"an apply may be killed twice":  {Applying, []Death{killed, killed}, false, false, false},
		"but not in a loop of restarts": {Applying, []Death{killed, killed, killed}, true, false, false},
		"which a timer does not make":   {Applying, []Death{byHand, byHand, byHand}, false, false, false},
	} {
		s := okOn("aaaa")
		for _, death := range c.deaths {
			s.Attempt = Attempt{Revision: revision("bbbb"), Release: "bbbb", Phase: c.phase}
			if c.phase == Applying {
				s.Adopt(good("bbbb"), true)
			}
			s.Bury(death, noon)
		}
		_, refused := s.Refusal("bbbb", noon, false)
		_, insisted := s.Refusal("bbbb", noon, true)
		_, next := s.Refusal("bbbb", noon.Add(25*time.Hour), false)
		if refused != c.refused || insisted != c.insisted || next != c.next || s.State != "stale" {
			t.Errorf("%s: refused %v, %v and %v, and the host is %s", name, refused, insisted, next, s.State)
		}
		if refused && s.Good.Commit != "aaaa" {
			t.Errorf("%s: the last good commit is %s", name, s.Good.Commit)
		}
	}
}

func TestAHostWithNothingElseKeepsTrying(t *testing.T) {
	var s State
	for range 5 {
		s.Attempt = Attempt{Revision: revision("aaaa"), Release: "aaaa", Phase: Compiling}
		s.Bury(Death{Restarts: true}, noon)
	}
	if r, refused := s.Refusal("aaaa", noon, false); refused {
		t.Error(r)
	}
}

package state

import (
	"cmp"
	"fmt"
	"time"

	"example.com/pullet/daemon/internal/holds"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/release"
	"example.com/pullet/mesh"
)

// Grace is how long a host that has heard of a release, and has changed nothing yet, still counts
// as wanting the one that it is on. Most runs have their verdict by then.
const Grace = 5 * time.Second

// Present is what is known of a host beyond its last run.
type Present struct {
	Now      time.Time
	Interval time.Duration
	Holds    holds.Holds
	Running  bool
	// Unrecorded says why runs cannot be written down, or is empty.
	Unrecorded string
	News       News
}

// News is something that git has shown, and that no run has acted on yet.
type News struct {
	Reason string // empty if there is none
	Commit string // the new tip, if that is the news
	Since  time.Time
}

// StatusOf says how a host stands. It is ok only with proof: a run that was recent, complete
// and recorded, of the release that the host wants now. The caller adds names and problems.
func StatusOf(last State, p Present) api.Status {
	s := api.Status{
		Version: format, State: last.State, Error: last.Error, Since: last.Since,
		WantedCommit: last.Wanted.Commit, WantedRelease: last.WantedRelease,
		AppliedCommit: last.Applied, AppliedRelease: cmp.Or(last.AppliedRelease, last.Applied),
		Environment: last.Wanted.Environment(), Branch: last.Wanted.Branch,
		Held: last.Held, Running: p.Running, Pause: p.Holds.Pause, Pin: p.Holds.Pin, LastRun: last.LastRun,
	}
	switch {
	case p.Holds.Pause != nil:
		s.State, s.Since = mesh.Paused, p.Holds.Pause.Since
	case last.LastRun == nil && s.State != mesh.Failed:
		s.State, s.Error = mesh.Stale, "no run has finished yet"
	case s.State != mesh.Failed && p.Holds.Pin == nil && last.Trials.Trial.Ill() != "":
		s.State, s.Error = mesh.Failed, fmt.Sprintf("on release %s, %s", release.Short(s.AppliedRelease), last.Trials.Trial.Ill())
		s.Since = time.Time{}
	case s.State == mesh.OK:
		if d, found := doubtOf(last, p); found {
			d.apply(&s)
		}
	}
	return s
}

// doubt is a reason why the last run's ok no longer stands.
type doubt struct {
	reason string
	since  time.Time
	// other says that the host wants something else now: this commit and release, where they are known.
	other           bool
	commit, release string
	updating        bool
}

func (d doubt) apply(s *api.Status) {
	s.State, s.Error, s.Since, s.Updating = mesh.Stale, d.reason, d.since, d.updating
	if d.other {
		s.WantedCommit, s.WantedRelease = d.commit, d.release
	}
}

func doubtOf(last State, p Present) (doubt, bool) {
	ended := last.LastRun.Ended()
	due := ended.Add(2*p.Interval + time.Minute)
	overdue := p.Now.After(due)
	pastGrace := func(since time.Time) bool { return p.Now.Sub(since).Abs() >= Grace }
	pin, attempt := p.Holds.Pin, last.Attempt

	switch {
	case pin != nil && !followsPin(last, p.Holds):
		return doubt{reason: "no run has followed the pin yet", since: pin.Since, other: true, commit: pin.Commit, release: pin.Release}, true
	case pin == nil && last.Pin != "":
		return doubt{reason: "no run has followed the end of the pin yet", other: true}, true
	case attempt.Commit != "" && (attempt.Phase == Applying || !p.Running || pastGrace(attempt.Began)):
		return doubt{attempt.unfinished(), attempt.Began, true, attempt.Commit, attempt.Release, p.Running && !overdue}, true
	case last.Good.Commit != last.Applied: // the trace of a killed run, in state that has no attempts
		unfinished := Attempt{Revision: last.Good.Revision()}.unfinished()
		return doubt{reason: unfinished, since: ended, other: true, commit: last.Good.Commit}, true
	case p.Unrecorded != "":
		return doubt{reason: p.Unrecorded, since: ended}, true
	case p.News.Reason != "" && pastGrace(p.News.Since):
		reason := p.News.Reason + ", and no run has followed yet"
		return doubt{reason, p.News.Since, true, cmp.Or(p.News.Commit, last.Wanted.Commit), "", !overdue}, true
	case overdue:
		return doubt{reason: fmt.Sprintf("no run has finished for %s", p.Now.Sub(ended).Truncate(time.Minute)), since: due}, true
	case ended.After(p.Now.Add(time.Minute)):
		return doubt{reason: "the clock went back after the last run", since: p.Now}, true
	}
	return doubt{}, false
}

// followsPin reports whether the last run was made under this pin, or happened to apply what it names.
func followsPin(last State, h holds.Holds) bool {
	applied := cmp.Or(last.AppliedRelease, last.Applied)
	return h.Target() == last.Pin || h.Pin.Branch == "" && release.Matches(applied, h.Target())
}

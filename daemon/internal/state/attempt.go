package state

import (
	"fmt"
	"slices"
	"time"

	"example.com/pullet/gitsync"
	"example.com/pullet/internal/release"
)

// Phase is how far an attempt has got.
type Phase string

// The phases.
const (
	Fetching  Phase = "fetch"
	Compiling Phase = "compile"
	Applying  Phase = "apply"
)

// Attempt is a run of a new release that has begun and not ended. It is on disk before
// each phase begins, so a run that finds one knows that the last was killed, and where.
type Attempt struct {
	gitsync.Revision
	Release string    `json:"release,omitempty"` // empty while it is fetched
	Phase   Phase     `json:"phase"`
	Began   time.Time `json:"began"`
}

func (a Attempt) unfinished() string {
	return fmt.Sprintf("a run of %.12s began, and has not finished", a.Commit)
}

// Rejection is a release that this host holds something against.
type Rejection struct {
	Release string `json:"release"`
	// Reason is empty while it has only been under suspicion.
	Reason string `json:"reason,omitempty"`
	// Deaths counts the attempts in a row that ended with the process, leaving no trace of why.
	Deaths int `json:"deaths,omitempty"`
	// Until is when it may be tried again. Zero is never.
	Until time.Time `json:"until,omitzero"`
	// Failed says that it changed the host and did harm, so the host has failed and is not merely stale.
	Failed bool   `json:"failed,omitempty"`
	Rank   uint64 `json:"rank,omitempty"`
}

// Error makes a Rejection the reason that a host is not on a release.
func (r Rejection) Error() string {
	text := fmt.Sprintf("release %s %s", release.Short(r.Release), r.Reason)
	if !r.Until.IsZero() {
		text += "; it is tried again after " + r.Until.Local().Format("2006-01-02 15:04")
	}
	return text
}

// Refusal finds why a release is not to be tried now. A mere suspicion yields to an operator who insists.
func (s State) Refusal(id string, now time.Time, insist bool) (Rejection, bool) {
	r := s.rejection(id)
	certain := r.Until.IsZero()
	return r, r.Reason != "" && (certain || !insist && now.Before(r.Until))
}

// Refused lists the releases that are not to be tried now.
func (s State) Refused(now time.Time) (ids []string) {
	for _, r := range s.Rejected {
		if _, refused := s.Refusal(r.Release, now, false); refused {
			ids = append(ids, r.Release)
		}
	}
	return ids
}

// RolledBack gives the release that the host went back from, if it has taken no newer one since.
func (s State) RolledBack() (Rejection, bool) {
	for _, r := range slices.Backward(s.Rejected) {
		if r.Failed && r.Rank > s.Good.Rank {
			return r, true
		}
	}
	return Rejection{}, false
}

func (s State) rejection(id string) Rejection {
	for _, r := range s.Rejected {
		if r.Release == id {
			return r
		}
	}
	return Rejection{Release: id}
}

// Forgive forgets what was held against a release.
func (s *State) Forgive(id string) {
	s.Rejected = slices.DeleteFunc(slices.Clone(s.Rejected), func(r Rejection) bool { return r.Release == id })
}

// Reject remembers a release as bad. If it is the last good one, the one before takes its place.
func (s *State) Reject(r Rejection) {
	const remembered = 16
	s.Forgive(r.Release)
	s.Rejected = append(s.Rejected[max(0, len(s.Rejected)-remembered+1):], r)
	if r.Reason != "" && s.Good.ID() == r.Release {
		s.GoBack()
	}
}

// CanGoBack reports whether there is a release to go back to.
func (s State) CanGoBack() bool {
	return s.Previous.Commit != "" && s.Previous.Snapshot != s.Good.Snapshot
}

// GoBack makes the previous release the last good one, if there is one.
func (s *State) GoBack() {
	if !s.CanGoBack() {
		return
	}
	s.Previous.Floor, s.Previous.FloorTime = s.Good.Floor, s.Good.FloorTime
	s.Good, s.Previous = s.Previous, Good{}
}

// Death is how a process ended in the middle of an attempt.
type Death struct {
	// Trace is the file in which the Go runtime reported a crash, or "" if it was killed from outside.
	Trace string
	// Restarts says that the process is started again at once, so that a release which kills it does so without end.
	Restarts bool
}

// Bury settles an attempt that ended with the process.
//
// A crash convicts the release. A kill may be the kernel's, for want of memory, or a reboot
// or an operator's: so it takes several in a row, and the release gets another try later.
func (s *State) Bury(d Death, now time.Time) {
	const firstWait, longestWait = 10 * time.Minute, 24 * time.Hour
	a := s.Attempt
	s.Abandon()
	if a.Release == "" {
		return
	}
	nothingElse := s.Good.Commit == "" || s.Good.ID() == a.Release && !s.CanGoBack()
	if d.Trace != "" && !nothingElse {
		s.Reject(Rejection{Release: a.Release, Reason: "crashed pullet, and is not tried again; the trace is in " + d.Trace})
		return
	}
	r := Rejection{Release: a.Release, Deaths: s.rejection(a.Release).Deaths + 1}
	tolerated := 1
	if a.Phase == Applying {
		tolerated = 2 // an apply is long, and may itself reboot the host
	}
	// Going back would undo half of an apply, which is worth it only to end a loop of restarts.
	harmless := a.Phase == Applying && !d.Restarts
	if r.Deaths > tolerated && !harmless && !nothingElse {
		r.Reason = fmt.Sprintf("got pullet killed %d times in a row in its %s, perhaps for want of memory", r.Deaths, a.Phase)
		r.Until = now.Add(min(firstWait<<min(2*(r.Deaths-tolerated-1), 10), longestWait))
	}
	s.Reject(r)
}

// Abandon ends an attempt that has no verdict. The host knows of a release that it is not on.
func (s *State) Abandon() {
	a := s.Attempt
	if a.Commit == "" {
		return
	}
	s.Doubt(a.unfinished(), a.Began)
	s.Wanted, s.WantedRelease, s.Attempt = a.Revision, a.Release, Attempt{}
}

// survive ends an attempt that the process lived through, which clears its release of suspicion.
func (s *State) survive() {
	if s.rejection(s.Attempt.Release).Deaths > 0 {
		s.Forgive(s.Attempt.Release)
	}
	s.Attempt = Attempt{}
}

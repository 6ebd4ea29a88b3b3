// Package state is what a host remembers of its runs, and what follows from that: the
// verdict on a run, the host's status, and which releases it will not try again.
//
// Store and Mark use the disk. Everything else is a pure function.
package state

import (
	"cmp"
	"time"

	"example.com/pullet/daemon/internal/trial"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/release"
	"example.com/pullet/mesh"
)

const format = 1

// State is what a host remembers of its last real run. Its slices and pointers are shared
// between copies, so a change replaces them and never writes into them.
type State struct {
	Version int    `json:"version"`
	Repo    string `json:"repo"`
	// Certname is the name that the host last went by. run.Certname reads it.
	Certname string `json:"certname,omitempty"`

	State          string           `json:"state"`
	Error          string           `json:"error,omitempty"`
	Since          time.Time        `json:"since,omitzero"`
	Wanted         gitsync.Revision `json:"wanted"`
	WantedRelease  string           `json:"wanted_release,omitempty"` // empty until its modules are known
	Applied        string           `json:"applied_commit"`
	AppliedRelease string           `json:"applied_release,omitempty"`
	// Sighted is when git was seen to be at Tip: first by a daemon, last by a timer. See release.Release.Tip.
	Tip     string       `json:"tip,omitempty"`
	Sighted time.Time    `json:"sighted,omitzero"`
	Held    bool         `json:"held,omitempty"`
	Pin     string       `json:"pin,omitempty"` // what the run was pinned to
	LastRun *api.Summary `json:"last_run,omitempty"`

	Good Good `json:"good,omitzero"`
	// Previous is the last release before Good with which the host was well.
	Previous Good        `json:"previous,omitzero"`
	Attempt  Attempt     `json:"attempt,omitzero"`
	Rejected []Rejection `json:"rejected,omitempty"`

	// These matter only to a rollout.
	Trials        trial.Record `json:"trials,omitzero"`
	WantedContent string       `json:"wanted_content,omitempty"`
	Broken        string       `json:"broken,omitempty"` // the release that the last run could not compile

	Deployed    string `json:"deployed,omitempty"` // the wanted release's snapshot, good or not
	Policy      string `json:"policy_commit,omitempty"`
	PolicyError string `json:"policy_error,omitempty"`
}

// Good is a release that compiled, validated and had no cycle on this host.
type Good struct {
	release.Release
	Snapshot string    `json:"snapshot"`
	Time     time.Time `json:"commit_time"`
	Subject  string    `json:"subject,omitempty"`
	Author   string    `json:"author,omitempty"`
	// Sound says that the host has been well with it, so that it is worth going back to.
	Sound bool `json:"sound,omitempty"`
	// Floor is the newest commit that was taken without a pin. Signed tips may not go back past it.
	Floor     gitsync.Revision `json:"floor,omitzero"`
	FloorTime time.Time        `json:"floor_time,omitzero"`
}

// Revision is the release less its modules.
func (g Good) Revision() gitsync.Revision {
	return gitsync.Revision{Branch: g.Branch, Commit: g.Commit}
}

// Adopt makes a release the last good one. With raiseFloor, it was taken from the branch and not by a pin.
func (s *State) Adopt(next Good, raiseFloor bool) {
	last := s.Good
	next.Floor, next.FloorTime = last.Floor, last.FloorTime
	if raiseFloor {
		next.Floor, next.FloorTime = next.Revision(), next.Time
	}
	// State from before soundness was recorded has only its verdict to go by.
	last.Sound = last.Sound || s.AppliedRelease == "" && s.State == mesh.OK && s.Applied == last.Commit
	if next.Snapshot == last.Snapshot {
		next.Sound, next.Rank = last.Sound, cmp.Or(next.Rank, last.Rank)
	} else if last.Sound {
		s.Previous = last
	}
	s.Good = next
}

// SetTrials records how the last good release is faring. One that has had a setback is nothing to go back to.
func (s *State) SetTrials(r trial.Record) {
	s.Trials = r
	if t := r.Trial; t.Content == s.Good.Content() {
		s.Good.Sound = t.Passed || t.Healthy && t.Setback == "" || t.Founding && s.Good.Sound
	}
}

// Enter puts the host in a state. Since moves only if that is another one.
func (s *State) Enter(state, reason string, at time.Time) {
	if s.State != state {
		s.Since = at
	}
	s.State, s.Error = state, reason
}

// Doubt ends an ok. A host that is not ok keeps the reason that it has.
func (s *State) Doubt(reason string, at time.Time) {
	if s.State == mesh.OK {
		s.Enter(mesh.Stale, reason, at)
	}
}

// Finished is what a real run leaves behind.
type Finished struct {
	Summary       api.Summary
	Wanted        gitsync.Revision
	WantedRelease string
	WantedContent string
	Broken        string
	Tip           string
	Deployed      string
	Pin           string
	Held          bool
	// Sighted is when it asked git, if git answered.
	Sighted time.Time
	Timer   bool
}

// Finish records a run.
func (s *State) Finish(f Finished) {
	r := f.Summary
	s.Enter(r.State, r.Error, r.Started)
	// A daemon's time stays put, or each run would publish a new status.
	moved := f.Wanted != s.Wanted || f.Tip != s.Tip || s.Sighted.IsZero()
	if !f.Sighted.IsZero() && (f.Timer || moved) {
		s.Sighted, s.Tip = f.Sighted.UTC(), f.Tip
	}
	s.Wanted, s.WantedRelease, s.Held, s.Pin = f.Wanted, f.WantedRelease, f.Held, f.Pin
	s.WantedContent, s.Broken = f.WantedContent, f.Broken
	if r.Commit != "" {
		s.Applied, s.AppliedRelease = r.Commit, r.Release
	}
	s.Deployed = cmp.Or(f.Deployed, s.Deployed)
	s.LastRun = &r
	s.survive()
}

package daemon

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"example.com/pullet/gitsync"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh"
)

const (
	format = 1 // of the state files, the control socket and --json

	stateFile   = "state.json"
	journalFile = "refreshes.json"
)

// state is what a host remembers of its last real run.
type state struct {
	Version int    `json:"version"`
	Repo    string `json:"repo"`

	State   string           `json:"state"`
	Error   string           `json:"error,omitempty"`
	Since   time.Time        `json:"since,omitzero"`
	Wanted  gitsync.Revision `json:"wanted"`
	Applied string           `json:"applied_commit"`
	Held    bool             `json:"held,omitempty"`
	Pin     string           `json:"pin,omitempty"` // the branch or commit that the run was pinned to
	LastRun *Summary         `json:"last_run,omitempty"`

	Good        good   `json:"good,omitzero"`
	Deployed    string `json:"deployed,omitempty"` // the wanted commit's snapshot, good or not
	Policy      string `json:"policy_commit,omitempty"`
	PolicyError string `json:"policy_error,omitempty"`
}

// good is the last commit that compiled, validated and had no cycle on this host.
type good struct {
	gitsync.Revision
	Snapshot string    `json:"snapshot"`
	Time     time.Time `json:"commit_time"`
	// Floor is the newest commit that was taken without a pin. Signed tips may not go back past it.
	Floor     gitsync.Revision `json:"floor,omitzero"`
	FloorTime time.Time        `json:"floor_time,omitzero"`
}

func (a *agent) load() error {
	var s state
	switch err := atomicfile.ReadJSON(a.path(stateFile), format, &s); {
	case errors.Is(err, atomicfile.ErrNewer):
		return err
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; try again as root", err)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		a.base.Printf(diag.Warning, "Setting the state aside and starting afresh: %v", err)
		_ = os.Rename(a.path(stateFile), a.path(stateFile+".damaged")) // if it stays, the next save replaces it
		s = state{}
	}
	if a.source != nil && s.Repo != a.source.String() {
		s = state{Repo: a.source.String()} // another repo's code is nothing to fall back on
	}
	// A commit is recorded as good before it is applied, so this is the trace of a run that was killed, or is under way.
	if s.State == mesh.OK && s.Good.Commit != s.Applied {
		s.State, s.Since, s.Wanted = mesh.Stale, time.Time{}, s.Good.Revision
		s.Error = fmt.Sprintf("a run of %.12s began, and has not finished", s.Good.Commit)
		if s.LastRun != nil {
			s.Since = s.LastRun.Ended()
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.state = s
	return nil
}

// fail records that a run could not even begin.
func (s *state) fail(err error) {
	if s.State != mesh.Failed {
		s.Since = time.Now()
	}
	s.State, s.Error, s.Held = mesh.Failed, err.Error(), false
}

// current returns a copy of the state.
func (a *agent) current() state {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.state
}

// update changes the state and saves it. A disk that refuses is a problem to report, not a reason to stop enforcing.
func (a *agent) update(change func(*state)) {
	a.mu.Lock()
	before := a.state
	change(&a.state)
	a.state.Version = format
	after, unsaved := a.state, a.problems[aboutState] != ""
	a.mu.Unlock()
	if after == before && !unsaved {
		return
	}
	err := atomicfile.WriteJSON(a.path(stateFile), after)
	if err != nil {
		err = fmt.Errorf("the state cannot be saved: %w", err)
	}
	a.problem(aboutState, err)
}

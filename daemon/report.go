package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/mesh"
)

// Summary is one line of a host's history.
type Summary struct {
	ID      int       `json:"id"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Trigger string    `json:"trigger"`
	// Repeats counts the runs just before it that also changed nothing, and that it stands for.
	Repeats      int    `json:"repeats,omitempty"`
	Environment  string `json:"environment"`
	Commit       string `json:"commit"` // the one applied, if any
	WantedCommit string `json:"wanted_commit"`
	State        string `json:"state"`
	Error        string `json:"error,omitempty"`
	// ExitCode is 2 for changes plus 4 for failures plus 8 when stale, or 1 if nothing could be applied.
	ExitCode int            `json:"exit_code"`
	Noop     bool           `json:"noop,omitempty"`
	OneOff   bool           `json:"one_off,omitempty"` // it left the host's status alone
	Counts   applier.Counts `json:"counts"`
}

// Ended is when the run finished.
func (s *Summary) Ended() time.Time {
	return s.Started.Add(time.Duration(s.Seconds * float64(time.Second)))
}

// Report is all that is kept of one run. It holds no secret.
type Report struct {
	Version int `json:"version"`
	Summary
	Timings   map[string]float64       `json:"timings"`                // seconds by phase
	Types     map[string]float64       `json:"type_timings,omitempty"` // seconds of the apply, by resource type
	Resources []applier.ResourceReport `json:"resources"`
	Warnings  []string                 `json:"warnings,omitempty"`
	// Truncated says that diffs, or then resources, were left out to bound the report's size.
	Truncated bool `json:"truncated,omitempty"`
}

// Change is the run that last changed a resource.
type Change struct {
	Run    int       `json:"run"`
	Time   time.Time `json:"time"`
	Commit string    `json:"commit"`
}

const (
	maxReport   = 512 << 10
	maxMessage  = 4 << 10
	maxWarnings = 50
)

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%.*s…", limit, text)
}

// bound cuts a report to about maxReport. Failures are kept before changes, and changes before diffs.
func (r *Report) bound() {
	room := maxReport
	size := func(res applier.ResourceReport) int {
		n := 200 + len(res.Resource) + len(res.Path) + len(res.File)
		for i := range res.Events {
			res.Events[i].Message = clip(res.Events[i].Message, maxMessage)
			n += 100 + len(res.Events[i].Message)
		}
		return n
	}
	keep := make([]bool, len(r.Resources))
	for _, failed := range []bool{true, false} {
		for i, res := range r.Resources {
			if res.Failed == failed && size(res) <= room {
				keep[i], room = true, room-size(res)
			}
		}
	}
	kept := []applier.ResourceReport{}
	for i, res := range r.Resources {
		if !keep[i] {
			r.Truncated = true
			continue
		}
		for j, event := range res.Events {
			if len(event.Diff) > room {
				res.Events[j].Diff, r.Truncated = "", true
			}
			room -= len(res.Events[j].Diff)
		}
		kept = append(kept, res)
	}
	r.Resources = kept
}

// file stores a report and gives it its ID. A run that did nothing new replaces
// its like, so that a quiet week does not push the last change out of the history.
func (a *agent) file(r *Report) {
	var changed []string
	for _, res := range r.Resources {
		if res.Changed || res.Refreshed {
			changed = append(changed, res.Resource)
		}
	}
	r.bound()
	var last Report
	id := a.reports.Newest()
	r.ID = id + 1
	if a.reports.Read(id, &last) == nil && last.quiet() && r.quiet() && last.outcome() == r.outcome() {
		r.ID, r.Repeats = id, last.Repeats+1
	}
	err := a.reports.Write(r.ID, r)
	if len(changed) > 0 {
		err = errors.Join(err, a.noteChanges(changed, Change{r.ID, r.Started, r.Commit}))
	}
	if err != nil {
		err = fmt.Errorf("reports cannot be saved: %w", err)
	}
	a.problem(aboutReports, err)
}

func (s *Summary) quiet() bool { return s.Counts.Changed+s.Counts.Refreshed == 0 && !s.OneOff }

func (s *Summary) outcome() Summary {
	return Summary{Environment: s.Environment, Commit: s.Commit, WantedCommit: s.WantedCommit, State: s.State, Error: s.Error, Counts: s.Counts}
}

func (a *agent) history(_ context.Context, limit int) ([]Summary, error) {
	ids, err := a.reports.IDs()
	runs := []Summary{}
	for i := len(ids) - 1; i >= 0 && (limit <= 0 || len(runs) < limit); i-- {
		s := Summary{ID: ids[i]}
		if err := a.reports.Read(ids[i], &s); err != nil {
			s.State, s.Error = mesh.Failed, err.Error()
		}
		runs = append(runs, s)
	}
	return runs, err
}

func (a *agent) report(_ context.Context, id int) (r Report, err error) {
	if id == 0 {
		id = a.reports.Newest()
	}
	err = a.reports.Read(id, &r)
	return r, err
}

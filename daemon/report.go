package daemon

import (
	"context"
	"errors"
	"fmt"

	"example.com/pullet/applier"
	"example.com/pullet/mesh"
)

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
func bound(r *Report) {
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
	bound(r)
	var last Report
	id := a.reports.Newest()
	r.ID = id + 1
	if a.reports.Read(id, &last) == nil && quiet(&last.Summary) && quiet(&r.Summary) && outcome(&last.Summary) == outcome(&r.Summary) {
		r.ID, r.Repeats = id, last.Repeats+1
	}
	err := a.reports.Write(r.ID, r)
	if len(changed) > 0 {
		err = errors.Join(err, a.noteChanges(changed, Change{Run: r.ID, Time: r.Started, Commit: r.Commit}))
	}
	if err != nil {
		err = fmt.Errorf("reports cannot be saved: %w", err)
	}
	a.problem(aboutReports, err)
}

func quiet(s *Summary) bool { return s.Counts.Changed+s.Counts.Refreshed == 0 && !s.OneOff }

func outcome(s *Summary) Summary {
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

package history

import (
	"errors"
	"fmt"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/mesh"
)

// The limits of a report.
const (
	maxReport  = 512 << 10
	MaxMessage = 4 << 10
)

// Clip cuts text that is longer than limit.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return fmt.Sprintf("%.*s…", limit, text)
}

// Changed lists the resources that a run changed or refreshed.
func Changed(resources []applier.ResourceReport) (changed []string) {
	for _, res := range resources {
		if res.Changed || res.Refreshed {
			changed = append(changed, res.Resource)
		}
	}
	return changed
}

// Save stores a report and gives it its ID. A run that did nothing new replaces
// its like, so that a quiet week does not push the last change out of the history.
func (s Store) Save(r *api.Report) error {
	changed := Changed(r.Resources)
	bound(r)
	newest := s.newest()
	r.ID = newest + 1
	var last api.Summary
	if s.read(newest, &last) == nil && repeats(last, r.Summary) {
		r.ID, r.Repeats = newest, last.Repeats+1
	}
	err := s.write(r.ID, r)
	if len(changed) > 0 {
		err = errors.Join(err, s.noteChanges(changed, api.LastChange{Run: r.ID, Time: r.Started, Commit: r.Commit}))
	}
	if err != nil {
		return fmt.Errorf("reports cannot be saved: %w", err)
	}
	return nil
}

// repeats reports whether two runs both changed nothing, and came out the same. An order always keeps its own line.
func repeats(last, next api.Summary) bool {
	quiet := func(s api.Summary) bool {
		return s.Counts.Changed+s.Counts.Refreshed == 0 && !s.OneOff && !s.Partial && s.By == ""
	}
	outcome := func(s api.Summary) api.Summary {
		return api.Summary{
			Environment: s.Environment, Commit: s.Commit, Release: s.Release, WantedCommit: s.WantedCommit,
			State: s.State, Error: s.Error, Counts: s.Counts,
		}
	}
	return quiet(last) && quiet(next) && outcome(last) == outcome(next)
}

// bound cuts a report to about maxReport. Failures are kept before changes, and changes before diffs.
func bound(r *api.Report) {
	room := maxReport
	keep := make([]bool, len(r.Resources))
	for _, failed := range []bool{true, false} {
		for i, res := range r.Resources {
			if res.Failed != failed {
				continue
			}
			size := clipMessages(res)
			if size <= room {
				keep[i] = true
				room -= size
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

// clipMessages returns about how many bytes the resource then takes, less its diffs.
func clipMessages(res applier.ResourceReport) int {
	size := 200 + len(res.Resource) + len(res.Path) + len(res.File)
	for i := range res.Events {
		event := &res.Events[i]
		event.Message = Clip(event.Message, MaxMessage)
		size += 100 + len(event.Message) + len(event.Output)
	}
	return size
}

// Runs lists at most limit runs, or with 0 all, newest first. A damaged report is listed as a failure.
func (s Store) Runs(limit int) ([]api.Summary, error) {
	ids, err := s.ids()
	runs := []api.Summary{}
	for i := len(ids) - 1; i >= 0 && (limit <= 0 || len(runs) < limit); i-- {
		run := api.Summary{ID: ids[i]}
		if err := s.read(ids[i], &run); err != nil {
			run.State, run.Error = mesh.Failed, err.Error()
		}
		runs = append(runs, run)
	}
	return runs, err
}

// Report loads one run's report, or with 0 the newest.
func (s Store) Report(id int) (api.Report, error) {
	if id == 0 {
		id = s.newest()
	}
	var r api.Report
	err := s.read(id, &r)
	return r, err
}

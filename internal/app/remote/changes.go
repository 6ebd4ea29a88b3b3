package remote

import (
	"context"
	"slices"
	"strings"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/api"
)

// mostChanges bounds an answer. A host's first run alone can change more.
const mostChanges = 2000

// changes lists what the runs of the last while changed.
func (s *Server) changes(ctx context.Context, window time.Duration) (api.ChangeLog, error) {
	log := api.ChangeLog{Changes: []api.ResourceChange{}}
	runs, err := api.History.Call(ctx, s.Routes, 0)
	if err != nil {
		return log, err
	}
	since := time.Now().Add(-window)
	for i, summary := range runs {
		if summary.Ended().Before(since) {
			return log, nil
		}
		if summary.Counts.Changed+summary.Counts.Refreshed == 0 {
			continue
		}
		report, err := api.GetReport.Call(ctx, s.Routes, summary.ID)
		if err != nil || report.Truncated { // a run may have just pushed it out
			log.Truncated = true
		}
		for _, resource := range report.Resources {
			if !resource.Changed && !resource.Refreshed {
				continue
			}
			if len(log.Changes) == mostChanges {
				log.Truncated = true
				return log, nil
			}
			change := api.ResourceChange{
				Run: report.ID, Time: report.Started, Commit: report.Commit, Resource: clip(resource.Resource, 500),
				Cause: causeOf(&report, resource, runs[i+1:]), Message: describeEvents(resource.Events),
			}
			if change.Cause == api.CauseCommit {
				change.Subject = clip(report.Subject, 120)
			}
			log.Changes = append(log.Changes, change)
		}
	}
	// Every run that is kept lies within the window, so any before them did too, for all that is known.
	log.Truncated = log.Truncated || len(runs) > 0 && runs[len(runs)-1].ID > 1
	return log, nil
}

// causeOf says why a resource changed. A report that does not tell is judged by whether its run had a new commit.
func causeOf(report *api.Report, resource applier.ResourceReport, earlier []api.Summary) string {
	if cause, known := report.Causes[resource.Resource]; known {
		return cause
	}
	previous := slices.IndexFunc(earlier, func(run api.Summary) bool { return run.Commit != "" && !run.Noop })
	newCommit := previous < 0 || earlier[previous].Commit != report.Commit
	if newCommit && !report.Partial {
		return api.CauseCommit
	}
	return api.CauseDrift
}

func describeEvents(events []applier.Event) string {
	var parts []string
	for _, event := range events {
		if event.Status == applier.StatusSuccess {
			parts = append(parts, api.ShortenDigests(event.Message))
		}
	}
	return clip(strings.Join(parts, "; "), 300)
}

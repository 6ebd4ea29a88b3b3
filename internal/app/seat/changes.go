package seat

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/mesh"
)

// FleetChanges is what changed across the fleet.
type FleetChanges struct {
	Version int           `json:"version"`
	Since   time.Time     `json:"since"`
	Changes []ChangeGroup `json:"changes"` // the latest first
	api.Coverage
	// Truncated names the hosts whose history does not reach back so far.
	Truncated []string `json:"truncated,omitempty"`
}

// ChangeGroup is one resource, changed for one reason, on any number of hosts.
type ChangeGroup struct {
	Resource string        `json:"resource"`
	Cause    string        `json:"cause"`
	Commit   string        `json:"commit,omitempty"`  // if that is the cause
	Subject  string        `json:"subject,omitempty"` // of that commit
	Message  string        `json:"message"`           // of the latest change
	First    time.Time     `json:"first"`
	Last     time.Time     `json:"last"`
	Hosts    []ChangedHost `json:"hosts"`
}

// ChangedHost is one host's part in a ChangeGroup.
type ChangedHost struct {
	Name  string    `json:"name"`
	Run   int       `json:"run"` // the latest
	Time  time.Time `json:"time"`
	Times int       `json:"times"`
}

// Changes asks hosts what they changed in the last while.
func (s *Seat) Changes(ctx context.Context, hosts []string, window time.Duration) (FleetChanges, error) {
	since := time.Now().Add(-window).UTC().Truncate(time.Second)
	answers, err := s.askAsOperator(ctx, hosts, api.GetChanges.Name, window)
	if err != nil {
		return FleetChanges{}, err
	}
	changes := groupChanges(answers)
	changes.Since = since
	return changes, nil
}

func groupChanges(answers []api.Answer) FleetChanges {
	all := FleetChanges{Version: 1, Changes: []ChangeGroup{}, Coverage: api.Coverage{Hosts: len(answers), Unanswered: []mesh.Unanswered{}}}
	type groupKey struct{ resource, cause, commit string }
	places := map[groupKey]int{}
	for _, answer := range answers {
		var log api.ChangeLog
		if answer.Error == "" && json.Unmarshal(answer.Body, &log) != nil {
			answer.Error = "its answer cannot be read"
		}
		if answer.Error != "" {
			all.Unanswered = append(all.Unanswered, mesh.Unanswered{Name: answer.Host, Reason: answer.Error})
			continue
		}
		if log.Truncated {
			all.Truncated = append(all.Truncated, answer.Host)
		}
		for _, change := range log.Changes {
			key := groupKey{resource: change.Resource, cause: change.Cause}
			if change.Cause == api.CauseCommit {
				key.commit = change.Commit
			}
			place, known := places[key]
			if !known {
				place = len(all.Changes)
				places[key] = place
				all.Changes = append(all.Changes, ChangeGroup{Resource: key.resource, Cause: key.cause, Commit: key.commit, Subject: change.Subject, First: change.Time})
			}
			all.Changes[place].add(answer.Host, change)
		}
	}
	slices.SortStableFunc(all.Changes, func(a, b ChangeGroup) int {
		return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.Resource, b.Resource))
	})
	all.Complete = len(all.Unanswered) == 0 && len(all.Truncated) == 0
	return all
}

// add takes each host's changes in one go, the newest first.
func (g *ChangeGroup) add(host string, change api.ResourceChange) {
	if change.Time.Before(g.First) {
		g.First = change.Time
	}
	if change.Time.After(g.Last) {
		g.Last = change.Time
		g.Message = change.Message
	}
	last := len(g.Hosts) - 1
	if last >= 0 && g.Hosts[last].Name == host {
		g.Hosts[last].Times++
		return
	}
	g.Hosts = append(g.Hosts, ChangedHost{Name: host, Run: change.Run, Time: change.Time, Times: 1})
}

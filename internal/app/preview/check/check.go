// Package check finds what is wrong with a control repo before any host does.
package check

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// Report is the outcome of a check.
type Report struct {
	Version  int             `json:"version"`
	Hosts    int             `json:"hosts"`
	Passed   int             `json:"passed"`
	MadeUp   bool            `json:"made_up"`
	Findings []fleet.Finding `json:"findings"`
	// Skipped counts the hosts that were not compiled, since nothing that they read has changed since they passed.
	Skipped int `json:"skipped,omitempty"`
	// RubyTypes gives the hosts whose catalog needs the Ruby worker, by type. Those resources are not validated.
	RubyTypes map[string][]string `json:"ruby_types,omitempty"`
	// Notes say what the check went without.
	Notes []string `json:"notes,omitempty"`
}

// doubts is what one examination adds to a Report.
type doubts struct {
	findings []fleet.Finding
	notes    []string
}

// Run compiles and validates every host, but for those that memory, which may be nil, knows
// to pass. Its error is for a check that could not be made.
func Run(ctx context.Context, t *fleet.Tree, roster fleet.Roster, memory *fleet.Memory) (Report, error) {
	var tally fleet.Tally
	court := fleet.Judge[verdict]{Memory: memory, Decide: func(c *fleet.Compiled) (verdict, bool) {
		v := judge(ctx, c)
		return v, v.errors == nil
	}}
	judged := map[*fleet.Host]fleet.Judged[verdict]{}
	for _, hosts := range roster.Fleets {
		results, err := court.Settle(ctx, t, hosts)
		if ctx.Err() != nil {
			return Report{}, context.Cause(ctx)
		} else if err != nil {
			tally.Add(nil, t.Paths().Findings(fleet.Error, "exports", err)...)
		}
		for i, h := range hosts {
			judged[h] = results[i]
		}
	}

	report := Report{Version: fleet.Format, MadeUp: roster.MadeUp(), RubyTypes: map[string][]string{}, Notes: t.StandIns()}
	texts := sources{t, map[string]*diag.Source{}}
	data, read, outside, turns := newData(texts), newFactUse(texts), borrowed{}, t.NewTurnUse()
	deferred := deferredRuby{}
	inventory := map[string]mesh.Publication{}
	works := func(h *fleet.Host) bool { return judged[h].Verdict.errors == nil }
	complete := true
	unchecked := map[string]bool{}
	for _, h := range roster.Hosts() {
		v := judged[h].Verdict
		inventory[h.Name] = judged[h].Inventory
		turns.Add(h, v.Turns)
		outside.add(v.Borrowed)
		read.add(h, v.Facts)
		deferred.add(v.Deferred)
		data.add(v)
		report.Hosts++
		if judged[h].Skipped {
			report.Skipped++
		}
		switch {
		case works(h):
			report.Passed++
		case roster.MadeUp() && roster.Excused(h, works):
			tally.Add(h, fleet.Excuse(v.errors)...)
			continue
		default:
			complete = false
		}
		tally.Add(h, v.errors...)
		tally.Add(h, read.withoutCustom(texts.findings(v.Warnings))...)
		for _, typ := range v.Unchecked {
			unchecked[typ] = true
		}
		for _, typ := range v.RubyTypes {
			report.RubyTypes[typ] = append(report.RubyTypes[typ], h.Label())
		}
	}
	if len(report.RubyTypes) > 0 {
		report.Notes = append(report.Notes, "Only a host can validate the values of types that need the Ruby worker: "+strings.Join(slices.Sorted(maps.Keys(report.RubyTypes)), ", "))
	}
	if len(unchecked) > 0 {
		report.Notes = append(report.Notes, "The validation of these types could not finish on this machine, so only a host can tell whether their values are valid: "+
			strings.Join(slices.Sorted(maps.Keys(unchecked)), ", "))
	}
	report.Notes = append(report.Notes, outside.notes()...)
	report.Notes = append(report.Notes, absentMounts(t, roster)...)
	report.Notes = slices.Concat(report.Notes, read.notes(report.MadeUp), read.needsRuby(), read.mayLackLibrary(), read.neverSet(), t.EmptySubmodules())
	for _, d := range []doubts{savedFacts(t, roster), datadirs(t), modulepath(t), manifest(t), undeployed(ctx, t)} {
		tally.Add(nil, d.findings...)
		report.Notes = append(report.Notes, d.notes...)
	}
	emptyWaves := t.EmptyWaves(slices.Collect(maps.Values(inventory)))
	if !report.MadeUp {
		tally.Add(nil, emptyWaves...)
	} else if len(emptyWaves) > 0 {
		report.Notes = append(report.Notes, "A wave of the rollout matches no host that was made up; give --facts-dir to see whether it has a real one")
	}
	idleTurns := turns.Idle(slices.Collect(maps.Values(inventory)))
	if !report.MadeUp {
		tally.Add(nil, idleTurns...)
	} else if len(idleTurns) > 0 {
		report.Notes = append(report.Notes, "A turn protects nothing on the hosts that were made up; give --facts-dir to see whether it does on real ones")
	}
	tally.Add(nil, read.refused(ctx)...)
	tally.Add(nil, read.ofCloud()...)
	tally.Add(nil, deferred.refused(ctx, texts)...)
	tally.Add(nil, read.withoutCustom(data.unseenLegacyFacts(roster, tally.List()))...)
	tally.Add(nil, noManifest(t, roster)...)
	tally.Add(nil, data.outOfReach()...)
	if complete {
		tally.Add(nil, data.unusableHierarchy()...)
	}
	tally.Add(nil, roster.Unmatched...)
	tally.Add(nil, data.unread(complete, roster.MadeUp())...)
	unpinned, err := gitsync.Unpinned(ctx, t.Dir)
	for _, problem := range unpinned {
		tally.Add(nil, t.Paths().Findings(fleet.Warning, "unpinned-module", problem)...)
	}
	report.Findings = tally.List()
	return report, err
}

// Refused is the report on a repo that could not even be opened. It is false unless err points into the repo.
func Refused(err error) (Report, bool) {
	problem, ok := errors.AsType[*diag.Error](err)
	if !ok || !problem.At.Known() {
		return Report{}, false
	}
	return Report{Version: fleet.Format, Findings: fleet.Paths{Dir: "\x00"}.Findings(fleet.Error, "repo", problem)}, true
}

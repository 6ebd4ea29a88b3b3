// Package check finds what is wrong with a control repo before any host does.
package check

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/compiler"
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
	// RubyTypes gives the hosts whose catalog needs the Ruby worker, by type. Those resources are not validated.
	RubyTypes map[string][]string `json:"ruby_types,omitempty"`
	// Notes say what the check went without.
	Notes []string `json:"notes,omitempty"`
}

// verdict is what is kept of one host.
type verdict struct {
	errors, warnings []fleet.Finding
	rubyTypes        []string
}

// Run compiles and validates every host. Its error is for a check that could not be made.
func Run(ctx context.Context, t *fleet.Tree, roster fleet.Roster) (Report, error) {
	var mu sync.Mutex
	var tally fleet.Tally
	verdicts, data := map[*fleet.Host]verdict{}, newData(t)
	read, outside := factsRead{}, borrowed{}
	inventory := map[string]mesh.Publication{}
	turns := t.NewTurnUse()
	for _, hosts := range roster.Fleets {
		err := t.Settle(ctx, hosts, true, func(c *fleet.Compiled) {
			v := judge(ctx, c)
			mu.Lock()
			defer mu.Unlock()
			verdicts[c.Host] = v
			inventory[c.Host.Name] = c.Inventory()
			turns.Add(c)
			if c.Err == nil {
				outside.add(c)
				read.add(c.Result.FactsRead())
				data.add(c.Result.Hiera())
			}
		})
		if ctx.Err() != nil {
			return Report{}, err
		} else if err != nil {
			tally.Add(nil, t.Paths().Findings(fleet.Error, "exports", err)...)
		}
	}

	report := Report{Version: fleet.Format, MadeUp: roster.MadeUp(), RubyTypes: map[string][]string{}, Notes: t.StandIns()}
	works := func(h *fleet.Host) bool { v, visited := verdicts[h]; return visited && v.errors == nil }
	complete := true
	for _, h := range roster.Hosts() {
		v := verdicts[h]
		switch report.Hosts++; {
		case works(h):
			report.Passed++
		case roster.MadeUp() && roster.Excused(h, works):
			v = verdict{warnings: fleet.Excuse(v.errors)}
		default:
			complete = false
		}
		tally.Add(h, v.errors...)
		tally.Add(h, v.warnings...)
		for _, typ := range v.rubyTypes {
			report.RubyTypes[typ] = append(report.RubyTypes[typ], h.Label())
		}
	}
	if len(report.RubyTypes) > 0 {
		report.Notes = append(report.Notes, "Only a host can validate the values of types that need the Ruby worker: "+strings.Join(slices.Sorted(maps.Keys(report.RubyTypes)), ", "))
	}
	report.Notes = append(report.Notes, outside.notes()...)
	refused, absent := read.unverified(ctx, t)
	if report.MadeUp && len(absent) > 0 {
		report.Notes = append(report.Notes, "Made-up hosts lack these facts, which the code reads; give --facts-dir to see what it does with them: "+strings.Join(absent, ", "))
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
	tally.Add(nil, refused...)
	tally.Add(nil, noManifest(t, roster)...)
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

func judge(ctx context.Context, c *fleet.Compiled) (v verdict) {
	transaction, err := c.Prepare()
	if err == nil {
		v.rubyTypes = transaction.RubyTypes()
		_, err = transaction.Assemble(ctx)
	}
	if err != nil {
		v.errors = c.Failure(err)
	}
	paths := c.Tree.Paths()
	for _, e := range c.Warnings {
		if !worthTelling(c.Tree, e) {
			continue
		}
		problem := diag.Error{Message: e.Message, At: e.At}
		if e.Detail != nil {
			problem.Hint = e.Detail.Hint
		}
		v.warnings = append(v.warnings, paths.Findings(fleet.Warning, e.Code, &problem)...)
	}
	if c.Err != nil {
		return v
	}
	for _, k := range c.Result.Hiera().Knockouts {
		problem := diag.Errorf(k.At, "The knockout '%s' in %s removes nothing", k.Item, k.Key)
		problem.Hint = "No lower level of the hierarchy gives that item."
		v.warnings = append(v.warnings, paths.Findings(fleet.Warning, "idle-knockout", problem)...)
	}
	return v
}

// worthTelling leaves out mere style in other people's modules, which the repo's owner cannot mend.
func worthTelling(t *fleet.Tree, e diag.Entry) bool {
	return t.Owns(e.At.File()) || e.Code == compiler.CodeDeferred || e.Code == compiler.CodeExport || e.Code == compiler.CodeKept || e.Code == compiler.CodeServerOnly ||

		e.Code == compiler.CodeNoExtensions || e.Code == compiler.CodeFalseString || e.Code == compiler.CodeLegacyFact
}

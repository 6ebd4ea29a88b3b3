package daemon

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/daemon/internal/history"
	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/daemon/internal/trial"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/release"
	"example.com/pullet/internal/sys/proc"
	"example.com/pullet/mesh"
)

// This file puts the release that a host is on to its trial: see package trial for the rules.

const healthLimit = 30 * time.Second

// terms says what the rollout asks of the host now. A host that is pinned, or changes nothing, proves nothing.
func (a *agent) terms() release.Terms {
	node := a.joined()
	if node == nil || a.config.Noop || a.holds.Read(time.Now()).Pin != nil {
		return release.Terms{}
	}
	return node.RolloutTerms(a.state.Get().Good.Release)
}

// lookAtHealth runs the health command, if there is one.
func (a *agent) lookAtHealth(ctx context.Context, command string) trial.Look {
	sick := ""
	if command != "" {
		sick = a.checkHealth(ctx, command)
	}
	look := a.glance()
	look.Sick = sick
	return look
}

// glance reads the clock. A daemon looks every few seconds, and a timer at each run.
func (a *agent) glance() trial.Look {
	if a.mode == mesh.Daemon {
		return trial.Look{At: trial.Now(), Gap: 2 * healthLimit}
	}
	return trial.Look{At: trial.Now(), Gap: 2*a.config.Interval + time.Minute}
}

// checkHealth says why the command failed, or returns "".
func (a *agent) checkHealth(ctx context.Context, command string) string {
	result, err := proc.Run(ctx, proc.Command{Argv: []string{"/bin/sh", "-c", command}, Dir: "/", Timeout: healthLimit})
	if err != nil {
		return a.options.Mask.Hide(fmt.Sprintf("the health check failed: %v", err))
	}
	if result.Code == 0 {
		return ""
	}
	output := a.options.Mask.Hide(cmp.Or(string(bytes.TrimSpace(result.Stderr)), string(bytes.TrimSpace(result.Stdout))))
	lastLine := output[strings.LastIndexByte(output, '\n')+1:]
	return strings.TrimSuffix(fmt.Sprintf("the health check returned %d: %s", result.Code, history.Clip(lastLine, 200)), ": ")
}

// watchSoak is the service that checks health between runs, and asks for the run that ends a soak or goes back.
func (a *agent) watchSoak(ctx context.Context) {
	// What happened while no daemon ran was not watched.
	a.updateTrial(a.state.Get().Trials.Trial.Content, func(r trial.Record) trial.Record {
		r.Trial.Seen = trial.Reading{}
		return r
	})
	for ctx.Err() == nil {
		var next <-chan time.Time
		if terms, t := a.terms(), a.state.Get().Trials.Trial; terms.Active && t.Well && !t.Passed {
			period := min(max(terms.Soak/20, time.Second), 10*time.Second)
			if left := t.Left(terms); t.Soaking() && left > 0 {
				period = min(period, left)
			} else if t.Sick != "" && t.Unhealthy > terms.Grace+time.Minute {
				period = 10 * time.Second // it may stay so for days
			}
			next = time.After(period)
		}
		select {
		case <-ctx.Done():
		case <-a.trialChanged:
		case <-next:
			a.checkSoak(ctx)
		}
	}
}

func (a *agent) checkSoak(ctx context.Context) {
	terms, s := a.terms(), a.state.Get()
	before := s.Trials.Trial
	// Health says nothing of this release while the next is applied, or someone has paused the host to work on it.
	disturbed := func() bool {
		return a.state.Get().Attempt.Phase == state.Applying || a.holds.Read(time.Now()).Pause != nil
	}
	if !terms.Active || disturbed() || before.Content != s.Good.Content() {
		a.updateTrial(before.Content, func(r trial.Record) trial.Record {
			r.Trial.Seen = trial.Reading{}
			return r
		})
		return
	}
	look := a.lookAtHealth(ctx, terms.Health)
	if ctx.Err() != nil || disturbed() {
		return
	}
	a.updateTrial(before.Content, func(r trial.Record) trial.Record { return r.Checked(look, terms) })
	s = a.state.Get()
	after := s.Trials.Trial
	if after.Sick != "" && before.Sick == "" {
		a.base.Printf(diag.Warning, "On release %s, %s", release.Short(s.Good.ID()), after.Sick)
	}
	a.announce()
	running := !a.memory.runningSince().IsZero()
	switch {
	case running: // it is asked again if that run does not settle it
	case after.Harm(terms) != "" && s.CanGoBack():
		a.trigger(schedule.Trigger{Cause: schedule.Rollback})
	case after.Soaking() && after.Left(terms) == 0 && lastRunApplied(s):
		a.base.Printf(diag.Notice, "The soak of release %s is over, so a further run follows", release.Short(s.Good.ID()))
		a.trigger(schedule.Trigger{Cause: schedule.SoakEnded})
	}
}

// lastRunApplied reports whether runs get as far as an apply, and so can end a soak. They do
// on a host that is stale because git is down, or a newer release cannot be fetched or compiled.
func lastRunApplied(s state.State) bool {
	return s.LastRun != nil && s.LastRun.ExitCode != state.ExitNothing
}

// updateTrial changes the record, unless another trial has begun meanwhile.
func (a *agent) updateTrial(content string, change func(trial.Record) trial.Record) {
	if content == "" {
		return
	}
	a.update(func(s *state.State) {
		if s.Trials.Trial.Content == content {
			s.SetTrials(change(s.Trials))
		}
	})
}

// beginTrial is called when a release has been adopted, just before it is applied.
func (p *pass) beginTrial(c *candidate) {
	terms := p.terms()
	if !terms.Active {
		if p.pinned == nil { // after a pin, it goes on where it was
			p.update(func(s *state.State) { s.Trials.Trial = trial.Trial{} })
		}
		return
	}
	wasThere := !p.isNew(c.good) || c.origin != fromGit
	// What a pin has put on a host of a wave is on trial once the pin ends, or its faults would pass for habits.
	cameByPin := terms.Gates && p.before.Pin != "" && p.before.Trials.Trial.Content != ""
	founding := p.before.Good.Commit == "" || p.unproven || wasThere && !cameByPin
	leavesPromoted := c.good.Content() != p.before.Good.Content() && p.wasOnPromoted()
	p.update(func(s *state.State) {
		if leavesPromoted {
			s.Trials = s.Trials.Excused()
		}
		s.Trials = s.Trials.Begin(c.good.Content(), founding)
	})
	p.afterSoak = p.state.Get().Trials.Over(p.glance(), terms)
}

// wasOnPromoted reports whether an operator has promoted the release that was on trial as the pass began.
func (p *pass) wasOnPromoted() bool {
	last := p.before.Good
	return p.peers != nil && p.before.Trials.Trial.Content == last.Content() && p.peers.RolloutTerms(last.Release).Promoted
}

// judgeTrial is called after a full apply, and gives the change to the state.
func (p *pass) judgeTrial(ctx context.Context) func(*state.State) {
	terms, applied, t := p.terms(), p.outcome.Applied, p.state.Get().Trials.Trial
	if !terms.Active || applied == nil || applied.Interrupted || t.Content != p.state.Get().Good.Content() {
		return func(*state.State) {}
	}
	verdict := state.JudgeApply(applied, false)
	run := trial.Run{
		Well: verdict.State == mesh.OK && p.outcome.Unpublished == "" && !p.recalled, Changed: history.Changed(applied.Resources),
		AfterSoak: p.afterSoak, ByPeers: p.trigger.Cause == schedule.Exports, Look: p.glance(),
	}
	switch {
	case verdict.State == mesh.Failed:
		run.Failure = p.presentable(verdict.Reason)
	case p.turnGate.LeftSick() != "":
		run.Failure = p.presentable(p.turnGate.LeftSick())
	case !run.Well:
		run.Lacks = p.presentable(cmp.Or(verdict.Reason, p.outcome.Unpublished, "it no longer compiles"))
		run.Queued = p.turnGate.Queued()
	}
	if run.Well && !t.Passed && (terms.Gates || !t.Founding) {
		run.Look = p.lookAtHealth(ctx, terms.Health)
	}
	if ctx.Err() != nil {
		return func(*state.State) {} // a check that was cut short says nothing
	}
	inUse := p.peers.ContentsInUse()
	return func(s *state.State) {
		s.SetTrials(s.Trials.Ran(run, terms).Forget(func(content string) bool { return inUse[content] }))
	}
}

// judgeMend is called after a partial apply.
func (p *pass) judgeMend() {
	changed := history.Changed(p.outcome.Applied.Resources)
	s := p.state.Get()
	if len(changed) == 0 || s.Trials.Trial.Content == "" || s.Trials.Trial.Passed {
		return
	}
	terms := p.terms()
	p.updateTrial(s.Good.Content(), func(r trial.Record) trial.Record { return r.Mended(changed, terms) })
	p.announce()
}

// learnHabits finds out which resources change on every run, before a new release makes that impossible.
// It is needed only where the host has not made two runs of the old one, and takes a run in noop.
func (p *pass) learnHabits(ctx context.Context, next state.Good) {
	last, t := p.before.Good, p.before.Trials.Trial
	if p.report.OneOff || last.Commit == "" || last.Snapshot == next.Snapshot || t.KnowsHabits() || !p.terms().Gates {
		return
	}
	if !t.Accepted() && !p.wasOnPromoted() {
		return
	}
	snapshot, err := p.source.Snapshot(last.Snapshot)
	if err != nil {
		return // every resource then counts
	}
	probe := p.newPass(Request{Noop: true}, p.trigger, nil)
	probe.runLog.base, probe.classified = nil, p.classified
	c, err := probe.try(ctx, snapshot, last, fromLastGood)
	if err != nil {
		return
	}
	var pending []string
	for _, res := range probe.host.Apply(ctx, c.transaction).Resources {
		if slices.ContainsFunc(res.Events, func(e applier.Event) bool { return e.Status == applier.StatusNoop }) {
			pending = append(pending, res.Resource)
		}
	}
	if ctx.Err() == nil {
		p.update(func(s *state.State) { s.Trials = s.Trials.WithHabits(pending) })
	}
}

// goBackIfHarmed gives up the release that the host is on, if the rollout says so, and reports whether it did.
// The caller has the turn, and makes the run that applies the previous release.
func (a *agent) goBackIfHarmed(log diag.Log) bool {
	terms, s := a.terms(), a.state.Get()
	if !terms.Rollback || !s.CanGoBack() || a.holds.Read(time.Now()).Pause != nil {
		return false
	}
	id, harm := s.Good.ID(), ""
	if s.Trials.Trial.Content == s.Good.Content() {
		harm = s.Trials.Trial.Harm(terms)
	}
	if harm == "" && !terms.Aborted {
		return false
	}
	log.Printf(diag.Warning, "Going back from release %s to %s: %s", release.Short(id), release.Short(s.Previous.ID()), cmp.Or(harm, "it was aborted"))
	a.update(func(s *state.State) {
		if harm == "" {
			s.Doubt(fmt.Sprintf("release %s was aborted", release.Short(id)), time.Now())
			s.GoBack() // with no grudge, since an operator may yet promote it
			return
		}
		rejection := state.Rejection{Release: id, Reason: "was rolled back, and is not tried again: " + harm, Failed: true, Rank: s.Good.Rank}
		s.Enter(mesh.Failed, rejection.Error(), time.Now())
		s.Reject(rejection)
	})
	return true
}

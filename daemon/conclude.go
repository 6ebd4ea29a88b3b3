package daemon

import (
	"cmp"
	"context"
	"strings"
	"time"

	"example.com/pullet/daemon/internal/history"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh"
)

// abandon ends a pass that changed nothing. All that it leaves is that the host has heard of another release.
func (p *pass) abandon() {
	if !p.report.OneOff {
		p.update((*state.State).Abandon)
		p.announce()
	}
	p.restoreLink()
}

// conclude records the run, whichever way it went.
func (p *pass) conclude(ctx context.Context) {
	r := &p.report
	r.Environment, r.WantedCommit = cmp.Or(r.Environment, p.wanted.Environment()), p.wanted.Commit
	p.outcome.AlwaysNoop = p.config.Noop
	if rejection, wentBack := p.state.Get().RolledBack(); wentBack && p.held {
		p.outcome.Behind, p.outcome.Harmed = rejection.Error()+"; "+p.outcome.Behind, true
	}
	verdict := state.Judge(p.outcome)

	// The report comes first, for the ID that the state names it by.
	if err := p.saveReport(verdict); err != nil && !r.OneOff {
		verdict = verdict.Stale(err.Error())
		p.setVerdict(verdict)
	}
	if !r.OneOff {
		judged := p.judgeTrial(ctx)
		p.update(func(s *state.State) {
			p.finish(s)
			judged(s)
		})
		offer(p.trialChanged, struct{}{})
		if err := p.state.Refusal(); err != nil {
			p.setVerdict(verdict.Stale(err.Error()))
		}
		p.memory.countRun(r.State)
		p.announce()
	}
	p.tidy()
}

func (p *pass) finish(s *state.State) {
	s.Finish(state.Finished{
		Summary: p.report.Summary, Wanted: p.wanted, WantedRelease: p.wantedRelease, Tip: p.tip, Deployed: p.deployed,
		WantedContent: p.wantedContent, Broken: p.broken,
		Pin: p.standing.Target(), Held: p.held, Sighted: p.sighted, Timer: p.mode != mesh.Daemon,
	})
	appliedWell := p.outcome.Applied != nil && state.JudgeApply(p.outcome.Applied, false).State == mesh.OK
	if appliedWell && !p.report.Noop {
		s.Good.Sound = true
	}
}

func (p *pass) setVerdict(v state.Verdict) {
	p.report.State, p.report.Error, p.report.ExitCode = v.State, p.presentable(v.Reason), v.ExitCode
}

// presentable makes a reason fit for the state and the peers. A place in the
// repo is what the reader can open, and it is the same on every host.
func (p *pass) presentable(reason string) string {
	reason = strings.ReplaceAll(reason, p.path("code/environments/"+p.report.Environment)+"/", "")
	return history.Clip(p.options.Mask.Hide(reason), history.MaxMessage)
}

func (p *pass) saveReport(v state.Verdict) error {
	p.setVerdict(v)
	p.report.Seconds = time.Since(p.report.Started).Seconds()
	p.report.Warnings = p.runLog.close()
	err := p.history.Save(&p.report)
	p.problems.set(aboutReports, err)
	return err
}

// tidy removes what no later run needs. A deploy that is still failing keeps the modules that it has fetched so far.
func (p *pass) tidy() {
	s := p.state.Get()
	deployedWell := p.deployed != "" && !p.report.OneOff
	p.source.Prune(deployedWell, s.Good.Snapshot, s.Previous.Snapshot, s.Deployed, p.deployed)
	if p.report.OneOff {
		p.restoreLink()
	}
	atomicfile.Sweep(p.config.StateDir)
	p.options.Mask.Age()
}

// restoreLink points the environment back at what the host enforces, after a compile of something else.
func (p *pass) restoreLink() {
	id := p.state.Get().Good.Snapshot
	if id == p.deployed {
		return
	}
	if snapshot, err := p.source.Snapshot(id); err == nil {
		p.activate(snapshot)
	}
}

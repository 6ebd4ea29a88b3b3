package daemon

import (
	"context"

	"example.com/pullet/applier"
	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/mesh"
)

// runPart has work apply a part of the last catalog, under the turn and the holds.
func (a *agent) runPart(ctx context.Context, t schedule.Trigger, work func(*pass, context.Context, *enforced) error) error {
	release, err := a.acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	e := a.memory.catalog()
	if e == nil || e.snapshot != a.state.Get().Good.Snapshot {
		return nil
	}
	p := a.newPass(Request{}, t, nil)
	defer p.open()()
	defer p.recoverBug()
	if _, err := p.readHolds(ctx); err != nil {
		return err
	}
	return work(p, ctx, e)
}

// applyPart records the run in the history if it did anything. It can make the host fail, but never makes it ok.
func (p *pass) applyPart(ctx context.Context, t *applier.Transaction) {
	defer p.tendLeases(ctx)
	defer p.state.Begin()()
	p.apply(ctx, t)
	p.concludePart(p.before.Good)
	p.judgeMend()
}

func (p *pass) concludePart(good state.Good) {
	r, applied := &p.report, p.outcome.Applied
	verdict := state.JudgeApply(applied, p.config.Noop)
	if len(applied.Resources) == 0 && verdict.State == mesh.OK {
		return
	}
	r.Partial, r.Environment, r.WantedCommit = true, good.Revision().Environment(), p.before.Wanted.Commit
	r.Commit, r.Release, r.Subject, r.Author = good.Commit, good.ID(), good.Subject, good.Author
	_ = p.saveReport(verdict) // a failure is among the problems
	switch verdict.State {
	case mesh.OK:
		return
	case mesh.Failed:
		p.update(func(s *state.State) { s.Enter(mesh.Failed, r.Error, r.Started) })
	default:
		p.update(func(s *state.State) { s.Doubt(r.Error, r.Started) })
	}
	p.announce()
	p.inbox.put(schedule.Ran{Started: r.Started, Requested: true, Unwell: p.unwell()}) // only a full run can make it ok again
}

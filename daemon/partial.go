package daemon

import (
	"context"
	"errors"

	"example.com/pullet/applier"
	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/mesh"
)

// preparePart gives the part of the enforced catalog to apply, or nil if there is none. The options are complete.
type preparePart func(e *enforced, options applier.Options) (*applier.Transaction, error)

// mend is the loop's answer to a Drift trigger.
func (a *agent) mend(ctx context.Context, t schedule.Trigger) {
	_, err := a.runPart(ctx, t, func(*enforced, applier.Options) (*applier.Transaction, error) { return nil, nil })
	if err != nil && !errors.Is(err, errPaused) && ctx.Err() == nil {
		a.base.Error(err)
	}
}

// runPart applies a part of the last catalog, under the turn and the holds, and gives nil if there was nothing to apply.
// It is in the history if it did anything. It can make the host fail, but never makes it ok.
func (a *agent) runPart(ctx context.Context, t schedule.Trigger, prepare preparePart) (*applier.Report, error) {
	release, err := a.acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	e, good := a.memory.catalog(), a.state.Get().Good
	if e == nil || e.snapshot != good.Snapshot {
		return nil, nil
	}
	p := a.newPass(Request{}, t, nil)
	defer p.open()()
	if _, err := p.readHolds(ctx); err != nil {
		return nil, err
	}
	transaction, err := prepare(e, p.host.Options(e.compiled, p.applierOptions()))
	if transaction == nil || err != nil {
		return nil, err
	}
	defer a.tendLeases(ctx)
	defer a.state.Begin()()
	p.apply(ctx, transaction)
	p.concludePart(good)
	return p.outcome.Applied, nil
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

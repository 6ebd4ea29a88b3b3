package daemon

import (
	"context"
	"errors"
	"strings"
	"sync"

	"example.com/pullet/applier"
	"example.com/pullet/daemon/internal/drift"
	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
)

// driftWatch mends drift as it happens. An agent has one only in a daemon, with watch set.
type driftWatch struct {
	*drift.Watcher

	// The last full run's catalog and its order. They belong to whoever has the turn.
	compiled *run.Compiled
	graph    *applier.Graph
}

// watchDrift is the service. It is started before the first run, which gives it something to watch.
func (a *agent) watchDrift(ctx context.Context, running *sync.WaitGroup) error {
	if a.drift == nil {
		return nil
	}
	running.Go(func() {
		a.drift.Run(ctx)
		for _, trouble := range []drift.Trouble{drift.FilesUnwatched, drift.UnitsUnwatched, drift.Fight} {
			a.problems.set(subject(trouble), nil) // they would outlive a reload
		}
	})
	return nil
}

func (a *agent) newDriftWatch() *driftWatch {
	return &driftWatch{Watcher: drift.New(drift.Hooks{
		Due: func(places []string) { a.trigger(schedule.Trigger{Cause: schedule.Drift, Paths: places}) },
		Overflowed: func() {
			a.base.Printf(diag.Warning, "Files changed faster than they could be watched, so a full run follows")
			a.trigger(schedule.Trigger{Cause: schedule.WatchOverflow})
		},
		Trouble: func(trouble drift.Trouble, err error) {
			if err != nil {
				err = errors.New(a.options.Mask.Hide(err.Error()))
			}
			a.problems.set(subject(trouble), err)
		},
	})}
}

// watchedGate lets the watcher tell this run's changes from drift.
func (p *pass) watchedGate(inner applier.Gate) applier.Gate {
	if p.drift == nil {
		return inner
	}
	return p.drift.Gate(inner)
}

// followDrift watches what a full run has applied.
func (p *pass) followDrift(c *candidate) {
	if p.drift == nil || p.report.OneOff {
		return
	}
	p.drift.compiled, p.drift.graph = c.compiled, c.transaction.Graph()
	p.drift.Follow(c.transaction.Touches())
}

// mend is the loop's answer to a Drift trigger.
func (a *agent) mend(ctx context.Context, t schedule.Trigger) {
	if a.drift == nil {
		return
	}
	err := a.runPart(ctx, t, (*pass).mendDrift)
	if err != nil && !errors.Is(err, errPaused) && ctx.Err() == nil {
		a.base.Error(err)
	}
}

// mendDrift applies the resources that may have drifted, if there still are any.
func (p *pass) mendDrift(ctx context.Context, e *enforced) error {
	if p.drift.compiled != e.compiled {
		return nil // a newer catalog was adopted, and has yet to be applied whole
	}
	resources := p.drift.Take()
	if len(resources) == 0 {
		return nil
	}
	defer p.drift.Finish()
	p.log.Printf(diag.Debug, "Checking what changed at %s", strings.Join(p.trigger.Paths, ", "))

	transaction, err := p.drift.graph.PreparePart(p.host.Options(e.compiled, p.applierOptions()), resources)
	if err != nil {
		return err
	}
	p.applyPart(ctx, transaction)
	p.drift.graph = transaction.Graph()
	return nil
}

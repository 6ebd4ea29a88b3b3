package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/compiler"
	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// candidate is a release that has proved good: compiled, valid and free of cycles.
type candidate struct {
	good        state.Good
	compiled    *run.Compiled
	transaction *applier.Transaction
	view        *mesh.View // nil without a mesh, and for a catalog from memory
	origin      origin
}

// origin is where a candidate comes from.
type origin int

const (
	fromGit origin = iota
	fromLastGood
	fromMemory
)

// choose finds what to apply, or nil. Unless that is the wanted release, it says why in p.outcome.
func (p *pass) choose(ctx context.Context, follow target) *candidate {
	var next allowed
	wanted, missing := p.findWanted(ctx, follow)
	if missing == nil || p.undeployable && ctx.Err() == nil {
		next = p.askRollout(ctx, wanted)
	}
	var err error
	if next.snapshot != nil {
		err = p.checkNotRejected(next.good.ID())
	}
	var c *candidate
	tried := ""
	if next.snapshot != nil && err == nil {
		p.learnHabits(ctx, next.good)
		tried = next.snapshot.ID
		c, err = p.try(ctx, next.snapshot, next.good, fromGit)
		if err != nil {
			p.broken = next.good.ID()
		}
	}
	err = cmp.Or(err, missing)
	switch {
	case err != nil && ctx.Err() == nil:
		p.outcome.Behind = err.Error()
		p.log.Error(err)
	case err == nil && next.hold != nil:
		p.noteHold(next.hold)
	}
	if c != nil || ctx.Err() != nil {
		return c
	}
	return p.fallBack(ctx, tried)
}

// noteHold takes in that a rollout keeps the host from the tip.
func (p *pass) noteHold(hold error) {
	p.log.Printf(diag.Notice, "%v", hold)
	p.outcome.Behind = hold.Error()
	p.held = !p.passedOver // a fetch that failed is worth a retry, and an alert
}

// checkNotRejected keeps the host from a release that did it harm, unless an operator has pinned that very one.
func (p *pass) checkNotRejected(id string) error {
	if p.pinned != nil && p.pinned.Commit != "" && p.before.Pin != p.standing.Target() {
		p.update(func(s *state.State) { s.Forgive(id) })
		return nil
	}
	// Without a daemon, a request may be a timer's.
	insist := p.mode == mesh.Daemon && (p.trigger.Cause == schedule.Request || p.trigger.Cause == schedule.Order)
	rejection, refused := p.before.Refusal(id, time.Now(), insist)
	if !refused {
		return nil
	}
	p.outcome.Harmed = rejection.Failed
	return rejection
}

// fallBack takes the last good release, unless that is the snapshot that was just tried, and else the last catalog.
func (p *pass) fallBack(ctx context.Context, tried string) *candidate {
	last := p.before.Good
	if last.Commit == "" || p.request.Environment != "" {
		return nil
	}
	snapshot, err := p.redeploy(ctx, last)
	if err == nil && p.classifyErr == nil && snapshot.ID != tried {
		p.log.Printf(diag.Warning, "This host is stale: enforcing the last good commit, %.12s", last.Commit)
		var c *candidate
		if c, err = p.try(ctx, snapshot, p.describe(ctx, snapshot), fromLastGood); err == nil {
			return c
		}
	}
	if err != nil {
		p.log.Error(err)
	}
	if snapshot != nil {
		p.activate(snapshot) // for its files
	}
	return p.recall(ctx)
}

// redeploy opens the snapshot of a good release, and builds it again if it is gone.
func (p *pass) redeploy(ctx context.Context, good state.Good) (*gitsync.Snapshot, error) {
	snapshot, err := p.source.Snapshot(good.Snapshot)
	switch {
	case err == nil:
		return snapshot, nil
	case len(good.Modules) > 0:
		return p.source.DeployLocked(ctx, good.Revision(), good.Modules, good.Snapshot)
	}
	return p.source.Deploy(ctx, good.Revision(), good.Snapshot)
}

// recall falls back on the catalog in memory.
func (p *pass) recall(ctx context.Context) *candidate {
	last := p.memory.catalog()
	if last == nil || last.snapshot != p.before.Good.Snapshot {
		return nil
	}
	p.log.Printf(diag.Warning, "This host is stale: enforcing the last catalog, of %.12s", p.before.Good.Commit)
	last.compiled.Facts.Heed(ctx)
	transaction, err := p.host.Prepare(last.compiled, p.applierOptions())
	if err != nil {
		p.log.Error(err)
		return nil
	}
	p.recalled = true
	return &candidate{good: p.before.Good, compiled: last.compiled, transaction: transaction, origin: fromMemory}
}

// activate gives the path to compile a snapshot through.
func (p *pass) activate(snapshot *gitsync.Snapshot) string {
	dir, err := p.source.Activate(snapshot)
	if err != nil {
		p.log.Printf(diag.Warning, "Using the snapshot in place, as its environment cannot be switched: %v", err)
		return snapshot.Dir
	}
	return dir
}

// isNew reports whether the host has yet to finish a run of a release.
func (p *pass) isNew(good state.Good) bool {
	return good.Snapshot != p.before.Good.Snapshot || good.ID() != p.before.AppliedRelease
}

// try compiles and validates a snapshot. It records and publishes nothing.
func (p *pass) try(ctx context.Context, snapshot *gitsync.Snapshot, good state.Good, from origin) (*candidate, error) {
	defer p.timed("compile")()
	c := &candidate{good: good, origin: from}
	if from == fromGit && p.isNew(c.good) {
		p.attempt(state.Compiling, snapshot.Revision, c.good.ID())
	}
	if from == fromGit && p.host.Cache != nil && snapshot.ID != p.before.Deployed {
		p.host.Cache = &compiler.Cache{} // or it would hold every commit's data
		p.agent.host.Cache = p.host.Cache
	}
	code := run.Code{
		Dir: p.activate(snapshot), Options: run.CompilerOptions(p.config, snapshot.Environment()),
		Version: snapshot.Commit, Node: p.classified, Noop: p.report.Noop,
	}
	if p.peers != nil {
		options := mesh.ViewOptions{Environment: snapshot.Environment(), AllowCold: p.request.AllowCold, Log: p.log}
		if from == fromGit {
			options.Wait = p.config.Mesh.Wait
		}
		c.view = p.peers.View(ctx, options)
		code.Peers = c.view
	}
	// Only a daemon lives to use a catalog again.
	code.Record = p.mode == mesh.Daemon
	if last := p.memory.catalog(); last != nil {
		code.Last = last.compiled
	}
	var err error
	c.compiled, err = p.host.Compile(ctx, code)
	if err == nil {
		p.report.Compile = &api.Compile{Skipped: c.compiled.Skipped, Because: p.host.Mask.Hide(c.compiled.Because)}
		p.host.Announce(c.compiled)
		c.transaction, err = p.host.Prepare(c.compiled, p.applierOptions())
	}
	if err == nil {
		return c, nil
	}
	if c.view != nil && !p.report.OneOff {
		c.view.Watch() // a peer's export may be what broke it
	}
	return nil, err
}

// adopt records a good release and publishes its exports, before the apply, as Puppet's server would.
func (p *pass) adopt(c *candidate) {
	if p.report.OneOff || c.origin == fromMemory {
		return
	}
	isNew := c.origin == fromGit && p.isNew(c.good)
	p.update(func(s *state.State) {
		s.Adopt(c.good, c.origin == fromGit && p.pinned == nil)
		if isNew {
			s.Attempt.Phase = state.Applying
		}
	})
	p.memory.setCatalog(&enforced{compiled: c.compiled, snapshot: c.good.Snapshot})
	p.beginTrial(c)
	if isNew || c.good.Rank != p.before.Good.Rank {
		p.problems.set(aboutReleases, p.history.NoteRelease(c.good.Release))
		p.announce()
	}
	p.publish(c)
}

func (p *pass) publish(c *candidate) {
	if c.view == nil {
		return
	}
	err := errors.Join(c.view.Commit(), p.peers.Publish(run.Publication(c.compiled.Result, c.compiled.FactHash(), c.good.Commit)))
	if err == nil {
		err = p.peers.Unheard(len(c.compiled.Result.Exports) > 0)
	}
	if err != nil {
		err = fmt.Errorf("this host's exports or collections were not recorded: %w", err)
		p.outcome.Unpublished = err.Error()
		p.log.Printf(diag.Warning, "%v", err)
	}
}

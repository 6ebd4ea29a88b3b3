package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/pullet/applier"
	"example.com/pullet/compiler"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// candidate is a commit that has proved good: compiled, valid and free of cycles.
type candidate struct {
	revision    gitsync.Revision
	compiled    *run.Compiled
	transaction *applier.Transaction
}

// choose finds what to apply, or nil. Unless that is the tip, it sets p.stale.
func (p *pass) choose(ctx context.Context) *candidate {
	tip, err := p.findTip(ctx)
	var c *candidate
	if err == nil {
		c, err = p.try(ctx, tip, true)
	}
	if p.stale = err; err == nil || ctx.Err() != nil {
		return c
	}
	if p.held {
		p.log.Printf(diag.Notice, "%v", err)
	} else {
		p.log.Error(err)
	}
	last := p.before.Good
	if last.Commit == "" || p.request.Environment != "" {
		return nil
	}

	snapshot, err := p.source.Snapshot(last.Snapshot)
	if err != nil {
		snapshot, err = p.source.Deploy(ctx, last.Revision, last.Snapshot)
	}
	if err == nil && p.classifyErr == nil && (tip == nil || tip.ID != snapshot.ID) {
		p.log.Printf(diag.Warning, "This host is stale: enforcing the last good commit, %.12s", last.Commit)
		if c, err = p.try(ctx, snapshot, false); err == nil {
			return c
		}
	}
	if err != nil {
		p.log.Error(err)
	}
	return p.recall(snapshot)
}

// findTip deploys the commit that the host should be on.
func (p *pass) findTip(ctx context.Context) (*gitsync.Snapshot, error) {
	if p.classified, p.classifyErr = run.Classify(ctx, p.config.ExternalNodes, p.host.Certname); p.classifyErr != nil {
		p.wanted = p.before.Wanted
		return nil, p.classifyErr
	}
	follow := watch{branch: cmp.Or(p.classified.Environment, p.config.Environment)}
	if p.pinned != nil {
		follow.branch, follow.commit = cmp.Or(p.pinned.Branch, follow.branch), p.pinned.Commit
	}
	if asked := (watch{branch: p.request.Environment}); asked == follow {
		p.request.Environment = "" // naming what the host follows anyway makes no one-off
		p.report.OneOff = isOneOff(p.request)
	} else if asked.branch != "" {
		p.pinned, follow = nil, asked
	}

	done := p.timed("fetch")
	heads, unreachable := p.source.Heads(ctx)
	var err error
	if p.wanted, err = follow.tip(heads, unreachable); unreachable != nil && p.wanted.Commit == "" && p.before.Wanted.Branch == follow.branch {
		p.wanted = p.before.Wanted // the last that is known
	}
	if !p.report.OneOff {
		follow.seen = p.sight(follow, heads, unreachable)
		defer func() { follow.snapshot = p.deployed; p.setWatch(follow) }()
		if p.peers != nil && err == nil && follow.commit == "" && p.wanted != p.before.Wanted {
			p.peers.HintCommit(p.wanted.Branch, p.wanted.Commit)
		}
	}
	p.loadPolicy(ctx, heads)
	done()
	p.syncMesh(ctx)
	if err != nil {
		return nil, err
	}

	defer p.timed("fetch")()
	if err := p.admit(ctx); err != nil {
		return nil, err
	}
	snapshot, err := p.source.Deploy(ctx, p.wanted, p.before.Deployed, p.before.Good.Snapshot)
	if err == nil {
		p.deployed = snapshot.ID
		if p.host.Cache != nil && p.deployed != p.before.Deployed {
			p.host.Cache = &compiler.Cache{} // or it would hold every commit's data
		}
	}
	return snapshot, err
}

func (p *pass) syncMesh(ctx context.Context) {
	if p.peers == nil {
		return
	}
	defer p.timed("mesh")()
	if err := p.peers.Sync(ctx); err != nil {
		p.log.Printf(diag.Warning, "Going on from the mesh's cache: %v", err)
	}
}

// admit refuses a signed tip that goes back in time, and holds one that the rollout has not reached.
func (p *pass) admit(ctx context.Context) error {
	last := p.before.Good
	if p.pinned != nil || last.Commit == "" || p.request.Environment != "" {
		return nil
	}
	if p.config.Signers != "" && last.Floor.Branch == p.wanted.Branch {
		older, err := p.source.Older(ctx, p.wanted.Commit, last.Floor.Commit, last.FloorTime)
		if err != nil {
			return err
		}
		if older {
			return fmt.Errorf("commit %.12s is refused: it is older than %.12s, which was applied; pin it to go back", p.wanted.Commit, last.Floor.Commit)
		}
	}
	if p.peers == nil || p.request.Noop || p.wanted.Commit == last.Commit || p.wanted.Commit == last.Floor.Commit {
		return nil
	}
	if decision := p.peers.Rollout(p.wanted.Branch, p.wanted.Commit); !decision.Go {
		p.held = true
		return errors.New(decision.Reason)
	}
	return nil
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

func (p *pass) code(snapshot *gitsync.Snapshot) run.Code {
	return run.Code{
		Dir: p.activate(snapshot), Options: run.CompilerOptions(p.config, snapshot.Environment()),
		Version: snapshot.Commit, Node: p.classified, Noop: p.report.Noop,
	}
}

// try compiles and validates a snapshot, and if it is good, makes it the last good one.
func (p *pass) try(ctx context.Context, snapshot *gitsync.Snapshot, tip bool) (*candidate, error) {
	defer p.timed("compile")()
	code := p.code(snapshot)
	var view *mesh.View
	if p.peers != nil {
		options := mesh.ViewOptions{Environment: snapshot.Environment(), AllowCold: p.request.AllowCold, Log: p.log}
		if tip {
			options.Wait = p.config.Mesh.Wait
		}
		view = p.peers.View(ctx, options)
		code.Peers = view
	}
	c := &candidate{revision: snapshot.Revision}
	var err error
	if c.compiled, err = p.host.Compile(ctx, code); err == nil {
		p.host.Announce(c.compiled)
		c.transaction, err = p.prepare(c.compiled)
	}
	switch {
	case p.report.OneOff:
	case err == nil:
		p.adopt(snapshot, c.compiled, view, tip)
	case view != nil:
		view.Watch() // a peer's export may be what broke it
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (p *pass) prepare(compiled *run.Compiled) (*applier.Transaction, error) {
	journal := p.path(journalFile)
	if p.request.Environment != "" {
		journal = "" // another catalog would strike out the refreshes that it has no resource for
	}
	return p.host.Prepare(compiled, applier.Options{
		Noop: p.report.Noop, ShowDiff: p.request.ShowDiff || p.config.ShowDiff,
		Tags: p.request.Tags, SkipTags: p.request.SkipTags, Journal: journal,
	})
}

// adopt records a good commit and publishes its exports, before the apply, as Puppet's server would.
func (p *pass) adopt(snapshot *gitsync.Snapshot, compiled *run.Compiled, view *mesh.View, tip bool) {
	p.update(func(s *state) {
		s.Good.Revision, s.Good.Snapshot, s.Good.Time = snapshot.Revision, snapshot.ID, snapshot.Time
		if tip && p.pinned == nil {
			s.Good.Floor, s.Good.FloorTime = snapshot.Revision, snapshot.Time
		}
	})
	p.mu.Lock()
	p.memory = compiled
	p.mu.Unlock()
	if view == nil {
		return
	}
	err := errors.Join(view.Commit(), p.peers.Publish(run.Publication(compiled.Result, compiled.FactHash(), snapshot.Commit)))
	if err != nil {
		err = fmt.Errorf("this host's exports or collections were not recorded: %w", err)
	}
	p.problem(aboutPublishing, err)
}

// recall falls back on the catalog in memory. Its snapshot may be nil.
func (p *pass) recall(snapshot *gitsync.Snapshot) *candidate {
	p.mu.Lock()
	compiled := p.memory
	p.mu.Unlock()
	if snapshot != nil {
		p.activate(snapshot) // for its files
	}
	if compiled == nil {
		return nil
	}
	p.log.Printf(diag.Warning, "This host is stale: enforcing the last catalog, of %.12s", p.before.Good.Commit)
	transaction, err := p.prepare(compiled)
	if err != nil {
		p.log.Error(err)
		return nil
	}
	return &candidate{p.before.Good.Revision, compiled, transaction}
}

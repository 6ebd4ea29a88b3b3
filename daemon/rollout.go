package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/release"
	"example.com/pullet/mesh"
)

// allowed is the release that a pass may take.
type allowed struct {
	snapshot *gitsync.Snapshot // nil if the host is to stay on what it has
	good     state.Good
	hold     error // why that is not the tip, or nil
}

// inRollout reports whether the policy's rollout section has a say in this pass.
func (p *pass) inRollout() bool {
	exempt := p.peers == nil || p.pinned != nil || p.request.Environment != "" || p.request.Noop
	return !exempt && p.peers.RolloutTerms(release.Release{Branch: p.wanted.Branch}).Active
}

// askRollout finds the release that the waves allow in place of the tip. The tip is
// nil if its modules are not to be had, which must not keep an older release from moving on.
func (p *pass) askRollout(ctx context.Context, tip *gitsync.Snapshot) allowed {
	wanted := allowed{snapshot: tip}
	if tip != nil {
		wanted.good = p.describe(ctx, tip)
	} else {
		wanted.good.Release = release.Release{Branch: p.wanted.Branch, Commit: p.wanted.Commit}
	}
	if !p.inRollout() {
		return wanted
	}
	defer p.timed("fetch")()
	p.wantedContent = wanted.good.Content()
	last := p.before.Good
	q := release.Question{Tip: wanted.good.Release, Current: last.Release, Had: p.before.Trials.Had, Unusable: p.before.Refused(time.Now())}
	if last.Snapshot == wanted.good.Snapshot {
		q.Current.Tree, q.Current.Modules, q.Current.Following = q.Tip.Tree, q.Tip.Modules, q.Tip.Following // older state lacks them
	}
	// Each round strikes out one release that turns out not to be had, so it ends.
	for {
		choice := p.peers.ChooseRelease(q)
		if tip == nil && choice.Hold == "" {
			return allowed{}
		}
		a, err := p.fetchChoice(ctx, choice, wanted)
		if err == nil {
			return a
		}
		id := choice.Release.ID()
		p.log.Printf(diag.Warning, "Passing over release %s: %v", release.Short(id), err)
		if slices.Contains(q.Unusable, id) || ctx.Err() != nil {
			return allowed{hold: err}
		}
		q.Unusable = append(q.Unusable, id)
		p.passedOver = true
	}
}

func (p *pass) fetchChoice(ctx context.Context, choice release.Choice, tip allowed) (a allowed, err error) {
	r, last := choice.Release, p.before.Good
	if choice.Hold != "" {
		a.hold = errors.New(choice.Hold)
	}
	switch {
	case r.ID() == tip.good.ID() && a.hold == nil:
		a.snapshot, a.good = tip.snapshot, tip.good
	case a.hold != nil && (r.Commit == "" || r.ID() == last.ID() || r.ID() == tip.good.ID()):
		return a, nil // it stays where it is
	default:
		a.snapshot, a.good, err = p.deployPeers(ctx, r)
		if err != nil {
			return a, err
		}
	}
	a.good.Rank, p.unproven = r.Rank, choice.Unproven
	if a.hold == nil { // it is the tip, though perhaps with the modules that the waves resolved
		p.deployed, p.wantedRelease, p.wantedContent = a.snapshot.ID, a.good.ID(), a.good.Content()
	}
	return a, nil
}

// deployPeers deploys a release that a peer has told of. A peer is data: git must agree that the
// commit is on the branch, and not before the host's own, and that it holds what the peer said.
func (p *pass) deployPeers(ctx context.Context, r release.Release) (*gitsync.Snapshot, state.Good, error) {
	last := p.before.Good
	if r.Commit != p.wanted.Commit {
		onBranch, err := p.source.InHistory(ctx, r.Commit, p.wanted.Commit)
		if err == nil && !onBranch {
			err = fmt.Errorf("its commit is not in the history of %s", p.wanted.Branch)
		}
		if err != nil {
			return nil, state.Good{}, err
		}
	}
	if r.Commit != p.wanted.Commit && last.Floor.Branch == r.Branch {
		older, err := p.source.Older(ctx, r.Commit, last.Floor.Commit, last.FloorTime)
		if err == nil && older {
			err = fmt.Errorf("its commit is older than %.12s, which was applied", last.Floor.Commit)
		}
		if err != nil {
			return nil, state.Good{}, err
		}
	}
	snapshot, err := p.source.DeployLocked(ctx, gitsync.Revision{Branch: p.wanted.Branch, Commit: r.Commit}, r.Modules, last.Snapshot)
	if err != nil {
		return nil, state.Good{}, err
	}
	good := p.describe(ctx, snapshot)
	if good.Content() != r.Content() {
		return nil, state.Good{}, errors.New("it does not hold what the peers say")
	}
	return snapshot, good, nil
}

// tellProgress gives the mesh this host's word on the rollout, to go with its status.
func (a *agent) tellProgress(node *mesh.Node) {
	s := a.state.Get()
	terms := node.RolloutTerms(release.Release{Branch: s.Wanted.Branch})
	if !terms.Active {
		_ = node.SetProgress(release.Progress{}, nil) // only a note can fail
		return
	}
	p := release.Progress{Wanted: s.WantedContent, Failed: s.Refused(time.Now()), Visiting: release.PinsBranch(s.Pin, s.Wanted.Branch)}
	if s.Broken != "" {
		p.Failed = append(p.Failed, s.Broken)
	}
	if s.Good.Commit != "" {
		p.Content, p.Rank = s.Good.Content(), s.Good.Rank
	}
	t := s.Trials.Trial
	_, wentBack := s.RolledBack()
	failsNow := t.Content == p.Content && (t.Failure != "" || t.Ill() != "")
	p.WentBack = wentBack && !failsNow
	if t.Content == p.Content && !t.Passed {
		p.Note = t.Setback
		switch {
		case t.Setback != "":
			p.Failed = append(p.Failed, s.Good.ID())
		case t.Lacks != "":
			p.Note, p.Stalled = "is held up: "+t.Lacks, !t.Queued
		case t.Sick != "":
			p.Note = "is not healthy yet"
		case t.Soaking() && terms.Gates:
			p.Soaking, p.Until = true, time.Now().Add(t.Left(terms))
			if t.Left(terms) == 0 && a.mode != mesh.Daemon {
				p.Note, p.Until = "has yet to make its further run", time.Time{}
			}
		}
	}
	var releases []release.Release
	if terms.Gates {
		p.Passed, releases = s.Trials.Passed, a.releasesToTell(s)
	}
	a.problems.set(aboutRollout, node.SetProgress(p, releases))
}

// releasesToTell picks those that a later wave, or a host of this one, may still want.
func (a *agent) releasesToTell(s state.State) (told []release.Release) {
	const recent, most = 2, 12
	for _, r := range a.history.Releases() {
		wanted := len(told) < recent || r.ID() == s.Good.ID() || slices.Contains(s.Trials.Passed, r.Content())
		if r.Branch == s.Wanted.Branch && r.Rank > 0 && wanted && len(told) < most {
			told = append(told, r)
		}
	}
	return told
}

func (a *agent) rolloutRoutes(m *api.Mux) {
	api.GetRollouts.Serve(m, withMesh(a, func(_ context.Context, n *mesh.Node, _ api.None) (api.Rollouts, error) {
		health := n.Health()
		return api.Rollouts{Version: format, Rollouts: n.Rollouts(), Warm: health.Warm, Problems: health.Problems}, nil
	}))
	api.PrepareRolloutOrder.Serve(m, withMesh(a, func(_ context.Context, n *mesh.Node, r release.OrderRequest) (p api.PreparedRolloutOrder, err error) {
		p.Order, p.Draft, err = n.PrepareRolloutOrder(r)
		return p, err
	}))
}

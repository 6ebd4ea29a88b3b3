package daemon

import (
	"cmp"
	"context"
	"fmt"

	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/release"
	"example.com/pullet/mesh"
)

// target is what a host follows in git.
type target struct {
	branch  string
	release string // if it is pinned to one, or to a commit
}

// whatToFollow ranks the config below the classifier, that below a pin, and that below the branch that a
// run asks for. Elsewhere says that the run asks for something that the host does not follow anyway.
func whatToFollow(configured, classified string, pin *Hold, asked string) (t target, elsewhere bool) {
	t = target{branch: cmp.Or(classified, configured)}
	if pin != nil {
		t = target{branch: cmp.Or(pin.Branch, t.branch), release: cmp.Or(pin.Release, pin.Commit)}
	}
	if other := (target{branch: asked}); asked != "" && other != t {
		return other, true
	}
	return t, false
}

// settleWhatToFollow also settles whether the pass is a one-off.
func (p *pass) settleWhatToFollow() target {
	follow, elsewhere := whatToFollow(p.config.Environment, p.classified.Environment, p.standing.Pin, p.request.Environment)
	if !elsewhere {
		p.pinned = p.standing.Pin
	}
	if !elsewhere && p.classifyErr == nil {
		p.request.Environment = ""
		p.report.OneOff = isOneOff(p.request)
	}
	return follow
}

// tip gives the revision at the head of the branch. Its branch is set even with an error.
// For a pinned release, only the branch is.
func (t target) tip(heads gitsync.Heads, unreachable error) (gitsync.Revision, error) {
	tip, missing := heads.Find(t.branch)
	if missing != nil {
		tip.Branch = t.branch
	}
	switch {
	case t.release != "":
		return gitsync.Revision{Branch: tip.Branch}, nil
	case unreachable != nil:
		return tip, unreachable
	}
	return tip, missing
}

// findWanted deploys the release that the host should be on.
func (p *pass) findWanted(ctx context.Context, follow target) (*gitsync.Snapshot, error) {
	if p.classifyErr != nil {
		p.wanted, p.wantedRelease = p.before.Wanted, p.before.WantedRelease
		return nil, p.classifyErr
	}
	defer p.timed("fetch")()
	heads, err := p.askGit(ctx, follow)
	// The policy is loaded even if this host's own branch is missing: it comes from another.
	p.loadPolicy(ctx, heads)
	if err != nil {
		return nil, err
	}
	var snapshot *gitsync.Snapshot
	if follow.release != "" {
		snapshot, err = p.deployPinned(ctx, follow.release)
	} else {
		snapshot, err = p.deployTip(ctx)
	}
	if err != nil {
		return nil, err
	}
	r := releaseOf(snapshot)
	p.deployed, p.wantedRelease, p.tip = snapshot.ID, r.ID(), r.Tip()
	if !p.report.OneOff && follow.release == "" {
		p.watcher.watchModules(snapshot.ID)
	}
	return snapshot, nil
}

// askGit sets p.wanted, and tells the poller and the peers what it saw.
func (p *pass) askGit(ctx context.Context, follow target) (gitsync.Heads, error) {
	if p.trigger.Cause == schedule.Request && p.mode == mesh.Daemon {
		p.source.Refresh(ctx) // whoever asks may have just pushed
	}
	asked := p.source.AsOf()
	heads, unreachable := p.source.Heads(ctx)
	var err error
	p.wanted, err = follow.tip(heads, unreachable)
	if unreachable == nil && p.pinned == nil {
		p.sighted = asked
	}
	if unreachable != nil && follow.release == "" && p.before.Wanted.Branch == follow.branch {
		// The last that is known.
		p.wanted, p.wantedRelease, p.wantedContent = p.before.Wanted, p.before.WantedRelease, p.before.WantedContent
	}
	if p.report.OneOff {
		return heads, err
	}
	p.watcher.watch(follow, p.sight(follow, heads, unreachable))
	newTip := err == nil && follow.release == "" && p.wanted != p.before.Wanted
	if newTip && p.peers != nil {
		p.peers.HintCommit(p.wanted.Branch, p.wanted.Commit)
	}
	if newTip && p.before.State == mesh.OK {
		p.attempt(state.Fetching, p.wanted, "") // the fetch may hang
	}
	return heads, err
}

func (p *pass) deployTip(ctx context.Context) (*gitsync.Snapshot, error) {
	if err := p.checkNotOlder(ctx); err != nil {
		return nil, err
	}
	snapshot, err := p.source.Deploy(ctx, p.wanted, p.before.Deployed, p.before.Good.Snapshot)
	p.undeployable = err != nil
	return snapshot, err
}

// checkNotOlder refuses a signed tip that goes back in time.
func (p *pass) checkNotOlder(ctx context.Context) error {
	last := p.before.Good
	if p.config.Signers == "" || p.pinned != nil || p.request.Environment != "" || last.Floor.Branch != p.wanted.Branch {
		return nil
	}
	older, err := p.source.Older(ctx, p.wanted.Commit, last.Floor.Commit, last.FloorTime)
	if err == nil && older {
		return fmt.Errorf("commit %.12s is refused: it is older than %.12s, which was applied; pin it to go back", p.wanted.Commit, last.Floor.Commit)
	}
	return err
}

// deployPinned gives a pinned release with the very modules that it ran with. A commit
// that has never run has its modules resolved now, and is a known release from then on.
func (p *pass) deployPinned(ctx context.Context, name string) (*gitsync.Snapshot, error) {
	known := []string{p.before.Deployed, p.before.Good.Snapshot}
	if r, found := p.findRelease(name); found {
		p.wanted.Commit, p.wantedRelease = r.Commit, r.ID()
		return p.source.DeployLocked(ctx, p.wanted, r.Modules, known...)
	}
	p.wanted.Commit = p.pinned.Commit
	commit, err := p.source.Commit(ctx, p.pinned.Commit)
	if err != nil {
		return nil, err
	}
	p.wanted.Commit = commit
	snapshot, err := p.source.Deploy(ctx, p.wanted, known...)
	if err == nil && !release.Matches(releaseOf(snapshot).ID(), name) {
		return nil, fmt.Errorf("the modules of release %s are known neither here nor to a peer; pin its commit alone to resolve them afresh", release.Short(name))
	}
	return snapshot, err
}

// findRelease looks for the newest release that a name fits, among the host's own and then those of a rollout.
func (a *agent) findRelease(name string) (release.Release, bool) {
	known := a.history.Releases()
	if node := a.joined(); node != nil {
		known = append(known, node.Releases(a.state.Get().Wanted.Branch)...)
	}
	for _, r := range known {
		if release.Matches(r.ID(), name) {
			return r, true
		}
	}
	return release.Release{}, false
}

func releaseOf(s *gitsync.Snapshot) release.Release {
	return release.Release{Branch: s.Branch, Commit: s.Commit, Modules: s.Lock(), Following: s.Following()}
}

// describe gives a snapshot as the state keeps it. Git is read only for a commit that is new to the host.
func (p *pass) describe(ctx context.Context, s *gitsync.Snapshot) state.Good {
	good := state.Good{Release: releaseOf(s), Snapshot: s.ID, Time: s.Time}
	last := p.before.Good
	if last.Snapshot == s.ID {
		good.Rank = last.Rank
	}
	if last.Commit == s.Commit && last.Tree != "" {
		good.Tree, good.Subject, good.Author = last.Tree, last.Subject, last.Author
		return good
	}
	d, err := p.source.Describe(ctx, s.Commit)
	if err != nil {
		p.log.Printf(diag.Debug, "The subject of %.12s cannot be read: %v", s.Commit, err)
	}
	const longest = 200
	good.Tree, good.Subject, good.Author = d.Tree, fmt.Sprintf("%.*s", longest, d.Subject), fmt.Sprintf("%.*s", longest, d.Author)
	return good
}

package daemon

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/daemon/internal/holds"
	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/daemon/internal/turns"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/turn"
	"example.com/pullet/mesh"
)

// pass is one run. Whoever makes one has the turn.
type pass struct {
	*agent
	request Request
	trigger schedule.Trigger
	report  Report
	runLog  *runLog
	log     diag.Log
	host    *run.Host   // the agent's, with this run's log
	before  state.State // as the run found it
	peers   *mesh.Node  // nil without a mesh

	standing holds.Holds // as the run began
	pinned   *Hold       // the pin that it follows, or nil
	turnGate *turns.Gate
	catching bool // see catchCrash

	aim
	outcome state.Outcome
}

// aim is what a pass has found out about the release that the host should be on.
type aim struct {
	classified  run.Classification
	classifyErr error

	wanted        gitsync.Revision
	wantedRelease string
	tip           string    // see release.Release.Tip
	sighted       time.Time // when git answered
	deployed      string    // the snapshot of wanted
	wantedContent string
	policyCommit  string      // the tip of the policy's branch
	turnPolicy    *turn.Saved // as read from there
	broken        string      // the release that did not compile

	undeployable bool // git has the tip, but no snapshot can be made of it
	recalled     bool // the catalog is the one in memory
	unproven     bool // see release.Choice
	passedOver   bool // a release that the rollout allows was not to be had
	afterSoak    bool // the soak was over when the apply began
	held         bool // by a rollout
}

func (a *agent) newPass(request Request, t schedule.Trigger, client diag.Log) *pass {
	log := &runLog{base: a.base, secrets: a.options.Mask, client: client}
	p := &pass{
		agent: a, request: request, trigger: t, runLog: log, log: log.emit, host: a.host.WithLog(log.emit),
		before: a.state.Get(), peers: a.joined(),
		report: Report{Version: format, Timings: map[string]float64{}, Summary: Summary{
			Started: time.Now(), Trigger: string(t.Cause), By: t.By, Noop: request.Noop || a.config.Noop, OneOff: isOneOff(request),
		}},
	}
	p.turnGate = a.newTurnGate(p.log, p.turnRules)
	p.turnGate.OneOff = p.report.OneOff
	return p
}

// open makes this the running pass, until its result is called.
func (p *pass) open() (close func()) {
	p.turnLog.switchTo(p.log)
	p.memory.setRunningSince(p.report.Started)
	return func() {
		p.memory.setRunningSince(time.Time{})
		p.turnLog.switchTo(nil)
		p.runLog.close()
	}
}

// run gives an error if the pass ended before it changed anything, and so has nothing to report.
func (p *pass) run(ctx context.Context) (Report, error) {
	defer p.open()()
	defer p.stopCatchingCrash()

	// The mesh comes before the holds, since an order to pause or resume may be waiting there.
	p.syncMesh(ctx)
	var err error
	p.standing, err = p.readHolds(ctx)
	if err != nil {
		p.announce()
		return Report{}, err
	}

	p.classified, p.classifyErr = run.Classify(ctx, p.config.ExternalNodes, p.host.Certname)
	follow := p.settleWhatToFollow()
	if !p.report.OneOff {
		defer p.state.Begin()()
	}

	err = p.converge(ctx, follow)
	stoppedBeforeChange := p.outcome.Applied == nil && ctx.Err() != nil
	if stoppedBeforeChange {
		err = context.Cause(ctx)
	}
	if err != nil {
		p.abandon()
		return Report{}, err
	}
	p.conclude(ctx)
	return p.report, nil
}

func (p *pass) syncMesh(ctx context.Context) {
	if p.peers == nil {
		return
	}
	defer p.timed("mesh")()
	p.proveIdentity(p.peers)
	if err := p.peers.Sync(ctx); err != nil {
		p.log.Printf(diag.Warning, "Going on from the mesh's cache: %v", err)
	}
}

// readHolds gives an error if the pass may not go on.
func (p *pass) readHolds(ctx context.Context) (holds.Holds, error) {
	if err := p.beforeHolds(ctx); err != nil {
		return holds.Holds{}, err
	}
	standing := p.holds.Read(time.Now())
	if standing.Pause != nil && !p.request.Noop {
		return standing, fmt.Errorf("this host is %w %s; 'pullet resume' ends that", errPaused, standing.Pause)
	}
	return standing, nil
}

// checkHolds stops a pass whose host was paused, or pinned elsewhere, while it fetched and compiled.
func (p *pass) checkHolds(ctx context.Context) error {
	now, err := p.readHolds(ctx)
	if err == nil && now.Target() != p.standing.Target() {
		return errPinChanged
	}
	return err
}

// timed adds the time until its result is called to a phase of the report.
func (p *pass) timed(phase string) func() {
	started := time.Now()
	return func() { p.report.Timings[phase] += time.Since(started).Seconds() }
}

// converge applies the wanted release, or else the last good one, or else the last catalog.
// Its error is a reason to give up with nothing changed.
func (p *pass) converge(ctx context.Context, follow target) error {
	defer p.recoverBug()
	c := p.choose(ctx, follow)
	// Once before anything is published, and again after, since publishing waits for the disk.
	err := p.checkHolds(ctx)
	if c == nil {
		return err
	}
	defer c.transaction.Close()
	if err != nil || ctx.Err() != nil {
		return err
	}
	before := p.memory.catalog()
	p.adopt(c)
	if err := p.checkHolds(ctx); err != nil {
		return err
	}

	r := &p.report
	r.Environment, r.Commit, r.Release = c.compiled.Catalog.Environment, c.good.Commit, c.good.ID()
	r.Subject, r.Author = c.good.Subject, c.good.Author
	if p.request.ListClasses {
		r.Classes = c.compiled.Catalog.Classes
	}
	p.apply(ctx, c.transaction)
	p.applied(before, c, p.outcome.Applied)
	return nil
}

// recoverBug keeps a bug that one commit meets from becoming a crash loop on every host.
func (p *pass) recoverBug() {
	if bug := recover(); bug != nil {
		p.outcome = state.Outcome{Behind: fmt.Sprint("internal error: ", bug)}
		p.log.Printf(diag.Err, "%s\n%s", p.outcome.Behind, debug.Stack())
	}
}

func (p *pass) apply(ctx context.Context, t *applier.Transaction) {
	defer p.timed("apply")()
	done := make(chan struct{})
	defer close(done)
	defer context.AfterFunc(ctx, func() { releaseOwnRestart(t, done) })()
	p.keepTurnPolicy(ctx)
	applied := p.host.Apply(ctx, t)
	p.settleTurns(ctx, applied)
	p.outcome.Applied = applied
	p.report.Counts, p.report.Resources, p.report.Types = applied.Counts, applied.Resources, applied.Timings
}

// applierOptions gives the options that vary by run. The host adds the rest.
func (p *pass) applierOptions() applier.Options {
	journal := p.path("refreshes.json")
	if p.request.Environment != "" {
		journal = "" // another catalog would strike out the refreshes that it has no resource for
	}
	return applier.Options{
		Noop: p.report.Noop, ShowDiff: p.request.ShowDiff || p.config.ShowDiff,
		Tags: p.request.Tags, SkipTags: p.request.SkipTags, Journal: journal,
		Gate: p.watchedGate(p.turnGate),
	}
}

package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/logging"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh"
)

func isOneOff(r Request) bool {
	return r.Noop || r.Environment != "" || len(r.Tags)+len(r.SkipTags) > 0
}

// The bits of an exit code, beyond the applier's 2.
const (
	exitNothing = 1
	exitFailed  = 4
	exitStale   = 8
)

// pass is one run.
type pass struct {
	*agent
	request Request
	report  Report
	log     diag.Log
	before  state
	peers   *mesh.Node // nil without a mesh
	pinned  *Hold

	classified  run.Classification
	classifyErr error
	wanted      gitsync.Revision
	deployed    string // the snapshot of wanted
	held        bool
	stale       error // why wanted is not what is applied
}

// acquire waits for this process's runs and for any other's.
func (a *agent) acquire(ctx context.Context) (release func(), err error) {
	select {
	case a.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	unlock, err := run.Lock(ctx, a.config.StateDir, a.base)
	if err != nil {
		<-a.turn
		return nil, err
	}
	return func() { unlock(); <-a.turn }, nil
}

// run makes one run, and tells listener what it logs. It gives an error only if there was no run to report.
func (a *agent) run(ctx context.Context, request Request, trigger string, listener diag.Log) (Report, error) {
	if a.source == nil {
		return Report{}, errNoRepo
	}
	release, err := a.acquire(ctx)
	if err != nil {
		return Report{}, err
	}
	defer release()
	if a.mode != mesh.Daemon {
		defer a.leaveMesh() // while the lock still keeps the next run from the port
		if err := a.load(); err != nil {
			return Report{}, err
		}
	}
	defer a.tendLeases(ctx) // also while paused
	p := &pass{agent: a, request: request, log: a.log, before: a.current()}
	if p.peers, err = a.mesh(); err != nil {
		if !isOneOff(request) {
			a.update(func(s *state) { s.fail(err) })
		}
		return Report{}, err
	}
	var pause *Hold
	if pause, p.pinned = a.holds(); pause != nil && !request.Noop {
		a.announce()
		return Report{}, fmt.Errorf("this host is %w %s; 'pullet resume' ends that", errPaused, pause)
	}
	p.report = Report{Version: format, Timings: map[string]float64{}, Summary: Summary{
		Started: time.Now(), Trigger: trigger, Noop: request.Noop || a.config.Noop, OneOff: isOneOff(request),
	}}
	p.listen(listener)
	defer a.setTap(nil, time.Time{})
	if p.converge(ctx); p.report.ExitCode == exitNothing && ctx.Err() != nil {
		return Report{}, context.Cause(ctx) // being stopped before any change says nothing about the host
	}
	p.conclude()
	return p.report, nil
}

func (a *agent) tendLeases(ctx context.Context) {
	due := a.host.Secrets.EndRun(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.leaseDue = due
}

var errPaused = errors.New("paused")

func (a *agent) setTap(tap diag.Log, started time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tap, a.started = tap, started
}

func (p *pass) listen(listener diag.Log) {
	var mu sync.Mutex // modules are fetched side by side
	p.setTap(func(e diag.Entry) {
		listener.Emit(e)
		mu.Lock()
		defer mu.Unlock()
		// What a resource says is in its own part of the report.
		if e.Level >= diag.Warning && !strings.HasPrefix(e.Source, "/") && len(p.report.Warnings) < maxWarnings {
			p.report.Warnings = append(p.report.Warnings, clip(p.options.Mask.Hide(logging.Text(e)), maxMessage))
		}
	}, p.report.Started)
}

// timed adds the time until its result is called to a phase of the report.
func (p *pass) timed(phase string) func() {
	started := time.Now()
	return func() { p.report.Timings[phase] += time.Since(started).Seconds() }
}

// converge applies the tip, or else the last good commit, or else the last catalog.
func (p *pass) converge(ctx context.Context) {
	r := &p.report
	r.State, r.ExitCode = mesh.Failed, exitNothing
	defer func() {
		// A bug met on one commit must not become a crash loop on every host.
		if bug := recover(); bug != nil {
			r.State, r.ExitCode, r.Error = mesh.Failed, exitNothing, fmt.Sprint("internal error: ", bug)
			p.log.Printf(diag.Err, "%s\n%s", r.Error, debug.Stack())
		}
	}()
	c := p.choose(ctx)
	r.Environment, r.WantedCommit = p.wanted.Environment(), p.wanted.Commit
	if p.stale != nil {
		r.Error = p.stale.Error()
	}
	if c == nil {
		return
	}
	r.Environment, r.Commit = c.compiled.Catalog.Environment, c.revision.Commit
	defer p.timed("apply")()
	applied := make(chan struct{})
	defer close(applied)
	defer context.AfterFunc(ctx, func() { releaseOwnRestart(c.transaction, applied) })()
	p.judge(p.host.Apply(ctx, c.transaction))
}

// judge works out the state and the exit code.
func (p *pass) judge(applied *applier.Report) {
	r := &p.report
	r.Counts, r.Resources, r.Types, r.ExitCode = applied.Counts, applied.Resources, applied.Timings, applied.ExitCode
	var state, reason string
	switch {
	case applied.Error != "":
		state, reason = mesh.Failed, applied.Error
	case applied.Interrupted:
		state, reason, r.ExitCode = mesh.Stale, "the run was stopped before it had finished", r.ExitCode|exitStale
	case applied.ExitCode&exitFailed != 0:
		state, reason = mesh.Failed, firstFailure(applied)
	case applied.FailedToGenerate:
		state, reason = mesh.Failed, "a resource failed to generate others; 'pullet report' has the error"
	case p.config.Noop && applied.Counts.Pending > 0:
		state, reason = mesh.Stale, fmt.Sprintf("noop is set, and %d of its resources would change", applied.Counts.Pending)
	default:
		state = mesh.OK
	}
	if p.stale == nil || applied.Error != "" {
		r.State, r.Error = state, reason
		return
	}
	r.State, r.ExitCode = mesh.Stale, r.ExitCode|exitStale
	if p.held && state == mesh.Failed {
		r.State = state // being held is routine and raises no alarm, so it must not hide a failure
	}
	if reason != "" {
		r.Error += "; also, " + reason
	}
}

func firstFailure(applied *applier.Report) string {
	for _, res := range applied.Resources {
		for _, event := range res.Events {
			if event.Status != applier.StatusFailure {
				continue
			}
			line, _, _ := strings.Cut(event.Message, "\n")
			text := res.Resource + ": " + line
			if at := diag.At(res.File, res.Line); at.Known() && !strings.Contains(line, "(file: ") {
				text += " " + at.String()
			}
			if more := applied.Counts.Failed - 1; more > 0 {
				text += fmt.Sprintf(" (and %d more)", more)
			}
			return text
		}
	}
	return "a resource failed"
}

// conclude records the run, whichever way it went.
func (p *pass) conclude() {
	r := &p.report
	r.Seconds = time.Since(r.Started).Seconds()
	// A place in the repo is what the reader can open, and it is the same on every host.
	r.Error = strings.ReplaceAll(r.Error, p.path("code/environments/"+p.wanted.Environment())+"/", "")
	r.Error = clip(p.options.Mask.Hide(r.Error), maxMessage)
	p.file(r)
	if !r.OneOff {
		summary := r.Summary
		p.update(func(s *state) {
			if s.State != r.State {
				s.Since = r.Started
			}
			s.State, s.Error, s.Wanted, s.Held, s.LastRun = r.State, r.Error, p.wanted, p.held, &summary
			s.Pin = pinTarget(p.pinned)
			s.Applied, s.Deployed = cmp.Or(r.Commit, s.Applied), cmp.Or(p.deployed, s.Deployed)
		})
		p.mu.Lock()
		p.counts[r.State]++
		p.mu.Unlock()
		p.announce()
	}
	if s := p.current(); !r.OneOff {
		p.source.Prune(p.deployed != "", s.Good.Snapshot, s.Deployed)
	} else {
		p.source.Prune(false, s.Good.Snapshot, s.Deployed, p.deployed)
		p.restoreLink(s.Good.Snapshot)
	}
	atomicfile.Sweep(p.config.StateDir)
	p.options.Mask.Age()
}

// restoreLink points the environment back at what the host enforces, after a one-off run of something else.
func (p *pass) restoreLink(id string) {
	if id == p.deployed {
		return
	}
	if snapshot, err := p.source.Snapshot(id); err == nil {
		p.activate(snapshot)
	}
}

package daemon

import (
	"context"
	"errors"
	"time"

	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

var (
	errPaused     = errors.New("paused")
	errPinChanged = errors.New("the pin changed while the run was getting ready")
)

// runOnRequest makes a run for a client or an operator. In a daemon it goes on if the client goes away.
func (a *agent) runOnRequest(ctx context.Context, r Request, t schedule.Trigger, client diag.Log) (Report, error) {
	if a.mode != mesh.Daemon {
		return a.run(ctx, r, t, client)
	}
	started := time.Now()
	report, err := a.run(a.life, r, t, client)
	a.inbox.put(schedule.Ran{Started: started, Requested: true, Unwell: a.unwell()})
	return report, err
}

// run makes one run, and tells client what it logs. It gives an error only if there was no run to report.
func (a *agent) run(ctx context.Context, request Request, t schedule.Trigger, client diag.Log) (Report, error) {
	if a.source == nil {
		return Report{}, errNoRepo
	}
	if a.mode == mesh.Daemon {
		defer a.keepAnnouncing()() // from now, since the wait for the turn may be what hangs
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
		a.noteStatus()
	}
	defer a.tendLeases(ctx) // also while paused
	defer a.holds.Tend()
	a.buryLastAttempt()
	if _, err := a.mesh(); err != nil {
		a.failToBegin(request, err)
		return Report{}, err
	}
	log := func(e diag.Entry) {
		a.base.Emit(e)
		client.Emit(e)
	}
	if isOneOff(request) {
		return a.passUntilSettled(ctx, request, t, client)
	}
	a.goBackIfHarmed(log)
	report, err := a.passUntilSettled(ctx, request, t, client)
	if err != nil || ctx.Err() != nil || !a.goBackIfHarmed(log) {
		return report, err
	}
	// The release has just failed. A timer's next run is far off, so this one goes back too.
	const changes = 2
	back, err := a.passUntilSettled(ctx, request, schedule.Trigger{Cause: schedule.Rollback}, client)
	back.ExitCode |= report.ExitCode & changes
	return back, err
}

// passUntilSettled begins again whenever the pin changes under a pass.
func (a *agent) passUntilSettled(ctx context.Context, request Request, t schedule.Trigger, client diag.Log) (Report, error) {
	for {
		report, err := a.newPass(request, t, client).run(ctx)
		if !errors.Is(err, errPinChanged) {
			return report, err
		}
	}
}

func (a *agent) failToBegin(request Request, err error) {
	if isOneOff(request) {
		return
	}
	a.update(func(s *state.State) {
		s.Enter(mesh.Failed, a.options.Mask.Hide(err.Error()), time.Now())
		s.Held = false
	})
	a.announce()
}

func (a *agent) tendLeases(ctx context.Context) { a.memory.setLeaseDue(a.host.Secrets.EndRun(ctx)) }

// isOneOff reports whether a run leaves the host's status alone.
func isOneOff(r Request) bool {
	return r.Noop || r.Environment != "" || len(r.Tags)+len(r.SkipTags) > 0
}

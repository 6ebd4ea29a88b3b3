package daemon

import (
	"os"
	"runtime/debug"
	"time"

	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/gitsync"
	"example.com/pullet/mesh"
)

// The Go runtime writes to traceFile if it dies during an attempt, as it does when it runs out of memory or stack.
// The next run moves it to crashFile, for the operator.
const (
	traceFile = "attempt.trace"
	crashFile = "crash.log"
)

// attempt writes down that the pass has reached a phase with a release that the host is not on.
func (p *pass) attempt(phase state.Phase, revision gitsync.Revision, release string) {
	if p.report.OneOff {
		return
	}
	p.update(func(s *state.State) {
		s.Attempt = state.Attempt{Revision: revision, Release: release, Phase: phase, Began: p.report.Started}
	})
	if phase == state.Compiling {
		p.catchCrash()
	}
}

func (p *pass) catchCrash() {
	f, err := os.OpenFile(p.path(traceFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return // a crash then counts as a kill
	}
	defer f.Close()
	p.catching = debug.SetCrashOutput(f, debug.CrashOptions{}) == nil
}

func (p *pass) stopCatchingCrash() {
	if p.catching {
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{}) // it cannot fail with no file
		_ = os.Remove(p.path(traceFile))
	}
}

// buryLastAttempt deals with an attempt that is still open. The caller has the turn, so its process is dead.
func (a *agent) buryLastAttempt() {
	if a.state.Get().Attempt.Commit == "" {
		return
	}
	death := state.Death{Restarts: a.mode == mesh.Daemon}
	info, err := os.Stat(a.path(traceFile))
	if err == nil && info.Size() > 0 && os.Rename(a.path(traceFile), a.path(crashFile)) == nil {
		death.Trace = a.path(crashFile)
	}
	a.update(func(s *state.State) { s.Bury(death, time.Now()) })
}

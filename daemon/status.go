package daemon

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// subject is what a problem is about. Each has at most one.
type subject int

const (
	aboutConfig subject = iota
	aboutState
	aboutReports
	aboutSocket
	aboutPublishing
)

// problem records err, or with nil that the trouble is over. It logs only a change.
func (a *agent) problem(about subject, err error) {
	a.mu.Lock()
	_, known := a.problems[about]
	if delete(a.problems, about); err != nil {
		a.problems[about] = err.Error()
	}
	a.mu.Unlock()
	if err != nil && (!known || about == aboutConfig) {
		diag.Log(a.log).Printf(diag.Warning, "%v", err)
	}
}

func (a *agent) status() Status {
	pause, pin := a.holds()
	a.mu.Lock()
	last, node, started, problems := a.state, a.node, a.started, slices.Sorted(maps.Values(a.problems))
	a.mu.Unlock()
	if last.Wanted.Branch == "" {
		last.Wanted.Branch = a.config.Environment
	}
	s := Status{
		Version: format, Name: a.host.Certname, State: last.State, Error: last.Error, Since: last.Since,
		WantedCommit: last.Wanted.Commit, AppliedCommit: last.Applied, Environment: last.Wanted.Environment(), Branch: last.Wanted.Branch,
		Held: last.Held, Noop: a.config.Noop, Daemon: a.mode == mesh.Daemon, Running: !started.IsZero(),
		Pause: pause, Pin: pin, LastRun: last.LastRun, Problems: append([]string{}, problems...),
	}
	if last.PolicyError != "" {
		s.Problems = append(s.Problems, last.PolicyError)
	}
	if node != nil {
		health := node.Health()
		s.Mesh, s.Problems = &health, append(s.Problems, health.Problems...)
	}
	switch {
	case pause != nil:
		s.State, s.Since = mesh.Paused, pause.Since
	case last.LastRun == nil && s.State != mesh.Failed:
		s.State, s.Error = mesh.Stale, "no run has finished yet"
	case s.State != mesh.OK:
	case pin != nil && pinTarget(pin) != last.Pin && pin.Commit != last.Applied:
		s.State, s.Since, s.Error, s.WantedCommit = mesh.Stale, pin.Since, "no run has followed the pin yet", pin.Commit
	case pin == nil && last.Pin != "":
		s.State, s.Since, s.Error, s.WantedCommit = mesh.Stale, time.Time{}, "no run has followed the end of the pin yet", ""
	default:
		a.checkOverdue(&s)
	}
	return s
}

// checkOverdue stops a success from standing for ever on a host whose daemon or timer has stopped.
func (a *agent) checkOverdue(s *Status) {
	grace := time.Minute
	if s.Running {
		grace = 30 * time.Minute
	}
	ended := s.LastRun.Ended()
	due := ended.Add(2*a.config.Interval + grace)
	if now := time.Now(); now.After(due) {
		s.State, s.Since, s.Error = mesh.Stale, due, fmt.Sprintf("no run has finished for %s", now.Sub(ended).Round(time.Second))
	} else if ended.After(now.Add(grace)) {
		s.State, s.Since, s.Error = mesh.Stale, now, "the clock went back after the last run"
	}
}

// announce tells the peers and systemd how the host stands.
func (a *agent) announce() Status {
	s := a.status()
	a.notifier.status(s)
	a.mu.Lock()
	node := a.node
	a.mu.Unlock()
	if node == nil || a.mode == mesh.Visitor {
		return s
	}
	node.SetStatus(shared(s))
	return s
}

// shared is the part of s that the peers are told.
func shared(s Status) mesh.Status {
	shared := mesh.Status{
		State: s.State, WantedCommit: s.WantedCommit, AppliedCommit: s.AppliedCommit, Error: s.Error,
		Environment: s.Environment, Branch: s.Branch, Since: s.Since, Held: s.Held, Noop: s.Noop,
	}
	if s.Pause != nil {
		shared.Pause = s.Pause.String()
	}
	shared.Pin = pinTarget(s.Pin)
	return shared
}

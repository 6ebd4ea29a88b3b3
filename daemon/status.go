package daemon

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"example.com/pullet/daemon/internal/holds"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/mesh"
)

// status says how the host stands. It waits for no run and no peer.
func (a *agent) status() Status {
	last := a.state.Get()
	last.Wanted.Branch = cmp.Or(last.Wanted.Branch, a.config.Environment)
	present := a.present()
	s := state.StatusOf(last, present)
	s.Name, s.Noop, s.Daemon = a.host.Certname, a.config.Noop, a.mode == mesh.Daemon
	s.Problems = a.problems.list()
	note := func(problem string) {
		if problem != "" && !slices.Contains(s.Problems, problem) {
			s.Problems = append(s.Problems, problem)
		}
	}
	note(present.Unrecorded)
	note(last.PolicyError)
	until, problem := a.certificate()
	s.CertifiedUntil = until
	if problem != nil {
		note(problem.Error())
	}
	if a.holds.Unsaved() {
		note("a change of pause or pin cannot be saved, and lasts only as long as this daemon")
	}
	if node := a.joined(); node != nil {
		health := node.Health()
		s.Mesh, s.Problems = &health, append(s.Problems, health.Problems...)
	}
	return s
}

func (a *agent) present() state.Present {
	now := time.Now()
	p := state.Present{Now: now, Interval: a.config.Interval, Holds: a.holds.Read(now), Running: !a.memory.runningSince().IsZero()}
	_, p.News = a.watcher.read()
	unrecorded := a.state.Refusal()
	if a.mode != mesh.Daemon && a.mode != mesh.Timer {
		// The runs are another process's, and only the disk tells of them.
		p.Running, _ = a.state.ReadMark()
		unrecorded = a.state.Unwritable()
	}
	if unrecorded != nil {
		p.Unrecorded = unrecorded.Error()
	}
	return p
}

// statusOnRequest is status. A host with no daemon does not poll, so before it says ok it asks whether its peers know better.
func (a *agent) statusOnRequest(ctx context.Context, _ api.None) (Status, error) {
	const patience = 2 * time.Second
	s := a.status()
	if a.mode == mesh.Daemon || s.State != mesh.OK || s.Pin != nil || !a.config.Mesh.Enabled() {
		return s, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	node, err := a.synced(ctx)
	if err != nil {
		s.Problems = append(s.Problems, err.Error())
		return s, nil
	}
	told := a.shared(s)
	if node.CheckBehind(&told) {
		s.State, s.Error, s.Since, s.WantedCommit, s.WantedRelease = told.State, told.Error, told.Since, told.WantedCommit, told.WantedRelease
	}
	return s, nil
}

// herald remembers what was last announced.
type herald struct {
	mu   sync.Mutex
	last Status
}

// noteStatus takes the present status as the one that changes are measured from.
func (a *agent) noteStatus() {
	a.herald.mu.Lock()
	defer a.herald.mu.Unlock()
	a.herald.last = a.status()
}

// announce tells the peers, systemd and the hooks how the host stands.
func (a *agent) announce() Status {
	// One at a time, or an older status could be the last to be told.
	a.herald.mu.Lock()
	defer a.herald.mu.Unlock()
	s := a.status()
	a.notifier.status(s)
	if node := a.joined(); node != nil && (a.mode == mesh.Daemon || a.mode == mesh.Timer) {
		a.tellProgress(node)
		node.SetStatus(a.shared(s))
	}
	before := a.herald.last
	newReason := s.Error != before.Error && s.LastRun != before.LastRun // between runs, only its figures move
	if !s.Updating && (s.State != before.State || newReason) {
		a.herald.last = s
		a.stateChanged(before, s)
	}
	return s
}

// keepAnnouncing covers a run, until its result is called. A host can stop being ok by time alone,
// and the peers must hear of that from a run that hangs.
func (a *agent) keepAnnouncing() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for sleep(ctx, state.Grace) {
			a.announce()
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// shared is the part of s that the peers are told.
func (a *agent) shared(s Status) mesh.Status {
	last := a.state.Get()
	shared := mesh.Status{
		State: s.State, WantedCommit: s.WantedCommit, AppliedCommit: s.AppliedCommit, Error: s.Error,
		Environment: s.Environment, Branch: s.Branch, Since: s.Since, Held: s.Held, Noop: s.Noop,
		Pin: holds.Holds{Pin: s.Pin}.Target(),

		WantedRelease: s.WantedRelease, AppliedRelease: s.AppliedRelease,
	}
	if s.WantedCommit == last.Wanted.Commit {
		shared.Tip, shared.Sighted = last.Tip, last.Sighted
	}
	if s.Pause != nil {
		shared.Pause = s.Pause.String()
	}
	return shared
}

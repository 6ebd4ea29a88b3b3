package daemon

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/pullet/daemon/internal/holds"
	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/internal/release"
)

func (a *agent) pause(_ context.Context, h Hold) (Status, error) {
	if strings.TrimSpace(h.Reason) == "" {
		return Status{}, errors.New("a pause needs a reason")
	}
	return a.hold(holds.Pause, h)
}

// pin checks that the branch, release or commit in h.Branch exists, and pins the host to it.
func (a *agent) pin(ctx context.Context, h Hold) (Status, error) {
	if a.source == nil {
		return Status{}, errNoRepo
	}
	name := h.Branch
	branch, notBranch := a.findBranch(ctx, name)
	if notBranch == nil {
		h.Branch = branch
		return a.hold(holds.Pin, h)
	}
	if !release.IsName(name) {
		return Status{}, notBranch
	}
	// What is already here can be pinned while git is down, which is when a rollback is wanted.
	h = a.pinByName(h)
	if _, known := a.findRelease(name); known {
		return a.hold(holds.Pin, h)
	}
	if h.Release != "" {
		return Status{}, fmt.Errorf("no release %s is known here: 'pullet history' lists those that this host ran", name)
	}
	giveBack, err := a.acquire(ctx)
	if err != nil {
		return Status{}, err
	}
	defer giveBack()
	h.Commit, err = a.source.Commit(ctx, h.Commit)
	if err != nil {
		return Status{}, err
	}
	return a.hold(holds.Pin, h)
}

func (a *agent) findBranch(ctx context.Context, name string) (string, error) {
	heads, err := a.source.Heads(ctx)
	if err != nil {
		return "", err
	}
	tip, err := heads.Find(name)
	return tip.Branch, err
}

// pinByName reads h.Branch by its form alone, as a release, a commit or else a branch. It needs neither
// git nor the turn, so an order can be taken with git down; the next run says if there is no such thing.
func (a *agent) pinByName(h Hold) Hold {
	if !release.IsName(h.Branch) {
		return h
	}
	name := strings.ToLower(h.Branch)
	known, found := a.findRelease(name)
	if found {
		name = known.ID()
	}
	commit, _, hasModules := strings.Cut(name, "+")
	h.Branch, h.Commit = "", commit
	if hasModules {
		h.Release = name
	}
	return h
}

// hold puts a pause or a pin in force as it is given. It never waits for a run.
func (a *agent) hold(kind holds.Kind, h Hold) (Status, error) {
	const longest = 500
	if len(h.Reason) > longest {
		return Status{}, fmt.Errorf("the reason is longer than %d bytes", longest)
	}
	h.Since = time.Now()
	return a.setHold(kind, &h)
}

func (a *agent) lift(kind holds.Kind) (Status, error) { return a.setHold(kind, nil) }

func (a *agent) setHold(kind holds.Kind, h *Hold) (Status, error) {
	if err := a.holds.Set(kind, h); err != nil {
		return Status{}, err
	}
	cause := schedule.PauseChanged
	if kind == holds.Pin {
		cause = schedule.PinChanged
	}
	a.trigger(schedule.Trigger{Cause: cause})
	return a.announce(), nil
}

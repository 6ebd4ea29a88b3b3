package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"example.com/pullet/internal/sys/atomicfile"
)

const (
	pauseFile = "pause.json"
	pinFile   = "pin.json"
)

// pinTarget is what a pin is to, or "" for no pin.
func pinTarget(h *Hold) string {
	if h == nil {
		return ""
	}
	return cmp.Or(h.Branch, h.Commit)
}

// holds reads the pause and the pin from disk each time, so that they count however they got there.
// A file that cannot be read pauses the host: someone wanted it left alone.
func (a *agent) holds() (pause, pin *Hold) {
	read := func(name, undo string) *Hold {
		var h Hold
		err := atomicfile.ReadJSON(a.path(name), format, &h)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			pause = &Hold{Version: format, By: "pullet", Reason: fmt.Sprintf("%v; 'pullet %s' clears it", err, undo)}
		}
		if err != nil || !h.Until.IsZero() && time.Now().After(h.Until) {
			return nil
		}
		return &h
	}
	pin = read(pinFile, "unpin")
	if h := read(pauseFile, "resume"); h != nil {
		pause = h
	}
	return pause, pin
}

func (a *agent) pause(_ context.Context, h Hold) (Status, error) {
	if strings.TrimSpace(h.Reason) == "" {
		return Status{}, errors.New("a pause needs a reason")
	}
	return a.hold(pauseFile, h)
}

func (a *agent) pin(ctx context.Context, h Hold) (Status, error) {
	if a.source == nil {
		return Status{}, errNoRepo
	}
	heads, err := a.source.Heads(ctx)
	if err == nil {
		tip, missing := heads.Find(h.Branch)
		if err = missing; err == nil {
			h.Branch = tip.Branch
			return a.hold(pinFile, h)
		}
	}
	// A commit that is already here can be pinned while git is down, which is when a rollback is wanted.
	if len(h.Branch) < 4 || strings.Trim(strings.ToLower(h.Branch), "0123456789abcdef") != "" {
		return Status{}, err
	}
	release, err := a.acquire(ctx)
	if err != nil {
		return Status{}, err
	}
	defer release()
	if h.Commit, err = a.source.Commit(ctx, strings.ToLower(h.Branch)); err != nil {
		return Status{}, err
	}
	h.Branch = ""
	return a.hold(pinFile, h)
}

func (a *agent) hold(name string, h Hold) (Status, error) {
	const longest = 500
	if len(h.Reason) > longest {
		return Status{}, fmt.Errorf("the reason is longer than %d bytes", longest)
	}
	h.Version, h.Since = format, time.Now()
	if err := os.MkdirAll(a.config.StateDir, 0o700); err != nil {
		return Status{}, err
	}
	if err := atomicfile.WriteJSON(a.path(name), h); err != nil {
		return Status{}, err
	}
	return a.holdChanged(name), nil
}

func (a *agent) lift(name string) (Status, error) {
	if err := os.Remove(a.path(name)); errors.Is(err, fs.ErrNotExist) {
		return a.status(), nil
	} else if err != nil {
		return Status{}, err
	}
	if err := atomicfile.SyncDir(a.config.StateDir); err != nil {
		return Status{}, err
	}
	return a.holdChanged(name), nil
}

func (a *agent) holdChanged(name string) Status {
	offer(a.wake, strings.TrimSuffix(name, ".json")+" changed")
	return a.announce()
}

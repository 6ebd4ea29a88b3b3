// Package daemon keeps a host converged. It owns the loop and its triggers, the last good
// commit, pauses and pins, reports, the control socket and metrics.
//
// Serve is the loop. A Client reaches it, or does the same work itself when none is running.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	sd "github.com/coreos/go-systemd/v22/daemon"
	"golang.org/x/sys/unix"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/mesh"
)

// Options are what a daemon, or a Client standing in for one, needs from its program.
type Options struct {
	// Load gives the host's settings. A daemon calls it again on SIGHUP.
	Load func() (*config.Config, error)
	Log  diag.Log
	Mask *mask.Set // learns each secret; Log must hide what it holds
	// Progress, if set, is called as each of a Puppetfile's modules is fetched.
	Progress func(done, total int, module string)
}

// Serve converges the host until ctx ends. It then finishes the resource that it is applying, and returns.
func Serve(ctx context.Context, o Options) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	c, err := o.Load()
	if err != nil {
		return err
	}
	a, err := newAgent(c, o, mesh.Daemon)
	if err != nil {
		return err
	}
	notifier := newNotifier()
	var working *config.Config // the settings before a reload
	for a != nil {
		a.host.Cache = &compiler.Cache{}
		next, err := a.serve(ctx, notifier, hangups)
		switch {
		case err == nil:
			working = a.config
		case working == nil:
			return err
		default: // some faults, such as a port that is taken, show only when the settings are used
			refusal := err
			if next, err = newAgent(working, o, mesh.Daemon); err != nil {
				return err
			}
			next.refuseSettings(refusal)
			working = nil
		}
		a = next
	}
	return nil
}

func (a *agent) refuseSettings(err error) {
	a.problem(aboutConfig, fmt.Errorf("the new settings are refused, and the old ones stay: %w", err))
}

// serve runs until ctx ends, or until a reload gives the agent that takes over.
func (a *agent) serve(ctx context.Context, notifier *notifier, hangups <-chan os.Signal) (*agent, error) {
	if err := a.claim(); err != nil {
		return nil, err
	}
	defer a.close()
	if err := a.load(); err != nil {
		return nil, err
	}
	if _, err := a.mesh(); err != nil {
		return nil, err
	}

	// The watchdog is fed to the very end: a reload or a stop waits for a run, which may be long.
	a.notifier, a.life = notifier, ctx
	feeding, stopFeeding := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFeeding()
	go a.feedWatchdog(feeding)

	helpers, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	if err := a.serveMetrics(helpers, &running); err != nil {
		return nil, err
	}
	a.serveSocket(helpers, &running)
	running.Go(func() { a.poll(helpers) })
	notifier.send(sd.SdNotifyReady)
	a.base.Printf(diag.Notice, "Following %s of %s as %s", a.config.Environment, a.source, a.host.Certname)

	next := a.loop(ctx, hangups)
	if next == nil {
		notifier.send(sd.SdNotifyStopping)
	}
	return next, nil
}

// reload makes the agent for the settings as they are now, or returns nil if they are no good.
func (a *agent) reload() *agent {
	c, err := a.options.Load()
	var next *agent
	if err == nil {
		next, err = newAgent(c, a.options, mesh.Daemon)
	}
	if err != nil {
		a.refuseSettings(err)
		return nil
	}
	a.base.Printf(diag.Notice, "Reloading the settings")
	return next
}

// claim makes this the only daemon of its state folder.
func (a *agent) claim() error {
	if err := os.MkdirAll(a.config.StateDir, 0o700); err != nil {
		return fmt.Errorf("make the state folder: %w", err)
	}
	f, err := os.OpenFile(filepath.Join(a.config.StateDir, "daemon.lock"), os.O_RDONLY|os.O_CREATE, 0o600)
	if errors.Is(err, unix.EROFS) || errors.Is(err, unix.ENOSPC) {
		return nil // runs still take turns, by the lock on the folder
	} else if err != nil {
		return err
	}
	if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return errors.Join(fmt.Errorf("another daemon is using %s", a.config.StateDir), f.Close())
	}
	a.claimed = f
	return nil
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

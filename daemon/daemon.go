package daemon

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	sd "github.com/coreos/go-systemd/v22/daemon"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/mesh"
)

const format = 1 // of the control socket and --json

// Options are what a daemon, or a Client standing in for one, needs from its program.
type Options struct {
	// Load gives the host's settings. A daemon calls it again on SIGHUP.
	Load func() (*config.Config, error)
	Log  diag.Log
	Mask *mask.Set // learns each secret; Log must hide what it holds
	// NoDebug says that Log drops entries for debugging, so that a daemon need not send them to a Client.
	NoDebug bool
	// Progress, if set, is called as each of a Puppetfile's modules is fetched.
	Progress func(done, total int, module string)
}

// server is what lasts as long as the process.
type server struct {
	options  Options
	life     context.Context
	notifier *notifier
	agent    atomic.Pointer[agent]

	claim, socket, metrics door
	helpers                sync.WaitGroup
}

// door is something that a server holds open at a place that the settings name.
type door struct {
	place string
	close func()
}

// moveTo opens the door at a place, unless it is there already. The place "" is nowhere.
func (d *door) moveTo(place string, open func(place string) (close func(), err error)) error {
	if place == d.place {
		return nil
	}
	d.shut()
	if place == "" {
		return nil
	}
	closeIt, err := open(place)
	if err == nil {
		*d = door{place, closeIt}
	}
	return err
}

func (d *door) shut() {
	if d.close != nil {
		d.close()
	}
	*d = door{}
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
	first, err := newAgent(c, o, mesh.Daemon, nil)
	if err != nil {
		return err
	}
	s := &server{options: o, life: ctx, notifier: newNotifier()}
	defer s.close()
	if err := s.start(first); err != nil {
		return err
	}
	// The watchdog is fed to the very end: a reload or a stop waits for a run, which may be long.
	feeding, stopFeeding := context.WithCancel(context.WithoutCancel(ctx))
	defer stopFeeding()
	s.helpers.Go(func() { s.feedWatchdog(feeding) })
	s.notifier.send(sd.SdNotifyReady)

	for {
		a := s.agent.Load()
		var next *agent
		a.newLoop().run(ctx, hangups, func() bool {
			next = s.reload(a)
			return next != nil
		})
		if next == nil {
			s.notifier.send(sd.SdNotifyStopping)
		}
		if err := s.handOver(a, next); err != nil || next == nil {
			return err
		}
	}
}

// start makes an agent the one that answers, and starts its services. After an error none is left running.
func (s *server) start(a *agent) error {
	a.life, a.notifier = s.life, s.notifier
	if err := s.claim.moveTo(a.config.StateDir, claimFolder); err != nil {
		return err
	}
	if err := a.begin(); err != nil {
		a.retire()
		return err
	}
	s.agent.Store(a)
	if err := s.metrics.moveTo(a.config.Metrics.Address, s.serveMetrics); err != nil {
		a.retire()
		return err
	}
	_ = s.socket.moveTo(a.config.StateDir, s.serveSocket) // it keeps trying by itself
	a.base.Printf(diag.Notice, "Following %s of %s as %s", a.config.Environment, a.source, a.host.Certname)
	return nil
}

// reload makes the agent for the settings as they are now, or returns nil if they are no good.
func (s *server) reload(old *agent) *agent {
	c, err := s.options.Load()
	var next *agent
	if err == nil {
		next, err = newAgent(c, s.options, mesh.Daemon, old)
	}
	if err != nil {
		old.refuseSettings(err)
		return nil
	}
	old.base.Printf(diag.Notice, "Reloading the settings")
	return next
}

// handOver retires an agent, and starts the next if there is one. It first waits for any run that
// a client asked for. The socket and the metrics port stay open throughout.
func (s *server) handOver(old, next *agent) error {
	old.turn <- struct{}{}
	defer func() { <-old.turn }()
	defer close(old.replaced)
	old.retire()
	if next == nil {
		return nil
	}
	refusal := s.start(next)
	if refusal == nil {
		next.problems.set(aboutConfig, nil)
		return nil
	}
	// Some faults, such as a port that is taken, show only when the settings are used.
	defer close(next.replaced)
	again, err := newAgent(old.config, s.options, mesh.Daemon, old)
	if err != nil {
		return err
	}
	again.refuseSettings(refusal)
	return s.start(again)
}

func (a *agent) refuseSettings(err error) {
	a.problems.set(aboutConfig, nil) // so that each refusal is logged
	a.problems.set(aboutConfig, fmt.Errorf("the new settings are refused, and the old ones stay: %w", err))
}

func (s *server) close() {
	s.socket.shut()
	s.metrics.shut()
	s.helpers.Wait()
	s.claim.shut()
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

package daemon

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"example.com/pullet/compiler"
	"example.com/pullet/daemon/internal/history"
	"example.com/pullet/daemon/internal/holds"
	"example.com/pullet/daemon/internal/state"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/notify"
	"example.com/pullet/internal/app/remote"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh"
)

// agent is one host under one set of settings: in a daemon, or for one command.
// Its fields are fixed before it is shared, and each part that changes has its own lock.
type agent struct {
	options Options
	config  *config.Config
	mode    mesh.Mode
	base    diag.Log        // for what belongs to no run
	host    *run.Host       // logs to base; a pass has its own copy
	source  *gitsync.Source // nil without a repo
	routes  *api.Mux
	history history.Store
	drift   *driftWatch      // nil unless it watches
	remote  *remote.Server   // what operators ask of it from elsewhere
	events  *notify.Notifier // nil without notify.url

	codeFleet *codeFleet // the mesh, as source sees it

	*kept
	membership   membership
	watcher      watcher
	herald       herald
	inbox        inbox
	trialChanged chan struct{} // wakes watchSoak
	turnsSettled chan struct{} // wakes tendTurns
	turnTries    turnTries     // only tendTurns touches it
	lastPolicy   policyText    // only whoever has the turn touches it

	tenure
}

// tenure is an agent's time in charge of a daemon. For a command it is empty.
type tenure struct {
	life     context.Context // a run that a client asked for ends with the daemon, not with the client
	notifier *notifier

	stopServices context.CancelFunc
	running      sync.WaitGroup
	retired      chan struct{} // closed once it takes no more work
	replaced     chan struct{} // closed once its successor does
}

// kept is what outlives a reload, so long as the state folder, the repo and the host's name stay the same.
type kept struct {
	turn     chan struct{} // holds a token during a run
	turnLog  switchedLog   // leads to whoever has the turn
	state    state.Store
	holds    holds.Store
	problems problems
	memory   memory
	loaded   bool
}

var (
	errNoRepo  = errors.New("no repo is set: give --repo URL, or run 'pullet init --repo URL'")
	errRetired = errors.New("the daemon is reloading its settings, or stopping")
)

// newAgent changes nothing, so that settings can be refused while the agent before it, if any, carries on.
func newAgent(c *config.Config, o Options, mode mesh.Mode, before *agent) (*agent, error) {
	if c.Mesh.Observer && mode != mesh.Observer {
		return nil, errObserver
	}
	a := &agent{options: o, config: c, mode: mode, base: o.Log, history: history.Store{Dir: c.StateDir, Keep: c.Reports}}
	a.retired, a.replaced = make(chan struct{}), make(chan struct{})
	a.inbox.ready, a.watcher.now = make(chan struct{}, 1), make(chan struct{}, 1)
	a.trialChanged, a.turnsSettled = make(chan struct{}, 1), make(chan struct{}, 1)
	a.host = run.NewHost(c, o.Log, o.Mask)
	a.host.KeepAptAnswers()
	if before != nil && before.isSameHost(a) {
		// The last catalog asks this store for its Deferred values.
		a.kept, a.host.Secrets = before.kept, before.host.Secrets
	} else {
		a.kept = newKept(c.StateDir, o.Log, mode)
		a.state.Certname = a.host.Certname
	}
	a.routes = a.newRoutes()
	a.events = a.newNotifier()
	a.codeFleet = newCodeFleet(a)
	if mode == mesh.Daemon {
		a.host.Cache = &compiler.Cache{}
	}
	if mode == mesh.Daemon && c.Watch {
		a.drift = a.newDriftWatch()
	}
	if c.Repo == "" {
		if mode == mesh.Daemon {
			return nil, errNoRepo
		}
		return a, nil
	}
	var err error
	a.source, err = gitsync.Open(gitsync.Options{
		Repo: c.Repo, Dir: filepath.Join(c.StateDir, "code"), Signers: c.Signers, Git: c.Git, Forge: c.Forge,
		Log: a.turnLog.emit, Progress: o.Progress, Fleet: a.codeFleet,
	})
	return a, err
}

func newKept(stateDir string, log diag.Log, mode mesh.Mode) *kept {
	k := &kept{turn: make(chan struct{}, 1)}
	k.turnLog.idle, k.problems.log = log, log
	k.state.Dir = stateDir
	k.holds.Dir, k.holds.Lasting = stateDir, mode == mesh.Daemon
	return k
}

func (a *agent) isSameHost(other *agent) bool {
	return a.config.StateDir == other.config.StateDir && a.config.Repo == other.config.Repo && a.host.Certname == other.host.Certname
}

// load readies the agent from the disk. A daemon's state is read once: after that, its memory knows best.
func (a *agent) load() error {
	a.host.Secrets.Reconfigure(run.SecretsOptions(a.config, a.turnLog.emit, a.options.Mask))
	if a.loaded && a.mode == mesh.Daemon {
		return nil
	}
	repo := ""
	if a.source != nil {
		repo = a.source.String()
	}
	if err := a.state.Load(repo, a.base); err != nil {
		return err
	}
	a.loaded = true
	return nil
}

// begin starts a daemon's agent.
func (a *agent) begin() error {
	if err := a.load(); err != nil {
		return err
	}
	a.noteStatus()
	if _, err := a.mesh(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(a.life)
	a.stopServices = stop
	for _, start := range a.services() {
		if err := start(ctx, &a.running); err != nil {
			return err
		}
	}
	return nil
}

// retire ends a daemon's agent. Whoever waits for its turn is sent away first, since a service may be among them.
func (a *agent) retire() {
	close(a.retired)
	if a.stopServices != nil {
		a.stopServices()
	}
	a.running.Wait()
	a.leaveMesh()
}

func (a *agent) isRetired() bool {
	select {
	case <-a.retired:
		return true
	default:
		return false
	}
}

// acquire takes the turn: it waits for this process's runs and for any other's.
func (a *agent) acquire(ctx context.Context) (release func(), err error) {
	select {
	case a.turn <- struct{}{}:
	case <-a.retired:
		return nil, errRetired
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if a.isRetired() {
		<-a.turn
		return nil, errRetired
	}
	unlock, err := run.Lock(ctx, a.config.StateDir, a.base)
	if err != nil {
		<-a.turn
		return nil, err
	}
	return func() {
		unlock()
		<-a.turn
	}, nil
}

// update changes the state and saves it. A disk that refuses is a problem to report, not a reason to stop enforcing.
func (a *agent) update(change func(*state.State)) {
	a.problems.set(aboutState, a.state.Update(change))
}

func (a *agent) path(name string) string { return filepath.Join(a.config.StateDir, name) }

// offer sends without waiting: one pending signal is as good as many.
func offer[T any](ch chan<- T, v T) {
	select {
	case ch <- v:
	default:
	}
}

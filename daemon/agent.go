package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"example.com/pullet/daemon/internal/history"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// agent is one host under one set of settings: in a daemon, or for one command.
type agent struct {
	options Options
	config  *config.Config
	mode    mesh.Mode
	base    diag.Log // for what belongs to no run
	host    *run.Host
	source  *gitsync.Source // nil without a repo
	reports history.Store
	routes  *api.Mux

	// Set only in a daemon.
	life     context.Context // a run that a client asked for ends with the daemon, not with the client
	notifier *notifier
	claimed  *os.File

	turn      chan struct{} // holds a token during a run
	sightings chan sighting // from the poller
	wake      chan string   // a reason to run now
	ran       chan struct{} // a client's run has ended

	mu       sync.Mutex // guards all that follows
	state    state
	node     *mesh.Node
	tap      diag.Log      // the running pass's
	started  time.Time     // of the running pass, or zero
	memory   *run.Compiled // the last good catalog
	settled  int           // the last run that exportsMoved looked into
	leaseDue time.Time     // when a Vault lease next needs a run, or zero
	watching watch
	problems map[subject]string
	counts   map[string]int // runs by the state that they left
}

func newAgent(c *config.Config, o Options, mode mesh.Mode) (*agent, error) {
	a := &agent{
		options: o, config: c, mode: mode, base: o.Log,
		reports: history.Store{Dir: filepath.Join(c.StateDir, "reports"), Keep: c.Reports},
		turn:    make(chan struct{}, 1), sightings: make(chan sighting, 1), wake: make(chan string, 1), ran: make(chan struct{}, 1),
		problems: map[subject]string{}, counts: map[string]int{},
	}
	a.host = run.NewHost(c, a.log, o.Mask)
	a.routes = a.newRoutes()
	if c.Repo == "" {
		if mode == mesh.Daemon {
			return nil, errNoRepo
		}
		return a, nil
	}
	var err error
	a.source, err = gitsync.Open(gitsync.Options{
		Repo: c.Repo, Dir: filepath.Join(c.StateDir, "code"), Signers: c.Signers, Git: c.Git, Forge: c.Forge,
		Log: a.log, Progress: o.Progress,
	})
	return a, err
}

var errNoRepo = errors.New("no repo is set: give --repo URL, or run 'pullet init --repo URL'")

// log is for what a run says, which its report and its client hear too.
func (a *agent) log(e diag.Entry) {
	a.base.Emit(e)
	a.mu.Lock()
	tap := a.tap
	a.mu.Unlock()
	tap.Emit(e)
}

// meshConfig gives the mesh its settings.
func (a *agent) meshConfig() mesh.Config {
	m := a.config.Mesh
	return mesh.Config{
		Name: a.host.Certname, Dir: filepath.Join(a.config.StateDir, "mesh"), SecretFile: m.SecretFile,
		Bind: m.Bind, Advertise: m.Advertise, Join: m.Join, Mode: a.mode, Interval: a.config.Interval,
		Facts: a.factsJSON, Log: a.base,
	}
}

// mesh gives the host's node, joining on first use. It is nil if no mesh is configured.
func (a *agent) mesh() (*mesh.Node, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var err error
	if a.node == nil && a.config.Mesh.Enabled() {
		a.node, err = mesh.Open(a.meshConfig())
	}
	return a.node, err
}

func (a *agent) leaveMesh() {
	a.mu.Lock()
	node := a.node
	a.node = nil
	a.mu.Unlock()
	if node == nil {
		return
	}
	if err := node.Close(); err != nil {
		a.base.Printf(diag.Warning, "Leaving the mesh: %v", err)
	}
}

func (a *agent) factsJSON(ctx context.Context) ([]byte, error) {
	a.mu.Lock()
	last := a.memory
	a.mu.Unlock()
	if last == nil {
		last = &run.Compiled{}
	}
	return pcore.JSON(run.LazyFacts(a.host.Facts(ctx, last.Modules, false))), nil
}

func (a *agent) close() {
	a.leaveMesh()
	if a.claimed != nil {
		_ = a.claimed.Close() // only a lock
	}
}

func (a *agent) path(name string) string { return filepath.Join(a.config.StateDir, name) }

// offer sends without waiting: one pending signal is as good as many.
func offer[T any](ch chan<- T, v T) {
	select {
	case ch <- v:
	default:
	}
}

// Package applier makes a host match a catalog, in the order and with the messages of Puppet's transaction.
//
// Prepare checks a catalog and changes nothing: it makes a node for each resource (declare.go), adds those
// that others stand for (generate.go), and orders them all in a graph (relate.go). Apply then walks that
// graph (apply.go), has each resource plan and make its changes (converge.go), and reports them.
//
// A Transaction is one run. Its Graph outlives it, and prepares further runs of all or part of the catalog.
package applier

import (
	"context"
	"errors"
	"time"

	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/rubytypes"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Options steer one transaction. The zero value applies everything, logs nothing and keeps no state.
type Options struct {
	Noop     bool
	ShowDiff bool
	Tags     []string // if any, only resources with one of them are applied
	SkipTags []string
	// IgnoreSchedules applies resources whatever their schedule.
	IgnoreSchedules bool
	// Offline makes Prepare independent of this host, to check another's catalog. It also
	// reports missing puppet:/// sources. Types that need the Ruby worker are not validated, and Apply refuses.
	Offline bool
	// SkipSources leaves out of Offline what Puppet finds only on applying: missing sources and schedules.
	SkipSources bool
	// Reads, if set, is told of each file, folder or other part of this machine that a type in Ruby, or Offline, is about to read.
	Reads func(kind, name string)

	Modules []Module // in order of precedence
	// VendorDirs hold those of the Modules that came with Puppet's agent. Puppet serves none of their plugins.
	VendorDirs []string
	// Mounts gives the folder of each custom puppet:///NAME.
	Mounts map[string]string
	Facts  *pcore.Hash // may be lazy
	// Facter, if set, answers providers' questions about facts. They otherwise get what Facts has.
	Facter Facter
	// StateDir holds the filebucket, and what schedules and audits remember.
	StateDir string
	// Journal, if set, is a file in which refreshes are recorded before the
	// change that causes them, so that a failed or killed run still owes them.
	Journal string
	// Gate, if set, is asked before each resource is changed or refreshed.
	Gate Gate

	Log      diag.Log
	Mask     *mask.Set // secrets that travel as plain strings
	Resolver Resolver
	// WorkerTimeout bounds each request to a Ruby type, in process or in the worker. Zero is 15 minutes.
	WorkerTimeout time.Duration
	// WorkerTypes names types that go to the Ruby worker although they could run in process, or is "all".
	WorkerTypes []string
	// Strict is Puppet's setting, by which the Resource API judges a provider's mistakes. It defaults to "error".
	Strict string
}

// Module is where a module's files and Ruby types are.
type Module struct{ Name, Dir string }

// Facter is the facts of a host as a provider sees them.
type Facter interface {
	// Value takes a name or a dotted path, and gives nil or undef for no value.
	Value(query string) (pcore.Value, error)
	// Defines reports whether there is such a fact, with a value or not.
	Defines(name string) bool
	// Flush has a fact resolved afresh or, given "", every fact.
	Flush(name string)
}

// Resolver calls a Deferred, with any that are nested in its arguments.
// A result that was derived from a secret must be Sensitive.
type Resolver interface {
	Resolve(ctx context.Context, d *pcore.Deferred) (pcore.Value, error)
}

// Transaction is one run of a catalog that is valid and has an order. It is applied at most once.
type Transaction struct {
	options Options
	catalog *catalog.Catalog
	host    host.Host
	ruby    *rubytypes.Types // nil unless the catalog needs it

	nodes  []*node // in manifest order, without the ends of containers
	index  map[catalog.Ref]*node
	byType map[string]*typeList
	routed map[string]bool // native types that a module's Ruby takes over

	graph         *graph.Graph
	vertices      []*node // by their id in the graph
	births        []birth
	dependsOnHost bool   // a generator that looks at the host found something
	earlier       *Graph // what it was prepared from, if not from a bare catalog
	isPart        bool
	part          part

	stop    context.Context // ends when the run is to stop
	walk    *graph.Walk     // nil until Apply
	current *node           // the one that is being applied
	clock   time.Time       // when the last resource was done
	batch   batch
	feeders map[*node][]*node
	shared  map[any]any // what the resources of a type have worked out together
	secrets secrets
	state   state
	journal journal
	report  *Report
}

// Prepare validates a catalog, adds its automatic relationships and generated resources, and
// looks for cycles. It changes nothing. Its error is a *CycleError, or joins a *diag.Error for each
// mistake. The caller must Apply or Close the Transaction.
func Prepare(c *catalog.Catalog, options Options) (*Transaction, error) {
	return newTransaction(c, options).prepare()
}

// prepare stops at the first step that finds mistakes, since the later ones build on it.
func (t *Transaction) prepare() (*Transaction, error) {
	steps := []func(context.Context) []error{t.declare, t.generate, t.relate, t.checkOffline, t.checkCycles}
	for _, step := range steps {
		errs, crash := guard(func() ([]error, error) { return step(context.Background()), nil })
		if crash != nil {
			errs = []error{crash}
		}
		if len(errs) > 0 {
			t.Close()
			return nil, t.joinHidden(errs)
		}
	}
	if !t.isPart {
		t.warnOfNoop()
	}
	return t, nil
}

// joinHidden makes one error of several, with no secret in it.
func (t *Transaction) joinHidden(errs []error) error {
	for _, err := range errs {
		if d, ok := errors.AsType[*diag.Error](err); ok {
			d.Message = t.hide(d.Message)
		}
	}
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

func newTransaction(c *catalog.Catalog, options Options) *Transaction {
	t := &Transaction{options: options, catalog: c, report: &Report{Version: ReportVersion, Noop: options.Noop}}
	t.host = host.Host{
		Facts: options.Facts, Environment: c.Environment, StateDir: options.StateDir,
		VendorDirs: options.VendorDirs, Mask: options.Mask, Log: t.emit, Release: make(chan struct{}), Modules: make(map[string]string, len(options.Modules)),
	}
	for _, m := range options.Modules {
		if _, shadowed := t.host.Modules[m.Name]; !shadowed {
			t.host.Modules[m.Name] = m.Dir
			t.host.ModuleDirs = append(t.host.ModuleDirs, m.Dir)
		}
	}
	t.host.Mounts = options.Mounts
	return t
}

// Release stops waiting for the command that is running now, if any, leaves it running, and counts it
// as a success. It is for a command that restarts this very process. Any goroutine may call it.
func (t *Transaction) Release() {
	select {
	case t.host.Release <- struct{}{}:
	default:
	}
}

// Close releases a Transaction that will not be applied. It is harmless after Apply.
func (t *Transaction) Close() {
	if t.ruby != nil {
		t.ruby.Close()
	}
	t.host.Close()
}

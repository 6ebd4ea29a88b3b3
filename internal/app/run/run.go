// Package run makes one pass over a host, from facts through a catalog to its
// application, as the daemon and `pullet apply` both do.
package run

import (
	"context"
	"path/filepath"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/compiler"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/sys/aptstate"
	"example.com/pullet/secrets"
)

// Host is this machine, and what it keeps from one pass to the next.
type Host struct {
	Config   *config.Config
	Certname string
	Log      diag.Log
	Mask     *mask.Set
	Secrets  *secrets.Store
	Cache    *compiler.Cache // may be nil

	apt         *aptstate.Answers // may be nil
	certificate *identity.Cache
}

// NewHost settles the host's name.
func NewHost(c *config.Config, log diag.Log, masked *mask.Set) *Host {
	return &Host{
		Config: c, Certname: Certname(c), Log: log, Mask: masked,
		Secrets: secrets.New(SecretsOptions(c, log, masked)), certificate: &identity.Cache{},
	}
}

// KeepAptAnswers spares later runs the questions that facts put to apt. A preview does not call it, since it writes to the state folder.
func (h *Host) KeepAptAnswers() { h.apt = aptstate.KeptIn(h.Config.StateDir) }

// WithLog gives the same host, with a log for one run.
func (h *Host) WithLog(log diag.Log) *Host {
	copied := *h
	copied.Log = log
	return &copied
}

// SecretsOptions gives the secrets the host's settings.
func SecretsOptions(c *config.Config, log diag.Log, masked *mask.Set) secrets.Options {
	return secrets.Options{Vault: c.Vault, StateDir: c.StateDir, Interval: c.Interval, Log: log, Mask: masked}
}

// CompilerOptions gives the compiler the host's settings.
func CompilerOptions(c *config.Config, environment string) compiler.Options {
	return compiler.Options{
		Name: environment, Basemodulepath: filepath.SplitList(c.Basemodulepath), HieraConfig: c.HieraConfig,
		Vendormodulepath: filepath.SplitList(c.Vendormoduledir),
		Strict:           c.Strict, LaxVariables: !c.StrictVariables, LegacyFacts: c.IncludeLegacyFacts,
	}
}

// Peers is what a compile can learn of other hosts.
type Peers interface {
	compiler.Exports
	Query(query pcore.Value) (pcore.Value, error)
}

// Code is what to compile.
type Code struct {
	Dir     string // the environment's folder, or "" for a lone manifest
	Options compiler.Options
	Version string // for an environment with no working config_version
	Node    Classification
	Peers   Peers // nil without a mesh
	Noop    bool
	// IgnoreExports turns exported collectors off, as "puppet apply" has them.
	IgnoreExports bool
	// Record notes all that the compile reads, so that it can be a later one's Last.
	Record bool
	// Last, if set, is used again if none of its inputs has changed.
	Last *Compiled
}

// Compiled is a catalog with all that applying it needs. It can be applied many times.
type Compiled struct {
	Catalog *catalog.Catalog
	Result  *compiler.Result
	Facts   *facts.Set
	Modules []compiler.Module
	Code    Code // what it was compiled from, less the peers and Last
	Seconds float64
	Skipped bool   // the catalog is that of Code.Last
	Because string // why it is not
}

// Facts gives a fresh view of the host's facts, with the custom ones of modules.
func (h *Host) Facts(ctx context.Context, modules []compiler.Module, noop bool) *facts.Set {
	dirs := make([]string, len(modules))
	for i, m := range modules {
		dirs[i] = m.Dir
	}
	return facts.New(facts.Options{
		Context: ctx, Certname: h.Certname, Noop: noop, Modules: dirs,
		Legacy: h.Config.IncludeLegacyFacts, Cloud: h.Config.CloudFacts, StateDir: h.Config.StateDir, Log: h.Log, Apt: h.apt,
	})
}

// Compile makes this host's catalog.
func (h *Host) Compile(ctx context.Context, code Code) (*Compiled, error) {
	started := time.Now()
	code.Options.Cache = h.Cache
	env, err := compiler.Open(code.Dir, code.Options)
	if err != nil {
		return nil, err
	}
	trusted, err := h.Trusted(code.Dir)
	if err != nil {
		return nil, err
	}
	c := &Compiled{Modules: env.Modules(), Facts: h.Facts(ctx, env.Modules(), code.Noop)}
	request := NewRequest(env, Subject{
		Certname: h.Certname, Trusted: trusted, Facts: c.Facts, Node: code.Node,
		Peers: code.Peers, Secrets: h.Secrets, Log: h.Log, Mask: h.Mask,
	})
	request.Version, request.IgnoreExports, request.Record = code.Version, code.IgnoreExports, code.Record
	request.KeepIn = filepath.Join(h.Config.StateDir, "kept")
	// The limit is on the compile and its facts. The apply reads the same facts afterwards.
	defer c.Facts.Heed(ctx)
	ctx, cancel := WithCompileLimit(ctx)
	defer cancel()
	c.Facts.Heed(ctx)

	switch {
	case code.Last == nil:
		c.Because = "no earlier catalog is in memory"
	case code.Last.Code.Dir != code.Dir: // the catalog names the places of its files
		c.Because = "the code has changed"
	default:
		c.Result, c.Because = env.Reuse(ctx, request, code.Last.Result)
	}
	c.Skipped = c.Result != nil
	if !c.Skipped {
		if c.Result, err = env.Compile(ctx, request); err != nil {
			return nil, err
		}
	}
	code.Peers, code.Last = nil, nil
	c.Catalog, c.Code, c.Seconds = c.Result.Catalog, code, time.Since(started).Seconds()
	return c, nil
}

// Prepare validates a catalog for this host. The caller sets only the options that vary by run.
func (h *Host) Prepare(c *Compiled, options applier.Options) (*applier.Transaction, error) {
	return applier.Prepare(c.Catalog, h.Options(c, options))
}

// Options adds what the host and the catalog settle to the options that vary by run.
func (h *Host) Options(c *Compiled, options applier.Options) applier.Options {
	options.StateDir, options.Log, options.Mask, options.Facts = h.Config.StateDir, h.Log, h.Mask, c.FactHash()
	for _, m := range c.Modules {
		options.Modules = append(options.Modules, applier.Module(m))
	}
	options.Facter, options.WorkerTypes, options.Strict = c.Facts, h.Config.WorkerTypes, h.Config.Strict
	options.VendorDirs = filepath.SplitList(h.Config.Vendormoduledir)
	options.Resolver, options.Mounts = c.Result, Mounts(h.Config, c.Code.Dir, h.Certname)
	return options
}

// Apply runs a prepared transaction, and closes the log as Puppet does.
func (h *Host) Apply(ctx context.Context, t *applier.Transaction) *applier.Report {
	report := t.Apply(ctx)
	quietPart := report.Partial && len(report.Resources) == 0
	if report.Error == "" && !quietPart {
		h.Log.Printf(diag.Notice, "Applied catalog in %.2f seconds", report.Seconds)
	}
	return report
}

// Announce logs a finished compile as Puppet does.
func (h *Host) Announce(c *Compiled) {
	if c.Skipped {
		h.Log.Printf(diag.Notice, "Kept the catalog for %s in environment %s, since none of its inputs has changed", h.Certname, c.Catalog.Environment)
		return
	}
	h.Log.Printf(diag.Notice, "Compiled catalog for %s in environment %s in %.2f seconds", h.Certname, c.Catalog.Environment, c.Seconds)
}

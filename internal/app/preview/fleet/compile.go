package fleet

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"

	"example.com/pullet/applier"
	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
	"example.com/pullet/secrets"
)

// Compiled is the outcome of one host's compile.
type Compiled struct {
	Tree     *Tree
	Host     *Host
	Result   *compiler.Result // nil if Err is set
	Err      error
	Warnings []diag.Entry

	asked questions
	read  readings
	// recorded is set if it may be kept as a pass, so that read is worth filling.
	recorded bool
}

// questions is what a compile asked of the other hosts.
type questions struct {
	collectors []catalog.Query
	queries    []pcore.Value
}

func (q questions) none() bool { return len(q.collectors)+len(q.queries) == 0 }

func (q questions) ofTypes(types []string) []catalog.Query {
	return slices.DeleteFunc(slices.Clone(q.collectors), func(query catalog.Query) bool { return !slices.Contains(types, query.Type) })
}

// peers notes the questions, which the Result of a failed compile cannot tell.
type peers struct {
	view  *mesh.View
	asked *questions
	omit  []string
}

func (p peers) Collect(q catalog.Query) ([]catalog.Export, error) {
	p.asked.collectors = append(p.asked.collectors, q)
	if slices.Contains(p.omit, q.Type) {
		return nil, nil
	}
	return p.view.Collect(q)
}

func (p peers) Query(q pcore.Value) (pcore.Value, error) {
	p.asked.queries = append(p.asked.queries, q)
	return p.view.Query(q)
}

// Alone compiles a host as if it had no peers.
func (t *Tree) Alone(ctx context.Context, h *Host) *Compiled {
	return t.compile(ctx, h, t.nobody(), method{})
}

func (t *Tree) nobody() *mesh.Snapshot {
	empty, _ := mesh.Offline(t.policy, nil) // only a host's record can be refused
	return empty
}

// EnvironmentName gives $environment.
func (t *Tree) EnvironmentName() string { return t.name }

// method is how to come by a catalog.
type method struct {
	lint, record bool
	// omit has the types of which nothing is to be collected. See bystanders.go.
	omit []string
	// reuse, if set, is the same host's recorded compile on another tree. If an input differs, the Compiled has neither Result nor Err.
	reuse *Compiled
}

func (t *Tree) compile(ctx context.Context, h *Host, snapshot *mesh.Snapshot, how method) (c *Compiled) {
	c = &Compiled{Tree: t, Host: h, recorded: how.record && how.lint}
	defer func() {
		if bug := recover(); bug != nil { // the other hosts still deserve their answer
			c.Result, c.Err = nil, fmt.Errorf("internal error: %v", bug)
		}
	}()
	request, _ := c.request(snapshot, how)
	ctx, cancel := run.WithCompileLimit(ctx)
	defer cancel()
	if how.reuse != nil {
		c.Result, _ = t.Env.Reuse(ctx, request, how.reuse.Result)
	} else {
		c.Result, c.Err = t.Env.Compile(ctx, request)
	}
	return c
}

func (c *Compiled) request(snapshot *mesh.Snapshot, how method) (compiler.Request, peers) {
	t, h := c.Tree, c.Host
	others := peers{snapshot.View(h.Name, mesh.ViewOptions{Environment: t.name, Log: c.log}), &c.asked, how.omit}
	request := run.NewRequest(t.Env, run.Subject{
		Certname: h.Name, Trusted: h.Trusted, Facts: h.Facts, Node: h.Node,
		Peers: others, Secrets: t.secrets, Log: c.log, Mask: t.Mask,
	})
	request.Version, request.SkipConfigVersion, request.Lint, request.Record = "preview", true, how.lint, how.record
	request.KeepIn = filepath.Join(t.kept, url.PathEscape(h.Label()))
	c.useStandIns(&request)
	return request, others
}

func (c *Compiled) log(e diag.Entry) {
	if e.Level >= diag.Warning {
		c.Warnings = append(c.Warnings, e)
	}
}

func (c *Compiled) useStandIns(request *compiler.Request) {
	t := c.Tree
	standIn := secrets.StandIn{Store: t.secrets, Used: func(why string) {
		c.read.standIns = appendNew(c.read.standIns, why)
		t.noteStandIn(why)
	}}
	request.Backends["eyaml_lookup_key"] = c.noteCiphers(standIn.Eyaml)
	if t.Vault {
		c.read.unrepeatable = true // nothing that is stored may depend on what Vault holds
		return
	}
	request.Backends["hiera_vault"] = standIn.HieraVault
	request.Functions["vault_lookup::lookup"] = compiler.Function{Call: standIn.VaultLookup, Returns: "Sensitive"}
}

func (w *Workspace) noteStandIn(why string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.standIns = appendNew(w.standIns, why)
}

// StandIns says which secrets the compiles so far have gone without.
func (w *Workspace) StandIns() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(slices.Values(w.standIns))
}

// Prepare validates the catalog as its host would. The Transaction holds nothing that needs closing.
func (c *Compiled) Prepare() (*applier.Transaction, error) {
	if c.Err != nil {
		return nil, c.Err
	}
	t, facts := c.Tree, notedFacts{c.Host.Facts, &c.read}
	options := applier.Options{
		Facter: facts, WorkerTypes: t.Config.WorkerTypes, Strict: t.Config.Strict,
		Offline: true, Modules: t.Modules, Mounts: run.Mounts(t.Config, t.Dir, c.Host.Name),
		Facts: pcore.NewLazyHash(facts), Log: c.log, Mask: t.Mask,
	}
	if c.recorded {
		options.Reads = c.noteRead
	}
	return applier.Prepare(c.Result.Catalog, options)
}

// Failure gives an error of the compile or of Prepare as findings.
func (c *Compiled) Failure(err error) []Finding {
	if c.Err != nil {
		return c.Tree.Paths().Findings(Error, "compile", err)
	}
	return c.Tree.Paths().Findings(Error, "catalog", err)
}

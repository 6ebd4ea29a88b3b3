package applier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/rubytypes"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/rubypuppet"
)

// rubyTypes gives the Ruby side of the run, which is made when it is first needed.
func (t *Transaction) rubyTypes() *rubytypes.Types {
	if t.ruby != nil {
		return t.ruby
	}
	config := rubytypes.Config{
		Catalog: t.catalog, Settings: t.puppetSettings(), Facter: cmp.Or[Facter](t.options.Facter, fixedFacts{t.options.Facts}),
		WorkerTypes: t.options.WorkerTypes, Offline: t.options.Offline, Timeout: t.options.WorkerTimeout,
		Log: t.emit, Host: &t.host, Engine: view{t}, Reads: t.options.Reads,
	}
	for _, m := range t.options.Modules {
		config.Modules = append(config.Modules, rubypuppet.Module(m))
	}
	t.ruby = rubytypes.New(config)
	return t.ruby
}

func (t *Transaction) puppetSettings() settings.Settings {
	o := &t.options
	layout := settings.OfHost("", o.StateDir, os.Getuid())
	if o.Offline {
		layout = settings.WithVardir(host.Dig(o.Facts, "puppet_vardir"))
	}
	var folders []string
	for _, m := range o.Modules {
		folders = append(folders, filepath.Dir(m.Dir))
	}
	all := settings.Defaults(layout, t.catalog.Name, t.catalog.Environment)
	all.SetText(map[string]string{"strict": cmp.Or(o.Strict, "error"), "modulepath": strings.Join(slices.Compact(folders), ":")})
	all["noop"], all["show_diff"] = pcore.Boolean(o.Noop), pcore.Boolean(o.ShowDiff)
	return all
}

// fixedFacts is the Facter of a run that has only a Hash.
type fixedFacts struct{ facts *pcore.Hash }

func (f fixedFacts) Value(query string) (pcore.Value, error) {
	var v pcore.Value = f.facts
	for key := range strings.SplitSeq(strings.ToLower(query), ".") {
		hash, _ := v.(*pcore.Hash)
		v, _ = hash.Field(key)
	}
	return v, nil
}

func (fixedFacts) Defines(string) bool { return false }
func (fixedFacts) Flush(string)        {}

// declareRuby hands Ruby its resources, and indexes them by the names that it gives them.
func (t *Transaction) declareRuby(ctx context.Context) []error {
	outOfReach := t.isPart && !t.part.needsRuby
	if outOfReach || !slices.ContainsFunc(t.nodes, func(n *node) bool { return n.foreign }) {
		return nil
	}
	errs := t.rubyTypes().Declare(ctx, declsOf(t.nodes), func(d *resource.Decl) bool { return d.Owner.(*node).foreign })
	for _, n := range t.nodes {
		identified, ok := n.Impl.(resource.Identified)
		if !ok || !n.foreign {
			continue
		}
		if ref := (catalog.Ref{Type: n.Type, Title: identified.Identity()}); t.index[ref] == nil && ref.Title != "" {
			t.index[ref] = n
		}
	}
	return errs
}

func declsOf(nodes []*node) []*resource.Decl {
	decls := make([]*resource.Decl, len(nodes))
	for i, n := range nodes {
		decls[i] = &n.Decl
	}
	return decls
}

// RubyTypes lists the types, in lower case, of the resources that need the Ruby worker.
func (t *Transaction) RubyTypes() []string {
	if t.ruby == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(t.ruby.Reasons()))
}

// UncheckedTypes lists the types, in lower case, whose validation has failed Offline in a way that only the host could confirm.
func (t *Transaction) UncheckedTypes() []string {
	if t.ruby == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(t.ruby.Unchecked()))
}

// Route says how a module's resource type is applied.
type Route struct {
	// Worker is true if the built-in interpreter cannot run it.
	Worker bool
	// Reason says why not, or else why it cannot run one of the type's providers. It may be empty.
	Reason string
}

// Routes loads modules' types, without reaching any host, and gives the Route of each.
func Routes(ctx context.Context, types []string, options Options) map[string]Route {
	options.Offline = true
	t := newTransaction(&catalog.Catalog{}, options)
	defer t.Close()
	routes := make(map[string]Route, len(types))
	for _, typ := range types {
		needsWorker, reason := t.rubyTypes().Judge(ctx, typ)
		route := Route{Worker: needsWorker}
		if reason != nil {
			route.Reason = reason.Error()
		}
		routes[typ] = route
	}
	return routes
}

// Place implements rubytypes.Engine.
func (v view) Place(d *resource.Decl) (path string, container *resource.Decl) {
	n := d.Owner.(*node)
	if n.parent != nil {
		container = &n.parent.Decl
	}
	return n.path(), container
}

// List implements rubytypes.Engine.
func (v view) List(ctx context.Context, typ string) ([]resource.Instance, error) {
	return v.t.instances(ctx, typ)
}

// Read implements rubytypes.Engine.
func (v view) Read(ctx context.Context, r *catalog.Resource) (*pcore.Hash, error) {
	n, err := v.t.detached(r)
	if err != nil {
		return nil, err
	}
	return n.read(ctx)
}

// Converge implements rubytypes.Engine. What it changes counts as the work of the resource that asked.
func (v view) Converge(ctx context.Context, r *catalog.Resource, refresh bool) error {
	h := &v.t.host
	n, err := v.t.detached(r)
	if err != nil {
		return err
	}
	defer h.Changed()
	if refresher, ok := n.Impl.(resource.Refresher); ok && refresh {
		return refresher.Refresh(ctx, h)
	}
	changes, err := n.Impl.Plan(ctx, h)
	for _, c := range changes {
		if c.Do != nil {
			err = errors.Join(err, c.Do(ctx))
		}
	}
	if flusher, ok := n.Impl.(resource.Flusher); ok && err == nil && len(changes) > 0 {
		return flusher.Flush(ctx, h)
	}
	return err
}

// detached makes the node of a native resource that is no part of the run.
func (t *Transaction) detached(r *catalog.Resource) (*node, error) {
	kind := t.list(r.Type).kind
	if kind == nil {
		return nil, fmt.Errorf("%s is applied by the Ruby worker, so its provider is out of reach", r.Ref)
	}
	n := &node{t: t, kind: kind}
	n.Resource, n.Schema, n.Owner = r, kind.schema, n
	return n, n.build()
}

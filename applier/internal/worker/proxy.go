package worker

import (
	"context"

	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// declaration is a resource on its way to Ruby.
type declaration struct {
	Type   string          `json:"type"`
	Title  string          `json:"title"`
	Kind   string          `json:"kind"` // "own", "native" or "container"
	File   string          `json:"file,omitempty"`
	Line   int32           `json:"line,omitempty"`
	Tags   []string        `json:"tags"`
	Params json.RawMessage `json:"params"`
}

// traits is what Ruby says of a resource.
type traits struct {
	Type, Title string
	Error       string
	Identity    string
	Refreshes   bool
	SelfRefresh bool `json:"self_refresh"`
	Generates   bool
	Expands     bool
	DepthFirst  bool `json:"depth_first"`
	Removing    bool
	Edits       []string
	Params      json.RawMessage // the metaparameters of a generated resource
}

func declare(d *resource.Decl, kind string) declaration {
	params := pcore.NewHash(len(d.Params))
	for _, p := range d.Params {
		// Ruby sees a native resource only to order itself by it.
		if kind == "own" || kind == "native" && p.Name != "content" && !d.Pending(p.Name) && !d.Sensitive(p.Name) {
			params.Set(pcore.String(p.Name), encode(p.Value))
		}
	}
	return declaration{d.Type, d.Title, kind, d.At.File(), d.At.Line, d.Tags, pcore.JSON(params)}
}

// encode gives Puppet's rich data, in which bytes that are not UTF-8 are Binary and a Deferred is only a marker.
func encode(v pcore.Value) pcore.Value {
	if pcore.HasDeferred(v) {
		return pcore.HashOf(pcore.String("__ptype"), pcore.String("Pending"))
	}
	v, _ = pcore.Rewrite(v, func(v pcore.Value) (pcore.Value, error) {
		if text, ok := v.(pcore.String); ok && !utf8.ValidString(string(text)) {
			return pcore.Binary(text), nil
		}
		return v, nil
	})
	return pcore.ToData(v)
}

// Declare gives the worker its own resources, whose Impl it sets, and shows it the others. It returns
// Ruby's validation errors. If the worker cannot run, its resources fail when they are reached.
func (w *Worker) Declare(ctx context.Context, own, others []*resource.Decl) (errs []error) {
	var all []declaration
	for _, d := range own {
		all = append(all, declare(d, "own"))
	}
	for _, d := range others {
		if d.Impl == nil {
			all = append(all, declare(d, "container"))
		} else {
			all = append(all, declare(d, "native"))
		}
	}
	var found []traits
	err := w.call(ctx, request{Op: "declare", Args: all}, &found, true)
	if err == nil && len(found) != len(own) {
		err = errors.New("the Ruby worker lost track of its resources")
	}
	for i, d := range own {
		switch {
		case err != nil:
			d.Impl = failure{fmt.Errorf("pullet does not apply this %s itself, and %w", strings.ToLower(d.Type), err)}
		case found[i].Error != "":
			errs = append(errs, diag.Errorf(d.At, "%s", found[i].Error))
		default:
			w.bind(d, found[i])
		}
	}
	return errs
}

// Adopt sets the Impl of a resource that Ruby generated.
func (w *Worker) Adopt(d *resource.Decl) { w.bind(d, w.made[d.Ref]) }

// Update passes on the values of a resource's Deferred attributes, and has Ruby validate it.
func (w *Worker) Update(ctx context.Context, d *resource.Decl) error {
	if _, failed := d.Impl.(failure); failed {
		return nil
	}
	w.current = d
	return w.call(ctx, request{Op: "update", Ref: d.Ref.String(), Args: declare(d, "own")}, nil, true)
}

// List finds the instances of a Ruby type.
func (w *Worker) List(ctx context.Context, typ string) ([]resource.Instance, error) {
	var found []struct {
		Title string
		State json.RawMessage
	}
	if err := w.call(ctx, request{Op: "list", Args: typ}, &found, false); err != nil {
		return nil, fmt.Errorf("%s is not a native type, and %w", strings.ToLower(typ), err)
	}
	instances := make([]resource.Instance, len(found))
	for i, f := range found {
		instances[i] = resource.Instance{Title: f.Title, State: hashOf(f.State)}
	}
	return instances, nil
}

func hashOf(data json.RawMessage) *pcore.Hash {
	v, _ := pcore.ParseJSON(data)
	hash, _ := v.(*pcore.Hash)
	return hash
}

func (w *Worker) bind(d *resource.Decl, t traits) {
	p := &proxy{w: w, d: d, traits: t}
	switch {
	case t.Refreshes && t.SelfRefresh:
		d.Impl = selfRefresher{refresher{p}}
	case t.Refreshes:
		d.Impl = refresher{p}
	default:
		d.Impl = p
	}
}

// failure stands for a resource that the worker could not take.
type failure struct{ err error }

func (f failure) Plan(context.Context, *host.Host) ([]resource.Change, error) { return nil, f.err }

// proxy stands for a resource in the worker.
type proxy struct {
	w         *Worker
	d         *resource.Decl
	traits    traits
	absorbing []string // the properties whose change makes a refresh needless
	broken    error    // the worker was lost on its account
}

type (
	refresher     struct{ *proxy }
	selfRefresher struct{ refresher }
)

func (p *proxy) call(ctx context.Context, op string, args, result any, lasting bool) error {
	if p.broken != nil {
		return p.broken
	}
	p.w.current = p.d
	err := p.w.call(ctx, request{Op: op, Ref: p.d.Ref.String(), Args: args}, result, lasting)
	if _, exception := errors.AsType[rubyError](err); err != nil && !exception {
		p.broken = err
	}
	return err
}

func (p *proxy) Identity() string     { return p.traits.Identity }
func (p *proxy) Edits() []string      { return p.traits.Edits }
func (p *proxy) Removing() bool       { return p.traits.Removing }
func (p *proxy) GeneratesFirst() bool { return p.traits.DepthFirst }

func (p *proxy) Autorequire(l resource.Links) {
	var links []struct{ Relation, Type, Title string }
	if err := p.call(context.Background(), "relate", nil, &links, false); err != nil && p.broken == nil {
		p.d.Failf("", "%v", err)
	}
	for _, link := range links {
		add := map[string]func(string, string) bool{"require": l.Require, "before": l.Before, "subscribe": l.Subscribe, "notify": l.Notify}
		add[link.Relation](catalog.Capitalize(link.Type), link.Title)
	}
}

func (p *proxy) Generate(ctx context.Context, _ *host.Host, _ resource.Catalog) ([]*catalog.Resource, error) {
	return p.offspring(ctx, "generate", p.traits.Generates)
}

func (p *proxy) Expand(ctx context.Context, _ *host.Host, _ resource.Run) ([]*catalog.Resource, error) {
	return p.offspring(ctx, "expand", p.traits.Expands && !p.d.Pending(""))
}

func (p *proxy) offspring(ctx context.Context, op string, able bool) ([]*catalog.Resource, error) {
	if !able {
		return nil, nil
	}
	var found []traits
	if err := p.call(ctx, op, nil, &found, true); err != nil {
		return nil, err
	}
	made := make([]*catalog.Resource, len(found))
	for i, t := range found {
		made[i] = resource.Declare(catalog.Capitalize(t.Type), t.Title)
		for name, value := range hashOf(t.Params).All() {
			made[i].Params = append(made[i].Params, catalog.Param{Name: pcore.ToString(name), Value: value})
		}
		p.w.made[made[i].Ref] = t
	}
	return made, nil
}

func (p *proxy) Suitable(ctx context.Context, _ *host.Host) error {
	var suitable bool
	switch err := p.call(ctx, "suitable", nil, &suitable, false); {
	case p.broken != nil:
		return nil // Plan reports the loss
	case err == nil && !suitable:
		return fmt.Errorf("%w for %s", resource.ErrNoProvider, strings.ToLower(p.d.Type))
	default:
		return err
	}
}

func (p *proxy) Plan(ctx context.Context, _ *host.Host) ([]resource.Change, error) {
	var planned struct {
		Unfetched bool
		Changes   []struct {
			Property, From, To, Message string
			Secret, Absorbs             bool
		}
	}
	if err := p.call(ctx, "plan", nil, &planned, false); err != nil {
		return nil, err
	}
	if planned.Unfetched {
		return nil, resource.ErrPrefetch
	}
	changes := make([]resource.Change, len(planned.Changes))
	for i, c := range planned.Changes {
		var done string
		changes[i] = resource.Change{
			Property: c.Property, From: c.From, To: c.To, Message: c.Message, Secret: c.Secret,
			Do:   func(ctx context.Context) error { return p.call(ctx, "sync", c.Property, &done, false) },
			Done: func() string { return done },
		}
		if c.Absorbs {
			p.absorbing = append(p.absorbing, c.Property)
		}
	}
	return changes, nil
}

func (p *proxy) Flush(ctx context.Context, _ *host.Host) error {
	return p.call(ctx, "flush", nil, nil, false)
}

func (p *proxy) Read(ctx context.Context, _ *host.Host) (*pcore.Hash, error) {
	var state json.RawMessage
	err := p.call(ctx, "read", nil, &state, false)
	return hashOf(state), err
}

func (r refresher) Refresh(ctx context.Context, _ *host.Host) error {
	return r.call(ctx, "refresh", nil, nil, false)
}

func (r refresher) AbsorbsRefresh(c resource.Change) bool {
	return slices.Contains(r.absorbing, c.Property)
}

func (selfRefresher) RefreshesItself() {}

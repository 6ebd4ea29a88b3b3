package rubytypes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/worker"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// traits is what Ruby says of a resource.
type traits struct {
	identity                                                         string
	edits                                                            []string
	refreshes, selfRefresh, generates, expands, depthFirst, removing bool
}

func traitsOf(f fields) traits {
	return traits{
		identity: f.text("identity"), edits: f.texts("edits"), refreshes: f.flag("refreshes"), selfRefresh: f.flag("self_refresh"),
		generates: f.flag("generates"), expands: f.flag("expands"), depthFirst: f.flag("depth_first"), removing: f.flag("removing"),
	}
}

func (s *session) bind(d *resource.Decl, t traits) {
	p := &proxy{s: s, d: d, traits: t}
	switch {
	case t.refreshes && t.selfRefresh:
		d.Impl = selfRefresher{refresher{p}}
	case t.refreshes:
		d.Impl = refresher{p}
	default:
		d.Impl = p
	}
}

// failure stands for a resource that nothing on this host can run.
type failure struct{ err error }

func (f failure) Plan(context.Context, *host.Host) ([]resource.Change, error) { return nil, f.err }

// proxy stands for a resource in a session.
type proxy struct {
	s         *session
	d         *resource.Decl
	traits    traits
	absorbing []string // the properties whose change makes a refresh needless
	broken    error    // its code hung, was refused, or took the worker with it
}

type (
	refresher     struct{ *proxy }
	selfRefresher struct{ refresher }
)

func (p *proxy) call(ctx context.Context, r worker.Request) (pcore.Value, error) {
	if p.broken != nil {
		return nil, p.broken
	}
	answer, err := p.s.call(ctx, p.d, r)
	if _, raised := errors.AsType[worker.Exception](err); err != nil && !raised {
		p.broken = err
	}
	return answer, err
}

func (p *proxy) Identity() string     { return p.traits.identity }
func (p *proxy) Edits() []string      { return p.traits.edits }
func (p *proxy) Removing() bool       { return p.traits.removing }
func (p *proxy) GeneratesFirst() bool { return p.traits.depthFirst }

func (p *proxy) Autorequire(l resource.Links) {
	links, err := p.call(context.Background(), worker.Request{Op: "relate"})
	// Offline, the code may have failed for want of the host. If it is broken, Plan says so.
	if err != nil && p.broken == nil && !p.s.types.Offline {
		p.d.Failf("", "%v", err)
	}
	add := map[string]func(string, string) bool{"require": l.Require, "before": l.Before, "subscribe": l.Subscribe, "notify": l.Notify}
	for _, link := range records(links) {
		if ref, ok := catalog.ParseRef(link.text("ref")); ok {
			add[link.text("relation")](ref.Type, ref.Title)
		}
	}
}

func (p *proxy) Generate(ctx context.Context, _ *host.Host, _ resource.Catalog) ([]*catalog.Resource, error) {
	return p.offspring(ctx, "generate", p.traits.generates)
}

func (p *proxy) Expand(ctx context.Context, _ *host.Host, _ resource.Run) ([]*catalog.Resource, error) {
	return p.offspring(ctx, "expand", p.traits.expands && !p.d.Pending(""))
}

func (p *proxy) offspring(ctx context.Context, op string, able bool) (made []*catalog.Resource, err error) {
	if !able {
		return nil, nil
	}
	found, err := p.call(ctx, worker.Request{Op: op, Lasting: true})
	for _, f := range records(found) {
		ref := catalog.Ref{Type: catalog.Capitalize(f.text("type")), Title: f.text("title")}
		made = append(made, resourceOf(ref, f.hash("params")))
		if f.flag("own") {
			p.s.types.made[ref], p.s.types.sessions[ref] = traitsOf(f), p.s
		}
	}
	return made, err
}

func (p *proxy) Suitable(ctx context.Context, _ *host.Host) error {
	suitable, err := p.call(ctx, worker.Request{Op: "suitable"})
	switch {
	case p.broken != nil:
		return nil // Plan reports it
	case err == nil && !pcore.Truthy(suitable):
		return fmt.Errorf("%w for %s", resource.ErrNoProvider, strings.ToLower(p.d.Type))
	}
	return err
}

// Plan gives only the first change that is to be made, and NextChange the others. Under noop it gives them all.
func (p *proxy) Plan(ctx context.Context, _ *host.Host) (changes []resource.Change, err error) {
	answer, err := p.call(ctx, worker.Request{Op: "plan"})
	planned := fieldsOf(answer)
	if planned.flag("unfetched") {
		return nil, resource.ErrPrefetch
	}
	for next := p.change(planned.value("change")); next != nil; {
		changes = append(changes, *next)
		if !p.d.Noop() {
			break
		}
		next, err = p.NextChange(ctx)
	}
	return changes, err
}

func (p *proxy) NextChange(ctx context.Context) (*resource.Change, error) {
	if p.broken != nil {
		return nil, nil // the last change has failed with it
	}
	answer, err := p.call(ctx, worker.Request{Op: "next_change"})
	return p.change(answer), err
}

func (p *proxy) change(described pcore.Value) *resource.Change {
	f := fieldsOf(described)
	if f.Hash == nil {
		return nil
	}
	property, done := f.text("property"), ""
	if f.flag("absorbs") {
		p.absorbing = append(p.absorbing, property)
	}
	return &resource.Change{
		Property: property, From: f.text("from"), To: f.text("to"), Message: f.text("message"), Secret: f.flag("secret"),
		Do: func(ctx context.Context) error {
			message, err := p.call(ctx, worker.Request{Op: "sync", Args: pcore.String(property), Changes: true})
			done = textOf(message)
			return err
		},
		Done: func() string { return done },
	}
}

func (p *proxy) Flush(ctx context.Context, _ *host.Host) error {
	_, err := p.call(ctx, worker.Request{Op: "flush", Changes: true})
	return err
}

func (p *proxy) Read(ctx context.Context, _ *host.Host) (*pcore.Hash, error) {
	state, err := p.call(ctx, worker.Request{Op: "read"})
	return fieldsOf(state).Hash, err
}

func (r refresher) Refresh(ctx context.Context, _ *host.Host) error {
	_, err := r.call(ctx, worker.Request{Op: "refresh", Changes: true})
	return err
}

func (r refresher) AbsorbsRefresh(c resource.Change) bool {
	return slices.Contains(r.absorbing, c.Property)
}

func (selfRefresher) RefreshesItself() {}

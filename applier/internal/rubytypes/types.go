package rubytypes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/worker"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/rubypuppet"
)

// DefaultTimeout bounds a request, unless Config says otherwise.
const DefaultTimeout = 15 * time.Minute

// AllTypes stands for every type among Config.WorkerTypes.
const AllTypes = "all"

// Config is what Ruby needs to know of the run.
type Config struct {
	Catalog  *catalog.Catalog
	Modules  []rubypuppet.Module
	Settings settings.Settings
	Facter   Facter
	// WorkerTypes go to the worker even if the built-in interpreter could run them.
	WorkerTypes []string
	// Offline is for another host's catalog: nothing is run, written or connected to, and no worker starts.
	Offline bool
	Timeout time.Duration // for each request

	Log    diag.Log
	Host   *host.Host
	Engine Engine
	Reads  func(kind, name string) // may be nil
}

// Facter is applier.Facter.
type Facter interface {
	Value(query string) (pcore.Value, error)
	Defines(name string) bool
	Flush(name string)
}

// Engine is what Ruby code can do with the resources that it does not apply.
type Engine interface {
	resource.Run
	// Place gives a resource's path in the log, and its container, if it has one.
	Place(d *resource.Decl) (path string, container *resource.Decl)
	// List, Read and Converge act at once on a native resource that need not be in the catalog.
	List(ctx context.Context, typ string) ([]resource.Instance, error)
	Read(ctx context.Context, r *catalog.Resource) (*pcore.Hash, error)
	Converge(ctx context.Context, r *catalog.Resource, refresh bool) error
}

// Types is the Ruby side of one run. Neither the interpreter nor the worker starts until it is needed.
type Types struct {
	Config
	builtin *builtin
	inside  *session // on the built-in interpreter
	outside *session // in the worker

	decls    []*resource.Decl // every resource that has been declared or shown
	sessions map[catalog.Ref]*session
	made     map[catalog.Ref]traits // what Ruby has generated and will apply itself
	// reasons says why each type that is not run in process is not.
	reasons map[string]error
	// unchecked has the types, in lower case, of which a resource could not be validated away from its host.
	unchecked map[string]bool
}

// New makes the Ruby side of a run.
func New(config Config) *Types {
	if config.Timeout == 0 {
		config.Timeout = DefaultTimeout
	}
	t := &Types{Config: config, sessions: map[catalog.Ref]*session{}, made: map[catalog.Ref]traits{}, reasons: map[string]error{}, unchecked: map[string]bool{}}
	t.inside, t.outside = &session{types: t}, &session{types: t, seesAll: true}
	t.builtin = newBuiltin(&t.Config, t.inside.answer)
	t.inside.runtime = t.builtin
	t.outside.runtime = worker.New(worker.Config{
		Session: source("session"), Setup: t.workerSetup(), Timeout: config.Timeout, Answer: t.outside.answer,
	})
	return t
}

func (t *Types) workerSetup() pcore.Value {
	dirs := make([]string, len(t.Modules))
	for i, m := range t.Modules {
		dirs[i] = m.Dir
	}
	chosen := pcore.NewHash(0)
	for name := range strings.FieldsSeq("certname environment noop show_diff strict confdir vardir ssldir") {
		chosen.Set(pcore.String(name), t.Settings[name])
	}
	return record("modules", pcore.Strings(dirs), "settings", chosen, "bucket", pcore.String(t.Host.DefaultBucket()))
}

// Declare takes all the resources of a run, and sets the Impl of those that are Ruby's. It returns their validation
// errors. One that nothing here can run fails when it is reached; offline, it is left without an Impl.
func (t *Types) Declare(ctx context.Context, all []*resource.Decl, isRuby func(*resource.Decl) bool) (errs []error) {
	t.decls = all
	for _, u := range usesOf(all, isRuby) {
		s, err := t.choose(ctx, u)
		for _, d := range u.decls {
			switch {
			case s != nil:
				t.sessions[d.Ref] = s
			case !t.Offline:
				d.Impl = failure{fmt.Errorf("pullet cannot apply this %s: %w", strings.ToLower(d.Type), err)}
			}
		}
	}
	return append(t.inside.declare(ctx, all), t.outside.declare(ctx, all)...)
}

// choose settles which session runs a type. It gives none, and the reason, if neither can.
func (t *Types) choose(ctx context.Context, u *use) (*session, error) {
	v := t.judge(ctx, u)
	if v.obstacle == nil && (v.doubt == nil || t.Offline && !v.needsGem) {
		return t.inside, nil
	}
	reason := errors.Join(v.obstacle, v.doubt)
	if t.Offline {
		t.reasons[u.typ] = reason
		return nil, reason
	}
	_, unavailable := t.outside.runtime.Call(ctx, worker.Request{Op: "ping"})
	switch {
	case unavailable == nil:
		t.reasons[u.typ] = reason
		t.Log.Printf(diag.Debug, "The Ruby worker applies %s: %v", u.typ, reason)
		return t.outside, nil
	case v.obstacle == nil:
		t.Log.Printf(diag.Info, "Of the type %s, %v", u.typ, v.doubt)
		return t.inside, nil
	}
	t.reasons[u.typ] = reason
	return nil, fmt.Errorf("%w; so %w", v.obstacle, unavailable)
}

func (t *Types) judge(ctx context.Context, u *use) verdict {
	if slices.Contains(t.WorkerTypes, u.typ) || slices.Contains(t.WorkerTypes, AllTypes) {
		return verdict{obstacle: errors.New("worker_types names it")}
	}
	return t.builtin.examine(ctx, u)
}

// Judge says why a type would go to the worker on any host, or else why some of its providers would.
func (t *Types) Judge(ctx context.Context, typ string) (worker bool, reason error) {
	v := t.judge(ctx, &use{typ: typ, unnamed: true, all: true, anyHost: true})
	return v.obstacle != nil || v.needsGem, errors.Join(v.obstacle, v.doubt)
}

// Reasons says, for each type that is not run in process, why not.
func (t *Types) Reasons() map[string]error { return t.reasons }

// Unchecked gives the types of which, offline, some resource's validation has failed for want of the host.
func (t *Types) Unchecked() map[string]bool { return t.unchecked }

// Show tells Ruby of native resources that have been generated since Declare.
func (t *Types) Show(ctx context.Context, generated []*resource.Decl) []error {
	t.decls = append(t.decls, generated...)
	if !t.outside.used {
		return nil
	}
	return t.outside.declare(ctx, generated)
}

// Adopt sets the Impl of a generated resource, and reports whether that is Ruby's to apply.
func (t *Types) Adopt(d *resource.Decl) bool {
	made, ok := t.made[d.Ref]
	if ok {
		t.sessions[d.Ref].bind(d, made)
	}
	return ok
}

// Update passes on the values of a resource's Deferred attributes and of those that are named, and has Ruby validate it.
func (t *Types) Update(ctx context.Context, d *resource.Decl, changed ...string) error {
	s := t.sessions[d.Ref]
	if _, failed := d.Impl.(failure); failed || s == nil || d.Impl == nil {
		return nil
	}
	spec := declaration(d, "own")
	spec.Set(pcore.String("changed"), pcore.Strings(changed))
	_, err := s.call(ctx, d, worker.Request{Op: "update", Args: spec, Lasting: true})
	return err
}

// List finds the instances of a Ruby type.
func (t *Types) List(ctx context.Context, typ string) ([]resource.Instance, error) {
	typ = strings.ToLower(typ)
	s, err := t.choose(ctx, &use{typ: typ, unnamed: true, all: true})
	if err != nil {
		return nil, fmt.Errorf("pullet cannot list the type %s: %w", typ, err)
	}
	found, err := s.call(ctx, nil, worker.Request{Op: "list", Args: pcore.String(typ)})
	var instances []resource.Instance
	for _, f := range records(found) {
		instances = append(instances, resource.Instance{Title: f.text("title"), State: f.hash("state")})
	}
	return instances, err
}

// Close lets providers finish their work, and releases what Ruby holds.
func (t *Types) Close() {
	for _, s := range [...]*session{t.inside, t.outside} {
		if s.used && !t.Offline {
			if _, err := s.call(context.Background(), nil, worker.Request{Op: "finish"}); err != nil {
				t.Log.Printf(diag.Err, "Ruby providers could not finish: %v", err)
			}
		}
		s.used = false
		s.runtime.Close()
	}
}

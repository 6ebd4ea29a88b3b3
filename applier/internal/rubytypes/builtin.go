package rubytypes

import (
	"context"
	"embed"
	"errors"
	"fmt"

	"example.com/pullet/applier/internal/augeashost"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/worker"
	"example.com/pullet/internal/augeas/rubyaugeas"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
	"example.com/pullet/internal/rubypuppet"
	"example.com/pullet/internal/rubypuppet/rubybridge"
	"example.com/pullet/internal/sys/gctune"
)

//go:embed ruby
var sources embed.FS

func source(name string) string {
	text, err := sources.ReadFile("ruby/" + name + ".rb")
	if err != nil {
		panic(err) // the names are constants
	}
	return string(text)
}

// builtin is the runtime on pullet's own interpreter.
type builtin struct {
	config  *Config
	answer  worker.Answer
	machine machine
	in      *ruby.Interp // nil until it is needed
	session ruby.Value
	broken  error  // it could not be set up
	relax   func() // puts garbage collection back as it was
	loaded
}

func newBuiltin(config *Config, answer worker.Answer) *builtin {
	return &builtin{config: config, answer: answer, machine: machine{config: config}}
}

func (b *builtin) start() error {
	c := b.config
	in := rubypuppet.New(rubypuppet.Context{
		Settings: func() settings.Settings { return c.Settings },
		Facts:    c.Facter.Value, System: &b.machine, Modules: c.Modules,
		Log: func(e diag.Entry) {
			entry := record("level", pcore.String(e.Level.String()), "message", pcore.String(e.Message), "source", pcore.String(e.Source))
			_, _ = b.answer(context.Background(), "log", pcore.Array{entry})
		},
	})
	b.in, in.MaxWait = in, c.Timeout
	if !c.Offline {
		b.relax = gctune.Frugal()
	}
	rubyaugeas.Install(in, augeashost.Of(c.Host))
	own := in.Singleton(rubypuppet.Own())
	in.Def(own, "ask", 2, 2, b.ask)
	in.Def(own, "touched?", 0, 0, func(*ruby.Call) ruby.Value { return ruby.Bool(b.machine.takeTouched()) })
	files := []string{"session", "builtin", "mirror", "catalog", "resources", "file_serving"}
	if c.Offline {
		files = append(files, "offline")
	}
	return in.Protect(func() {
		// What follows replaces methods that these define, so they must have been loaded.
		for _, name := range [...]string{"Util", "Type", "Provider", "Resource"} {
			in.OwnConst(rubypuppet.Puppet, name)
		}
		for _, name := range files {
			in.RunEmbedded("rubytypes/"+name+".rb", source(name))
		}
		b.watchLoading()
		b.session = in.Send(b.own("Session"), "new")
	})
}

// own reads a constant of the module Pullet.
func (b *builtin) own(name string) ruby.Value {
	v, _ := b.in.OwnConst(rubypuppet.Own(), name)
	return v
}

func (b *builtin) ask(c *ruby.Call) ruby.Value {
	args, _ := rubybridge.FromRuby(c.Interp, c.Args[1]).(pcore.Array)
	v, err := b.answer(c.Ctx(), c.Text(0), args)
	if err != nil {
		c.RaiseError(rubypuppet.Error, errors.New(diag.Locate(err, diag.Pos{}).Message))
	}
	if v == nil {
		return nil
	}
	return rubybridge.ToRuby(c.Interp, v)
}

// run runs Ruby code within the time of one request.
func (b *builtin) run(ctx context.Context, f func(in *ruby.Interp)) error {
	if b.in == nil && b.broken == nil {
		b.broken = b.start()
	}
	if b.broken != nil {
		return b.broken
	}
	tooLong := fmt.Errorf("its Ruby code did not finish within %s, and was stopped", b.config.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, b.config.Timeout, tooLong)
	outer := b.in.Context
	b.in.Context = ctx
	defer func() {
		cancel()
		b.in.Context = outer
	}()
	return b.in.Protect(func() { f(b.in) })
}

// unchanged is in the host's cache for as long as nothing may have changed since the last request.
type unchanged struct{}

// Call implements runtime.
func (b *builtin) Call(ctx context.Context, r worker.Request) (result pcore.Value, err error) {
	stale := false
	mark := func() (unchanged, error) { stale = true; return unchanged{}, nil }
	_, _ = host.Cached(b.config.Host, unchanged{}, mark)
	b.machine.changing = r.Changes
	err = b.run(ctx, func(in *ruby.Interp) {
		if stale {
			in.Send(rubypuppet.Own(), "forget")
		}
		var args ruby.Value
		if r.Args != nil {
			args = rubybridge.ToRuby(in, r.Args)
		}
		result = rubybridge.FromRuby(in, in.Send(b.session, "serve", ruby.Str(r.Op), ruby.Str(r.Ref), args))
	})
	b.machine.untrack()
	if !r.Changes {
		_, _ = host.Cached(b.config.Host, unchanged{}, mark) // its own commands have only read
	}
	return result, explain(err)
}

// explain tells what Ruby raised from what stopped it.
func explain(err error) error {
	if refusal, ok := errors.AsType[*ruby.Refusal](err); ok && !refusal.Limit {
		return fmt.Errorf("%w; worker_types can send the type to the Ruby worker", err)
	}
	if e, ok := errors.AsType[*ruby.Exception](err); ok {
		return worker.Exception(e.Error())
	}
	return err
}

// Close implements runtime.
func (b *builtin) Close() {
	if b.in != nil {
		lib.Close(b.in)
	}
	if b.relax != nil {
		b.relax()
		b.relax = nil
	}
	// A daemon keeps its last transaction, which must not keep the interpreter.
	b.in, b.session, b.loaded = nil, nil, loaded{}
	b.broken = errors.New("the run has ended")
}

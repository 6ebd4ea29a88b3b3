package compiler

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"strconv"
	"time"

	"example.com/pullet/compiler/internal/eval"
	"example.com/pullet/compiler/internal/hiera"
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/sys/memlimit"
)

// Cache keeps parsed manifests, templates and data by their content, within a bound.
// Its zero value is ready, and it is safe for concurrent use.
type Cache struct {
	code loader.Cache
	data hiera.Cache
}

// Environment is a folder of Puppet code, which must not change while it is open.
// It is safe for concurrent use.
type Environment struct {
	files   *loader.Environment
	options Options
}

// Open reads the environment.conf of dir and lists its modules. It parses nothing.
// With dir empty there is no folder: only Options give the code and the modules.
func Open(dir string, options Options) (*Environment, error) {
	options.Cache, options.Strict = cmp.Or(options.Cache, &Cache{}), cmp.Or(options.Strict, "error")
	if s := options.Strict; s != "off" && s != "warning" && s != "error" {
		return nil, fmt.Errorf("strict is %q, not off, warning or error", s)
	}
	files, err := loader.Open(dir, loader.Options{
		Name: options.Name, Manifest: options.Manifest, Code: options.Code, Modulepath: options.Modulepath,
		Basemodulepath: options.Basemodulepath, Vendormodulepath: options.Vendormodulepath,
		Environmentpath: options.Environmentpath, Cache: &options.Cache.code,
	})
	if err != nil {
		return nil, err
	}
	return &Environment{files, options}, nil
}

// Modules lists the modules in module path order, the first of each name.
func (e *Environment) Modules() []Module {
	modules := make([]Module, len(e.files.Modules))
	for i, m := range e.files.Modules {
		modules[i] = Module(m)
	}
	return modules
}

// Compile makes one host's catalog. A mistake in the code is a *diag.Error.
func (e *Environment) Compile(ctx context.Context, req Request) (_ *Result, err error) {
	defer survive(req.Log, &err)
	ctx, stop := memlimit.Watch(ctx)
	defer stop()
	c := e.prepare(ctx, req)
	defer finish(c, &err)
	catalog, err := c.Run()
	if err != nil {
		return nil, err
	}
	exports, err := c.Exports()
	if err != nil {
		return nil, err
	}
	result := &Result{Catalog: catalog, Exports: exports, Queries: c.Queries(), Reached: c.Reached(), compile: c, calls: c.DeferredCalls(catalog)}
	catalog.Version, result.commit = e.version(ctx, req)
	result.resolver, result.log = eval.NewResolver(ctx, e.input(req), result.calls), req.Log
	return result, nil
}

// Reuse gives the result that Compile would, without compiling, if all that last was made from is the same
// in e and req. Otherwise it gives nil, and says why not. Last must have been made with Request.Record.
//
// It asks the facts, the mesh and the backends again, and repeats what the compile logged. Last may be from
// another version of the environment, in another folder. Paths in the result then still lead to that folder.
// config_version runs again only for another Request.Version.
func (e *Environment) Reuse(ctx context.Context, req Request, last *Result) (_ *Result, whyNot string) {
	record := last.compile.Record()
	switch {
	case record == nil:
		return nil, "no inputs were recorded"
	case record.Unrepeatable != "":
		return nil, "the code uses " + record.Unrepeatable
	}
	req.Record = false
	if changed, differs := e.prepare(ctx, req).Changed(record.Inputs); differs {
		return nil, "an input has changed: " + changed.String()
	}
	for _, entry := range record.Logged {
		req.Log.Emit(entry)
	}
	result, catalog := *last, *last.Catalog
	// config_version labels a compile, so a catalog of the same commit keeps its label.
	keepsLabel := req.Version != "" && req.Version == last.commit && !req.SkipConfigVersion
	if !keepsLabel {
		catalog.Version, result.commit = e.version(ctx, req)
	}
	result.Catalog, result.resolver, result.log = &catalog, eval.NewResolver(ctx, e.input(req), last.calls), req.Log
	return &result, ""
}

// finish closes a compile. An earlier error matters more than one in that.
func finish(c *eval.Compile, err *error) {
	if closing := c.Close(); *err == nil {
		*err = closing
	}
}

// survive turns a panic into an error, so that a fault that some commit's code
// reaches leaves a daemon enforcing the last good one.
func survive(log diag.Log, err *error) {
	if fault := recover(); fault != nil {
		log.Printf(diag.Debug, "%s", debug.Stack())
		*err = fmt.Errorf("internal error, which is a bug in pullet: %v", fault)
	}
}

func (e *Environment) prepare(ctx context.Context, req Request) *eval.Compile {
	return eval.New(ctx, e.input(req))
}

func (e *Environment) input(req Request) eval.Input {
	in := eval.Input{
		Env: e.files, Certname: req.Certname, Trusted: req.Trusted, Facts: req.Facts, Parameters: req.Parameters, Log: req.Log, Mask: req.Mask,
		Functions: make(map[string]eval.Function, len(req.Functions)),
		Hiera: hiera.Options{
			GlobalConfig: e.options.HieraConfig, DataProvider: e.files.DataProvider,
			Cache: &e.options.Cache.data, Backends: req.Backends, Record: req.Lint,
		},
		Strict: e.options.Strict, StrictVariables: !e.options.LaxVariables, LegacyFacts: e.options.LegacyFacts, Lint: req.Lint,
		IgnoreExports: req.IgnoreExports, Record: req.Record, KeepIn: req.KeepIn,
	}
	if req.Exports != nil && !req.IgnoreExports {
		in.Collect = req.Exports.Collect
	}
	for _, class := range req.Classes {
		in.Classes = append(in.Classes, eval.Class(class))
	}
	for name, f := range req.Functions {
		in.Functions[name] = eval.Function(f)
	}
	return in
}

// version gives the catalog's version and, if config_version made it, the Request.Version that it was made for.
func (e *Environment) version(ctx context.Context, req Request) (version, commit string) {
	if e.files.ConfigVersion != "" && !req.SkipConfigVersion {
		version, err := e.files.Version(ctx)
		if err != nil {
			req.Log.Printf(diag.Info, "%v", err)
		} else if version != "" {
			return version, req.Version
		}
	}
	return cmp.Or(req.Version, strconv.FormatInt(time.Now().Unix(), 10)), ""
}

// Template is an EPP template with its arguments.
type Template struct {
	Name string // as epp() takes it; empty to render Text
	Text string
	// Values are arguments. Each of Code is Puppet code that gives a hash of more, the later winning.
	Values *pcore.Hash
	Code   []*diag.Source
}

// Render renders a template outside any catalog, with a host's facts. The result is a String or a Sensitive.
func (e *Environment) Render(ctx context.Context, req Request, t Template) (_ pcore.Value, err error) {
	ctx, stop := memlimit.Watch(ctx)
	defer stop()
	c := e.prepare(ctx, req)
	defer finish(c, &err)
	if t.Name == "" {
		return c.Render("inline_epp", t.Text, t.Values, t.Code)
	}
	return c.Render("epp", t.Name, t.Values, t.Code)
}

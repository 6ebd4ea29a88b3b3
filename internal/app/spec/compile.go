package spec

import (
	"context"
	"crypto/sha256"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/pullet/applier"
	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// catalogs keeps what the workers have compiled, so that each distinct input is compiled once.
type catalogs struct {
	compiles atomic.Int64

	mu           sync.Mutex
	parsed       compiler.Cache
	environments map[string]*compiler.Environment
	entries      map[[sha256.Size]byte]*entry
	order        [][sha256.Size]byte // the oldest first
}

// maxCatalogs bounds the memory of a large suite. Examples with one input are seldom so far apart.
const maxCatalogs = 1000

type entry struct {
	once sync.Once
	made *compiled
	err  error
}

func newCatalogs() *catalogs {
	return &catalogs{environments: map[string]*compiler.Environment{}, entries: map[[sha256.Size]byte]*entry{}}
}

func (c *catalogs) entryFor(key [sha256.Size]byte) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[key] == nil {
		c.entries[key] = &entry{}
		c.order = append(c.order, key)
	}
	e := c.entries[key]
	if len(c.order) > maxCatalogs {
		delete(c.entries, c.order[0])
		c.order = c.order[1:]
	}
	return e
}

func (c *catalogs) environment(name string, modulepath []string) (*compiler.Environment, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := name + "\x00" + strings.Join(modulepath, "\x00")
	if env := c.environments[key]; env != nil {
		return env, nil
	}
	env, err := compiler.Open("", compiler.Options{Name: name, Modulepath: modulepath, LegacyFacts: true, Cache: &c.parsed})
	if err == nil {
		c.environments[key] = env
	}
	return env, err
}

// compile is Native.compile(inputs, functions, shareable, exported).
func (w *worker) compile(c *ruby.Call) ruby.Value {
	given := inputs{rubybridge.FromRuby(c.Interp, c.Args[0]).(*pcore.Hash)}
	e := &entry{}
	if ruby.Truthy(c.Args[2]) {
		e = w.catalogs.entryFor(sha256.Sum256([]byte(pcore.Inspect(given.Hash))))
	}
	e.once.Do(func() {
		e.err = notRun("the compile of this input was cut short") // stays if Ruby unwinds through here
		defer w.reclaim(c)
		trial, env, err := w.try(given, c.ToHash(c.Args[1]))
		if err == nil {
			e.made, err = w.keep(trial, env, given)
		}
		e.err = err
	})
	w.raise(e.err, given.text("node"))
	if ruby.Truthy(c.Args[3]) {
		return ruby.NewObject(ruby.ObjectClass, e.made.exported)
	}
	return ruby.NewObject(ruby.ObjectClass, e.made)
}

func (w *worker) try(given inputs, functions *ruby.Hash) (*compiler.Trial, *compiler.Environment, error) {
	w.catalogs.compiles.Add(1)
	env, err := w.catalogs.environment(given.text("environment"), slices.Concat(texts(given.get("modules")), w.fixtures))
	if err != nil {
		return nil, nil, err
	}
	w.extendLoadPath(env)
	request := compiler.Request{
		Certname: given.text("node"), Facts: facts.Fixed(given.facts()), Trusted: given.trusted(), Parameters: given.hash("parameters"),
		IgnoreExports: true, Functions: w.standIns(functions),
	}
	trial, err := env.Try(w.ctx, request, compiler.TrialOptions{
		Code: given.text("code"), Strict: given.text("strict"), LaxVariables: !pcore.Truthy(given.get("strict_variables")),
		HieraConfig: given.text("hiera"), Ruby: w.shared,
	})
	return trial, env, err
}

// extendLoadPath lets functions require the helpers of the modules that the suite has chosen.
func (w *worker) extendLoadPath(env *compiler.Environment) {
	if w.lastEnvironment == env {
		return
	}
	w.lastEnvironment = env
	path := w.in.ToAry(w.in.Global("$LOAD_PATH"))
	for _, m := range env.Modules() {
		dir := filepath.Join(m.Dir, "lib")
		if !slices.ContainsFunc(path.Items, func(v ruby.Value) bool { return w.in.ToS(v) == dir }) {
			path.Items = append(path.Items, ruby.Str(dir))
		}
	}
}

// standIns makes Puppet functions of the blocks that an example gave to newfunction.
func (w *worker) standIns(blocks *ruby.Hash) map[string]compiler.Function {
	functions := map[string]compiler.Function{}
	for name, block := range blocks.All() {
		functions[w.in.ToS(name)] = compiler.Function{Call: func(_ context.Context, args []pcore.Value) (result pcore.Value, err error) {
			err = w.in.Protect(func() {
				result = rubybridge.FromRuby(w.in, w.in.Send(block, "call", rubybridge.ToRuby(w.in, pcore.Array(args))))
			})
			return result, err
		}}
	}
	return functions
}

// keep makes what the matchers need of a compile. As in rspec-puppet, Deferred values are resolved first.
func (w *worker) keep(trial *compiler.Trial, env *compiler.Environment, given inputs) (*compiled, error) {
	resolve := func(v pcore.Value) (pcore.Value, error) {
		if call, deferred := v.(*pcore.Deferred); deferred {
			return trial.Resolve(w.ctx, call)
		}
		return v, nil
	}
	isDeferred := func(v pcore.Value) bool { _, is := v.(*pcore.Deferred); return is }
	for _, r := range trial.Catalog.Resources {
		for i, p := range r.Params {
			if !pcore.Holds(p.Value, isDeferred) {
				continue
			}
			resolved, err := pcore.Rewrite(p.Value, resolve)
			if err != nil {
				return nil, err
			}
			r.Params[i].Value = resolved
		}
	}

	options := applier.Options{Offline: true, SkipSources: true, Facts: given.facts(), Strict: given.text("strict")}
	for _, m := range env.Modules() {
		options.Modules = append(options.Modules, applier.Module(m))
	}
	made := newCompiled(trial.Catalog, trial.Namevar, options)
	exported := &catalog.Catalog{Name: trial.Catalog.Name}
	for _, e := range trial.Exports {
		r := &catalog.Resource{Ref: e.Ref, Tags: e.Tags, Exported: true, At: diag.At(e.File, e.Line)}
		for name, value := range e.Params.All() {
			r.Params = append(r.Params, catalog.Param{Name: pcore.ToString(name), Value: value})
		}
		exported.Resources = append(exported.Resources, r)
	}
	made.exported = newCompiled(exported, trial.Namevar, options)
	return made, nil
}

// raise makes a mistake in the code a Puppet::Error. Anything else must not pass for one, or an example that expects an error would pass.
func (w *worker) raise(err error, node string) {
	if err == nil {
		return
	}
	if reason, lacking := w.lack(err); lacking {
		w.in.Abort(notRun(reason))
	}
	if _, isMistake := errors.AsType[*diag.Error](err); !isMistake {
		w.in.Abort(notRun(err.Error()))
	}
	message := err.Error()
	if node != "" {
		message += " on node " + node
	}
	w.in.Raise(w.errorClass(err), "%s", message)
}

func (w *worker) errorClass(err error) *ruby.Class {
	if failure, _ := errors.AsType[*diag.Error](err); failure.At.Line == 0 {
		return rubypuppet.Error
	}
	return w.constant("Puppet::PreformattedError").(*ruby.Class)
}

// openScope compiles a function example's pre-condition, and stays in that compile.
func (w *worker) openScope(c *ruby.Call) ruby.Value {
	given := inputs{rubybridge.FromRuby(c.Interp, c.Args[0]).(*pcore.Hash)}
	trial, _, err := w.try(given, c.ToHash(c.Args[1]))
	w.raise(err, given.text("node"))
	w.open = trial
	return trial.Scope()
}

// findFunction gives whether there is one of that name, and its Ruby object.
func (w *worker) findFunction(c *ruby.Call) ruby.Value {
	object, found, err := w.open.FindFunction(c.Text(0))
	w.raise(err, "")
	return ruby.NewArray(ruby.Bool(found), object)
}

func (w *worker) openCatalog(*ruby.Call) ruby.Value {
	now, err := w.open.CatalogNow()
	w.raise(err, "")
	return ruby.NewObject(ruby.ObjectClass, newCompiled(now, w.open.Namevar, applier.Options{Offline: true, SkipSources: true}))
}

func (w *worker) reclaim(c *ruby.Call) ruby.Value {
	w.open = nil
	if c.Host != nil {
		w.shared.Reclaim()
	}
	return nil
}

// cycles validates a catalog as its host would, and describes its cycles, if it has any.
func (w *worker) cycles(c *ruby.Call) ruby.Value {
	made := compiledOf(c)
	err := made.validate()
	if cycle, found := errors.AsType[*applier.CycleError](err); found {
		return ruby.Str(cycle.Error())
	}
	if err != nil && !made.isLinux() {
		c.Abort(notRun("pullet validates only the catalogs of Linux hosts: " + err.Error()))
	}
	w.raise(err, "")
	return nil
}

// shown gives a manifest's path without the temporary link that leads to the module under test.
func (w *worker) shown(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	return w.relative(path)
}

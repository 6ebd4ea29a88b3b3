package facts

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// scripts is the Ruby side of a Set.
type scripts struct {
	files   []*script
	interp  *ruby.Interp // nil until a file is loaded
	loading int          // how many files are being loaded
	order   int          // of the innermost of them
	named   map[[2]string]*ruby.Object
}

func (s *Set) interp() *ruby.Interp {
	if s.scripts.interp != nil {
		return s.scripts.interp
	}
	c := rubypuppet.Context{
		Settings: s.host.settings, Facts: s.factForRuby, Log: s.logForRuby, Apt: s.options.Apt, ReadsHost: true,
		System: &ruby.Machine{Commands: true, Env: s.options.Environ, Writable: []string{"/"}},
	}
	for _, dir := range s.options.Modules {
		c.Modules = append(c.Modules, rubypuppet.Module{Name: filepath.Base(dir), Dir: dir})
	}
	in := rubypuppet.New(c)
	in.Host, in.Context, in.LoadPath = s, s.options.Context, s.loadPath()
	always := in.Require
	in.Require = func(name string) bool {
		library, _, _ := strings.Cut(name, "/")
		return always(name) || (library == "facter" || library == "puppet") && s.findFeature(name, in.LoadPath) == ""
	}
	addDefining(in)
	s.scripts.interp = in
	return in
}

func setOf(in *ruby.Interp) *Set {
	s, _ := in.Host.(*Set)
	return s
}

func (s *Set) logForRuby(e diag.Entry) {
	e.Source = "Facter"
	s.options.Log.Emit(e)
}

func (s *Set) say(level diag.Level, format string, args ...any) {
	s.options.Log.Emit(diag.Entry{Level: level, Source: "Facter", Message: fmt.Sprintf(format, args...)})
}

// loadScripts runs the files that may define name. It fails if one that seems to, cannot be run.
func (s *Set) loadScripts(name string) error {
	outranked := s.defined[name] != nil && slices.ContainsFunc(s.defined[name].resolutions, func(r *resolution) bool { return r.file < 0 && r.weight > 0 })
	for _, file := range s.scripts.files {
		if file.mayDefine(name) {
			s.load(file)
			if file.err != nil && file.owns(name) && !outranked {
				return file.err
			}
		}
	}
	return nil
}

// scriptNames lists the facts of all files. Only those with computed names have to be run for it.
func (s *Set) scriptNames() []string {
	var names []string
	for _, file := range s.scripts.files {
		names = append(names, file.names...)
		if len(file.prefixes) > 0 {
			s.load(file)
		}
	}
	return names
}

func (s *Set) load(file *script) {
	if file.loaded {
		return
	}
	file.loaded = true
	in, outer := s.interp(), s.scripts.order
	s.scripts.loading++
	s.scripts.order = file.order
	err := in.Protect(func() { in.Load(file.path) })
	s.scripts.loading--
	s.scripts.order = outer
	if e, raised := errors.AsType[*ruby.Exception](err); raised && !in.IsA(e, ruby.ScriptError) {
		s.say(diag.Err, "error while resolving custom facts in %s: %s", file.path, located(e))
		return
	}
	// A missing library or a syntax error may be pullet's shortcoming, not the file's.
	file.err = located(err)
	if err != nil && len(file.prefixes) > 0 {
		s.say(diag.Warning, "The facts of %s are missing: %s", file.path, file.err)
	}
}

// located gives a Ruby failure its position as a diagnostic.
func located(err error) error {
	if refusal, ok := errors.AsType[*ruby.Refusal](err); ok {
		return &diag.Error{Message: refusal.Reason(), At: refusal.At, Cause: refusal}
	}
	if e, ok := errors.AsType[*ruby.Exception](err); ok {
		return &diag.Error{Message: e.Error(), At: e.At}
	}
	return err
}

// recipe is a resolution as Ruby code builds it.
type recipe struct {
	*resolution
	set       *Set
	fact      string
	name      string
	weighted  bool
	confines  []confine
	timeout   time.Duration
	code      func() ruby.Value
	chunks    []chunk
	aggregate *ruby.Proc
}

type confine struct {
	fact   string // "" for a block alone
	values []ruby.Value
	block  *ruby.Proc
}

type chunk struct {
	name     ruby.Value
	requires []ruby.Value
	block    *ruby.Proc
}

func (r *recipe) confine(c confine) {
	r.confines = append(r.confines, c)
	if !r.weighted {
		r.weight = len(r.confines)
	}
}

// protect runs a fact's code. Facter has loaded every file by now, so if a name is
// missing the code gets another try with all of them loaded.
func (r *recipe) protect(f func(in *ruby.Interp)) error {
	s := r.set
	in := s.interp()
	err := in.Protect(func() { f(in) })
	isUnloaded := func(file *script) bool { return !file.loaded }
	if !lacksName(err) || !slices.ContainsFunc(s.scripts.files, isUnloaded) {
		return err
	}
	for _, file := range s.scripts.files {
		s.load(file)
	}
	return in.Protect(func() { f(in) })
}

// lacksName reports whether code has stopped for want of something that another file could define.
func lacksName(err error) bool {
	if refusal, ok := errors.AsType[*ruby.Refusal](err); ok {
		return !refusal.Limit && !refusal.Forbidden && refusal.Stack == nil
	}
	e, raised := errors.AsType[*ruby.Exception](err)
	return raised && ruby.ClassOf(e) == ruby.NameError
}

func (r *recipe) isSuitable() (bool, error) {
	for _, c := range r.confines {
		holds := false
		err := r.protect(func(in *ruby.Interp) { holds = r.set.holds(in, c) })
		if e, raised := errors.AsType[*ruby.Exception](err); raised && !r.set.interp().IsA(e, ruby.ScriptError) {
			r.set.say(diag.Debug, "Confine raised %s", located(e))
			return false, nil
		}
		if err != nil || !holds {
			return false, located(err)
		}
	}
	return true, nil
}

func (s *Set) holds(in *ruby.Interp, c confine) bool {
	if c.fact == "" {
		return ruby.Truthy(in.CallProc(c.block))
	}
	folded := func(v ruby.Value) ruby.Value {
		switch v.(type) {
		case ruby.Symbol, *ruby.String:
			return ruby.Str(strings.ToLower(in.ToS(v)))
		}
		return v
	}
	v := rubypuppet.FactValue(in, c.fact)
	switch {
	case v == nil:
		return false
	case c.block != nil:
		return ruby.Truthy(in.CallProc(c.block, folded(v))) || ruby.Truthy(in.CallProc(c.block, v))
	}
	return slices.ContainsFunc(c.values, func(want ruby.Value) bool { return in.Matches(folded(want), folded(v)) })
}

var errInvalid = errors.New("resolved to an invalid value")

func (r *recipe) resolve() (v pcore.Value, err error) {
	s := r.set
	in := s.interp()
	outer, ctx := in.Context, in.Context
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(outer, r.timeout)
		in.Context = ctx
		defer func() { cancel(); in.Context = outer }()
	}
	err = r.protect(func(in *ruby.Interp) {
		if r.code != nil {
			v = normalize(in, r.code())
		}
	})
	label := fmt.Sprintf("fact='%s', resolution='%s'", r.fact, r.name)
	e, raised := errors.AsType[*ruby.Exception](err)
	switch {
	case err == nil && v == pcore.Undef:
		return nil, nil
	case err == nil:
		return v, nil
	case outer.Err() != nil:
	case r.timeout > 0 && ctx.Err() != nil, raised && ruby.ClassOf(e).Name == "Timeout::Error":
		s.say(diag.Err, "Timed out after %g seconds while resolving %s", r.timeout.Seconds(), label)
		return nil, nil
	case errors.Is(err, errInvalid):
		s.say(diag.Err, "Fact resolution %s %v", label, err)
		return nil, nil
	case raised && !in.IsA(e, ruby.ScriptError):
		s.say(diag.Err, "Error while resolving custom fact %s: %v", label, located(e))
		return nil, errAbandoned
	}
	return nil, located(err)
}

// combine runs the chunks of an aggregate, each after those that it requires.
func (r *recipe) combine(in *ruby.Interp) ruby.Value {
	results := ruby.NewHash(len(r.chunks))
	var run func(name ruby.Value, depth int) ruby.Value
	run = func(name ruby.Value, depth int) ruby.Value {
		if v, done := results.Get(name); done {
			return v
		}
		i := slices.IndexFunc(r.chunks, func(c chunk) bool { return c.name == name })
		if i < 0 || depth > len(r.chunks) {
			in.Raise(ruby.ArgumentError, "Could not order chunks; %s is missing or in a dependency cycle", in.Inspect(name))
		}
		var inputs []ruby.Value
		for _, required := range r.chunks[i].requires {
			inputs = append(inputs, run(required, depth+1))
		}
		v := in.CallProc(r.chunks[i].block, inputs...)
		results.Set(name, v)
		return v
	}
	for _, c := range r.chunks {
		run(c.name, 0)
	}
	if r.aggregate != nil {
		return in.CallProc(r.aggregate, results)
	}
	var sum ruby.Value
	for _, v := range results.All() {
		sum = mergeChunks(in, sum, v)
	}
	return sum
}

func mergeChunks(in *ruby.Interp, left, right ruby.Value) ruby.Value {
	in.Enter()
	defer in.Leave()
	if right == nil {
		return left
	}
	switch left := left.(type) {
	case nil:
		return right
	case *ruby.Array:
		if right, ok := right.(*ruby.Array); ok {
			return ruby.NewArray(slices.Concat(left.Items, right.Items)...)
		}
	case *ruby.Hash:
		if right, ok := right.(*ruby.Hash); ok {
			sum := left.Clone()
			for key, v := range right.All() {
				old, _ := sum.Get(key)
				sum.Set(key, mergeChunks(in, old, v))
			}
			return sum
		}
	}
	return in.Raise(ruby.ArgumentError, "Could not deep merge all chunks: cannot merge %s and %s", ruby.Describe(left), ruby.Describe(right))
}

// normalize converts what a fact's code gave, and stops at what a fact may not hold.
func normalize(in *ruby.Interp, v ruby.Value) pcore.Value {
	in.Enter()
	defer in.Leave()
	switch v := v.(type) {
	case nil:
		return pcore.Undef
	case ruby.Bool:
		return pcore.Boolean(v)
	case ruby.Int:
		return pcore.Integer(v)
	case ruby.Float:
		return pcore.Float(v)
	case ruby.Symbol, *ruby.BigInt:
		return pcore.String(in.ToS(v))
	case *ruby.String:
		if !utf8.ValidString(v.Text()) || strings.Contains(v.Text(), "\x00") {
			in.Abort(fmt.Errorf("%w: a String is not UTF-8, or holds a null byte", errInvalid))
		}
		return pcore.String(v.Text())
	case *ruby.Array:
		items := make(pcore.Array, len(v.Items))
		for i, item := range v.Items {
			items[i] = normalize(in, item)
		}
		return items
	case *ruby.Hash:
		hash := pcore.NewHash(v.Len())
		for key, value := range v.All() {
			hash.Set(pcore.String(in.ToS(key)), normalize(in, value))
		}
		return hash
	}
	class := ruby.ClassOf(v).Name
	if class != "Time" && class != "Date" {
		in.Abort(fmt.Errorf("%w: a fact cannot hold a %s", errInvalid, class))
	}
	return normalize(in, in.Send(v, "iso8601"))
}

// factForRuby answers Facter.value, which sees legacy facts whatever the settings say.
func (s *Set) factForRuby(query string) (pcore.Value, error) {
	v, err := follow(query, func(name string) (pcore.Value, error) {
		r := s.resolve(strings.ToLower(name), true)
		return r.value, r.err
	})
	if errors.Is(err, errRecursion) {
		s.interp().Raise(ruby.RuntimeError, "Caught recursion on %s", query)
	}
	return v, err
}

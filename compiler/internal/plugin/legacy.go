package plugin

import (
	"path/filepath"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

var (
	legacyModule    = module("Puppet::Parser::Functions")
	autoloaderClass = class("Puppet::Parser::Functions::AutoloaderDelegate", ruby.ObjectClass)
)

// Puppet's own functions that scope.function_x reaches, and those that it says need call_function.
const (
	legacyCore = "contain create_resources digest fail file fqdn_rand generate include inline_template md5 realize " +
		"require scanf sha1 sha256 shellquote sprintf tag tagged template versioncmp " + rubypuppet.LogLevels
	modernCore = "assert_type binary_file break defined dig each epp filter find_file hiera hiera_array hiera_hash " +
		"hiera_include inline_epp lest lookup map match new next reduce regsubst return reverse_each slice split " +
		"step strftime then type with"
)

func among(words, word string) bool { return ruby.HasWord(words, word) }

// legacyFunction is one call of newfunction. Its body is a method of every scope.
type legacyFunction struct {
	rt     *Runtime
	name   string
	arity  int
	rvalue bool
}

func (rt *Runtime) legacyFunction(name, path string) (call.Function, error) {
	var f *legacyFunction
	if err := rt.enter(diag.Pos{}, func() { f = rt.loadLegacy(name, path) }); err != nil {
		return nil, explain(err)
	}
	return f, nil
}

func (rt *Runtime) loadLegacy(name, path string) *legacyFunction {
	if rt.legacy[name] == nil {
		rt.in.Load(path)
	}
	if rt.legacy[name] == nil {
		rt.in.Raise(ruby.ArgumentError, "The code loaded from %s produced mis-matched name or no 'newfunction' call, expected 'function_%s'", path, name)
	}
	return rt.legacy[name]
}

// findLegacy returns a module's function, or nil.
func (rt *Runtime) findLegacy(name string) *legacyFunction {
	if f, sought := rt.legacy[name]; sought || !filepath.IsLocal(name) {
		return f
	}
	for _, dir := range rt.in.LoadPath {
		path := dir + "/puppet/parser/functions/" + name + ".rb"
		if rt.in.HasCode(path) {
			return rt.loadLegacy(name, path)
		}
	}
	set(&rt.legacy, name, nil)
	return nil
}

func (rt *Runtime) hasLegacy(name string) bool {
	return among(legacyCore, name) || among(modernCore, name) || rt.findLegacy(name) != nil
}

// callLegacy is scope.function_name(args...).
func (rt *Runtime) callLegacy(s *scope, name string, args []ruby.Value) ruby.Value {
	if !rt.hasLegacy(name) {
		return rt.in.NoMethod(s.object, "function_"+name)
	}
	var list *ruby.Array
	if len(args) > 0 {
		list, _ = args[0].(*ruby.Array)
	}
	switch {
	case list == nil:
		return rt.in.Raise(ruby.ArgumentError, "custom functions must be called with a single array that contains the arguments. "+
			"For example, function_example([1]) instead of function_example(1)")
	case rt.findLegacy(name) != nil:
		return rt.legacy[name].run(s, list)
	case among(modernCore, name):
		return rt.in.Raise(rubypuppet.ParseError, "%s() can only be called using the 4.x function API. See Scope#call_function", name)
	}
	return rt.callFunction(s, name, list.Items, nil)
}

func (f *legacyFunction) run(s *scope, args *ruby.Array) ruby.Value {
	in, given := f.rt.in, len(args.Items)
	if f.arity >= 0 && given != f.arity {
		in.Raise(ruby.ArgumentError, "%s(): Wrong number of arguments given (%d for %d)", f.name, given, f.arity)
	} else if least := -f.arity - 1; given < least {
		in.Raise(ruby.ArgumentError, "%s(): Wrong number of arguments given (%d for minimum %d)", f.name, given, least)
	}
	if result := in.Send(s.object, "real_function_"+f.name, args); f.rvalue {
		return result
	}
	return nil
}

// Call implements call.Function.
func (f *legacyFunction) Call(c *call.Call, args []pcore.Value) (result pcore.Value, err error) {
	h, _ := c.Handoff.(*handoff)
	err = f.rt.enter(c.At, func() {
		list := make([]ruby.Value, len(args))
		for i, arg := range args {
			list[i] = f.rt.withReferences(arg, f.rt.toLegacy)
			// A Symbol, or a String of a subclass, that Ruby passed stays what it is.
			if _, isText := arg.(pcore.String); isText && h != nil {
				list[i] = h.args[i]
			}
			if list[i] == nil {
				list[i] = ruby.Str("")
			}
		}
		v := f.run(f.rt.newScope(c.Scope), ruby.NewArray(list...))
		if h != nil {
			h.result, h.answered = v, true
		}
		result = f.rt.fromRuby(v)
	})
	return result, explain(err)
}

// Returns implements call.Function.
func (*legacyFunction) Returns() []string { return nil }

// withReferences converts v so that a reference is a Puppet::Resource, as it is in a resource's
// parameters. Each other value that is no collection goes through leaf.
func (rt *Runtime) withReferences(v pcore.Value, leaf func(pcore.Value) ruby.Value) ruby.Value {
	switch v := v.(type) {
	case pcore.Array:
		rt.in.Grow(16 * len(v))
		list := &ruby.Array{Items: make([]ruby.Value, len(v))}
		for i, item := range v {
			list.Items[i] = rt.withReferences(item, leaf)
		}
		return list
	case *pcore.Hash:
		if v.Lazy() {
			return ruby.NewLazyHash(rt.toRuby(v).(*ruby.Hash).Source())
		}
		rt.in.Grow(64 * v.Len())
		h := ruby.NewHash(v.Len())
		for key, value := range v.All() {
			h.Set(rt.withReferences(key, leaf), rt.withReferences(value, leaf))
		}
		return h
	case pcore.ResourceType:
		return reference(capitalized(v.Name), v.Title)
	case pcore.ClassType:
		return reference("Class", capitalized(v.Name))
	}
	return leaf(v)
}

// toLegacy converts a value to what Puppet 3 had: most rich ones become text.
func (rt *Runtime) toLegacy(v pcore.Value) ruby.Value {
	switch v.TypeName() {
	case "Regexp":
		return ruby.Str(rt.in.Inspect(rt.toRuby(v)))
	case "SemVer", "SemVerRange", "Binary", "Timespan", "Timestamp":
		return ruby.Str(rt.in.ToS(rt.toRuby(v)))
	case "Iterator":
		rt.in.Raise(rubypuppet.Error, "Use of an Iterator is not supported here")
	}
	return rt.toRuby(v)
}

func defineLegacy(t *ruby.Table) {
	t.Static("newfunction", 1, 2, func(c *ruby.Call) ruby.Value {
		options := c.Options()
		f := &legacyFunction{rt: runtimeOf(c), name: c.ToName(c.Args[0]), arity: -1}
		if arity := options.Option("arity"); arity != nil {
			f.arity = c.ToInt(arity)
		}
		kind := options.Option("type")
		f.rvalue = kind == ruby.Symbol("rvalue")
		if !f.rvalue && kind != nil && kind != ruby.Symbol("statement") {
			c.Raise(rubypuppet.DevError, "Invalid statement type %s", c.Inspect(kind))
		}
		c.DefineMethod(scopeClass, "real_function_"+f.name, c.NeedBlock())
		set(&f.rt.legacy, f.name, f)
		return &ruby.Hash{}
	})
	t.Static("function", 1, 2, func(c *ruby.Call) ruby.Value {
		if name := c.ToName(c.Args[0]); runtimeOf(c).hasLegacy(name) {
			return ruby.Str("function_" + name)
		}
		return ruby.False
	})
	t.Static("autoloader", 0, 0, func(*ruby.Call) ruby.Value { return ruby.NewObject(autoloaderClass, nil) })
}

// Functions load when they are called, so the autoloader only has to say which exist.
func defineAutoloader(t *ruby.Table) {
	t.Def("load loaded?", 1, 2, func(c *ruby.Call) ruby.Value { return ruby.Bool(runtimeOf(c).hasLegacy(c.ToName(c.Args[0]))) })
	t.Def("loadall", 0, 1, nothing)
}

// Package rubypuppet is the one definition of Puppet:: and Facter:: for the built-in interpreter.
// Facts, templates, functions and providers all start from New, and each adds only its own classes.
//
// What is used on every run is Go. The rest, and all that modules subclass (Type, Property, Provider),
// is Ruby in the folder ruby/, and is loaded when code first names it.
package rubypuppet

import (
	"path/filepath"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
	"example.com/pullet/internal/rubypuppet/rubybridge"
	"example.com/pullet/internal/sys/aptstate"
)

// Context is all that the API knows of where it runs. Any field may be left out.
type Context struct {
	// Settings is called once, when code first reads a setting.
	Settings func() settings.Settings
	// Facts answers Facter.value for a name or a dotted path, with nil for none.
	Facts func(query string) (pcore.Value, error)
	Log   diag.Log
	// System defaults to one that only reads.
	System ruby.System
	// Modules are in order of precedence. Their lib folders are the load path.
	Modules []Module
	// Types resolves the aliases in a type that code parses.
	Types pcore.Resolver
	// At gives the place in a manifest on whose behalf the code runs.
	At func() diag.Pos
	// Calls gives the places of the manifests' calls that have not returned, innermost first.
	Calls func() []diag.Pos
	// ReadsHost lets Puppet's own types answer for the host, as custom facts ask them to.
	ReadsHost bool
	// Apt, if set, may answer in the place of a command that Facter runs.
	Apt *aptstate.Answers
}

// Module is one folder on the module path.
type Module struct{ Name, Dir string }

// state is the API's side of one interpreter.
type state struct {
	Context
	settings settings.Settings
	warned   map[string]bool
	embedded map[string]bool // the files of ruby/ that have been run
	plugins  map[string]bool // the files that load_plugin has run
}

func stateOf(in *ruby.Interp) *state { return ruby.Local[state](in) }

// New makes an interpreter that has Puppet and Facter.
func New(c Context) *ruby.Interp {
	in := lib.New()
	*stateOf(in) = state{Context: c, warned: map[string]bool{}, embedded: map[string]bool{}, plugins: map[string]bool{}}
	if c.System != nil {
		in.System = c.System
	}
	for _, m := range c.Modules {
		in.LoadPath = append(in.LoadPath, filepath.Join(m.Dir, "lib"))
	}
	in.Print = func(text string) { c.Log.Printf(diag.Info, "%s", strings.TrimSuffix(text, "\n")) }
	in.Require = func(name string) bool { return requireOwn(in, name) }
	in.BeforeNameError = refuseLacking
	for _, class := range []*ruby.Class{Puppet, Facter, DeepMerge, extensionModule, ownModule, rubybridge.SemanticModule} {
		in.SetConst(ruby.ObjectClass, class.Name, class)
	}
	in.Include(ruby.ObjectClass, gettextModule)
	autoloadParts(in)
	return in
}

// Helpers for declaring classes and their methods.

func module(name string) *ruby.Class { return &ruby.Class{Name: name, IsModule: true} }

func class(name string, super *ruby.Class) *ruby.Class { return &ruby.Class{Name: name, Super: super} }

func nesting(classes ...*ruby.Class) func(*ruby.Table) {
	return func(t *ruby.Table) { t.Nest(classes...) }
}

func always(v ruby.Value) ruby.Native { return func(*ruby.Call) ruby.Value { return v } }

func optional(text string) ruby.Value {
	if text == "" {
		return nil
	}
	return ruby.Str(text)
}

// Constant reads a constant by its full name.
func Constant(in *ruby.Interp, name string) ruby.Value {
	return in.Send(ruby.ObjectClass, "const_get", ruby.Str(name))
}

// dataOf gives the Go side of the receiver.
func dataOf[T any](c *ruby.Call) T {
	var data T
	o, ok := c.Self.(*ruby.Object)
	if ok {
		data, ok = o.Data.(T)
	}
	if !ok {
		c.Refuse("a %s that the code has made itself", ruby.ClassOf(c.Self).Name)
	}
	return data
}

package rubypuppet

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// ownModule is Pullet: what the embedded Ruby needs of Go, and keeps out of Puppet's namespace.
var ownModule = module("Pullet")

// Own gives the module Pullet, whose methods a user of the package may replace with Interp.Def.
func Own() *ruby.Class { return ownModule }

func init() { ownModule.Define(closed, defineOwn, definePlugins) }

func defineOwn(t *ruby.Table) {
	// log takes a level, a message and the object that speaks, or nil.
	t.Static("log", 3, 3, func(c *ruby.Call) ruby.Value {
		level, _ := diag.ParseLevel(c.ToS(c.Args[0]))
		stateOf(c.Interp).Log.Emit(diag.Entry{Level: level, Message: c.ToS(c.Args[1]), Source: c.ToS(c.Args[2])})
		return nil
	})
	t.Static("display", 1, 1, func(c *ruby.Call) ruby.Value { return ruby.Str(display(c.Interp, c.Args[0])) })
	t.Static("deferred?", 1, 1, func(c *ruby.Call) ruby.Value { return ruby.Bool(ruby.ClassOf(c.Args[0]) == deferredClass) })
	t.Static("path_of", 1, 1, func(c *ruby.Call) ruby.Value { return ruby.Str("/" + c.ToS(c.Args[0])) })
	t.Static("modules", 0, 0, func(c *ruby.Call) ruby.Value { return AllModules(c.Interp) })
	t.Static("as_user", 2, 2, func(c *ruby.Call) (result ruby.Value) {
		lib.AsUser(c.Interp, c.ToS(c.Args[0]), c.ToS(c.Args[1]), func() { result = c.Yield() })
		return result
	})
	t.Static("name_class", 3, 3, func(c *ruby.Call) ruby.Value {
		c.SetConst(c.Args[0].(*ruby.Class), c.Text(1), c.Args[2]) // const_set would warn of a type that is loaded again
		return nil
	})
	t.Static("autoload", 3, 3, func(c *ruby.Call) ruby.Value {
		autoload(c.Interp, c.Args[0].(*ruby.Class), c.Text(1), c.Text(2))
		return nil
	})
	// lacks has constants that Puppet has refused by name.
	t.Static("lacks", 2, 2, func(c *ruby.Call) ruby.Value {
		in, under := c.Interp, c.Args[0].(*ruby.Class)
		for name := range strings.FieldsSeq(c.Text(1)) {
			var refuse func()
			refuse = func() {
				in.Autoload(under, name, refuse) // for the next time
				in.Refuse("the constant %s::%s", under.Name, name)
			}
			in.Autoload(under, name, refuse)
		}
		return nil
	})
	t.Static("library?", 1, 1, func(c *ruby.Call) ruby.Value { return ruby.Bool(ruby.IsLibrary(c.Text(0))) })
	t.Static("reads_host?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(stateOf(c.Interp).ReadsHost) })
	t.Static("schema", 1, 1, nativeSchema)
}

// display gives a value as Puppet's log shows it.
func display(in *ruby.Interp, v ruby.Value) string {
	switch v.(type) {
	case nil, *ruby.BigInt:
		return in.ToS(v)
	}
	value, format := rubybridge.FromRuby(in, v), "%p"
	switch value.(type) {
	case pcore.Array, *pcore.Hash:
		format = "%#p"
	case pcore.Float:
		format = "%f"
	case rubybridge.Foreign:
		return in.ToS(v)
	}
	text, err := pcore.Format(value, pcore.String(format))
	if err != nil {
		return in.Inspect(v)
	}
	return text
}

// nativeSchema describes a native type as a Hash, or gives nil.
func nativeSchema(c *ruby.Call) ruby.Value {
	schema := catalog.Native(c.ToS(c.Args[0]))
	if schema == nil {
		return nil
	}
	attributes := &ruby.Array{}
	for _, a := range schema.Attributes {
		attributes.Items = append(attributes.Items, ruby.NewArray(ruby.Symbol(a.Name), ruby.Bool(a.Property), ruby.Bool(a.Namevar)))
	}
	described := ruby.NewHash(4)
	described.Set(ruby.Symbol("providers"), ruby.Strs(schema.PuppetProviders()))
	described.Set(ruby.Symbol("core"), ruby.Bool(schema.Module == ""))
	described.Set(ruby.Symbol("isomorphic"), ruby.Bool(!schema.Shared))
	described.Set(ruby.Symbol("attributes"), attributes)
	return described
}

func definePlugins(t *ruby.Table) {
	t.Static("plugins", 1, 1, func(c *ruby.Call) ruby.Value { return ruby.Strs(Plugins(c.Interp, c.Text(0))) })
	t.Static("plugin_path", 1, 1, func(c *ruby.Call) ruby.Value { return optional(PluginPath(c.Interp, c.Text(0))) })
	// load_plugin runs a module's file once, and reports whether there is one. As in Puppet, it also runs
	// a file that has been required, or is being, since that may have led here before it defined anything.
	t.Static("load_plugin", 1, 1, func(c *ruby.Call) ruby.Value {
		path, s := PluginPath(c.Interp, c.Text(0)), stateOf(c.Interp)
		if path == "" || s.plugins[path] {
			return ruby.Bool(path != "")
		}
		s.plugins[path] = true
		if c.Send(ruby.Kernel, "require", ruby.Str(path)) == ruby.False {
			c.Load(path)
		}
		return ruby.True
	})
}

// PluginPath finds the file of a plugin such as "puppet/type/cron" in the first module that has it, or returns "".
func PluginPath(in *ruby.Interp, name string) string {
	if !filepath.IsLocal(name) {
		return ""
	}
	for _, dir := range in.LoadPath {
		path, _ := filepath.Abs(filepath.Join(dir, name+".rb"))
		in.Note(ruby.Code, path)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// Plugins lists the plugins that modules have in a folder such as "puppet/provider/cron".
func Plugins(in *ruby.Interp, folder string) (names []string) {
	for _, dir := range in.LoadPath {
		in.Note(ruby.Listing, filepath.Join(dir, folder))
		files, _ := fs.Glob(os.DirFS(filepath.Join(dir, folder)), "*.rb")
		for _, file := range files {
			if name := strings.TrimSuffix(file, ".rb"); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

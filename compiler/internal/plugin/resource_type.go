package plugin

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
	"example.com/pullet/internal/ruby/rbregexp"
)

var (
	typeClass   = class("Puppet::Type", ruby.ObjectClass)
	resourceAPI = module("Puppet::ResourceApi")
	// standIn is the superclass of whatever else a type's file names in Puppet's namespace.
	standIn = class("Puppet::Parameter", ruby.ObjectClass)
)

// declarations reads resource types. It runs the body of a type, which may well declare its
// attributes in a loop, but none of the blocks in it: those are for the host that applies it.
// It has an interpreter of its own, so that functions never meet its stand-ins.
type declarations struct {
	rt       *Runtime
	byName   map[string]*declaration
	byClass  map[*ruby.Class]*declaration
	unloaded error // the last helper file that could not be loaded
}

type declaration struct {
	catalog.Schema
	class    *ruby.Class
	patterns []titlePattern
	finish   func()
}

type titlePattern struct {
	regexp *rbregexp.Regexp
	names  []string // by group, from the first
}

// ResourceType reads a file of lib/puppet/type.
func (rt *Runtime) ResourceType(name, path string) (*catalog.Schema, error) {
	if rt.types == nil {
		rt.types = newDeclarations(New(rt.top))
	}
	d := rt.types
	d.unloaded = nil
	err := d.rt.enter(diag.Pos{}, func() {
		if d.byName[name] == nil {
			d.rt.in.Load(path)
		}
		// A file may go on adding attributes after the body of its type has ended.
		if made := d.byName[name]; made != nil && made.finish != nil {
			made.finish()
			made.finish = nil
		}
	})
	if err != nil {
		delete(d.byName, name)
		failure := diag.Locate(explain(err), diag.Pos{})
		failure.Message = fmt.Sprintf("Could not autoload puppet/type/%s: %s", name, failure.Message)
		if d.unloaded != nil {
			failure.Hint = "Before that, a file that it requires failed to load: " + d.unloaded.Error()
		}
		return nil, failure
	}
	if d.byName[name] == nil {
		return nil, diag.Errorf(diag.Pos{}, "Unknown resource type: '%s'; %s declares no type of that name", name, path)
	}
	schema := d.byName[name].Schema
	for _, m := range rt.world.Modules {
		if filepath.Join(m.Dir, "lib/puppet/type", name+".rb") == path {
			schema.Module = m.Name
		}
	}
	return &schema, nil
}

func newDeclarations(rt *Runtime) *declarations {
	d, in := &declarations{rt: rt}, rt.in
	rt.types = d
	in.System = &ruby.Machine{}
	in.SetConst(puppetModule, "Type", typeClass)
	in.SetConst(puppetModule, "ResourceApi", resourceAPI)
	for _, namespace := range []*ruby.Class{puppetModule, utilModule, typeClass, resourceAPI} {
		in.Def(in.Singleton(namespace), "const_missing", 1, 1, makeStandIn)
	}
	// A helper is nearly always for the blocks that do not run. If the body does need one that
	// failed, the missing constant stops it.
	for _, name := range [...]string{"require", "require_relative"} {
		in.Def(ruby.ObjectClass, name, 1, 1, func(c *ruby.Call) ruby.Value {
			if err := c.Protect(func() { c.Forward(ruby.Kernel, name, 0) }); err != nil {
				d.unloaded = explain(err)
			}
			return ruby.True
		})
	}
	return d
}

func makeStandIn(c *ruby.Call) ruby.Value {
	made := c.NewClass("", standIn)
	c.SetConst(c.Self.(*ruby.Class), c.ToName(c.Args[0]), made)
	return made
}

// mixIn is include or extend, which pass over a stand-in.
func mixIn(c *ruby.Call) ruby.Value {
	for _, arg := range c.Args {
		module, ok := arg.(*ruby.Class)
		switch {
		case ok && module.Inherits(standIn):
		case !ok || !module.IsModule:
			c.Raise(ruby.TypeError, "wrong argument type %s (expected Module)", ruby.ClassOf(arg).Name)
		case c.Name == "include":
			c.Include(c.Self.(*ruby.Class), module)
			c.Send(module, "included", c.Self)
		default:
			c.Include(c.Singleton(c.Self), module)
			c.Send(module, "extended", c.Self)
		}
	}
	return c.Self
}

func defineStandIn(t *ruby.Table) {
	t.Static("const_missing", 1, 1, makeStandIn)
	t.Static("include extend", 1, ruby.Many, mixIn)
	t.Static("desc doc= defaultto defaultvalues newvalue newvalues aliasvalue validate munge unmunge sensitive "+
		"array_matching= nodefault isrequired required_features=", 0, ruby.Many, nothing)
}

func declared(c *ruby.Call) *declaration {
	d := runtimeOf(c).types.byClass[c.Self.(*ruby.Class)]
	if d == nil {
		c.Refuse("the method %s.%s", typeClass.Name, c.Name)
	}
	return d
}

func (d *declaration) add(a catalog.Attribute) {
	d.Attributes = slices.DeleteFunc(d.Attributes, func(old catalog.Attribute) bool { return old.Name == a.Name })
	if a.Name == "ensure" {
		d.Attributes = slices.Insert(d.Attributes, 0, a)
	} else {
		d.Attributes = append(d.Attributes, a)
	}
}

func (d *declarations) begin(name string) *declaration {
	made := &declaration{Schema: catalog.Schema{Name: name}, class: d.rt.in.NewClass(typeClass.Name+"::"+capitalized(name), typeClass)}
	set(&d.byClass, made.class, made)
	set(&d.byName, name, made)
	return made
}

// complete adds what both APIs leave unsaid.
func (d *declaration) complete(in *ruby.Interp) {
	for _, dir := range in.LoadPath {
		in.Note(ruby.Listing, filepath.Join(dir, "puppet/provider", d.Name))
		if found, _ := fs.Glob(os.DirFS(filepath.Join(dir, "puppet/provider", d.Name)), "*.rb"); found != nil {
			d.add(catalog.Attribute{Name: "provider"})
			break
		}
	}
	if d.patterns != nil {
		d.Key = d.key
	}
}

// key implements catalog.Schema.Key.
func (d *declaration) key(title string) catalog.TitleParts {
	for _, pattern := range d.patterns {
		match, err := pattern.regexp.Find(title, 0)
		if err != nil || match == nil {
			continue
		}
		key := catalog.TitleParts{}
		for i, name := range pattern.names {
			if i+1 >= match.Len() {
				break
			}
			if text, ok := match.Group(i + 1); ok {
				key = append(key, catalog.TitlePart{Name: name, Value: text})
			}
		}
		return key
	}
	return nil
}

func newType(c *ruby.Call) ruby.Value {
	d := runtimeOf(c).types.begin(c.ToName(c.Args[0]))
	if c.Block != nil {
		c.ClassExec(d.class, c.Block)
	}
	d.finish = func() { d.readClass(c) }
	return d.class
}

// readClass takes what a classic type says through its methods and variables.
func (d *declaration) readClass(c *ruby.Call) {
	hasMethod := func(name string) bool {
		_, _, _, found := c.Takes(d.class, name)
		return found
	}
	if hasMethod("exists?") && hasMethod("create") && hasMethod("destroy") && d.Attribute("ensure") == nil {
		d.add(catalog.Attribute{Name: "ensure", Property: true})
	}
	if doc, ok := c.Ivar(d.class, "@doc"); ok {
		d.Doc = c.ToS(doc)
	}
	if isomorphic, ok := c.Ivar(d.class, "@isomorphic"); ok {
		d.Shared = !ruby.Truthy(isomorphic)
	}
	if c.HasMethod(d.class, "isomorphic?") {
		d.Shared = !ruby.Truthy(c.Send(d.class, "isomorphic?"))
	}
	if c.HasMethod(d.class, "title_patterns") {
		d.readPatterns(c, c.Send(d.class, "title_patterns"))
	} else if d.Namevars() == nil {
		d.patterns = []titlePattern{}
	} else if len(d.Namevars()) > 1 {
		c.Raise(devError, "you must specify title patterns when there are two or more key attributes")
	}
	d.complete(c.Interp)
}

func (d *declaration) readPatterns(c *ruby.Call, list ruby.Value) {
	d.patterns = []titlePattern{}
	for _, entry := range c.ToAry(list).Items {
		pattern := titlePattern{regexp: regexpOf(c, c.Send(entry, "first"))}
		for _, field := range c.ToAry(c.Send(entry, "last")).Items {
			parts := c.Send(ruby.Kernel, "Array", field).(*ruby.Array).Items
			// Old types give each field the identity function, which changes nothing.
			if probe := ruby.Str("Probe 1/"); len(parts) > 1 && c.Send(parts[1], "call", probe) != ruby.Value(probe) {
				c.Refuse("a title pattern with a proc that changes the title")
			}
			pattern.names = append(pattern.names, c.ToName(c.Send(ruby.NewArray(parts...), "first")))
		}
		d.patterns = append(d.patterns, pattern)
	}
}

func regexpOf(c *ruby.Call, v ruby.Value) *rbregexp.Regexp {
	re, ok := v.(*lib.Regexp)
	if !ok {
		c.Raise(ruby.TypeError, "a title pattern must be a Regexp, got %s", ruby.Describe(v))
	}
	return re.Regexp
}

func defineType(t *ruby.Table) {
	t.Static("newtype", 1, 2, newType)
	t.Static("newparam newproperty newcheck", 1, 2, func(c *ruby.Call) ruby.Value {
		options := c.Options()
		a := catalog.Attribute{Name: c.ToName(c.Args[0]), Property: c.Name == "newproperty"}
		a.Namevar = !a.Property && (a.Name == "name" || ruby.Truthy(options.Option("namevar")) || c.Block != nil && c.Block.Calls("isnamevar"))
		declared(c).add(a)
		return c.NewClass("", standIn)
	})
	t.Static("ensurable", 0, 0, func(c *ruby.Call) ruby.Value {
		declared(c).add(catalog.Attribute{Name: "ensure", Property: true})
		return nil
	})
	t.Static("provide providify", 0, 2, func(c *ruby.Call) ruby.Value {
		declared(c).add(catalog.Attribute{Name: "provider"})
		provider := ruby.NewObject(ruby.ObjectClass, nil)
		c.Def(c.Singleton(provider), "method_missing", 1, ruby.Many, nothing)
		return provider
	})
	t.Static("desc doc=", 1, 1, func(c *ruby.Call) ruby.Value {
		c.SetIvar(c.Self, "@doc", c.Args[0])
		return nil
	})
	t.Static("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Symbol(declared(c).Name) })
	t.Static("include extend", 1, ruby.Many, mixIn)
	t.Static("feature validate autorequire autobefore autosubscribe autonotify "+
		"apply_to_all apply_to_host apply_to_device self_refresh=", 0, ruby.Many, nothing)
}

func registerType(c *ruby.Call) ruby.Value {
	definition, types := c.ToHash(c.Args[0]), runtimeOf(c).types
	d := types.begin(c.ToName(definition.Option("name")))
	for name, v := range c.ToHash(definition.Option("attributes")).All() {
		if c.ToHash(v).Option("type") == nil {
			c.Raise(devError, "`%s.%s` has no type", c.ToName(definition.Option("name")), c.ToName(name))
		}
		behaviour := c.ToHash(v).Option("behaviour")
		if behaviour == nil {
			behaviour = c.ToHash(v).Option("behavior")
		}
		a := catalog.Attribute{Name: c.ToName(name), Property: behaviour == nil || behaviour == ruby.Symbol("init_only")}
		a.Namevar = behaviour == ruby.Symbol("namevar") || a.Name == "name" && !a.Property
		d.add(a)
	}
	if patterns := definition.Option("title_patterns"); patterns != nil {
		for _, entry := range c.ToAry(patterns).Items {
			re := regexpOf(c, c.ToHash(entry).Option("pattern"))
			d.patterns = append(d.patterns, titlePattern{re, re.Names()})
		}
	} else if namevars := d.Namevars(); len(namevars) > 1 {
		d.patterns = []titlePattern{{rbregexp.MustCompile("(.*)", rbregexp.Multiline), namevars[:1]}}
	}
	d.complete(c.Interp)
	return d.class
}

func defineResourceAPI(t *ruby.Table) { t.Static("register_type", 1, 1, registerType) }

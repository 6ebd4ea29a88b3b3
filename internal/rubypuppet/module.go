package rubypuppet

import (
	"os"
	"path/filepath"
	"strings"

	"example.com/pullet/internal/ruby"
)

var moduleClass = class("Puppet::Module", ruby.ObjectClass)

func init() { moduleClass.Define(defineModule, defineMetadata) }

// FindModule is Puppet::Module.find. It gives nil if there is no such module.
func FindModule(in *ruby.Interp, name string) ruby.Value {
	for _, m := range stateOf(in).Modules {
		if m.Name == name {
			return moduleObject(in, m)
		}
	}
	return nil
}

// AllModules gives an Array of each Puppet::Module.
func AllModules(in *ruby.Interp) ruby.Value {
	list := &ruby.Array{}
	for _, m := range stateOf(in).Modules {
		list.Items = append(list.Items, moduleObject(in, m))
	}
	return list
}

// moduleObject gives the same object each time, so that modules can be compared.
func moduleObject(in *ruby.Interp, m Module) ruby.Value {
	objects := ruby.Local[map[Module]*ruby.Object](in)
	if *objects == nil {
		*objects = map[Module]*ruby.Object{}
	}
	if (*objects)[m] == nil {
		(*objects)[m] = ruby.NewObject(moduleClass, m)
	}
	return (*objects)[m]
}

// inModule gives a path in the receiver's folder, or "" if there is nothing there.
func inModule(c *ruby.Call, parts ...string) string {
	path := filepath.Join(dataOf[Module](c).Dir, filepath.Join(parts...))
	c.Note(ruby.FileStatus, path)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

func defineModule(t *ruby.Table) {
	self := dataOf[Module]
	t.Static("find", 1, 2, func(c *ruby.Call) ruby.Value { return FindModule(c.Interp, c.ToS(c.Args[0])) })
	t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(self(c).Name) })
	t.Def("path", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(self(c).Dir) })
	t.Def("to_s", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str("Module " + self(c).Name + "(" + self(c).Dir + ")") })
	t.Def("modulepath", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(filepath.Dir(self(c).Dir)) })
	t.Def("environment", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(Puppet, "lookup", ruby.Symbol("current_environment")) })
	t.Def("file template manifest", 1, 1, func(c *ruby.Call) ruby.Value { return optional(inModule(c, c.Name+"s", c.Text(0))) })
	for name, folder := range map[string]string{
		"manifests": "manifests", "templates": "templates", "files": "files", "plugins": "lib", "pluginfacts": "facts.d",
	} {
		t.Def(name, 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(filepath.Join(self(c).Dir, folder)) })
		t.Def(name+"?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(inModule(c, folder) != "") })
	}
	t.Def("plugin_directory", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(c.Self, "plugins") })
	t.Def("all_manifests", 0, 0, func(c *ruby.Call) ruby.Value {
		return c.Send(Constant(c.Interp, "Dir"), "glob", ruby.Str(filepath.Join(self(c).Dir, "manifests/**/*.pp")))
	})
}

// metadata is empty for a module that has no metadata.json.
func metadata(c *ruby.Call) *ruby.Hash {
	path := inModule(c, "metadata.json")
	if path == "" {
		return &ruby.Hash{}
	}
	return c.ToHash(c.Send(Constant(c.Interp, "JSON"), "parse", c.Send(Constant(c.Interp, "File"), "read", ruby.Str(path))))
}

// forgeName spells a module's name with a slash.
func forgeName(c *ruby.Call, described *ruby.Hash) ruby.Value {
	name, _ := described.Field("name")
	return optional(strings.ReplaceAll(c.ToS(name), "-", "/"))
}

func defineMetadata(t *ruby.Table) {
	t.Def("metadata_file", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(filepath.Join(dataOf[Module](c).Dir, "metadata.json")) })
	t.Def("metadata read_metadata", 0, 0, func(c *ruby.Call) ruby.Value { return metadata(c) })
	t.Def("has_metadata?", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Bool(metadata(c).Len() > 0) })
	t.Def("forge_name", 0, 0, func(c *ruby.Call) ruby.Value { return forgeName(c, metadata(c)) })
	t.Def("version author license source", 0, 0, func(c *ruby.Call) ruby.Value {
		v, _ := metadata(c).Field(c.Name)
		return v
	})
	t.Def("summary description project_page", 0, 0, always(nil)) // Puppet does not read these
	t.Def("dependencies", 0, 0, func(c *ruby.Call) ruby.Value {
		list, ok := metadata(c).Field("dependencies")
		if !ok {
			return nil
		}
		for _, item := range c.ToAry(list).Items {
			dependency := c.ToHash(item)
			dependency.Set(ruby.Str("name"), forgeName(c, dependency))
			if _, ok := dependency.Field("version_requirement"); !ok {
				dependency.Set(ruby.Str("version_requirement"), ruby.Str(">= 0.0.0"))
			}
		}
		return list
	})
}

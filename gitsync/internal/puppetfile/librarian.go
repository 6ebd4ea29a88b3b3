package puppetfile

import (
	"path/filepath"
	"strings"

	"example.com/pullet/internal/ruby"
)

// Environment is where a Puppetfile is deployed.
type Environment struct {
	Dir    string
	Branch string
	Name   string // the branch's, as a folder
}

// installLibrarian sets @librarian, through which r10k lets a Puppetfile ask where it is.
func installLibrarian(in *ruby.Interp, env Environment, file *File) {
	object := func(class string, texts map[string]string) (*ruby.Class, ruby.Value) {
		c := in.NewClass(class, ruby.ObjectClass)
		instance := ruby.NewObject(c, nil)
		for name, text := range texts {
			in.SetIvar(instance, "@"+name, ruby.Str(text))
			in.Def(c, name, 0, 0, func(*ruby.Call) ruby.Value { return ruby.Str(text) })
		}
		return c, instance
	}
	environmentClass, environment := object("R10K::Environment::Git", map[string]string{
		"name": env.Branch, "ref": env.Branch, "dirname": env.Name, "basedir": filepath.Dir(env.Dir),
	})
	in.Def(environmentClass, "path", 0, 0, func(c *ruby.Call) ruby.Value {
		c.Send(c.Main(), "require", ruby.Str("pathname"))
		return c.Send(c.Main(), "Pathname", ruby.Str(env.Dir))
	})
	// A Puppetfile that serves librarian-puppet too asks which of them reads it.
	r10k := in.NewClass("R10K", ruby.ObjectClass)
	in.SetConst(r10k, "VERSION", ruby.Str("5.0.0"))
	in.SetConst(ruby.ObjectClass, "R10K", r10k)
	class, librarian := object("R10K::ModuleLoader::Puppetfile", map[string]string{
		"environment_name": env.Branch, "basedir": env.Dir, "puppetfile_path": filepath.Join(env.Dir, "Puppetfile"),
	})
	in.Def(class, "environment", 0, 0, func(*ruby.Call) ruby.Value { return environment })
	in.Def(class, "default_branch_override", 0, 0, func(*ruby.Call) ruby.Value { return nil })
	in.Def(class, "moduledir", 0, 0, func(*ruby.Call) ruby.Value { return ruby.Str(filepath.Join(env.Dir, file.modulesDir())) })
	in.Def(class, "modules", 0, 0, func(*ruby.Call) ruby.Value { return declared(in, file) })
	in.SetIvar(librarian, "@environment", environment)
	in.SetIvar(in.Main(), "@librarian", librarian)
}

// declared gives the modules so far, as objects that know their names.
func declared(in *ruby.Interp, file *File) ruby.Value {
	class := in.NewClass("R10K::Module::Base", ruby.ObjectClass)
	modules := &ruby.Array{}
	for _, m := range file.Modules {
		module := ruby.NewObject(class, nil)
		in.SetIvar(module, "@name", ruby.Str(m.Name))
		in.SetIvar(module, "@title", ruby.Str(strings.TrimPrefix(m.Slug(), "-")))
		if m.Owner != "" {
			in.SetIvar(module, "@owner", ruby.Str(m.Owner))
		}
		modules.Items = append(modules.Items, module)
	}
	in.Send(class, "attr_reader", ruby.Strs([]string{"name", "title", "owner"}).Items...)
	return modules
}

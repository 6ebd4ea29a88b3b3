package rubytypes

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/parse"
	"example.com/pullet/internal/rubypuppet"
)

// loaded is what is known of the files that the interpreter has run.
type loaded struct {
	requires map[string][]string // by file, the modules' files that it has required
	failures map[string]error    // by plugin, why it could not be loaded
	foreseen map[string]error    // by file, what would be refused in it
}

// watchLoading has the interpreter note what each file requires, and go on past a provider that cannot be loaded.
func (b *builtin) watchLoading() {
	in, own := b.in, b.in.Singleton(rubypuppet.Own())
	b.loaded = loaded{requires: map[string][]string{}, failures: map[string]error{}, foreseen: map[string]error{}}
	for _, method := range [...]string{"require", "require_relative"} {
		in.Def(ruby.ObjectClass, method, 1, 1, func(c *ruby.Call) ruby.Value {
			from := c.Pos().File()
			if path := b.required(c.ToS(c.Args[0]), from, method == "require_relative"); path != "" {
				b.requires[from] = append(b.requires[from], path)
			}
			return c.Forward(ruby.Kernel, method, 0)
		})
	}
	in.Def(own, "load_providers", 1, 1, func(c *ruby.Call) ruby.Value {
		typ := c.ToS(c.Send(c.Args[0], "name"))
		for _, name := range rubypuppet.Plugins(in, providerPlugin(typ, "")) {
			_ = b.loadProvider(providerPlugin(typ, name)) // it matters only if that provider does
		}
		return nil
	})
	in.Def(own, "load_provider", 2, 2, func(c *ruby.Call) ruby.Value {
		if err := b.loadProvider(providerPlugin(c.ToS(c.Send(c.Args[0], "name")), c.ToS(c.Args[1]))); err != nil {
			c.Abort(err)
		}
		return nil
	})
	// insist_on examines the type of a generated resource, which the catalog may not have named.
	in.Def(own, "insist_on", 2, 2, func(c *ruby.Call) ruby.Value {
		plugins := []string{"puppet/type/" + c.Text(0), providerPlugin(c.Text(0), c.ToS(c.Args[1]))}
		if err := b.foresee(plugins); err != nil {
			c.Abort(err)
		}
		return nil
	})
}

func (b *builtin) loadProvider(plugin string) error {
	if b.failures[plugin] != nil {
		return b.failures[plugin]
	}
	err := b.in.Protect(func() { b.in.Send(rubypuppet.Own(), "load_plugin", ruby.Str(plugin)) })
	if err != nil {
		b.failures[plugin] = err
	}
	return err
}

// required gives the file that a require names, or "" for a library.
func (b *builtin) required(name, from string, relative bool) string {
	name = strings.TrimSuffix(name, ".rb")
	if relative && !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(from), name)
	}
	if !filepath.IsAbs(name) {
		return rubypuppet.PluginPath(b.in, name)
	}
	if _, err := os.Stat(name + ".rb"); err != nil {
		return ""
	}
	return filepath.Clean(name + ".rb")
}

// foresee gives the first refusal in the files of some plugins, and in all that those have required.
func (b *builtin) foresee(plugins []string) error {
	var files []string
	for _, plugin := range plugins {
		if err := b.failures[plugin]; err != nil {
			return located(err)
		}
		if path := rubypuppet.PluginPath(b.in, plugin); path != "" {
			files = append(files, path)
		}
	}
	seen := map[string]bool{}
	for i := 0; i < len(files); i++ {
		if seen[files[i]] {
			continue
		}
		seen[files[i]] = true
		if err := b.foreseeFile(files[i]); err != nil {
			return err
		}
		files = append(files, b.requires[files[i]]...)
	}
	return nil
}

func (b *builtin) foreseeFile(path string) error {
	err, done := b.foreseen[path]
	if done {
		return err
	}
	file := b.in.ParseFile(path)
	if refusal := cmp.Or(b.in.Foresee(file), callOfGraph(file)); refusal != nil {
		err = refusal
	}
	b.foreseen[path] = err
	return err
}

// callOfGraph finds a use of Puppet's graph, which only the engine has here. Foresee cannot tell that from its receiver.
func callOfGraph(file *parse.File) (found *ruby.Refusal) {
	parse.Walk(file.Main, func(n parse.Node) bool {
		if call, ok := n.(*parse.Call); ok && found == nil && call.Recv != nil && call.Name == "relationship_graph" {
			found = &ruby.Refusal{Construct: "the method Puppet::Resource::Catalog#relationship_graph", At: diag.Pos{Src: file.Src, Line: n.Line()}}
		}
		return found == nil
	})
	return found
}

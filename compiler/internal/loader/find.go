package loader

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/pullet/internal/sys/stamp"
)

// environmentSpace is the namespace of the functions and types in the environment's own folders.
const environmentSpace = "environment"

// Autoload lists the manifests that may define a class or a defined type, in steps:
// the search ends at the first step after which it is known. As in Puppet, the first
// step holds the module's init.pp, whatever the name.
func (e *Environment) Autoload(name string) [][]Place {
	module, _, _ := strings.Cut(name, "::")
	dir := e.modules[module]
	if dir == "" {
		return nil
	}
	var steps [][]Place
	var step []Place
	if path := e.find(dir, "manifests", "init", ".pp"); path != "" {
		step = append(step, Place{path, module, module})
	}
	for ; name != module; name = name[:strings.LastIndex(name, "::")] {
		if path := e.find(dir, "manifests", name[len(module)+2:], ".pp"); path != "" && name != module+"::init" {
			step = append(step, Place{path, module, name})
		}
		steps, step = append(steps, step), nil
		if strings.LastIndex(name, "::") < len(module) {
			break
		}
	}
	return append(steps, step)
}

// search tries the environment, then the modules that may hold a name. It gives
// look the name as the folders of Puppet code spell it, or "" if those cannot hold it.
func (e *Environment) search(name string, look func(dir, inner string) string) Place {
	space, inner, qualified := strings.Cut(name, "::")
	if e.Dir != "" && (!qualified || space == environmentSpace) {
		if path := look(e.Dir, name); path != "" {
			return Place{Path: path}
		}
	}
	if qualified {
		if dir := e.modules[space]; dir != "" {
			return Place{look(dir, inner), space, name}
		}
		return Place{}
	}
	for _, m := range e.Modules {
		if path := look(m.Dir, ""); path != "" {
			return Place{Path: path, Module: m.Name}
		}
	}
	return Place{}
}

// Function finds a function's file, in Puppet or in either Ruby API.
func (e *Environment) Function(name string) Place {
	if known, ok := e.functions.Load(name); ok {
		return known.(Place)
	}
	place := e.searchFunction(name)
	e.functions.Store(name, place)
	return place
}

func (e *Environment) searchFunction(name string) Place {
	return e.search(name, func(dir, inner string) string {
		path := e.find(dir, "lib/puppet/functions", name, ".rb")
		if path == "" && inner != "" {
			path = e.find(dir, "functions", inner, ".pp")
		}
		if path == "" && !strings.Contains(name, "::") {
			path = e.find(dir, "lib/puppet/parser/functions", name, ".rb")
		}
		return path
	})
}

// DataType finds the file of a data type, in Ruby or in Puppet, by its lower-case name.
func (e *Environment) DataType(name string) Place {
	return e.search(name, func(dir, inner string) string {
		path := e.find(dir, "lib/puppet/datatypes", name, ".rb")
		if path == "" && inner != "" {
			path = e.find(dir, "types", inner, ".pp")
		}
		if path == "" && dir == e.modules[name] {
			path = e.find(dir, "types", "init_typeset", ".pp")
		}
		return path
	})
}

// ResourceType finds the Ruby declaration of a resource type. It looks first in the
// module that is likely to have it, if one is named.
func (e *Environment) ResourceType(name, likely string) Place {
	look := func(dir, _ string) string { return e.find(dir, "lib/puppet/type", name, ".rb") }
	if dir := e.modules[likely]; dir != "" {
		if path := look(dir, ""); path != "" {
			return Place{Path: path, Module: likely}
		}
	}
	return e.search(name, look)
}

// Template finds "module/file" in that module's templates, or a file by its absolute path.
func (e *Environment) Template(name string) Place {
	p := Place{Path: name}
	if !filepath.IsAbs(name) {
		module, file, _ := strings.Cut(name, "/")
		if file == "" || e.modules[module] == "" {
			return Place{}
		}
		p = Place{Path: filepath.Join(e.modules[module], "templates", file), Module: module}
	}
	if _, ok := e.found.Load(p.Path); ok {
		return p
	}
	if info, err := stamp.At(p.Path); err != nil || info.IsDir() {
		return Place{}
	}
	if p.Module != "" {
		e.found.Store(p.Path, true)
	}
	return p
}

// Kind is a sort of thing that modules offer by name.
type Kind uint8

// The kinds.
const (
	Classes Kind = iota // and defined types
	Functions
	DataTypes
	ResourceTypes
)

// Names lists what the modules' file names offer, for the sake of a suggestion.
func (e *Environment) Names(kind Kind) []string {
	var names []string
	for _, m := range e.Modules {
		switch kind {
		case Classes:
			names = appendNames(names, m.Dir+"/manifests", m.Name+"::")
		case Functions:
			names = appendNames(names, m.Dir+"/functions", m.Name+"::")
			names = appendNames(names, m.Dir+"/lib/puppet/functions", "")
			names = appendNames(names, m.Dir+"/lib/puppet/parser/functions", "")
		case DataTypes:
			names = appendNames(names, m.Dir+"/types", m.Name+"::")
		case ResourceTypes:
			names = appendNames(names, m.Dir+"/lib/puppet/type", "")
		}
	}
	return names
}

func appendNames(names []string, folder, prefix string) []string {
	// A folder that is missing or unreadable offers nothing.
	_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, _ fs.DirEntry, _ error) error {
		if extension := filepath.Ext(path); extension == ".pp" || extension == ".rb" {
			name := prefix + strings.ReplaceAll(strings.TrimSuffix(path, extension), "/", "::")
			names = append(names, strings.TrimSuffix(name, "::init"))
		}
		return nil
	})
	return names
}

// Package loader finds and parses the files of a Puppet environment, each when it is
// first asked for. What the files define is the evaluator's business.
package loader

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/syntax"
	"example.com/pullet/internal/sys/listing"
)

// Options override or complete what environment.conf says.
type Options struct {
	Name             string
	Manifest         string
	Code             string
	Modulepath       []string
	Basemodulepath   []string
	Vendormodulepath []string
	Environmentpath  string
	Cache            *Cache
}

// Environment is a folder of code that does not change. It is safe for concurrent use.
type Environment struct {
	Name            string
	Dir             string // empty if there is no folder
	Environmentpath string
	Manifest        string // a file or a folder; empty if there is none
	Modulepath      []string
	Basemodulepath  []string
	Modules         []call.Module
	ConfigVersion   string // as written, with its variables
	DataProvider    string
	Warnings        []string // about environment.conf
	// SharedTypes is where the evaluator keeps the types that are the same in all compiles.
	SharedTypes sync.Map

	code    string
	cache   *Cache
	modules map[string]string          // name to folder
	roots   map[string]*listing.Folder // of the environment and of each module, by path
	main    func() ([]*Unit, error)

	mu    sync.Mutex
	units map[unitKey]func() (*Unit, error)
	texts sync.Map // by path: see Text
	found sync.Map // the paths of modules' templates that are known to exist

	functions         sync.Map // the Place of each that has been sought, which takes a look into every module
	isRuby, rubyTrees sync.Map // by path: see rubycode.go

	digestsMu sync.RWMutex
	digests   map[digestKey]digest
}

// Open reads the environment.conf of dir, which may be empty, and lists the modules.
func Open(dir string, o Options) (*Environment, error) {
	e := &Environment{
		Name: cmp.Or(o.Name, "production"), Environmentpath: o.Environmentpath, Basemodulepath: absolute(o.Basemodulepath),
		code: o.Code, cache: cmp.Or(o.Cache, &Cache{}),
		modules: map[string]string{}, roots: map[string]*listing.Folder{}, units: map[unitKey]func() (*Unit, error){},
	}
	e.main = sync.OnceValues(e.parseMain)
	e.Modulepath = e.Basemodulepath
	if dir != "" {
		if err := e.configure(dir); err != nil {
			return nil, err
		}
		e.roots[e.Dir] = listing.At(e.Dir)
	}
	if o.Modulepath != nil {
		e.Modulepath = absolute(o.Modulepath)
	}
	if o.Manifest != "" {
		e.Manifest = absolute([]string{o.Manifest})[0]
		if _, err := os.Stat(e.Manifest); err != nil {
			return nil, fmt.Errorf("Could not find file %s: %w", o.Manifest, errors.Unwrap(err))
		}
	}
	for _, folder := range slices.Concat(e.Modulepath, absolute(o.Vendormodulepath)) {
		if err := e.listModules(folder); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func absolute(paths []string) []string {
	var list []string
	for _, path := range paths {
		if path == "" {
			continue
		}
		if whole, err := filepath.Abs(path); err == nil {
			path = whole
		}
		list = append(list, path)
	}
	return list
}

func (e *Environment) listModules(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("list the modules: %w", err)
	}
	for _, entry := range entries {
		name, dir := entry.Name(), filepath.Join(folder, entry.Name())
		if e.modules[name] != "" || !syntax.IsClassName(name) || strings.Contains(name, ":") || name != strings.ToLower(name) {
			continue
		}
		if !entry.IsDir() {
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				continue
			}
		}
		e.modules[name], e.roots[dir] = dir, listing.At(dir)
		e.Modules = append(e.Modules, call.Module{Name: name, Dir: dir})
	}
	return nil
}

// find gives the file that a qualified name stands for, in a folder of the environment or of a module, or "".
func (e *Environment) find(dir, subfolder, name, extension string) string {
	folder := e.roots[dir].Below(subfolder)
	for {
		first, rest, deeper := strings.Cut(name, "::")
		if !deeper {
			first += extension
		}
		if !folder.Has(first) {
			return ""
		}
		if !deeper {
			return folder.Path(first)
		}
		folder, name = folder.Below(first), rest
	}
}

// lacks reports whether a path lies in a module whose listings show that it leads nowhere.
func (e *Environment) lacks(path string) bool {
	for _, m := range e.Modules {
		if inside, ok := strings.CutPrefix(path, m.Dir); ok && strings.HasPrefix(inside, "/") {
			return e.roots[m.Dir].Lacks(inside[1:])
		}
	}
	return false
}

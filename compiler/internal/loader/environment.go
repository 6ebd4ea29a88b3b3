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
	"syscall"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/syntax"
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
	modules map[string]string // name to folder
	main    func() ([]*Unit, error)

	mu      sync.Mutex
	folders map[string]map[string]bool
	units   map[unitKey]func() (*Unit, error)
	texts   sync.Map // by path: see Text
	found   sync.Map // the paths of modules' templates that are known to exist

	isRuby, rubyTrees sync.Map // by path: see rubycode.go

	digestsMu sync.RWMutex
	digests   map[digestKey]digest
}

// Open reads the environment.conf of dir, which may be empty, and lists the modules.
func Open(dir string, o Options) (*Environment, error) {
	e := &Environment{
		Name: cmp.Or(o.Name, "production"), Environmentpath: o.Environmentpath, Basemodulepath: absolute(o.Basemodulepath),
		code: o.Code, cache: cmp.Or(o.Cache, &Cache{}),
		modules: map[string]string{}, folders: map[string]map[string]bool{}, units: map[unitKey]func() (*Unit, error){},
	}
	e.digests = map[digestKey]digest{}
	e.main = sync.OnceValues(e.parseMain)
	e.Modulepath = e.Basemodulepath
	if dir != "" {
		if err := e.configure(dir); err != nil {
			return nil, err
		}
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
		e.modules[name] = dir
		e.Modules = append(e.Modules, call.Module{Name: name, Dir: dir})
	}
	return nil
}

// has reports whether a folder holds a name. One listing answers for all the
// names that a compile tries in that folder.
func (e *Environment) has(folder, name string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	names, listed := e.folders[folder]
	if !listed {
		if dir, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NONBLOCK, 0); err == nil {
			list, _ := dir.Readdirnames(-1) // what cannot be listed holds nothing
			_ = dir.Close()
			names = make(map[string]bool, len(list))
			for _, entry := range list {
				names[entry] = true
			}
		}
		e.folders[folder] = names
	}
	return names[name]
}

// find gives the file below a folder that a qualified name stands for, or "".
func (e *Environment) find(folder, name, extension string) string {
	for {
		first, rest, deeper := strings.Cut(name, "::")
		if !deeper {
			first += extension
		}
		if !e.has(folder, first) {
			return ""
		}
		folder, name = folder+"/"+first, rest
		if !deeper {
			return folder
		}
	}
}

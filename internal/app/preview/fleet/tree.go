// Package fleet compiles every host of a control repo with no host and no network behind it,
// each seeing the others' exports. The commands that look ahead of a merge are built on it.
package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/applier"
	"example.com/pullet/compiler"
	"example.com/pullet/gitsync"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/mesh"
	"example.com/pullet/secrets"
)

const policyFile = "pullet.yaml"

// Options say how code is found and compiled.
type Options struct {
	Config *config.Config
	Mask   *mask.Set
	Log    diag.Log // hears of fetching
	// Progress, if set, is called by one goroutine at a time.
	Progress func(what string, done, total int, last string)
	// Installed takes a working tree's modules as they lie, instead of fetching its Puppetfile's.
	Installed bool
	// Vault lets hiera_vault, and lookups that are not deferred, ask Vault.
	Vault bool
	// CompileAll compiles every host in full, also those that a change cannot reach.
	CompileAll bool
}

// Workspace holds the trees of one command, and what their compiles share.
type Workspace struct {
	Options
	cache   compiler.Cache
	secrets *secrets.Store
	scratch []string
	// kept is for what functions write, which must be the same in each compile of a host. It is made when one first does.
	kept string

	mu       sync.Mutex
	standIns []string
}

// NewWorkspace touches nothing. The caller closes it.
func NewWorkspace(o Options) *Workspace {
	w := &Workspace{Options: o, kept: filepath.Join(os.TempDir(), "pullet-"+rand.Text())}
	w.secrets = secrets.New(secrets.Options{Vault: o.Config.Vault, Interval: o.Config.Interval, Log: o.Log, Mask: o.Mask})
	w.scratch = []string{w.kept}
	return w
}

// Close removes the trees that were written.
func (w *Workspace) Close() {
	for _, dir := range w.scratch {
		_ = os.RemoveAll(dir) // it is under the system's temporary folder
	}
}

// Scratch makes a private folder that lasts until Close.
func (w *Workspace) Scratch() (string, error) {
	dir, err := os.MkdirTemp("", "pullet-")
	if err == nil {
		w.scratch = append(w.scratch, dir)
	}
	return dir, err
}

func (w *Workspace) progress(what string, done, total int, last string) {
	if w.Progress != nil {
		w.Progress(what, done, total, last)
	}
}

// Tree is one version of the code, with its modules.
type Tree struct {
	*Workspace
	Dir     string
	Origin  string // the working tree that Dir is, or is a copy of
	Env     *compiler.Environment
	Modules []applier.Module

	name    string // of the environment
	policy  *mesh.Policy
	fetched []string // the Puppetfile's folders, relative to Dir
}

func (w *Workspace) source(dir string) (*gitsync.Source, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		if cache, err = w.Scratch(); err != nil {
			return nil, err
		}
	}
	return gitsync.Open(gitsync.Options{
		Repo: dir, Dir: filepath.Join(cache, "pullet"), Git: w.Config.Git, Forge: w.Config.Forge, Log: w.Log,
		Progress: func(done, total int, module string) { w.progress("Fetching modules", done, total, module) },
	})
}

// IsControlRepo reports whether a folder has any of the parts of an environment.
func IsControlRepo(dir string) bool {
	return slices.ContainsFunc([]string{"manifests", "environment.conf", "hiera.yaml", "Puppetfile", "modules"}, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// OpenDir opens a working tree. If it has modules to fetch, they go into a copy of it.
func (w *Workspace) OpenDir(ctx context.Context, dir string) (*Tree, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	t := &Tree{Workspace: w, Dir: dir, Origin: dir}
	if !IsControlRepo(dir) {
		return nil, fmt.Errorf("%s is not a control repo: it has no manifests folder, environment.conf, hiera.yaml or Puppetfile", dir)
	}
	return t.open(ctx, func() error {
		if w.Installed {
			return nil
		}
		scratch, err := w.Scratch()
		if err != nil {
			return err
		}
		t.Dir = filepath.Join(scratch, "environment")
		if err := copyTree(dir, t.Dir, t.fetched); err != nil {
			return err
		}
		source, _, err := w.Repo(dir)
		if err != nil { // a working tree need not be under git
			if source, err = w.source(dir); err != nil {
				return err
			}
		}
		return t.fetch(ctx, source)
	})
}

// FetchModules installs the modules of the Puppetfile in from below into, through the cache that every preview shares.
func (w *Workspace) FetchModules(ctx context.Context, from, into string) error {
	source, _, err := w.Repo(from)
	if err != nil { // it need not be under git
		source, err = w.source(from)
	}
	if err != nil {
		return err
	}
	return source.Modules(ctx, from, w.Config.Environment, into)
}

// OpenCommit writes out a commit, and opens the folder inside it.
func (w *Workspace) OpenCommit(ctx context.Context, source *gitsync.Source, commit, inside string) (*Tree, error) {
	scratch, err := w.Scratch()
	if err != nil {
		return nil, err
	}
	top := filepath.Join(scratch, "environment")
	if err := source.Checkout(ctx, commit, top); err != nil {
		return nil, err
	}
	t := &Tree{Workspace: w, Dir: filepath.Join(top, inside)}
	if _, err := os.Stat(t.Dir); err != nil {
		return nil, fmt.Errorf("commit %.8s has no folder %s", commit, inside)
	}
	return t.open(ctx, func() error { return t.fetch(ctx, source) })
}

// fetch takes the repo's own source, since a module's address may be relative to the repo's.
func (t *Tree) fetch(ctx context.Context, source *gitsync.Source) error {
	return source.Modules(ctx, t.Dir, t.Config.Environment, t.Dir)
}

// open calls install if the Puppetfile names modules.
func (t *Tree) open(ctx context.Context, install func() error) (_ *Tree, err error) {
	t.fetched, err = gitsync.ModuleDirs(ctx, t.Dir)
	if err == nil && len(t.fetched) > 0 {
		err = install()
	}
	if err == nil {
		err = t.load()
	}
	if err != nil {
		return nil, t.Paths().Error(err)
	}
	return t, nil
}

func (t *Tree) load() (err error) {
	t.name = gitsync.Revision{Branch: t.Config.Environment}.Environment()
	options := run.CompilerOptions(t.Config, t.name)
	options.Cache = &t.cache
	if t.Env, err = compiler.Open(t.Dir, options); err != nil {
		return err
	}
	for _, m := range t.Env.Modules() {
		t.Modules = append(t.Modules, applier.Module(m))
	}
	t.policy, err = mesh.ReadPolicy(policyFile, t.readIfThere)
	return err
}

// readIfThere gives nil for a file that the tree lacks.
func (t *Tree) readIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(t.Dir, path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Paths gives the way to write the tree's paths and messages.
func (t *Tree) Paths() Paths { return Paths{Dir: t.Dir, Mask: t.Mask} }

// Owns reports whether a file is the repo's own, as against a fetched or shared module's.
func (t *Tree) Owns(path string) bool {
	path = strings.TrimPrefix(path, t.Dir+"/")
	return !filepath.IsAbs(path) && !slices.ContainsFunc(t.fetched, func(dir string) bool { return strings.HasPrefix(path, dir+"/") })
}

// copyTree copies a working tree, less git's store and the folders named.
func copyTree(from, to string, except []string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || slices.Contains(except, name)):
			return fs.SkipDir
		case entry.IsDir():
			return os.Mkdir(target, 0o755)
		case entry.Type()&fs.ModeSymlink != 0:
			link, err := os.Readlink(source)
			if err != nil {
				return err
			}
			if !filepath.IsAbs(link) && !filepath.IsLocal(filepath.Join(filepath.Dir(name), link)) {
				link = source
			}
			return os.Symlink(link, target)
		case !entry.Type().IsRegular():
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return os.WriteFile(target, data, info.Mode().Perm())
	})
}

package plugin

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
)

// CodeKept marks the warning that a function has written a file, which under Puppet Server all hosts shared.
const CodeKept = "kept-per-host"

// keeper is the machine as a compile's Ruby sees it. Functions such as extlib::cache_data keep what they have made
// in Puppet's vardir, or beside their code. Those places are not pullet's to change, so each has a twin in
// World.KeepIn. A file is written there, and read from there once it exists. No other file may be changed.
type keeper struct {
	ruby.Machine
	rt        *Runtime
	dir       string // empty until a compile with no KeepIn first writes
	temporary bool
	written   bool
}

func newKeeper(rt *Runtime) *keeper {
	k := &keeper{rt: rt, dir: rt.world.KeepIn}
	k.Machine = ruby.Machine{Commands: true, Clock: rt.world.Host.Now, Record: k.note}
	return k
}

func (k *keeper) note(read ruby.Input) {
	kind := input.Kind(read.Kind)
	if _, kept := below(k.dir, read.Name); kept && kind != input.Folder {
		kind = input.Code // its content counts, and it is no sign that a preview is unlike the host
	}
	k.rt.world.Host.Note(kind, read.Name)
}

func below(dir, path string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, dir)
	return rest, ok && dir != "" && (rest == "" || rest[0] == '/')
}

// twinName gives the place of a path's twin within the keeper's folder, or "" if it has none.
func (k *keeper) twinName(path string) string {
	world := k.rt.world
	path = filepath.Clean(path)
	// Code comes first: it may lie under the vardir, and moves with each commit.
	for _, m := range append(slices.Clip(world.Modules), call.Module{Dir: world.Dir}) {
		if rest, ok := below(m.Dir, path); ok {
			return filepath.Join("code", m.Name, rest)
		}
	}
	if rest, ok := below(pcore.ToString(world.Settings["vardir"]), path); ok {
		return "vardir" + rest
	}
	return ""
}

// Redirect implements ruby.Redirector.
func (k *keeper) Redirect(path string) string {
	name := k.twinName(path)
	if name == "" || k.dir == "" {
		return path
	}
	twin := filepath.Join(k.dir, name)
	k.rt.world.Host.Note(input.Code, twin)
	info, err := os.Lstat(twin)
	if err != nil {
		return path
	}
	// A folder that was made only to hold twins must not hide the real one.
	if _, err := os.Lstat(path); info.IsDir() && err == nil {
		return path
	}
	return twin
}

// Added implements ruby.Redirector.
func (k *keeper) Added(dir string) (names []string) {
	name := k.twinName(dir)
	if name == "" || k.dir == "" {
		return nil
	}
	twin, world := filepath.Join(k.dir, name), k.rt.world
	world.Host.Note(input.Folder, twin)
	entries, _ := os.ReadDir(twin) // most folders have no twin
	for _, entry := range entries {
		// The twins of modules lie in that of the environment.
		isModule := name == "code" && slices.ContainsFunc(world.Modules, func(m call.Module) bool { return m.Name == entry.Name() })
		if !isModule {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Start implements ruby.System. A program sees no twins, so it would read a kept file as missing or outdated.
func (k *keeper) Start(cmd *exec.Cmd) error {
	isApart := func(r rune) bool { return strings.ContainsRune(" \t\n'\"=<>|;&()", r) }
	for word := range strings.FieldsFuncSeq(strings.Join(cmd.Args, " "), isApart) {
		if cmd.Dir != "" && !filepath.IsAbs(word) {
			word = filepath.Join(cmd.Dir, word)
		}
		if k.Redirect(word) != word {
			return &ruby.Refusal{Construct: "giving a command the file " + word + ", which is kept in the state folder,"}
		}
	}
	return k.Machine.Start(cmd)
}

// Locate implements ruby.System.
func (k *keeper) Locate(path string, follow bool) (ruby.Place, error) {
	name := k.twinName(path)
	if name == "" {
		return k.Machine.Locate(path, follow)
	}
	if err := k.beginWriting(path); err != nil {
		return ruby.Place{}, err
	}
	twin := filepath.Join(k.dir, name)
	if err := makeTwin(path, twin); err != nil {
		return ruby.Place{}, err
	}
	return (&ruby.Machine{Writable: []string{k.dir}}).Locate(twin, follow)
}

func (k *keeper) beginWriting(path string) (err error) {
	if k.written {
		return nil
	}
	if k.dir == "" {
		if k.dir, err = os.MkdirTemp("", "pullet-"); err != nil {
			return err
		}
		k.temporary = true
	}
	k.written = true
	world := k.rt.world
	world.Host.Note("a function that writes files", "")
	world.Log.Emit(diag.Entry{
		Level: diag.Warning, Code: CodeKept, At: k.rt.at,
		Message: "A function keeps data in " + path + ". Under Puppet Server all hosts shared that, but here each host has its own, " +
			"under kept in its state folder. A value that several hosts must agree on belongs in Hiera",
	})
	// The code may ask about the vardir itself, which this machine need not have.
	return os.MkdirAll(filepath.Join(k.dir, "vardir"), 0o700)
}

// makeTwin readies a twin for a change: it gives it its folder, and the content of the real file if there is one.
func makeTwin(path, twin string) error {
	if _, err := os.Lstat(twin); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(twin), 0o700); err != nil {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil // it is new
	case info.IsDir():
		return os.Mkdir(twin, 0o700)
	case !info.Mode().IsRegular() || info.Size() > ruby.MaxSize:
		return &ruby.Refusal{Construct: "changing the file " + path, Forbidden: true}
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(twin, content, 0o600)
}

// close makes what was written private and lasting, since it is often a password that a host is about to use.
func (k *keeper) close() error {
	if k.temporary {
		return os.RemoveAll(k.dir)
	}
	if !k.written {
		return nil
	}
	return filepath.WalkDir(k.dir, func(path string, entry fs.DirEntry, err error) error {
		mode := fs.FileMode(0o600)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			mode = 0o700
		case !entry.Type().IsRegular():
			return nil
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(f.Chmod(mode), f.Sync(), f.Close())
	})
}

package loader

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/ruby/rbglob"
	"example.com/pullet/internal/sys/stamp"
)

// largestDigested bounds the reading that is spent on knowing whether a file has changed.
const largestDigested = 64 << 20

// Portable takes the environment's folder off a path inside it.
func (e *Environment) Portable(path string) string {
	if inside, ok := strings.CutPrefix(path, e.Dir); ok && e.Dir != "" && strings.HasPrefix(inside, "/") {
		return strings.TrimLeft(inside, "/")
	}
	return path
}

// placed undoes Portable. It cleans nothing, since "link/.." is not ".".
func (e *Environment) placed(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return e.Dir + "/" + name
}

// Holds reports whether a path lies in the environment or in one of its modules.
func (e *Environment) Holds(path string) bool {
	path = filepath.Clean(path) + "/"
	if e.Dir != "" && strings.HasPrefix(path, e.Dir+"/") {
		return true
	}
	for _, m := range e.Modules {
		if inside, ok := strings.CutPrefix(path, m.Dir); ok && inside[0] == '/' {
			return true
		}
	}
	return false
}

type digestKey struct {
	kind input.Kind
	name string
}

type digest struct {
	sum input.Digest
	ok  bool
}

var digesters = sync.Pool{New: func() any { return input.NewDigester() }}

// Digest gives the state of an input that is found by name. It is false for any other kind, and for
// what would not read the same twice, such as a device. Each is taken once while the environment is open.
// Take it before the thing is read: a change in between then shows as one later.
func (e *Environment) Digest(kind input.Kind, name string) (input.Digest, bool) {
	key := digestKey{kind, name}
	e.digestsMu.RLock()
	known, found := e.digests[key]
	e.digestsMu.RUnlock()
	if found {
		return known.sum, known.ok
	}
	d := digesters.Get().(*input.Digester)
	d.Reset()
	known.ok = e.digestPath(d, kind, name) || e.digestSearch(d, kind, name)
	known.sum = d.Sum()
	digesters.Put(d)

	e.digestsMu.Lock()
	defer e.digestsMu.Unlock()
	if first, found := e.digests[key]; found {
		return first.sum, first.ok // another compile may have read the thing since
	}
	if e.digests == nil {
		const usualInputs = 400 // of a role with a dozen modules
		e.digests = make(map[digestKey]digest, usualInputs)
	}
	e.digests[key] = known
	return known.sum, known.ok
}

func (e *Environment) digestPath(d *input.Digester, kind input.Kind, name string) bool {
	path := e.placed(name)
	switch kind {
	case input.File, input.Code:
		return e.digestContent(d, path)
	case input.Presence:
		info, err := e.stat(path)
		if digestError(d, err) {
			d.Number(info.Kind())
		}
	case input.Status:
		digestStatus(d, path)
	case input.Folder:
		entries, err := os.ReadDir(path)
		digestError(d, err)
		for _, entry := range entries {
			d.Text(entry.Name(), entry.Type().String())
		}
	case input.Glob:
		for _, match := range rbglob.Glob(path) {
			d.Text(e.Portable(match))
		}
	case input.Variable:
		digestVariable(d, name)
	default:
		return false
	}
	return true
}

// digestSearch covers where something is found, so that a file which would now come first is a change too.
func (e *Environment) digestSearch(d *input.Digester, kind input.Kind, name string) bool {
	var places []Place
	switch kind {
	case input.Manifest:
		return e.digestMain(d)
	case input.Class:
		places = slices.Concat(e.Autoload(name)...)
	case input.Function:
		places = []Place{e.Function(name)}
	case input.DataType:
		places = []Place{e.DataType(name)}
	case input.ResourceType:
		typ, likely, _ := strings.Cut(name, " ")
		places = []Place{e.ResourceType(typ, likely)}
	case input.Template:
		places = []Place{e.Template(name)}
	default:
		return false
	}
	for _, p := range places {
		d.Text(e.Portable(p.Path))
	}
	return true
}

func (e *Environment) digestMain(d *input.Digester) bool {
	d.Text(e.code)
	if e.code != "" || e.Manifest == "" {
		return true
	}
	paths, err := Manifests(e.Manifest)
	digestError(d, err)
	for _, path := range paths {
		d.Text(e.Portable(path))
		if !e.digestContent(d, path) {
			return false
		}
	}
	return true
}

// digestError adds why a file could not be reached, and reports whether it could.
func digestError(d *input.Digester, err error) (reached bool) {
	errno, _ := errors.AsType[syscall.Errno](err)
	d.Number(int64(errno))
	return err == nil
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (e *Environment) digestContent(d *input.Digester, path string) bool {
	// To open a device or a pipe can itself have an effect.
	info, err := e.stat(path)
	if !digestError(d, err) {
		return true
	}
	d.Number(info.Kind())
	if !info.IsRegular() || info.Size() > largestDigested {
		return info.IsDir()
	}
	sum, err := e.sumOf(path, info)
	d.Number(int64(sum))
	return err == nil
}

// stat spares the kernel the many places in modules where a search finds nothing.
func (e *Environment) stat(path string) (stamp.Stamp, error) {
	if e.lacks(path) {
		return stamp.Stamp{}, syscall.ENOENT
	}
	return stamp.At(path)
}

func (e *Environment) sumOf(path string, info stamp.Stamp) (input.Digest, error) {
	if !info.OnDisk() {
		return digestBytes(path)
	}
	return e.cache.sums.Get(path, info, func() (input.Digest, error) { return digestBytes(path) })
}

func digestBytes(path string) (input.Digest, error) {
	d := input.NewDigester()
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	digestError(d, err)
	if errors.Is(err, fs.ErrPermission) {
		return d.Sum(), nil // that lasts until the file's stamp changes
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	size, err := io.CopyBuffer(d, io.LimitReader(f, largestDigested+1), buffer[:])
	if size > largestDigested {
		return 0, syscall.EFBIG
	}
	d.Number(size)
	return d.Sum(), err
}

func digestStatus(d *input.Digester, path string) {
	for _, status := range []func(string) (fs.FileInfo, error){os.Lstat, os.Stat} {
		info, err := status(path)
		if !digestError(d, err) {
			continue
		}
		stat := info.Sys().(*syscall.Stat_t)
		for _, n := range []int64{int64(stat.Mode), int64(stat.Uid), int64(stat.Gid), int64(stat.Ino), stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()} {
			d.Number(n)
		}
	}
}

// digestVariable takes no name for all of them.
func digestVariable(d *input.Digester, name string) {
	for _, entry := range os.Environ() {
		if name == "" || strings.HasPrefix(entry, name+"=") {
			d.Text(entry)
		}
	}
}

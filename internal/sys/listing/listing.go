// Package listing answers many questions about a tree of code with few system calls. A module path
// is searched for hundreds of names, and most modules lack even the folder that would hold them.
package listing

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.com/pullet/internal/sys/stamp"
)

// kept spares a later Folder the reading of a folder that has not changed.
var kept stamp.ByPath[[]string]

// Folder is one look at a folder. It is listed when it is first asked, and never again.
// A nil Folder is one that is not there. It is safe for concurrent use.
type Folder struct {
	path string

	once  sync.Once
	names []string // sorted
	err   error

	mu       sync.Mutex
	children []*Folder // those that have been asked for, by name
}

// At gives the folder at a path, which need not exist.
func At(path string) *Folder { return &Folder{path: path} }

// Path gives the path of a name in the folder.
func (f *Folder) Path(name string) string { return f.path + "/" + name }

// Names gives the folder's sorted names, which nobody may change. A missing folder has none, and that is no error.
func (f *Folder) Names() ([]string, error) {
	if f == nil {
		return nil, nil
	}
	f.once.Do(f.list)
	return f.names, f.err
}

func (f *Folder) list() {
	info, err := stamp.At(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		f.err = err
	case !info.IsDir():
		f.err = &fs.PathError{Op: "open", Path: f.path, Err: syscall.ENOTDIR}
	default:
		f.names, f.err = kept.Get(f.path, info, f.read)
	}
}

// read goes by the system calls, since an os.File costs as much again to set up.
func (f *Folder) read() ([]string, error) {
	fd, err := syscall.Open(f.path, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: f.path, Err: err}
	}
	defer syscall.Close(fd)
	var names []string
	var buffer [4096]byte
	for {
		size, err := syscall.ReadDirent(fd, buffer[:])
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return nil, &fs.PathError{Op: "read", Path: f.path, Err: err}
		case size == 0:
			slices.Sort(names)
			return names, nil
		default:
			_, _, names = syscall.ParseDirent(buffer[:size], -1, names)
		}
	}
}

// Has reports whether the folder lists a name. One that cannot be listed holds nothing.
func (f *Folder) Has(name string) bool {
	names, _ := f.Names()
	_, found := slices.BinarySearch(names, name)
	return found
}

// Lacks reports whether a relative path surely leads nowhere. If it is false, the path may still be missing.
func (f *Folder) Lacks(relative string) bool {
	if cut := strings.LastIndexByte(relative, '/'); cut >= 0 {
		return f.Below(relative[:cut]).lacks(relative[cut+1:])
	}
	return f.lacks(relative)
}

func (f *Folder) lacks(name string) bool {
	if f == nil {
		return true
	}
	neverListed := name == "" || name == "." || name == ".."
	if neverListed {
		return false
	}
	_, err := f.Names()
	return err == nil && !f.Has(name)
}

// Below gives the folder at a relative path, or nil if there surely is none.
func (f *Folder) Below(relative string) *Folder {
	for name := range strings.SplitSeq(relative, "/") {
		if f.lacks(name) {
			return nil
		}
		f = f.child(name)
	}
	return f
}

func (f *Folder) child(name string) *Folder {
	f.mu.Lock()
	defer f.mu.Unlock()
	nameOf := func(child *Folder, name string) int { return strings.Compare(child.path[len(f.path)+1:], name) }
	i, known := slices.BinarySearchFunc(f.children, name, nameOf)
	if !known {
		f.children = slices.Insert(f.children, i, At(f.Path(name)))
	}
	return f.children[i]
}

// Package lang interprets modules of Augeas's lens language, the .aug files.
//
// A module is read when it is first named, and a declaration is parsed and evaluated when it is first used.
// So finding which files the stock modules are for builds none of their lenses.
package lang

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/augeas/lens"
	"example.com/pullet/internal/augeas/regular"
)

// maxFileSize bounds a module. The largest stock one has 40 kB.
const maxFileSize = 4 << 20

// MissingError is a module that is in none of the folders.
type MissingError struct{ Module string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("the lens module %s (%s) was not found", e.Module, fileName(e.Module))
}

func fileName(module string) string { return strings.ToLower(module) + ".aug" }

// Library is the modules of some folders. It belongs to one goroutine.
type Library struct {
	dirs     []string
	files    map[string]string  // the path of each module's file, by its name
	stamps   map[string]stamp   // of those that have been read, by path
	modules  map[string]*module // by file name
	offers   []Offer
	pool     *regular.Pool
	builtins map[string]*function

	steps, depth int
	recursing    int // how many recursive lenses are being defined
	symbols      int // how many gensym has made
}

// NewLibrary reads no module yet. A module in an earlier folder hides one in a later.
func NewLibrary(dirs []string) *Library { return NewLibraryFor(regular.Matching, dirs) }

// NewLibraryFor is NewLibrary for lenses that may have another purpose than to read text.
func NewLibraryFor(purpose regular.Purpose, dirs []string) *Library {
	pool := regular.NewPool()
	pool.Purpose = purpose
	return &Library{dirs: dirs, files: list(dirs), stamps: map[string]stamp{}, modules: map[string]*module{}, pool: pool}
}

// list finds the path of each module's file.
func list(dirs []string) map[string]string {
	files := map[string]string{}
	for _, dir := range slices.Backward(dirs) {
		entries, _ := os.ReadDir(dir) // a folder that cannot be read offers nothing
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, ".aug") && !strings.HasPrefix(name, ".") {
				files[strings.ToLower(name)] = filepath.Join(dir, name)
			}
		}
	}
	return files
}

// stamp tells one version of a file from another.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

func stampOf(path string) stamp {
	var status unix.Stat_t
	_ = unix.Stat(path, &status) // a file that is gone has the zero stamp
	return stamp{status.Ino, status.Size, status.Ctim}
}

// StandsFor reports whether a new Library of these folders would be no different.
func (lib *Library) StandsFor(dirs []string) bool {
	for path, was := range lib.stamps {
		if stampOf(path) != was {
			return false
		}
	}
	return lib.pool.Err() == nil && slices.Equal(dirs, lib.dirs) && maps.Equal(list(dirs), lib.files)
}

func readFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return "", fmt.Errorf("%s is not a regular file of at most %d bytes", path, maxFileSize)
	}
	var text strings.Builder
	text.Grow(int(info.Size()))
	// By hand, since io.Copy would allocate a buffer ten times the size of the usual module.
	var buffer [8192]byte
	for text.Len() < int(info.Size()) && err == nil {
		var n int
		n, err = f.Read(buffer[:])
		text.Write(buffer[:n])
	}
	return text.String(), err
}

func parseFile(path string) (*module, error) {
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	m, err := parse(path, text)
	if err == nil && fileName(m.name) != strings.ToLower(filepath.Base(path)) {
		err = m.errorAt(0, fmt.Errorf("the module %s must be in a file named %s", m.name, fileName(m.name)))
	}
	return m, err
}

func (lib *Library) module(name string) (*module, error) {
	file := fileName(name)
	if m := lib.modules[file]; m != nil {
		return m, nil
	}
	path := lib.files[file]
	if path == "" {
		return nil, &MissingError{name}
	}
	lib.stamps[path] = stampOf(path)
	m, err := parseFile(path)
	if err == nil {
		lib.modules[file] = m
	}
	return m, err
}

// Lens gives the lens of a name: "Hosts.lns", or "@Hosts" for the one that the module loads files with.
func (lib *Library) Lens(name string) (*lens.Lens, error) {
	var v value
	var err error
	if moduleName, isOffer := strings.CutPrefix(name, "@"); isOffer {
		v, err = lib.offeredLens(moduleName)
	} else if moduleName, member, ok := strings.Cut(name, "."); ok {
		v, err = lib.member(moduleName, member)
	} else {
		err = fmt.Errorf("%q does not name a lens, as Module.lns would", name)
	}
	if err != nil {
		return nil, err
	}
	l, ok := v.(*lens.Lens)
	if !ok {
		return nil, fmt.Errorf("%s is a %s, not a lens", name, typeOf(v))
	}
	return l, lib.pool.Err()
}

func (lib *Library) offeredLens(moduleName string) (value, error) {
	m, err := lib.module(moduleName)
	if err != nil {
		return nil, err
	}
	t, err := lib.autoloaded(m)
	if err != nil {
		return nil, err
	}
	return t.lens()
}

func (lib *Library) autoloaded(m *module) (*transform, error) {
	if m.autoload == "" {
		return nil, fmt.Errorf("%s has no autoload", m.path)
	}
	v, err := lib.member(m.name, m.autoload)
	if err != nil {
		return nil, err
	}
	t, ok := v.(*transform)
	if !ok {
		return nil, m.errorAt(0, fmt.Errorf("autoload needs a transform, and %s is a %s", m.autoload, typeOf(v)))
	}
	return t, nil
}

// Offer is a module that says, by autoload, which files it is for. Its lens is named "@" and the module.
type Offer struct {
	Module string
	Filter Filter
}

// Offers lists the modules that have an autoload, in the order of their names.
func (lib *Library) Offers() ([]Offer, error) {
	if lib.offers != nil {
		return lib.offers, nil
	}
	offers := []Offer{}
	for _, file := range slices.Sorted(maps.Keys(lib.files)) {
		m, err := lib.module(strings.TrimSuffix(file, ".aug"))
		if err != nil {
			return nil, err
		}
		if m.autoload == "" {
			continue
		}
		t, err := lib.autoloaded(m)
		if err != nil {
			return nil, err
		}
		offers = append(offers, Offer{m.name, t.filter})
	}
	lib.offers = offers
	return offers, nil
}

// Has reports whether there is a module of a name, sound or not.
func (lib *Library) Has(name string) bool { return lib.files[fileName(name)] != "" }

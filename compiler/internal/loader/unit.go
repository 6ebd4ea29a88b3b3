package loader

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/syntax"
)

// Unit is one parsed file.
type Unit struct {
	*syntax.File
	Src    *diag.Source
	Module string // empty outside a module
}

// Place is a file that was found by name.
type Place struct {
	Path   string // empty if there is none
	Module string
	// namespace starts the name of all that a module's file may define.
	namespace string
}

type unitKey struct {
	Place
	template bool
}

// readFile reads a file, but no more of it than the parser needs to refuse it as too large.
func readFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	var text strings.Builder
	size := 0
	if info, err := f.Stat(); err == nil {
		size = int(min(info.Size(), syntax.MaxSize))
	}
	text.Grow(size)
	_, err = io.CopyBuffer(&text, io.LimitReader(f, syntax.MaxSize+1), make([]byte, min(size+512, 16<<10)))
	return text.String(), err
}

// Text reads a file that is not Puppet code, such as an ERB template. A module's is read once for all compiles.
func (e *Environment) Text(p Place) (string, error) {
	if text, ok := e.texts.Load(p.Path); ok {
		return text.(string), nil
	}
	text, err := readFile(p.Path)
	if len(text) > syntax.MaxSize {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", p.Path, syntax.MaxSize>>20)
	}
	if err == nil && p.Module != "" {
		e.texts.Store(p.Path, text)
	}
	return text, err
}

// Parse gives the tree of a manifest. Its error is shared, and must not be changed.
func (e *Environment) Parse(p Place) (*Unit, error) { return e.unit(unitKey{p, false}) }

// ParseTemplate is Parse for an EPP template.
func (e *Environment) ParseTemplate(p Place) (*Unit, error) { return e.unit(unitKey{p, true}) }

// ParseInline parses the text of an inline template.
func (e *Environment) ParseInline(text string) (*Unit, error) {
	u := &Unit{Src: &diag.Source{Path: "inlined-epp-text", Text: text}}
	var err error
	u.File, err = e.cache.parse(u.Src, true)
	return u, err
}

func (e *Environment) unit(key unitKey) (*Unit, error) {
	e.mu.Lock()
	load := e.units[key]
	if load == nil {
		load = sync.OnceValues(func() (*Unit, error) { return e.load(key) })
		e.units[key] = load
	}
	e.mu.Unlock()
	return load()
}

func (e *Environment) load(key unitKey) (*Unit, error) {
	text, err := readFile(key.Path)
	if err != nil {
		return nil, err
	}
	u := &Unit{Src: &diag.Source{Path: key.Path, Text: text}, Module: key.Module}
	if u.File, err = e.cache.parse(u.Src, key.template); err != nil {
		return nil, err
	}
	if key.namespace != "" {
		if problems := u.InModule(key.namespace, key.Path); len(problems) > 0 {
			return nil, syntax.Refuse(u.Src, problems)
		}
	}
	return u, nil
}

// Main gives the files of the main manifest, in the order in which they run.
func (e *Environment) Main() ([]*Unit, error) { return e.main() }

// ParseCode parses a main manifest that is in no file.
func (e *Environment) ParseCode(code string) ([]*Unit, error) {
	u := &Unit{Src: &diag.Source{Text: code}}
	var err error
	u.File, err = e.cache.parse(u.Src, false)
	return []*Unit{u}, err
}

func (e *Environment) parseMain() ([]*Unit, error) {
	if e.code != "" {
		return e.ParseCode(e.code)
	}
	if e.Manifest == "" {
		return nil, nil
	}
	paths, err := Manifests(e.Manifest)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	units := make([]*Unit, len(paths))
	for i, path := range paths {
		if units[i], err = e.Parse(Place{Path: path}); err != nil {
			return nil, err
		}
	}
	return units, nil
}

// Manifests lists the .pp files below a folder by their whole paths. A file is its own list.
func Manifests(root string) ([]string, error) {
	if info, err := os.Stat(root); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{root}, nil
	}
	var paths []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("list %s: %w", root, err)
		case path != "." && entry.Name()[0] == '.':
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && strings.HasSuffix(path, ".pp"):
			paths = append(paths, filepath.Join(root, path))
		}
		return nil
	})
	slices.Sort(paths)
	return paths, err
}

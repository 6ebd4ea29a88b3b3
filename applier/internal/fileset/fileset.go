// Package fileset lists what lies under a directory, for the types that recurse.
package fileset

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
)

const softLimit = 1000

// Walk says how far and where to look.
type Walk struct {
	Depth    int64 // how many levels; negative for all
	MaxFiles int64 // above this is an error; 0 warns above a thousand, and -1 never
	Follow   bool  // descend through symlinks
	Ignore   []string
	Prune    func(relative string) bool // leaves out an entry and all below it; may be nil
	Log      diag.Log
}

// Entry is something under the root.
type Entry struct {
	Path string // relative
	Dir  bool
}

// List gives the entries under root, each directory before what it holds. Any other root has none.
func (w Walk) List(root string) ([]Entry, error) {
	stat := os.Lstat
	if w.Follow {
		stat = os.Stat
	}
	var entries []Entry
	var visit func(dir string, above []fs.FileInfo) error
	visit = func(dir string, above []fs.FileInfo) error {
		info, err := stat(path.Join(root, dir))
		if err != nil || !info.IsDir() || int64(len(above)) == w.Depth {
			return nil
		}
		if slices.ContainsFunc(above, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, info) }) {
			return fmt.Errorf("%s is a loop of symlinks", path.Join(root, dir))
		}
		children, err := os.ReadDir(path.Join(root, dir))
		for i := 0; i < len(children) && err == nil; i++ {
			name := children[i].Name()
			e := Entry{path.Join(dir, name), children[i].IsDir()}
			if slices.ContainsFunc(w.Ignore, func(pattern string) bool { return ignores(pattern, name) }) || w.Prune != nil && w.Prune(e.Path) {
				continue
			}
			if w.Follow && children[i].Type() == fs.ModeSymlink {
				target, err := stat(path.Join(root, e.Path))
				e.Dir = err == nil && target.IsDir()
			}
			if entries = append(entries, e); e.Dir {
				err = visit(e.Path, append(above, info))
			}
		}
		return err
	}
	switch err := visit("", nil); {
	case err != nil:
		return nil, err
	case w.MaxFiles > 0 && int64(len(entries)) > w.MaxFiles:
		return nil, fmt.Errorf("The directory '%s' contains %d entries, which exceeds the limit of %d specified by the max_files parameter", root, len(entries), w.MaxFiles)
	case w.MaxFiles == 0 && len(entries) > softLimit:
		w.Log.Printf(diag.Warning, "The directory '%s' contains %d entries, which exceeds the default soft limit %d. Set max_files to silence this.", root, len(entries), softLimit)
	}
	return entries, nil
}

// ignores matches as a shell does: a wildcard does not match a leading dot.
func ignores(pattern, name string) bool {
	return (!strings.HasPrefix(name, ".") || strings.HasPrefix(pattern, ".")) && Match(pattern, name)
}

// Match reports whether a name fits a shell pattern, which has no braces.
func Match(pattern, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	return matched
}

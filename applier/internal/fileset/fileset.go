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
	"example.com/pullet/internal/ruby/rbglob"
)

const softLimit = 1000

// Walk says how far and where to look.
type Walk struct {
	Depth     int64                  // how many levels; negative for all
	MaxFiles  int64                  // above this is an error; 0 warns above a thousand, and -1 never
	Follow    bool                   // descend through symlinks
	MayFollow func(link string) bool // narrows Follow; may be nil
	Ignore    []string
	Prune     func(relative string) bool // leaves out an entry and all below it; may be nil
	Log       diag.Log
}

// Entry is something under the root.
type Entry struct {
	Path string // relative
	Dir  bool
}

// List gives the entries under root, each directory before what it holds. Any other root has none.
func (w Walk) List(root string) ([]Entry, error) {
	l := &listing{Walk: w, root: root}
	err := l.visit("", nil)
	count := len(l.entries)
	switch {
	case err != nil:
		return nil, err
	case w.MaxFiles > 0 && int64(count) > w.MaxFiles:
		return nil, fmt.Errorf("The directory '%s' contains %d entries, which exceeds the limit of %d specified by the max_files parameter", root, count, w.MaxFiles)
	case w.MaxFiles == 0 && count > softLimit:
		w.Log.Printf(diag.Warning, "The directory '%s' contains %d entries, which exceeds the default soft limit %d. Set max_files to silence this.", root, count, softLimit)
	}
	return l.entries, nil
}

// Reaches reports whether a relative path is within the depth, and not ignored. It does not ask Prune.
func (w Walk) Reaches(relative string) bool {
	names := strings.Split(relative, "/")
	tooDeep := w.Depth >= 0 && int64(len(names)) > w.Depth
	return !tooDeep && !slices.ContainsFunc(names, w.ignored)
}

func (w Walk) ignored(name string) bool {
	return slices.ContainsFunc(w.Ignore, func(pattern string) bool { return ignores(pattern, name) })
}

func (w Walk) stat(path string) (fs.FileInfo, error) {
	if w.Follow && (w.MayFollow == nil || w.MayFollow(path)) {
		return os.Stat(path)
	}
	return os.Lstat(path)
}

type listing struct {
	Walk
	root    string
	entries []Entry
}

// visit lists one directory, and all below it. The directories above it show how deep it is, and reveal a loop.
func (l *listing) visit(dir string, above []fs.FileInfo) error {
	whole := path.Join(l.root, dir)
	info, err := l.stat(whole)
	if err != nil || !info.IsDir() || int64(len(above)) == l.Depth {
		return nil
	}
	if slices.ContainsFunc(above, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, info) }) {
		return fmt.Errorf("%s is a loop of symlinks", whole)
	}
	children, err := os.ReadDir(whole)
	if err != nil {
		return err
	}
	for _, child := range children {
		e := Entry{path.Join(dir, child.Name()), child.IsDir()}
		if l.ignored(child.Name()) || l.Prune != nil && l.Prune(e.Path) {
			continue
		}
		if l.Follow && child.Type() == fs.ModeSymlink {
			target, err := l.stat(path.Join(l.root, e.Path))
			e.Dir = err == nil && target.IsDir()
		}
		l.entries = append(l.entries, e)
		if !e.Dir {
			continue
		}
		if err := l.visit(e.Path, append(above, info)); err != nil {
			return err
		}
	}
	return nil
}

// ignores matches as a shell does: a wildcard does not match a leading dot.
func ignores(pattern, name string) bool { return rbglob.Match(pattern, name, 0) }

// Match reports whether a name, hidden or not, fits a shell pattern, which has no braces.
func Match(pattern, name string) bool {
	return rbglob.Match(pattern, name, rbglob.DotMatch|rbglob.Pathname)
}

// Package tidy is the tidy type, which removes files by name, age or size.
package tidy

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier/internal/fileset"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Type is the tidy type.
func Type() resource.Type { return resource.Type{New: parse} }

type tidy struct {
	resource.Inert
	d         *resource.Decl
	walk      fileset.Walk
	matches   []string
	age, size int64 // seconds and bytes; -1 if not asked
	clock     string
	rmdirs    bool
}

func parse(d *resource.Decl) resource.Resource {
	t := &tidy{d: d, matches: d.Strings("matches"), clock: d.Enum("type", "atime"), rmdirs: d.Bool("rmdirs", false)}
	switch recurse := d.StringOr("recurse", "false"); recurse {
	case "true", "inf":
		t.walk.Depth = -1
	case "false":
	default:
		depth, err := strconv.ParseUint(recurse, 10, 31)
		t.walk.Depth = int64(depth)
		if err != nil {
			d.Failf("recurse", "Invalid recurse value %q", recurse)
		}
	}
	if t.matches != nil && t.walk.Depth == 0 && !d.Pending("recurse") {
		d.Failf("matches", "Tidy can't use matches with recurse 0, false, or undef")
	}
	t.walk.MaxFiles = d.Int("max_files", 0)
	if t.walk.MaxFiles < 0 {
		d.Failf("max_files", "Invalid value %d. It cannot be negative.", t.walk.MaxFiles)
	}
	t.age = quantity(d, "age", "d", map[string]int64{"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800})
	t.size = quantity(d, "size", "k", map[string]int64{"b": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40})
	return t
}

// quantity reads a number and a unit, of which only the first letter counts.
func quantity(d *resource.Decl, name, implied string, units map[string]int64) int64 {
	if d.Value(name) == pcore.Undef {
		return -1
	}
	text := d.String(name)
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, unit), 10, 64)
	if unit != "" {
		implied = strings.ToLower(unit[:1])
	} else if len(text) > 1 || d.Value(name).TypeName() != "String" { // Puppet implies the unit only for a String of one digit
		d.Failf(name, "Invalid tidy %s %s. Give it a unit, as in '%s%s'.", name, text, text, implied)
	}
	switch scale := units[implied]; {
	case err != nil || scale != 0 && n > math.MaxInt64/scale:
		d.Failf(name, "Invalid tidy %s %s", name, text)
	case scale == 0:
		d.Failf(name, "Invalid %s unit '%s'", name, implied)
	default:
		return n * scale
	}
	return -1
}

func (*tidy) GeneratesFirst() bool { return true }

func (t *tidy) Generate(_ context.Context, h *host.Host, c resource.Catalog) ([]*catalog.Resource, error) {
	if t.d.Pending("") {
		return nil, errors.New("what to tidy is decided before anything is applied, so it cannot be Deferred")
	}
	root, err := filepath.Abs(t.d.Name())
	if err != nil {
		return nil, err
	}
	t.walk.Log = h.Log
	entries, err := t.walk.List(root)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, e := range append(entries, fileset.Entry{}) {
		if path := filepath.Join(root, e.Path); c.Find("File", path) == nil && t.wants(path) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	t.d.Logf(diag.Notice, "Tidying %d files", len(paths))
	slices.Sort(paths)
	slices.Reverse(paths)
	made := make([]*catalog.Resource, len(paths))
	inside := map[string]pcore.Array{}
	for i, path := range paths {
		made[i] = resource.Declare("File", path, append(t.d.Bequest(), resource.Attr("ensure", "absent"), resource.Attr("force", "true"))...)
		if inside[path] != nil {
			made[i].Params = append(made[i].Params, catalog.Param{Name: "require", Value: inside[path]})
		}
		inside[filepath.Dir(path)] = append(inside[filepath.Dir(path)], pcore.String(made[i].String()))
	}
	return made, nil
}

// wants is true for a file of a matching name that is old enough or large enough.
func (t *tidy) wants(path string) bool {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil || st.Mode&unix.S_IFMT == unix.S_IFDIR && !t.rmdirs {
		return false
	}
	if !t.named(path) {
		return false
	}
	stamp := st.Atim
	switch t.clock {
	case "mtime":
		stamp = st.Mtim
	case "ctime":
		stamp = st.Ctim
	}
	seconds, _ := stamp.Unix()
	return t.age < 0 && t.size < 0 || t.age >= 0 && time.Now().Unix()-seconds >= t.age || t.size >= 0 && st.Size >= t.size
}

// Touches gives the path, and what may be tidied below it.
func (t *tidy) Touches(resource.Survey) []resource.Touch {
	touch := resource.Touch{Path: t.d.Name(), Passive: true}
	if t.walk.Depth != 0 {
		touch.Below = func(relative string) bool { return t.walk.Reaches(relative) && t.named(relative) }
	}
	return []resource.Touch{touch}
}

func (t *tidy) named(path string) bool {
	return t.matches == nil || slices.ContainsFunc(t.matches, func(pattern string) bool { return fileset.Match(pattern, filepath.Base(path)) })
}

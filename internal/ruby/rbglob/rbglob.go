// Package rbglob finds files as Ruby's Dir.glob does, and in the same order.
package rbglob

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// maxAlternatives bounds brace expansion, which is exponential. Further ones match nothing.
const maxAlternatives = 10_000

// Search holds the options of a glob. Its zero value is Ruby's default.
type Search struct {
	Base  string // the folder of a relative pattern; "" is the process's
	Flags Flags
	// Visit, if set, is told of each path before it is listed or looked for.
	Visit func(path string, lists bool)
	// Overlay, if set, has files that count as lying among the machine's.
	Overlay Overlay
}

// Overlay keeps some files elsewhere than their absolute paths say.
type Overlay interface {
	Redirect(path string) string
	Added(dir string) []string
}

// Glob returns the paths that match pattern. Braces are tried in the order written, and
// names in byte order. A wildcard matches no leading dot, and **/ follows no symbolic link.
func Glob(pattern string) []string { return Search{}.Glob(pattern) }

// Glob is the package's Glob, with options.
func (s Search) Glob(pattern string) []string {
	var found []string
	for _, alternative := range expand(nil, pattern) {
		var matches []string
		s.walk("", strings.Split(alternative, "/"), false, &matches)
		slices.SortStableFunc(matches, ComparePaths)
		found = append(found, slices.Compact(matches)...)
	}
	if deep := strings.Index(pattern, "**/"); deep >= 0 && deep < strings.IndexByte(pattern, '{') {
		slices.SortStableFunc(found, ComparePaths) // braces after ** are matched in one walk
	}
	return found
}

// ComparePaths orders paths name by name.
func ComparePaths(a, b string) int {
	return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
}

// expand appends to out each way of choosing among the braces of pattern.
func expand(out []string, pattern string) []string {
	if len(out) >= maxAlternatives {
		return out
	}
	var cuts []int
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
			if depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			cuts = append(cuts, i)
			for n := range len(cuts) - 1 {
				out = expand(out, pattern[:cuts[0]]+pattern[cuts[n]+1:cuts[n+1]]+pattern[i+1:])
			}
			return out
		}
	}
	return append(out, pattern)
}

// visit gives the name by which the system knows a path.
func (s Search) visit(name string, lists bool) string {
	name = s.fromBase(name)
	if s.Overlay != nil {
		name = s.Overlay.Redirect(name)
	}
	if s.Visit != nil {
		s.Visit(name, lists)
	}
	return name
}

func (s Search) fromBase(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return cmp.Or(s.Base, ".") + "/" + name
}

// list may give a name twice.
func (s Search) list(dir string) []fs.DirEntry {
	entries, _ := os.ReadDir(s.visit(dir, true)) // what cannot be read holds no matches
	if s.Overlay == nil {
		return entries
	}
	for _, name := range s.Overlay.Added(s.fromBase(dir)) {
		if info, err := os.Lstat(s.visit(dir+name, false)); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	return entries
}

// walk matches segments under dir, which is empty or ends in a slash. If wild, a wildcard has led to dir.
func (s Search) walk(dir string, segments []string, wild bool, matches *[]string) {
	segment, rest := segments[0], segments[1:]
	step := func(name string, wild bool) {
		if len(rest) > 0 {
			s.walk(dir+name+"/", rest, wild, matches)
		} else if _, err := os.Lstat(s.visit(dir+name, false)); err == nil && dir+name != "" {
			*matches = append(*matches, dir+name)
		}
	}
	if !strings.ContainsAny(segment, `*?[\`) {
		step(segment, wild)
		return
	}
	recursive := segment == "**" && len(rest) > 0
	if recursive {
		s.walk(dir, rest, wild, matches)
	} else if !wild && matchName(segment, ".", s.Flags) {
		step(".", true)
	}
	for _, entry := range s.list(dir) {
		switch name := entry.Name(); {
		case recursive && entry.IsDir() && !isHidden(name, s.Flags):
			s.walk(dir+name+"/", segments, true, matches)
		case !recursive && matchName(segment, name, s.Flags&^CaseFold):
			step(name, true)
		}
	}
}

// Package rbglob finds files as Ruby's Dir.glob does, and in the same order.
package rbglob

import (
	"os"
	"path"
	"slices"
	"strings"
)

// maxAlternatives bounds brace expansion, which is exponential. Further ones match nothing.
const maxAlternatives = 10_000

// Glob returns the paths that match pattern. Braces are tried in the order written, and
// names in byte order. A wildcard matches no leading dot, and **/ follows no symbolic link.
func Glob(pattern string) []string {
	var found []string
	for _, alternative := range expand(nil, pattern) {
		dir := ""
		if strings.HasPrefix(alternative, "/") {
			dir = "/"
		}
		var matches []string
		walk(dir, strings.Split(strings.TrimLeft(alternative, "/"), "/"), &matches)
		slices.SortFunc(matches, func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
		found = append(found, slices.Compact(matches)...)
	}
	return found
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
			if depth++; depth == 1 {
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

// walk matches segments under dir, which is empty or ends in a slash.
func walk(dir string, segments []string, matches *[]string) {
	segment, rest := segments[0], segments[1:]
	step := func(name string) {
		if len(rest) > 0 {
			walk(dir+name+"/", rest, matches)
		} else if _, err := os.Lstat(dir + name); err == nil {
			*matches = append(*matches, dir+name)
		}
	}
	if !strings.ContainsAny(segment, `*?[\`) {
		step(segment)
		return
	}
	recursive := segment == "**" && len(rest) > 0
	if recursive {
		walk(dir, rest, matches)
	}
	entries, _ := os.ReadDir(dir + ".") // what cannot be read holds no matches
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case name[0] == '.' && segment[0] != '.':
		case recursive && entry.IsDir():
			walk(dir+name+"/", segments, matches)
		case !recursive:
			if ok, _ := path.Match(strings.ReplaceAll(segment, "[!", "[^"), name); ok {
				step(name)
			}
		}
	}
}

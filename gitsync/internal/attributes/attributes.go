// Package attributes changes files as a git checkout on Linux does under .gitattributes: their line
// ends, $Id$, and their encoding. Filters need a setting on the host, so git runs none by itself either.
package attributes

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// FileName is the name of the files that hold rules.
const FileName = ".gitattributes"

// The states of an attribute that has no value. No value can be mistaken for one, since none holds a space.
const (
	set         = " set"
	unset       = " unset"
	unspecified = " unspecified"
)

type assignment struct{ name, value string }

type rule struct {
	dir     string // of the file that holds it, with a final slash; "" at the top
	pattern string
	assigns []assignment
}

// Rules is what holds in one folder. The zero value is a repository with no rules.
type Rules struct {
	rules  []rule // the later, the stronger
	macros map[string][]assignment
}

// With adds the file of a folder further in. The top's dir is "", and any other ends in a slash.
func (r Rules) With(dir, text string) Rules {
	const longestLine = 2048 // git ignores any longer
	r.rules = slices.Clip(r.rules)
	if r.macros == nil {
		r.macros = map[string][]assignment{"binary": {{"diff", unset}, {"merge", unset}, {"text", unset}}}
	}
	for line := range strings.Lines(text) {
		pattern, assigns := parseLine(line)
		macro, isMacro := strings.CutPrefix(pattern, "[attr]")
		switch {
		case len(line) > longestLine, len(assigns) == 0, strings.HasPrefix(pattern, "!"):
		case isMacro && dir == "":
			r.macros = maps.Clone(r.macros)
			r.macros[macro] = assigns
		case !isMacro:
			r.rules = append(r.rules, rule{dir, pattern, assigns})
		}
	}
	return r
}

func parseLine(line string) (pattern string, assigns []assignment) {
	const blank = " \t\r\n"
	line = strings.TrimLeft(line, blank)
	if line == "" || line[0] == '#' {
		return "", nil
	}
	quoted, err := strconv.QuotedPrefix(line)
	if line[0] == '"' && err == nil {
		pattern, _ = strconv.Unquote(quoted)
		line = line[len(quoted):]
	} else {
		end := strings.IndexAny(line+" ", blank)
		pattern, line = line[:end], line[end:]
	}
	for word := range strings.FieldsFuncSeq(line, func(c rune) bool { return strings.ContainsRune(blank, c) }) {
		name, value, hasValue := strings.Cut(word, "=")
		switch {
		case word[0] == '-':
			name, value = name[1:], unset
		case word[0] == '!':
			name, value = name[1:], unspecified
		case !hasValue:
			value = set
		}
		if !validName(name) {
			return "", nil // git drops the whole line
		}
		assigns = append(assigns, assignment{name, value})
	}
	return pattern, assigns
}

func validName(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"
	return name != "" && name[0] != '-' && strings.Trim(name, letters) == ""
}

func (r rule) matches(file string) bool {
	if !strings.Contains(r.pattern, "/") {
		return matchName(r.pattern, path.Base(file))
	}
	return matchPath(strings.Split(strings.TrimPrefix(r.pattern, "/"), "/"), strings.Split(file[len(r.dir):], "/"))
}

// For says how to change a file, given by its path from the top of the repository.
func (r Rules) For(file string) Conversion {
	var found map[string]string
	for _, rule := range slices.Backward(r.rules) {
		if !rule.matches(file) {
			continue
		}
		if found == nil {
			found = map[string]string{}
		}
		r.fill(found, rule.assigns)
	}
	return conversionOf(found)
}

// fill takes the attributes that no stronger rule has decided.
func (r Rules) fill(found map[string]string, assigns []assignment) {
	for _, a := range slices.Backward(assigns) {
		if _, decided := found[a.name]; decided {
			continue
		}
		found[a.name] = a.value
		if a.value == set {
			r.fill(found, r.macros[a.name])
		}
	}
}

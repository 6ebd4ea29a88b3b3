package rbglob

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Flags are the File::FNM_ options, with Ruby's values.
type Flags int

// The Flags.
const (
	NoEscape Flags = 1 << iota // a backslash is an ordinary character
	Pathname                   // a wildcard matches no slash, and **/ matches folders
	DotMatch                   // a wildcard matches a leading dot
	CaseFold
	ExtGlob // braces list choices
)

// Match is File.fnmatch.
func Match(pattern, name string, flags Flags) bool {
	if flags&ExtGlob != 0 {
		return slices.ContainsFunc(expand(nil, pattern), func(choice string) bool { return Match(choice, name, flags&^ExtGlob) })
	}
	if flags&Pathname == 0 {
		return matchName(pattern, name, flags)
	}
	return matchPath(strings.Split(pattern, "/"), strings.Split(name, "/"), flags)
}

// matchPath goes back only to the latest **/, which keeps it quadratic at worst.
func matchPath(pattern, name []string, flags Flags) bool {
	var retryPattern, retryName []string
	for {
		switch {
		case len(pattern) > 1 && pattern[0] == "**":
			pattern = pattern[1:]
			retryPattern, retryName = pattern, name
		case len(pattern) == 0 && len(name) == 0:
			return true
		case len(pattern) > 0 && len(name) > 0 && matchName(pattern[0], name[0], flags):
			pattern, name = pattern[1:], name[1:]
		case len(retryName) > 1 && !isHidden(retryName[0], flags):
			retryName = retryName[1:]
			pattern, name = retryPattern, retryName
		default:
			return false
		}
	}
}

func isHidden(name string, flags Flags) bool {
	return flags&DotMatch == 0 && strings.HasPrefix(name, ".")
}

// matchName goes back only to the latest *.
func matchName(pattern, name string, flags Flags) bool {
	if first, _ := literal(pattern, flags); isHidden(name, flags) && first != '.' {
		return false
	}
	retryPattern, retryName := "", ""
	for {
		if strings.HasPrefix(pattern, "*") {
			pattern = pattern[1:]
			retryPattern, retryName = pattern, name
			continue
		}
		if name == "" && pattern == "" {
			return true
		}
		r, size := utf8.DecodeRuneInString(name)
		if rest, ok := matchOne(pattern, r, flags); ok && name != "" {
			pattern, name = rest, name[size:]
			continue
		}
		if retryName == "" {
			return false
		}
		_, size = utf8.DecodeRuneInString(retryName)
		retryName = retryName[size:]
		pattern, name = retryPattern, retryName
	}
}

// literal reads one character of a pattern, which may be escaped.
func literal(pattern string, flags Flags) (r rune, rest string) {
	if flags&NoEscape == 0 && len(pattern) > 1 && pattern[0] == '\\' {
		pattern = pattern[1:]
	}
	r, size := utf8.DecodeRuneInString(pattern)
	return r, pattern[size:]
}

// matchOne matches a character against the start of a pattern.
func matchOne(pattern string, r rune, flags Flags) (rest string, ok bool) {
	switch {
	case pattern == "":
		return "", false
	case pattern[0] == '?':
		return pattern[1:], true
	case pattern[0] == '[':
		return matchSet(pattern[1:], r, flags)
	}
	wanted, rest := literal(pattern, flags)
	return rest, between(r, wanted, wanted, flags)
}

func matchSet(set string, r rune, flags Flags) (rest string, ok bool) {
	negated := strings.HasPrefix(set, "!") || strings.HasPrefix(set, "^")
	if negated {
		set = set[1:]
	}
	for set != "" && set[0] != ']' {
		var low, high rune
		low, set = literal(set, flags)
		high = low
		if len(set) > 1 && set[0] == '-' && set[1] != ']' {
			high, set = literal(set[1:], flags)
		}
		ok = ok || r == low || r == high || between(r, low, high, flags)
	}
	if set == "" {
		return "", false
	}
	return set[1:], ok != negated
}

func between(r, low, high rune, flags Flags) bool {
	if flags&CaseFold != 0 {
		r, low, high = unicode.ToUpper(r), unicode.ToUpper(low), unicode.ToUpper(high)
	}
	return low <= r && r <= high
}

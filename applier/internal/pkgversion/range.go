// Package pkgversion orders the versions of Debian, RPM, Python and Ruby packages,
// and reads the ranges that a package's ensure may hold.
package pkgversion

import (
	"cmp"
	"strings"
)

// Scheme is one packaging system's way of writing versions.
type Scheme struct {
	Valid   func(version string) bool
	Compare func(a, b string) int
}

// Range is one bound or two, such as ">=1.2 <2".
type Range struct {
	scheme Scheme
	bounds []bound
}

type bound struct{ operator, version string }

// Range reads text. As in Puppet, bounds after the second count for nothing.
func (s Scheme) Range(text string) (Range, bool) {
	r := Range{scheme: s}
	for word := range strings.FieldsSeq(text) {
		version := strings.TrimLeft(word, "<>=")
		operator := word[:len(word)-len(version)]
		switch operator {
		case "", "<", "<=", ">", ">=":
		default:
			return Range{}, false
		}
		if version == "" || !s.Valid(version) {
			return Range{}, false
		}
		r.bounds = append(r.bounds, bound{operator, version})
	}
	r.bounds = r.bounds[:min(2, len(r.bounds))]
	return r, len(r.bounds) > 0
}

// Exact reports whether the range is a bare version.
func (r Range) Exact() bool { return len(r.bounds) == 1 && r.bounds[0].operator == "" }

// Includes reports whether version is within every bound.
func (r Range) Includes(version string) bool {
	if !r.scheme.Valid(version) {
		return false
	}
	for _, b := range r.bounds {
		if !holds(b.operator, r.scheme.Compare(version, b.version)) {
			return false
		}
	}
	return true
}

// Best picks the highest of versions that is within the range.
func (r Range) Best(versions []string) (best string, found bool) {
	for _, v := range versions {
		if r.Includes(v) && (!found || r.scheme.Compare(v, best) > 0) {
			best, found = v, true
		}
	}
	return best, found
}

// Join writes the bounds with sep between them.
func (r Range) Join(sep string) string {
	words := make([]string, len(r.bounds))
	for i, b := range r.bounds {
		words[i] = b.operator + b.version
	}
	return strings.Join(words, sep)
}

func holds(operator string, order int) bool {
	switch operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "!=":
		return order != 0
	}
	return order == 0
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// span splits off the leading bytes of s that pass keep.
func span(s string, keep func(byte) bool) (head, tail string) {
	i := 0
	for i < len(s) && keep(s[i]) {
		i++
	}
	return s[:i], s[i:]
}

// compareNumbers orders runs of digits of any length.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// cutEpoch splits "2:1.0" after its number. The epoch is empty if there is none.
func cutEpoch(version string) (epoch, rest string) {
	if epoch, rest := span(version, isDigit); epoch != "" && strings.HasPrefix(rest, ":") {
		return epoch, rest[1:]
	}
	return "", version
}

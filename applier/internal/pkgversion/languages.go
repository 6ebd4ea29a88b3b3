package pkgversion

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/internal/ruby/rbgem"
)

// Python orders versions as PEP 440 says.
var Python = Scheme{Valid: func(v string) bool { return pep440().MatchString(v) }, Compare: comparePython}

var pep440 = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*v?(?:(\d+)!)?(\d+(?:\.\d+)*)` +
		`(?:[-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?(\d*))?` +
		`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?\s*$`)
})

type pythonVersion struct {
	epoch          string
	release, local []string
	phase          int // 0 a bare dev release, 1 alpha, 2 beta, 3 candidate, 4 final
	pre, post, dev string
}

func parsePython(text string) (v pythonVersion) {
	m := pep440().FindStringSubmatch(strings.ToLower(text))
	if m == nil {
		return v
	}
	v = pythonVersion{epoch: m[1], release: strings.Split(m[2], "."), pre: m[4], post: m[5], dev: m[6], phase: 4}
	v.local = strings.FieldsFunc(m[7], func(r rune) bool { return strings.ContainsRune("-_.", r) })
	switch {
	case m[3] != "":
		v.phase = min(int(m[3][0]-'a')+1, 3)
	case v.post == "" && v.dev != "":
		v.phase = 0
	}
	return v
}

func comparePython(x, y string) int {
	a, b := parsePython(x), parsePython(y)
	// missing is where a version without the part sorts.
	optional := func(a, b string, missing int) int {
		switch {
		case a == "" && b != "":
			return missing
		case a != "" && b == "":
			return -missing
		}
		const words = "-_.postrevd"
		return compareNumbers(strings.TrimLeft(a, words), strings.TrimLeft(b, words))
	}
	return cmp.Or(compareNumbers(a.epoch, b.epoch), comparePadded(a.release, b.release), cmp.Compare(a.phase, b.phase),
		compareNumbers(a.pre, b.pre), optional(a.post, b.post, -1), optional(a.dev, b.dev, 1),
		slices.CompareFunc(a.local, b.local, compareSegments))
}

// compareSegments puts any word before any number.
func compareSegments(a, b string) int {
	_, restA := span(a, isDigit)
	_, restB := span(b, isDigit)
	switch {
	case restA == "" && restB == "":
		return compareNumbers(a, b)
	case restA == "":
		return 1
	case restB == "":
		return -1
	}
	return strings.Compare(a, b)
}

// comparePadded orders lists of segments as if the shorter went on with zeros.
func comparePadded(a, b []string) int {
	at := func(list []string, i int) string {
		if i < len(list) {
			return list[i]
		}
		return "0"
	}
	for i := range max(len(a), len(b)) {
		if order := compareSegments(at(a, i), at(b, i)); order != 0 {
			return order
		}
	}
	return 0
}

// Gem orders versions as RubyGems does.
var Gem = Scheme{Valid: rbgem.Valid, Compare: rbgem.Compare}

// GemRequirement rewrites a range with two bounds as RubyGems wants it, and leaves anything else.
func GemRequirement(text string) string {
	if r, ok := Gem.Range(text); ok {
		return r.Join(", ")
	}
	return text
}

// GemSatisfies reports whether version meets a requirement such as "~> 1.2, != 1.3" or ">1 <2".
func GemSatisfies(version, requirement string) bool {
	for clause := range strings.SplitSeq(GemRequirement(requirement), ",") {
		constraint, ok := rbgem.ParseConstraint(clause)
		if !ok || !constraint.Allows(version) {
			return false
		}
	}
	return true
}

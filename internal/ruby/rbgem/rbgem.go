// Package rbgem reads and orders versions as RubyGems does.
package rbgem

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	versionPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[0-9]+(\.[0-9a-zA-Z]+)*(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?$`)
	})
	segmentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9]+|[a-zA-Z]+`) })
)

// Valid reports whether a text is a version.
func Valid(version string) bool { return versionPattern().MatchString(version) }

// Normalize spells a hyphen as the prerelease that it stands for.
func Normalize(version string) string { return strings.ReplaceAll(version, "-", ".pre.") }

// Segments lists the runs of digits and of letters.
func Segments(version string) []string { return segmentPattern().FindAllString(Normalize(version), -1) }

// IsNumber reports whether a segment is a run of digits.
func IsNumber(segment string) bool { return segment[0] <= '9' }

// split gives the numbers that lead a version, and what marks a prerelease.
func split(version string) (release, pre []string) {
	all := Segments(version)
	if i := slices.IndexFunc(all, func(s string) bool { return !IsNumber(s) }); i >= 0 {
		return all[:i:i], all[i:]
	}
	return all, nil
}

// Release drops what marks a prerelease.
func Release(version string) string {
	release, _ := split(version)
	return strings.Join(release, ".")
}

// Bump gives the first version that "~> version" excludes.
func Bump(version string) string {
	release, _ := split(version)
	if len(release) == 0 {
		return "1"
	}
	release = release[:max(len(release)-1, 1)]
	last, _ := new(big.Int).SetString(release[len(release)-1], 10) // it is all digits
	release[len(release)-1] = last.Add(last, big.NewInt(1)).String()
	return strings.Join(release, ".")
}

// canonical drops the zeros that end the release.
func canonical(version string) []string {
	release, pre := split(version)
	for len(release) > 1 && strings.Trim(release[len(release)-1], "0") == "" {
		release = release[:len(release)-1]
	}
	return append(release, pre...)
}

// Compare orders two versions. The shorter goes on with zeros, and letters come before any number.
func Compare(a, b string) int {
	left, right := canonical(a), canonical(b)
	at := func(segments []string, i int) string {
		if i < len(segments) {
			return segments[i]
		}
		return "0"
	}
	for i := range max(len(left), len(right)) {
		if order := compareSegments(at(left, i), at(right, i)); order != 0 {
			return order
		}
	}
	return 0
}

func compareSegments(a, b string) int {
	switch {
	case IsNumber(a) && IsNumber(b):
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
	case IsNumber(a):
		return 1
	case IsNumber(b):
		return -1
	}
	return strings.Compare(a, b)
}

// Constraint is one clause of a requirement, such as "~> 1.2".
type Constraint struct{ Operator, Version string }

// ParseConstraint reads a clause. One with no operator asks for that very version.
func ParseConstraint(text string) (Constraint, bool) {
	text = strings.TrimSpace(text)
	version := strings.TrimLeft(text, "=!<>~")
	c := Constraint{cmp.Or(text[:len(text)-len(version)], "="), strings.TrimSpace(version)}
	return c, Valid(c.Version) && slices.Contains([]string{"=", "!=", "<", ">", "<=", ">=", "~>"}, c.Operator)
}

// Allows reports whether a version meets the clause.
func (c Constraint) Allows(version string) bool {
	switch order := Compare(version, c.Version); c.Operator {
	case "~>":
		return order >= 0 && Compare(Release(version), Bump(c.Version)) < 0
	case "!=":
		return order != 0
	default:
		return strings.Contains(c.Operator, [...]string{"<", "=", ">"}[order+1])
	}
}

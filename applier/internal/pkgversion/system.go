package pkgversion

import (
	"cmp"
	"strings"
)

// Debian orders versions as dpkg does.
var Debian = Scheme{Valid: validDebian, Compare: compareDebian}

func validDebian(version string) bool {
	_, rest := cutEpoch(version)
	_, bad := span(rest, func(c byte) bool { return isDigit(c) || isLetter(c) || strings.IndexByte(".+~-", c) >= 0 })
	return rest != "" && bad == ""
}

func compareDebian(a, b string) int {
	split := func(version string) (epoch, upstream, revision string) {
		epoch, upstream = cutEpoch(version)
		if i := strings.LastIndexByte(upstream, '-'); i > 0 {
			return epoch, upstream[:i], upstream[i+1:]
		}
		return epoch, upstream, ""
	}
	ae, au, ar := split(a)
	be, bu, br := split(b)
	return cmp.Or(compareNumbers(ae, be), compareDebianPart(au, bu), compareDebianPart(ar, br))
}

func compareDebianPart(a, b string) int {
	// A tilde sorts before the end of the text, and letters before punctuation.
	weight := func(s string, i int) int {
		switch {
		case i >= len(s):
			return 0
		case s[i] == '~':
			return -1
		case isLetter(s[i]):
			return int(s[i])
		}
		return int(s[i]) + 256
	}
	notDigit := func(c byte) bool { return !isDigit(c) }
	for a != "" || b != "" {
		var x, y string
		x, a = span(a, notDigit)
		y, b = span(b, notDigit)
		for i := range max(len(x), len(y)) {
			if order := cmp.Compare(weight(x, i), weight(y, i)); order != 0 {
				return order
			}
		}
		x, a = span(a, isDigit)
		y, b = span(b, isDigit)
		if order := compareNumbers(x, y); order != 0 {
			return order
		}
	}
	return 0
}

// RPM orders versions for a range: a missing epoch is 0.
var RPM = Scheme{Valid: func(v string) bool { return v != "" }, Compare: func(a, b string) int {
	ae, a := cutEpoch(a)
	be, b := cutEpoch(b)
	return cmp.Or(compareNumbers(ae, be), CompareWanted(a, b))
}}

// CompareWanted orders a declared RPM version against an installed one. An epoch or a
// release that the declaration leaves out matches any.
func CompareWanted(wanted, installed string) int {
	we, wanted := cutEpoch(wanted)
	ie, installed := cutEpoch(installed)
	if order := compareNumbers(we, ie); we != "" && order != 0 {
		return order
	}
	wv, wr, hasRelease := strings.Cut(wanted, "-")
	iv, ir, _ := strings.Cut(installed, "-")
	if order := compareRPMPart(wv, iv); order != 0 || !hasRelease {
		return order
	}
	wr, _ = CutArch(wr)
	ir, _ = CutArch(ir)
	return compareRPMPart(wr, ir)
}

// CutArch splits "bash.x86_64" into "bash" and ".x86_64".
func CutArch(name string) (rest, arch string) {
	if i := strings.LastIndexByte(name, '.'); i > 0 {
		switch name[i+1:] {
		case "noarch", "i386", "i686", "x86_64", "aarch64", "ppc", "ppc64", "ppc64le", "s390", "s390x", "ia64", "armv6l", "armv7l", "riscv64":
			return name[:i], name[i:]
		}
	}
	return name, ""
}

func compareRPMPart(a, b string) int {
	separator := func(c byte) bool { return !isDigit(c) && !isLetter(c) && c != '~' }
	for {
		_, a = span(a, separator)
		_, b = span(b, separator)
		switch earlyA, earlyB := strings.HasPrefix(a, "~"), strings.HasPrefix(b, "~"); {
		case earlyA && earlyB:
			a, b = a[1:], b[1:]
			continue
		case earlyA:
			return -1
		case earlyB:
			return 1
		case a == "" || b == "":
			return cmp.Compare(len(a), len(b))
		}
		class, compare, unlike := isLetter, strings.Compare, -1
		if isDigit(a[0]) {
			class, compare, unlike = isDigit, compareNumbers, 1
		}
		var x, y string
		x, a = span(a, class)
		y, b = span(b, class)
		if y == "" {
			return unlike // a number is newer than a word
		}
		if order := compare(x, y); order != 0 {
			return order
		}
	}
}

package pcore

import (
	"cmp"
	"strings"
)

// versionToken takes a separator, a run of figures, or a run of anything else.
func versionToken(version string) string {
	if version[0] == '-' || version[0] == '.' {
		return version[:1]
	}
	if rest := strings.TrimLeft(version, "0123456789"); rest != version {
		return version[:len(version)-len(rest)]
	}
	return version[:strings.IndexAny(version+".", "-.0123456789")]
}

// CompareVersions is versioncmp(). It goes by the first tokens that differ. A number with a leading zero counts as text.
func CompareVersions(a, b string) int {
	for at := 0; at < len(a) && at < len(b); {
		x, y := versionToken(a[at:]), versionToken(b[at:])
		switch {
		case x == y:
			at += len(x)
			continue
		case x == "-" || x == "." && y != "-":
			return -1
		case y == "-" || y == ".":
			return 1
		case allDigits(x) && allDigits(y) && x[0] != '0' && y[0] != '0':
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		}
		return cmp.Compare(strings.ToUpper(x), strings.ToUpper(y))
	}
	return cmp.Compare(a, b)
}

// TrimVersionZeroes is what versioncmp does to a version when it is to ignore trailing zeroes.
func TrimVersionZeroes(version string) string {
	release, rest, dashed := strings.Cut(strings.TrimRight(version, "-"), "-")
	release = strings.TrimRight(release, ".0")
	if dashed {
		return release + "-" + rest
	}
	return release
}

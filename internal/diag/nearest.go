package diag

import "strings"

// Nearest returns the candidate that name most likely misspells, or "" when none is close.
func Nearest(name string, candidates []string) string {
	const longest = 256 // the comparison is quadratic
	if len(name) > longest {
		return ""
	}
	want := []rune(strings.ToLower(name))
	best, least := "", min(len(want)/3, 3)+2
	for _, candidate := range candidates {
		if candidate == name || len(candidate) > longest {
			continue
		}
		d := distance(want, []rune(strings.ToLower(candidate)))
		if d < len(want) && (d < least || d == least && candidate < best) {
			best, least = candidate, d
		}
	}
	return best
}

// DidYouMean words the result of Nearest as a hint, or returns "".
func DidYouMean(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return "Did you mean '" + nearest + "'?"
	}
	return ""
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, old, row = old, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			cost := 1
			if a[i-1] == b[j-1] {
				cost = 0
			}
			row[j] = min(old[j]+1, row[j-1]+1, old[j-1]+cost)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}

//go:build lab

package ruby_test

import (
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A difference is a method, and the way in which a call of it differs.
type difference struct{ kind, method string }

// differenceOf tells how pullet's outcome differs from Ruby's.
func differenceOf(method, ours, theirs string) difference {
	weRaise, theyRaise := strings.HasPrefix(ours, "raises "), strings.HasPrefix(theirs, "raises ")
	switch {
	case weRaise && theyRaise:
		return difference{"class", method}
	case theyRaise:
		return difference{"accepts", method}
	case weRaise:
		return difference{"rejects", method}
	case areNeighbours(ours, theirs):
		return difference{"digit", method}
	}
	return difference{"result", method}
}

// areNeighbours reports whether two outcomes differ only in a Float, and by at most three units of its last place.
func areNeighbours(ours, theirs string) bool {
	first, ourRest, _ := strings.Cut(ours, " ")
	second, theirRest, _ := strings.Cut(theirs, " ")
	x, _ := strconv.ParseFloat(first, 64)
	y, _ := strconv.ParseFloat(second, 64)
	apart := int64(math.Float64bits(x) - math.Float64bits(y))
	return ourRest == theirRest && x != 0 && y != 0 && apart != 0 && max(apart, -apart) <= 3
}

// readKnown reads testdata/known.txt, in which a line that is not a comment has a kind and then methods.
func readKnown(t *testing.T) map[difference]bool {
	t.Helper()
	text, err := os.ReadFile("testdata/known.txt")
	if err != nil {
		t.Fatal(err)
	}
	known := map[difference]bool{}
	for line := range strings.Lines(string(text)) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		for _, method := range words[1:] {
			known[difference{words[0], method}] = true
		}
	}
	return known
}

// checkStillDiffer fails for each known difference that no call has shown, so that the list excuses nothing that was mended.
func checkStillDiffer(t *testing.T, known map[difference]bool, counts map[difference]int) {
	t.Helper()
	var stale []string
	for d := range known {
		if counts[d] == 0 && isWanted(d.method) {
			stale = append(stale, d.kind+" "+d.method)
		}
	}
	slices.Sort(stale)
	for _, entry := range stale {
		t.Errorf("testdata/known.txt has %q, which no call shows: take it out, or put such a call on an \"always\" line", entry)
	}
}

//go:build lab

package ruby_test

import (
	"os"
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
	}
	return difference{"result", method}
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

package rbregexp_test

import (
	"strconv"
	"testing"

	"example.com/pullet/internal/ruby/rbregexp"
)

func TestRememberedVerdictsAreThoseOfTheirOwnSubjects(t *testing.T) {
	even := rbregexp.MustCompile(`\A\d*[02468]\z`, 0)
	// More subjects than slots, each asked twice running and again after it has been displaced.
	for i := range 6000 {
		n := i / 2 % 1000
		matched, err := even.MatchString(strconv.Itoa(n))
		if err != nil || matched != (n%2 == 0) {
			t.Fatalf("%d: got %v, %v", n, matched, err)
		}
	}
}

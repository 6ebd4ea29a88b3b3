package hocon

import (
	"errors"
	"strings"
	"testing"
)

// The answers for valid documents are among those recorded from Ruby in package lib.

func load(text string) error {
	root, err := Parse(text)
	if err == nil {
		_, err = root.Resolve(func(string) (string, bool) { return "", false })
	}
	return err
}

func TestBounds(t *testing.T) {
	for text, want := range map[string]Kind{
		"a = " + strings.Repeat("[", 1000):                  Unsupported,
		"a = xx\n" + strings.Repeat("a = ${a}${a}\n", 60):   Unsupported,
		"a = [1]\n" + strings.Repeat("a = ${a} ${a}\n", 60): Unsupported,
		`include "other.conf"`:                              Unsupported,
		"a = { b = ${a} }":                                  Unresolved,
		"a = ${b}\nb = ${a}":                                Unresolved,
	} {
		if e, ok := errors.AsType[*Error](load(text)); !ok || e.Kind != want {
			t.Errorf("%.30q: got %v, want kind %d", text, e, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a.b = 1 // c\na { c: [x y, \"z\", ${?a.b}] }\na.c += \"\"\"q\"\"\"\nd = ${a} { e = 1e+3 }")
	f.Fuzz(func(t *testing.T, text string) {
		if err := load(text); err != nil && !strings.HasPrefix(err.Error(), "String: ") {
			t.Errorf("an error without a line: %v", err)
		}
	})
}

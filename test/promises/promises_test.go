// Package promises holds each release to the names that earlier ones made public.
package promises

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite testdata/next.txt with the names that no release has yet")

// unreleased lists the public names that are newer than the last release. A release renames it, and it never changes again.
const unreleased = "testdata/next.txt"

// publicNames lists what a program can rely on today, one name a line.
func publicNames(t *testing.T) []string {
	t.Helper()
	program := loadProgram(t)
	names := slices.Concat(commandNames(), program.goNames(), program.settingNames(t), program.jsonNames(t), printedNames(t))
	slices.Sort(names)
	return slices.Compact(names)
}

func readList(t *testing.T, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// without returns the names that are not among others.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

func TestPublicNames(t *testing.T) {
	today := publicNames(t)
	releases, _ := filepath.Glob("testdata/release-*.txt")
	if len(releases) == 0 {
		t.Fatal("no release has a list of names")
	}
	added := today
	for _, release := range releases {
		promised := readList(t, release)
		for _, name := range without(promised, today) {
			t.Errorf("%s promises what is gone or has changed: %s", release, name)
		}
		added = without(added, promised)
	}

	if *update {
		if err := os.WriteFile(unreleased, []byte(strings.Join(append(added, ""), "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// A new name is a promise for ever, so it has to show in a diff.
	const advice = "if that is meant, run: go test ./test/promises -update"
	listed := readList(t, unreleased)
	for _, name := range without(added, listed) {
		t.Errorf("this is newly public: %s; %s", name, advice)
	}
	for _, name := range without(listed, added) {
		t.Errorf("this is no longer public: %s; %s", name, advice)
	}
}

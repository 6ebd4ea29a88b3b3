package lang

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sample = "../testdata/blocks.aug"

// run evaluates all of a module, and its tests.
func run(text string, dirs ...string) error {
	m, err := parse("m.aug", text)
	if err != nil {
		return err
	}
	outcomes, err := NewLibrary(dirs).runTests(m)
	return errors.Join(append(outcomes, err)...)
}

func TestTheSampleModulePassesItsTests(t *testing.T) {
	outcomes, err := NewLibrary(nil).RunTests(sample)
	if err := errors.Join(append(outcomes, err)...); err != nil || len(outcomes) == 0 {
		t.Errorf("%d tests ran: %v", len(outcomes), err)
	}
}

func TestAModuleMayBeSavedOnWindows(t *testing.T) {
	if err := run("\ufeffmodule M =\r\n(* é *)\r\ntest [ key /a/ ] get \"a\" = { \"a\" }\r\n"); err != nil {
		t.Error(err)
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	for declarations, want := range map[string]string{
		`let a = "b`:                                    `this " is never closed`,
		`(* (* *)`:                                      "this comment is never closed",
		`let a = [ key /b/`:                             "expected ']', found the end of the file",
		`let a = b let b = "c"`:                         "b is not defined",
		`let a = None.b`:                                "the lens module None (none.aug) was not found",
		`let a = Blocks.none`:                           "../testdata/blocks.aug does not define none",
		`let a = /(/`:                                   "invalid regular expression: unmatched (",
		`let a = label /b/`:                             "expected a string, got a regexp",
		`let a = "b" . key "c"`:                         "'.' cannot join a string and a lens",
		`let a = key "b" . label "c"`:                   "a concatenation gives one node two labels",
		`let a = (store "b")*`:                          "a repetition gives one node several",
		`let a = del /b/ "c"`:                           `the default "c" of a del does not match`,
		`let rec a = let b = get a "" in a`:             "a lens cannot be used within the definition",
		`test [ key "a" ] get "a" = { "b" }`:            "got",
		`test [ key "a" ] get "a" = *`:                  "the test should have failed",
		`test ([ key "a" ]*) get "aab" = ?`:             "the text does not match the lens at line 1, column 3",
		"let a = " + strings.Repeat("(", 9999):          "nested more than 500 deep",
		`let a="x"` + strings.Repeat(" let a=a.a", 100): "a string is longer than",
	} {
		err := run("module M =\n"+declarations, filepath.Dir(sample))
		if err == nil || !strings.Contains(err.Error(), "m.aug:2: "+want) {
			t.Errorf("%.40s gives %v, want %q", declarations, err, want)
		}
	}
}

func TestOffersBuildNoLens(t *testing.T) {
	dir := t.TempDir()
	text := "module Lazy = autoload x\nlet x = transform None.lns (incl \"/a\" . excl \"b\")"
	if err := os.WriteFile(filepath.Join(dir, "lazy.aug"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	lib := NewLibrary([]string{dir})
	if offers, err := lib.Offers(); err != nil || len(offers) != 1 || offers[0].Filter.Exclude[0] != "b" {
		t.Errorf("the offers are %v (%v)", offers, err)
	}
	if _, err := lib.Lens("@Lazy"); err == nil || !strings.Contains(err.Error(), "lazy.aug:2: the lens module None") {
		t.Errorf("the lens gives %v", err)
	}
}

func FuzzModule(f *testing.F) {
	text, err := os.ReadFile(sample)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(text))
	f.Add(`module M = let rec a = [ a . key /x/ ]? test a put "xx" after clear "x/y" = ?`)
	f.Add(`module M = let f (g:string -> lens) = g "a" test ([ f label . store (/a+/i - "b")? ]*) get "a" = { "a" = "a" }`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "Sys.") {
			t.Skip("it could read this machine's files")
		}
		if _, placed := errors.AsType[*Error](run(text)); !placed && run(text) != nil {
			t.Errorf("an error has no place: %v", run(text))
		}
	})
}

package rbglob

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestGlob(t *testing.T) {
	files := fstest.MapFS{}
	for _, name := range strings.Fields("a.y B.y z.y .h.y a/b.y a-b/c.y .git/x.y {.y") {
		files[name] = &fstest.MapFile{}
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("..", "a/loop"); err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]string{
		"*.y":                       "B.y a.y z.y {.y",
		"**/[a-z].y":                "a/b.y a-b/c.y a.y z.y",
		"{z,{a,no}}.y":              "z.y a.y",
		".*.y":                      ".h.y",
		"[!a-z{].y":                 "B.y",
		`\{.y`:                      "{.y",
		"*/":                        "a/ a-b/",
		"a/loop/?.{y}":              "a/loop/B.y a/loop/a.y a/loop/z.y a/loop/{.y",
		"missing/**/*.y":            "",
		strings.Repeat("{a,b}", 60): "",
	} {
		if got := strings.Join(Glob(pattern), " "); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

// FuzzMatch checks that any name matches itself once it is escaped, and that no pattern hangs or crashes.
func FuzzMatch(f *testing.F) {
	f.Add("**/[!a-c]*.{x,y}", "d/e.x")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		Match(pattern, name, Pathname|ExtGlob)
		escaped := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name)
		if !Match(escaped, name, 0) {
			t.Errorf("%q does not match %q", escaped, name)
		}
	})
}

package listing

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"example.com/pullet/internal/sys/stamp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLacksAgreesWithTheKernel(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	must(t, os.MkdirAll(root+"/lib/puppet", 0o755))
	must(t, os.WriteFile(root+"/lib/é.rb", nil, 0o644))
	must(t, os.Symlink("lib/puppet", root+"/link"))
	must(t, os.Symlink("nowhere", root+"/dangling"))

	lacking := []string{"none", "none/a/b", "lib/none", "link/none", "link/../none", "dangling/a", "lib//none", "./none"}
	// The last two are missing too, but not in the way that a listing can vouch for.
	others := []string{"lib", "lib/", "lib/é.rb", "link/../é.rb", "./lib/../lib/puppet", "dangling", "lib/é.rb/a"}
	for _, path := range slices.Concat(lacking, others) {
		lacks := At(root).Lacks(path)
		if lacks != slices.Contains(lacking, path) {
			t.Errorf("Lacks(%q) is %v", path, lacks)
		}
		if _, err := os.Stat(root + "/" + path); lacks && !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s is said to be missing, but stat gives %v", path, err)
		}
	}
}

func TestALaterLookSeesAChange(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, "b"), nil, 0o644))
	before, err := os.Stat(root)
	must(t, err)
	stamped, err := stamp.At(root)
	must(t, err)
	for !stamped.Settled() { // only then is the listing kept
		time.Sleep(50 * time.Millisecond)
	}
	first := At(root)
	if !first.Has("b") {
		t.Fatal("b is not listed")
	}

	must(t, os.WriteFile(filepath.Join(root, "a"), nil, 0o644))
	must(t, os.Chtimes(root, before.ModTime(), before.ModTime()))
	if names, _ := At(root).Names(); !slices.Equal(names, []string{"a", "b"}) {
		t.Errorf("a later look has %q", names)
	}
	if first.Has("a") {
		t.Error("one look gives two answers")
	}
}

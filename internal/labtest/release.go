package labtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// FirstRelease is the commit of release 1.
const FirstRelease = "18a468b"

// Release returns the pullet of an earlier release, built from its commit. It is false where the clone lacks that commit.
func Release(t testing.TB, commit string) (binary string, ok bool) {
	t.Helper()
	buildingRelease.Lock()
	defer buildingRelease.Unlock()
	root := Root(t)
	binary = filepath.Join(root, "dist", "release-"+commit, "pullet")
	if _, err := os.Stat(binary); err == nil {
		return binary, true
	}
	if err := exec.Command("git", "-C", root, "cat-file", "-e", commit+"^{commit}").Run(); err != nil {
		return "", false
	}

	source := t.TempDir()
	unpack := exec.Command("bash", "-c", `set -o pipefail; git -C "$1" archive "$2" | tar -x -C "$3"`, "-", root, commit, source)
	if out, err := unpack.CombinedOutput(); err != nil {
		t.Fatalf("unpack %s: %v\n%s", commit, err, out)
	}
	if err := build(source, binary); err != nil {
		t.Fatal(err)
	}
	return binary, true
}

var buildingRelease sync.Mutex

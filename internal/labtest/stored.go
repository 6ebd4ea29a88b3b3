package labtest

import (
	"os"
	"path/filepath"
	"testing"
)

// EachOccasionalState runs check on a copy of each release's sample of the state files that a host has only now and then,
// as after a takeover or a kill. Each was written by the package that reads it. Those folders never change.
func EachOccasionalState(t *testing.T, check func(t *testing.T, stateDir string)) {
	t.Helper()
	samples, _ := filepath.Glob(filepath.Join(Root(t), "test/host/testdata/releases/*-occasional"))
	if len(samples) == 0 {
		t.Fatal("there is no release to open")
	}
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			stateDir := t.TempDir()
			if err := os.CopyFS(stateDir, os.DirFS(sample)); err != nil {
				t.Fatal(err)
			}
			check(t, stateDir)
		})
	}
}

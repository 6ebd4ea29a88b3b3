//go:build lab

package specs

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/internal/labtest"
)

func TestSuitesEndAsUnderRspecPuppet(t *testing.T) {
	root := labtest.Root(t)
	compare := exec.CommandContext(t.Context(), filepath.Join(root, "test/specs/compare"), labtest.Binary(t),
		filepath.Join(root, "test/fleet/control-repo"), filepath.Join(root, "internal/app/spec/testdata/shop"))
	compare.Dir = labtest.Dir(t)
	out, err := compare.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// The suite, its examples, those that fail, those with the same verdict, and those that pass under pullet alone.
	for _, want := range []string{"control-repo\t20\t0\t20\t0\t", "shop\t81\t31\t81\t0\t"} {
		if !strings.Contains(string(out), want) {
			t.Errorf("no line starts with %q:\n%s", want, out)
		}
	}
}

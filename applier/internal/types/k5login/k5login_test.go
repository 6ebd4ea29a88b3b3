package k5login_test

import (
	"os"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
)

func TestAFileIsMadeChangedAndRemoved(t *testing.T) {
	path := t.TempDir() + "/.k5login"
	applytest.Apply(t, applier.Options{}, applytest.Declare("k5login", path)).Want(t)
	applytest.Twice(t, applier.Options{}, applytest.Declare("k5login", path, "principals", []string{"a@X", "b@X"}, "mode", "600"))
	if info, _ := os.Stat(path); info.Mode() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
	applytest.Twice(t, applier.Options{}, applytest.Declare("k5login", "mine", "path", path, "principals", []string{"b@X", "a@X"})).
		Want(t, "success K5login[mine]/principals", "success K5login[mine]/mode")
	applytest.Apply(t, applier.Options{}, applytest.Declare("k5login", path, "principals", []string{})).Want(t)
	applytest.Holds(t, path, "b@X\na@X\n")
	applytest.Twice(t, applier.Options{}, applytest.Declare("k5login", path, "ensure", "absent"))
	applytest.Holds(t, path, "absent")
}

func TestBadValuesAreRefused(t *testing.T) {
	applytest.Refused(t, "File paths must be fully qualified", applytest.Declare("k5login", ".k5login"))
	applytest.Refused(t, "cannot include a newline", applytest.Declare("k5login", "/k", "principals", "a@X\nb@X"))
	applytest.Refused(t, "It must be octal digits", applytest.Declare("k5login", "/k", "mode", "u+r"))
}

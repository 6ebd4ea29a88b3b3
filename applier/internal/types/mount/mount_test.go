package mount_test

import (
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
)

func TestLinesChangeAmongForeignOnes(t *testing.T) {
	path := applytest.Seed(t, "# note\n  /dev/a /no/a ext4 ro 0 0\n/dev/b /no/b ext4\n/dev/c /no/c ext4 ro 0 0\n")
	applytest.Twice(t, applier.Options{},
		applytest.Declare("mount", "/no/b/", "target", path, "ensure", "unmounted", "pass", 2),
		applytest.Declare("mount", "/no/c", "target", path, "ensure", "absent"),
		applytest.Declare("mount", "/no/my disk", "target", path, "ensure", "present", "device", "nas:/x", "fstype", "nfs"))
	applytest.Holds(t, path, "# note\n/dev/a\t/no/a\text4\tro\t0\t0\n/dev/b\t/no/b\text4\tdefaults\t0\t2\nnas:/x\t/no/my\\040disk\tnfs\tdefaults\t0\t0\n")
}

func TestNewlineAddsNoEntry(t *testing.T) {
	for _, attribute := range []string{"name", "device", "pass", "dump"} {
		path := applytest.Seed(t, "")
		mount := applytest.Declare("mount", "/no/a", "target", path, "ensure", "defined", "fstype", "ext4", attribute, "0\n/dev/evil /etc ext4")
		applytest.Apply(t, applier.Options{}, mount).Fails(t, "cannot include a newline")
		applytest.Holds(t, path, "")
	}
	applytest.Refused(t, "must not contain whitespace", applytest.Declare("mount", "/no/a", "options", "ro\n/dev/evil"))
}

package mount

import (
	"testing"

	"example.com/pullet/applier/internal/entries/entriestest"
)

func FuzzFstab(f *testing.F) {
	entriestest.Fuzz(f, format, "/dev/a /my\\040disk/ ext4 ro 0 0 # note\n  b /b\nlonely\n")
}

package hosts

import (
	"testing"

	"example.com/pullet/applier/internal/entries/entriestest"
)

func FuzzHosts(f *testing.F) {
	entriestest.Fuzz(f, format, "# note\n192.0.2.1 a b # c\r\n::1\tlocal \n\nodd\n")
}

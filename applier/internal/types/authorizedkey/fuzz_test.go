package authorizedkey

import (
	"testing"

	"example.com/pullet/applier/internal/entries/entriestest"
)

func FuzzAuthorizedKeys(f *testing.F) {
	entriestest.Fuzz(f, format, "command=\"a \\\" ssh-rsa b\",no-pty ssh-rsa AA a name\r\nssh-ed25519 AA\nrubbish\n")
}

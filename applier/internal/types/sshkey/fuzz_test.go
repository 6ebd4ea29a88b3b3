package sshkey

import (
	"testing"

	"example.com/pullet/applier/internal/entries/entriestest"
)

func FuzzKnownHosts(f *testing.F) {
	entriestest.Fuzz(f, format, "@revoked * ssh-rsa AA\na,b ssh-ed25519 AA note\nshort line\n")
}

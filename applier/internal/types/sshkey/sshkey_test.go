package sshkey_test

import (
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
)

func TestKeysGoByNameAndType(t *testing.T) {
	path := applytest.Seed(t, "db.test ssh-rsa AAAAold\nshort line\n")
	applytest.Twice(t, applier.Options{},
		applytest.Declare("sshkey", "db.test", "target", path, "type", "rsa", "key", "AAAAnew", "host_aliases", "db"),
		applytest.Declare("sshkey", "db.test@ssh-ed25519", "target", path, "key", "AAAAed"))
	applytest.Holds(t, path, "db.test,db ssh-rsa AAAAnew\nshort line\ndb.test ssh-ed25519 AAAAed\n")
}

func TestNewlineAddsNoEntry(t *testing.T) {
	path := applytest.Seed(t, "")
	applytest.Apply(t, applier.Options{}, applytest.Declare("sshkey", "a@ssh-rsa", "target", path, "key", "A\n* ssh-rsa B")).Fails(t, "cannot include a newline")
	applytest.Holds(t, path, "")
}

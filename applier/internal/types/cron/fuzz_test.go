package cron

import (
	"testing"

	"example.com/pullet/applier/internal/entries/entriestest"
)

func FuzzCrontab(f *testing.F) {
	entriestest.Fuzz(f, format, "A=1\n# Puppet Name: a\nB=2\n1,2 * * * * /bin/a\n@daily b\n# Puppet Name: lost\nC=3\n")
}

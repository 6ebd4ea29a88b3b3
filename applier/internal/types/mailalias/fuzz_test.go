package mailalias

import (
	"testing"

	"example.com/pullet/applier/internal/entries/entriestest"
)

func FuzzAliases(f *testing.F) {
	entriestest.Fuzz(f, format, "a: b, \"|c,d\"\nlist: :include: /f\nlong: a,\n\tb\nrubbish\n")
}

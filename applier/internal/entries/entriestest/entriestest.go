// Package entriestest holds the property that every format of entries must have.
package entriestest

import (
	"strings"
	"testing"

	"example.com/pullet/applier/internal/entries"
)

// Fuzz checks that any file can be written back, and that doing so keeps each entry and invents none.
func Fuzz(f *testing.F, format *entries.Format, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	keys := func(records []entries.Record) string {
		var b strings.Builder
		for _, r := range records {
			if r.Attrs != nil {
				b.WriteString(r.Key + "\n")
			}
		}
		return b.String()
	}
	f.Fuzz(func(t *testing.T, text string) {
		records := format.Records("file", text)
		written, err := format.Text(records)
		if err != nil {
			t.Fatalf("%q cannot be written back: %v", text, err)
		}
		if before, after := keys(records), keys(format.Records("file", written)); before != after {
			t.Errorf("%q has the entries %q, but once written %q", text, before, after)
		}
	})
}

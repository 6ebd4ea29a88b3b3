package store

import (
	"strings"
	"testing"
)

// The comparison with git itself is in gitsync.
func FuzzParseName(f *testing.F) {
	for _, seed := range []string{"v1^{}~2^2", "v1-2-gabcdef", "@{1}", "a^{", "a~99999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, err := ParseName(text)
		if err == nil && strings.ContainsAny(strings.Join(name.Refs(), ""), "~^:\n\x00") {
			t.Errorf("%q would ask a server for %q", text, name.Refs())
		}
	})
}

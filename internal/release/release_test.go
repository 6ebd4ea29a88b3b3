package release

import "testing"

func TestNames(t *testing.T) {
	first := Release{Commit: "1a2b3c4d5e6f", Tree: "files", Modules: map[string]string{"app": "aaaa", "stdlib": "9.0.0"}, Following: []string{"app"}}
	revert, moved, resolved := first, first, first
	revert.Commit = "ffffffffffff"
	moved.Modules = map[string]string{"app": "bbbb", "stdlib": "9.0.0"}
	resolved.Modules = map[string]string{"app": "aaaa", "stdlib": "9.1.0"}
	for name, c := range map[string]struct {
		other        Release
		content, tip bool
	}{"a revert": {revert, true, false}, "a module's move": {moved, false, false}, "another resolution": {resolved, false, true}} {
		if c.other.ID() == first.ID() || (c.other.Content() == first.Content()) != c.content || (c.other.Tip() == first.Tip()) != c.tip {
			t.Errorf("%s is told from the first wrongly", name)
		}
	}
	for name, want := range map[string]bool{
		first.ID(): true, Short(first.ID()): true, "1A2B": true, Short(moved.ID()): false, "1a2": false, "": false, "1a2b+": false, "main": false,
	} {
		if Matches(first.ID(), name) != want {
			t.Errorf("%q matches: %v", name, !want)
		}
	}
}

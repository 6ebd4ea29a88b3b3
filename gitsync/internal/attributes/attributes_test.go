package attributes

import (
	"bytes"
	"testing"
)

// The comparison with git itself is in gitsync.
func FuzzRules(f *testing.F) {
	f.Add("*.bat text eol=crlf\n[attr]a a b\n\"x\\040y\" a\n**/[[:alpha:]-z\\]]*/** ident", "dir/a.bat")
	f.Fuzz(func(t *testing.T, rules, file string) {
		conversion := Rules{}.With("", rules).For(file)
		content, _ := conversion.Apply([]byte("a\n"), "0")
		if conversion == (Conversion{}) && !bytes.Equal(content, []byte("a\n")) {
			t.Errorf("no conversion gave %q", content)
		}
	})
}

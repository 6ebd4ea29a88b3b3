package ini

import (
	"slices"
	"strings"
	"testing"
)

func FuzzSetKeepsOtherLines(f *testing.F) {
	f.Add("top=1\n[s]\n ;key = 0\n\n[t]\nkey=1\r\n", true)
	f.Add("[s]\nkey value\n", false)
	f.Fuzz(func(t *testing.T, text string, equals bool) {
		s := syntax{separator: " ", prefix: "[", suffix: "]", indentChar: " ", indentWidth: -1}
		if equals {
			s.separator = " = "
		}
		edited := parse(text, s)
		edited.set("s", "key", "value")
		edited = parse(edited.String(), s)
		if got, _ := edited.get("s", "key"); got != "value" {
			t.Errorf("%q reads back %q", text, got)
		}
		for _, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
			if key, _, _, _ := edited.assignment(line); key != "key" && !slices.Contains(strings.Split(edited.String(), "\n"), line) {
				t.Errorf("%q loses %q", text, line)
			}
		}
		edited.remove("s", "key")
	})
}

package fileline_test

import (
	"strings"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/puppet/pcore"
)

func TestEdits(t *testing.T) {
	const before = "[a]\r\nk=1\ncaf\xe9"
	for name, c := range map[string]struct {
		attributes []any
		after      string
	}{
		"append":  {[]any{"line", "new"}, before + "\nnew\n"},
		"replace": {[]any{"line", "k=2", "match", "^k="}, "[a]\r\nk=2\ncaf\xe9\n"},
		"insert":  {[]any{"line", "new", "after", `^\[a\]`}, "[a]\r\nnew\nk=1\ncaf\xe9\n"},
		"remove":  {[]any{"line", "[a]", "ensure", "absent"}, "k=1\ncaf\xe9"},
		"latin":   {[]any{"line", "café", "ensure", "absent", "encoding", "iso-8859-1"}, "[a]\r\nk=1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			path := applytest.Seed(t, before)
			applytest.Twice(t, applier.Options{}, applytest.Declare("file_line", name, append(c.attributes, "path", path)...))
			applytest.Holds(t, path, c.after)
		})
	}
}

func TestSecretNeverShows(t *testing.T) {
	line := func(path string) applytest.Result {
		return applytest.Apply(t, applier.Options{ShowDiff: true},
			applytest.Declare("file_line", "a", "path", path, "match", "^pw=", "line", pcore.NewSensitive(pcore.String("pw=newsecret"))))
	}
	path := applytest.Seed(t, "pw=oldsecret\n")
	changed, failed := line(path), line(applytest.Seed(t, "pw=oldsecret\npw=oldsecret\n"))
	applytest.Holds(t, path, "pw=newsecret\n")
	failed.Fails(t, "More than one line")
	if log := changed.Log + failed.Log; strings.Contains(log, "oldsecret") || strings.Contains(log, "newsecret") {
		t.Errorf("a secret shows:\n%s", log)
	}
}

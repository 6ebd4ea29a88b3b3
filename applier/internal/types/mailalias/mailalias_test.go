package mailalias_test

import (
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
)

func TestAliasesChangeAmongForeignLines(t *testing.T) {
	path := applytest.Seed(t, "long: a,\n\tb\nlist: x\ngone: a,\n  b\n")
	applytest.Twice(t, applier.Options{},
		applytest.Declare("mailalias", "list", "target", path, "file", "/etc/list"),
		applytest.Declare("mailalias", "gone", "target", path, "ensure", "absent"),
		applytest.Declare("mailalias", "new", "target", path, "recipient", []string{"a@b.test", "|/bin/x a,b"}))
	applytest.Holds(t, path, "long: a,\n\tb\nlist: :include: /etc/list\nnew: a@b.test,\"|/bin/x a,b\"\n")
}

func TestNewlineAddsNoEntry(t *testing.T) {
	for _, attribute := range []string{"name", "recipient", "file"} {
		path := applytest.Seed(t, "")
		alias := applytest.Declare("mailalias", "a", "target", path, attribute, "/x\nroot: evil")
		applytest.Apply(t, applier.Options{}, alias).Fails(t, "cannot include a newline")
		applytest.Holds(t, path, "")
	}
}

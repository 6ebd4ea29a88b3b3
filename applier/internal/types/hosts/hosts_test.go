package hosts_test

import (
	"os"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
)

func TestEntriesChangeAmongForeignLines(t *testing.T) {
	path := applytest.Seed(t, "# caf\xe9\r\n192.0.2.1  db.test  old\n192.0.2.2 gone.test\nnot an entry\n")
	before, _ := os.Stat(path)
	applytest.Twice(t, applier.Options{},
		applytest.Declare("host", "db.test", "target", path, "ip", "192.0.2.9", "host_aliases", []string{"db"}),
		applytest.Declare("host", "gone.test", "target", path, "ensure", "absent"),
		applytest.Declare("host", "x", "target", path, "ip", "FE80::1", "comment", "note"))
	applytest.Holds(t, path, "# caf\xe9\r\n192.0.2.9\tdb.test\tdb\nnot an entry\nFE80::1\tx\t# note\n")
	if after, _ := os.Stat(path); after.Mode() != before.Mode() {
		t.Errorf("the mode went from %v to %v", before.Mode(), after.Mode())
	}
}

func TestFileIsReplacedWhole(t *testing.T) {
	path := applytest.Seed(t, "192.0.2.1 a.test\n")
	if err := os.Link(path, path+".old"); err != nil {
		t.Fatal(err)
	}
	applytest.Twice(t, applier.Options{}, applytest.Declare("host", "a.test", "target", path, "ip", "192.0.2.2"))
	applytest.Holds(t, path+".old", "192.0.2.1 a.test\n")
}

func TestNewlineAddsNoEntry(t *testing.T) {
	const smuggled = "\n192.0.2.6 bank.test"
	applytest.Refused(t, "Invalid host name", applytest.Declare("host", "a"+smuggled, "ip", "192.0.2.1"))
	applytest.Refused(t, "Invalid IP address", applytest.Declare("host", "a", "ip", "fe80::1%x"+smuggled))
	applytest.Refused(t, "cannot include whitespace", applytest.Declare("host", "a", "host_aliases", smuggled))
	applytest.Refused(t, "cannot include newline", applytest.Declare("host", "a", "comment", smuggled))
}

package account

import (
	"strings"
	"testing"
)

func TestShadowColumns(t *testing.T) {
	table := parseRows("# note\n+nis::::::::\nann:!:19000:0::7::25566:\nbob:*:19000::::::\n")
	if len(table) != 2 {
		t.Fatalf("the rows are %q", table)
	}
	ann, bob := shadow(table[0]), shadow(table[1])
	if ann.days(3) != 0 || ann.days(4) != -1 || ann.expiry() != "2039-12-31" || bob.expiry() != "absent" {
		t.Errorf("ann has ages %d and %d and ends %s; bob ends %s", ann.days(3), ann.days(4), ann.expiry(), bob.expiry())
	}
}

func FuzzAccountFile(f *testing.F) {
	f.Add("root:x:0:0:root:/root:/bin/sh\nann:!:19000:0::7::25566:\nusers:x:100:a,b\n:\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, row := range parseRows(text) {
			if len(row) < 4 || row[0] == "" || !strings.Contains(text, strings.Join(row, ":")) {
				t.Errorf("%q gives the row %q", text, row)
			}
		}
	})
}

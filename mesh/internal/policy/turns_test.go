package policy

import (
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/puppet/catalog"
)

func TestTurns(t *testing.T) {
	const sound = `{name: db, hosts: ['db*'], resources: ["service['mariadb']"], lock: /secret/data/db}`
	p, err := Parse("pullet.yaml", []byte("turns: ["+sound+"]"))
	if err != nil {
		t.Fatal(err)
	}
	rule := p.TurnsOf("db1", nil)[0]
	hasDefaults := rule.AtMost == 1 && rule.Timeout == 5*time.Minute && rule.Lock == "secret/data/db"
	if !rule.Member || !hasDefaults || !rule.Lists(catalog.Ref{Type: "Service", Title: "mysqld"}, "mariadb") {
		t.Errorf("the rule is %+v", rule)
	}
	if p.TurnsOf("web1", nil)[0].Member || rule.Lists(catalog.Ref{Type: "Package", Title: "mariadb"}, "mariadb") {
		t.Error("the rule covers too much")
	}

	for _, c := range []struct{ old, new, want string }{
		{"name: db, ", "", "needs a 'name'"},
		{"hosts: ['db*'], ", "", "needs 'hosts'"},
		{"service['mariadb']", "mariadb", "is not a resource"},
		{"service['mariadb']", "Class[mariadb]", "only contains resources"},
		{"secret/data/db", "secret/db", "KV version 2"},
		{"name: db", "name: db, at_most: 0", "1 or more"},
		{sound, sound + "," + sound, "of an earlier one"},
	} {
		_, err := Parse("pullet.yaml", []byte("turns: ["+strings.Replace(sound, c.old, c.new, 1)+"]"))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q for %q: %v, want %q", c.new, c.old, err, c.want)
		}
	}
}

func TestAtMostIsRead(t *testing.T) {
	p, err := Parse("pullet.yaml", []byte("turns: [{name: db, hosts: ['db*'], resources: ['Service[db]'], lock: secret/data/db, at_most: 2}]"))
	if err != nil {
		t.Fatal(err)
	}
	if got := p.TurnsOf("db1", nil)[0].AtMost; got != 2 {
		t.Errorf("there are %d places, want 2", got)
	}
}

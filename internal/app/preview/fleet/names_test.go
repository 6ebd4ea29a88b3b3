package fleet

import (
	"slices"
	"testing"

	"example.com/pullet/compiler"
)

func TestNodeNames(t *testing.T) {
	for pattern, want := range map[string]string{
		`^[^.]*web-?\d*(\.|$)`:           "web1.example.test",
		`^(db|pg)\d{2}\.corp\.com$`:      "db11.corp.com",
		`\Amail\d+.example.org\Z`:        "mail1.example.org",
		`\.dmz\.`:                        "host.dmz.example.test",
		`^(?!test)[a-z]+-app$`:           "a-app",
		`(?i)^WWW`:                       "www.example.test",
		`^build-\h{4}$`:                  "build-aaaa",
		`.*`:                             "host.example.test",
		`^k8s-(?<role>master|worker)\d+`: "k8s-master1.example.test",
	} {
		if names, _ := nodeNames([]compiler.Node{{Pattern: pattern}}); !slices.Equal(names, []string{want}) {
			t.Errorf("/%s/ gives %q, want %s", pattern, names, want)
		}
	}
}

func TestNodeNamesAvoidEarlierDefinitions(t *testing.T) {
	names, unmatched := nodeNames([]compiler.Node{{Pattern: `^web\d$`}, {Name: "web1"}, {Pattern: `^web[1-3]$`}, {Name: "default"}})
	if !slices.Equal(names, []string{"web2", "web1", "default.example.test"}) || len(unmatched) != 1 || unmatched[0].Pattern != `^web[1-3]$` {
		t.Errorf("got %q, and unmatched %v", names, unmatched)
	}
}

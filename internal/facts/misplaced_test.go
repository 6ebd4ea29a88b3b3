package facts_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/pcore"
)

func TestWrappedFactsAreReadOrRefused(t *testing.T) {
	for document, refusal := range map[string]string{
		`{"command": "replace facts", "payload": {"certname": "a", "values": FACTS}}`: "",
		`{"document_type": "Facts", "data": {"name": "a", "values": FACTS}}`:          "",
		`{"values": FACTS}`:  "",
		`[{"facts": FACTS}]`: "",
		`{"os": {"family": "Debian"}, "certname": "a", "resources": 3, "peer": FACTS}`: "",

		`{"a.test": FACTS, "b.test": FACTS}`:                                             "under 'a.test'",
		`{"items": [{"target": "a", "value": FACTS}]}`:                                   "under 'items'",
		`[{"certname": "a", "facts.os.family": "Debian"}]`:                               "another query",
		`{"certname": "a", "facts_timestamp": "2030"}`:                                   "another query",
		`{"certname": "a", "edges": [], "resources": []}`:                                "another query",
		`[{"certname": "a", "name": "os", "path": ["os", "family"], "value": "Debian"}]`: "fact-contents",
	} {
		path := filepath.Join(t.TempDir(), "a.json")
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(document, "FACTS", `{"os": {"family": "Debian"}}`)), 0o644); err != nil {
			t.Fatal(err)
		}
		set, err := facts.Load(path)
		if err != nil || refusal != "" {
			if err == nil || refusal == "" || !strings.Contains(err.Error(), refusal) {
				t.Errorf("%s: got %v, want a refusal with %q", document, err, refusal)
			}
			continue
		}
		if family, _, _ := set.Query("os.family"); family != pcore.String("Debian") {
			t.Errorf("%s: os.family is %v", document, family)
		}
	}
}

package run

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAHostKeepsItsName(t *testing.T) {
	const puppets, fqdn = "node1.example.test", "localhost"
	for state, want := range map[string]string{
		"":                                   puppets,
		`{"version": 1}`:                     fqdn,
		`{"certname": "localhost"}`:          fqdn,
		`{"certname": "node1.example.test"}`: puppets,
		`{"certname": "the-image.test"}`:     puppets,
		`{"damaged`:                          puppets,
	} {
		dir := t.TempDir()
		if state != "" {
			if err := os.WriteFile(filepath.Join(dir, "state.json"), []byte(state), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := chooseCertname(dir, puppets, fqdn); got != want {
			t.Errorf("with the state %q the host is %s, not %s", state, got, want)
		}
	}
}

package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSetNoopKeepsTheRestOfTheFile(t *testing.T) {
	for before, want := range map[string]string{
		"# mine\nnoop: true # for now\nrepo: x\n": "# mine\nnoop: false # for now\nrepo: x\n",
		"\ufeffnoop:   yes\r\nrepo: x\r\n":        "\ufeffnoop: false\r\nrepo: x\r\n",
		"repo: x":                                 "repo: x\nnoop: false\n",
		"{repo: x, noop: true}\n":                 "{repo: x, noop: true}\n", // refused
	} {
		path := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		err := SetNoop(path, false)
		got, _ := os.ReadFile(path)
		if string(got) != want || (err != nil) != (before == want) {
			t.Errorf("%q became %q, %v", before, got, err)
		}
	}
}

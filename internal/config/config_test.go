package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/sys/strictyaml"
)

func load(t *testing.T, text string, flags map[string]string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, flags)
}

func TestLayers(t *testing.T) {
	t.Setenv("PULLET_POLL", "2m")
	t.Setenv("PULLET_ENVIRONMENT", "from_variable")
	t.Setenv("PULLET_MESH_JOIN", "a:1, b:2")
	c, err := load(t, "\ufeff# é\r\nrepo: code \r\nenvironment: 1.10\r\ninterval: 1800\r\npoll: 1d\r\nnoop: yes\r\nvault:\r\n",
		map[string]string{"environment": "from_flag"})
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Dir(c.Path)
	got := []any{c.Repo, c.Environment, c.Interval, c.Poll, c.Noop, c.Mesh.Join, c.Mesh.SecretFile, c.Vault.Timeout}
	want := []any{dir + "/code", "from_flag", 30 * time.Minute, 2 * time.Minute, true, []string{"a:1", "b:2"}, dir + "/mesh.secret", 10 * time.Second}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRepoAddressesAreLeftAlone(t *testing.T) {
	for _, repo := range []string{"git@host:org/a.git", "https://host/a", "host:a", "/srv/a"} {
		if c, err := load(t, "repo: "+repo, nil); err != nil || c.Repo != repo || c.Mesh.Enabled() {
			t.Errorf("%s gave %+v, %v", repo, c, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"repo: a\nenvironmxt: b": "unknown key 'environmxt'. Did you mean 'environment'? (file: ",
		"mesh:\n  secretfile: x": "unknown key 'mesh.secretfile'. Did you mean 'secret_file'?",
		"repo: a\nrepo: b":       "repo is set twice, first on line 1",
		"mesh:\n\tbind: x":       "indented with a tab",
		"repo:\u00a0a\nnoop: 1":  "no-break space",
		"```yaml\nrepo: a":       "Markdown fence",
		"interval: often":        `"often" is not a length of time`,
		"interval: 0":            "interval must be at least",
		"noop: maybe":            "neither true nor false",
		"repo: [a]":              "takes one value",
		"just text":              "must hold 'key: value' pairs",
		"repo: a\n---\nrepo: b":  "a second YAML document",
		"repo: caf\xe9":          "not valid UTF-8",
		"certname: ../x":         "may hold only",
		"mesh: {bind: 7946}":     "not ADDRESS:PORT",
		"vault: {token_file: t}": "vault.address must say",
		"vault: {address: a, token_file: t, agent: 1}": "one of token_file",
	} {
		if _, err := load(t, text, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q\n got: %v\nwant: %s", text, err, want)
		}
	}
	if _, err := Load(filepath.Join(t.TempDir(), "none"), nil); err == nil {
		t.Error("a named file may not be missing")
	}
}

func TestManualHasEveryKey(t *testing.T) {
	var manual []byte
	for _, page := range []string{"configuration", "secrets"} {
		text, err := os.ReadFile("../../docs/" + page + ".md")
		if err != nil {
			t.Fatal(err)
		}
		manual = append(manual, text...)
	}
	for key := range strictyaml.Fields(Default()) {
		if !strings.Contains(string(manual), "`"+strings.TrimPrefix(key, "vault.")+"`") {
			t.Errorf("%s is not in the manual", key)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("repo: &a x\nenvironment: *a\nmesh: {join: [a, b], wait: 2d}\n"))
	f.Add([]byte("mesh: &m {join: *m}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := strictyaml.Decode("config.yaml", data, Default()); err != nil && !strings.Contains(err.Error(), "config.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

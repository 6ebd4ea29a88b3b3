// Package conformance holds pullet against real Puppet, case by case. README.md gives the format.
package conformance

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/internal/puppet/pcore"
)

type testCase struct {
	name    string
	options map[string]string
	files   map[string]string
}

func (c *testCase) has(option string) bool {
	_, ok := c.options[option]
	return ok
}

func (c *testCase) node() string { return cmp.Or(c.options["node"], "node1.example.test") }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func suites(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no suite matches %s: %v", pattern, err)
	}
	return paths
}

func readCases(t *testing.T, suite string) []*testCase {
	t.Helper()
	var cases []*testCase
	var c *testCase
	var file string
	for line := range strings.Lines(strings.ReplaceAll(string(read(t, suite)), "\r\n", "\n")) {
		words := strings.Fields(line)
		switch {
		case strings.HasPrefix(line, "=== "):
			file = "manifests/site.pp"
			if filepath.Ext(suite) == ".apply" {
				file = "script.sh"
			}
			c = &testCase{name: words[1], options: map[string]string{}, files: map[string]string{file: ""}}
			for _, option := range words[2:] {
				name, value, _ := strings.Cut(option, "=")
				c.options[name] = value
			}
			cases = append(cases, c)
		case c == nil:
		case len(words) == 3 && line == "-- "+words[1]+" --\n":
			file = words[1]
			c.files[file] = ""
		default:
			c.files[file] += line
		}
	}
	return cases
}

// unpack lays the case out as top/production, with its facts in top/facts.json.
func (c *testCase) unpack(t *testing.T, top string) (dir, facts string) {
	t.Helper()
	dir, facts = filepath.Join(top, "production"), filepath.Join(top, "facts.json")
	check(t, os.MkdirAll(filepath.Join(dir, "modules"), 0o755))
	for name, text := range c.files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	data := read(t, filepath.Join("facts", cmp.Or(c.options["facts"], "debian")+".json"))
	if own, ok := c.files["facts.json"]; ok {
		base, err := pcore.ParseJSON(data)
		check(t, err)
		over, err := pcore.ParseJSON([]byte(own))
		check(t, err)
		merged := base.(*pcore.Hash).Clone()
		for name, value := range over.(*pcore.Hash).All() {
			merged.Set(name, value)
		}
		data = pcore.JSON(merged)
	}
	check(t, os.WriteFile(facts, data, 0o644))
	return dir, facts
}

func wantFile(suite string) string {
	return strings.TrimSuffix(suite, filepath.Ext(suite)) + ".want.json"
}

func readWants(t *testing.T, suite string) map[string]outcome {
	t.Helper()
	var wants map[string]outcome
	check(t, json.Unmarshal(read(t, wantFile(suite)), &wants))
	return wants
}

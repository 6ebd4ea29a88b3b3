//go:build lab

package conformance

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/pullet/internal/labtest"
)

var recordSuite = flag.String("record", "", "write Puppet's outcomes for this `suite`")

func TestApply(t *testing.T) {
	binary := labtest.Binary(t)
	for _, suite := range append(suites(t, "apply/*.apply"), suites(t, "forge/*.apply")...) {
		t.Run(suite, func(t *testing.T) {
			t.Parallel()
			for _, c := range readCases(t, suite) {
				t.Run(c.name, func(t *testing.T) {
					t.Parallel()
					c.judge(t, wantedOutput(t, suite, c), runScript(t, c, binary))
				})
			}
		})
	}
}

func wantedOutput(t *testing.T, suite string, c *testCase) outcome {
	if text, ok := c.files["pullet.want"]; ok {
		return outcome{Output: lines(text)}
	}
	if filepath.Dir(suite) == "forge" {
		return runScript(t, c, "")
	}
	want, ok := readWants(t, suite)[c.name]
	if !ok {
		t.Fatal("the case is not recorded")
	}
	return want
}

func TestForge(t *testing.T) {
	modules := labtest.Modules(t)
	for _, suite := range suites(t, "forge/*.cases") {
		t.Run(filepath.Base(suite), func(t *testing.T) {
			t.Parallel()
			cases := readCases(t, suite)
			checkCompiles(t, cases, puppetCompiles(t, cases), modules)
		})
	}
}

// TestRecord writes a suite's outcomes when asked to. Otherwise it checks that recording still gives what is stored.
func TestRecord(t *testing.T) {
	if *recordSuite == "" {
		const sample = "compile/basics.cases"
		stored := readWants(t, sample)
		for name, fresh := range puppetCompiles(t, readCases(t, sample)) {
			compare(t, stored[name], fresh)
		}
		return
	}
	cases, outcomes := readCases(t, *recordSuite), map[string]outcome{}
	if filepath.Ext(*recordSuite) == ".cases" {
		outcomes = puppetCompiles(t, cases)
	}
	var rows []string
	for _, c := range cases {
		o, compiled := outcomes[c.name]
		if !compiled {
			o = runScript(t, c, "")
		} else if (o.Error != "") != c.has("fails") {
			t.Errorf("%s: its 'fails' option is wrong: Puppet says %q", c.name, o.Error)
		}
		var row bytes.Buffer
		encoder := json.NewEncoder(&row)
		encoder.SetEscapeHTML(false)
		check(t, encoder.Encode(o))
		rows = append(rows, fmt.Sprintf("%q: %s", c.name, bytes.TrimSpace(row.Bytes())))
	}
	check(t, os.WriteFile(wantFile(*recordSuite), []byte("{\n"+strings.Join(rows, ",\n")+"\n}\n"), 0o644))
}

func puppetCompiles(t *testing.T, cases []*testCase) map[string]outcome {
	top := labtest.Dir(t)
	var jobs []map[string]string
	for i, c := range cases {
		home := filepath.Join(top, strconv.Itoa(i))
		dir, facts := c.unpack(t, home)
		job := map[string]string{"dir": dir, "node": c.node(), "facts": facts, "out": home + "/out.json", "modulepath": top + "/no-modules"}
		if c.has("forge") {
			job["modulepath"] = labtest.HostModules
		}
		jobs = append(jobs, job)
	}
	list, err := json.Marshal(jobs)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(top, "jobs.json"), list, 0o644))
	check(t, os.WriteFile(filepath.Join(top, "record.rb"), read(t, "lib/record.rb"), 0o644))
	if result := labtest.Run(t, labtest.Reference, top, "ruby record.rb jobs.json"); result.Code != 0 {
		t.Fatalf("Puppet failed: %s", result.Output)
	}
	outcomes := map[string]outcome{}
	for i, job := range jobs {
		var raw struct {
			Error   string
			Notices []string
			Catalog json.RawMessage
		}
		check(t, json.Unmarshal(bytes.ReplaceAll(read(t, job["out"]), []byte(job["dir"]), []byte("$ENV")), &raw))
		outcomes[cases[i].name] = outcome{Error: raw.Error}
		if raw.Error == "" {
			outcomes[cases[i].name] = summarise(t, raw.Catalog, raw.Notices)
		}
	}
	return outcomes
}

// runScript runs an apply case in a throwaway host: with binary, or with Puppet if that is "".
func runScript(t *testing.T, c *testCase, binary string) outcome {
	top := labtest.Dir(t)
	dir, _ := c.unpack(t, top)
	check(t, os.WriteFile(filepath.Join(top, "apply.sh"), read(t, "lib/apply.sh"), 0o644))
	image, tool, binds := labtest.Reference, "puppet", []string{top}
	if binary != "" {
		tool, binds = binary, append(binds, filepath.Dir(binary))
		if !c.has("ruby") {
			image = labtest.Bare
		}
	}
	script := fmt.Sprintf("bash '%s/apply.sh' '%s' '%s'", top, tool, dir)
	if c.has("ruby") {
		script = "PULLET_WORKER_TYPES=all " + script
	}
	if c.has("forge") {
		script += " forge"
	}
	if c.has("boot") {
		return outcome{Output: lines(labtest.Boot(t, image, filepath.Base(top), 0, binds...).Try(script).Output)}
	}
	return outcome{Output: lines(labtest.Run(t, image, top, script, binds...).Output)}
}

func lines(text string) []string {
	all := []string{}
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(text, "\ufffd"))) {
		all = append(all, strings.TrimSuffix(line, "\n"))
	}
	return all
}

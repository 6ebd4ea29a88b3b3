package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/app/cli"
	"example.com/pullet/internal/labtest"
)

// TestMain lets the test binary stand in for pullet, so that nothing more is built.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_PULLET") != "" {
		os.Exit(cli.Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

func TestCompile(t *testing.T) {
	for _, suite := range suites(t, "compile/*.cases") {
		t.Run(filepath.Base(suite), func(t *testing.T) {
			checkCompiles(t, readCases(t, suite), readWants(t, suite), "")
		})
	}
}

func checkCompiles(t *testing.T, cases []*testCase, wants map[string]outcome, forge string) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			want, ok := wants[c.name]
			if !ok {
				t.Fatal("the case is not recorded")
			}
			c.judge(t, want, compile(t, c, forge))
		})
	}
}

func compile(t *testing.T, c *testCase, forge string) outcome {
	top := t.TempDir()
	dir, facts := c.unpack(t, top)
	if !c.has("forge") {
		forge = filepath.Join(top, "no-modules")
	}
	self, err := os.Executable()
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, self, "compile", dir, "--config", os.DevNull, "--node", c.node(), "--facts", facts,
		"--basemodulepath", forge, "--show-sensitive", "--logdest", "json")
	var stdout, stderr bytes.Buffer
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "RUN_AS_PULLET=1", "TZ=UTC"), &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("%v\n%.2000s", err, &stderr)
	}

	relocate := strings.NewReplacer(dir, "$ENV", forge, labtest.HostModules)
	messages := map[string][]string{}
	for line := range strings.Lines(relocate.Replace(stderr.String())) {
		var entry struct{ Level, Message string }
		check(t, json.Unmarshal([]byte(line), &entry))
		messages[entry.Level] = append(messages[entry.Level], entry.Message)
	}
	if !cmd.ProcessState.Success() {
		return outcome{Error: strings.Join(messages["err"], "\n")}
	}
	return summarise(t, []byte(relocate.Replace(stdout.String())), messages["notice"])
}

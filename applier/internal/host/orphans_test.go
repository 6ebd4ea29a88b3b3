package host

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/labtest"
)

func hostApplying(stateDir, resource string) *Host {
	h := &Host{StateDir: stateDir, Resource: func() string { return resource }}
	h.FindOrphans()
	return h
}

// orphan starts a command as a run would that is then killed.
func orphan(t *testing.T, stateDir string, timeout time.Duration) *exec.Cmd {
	cmd := exec.Command("sleep", "600")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	hostApplying(stateDir, "Exec[a]").Track(cmd.Process.Pid, timeout)
	return cmd
}

func quiet(diag.Level, string) {}

func TestAnOrphanHoldsUpOnlyItsOwnResource(t *testing.T) {
	dir := t.TempDir()
	cmd := orphan(t, dir, NoTimeout)
	if err := hostApplying(dir, "Exec[b]").AwaitOrphans(0, quiet); err != nil {
		t.Error(err)
	}
	if err := hostApplying(dir, "Exec[a]").AwaitOrphans(0, quiet); err == nil || !strings.Contains(err.Error(), "still running") {
		t.Errorf("with the command running, the error is %v", err)
	}
	endIt := func(diag.Level, string) { _ = cmd.Process.Kill() }
	if err := hostApplying(dir, "Exec[a]").AwaitOrphans(time.Minute, endIt); err != nil {
		t.Error(err)
	}
	if left, _ := os.ReadDir(dir + "/" + commandsDir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestAnOrphanIsKilledAtItsTimeout(t *testing.T) {
	dir := t.TempDir()
	cmd := orphan(t, dir, time.Nanosecond)
	if err := hostApplying(dir, "Exec[a]").AwaitOrphans(time.Minute, quiet); err != nil || birthOf(cmd.Process.Pid) != "" {
		t.Errorf("it was not killed: %v", err)
	}
}

func TestAPatientCommandOutlastsItsTimeoutAndIsNeverKilled(t *testing.T) {
	dir := t.TempDir()
	h := hostApplying(dir, "User[a]")
	if _, err := h.Output(t.Context(), Command{Argv: []string{"sleep", "0.05"}, Timeout: time.Nanosecond, Patient: true}); err != nil {
		t.Error(err)
	}

	stopped := make(chan struct{})
	close(stopped)
	h.Stop, h.stopGrace = stopped, time.Nanosecond
	_, err := h.Run(t.Context(), Command{Argv: []string{"sh", "-c", `while [ -d "$0" ]; do sleep 0.05; done`, dir}, Patient: true})
	if !errors.Is(err, errLeftRunning) {
		t.Errorf("after a stop, the error is %v", err)
	}
	if err := hostApplying(dir, "User[a]").AwaitOrphans(0, quiet); err == nil {
		t.Error("the next run does not find it running")
	}
}

func TestAStoredCommandOpens(t *testing.T) {
	labtest.EachOccasionalState(t, func(t *testing.T, stateDir string) {
		// The stored process is long gone, so this one takes its place.
		files, _ := filepath.Glob(filepath.Join(stateDir, commandsDir, "*"))
		if len(files) != 1 {
			t.Fatalf("the stored commands are %v", files)
		}
		stored, err := os.ReadFile(files[0])
		if err != nil {
			t.Fatal(err)
		}
		process := fmt.Appendf(nil, `"pid":%d,"birth":%q`, os.Getpid(), birthOf(os.Getpid()))
		stored = regexp.MustCompile(`"pid":\d+,"birth":"[-0-9a-f]+/\d+"`).ReplaceAllLiteral(stored, process)
		if err := os.WriteFile(files[0], stored, 0o600); err != nil {
			t.Fatal(err)
		}
		found := hostApplying(stateDir, "Exec[a]").orphans
		if len(found) != 1 || found[0].Resource != "Exec[a]" || found[0].Deadline.IsZero() {
			t.Errorf("found %+v", found)
		}
	})
}

func TestTellingLine(t *testing.T) {
	for output, want := range map[string]string{
		"Reading package lists...\nBuilding dependency tree...\nE: Unable to locate package nosuch\n":         "E: Unable to locate package nosuch",
		"Setting up a\ndpkg: error processing package a (--configure):\n x\nE: Sub-process dpkg returned 1\n": "dpkg: error processing package a (--configure):",
		"Last metadata check\nNo match for argument: nosuch\nError: Unable to find a match: nosuch\n":         "No match for argument: nosuch",
		"nginx: [emerg] unknown directive \"x\"\nnginx: configuration file test failed\n":                     "nginx: [emerg] unknown directive \"x\"",
		"Traceback:\n  File \"x\", line 1\nKeyError: 'a'\n":                                                   "KeyError: 'a'",
		"cp: cannot stat 'a': No such file or directory\ndone\n":                                              "cp: cannot stat 'a': No such file or directory",
		"one\r\ntwo\r\n\r\n": "two",
		"":                   "",
	} {
		if got := TellingLine(output); got != want {
			t.Errorf("of %q it picks %q", output, got)
		}
	}
}

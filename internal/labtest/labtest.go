// Package labtest gives tests the throwaway hosts of test/lab/lab. It needs root and
// `lab setup`; where either is missing, the test fails.
package labtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The images that a host can start from.
const (
	Bare      = "bare"      // systemd and cron; no Ruby, no git
	Reference = "reference" // bare, with Puppet, r10k, git and CFEngine
	Server    = "server"    // reference, with Puppet Server and PuppetDB; for trials only
)

// HostModules is where a lab host has the Forge modules.
const HostModules = "/usr/share/puppet/modules"

// Root returns the top folder of the project.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for err == nil && dir != "/" {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	t.Fatal("no go.mod above the working folder")
	return ""
}

// Binary returns a static pullet built from this tree. Its folder can be bound into a host.
func Binary(t testing.TB) string {
	t.Helper()
	root := Root(t)
	// One fixed place lets go build skip the link when nothing has changed.
	path := filepath.Join(root, "dist", "test", "pullet")
	if racing() {
		path = filepath.Join(root, "dist", "race", "pullet")
	}
	built.once.Do(func() { built.err = build(root, path) })
	if built.err != nil {
		t.Fatal(built.err)
	}
	return path
}

var built struct {
	once sync.Once
	err  error
}

// racing reports whether this test runs under the race detector, as pullet then should.
func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func build(root, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX); err != nil { // packages are tested side by side
		return err
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", fmt.Sprintf("-race=%t", racing()), "-o", path, "./cmd/pullet")
	cmd.Dir = root
	if !racing() {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build pullet: %w\n%s", err, out)
	}
	return nil
}

// Modules returns the folder of the lab's Forge modules on this machine.
func Modules(t testing.TB) string {
	t.Helper()
	return strings.TrimSpace(must(t, call(t, "", nil, "modules")))
}

// Vault returns the path of the lab's vault program.
func Vault(t testing.TB) string { return program(t, "vault") }

// Gitea returns the path of the lab's gitea program.
func Gitea(t testing.TB) string { return program(t, "gitea") }

func program(t testing.TB, name string) string {
	t.Helper()
	path := strings.TrimSpace(must(t, call(t, "", nil, name)))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("run 'test/lab/lab setup': %v", err)
	}
	return path
}

// Dir makes a folder that any user of a lab host can enter, and removes it afterwards.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "pullet-test-") // a booted host mounts its own /tmp
	if err = errors.Join(err, os.Chmod(dir, 0o755)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Result is a command's standard output and error, interleaved, and its exit code.
type Result struct {
	Output string
	Code   int
}

// Run runs a bash script in a fresh copy of image, with no init and no network. The host
// sees dir, writable, as its working folder, and each of binds read-only.
func Run(t testing.TB, image, dir, script string, binds ...string) Result {
	t.Helper()
	return call(t, dir, binds, "run", image, "bash", "-c", script)
}

// Host is a booted lab host.
type Host struct {
	Name    string
	Address string // "" if it has only loopback
	t       testing.TB
}

// Boot starts a host with real systemd, and stops it when the test ends. With n
// from 2 to 250 it joins the lab's bridge as 198.18.0.n. It sees binds read-only.
func Boot(t testing.TB, image, name string, n int, binds ...string) *Host {
	t.Helper()
	h := &Host{Name: name, t: t}
	args := []string{"boot", image, name}
	if n != 0 {
		h.Address = fmt.Sprintf("198.18.0.%d", n)
		args = append(args, strconv.Itoa(n))
	}
	must(t, call(t, "", binds, args...))
	t.Cleanup(func() { call(t, "", nil, "stop", name) })
	return h
}

// Try runs a bash script in the host.
func (h *Host) Try(script string) Result {
	h.t.Helper()
	return call(h.t, "", nil, "exec", h.Name, "bash", "-c", script)
}

// Must runs a bash script in the host, and ends the test at its first failing command.
func (h *Host) Must(script string) string {
	h.t.Helper()
	result := h.Try("set -e\n" + script)
	if result.Code != 0 {
		h.t.Fatalf("on %s, exit %d from: %s\n%s", h.Name, result.Code, script, result.Output)
	}
	return result.Output
}

// Await runs a bash script until it succeeds, and ends the test if it has not within limit.
func (h *Host) Await(limit time.Duration, script string) string {
	h.t.Helper()
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); time.Sleep(300 * time.Millisecond) {
		if result := h.Try("set -e\n" + script); result.Code == 0 {
			return result.Output
		}
	}
	return h.Must(script)
}

// Reboot cuts the host's power and boots it again, off the network until Connect.
func (h *Host) Reboot() {
	h.t.Helper()
	must(h.t, call(h.t, "", nil, "reboot", h.Name))
}

// Connect puts a rebooted host back on the lab's bridge.
func (h *Host) Connect() {
	h.t.Helper()
	must(h.t, call(h.t, "", nil, "connect", h.Name, strings.TrimPrefix(h.Address, "198.18.0.")))
}

// Write puts a file on the host.
func (h *Host) Write(path, content string, mode os.FileMode) {
	h.t.Helper()
	must(h.t, call(h.t, "", nil, "exec", h.Name, "bash", "-c",
		`printf %s "$2" | install -D -m "$3" /dev/stdin "$1"`, "-", path, content, fmt.Sprintf("%o", mode)))
}

func call(t testing.TB, dir string, binds []string, args ...string) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(Root(t), "test", "lab", "lab"), args...)
	var out bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &out, &out, 5*time.Second
	cmd.Env = append(os.Environ(), "LAB_BIND="+strings.Join(binds, ":"))
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("lab %s: %v\n%s", args[0], err, &out)
	}
	return Result{out.String(), cmd.ProcessState.ExitCode()}
}

func must(t testing.TB, result Result) string {
	t.Helper()
	if result.Code != 0 {
		t.Fatalf("the lab failed with exit %d:\n%s", result.Code, result.Output)
	}
	return result.Output
}

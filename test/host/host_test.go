// Package host drives the real program as one host: real git, real daemons, and files in a temporary folder.
package host

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/daemon"
	_ "example.com/pullet/internal/app/cli" // so that a change to it ends a cached result
	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/labtest"
)

// host is a config, a state folder, and a control repo behind an HTTP server.
// Its manifests write only under $dir, which they get as a fact.
type host struct {
	*testing.T
	binary, dir string
	repo        *gittest.Repo
	url         string
	gitDown     atomic.Bool
	gitHangs    atomic.Bool
	gitAsked    atomic.Int64
	env         []string
	transcript  bytes.Buffer // of every command
}

func newHost(t *testing.T, settings ...string) *host {
	t.Parallel()
	h := &host{T: t, binary: labtest.Binary(t), dir: t.TempDir()}
	root := t.TempDir()
	h.repo = gittest.New(t, filepath.Join(root, "control"))
	backend := gittest.HTTP(t, root)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.gitAsked.Add(1)
		switch {
		case h.gitHangs.Load():
			_, _ = io.Copy(io.Discard, r.Body) // or the server never notices that the client has gone
			<-r.Context().Done()
		case h.gitDown.Load():
			http.Error(w, "down", http.StatusServiceUnavailable)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	h.url = server.URL + "/control"
	h.configure(settings...)
	return h
}

func (h *host) configure(settings ...string) {
	h.write("config.yaml", fmt.Sprintf("repo: %s\ncertname: one.example.test\nstate_dir: state\nbasemodulepath: none\n%s\n", h.url, strings.Join(settings, "\n")))
}

func (h *host) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *host) path(name string) string { return filepath.Join(h.dir, name) }

func (h *host) write(name, content string) {
	h.Helper()
	h.check(os.WriteFile(h.path(name), []byte(content), 0o700))
}

func (h *host) read(name string) string {
	data, _ := os.ReadFile(h.path(name))
	return string(data)
}

func (h *host) holds(name, want string) {
	h.Helper()
	if got := h.read(name); got != want {
		h.Fatalf("%s holds %q, want %q\n%s", name, got, want, h.read("daemon.log"))
	}
}

func (h *host) site(manifest string, files ...string) string {
	return h.repo.Commit(append(files, "manifests/site.pp", manifest)...)
}

// motd commits a manifest that manages one file.
func (h *host) motd(content string) string {
	return h.site(fmt.Sprintf("file { \"${dir}/motd\": content => '%s' }\n", content))
}

func (h *host) command(args ...string) *exec.Cmd {
	cmd := exec.Command(h.binary, append(args, "--config", h.path("config.yaml"))...)
	cmd.Dir, cmd.Env = h.dir, append([]string{"PATH=" + os.Getenv("PATH"), "FACTER_dir=" + h.dir}, h.env...)
	return cmd
}

// pullet runs a command and checks its exit code, and that its output has each phrase.
func (h *host) pullet(line string, code int, phrases ...string) string {
	h.Helper()
	return h.expect(h.execute(line), code, phrases)
}

// ended is a command that has run.
type ended struct {
	line, out string
	code      int
}

func (h *host) execute(line string) ended {
	cmd := h.command(strings.Fields(line)...)
	out, _ := cmd.CombinedOutput()
	h.transcript.Write(out)
	return ended{line, string(out), cmd.ProcessState.ExitCode()}
}

func (h *host) expect(got ended, code int, phrases []string) string {
	h.Helper()
	if got.code != code {
		h.Fatalf("pullet %s: exit %d, want %d\n%s", got.line, got.code, code, got.out)
	}
	for _, phrase := range phrases {
		if !strings.Contains(got.out, phrase) {
			h.Fatalf("pullet %s: the output lacks %q:\n%s", got.line, phrase, got.out)
		}
	}
	return got.out
}

// runMends edits a managed file, and expects of the `pullet run` that mends it what pullet does.
// A run of the daemon's own, for a peer or as a retry, may get there first: then the file is edited again.
func (h *host) runMends(name string, code int, phrases ...string) {
	h.Helper()
	const tries, changes = 3, 2
	var got ended
	for range tries {
		h.write(name, "edited")
		got = h.execute("run")
		mendedByAnother := got.code == code-changes && h.read(name) != "edited"
		if !mendedByAnother {
			break
		}
	}
	h.expect(got, code, phrases)
}

func (h *host) status() (s daemon.Status) {
	h.Helper()
	out, err := h.command("status", "--json").Output()
	h.check(err)
	h.check(json.Unmarshal(out, &s))
	return s
}

func matches(s daemon.Status, state, applied string, phrases []string) bool {
	for _, phrase := range phrases {
		if !strings.Contains(s.Error+strings.Join(s.Problems, "\n"), phrase) {
			return false
		}
	}
	return s.State == state && s.AppliedCommit == applied
}

// is checks the host's state and commit, and that its error or problems have each phrase.
func (h *host) is(state, applied string, phrases ...string) {
	h.Helper()
	if s := h.status(); !matches(s, state, applied, phrases) {
		h.Fatalf("got %+v\nwant %s on %s with %q", s, state, applied, phrases)
	}
}

// becomes waits for what is checks.
func (h *host) becomes(state, applied string, phrases ...string) {
	h.Helper()
	var s daemon.Status
	if !eventually(func() bool { s = h.status(); return matches(s, state, applied, phrases) }) {
		h.Fatalf("got %+v\nwant %s on %s with %q\n%s", s, state, applied, phrases, h.read("daemon.log"))
	}
}

func (h *host) comesToHold(name, want string) {
	h.Helper()
	eventually(func() bool { return h.read(name) == want })
	h.holds(name, want)
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}

// launch starts a daemon, which logs to daemon.log and is stopped when the test ends.
func (h *host) launch(args ...string) *exec.Cmd {
	h.Helper()
	log, err := os.OpenFile(h.path("daemon.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	h.check(err)
	defer log.Close()
	cmd := h.command(append([]string{"daemon"}, args...)...)
	cmd.Stdout, cmd.Stderr = log, log
	h.check(cmd.Start())
	h.Cleanup(func() { h.stop(cmd) })
	return cmd
}

// daemon launches one, and waits until it answers.
func (h *host) daemon(args ...string) *exec.Cmd {
	h.Helper()
	cmd := h.launch(args...)
	if !eventually(func() bool { return h.status().Daemon }) {
		h.Fatalf("the daemon did not start:\n%s", h.read("daemon.log"))
	}
	return cmd
}

func (h *host) stop(cmd *exec.Cmd) {
	if cmd.ProcessState != nil {
		return
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if err := cmd.Wait(); err != nil {
		h.Errorf("the daemon ended with %v:\n%s", err, h.read("daemon.log"))
	}
}

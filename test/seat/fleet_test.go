package seat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/internal/app/api"
	_ "example.com/pullet/internal/app/cli" // so that a change to it ends a cached result
	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/sys/freeport"
	"example.com/pullet/mesh"
)

// fleet is some daemons that follow one repo. Its manifests write only under $dir, which is each host's own folder.
type fleet struct {
	*testing.T
	binary, dir string
	repo        *gittest.Repo
	url         string
	gitDown     atomic.Bool
	hosts       []*host
}

type host struct {
	*fleet
	name, address string
	binary        string
	daemon        *exec.Cmd
}

func newFleet(t *testing.T) *fleet {
	t.Parallel()
	f := &fleet{T: t, binary: labtest.Binary(t), dir: t.TempDir()}
	root := t.TempDir()
	f.repo = gittest.New(t, filepath.Join(root, "control"))
	backend := gittest.HTTP(t, root)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.gitDown.Load() {
			http.Error(w, "down", http.StatusNotFound)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL + "/control"
	return f
}

func (f *fleet) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// add configures a host. The first founds the mesh, and so has the operator's key.
func (f *fleet) add(name string, settings ...string) *host {
	f.Helper()
	address, err := freeport.Address()
	f.check(err)
	h := &host{fleet: f, name: name, address: address, binary: f.binary}
	f.hosts = append(f.hosts, h)
	f.check(os.MkdirAll(h.path(""), 0o700))
	h.write("config.yaml", fmt.Sprintf("certname: %s\nstate_dir: state\nbasemodulepath: none\npoll: 1h\ninterval: 1h\nshow_diff: true\n%s\n", name, strings.Join(settings, "\n")))
	if len(f.hosts) == 1 {
		h.pullet(0, "mesh", "init")
	}
	return h
}

// start runs daemons for these names, and waits until the first sees them all ok.
func (f *fleet) start(names ...string) []*host {
	f.Helper()
	for _, name := range names {
		f.add(name).launch()
	}
	f.awaitAll(mesh.OK)
	return f.hosts
}

func (f *fleet) operatorKey() string { return f.hosts[0].path("state/mesh/operator.key") }

func (h *host) path(name string) string { return filepath.Join(h.dir, h.name, name) }

func (h *host) write(name, content string) {
	h.Helper()
	h.check(os.WriteFile(h.path(name), []byte(content), 0o600))
}

func (h *host) read(name string) string {
	data, _ := os.ReadFile(h.path(name))
	return string(data)
}

func (h *host) command(args ...string) *exec.Cmd {
	cmd := exec.Command(h.binary, append(args, "--config", h.path("config.yaml"))...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "SUDO_USER=tester", "FACTER_dir=" + h.path(""), "FACTER_rack=rack-of-" + h.name,
		"PULLET_MESH_BIND=" + h.address, "PULLET_MESH_JOIN=" + h.hosts[0].address, "PULLET_MESH_SECRET_FILE=" + filepath.Join(h.dir, "secret"),
	}
	if !strings.Contains(h.read("config.yaml"), "observer") {
		cmd.Env = append(cmd.Env, "PULLET_REPO="+h.url)
	}
	return cmd
}

// output is what a command printed.
type output struct {
	*testing.T
	stdout, stderr string
}

// pullet runs a command, and checks its exit code.
func (h *host) pullet(code int, args ...string) output {
	h.Helper()
	var stdout, stderr bytes.Buffer
	cmd := h.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run() // the exit code tells
	if got := cmd.ProcessState.ExitCode(); got != code {
		h.Fatalf("on %s, pullet %q: exit %d, want %d\n%s%s", h.name, args, got, code, &stdout, &stderr)
	}
	return output{h.T, stdout.String(), stderr.String()}
}

func (o output) has(phrases ...string) output {
	o.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(o.stdout+o.stderr, phrase) {
			o.Fatalf("the output lacks %q:\n%s%s", phrase, o.stdout, o.stderr)
		}
	}
	return o
}

func (o output) lacks(phrases ...string) output {
	o.Helper()
	for _, phrase := range phrases {
		if strings.Contains(o.stdout+o.stderr, phrase) {
			o.Fatalf("the output has %q:\n%s%s", phrase, o.stdout, o.stderr)
		}
	}
	return o
}

func (o output) decode(into any) {
	o.Helper()
	if err := json.Unmarshal([]byte(o.stdout), into); err != nil {
		o.Fatalf("%v:\n%s", err, o.stdout)
	}
}

func (h *host) launch() *host {
	h.Helper()
	log, err := os.OpenFile(h.path("daemon.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	h.check(err)
	defer log.Close()
	h.daemon = h.command("daemon")
	h.daemon.Stdout, h.daemon.Stderr = log, log
	h.check(h.daemon.Start())
	h.Cleanup(func() { h.stop(syscall.SIGKILL) })
	// A command that came before the daemon would join the mesh by itself, on the daemon's port.
	h.await(h.name+" listens", func() bool {
		conn, err := net.Dial("tcp", h.address)
		return err == nil && conn.Close() == nil
	})
	return h
}

func (h *host) stop(signal syscall.Signal) {
	if h.daemon != nil {
		_ = h.daemon.Process.Signal(signal)
		_ = h.daemon.Wait()
		h.daemon = nil
	}
}

func (f *fleet) await(what string, done func() bool) {
	f.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			for _, h := range f.hosts {
				f.Logf("%s's log:\n%s", h.name, h.read("daemon.log"))
			}
			f.Fatalf("it never came about that %s", what)
		}
	}
}

// rows is the fleet as the first host sees it.
func (f *fleet) rows() []mesh.Host {
	var survey api.Survey
	out, _ := f.hosts[0].command("fleet", "--json").Output()
	_ = json.Unmarshal(out, &survey) // it is empty until the host can tell
	return survey.Hosts
}

func (f *fleet) awaitState(h *host, state string) {
	f.Helper()
	f.await(h.name+" is "+state, func() bool {
		return slices.ContainsFunc(f.rows(), func(row mesh.Host) bool { return row.Name == h.name && row.State == state })
	})
}

// awaitAll waits until every running daemon is in a state, and knows of all the others.
func (f *fleet) awaitAll(state string) {
	f.Helper()
	for _, h := range f.hosts {
		if h.daemon != nil {
			f.awaitState(h, state)
		}
	}
	for _, h := range f.hosts {
		f.await(h.name+" is in touch with all", func() bool {
			var survey api.Survey
			if h.daemon == nil {
				return true
			}
			out, _ := h.command("fleet", "--json").Output()
			return json.Unmarshal(out, &survey) == nil && survey.Mesh.Warm && survey.Mesh.Members >= f.running()
		})
	}
}

func (f *fleet) running() (count int) {
	for _, h := range f.hosts {
		if h.daemon != nil {
			count++
		}
	}
	return count
}

// deploy commits a manifest, and waits until every running daemon has applied it.
func (f *fleet) deploy(manifest string, files ...string) string {
	f.Helper()
	commit := f.repo.Commit(append(files, "manifests/site.pp", manifest)...)
	for _, h := range f.hosts {
		if h.daemon != nil {
			_ = h.command("run").Run() // the fleet tells how it went
			f.await(h.name+" has the commit", func() bool {
				return slices.ContainsFunc(f.rows(), func(row mesh.Host) bool { return row.Name == h.name && row.AppliedCommit == commit })
			})
		}
	}
	return commit
}

package host

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/sys/freeport"
)

func TestDaemonFollowsGit(t *testing.T) {
	h := newHost(t, "poll: 200ms", "git: {timeout: 5s}")
	first := h.motd("one")
	h.daemon()
	h.becomes("ok", first)
	h.pullet("daemon", 1, "another daemon")

	second := h.motd("two")
	h.becomes("ok", second)
	h.site(duplicate)
	h.becomes("stale", second, "line: 3")
	h.runMends("motd", 10, "Duplicate declaration", "content changed")
	h.pullet("run --strict off", 1, "a daemon is running")

	third := h.motd("three")
	h.becomes("ok", third)
	h.gitHangs.Store(true)
	h.becomes("stale", third, "no answer for 5s")
	h.gitHangs.Store(false)
	h.becomes("ok", third)
}

func TestDaemonNoticesAModuleMove(t *testing.T) {
	h := newHost(t, "poll: 200ms")
	h.repo.Git("checkout", "-b", "module")
	h.repo.Commit("files/text", "one")
	h.repo.Git("checkout", "--orphan", "production")
	h.site(`file { "${dir}/motd": source => 'puppet:///modules/m/text' }`, "Puppetfile", "mod 'm', git: '"+h.url+"', branch: 'module'")
	h.daemon()
	h.comesToHold("motd", "one")
	h.repo.Git("checkout", "module")
	h.repo.Commit("files/text", "two")
	h.comesToHold("motd", "two")
}

func TestDaemonEnforcesFromMemory(t *testing.T) {
	h := newHost(t, "interval: 300ms")
	h.write("input", "one")
	commit := h.site(`file { "${dir}/motd": content => file("${dir}/input") }`)
	h.daemon()
	h.becomes("ok", commit)
	h.check(os.Remove(h.path("input")))
	h.becomes("stale", commit, "input")
	h.write("motd", "edited")
	h.comesToHold("motd", "one")
	h.write("input", "two")
	h.comesToHold("motd", "two")
	h.becomes("ok", commit)
}

func TestDaemonBootsWithoutGit(t *testing.T) {
	h := newHost(t)
	commit := h.motd("one")
	h.pullet("run", 2)
	h.write("motd", "edited")
	h.gitDown.Store(true)
	h.daemon()
	h.comesToHold("motd", "one")
	h.becomes("stale", commit)
}

func TestHoldsSurviveRestartsAndExpire(t *testing.T) {
	h := newHost(t)
	old, tip := h.motd("old"), h.motd("tip")
	first := h.daemon()
	h.becomes("ok", tip)
	h.pullet("pin "+old, 0)
	h.becomes("ok", old)
	h.pullet("pause --reason work", 0)
	h.stop(first)
	h.write("motd", "by hand")
	h.daemon()
	h.is("paused", old)
	h.holds("motd", "by hand")
	h.pullet("pause --reason work --for 1s", 0)
	h.comesToHold("motd", "old")
	h.pullet("pin "+old+" --for 1s", 0)
	h.becomes("ok", tip)
}

func TestReload(t *testing.T) {
	h := newHost(t)
	first := h.motd("production")
	h.repo.Git("checkout", "-b", "staging")
	second := h.motd("staging")
	running := h.daemon()
	h.becomes("ok", first)
	good := h.read("config.yaml")
	h.configure("environmemt: staging")
	h.check(running.Process.Signal(syscall.SIGHUP))
	if !eventually(func() bool { return strings.Contains(h.read("daemon.log"), "Did you mean 'environment'?") }) {
		t.Fatal(h.read("daemon.log"))
	}
	h.write("config.yaml", good+"environment: staging\n")
	h.is("ok", first, "the old ones stay")
	h.check(running.Process.Signal(syscall.SIGHUP))
	h.becomes("ok", second)
}

func TestStopFinishesTheCurrentResource(t *testing.T) {
	h := newHost(t)
	commit := h.site(`exec { 'slow': command => 'echo begun >slow; until [ -e go ]; do sleep 0.05; done; echo ended >slow', provider => shell, cwd => $dir }
		-> file { "${dir}/motd": content => 'later' }`)
	running := h.daemon()
	h.comesToHold("slow", "begun\n")
	h.check(running.Process.Signal(syscall.SIGTERM))
	time.Sleep(500 * time.Millisecond) // for the signal to arrive
	h.write("go", "")
	h.check(running.Wait())
	h.holds("slow", "ended\n")
	h.holds("motd", "")
	h.is("stale", commit, "stopped before it had finished")
}

func TestNotifyAndWatchdog(t *testing.T) {
	h := newHost(t)
	socket, err := net.ListenPacket("unixgram", "@"+h.dir[len(h.dir)-24:])
	h.check(err)
	defer socket.Close()
	h.env = []string{"NOTIFY_SOCKET=" + socket.LocalAddr().String(), "WATCHDOG_USEC=300000"}
	h.site(`exec { 'env': command => 'echo "[$NOTIFY_SOCKET]" >seen', provider => shell, cwd => $dir }`)
	h.daemon()
	h.check(socket.SetDeadline(time.Now().Add(time.Minute)))
	for heard := ""; !strings.Contains(heard, "READY=1") || !strings.Contains(heard, "STATUS=ok") || strings.Count(heard, "WATCHDOG=1") < 2; {
		message := make([]byte, 1024)
		n, _, err := socket.ReadFrom(message)
		h.check(err)
		heard += string(message[:n])
	}
	h.holds("seen", "[]\n")
}

func (h *host) freeAddress() string {
	address, err := freeport.Address()
	h.check(err)
	return address
}

func (h *host) get(url string) (int, string) {
	h.Helper()
	response, err := http.Get(url)
	h.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	h.check(err)
	return response.StatusCode, string(body)
}

func TestMetrics(t *testing.T) {
	h := newHost(t)
	address := h.freeAddress()
	h.configure("metrics: {address: '" + address + "'}")
	commit := h.motd("one")
	h.daemon()
	expect := func(code int, lines ...string) {
		t.Helper()
		if got, body := h.get("http://" + address + "/healthz"); got != code {
			t.Errorf("health is %d, want %d: %s", got, code, body)
		}
		_, metrics := h.get("http://" + address + "/metrics")
		for _, line := range lines {
			if !strings.Contains(metrics, line) {
				t.Errorf("the metrics lack %s:\n%s", line, metrics)
			}
		}
	}
	h.becomes("ok", commit)
	expect(200, `pullet_state{state="ok"} 1`, `pullet_last_run_resources{outcome="changed"} 1`, `applied_commit="`+commit)
	h.site(duplicate)
	h.pullet("run", 8)
	expect(503, `pullet_state{state="ok"} 0`, `pullet_state{state="stale"} 1`, `pullet_runs_total{state="stale"} 1`)
	h.pullet("pause --reason work", 0)
	expect(503, `pullet_state{state="paused"} 1`)
}

func TestDemo(t *testing.T) {
	t.Parallel()
	runDemo(t, t.TempDir(), "from a local file")
}

func runDemo(t *testing.T, path, origin string) {
	temp, home := t.TempDir(), t.TempDir()
	cmd := exec.Command(labtest.Binary(t), "demo")
	cmd.Env = []string{"PATH=" + path, "TMPDIR=" + temp, "HOME=" + home, "VAULT_ADDR=http://127.0.0.1:1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, phrase := range []string{"server web2 web2.example.test:8080", origin, "Good morning from web2", "A hand edit is undone", "web2/index.html, ", "web1.example.test failed on it", "Duplicate declaration", "stale"} {
		if !strings.Contains(string(out), phrase) {
			t.Errorf("the demo lacks %q:\n%s", phrase, out)
		}
	}
	for _, dir := range []string{temp, home} {
		if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) > 0 {
			t.Errorf("it left %v", left)
		}
	}
}

package host

import (
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

// slow is a resource that says when it has begun, and waits to be let go.
const slow = `exec { 'slow': provider => shell, creates => "${dir}/go", timeout => 90,
  command => "echo yes >${dir}/begun; while [ -d ${dir} ] && [ ! -e ${dir}/go ]; do sleep 0.1; done" }`

func TestAKilledRunIsStale(t *testing.T) {
	h := newHost(t)
	first := h.motd("one")
	h.pullet("run", 2)
	second := h.site(slow)
	cmd := h.command("run")
	h.check(cmd.Start())
	h.comesToHold("begun", "yes\n")
	h.check(cmd.Process.Kill())
	_ = cmd.Wait()
	h.write("go", "")
	h.is("stale", first, "has not finished")
	h.pullet("run", 0)
	h.is("ok", second)
}

func TestAPinIsStaleUntilItIsFollowed(t *testing.T) {
	h := newHost(t)
	old, tip := h.motd("old"), h.motd("tip")
	h.pullet("run", 2)
	h.pullet("pin "+old, 0)
	h.is("stale", tip, "the pin")
	h.pullet("run", 2)
	h.is("ok", old)

	h.pullet("run --environment production", 2)
	h.holds("motd", "tip")
	h.is("ok", old)

	h.pullet("unpin", 0)
	h.is("stale", old, "the end of the pin")
	h.pullet("run --environment production", 0)
	h.is("ok", tip)
}

func TestAPinThatEndsDuringARun(t *testing.T) {
	h := newHost(t)
	old, tip := h.site(slow), h.motd("tip")
	h.pullet("pin "+old+" --for 5s", 0)
	h.daemon()
	eventually(func() bool { return h.status().Pin == nil })
	h.write("go", "")
	h.becomes("ok", tip)
}

func TestARunThatCannotJoinTheMeshHasFailed(t *testing.T) {
	h := newHost(t)
	commit := h.motd("one")
	h.pullet("run", 2)
	h.configure("mesh: {bind: '127.0.0.1:0', advertise: '127.0.0.1:port'}")
	h.pullet("run", 1, "mesh.advertise")
	h.is("failed", commit, "mesh.advertise")
}

func TestAnotherEnvironmentKeepsOwedRefreshes(t *testing.T) {
	h := newHost(t)
	h.site(`file { "${dir}/conf": content => 'x' }
		~> exec { 'restart': command => "/bin/sh -c 'echo yes >${dir}/restarted'", refreshonly => true }
		exec { 'gate': command => "/bin/sh -c 'test -e ${dir}/open'", before => Exec['restart'] }`)
	h.pullet("run", 6)
	h.repo.Git("checkout", "-b", "feature")
	h.motd("feature")
	h.pullet("run --environment feature", 2)
	h.write("open", "")
	h.pullet("run", 2)
	h.holds("restarted", "yes\n")
}

func TestNoopReachesTheDaemon(t *testing.T) {
	h := newHost(t)
	commit := h.motd("one")
	h.daemon()
	h.becomes("ok", commit)
	h.write("motd", "by hand")
	h.env = []string{"PULLET_NOOP=true"}
	h.pullet("run", 0, "1 would change")
	h.holds("motd", "by hand")
}

func TestReloadOntoATakenPort(t *testing.T) {
	h := newHost(t)
	commit := h.motd("one")
	running := h.daemon()
	h.becomes("ok", commit)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	h.check(err)
	defer taken.Close()
	h.configure("metrics: {address: '" + taken.Addr().String() + "'}")
	h.check(running.Process.Signal(syscall.SIGHUP))
	h.becomes("ok", commit, "the old ones stay", "metrics.address")
}

func TestAClassifierBesideTheConfig(t *testing.T) {
	h := newHost(t, "external_nodes: ./enc")
	h.motd("one")
	h.write("enc", "#!/bin/sh\necho 'classes: []'\n")
	cmd := h.command("run")
	cmd.Dir = os.TempDir()
	if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "1 changed; ok") {
		t.Errorf("%s", out)
	}
}

func TestAFailingClassifierIsNotRunAtEachPoll(t *testing.T) {
	h := newHost(t, "external_nodes: ./enc", "poll: 100ms")
	h.motd("one")
	h.write("enc", "#!/bin/sh\necho >>'"+h.path("asked")+"'; echo down >&2; exit 1\n")
	h.daemon()
	h.becomes("failed", "", "down")
	if before := h.gitAsked.Load(); !eventually(func() bool { return h.gitAsked.Load() > before+10 }) {
		t.Fatal("the daemon does not poll")
	}
	if runs := len(h.read("asked")); runs > 3 { // the start, the commit, and at worst a retry
		t.Errorf("the classifier ran %d times", runs)
	}
}

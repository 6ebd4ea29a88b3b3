package host

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
)

// withModule has the control repo follow a branch of itself as module m.
func (h *host) withModule(manifest string) {
	h.repo.Git("checkout", "-b", "module")
	h.repo.Commit("manifests/init.pp", manifest)
	h.repo.Git("checkout", "--orphan", "production")
	h.repo.Git("rm", "-rf", "manifests")
}

func (h *host) puppetfile() string { return "mod 'm', git: '" + h.url + "', branch: 'module'" }

func (h *host) moveModule(manifest string) string {
	h.repo.Git("checkout", "module")
	defer h.repo.Git("checkout", "production")
	return h.repo.Commit("manifests/init.pp", manifest)
}

func moduleWith(content string) string {
	return fmt.Sprintf(`class m { file { "${dir}/motd": content => '%s' } }`, content)
}

func (h *host) killDuringSlow() {
	h.Helper()
	cmd := h.command("run")
	h.check(cmd.Start())
	h.comesToHold("begun", "yes\n")
	h.check(cmd.Process.Kill())
	_ = cmd.Wait()
	h.write("go", "")
}

func TestAKilledRunOfAMovedModuleIsStale(t *testing.T) {
	h := newHost(t)
	h.withModule(moduleWith("one"))
	commit := h.site("include m", "Puppetfile", h.puppetfile())
	h.pullet("run", 2)
	h.moveModule("class m { " + slow + " }")
	h.killDuringSlow()
	h.is("stale", commit, "has not finished")
	if s := h.status(); s.WantedRelease == s.AppliedRelease {
		t.Errorf("it wants %s, which it has", s.WantedRelease)
	}
}

func TestAKilledRunOfTheSameReleaseIsStale(t *testing.T) {
	h := newHost(t)
	commit := h.site(slow)
	h.write("go", "")
	h.pullet("run", 0)
	h.check(os.Remove(h.path("go")))
	h.killDuringSlow()
	h.is("stale", commit, "has not finished")
	h.pullet("run", 0)
	h.is("ok", commit)
}

func TestAHostStuckOnANewCommitIsStale(t *testing.T) {
	h := newHost(t)
	address := h.freeAddress()
	h.configure("poll: 200ms", "metrics: {address: '"+address+"'}")
	first := h.motd("one")
	h.daemon()
	h.becomes("ok", first)
	second := h.site(slow)
	h.comesToHold("begun", "yes\n")
	h.is("stale", first, "has not finished")
	if code, body := h.get("http://" + address + "/healthz"); code != http.StatusServiceUnavailable || !strings.Contains(body, second) {
		t.Errorf("health is %d: %s", code, body)
	}
	h.write("go", "")
	h.becomes("ok", second)
}

func TestACommitBehindAStuckRunMakesTheHostStale(t *testing.T) {
	h := newHost(t, "poll: 200ms", "interval: 1s")
	first := h.site(slow)
	h.write("go", "")
	h.daemon()
	h.becomes("ok", first)
	h.check(os.Remove(h.path("go")))
	h.comesToHold("begun", "yes\n")
	second := h.motd("two")
	h.becomes("stale", first, "the branch has moved")
	h.write("go", "")
	h.becomes("ok", second)
}

// gate holds a compile until it is let go.
const gate = `$waited = generate('/bin/sh', '-c', "echo yes >${dir}/begun; while [ -d ${dir} ] && [ ! -e ${dir}/go ]; do sleep 0.1; done")`

func TestAPauseStopsARunThatHasNotBegunToApply(t *testing.T) {
	h := newHost(t, "poll: 200ms")
	first := h.motd("one")
	h.daemon()
	h.becomes("ok", first)
	second := h.site(gate + "\n" + `file { "${dir}/motd": content => 'two' }`)
	h.comesToHold("begun", "yes\n")
	h.pullet("pause --reason mending", 0)
	h.write("motd", "by hand")
	h.write("go", "")
	if !eventually(func() bool { return !h.status().Running }) {
		t.Fatal("the run does not end")
	}
	h.holds("motd", "by hand")
	h.pullet("resume", 0)
	h.becomes("ok", second)
}

func TestAPinStopsARunThatHasNotBegunToApply(t *testing.T) {
	h := newHost(t, "poll: 200ms")
	first := h.motd("one")
	h.daemon()
	h.becomes("ok", first)
	h.site(gate + "\n" + `file { "${dir}/unwanted": content => 'x' }`)
	h.comesToHold("begun", "yes\n")
	h.pullet("pin "+first, 0)
	h.write("go", "")
	h.pullet("run", 0)
	h.is("ok", first)
	h.holds("unwanted", "")
}

func TestAPinNamesARelease(t *testing.T) {
	h := newHost(t)
	h.withModule(moduleWith("one"))
	commit := h.site("include m", "Puppetfile", h.puppetfile())
	h.pullet("run", 2)
	first := h.status().AppliedRelease
	h.moveModule(moduleWith("two"))
	h.pullet("run", 2)
	short := commit[:8] + first[len(commit):len(commit)+7]
	h.pullet("history", 0, short)

	h.pullet("pin "+commit, 0)
	h.moveModule(moduleWith("three"))
	h.pullet("run", 0)
	h.gitDown.Store(true)
	h.pullet("pin "+short, 0, short)
	h.pullet("run", 2)
	h.holds("motd", "one")
	h.is("ok", commit)
	h.pullet("pin "+commit+"+0000000", 1, "no release")
}

func TestAReleaseThatKillsTheProcessIsRemembered(t *testing.T) {
	// SIGABRT ends the program as a want of memory or stack does, with the runtime's trace.
	for signal, deaths := range map[string]int{"ABRT": 1, "KILL": 2} {
		t.Run(signal, func(t *testing.T) {
			h := newHost(t)
			first := h.motd("good")
			h.pullet("run", 2)
			h.site(`$x = generate('/bin/sh', '-c', 'kill -` + signal + ` $PPID; sleep 5')`)
			for range deaths {
				if err := h.launch().Wait(); err == nil {
					t.Fatal("the daemon lived")
				}
				h.is("stale", first, "has not finished")
			}
			h.write("motd", "drift")
			h.configure("poll: 200ms")
			h.daemon()
			h.comesToHold("motd", "good")
			h.becomes("stale", first, "release", "pullet")
			h.becomes("ok", h.motd("mended"))
		})
	}
}

func TestAClosedOutputEndsNoRun(t *testing.T) {
	h := newHost(t)
	h.site(slow + ` -> file { "${dir}/first": content => 'x' } -> file { "${dir}/second": content => 'x' }`)
	cmd := h.command("run")
	out, err := cmd.StdoutPipe()
	h.check(err)
	h.check(cmd.Start())
	_, _ = bufio.NewReader(out).ReadString('\n')
	h.comesToHold("begun", "yes\n")
	h.check(out.Close())
	h.write("go", "")
	_ = cmd.Wait()
	h.holds("second", "x")
}

func TestAReloadKeepsTheDoorsOpenAndTheLastCatalog(t *testing.T) {
	h := newHost(t)
	address := h.freeAddress()
	h.configure("metrics: {address: '" + address + "'}")
	h.write("input", "one")
	h.write("go", "")
	commit := h.site(slow + "\n" + `file { "${dir}/motd": content => file("${dir}/input") }`)
	running := h.daemon()
	h.becomes("ok", commit)

	h.check(os.Remove(h.path("go")))
	client := h.command("run")
	h.check(client.Start())
	h.comesToHold("begun", "yes\n")
	h.check(os.Remove(h.path("input"))) // so that only the catalog in memory is left
	h.check(running.Process.Signal(syscall.SIGHUP))
	if !eventually(func() bool { return strings.Contains(h.read("daemon.log"), "Reloading") }) {
		t.Fatal(h.read("daemon.log"))
	}
	if code, _ := h.get("http://" + address + "/healthz"); code != http.StatusOK || !h.status().Daemon {
		t.Errorf("during the reload, health is %d and the status %+v", code, h.status())
	}
	h.write("go", "")
	_ = client.Wait()
	h.becomes("stale", commit, "input")
	h.runMends("motd", 10, "enforcing the last catalog")
	h.holds("motd", "one")
}

func TestAFailureKeepsItsCause(t *testing.T) {
	h := newHost(t)
	h.site(`exec { 'install': provider => shell, command => 'printf "Reading lists...\nE: Unable to \033[2Jlocate package nope\n"; exit 100' }`)
	h.repo.Git("commit", "--amend", "--author", "Release Bot <bot@example.test>", "-m", "Install nope\n\nAnd more.")
	for range 2 {
		h.pullet("run", 4)
	}
	h.pullet("report", 0, "Reading lists...", "locate package nope")
	h.pullet("fleet", 0, "E: Unable to")
	h.pullet("history", 0, "2 failed runs", "Install nope (Release Bot)")
	if text := h.transcript.String(); strings.Contains(text, "quiet") || strings.Contains(text, "\x1b") {
		t.Errorf("%q", text)
	}
}

func TestSecretsStayHiddenWhenQuotedOrCut(t *testing.T) {
	h := newHost(t)
	h.pullet("eyaml createkeys", 0)
	data := h.pullet(`eyaml encrypt --label quoted --string LEAKaT7#$x9-Lm`, 0) +
		h.pullet("eyaml encrypt --label long --string LEAK-0123456789-0123456789-0123456789-token", 0)
	hiera := fmt.Sprintf("version: 5\nhierarchy:\n- {name: s, path: s.eyaml, lookup_key: eyaml_lookup_key, options: {pkcs7_private_key: %s, pkcs7_public_key: %s}}",
		h.path("keys/private_key.pkcs7.pem"), h.path("keys/public_key.pkcs7.pem"))
	h.site(`exec { 'login': command => ['/bin/false', '--password', lookup('quoted')] }`, "data/s.eyaml", data, "hiera.yaml", hiera)
	h.pullet("run", 4, "[redacted]")
	h.site(`$text = lookup('long') notice(inline_template('<%= JSON.parse(@text) %>'))`)
	h.pullet("run", 12, "unexpected")
	h.pullet("report --json", 0)
	h.pullet("status --json", 0)
	if text := h.transcript.String(); strings.Contains(text, "LEAK") {
		t.Error(text)
	}
}

func TestAHostWithNoDaemonIsBehindItsPeers(t *testing.T) {
	h := newHost(t)
	h.enrol("one.example.test", h)
	first := h.motd("one")
	h.daemon()
	h.becomes("ok", first)
	timer := h.peer()
	timer.enrol("timer.example.test", h, "interval: 1h")
	timer.pullet("run", 2)
	timer.is("ok", first)

	second := h.motd("two")
	h.becomes("ok", second)
	timer.becomes("stale", first, "its peers have seen "+second[:8])
	if !eventually(func() bool { return strings.Contains(h.pullet("fleet", 0), "1 ok, 1 stale") }) {
		t.Error(h.pullet("fleet", 0))
	}
	timer.pullet("run", 2)
	timer.is("ok", second)
}

func TestAHostDoesNotSlipOutOfItsMesh(t *testing.T) {
	h := newHost(t)
	h.enrol("one.example.test", h)
	commit := h.site(`if $trusted['hostname'] == 'one' {
		file { "${dir}/backends": ensure => directory, recurse => true, purge => true }
		File <<| |>>
	} else {
		@@file { '`+h.path("backends/two")+`': content => 'up' }
	}`, "pullet.yaml", "collect: { File: allow }")
	running := h.daemon()
	two := h.peer()
	two.enrol("two.example.test", h)
	two.pullet("run", 0)
	h.comesToHold("backends/two", "up")
	h.stop(running)

	h.configure()
	h.check(os.Remove(h.path("mesh.secret")))
	h.pullet("run", 8, "has been in a mesh")
	h.holds("backends/two", "up")
	h.is("stale", commit, "to leave the mesh")
	h.check(os.RemoveAll(h.path("state/mesh")))
	h.pullet("run", 2)
}

func TestUnpublishedExportsAreNotOK(t *testing.T) {
	h := newHost(t, "mesh: {bind: '127.0.0.1:0'}")
	h.pullet("mesh init", 0)
	commit := h.site(`@@notify { 'large': message => Integer[1, 21].reduce('x') |$s, $i| { "${s}${s}" } }`)
	h.pullet("run", 8)
	h.is("stale", commit, "the mesh carries")
}

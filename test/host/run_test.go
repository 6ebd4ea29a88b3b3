package host

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/gittest"
)

const duplicate = "class a {}\nclass { 'a': }\nclass { 'a': }\n"

func TestExitCodesAndStaleness(t *testing.T) {
	h := newHost(t)
	h.is("stale", "", "no run has finished")
	h.site(duplicate)
	h.pullet("run", 1, "Duplicate declaration")
	h.is("failed", "", "line: 3")

	good := h.motd("one")
	h.pullet("run", 2)
	h.pullet("run", 0)
	h.is("ok", good)

	broken := h.site(duplicate)
	h.pullet("run", 8, "enforcing the last good commit")
	h.write("motd", "edited")
	h.pullet("run", 10)
	h.holds("motd", "one")
	h.is("stale", good, "manifests/site.pp, line: 3")
	if got := h.status().WantedCommit; got != broken {
		t.Errorf("it wants %s, not %s", got, broken)
	}
	h.site("notify { 'a': before => Notify['b'] }\nnotify { 'b': before => Notify['a'] }\n")
	h.pullet("run", 8, "dependency cycle")

	failing := h.site(`file { "${dir}/no/such/folder": content => '' }`)
	h.pullet("run", 4)
	h.is("failed", failing, "no/such/folder", "line: 1")
	h.gitDown.Store(true)
	h.pullet("run", 12)
	h.is("failed", failing, "503", "no/such/folder")
	h.gitDown.Store(false)

	good = h.motd("two")
	h.pullet("run", 2)
	h.repo.Git("branch", "-m", "main")
	h.pullet("run", 8, "no branch 'production'")
	h.is("stale", good)
}

func TestSuccessDoesNotStandForEver(t *testing.T) {
	h := newHost(t)
	commit := h.motd("one")
	h.pullet("run", 2)
	saved := h.read("state/state.json")
	for shift, phrase := range map[time.Duration]string{-time.Hour: "no run has finished for 1h", time.Hour: "the clock went back"} {
		var state map[string]any
		h.check(json.Unmarshal([]byte(saved), &state))
		state["last_run"].(map[string]any)["started"] = time.Now().Add(shift - 30*time.Second)
		text, err := json.Marshal(state)
		h.check(err)
		h.write("state/state.json", string(text))
		h.is("stale", commit, phrase)
	}
	h.write("state/state.json", saved[:len(saved)/2])
	h.pullet("run", 0, "Setting the state aside")
	h.is("ok", commit)
}

func TestRunNeedsNoConfigFile(t *testing.T) {
	h := newHost(t)
	h.site(`file { "${dir}/motd": content => "${environment} ${settings::environmentpath}" }`)
	h.repo.Git("branch", "-m", "try/main")
	for _, want := range []int{2, 0} { // the code's path is the same on the next commit
		cmd := exec.Command(h.binary, "run", "--repo", h.repo.Dir, "--environment", "try/main", "--state-dir", h.path("state"))
		cmd.Env = []string{"FACTER_dir=" + h.dir}
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
			t.Fatalf("%v, want exit %d\n%s", cmd.ProcessState, want, out)
		}
		h.repo.Commit("README", "more")
	}
	h.holds("motd", "try_main "+h.path("state/code/environments"))
}

func TestOneOffRunsLeaveTheStatusAlone(t *testing.T) {
	h := newHost(t)
	first := h.motd("one")
	h.pullet("run", 2)
	before := h.status().LastRun.ID
	h.site(`file { "${dir}/motd": content => 'two' } file { "${dir}/tagged": content => 'x', tag => 'only' }`)
	h.pullet("run --noop --show_diff", 0, "+two", "2 would change")
	h.pullet("run --tags only", 2)
	h.holds("motd", "one")
	h.holds("tagged", "x")
	h.repo.Git("checkout", "-b", "feature")
	h.motd("feature")
	h.pullet("run --environment feature", 2)
	h.holds("motd", "feature")
	h.pullet("run --environment nothing", 1, "no branch 'nothing'")
	h.pullet("run --repo /another", 1, "its own --state-dir")
	if s := h.status(); s.State != "ok" || s.AppliedCommit != first || s.LastRun.ID != before {
		t.Errorf("the status became %+v", s)
	}
	h.gitDown.Store(true)
	h.pullet("run", 10)
	h.holds("motd", "one")
}

func TestNoopHostIsStaleWhileChangesWait(t *testing.T) {
	h := newHost(t, "noop: true")
	commit := h.motd("one")
	h.pullet("run", 0)
	h.is("stale", commit, "noop is set")
	h.write("motd", "one")
	h.pullet("run", 0)
	h.is("ok", commit)
}

func TestPauseAndPin(t *testing.T) {
	h := newHost(t)
	h.env = []string{"SUDO_USER=operator"}
	old, tip := h.motd("old"), h.motd("tip")
	h.pullet("run", 2)
	h.pullet("pause", 1, "needs a reason")
	h.pullet("pause --reason debugging --for soon", 1, "not a length of time")
	h.pullet("pause --reason debugging", 0, "is paused", "by operator: debugging")
	h.write("motd", "by hand")
	h.pullet("run", 1, "paused by operator")
	h.pullet("run --noop", 0, "1 would change")
	h.holds("motd", "by hand")
	h.write("state/pause.json", "{")
	h.pullet("run", 1, "is damaged")
	h.pullet("resume", 0)

	h.pullet("pin nowhere", 1, "no branch 'nowhere'")
	h.pullet("pin abcdef12", 1, "no such commit")
	h.gitDown.Store(true)
	h.pullet("pin "+old[:8]+" --reason rollback", 0, "pinned", "rollback")
	h.pullet("run", 2)
	h.is("ok", old)
	h.gitDown.Store(false)
	h.repo.Git("checkout", "-b", "feature")
	feature := h.motd("feature")
	h.pullet("pin feature", 0)
	h.pullet("run", 2)
	h.is("ok", feature)
	h.pullet("unpin", 0)
	h.pullet("run", 2)
	h.is("ok", tip)
}

func TestSignedHistoryCannotGoBack(t *testing.T) {
	h := newHost(t, "signers: allowed_signers")
	h.check(exec.Command(gittest.Need(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", h.path("key")).Run())
	h.write("allowed_signers", "ops@example.test "+h.read("key.pub"))
	for _, setting := range [][2]string{{"gpg.format", "ssh"}, {"user.signingkey", h.path("key")}, {"commit.gpgsign", "true"}} {
		h.repo.Git("config", setting[0], setting[1])
	}
	old, tip := h.motd("old"), h.motd("tip")
	h.pullet("run", 2)
	h.repo.Git("config", "commit.gpgsign", "false")
	unsigned := h.motd("unsigned")
	h.pullet("run", 8)
	h.is("stale", tip, "is not signed")
	h.pullet("pin "+unsigned, 0)
	h.pullet("run", 8, "is not signed")
	h.pullet("unpin", 0)

	h.repo.Git("reset", "--hard", old)
	h.pullet("run", 8, "older than")
	h.pullet("pin "+old, 0)
	h.pullet("run", 2)
	h.holds("motd", "old")
	h.pullet("unpin", 0)
	h.pullet("run", 8, "older than") // the pin did not lower the floor
}

func TestClassifier(t *testing.T) {
	h := newHost(t)
	h.configure("external_nodes: " + h.path("enc") + " first")
	h.motd("production")
	h.repo.Git("checkout", "-b", "staging")
	commit := h.site(`class greet ($who) { file { "${dir}/motd": content => "${environment} ${who} ${rack}" } }`)
	h.write("enc", "#!/bin/sh\nprintf 'classes:\\n  greet: {who: %s}\\nparameters: {rack: %s}\\nenvironment: staging\\n' \"$2\" \"$1\"\n")
	h.pullet("run", 2)
	h.holds("motd", "staging one.example.test first")
	for script, phrase := range map[string]string{"echo down >&2; exit 3": "returned 3: down", "true": "must print a YAML hash", "echo 'classes: 7'": "classes must be"} {
		h.write("enc", "#!/bin/sh\n"+script+"\n")
		h.pullet("run", 1, phrase)
		h.is("failed", commit, phrase)
	}
}

func TestHistory(t *testing.T) {
	h := newHost(t, "reports: 4", "show_diff: true")
	h.pullet("report", 1, "no run has been recorded")
	h.motd("one\n")
	h.pullet("run", 2)
	commit := h.site(`file { "${dir}/motd": content => "two\n" }`, "environment.conf", "config_version = version $environment", "version", "#!/bin/sh\necho v-$1\n")
	h.pullet("run --verbose", 2, "v-production")
	for range 3 {
		h.pullet("run", 0)
	}
	h.pullet("history", 0, "3 quiet runs")
	h.pullet("report 2", 0, commit[:8], "manifests/site.pp:1", "-one", "+two", "compile")
	h.pullet("report 9", 1, "no report 9")

	h.site(`Integer[1, 40].each |$n| { file { "${dir}/${n}": content => "${n}" } }
		file { "${dir}/motd": content => Integer[1, 150000].map |$n| { $n }.join("\n") }`)
	var report daemon.Report
	out, _ := h.command("run", "--json").Output()
	h.check(json.Unmarshal(out, &report))
	if size := len(h.read("state/reports/4.json")); !report.Truncated || report.Counts.Changed != 41 || size > 600<<10 {
		t.Errorf("a report of %d bytes, truncated %t, with %+v", size, report.Truncated, report.Counts)
	}
	h.motd("three")
	h.pullet("run", 2)
	if kept, _ := os.ReadDir(h.path("state/reports")); len(kept) != 4 {
		t.Errorf("%d reports are kept", len(kept))
	}
}

func TestApplySharesTheLock(t *testing.T) {
	h := newHost(t)
	h.motd("one")
	h.pullet("run", 2)
	state, err := os.Open(h.path("state"))
	h.check(err)
	h.check(unix.Flock(int(state.Fd()), unix.LOCK_EX))
	log, err := os.Create(h.path("apply.log"))
	h.check(err)
	defer log.Close()
	apply := h.command("apply", "-e", `file { "${dir}/motd": content => 'applied' }`)
	apply.Stdout = log
	h.check(apply.Start())
	if !eventually(func() bool { return strings.Contains(h.read("apply.log"), "Waiting for another run") }) {
		t.Error("apply did not wait")
	}
	h.holds("motd", "one")
	h.check(state.Close())
	h.check(apply.Wait())
	h.holds("motd", "applied")
}

func TestInit(t *testing.T) {
	h := newHost(t)
	h.motd("one")
	h.pullet("init --no-service --repo "+h.url, 1, "already holds other settings")
	h.check(os.Remove(h.path("config.yaml")))
	h.pullet("init --no-service", 1, "--repo URL")
	h.pullet("init --no-service --repo "+h.url+"x", 1, "repository not found")
	h.pullet("init --no-service --environment prod --repo "+h.url, 1, "only production")
	h.holds("config.yaml", "")
	line := "init --no-service --state-dir state --certname one.example.test --interval 2m --repo " + h.url
	h.pullet(line, 0, "Reached", "pullet run --noop")
	h.pullet(line, 0)
	h.pullet("run", 2)
	h.pullet(line+" --force --join 127.0.0.1:1,127.0.0.1:2", 0, "Copy "+h.path("mesh.secret"))
	if !strings.Contains(h.read("config.yaml"), "- 127.0.0.1:2") || !strings.Contains(h.read("config.yaml.old"), "interval: 2m") {
		t.Errorf("new:\n%s\nold:\n%s", h.read("config.yaml"), h.read("config.yaml.old"))
	}
}

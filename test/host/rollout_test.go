package host

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/release"
)

// waves is a canary, which also holds the operator's key, and a host that waits for it.
type waves struct {
	*host
	rest *host
}

// healthy fails on a host whose folder holds a file named sick.
const healthy = `health: 'test ! -s "$FACTER_dir/sick" || { cat "$FACTER_dir/sick"; false; }'`

func policy(soak string, settings ...string) string {
	return fmt.Sprintf("rollout:\n  waves: [{name: canary, hosts: canary.example.test, soak: %s}]\n  %s\n", soak, strings.Join(settings, "\n  "))
}

// newWaves starts both on whatever setUp commits.
func newWaves(t *testing.T, setUp func(h *host) string) waves {
	h := newHost(t)
	w := waves{h, h.peer()}
	commit := setUp(h)
	h.enrol("canary.example.test", h)
	w.rest.enrol("rest.example.test", h)
	h.daemon()
	h.becomes("ok", commit)
	w.rest.daemon()
	w.rest.becomes("ok", commit)
	h.seesFleet(2, commit)
	return w
}

func withPolicy(text string) func(*host) string {
	return func(h *host) string { return h.site(motd("one"), "pullet.yaml", text) }
}

// withFollowedModule commits a site whose one module follows a branch, under a soak of an hour.
func withFollowedModule(h *host) string {
	h.withModule(moduleWith("one"))
	return h.site("include m", "Puppetfile", h.puppetfile(), "pullet.yaml", policy("1h"))
}

func motd(content string) string {
	return fmt.Sprintf("file { \"${dir}/motd\": content => '%s' }\n", content)
}

// output gives what a command prints, whatever its exit code.
func (h *host) output(args ...string) string {
	out, _ := h.command(args...).Output()
	return string(out)
}

// rollout gives the one that the host sees, or else an empty one.
func (h *host) rollout() release.Rollout {
	var all api.Rollouts
	if json.Unmarshal([]byte(h.output("rollout", "--json")), &all) != nil || len(all.Rollouts) != 1 {
		return release.Rollout{}
	}
	return all.Rollouts[0]
}

// rolloutIs waits until the host sees the first wave in a state, with each phrase in the reason.
func (h *host) rolloutIs(state, commit string, phrases ...string) (r release.Rollout) {
	h.Helper()
	if !eventually(func() bool {
		r = h.rollout()
		for _, phrase := range phrases {
			if !strings.Contains(r.Reason, phrase) {
				return false
			}
		}
		return len(r.Waves) > 0 && r.Waves[0].State == state && release.Matches(r.Waves[0].Release, commit)
	}) {
		h.Fatalf("the rollout is %+v\nwant %s on %s with %q\n%s", r, state, commit, phrases, h.read("daemon.log"))
	}
	return r
}

// applied lists the commits of a host's runs that changed something, oldest first.
func (h *host) applied() (commits []string) {
	var history struct{ Runs []api.Summary }
	h.check(json.Unmarshal([]byte(h.pullet("history --json -n 0", 0)), &history))
	for _, run := range history.Runs {
		if run.Counts.Changed > 0 {
			commits = append([]string{run.Commit}, commits...)
		}
	}
	return commits
}

func (h *host) neverApplied(commit string) {
	h.Helper()
	if strings.Contains(strings.Join(h.applied(), " "), commit) {
		h.Errorf("it applied %s:\n%s", commit, h.pullet("history", 0))
	}
}

func TestABadReleaseStopsAtTheCanaryAndIsRolledBack(t *testing.T) {
	w := newWaves(t, withPolicy(policy("2s", healthy, "rollback: true", "grace: 1s")))
	first := w.status().AppliedCommit

	sick := w.site(motd("sick") + `file { "${dir}/sick": content => "port 80 is closed\n" }`)
	w.becomes("failed", first, "rolled back", "port 80 is closed")
	w.comesToHold("motd", "one")
	w.rest.rolloutIs("failed", sick, "canary.example.test failed on it")
	w.holds("sick", "port 80 is closed\n") // what going back cannot undo
	w.check(os.Remove(w.path("sick")))
	w.pullet("run", 12, "is not tried again")
	w.holds("sick", "")

	failing := w.site(motd("failing") + `exec { '/bin/false': }`)
	w.becomes("failed", first, "rolled back", "/bin/false")
	w.comesToHold("motd", "one")

	mended := w.motd("mended")
	w.rest.becomes("ok", mended)
	w.pullet("history", 0, "end of soak")
	w.rest.neverApplied(sick)
	w.rest.neverApplied(failing)
}

func TestAServiceThatKeepsDyingDoesNotPass(t *testing.T) {
	const restless = `exec { 'restless': command => '/bin/true' }` + "\n"
	w := newWaves(t, func(h *host) string { return h.site(restless+motd("one"), "pullet.yaml", policy("2s")) })
	first := w.status().AppliedCommit

	// The "service" is started whenever it is found dead, and with this release it always is.
	dying := w.site(restless + motd("two") + `exec { 'start': command => '/bin/true', creates => "${dir}/running" }`)
	w.rest.rolloutIs("failed", dying, "a further run changed Exec[start]")
	w.becomes("ok", dying)
	w.rest.becomes("stale", first, "waiting for canary")

	// An unrelated commit does not make a habit of it.
	still := w.site(restless + motd("three") + `exec { 'start': command => '/bin/true', creates => "${dir}/running" }`)
	w.rest.rolloutIs("failed", still, "Exec[start]")

	w.rest.becomes("ok", w.site(restless+motd("four")))
	w.rest.neverApplied(dying)
	w.rest.neverApplied(still)
}

func TestABusyRepoMovesOnWithTheCanarysModules(t *testing.T) {
	w := newWaves(t, withFollowedModule)
	commit := w.status().AppliedCommit
	w.moveModule(moduleWith("two"))
	w.comesToHold("motd", "two")
	second := w.status().WantedRelease
	w.rest.becomes("stale", commit, "waiting for canary")
	w.rest.holds("motd", "one")

	// The canary finishes its soak before it takes these.
	w.moveModule(moduleWith("three"))
	tip := w.site("include m # again")
	w.becomes("stale", commit, "finishing its soak")
	w.rest.rolloutIs("soaking", second)
	w.holds("motd", "two")

	w.rest.pullet("rollout promote", 1, "no operator's key")
	w.pullet("rollout promote", 0, "past canary")
	w.rest.comesToHold("motd", "two")
	w.becomes("ok", tip)
	w.holds("motd", "three")
	w.rest.becomes("stale", commit, "waiting for canary")
	if got := w.rest.status().AppliedRelease; got != second {
		t.Errorf("the rest has %s, and the canary ran %s", got, second)
	}
	w.pullet("rollout", 0, "soaking", "the rest", "0 of 1")
}

func TestAbortAndRevert(t *testing.T) {
	w := newWaves(t, withPolicy(policy("1h", "rollback: true")))
	first := w.status().AppliedCommit
	second := w.motd("two")
	w.rolloutIs("soaking", second)
	w.pullet("rollout abort --reason unwanted", 0, "Aborted")
	w.comesToHold("motd", "one")
	w.becomes("stale", first, "aborted by", "unwanted")
	w.rest.becomes("stale", first, "aborted by")

	w.pullet("rollout promote "+second[:8], 0)
	w.rest.becomes("ok", second)

	// A revert needs no canary.
	w.pullet("pause --reason away", 0)
	w.rest.becomes("ok", w.motd("one"))
	w.rest.holds("motd", "one")
}

func TestWavesByFactAndHostsWithATimer(t *testing.T) {
	h := newHost(t)
	first := h.site(motd("one"), "pullet.yaml", `rollout: {waves: [{name: ams, where: 'facts.site = "ams"', soak: 1ms}]}`)
	canary := h.peer()
	canary.env = []string{"FACTER_site=ams"}
	h.enrol("rest.example.test", h)
	canary.enrol("canary.example.test", h, "interval: 1h")
	h.daemon()
	h.becomes("ok", first)
	canary.pullet("run", 2)

	second := h.motd("two")
	h.becomes("stale", first, "waiting for ams")
	canary.pullet("run", 2)
	h.rolloutIs("soaking", second)
	h.holds("motd", "one")
	canary.pullet("run", 0)
	h.becomes("ok", second)

	h.pullet("fleet --json", 0, `"wave": "ams"`)
	h.check(os.Mkdir(h.path("facts"), 0o700))
	for site, warns := range map[string]bool{"ams": false, "fra": true} {
		h.write("facts/web1.example.test.json", fmt.Sprintf(`{"site": %q, "dir": "/srv"}`, site))
		out := h.pullet("check "+h.repo.Dir+" --facts-dir facts", 0)
		if strings.Contains(out, "'ams' matches no host") != warns {
			t.Errorf("with a host in %s:\n%s", site, out)
		}
	}
}

func TestAHostWithATimerGoesBack(t *testing.T) {
	rest := newHost(t)
	first := rest.site(motd("one"), "pullet.yaml", policy("1ms", healthy, "rollback: true", "grace: 1ms"))
	canary := rest.peer()
	rest.enrol("rest.example.test", rest)
	canary.enrol("canary.example.test", rest)
	rest.daemon()
	rest.becomes("ok", first)
	canary.pullet("run", 2)

	// Its next run is far off, so the one that fails also goes back.
	failing := rest.site(motd("failing") + `exec { '/bin/false': }`)
	canary.pullet("run", 14, "Going back")
	canary.holds("motd", "one")
	canary.pullet("run", 12, "is not tried again")
	canary.is("failed", first, "rolled back", "/bin/false")
	rest.rolloutIs("failed", failing)

	// Health has its grace from one run to the next.
	sick := rest.site(motd("sick") + `file { "${dir}/sick": content => "port 80 is closed\n" }`)
	canary.pullet("run", 2)
	canary.pullet("run", 14, "Going back", "port 80 is closed")
	canary.holds("motd", "one")
	canary.is("failed", first, "rolled back", "port 80 is closed")
	rest.rolloutIs("failed", sick)

	canary.check(os.Remove(canary.path("sick")))
	mended := rest.motd("mended")
	canary.pullet("run", 2)
	canary.pullet("run", 0)
	rest.becomes("ok", mended)
	rest.neverApplied(failing)
	rest.neverApplied(sick)
}

func TestAShareOfTheHostsGoesFirst(t *testing.T) {
	w := newWaves(t, withPolicy("rollout: {waves: [{name: half, percent: 50, soak: 1h, health: 'echo unwell; false'}]}"))
	first, last := w.host, w.rest
	if !eventually(func() bool { return strings.Count(w.pullet("fleet --json", 0), `"wave": "half"`) == 1 }) {
		t.Fatal(w.pullet("fleet --json", 0))
	}
	old, next := w.status().AppliedCommit, w.motd("two")
	eventually(func() bool { return first.read("motd") == "two" || last.read("motd") == "two" })
	if last.read("motd") == "two" {
		first, last = last, first
	}
	first.rolloutIs("waiting", next, "is not healthy yet")
	last.becomes("stale", old, "waiting for half")
	last.holds("motd", "one")
}

func TestSplayPutsOffACommitButNoOperator(t *testing.T) {
	h := newHost(t, "poll: 200ms", "interval: 10000d", "splay: 10000d")
	first := h.motd("one")
	h.daemon()
	h.becomes("ok", first)
	second := h.motd("two")
	h.becomes("stale", first, "no run has followed yet")
	h.pullet("run", 2)
	h.is("ok", second)
}

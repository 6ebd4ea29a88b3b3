//go:build lab

package host

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/release"
)

// threeWaves gives the second wave a health command of its own, which a file named lagging fails.
func threeWaves(soak string) string {
	return `rollout:
  ` + healthy + `
  grace: 1s
  waves:
    - { name: canary, hosts: canary.example.test, soak: ` + soak + ` }
    - { name: early, hosts: early.example.test, soak: ` + soak + `, health: 'test ! -e "$FACTER_dir/lagging"' }
`
}

// join starts one more daemon in the canary's mesh.
func (w waves) join(name string) *host {
	w.Helper()
	h := w.peer()
	h.enrol(name, w.host)
	h.daemon()
	return h
}

// wavesAre waits until the host sees the waves in these states, and gives them.
func (h *host) wavesAre(states ...string) []release.Wave {
	h.Helper()
	var seen release.Rollout
	agrees := func() bool {
		seen = h.rollout()
		var got []string
		for _, w := range seen.Waves {
			got = append(got, w.State)
		}
		return strings.Join(got, " ") == strings.Join(states, " ")
	}
	if !eventually(agrees) {
		h.Fatalf("the rollout is %+v\nwant %q\n%s", seen, states, h.read("daemon.log"))
	}
	return seen.Waves
}

func (h *host) modified(name string) time.Time {
	h.Helper()
	info, err := os.Stat(h.path(name))
	h.check(err)
	return info.ModTime()
}

func TestEachWaveWaitsForTheOneBeforeAndHasItsOwnHealth(t *testing.T) {
	w := newWaves(t, withPolicy(threeWaves("1ms")))
	first := w.status().AppliedCommit
	early := w.join("early.example.test")
	w.wavesAre("passed", "passed", "done")

	// Each host is given what would fail the other's command.
	w.write("lagging", "")
	early.write("sick", "not this wave's concern")
	early.write("lagging", "")
	second := w.motd("two")
	w.rest.wavesAre("passed", "failed", "held")
	early.becomes("failed", second, "the health check returned 1")
	w.rest.becomes("stale", first, "waiting for early", "early.example.test failed on it")
	w.rest.holds("motd", "one")

	early.check(os.Remove(early.path("lagging")))
	w.rest.becomes("ok", second)

	t.Log("a release that the first wave fails does not reach the second")
	w.write("sick", "port 80 is closed")
	third := w.motd("three")
	w.rest.wavesAre("failed", "held", "held")
	early.becomes("stale", second, "waiting for canary")
	early.neverApplied(third)
}

func TestPromoteOneWaveOrAll(t *testing.T) {
	w := newWaves(t, withPolicy(threeWaves("1h")))
	early := w.join("early.example.test")
	first := w.status().AppliedCommit
	w.seesFleet(3, first)

	second := w.motd("two")
	w.rest.rolloutIs("soaking", second)
	for _, wave := range w.rest.wavesAre("soaking", "held", "held") {
		if left := time.Until(wave.Until); left < 50*time.Minute || left > time.Hour {
			t.Errorf("%s waits until %s, for a soak of an hour", wave.Name, wave.Until)
		}
	}
	w.rest.pullet("rollout", 0, "UNTIL", "1 of 1", "0 of 1", ", in ")

	t.Log("a key that is no operator's orders nothing")
	w.check(exec.Command(gittest.Need(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", w.path("other-key")).Run())
	w.pullet("rollout promote --all --operator-key other-key", 1, "operator")
	w.pullet("rollout abort --operator-key other-key", 1, "operator")
	w.wavesAre("soaking", "held", "held")

	w.pullet("rollout promote", 0, "past canary")
	w.rest.wavesAre("promoted", "soaking", "held")
	early.holds("motd", "two")
	w.rest.becomes("stale", first, "waiting for early")
	w.pullet("rollout promote", 0, "past early")
	w.rest.becomes("ok", second)

	third := w.motd("three")
	w.rolloutIs("soaking", third)
	w.pullet("rollout promote --all "+third[:8], 0, "past every wave")
	w.seesFleet(3, third)
	w.wavesAre("promoted", "promoted", "done")
}

func TestOneFailedCheckStartsTheSoakAgain(t *testing.T) {
	const soak = 3 * time.Second
	// With the second release, the third check fails, and no other.
	const blip = `health: 'cd "$FACTER_dir"; grep -q two motd || exit 0; echo >>checks; [ $(wc -l <checks) != 3 ] || { touch blip; false; }'`
	w := newWaves(t, withPolicy(policy(soak.String(), blip)))
	w.rest.becomes("ok", w.motd("two"))
	if waited := w.rest.modified("motd").Sub(w.modified("blip")); waited < soak {
		t.Errorf("the rest took the release %s after a check had failed", waited)
	}
}

func TestWhatPassedStillStandsAfterTheCanaryHasGoneBackToIt(t *testing.T) {
	w := newWaves(t, withPolicy(policy("1ms", healthy, "rollback: true", "grace: 2s")))
	w.rest.pullet("pause --reason away", 0)
	second := w.motd("two")
	w.rolloutIs("passed", second)
	w.site(motd("failing") + `exec { '/bin/false': }`)
	w.becomes("failed", second, "rolled back")
	w.rest.pullet("resume", 0)
	w.rest.becomes("stale", second, "canary.example.test failed on it")

	t.Log("the last hosts go back too, from what fails on them alone")
	picky := w.site(motd("picky") + `if $trusted['hostname'] == 'rest' { file { "${dir}/sick": content => 'port 80 is closed' } }`)
	w.rest.becomes("failed", second, "rolled back", "port 80 is closed")
	w.rest.holds("motd", "two")
	w.wavesAre("passed", "failed")
	w.becomes("ok", picky)
}

func TestWhatWatchKeepsMendingDoesNotPass(t *testing.T) {
	w := newWaves(t, func(h *host) string {
		h.env = []string{"PULLET_WATCH=true"}
		return h.site(motd("one"), "pullet.yaml", policy("1h"))
	})
	dying := w.site(motd("two") + `file { "${dir}/running": content => 'yes' }`)
	w.rest.rolloutIs("soaking", dying)
	w.check(os.Remove(w.path("running")))
	w.comesToHold("running", "yes")
	w.rest.rolloutIs("failed", dying, "changed File["+w.path("running")+"]")
}

func TestATipWhoseModulesCannotBeFetchedHoldsUpNoOlderRelease(t *testing.T) {
	w := newWaves(t, withFollowedModule)
	commit := w.status().AppliedCommit
	w.moveModule(moduleWith("two"))
	w.comesToHold("motd", "two")
	w.becomes("ok", commit)
	second := w.status().AppliedRelease
	w.rest.rolloutIs("soaking", second)

	// The policy is read from the tip all the same, so this also ends the soak.
	missing := "\nmod 'gone', git: '" + w.url + "', branch: 'no-such-branch'"
	w.repo.Commit("Puppetfile", w.puppetfile()+missing, "pullet.yaml", policy("4s"))
	w.rest.comesToHold("motd", "two")
	w.becomes("stale", commit, "no-such-branch")
	w.rest.becomes("stale", commit, "no-such-branch")

	t.Log("fleet names the release, modules and all")
	onSecond := func() bool {
		var survey daemon.Survey
		w.check(json.Unmarshal([]byte(w.output("fleet", "--json")), &survey))
		return len(survey.Hosts) == 2 && survey.Hosts[0].AppliedRelease == second && survey.Hosts[1].AppliedRelease == second
	}
	if !eventually(onSecond) || !strings.Contains(w.output("fleet"), release.Short(second)) {
		t.Errorf("the fleet is not on %s:\n%s", second, w.output("fleet"))
	}

	w.rest.becomes("ok", w.repo.Commit("Puppetfile", w.puppetfile(), "pullet.yaml", policy("1ms")))
}

func TestAPinOnTheCanaryLetsNoBadReleaseThrough(t *testing.T) {
	w := newWaves(t, withPolicy(policy("1ms")))
	first := w.status().AppliedCommit

	t.Log("while the only canary tries a branch, its own is not left unguarded")
	w.repo.Git("branch", "feature")
	w.pullet("pin feature --reason trying", 0)
	if !eventually(func() bool { return strings.Contains(w.rest.output("fleet", "--json"), `"branch": "feature"`) }) {
		t.Fatal(w.rest.output("fleet"))
	}
	w.rest.pullet("fleet --json", 0, `"pin": "feature"`)
	dying := w.site(motd("two") + `exec { 'start': command => '/bin/true', creates => "${dir}/running" }`)
	w.rest.becomes("stale", first, "waiting for canary", "is pinned to feature")

	t.Log("nor between the end of that pin and its next run")
	w.pullet("pause --reason slow", 0)
	w.pullet("unpin", 0)
	if !eventually(func() bool { return !strings.Contains(w.rest.output("fleet", "--json"), `"pin": "feature"`) }) {
		t.Fatal(w.rest.output("fleet"))
	}
	w.rest.pullet("run", 8, "waiting for canary")

	t.Log("a release that it first met under a pin is tried like any other")
	w.pullet("pin "+dying+" --reason trying", 0)
	w.pullet("resume", 0)
	w.becomes("ok", dying)
	w.pullet("unpin", 0)
	w.rest.rolloutIs("failed", dying, "a further run changed Exec[start]")
	w.rest.neverApplied(dying)
}

func TestAWaveIsNotSkippedWhileItsHostsHaveYetToPublishAFact(t *testing.T) {
	w := newWaves(t, func(h *host) string {
		h.env = []string{"FACTER_site=ams"}
		return h.motd("one")
	})
	first := w.status().AppliedCommit
	w.repo.Git("branch", "staging")
	staging := w.peer()
	staging.env = w.env
	staging.enrol("staging.example.test", w.host, "environment: staging")
	staging.daemon()
	staging.becomes("ok", first)

	// The host on staging is the first that is known to be in the wave, since the canary makes no run.
	w.pullet("pause --reason away", 0)
	second := w.site(motd("two"), "pullet.yaml", `rollout: {waves: [{name: ams, where: 'facts.site = "ams"', soak: 1ms}]}`)
	w.rest.becomes("stale", first, "waiting for ams")
	if !eventually(func() bool { return strings.Contains(w.rest.output("rollout"), "has yet to publish") }) {
		t.Fatal(w.rest.output("rollout"))
	}
	w.rest.neverApplied(second)
	w.pullet("resume", 0)
	w.rest.becomes("ok", second)
}

func TestASlipThatTakesTheCanaryOutOfItsWaveEndsNoSoak(t *testing.T) {
	w := newWaves(t, withPolicy(policy("1h")))
	first := w.status().AppliedCommit
	second := w.motd("two")
	w.rolloutIs("soaking", second)

	w.repo.Commit("pullet.yaml", strings.Replace(policy("1h"), "canary.example", "cannary.example", 1))
	w.becomes("stale", second, "cannary.example.test is not in the mesh")
	mended := w.repo.Commit("pullet.yaml", policy("1h"))
	w.becomes("ok", mended)
	w.rest.wavesAre("soaking", "held")
	w.rest.pullet("run", 8, "waiting for canary")
	w.rest.is("stale", first)
}

func TestANewHostTakesWhatItsPeersRunWhileTheCanaryIsAway(t *testing.T) {
	w := newWaves(t, withPolicy(policy("1ms")))
	first := w.status().AppliedCommit
	w.wavesAre("passed", "done")
	failing := w.site(motd("two") + `exec { '/bin/false': }`)
	w.becomes("failed", failing)
	w.pullet("pause --reason looking", 0)
	w.rest.rolloutIs("waiting", failing, "is paused")

	fresh := w.join("fresh.example.test")
	fresh.becomes("stale", first, "waiting for canary")
	fresh.neverApplied(failing)
}

func TestARolloutAcrossBothReleases(t *testing.T) {
	canary := newHost(t)
	oldBinary, ok := firstRelease(t)
	if !ok {
		return
	}
	// An old host waits for a new one, and a new one for it, under a policy that has each of release 1's keys.
	oldPolicy := func(soak string) string {
		return `rollout:
  branches: [production]
  waves:
    - { name: canary, hosts: [canary], soak: ` + soak + ` }
    - { name: early, hosts: ['/^old$/'], soak: ` + soak + `, tolerate: 0 }
`
	}
	const soak = 3 * time.Second
	old, rest := canary.peer(), canary.peer()
	old.binary = oldBinary
	first := canary.site(motd("one"), "pullet.yaml", oldPolicy(soak.String()))
	canary.enrol("canary", canary)
	old.enrol("old", canary)
	rest.enrol("rest", canary)
	for _, h := range []*host{canary, old, rest} {
		h.daemon()
		h.becomes("ok", first)
	}
	rest.seesFleet(3, first)
	old.seesFleet(3, first)

	failing := canary.site(motd("failing") + `exec { '/bin/false': }`)
	rest.becomes("stale", first, "canary failed on it")
	old.becomes("stale", first, "waiting for canary")
	old.pullet("run", 8, "waiting for canary")

	failingOnOld := canary.site(motd("picky") + `if $trusted['certname'] == 'old' { exec { '/bin/false': } }`)
	old.becomes("failed", failingOnOld)
	rest.becomes("stale", first, "old failed on it")

	rest.becomes("ok", canary.motd("two"))
	if waited := old.modified("motd").Sub(canary.modified("motd")); waited < soak {
		t.Errorf("the old host took the release %s after the canary", waited)
	}
	if waited := rest.modified("motd").Sub(old.modified("motd")); waited < soak {
		t.Errorf("the rest took the release %s after the old host", waited)
	}
	old.neverApplied(failing)
	rest.neverApplied(failing)
	rest.neverApplied(failingOnOld)

	t.Log("a newer key is refused by the old host, which goes on under its last valid policy")
	newer := canary.repo.Commit("pullet.yaml", oldPolicy("1ms")+"  rollback: true\n")
	old.becomes("ok", newer, "last valid", "rollback")
}

func TestSplayPutsOffAnExportAndTheRunFollowsByItself(t *testing.T) {
	exporter := newHost(t)
	const site = `define member () { file { "${dir}/member-${title}": content => 'in' } }
		if $trusted['certname'] == 'exporter' { @@member { file("${dir}/name"): } } else { Member <<| |>> }`
	commit := exporter.site(site)
	exporter.write("name", "one")
	soon, late := exporter.peer(), exporter.peer()
	exporter.enrol("exporter", exporter)
	soon.enrol("soon", exporter, "splay: 3s")
	late.enrol("late", exporter, "interval: 10000d", "splay: 10000d")
	exporter.daemon()
	exporter.becomes("ok", commit)
	for _, h := range []*host{soon, late} {
		h.daemon()
		h.comesToHold("member-one", "in")
	}

	exporter.write("name", "two")
	exporter.pullet("run", 0)
	soon.comesToHold("member-two", "in")
	if !eventually(func() bool { return strings.Contains(late.output("exports"), "two") }) {
		t.Fatal(late.output("exports"))
	}

	// By the time that the one has made a further run, the other has long known of the export.
	soon.becomes("ok", exporter.site(site+" # again"))
	soon.pullet("history", 0, "exports changed", "new commit")
	late.becomes("stale", commit, "no run has followed yet")
	late.holds("member-two", "")
	late.pullet("run", 2)
	late.holds("member-two", "in")
}

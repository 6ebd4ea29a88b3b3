//go:build lab

package host

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWhenAPeerJoinsTheMembersRestartOneAtATime(t *testing.T) {
	const site = `
		define member () { file { "${dir}/member-${title}": content => 'in', notify => Service['db'] } }
		if $trusted['certname'] == 'newcomer' { @@member { 'newcomer': } } else { Member <<| |>>` + database + `}`
	c := newCluster(t, 3)
	c.start(turnPolicy(everyDB, healthOfTurn))
	commit := c.site(fmt.Sprintf(site, "1"))
	c.allReach(commit, "1")

	c.writeAll("sick", "not in sync")
	newcomer := c.peer()
	newcomer.enrol("newcomer", c.host)
	newcomer.daemon()
	down, waiters := c.awaitDown(1)
	for _, h := range waiters {
		h.becomes("stale", commit, "Service[db] waits", "held by "+c.name(down[0]))
		h.holds("member-newcomer", "in")
		h.holds("restarts", "1")
		h.pullet("history", 0, "exports changed")
	}
	c.removeAll("sick")
	c.allReach(commit, "11")
	c.hadDownAtOnce(1)
}

func TestWatchMendsEveryMemberInTurn(t *testing.T) {
	c := newCluster(t, 2)
	// The file is listed too, so that a waiter has to leave its drift as it is.
	listed := fmt.Sprintf("'File[%s]', 'File[%s]', 'Service[mariadb]'", c.members[0].path("conf"), c.members[1].path("conf"))
	c.start(strings.Replace(turnPolicy(everyDB, healthOfTurn), "'Service[mariadb]'", listed, 1), "watch: true")
	commit := c.status().AppliedCommit

	c.writeAll("sick", "not in sync")
	c.writeAll("conf", "edited")
	down, up := c.awaitDown(1)
	up[0].becomes("stale", commit, "held by "+c.name(down[0]))
	up[0].holds("conf", "edited")
	up[0].write("motd", "edited")
	up[0].comesToHold("motd", "1") // what is not listed is still mended

	c.removeAll("sick")
	c.allReach(commit, "11")
	c.hadDownAtOnce(1)
	for _, h := range c.members {
		h.pullet("history", 0, "drift")
	}
}

func TestTurnsBindAHostOnAnotherBranchAndNeedNoGossip(t *testing.T) {
	c := newCluster(t, 2)
	other := c.members[1]
	c.commit("1")
	c.repo.Git("checkout", "-b", "staging")
	staging := c.commit("2", "pullet.yaml", "turns: []\n") // its own branch's policy has no say
	c.repo.Git("checkout", "production")
	c.repo.Commit("pullet.yaml", turnPolicy(everyDB, healthOfTurn))
	c.write("sick", "not in sync")
	c.pullet("run", 10, "keeps its place")

	other.env = []string{"PULLET_ENVIRONMENT=staging"}
	other.daemon()
	other.becomes("stale", staging, "held by db1")
	other.holds("restarts", "")

	t.Log("pullet resource takes no place, and says so")
	other.pullet("resource service mariadb ensure=stopped provider=base status=/bin/true stop=/bin/true", 0,
		"Service[mariadb] is changed with no place in the turn 'database'")
	if out := other.pullet("resource service mariadb ensure=running provider=base status=/bin/false start=/bin/true", 0, "'stopped' to 'running'"); strings.Contains(out, "no place") {
		t.Errorf("a start needs no place:\n%s", out)
	}

	t.Log("with no mesh to tell it, the daemon sees in Vault that the place is free")
	c.removeAll("sick")
	c.pullet("run", 0, "Gave back")
	other.becomes("ok", staging)
	other.holds("restarts", "2")
	c.hadDownAtOnce(1)
}

func TestATurnCoversTheFilesOfAListedDirectory(t *testing.T) {
	c := newCluster(t, 1)
	policy := strings.Replace(turnPolicy(everyDB, healthOfTurn), "Service[mariadb]", "File["+c.path("parts")+"]", 1)
	commit := c.site(`file { 'parts': path => "${dir}/parts", ensure => directory, recurse => true, purge => true }`, "pullet.yaml", policy)
	c.pullet("run", 2, "Took a place")

	c.write("parts/stray", "stray")
	unseal := c.vault.seal()
	c.pullet("run", 8, "needs its lock in Vault")
	c.holds("parts/stray", "stray")
	unseal()
	c.pullet("run", 2, "Took a place", "Gave back")
	c.holds("parts/stray", "")

	t.Log("and so when watch finds them")
	c.env = []string{"PULLET_WATCH=true"}
	c.daemon()
	c.awaitFirstRun()
	c.vault.seal()
	c.write("parts/stray", "stray")
	c.becomes("stale", commit, "needs its lock in Vault")
	c.holds("parts/stray", "stray")
}

func TestATurnCoversWhatADefinedTypeDeclares(t *testing.T) {
	c := newCluster(t, 1)
	const site = `define instance ($version) { db::part { $title: version => $version } }
		define db::part ($version) { file { "${dir}/${title}": content => $version } }
		instance { ['outer', 'inner', 'free']: version => '%s' }`
	policy := strings.Replace(turnPolicy(everyDB, healthOfTurn), "'Service[mariadb]'", "'Instance[outer]', 'Db::Part[inner]'", 1)
	first := c.site(fmt.Sprintf(site, "1"), "pullet.yaml", policy)
	c.env = []string{"PULLET_WATCH=true"}
	c.daemon()
	c.becomes("ok", first)

	c.vault.seal()
	c.write("outer", "edited")
	c.becomes("stale", first, "needs its lock in Vault")
	second := c.site(fmt.Sprintf(site, "2"))
	c.output("run")
	c.becomes("stale", second, "needs its lock in Vault")
	c.holds("outer", "edited")
	c.holds("inner", "1")
	c.holds("free", "2")
}

func TestANewlyListedResourceTakesATurnThoughTheMeshRefusesThePolicy(t *testing.T) {
	c := newCluster(t, 1)
	c.enrol("db1", c.host, c.read("vault"))
	c.commit("1", "pullet.yaml", strings.Replace(turnPolicy(everyDB), "mariadb", "another", 1))
	c.pullet("run", 2)
	c.commit("2", "pullet.yaml", turnPolicy(everyDB)+"mesh: { ca: missing.pem }\n")
	c.pullet("run", 2, "last valid", "Took a place")
}

func TestAHostThatMayNotWriteTheLockBacksOff(t *testing.T) {
	c := newCluster(t, 1)
	c.vault.policy("secret/data/pullet/*") // to read only
	commit := c.commit("1", "pullet.yaml", turnPolicy(everyDB, healthOfTurn))
	c.daemon()
	c.becomes("stale", commit, "needs its lock in Vault")

	var tries []time.Time
	triedAgain := func() bool {
		run := c.status().LastRun
		isNew := run.Trigger == "turn" && !slices.ContainsFunc(tries, run.Started.Equal)
		if isNew {
			tries = append(tries, run.Started)
		}
		return isNew
	}
	for range 3 {
		if !eventually(triedAgain) {
			t.Fatalf("it tried only at %v", tries)
		}
	}
	// It looks at the lock every 5 s, and each time sees a free place. The gap is to be 10 s by now.
	if gap := tries[2].Sub(tries[1]); gap < 7*time.Second {
		t.Errorf("its third try came %s after the second", gap)
	}
	c.holds("restarts", "")

	c.vault.write("sys/policies/acl/host", fmt.Sprintf(`{"policy": %q}`, `path "secret/*" { capabilities = ["create", "read", "update"] }`))
	_ = c.command("run").Run() // a run of its own may come first
	c.allReach(commit, "1")
}

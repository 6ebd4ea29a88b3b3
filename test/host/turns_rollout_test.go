//go:build lab

package host

import (
	"fmt"
	"testing"
)

// canaryFirst has db1 go before the rest, and a turn whose health fails on the version "bad".
func canaryFirst(settings string) string {
	const health = `health: 'cd "$FACTER_dir"; ! grep bad conf && sh health "$FACTER_dir"'`
	return "rollout: { waves: [{ name: canary, hosts: db1, soak: 1ms }], " + settings + " }\n" + turnPolicy(everyDB, health)
}

func TestAReleaseThatLeavesAHolderSickHasFailed(t *testing.T) {
	c := newCluster(t, 2)
	c.start(canaryFirst("rollback: false"))
	rest := c.members[1]

	bad := c.commit("bad")
	c.becomes("stale", bad, "keeps its place")
	rest.rolloutIs("failed", bad, "the turn 'database'")

	t.Log("so the canary takes the fix")
	mended := c.commit("2")
	c.becomes("ok", mended)
	rest.becomes("ok", mended)
	rest.holds("restarts", "12")

	t.Log("with rollback it goes back, and frees the place")
	bad = c.commit("bad", "pullet.yaml", canaryFirst("rollback: true"))
	c.becomes("failed", mended, "rolled back", "the turn 'database'")
	c.comesToHold("restarts", "1bad2bad2")
	c.pullet("turns", 0, "0 of 1 taken")
	rest.neverApplied(bad)
	c.hadDownAtOnce(1)
}

func TestACanaryWithoutVaultMovesOnAndKeepsItsHabits(t *testing.T) {
	c := newCluster(t, 2)
	c.start(canaryFirst("rollback: true"))
	rest := c.members[1]
	commit := func(version string) string {
		return c.site(fmt.Sprintf(database, version) + `exec { 'restless': command => '/bin/true', require => Service['db'] }`)
	}
	restless := commit("1")
	c.rolloutIs("failed", restless, "Exec[restless]")
	c.pullet("rollout promote", 0)
	c.allReach(restless, "1")

	unseal := c.vault.seal()
	rest.rolloutIs("waiting", commit("2"), "db1", "needs its lock in Vault")
	third := commit("3")
	c.becomes("stale", third, "needs its lock in Vault")
	unseal()
	c.allReach(third, "13")

	// The runs that waited skipped the exec, which is a habit all the same.
	c.allReach(commit("4"), "134")
	c.hadDownAtOnce(1)
}

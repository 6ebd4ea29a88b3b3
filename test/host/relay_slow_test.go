//go:build lab

package host

import (
	"strings"
	"testing"

	"example.com/pullet/internal/gittest"
)

// These need no lab host, but wait for sightings to lapse and hosts to restart.

func TestAHostWithNoRouteToGit(t *testing.T) {
	relay := newHost(t)
	relay.repo.Commit("pullet.yaml", "git: { relays: [relay.example.test] }")
	first := relay.motd("one")
	relay.enrol("relay.example.test", relay)
	relay.daemon()
	relay.becomes("ok", first)

	// A name alone proves nothing to a host that has never read the repo.
	inside := relay.cutOff()
	inside.enrol("inside.example.test", relay, "git: { relays: [relay.example.test] }")
	running := inside.daemon()
	inside.becomes("failed", "", "cannot prove that relay")
	inside.stop(running)
	inside.enrol("inside.example.test", relay, "git: { relays: [relay.example.test="+relay.meshKey()+"] }")
	running = inside.daemon()
	inside.becomes("ok", first)
	inside.pullet("doctor", 0, "says relay.example.test", "the fleet asks git about 4000 times an hour")

	second := relay.motd("two")
	inside.comesToHold("motd", "two")
	inside.becomes("ok", second)
	inside.stop(running)
	third := relay.motd("three")
	relay.becomes("ok", third)
	inside.pullet("run", 2) // as from a timer
	inside.daemon()

	relay.gitDown.Store(true)
	inside.becomes("stale", third, "no relay is fresh", "503")
	relay.gitDown.Store(false)
	inside.becomes("ok", third)
}

func TestOnlyARelayIsBelieved(t *testing.T) {
	relay := newHost(t)
	genuine := relay.motd("genuine")
	relay.enrol("relay.example.test", relay, "git: { relays: [relay.example.test] }")
	relay.daemon()

	// This member calls itself a relay, and has a repo of its own under the same name.
	rogue := relay.peer()
	rogue.repo = gittest.New(t, rogue.path("control"))
	rogue.url = rogue.repo.Dir
	forged := rogue.motd("forged")
	rogue.enrol("rogue.example.test", relay, "git: { relays: [rogue.example.test] }")
	rogue.daemon()
	rogue.becomes("ok", forged)
	rogue.pullet("doctor", 0, "says rogue.example.test")

	inside := relay.cutOff()
	inside.enrol("inside.example.test", relay, "git: { relays: [relay.example.test="+rogue.meshKey()+"] }")
	inside.env = []string{"PULLET_MESH_WAIT=1s"}
	running := inside.daemon()
	inside.becomes("failed", "", "no sighting of its has come")
	inside.stop(running)
	inside.enrol("inside.example.test", relay, "git: { relays: [relay.example.test="+relay.meshKey()+"] }")
	inside.daemon()
	inside.becomes("ok", genuine)
	if out := inside.pullet("doctor", 0, "says relay.example.test"); strings.Contains(out, "rogue") {
		t.Errorf("the rogue's word counts:\n%s", out)
	}
}

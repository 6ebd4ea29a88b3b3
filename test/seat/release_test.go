//go:build lab

package seat

import (
	"syscall"
	"testing"

	"example.com/pullet/internal/labtest"
	"example.com/pullet/mesh"
)

// A host of release 1 gives its facts, and is named for all that it cannot give.
func TestAFleetWithRelease1InIt(t *testing.T) {
	f := newFleet(t)
	release1, built := labtest.Release(t, labtest.FirstRelease)
	if !built {
		t.Skip("this clone lacks the commit of release 1")
	}
	f.repo.Commit("manifests/site.pp", site("one"))
	today := f.add("today").launch()
	old := f.add("old")
	old.binary = release1
	old.launch()
	f.awaitAll(mesh.OK)

	today.pullet(0, "query", `inventory[facts.rack] {}`).has("rack-of-old", "rack-of-today")
	today.pullet(2, "query", `resources[certname] { type = "File" }`).has("did not answer: old", "too old")
	today.pullet(1, "fleet", "pause", "--reason", "upgrade", "--hosts", "*").has("today done", "old failed", "too old")
	old.pullet(0, "fleet", "--save-facts", old.path("facts")).has("2 of 2 hosts")

	// It has kept the order all the same, and takes it once it is upgraded.
	old.stop(syscall.SIGTERM)
	old.binary = f.binary
	old.launch()
	f.awaitState(old, mesh.Paused)
}

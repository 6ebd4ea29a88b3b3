package host

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// storedGit is where the stored hosts had their repo. No other test can be listening there, or at the ports just above.
const storedGit = "127.0.0.1:1"

func storedConfig(name, bind string, settings ...string) string {
	return fmt.Sprintf("repo: http://%s/control\ncertname: %s\nstate_dir: state\nbasemodulepath: none\npoll: 1h\n"+
		"mesh: {bind: '%s', join: ['127.0.0.1:3'], wait: 1s}\nnotify: {url: 'http://127.0.0.1:2/events'}\n%s\n",
		storedGit, name, bind, strings.Join(settings, "\n"))
}

// TestFleetStateOfEachRelease opens what each release stored on a host that is a canary, a relay and a member of a turn.
// Those folders never change. TestRecordFleetState makes one, with keys and secrets that are for this test alone.
func TestFleetStateOfEachRelease(t *testing.T) {
	releases, _ := filepath.Glob("testdata/releases/*-fleet")
	if len(releases) == 0 {
		t.Fatal("there is no release to open")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) { checkFleetState(t, release) })
	}
}

func checkFleetState(t *testing.T, release string) {
	h := newHost(t)
	h.check(os.CopyFS(h.dir, os.DirFS(release)))
	h.check(os.Chmod(h.path("mesh.secret"), 0o600))
	h.write("token", "none")
	h.write("config.yaml", storedConfig("db1", h.freeAddress(), "vault: {address: 'http://127.0.0.1:2', token_file: token}"))
	// The peers' records would have expired by now.
	recorded, err := time.Parse(time.RFC3339, h.read("recorded"))
	h.check(err)
	h.binary = h.withClockOff(time.Until(recorded) + time.Minute)

	t.Log("the status, and each kind of record")
	h.pullet("status", 0, "paused", "failover")
	h.pullet("rollout", 0, "promoted", "db2 is held up")
	h.pullet("turns", 1, "db2", "waits")
	h.pullet("mesh members --json", 0, "certified_until")
	h.pullet("history", 0, "failed", "pause")
	h.pullet("status --json", 0, "notify.url cannot be reached") // so its events still wait

	t.Log("with neither git nor Vault, the code comes from its own sighting as a relay, and it keeps its place")
	h.pullet("resume", 0)
	before := h.rolloutState()
	out := h.pullet("run", 10, "keeps its place in the turn 'database'", "Service[db]: Waiting")
	h.holds("motd", "2")
	if strings.Contains(out, "aside") || strings.Contains(out, "last good commit") {
		t.Errorf("some state was not used:\n%s", out)
	}
	after := h.rolloutState()
	if len(before.Rejected) != 1 || len(before.Trials.Passed) != 1 || before.Previous.Commit == "" || !reflect.DeepEqual(before, after) {
		t.Errorf("the state was %+v\nand is %+v", before, after)
	}
	h.pullet("pin "+before.Previous.Commit+" --reason back", 0)
	h.output("run") // which cannot fetch it, but knows its modules
	if wanted := h.status().WantedRelease; !strings.HasPrefix(wanted, before.Previous.Commit+"+") {
		t.Errorf("a pin to the previous commit names the release %q", wanted)
	}

	t.Log("only its record of the orders that it took keeps it from taking the pause again")
	h.check(os.Remove(h.path("state/operators.json")))
	h.pullet("run", 1, "paused", "failover")
}

// storedRollout is the part of state.json that no command shows whole.
type storedRollout struct {
	Previous struct {
		Commit  string
		Modules map[string]string
	}
	Rejected []map[string]any
	Trials   struct{ Passed, Had []string }
}

func (h *host) rolloutState() (s storedRollout) {
	h.Helper()
	h.check(json.Unmarshal([]byte(h.read("state/state.json")), &s))
	return s
}

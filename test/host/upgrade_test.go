//go:build lab

package host

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"example.com/pullet/internal/labtest"
)

// firstRelease gives release 1's program. A clone that lacks its commit is held to what that release stored instead.
func firstRelease(t *testing.T) (binary string, ok bool) {
	binary, ok = labtest.Release(t, labtest.FirstRelease)
	if ok {
		return binary, true
	}
	t.Log("this clone lacks release 1's commit, so its stored state and frames stand in")
	stored := exec.Command("go", "test", "-run", "TestStateOfEachRelease|TestEarlierReleasesStillOpen", "./test/host", "./mesh")
	stored.Dir = labtest.Root(t)
	if out, err := stored.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return "", false
}

const poolSite = `
define member () { file { "${dir}/member-${title}": content => "${title} RELEASE" } }
@@member { $trusted['certname']: }
Member <<| |>>
file { "${dir}/names": content => puppetdb_query('nodes[certname] { order by certname }').map |$row| { $row['certname'] }.join(' ') }
`

func (h *host) pool(release string) string {
	return h.site(strings.ReplaceAll(poolSite, "RELEASE", release))
}

// served lists the names of the metrics, and the keys of /healthz.
func (h *host) served(address string) (names []string) {
	_, metrics := h.get("http://" + address + "/metrics")
	names = regexp.MustCompile(`(?m)^# TYPE .*$`).FindAllString(metrics, -1)
	var health map[string]any
	_, body := h.get("http://" + address + "/healthz")
	h.check(json.Unmarshal([]byte(body), &health))
	for key := range health {
		names = append(names, "healthz "+key)
	}
	return names
}

func TestAMeshOfBothReleasesAndAnUpgrade(t *testing.T) {
	old := newHost(t)
	today := old.binary
	first, ok := firstRelease(t)
	if !ok {
		return
	}
	upgraded, fresh := old.peer(), old.peer()
	old.binary, upgraded.binary = first, first
	metrics := old.freeAddress()
	old.enrol("old", old)
	upgraded.enrol("upgraded", old, "metrics: {address: '"+metrics+"'}")
	fresh.enrol("fresh", old)
	hosts := []*host{old, upgraded, fresh}
	converge := func(release string) (commit string) {
		t.Helper()
		commit = old.pool(release)
		for _, h := range hosts {
			h.comesToHold("names", "fresh old upgraded")
			for _, name := range []string{"fresh", "old", "upgraded"} {
				h.comesToHold("member-"+name, name+" "+release)
			}
			h.seesFleet(3, commit)
		}
		return commit
	}

	t.Log("two hosts of release 1 and one of today share exports, queries, status and facts")
	old.pool("one")
	old.daemon()
	running := upgraded.daemon()
	fresh.daemon()
	commit := converge("two")
	for _, h := range []*host{old, fresh} {
		h.pullet("fleet --save-facts facts", 0)
		for _, name := range []string{"fresh", "old", "upgraded"} {
			if !strings.Contains(h.read("facts/"+name+".json"), `"kernel"`) {
				t.Errorf("the facts of %s were not saved by %s", name, h.binary)
			}
		}
	}

	t.Log("today's commands work with release 1's daemon, as between an upgrade and its restart")
	promised := upgraded.served(metrics)
	upgraded.binary = today
	upgraded.pullet("pause --reason upgrade", 0)
	upgraded.pullet("history", 0, commit[:8])
	key := upgraded.status().Mesh.Key

	t.Log("upgraded with git down, the host keeps its pause, key, history, code and collection")
	upgraded.stop(running)
	old.gitDown.Store(true)
	upgraded.daemon()
	upgraded.becomes("paused", commit)
	upgraded.pullet("history", 0, commit[:8])
	upgraded.write("member-old", "edited")
	upgraded.pullet("resume", 0)
	upgraded.comesToHold("member-old", "old two")
	if s := upgraded.status(); s.Mesh.Key != key || !s.Mesh.Warm || strings.Contains(upgraded.read("daemon.log"), "aside") {
		t.Errorf("got %+v\n%s", s, upgraded.read("daemon.log"))
	}
	old.gitDown.Store(false)
	converge("three")
	serving := strings.Join(upgraded.served(metrics), "\n")
	for _, name := range promised {
		if !strings.Contains(serving, name) {
			t.Errorf("release 1 served %s", name)
		}
	}

	t.Log("an order of release 1's reaches them all")
	old.pullet("mesh rotate-key", 0)
	for _, h := range hosts {
		h.comesToHold("mesh.secret", old.read("mesh.secret"))
	}
	converge("four")
}

//go:build lab

package host

import (
	"testing"
	"time"
)

// runsWithClockOff makes a run, and checks that its clock was as wrong as meant.
func (h *host) runsWithClockOff(by time.Duration, code int, phrases ...string) {
	h.Helper()
	h.pullet("run", code, phrases...)
	if off := time.Until(h.status().LastRun.Started); (off - by).Abs() > 2*time.Minute {
		h.Fatalf("its clock is off by %s, want %s", off, by)
	}
}

// awaitFirstRun waits until a daemon has made a run of its own, where the last was a command's.
func (h *host) awaitFirstRun() {
	h.Helper()
	hasRun := func() bool {
		s := h.status()
		return s.LastRun != nil && s.LastRun.Trigger != "request" && !s.Running
	}
	if !eventually(hasRun) {
		h.Fatalf("the daemon has made no run:\n%s", h.read("daemon.log"))
	}
}

// Jumps of minutes are within what the mesh puts up with, and jumps of hours are not. Either is longer than the soak.
var clockJumps = []time.Duration{-2 * time.Hour, 290 * time.Second, -290 * time.Second, 2 * time.Hour}

const clockSoak = "280s"

func TestAWrongClockShortensNoSoak(t *testing.T) {
	for _, kind := range []string{"daemon", "timer"} {
		t.Run(kind, func(t *testing.T) { testWrongClocks(t, kind == "daemon") })
	}
}

func testWrongClocks(t *testing.T, canaryHasDaemon bool) {
	// The founder keeps the right time, and tells how the rollout stands.
	founder := newHost(t)
	first := founder.site(motd("one"), "pullet.yaml", policy(clockSoak))
	canary, rest := founder.peer(), founder.peer()
	founder.enrol("founder.example.test", founder)
	canary.enrol("canary.example.test", founder)
	rest.enrol("rest.example.test", founder)
	founder.daemon()
	founder.becomes("ok", first)
	canary.pullet("run", 2)
	rest.pullet("run", 2)
	programs := map[time.Duration]string{0: founder.binary}
	for _, by := range clockJumps {
		programs[by] = founder.withClockOff(by)
	}

	// under has a host make a run by a wrong clock, as a daemon or as a timer would.
	under := func(h *host, by time.Duration, asDaemon bool, code int, phrases ...string) {
		t.Helper()
		h.binary = programs[by]
		if asDaemon {
			defer h.stop(h.daemon())
			h.awaitFirstRun()
		}
		h.runsWithClockOff(by, code, phrases...)
	}

	t.Log("the canary takes the release with its clock behind, and its clock then jumps")
	second := founder.motd("two")
	canary.binary = programs[clockJumps[0]]
	canary.pullet("run", 2)
	for _, by := range append(clockJumps[1:], 0) {
		under(canary, by, canaryHasDaemon, 0)
		rest.pullet("run", 8, "waiting for canary")
	}

	t.Log("a later host's clock jumps")
	if canaryHasDaemon {
		canary.daemon()
	}
	founder.rolloutIs("soaking", second)
	for _, by := range clockJumps {
		under(rest, by, canaryHasDaemon, 8, "waiting for canary")
	}
	founder.neverApplied(second)
	rest.neverApplied(second)

	t.Log("nothing but the soak held them")
	founder.pullet("rollout promote", 0)
	founder.becomes("ok", second)
}

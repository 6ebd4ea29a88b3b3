//go:build lab

package host

import (
	"bytes"
	"encoding/binary"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// withClockOff gives a copy of the host's program whose wall clock is wrong by so much. The machine's is left alone.
// Go's time.Now adds one constant, the seconds from 1885 to 1970, and the copy has another in its place.
func (h *host) withClockOff(by time.Duration) string {
	h.Helper()
	if runtime.GOARCH != "amd64" {
		h.Skip("only amd64 has that constant in one piece")
	}
	const epoch = 2682288000
	word := func(n int64) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }
	code, err := os.ReadFile(h.binary)
	h.check(err)
	if found := bytes.Count(code, word(epoch)); found != 1 {
		h.Fatalf("the constant of time.Now is in the program %d times", found)
	}
	copy(code[bytes.Index(code, word(epoch)):], word(epoch+int64(by.Seconds())))

	// A child that another test forks meanwhile would hold the file open, and so keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	name := "pullet" + by.String()
	h.check(os.WriteFile(h.path(name), code, 0o700))
	return h.path(name)
}

// runsWithClockOff makes a run, and checks that its clock was as wrong as meant.
func (h *host) runsWithClockOff(by time.Duration, code int, phrases ...string) {
	h.Helper()
	h.pullet("run", code, phrases...)
	if off := time.Until(h.status().LastRun.Started); (off - by).Abs() > 2*time.Minute {
		h.Fatalf("its clock is off by %s, want %s", off, by)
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
			eventually(func() bool { s := h.status(); return s.LastRun != nil && s.LastRun.Trigger == "start" && !s.Running })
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

//go:build trial

package seat

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// spent sums, over a process's threads, the time on a CPU and the times that one went to sleep.
func spent(pid int) (cpu time.Duration, sleeps int) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	for _, thread := range threads {
		var nanoseconds, switches int
		schedstat, _ := os.ReadFile(thread + "/schedstat")
		_, _ = fmt.Sscan(string(schedstat), &nanoseconds)
		status, _ := os.ReadFile(thread + "/status")
		_, rest, _ := strings.Cut(string(status), "\nvoluntary_ctxt_switches:")
		_, _ = fmt.Sscan(rest, &switches)
		cpu += time.Duration(nanoseconds)
		sleeps += switches
	}
	return cpu, sleeps
}

func TestIdleMember(t *testing.T) {
	const settling, window = 20 * time.Second, 150 * time.Second
	f := newFleet(t)
	f.repo.Commit("manifests/site.pp", "")
	pid := f.start("a", "b", "c")[1].daemon.Process.Pid
	time.Sleep(settling)
	cpuBefore, sleepsBefore := spent(pid)
	time.Sleep(window)
	cpu, sleeps := spent(pid)
	wakes := float64(sleeps-sleepsBefore) / window.Seconds()
	t.Logf("%.1f s of CPU an hour, and %.0f wake-ups a second", (cpu-cpuBefore).Seconds()*time.Hour.Seconds()/window.Seconds(), wakes)
	if wakes == 0 || wakes > 20 {
		t.Error("want under 20 wake-ups a second")
	}
}

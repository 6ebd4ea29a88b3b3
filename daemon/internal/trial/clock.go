package trial

import (
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Reading is the time since the machine booted. Nobody can set it, and unlike
// Go's monotonic clock it means the same to the next process, which a timer's runs need.
type Reading struct {
	Boot   string        `json:"boot"`
	Uptime time.Duration `json:"uptime"`
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, a reboot still sets the uptime back
	return strings.TrimSpace(string(id))
})

// Now reads the clock. Time spent suspended does not count.
func Now() Reading {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // every Linux has this clock
	return Reading{bootID(), time.Duration(t.Nano())}
}

// since gives the time from an earlier reading, or 0 where that cannot be known.
func (r Reading) since(earlier Reading) time.Duration {
	if r.Boot != earlier.Boot || earlier.Uptime == 0 {
		return 0
	}
	return max(0, r.Uptime-earlier.Uptime)
}

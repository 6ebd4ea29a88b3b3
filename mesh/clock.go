package mesh

import (
	"net/netip"
	"slices"
	"time"

	"example.com/pullet/mesh/internal/ledger"
)

// maxSkew is how far this host's clock may be from its peers' before it stops believing it.
const maxSkew = 5 * time.Minute

// clock is this host's time, checked against that of the last few peers that it synced with.
type clock struct {
	skew     func() time.Duration
	readings []reading
}

// reading is held against the monotonic clock, so it outlives a jump of the wall clock.
type reading struct {
	peer        netip.AddrPort
	said, taken time.Time
}

func (c *clock) local() time.Time {
	now := time.Now().Round(0)
	if c.skew != nil {
		now = now.Add(c.skew())
	}
	return now
}

func (c *clock) note(peer netip.AddrPort, said time.Time) {
	const keep = 7
	c.readings = slices.DeleteFunc(c.readings, func(r reading) bool { return r.peer == peer || time.Since(r.taken) > time.Hour })
	c.readings = append(c.readings, reading{peer, said, time.Now()})
	c.readings = c.readings[max(len(c.readings)-keep, 0):]
}

// offset returns how far most peers are ahead of this host. A tie goes this host's way.
func (c *clock) offset() time.Duration {
	if len(c.readings) == 0 {
		return 0
	}
	now := c.local()
	offsets := make([]time.Duration, len(c.readings))
	for i, r := range c.readings {
		offsets[i] = r.said.Add(time.Since(r.taken)).Sub(now)
	}
	slices.Sort(offsets)
	lowMedian, highMedian := offsets[(len(offsets)-1)/2], offsets[len(offsets)/2]
	return min(max(0, lowMedian), highMedian)
}

// now is the time to sign with: this host's, unless several peers outvote it.
func (c *clock) now() time.Time {
	offset := c.offset()
	outvoted := len(c.readings) > 1 && offset.Abs() > maxSkew
	if outvoted {
		return c.local().Add(offset)
	}
	return c.local()
}

// bounds gives a peer's record the benefit of any doubt about the time.
func (c *clock) bounds() ledger.Now {
	now, offset := c.local(), c.offset()
	return ledger.Now{Earliest: now.Add(min(offset, 0)), Latest: now.Add(max(offset, 0))}
}

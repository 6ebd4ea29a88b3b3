package mesh

import (
	"cmp"
	"time"

	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/record"
)

// tendLoop does what is owed to the disk and to the clock.
func (n *Node) tendLoop() {
	const gather, idle = 500 * time.Millisecond, 15 * time.Second
	for n.sleep(idle, n.wakeTend) && n.sleep(gather+n.scale()*5, nil) {
		n.tend()
		if n.cfg.Mode == Daemon || n.cfg.Mode == Observer {
			n.expire()
		}
	}
}

// scale is a pause that grows with the fleet, as the work done after it does: a second at 10,000 hosts.
func (n *Node) scale() time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	return time.Duration(n.ledger.Len()) * 50 * time.Microsecond
}

func (n *Node) tend() {
	n.rotate()
	_ = n.save() // a failure is among the problems
	n.mu.Lock()
	defer n.mu.Unlock()
	n.refresh()
}

// expire hides old records, unless this host may be the one that is out of touch.
func (n *Node) expire() {
	const grace, every = 10 * time.Minute, time.Minute // after an outage, hosts need a while to renew
	n.mu.Lock()
	defer n.mu.Unlock()
	c := &n.contact
	if time.Since(c.expired) < every {
		return
	}
	c.expired = time.Now()
	if n.expiryPause() != "" {
		c.steady = time.Time{}
		return
	}
	c.steady = cmp.Or(c.steady, time.Now())
	if n.cfg.Mode == Timer || time.Since(c.steady) >= grace {
		n.ledger.Expire(n.clock.local())
		n.ledgerChanged()
	}
}

// expiryPause says why nothing may expire now, or returns "".
func (n *Node) expiryPause() string {
	if !n.ledger.Warm() || time.Since(n.contact.lastSync) > 10*time.Minute {
		return "this host has not synced lately"
	}
	if n.clock.offset().Abs() > maxSkew {
		return "this host's clock disagrees with its peers'"
	}
	var known, heard int
	now := n.clock.local()
	for r := range n.ledger.AllServed(record.KindStatus) {
		known++
		if now.Sub(r.Issued) < 2*ledger.Renewal {
			heard++
		}
	}
	if 2*heard < known {
		return "most known hosts are out of reach"
	}
	return ""
}

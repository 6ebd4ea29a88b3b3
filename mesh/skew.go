package mesh

import "time"

// Skew gives how far the peers' clocks are ahead of this host's.
func (n *Node) Skew() time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.clock.offset()
}

package link

import (
	"net"
	"time"

	"github.com/hashicorp/memberlist"
)

// An idle member's cost is nearly all in waking up. memberlist's defaults wake it five times a second
// to gossip, mostly with nothing to say, and twice for probes. So its timers are slow here, and
// news of a member that came or went is hurried along as it happens.
const (
	probeInterval  = 3 * time.Second
	gossipInterval = 3 * time.Second

	hurryEvery  = 100 * time.Millisecond
	hurryRounds = 4
	hurryPeers  = 3
)

func setPace(c *memberlist.Config) {
	c.ProbeInterval = probeInterval
	c.GossipInterval = gossipInterval
	c.GossipNodes = 12 // a round is rare, so one must carry a suspicion, or its denial, far
	// A suspect has this many probe intervals to speak up, times the logarithm of the mesh's size.
	c.SuspicionMult = 2
	c.AwarenessMaxMultiplier = 3
	c.QueueCheckInterval = time.Hour // it only feeds a metric that nobody reads
}

// hurry has the next few rounds of gossip go out at once. It takes no lock.
func (l *Link) hurry() {
	select {
	case l.news <- struct{}{}:
	default:
	}
}

// hurryLoop gossips by pinging, since memberlist fills each ping and its answer with what it has queued.
func (l *Link) hurryLoop() {
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-l.news:
		}
		for range hurryRounds {
			for _, peer := range l.Pick(hurryPeers, true) {
				go l.ping(peer) // it ends within the probe timeout
			}
			select {
			case <-l.ctx.Done():
				return
			case <-time.After(hurryEvery):
			}
		}
	}
}

func (l *Link) ping(peer Peer) {
	_, _ = l.list.Ping(memberName(peer.Name, peer.Key), net.UDPAddrFromAddrPort(peer.Address)) // only the cargo matters
}

// leave tells the peers, and returns once memberlist has sent the news often enough, or grace is over.
func (l *Link) leave(grace time.Duration) {
	const every = 5 * time.Millisecond
	left := make(chan struct{})
	go func() {
		defer close(left)
		_ = l.list.Leave(grace) // if the news is late, they find out by probing
	}()
	for {
		select {
		case <-left:
			return
		case <-time.After(every):
		}
		for _, peer := range l.Pick(hurryPeers, true) {
			go l.ping(peer)
		}
	}
}

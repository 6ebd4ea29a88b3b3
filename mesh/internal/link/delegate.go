package link

import (
	"net/netip"
	"strings"
	"time"

	"github.com/hashicorp/memberlist"

	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/record"
)

// delegate is the Link as memberlist sees it.
type delegate struct{ *Link }

func (delegate) NodeMeta(int) []byte             { return nil }
func (delegate) GetBroadcasts(int, int) [][]byte { return nil }
func (delegate) LocalState(bool) []byte          { return nil }
func (delegate) MergeRemoteState([]byte, bool)   {}

func (d delegate) NotifyMsg(data []byte) {
	if len(data) > frame.MaxSize {
		d.handler.Dropped(record.ErrOversized)
		return
	}
	if d.queued.Add(int64(len(data))) <= inboxBytes {
		select {
		case d.inbox <- string(data):
			return
		default:
		}
	}
	d.queued.Add(-int64(len(data)))
	d.handler.Dropped(errBusy)
}

func (d delegate) AckPayload() []byte { return d.handler.Digest() }

func (d delegate) NotifyPingComplete(n *memberlist.Node, _ time.Duration, digest []byte) {
	if peer := peerOf(n); peer.Name != "" {
		d.handler.Probed(peer.Address, digest)
	}
}

func peerOf(n *memberlist.Node) Peer {
	name, key, _ := strings.Cut(n.Name, "#")
	ip, _ := netip.AddrFromSlice(n.Addr)
	return Peer{name, key, netip.AddrPortFrom(ip.Unmap(), n.Port)}
}

func (d delegate) NotifyUpdate(n *memberlist.Node) { d.NotifyJoin(n) }

func (d delegate) NotifyJoin(n *memberlist.Node) {
	defer d.handler.MembersChanged()
	defer d.hurry()
	d.mu.Lock()
	defer d.mu.Unlock()
	if i, ok := d.index[n.Name]; ok {
		d.peers[i] = peerOf(n)
	} else if n.Name != d.self && strings.Contains(n.Name, "#") {
		d.index[n.Name] = len(d.peers)
		d.peers = append(d.peers, peerOf(n))
	}
}

func (d delegate) NotifyLeave(n *memberlist.Node) {
	defer d.handler.MembersChanged()
	defer d.hurry()
	d.mu.Lock()
	defer d.mu.Unlock()
	if i, ok := d.index[n.Name]; ok {
		last := d.peers[len(d.peers)-1]
		d.peers[i] = last
		d.index[memberName(last.Name, last.Key)] = i
		d.peers = d.peers[:len(d.peers)-1]
		delete(d.index, n.Name)
	}
}

// Write takes memberlist's log, which is also the only sign of traffic under another secret.
func (d delegate) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	if strings.HasPrefix(text, "[ERR]") && strings.Contains(strings.ToLower(text), "decrypt") {
		d.handler.Dropped(errWrongSecret)
	}
	if !strings.HasPrefix(text, "[DEBUG]") && d.ctx.Err() == nil {
		d.log.Printf(diag.Debug, "mesh: %s", text)
	}
	return len(line), nil
}

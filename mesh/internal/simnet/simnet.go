// Package simnet is an in-memory network for real memberlists, with loss, delay and
// partitions. Under testing/synctest it runs on virtual time.
package simnet

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"
)

// What the headers of IP, UDP and TCP would add, so that Sent compares with a real link's count.
const (
	packetOverhead = 28
	streamOverhead = 8 * 52
)

// Network connects endpoints.
type Network struct {
	sent atomic.Int64

	mu        sync.Mutex
	random    *rand.Rand
	endpoints map[string]*Endpoint
	sides     map[string]int
	loss      float64
	delay     time.Duration
}

// New makes a network in which every packet and connection takes delay to arrive.
func New(seed uint64, delay time.Duration) *Network {
	return &Network{random: rand.New(rand.NewPCG(seed, 0)), endpoints: map[string]*Endpoint{}, sides: map[string]int{}, delay: delay}
}

// SetLoss drops this share of packets and of connections.
func (n *Network) SetLoss(share float64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.loss = share
}

// SetSide moves an address to one side of a partition. All start on side 0.
func (n *Network) SetSide(address string, side int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.sides[address] = side
}

// Sent counts the bytes sent so far.
func (n *Network) Sent() int64 { return n.sent.Load() }

func (n *Network) route(from, to string) *Endpoint {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.sides[from] != n.sides[to] || n.loss > 0 && n.random.Float64() < n.loss {
		return nil
	}
	return n.endpoints[to]
}

// Endpoint is one host's port.
type Endpoint struct {
	network *Network
	address string
	source  net.Addr
	packets chan *memberlist.Packet
	streams chan net.Conn
	closed  chan struct{}
}

// Listen binds an address.
func (n *Network) Listen(address netip.AddrPort) (*Endpoint, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	e := &Endpoint{
		n, address.String(), net.UDPAddrFromAddrPort(address),
		make(chan *memberlist.Packet, 256), make(chan net.Conn), make(chan struct{}),
	}
	if n.endpoints[e.address] != nil {
		return nil, errors.New("address already in use")
	}
	n.endpoints[e.address] = e
	return e, nil
}

// WriteTo sends a packet.
func (e *Endpoint) WriteTo(data []byte, address string) (time.Time, error) {
	e.network.sent.Add(int64(len(data) + packetOverhead))
	if to := e.network.route(e.address, address); to != nil {
		packet := &memberlist.Packet{Buf: append([]byte(nil), data...), From: e.source, Timestamp: time.Now().Add(e.network.delay)}
		time.AfterFunc(e.network.delay, func() {
			select {
			case to.packets <- packet:
			default:
			}
		})
	}
	return time.Now(), nil
}

// Dial connects. Where there is no route it hangs until ctx ends, as behind a firewall.
func (e *Endpoint) Dial(ctx context.Context, address string) (net.Conn, error) {
	to := e.network.route(e.address, address)
	if to == nil {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	time.Sleep(3 * e.network.delay) // the handshake, and the first data
	e.network.sent.Add(streamOverhead)
	near, far := net.Pipe()
	select {
	case to.streams <- counted{far, e.network}:
		return counted{near, e.network}, nil
	case <-to.closed:
		return nil, errors.New("connection refused")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// PacketCh delivers packets.
func (e *Endpoint) PacketCh() <-chan *memberlist.Packet { return e.packets }

// StreamCh delivers connections.
func (e *Endpoint) StreamCh() <-chan net.Conn { return e.streams }

// Shutdown frees the address.
func (e *Endpoint) Shutdown() error {
	e.network.mu.Lock()
	defer e.network.mu.Unlock()
	if e.network.endpoints[e.address] == e {
		delete(e.network.endpoints, e.address)
		close(e.closed)
	}
	return nil
}

type counted struct {
	net.Conn
	network *Network
}

func (c counted) Write(data []byte) (int, error) {
	c.network.sent.Add(int64(len(data)))
	return c.Conn.Write(data)
}

// Package link owns the use of memberlist: who is in reach, and frames sent to them.
//
// It keeps to what scales. Nothing goes in node meta, push/pull state or the
// broadcast queue, and memberlist's callbacks only copy, queue and return.
package link

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"net/netip"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"

	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/secret"
)

const (
	streamTimeout = 10 * time.Second
	inboxFrames   = 1024
	inboxBytes    = 4 * frame.MaxSize
	maxServing    = 64
)

// Why a frame is dropped, besides those of frame.Decode.
var (
	errBusy        = errors.New("busy")
	errInternal    = errors.New("internal_error")
	errWrongSecret = errors.New("wrong_secret")
)

// Peer is a member in reach. A visitor has no Name.
type Peer struct {
	Name, Key string
	Address   netip.AddrPort
}

// Handler is a Link's owner. Only Serve may block, and none of its methods may close the Link.
type Handler interface {
	Now() time.Time
	// Hear takes a frame that needs no reply.
	Hear(*frame.Frame)
	// Serve answers a request.
	Serve(context.Context, *frame.Frame) *frame.Frame
	// Digest returns a few bytes for the answer to each probe, and Probed takes a peer's.
	Digest() []byte
	Probed(peer netip.AddrPort, digest []byte)
	// MembersChanged runs under memberlist's lock, so it must take no other.
	MembersChanged()
	Dropped(reason error)
}

// Link is one membership.
type Link struct {
	address netip.AddrPort
	list    *memberlist.Memberlist
	keyring *memberlist.Keyring
	handler Handler
	log     diag.Log

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	inbox   chan string
	queued  atomic.Int64  // bytes in inbox
	news    chan struct{} // a member came or went

	mu      sync.Mutex
	self    string
	peers   []Peer
	index   map[string]int // member name to place in peers
	pending map[uint64]chan *frame.Frame
}

// A member is named for its key too, so a reinstalled host neither clashes with
// its former self nor makes that self look alive.
func memberName(name, key string) string { return name + "#" + key }

// Start begins a membership of one. It owns transport, even if it fails.
func Start(self Peer, transport Transport, ring secret.Ring, handler Handler, logger diag.Log) (*Link, error) {
	l := &Link{
		address: self.Address, handler: handler, log: logger, self: memberName(self.Name, self.Key),
		keyring: &memberlist.Keyring{}, inbox: make(chan string, inboxFrames), news: make(chan struct{}, 1),
		index: map[string]int{}, pending: map[uint64]chan *frame.Frame{},
	}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	c := memberlist.DefaultLANConfig()
	c.Name, c.Transport, c.Keyring = l.self, adapter{transport, l}, l.keyring
	c.Delegate, c.Events, c.Ping = delegate{l}, delegate{l}, delegate{l}
	c.Logger = log.New(delegate{l}, "", 0)
	c.TCPTimeout = streamTimeout
	c.EnableCompression = false      // so that nothing a peer sends can expand
	c.PushPullInterval = time.Minute // the member table is most of the idle traffic
	c.DeadNodeReclaimTime = time.Nanosecond
	setPace(c)
	err := l.SetRing(ring)
	if err == nil {
		l.list, err = memberlist.Create(c)
	}
	if err != nil {
		l.cancel()
		return nil, errors.Join(err, transport.Shutdown())
	}
	l.workers.Go(l.dispatch)
	l.workers.Go(l.hurryLoop)
	return l, nil
}

// Close ends the membership. With a grace it first tells the peers, which then need not detect a failure.
func (l *Link) Close(grace time.Duration) {
	if grace > 0 {
		l.leave(grace)
	}
	l.cancel()
	_ = l.list.Shutdown() // it never fails
	l.workers.Wait()
}

// Address returns where peers reach this member.
func (l *Link) Address() netip.AddrPort { return l.address }

// SetRing makes the link accept exactly these secrets, and send with the first.
func (l *Link) SetRing(ring secret.Ring) error {
	for _, k := range ring {
		if err := l.keyring.AddKey(k.Bytes); err != nil {
			return err
		}
	}
	err := l.keyring.UseKey(ring[0].Bytes)
	// From the end: the keyring removes in place, under readers that hold no lock.
	for keys := l.keyring.GetKeys(); len(keys) > 0; keys = keys[:len(keys)-1] {
		last := secret.Key{Bytes: keys[len(keys)-1]}
		if ring.Find(last.ID()) < 0 {
			err = errors.Join(err, l.keyring.RemoveKey(last.Bytes))
		}
	}
	return err
}

// Join swaps member tables with whoever is at an address.
func (l *Link) Join(address netip.AddrPort) error {
	_, err := l.list.Join([]string{address.String()})
	if err == nil {
		return nil
	}
	// memberlist flattens the cause into a list of sentences.
	text := strings.TrimSpace(err.Error())
	cause := text[strings.LastIndex(text, ": ")+1:]
	if strings.Contains(strings.ToLower(text), "decrypt") {
		cause = " it has another mesh secret"
	}
	return fmt.Errorf("%s:%s", address, cause)
}

// Has reports whether the host with this name and key is in reach.
func (l *Link) Has(name, key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, ok := l.index[memberName(name, key)]
	return ok
}

// Count returns how many other members there are, visitors included.
func (l *Link) Count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.peers)
}

// Pick returns up to n other members at random.
func (l *Link) Pick(n int, visitors bool) (picked []Peer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	moved := map[int]int{} // a shuffle that touches only what it draws
	at := func(i int) int {
		if j, ok := moved[i]; ok {
			return j
		}
		return i
	}
	for i := 0; i < len(l.peers) && len(picked) < n; i++ {
		j := i + rand.IntN(len(l.peers)-i)
		if peer := l.peers[at(j)]; visitors || peer.Name != "" {
			picked = append(picked, peer)
		}
		moved[j] = at(i)
	}
	return picked
}

func (l *Link) encode(f *frame.Frame) []byte {
	f.From = l.address
	f.Now = l.handler.Now()
	return f.Encode()
}

func node(address netip.AddrPort) *memberlist.Node {
	return &memberlist.Node{Addr: address.Addr().AsSlice(), Port: address.Port()}
}

// Tell sends f, which must fit one packet, to each peer. It may be lost.
func (l *Link) Tell(peers []Peer, f *frame.Frame) {
	data := l.encode(f)
	for _, peer := range peers {
		_ = l.list.SendBestEffort(node(peer.Address), data)
	}
}

// Call sends a request and waits for its reply.
func (l *Link) Call(ctx context.Context, to netip.AddrPort, request *frame.Frame, limit time.Duration) (*frame.Frame, error) {
	request.ID = rand.Uint64()
	replies := make(chan *frame.Frame, 1)
	sent := make(chan error, 1)
	data := l.encode(request)
	l.mu.Lock()
	l.pending[request.ID] = replies
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.pending, request.ID)
	}()
	// This ends within streamTimeout, and at once when the link closes.
	go func() { sent <- l.list.SendReliable(node(to), data) }()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for {
		select {
		case reply := <-replies:
			return reply, nil
		case err := <-sent:
			if err != nil {
				return nil, err
			}
		case <-timer.C:
			return nil, fmt.Errorf("%s did not answer within %s", to, limit)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-l.ctx.Done():
			return nil, net.ErrClosed
		}
	}
}

func (l *Link) dispatch() {
	serving := make(chan struct{}, maxServing)
	for {
		select {
		case <-l.ctx.Done():
			return
		case data := <-l.inbox:
			l.queued.Add(-int64(len(data)))
			if err := l.deliver(data, serving); err != nil {
				l.handler.Dropped(err)
			}
		}
	}
}

func (l *Link) deliver(data string, serving chan struct{}) error {
	defer l.Recover() // one goroutine delivers every frame
	f, err := frame.Decode(data)
	switch {
	case err != nil:
		return err
	case f.Kind == frame.Reply:
		l.mu.Lock()
		defer l.mu.Unlock()
		if replies := l.pending[f.ID]; replies != nil {
			delete(l.pending, f.ID)
			replies <- f
		}
		return nil
	case f.ID == 0:
		l.handler.Hear(f)
		return nil
	}
	select {
	case serving <- struct{}{}:
	default:
		return errBusy
	}
	l.workers.Go(func() {
		defer func() { <-serving }()
		reply := l.serve(f)
		reply.Kind = frame.Reply
		reply.ID = f.ID
		if err := l.list.SendReliable(node(f.From), l.encode(reply)); err != nil {
			l.log.Printf(diag.Debug, "mesh: cannot answer %s: %v", f.From, err)
		}
	})
	return nil
}

// serve always gives a reply, so that the peer need not wait to learn of a panic.
func (l *Link) serve(request *frame.Frame) *frame.Frame {
	reply := &frame.Frame{Error: "it met an internal error"}
	func() {
		defer l.Recover()
		reply = l.handler.Serve(l.ctx, request)
	}()
	return reply
}

// Recover makes a panic over a peer's frame cost that frame alone. It must be deferred.
func (l *Link) Recover() {
	if cause := recover(); cause != nil {
		l.log.Printf(diag.Warning, "mesh: internal error over a peer's message: %v\n%s", cause, debug.Stack())
		l.handler.Dropped(errInternal)
	}
}

package mesh

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"time"

	"example.com/pullet/mesh/internal/ask"
	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/link"
	"example.com/pullet/mesh/internal/record"
)

type (
	// Topic is one kind of request that a host serves: who may make it, its limits and its handler.
	Topic = ask.Topic
	// Call is a request that has passed every check, as a Topic's handler sees it.
	Call = ask.Call
	// Question is a request that waits for an operator's signature.
	Question = ask.Request
)

// Who may ask about a Topic. An operator always may.
const (
	Operators    = ask.Operators
	TrustedHosts = ask.TrustedHosts // hosts whose keys the one asked believes
	FactReaders  = ask.FactReaders  // whoever has the mesh's secret, unless share_facts is off
	Members      = ask.Members      // whoever has the mesh's secret
)

// Why a request gets no answer. A host that does not know the topic gives errors.ErrUnsupported.
var (
	ErrAway   = errors.New("it is out of reach")
	ErrDenied = ask.ErrDenied
	ErrBusy   = ask.ErrBusy // the same request may be sent again
)

// answerLimit is how long to wait when the context has no deadline: a topic's default timeout, and the way there and back.
const answerLimit = 35 * time.Second

// Handle serves a topic from now on.
func (n *Node) Handle(t Topic) { n.desk.Handle(t) }

// Ask puts a request to one host under this host's key, and returns the answer that the host signed.
func (n *Node) Ask(ctx context.Context, host, topic string, body []byte) ([]byte, error) {
	return n.Put(ctx, host, n.signRequest(host, topic, body))
}

func (n *Node) signRequest(host, topic string, body []byte) []byte {
	q := n.Draft(topic, body, []string{host})
	q.SealTo = nil // what a host's key can ask for is no secret from the other members
	return ask.SignAsHost(q, n.key)
}

// Draft prepares one request to some hosts or, with none named, to any. An operator signs
// it, and Put sends it within ten minutes. Only this Node can read the answers.
func (n *Node) Draft(topic string, body []byte, hosts []string) Question {
	n.mu.Lock()
	defer n.mu.Unlock()
	return Question{Mesh: n.mesh, Topic: topic, Body: body, Hosts: hosts, From: n.cfg.Name, Issued: n.clock.now(), SealTo: n.box.Public()}
}

// Put sends a signed request to one host, which may be this one, and returns the answer that the host signed.
func (n *Node) Put(ctx context.Context, host string, signed []byte) ([]byte, error) {
	peer, err := n.locate(host)
	if err != nil {
		return nil, err
	}
	return n.putTo(ctx, peer, signed)
}

// InReach names the other believed hosts that can be asked now, in random order.
func (n *Node) InReach() (names []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.link == nil {
		return nil
	}
	for _, peer := range n.link.Pick(math.MaxInt, false) {
		status := n.ledger.Served(record.KindStatus, peer.Name)
		if status != nil && status.Key == peer.Key && !status.Status.Timer {
			names = append(names, peer.Name)
		}
	}
	return names
}

// locate finds the daemon that speaks for a name.
func (n *Node) locate(name string) (link.Peer, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cfg.Mode == Daemon && name == n.cfg.Name {
		return link.Peer{Name: name, Key: n.fingerprint}, nil
	}
	status := n.ledger.Served(record.KindStatus, name)
	switch {
	case status == nil:
		return link.Peer{}, errors.New("no such host is known")
	case status.Status.Timer:
		return link.Peer{}, explained{"it has no daemon to ask", ErrAway}
	case !n.inReach(status):
		return link.Peer{}, ErrAway
	}
	address, err := netip.ParseAddrPort(status.Status.Address)
	if err != nil {
		return link.Peer{}, explained{"it has published no address", ErrAway}
	}
	return link.Peer{Name: name, Key: status.Key, Address: address}, nil
}

// putTo sends a signed request to any member, believed or not, and checks the answer against that member's key.
func (n *Node) putTo(ctx context.Context, peer link.Peer, signed []byte) ([]byte, error) {
	if len(signed) > ask.MaxRequest {
		return nil, fmt.Errorf("the request comes to %d KiB, and the limit is %d KiB", len(signed)>>10, ask.MaxRequest>>10)
	}
	reply, err := n.call(ctx, peer, &frame.Frame{Kind: frame.Ask, Body: string(signed)})
	if err != nil {
		return nil, err
	}
	if reply.Body == "" {
		return nil, explained{"its pullet is too old to answer that", errors.ErrUnsupported}
	}
	answer, err := ask.OpenAnswer(n.meshID(), peer.Key, signed, reply.Body, n.box)
	switch {
	case errors.Is(err, record.ErrForged):
		n.drops.count(record.ErrForged)
		return nil, errors.New("its answer is not signed by its key")
	case err != nil:
		return nil, explained{printable(err.Error()), err}
	}
	return answer, nil
}

// call sends a frame that needs a reply, without the network if it is for this host.
func (n *Node) call(ctx context.Context, peer link.Peer, request *frame.Frame) (*frame.Frame, error) {
	if n.isSelf(peer.Name, peer.Key) {
		return handler{n}.Serve(ctx, request), nil
	}
	l := n.currentLink()
	if l == nil {
		return nil, ErrAway
	}
	limit := answerLimit
	if deadline, ok := ctx.Deadline(); ok {
		limit = time.Until(deadline) + time.Second // the context ends first
	}
	ctx, stop := whileInReach(ctx, l, peer)
	defer stop()
	reply, err := l.Call(ctx, peer.Address, request, limit)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, explained{"it did not answer in time", errors.Join(err, ErrAway)}
	case err != nil:
		return nil, explained{err.Error(), errors.Join(err, ErrAway)}
	}
	return reply, nil
}

// whileInReach ends a long wait, such as for a run, once the peer has gone.
func whileInReach(ctx context.Context, l *link.Link, peer link.Peer) (_ context.Context, stop func()) {
	const every = 2 * time.Second
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(every):
			}
			if peer.Name != "" && !l.Has(peer.Name, peer.Key) {
				cancel(errors.New("it went out of reach before it answered"))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// explained is an error in its own words that matches a more general one.
type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

// deskHost is the Node as its desk sees it.
type deskHost struct{ *Node }

func (h deskHost) Identity() (mesh, name string, key ed25519.PrivateKey) {
	return h.meshID(), h.cfg.Name, h.key
}

func (h deskHost) Now() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.clock.now()
}

func (h deskHost) IsOperator(fingerprint string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ledger.IsOperator(fingerprint)
}

func (h deskHost) IsTrusted(name, fingerprint string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ledger.KeyOf(name) == fingerprint
}

func (h deskHost) SharesFacts() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ledger.Policy().Mesh.ShareFacts
}

// Remember lets the request go ahead even if the disk fails: an order to pause matters most on a host in trouble.
func (h deskHost) Remember(seen ask.Seen) {
	h.mu.Lock()
	h.disk.unsavedRequests = seen
	h.mu.Unlock()
	_ = h.save() // a failure is among the problems
}

func (h deskHost) Dropped(reason error) { h.drops.count(reason) }

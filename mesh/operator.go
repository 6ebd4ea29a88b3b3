package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/diag"
	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/record"
)

// Action is something that only an operator may do.
type Action string

// The actions.
const (
	Approve   Action = "approve"    // give a name to a key
	Retire    Action = "retire"     // hide a host's exports, and bar its name until it is approved again
	RotateKey Action = "rotate-key" // replace the mesh's secret, or go on with a rotation that has not finished
)

// Request asks for an Order.
type Request struct {
	Action Action `json:"action"`
	Host   string `json:"host,omitempty"`
	Key    string `json:"key,omitempty"` // to approve; default: the one that waits
	// Force retires a host that is in reach or unknown, or rotates without waiting for silent hosts.
	Force bool `json:"force,omitempty"`
}

// Order is a record for an operator to sign. A Node prepares it and takes it back
// signed, so the operator's key never has to enter a daemon.
type Order struct {
	Key    string    `json:"key,omitempty"` // the host key that it is about
	Mesh   string    `json:"mesh"`
	Kind   uint64    `json:"kind"`
	Name   string    `json:"name"`
	Seq    uint64    `json:"seq"`
	Issued time.Time `json:"issued"`
	Body   string    `json:"body"`
}

// Sign returns what Submit takes.
func (o Order) Sign(key ssh.Signer) ([]byte, error) {
	r, err := record.Draft{Kind: record.Kind(o.Kind), Name: o.Name, Seq: o.Seq, Issued: o.Issued, Body: o.Body}.SignAsOperator(o.Mesh, key)
	if err != nil {
		return nil, err
	}
	return []byte(r.Raw), nil
}

// Prepare checks a request against what this host knows, and drafts its order.
func (n *Node) Prepare(req Request) (Order, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.ledger.Warm() {
		return Order{}, fmt.Errorf("%w: %s", ErrCold, n.coldReason())
	}
	o := Order{Mesh: n.mesh, Kind: uint64(record.KindOrder), Name: req.Host, Issued: n.clock.now()}
	last := n.ledger.Pin(req.Host).OrderSeq
	var err error
	listed := n.ledger.Policy().Mesh.Hosts[req.Host] != "" || n.ledger.Policy().Retired(req.Host)
	switch {
	case req.Action == RotateKey:
		o.Kind, o.Name = uint64(record.KindRotation), rotationName
		if r := n.ledger.Latest(record.KindRotation, rotationName); r != nil {
			last = r.Seq
		}
		o.Body, err = n.draftRotation(req.Force)
	case req.Action != Approve && req.Action != Retire:
		err = fmt.Errorf("%q is not something that an operator can order", req.Action)
	case !record.ValidName(req.Host):
		err = fmt.Errorf("%q is not a certname", req.Host)
	case listed:
		err = fmt.Errorf("pullet.yaml names %s under mesh.hosts or mesh.retired, and the repo wins: change it there", req.Host)
	default:
		o.Key, err = n.keyFor(req)
		if err == nil {
			o.Body, err = record.JSON(record.Order{Retire: req.Action == Retire, Key: o.Key})
		}
	}
	o.Seq = nextSeq(last, o.Issued)
	return o, err
}

// keyFor returns the host key that an order to approve or retire is about.
func (n *Node) keyFor(req Request) (string, error) {
	var names, candidates []string
	var known, inReach bool
	current := n.ledger.KeyOf(req.Host)
	for _, m := range n.members() {
		names = append(names, m.Name)
		if m.Name != req.Host {
			continue
		}
		known = true
		if m.InReach && m.Key == current {
			inReach = true
		}
		if ledger.Standing(m.Standing) == ledger.Waiting {
			candidates = append(candidates, m.Key)
		}
	}
	pin := n.ledger.Pin(req.Host)
	key := strings.ToLower(req.Key)
	unheardOf := !known && pin.Key == ""
	retiresBlindly := req.Action == Retire && req.Force
	switch {
	case req.Action == Approve && key != "" && !record.ValidFingerprint(key):
		return "", fmt.Errorf("%q is not a host's key: the 32 hex digits that 'pullet mesh members' shows", req.Key)
	case req.Action == Approve && n.ledger.Policy().Revoked(key):
		return "", fmt.Errorf("pullet.yaml revokes the key %s", key)
	case req.Action == Approve && key != "":
		return key, nil
	case unheardOf && !retiresBlindly:
		return "", errors.New(strings.TrimSpace(fmt.Sprintf("no host named %s is in the mesh. %s", req.Host, diag.DidYouMean(req.Host, names))))
	case req.Action == Retire && inReach && !req.Force:
		return "", fmt.Errorf("%s is still running; stop it first, or use --force", req.Host)
	case req.Action == Retire:
		return pin.Key, nil
	case len(candidates) > 1:
		return "", fmt.Errorf("%d keys claim to be %s (%s); name the one that 'pullet mesh members' shows on that host", len(candidates), req.Host, strings.Join(candidates, ", "))
	case len(candidates) == 1:
		return candidates[0], nil
	case pin.Retired && pin.Key != "":
		return pin.Key, nil
	}
	return "", fmt.Errorf("no new key of %s is waiting for approval", req.Host)
}

// Submit puts a signed order in force here, and hands it to a peer.
func (n *Node) Submit(ctx context.Context, signed []byte) error {
	if err := n.storeOrder(signed); err != nil {
		return err
	}
	// Kept on a host's disk or by a peer, it will reach every host.
	n.mu.Lock()
	keepsState := n.writes() && n.cfg.Mode.isHost()
	n.mu.Unlock()
	saveErr := n.save()
	syncErr := n.Sync(ctx)
	keptHere := keepsState && saveErr == nil
	keptByPeer := syncErr == nil && n.Health().Members > 0
	if !keptHere && !keptByPeer {
		return fmt.Errorf("no host has taken the order: %w", cmp.Or(syncErr, errAlone))
	}
	return nil
}

func (n *Node) storeOrder(signed []byte) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	r, err := record.Open(n.mesh, string(signed))
	if err == nil && !r.Kind.ByOperator() {
		err = ledger.ErrUnauthorized
	}
	if err == nil {
		err = n.ledger.Add(r, frame.Offer{}, n.clock.bounds())
	}
	switch {
	case errors.Is(err, ledger.ErrUnauthorized):
		return fmt.Errorf("the key %s is not an operator's: use the one that 'pullet mesh init' made, or list this one under mesh.operators in pullet.yaml", r.Key)
	case err != nil:
		return fmt.Errorf("the order was refused: %w", err)
	}
	n.announce(r)
	n.noteArrived(r.Kind)
	n.ledgerChanged()
	return nil
}

// keepUnproven holds on to a record whose signer is no operator here. A host that was away reads the
// repo's policy only after it has synced, and must have a new operator's orders before it applies. The caller holds mu.
func (n *Node) keepUnproven(r *record.Record) {
	const most, mostBytes = 64, 4 << 20
	n.unproven = slices.DeleteFunc(n.unproven, func(old *record.Record) bool { return old.Hash == r.Hash })
	size := len(r.Raw)
	for _, old := range n.unproven {
		size += len(old.Raw)
	}
	if r.Kind.ByOperator() && len(n.unproven) < most && size <= mostBytes {
		n.unproven = append(n.unproven, r)
	}
}

// retryUnproven follows a change of policy. The caller holds mu.
func (n *Node) retryUnproven() {
	for _, r := range n.unproven {
		if err := n.ledger.Add(r, frame.Offer{}, n.clock.bounds()); err == nil {
			n.noteArrived(r.Kind)
		}
	}
	n.unproven = nil
}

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
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/secret"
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

const rotationName = "mesh"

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
	switch listed := n.ledger.Policy().Mesh.Hosts[req.Host] != "" || n.ledger.Policy().Retired(req.Host); {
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
		if o.Key, err = n.keyFor(req); err == nil {
			o.Body, err = record.JSON(record.Order{Retire: req.Action == Retire, Key: o.Key})
		}
	}
	o.Seq = nextSeq(last, o.Issued)
	return o, err
}

// keyFor returns the host key that an order to approve or retire is about.
func (n *Node) keyFor(req Request) (string, error) {
	var names, candidates []string
	known, inReach, current := false, false, n.ledger.KeyOf(req.Host)
	for _, m := range n.members() {
		if names = append(names, m.Name); m.Name != req.Host {
			continue
		}
		known, inReach = true, inReach || m.InReach && m.Key == current
		if standing := ledger.Standing(m.Standing); standing == ledger.Waiting {
			candidates = append(candidates, m.Key)
		}
	}
	pin := n.ledger.Pin(req.Host)
	switch key := strings.ToLower(req.Key); {
	case req.Action == Approve && key != "" && !record.ValidFingerprint(key):
		return "", fmt.Errorf("%q is not a host's key: the 32 hex digits that 'pullet mesh members' shows", req.Key)
	case req.Action == Approve && n.ledger.Policy().Revoked(key):
		return "", fmt.Errorf("pullet.yaml revokes the key %s", key)
	case req.Action == Approve && key != "":
		return key, nil
	case !known && pin.Key == "" && (req.Action == Approve || !req.Force):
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
	n.mu.Lock()
	r, err := record.Open(n.mesh, string(signed))
	if err == nil && !r.Kind.ByOperator() {
		err = ledger.ErrUnauthorized
	}
	if err == nil {
		err = n.ledger.Add(r, frame.Offer{}, n.clock.bounds())
	}
	if err == nil {
		n.announce(r)
		n.ledgerChanged()
	}
	n.mu.Unlock()
	switch {
	case errors.Is(err, ledger.ErrUnauthorized):
		return fmt.Errorf("the key %s is not an operator's: use the one that 'pullet mesh init' made, or list this one under mesh.operators in pullet.yaml", r.Key)
	case err != nil:
		return fmt.Errorf("the order was refused: %w", err)
	}
	// Kept on this disk or by a peer, it will reach every host.
	n.mu.Lock()
	keeps := n.writes()
	n.mu.Unlock()
	kept := keeps && n.save() == nil
	if err := n.Sync(ctx); !kept && (err != nil || n.Health().Members == 0) {
		return fmt.Errorf("no host has taken the order: %w", cmp.Or(err, errAlone))
	}
	return nil
}

func (n *Node) draftRotation(force bool) (string, error) {
	key, skip := secret.NewKey(n.ring[0].Generation+1), []string(nil)
	if r := n.ledger.Latest(record.KindRotation, rotationName); r != nil {
		key.Generation = max(key.Generation, r.Rotation.Generation+1)
		if !n.progress().Done {
			var ok bool
			if key, ok = n.unseal(r.Rotation); !ok {
				return "", errors.New("a rotation is under way, and this host was not given its secret; run this where it began")
			}
			skip = r.Rotation.Skip
		}
	}
	rotation := record.Rotation{Generation: key.Generation, Secret: key.ID(), Sealed: map[string][]byte{}, Skip: slices.Clone(skip)}
	for r := range n.ledger.AllServed(record.KindStatus) {
		sealed, err := key.Seal(r.Status.Box)
		if err != nil && !force {
			return "", fmt.Errorf("%s cannot be given the new secret: %w", r.Name, err)
		}
		rotation.Sealed[r.Key] = sealed
		// This host's own daemon may be stopped just now, but it must not be left behind.
		if force && r.Name != n.cfg.Name && !slices.Contains(skip, r.Name) && (err != nil || !n.inReach(r) && n.silence(r, n.clock.now()) != "") {
			rotation.Skip = append(rotation.Skip, r.Name)
		}
	}
	slices.Sort(rotation.Skip)
	return record.JSON(rotation)
}

func (n *Node) unseal(r *record.Rotation) (secret.Key, bool) {
	if i := n.ring.Find(r.Secret); i >= 0 {
		return n.ring[i], true
	}
	box, err := secret.BoxOf(n.key)
	if err != nil {
		return secret.Key{}, false
	}
	return box.Open(r.Sealed[n.fingerprint], r.Generation, r.Secret)
}

// Rotation is how far the last change of secret has got. Every host first accepts
// the new secret, then sends with it, then drops the old one; none takes a step
// until all have taken the one before, so they can always hear each other.
type Rotation struct {
	Done    bool     `json:"done"`
	Step    string   `json:"step,omitempty"`    // accept, use or drop
	Waiting []string `json:"waiting,omitempty"` // the hosts that have yet to take it
	Skipped []string `json:"skipped,omitempty"` // the hosts that need the new secret file by hand
}

// The steps of a rotation.
const (
	acceptStep = "accept"
	useStep    = "use"
	dropStep   = "drop"
)

// Rotation reports on the last change of secret.
func (n *Node) Rotation() Rotation {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.progress()
}

func (n *Node) progress() Rotation {
	r := n.ledger.Latest(record.KindRotation, rotationName)
	if r == nil {
		return Rotation{Done: true}
	}
	var behind [3][]string
	for host := range n.ledger.AllServed(record.KindStatus) {
		switch i := slices.Index(host.Status.Secrets, r.Rotation.Secret); {
		case slices.Contains(r.Rotation.Skip, host.Name):
		case i < 0:
			behind[0] = append(behind[0], host.Name)
		case i > 0:
			behind[1] = append(behind[1], host.Name)
		case len(host.Status.Secrets) > 1:
			behind[2] = append(behind[2], host.Name)
		}
	}
	for i, step := range []string{acceptStep, useStep, dropStep} {
		if slices.Sort(behind[i]); behind[i] != nil {
			return Rotation{Step: step, Waiting: behind[i], Skipped: r.Rotation.Skip}
		}
	}
	return Rotation{Done: true, Skipped: r.Rotation.Skip}
}

// rotate takes this host's next step in a rotation, if the fleet is ready for it.
func (n *Node) rotate() {
	n.mu.Lock()
	before := n.ring
	if r := n.ledger.Latest(record.KindRotation, rotationName); r != nil && n.ledger.Warm() && !n.disk.frozen {
		n.setRing(n.nextRing(r.Rotation))
	}
	file, writes := secret.File{Founder: n.secret.Founder}, n.writes()
	switched := len(before) > 0 && n.ring[0].ID() != before[0].ID()
	if switched {
		file.Key = n.ring[0]
	}
	n.mu.Unlock()
	if switched && writes {
		// So that the file is always the one to copy to a new host.
		if err := atomicfile.Write(n.cfg.SecretFile, file.Encode(), 0o600); err != nil {
			n.report(secretProblem, fmt.Errorf("the mesh has a new secret, and the old one is still in the secret file: %w", err))
		}
	}
}

func (n *Node) nextRing(r *record.Rotation) secret.Ring {
	i := n.ring.Find(r.Secret)
	n.setProblem(rotationProblem, nil)
	switch {
	case i == 0 && len(n.ring) == 1, i < 0 && r.Generation < n.ring[0].Generation:
		return n.ring
	case i < 0:
		if key, ok := n.unseal(r); ok {
			return append(slices.Clone(n.ring), key)
		}
		n.setProblem(rotationProblem, errors.New("the mesh's secret is being replaced, and this host was not given the new one; run 'pullet mesh rotate-key' again"))
		return n.ring
	}
	switch n.progress().Step {
	case acceptStep:
		return n.ring
	case useStep:
		return n.ring.Prefer(r.Secret)
	}
	return secret.Ring{n.ring[i]}
}

// setRing changes the secrets in use. The caller holds mu.
func (n *Node) setRing(ring secret.Ring) {
	if slices.Equal(ring.IDs(), n.ring.IDs()) {
		return
	}
	n.ring, n.disk.stateChanged = ring, true
	if n.link != nil {
		n.setProblem(rotationProblem, n.link.SetRing(ring))
	}
	n.wakeTend.send()
}

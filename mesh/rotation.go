package mesh

import (
	"errors"
	"fmt"
	"slices"

	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/secret"
)

const rotationName = "mesh"

func (n *Node) draftRotation(force bool) (string, error) {
	key := secret.NewKey(n.ring[0].Generation + 1)
	var skip []string
	if r := n.ledger.Latest(record.KindRotation, rotationName); r != nil {
		key.Generation = max(key.Generation, r.Rotation.Generation+1)
		if !n.progress().Done {
			var ok bool
			key, ok = n.unseal(r.Rotation)
			if !ok {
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
		away := !n.inReach(r) && n.silence(r, n.clock.now()) != ""
		wouldStall := err != nil || away
		// This host's own daemon may be stopped just now, but it must not be left behind.
		maySkip := force && r.Name != n.cfg.Name
		if wouldStall && maySkip && !slices.Contains(skip, r.Name) {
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
	return n.box.Open(r.Sealed[n.fingerprint], r.Generation, r.Secret)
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
	behind := map[string][]string{} // by the step that each has yet to take
	for host := range n.ledger.AllServed(record.KindStatus) {
		place := slices.Index(host.Status.Secrets, r.Rotation.Secret)
		switch {
		case slices.Contains(r.Rotation.Skip, host.Name):
		case place < 0:
			behind[acceptStep] = append(behind[acceptStep], host.Name)
		case place > 0:
			behind[useStep] = append(behind[useStep], host.Name)
		case len(host.Status.Secrets) > 1:
			behind[dropStep] = append(behind[dropStep], host.Name)
		}
	}
	for _, step := range []string{acceptStep, useStep, dropStep} {
		if waiting := behind[step]; waiting != nil {
			slices.Sort(waiting)
			return Rotation{Step: step, Waiting: waiting, Skipped: r.Rotation.Skip}
		}
	}
	return Rotation{Done: true, Skipped: r.Rotation.Skip}
}

// rotate takes this host's next step in a rotation, if the fleet is ready for it.
func (n *Node) rotate() {
	n.mu.Lock()
	before := n.ring
	r := n.ledger.Latest(record.KindRotation, rotationName)
	if r != nil && n.ledger.Warm() && !n.disk.frozen {
		n.setRing(n.nextRing(r.Rotation))
	}
	file := secret.File{Founder: n.secret.Founder}
	writes := n.writes()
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
	finished := i == 0 && len(n.ring) == 1
	outdated := i < 0 && r.Generation < n.ring[0].Generation
	switch {
	case finished, outdated:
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
	n.ring = ring
	n.disk.stateChanged = true
	if n.link != nil {
		n.setProblem(rotationProblem, n.link.SetRing(ring))
	}
	n.wakeTend.send()
}

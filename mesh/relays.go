package mesh

import (
	"errors"
	"slices"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/identity"
	"example.com/pullet/mesh/internal/ledger"
	"example.com/pullet/mesh/internal/record"
)

// RelayTrust is what a host knows of relays apart from the fleet's policy.
type RelayTrust struct {
	Named []config.Relay
	// HasPolicy says that the host has read the repo before, and so judges names by the fleet's own rules.
	// Until then, first use proves nothing: whoever it met first could have made up the whole mesh.
	HasPolicy bool
	// Authority gives the host's own CA, or nil. It is called only while the host has no policy.
	Authority func() *identity.Authority
}

// RelayWord is a relay's latest sighting, or the reason that none is believed.
type RelayWord struct {
	Name     string
	Sighting []byte
	Problem  error
}

// ErrUnproven marks a relay whose word a new host cannot take.
var ErrUnproven = errors.New("this host has not read the repo yet, and cannot prove that relay: give git.relays as NAME=KEY, or set identity.ca_file")

// Relays gives the word of each host that this one's config, or the policy, names as a relay. Nobody else's sighting is ever read.
func (n *Node) Relays(trust RelayTrust) (words []RelayWord) {
	var authority *identity.Authority
	if !trust.HasPolicy && len(trust.Named) > 0 && trust.Authority != nil {
		authority = trust.Authority() // it reads a file, so not under the lock
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, relay := range slices.Concat(trust.Named, n.ledger.Policy().Git.Relays) {
		if slices.ContainsFunc(words, func(w RelayWord) bool { return w.Name == relay.Name }) {
			continue
		}
		word := RelayWord{Name: relay.Name}
		var key string
		key, word.Problem = n.relayKey(relay, trust.HasPolicy, authority)
		if word.Problem == nil {
			word.Sighting, word.Problem = n.sightingBy(relay.Name, key)
		}
		words = append(words, word)
	}
	return words
}

var errNoSighting = errors.New("no sighting of its has come")

// relayKey gives the one key that may speak as a relay. The caller holds mu.
func (n *Node) relayKey(relay config.Relay, hasPolicy bool, authority *identity.Authority) (string, error) {
	believed := n.ledger.KeyOf(relay.Name)
	switch {
	case relay.Key != "":
		return relay.Key, nil
	case relay.Name == n.cfg.Name:
		return n.fingerprint, nil
	case hasPolicy && believed != "" && n.ledger.Policy().Mesh.CA != "" && !n.isVouchedFor(relay.Name):
		return "", errors.New("the mesh has a CA, and it has no certificate that verifies")
	case hasPolicy:
		return believed, nil
	case authority == nil:
		return "", ErrUnproven
	}
	proof := n.ledger.Find(record.KindCertificate, relay.Name, believed)
	if proof == nil {
		return "", errors.New("it has shown no certificate")
	}
	claim, err := authority.Check(identity.Subject{Mesh: n.mesh, Name: relay.Name, Key: believed}, proof.Body)
	if err == nil && n.clock.now().After(claim.Until) {
		err = identity.ErrExpired
	}
	if err != nil {
		return "", explained{"its certificate does not hold: " + printable(err.Error()), err}
	}
	return believed, nil
}

// isVouchedFor reports whether more than first use ties a name to its key.
func (n *Node) isVouchedFor(name string) bool {
	return n.ledger.Certified(name) || n.ledger.Policy().Mesh.Hosts[name] != "" || n.ledger.Pin(name).Approved
}

func (n *Node) sightingBy(name, key string) ([]byte, error) {
	if standing := n.ledger.Standing(name, key); standing == ledger.Revoked || standing == ledger.Retired {
		return nil, errors.New("it is " + string(standing))
	}
	e := n.ledger.Find(record.KindSighting, name, key)
	if e == nil || e.Expired {
		return nil, errNoSighting
	}
	return []byte(e.Body), nil
}

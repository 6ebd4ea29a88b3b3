package identity

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	maxProof = 64 << 10
	maxChain = 8
)

// NoProof is what a host that once had a certificate says when it has none any more.
const NoProof = "{}"

// Subject is what a proof is about: one key's hold on one name in one mesh.
type Subject struct{ Mesh, Name, Key string }

// proof is a certificate, and its key's signature on a Subject. The certificate alone would prove nothing: it is public.
type proof struct {
	Chain     [][]byte `json:"chain"`
	Bound     int64    `json:"bound"` // when it was signed, in Unix milliseconds
	Signature []byte   `json:"signature"`
}

func (s Subject) message(bound int64) []byte {
	return fmt.Appendf(nil, "pullet mesh certificate\x00%q %q %q %d", s.Mesh, s.Name, s.Key, bound)
}

// Prove vouches for a mesh key. It returns last, this host's earlier proof, if that still holds.
func (id *Identity) Prove(s Subject, last string, now time.Time) (string, error) {
	p := proof{Bound: now.UnixMilli()}
	for _, c := range id.chain {
		p.Chain = append(p.Chain, c.Raw)
	}
	var earlier proof
	sameChain := json.Unmarshal([]byte(last), &earlier) == nil && slices.EqualFunc(earlier.Chain, p.Chain, bytes.Equal)
	if sameChain && checkSignature(id.chain[0], s.message(earlier.Bound), earlier.Signature) == nil {
		return last, nil
	}

	hash := crypto.SHA256
	if _, signsWhole := id.key.(ed25519.PrivateKey); signsWhole {
		hash = 0
	}
	var err error
	p.Signature, err = crypto.SignMessage(id.key, rand.Reader, s.message(p.Bound), hash)
	if err != nil {
		return "", fmt.Errorf("sign with the certificate's key: %w", err)
	}
	text, err := json.Marshal(p)
	return string(text), err
}

func checkSignature(c *x509.Certificate, message, signature []byte) error {
	algorithm := x509.PureEd25519
	switch c.PublicKey.(type) {
	case *rsa.PublicKey:
		algorithm = x509.SHA256WithRSA
	case *ecdsa.PublicKey:
		algorithm = x509.ECDSAWithSHA256
	}
	return c.CheckSignature(algorithm, message, signature)
}

// Claim is what a proof shows.
type Claim struct {
	ID         string      `json:"id"` // of the certificate, for Authority.Revokes
	From       time.Time   `json:"from"`
	Until      time.Time   `json:"until"`
	Bound      time.Time   `json:"bound"`
	Extensions []Extension `json:"extensions,omitempty"`
}

// Newer reports whether c has a later certificate than other, or the same one bound later.
func (c Claim) Newer(other Claim) bool {
	if !c.From.Equal(other.From) {
		return c.From.After(other.From)
	}
	return c.Bound.After(other.Bound)
}

// Check verifies a peer's proof, all but its dates. With ErrRevoked, the Claim is filled in too.
func (a *Authority) Check(s Subject, text string) (Claim, error) {
	p, chain, err := parseProof(text)
	if err != nil {
		return Claim{}, err
	}
	leaf := chain[0]
	if NameOf(leaf) != s.Name {
		return Claim{}, fmt.Errorf("its certificate is for another name, %.80q", NameOf(leaf))
	}
	if checkSignature(leaf, s.message(p.Bound), p.Signature) != nil {
		return Claim{}, errors.New("it does not hold its certificate's key")
	}
	path, err := a.pathOf(chain)
	if err != nil {
		return Claim{}, fmt.Errorf("its certificate does not verify: %w", err)
	}
	claim := Claim{
		ID: serialID(leaf.RawIssuer, leaf.SerialNumber), From: leaf.NotBefore, Until: endOf(path),
		Bound: time.UnixMilli(p.Bound).UTC(), Extensions: ExtensionsOf(leaf.Extensions, a.names),
	}
	if a.revokesAny(path) {
		return claim, ErrRevoked
	}
	return claim, nil
}

func parseProof(text string) (p proof, chain []*x509.Certificate, err error) {
	const year9999 = 253402300799000 // a later time could not be saved
	malformed := errors.New("its proof is malformed")
	if len(text) > maxProof || json.Unmarshal([]byte(text), &p) != nil || len(p.Chain) > maxChain || p.Bound < 0 || p.Bound > year9999 {
		return p, nil, malformed
	}
	if len(p.Chain) == 0 {
		return p, nil, errors.New("it no longer has a certificate")
	}
	for _, raw := range p.Chain {
		c, err := x509.ParseCertificate(raw)
		if err != nil {
			return p, nil, malformed
		}
		chain = append(chain, c)
	}
	return p, chain, nil
}

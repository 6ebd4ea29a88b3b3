// Package identity owns a host's certificate: reading it, checking it against a CA,
// the $trusted that it gives, and the proof by which it vouches for a mesh key.
package identity

import (
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/pullet/internal/puppet/pcore"
)

// WarnAhead is how long before its end a certificate counts as a problem.
const WarnAhead = 30 * 24 * time.Hour

// Files are where a host keeps its certificate. CA may be empty.
type Files struct{ Cert, Key, CA string }

// Identity is a certificate whose key this host holds.
type Identity struct {
	Name  string
	Until time.Time // the first end of any certificate in its chain
	File  string

	chain []*x509.Certificate // its own first
	key   crypto.Signer
}

// Load reads and checks a host's certificate. One that has expired still loads: its role must not change with the date.
func Load(files Files) (*Identity, error) {
	chain, err := ReadCertificates(files.Cert)
	if err != nil {
		return nil, err
	}
	key, err := ReadKey(files.Key)
	if err != nil {
		return nil, err
	}
	leaf := chain[0]
	if !SameKey(leaf.PublicKey, key.Public()) {
		return nil, fmt.Errorf("%s is not the key of the certificate in %s", files.Key, files.Cert)
	}
	id := &Identity{Name: NameOf(leaf), Until: leaf.NotAfter, File: files.Cert, chain: chain, key: key}
	if id.Name == "" {
		return nil, fmt.Errorf("the certificate in %s has no common name", files.Cert)
	}
	if files.CA == "" {
		return id, nil
	}

	bundle, err := ReadCertificates(files.CA)
	if err != nil {
		return nil, err
	}
	path, err := (&Authority{certificates: bundle}).pathOf(chain)
	if err != nil {
		return nil, fmt.Errorf("the certificate in %s does not verify against %s: %w", files.Cert, files.CA, err)
	}
	// Peers may hold only the root, so the proof carries the intermediates, wherever this host keeps them.
	id.chain = withoutRoot(path)
	id.Until = endOf(path)
	return id, nil
}

// NameOf gives a certificate's certname, which Puppet reads in lower case.
func NameOf(c *x509.Certificate) string { return strings.ToLower(c.Subject.CommonName) }

// SameKey reports whether two public keys are one.
func SameKey(a, b crypto.PublicKey) bool {
	key, ok := a.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(b)
}

// Trusted gives $trusted as Puppet Server would.
func (id *Identity) Trusted(names Names) *pcore.Hash {
	return Trusted(id.Name, Remote, ExtensionsOf(id.chain[0].Extensions, names))
}

// ErrExpired marks a certificate that is past its end.
var ErrExpired = errors.New("expired")

// Problem says that the certificate has expired or soon will, or is nil.
func (id *Identity) Problem(now time.Time) error {
	end := id.Until.UTC().Format(time.DateOnly)
	switch left := id.Until.Sub(now); {
	case left < 0:
		return fmt.Errorf("the certificate in %s, or its CA's, %w on %s; this host keeps its role, but could not prove it after a reinstall", id.File, ErrExpired, end)
	case left < WarnAhead:
		return fmt.Errorf("the certificate in %s, or its CA's, expires on %s, in %d days", id.File, end, left/(24*time.Hour))
	}
	return nil
}

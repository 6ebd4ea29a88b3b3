package identity

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"
)

// ErrRevoked marks a certificate that a revocation list names, itself or through its CA.
var ErrRevoked = errors.New("its certificate is revoked")

// Authority is the CAs that a fleet believes, with what they have revoked. It is immutable.
type Authority struct {
	certificates []*x509.Certificate
	revoked      map[string]bool
	names        Names
}

// File is the content of a file, and its name for errors. One with no name is absent.
type File struct {
	Name string `json:"name,omitempty"`
	Data []byte `json:"data,omitempty"`
}

// ParseAuthority reads a bundle of CAs and, if they are given, their revocation lists and the site's OID mapping.
func ParseAuthority(bundle, revocations, mapping File) (*Authority, error) {
	a := &Authority{revoked: map[string]bool{}}
	var err error
	a.certificates, err = ParseCertificates(bundle.Name, bundle.Data)
	if err != nil {
		return nil, err
	}
	for _, c := range a.certificates {
		if !c.IsCA {
			return nil, fmt.Errorf("%s: the certificate of %q is not a CA's", bundle.Name, c.Subject.CommonName)
		}
	}
	if revocations.Name != "" {
		if err := a.revoke(revocations); err != nil {
			return nil, err
		}
	}
	if mapping.Name != "" {
		a.names, err = ParseNames(mapping.Name, mapping.Data)
	}
	return a, err
}

// revoke takes no notice of a list's dates: one that is overdue still revokes, and bars nobody else.
func (a *Authority) revoke(file File) error {
	lists, err := ParseRevocations(file.Name, file.Data)
	if err != nil {
		return err
	}
	for _, list := range lists {
		signer := slices.IndexFunc(a.certificates, func(c *x509.Certificate) bool { return list.CheckSignatureFrom(c) == nil })
		if signer < 0 {
			return fmt.Errorf("%s: the list of %q is signed by none of the CAs given", file.Name, list.Issuer.CommonName)
		}
		for _, entry := range list.RevokedCertificateEntries {
			a.revoked[serialID(a.certificates[signer].RawSubject, entry.SerialNumber)] = true
		}
	}
	return nil
}

// serialID names a certificate as a revocation list does.
func serialID(issuer []byte, serial *big.Int) string {
	sum := sha256.Sum256(issuer)
	return fmt.Sprintf("%x:%x", sum[:8], serial)
}

// Revokes reports whether the certificate with a Claim's ID is revoked.
func (a *Authority) Revokes(id string) bool { return a.revoked[id] }

func (a *Authority) revokesAny(path []*x509.Certificate) bool {
	return slices.ContainsFunc(path, func(c *x509.Certificate) bool { return a.revoked[serialID(c.RawIssuer, c.SerialNumber)] })
}

// pathOf finds the longest way from a host's certificate to a CA. Dates are the caller's to judge.
func (a *Authority) pathOf(chain []*x509.Certificate) ([]*x509.Certificate, error) {
	leaf := chain[0]
	if leaf.IsCA {
		return nil, errors.New("it is a CA's certificate, not a host's")
	}
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}
	for _, c := range a.certificates {
		options.Roots.AddCert(c)
	}
	all := slices.Concat(chain, a.certificates)
	for _, c := range all[1:] {
		options.Intermediates.AddCert(c)
	}

	// If a path was ever valid as a whole, it was so when the last of its certificates began.
	var failure error
	for _, c := range all {
		if c.NotBefore.Before(leaf.NotBefore) {
			continue
		}
		options.CurrentTime = c.NotBefore
		paths, err := leaf.Verify(options)
		if err == nil {
			return slices.MaxFunc(paths, func(x, y []*x509.Certificate) int { return len(x) - len(y) }), nil
		}
		failure = err
	}
	if _, foreign := errors.AsType[x509.UnknownAuthorityError](failure); foreign {
		return nil, fmt.Errorf("it is from another CA, %q (%w)", leaf.Issuer.CommonName, failure)
	}
	return nil, failure
}

func withoutRoot(path []*x509.Certificate) []*x509.Certificate {
	last := path[len(path)-1]
	if len(path) > 1 && bytes.Equal(last.RawIssuer, last.RawSubject) {
		return path[:len(path)-1]
	}
	return path
}

func endOf(path []*x509.Certificate) time.Time {
	return slices.MinFunc(path, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
}

package ca

import (
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/identity"
)

// Revoke revokes every certificate that this CA gave a name, and returns how many had not been before.
func (c *CA) Revoke(name string, now time.Time) (int, error) {
	serials, err := c.serialsOf(name)
	if err != nil {
		return 0, err
	}
	own, others, err := c.revocations()
	if err != nil {
		return 0, err
	}
	added := 0
	for _, serial := range serials {
		if !lists(own, serial) {
			own.RevokedCertificateEntries = append(own.RevokedCertificateEntries, x509.RevocationListEntry{SerialNumber: serial, RevocationTime: now})
			added++
		}
	}
	if added == 0 {
		return 0, nil
	}
	list, err := c.signList(own, now)
	if err != nil {
		return 0, err
	}
	return added, c.write(RevocationsFile, append(list, others...))
}

// serialsOf reads the inventory too, since a renewal replaces the signed file while the earlier certificate is still valid.
func (c *CA) serialsOf(name string) (serials []*big.Int, err error) {
	if !config.ValidCertname(name) {
		return nil, fmt.Errorf("%q is not a certname", name)
	}
	signed, err := identity.ReadCertificates(c.path(signedFile(name)))
	if err == nil {
		serials = append(serials, signed[0].SerialNumber)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	inventory, err := c.readInventory()
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(inventory)) {
		fields := strings.Fields(line)
		if len(fields) != 4 || fields[3] != "/CN="+name {
			continue
		}
		if serial, isNumber := new(big.Int).SetString(fields[0], 0); isNumber {
			serials = append(serials, serial)
		}
	}
	if serials == nil {
		return nil, fmt.Errorf("the CA in %s has signed no certificate for %s", c.dir, name)
	}
	return serials, nil
}

// revocations returns this CA's list and, in PEM, those of the CAs above it, which share the file.
func (c *CA) revocations() (own *x509.RevocationList, others []byte, err error) {
	data, err := identity.ReadFile(c.path(RevocationsFile))
	if err != nil {
		return nil, nil, err
	}
	all, err := identity.ParseRevocations(c.path(RevocationsFile), data)
	if err != nil {
		return nil, nil, err
	}
	for _, list := range all {
		if own == nil && list.CheckSignatureFrom(c.certificate) == nil {
			own = list
		} else {
			others = append(others, encode("X509 CRL", list.Raw)...)
		}
	}
	if own == nil {
		return nil, nil, fmt.Errorf("%s holds no list that %q signed", c.path(RevocationsFile), c.Name())
	}
	return own, others, nil
}

func lists(list *x509.RevocationList, serial *big.Int) bool {
	return slices.ContainsFunc(list.RevokedCertificateEntries, func(e x509.RevocationListEntry) bool { return e.SerialNumber.Cmp(serial) == 0 })
}

// signList makes the list that follows last, with its entries, in PEM.
func (c *CA) signList(last *x509.RevocationList, now time.Time) ([]byte, error) {
	number := big.NewInt(1)
	if last.Number != nil {
		number.Add(number, last.Number)
	}
	next := &x509.RevocationList{
		Number: number, ThisUpdate: now.Add(-backdate), NextUpdate: now.Add(lifetime),
		RevokedCertificateEntries: last.RevokedCertificateEntries,
	}
	raw, err := x509.CreateRevocationList(rand.Reader, next, c.certificate, c.key)
	return encode("X509 CRL", raw), err
}

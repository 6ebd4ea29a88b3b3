package ca

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/identity"
)

// Terms are what the signer allows.
type Terms struct {
	Lifetime      time.Duration
	AltNames      bool // the request may ask for further DNS names
	Authorization bool // and for extensions that give rights on a Puppet Server
}

// Review says why a request cannot be signed, if it cannot.
func (c *CA) Review(request *x509.CertificateRequest, terms Terms, now time.Time) error {
	name := request.Subject.CommonName
	if !config.ValidCertname(name) {
		return fmt.Errorf("the request is for %.80q, which is not a certname: lower-case letters, digits, '.', '-' and '_'", name)
	}
	altNames := asn1.ObjectIdentifier{2, 5, 29, 17}
	onlyDNS := len(request.IPAddresses)+len(request.EmailAddresses)+len(request.URIs) == 0
	for _, e := range request.Extensions {
		switch {
		case identity.Authorizes(e.Id) && !terms.Authorization:
			return fmt.Errorf("the request asks for %s, which gives rights on a Puppet Server; --allow-authorization-extensions allows it", e.Id)
		case identity.IsPuppets(e.Id):
		case !e.Id.Equal(altNames) || !onlyDNS:
			return fmt.Errorf("the request asks for the extension %s; only Puppet's and DNS names are signed", e.Id)
		case !terms.AltNames:
			return fmt.Errorf("the request asks for the further names %q; --allow-alt-names allows them", request.DNSNames)
		}
	}
	return c.checkNameIsFree(request, now)
}

// checkNameIsFree lets a host renew its certificate, but not take a name that another key holds.
func (c *CA) checkNameIsFree(request *x509.CertificateRequest, now time.Time) error {
	name := request.Subject.CommonName
	signed, err := identity.ReadCertificates(c.path(signedFile(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	own, _, err := c.revocations()
	if err != nil {
		return err
	}
	holder := signed[0]
	ended := now.After(holder.NotAfter) || lists(own, holder.SerialNumber)
	if ended || identity.SameKey(holder.PublicKey, request.PublicKey) {
		return nil
	}
	return fmt.Errorf("%s already has a certificate, for another key; if that host is gone, run 'pullet cert revoke %[1]s' first", name)
}

func signedFile(name string) string { return filepath.Join(signedDir, name+".pem") }

// Sign makes a certificate, notes it in the folder, and returns it in PEM.
func (c *CA) Sign(request *x509.CertificateRequest, terms Terms, now time.Time) ([]byte, error) {
	if err := c.Review(request, terms, now); err != nil {
		return nil, err
	}
	if now.After(c.certificate.NotAfter) {
		return nil, fmt.Errorf("the CA's own certificate expired on %s", c.certificate.NotAfter.Format(time.DateOnly))
	}
	serial, err := c.takeSerial()
	if err != nil {
		return nil, err
	}
	name := request.Subject.CommonName
	template := &x509.Certificate{
		SerialNumber: serial, Subject: pkix.Name{CommonName: name}, DNSNames: request.DNSNames,
		NotBefore: now.Add(-backdate), NotAfter: now.Add(terms.Lifetime),
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, e := range request.Extensions {
		if identity.IsPuppets(e.Id) {
			template.ExtraExtensions = append(template.ExtraExtensions, pkix.Extension{Id: e.Id, Value: e.Value})
		}
	}
	raw, err := x509.CreateCertificate(rand.Reader, template, c.certificate, request.PublicKey, c.key)
	if err != nil {
		return nil, err
	}

	// The inventory comes first, so that no certificate exists which revoke could not find.
	if err := c.addToInventory(template); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(c.path(signedDir), 0o755); err != nil {
		return nil, err
	}
	certificate := encode("CERTIFICATE", raw)
	return certificate, c.write(signedFile(name), certificate)
}

// takeSerial saves the next serial before this one is used, so that a crash cannot repeat one.
func (c *CA) takeSerial() (*big.Int, error) {
	text, err := os.ReadFile(c.path(serialFile))
	if err != nil {
		return nil, err
	}
	serial, isHex := new(big.Int).SetString(strings.TrimSpace(string(text)), 16)
	if !isHex || serial.Sign() <= 0 {
		return nil, fmt.Errorf("%s does not hold a serial number in hex", c.path(serialFile))
	}
	next := new(big.Int).Add(serial, big.NewInt(1))
	return serial, c.write(serialFile, fmt.Appendf(nil, "%04X", next))
}

func (c *CA) readInventory() ([]byte, error) {
	text, err := os.ReadFile(c.path(inventoryFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

func (c *CA) addToInventory(certificate *x509.Certificate) error {
	const layout = "2006-01-02T15:04:05MST"
	text, err := c.readInventory()
	if err != nil {
		return err
	}
	from, until := certificate.NotBefore.UTC().Format(layout), certificate.NotAfter.UTC().Format(layout)
	return c.write(inventoryFile, fmt.Appendf(text, "0x%04X %s %s /CN=%s\n", certificate.SerialNumber, from, until, certificate.Subject.CommonName))
}

// Package identitytest gives tests a CA in a temporary folder, and certificates from it.
package identitytest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/identity/ca"
)

// Year is a certificate's usual lifetime here.
const Year = 365 * 24 * time.Hour

// CA is a folder that "pullet cert" can use too.
type CA struct {
	Dir string
	t   testing.TB
}

// NewCA makes a CA that has been valid for a year, so that it can have signed certificates that are old by now.
func NewCA(t testing.TB, name string) *CA {
	t.Helper()
	c := &CA{Dir: t.TempDir(), t: t}
	c.must(ca.Init(c.Dir, name, time.Now().Add(-Year)))
	return c
}

func (c *CA) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Issue gives a host a new key and a certificate with a pp_role, signed at a time and valid for a year.
// Any certificate that the name has stays valid.
func (c *CA) Issue(name, role string, signed time.Time) identity.Files {
	c.t.Helper()
	dir := c.t.TempDir()
	files := identity.Files{Cert: filepath.Join(dir, "host.pem"), Key: filepath.Join(dir, "host.key"), CA: filepath.Join(c.Dir, ca.BundleFile)}
	key, err := ca.NewKey(files.Key)
	c.must(err)
	text, err := ca.NewRequest(name, key, ca.Attributes{Extensions: map[string]string{"pp_role": role}}, nil)
	c.must(err)
	request, err := ca.ParseRequest("request", text)
	c.must(err)
	c.must(os.RemoveAll(filepath.Join(c.Dir, "signed", name+".pem")))

	open, err := ca.Open(c.Dir)
	c.must(err)
	defer open.Close()
	certificate, err := open.Sign(request, ca.Terms{Lifetime: Year}, signed)
	c.must(err)
	c.must(os.WriteFile(files.Cert, certificate, 0o644))
	return files
}

// Identity issues a certificate, and loads it.
func (c *CA) Identity(name, role string, signed time.Time) *identity.Identity {
	c.t.Helper()
	id, err := identity.Load(c.Issue(name, role, signed))
	c.must(err)
	return id
}

// Revoke revokes a name's certificates.
func (c *CA) Revoke(name string) {
	c.t.Helper()
	open, err := ca.Open(c.Dir)
	c.must(err)
	defer open.Close()
	_, err = open.Revoke(name, time.Now())
	c.must(err)
}

// Read returns one of the CA's files.
func (c *CA) Read(name string) []byte {
	c.t.Helper()
	data, err := os.ReadFile(filepath.Join(c.Dir, name))
	c.must(err)
	return data
}

// Package ca is a certificate authority that is only a folder. The folder has the
// layout of Puppet Server's cadir, so that either program can go on where the other stopped.
package ca

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/sys/atomicfile"
)

// The files in a CA's folder.
const (
	BundleFile      = "ca_crt.pem"
	RevocationsFile = "ca_crl.pem"
	KeyFile         = "ca_key.pem"
	serialFile      = "serial"
	inventoryFile   = "inventory.txt"
	signedDir       = "signed"
)

const (
	day      = 24 * time.Hour
	lifetime = 15 * 365 * day
	backdate = day // for hosts whose clocks are slow
)

// CA is an open folder. Only one process has it open at a time.
type CA struct {
	dir         string
	certificate *x509.Certificate
	key         crypto.Signer
	lock        *os.File
}

// Init makes a new CA in dir. It never replaces one.
func Init(dir, name string, now time.Time) error {
	for _, file := range []string{KeyFile, BundleFile} {
		if _, err := os.Lstat(filepath.Join(dir, file)); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s already holds a CA, or cannot be read; nothing was changed", dir)
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	key, err := NewKey(filepath.Join(dir, KeyFile))
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name},
		NotBefore: now.Add(-backdate), NotAfter: now.Add(lifetime),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	raw, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	c := &CA{dir: dir, key: key}
	c.certificate, err = x509.ParseCertificate(raw)
	if err != nil {
		return err
	}
	list, err := c.signList(&x509.RevocationList{}, now)
	if err != nil {
		return err
	}
	return errors.Join(
		c.write(BundleFile, encode("CERTIFICATE", raw)),
		c.write(RevocationsFile, list),
		c.write(serialFile, []byte("0002")),
	)
}

// NewKey makes a key and saves it, for its owner alone.
func NewKey(path string) (crypto.Signer, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	raw, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return key, atomicfile.Write(path, encode("PRIVATE KEY", raw), 0o600)
}

// Open reads the CA in dir, and locks it until Close.
func Open(dir string) (*CA, error) {
	bundle, err := identity.ReadCertificates(filepath.Join(dir, BundleFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no CA: it has no %s. Give --ca-dir, or make one with 'pullet cert init'", dir, BundleFile)
	}
	if err != nil {
		return nil, err
	}
	key, err := identity.ReadKey(filepath.Join(dir, KeyFile))
	if err != nil {
		return nil, err
	}
	signing := slices.IndexFunc(bundle, func(c *x509.Certificate) bool { return identity.SameKey(c.PublicKey, key.Public()) })
	if signing < 0 {
		return nil, fmt.Errorf("in %s, %s is the key of no certificate in %s", dir, KeyFile, BundleFile)
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("another command is using the CA in %s", dir)
	}
	return &CA{dir: dir, certificate: bundle[signing], key: key, lock: lock}, nil
}

// Close lets another process open the folder.
func (c *CA) Close() error { return c.lock.Close() }

// Name gives the common name of the certificate that signs.
func (c *CA) Name() string { return c.certificate.Subject.CommonName }

func (c *CA) path(name string) string { return filepath.Join(c.dir, name) }

// write gives the file to the folder's owner, so that a Puppet Server can still use it after root has signed.
func (c *CA) write(name string, data []byte) error {
	if err := atomicfile.Write(c.path(name), data, 0o644); err != nil {
		return err
	}
	folder, err := os.Stat(c.dir)
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	owner := folder.Sys().(*syscall.Stat_t)
	return os.Lchown(c.path(name), int(owner.Uid), int(owner.Gid))
}

func encode(kind string, raw []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: raw})
}

package identity

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"strings"
)

// MaxFile bounds a file of certificates, keys or revocations.
const MaxFile = 16 << 20

// ReadFile reads a file of at most MaxFile bytes.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFile+1))
	if len(data) > MaxFile {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, MaxFile>>20)
	}
	return data, err
}

// Blocks returns the PEM blocks whose type ends in kind. It is an error if there is none, or if one is damaged.
func Blocks(file string, data []byte, kind string) ([]*pem.Block, error) {
	// Pasted text often gains a BOM, indentation or trailing spaces.
	var plain []byte
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		plain = append(append(plain, bytes.TrimSpace(line)...), '\n')
	}
	var blocks []*pem.Block
	decoded := 0
	for block, rest := pem.Decode(plain); block != nil; block, rest = pem.Decode(rest) {
		decoded++
		if strings.HasSuffix(block.Type, kind) {
			blocks = append(blocks, block)
		}
	}
	// pem.Decode passes over a damaged block, which could be the list that revokes a host.
	if decoded != bytes.Count(plain, []byte("-----BEGIN ")) {
		return nil, fmt.Errorf("%s has a PEM block that is damaged or cut short", file)
	}
	if blocks == nil {
		return nil, fmt.Errorf("%s holds no %s in PEM form", file, strings.ToLower(kind))
	}
	return blocks, nil
}

// ParseCertificates reads one or more certificates. file names them in errors.
func ParseCertificates(file string, data []byte) (certificates []*x509.Certificate, err error) {
	blocks, err := Blocks(file, data, "CERTIFICATE")
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		c, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		certificates = append(certificates, c)
	}
	return certificates, nil
}

// ReadCertificates reads a file of one or more certificates.
func ReadCertificates(path string) ([]*x509.Certificate, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the certificate: %w", err)
	}
	return ParseCertificates(path, data)
}

// ParseRevocations reads one or more revocation lists. file names them in errors.
func ParseRevocations(file string, data []byte) (lists []*x509.RevocationList, err error) {
	blocks, err := Blocks(file, data, "CRL")
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		list, err := x509.ParseRevocationList(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		lists = append(lists, list)
	}
	return lists, nil
}

// ReadKey reads a private key in any of the forms that Puppet, OpenSSL and Vault write.
func ReadKey(path string) (crypto.Signer, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the key: %w", err)
	}
	blocks, err := Blocks(path, data, "PRIVATE KEY")
	if err != nil {
		return nil, err
	}
	var key any
	switch block := blocks[0]; {
	case block.Type == "ENCRYPTED PRIVATE KEY", block.Headers["DEK-Info"] != "":
		return nil, fmt.Errorf("the key in %s has a passphrase; 'openssl pkey' writes it without", path)
	case block.Type == "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case block.Type == "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	signer, signs := key.(crypto.Signer)
	if !signs {
		return nil, fmt.Errorf("the key in %s cannot sign", path)
	}
	return signer, nil
}

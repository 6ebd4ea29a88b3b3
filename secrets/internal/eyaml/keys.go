package eyaml

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"time"
)

// NewKeys makes a private key and its certificate, in PEM, as `eyaml createkeys` does.
func NewKeys() (private, public []byte, err error) {
	key, err := rsa.GenerateKey(rand.Reader, 3072)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: time.Now(), NotAfter: time.Now().AddDate(50, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), err
}

func block(text []byte) (*pem.Block, error) {
	b, _ := pem.Decode(bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))))
	if b == nil {
		return nil, errors.New("it is not in PEM form")
	}
	return b, nil
}

// ParsePrivate reads an RSA key in PKCS #1 or #8.
func ParsePrivate(text []byte) (*rsa.PrivateKey, error) {
	b, err := block(text)
	if err != nil {
		return nil, err
	}
	if key, err := x509.ParsePKCS1PrivateKey(b.Bytes); err == nil {
		return key, nil
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(b.Bytes)
	if key, ok := parsed.(*rsa.PrivateKey); ok {
		return key, nil
	}
	return nil, fmt.Errorf("it holds a %s, not an RSA private key without a passphrase", b.Type)
}

// ParsePublic reads a certificate or a bare RSA public key.
func ParsePublic(text []byte) (*x509.Certificate, error) {
	b, err := block(text)
	if err != nil {
		return nil, err
	}
	nameless := []byte{0x30, 0} // an empty sequence
	recipient := &x509.Certificate{RawIssuer: nameless, SerialNumber: new(big.Int)}
	if cert, err := x509.ParseCertificate(b.Bytes); err == nil {
		recipient = cert
	} else if key, err := x509.ParsePKCS1PublicKey(b.Bytes); err == nil {
		recipient.PublicKey = key
	} else {
		recipient.PublicKey, _ = x509.ParsePKIXPublicKey(b.Bytes)
	}
	if _, ok := recipient.PublicKey.(*rsa.PublicKey); !ok {
		return nil, fmt.Errorf("it holds a %s, not an RSA certificate or public key", b.Type)
	}
	return recipient, nil
}

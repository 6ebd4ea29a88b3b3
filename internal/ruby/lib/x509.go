package lib

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"

	"example.com/pullet/internal/ruby"
)

var (
	opensslError     = class("OpenSSL::OpenSSLError", ruby.StandardError)
	x509Module       = module("OpenSSL::X509")
	certificateClass = class("OpenSSL::X509::Certificate", ruby.ObjectClass)
	certificateError = class("OpenSSL::X509::CertificateError", opensslError)
	pkeyModule       = module("OpenSSL::PKey")
	pkeyError        = class("OpenSSL::PKey::PKeyError", opensslError)
	rsaClass         = class("OpenSSL::PKey::RSA", ruby.ObjectClass)
	rsaError         = class("OpenSSL::PKey::RSAError", pkeyError)
)

func init() {
	x509Module.Define(func(t *table) { t.Nest(certificateClass, certificateError) })
	pkeyModule.Define(func(t *table) { t.Nest(rsaClass, pkeyError, rsaError) })
	certificateClass.Define(defineCertificate)
	rsaClass.Define(defineRSA)
}

// der returns the first PEM block whose label ends as given, or else the text itself.
func der(text, label string) []byte {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, label) {
			return block.Bytes
		}
	}
	return []byte(text)
}

func defineCertificate(t *table) {
	self := state[*x509.Certificate]
	t.Private("initialize", 0, 1, func(c *call) value {
		if len(c.Args) == 0 {
			c.Refuse("making a new certificate")
		}
		cert, err := x509.ParseCertificate(der(c.Text(0), "CERTIFICATE"))
		if err != nil {
			c.Raise(certificateError, "PEM_read_bio_X509: no start line or a damaged certificate (%v)", err)
		}
		return setState(c, cert)
	})
	t.Def("not_before", 0, 0, func(c *call) value { return NewTime(self(c).NotBefore.UTC()) })
	t.Def("not_after", 0, 0, func(c *call) value { return NewTime(self(c).NotAfter.UTC()) })
	t.Def("to_der", 0, 0, func(c *call) value { return Binary(string(self(c).Raw)) })
	t.Def("to_pem to_s", 0, 0, func(c *call) value {
		return str(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: self(c).Raw})))
	})
	t.Def("verify check_private_key", 1, 1, func(c *call) value {
		key, ok := dataOf[*rsa.PublicKey](c.Args[0])
		if !ok {
			c.Raise(ruby.TypeError, "wrong argument type %s (expected OpenSSL/EVP_PKEY)", ruby.Describe(c.Args[0]))
		}
		cert := self(c)
		if c.Name == "check_private_key" {
			return ruby.Bool(key.Equal(cert.PublicKey))
		}
		err := (&x509.Certificate{PublicKey: key}).CheckSignature(cert.SignatureAlgorithm, cert.RawTBSCertificate, cert.Signature)
		if err != nil && !errors.Is(err, rsa.ErrVerification) {
			c.Refuse("checking a %v signature with this key", cert.SignatureAlgorithm)
		}
		return ruby.Bool(err == nil)
	})
}

// defineRSA reads keys. It keeps only the public half, which is all that a check of a certificate needs.
func defineRSA(t *table) {
	t.Private("initialize", 0, 2, func(c *call) value {
		if _, ok := c.Arg(0).(*ruby.String); !ok || len(c.Args) > 1 {
			c.Refuse("generating or decrypting an RSA key")
		}
		data := der(c.Text(0), " KEY")
		// Each parser gives nil for a form that is not its own.
		private, _ := x509.ParsePKCS1PrivateKey(data)
		public, _ := x509.ParsePKCS1PublicKey(data)
		wrappedPrivate, _ := x509.ParsePKCS8PrivateKey(data)
		wrappedPublic, _ := x509.ParsePKIXPublicKey(data)
		for _, key := range [...]any{private, public, wrappedPrivate, wrappedPublic} {
			if k, ok := key.(*rsa.PrivateKey); ok && k != nil {
				return setState(c, &k.PublicKey)
			} else if k, ok := key.(*rsa.PublicKey); ok && k != nil {
				return setState(c, k)
			}
		}
		return c.Raise(rsaError, "Neither PUB key nor PRIV key")
	})
}

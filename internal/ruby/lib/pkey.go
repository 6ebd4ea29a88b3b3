package lib

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"math/big"
	"strings"

	"example.com/pullet/internal/ruby"
)

// The sizes of an RSA key that may be generated. A larger one would take minutes, and hear no stop.
const minRSABits, maxRSABits = 1024, 8192

var (
	pkeyModule = module("OpenSSL::PKey")
	pkeyClass  = class("OpenSSL::PKey::PKey", ruby.ObjectClass)
	pkeyError  = class("OpenSSL::PKey::PKeyError", opensslError)
	rsaClass   = class("OpenSSL::PKey::RSA", pkeyClass)
	rsaError   = class("OpenSSL::PKey::RSAError", pkeyError)
	dsaClass   = class("OpenSSL::PKey::DSA", pkeyClass) // code may name it in a branch that it never takes
	dsaError   = class("OpenSSL::PKey::DSAError", pkeyError)
	ecClass    = class("OpenSSL::PKey::EC", pkeyClass)
	ecError    = class("OpenSSL::PKey::ECError", pkeyError)
)

func init() {
	pkeyModule.Define(func(t *table) {
		t.Nest(pkeyClass, pkeyError, rsaClass, rsaError, ecClass, ecError, dsaClass, dsaError)
		t.Function("read", 1, 2, func(c *call) value {
			k := readKey(c)
			if k == nil {
				c.Raise(pkeyError, "Could not parse PKey")
			}
			return newKey(c.Interp, k)
		})
	})
	pkeyClass.Define(defineKey)
	rsaClass.Define(defineRSA)
	dsaClass.Define(func(t *table) {
		t.Static("new generate", 0, many, func(c *call) value { return c.Refuse("a DSA key") })
	})
	ecClass.Define(defineEC)
}

// A key is an OpenSSL::PKey.
type key struct {
	public  crypto.PublicKey
	private crypto.Signer // nil for a public key
}

func pairOf(private crypto.Signer) *key { return &key{private.Public(), private} }

func (k *key) matches(public crypto.PublicKey) bool {
	own, ok := k.public.(interface{ Equal(crypto.PublicKey) bool })
	return ok && own.Equal(public)
}

func newKey(in *interp, k *key) value {
	switch k.public.(type) {
	case *rsa.PublicKey:
		return ruby.NewObject(rsaClass, k)
	case *ecdsa.PublicKey:
		return ruby.NewObject(ecClass, k)
	case ed25519.PublicKey:
		return ruby.NewObject(pkeyClass, k)
	}
	return in.Refuse("a key that is not RSA, ECDSA or Ed25519")
}

func keyArg(in *interp, v value) *key {
	k, ok := dataOf[*key](v)
	if !ok {
		in.Raise(ruby.TypeError, "wrong argument type %s (expected OpenSSL/EVP_PKEY)", ruby.Describe(v))
	}
	return k
}

// readKey reads a key, and perhaps its password, in any usual form. It returns nil if it cannot.
func readKey(c *call) *key {
	der := decryptKey(c.Interp, pemBlock(sourceText(c.Interp, c.Args[0]), " KEY"), textOr(c, 1, ""))
	if private, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return pairOf(private)
	}
	if private, err := x509.ParseECPrivateKey(der); err == nil {
		return pairOf(private)
	}
	wrapped, _ := x509.ParsePKCS8PrivateKey(der)
	if private, ok := wrapped.(crypto.Signer); ok {
		return pairOf(private)
	}
	if public, err := x509.ParsePKCS1PublicKey(der); err == nil {
		return &key{public: public}
	}
	if public, err := x509.ParsePKIXPublicKey(der); err == nil {
		return &key{public: public}
	}
	return nil
}

// A keyForm writes a key, and gives the label of its PEM block.
type keyForm func(*key) (label string, der []byte, err error)

func publicForm(k *key) (string, []byte, error) {
	der, err := x509.MarshalPKIXPublicKey(k.public)
	return "PUBLIC KEY", der, err
}

func privateForm(k *key) (string, []byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(k.private)
	return "PRIVATE KEY", der, err
}

func traditionalForm(k *key) (string, []byte, error) {
	switch private := k.private.(type) {
	case *rsa.PrivateKey:
		return "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(private), nil
	case *ecdsa.PrivateKey:
		der, err := x509.MarshalECPrivateKey(private)
		return "EC PRIVATE KEY", der, err
	}
	return publicForm(k)
}

func defineForm(t *table, asPEM, asDER string, form keyForm) {
	write := func(c *call) (string, []byte) {
		if c.Arg(0) != nil || c.Arg(1) != nil {
			c.Refuse("encrypting a key")
		}
		label, der, err := form(state[*key](c))
		if err != nil {
			c.Raise(pkeyError, "%v", err)
		}
		return label, der
	}
	t.Def(asPEM, 0, 2, func(c *call) value { return pemText(write(c)) })
	t.Def(asDER, 0, 0, func(c *call) value {
		_, der := write(c)
		return Binary(string(der))
	})
}

// signedDigest gives what a key signs for some data: its digest, or with Ed25519 the data itself.
func signedDigest(c *call, name value, data string) (crypto.Hash, []byte) {
	if _, ok := state[*key](c).public.(ed25519.PublicKey); ok {
		return 0, []byte(data)
	}
	d := algorithm(c.Interp, orElse(name, str("SHA256")))
	kind, ok := map[string]crypto.Hash{
		"MD5": crypto.MD5, "SHA1": crypto.SHA1, "SHA224": crypto.SHA224, "SHA256": crypto.SHA256, "SHA384": crypto.SHA384, "SHA512": crypto.SHA512,
	}[d.name]
	if !ok {
		c.Refuse("a signature with %s", d.name)
	}
	d.add(data)
	return kind, d.sum()
}

func defineKey(t *table) {
	defineForm(t, "public_to_pem", "public_to_der", publicForm)
	defineForm(t, "private_to_pem", "private_to_der", privateForm)
	t.Def("compare?", 1, 1, func(c *call) value {
		other := keyArg(c.Interp, c.Args[0])
		if ruby.ClassOf(c.Args[0]) != ruby.ClassOf(c.Self) {
			c.Raise(ruby.TypeError, "cannot match different PKey types")
		}
		return ruby.Bool(state[*key](c).matches(other.public))
	})
	t.Def("sign", 2, 2, func(c *call) value {
		private := state[*key](c).private
		if private == nil {
			c.Raise(ruby.ArgumentError, "private key is needed")
		}
		if ruby.ClassOf(c.Self).Inherits(ecClass) {
			c.Note(ruby.Chance, "")
		}
		kind, sum := signedDigest(c, c.Args[0], c.Text(1))
		signature, err := private.Sign(rand.Reader, sum, kind)
		if err != nil {
			c.Raise(pkeyError, "%v", err)
		}
		return Binary(string(signature))
	})
	t.Def("verify", 3, 3, func(c *call) value {
		kind, sum := signedDigest(c, c.Args[0], c.Text(2))
		switch public := state[*key](c).public.(type) {
		case *rsa.PublicKey:
			return ruby.Bool(rsa.VerifyPKCS1v15(public, kind, sum, []byte(c.Text(1))) == nil)
		case *ecdsa.PublicKey:
			if !strings.HasPrefix(c.Text(1), "\x30") { // the start of any such signature
				c.Raise(pkeyError, "EVP_DigestVerify: provider signature failure")
			}
			return ruby.Bool(ecdsa.VerifyASN1(public, sum, []byte(c.Text(1))))
		default:
			return ruby.Bool(ed25519.Verify(public.(ed25519.PublicKey), sum, []byte(c.Text(1))))
		}
	})
}

// defineFamily defines what RSA and EC share. generate returns nil if the argument is not a request for a new key.
func defineFamily(t *table, failure *ruby.Class, generate func(c *call) crypto.Signer) {
	defineForm(t, "to_pem export to_s", "to_der", traditionalForm)
	t.Def("private?", 0, 0, func(c *call) value { return ruby.Bool(state[*key](c).private != nil) })
	t.Def("public?", 0, 0, constant(ruby.True))
	t.Static("generate", 1, 1, func(c *call) value {
		private := generate(c)
		if private == nil {
			c.Refuse("generating a key of the kind %s", c.Inspect(c.Args[0]))
		}
		c.Note(ruby.Chance, "")
		return instance(c, pairOf(private))
	})
	t.Private("initialize", 0, 2, func(c *call) value {
		if _, isSize := c.Arg(0).(ruby.Int); isSize {
			return setState(c, keyArg(c.Interp, c.Send(t.Class(), "generate", c.Args[0])))
		}
		if len(c.Args) == 0 || curveNamed(c.ToS(c.Args[0])) != nil {
			c.Refuse("an empty key")
		}
		k := readKey(c)
		if k == nil {
			c.Raise(failure, "Neither PUB key nor PRIV key")
		}
		if kind := ruby.ClassOf(newKey(c.Interp, k)); kind != t.Class() {
			// Code tries one class after another. Ruby's EC raises the error of DSA for that.
			c.Raise(map[*ruby.Class]*ruby.Class{rsaClass: rsaError, ecClass: dsaError}[t.Class()], "incorrect pkey type: %s", kind.Name)
		}
		return setState(c, k)
	})
}

func defineRSA(t *table) {
	defineFamily(t, rsaError, func(c *call) crypto.Signer {
		if bits := c.Int(0); bits >= minRSABits && bits <= maxRSABits {
			private, _ := rsa.GenerateKey(rand.Reader, bits) // it fails only for a small size
			return private
		}
		return nil
	})
	public := func(c *call) *rsa.PublicKey { return state[*key](c).public.(*rsa.PublicKey) }
	t.Def("public_key", 0, 0, func(c *call) value { return newKey(c.Interp, &key{public: public(c)}) })
	t.Def("n", 0, 0, func(c *call) value { return bigNumber(c.Interp, public(c).N) })
	t.Def("e", 0, 0, func(c *call) value { return bigNumber(c.Interp, big.NewInt(int64(public(c).E))) })
}

func curveNamed(name string) elliptic.Curve {
	return map[string]elliptic.Curve{"prime256v1": elliptic.P256(), "secp384r1": elliptic.P384(), "secp521r1": elliptic.P521()}[name]
}

func defineEC(t *table) {
	defineFamily(t, ecError, func(c *call) crypto.Signer {
		if curve := curveNamed(c.Text(0)); curve != nil {
			private, _ := ecdsa.GenerateKey(curve, rand.Reader) // it fails only for an unknown curve
			return private
		}
		return nil
	})
}

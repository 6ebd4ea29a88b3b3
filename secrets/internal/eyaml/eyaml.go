// Package eyaml reads and writes hiera-eyaml's PKCS7 tokens, ENC[PKCS7,…].
package eyaml

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"sync"

	"github.com/smallstep/pkcs7"
)

// Holds reports whether text has what looks like a token.
func Holds(text string) bool {
	_, rest, ok := strings.Cut(text, "ENC[")
	return ok && strings.Contains(rest, "]")
}

// Decrypt replaces each token in text, and also returns the plain texts apart. key is called at the first token.
func Decrypt(text string, key func() (*rsa.PrivateKey, error)) (string, []string, error) {
	var out strings.Builder
	var plains []string
	for {
		before, rest, opened := strings.Cut(text, "ENC[")
		body, after, closed := strings.Cut(rest, "]")
		if !opened || !closed {
			return out.String() + text, plains, nil
		}
		scheme, encoded, named := strings.Cut(body, ",")
		if !named {
			scheme, encoded = "PKCS7", body
		}
		encoded = strings.Join(strings.Fields(encoded), "")
		if !only(scheme, "_") || !only(encoded, "+/=") { // plain text that merely looks like one
			out.WriteString(before + "ENC[")
			text = rest
			continue
		}
		if !strings.EqualFold(scheme, "PKCS7") {
			return "", nil, fmt.Errorf("it is encrypted with %s, and pullet reads only PKCS7", scheme)
		}
		private, err := key()
		if err != nil {
			return "", nil, err
		}
		plain, err := open(encoded, private)
		if err != nil {
			return "", nil, err
		}
		out.WriteString(before + plain)
		plains, text = append(plains, plain), after
	}
}

// only reports whether text is one or more letters, digits and extras.
func only(text, extras string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune(extras, c)
	})
}

func open(encoded string, key *rsa.PrivateKey) (plain string, err error) {
	damaged := errors.New("the token is damaged or cut short")
	defer func() {
		if recover() != nil { // CBC panics on a wrong length, which the library does not check
			err = damaged
		}
	}()
	der, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return "", damaged
	}
	envelope, err := pkcs7.Parse(der)
	if err != nil {
		return "", damaged
	}
	// hiera-eyaml's certificates have no name, so the first recipient counts, whoever it claims to be.
	var outline struct {
		Type    asn1.ObjectIdentifier
		Content struct {
			Version    int
			Recipients []struct {
				Version int
				ID      struct {
					Issuer asn1.RawValue
					Serial *big.Int
				}
			} `asn1:"set"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(der, &outline); err != nil || len(outline.Content.Recipients) == 0 {
		return "", damaged
	}
	id := outline.Content.Recipients[0].ID
	content, err := envelope.Decrypt(&x509.Certificate{RawIssuer: id.Issuer.FullBytes, SerialNumber: id.Serial}, key)
	if err != nil {
		return "", errors.New("the token was not made for this key")
	}
	return string(content), nil
}

var useAES = sync.OnceFunc(func() { pkcs7.ContentEncryptionAlgorithm = pkcs7.EncryptionAlgorithmAES256CBC })

// Encrypt makes a token for the holder of a public key.
func Encrypt(plain []byte, recipient *x509.Certificate) (string, error) {
	useAES()
	der, err := pkcs7.Encrypt(plain, []*x509.Certificate{recipient})
	return "ENC[PKCS7," + base64.StdEncoding.EncodeToString(der) + "]", err
}

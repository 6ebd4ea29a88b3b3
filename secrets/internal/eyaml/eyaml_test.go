package eyaml

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func keys(t testing.TB) (func() (*rsa.PrivateKey, error), *x509.Certificate) {
	private, public, err := NewKeys()
	if err != nil {
		t.Fatal(err)
	}
	key, err := ParsePrivate(append([]byte("\ufeff"), strings.ReplaceAll(string(private), "\n", "\r\n")...))
	if err != nil {
		t.Fatal(err)
	}
	recipient, err := ParsePublic(public)
	if err != nil {
		t.Fatal(err)
	}
	return func() (*rsa.PrivateKey, error) { return key, nil }, recipient
}

func TestRoundTrip(t *testing.T) {
	private, certificate := keys(t)
	bare, err := ParsePublic(pem.EncodeToMemory(&pem.Block{Type: "RSA PUBLIC KEY", Bytes: x509.MarshalPKCS1PublicKey(certificate.PublicKey.(*rsa.PublicKey))}))
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		plain := rapid.String().Draw(t, "plain")
		token, err := Encrypt([]byte(plain), rapid.SampledFrom([]*x509.Certificate{certificate, bare}).Draw(t, "recipient"))
		if err != nil {
			t.Fatal(err)
		}
		folded := token[:40] + " \n  " + token[40:]
		if got, _, err := Decrypt("a ENC[?] "+folded+" b", private); got != "a ENC[?] "+plain+" b" {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestBadTokensAreNamed(t *testing.T) {
	private, recipient := keys(t)
	token, err := Encrypt([]byte("secret"), recipient)
	if err != nil {
		t.Fatal(err)
	}
	other, _ := keys(t)
	for want, err := range map[string]error{
		"not made for this key": third(Decrypt(token, other)),
		"damaged or cut short":  third(Decrypt(token[:100]+"]", private)),
		"encrypted with GPG":    third(Decrypt("ENC[GPG,AAAA]", private)),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func third(_ string, _ []string, err error) error { return err }

func FuzzDecrypt(f *testing.F) {
	private, recipient := keys(f)
	token, _ := Encrypt([]byte("secret"), recipient)
	f.Add("a " + token + " ENC[")
	f.Fuzz(func(t *testing.T, text string) {
		if got, plains, err := Decrypt(text, private); err == nil && len(plains) == 0 && got != text {
			t.Errorf("%q became %q with nothing decrypted", text, got)
		}
	})
}

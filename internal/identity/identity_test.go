package identity_test

import (
	"bytes"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/identity/ca"
	"example.com/pullet/internal/identity/identitytest"
	"example.com/pullet/internal/puppet/pcore"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func asPEM(kind string, raw []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: raw})
}

type party struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

func (p party) pem() []byte { return asPEM("CERTIFICATE", p.certificate.Raw) }

// issue signs a certificate as parent, or by itself if parent is zero.
func issue(parent party, key crypto.Signer, name string, isCA bool, until time.Duration, extensions ...pkix.Extension) party {
	template := &x509.Certificate{
		SerialNumber: big.NewInt(int64(len(name))), Subject: pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(until), ExtraExtensions: extensions,
		IsCA: isCA, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
	if parent.key == nil {
		parent = party{template, key}
	}
	raw := must(x509.CreateCertificate(rand.Reader, template, parent.certificate, key.Public(), parent.key))
	return party{must(x509.ParseCertificate(raw)), key}
}

func newKey() crypto.Signer {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

func TestACertificateAsPuppetIssuesIt(t *testing.T) {
	puppets := func(arc ...int) asn1.ObjectIdentifier {
		return append(asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 34380, 1}, arc...)
	}
	utf8 := func(text string) []byte { return must(asn1.MarshalWithParams(text, "utf8")) }
	root := issue(party{}, newKey(), "Root", true, identitytest.Year)
	middle := issue(root, newKey(), "Puppet CA", true, 20*24*time.Hour+time.Hour)
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	host := issue(middle, key, "Db1.example.test", false, identitytest.Year,
		pkix.Extension{Id: puppets(1, 13), Value: utf8("dé b")},
		pkix.Extension{Id: puppets(1, 1), Value: []byte("written bare")},
		pkix.Extension{Id: puppets(2, 1), Value: utf8("mapped")},
		pkix.Extension{Id: puppets(2, 2), Value: utf8("unmapped")},
		pkix.Extension{Id: asn1.ObjectIdentifier{1, 2, 3, 4}, Value: utf8("not Puppet's")})

	pasted := append([]byte("\ufeff"), bytes.ReplaceAll(host.pem(), []byte("\n"), []byte(" \r\n  "))...)
	id := must(identity.Load(identity.Files{
		Cert: write(t, pasted), CA: write(t, append(middle.pem(), root.pem()...)),
		Key: write(t, asPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))),
	}))
	names := must(identity.ParseNames("mapping.yaml", []byte("oid_mapping:\n  1.3.6.1.4.1.34380.1.2.1: {shortname: tier, longname: Tier}\n")))
	const want = `{"authenticated":"remote","certname":"db1.example.test","extensions":{"pp_role":"dé b","pp_uuid":"written bare",` +
		`"tier":"mapped","1.3.6.1.4.1.34380.1.2.2":"unmapped"},"hostname":"db1","domain":"example.test","external":{}}`
	if got := string(pcore.JSON(id.Trusted(names))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if problem := id.Problem(time.Now()); problem == nil || !strings.Contains(problem.Error(), "in 20 days") {
		t.Errorf("the end of the CA's certificate gave %v", problem)
	}

	// A peer needs only the root, and the root's list can revoke all that is below the intermediate.
	subject := identity.Subject{Mesh: "mesh", Name: "db1.example.test", Key: "key"}
	proof := must(id.Prove(subject, "", time.Now()))
	if again := must(id.Prove(subject, proof, time.Now().Add(time.Hour))); again != proof {
		t.Error("a proof that holds was made again")
	}
	bundle := identity.File{Name: "ca.pem", Data: root.pem()}
	if _, err := must(identity.ParseAuthority(bundle, identity.File{}, identity.File{})).Check(subject, proof); err != nil {
		t.Error(err)
	}
	list := must(x509.CreateRevocationList(rand.Reader, &x509.RevocationList{
		Number:                    big.NewInt(1),
		RevokedCertificateEntries: []x509.RevocationListEntry{{SerialNumber: middle.certificate.SerialNumber, RevocationTime: time.Now()}},
	}, root.certificate, root.key))
	bundle.Data = append(middle.pem(), root.pem()...)
	revoking := must(identity.ParseAuthority(bundle, identity.File{Name: "crl.pem", Data: asPEM("X509 CRL", list)}, identity.File{}))
	if _, err := revoking.Check(subject, proof); !errors.Is(err, identity.ErrRevoked) {
		t.Errorf("under a revoked intermediate, got %v", err)
	}
}

func TestFilesThatCannotBeUsedAreNamed(t *testing.T) {
	ours, theirs := identitytest.NewCA(t, "ours"), identitytest.NewCA(t, "theirs")
	good, foreign := ours.Issue("a", "web", time.Now()), theirs.Issue("a", "web", time.Now())
	certificate := must(os.ReadFile(good.Cert))
	for want, files := range map[string]identity.Files{
		"is not the key of the certificate": {Cert: good.Cert, Key: foreign.Key},
		"from another CA":                   {Cert: foreign.Cert, Key: foreign.Key, CA: good.CA},
		"no such file":                      {Cert: good.Cert, Key: good.Key + ".gone"},
		"holds no certificate":              {Cert: good.Key, Key: good.Key},
		"holds no private key":              {Cert: good.Cert, Key: good.Cert},
		"damaged or cut short":              {Cert: write(t, certificate[:200]), Key: good.Key},
		"has a passphrase":                  {Cert: good.Cert, Key: write(t, asPEM("ENCRYPTED PRIVATE KEY", []byte{1}))},
		"is a CA's certificate":             {Cert: good.CA, Key: filepath.Join(ours.Dir, ca.KeyFile), CA: good.CA},
	} {
		if _, err := identity.Load(files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	old := must(identity.Load(ours.Issue("old", "web", time.Now().Add(-identitytest.Year-time.Hour))))
	if !errors.Is(old.Problem(time.Now()), identity.ErrExpired) {
		t.Error("an expired certificate is no problem")
	}
}

// FuzzCheck checks that no change to a proof passes for another key.
func FuzzCheck(f *testing.F) {
	issuer := identitytest.NewCA(f, "ours")
	authority := must(identity.ParseAuthority(identity.File{Name: "ca", Data: issuer.Read(ca.BundleFile)}, identity.File{}, identity.File{}))
	f.Add(must(issuer.Identity("a", "web", time.Now()).Prove(identity.Subject{Mesh: "m", Name: "a", Key: "own"}, "", time.Now())))
	f.Add(identity.NoProof)
	f.Fuzz(func(t *testing.T, proof string) {
		if _, err := authority.Check(identity.Subject{Mesh: "m", Name: "a", Key: "thief"}, proof); err == nil {
			t.Error("a proof passed for another key")
		}
	})
}

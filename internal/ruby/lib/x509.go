package lib

import (
	"bytes"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
)

var (
	opensslError     = class("OpenSSL::OpenSSLError", ruby.StandardError)
	x509Module       = module("OpenSSL::X509")
	certificateClass = class("OpenSSL::X509::Certificate", ruby.ObjectClass)
	certificateError = class("OpenSSL::X509::CertificateError", opensslError)
	requestClass     = class("OpenSSL::X509::Request", ruby.ObjectClass)
	requestError     = class("OpenSSL::X509::RequestError", opensslError)
	extensionClass   = class("OpenSSL::X509::Extension", ruby.ObjectClass)
)

func init() {
	opensslModule.Define(func(t *table) { t.Autoload("BN", "openssl") })
	x509Module.Define(func(t *table) {
		t.Nest(certificateClass, certificateError, requestClass, requestError, extensionClass)
		t.Autoload("Name Store StoreError", "openssl")
		t.Static("__verify__", 2, 2, func(c *call) value {
			return ruby.Bool(verifyChain(c.Interp, c.Args[0], certificatesOf(c.Interp, c.Args[1])) == nil)
		})
	})
	certificateClass.Define(defineCertificate)
	requestClass.Define(defineRequest)
	extensionClass.Define(defineExtension)
}

// pemBlock returns the first PEM block whose label ends as given, or else one of the text itself.
func pemBlock(text, label string) *pem.Block {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, label) {
			return block
		}
	}
	return &pem.Block{Bytes: []byte(text)}
}

func pemText(label string, der []byte) value {
	return str(string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})))
}

func bigNumber(in *interp, n *big.Int) value {
	return in.Send(in.Send(opensslModule, "const_get", str("BN")), "new", ruby.NewInteger(n))
}

// newName makes an OpenSSL::X509::Name, whose entries are each a short name, a value and an ASN.1 tag.
func newName(in *interp, raw []byte) value {
	type attributeSET []struct { // the suffix makes it a SET
		Type  asn1.ObjectIdentifier
		Value asn1.RawValue
	}
	var parts []attributeSET
	_, _ = asn1.Unmarshal(raw, &parts) // the certificate's parser has been over it
	shortNames := map[string]string{
		"2.5.4.3": "CN", "2.5.4.4": "SN", "2.5.4.5": "serialNumber", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "street",
		"2.5.4.10": "O", "2.5.4.11": "OU", "2.5.4.12": "title", "2.5.4.13": "description", "2.5.4.15": "businessCategory",
		"2.5.4.17": "postalCode", "2.5.4.41": "name", "2.5.4.42": "GN", "2.5.4.97": "organizationIdentifier",
		"1.2.840.113549.1.9.1": "emailAddress", "0.9.2342.19200300.100.1.25": "DC", "0.9.2342.19200300.100.1.1": "UID",
	}
	entries := list()
	for _, attribute := range slices.Concat(parts...) {
		name, ok := shortNames[attribute.Type.String()]
		if !ok {
			in.Refuse("the attribute %s in a certificate's name", attribute.Type)
		}
		push(in, entries, list(str(name), Binary(string(attribute.Value.Bytes)), ruby.Int(attribute.Value.Tag)))
	}
	return in.Send(in.Send(x509Module, "const_get", str("Name")), "new", entries)
}

// defineSigned defines what a certificate and a request for one share. view gives either as a certificate.
func defineSigned(t *table, label string, view func(*call) *x509.Certificate) {
	t.Def("subject", 0, 0, func(c *call) value { return newName(c.Interp, view(c).RawSubject) })
	t.Def("public_key", 0, 0, func(c *call) value { return newKey(c.Interp, &key{public: view(c).PublicKey}) })
	t.Def("to_der", 0, 0, func(c *call) value { return Binary(string(view(c).Raw)) })
	t.Def("to_pem to_s", 0, 0, func(c *call) value { return pemText(label, view(c).Raw) })
	t.Def("==", 1, 1, func(c *call) value {
		return ruby.Bool(c.IsA(c.Args[0], t.Class()) && bytes.Equal(view(c).Raw, view(&call{Interp: c.Interp, Self: c.Args[0]}).Raw))
	})
	t.Def("signature_algorithm", 0, 0, func(c *call) value {
		first, second, _ := strings.Cut(view(c).SignatureAlgorithm.String(), "-")
		switch {
		case second == "RSA":
			return str(strings.ToLower(first) + "WithRSAEncryption")
		case first == "ECDSA":
			return str("ecdsa-with-" + second)
		}
		return c.Refuse("the name of the signature algorithm %v", view(c).SignatureAlgorithm)
	})
	t.Def("verify", 1, 1, func(c *call) value {
		signed, signer := view(c), &x509.Certificate{PublicKey: keyArg(c.Interp, c.Args[0]).public}
		if signed.SignatureAlgorithm == x509.UnknownSignatureAlgorithm || signed.SignatureAlgorithm == x509.MD5WithRSA {
			c.Refuse("checking a %v signature", signed.SignatureAlgorithm)
		}
		signsItself := signed.RawIssuer == nil || bytes.Equal(signed.RawIssuer, signed.RawSubject)
		if signsItself && reflect.TypeOf(signer.PublicKey) != reflect.TypeOf(signed.PublicKey) {
			c.Refuse("checking a signature with a key of another kind")
		}
		return ruby.Bool(signer.CheckSignature(signed.SignatureAlgorithm, signed.RawTBSCertificate, signed.Signature) == nil)
	})
}

func defineRequest(t *table) {
	t.Private("initialize", 0, 1, func(c *call) value {
		if len(c.Args) == 0 {
			c.Refuse("making a new certificate request")
		}
		request, err := x509.ParseCertificateRequest(pemBlock(sourceText(c.Interp, c.Args[0]), "CERTIFICATE REQUEST").Bytes)
		if err != nil {
			c.Raise(requestError, "no start line or a damaged request (%v)", err)
		}
		return setState(c, request)
	})
	defineSigned(t, "CERTIFICATE REQUEST", func(c *call) *x509.Certificate {
		r := state[*x509.CertificateRequest](c)
		return &x509.Certificate{
			Raw: r.Raw, RawTBSCertificate: r.RawTBSCertificateRequest, RawSubject: r.RawSubject, PublicKey: r.PublicKey,
			Signature: r.Signature, SignatureAlgorithm: r.SignatureAlgorithm,
		}
	})
}

func defineCertificate(t *table) {
	self := state[*x509.Certificate]
	defineSigned(t, "CERTIFICATE", self)
	t.Private("initialize", 0, 1, func(c *call) value {
		if len(c.Args) == 0 {
			c.Refuse("making a new certificate")
		}
		cert, err := x509.ParseCertificate(pemBlock(sourceText(c.Interp, c.Args[0]), "CERTIFICATE").Bytes)
		if err != nil {
			c.Raise(certificateError, "PEM_read_bio_X509: no start line or a damaged certificate (%v)", err)
		}
		return setState(c, cert)
	})
	t.Def("not_before", 0, 0, func(c *call) value { return NewTime(self(c).NotBefore.UTC()) })
	t.Def("not_after", 0, 0, func(c *call) value { return NewTime(self(c).NotAfter.UTC()) })
	t.Def("issuer", 0, 0, func(c *call) value { return newName(c.Interp, self(c).RawIssuer) })
	t.Def("serial", 0, 0, func(c *call) value { return bigNumber(c.Interp, self(c).SerialNumber) })
	t.Def("version", 0, 0, func(c *call) value { return ruby.Int(self(c).Version - 1) })
	t.Def("check_private_key", 1, 1, func(c *call) value {
		k := keyArg(c.Interp, c.Args[0])
		if k.private == nil {
			c.Raise(ruby.ArgumentError, "private key is needed")
		}
		return ruby.Bool(k.matches(self(c).PublicKey))
	})
	t.Def("extensions", 0, 0, func(c *call) value {
		all := list()
		for _, e := range self(c).Extensions {
			push(c.Interp, all, ruby.NewObject(extensionClass, certExtension{e, self(c)}))
		}
		return all
	})
}

// A certExtension is an OpenSSL::X509::Extension, with the certificate that has parsed it.
type certExtension struct {
	pkix.Extension
	of *x509.Certificate
}

func (e certExtension) name() string {
	name, ok := map[string]string{
		"2.5.29.14": "subjectKeyIdentifier", "2.5.29.15": "keyUsage", "2.5.29.17": "subjectAltName", "2.5.29.19": "basicConstraints",
		"2.5.29.30": "nameConstraints", "2.5.29.31": "crlDistributionPoints", "2.5.29.32": "certificatePolicies",
		"2.5.29.35": "authorityKeyIdentifier", "2.5.29.37": "extendedKeyUsage", "1.3.6.1.5.5.7.1.1": "authorityInfoAccess",
		"1.3.6.1.4.1.11129.2.4.2": "ct_precert_scts", "2.16.840.1.113730.1.1": "nsCertType", "2.16.840.1.113730.1.13": "nsComment",
	}[e.Id.String()]
	if !ok {
		return e.Id.String()
	}
	return name
}

// text is the value as OpenSSL prints it.
func (e certExtension) text(in *interp) string {
	var parts []string
	switch e.name() {
	case "subjectAltName":
		return e.alternativeNames(in)
	case "subjectKeyIdentifier":
		return strings.ReplaceAll(fmt.Sprintf("% X", e.of.SubjectKeyId), " ", ":")
	case "basicConstraints":
		parts = []string{"CA:" + strings.ToUpper(fmt.Sprint(e.of.IsCA))}
		if e.of.MaxPathLen > 0 || e.of.MaxPathLenZero {
			parts = append(parts, fmt.Sprint("pathlen:", e.of.MaxPathLen))
		}
	case "keyUsage":
		for bit, usage := range [...]string{
			"Digital Signature", "Non Repudiation", "Key Encipherment", "Data Encipherment", "Key Agreement", "Certificate Sign", "CRL Sign",
		} {
			if e.of.KeyUsage&(1<<bit) != 0 {
				parts = append(parts, usage)
			}
		}
	case "extendedKeyUsage":
		for _, usage := range e.of.ExtKeyUsage {
			parts = append(parts, map[x509.ExtKeyUsage]string{
				x509.ExtKeyUsageServerAuth: "TLS Web Server Authentication", x509.ExtKeyUsageClientAuth: "TLS Web Client Authentication",
				x509.ExtKeyUsageCodeSigning: "Code Signing", x509.ExtKeyUsageEmailProtection: "E-mail Protection",
			}[usage])
		}
	}
	if len(parts) == 0 || slices.Contains(parts, "") {
		in.Refuse("the text of the certificate extension %s", e.name())
	}
	return strings.Join(parts, ", ")
}

func (e certExtension) alternativeNames(in *interp) string {
	const ipTag = 7
	var names []asn1.RawValue
	var parts []string
	_, _ = asn1.Unmarshal(e.Value, &names) // the certificate's parser has been over it
	for _, name := range names {
		prefix, ok := map[int]string{1: "email:", 2: "DNS:", 6: "URI:", ipTag: "IP Address:"}[name.Tag]
		if !ok {
			in.Refuse("an alternative name of the kind %d", name.Tag)
		}
		text := string(name.Bytes)
		if b := name.Bytes; name.Tag == ipTag && len(b) == 4 {
			text = fmt.Sprintf("%d.%d.%d.%d", b[0], b[1], b[2], b[3])
		} else if name.Tag == ipTag {
			var groups []string
			for pair := range slices.Chunk(b, 2) {
				groups = append(groups, fmt.Sprintf("%X", new(big.Int).SetBytes(pair)))
			}
			text = strings.Join(groups, ":")
		}
		parts = append(parts, prefix+text)
	}
	return strings.Join(parts, ", ")
}

func defineExtension(t *table) {
	self := state[certExtension]
	t.Def("==", 1, 1, func(c *call) value {
		other, ok := dataOf[certExtension](c.Args[0])
		return ruby.Bool(ok && reflect.DeepEqual(self(c).Extension, other.Extension))
	})
	t.Def("oid", 0, 0, func(c *call) value { return str(self(c).name()) })
	t.Def("value", 0, 0, func(c *call) value { return str(self(c).text(c.Interp)) })
	t.Def("value_der", 0, 0, func(c *call) value { return Binary(string(self(c).Value)) })
	t.Def("critical?", 0, 0, func(c *call) value { return ruby.Bool(self(c).Critical) })
	t.Def("to_a", 0, 0, func(c *call) value {
		return list(str(self(c).name()), str(self(c).text(c.Interp)), ruby.Bool(self(c).Critical))
	})
	t.Def("to_s", 0, 0, func(c *call) value {
		if self(c).Critical {
			return str(self(c).name() + " = critical, " + self(c).text(c.Interp))
		}
		return str(self(c).name() + " = " + self(c).text(c.Interp))
	})
}

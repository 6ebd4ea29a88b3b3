package ca

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"maps"
	"slices"

	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/sys/strictyaml"
)

// Attributes is a csr_attributes.yaml. Its keys are OIDs or short names.
type Attributes struct {
	Custom     map[string]string `yaml:"custom_attributes"` // for whoever signs; they stay out of the certificate
	Extensions map[string]string `yaml:"extension_requests"`
}

// ParseAttributes reads a csr_attributes.yaml. file names it in errors.
func ParseAttributes(file string, data []byte) (a Attributes, err error) {
	err = strictyaml.Decode(file, data, &a)
	return a, err
}

// The parts of a request, as PKCS #10 has them. crypto/x509 cannot write an attribute that is a plain string.
type (
	attribute struct {
		Type   asn1.ObjectIdentifier
		Values []asn1.RawValue `asn1:"set"`
	}
	requestInfo struct {
		Version    int
		Subject    pkix.RDNSequence
		PublicKey  asn1.RawValue
		Attributes []attribute `asn1:"tag:0,set"`
	}
	signedRequest struct {
		Info      asn1.RawValue
		Algorithm pkix.AlgorithmIdentifier
		Signature asn1.BitString
	}
)

// NewRequest makes a request for a certificate, in PEM.
func NewRequest(name string, key crypto.Signer, a Attributes, names identity.Names) ([]byte, error) {
	algorithm, err := signatureAlgorithm(key)
	if err != nil {
		return nil, err
	}
	attributes, err := a.encode(names)
	if err != nil {
		return nil, err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return nil, err
	}
	subject := pkix.Name{CommonName: name}.ToRDNSequence()
	info, err := asn1.Marshal(requestInfo{Subject: subject, PublicKey: asn1.RawValue{FullBytes: public}, Attributes: attributes})
	if err != nil {
		return nil, err
	}
	signature, err := crypto.SignMessage(key, rand.Reader, info, crypto.SHA256)
	if err != nil {
		return nil, err
	}
	raw, err := asn1.Marshal(signedRequest{asn1.RawValue{FullBytes: info}, algorithm, asn1.BitString{Bytes: signature, BitLength: 8 * len(signature)}})
	return encode("CERTIFICATE REQUEST", raw), err
}

func signatureAlgorithm(key crypto.Signer) (pkix.AlgorithmIdentifier, error) {
	switch key.(type) {
	case *rsa.PrivateKey:
		sha256WithRSA := asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 11}
		return pkix.AlgorithmIdentifier{Algorithm: sha256WithRSA, Parameters: asn1.NullRawValue}, nil
	case *ecdsa.PrivateKey:
		ecdsaWithSHA256 := asn1.ObjectIdentifier{1, 2, 840, 10045, 4, 3, 2}
		return pkix.AlgorithmIdentifier{Algorithm: ecdsaWithSHA256}, nil
	}
	return pkix.AlgorithmIdentifier{}, fmt.Errorf("a request needs an RSA or an ECDSA key, and this one is a %T", key)
}

func (a Attributes) encode(site identity.Names) (attributes []attribute, err error) {
	names := identity.Names{"1.2.840.113549.1.9.7": "challengePassword"}
	maps.Copy(names, site)
	custom, err := encodeTexts(a.Custom, names)
	if err != nil {
		return nil, fmt.Errorf("custom_attributes: %w", err)
	}
	for _, e := range custom {
		attributes = append(attributes, attribute{e.Id, []asn1.RawValue{{FullBytes: e.Value}}})
	}

	extensions, err := encodeTexts(a.Extensions, site)
	if err != nil {
		return nil, fmt.Errorf("extension_requests: %w", err)
	}
	if extensions == nil {
		return attributes, nil
	}
	raw, err := asn1.Marshal(extensions)
	extensionRequest := asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 14}
	return append(attributes, attribute{extensionRequest, []asn1.RawValue{{FullBytes: raw}}}), err
}

// encodeTexts gives each text as a UTF8String under its OID, in order of name.
func encodeTexts(texts map[string]string, names identity.Names) (encoded []pkix.Extension, err error) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		oid, err := names.OID(name)
		if err != nil {
			return nil, err
		}
		value, err := asn1.MarshalWithParams(texts[name], "utf8")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		encoded = append(encoded, pkix.Extension{Id: oid, Value: value})
	}
	return encoded, nil
}

// ParseRequest reads a request, and checks that its maker holds its key. file names it in errors.
func ParseRequest(file string, data []byte) (*x509.CertificateRequest, error) {
	blocks, err := identity.Blocks(file, data, "CERTIFICATE REQUEST")
	if err != nil {
		return nil, err
	}
	if len(blocks) > 1 {
		return nil, fmt.Errorf("%s holds %d requests: give one at a time", file, len(blocks))
	}
	request, err := x509.ParseCertificateRequest(blocks[0].Bytes)
	if err == nil {
		err = request.CheckSignature()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return request, nil
}

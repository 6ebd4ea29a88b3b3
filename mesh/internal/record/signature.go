package record

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/mesh/internal/wire"
)

// Message returns the bytes that a signature covers. The label keeps a signature for
// one purpose from passing for another, and the mesh's id keeps it to one mesh.
func Message(label, mesh, payload string) []byte {
	return append(wire.AppendText([]byte(label), mesh), payload...)
}

// SignSSH signs a message with an operator's key.
func SignSSH(key ssh.Signer, message []byte) ([]byte, error) {
	var signature *ssh.Signature
	var err error
	chooser, canChoose := key.(ssh.AlgorithmSigner)
	if canChoose && key.PublicKey().Type() == ssh.KeyAlgoRSA {
		signature, err = chooser.SignWithAlgorithm(rand.Reader, message, ssh.KeyAlgoRSASHA512)
	} else {
		signature, err = key.Sign(rand.Reader, message)
	}
	if err != nil {
		return nil, fmt.Errorf("sign with the operator's key: %w", err)
	}
	return ssh.Marshal(signature), nil
}

// Verify checks a signature by an operator's SSH key or a host's Ed25519 key.
func Verify(publicKey string, byOperator bool, message []byte, signature string) bool {
	if !byOperator {
		return len(publicKey) == ed25519.PublicKeySize && ed25519.Verify([]byte(publicKey), message, []byte(signature))
	}
	key, err := ssh.ParsePublicKey([]byte(publicKey))
	if err != nil {
		return false
	}
	var parsed ssh.Signature
	if err := ssh.Unmarshal([]byte(signature), &parsed); err != nil {
		return false
	}
	usesSHA1 := parsed.Format == ssh.KeyAlgoRSA
	return !usesSHA1 && key.Verify(message, &parsed) == nil
}

// FingerprintOf names an operator's or a host's public key, as it is on the wire.
func FingerprintOf(publicKey string, byOperator bool) (string, error) {
	if byOperator {
		key, err := ssh.ParsePublicKey([]byte(publicKey))
		if err != nil {
			return "", wire.ErrMalformed
		}
		return ssh.FingerprintSHA256(key), nil
	}
	if len(publicKey) != ed25519.PublicKeySize {
		return "", wire.ErrMalformed
	}
	return Fingerprint([]byte(publicKey)), nil
}

// Fingerprint names a host's key.
func Fingerprint(key ed25519.PublicKey) string {
	s := sum(string(key))
	return hex.EncodeToString(s[:])
}

// ValidFingerprint reports whether Fingerprint could have returned s.
func ValidFingerprint(s string) bool {
	return len(s) == 2*len(Sum{}) && strings.Trim(s, "0123456789abcdef") == ""
}

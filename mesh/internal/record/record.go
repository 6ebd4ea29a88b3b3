// Package record owns the signed unit that the mesh stores and relays.
//
// A record is a signature, then a payload. The signature covers a domain label,
// the mesh's id and the payload's raw bytes, which are relayed untouched, so
// fields and kinds from a newer release survive a hop through an older one.
package record

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/mesh/internal/wire"
)

const (
	version      = 1
	label        = "pullet mesh record\x00"
	maxSignature = 2048
	maxSeq       = 1 << 62
	maxName      = 255
)

// Kind says what a record's body holds. Odd kinds are signed by a host, even ones by an operator.
type Kind uint64

// The kinds.
const (
	KindHost     Kind = 1 // exports and inventory
	KindOrder    Kind = 2 // approve or retire
	KindStatus   Kind = 3
	KindRotation Kind = 4
	KindFacts    Kind = 5 // an answer to one peer; never stored
)

// ByOperator reports whether an operator's SSH key signs this kind.
func (k Kind) ByOperator() bool { return k%2 == 0 }

// MaxSize bounds a whole record of this kind.
func (k Kind) MaxSize() int {
	switch k {
	case KindStatus, KindOrder:
		return 16 << 10
	case KindRotation, KindFacts:
		return 4 << 20
	}
	return 1 << 20
}

// Why a record is refused, besides wire.ErrMalformed.
var (
	ErrForged    = errors.New("forged")
	ErrOversized = errors.New("oversized")
	ErrNewer     = errors.New("newer_format")
)

// Sum is a hash, cut to 128 bits.
type Sum [16]byte

func sum(s string) Sum {
	full := sha256.Sum256([]byte(s))
	return Sum(full[:len(Sum{})])
}

// Record is a decoded record. It is immutable.
type Record struct {
	Raw    string
	Kind   Kind
	Name   string // the host that it is about
	Key    string // the signer's fingerprint
	Seq    uint64
	Issued time.Time
	Body   string
	Slot   Sum // the same for every version of one kind, name and key
	Hash   Sum

	// The body, by kind.
	Host     *Host
	Status   *Status
	Order    *Order
	Rotation *Rotation

	signer, signature, payload string
}

// Draft is a record before it is signed.
type Draft struct {
	Kind   Kind
	Name   string
	Seq    uint64
	Issued time.Time
	Body   string
}

func (d Draft) payload(signer []byte) string {
	var w wire.Writer
	w.Uint(1, version)
	w.Uint(2, uint64(d.Kind))
	w.Text(3, d.Name)
	w.Text(4, string(signer))
	w.Uint(5, d.Seq)
	w.Uint(6, uint64(max(d.Issued.UnixMilli(), 0)))
	w.Text(7, d.Body)
	return string(w)
}

func signed(mesh, payload string) []byte {
	return append(wire.AppendText([]byte(label), mesh), payload...)
}

func assemble(signature []byte, payload string) (*Record, error) {
	return Decode(string(wire.AppendText(nil, string(signature))) + payload)
}

// Sign makes a host's record.
func (d Draft) Sign(mesh string, key ed25519.PrivateKey) (*Record, error) {
	payload := d.payload(key[ed25519.SeedSize:])
	return assemble(ed25519.Sign(key, signed(mesh, payload)), payload)
}

// SignAsOperator makes an operator's record.
func (d Draft) SignAsOperator(mesh string, key ssh.Signer) (*Record, error) {
	payload := d.payload(key.PublicKey().Marshal())
	var signature *ssh.Signature
	var err error
	if rsa, ok := key.(ssh.AlgorithmSigner); ok && key.PublicKey().Type() == ssh.KeyAlgoRSA {
		signature, err = rsa.SignWithAlgorithm(rand.Reader, signed(mesh, payload), ssh.KeyAlgoRSASHA512)
	} else {
		signature, err = key.Sign(rand.Reader, signed(mesh, payload))
	}
	if err != nil {
		return nil, fmt.Errorf("sign with the operator's key: %w", err)
	}
	return assemble(ssh.Marshal(signature), payload)
}

// Open decodes a peer's record and checks its signature. The result shares no memory with raw.
func Open(mesh, raw string) (*Record, error) {
	r, err := Decode(strings.Clone(raw))
	if err != nil {
		return nil, err
	}
	if !r.verify(signed(mesh, r.payload)) {
		return nil, ErrForged
	}
	return r, nil
}

func (r *Record) verify(message []byte) bool {
	if !r.Kind.ByOperator() {
		return ed25519.Verify([]byte(r.signer), message, []byte(r.signature))
	}
	var signature ssh.Signature
	key, err := ssh.ParsePublicKey([]byte(r.signer))
	if err != nil || ssh.Unmarshal([]byte(r.signature), &signature) != nil {
		return false
	}
	const sha1 = ssh.KeyAlgoRSA
	return signature.Format != sha1 && key.Verify(message, &signature) == nil
}

// Decode reads a record whose signature was checked before.
func Decode(raw string) (*Record, error) {
	r := &Record{Raw: raw}
	var ok bool
	if r.signature, r.payload, ok = wire.CutText(raw); !ok || len(r.signature) > maxSignature {
		return nil, wire.ErrMalformed
	}
	var format, issued uint64
	err := wire.Read(r.payload, func(f wire.Field) error {
		switch f.Tag {
		case 1:
			format = f.Uint
		case 2:
			r.Kind = Kind(f.Uint)
		case 3:
			r.Name = f.Text
		case 4:
			r.signer = f.Text
		case 5:
			r.Seq = f.Uint
		case 6:
			issued = f.Uint
		case 7:
			r.Body = f.Text
		}
		return nil
	})
	switch {
	case format > version:
		return nil, ErrNewer
	case err != nil || format == 0 || r.Kind == 0 || !ValidName(r.Name) || r.Seq > maxSeq || issued > maxSeq:
		return nil, wire.ErrMalformed
	case len(raw) > r.Kind.MaxSize():
		return nil, ErrOversized
	}
	if r.Kind.ByOperator() {
		key, err := ssh.ParsePublicKey([]byte(r.signer))
		if err != nil {
			return nil, wire.ErrMalformed
		}
		r.Key = ssh.FingerprintSHA256(key)
	} else {
		if len(r.signer) != ed25519.PublicKeySize {
			return nil, wire.ErrMalformed
		}
		r.Key = Fingerprint([]byte(r.signer))
	}
	r.Issued = time.UnixMilli(int64(issued))
	r.Slot, r.Hash = SlotOf(r.Kind, r.Name, r.Key), sum(r.payload)
	if r.decodeBody() != nil {
		return nil, wire.ErrMalformed
	}
	return r, nil
}

// SlotOf names the place that a record takes in the store.
func SlotOf(kind Kind, name, key string) Sum { return sum(fmt.Sprint(kind, " ", name, " ", key)) }

// Fingerprint names a host's key.
func Fingerprint(key ed25519.PublicKey) string {
	s := sum(string(key))
	return hex.EncodeToString(s[:])
}

// ValidFingerprint reports whether Fingerprint could have returned s.
func ValidFingerprint(s string) bool {
	return len(s) == 2*len(Sum{}) && strings.Trim(s, "0123456789abcdef") == ""
}

// ValidName reports whether name is safe as a certname, on a terminal and as a file's name.
func ValidName(name string) bool {
	return name != "" && len(name) <= maxName && name[0] != '.' &&
		!strings.ContainsFunc(name, func(c rune) bool {
			return c == '/' || c == '#' || c == ' ' || c == unicode.ReplacementChar || !unicode.IsPrint(c)
		})
}

// Version orders the records of one slot.
type Version struct {
	Seq  uint64
	Hash Sum
}

// Version returns r's place in its slot's order.
func (r *Record) Version() Version { return Version{r.Seq, r.Hash} }

// After reports whether v replaces other. No clock has a say; the hash settles a cloned key's tie.
func (v Version) After(other Version) bool {
	if v.Seq != other.Seq {
		return v.Seq > other.Seq
	}
	return string(v.Hash[:]) > string(other.Hash[:])
}

// Package record owns the signed unit that the mesh stores and relays.
//
// A record is a signature, then a payload. The signature covers a domain label,
// the mesh's id and the payload's raw bytes, which are relayed untouched, so
// fields and kinds from a newer release survive a hop through an older one.
package record

import (
	"crypto/ed25519"
	"crypto/sha256"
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
	judgement                  Judgement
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

func assemble(signature []byte, payload string) (*Record, error) {
	return Decode(string(wire.AppendText(nil, string(signature))) + payload)
}

// Sign makes a host's record.
func (d Draft) Sign(mesh string, key ed25519.PrivateKey) (*Record, error) {
	payload := d.payload(key[ed25519.SeedSize:])
	return assemble(ed25519.Sign(key, Message(label, mesh, payload)), payload)
}

// SignAsOperator makes an operator's record.
func (d Draft) SignAsOperator(mesh string, key ssh.Signer) (*Record, error) {
	payload := d.payload(key.PublicKey().Marshal())
	signature, err := SignSSH(key, Message(label, mesh, payload))
	if err != nil {
		return nil, err
	}
	return assemble(signature, payload)
}

// Open decodes a peer's record and checks its signature. The result shares no memory with raw.
func Open(mesh, raw string) (*Record, error) {
	r, err := Decode(strings.Clone(raw))
	if err != nil {
		return nil, err
	}
	if !Verify(r.signer, r.Kind.ByOperator(), Message(label, mesh, r.payload), r.signature) {
		return nil, ErrForged
	}
	return r, nil
}

// Decode reads a record whose signature was checked before.
func Decode(raw string) (*Record, error) {
	r := &Record{Raw: raw}
	var ok bool
	r.signature, r.payload, ok = wire.CutText(raw)
	if !ok || len(r.signature) > maxSignature {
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
	hasHeader := format != 0 && r.Kind != 0 && ValidName(r.Name)
	inRange := r.Seq <= maxSeq && issued <= maxSeq
	switch {
	case format > version:
		return nil, ErrNewer
	case err != nil || !hasHeader || !inRange:
		return nil, wire.ErrMalformed
	case len(raw) > r.Kind.MaxSize():
		return nil, ErrOversized
	}
	r.Key, err = FingerprintOf(r.signer, r.Kind.ByOperator())
	if err != nil {
		return nil, err
	}
	r.Issued = time.UnixMilli(int64(issued))
	r.Slot = SlotOf(r.Kind, r.Name, r.Key)
	r.Hash = sum(r.payload)
	if r.decodeBody() != nil {
		return nil, wire.ErrMalformed
	}
	return r, nil
}

// SlotOf names the place that a record takes in the store.
func SlotOf(kind Kind, name, key string) Sum { return sum(fmt.Sprint(kind, " ", name, " ", key)) }

// ValidName reports whether name is safe as a certname, on a terminal and as a file's name.
func ValidName(name string) bool {
	unsafe := func(c rune) bool {
		return c == '/' || c == '#' || c == ' ' || c == unicode.ReplacementChar || !unicode.IsPrint(c)
	}
	return name != "" && len(name) <= maxName && name[0] != '.' && !strings.ContainsFunc(name, unsafe)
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

// Package secret owns the secret that admits a host to a mesh: its file, and the
// ring of secrets that a host accepts while one replaces another.
package secret

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/nacl/box"
	"golang.org/x/crypto/ssh"
)

const (
	family  = "pullet-mesh-"
	prefix  = family + "1:"
	keySize = 32
)

// Key is one generation of the shared AES key.
type Key struct {
	Generation uint32 `json:"generation"`
	Bytes      []byte `json:"bytes"`
}

// NewKey makes a random Key.
func NewKey(generation uint32) Key {
	k := Key{generation, make([]byte, keySize)}
	_, _ = rand.Read(k.Bytes) // it never fails
	return k
}

// ID names k in public.
func (k Key) ID() string {
	sum := sha256.Sum256(append([]byte("pullet mesh secret id\x00"), k.Bytes...))
	return hex.EncodeToString(sum[:6])
}

func (k Key) String() string { return "secret " + k.ID() }

// File is what the secret file holds. The founder's public key, which outlives
// every rotation, is both the mesh's identity and its first operator.
type File struct {
	Founder ed25519.PublicKey
	Key     Key
}

// Mesh returns the mesh's id: the SSH fingerprint of its founder's key.
func (f File) Mesh() string {
	key, err := ssh.NewPublicKey(f.Founder)
	if err != nil {
		return ""
	}
	return ssh.FingerprintSHA256(key)
}

// Encode returns the file's text: one line, so that it survives any way of copying it.
func (f File) Encode() []byte {
	b := binary.BigEndian.AppendUint32(slices.Concat(f.Founder, f.Key.Bytes), f.Key.Generation)
	b = binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
	return []byte(prefix + base64.RawURLEncoding.EncodeToString(b) + "\n")
}

// Read loads a secret file. One that is missing or blank gives fs.ErrNotExist.
func Read(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 4096))
	if err != nil {
		return File{}, err
	}
	text := strings.Join(strings.Fields(strings.TrimPrefix(string(data), "\ufeff")), "")
	encoded, ok := strings.CutPrefix(text, prefix)
	switch {
	case text == "":
		return File{}, fmt.Errorf("%s is empty: %w", path, fs.ErrNotExist)
	case !ok && strings.HasPrefix(text, family):
		return File{}, fmt.Errorf("%s was written by a newer pullet", path)
	case !ok:
		return File{}, fmt.Errorf("%s is not a mesh secret; 'pullet mesh init' on the first host writes one", path)
	}
	const summed = ed25519.PublicKeySize + keySize + 4
	b, err := base64.RawURLEncoding.DecodeString(encoded)
	whole := err == nil && len(b) == summed+crc32.Size
	if !whole || crc32.ChecksumIEEE(b[:summed]) != binary.BigEndian.Uint32(b[summed:]) {
		return File{}, fmt.Errorf("%s is damaged; copy it again from another host", path)
	}
	founder, key := b[:ed25519.PublicKeySize], b[ed25519.PublicKeySize:summed-4]
	return File{founder, Key{binary.BigEndian.Uint32(b[summed-4:]), key}}, nil
}

// Ring is the keys that a host accepts. It sends with the first.
type Ring []Key

// Valid reports whether memberlist can use r.
func (r Ring) Valid() bool {
	return len(r) > 0 && !slices.ContainsFunc(r, func(k Key) bool { return len(k.Bytes) != keySize })
}

// Find returns the place of the key with this id, or -1.
func (r Ring) Find(id string) int {
	return slices.IndexFunc(r, func(k Key) bool { return k.ID() == id })
}

// IDs names the keys in order.
func (r Ring) IDs() []string {
	ids := make([]string, len(r))
	for i, k := range r {
		ids[i] = k.ID()
	}
	return ids
}

// Adopt returns the ring for a host whose secret file holds k. A file that lags
// behind a rotation, as a read-only one does, changes nothing.
func (r Ring) Adopt(k Key) Ring {
	switch {
	case r.Valid() && k.Generation < r[0].Generation:
		return r
	case r.Valid() && r.Find(k.ID()) >= 0:
		return r.Prefer(k.ID())
	}
	return Ring{k}
}

// Prefer returns r with the key of this id, which it must hold, first.
func (r Ring) Prefer(id string) Ring {
	i := r.Find(id)
	return slices.Concat(r[i:i+1], r[:i], r[i+1:])
}

// Box is a host's key for receiving a new secret, or an answer to an operator. The old secret cannot be
// trusted to carry it: a leak is the usual reason to rotate.
type Box struct{ public, private [32]byte }

// BoxOf derives a host's Box from its signing key.
func BoxOf(key ed25519.PrivateKey) (Box, error) {
	seed := sha256.Sum256(append([]byte("pullet mesh box\x00"), key.Seed()...))
	private, err := ecdh.X25519().NewPrivateKey(seed[:])
	if err != nil {
		return Box{}, err
	}
	return Box{[32]byte(private.PublicKey().Bytes()), seed}, nil
}

// Public returns what Seal needs.
func (b Box) Public() []byte { return bytes.Clone(b.public[:]) }

// Seal encrypts k for one host.
func (k Key) Seal(public []byte) ([]byte, error) { return SealTo(public, k.Bytes) }

// SealTo encrypts data for the owner of a Box.
func SealTo(public, data []byte) ([]byte, error) {
	if len(public) != len(Box{}.public) {
		return nil, errors.New("it has published no key to seal a secret to")
	}
	return box.SealAnonymous(nil, data, (*[32]byte)(public), rand.Reader)
}

// Unseal undoes SealTo.
func (b Box) Unseal(sealed []byte) ([]byte, bool) {
	return box.OpenAnonymous(nil, sealed, &b.public, &b.private)
}

// Open undoes Seal, if that gives the key with this id.
func (b Box) Open(sealed []byte, generation uint32, id string) (Key, bool) {
	plain, ok := b.Unseal(sealed)
	k := Key{generation, plain}
	return k, ok && len(plain) == keySize && k.ID() == id
}

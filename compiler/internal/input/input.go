// Package input describes what a compile has read, as data. A later compile whose
// inputs have the same digests would give the same catalog, and so need not be made.
package input

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// Kind says what sort of thing was read, in words for a report.
type Kind string

// The kinds that are found again by name, in the environment or on the machine. Those
// that Ruby code can read too are spelled as the interpreter spells them.
const (
	File     Kind = "file"        // its content
	Code     Kind = "code"        // the same, of a file that is loaded or looked for as code or configuration
	Presence Kind = "presence of" // whether a path is a file, a folder or nothing
	Status   Kind = "file status" // that, and all its metadata
	Folder   Kind = "folder"      // the names in it
	Glob     Kind = "glob"        // the paths that match it
	Variable Kind = "environment variable"

	// Where the module path has something.
	Manifest     Kind = "main manifest"
	Class        Kind = "class"
	Function     Kind = "place of function"
	DataType     Kind = "data type"
	ResourceType Kind = "resource type"
	Template     Kind = "template"
)

// The kinds that are found again by asking the compile's caller.
const (
	Settings  Kind = "settings or modules"
	Setting   Kind = "setting"
	Node      Kind = "identity or classification"
	Fact      Kind = "fact"
	FactNames Kind = "list of facts"
	Exports   Kind = "exports of"
	Call      Kind = "function"
	Secret    Kind = "Hiera key"
)

// Input is one thing that a compile has read.
type Input struct {
	Kind Kind
	// Name is, for a path inside the environment, relative to that, so that it can be sought in another version.
	Name   string
	Digest Digest
	// Question is what it takes, beyond the name, to ask again.
	Question any
}

func (i Input) String() string { return strings.TrimSpace(string(i.Kind) + " " + i.Name) }

// Digest stands for a content, alike in every process. It has no key and the content
// may be a secret, so it must not be stored as it is.
type Digest uint64

// Digester makes a Digest of several parts.
type Digester struct {
	hash hash.Hash
	// Most parts are a few bytes, and the hash is quicker when it gets them together.
	pending []byte
	room    [256]byte
}

// NewDigester starts a digest.
func NewDigester() *Digester {
	d := &Digester{}
	d.Reset()
	return d
}

// Reset starts another.
func (d *Digester) Reset() { d.hash, d.pending = nil, d.room[:0] }

// Write adds bytes. It cannot fail.
func (d *Digester) Write(bytes []byte) (int, error) {
	if d.hash == nil {
		d.hash = sha256.New()
	}
	_, _ = d.hash.Write(d.pending)
	d.pending = d.pending[:0]
	return d.hash.Write(bytes)
}

func (d *Digester) flush() { _, _ = d.Write(nil) }

// Sum gives the digest of what has been added.
func (d *Digester) Sum() Digest {
	if d.hash == nil {
		sum := sha256.Sum256(d.pending)
		return Digest(binary.LittleEndian.Uint64(sum[:]))
	}
	d.flush()
	return Digest(binary.LittleEndian.Uint64(d.hash.Sum(d.pending)))
}

// Number adds a number.
func (d *Digester) Number(n int64) {
	if len(d.pending)+binary.MaxVarintLen64 > len(d.room) {
		d.flush()
	}
	d.pending = binary.AppendVarint(d.pending, n)
}

// Text adds texts, such that no other way to cut them up gives the same.
func (d *Digester) Text(texts ...string) {
	d.Number(int64(len(texts)))
	for _, text := range texts {
		d.Number(int64(len(text)))
		for len(d.pending)+len(text) > len(d.room) {
			fits := len(d.room) - len(d.pending)
			d.pending, text = append(d.pending, text[:fits]...), text[fits:]
			d.flush()
		}
		d.pending = append(d.pending, text...)
	}
}

// Value adds a value, which may be nil. Unlike in Puppet's ==, case and the order of a hash count.
func (d *Digester) Value(v pcore.Value) {
	switch v := v.(type) {
	case nil:
		d.Text()
	case pcore.String:
		d.Text(string(v))
	case pcore.Array:
		d.Number(-1)
		d.Number(int64(len(v)))
		for _, element := range v {
			d.Value(element)
		}
	case *pcore.Hash:
		d.Number(-2)
		d.Number(int64(v.Len()))
		for _, e := range v.Entries() {
			d.Value(e.Key)
			d.Value(e.Value)
		}
	case pcore.Sensitive:
		d.Number(-3)
		d.Value(v.Unwrap())
	default:
		d.Text(v.TypeName(), pcore.Inspect(v))
	}
}

// OfValue gives the digest of one value, which may be nil.
func OfValue(v pcore.Value) Digest {
	d := NewDigester()
	d.Value(v)
	return d.Sum()
}

// Package input describes what a compile has read, as data. A later compile whose
// inputs have the same digests would give the same catalog, and so need not be made.
package input

import (
	"encoding/binary"
	"hash/maphash"
	"strings"
	"sync"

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

// Digest stands for a content. It is keyed anew in each process, so it gives no secret away and must not be stored.
type Digest uint64

var key = sync.OnceValue(maphash.MakeSeed)

// Digester makes a Digest of several parts.
type Digester struct{ maphash.Hash }

// NewDigester starts a digest.
func NewDigester() *Digester {
	d := &Digester{}
	d.SetSeed(key())
	return d
}

// Sum gives the digest of what has been added.
func (d *Digester) Sum() Digest { return Digest(d.Sum64()) }

// Number adds a number.
func (d *Digester) Number(n int64) {
	var bytes [8]byte
	binary.LittleEndian.PutUint64(bytes[:], uint64(n))
	_, _ = d.Write(bytes[:]) // it cannot fail
}

// Text adds texts, such that no other way to cut them up gives the same.
func (d *Digester) Text(texts ...string) {
	d.Number(int64(len(texts)))
	for _, text := range texts {
		d.Number(int64(len(text)))
		_, _ = d.WriteString(text) // it cannot fail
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

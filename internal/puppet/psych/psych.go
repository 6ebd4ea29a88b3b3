// Package psych reads and writes YAML as Ruby's Psych library does, and reads JSON
// into the same tree. A YAML library only finds the structure: what a scalar means,
// merge keys, duplicate keys, tags and order are decided here.
package psych

import (
	"fmt"
	"math/big"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Limits on what is read.
const (
	// MaxSize is the longest text, in bytes.
	MaxSize = 16 << 20
	// MaxDepth is the deepest nesting, with aliases expanded.
	MaxDepth = 1000
	// MaxAliased is the most values that aliases may add; 64 bytes of text count as one.
	MaxAliased = 2_000_000
)

// The values that YAML has and Puppet lacks.
type (
	// Symbol is a Ruby symbol, written :name.
	Symbol string
	// BigInt is a whole number that does not fit in 64 bits.
	BigInt struct{ *big.Int }
	// Time is a moment. In time.UTC it is written with a Z, and else with its offset.
	Time struct{ time.Time }
	// Date is a day, held as its midnight in UTC.
	Date struct{ time.Time }
)

// TypeName implements pcore.Value.
func (Symbol) TypeName() string { return "Symbol" }

// TypeName implements pcore.Value.
func (BigInt) TypeName() string { return "BigInt" }

// TypeName implements pcore.Value.
func (Time) TypeName() string { return "Time" }

// TypeName implements pcore.Value.
func (Date) TypeName() string { return "Date" }

// Identity tells one Hash key from another.
func (s Symbol) Identity() string { return string(s) }

// Identity tells one Hash key from another.
func (n BigInt) Identity() string { return n.String() }

// Identity tells one Hash key from another.
func (t Time) Identity() string { return t.UTC().String() }

// Identity tells one Hash key from another.
func (d Date) Identity() string { return d.String() }

// Identity tells one Hash key from another.
func (l *List) Identity() string { return fmt.Sprintf("%p", l) }

// Identity tells one Hash key from another.
func (t *Tagged) Identity() string { return fmt.Sprintf("%p", t) }

// Plain turns the values that only YAML has into text, in keys too.
func Plain(v pcore.Value) pcore.Value {
	switch v := v.(type) {
	case Symbol:
		return pcore.String(v)
	case BigInt:
		return pcore.String(v.String())
	case Date:
		return pcore.String(v.Format(time.DateOnly))
	case Time:
		return pcore.String(v.Format(time.RFC3339))
	case pcore.Array:
		items := make(pcore.Array, len(v))
		for i, item := range v {
			items[i] = Plain(item)
		}
		return items
	case *pcore.Hash:
		entries := pcore.NewHash(v.Len())
		for key, item := range v.All() {
			entries.Set(Plain(key), Plain(item))
		}
		return entries
	}
	return v
}

// Node is a value with the place where it is written. That of a hash's entry is its key's.
type Node struct {
	Value pcore.Value
	At    diag.Pos
	// Children runs parallel to the items of an Array or the entries of a Hash.
	Children []Node
}

// Find follows hash keys and array indexes as far as they lead, and returns the last node reached.
func (n Node) Find(path ...pcore.Value) Node {
	for _, step := range path {
		i := n.index(step)
		if i < 0 || i >= len(n.Children) {
			break
		}
		n = n.Children[i]
	}
	return n
}

func (n Node) index(step pcore.Value) int {
	switch v := n.Value.(type) {
	case pcore.Array:
		if i, ok := step.(pcore.Integer); ok {
			return int(i)
		}
	case *pcore.Hash:
		switch step.(type) {
		case pcore.String, pcore.Integer:
			for i, e := range v.Entries() {
				if e.Key == step {
					return i
				}
			}
		}
	}
	return -1
}

// mapping builds a Hash and the nodes that run parallel to it.
type mapping struct {
	hash  *pcore.Hash
	nodes []Node
	slots *pcore.Hash // key to index; made at the first repeated key
}

func newMapping(size int) mapping {
	return mapping{hash: pcore.NewHash(size), nodes: make([]Node, 0, size)}
}

// set keeps a repeated key in its first place with its last value, as Ruby does.
func (m *mapping) set(key pcore.Value, n Node) {
	m.hash.Set(key, n.Value)
	if m.hash.Len() > len(m.nodes) {
		if m.slots != nil {
			m.slots.Set(key, pcore.Integer(len(m.nodes)))
		}
		m.nodes = append(m.nodes, n)
		return
	}
	if m.slots == nil {
		m.slots = pcore.NewHash(len(m.nodes))
		for i, e := range m.hash.Entries() {
			m.slots.Set(e.Key, pcore.Integer(i))
		}
	}
	slot, _ := m.slots.Get(key)
	if i, ok := slot.(pcore.Integer); ok {
		m.nodes[i] = n
	}
}

func (m *mapping) node(at diag.Pos) Node { return Node{Value: m.hash, At: at, Children: m.nodes} }

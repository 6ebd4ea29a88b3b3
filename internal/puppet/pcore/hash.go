package pcore

import "iter"

// Entry is one key of a Hash with its value.
type Entry struct{ Key, Value Value }

// Hash is a map that keeps its order. Keys compare exactly, so case counts and
// 1 is not 1.0. A nil Hash reads as empty. Only its maker calls Set, before sharing it.
type Hash struct {
	entries []Entry
	index   *hashIndex // nil while a scan is quicker
	source  HashSource // nil once every entry is in place
}

// hashIndex gives the places of a Hash's first keys. Those after them are scanned.
type hashIndex struct {
	places  map[Value]int
	covered int
	// borrowed says that places is that of the Hash which this one is a clone of, and so must not be written.
	// A reduce that adds one key at each step would otherwise hash them all again each time.
	borrowed bool
}

const (
	scanLimit         = 8
	borrowedScanLimit = 64
)

// NewHash makes an empty Hash with room for size entries.
func NewHash(size int) *Hash { return &Hash{entries: make([]Entry, 0, size)} }

// HashSource supplies a lazy Hash. It reports its own failures to its owner.
type HashSource interface {
	// Get resolves one key.
	Get(key string) (Value, bool)
	// Keys lists, in order, each key that may resolve.
	Keys() []string
}

// NewLazyHash makes a Hash that resolves a key when it is read, and all of them
// when it is counted or iterated: $facts. It belongs to one goroutine.
func NewLazyHash(source HashSource) *Hash { return &Hash{source: source} }

// Lazy reports whether reading all of h would resolve keys that nothing has asked for.
func (h *Hash) Lazy() bool { return h != nil && h.source != nil }

// Entries returns the entries in order. The caller must not change them.
func (h *Hash) Entries() []Entry {
	if h == nil {
		return nil
	}
	if source := h.source; source != nil {
		var whole Hash
		for _, key := range source.Keys() {
			if v, ok := source.Get(key); ok {
				whole.Set(String(key), v)
			}
		}
		*h = whole
	}
	return h.entries
}

// Len counts the entries.
func (h *Hash) Len() int { return len(h.Entries()) }

// All yields each key and value in order.
func (h *Hash) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for _, e := range h.Entries() {
			if !yield(e.Key, e.Value) {
				return
			}
		}
	}
}

// Get returns the value of key, or Undef and false.
func (h *Hash) Get(key Value) (Value, bool) {
	if s, ok := key.(String); ok {
		return h.Field(string(s))
	}
	if h == nil {
		return Undef, false
	}
	return h.at(h.find(key))
}

// Field is Get for a String key.
func (h *Hash) Field(key string) (Value, bool) {
	switch {
	case h == nil:
	case h.source != nil:
		if v, ok := h.source.Get(key); ok {
			return v, true
		}
	default:
		return h.at(h.findString(String(key)))
	}
	return Undef, false
}

// Set gives key a value. A key that is already there keeps its place.
func (h *Hash) Set(key, value Value) {
	if i := h.find(key); i >= 0 {
		h.entries[i].Value = value
		return
	}
	h.entries = append(h.entries, Entry{key, value})
	switch index := h.index; {
	case index != nil && !index.borrowed:
		index.places[identity(key)] = index.covered
		index.covered++
	case index == nil && len(h.entries) > scanLimit, index != nil && len(h.entries)-index.covered > borrowedScanLimit:
		h.buildIndex()
	}
}

func (h *Hash) buildIndex() {
	h.index = &hashIndex{places: make(map[Value]int, cap(h.entries)), covered: len(h.entries)}
	for i, e := range h.entries {
		h.index.places[identity(e.Key)] = i
	}
}

// Clone makes a copy that the caller may Set.
func (h *Hash) Clone() *Hash {
	clone := NewHash(h.Len() + 1)
	clone.entries = append(clone.entries, h.Entries()...)
	if h != nil && h.index != nil {
		clone.index = &hashIndex{places: h.index.places, covered: h.index.covered, borrowed: true}
	}
	return clone
}

func (h *Hash) at(i int) (Value, bool) {
	if i < 0 {
		return Undef, false
	}
	return h.entries[i].Value, true
}

// lookUp gives the place of a key if the index has it, and else the place from which to scan.
func (x *hashIndex) lookUp(id Value) (place int, found bool) {
	if x == nil {
		return 0, false
	}
	// The lender of an index may have added to it since.
	if i, listed := x.places[id]; listed && i < x.covered {
		return i, true
	}
	return x.covered, false
}

func (h *Hash) findString(key String) int {
	i, found := h.index.lookUp(key)
	if found {
		return i
	}
	for ; i < len(h.entries); i++ {
		if s, ok := h.entries[i].Key.(String); ok && s == key {
			return i
		}
	}
	return -1
}

func (h *Hash) find(key Value) int {
	if s, ok := key.(String); ok {
		return h.findString(s)
	}
	id := identity(key)
	i, found := h.index.lookUp(id)
	if found {
		return i
	}
	for ; i < len(h.entries); i++ {
		if identity(h.entries[i].Key) == id {
			return i
		}
	}
	return -1
}

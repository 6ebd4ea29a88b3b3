package pcore

import "iter"

// Entry is one key of a Hash with its value.
type Entry struct{ Key, Value Value }

// Hash is a map that keeps its order. Keys compare exactly, so case counts and
// 1 is not 1.0. A nil Hash reads as empty. Only its maker calls Set, before sharing it.
type Hash struct {
	entries []Entry
	index   map[Value]int // nil while a scan is quicker
	source  HashSource    // nil once every entry is in place
}

const scanLimit = 8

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
	if h.index != nil {
		h.index[identity(key)] = len(h.entries) - 1
	} else if len(h.entries) > scanLimit {
		h.index = make(map[Value]int, cap(h.entries))
		for i, e := range h.entries {
			h.index[identity(e.Key)] = i
		}
	}
}

// Clone makes a copy that the caller may Set.
func (h *Hash) Clone() *Hash {
	clone := NewHash(h.Len() + 1)
	for _, e := range h.Entries() {
		clone.Set(e.Key, e.Value)
	}
	return clone
}

func (h *Hash) at(i int) (Value, bool) {
	if i < 0 {
		return Undef, false
	}
	return h.entries[i].Value, true
}

func (h *Hash) findString(key String) int {
	if h.index != nil {
		if i, ok := h.index[key]; ok {
			return i
		}
		return -1
	}
	for i := range h.entries {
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
	if h.index != nil {
		if i, ok := h.index[id]; ok {
			return i
		}
		return -1
	}
	for i := range h.entries {
		if identity(h.entries[i].Key) == id {
			return i
		}
	}
	return -1
}

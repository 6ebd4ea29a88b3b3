package ruby

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Hash is a mutable map that keeps its order. The zero Hash is empty. Its methods
// compare keys by eql?, and look at neither Frozen nor the defaults.
type Hash struct {
	Header
	Default     Value
	DefaultProc *Proc

	entries   []entry
	index     *keyIndex // nil while a scan is quicker
	deleted   int
	iterating int
	keywords  bool       // it was keywords when a ruby2_keywords method took it, and is so again after a splat
	identity  bool       // compare_by_identity
	source    HashSource // nil once every entry is in place
}

type entry struct {
	id         hashKey
	key, value Value
}

// hashKey is equal for keys that are eql?. The zero hashKey marks a deleted entry.
type hashKey struct {
	kind  byte
	text  string
	other Value
}

// Keyer is a library value, or an Object's Data, that is eql? by content.
type Keyer interface {
	// HashKey is the same for two values of one class exactly when they are eql?.
	HashKey() string
}

// HashSource supplies a lazy Hash whose keys are Strings.
type HashSource interface {
	// Get resolves one key. The Hash keeps the result.
	Get(key string) (Value, bool)
	// Keys lists, in order, each key that may resolve.
	Keys() []string
}

const (
	scanLimit   = 8
	maxKeyDepth = 100
)

// RubyClass implements Value.
func (*Hash) RubyClass() *Class { return HashClass }

// NewHash makes an empty Hash with room for size entries.
func NewHash(size int) *Hash { return &Hash{entries: make([]entry, 0, size)} }

// NewLazyHash makes a Hash that resolves a key when it is read, and all of them when it
// is counted, iterated or changed.
func NewLazyHash(source HashSource) *Hash { return &Hash{source: source} }

// Source returns the source of a Hash that is still lazy, or nil.
func (h *Hash) Source() HashSource { return h.source }

func (h *Hash) force() {
	if h.source == nil {
		return
	}
	var whole Hash
	for _, key := range h.source.Keys() {
		if v, ok := h.Field(key); ok {
			whole.Set(Str(key), v)
		}
	}
	h.entries, h.index, h.source = whole.entries, whole.index, nil
}

// Len counts the entries.
func (h *Hash) Len() int {
	h.force()
	return len(h.entries) - h.deleted
}

// Get returns the value of key.
func (h *Hash) Get(key Value) (Value, bool) { return h.get(h.keyOf(key)) }

// Field is Get for a String key.
func (h *Hash) Field(key string) (Value, bool) { return h.get(hashKey{kind: 's', text: key}) }

// Option is Get for a Symbol key, and nil if there is none. A nil Hash has no options.
func (h *Hash) Option(key string) Value {
	if h == nil {
		return nil
	}
	v, _ := h.get(hashKey{kind: ':', text: key})
	return v
}

func (h *Hash) get(id hashKey) (Value, bool) {
	if i := h.find(id); i >= 0 {
		return h.entries[i].value, true
	}
	if h.source != nil && id.kind == 's' {
		if v, ok := h.source.Get(id.text); ok {
			h.add(id, Str(id.text), v)
			return v, true
		}
	}
	return nil, false
}

// Set gives key a value. A key that is already there keeps its place; a new String key is
// copied and frozen. Adding a key inside All raises, as in Ruby.
func (h *Hash) Set(key, value Value) {
	h.force()
	id := h.keyOf(key)
	if i := h.find(id); i >= 0 {
		h.entries[i].value = value
		return
	}
	if h.iterating > 0 {
		panic(NewException(RuntimeError, "can't add a new key into hash during iteration"))
	}
	if s, ok := key.(*String); ok && !s.frozen && !h.identity && s.class == nil {
		copied := Str(s.Text())
		copied.Encoding, copied.frozen = s.Encoding, true
		key = copied
	}
	if h.deleted > scanLimit && h.deleted > len(h.entries)/2 {
		h.entries = slices.DeleteFunc(h.entries, func(e entry) bool { return e.id.kind == 0 })
		h.deleted, h.index = 0, nil
	}
	h.add(id, key, value)
}

func (h *Hash) add(id hashKey, key, value Value) {
	h.entries = append(h.entries, entry{id, key, value})
	if h.index != nil {
		h.index.set(id, len(h.entries)-1)
	}
}

// Delete removes key and returns the value that it had. It may be called inside All.
func (h *Hash) Delete(key Value) (Value, bool) {
	h.force()
	id := h.keyOf(key)
	i := h.find(id)
	if i < 0 {
		return nil, false
	}
	v := h.entries[i].value
	h.entries[i] = entry{}
	h.deleted++
	if h.index != nil {
		h.index.remove(id)
	}
	return v, true
}

// Clear removes every entry.
func (h *Hash) Clear() { h.entries, h.index, h.deleted, h.source = nil, nil, 0, nil }

// All yields each key and value in order.
func (h *Hash) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		h.force()
		h.iterating++
		defer func() { h.iterating-- }()
		for i := 0; i < len(h.entries); i++ {
			if e := &h.entries[i]; e.id.kind != 0 && !yield(e.key, e.value) {
				return
			}
		}
	}
}

// Clone copies the entries and the defaults, but not the Header.
func (h *Hash) Clone() *Hash {
	h.force()
	return &Hash{Default: h.Default, DefaultProc: h.DefaultProc, entries: slices.Clone(h.entries), deleted: h.deleted, identity: h.identity}
}

func (h *Hash) find(id hashKey) int {
	if h.index == nil {
		if len(h.entries) <= scanLimit {
			for i := range h.entries {
				if held := &h.entries[i].id; held.kind == id.kind && held.text == id.text && held.other == id.other {
					return i
				}
			}
			return -1
		}
		h.index = &keyIndex{}
		for i, e := range h.entries {
			if e.id.kind != 0 {
				h.index.set(e.id, i)
			}
		}
	}
	if i, ok := h.index.get(id); ok {
		return i
	}
	return -1
}

// A keyIndex finds the place of an entry. Most keys are Strings, for which Go has far quicker maps.
type keyIndex struct {
	strings map[string]int
	others  map[hashKey]int
}

func (x *keyIndex) get(id hashKey) (int, bool) {
	if id.kind == 's' {
		i, ok := x.strings[id.text]
		return i, ok
	}
	i, ok := x.others[id]
	return i, ok
}

func (x *keyIndex) set(id hashKey, i int) {
	if id.kind == 's' {
		put(&x.strings, id.text, i)
	} else {
		put(&x.others, id, i)
	}
}

func (x *keyIndex) remove(id hashKey) {
	if id.kind == 's' {
		delete(x.strings, id.text)
	} else {
		delete(x.others, id)
	}
}

// ComparesByIdentity is compare_by_identity?.
func (h *Hash) ComparesByIdentity() bool { return h.identity }

// Rehash works out each key again: from now on by identity alone, if that is asked for.
func (h *Hash) Rehash(byIdentity bool) {
	h.force()
	old := h.entries
	h.Clear()
	h.identity = h.identity || byIdentity
	for _, e := range old {
		if e.id.kind != 0 {
			h.Set(e.key, e.value)
		}
	}
}

func (h *Hash) keyOf(v Value) hashKey {
	if _, isSymbol := v.(Symbol); h.identity && !isSymbol {
		return hashKey{kind: 'v', other: v}
	}
	return keyOf(v)
}

func keyOf(v Value) hashKey {
	switch v := v.(type) {
	case *String:
		return hashKey{kind: 's', text: v.Text()}
	case Symbol:
		return hashKey{kind: ':', text: string(v)}
	case nil, Bool, Int, Float, *Class, *Proc:
		return hashKey{kind: 'v', other: v}
	}
	if o, ok := v.(*Object); ok && o.Data == nil && (o.class.owner == nil || !o.class.owner.Overrides(o, "hash")) {
		return hashKey{kind: 'v', other: v}
	}
	var w keyWriter
	w.write(v, 0)
	return hashKey{kind: 'c', text: w.String()}
}

// keyWriter spells out a key that is compared by content.
type keyWriter struct{ strings.Builder }

func (w *keyWriter) text(kind, text string) {
	w.WriteString(kind)
	w.WriteString(strconv.Itoa(len(text)))
	w.WriteByte(' ')
	w.WriteString(text)
}

func (w *keyWriter) write(v Value, depth int) {
	if depth > maxKeyDepth || w.Len() > MaxSize {
		panic(&Refusal{Construct: "a Hash key that contains itself or is too large", Limit: true})
	}
	if hasOwnHash(v) {
		fmt.Fprintf(w, "o%d,", directClass(v).owner.equivalenceOf(v))
		return
	}
	switch v := v.(type) {
	case *String:
		w.text("s", v.Text())
	case Symbol:
		w.text(":", string(v))
	case nil, Bool, Int, Float:
		fmt.Fprintf(w, "%T %v,", v, v)
	case *BigInt:
		w.text("b", v.N.Text(16))
	case *Range:
		fmt.Fprint(w, "r", v.Exclusive)
		w.write(v.Begin, depth+1)
		w.write(v.End, depth+1)
	case *Array:
		w.WriteByte('[')
		for _, item := range v.Items {
			w.write(item, depth+1)
		}
		w.WriteByte(']')
	case *Hash:
		var pairs []string
		for key, value := range v.All() {
			var pair keyWriter
			pair.write(key, depth+1)
			pair.write(value, depth+1)
			pairs = append(pairs, pair.String())
		}
		slices.Sort(pairs)
		w.text("{", strings.Join(pairs, ""))
	default:
		w.object(v)
	}
}

func (w *keyWriter) object(v Value) {
	keyer, _ := v.(Keyer)
	if o, ok := v.(*Object); ok {
		keyer, _ = o.Data.(Keyer)
	}
	switch {
	case keyer != nil:
		if ClassOf(v).Name == "" {
			fmt.Fprintf(w, "%p", ClassOf(v))
		}
		w.text(ClassOf(v).Name, keyer.HashKey())
	default:
		fmt.Fprintf(w, "%p,", v)
	}
}

// hasOwnHash reports whether Ruby code has said what v is as a key.
func hasOwnHash(v Value) bool {
	in := directClass(v).owner
	return in != nil && in.Overrides(v, "hash") && in.Overrides(v, "eql?")
}

// equivalences holds, by their hash, one value for each kind that eql? has told apart.
type equivalences struct {
	byHash map[hashKey][]equivalence
	count  int
}

type equivalence struct {
	example Value
	number  int
}

// equivalenceOf gives the same number to values that have the same hash and are eql?.
func (in *Interp) equivalenceOf(v Value) int {
	all, hash := Local[equivalences](in), keyOf(in.Send(v, "hash"))
	for _, known := range all.byHash[hash] {
		if known.example == v || Truthy(in.Send(v, "eql?", known.example)) {
			return known.number
		}
	}
	all.count++
	put(&all.byHash, hash, append(all.byHash[hash], equivalence{v, all.count}))
	return all.count
}

// Eql is a.eql?(b), the test that Hash keys and uniq use.
func Eql(a, b Value) bool { return keyOf(a) == keyOf(b) }

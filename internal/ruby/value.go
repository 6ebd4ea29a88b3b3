package ruby

import (
	"math/big"
	"slices"
	"unsafe"
)

// Value is any Ruby value. Ruby's nil is Go's nil. A library adds a kind of value by
// implementing this on a pointer type, usually one that embeds Header.
type Value interface {
	// RubyClass gives the built-in class. ClassOf also knows of subclasses, and of nil.
	RubyClass() *Class
}

// The immediate values.
type (
	// Bool is true or false.
	Bool bool
	// Int is an Integer that fits 64 bits.
	Int int64
	// Float is a Float.
	Float float64
	// Symbol is a Symbol.
	Symbol string
)

// The two booleans.
const (
	True  = Bool(true)
	False = Bool(false)
)

// BigInt is an Integer that does not fit an Int. It never changes.
type BigInt struct{ N *big.Int }

// NewInteger gives n as an Int if it fits, and else as a *BigInt that keeps n.
func NewInteger(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return &BigInt{n}
}

// Header is what a heap value has besides its content. The zero Header is ready to use.
type Header struct {
	class  *Class // a subclass or singleton class; nil for the built-in one
	ivars  *variables
	frozen bool
	// unshared says that no Text of a String is about. It is here because it fits in the padding.
	unshared bool
}

type headed interface{ header() *Header }

func (h *Header) header() *Header { return h }

// Freeze forbids further change.
func (h *Header) Freeze() { h.frozen = true }

// Frozen reports whether the value may no longer change.
func (h *Header) Frozen() bool { return h.frozen }

// SetClass makes a new value an instance of a subclass of its built-in class.
func (h *Header) SetClass(c *Class) { h.class = c }

// String is mutable text. Bytes that Text has given out are never overwritten, so it costs
// nothing and stays valid whatever happens to the String later.
type String struct {
	Header
	bytes []byte
	// Encoding names the encoding; "" is UTF-8.
	Encoding string
}

// Str makes a String.
// It allocates anyway, and has hundreds of callers, so inlining would only enlarge the program.
//
//go:noinline
func Str(text string) *String {
	s := &String{}
	s.Set(text)
	return s
}

// Text returns the content.
func (s *String) Text() string {
	s.share()
	return unsafe.String(unsafe.SliceData(s.bytes), len(s.bytes))
}

func (s *String) share() {
	if s.unshared { // a String that all interpreters read must not be written to
		s.unshared = false
	}
}

// Len counts the bytes.
func (s *String) Len() int { return len(s.bytes) }

// Byte returns byte i.
func (s *String) Byte(i int) byte { return s.bytes[i] }

// SetByte changes byte i. It copies the content only if Text has been called since it last did.
func (s *String) SetByte(i int, b byte) {
	if !s.unshared {
		s.bytes, s.unshared = slices.Clone(s.bytes), true
	}
	s.bytes[i] = b
}

// Set replaces the content. Like every Go-side change, it does not look at Frozen: see Interp.Modify.
func (s *String) Set(text string) {
	s.share()
	s.bytes = unsafe.Slice(unsafe.StringData(text), len(text))
}

// Append adds text in amortised constant time.
func (s *String) Append(text string) { s.bytes = append(s.bytes, text...) }

// Array is a mutable list.
type Array struct {
	Header
	Items []Value
}

// NewArray makes an Array that keeps items.
func NewArray(items ...Value) *Array { return &Array{Items: items} }

// Strs makes an Array of Strings.
func Strs(texts []string) *Array {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = Str(text)
	}
	return &Array{Items: items}
}

// Range is begin..end, or begin...end if Exclusive. A nil end is open. It never changes.
type Range struct {
	Begin, End Value
	Exclusive  bool
}

// Object is an instance of a class written in Ruby, or of a native one that keeps its state in Data.
type Object struct {
	Header
	Data any
}

// NewObject makes an instance of c without calling initialize.
func NewObject(c *Class, data any) *Object { return &Object{Header{class: c}, data} }

// Copier is a library value, or an Object's Data, that dup and clone must copy rather than share.
type Copier interface {
	// Copy returns a shallow copy: a Value with a zero Header, or new Data.
	Copy() any
}

// RubyClass implements Value.
func (b Bool) RubyClass() *Class {
	if b {
		return TrueClass
	}
	return FalseClass
}

// RubyClass implements Value.
func (Int) RubyClass() *Class { return IntegerClass }

// RubyClass implements Value.
func (*BigInt) RubyClass() *Class { return IntegerClass }

// RubyClass implements Value.
func (Float) RubyClass() *Class { return FloatClass }

// RubyClass implements Value.
func (Symbol) RubyClass() *Class { return SymbolClass }

// RubyClass implements Value.
func (*String) RubyClass() *Class { return StringClass }

// RubyClass implements Value.
func (*Array) RubyClass() *Class { return ArrayClass }

// RubyClass implements Value.
func (*Range) RubyClass() *Class { return RangeClass }

// RubyClass implements Value.
func (*Object) RubyClass() *Class { return ObjectClass }

// Truthy reports whether v passes a condition: all but nil and false do.
func Truthy(v Value) bool {
	if b, ok := v.(Bool); ok {
		return bool(b)
	}
	return v != nil
}

// ClassOf is v.class.
func ClassOf(v Value) *Class {
	c := directClass(v)
	for c.attached != nil {
		c = c.Super
	}
	return c
}

// directClass is ClassOf, but stops at a singleton class.
func directClass(v Value) *Class {
	if v == nil {
		return NilClass
	}
	if h, ok := v.(headed); ok && h.header().class != nil {
		return h.header().class
	}
	return v.RubyClass()
}

// IsFrozen is v.frozen?. A value with no Header always is.
func IsFrozen(v Value) bool {
	switch v := v.(type) {
	case headed:
		return v.header().frozen
	case *Class:
		return v.state != nil && v.state.frozen
	}
	return true
}

// variables is a small ordered table: instance variables, class variables or constants.
type variables struct {
	names  []string
	values []Value
}

// newVariables makes a table with room for the few that most objects have, in one allocation.
func newVariables() *variables {
	all := &struct {
		table  variables
		names  [3]string
		values [3]Value
	}{}
	all.table = variables{all.names[:0], all.values[:0]}
	return &all.table
}

func (t *variables) get(name string) (Value, bool) {
	if t != nil {
		for i, n := range t.names {
			if n == name {
				return t.values[i], true
			}
		}
	}
	return nil, false
}

func (t *variables) set(name string, v Value) {
	for i, n := range t.names {
		if n == name {
			t.values[i] = v
			return
		}
	}
	t.names, t.values = append(t.names, name), append(t.values, v)
}

func (t *variables) clone() variables {
	return variables{slices.Clone(t.names), slices.Clone(t.values)}
}

func (t *variables) remove(name string) {
	for i, n := range t.names {
		if n == name {
			t.names = append(t.names[:i:i], t.names[i+1:]...)
			t.values = append(t.values[:i:i], t.values[i+1:]...)
			return
		}
	}
}

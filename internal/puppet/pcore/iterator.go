package pcore

import (
	"cmp"
	"fmt"
	"iter"
	"math"
)

// MaxElements is the longest Array that an iteration may make. It is what stops a huge range.
const MaxElements = 10_000_000

// Iterator is a sequence that is worked out as it is read. Unlike Puppet's, it can be read again.
type Iterator struct {
	n       int64
	at      func(i int64) Value
	element func() Type
	pairs   bool
	counts  int   // 1 or -1 for a range of Integers, by its direction
	source  Value // the collection behind it, if any
	claimed int64 // the length that Puppet believes it has after a step, or 0
	links   int   // how many other Iterators stand between it and that
}

// Iterate returns the sequence of an Iterable value: elements, [key, value] pairs, characters or numbers.
func Iterate(v Value) (*Iterator, bool) {
	switch v := v.(type) {
	case *Iterator:
		return v, true
	case Array:
		return over(v, func() Type { return unionOf(v) }), true
	case *Hash:
		entries := v.Entries()
		return &Iterator{
			n:       int64(len(entries)),
			at:      func(i int64) Value { return Array{entries[i].Key, entries[i].Value} },
			element: func() Type { return pairOf(unionOf(v.Keys()), unionOf(v.Values())) },
			pairs:   true,
			source:  v,
		}, true
	case String:
		return over(v.Characters(), func() Type { return &basic{kind: kString, size: sizeOf(1)} }), true
	case Integer:
		if v == 0 {
			return Iterate(Array{})
		}
		return Iterate(between(kInteger, Integer(0), v-1))
	case *Alias:
		return Iterate(v.Resolved())
	case *basic:
		if v.kind == kEnum {
			return over(v.args, func() Type { return v }), true
		}
		if v.kind == kInteger && isIterable(v) {
			from, to := v.args[0].(Integer), v.args[1].(Integer)
			n := int64(min(uint64(to-from), math.MaxInt64-1)) + 1
			return &Iterator{n: n, at: func(i int64) Value { return from + Integer(i) }, element: func() Type { return v }, counts: 1}, true
		}
	}
	return nil, false
}

func isIterable(v Value) bool {
	switch v := v.(type) {
	case *Iterator, Array, *Hash, String:
		return true
	case Integer:
		return v >= 0
	case *Alias:
		return isIterable(v.Resolved())
	case *basic:
		return v.kind == kEnum || v.kind == kInteger && len(v.args) > 0 && inOrder(v.bounds())
	}
	return false
}

// NewIterator makes an Iterator[Any] over values.
func NewIterator(values Array) *Iterator { return over(values, func() Type { return AnyType }) }

func over(values Array, element func() Type) *Iterator {
	return &Iterator{n: int64(len(values)), at: func(i int64) Value { return values[i] }, element: element, source: values}
}

func unionOf(values Array) Type {
	if len(values) == 0 {
		return unitType
	}
	return Variant(mapSlice(values, InferDetailed)...)
}

// Characters lists each character. A byte that is not UTF-8 counts as one.
func (s String) Characters() Array {
	characters := make(Array, 0, len(s))
	start := 0
	for i := range s {
		if i > 0 {
			characters, start = append(characters, s[start:i]), i
		}
	}
	if s != "" {
		characters = append(characters, s[start:])
	}
	return characters
}

func (*Iterator) TypeName() string { return "Iterator" }

func (it *Iterator) String() string {
	return "Iterator[" + Generalize(it.element()).String() + "]-Value"
}

// Len counts the values.
func (it *Iterator) Len() int64 { return it.n }

// At returns a value by its place, counted from 0.
func (it *Iterator) At(i int64) Value { return it.at(i) }

// Pairs reports whether the values are a Hash's entries, which a lambda may take as key and value.
func (it *Iterator) Pairs() bool { return it.pairs }

// All yields each value, however many there are.
func (it *Iterator) All() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for i := int64(0); i < it.n && yield(it.at(i)); i++ {
			continue
		}
	}
}

// CheckLen returns an error if there are more than MaxElements values.
func (it *Iterator) CheckLen() error {
	if it.n > MaxElements {
		return fmt.Errorf("the range has %d elements, and the limit for an iteration is %d", it.n, MaxElements)
	}
	return nil
}

// Array lists the values, unless there are more than MaxElements.
func (it *Iterator) Array() (Array, error) {
	if err := it.CheckLen(); err != nil {
		return nil, err
	}
	values := make(Array, it.n)
	for i := range it.n {
		values[i] = it.at(i)
	}
	return values, nil
}

// Reverse gives the same values, last first.
func (it *Iterator) Reverse() *Iterator {
	return it.derive(it.n, -it.counts, func(i int64) Value { return it.at(it.n - 1 - i) })
}

// Step gives the first value and every nth after it.
func (it *Iterator) Step(n int64) *Iterator {
	if n == 1 || it.n == 0 {
		return it
	}
	reach := it.n - 1
	if over := reach % n; it.counts < 0 && over > 0 {
		// Puppet trims the wrong amount from a range that counts down, and may lose its last step.
		reach = max(0, reach-(n-over))
	}
	stepped := it.derive(reach/n+1, it.counts, func(i int64) Value { return it.at(i * n) })
	stepped.claimed = cmp.Or(it.claimed, it.n) / n
	if it.counts > 0 {
		stepped.element = func() Type { return between(kInteger, stepped.at(0), stepped.at(stepped.n-1)) }
	}
	return stepped
}

// SliceSize gives the length of the slices that Puppet cuts when it is asked for size.
// It counts a range of Integers one short, and rounds the count of steps down. Ruby cuts no slice longer than that.
func (it *Iterator) SliceSize(size int64) int64 {
	claimed := it.claimed
	if it.counts != 0 {
		claimed = it.n - 1
	}
	return min(size, cmp.Or(claimed, size))
}

func (it *Iterator) derive(n int64, counts int, at func(int64) Value) *Iterator {
	return &Iterator{n: n, at: at, element: it.element, counts: counts, source: it.source, links: it.links + 1}
}

// Package lib is Ruby's library for the interpreter in package ruby: String, Array, Hash and the other
// core classes, and the standard libraries that templates and plugins require.
//
// A class's methods are built when it is first used. Whatever reads a file, the clock, the environment or a
// source of randomness reports it to Interp.System, which also decides what may be changed or run.
package lib

import (
	"runtime/metrics"
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
)

// New makes an interpreter with the whole library.
func New() *ruby.Interp { return ruby.New() }

type (
	value  = ruby.Value
	call   = ruby.Call
	table  = ruby.Table
	interp = ruby.Interp
)

const (
	many = ruby.Many
	// itemSize is what an Array's item counts against the interpreter's memory budget.
	itemSize = 16
)

func str(s string) *ruby.String       { return ruby.Str(s) }
func list(items ...value) *ruby.Array { return ruby.NewArray(items...) }
func itself(c *call) value            { return c.Self }

func constant(v value) ruby.Native { return func(*call) value { return v } }

func frozen(s string) *ruby.String {
	v := str(s)
	v.Freeze()
	return v
}

// optional gives a String, or nil if there is none.
func optional(s string, ok bool) value {
	if !ok {
		return nil
	}
	return str(s)
}

// position gives an index, or nil for a negative one.
func position(i int) value {
	if i < 0 {
		return nil
	}
	return ruby.Int(i)
}

// ifChanged is the result of a method such as uniq!.
func ifChanged(c *call, changed bool) value {
	if !changed {
		return nil
	}
	return c.Self
}

func intOr(c *call, i, fallback int) int {
	if i >= len(c.Args) {
		return fallback
	}
	return c.Int(i)
}

func int32Or(c *call, i, fallback int) int {
	if i >= len(c.Args) {
		return fallback
	}
	return c.ToInt32(c.Args[i])
}

func textOr(c *call, i int, fallback string) string {
	if c.Arg(i) == nil {
		return fallback
	}
	return c.Text(i)
}

// count reads an argument that may not be negative.
func count(c *call, i int, complaint string) int {
	n := c.Int(i)
	if n < 0 {
		c.Raise(ruby.ArgumentError, "%s", complaint)
	}
	return n
}

func needArgs(c *call, least, most int) {
	switch n := len(c.Args); {
	case n >= least && n <= most:
	case least == most:
		c.Raise(ruby.ArgumentError, "wrong number of arguments (given %d, expected %d)", n, least)
	default:
		c.Raise(ruby.ArgumentError, "wrong number of arguments (given %d, expected %d..%d)", n, least, most)
	}
}

// options takes the trailing Hash of a call, and refuses any key that is not among the known ones.
func options(c *call, known string) *ruby.Hash {
	h := c.Options()
	if h != nil {
		for key := range h.All() {
			if !hasWord(known, c.ToS(key)) {
				c.Refuse("the option %s of %s", c.Inspect(key), c.Name)
			}
		}
	}
	return h
}

func hasWord(words, word string) bool { return ruby.HasWord(words, word) }

func flag(h *ruby.Hash, name string) bool { return ruby.Truthy(h.Option(name)) }

// reserve accounts for n things of the given size, without overflow.
func reserve(in *interp, n, size int) {
	if size > 0 && n > ruby.MaxSize/size {
		in.Grow(-1)
	}
	in.Grow(n * size)
}

// extend accounts for a value that gains some bytes.
func extend(in *interp, has, gains int) {
	if has+gains > ruby.MaxSize {
		in.Grow(-1)
	}
	in.Grow(gains)
}

// churned counts the bytes copied since the heap was last looked at.
type churned int

// churn accounts for a copy that usually replaces its original, as in text += line. Charging those to the budget would
// stop a long template, so they are instead held to the size of the heap.
func churn(in *interp, bytes int) {
	if bytes < 1<<10 {
		return
	}
	total := ruby.Local[churned](in)
	*total += churned(bytes)
	if *total < ruby.MaxSize {
		return
	}
	*total = 0
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() > ruby.MaxAllocated {
		in.Exceed("more than %d MB of values", ruby.MaxAllocated>>20)
	}
}

// joinCost accounts for a new value made of two others.
func joinCost(in *interp, left, right int) {
	extend(in, left, right)
	churn(in, left)
}

// copyOf copies items that are about to be a new Array.
func copyOf(in *interp, items []value) []value {
	churn(in, len(items)*itemSize)
	return slices.Clone(items)
}

// A buffer builds text within the interpreter's memory budget.
type buffer struct {
	strings.Builder
	in *interp
}

func (b *buffer) add(parts ...string) {
	for _, s := range parts {
		extend(b.in, b.Len(), len(s))
		b.WriteString(s)
	}
}

func class(name string, super *ruby.Class, includes ...*ruby.Class) *ruby.Class {
	return &ruby.Class{Name: name, Super: super, Includes: includes}
}

func module(name string) *ruby.Class { return &ruby.Class{Name: name, IsModule: true} }

// instance makes an object of the class that a class method was called on.
func instance(c *call, data any) *ruby.Object { return ruby.NewObject(c.Self.(*ruby.Class), data) }

// dataOf returns the native state of an object, if it is a T.
func dataOf[T any](v value) (T, bool) {
	if o, ok := v.(*ruby.Object); ok {
		t, ok := o.Data.(T)
		return t, ok
	}
	var zero T
	return zero, false
}

// state returns the native state of the receiver.
func state[T any](c *call) T {
	t, ok := dataOf[T](c.Self)
	if !ok {
		c.Raise(ruby.TypeError, "uninitialized %s", ruby.ClassOf(c.Self).Name)
	}
	return t
}

// hidden reads an instance variable that Ruby code cannot name, as it has no @.
func hidden(name string) ruby.Native {
	return func(c *call) value {
		v, _ := c.Ivar(c.Self, name)
		return v
	}
}

func setState(c *call, data any) value {
	c.Self.(*ruby.Object).Data = data
	return nil
}

// hashOf makes a Hash of keys and values in turn.
func hashOf(pairs ...value) *ruby.Hash {
	h := ruby.NewHash(len(pairs) / 2)
	for i := 0; i < len(pairs); i += 2 {
		h.Set(pairs[i], pairs[i+1])
	}
	return h
}

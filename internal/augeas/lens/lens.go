// Package lens turns text into a tree, and a changed tree back into text.
//
// A lens is built from primitives, which each take a piece of the text as a label, a value or mere
// formatting, by concatenation, union and repetition. Writing reads the old text again, and reuses its
// formatting for each node whose label it had.
package lens

import (
	"errors"
	"fmt"
	"slices"

	"example.com/pullet/internal/augeas/regular"
)

const (
	// maxDepth bounds how deep lenses nest while one text is read or written.
	maxDepth = 20_000
	// maxParts bounds one concatenation or union.
	maxParts = 10_000
)

type kind uint8

const (
	del kind = iota
	store
	value
	key
	label
	seq
	counter
	concat
	union
	subtree
	star
	maybe
	square
	recursion
)

// Pattern is a regular expression of the lens language.
type Pattern struct {
	*regular.Expr
	IgnoreCase bool
}

// Lens is one node of a lens. It belongs to the goroutine of its pool.
type Lens struct {
	kind    kind
	pool    *regular.Pool
	pattern Pattern // of del, store and key
	text    string  // the default of del, a constant, or the name of a counter
	parts   []*Lens

	// Whether it refers to a recursion, or gives the node that encloses it a label or a value.
	recursive, labels, values bool

	types types
}

// Del consumes formatting. For a new node it writes fallback.
func Del(pool *regular.Pool, pattern Pattern, fallback string) (*Lens, error) {
	if !pattern.Matches(fallback) {
		return nil, fmt.Errorf("the default %q of a del does not match its regular expression", fallback)
	}
	return &Lens{kind: del, pool: pool, pattern: pattern, text: fallback}, nil
}

// Store takes text as the node's value.
func Store(pool *regular.Pool, pattern Pattern) *Lens {
	return &Lens{kind: store, pool: pool, pattern: pattern, values: true}
}

// Key takes text as the node's label.
func Key(pool *regular.Pool, pattern Pattern) *Lens {
	return &Lens{kind: key, pool: pool, pattern: pattern, labels: true}
}

// Value gives the node a fixed value.
func Value(pool *regular.Pool, text string) *Lens {
	return &Lens{kind: value, pool: pool, text: text, values: true}
}

// Label gives the node a fixed label.
func Label(pool *regular.Pool, text string) *Lens {
	return &Lens{kind: label, pool: pool, text: text, labels: true}
}

// Seq labels the node with the next number of a counter.
func Seq(pool *regular.Pool, name string) *Lens {
	return &Lens{kind: seq, pool: pool, text: name, labels: true}
}

// Counter starts a counter again at 1.
func Counter(pool *regular.Pool, name string) *Lens {
	return &Lens{kind: counter, pool: pool, text: name}
}

// Recursion stands for a lens that contains itself. Close must be called before it is used.
func Recursion(pool *regular.Pool) *Lens { return &Lens{kind: recursion, pool: pool, recursive: true} }

// Close says what a Recursion stands for.
func (l *Lens) Close(body *Lens) {
	l.parts, l.labels, l.values = []*Lens{body}, body.labels, body.values
	// The lenses around its inner uses were built before it was known to give a label or a value.
	seen := map[*Lens]bool{}
	var update func(*Lens)
	update = func(outer *Lens) {
		if !outer.recursive || outer.kind == recursion || seen[outer] {
			return
		}
		seen[outer] = true
		for _, part := range outer.parts {
			update(part)
			outer.inherit(part)
		}
	}
	update(body)
}

// inherit notes what a part does. A subtree keeps the label and the value for its own node.
func (l *Lens) inherit(part *Lens) {
	l.recursive = l.recursive || part.recursive
	if l.kind != subtree {
		l.labels = l.labels || part.labels
		l.values = l.values || part.values
	}
}

func compose(k kind, parts ...*Lens) *Lens {
	l := &Lens{kind: k, pool: parts[0].pool, parts: parts}
	for _, part := range parts {
		l.inherit(part)
	}
	return l
}

// join composes two lenses, and takes in the parts of one that is of the same kind.
func join(k kind, a, b *Lens) (*Lens, error) {
	spread := func(l *Lens) []*Lens {
		if l.kind == k {
			return l.parts
		}
		return []*Lens{l}
	}
	parts := slices.Concat(spread(a), spread(b))
	if len(parts) > maxParts {
		return nil, fmt.Errorf("a lens has more than %d parts", maxParts)
	}
	return compose(k, parts...), nil
}

// Concat is a followed by b.
func Concat(a, b *Lens) (*Lens, error) {
	switch {
	case a.labels && b.labels:
		return nil, errors.New("a concatenation gives one node two labels")
	case a.values && b.values:
		return nil, errors.New("a concatenation gives one node two values")
	}
	return join(concat, a, b)
}

// Union is a or else b.
func Union(a, b *Lens) (*Lens, error) { return join(union, a, b) }

// Subtree makes a node of what l reads.
func Subtree(l *Lens) *Lens { return compose(subtree, l) }

// Star is l any number of times.
func Star(l *Lens) (*Lens, error) {
	if l.labels || l.values {
		return nil, errors.New("a repetition gives one node several labels or values")
	}
	return compose(star, l), nil
}

// Plus is l once or more.
func Plus(l *Lens) (*Lens, error) {
	more, err := Star(l)
	if err != nil {
		return nil, err
	}
	return Concat(l, more)
}

// Maybe is l or nothing.
func Maybe(l *Lens) *Lens { return compose(maybe, l) }

// Square is a concatenation whose two ends must be the same text, as the tags of an XML element are.
func Square(left, body, right *Lens) (*Lens, error) {
	if left.kind != key && left.kind != del || right.kind != del {
		return nil, errors.New("a square must start with a key or a del, and end with a del")
	}
	if left.kind == del && left.text != right.text {
		return nil, errors.New("the two ends of a square have different defaults")
	}
	whole, err := Concat(left, body)
	if err == nil {
		whole, err = Concat(whole, right)
	}
	if err != nil {
		return nil, err
	}
	return compose(square, whole), nil
}

// ends gives the first and last lens of a square.
func (l *Lens) ends() (left, right *Lens) {
	parts := l.parts[0].parts
	return parts[0], parts[len(parts)-1]
}

// Recursive reports whether the lens contains itself, or another that does.
func (l *Lens) Recursive() bool { return l.recursive }

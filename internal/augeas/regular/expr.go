// Package regular matches the regular expressions of lenses and paths.
//
// Lenses subtract one expression from another, and join hundreds into one, so a full automaton would be
// slow to build. Here an expression is its own state instead: after a byte, what is left to match is
// another expression, its derivative. Only the states that a text reaches are ever made, and each once.
package regular

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
)

// maxExprs bounds the memory of a Pool. No stock lens needs a tenth of it.
const maxExprs = 400_000

type operator uint8

const (
	opNothing operator = iota // matches no text at all
	opEmpty                   // matches the empty text
	opByte
	opConcat
	opUnion
	opStar
	opMinus
)

// Expr is a set of texts. Two that were built alike in one Pool are the same pointer.
type Expr struct {
	pool        *Pool
	id          int32
	op          operator
	nullable    bool
	first       byteSet // holds every byte that a match can start with
	left, right *Expr
	choices     []*Expr // of a union, sorted by id
	edges       []edge  // the derivatives that are known so far
}

// Purpose says how a pattern's $ is read.
type Purpose uint8

const (
	// Matching reads it as the end of the text.
	Matching Purpose = iota
	// Checking reads it as a character, as Augeas's search for ambiguity does. So nothing else can take over the end of a line.
	Checking
)

// Pool makes expressions, and holds them. It belongs to one goroutine.
type Pool struct {
	Purpose Purpose

	nothing, empty *Expr
	bytes          map[byteSet]*Expr
	compounds      map[compound]*Expr
	unions         map[string]*Expr
	count          int32
}

type compound struct {
	op          operator
	left, right int32
}

// NewPool makes an empty Pool.
func NewPool() *Pool {
	p := &Pool{bytes: map[byteSet]*Expr{}, compounds: map[compound]*Expr{}, unions: map[string]*Expr{}}
	p.nothing = p.add(&Expr{op: opNothing})
	p.empty = p.add(&Expr{op: opEmpty, nullable: true})
	return p
}

// Err reports that the pool is full. From then on new expressions match nothing, so no result can be trusted.
func (p *Pool) Err() error {
	if p.count >= maxExprs {
		return fmt.Errorf("the regular expressions need more than %d states", maxExprs)
	}
	return nil
}

func (p *Pool) add(e *Expr) *Expr {
	if p.count >= maxExprs {
		return p.nothing
	}
	e.pool, e.id = p, p.count
	p.count++
	return e
}

// Empty matches the empty text alone.
func (p *Pool) Empty() *Expr { return p.empty }

// Literal matches text alone.
func (p *Pool) Literal(text string) *Expr {
	e := p.empty
	for i := len(text) - 1; i >= 0; i-- {
		var set byteSet
		set.add(text[i])
		e = p.oneOf(set).Then(e)
	}
	return e
}

func (p *Pool) oneOf(set byteSet) *Expr {
	if set == (byteSet{}) {
		return p.nothing
	}
	e := p.bytes[set]
	if e == nil {
		e = p.add(&Expr{op: opByte, first: set})
		p.bytes[set] = e
	}
	return e
}

func (p *Pool) compound(op operator, left, right *Expr, nullable bool, first byteSet) *Expr {
	key := compound{op, left.id, right.id}
	e := p.compounds[key]
	if e == nil {
		e = p.add(&Expr{op: op, left: left, right: right, nullable: nullable, first: first})
		p.compounds[key] = e
	}
	return e
}

// Union matches what any of options does. It ignores order and repeats, which keeps the number of states finite.
func (p *Pool) Union(options ...*Expr) *Expr {
	choices := make([]*Expr, 0, 16)
	for _, option := range options {
		if option.op == opUnion {
			choices = append(choices, option.choices...)
		} else if option.op != opNothing {
			choices = append(choices, option)
		}
	}
	slices.SortFunc(choices, func(a, b *Expr) int { return cmp.Compare(a.id, b.id) })
	choices = slices.Compact(choices)
	switch len(choices) {
	case 0:
		return p.nothing
	case 1:
		return choices[0]
	}
	key := make([]byte, 0, 64)
	for _, choice := range choices {
		key = binary.LittleEndian.AppendUint32(key, uint32(choice.id))
	}
	if known := p.unions[string(key)]; known != nil {
		return known
	}
	e := &Expr{op: opUnion, choices: slices.Clone(choices)}
	for _, choice := range choices {
		e.nullable = e.nullable || choice.nullable
		e.first = e.first.union(choice.first)
	}
	e = p.add(e)
	p.unions[string(key)] = e
	return e
}

// Then matches e followed by next.
func (e *Expr) Then(next *Expr) *Expr {
	switch {
	case e.op == opNothing, next.op == opEmpty:
		return e
	case next.op == opNothing, e.op == opEmpty:
		return next
	}
	first := e.first
	if e.nullable {
		first = first.union(next.first)
	}
	return e.pool.compound(opConcat, e, next, e.nullable && next.nullable, first)
}

// Or matches e or other.
func (e *Expr) Or(other *Expr) *Expr { return e.pool.Union(e, other) }

// Star matches e any number of times.
func (e *Expr) Star() *Expr {
	switch e.op {
	case opNothing, opEmpty:
		return e.pool.empty
	case opStar:
		return e
	}
	return e.pool.compound(opStar, e, e, true, e.first)
}

// Plus matches e once or more.
func (e *Expr) Plus() *Expr { return e.Then(e.Star()) }

// Maybe matches e or the empty text.
func (e *Expr) Maybe() *Expr { return e.Or(e.pool.empty) }

// Minus matches what e does and other does not.
func (e *Expr) Minus(other *Expr) *Expr {
	switch {
	case e.op == opNothing, other.op == opNothing:
		return e
	case e == other, slices.Contains(other.choices, e):
		return e.pool.nothing
	}
	return e.pool.compound(opMinus, e, other, e.nullable && !other.nullable, e.first)
}

// Nullable reports whether e matches the empty text.
func (e *Expr) Nullable() bool { return e.nullable }

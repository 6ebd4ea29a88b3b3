package lens

import (
	"slices"

	"example.com/pullet/internal/augeas/regular"
)

// separator follows each label and each value when siblings are spelt as one text. No pattern matches it.
const separator = "\x00"

// Side is one of the things that a lens describes by a regular expression.
type Side int

const (
	// TextSide is the text that it reads. A recursive lens has none.
	TextSide Side = iota
	// NodesSide is the siblings that it makes, without their children.
	NodesSide
	// LabelSide is the label that it gives the enclosing node.
	LabelSide
	// ValueSide is the value that it gives the enclosing node.
	ValueSide
	sides
)

// types holds the expressions of a lens. Each is worked out when it is first needed.
type types struct {
	whole [sides]*regular.Expr
	known [sides]bool
	// For a concatenation, tails[side][i] matches its parts from i on.
	tails [NodesSide + 1][]*regular.Expr
}

// Type gives the expression for one side of the lens. It is nil if the lens gives no label, or no value.
func (l *Lens) Type(side Side) *regular.Expr {
	t := &l.types
	if !t.known[side] {
		t.known[side] = true
		if l.kind == recursion && side == NodesSide {
			t.whole[side] = l.anyOwnNodes() // what the lens finds if it meets itself on the way
		}
		t.whole[side] = l.findType(side)
	}
	return t.whole[side]
}

func (l *Lens) findType(side Side) *regular.Expr {
	switch {
	case side == LabelSide && !l.labels, side == ValueSide && !l.values:
		return nil
	case l.kind == subtree && side == NodesSide:
		end := l.pool.Literal(separator)
		labels, values := l.orEmpty(l.parts[0].Type(LabelSide)), l.orEmpty(l.parts[0].Type(ValueSide))
		return labels.Then(end.Then(values.Then(end)))
	case l.kind == square && side == TextSide:
		return l.squareText()
	}
	switch l.kind {
	case concat:
		return l.tails(side)[0]
	case union:
		// A branch that gives no label or value adds nothing, not even the empty one.
		var options []*regular.Expr
		for _, part := range l.parts {
			if option := part.Type(side); option != nil {
				options = append(options, option)
			}
		}
		return l.pool.Union(options...)
	case star:
		return l.orEmpty(l.parts[0].Type(side)).Star()
	case maybe:
		return l.orEmpty(l.parts[0].Type(side)).Maybe()
	case subtree, square, recursion:
		return l.parts[0].Type(side)
	}
	return l.primitiveType(side)
}

func (l *Lens) primitiveType(side Side) *regular.Expr {
	switch {
	case side == NodesSide:
		return l.pool.Empty()
	case l.pattern.Expr != nil:
		return l.pattern.Expr
	case side == TextSide:
		return l.pool.Empty()
	case l.kind == seq:
		digits, _ := l.pool.Parse("[0-9]+", false) // a full pool is reported when the lens has run
		return digits
	}
	return l.pool.Literal(l.text)
}

func (l *Lens) orEmpty(e *regular.Expr) *regular.Expr {
	if e == nil {
		return l.pool.Empty()
	}
	return e
}

func (l *Lens) tails(side Side) []*regular.Expr {
	cached := side <= NodesSide
	if cached && l.types.tails[side] != nil {
		return l.types.tails[side]
	}
	tails := make([]*regular.Expr, len(l.parts)+1)
	tails[len(l.parts)] = l.pool.Empty()
	for i, part := range slices.Backward(l.parts) {
		tails[i] = l.orEmpty(part.Type(side)).Then(tails[i+1])
	}
	if cached {
		l.types.tails[side] = tails
	}
	return tails
}

// squareText spells out each way to end a square, where there are few, as with quotes.
// Otherwise it allows any two ends, and they are compared after reading.
func (l *Lens) squareText() *regular.Expr {
	const mostEnds = 10
	whole := l.parts[0]
	left, _ := l.ends()
	words, few := left.pattern.Words(mostEnds)
	if !few || left.pattern.IgnoreCase {
		return whole.Type(TextSide)
	}
	body := compose(concat, whole.parts[1:len(whole.parts)-1]...).Type(TextSide)
	var options []*regular.Expr
	for _, word := range words {
		end := l.pool.Literal(word)
		options = append(options, end.Then(body.Then(end)))
	}
	return l.pool.Union(options...)
}

// anyOwnNodes matches any run of the nodes that a recursion makes at its own level. A lens that
// contains itself outside a subtree need not make a regular language, so this stands in for it.
func (l *Lens) anyOwnNodes() *regular.Expr {
	var options []*regular.Expr
	seen := map[*Lens]bool{}
	var visit func(*Lens)
	visit = func(part *Lens) {
		if seen[part] {
			return
		}
		seen[part] = true
		if part.kind == subtree {
			options = append(options, part.Type(NodesSide))
			return
		}
		for _, inner := range part.parts {
			visit(inner)
		}
	}
	visit(l)
	if l.mayMakeNoNodes(map[*Lens]bool{}) {
		return l.pool.Union(options...).Star()
	}
	return l.pool.Union(options...).Plus()
}

// mayMakeNoNodes remembers its answers in known. While one is sought it is no: a lens does not get to be empty by way of itself.
func (l *Lens) mayMakeNoNodes(known map[*Lens]bool) bool {
	if answer, ok := known[l]; ok {
		return answer
	}
	known[l] = false
	mayBeEmpty := func(part *Lens) bool { return part.mayMakeNoNodes(known) }
	switch l.kind {
	case subtree:
	case star, maybe:
		known[l] = true
	case union:
		known[l] = slices.ContainsFunc(l.parts, mayBeEmpty)
	default:
		known[l] = !slices.ContainsFunc(l.parts, func(part *Lens) bool { return !mayBeEmpty(part) })
	}
	return known[l]
}

package lens

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/pullet/internal/augeas/regular"
	"example.com/pullet/internal/augeas/tree"
)

// ParseError is a text that a lens cannot read. It never quotes the text, which may be secret.
type ParseError struct {
	Reason       string
	Offset       int
	Line, Column int // from 1
}

func (e *ParseError) Error() string {
	return fmt.Sprintf("%s at line %d, column %d", e.Reason, e.Line, e.Column)
}

const noMatch = "the text does not match the lens"

func parseError(text string, offset int, reason string) error {
	before := text[:offset]
	line, column := 1+strings.Count(before, "\n"), offset-strings.LastIndexByte(before, '\n')
	return &ParseError{Reason: reason, Offset: offset, Line: line, Column: column}
}

// skeleton is the formatting that one lens read: all that is not in the tree.
// It stops at a subtree, whose own skeleton is found by label, in a layout.
type skeleton struct {
	kind  kind
	text  string
	parts []skeleton
}

// layout holds the formatting of siblings. Those of one label are in the order of the text.
type layout map[string][]formatting

type formatting struct {
	skeleton skeleton
	children layout
}

func layoutKey(n *tree.Node) string {
	if n.Hidden {
		return separator
	}
	return n.Label
}

// piece says which part of the text a lens matched.
type piece struct {
	lens       *Lens
	start, end int
	// A recursive lens comes with its parts, as a list from the last. A regular one is divided when it is read.
	last, previous *piece
}

type reader struct {
	text     string
	counters map[string]int
	node     *tree.Node // the one that is being read
	layout   layout     // of its children
	// keepFormatting is set when the text is read in order to be written again.
	keepFormatting bool
}

// Get reads text into the nodes of a tree.
func (l *Lens) Get(text string) ([]*tree.Node, error) {
	r := &reader{text: text}
	_, err := r.readWhole(l)
	if err != nil {
		return nil, err
	}
	return r.node.Children, nil
}

func (r *reader) readWhole(l *Lens) (skeleton, error) {
	r.counters, r.node = map[string]int{}, &tree.Node{Hidden: true}
	whole, err := l.matchWhole(r.text)
	var s skeleton
	if err == nil {
		s, err = r.read(whole)
	}
	if full := l.pool.Err(); full != nil {
		return s, full
	}
	if err == nil && (!r.node.Hidden || r.node.Value != nil) {
		err = parseError(r.text, 0, "the lens reads a label or a value outside any node")
	}
	return s, err
}

func (l *Lens) matchWhole(text string) (piece, error) {
	if l.recursive {
		return l.matchRecursive(text)
	}
	longest, read := l.Type(TextSide).Scan(text)
	if longest != len(text) {
		return piece{}, parseError(text, read, noMatch)
	}
	return piece{lens: l, end: len(text)}, nil
}

func (r *reader) read(p piece) (skeleton, error) {
	l, text := p.lens, r.text[p.start:p.end]
	s := skeleton{kind: l.kind}
	switch l.kind {
	case del:
		s.text = text
	case store:
		r.node.Value = new(text)
	case value:
		r.node.Value = new(l.text)
	case key:
		r.node.Label, r.node.Hidden = text, false
	case label:
		r.node.Label, r.node.Hidden = l.text, false
	case seq:
		r.counters[l.text]++
		r.node.Label, r.node.Hidden = strconv.Itoa(r.counters[l.text]), false
	case counter:
		r.counters[l.text] = 0
	default:
		return r.readCompound(p)
	}
	return s, nil
}

func (r *reader) readCompound(p piece) (skeleton, error) {
	s := skeleton{kind: p.lens.kind}
	parts, err := r.divide(p, make([]piece, 0, 8))
	if err != nil {
		return s, err
	}
	switch p.lens.kind {
	case subtree:
		return s, r.readNode(parts[0])
	case union, recursion, maybe:
		if len(parts) == 0 {
			return s, nil
		}
		return r.read(parts[0]) // these leave no trace of their own
	case square:
		if err := r.compareEnds(p.lens, parts[0]); err != nil {
			return s, err
		}
	}
	for _, part := range parts {
		inner, err := r.read(part)
		if err != nil {
			return s, err
		}
		if r.keepFormatting {
			s.parts = append(s.parts, inner)
		}
	}
	return s, nil
}

func (r *reader) readNode(content piece) error {
	parent, siblings := r.node, r.layout
	node := &tree.Node{Hidden: true, Parent: parent}
	r.node, r.layout = node, nil
	s, err := r.read(content)
	parent.Children = append(parent.Children, node)
	if r.keepFormatting {
		if siblings == nil {
			siblings = layout{}
		}
		name := layoutKey(node)
		siblings[name] = append(siblings[name], formatting{s, r.layout})
	}
	r.node, r.layout = parent, siblings
	return err
}

func (r *reader) compareEnds(l *Lens, whole piece) error {
	parts, err := r.divide(whole, nil)
	if err != nil {
		return err
	}
	first, last := parts[0], parts[len(parts)-1]
	opening, closing := r.text[first.start:first.end], r.text[last.start:last.end]
	left, right := l.ends()
	ignoreCase := left.pattern.IgnoreCase || right.pattern.IgnoreCase
	if opening == closing || ignoreCase && strings.EqualFold(opening, closing) {
		return nil
	}
	return parseError(r.text, last.start, "what closes does not match what opened")
}

// divide appends what each part of a compound lens matched.
func (r *reader) divide(p piece, parts []piece) ([]piece, error) {
	l := p.lens
	if l.recursive {
		return p.appendParts(parts), nil
	}
	text := r.text[p.start:p.end]
	at := p.start
	take := func(part *Lens, length int) {
		parts = append(parts, piece{lens: part, start: at, end: at + length})
		at, text = at+length, text[length:]
	}
	switch l.kind {
	case concat:
		for i, part := range l.parts {
			take(part, l.cut(TextSide, i, text))
		}
	case star:
		for text != "" {
			length, read := l.parts[0].Type(TextSide).Scan(text)
			if length <= 0 {
				return nil, parseError(r.text, at+read, noMatch)
			}
			take(l.parts[0], length)
		}
	case union, maybe:
		for _, part := range l.parts {
			if part.Type(TextSide).Matches(text) {
				take(part, len(text))
				break
			}
		}
	default:
		take(l.parts[0], len(text))
	}
	return parts, nil
}

// cut gives the length that part i of a concatenation takes of a text that it and the later parts match.
func (l *Lens) cut(side Side, i int, text string) int {
	tails := l.tails(side)
	if tails[i+1] == l.pool.Empty() {
		return len(text)
	}
	return regular.Cut(text, l.parts[i].Type(side), tails[i+1])
}

package lens

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/augeas/tree"
)

// PutError is a tree that a lens cannot write. It never quotes a value, which may be secret.
type PutError struct {
	Node   *tree.Node // where the trouble is; nil for the top
	Reason string
}

func (e *PutError) Error() string { return e.Reason }

// level is a node whose content is being written.
type level struct {
	node     *tree.Node
	children []*tree.Node
	// spelling is the label and value of each child, as the NodesSide of a lens matches them.
	spelling string
	starts   []int // where in it each child is
	layout   layout
}

// span is a part of a level's spelling, which always holds whole nodes.
type span struct{ start, end int }

func newLevel(node *tree.Node, children []*tree.Node, old layout) *level {
	v := &level{node: node, children: children, layout: old, starts: make([]int, len(children))}
	var spelling strings.Builder
	for i, child := range children {
		v.starts[i] = spelling.Len()
		spelling.WriteString(child.Label + separator + child.Text() + separator)
	}
	v.spelling = spelling.String()
	return v
}

func (v *level) all() span { return span{0, len(v.spelling)} }

// childAt gives the child that is spelt at an offset.
func (v *level) childAt(offset int) *tree.Node {
	i, exact := slices.BinarySearch(v.starts, offset)
	if !exact {
		i--
	}
	return v.children[i]
}

// mismatch explains why a lens does not fit some nodes.
func (v *level) mismatch(l *Lens, s span) error {
	_, read := l.Type(NodesSide).Scan(v.spelling[s.start:s.end])
	if s.start+read == s.end {
		return &PutError{v.node, "the lens needs a node or a value that is missing"}
	}
	return &PutError{v.childAt(s.start + read), "the lens allows no node with this label and value at this place"}
}

type writer struct {
	out   strings.Builder
	depth int
}

// Put writes nodes as text, with the formatting of the old text. A text that cannot be read gives a *ParseError.
func (l *Lens) Put(nodes []*tree.Node, old string) (string, error) {
	r := &reader{text: old, keepFormatting: true}
	shape, err := r.readWhole(l)
	if err != nil || len(nodes) == 0 { // an empty tree is an empty text, whatever the lens
		return "", err
	}
	w := &writer{}
	top := newLevel(nil, nodes, r.layout)
	err = w.write(l, top, top.all(), &shape)
	if full := l.pool.Err(); full != nil {
		return "", full
	}
	return w.out.String(), err
}

// write puts some nodes of a level through a lens. With no skeleton, they are new and get the lens's defaults.
func (w *writer) write(l *Lens, v *level, s span, old *skeleton) error {
	w.depth++
	defer func() { w.depth-- }()
	if w.depth > maxDepth {
		return &PutError{v.node, fmt.Sprintf("lenses nest more than %d deep", maxDepth)}
	}
	switch l.kind {
	case del:
		if old == nil {
			w.out.WriteString(l.text)
		} else {
			w.out.WriteString(old.text)
		}
	case key:
		if v.node == nil || !l.pattern.Matches(v.node.Label) {
			return &PutError{v.node, "the lens does not allow this label"}
		}
		w.out.WriteString(v.node.Label)
	case store:
		return w.writeValue(l, v.node)
	case concat:
		return w.writeConcat(l, v, s, old, false)
	case square:
		left, _ := l.ends()
		return w.writeConcat(l.parts[0], v, s, old.part(0), left.kind == key)
	case union, maybe:
		return w.writeChoice(l, v, s, old)
	case star:
		return w.writeStar(l, v, s, old)
	case subtree:
		return w.writeNode(l, v, s)
	case recursion:
		l.Type(NodesSide) // the types of its parts can be worked out only from here
		return w.write(l.parts[0], v, s, old)
	}
	return nil
}

// part gives the skeleton of a part, if there is one.
func (s *skeleton) part(i int) *skeleton {
	if s == nil || i >= len(s.parts) {
		return nil
	}
	return &s.parts[i]
}

func (w *writer) writeValue(l *Lens, node *tree.Node) error {
	switch {
	case node == nil || node.Value == nil:
		return &PutError{node, "the lens needs a value here"}
	case !l.pattern.Matches(*node.Value):
		return &PutError{node, "the lens does not allow this value"}
	}
	w.out.WriteString(*node.Value)
	return nil
}

// writeConcat writes each part in turn. With closeWithLabel, the last is the node's label once more.
func (w *writer) writeConcat(l *Lens, v *level, s span, old *skeleton, closeWithLabel bool) error {
	if !l.Type(NodesSide).Matches(v.spelling[s.start:s.end]) {
		return v.mismatch(l, s)
	}
	for i, part := range l.parts {
		if closeWithLabel && i == len(l.parts)-1 {
			part = l.parts[0]
		}
		end := s.start + l.cut(NodesSide, i, v.spelling[s.start:s.end])
		if err := w.write(part, v, span{s.start, end}, old.part(i)); err != nil {
			return err
		}
		s.start = end
	}
	return nil
}

func (w *writer) writeChoice(l *Lens, v *level, s span, old *skeleton) error {
	for _, part := range l.parts {
		// With no nodes to go by, a part that stores a value is for a node that has one.
		lacksValue := s.start == s.end && part.values && (v.node == nil || v.node.Value == nil)
		if !lacksValue && part.Type(NodesSide).Matches(v.spelling[s.start:s.end]) {
			return w.write(part, v, s, part.keepIfFits(old))
		}
	}
	if l.kind == maybe {
		return nil
	}
	return v.mismatch(l, s)
}

func (w *writer) writeStar(l *Lens, v *level, s span, old *skeleton) error {
	part := l.parts[0]
	for i := 0; s.start < s.end; i++ {
		length, _ := part.Type(NodesSide).Scan(v.spelling[s.start:s.end])
		if length <= 0 {
			return v.mismatch(part, s)
		}
		if err := w.write(part, v, span{s.start, s.start + length}, old.part(i)); err != nil {
			return err
		}
		s.start += length
	}
	return nil
}

// writeNode writes a node with the formatting of the next old sibling that had its label.
func (w *writer) writeNode(l *Lens, v *level, s span) error {
	if s.start == s.end {
		return v.mismatch(l, s)
	}
	node, content := v.childAt(s.start), l.parts[0]
	var old *skeleton
	var children layout
	name := layoutKey(node)
	if namesakes := v.layout[name]; len(namesakes) > 0 {
		old, children = &namesakes[0].skeleton, namesakes[0].children
		v.layout[name] = namesakes[1:]
	}
	inner := newLevel(node, node.Children, children)
	return w.write(content, inner, inner.all(), content.keepIfFits(old))
}

func (l *Lens) keepIfFits(s *skeleton) *skeleton {
	if s != nil && l.fits(s, 0) {
		return s
	}
	return nil
}

// fits reports whether l could have read a skeleton, so that its formatting is valid for l.
// hops counts the recursions entered for this one skeleton: a lens can be a branch of itself.
func (l *Lens) fits(s *skeleton, hops int) bool {
	const mostHops = 4
	switch l.kind {
	case del:
		return s.kind == del && l.pattern.Matches(s.text)
	case union:
		return slices.ContainsFunc(l.parts, func(part *Lens) bool { return part.fits(s, hops) })
	case maybe:
		return s.kind == maybe || l.parts[0].fits(s, hops)
	case recursion:
		return hops < mostHops && l.parts[0].fits(s, hops+1)
	}
	if s.kind != l.kind {
		return false
	}
	switch l.kind {
	case concat, square:
		for i, part := range l.parts {
			if i >= len(s.parts) || !part.fits(&s.parts[i], 0) {
				return false
			}
		}
	case star:
		for i := range s.parts {
			if !l.parts[0].fits(&s.parts[i], 0) {
				return false
			}
		}
	}
	return true
}

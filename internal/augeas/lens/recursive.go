package lens

import (
	"cmp"
	"fmt"
	"slices"
)

// A recursive lens is a context-free grammar. Its tokens are its largest regular parts, each of which
// takes the longest text that it can, or none. The matcher follows every reading of the text at once,
// and keeps one for each offset that is reached.

// reading is one way to have read the text up to an offset.
type reading struct {
	offset int
	last   *piece    // the latest part of the innermost lens that is open
	outer  *openLens // that lens
}

// openLens remembers the reading from which a lens was entered.
type openLens struct{ entered reading }

// call is a recursion tried at an offset.
type call struct {
	lens   *Lens
	offset int
}

// outcome is what a call can match.
type outcome struct {
	readings []reading
	// reentered says that the call needed itself before it had read anything.
	running, reentered bool
}

type matcher struct {
	text     string
	outcomes map[call]*outcome
	furthest int // how far any token got
	depth    int
	tooDeep  bool
}

func (l *Lens) matchRecursive(text string) (piece, error) {
	m := &matcher{text: text, outcomes: map[call]*outcome{}}
	readings := m.advance(l, []reading{{}})
	switch {
	case m.tooDeep:
		return piece{}, parseError(text, m.furthest, fmt.Sprintf("lenses nest more than %d deep", maxDepth))
	case len(readings) == 0 || readings[0].offset != len(text):
		return piece{}, parseError(text, m.furthest, noMatch)
	}
	return *readings[0].last, nil
}

// advance extends readings by one lens. Both lists have the furthest reading first.
func (m *matcher) advance(l *Lens, from []reading) []reading {
	if len(from) == 0 || m.tooDeep {
		return nil
	}
	if !l.recursive {
		return m.token(l, from)
	}
	m.depth++
	defer func() { m.depth-- }()
	m.tooDeep = m.depth > maxDepth
	if l.kind == recursion {
		return m.recurse(l, from)
	}
	inside := make([]reading, len(from))
	for i, r := range from {
		inside[i] = reading{offset: r.offset, outer: &openLens{r}}
	}
	inside = m.advanceParts(l, inside)
	for i, r := range inside {
		inside[i] = r.outer.entered.extend(l, r.offset, r.last)
	}
	return inside
}

func (m *matcher) advanceParts(l *Lens, from []reading) (to []reading) {
	switch l.kind {
	case union:
		for _, part := range l.parts {
			to = append(to, m.advance(part, from)...)
		}
		return best(to)
	case maybe:
		return best(append(m.advance(l.parts[0], from), from...))
	case star:
		return m.repeat(l.parts[0], from)
	}
	for _, part := range l.parts {
		from = m.advance(part, from)
	}
	return from
}

// extend adds to a reading that a lens, with the given parts, matched up to end.
func (r reading) extend(l *Lens, end int, parts *piece) reading {
	return reading{end, &piece{lens: l, start: r.offset, end: end, last: parts, previous: r.last}, r.outer}
}

// best keeps the first reading for each offset. So an earlier lens takes as much as it can, and an earlier branch wins.
func best(readings []reading) []reading {
	slices.SortStableFunc(readings, func(a, b reading) int { return cmp.Compare(b.offset, a.offset) })
	return slices.CompactFunc(readings, func(a, b reading) bool { return a.offset == b.offset })
}

func (m *matcher) token(l *Lens, from []reading) (to []reading) {
	pattern := l.Type(TextSide)
	for _, r := range from {
		length, read := pattern.Scan(m.text[r.offset:])
		m.furthest = max(m.furthest, r.offset+read)
		if length > 0 {
			to = append(to, r.extend(l, r.offset+length, nil))
		}
		if pattern.Nullable() {
			to = append(to, r.extend(l, r.offset, nil))
		}
	}
	return best(to)
}

func (m *matcher) repeat(l *Lens, from []reading) (all []reading) {
	reached := map[int]bool{}
	for len(from) > 0 {
		for _, r := range from {
			reached[r.offset] = true
		}
		all = append(all, from...)
		from = slices.DeleteFunc(m.advance(l, from), func(r reading) bool { return reached[r.offset] })
	}
	return best(all)
}

func (m *matcher) recurse(l *Lens, from []reading) (to []reading) {
	for _, r := range from {
		for _, inner := range m.try(call{l, r.offset}) {
			to = append(to, r.extend(l, inner.offset, inner.last))
		}
	}
	return best(to)
}

// try matches a recursion at an offset, once. One that starts with itself first finds nothing there,
// and is run again on its own results until they stop growing.
func (m *matcher) try(c call) []reading {
	if known := m.outcomes[c]; known != nil {
		known.reentered = known.reentered || known.running
		return known.readings
	}
	o := &outcome{running: true}
	m.outcomes[c] = o
	for growing := true; growing; {
		before := len(o.readings)
		found := m.advance(c.lens.parts[0], []reading{{offset: c.offset}})
		o.readings = best(append(o.readings, found...))
		growing = o.reentered && len(o.readings) > before
	}
	o.running = false
	return o.readings
}

// appendParts adds the parts of a recursive lens's piece, in the order of the text.
func (p piece) appendParts(parts []piece) []piece {
	first := len(parts)
	for part := p.last; part != nil; part = part.previous {
		parts = append(parts, *part)
	}
	slices.Reverse(parts[first:])
	return parts
}

package parse

import (
	"math"
	"strings"
)

func (p *parser) startsHeredoc() bool {
	if !p.sees("<<") {
		return false
	}
	c := p.ahead(2)
	if c == '~' || c == '-' {
		c = p.ahead(3)
	}
	return isNameStart(c) || oneOf(c, "\"'`")
}

// heredoc parses a tag and, at once, its body on the lines below. The parser goes on after the
// tag, and steps over the body when it reaches the end of the line.
func (p *parser) heredoc() Node {
	at := p.at()
	p.pos += 2
	q := quoting{escapes: cooked, dedent: p.peek() == '~'}
	indented := q.dedent || p.peek() == '-'
	if indented {
		p.pos++
	}
	tag, quote := p.name(), p.peek()
	p.pos += len(tag)
	if tag == "" {
		var closed bool
		tag, _, closed = strings.Cut(p.text[p.pos+1:p.lineEnd(p.pos)], string(quote))
		if !closed {
			p.fail("unterminated here document identifier meets end of file")
		}
		p.pos += len(tag) + 2
		if quote == '\'' {
			q.escapes = verbatim
		}
	}
	nextLine := min(p.lineEnd(p.pos)+1, len(p.text))
	start, ok := p.bodies[nextLine]
	if !ok {
		start = nextLine
	}
	after := p.findTag(tag, start, indented, &q.end)

	resume := p.pos
	p.pos = start
	pieces := p.pieces(&q)
	if p.pos > q.end {
		p.fail("an interpolation runs past the end of the here document %s", tag)
	}
	p.pos = resume
	if p.bodies == nil {
		p.bodies = map[int]int{}
	}
	p.bodies[nextLine] = after
	dedent(pieces)
	if quote == '`' {
		return command(p.join(at, pieces))
	}
	return p.join(at, pieces)
}

// findTag sets end to the start of the line that holds only tag, and returns the start of the next.
func (p *parser) findTag(tag string, start int, indented bool, end *int) int {
	*end = start
	for line := range strings.Lines(p.text[start:]) {
		text := strings.TrimSuffix(line, "\n")
		if text == tag || indented && strings.TrimLeft(text, " \t") == tag {
			return *end + len(line)
		}
		*end += len(line)
	}
	p.fail("can't find string %q anywhere before EOF", tag)
	return 0
}

// dedent takes the least indentation off every line. A tab reaches the next multiple of eight.
func dedent(pieces []piece) {
	least := math.MaxInt
	for _, piece := range pieces {
		if piece.indent && !piece.blank {
			_, width := cutIndent(piece.text, math.MaxInt)
			least = min(least, width)
		}
	}
	for i := range pieces {
		if pieces[i].indent && least != math.MaxInt {
			pieces[i].text, _ = cutIndent(pieces[i].text, least)
		}
	}
}

// cutIndent removes up to most columns, and says how many that was.
func cutIndent(indent string, most int) (rest string, width int) {
	for ; indent != ""; indent = indent[1:] {
		next := width + 1
		if indent[0] == '\t' {
			next = (width/8 + 1) * 8
		}
		if next > most {
			break
		}
		width = next
	}
	return indent, width
}

package parse

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// escapes is what a backslash and #{} mean in a literal.
type escapes uint8

const (
	verbatim escapes = iota // nothing: <<'EOS'
	literal                 // only the delimiters and a backslash can be escaped
	cooked                  // as in double quotes
	pattern                 // interpolation, with escapes left to the regexp
)

// quoting describes one literal.
type quoting struct {
	opener, closer byte // opener is zero unless the two differ and so nest
	escapes        escapes
	words          bool // space ends the text, as in %w
	nested         int  // open brackets, carried from word to word
	end            int  // where a heredoc ends; it has no closer
	dedent         bool
}

// piece is a run of text, a line's indentation, or interpolated code.
type piece struct {
	text   string
	code   Node
	indent bool
	blank  bool // an indent that is all of its line
}

// pieces reads text up to its end, which it leaves.
func (p *parser) pieces(q *quoting) (pieces []piece) {
	var text []byte
	flush := func() {
		if len(text) > 0 {
			pieces, text = append(pieces, piece{text: string(text)}), text[:0]
		}
	}
	start, lineStart := p.pos, true
	for q.closer != 0 || p.pos < q.end {
		if p.pos >= len(p.text) {
			p.pos = start
			p.fail("unterminated string meets end of file")
		}
		if lineStart && q.dedent {
			flush()
			indent := p.rest()[:len(p.rest())-len(strings.TrimLeft(p.rest(), " \t"))]
			p.pos += len(indent)
			pieces, lineStart = append(pieces, piece{text: indent, indent: true, blank: p.peek() == '\n'}), false
			continue
		}
		c := p.peek()
		if c == q.closer && c != 0 && q.nested == 0 || q.words && (isBlank(c) || c == '\n') {
			break
		}
		switch {
		case c == '\n':
			text, lineStart = append(text, c), true
			p.newline()
		case c == '\\' && q.escapes != verbatim:
			lineStart = p.ahead(1) == '\n'
			text = p.backslash(text, q)
		case c == '#' && q.escapes >= cooked && p.startsInterpolation():
			flush()
			pieces = append(pieces, piece{code: p.interpolated()})
		default:
			if q.opener != 0 && c == q.opener {
				q.nested++
			} else if q.opener != 0 && c == q.closer {
				q.nested--
			}
			text = append(text, c)
			p.pos++
		}
	}
	flush()
	return pieces
}

func (p *parser) startsInterpolation() bool {
	c, next := p.ahead(1), p.ahead(2)
	return c == '{' || c == '@' && (isNameStart(next) || next == '@' && isNameStart(p.ahead(3))) ||
		c == '$' && (isNamePart(next) || oneOf(next, "~&!?$"))
}

func (p *parser) interpolated() Node {
	p.pos++
	if p.peek() != '{' {
		return p.sigilVariable()
	}
	p.pos++
	outer := p.enclose()
	n := p.statements()
	p.expect("}")
	p.context = outer
	return n
}

// backslash reads one escape in a literal, and appends what it stands for.
func (p *parser) backslash(text []byte, q *quoting) []byte {
	c := p.ahead(1)
	delimiter := c != 0 && (c == q.closer || c == q.opener)
	switch {
	case p.pos+1 >= len(p.text):
		p.fail("unterminated string meets end of file")
	case c == '\n':
		p.pos++
		p.newline()
		if q.words {
			return append(text, c)
		} else if q.escapes == literal {
			return append(text, '\\', c)
		}
		return text
	case q.escapes == cooked:
		return p.escape(text)
	}
	p.pos += 2
	if q.escapes == literal && (delimiter || c == '\\' || q.words && isBlank(c)) ||
		q.escapes == pattern && delimiter && !oneOf(c, "$*+.?^|)]}>([{<") {
		return append(text, c)
	}
	return append(text, '\\', c)
}

// escape reads an escape of a double-quoted string.
func (p *parser) escape(text []byte) []byte {
	p.pos++
	if p.pos >= len(p.text) {
		p.fail("invalid escape character syntax")
	}
	c := p.peek()
	if '0' <= c && c <= '7' {
		return append(text, byte(p.digits(8, 1, 3)))
	}
	p.pos++
	if i := strings.IndexByte("abefnrstv", c); i >= 0 {
		return append(text, "\a\b\x1b\f\n\r \t\v"[i])
	}
	switch {
	case c == 'x':
		return append(text, byte(p.digits(16, 1, 2)))
	case c == 'u' && p.peek() != '{':
		return p.appendRune(text, p.digits(16, 4, 4))
	case c == 'u':
		for p.pos++; !p.accept("}"); {
			text = p.appendRune(text, p.digits(16, 1, 6))
		}
		return text
	case c == 'c' || (c == 'C' || c == 'M') && p.peek() == '-':
		return append(text, p.modified(c))
	}
	return append(text, c)
}

// modified reads the rest of \cx, \C-x or \M-x.
func (p *parser) modified(kind byte) byte {
	defer p.unwind(p.nesting)
	p.deeper()
	if kind != 'c' {
		p.pos++
	}
	var c []byte
	if p.peek() == '\\' {
		c = p.escape(nil)
	} else if p.pos < len(p.text) {
		c = []byte{p.peek()}
		p.pos++
	}
	switch {
	case len(c) != 1:
		p.fail("invalid escape character syntax")
	case kind == 'M':
		return c[0] | 0x80
	case c[0] == '?':
		return 0x7f
	}
	return c[0] & 0x9f
}

func (p *parser) appendRune(text []byte, code int) []byte {
	if !utf8.ValidRune(rune(code)) {
		p.fail("invalid Unicode codepoint")
	}
	return utf8.AppendRune(text, rune(code))
}

func (p *parser) digits(base, least, most int) (value int) {
	for n := range most {
		digit, err := strconv.ParseUint(string(p.peek()), base, 8)
		if err != nil {
			if n < least {
				p.fail("invalid escape character syntax")
			}
			break
		}
		value = value*base + int(digit)
		p.pos++
	}
	return value
}

// join makes one string of pieces.
func (p *parser) join(at At, pieces []piece) Node {
	if len(pieces) == 1 && pieces[0].code == nil {
		return &Str{at, pieces[0].text, p.frozen}
	}
	var parts []Node
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.text)
		if piece.code != nil {
			parts = append(parts, &Str{At: at, Text: text.String()}, piece.code)
			text.Reset()
		}
	}
	last := &Str{at, text.String(), p.frozen}
	if parts == nil {
		return last
	}
	return &Interpolation{at, append(parts, last)}
}

// quoted parses from after an opening delimiter to after the closing one.
func (p *parser) quoted(q quoting) Node {
	n := p.join(p.at(), p.pieces(&q))
	p.pos++
	return n
}

// quotedPieces reads a string in single or double quotes.
func (p *parser) quotedPieces() []piece {
	q := quoting{closer: p.peek(), escapes: literal}
	p.pos++
	if q.closer == '"' {
		q.escapes = cooked
	}
	pieces := p.pieces(&q)
	p.pos++
	return pieces
}

func (p *parser) plainString() Node { return p.join(p.at(), p.quotedPieces()) }

func (p *parser) adjacentStrings() Node {
	at, pieces := p.at(), p.quotedPieces()
	for oneOf(p.space(), `"'`) {
		pieces = append(pieces, p.quotedPieces()...)
	}
	return p.join(at, pieces)
}

func (p *parser) regexp(q quoting) Node {
	n := &Regexp{At: p.at(), Source: p.quoted(q)}
	for ; 'a' <= p.peek() && p.peek() <= 'z'; p.pos++ {
		switch c := p.peek(); c {
		case 'i', 'x', 'm':
			n.Options |= 1 << strings.IndexByte("ixm", c)
		case 'o', 'u', 'n', 's', 'e':
		default:
			p.fail("unknown regexp option - %c", c)
		}
	}
	return n
}

// percent parses %w() and its kin.
func (p *parser) percent() Node {
	p.pos++
	kind := byte('Q')
	if isNameStart(p.peek()) {
		kind = p.peek()
		p.pos++
	}
	q := quoting{closer: p.peek(), escapes: cooked}
	if !oneOf(kind, "QqWwIirsx") || isNamePart(q.closer) || isSpace(q.closer) {
		p.fail("unknown type of %%string")
	}
	p.pos++
	if i := strings.IndexByte("([{<", q.closer); i >= 0 {
		q.opener, q.closer = q.closer, ")]}>"[i]
	}
	if oneOf(kind, "qwis") {
		q.escapes = literal
	}
	switch kind {
	case 'Q', 'q':
		return p.quoted(q)
	case 's':
		return symbolOf(p.quoted(q))
	case 'x':
		return command(p.quoted(q))
	case 'r':
		q.escapes = pattern
		return p.regexp(q)
	}
	q.words = true
	list := &Array{At: p.at()}
	for {
		switch c := p.peek(); {
		case c == '\n':
			p.newline()
		case isBlank(c):
			p.pos++
		case c == q.closer && q.nested == 0:
			p.pos++
			return list
		case kind == 'i' || kind == 'I':
			list.Items = append(list.Items, symbolOf(p.join(p.at(), p.pieces(&q))))
		default:
			list.Items = append(list.Items, p.join(p.at(), p.pieces(&q)))
		}
	}
}

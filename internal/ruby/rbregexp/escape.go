package rbregexp

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escape reads what follows a backslash outside brackets.
func (p *parser) escape() *node {
	if !p.more() {
		p.fail("too short escape sequence")
	}
	if set := p.classEscape(); set != nil {
		return &node{op: opSet, set: set}
	}
	start := p.pos
	switch c := p.next(); c {
	case 'A', 'z', 'Z', 'G':
		return raw(`\`+string(c), 0)
	case 'b', 'B':
		if !p.ascii {
			return raw(`\`+string(c), 0)
		}
		const w = `[0-9A-Z_a-z]`
		edge := `(?<=` + w + `)(?!` + w + `)|(?<!` + w + `)(?=` + w + `)`
		if c == 'B' {
			return raw(`(?!`+edge+`)`, 0)
		}
		return raw(`(?:`+edge+`)`, 0)
	case 'R':
		return raw(`(?>\r\n|[\n-\r\u0085\u2028\u2029])`, -1)
	case 'X':
		p.refuse(`\X`)
	case 'K':
		p.keeps = true
		return &node{op: opKeep}
	case 'k', 'g':
		if !p.at("<") && !p.at("'") {
			break
		}
		if c == 'k' {
			return p.reference(opBackref, p.name())
		}
		return p.reference(opCall, p.name())
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		p.pos = start
		digits := p.digits(10, 9)
		if n, _ := strconv.Atoi(digits); n <= 9 || n <= len(p.groups) {
			return p.reference(opBackref, digits)
		}
	}
	p.pos = start
	chars := p.charEscape()
	if len(chars) == 1 {
		return p.char(chars[0])
	}
	seq := &node{op: opSeq}
	for _, r := range chars {
		seq.subs = append(seq.subs, p.char(r))
	}
	return seq
}

// classEscape reads \d, \w, \s, \h, \p{...} or an opposite, after the backslash. It returns nil for anything else.
func (p *parser) classEscape() charSet {
	c := p.src[p.pos]
	negate := c >= 'A' && c <= 'Z'
	var set charSet
	if i := strings.IndexByte("dwshDWSH", c); i >= 0 {
		p.pos++
		set = property([...]string{"digit", "word", "space", "xdigit"}[i%4])
		if !p.unicode {
			set = onlyASCII(set)
		}
	} else if p.take("p{") || p.take("P{") {
		negate = negate != p.take("^")
		name, _, closed := strings.Cut(p.src[p.pos:], "}")
		set = property(name)
		if set == nil || !closed {
			p.fail("invalid character property name {" + name + "}")
		}
		p.pos += len(name) + 1
		if p.flags&IgnoreCase != 0 {
			set = folded(set)
		}
	} else {
		return nil
	}
	if negate {
		return complement(set)
	}
	return set
}

// charEscape reads an escape that stands for a character, or with \u{a b} for several.
func (p *parser) charEscape() []rune {
	if p.take("u") {
		return p.unicodeEscape()
	}
	b, ok := p.byteEscape()
	if !ok {
		return []rune{p.next()}
	}
	if b < utf8.RuneSelf {
		return []rune{rune(b)}
	}
	if p.flags&NoEncoding != 0 {
		return []rune{rawByte + rune(b)}
	}
	bytes := []byte{b}
	for !utf8.FullRune(bytes) && p.take(`\`) {
		b, _ = p.byteEscape()
		bytes = append(bytes, b)
	}
	r, n := utf8.DecodeRune(bytes)
	if n == 1 {
		p.fail("invalid multibyte escape")
	}
	return []rune{r}
}

func (p *parser) byteEscape() (byte, bool) {
	if !p.more() {
		p.fail("too short escape sequence")
	}
	if i := strings.IndexByte("tnrfvaeb", p.src[p.pos]); i >= 0 {
		p.pos++
		return "\t\n\r\f\v\a\x1b\b"[i], true
	}
	if p.take("x") {
		n, err := strconv.ParseUint(p.digits(16, 2), 16, 8)
		if err != nil {
			p.fail("invalid hex escape")
		}
		return byte(n), true
	}
	if digits := p.digits(8, 3); digits != "" {
		n, err := strconv.ParseUint(digits, 8, 8)
		if err != nil {
			p.fail("invalid escape code")
		}
		return byte(n), true
	}
	if p.take("c") || p.take("C-") {
		if !p.more() {
			p.fail("too short escape sequence")
		}
		return byte(p.next()) & 0x1f, true
	}
	return 0, false
}

func (p *parser) unicodeEscape() []rune {
	point := func(digits string) rune {
		n, _ := strconv.ParseUint(digits, 16, 32)
		if n > unicode.MaxRune || !utf8.ValidRune(rune(n)) {
			p.fail("invalid Unicode range")
		}
		return rune(n)
	}
	if !p.take("{") {
		digits := p.digits(16, 4)
		if len(digits) != 4 {
			p.fail("invalid Unicode escape")
		}
		return []rune{point(digits)}
	}
	var chars []rune
	for len(chars) == 0 || !p.take("}") {
		if p.take(" ") {
			continue
		}
		digits := p.digits(16, 7)
		if digits == "" {
			p.fail("invalid Unicode list")
		}
		chars = append(chars, point(digits))
	}
	return chars
}

// bracket reads a character class, after its opening bracket.
func (p *parser) bracket(fold bool) charSet {
	p.nest()
	defer func() { p.nesting-- }()
	negate := p.take("^")
	if p.at("]") && !strings.Contains(p.src[p.pos+1:], "]") {
		p.fail("empty char-class")
	}
	set := p.members(p.at("]"), fold)
	for p.take("&&") {
		set = intersection(set, p.members(false, fold))
	}
	p.pos++
	if negate {
		return complement(set)
	}
	return set
}

// members reads a class up to its closing bracket or an &&.
func (p *parser) members(leadingBracket, fold bool) charSet {
	var listed spans
	var sets []charSet
	for leadingBracket || !p.at("]") && !p.at("&&") {
		leadingBracket = false
		bracketed := p.at("[") && !p.at("[:")
		chars, set := p.member(fold)
		dash := p.at("-") && !p.at("-]") && !p.at("-&&")
		if set != nil {
			if dash && !bracketed {
				p.fail("unmatched range specifier in char-class")
			}
			sets = append(sets, set)
			continue
		}
		for _, r := range chars {
			listed = append(listed, span{r, r})
		}
		if !dash {
			continue
		}
		p.pos++
		if p.at("[") && !p.at("[:") {
			p.refuse("a range that ends in a nested class")
		}
		ends, set := p.member(fold)
		switch last := &listed[len(listed)-1]; {
		case set != nil:
			p.fail("char-class value at end of range")
		case ends[0] < last.lo:
			p.fail("empty range in char class")
		default:
			last.hi = ends[0]
			for _, r := range ends[1:] {
				listed = append(listed, span{r, r})
			}
		}
	}
	own := listed.set()
	if fold {
		own = folded(own)
	}
	return union(append(sets, own))
}

func (p *parser) member(fold bool) ([]rune, charSet) {
	if p.pos+1 >= len(p.src) {
		p.fail("premature end of char-class")
	}
	switch r := p.next(); r {
	case '\\':
		if set := p.classEscape(); set != nil {
			return nil, set
		}
		return p.charEscape(), nil
	case '[':
		if set := p.posixBracket(fold); set != nil {
			return nil, set
		}
		if end := strings.IndexByte(p.src[p.pos:], ']'); p.at(":") && end > 1 && p.src[p.pos+end-1] == ':' {
			p.fail("invalid POSIX bracket type")
		}
		return nil, p.bracket(fold)
	default:
		return []rune{r}, nil
	}
}

func (p *parser) posixBracket(fold bool) charSet {
	start := p.pos
	if p.take(":") {
		negate := p.take("^")
		for name := range strings.FieldsSeq("alnum alpha ascii blank cntrl digit graph lower print punct space upper xdigit word") {
			if !p.take(name + ":]") {
				continue
			}
			if name == "punct" {
				name = "xposixpunct"
			}
			set := property(name)
			if p.ascii {
				set = onlyASCII(set)
			}
			if fold {
				set = folded(set)
			}
			if negate {
				return complement(set)
			}
			return set
		}
	}
	p.pos = start
	return nil
}

package parse

import "strings"

func (p *parser) rest() string { return p.text[p.pos:] }

func (p *parser) peek() byte { return p.ahead(0) }

// ahead returns the byte n further on, or zero past the end.
func (p *parser) ahead(n int) byte {
	if p.pos+n < len(p.text) {
		return p.text[p.pos+n]
	}
	return 0
}

func (p *parser) sees(s string) bool { return strings.HasPrefix(p.rest(), s) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v' }
func isSpace(c byte) bool { return isBlank(c) || c == '\n' || c == 0 }

func isNameStart(c byte) bool { return 'a' <= c && c <= 'z' || isUpper(c) || c == '_' || c >= 0x80 }
func isNamePart(c byte) bool  { return isNameStart(c) || isDigit(c) }

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// newline steps over a line ending, and over the bodies of the heredocs that began on the line.
func (p *parser) newline() {
	p.pos++
	if end, ok := p.bodies[p.pos]; ok {
		p.pos = end
	}
}

// lineEnd is the offset of the next line ending from an offset, or of the end of the text.
func (p *parser) lineEnd(from int) int {
	if i := strings.IndexByte(p.text[from:], '\n'); i >= 0 {
		return from + i
	}
	return len(p.text)
}

// space skips blanks and a comment, but no line ending, and returns the next byte.
func (p *parser) space() byte {
	for {
		switch c := p.peek(); {
		case isBlank(c):
			p.pos++
		case c == '\\' && p.ahead(1) == '\n':
			p.pos++
			p.newline()
		case c == '#':
			p.pos = p.lineEnd(p.pos)
		case c == '=' && (p.pos == 0 || p.text[p.pos-1] == '\n') && p.sees("=begin") && isSpace(p.ahead(6)):
			end := strings.Index(p.rest(), "\n=end")
			if end < 0 {
				p.fail("embedded document meets end of file")
			}
			p.pos = p.lineEnd(p.pos + end + 1)
		default:
			return c
		}
	}
}

// blank is space that skips line endings too.
func (p *parser) blank() byte {
	for p.space() == '\n' {
		p.newline()
	}
	return p.peek()
}

// terminators skips the ends of statements, and reports whether there was one.
func (p *parser) terminators() bool {
	found := p.space() == '\n'
	for p.blank() == ';' {
		p.pos++
		found = true
	}
	return found
}

func (p *parser) spaceBefore() bool { return p.pos > 0 && isSpace(p.text[p.pos-1]) }

// accept takes punctuation that is next on this line.
func (p *parser) accept(s string) bool {
	p.space()
	if !p.sees(s) {
		return false
	}
	p.pos += len(s)
	return true
}

// expect takes punctuation on this or a later line.
func (p *parser) expect(s string) {
	p.blank()
	if !p.accept(s) {
		p.unexpected("'" + s + "'")
	}
}

// name returns the letters and digits that are next, without taking them.
func (p *parser) name() string {
	n := 0
	for isNamePart(p.ahead(n)) {
		n++
	}
	return p.text[p.pos : p.pos+n]
}

// word returns the identifier or keyword that is next, with its ? or !, without taking it.
func (p *parser) word() string {
	if !isNameStart(p.peek()) {
		return ""
	}
	n := len(p.name())
	if oneOf(p.ahead(n), "?!") && (p.ahead(n+1) != '=' || oneOf(p.ahead(n+2), "=~>")) {
		n++
	}
	return p.text[p.pos : p.pos+n]
}

// label returns the "name" of a name: that is next, without taking it.
func (p *parser) label() string {
	word := p.word()
	if n := len(word); n > 0 && p.ahead(n) == ':' && p.ahead(n+1) != ':' {
		return word
	}
	return ""
}

// keyword takes a word that is next on this line.
func (p *parser) keyword(word string) bool {
	if p.space() != word[0] || p.word() != word {
		return false
	}
	p.pos += len(word)
	return true
}

func (p *parser) expectKeyword(word string) {
	p.terminators()
	if !p.keyword(word) {
		p.unexpected("'" + word + "'")
	}
}

// closes reports whether a keyword ends a list of statements.
func closes(word string) bool {
	switch word {
	case "end", "else", "elsif", "when", "in", "rescue", "ensure":
		return true
	}
	return false
}

// continues reports whether a keyword can follow a complete expression.
func continues(word string) bool {
	switch word {
	case "if", "unless", "while", "until", "and", "or", "do", "then":
		return true
	}
	return closes(word)
}

// startsValue reports whether an expression starts next on this line, where one is optional.
func (p *parser) startsValue() bool {
	c := p.space()
	if isNameStart(c) {
		return !continues(p.word()) || p.label() != ""
	}
	if c == ':' {
		return !isSpace(p.ahead(1))
	}
	return isDigit(c) || oneOf(c, "\"'`@$[({-+*/%~") || c == '!' && p.ahead(1) != '=' || p.sees("<<") || p.sees("..")
}

// startsArgument reports whether the name just read is followed by arguments with no
// parentheses. An operator starts one if it has space before it and none after: puts -1.
func (p *parser) startsArgument() bool {
	c, next := p.space(), p.ahead(1)
	switch {
	case isNameStart(c):
		return p.startsValue()
	case oneOf(c, "\"'`@$"):
		return true
	case c == ':' && next != ':':
		return isNameStart(next) || oneOf(next, "\"'") || p.spaceBefore() && !isSpace(next) && !isDigit(next)
	case !p.spaceBefore():
		return false
	}
	switch c {
	case '[', '(', '~':
		return true
	case '!':
		return next != '=' && next != '~'
	case '*':
		if next == '*' {
			next = p.ahead(2)
		}
		return !isSpace(next) && next != '='
	case '-', '+', '/', '%':
		return !isSpace(next) && next != '='
	case '&':
		return !isSpace(next) && !oneOf(next, "=&.")
	case ':':
		return isNameStart(p.ahead(2))
	case '<':
		return p.startsHeredoc()
	case '?':
		return !isSpace(next) && (next == '\\' || isSpace(p.ahead(2)) || oneOf(p.ahead(2), ",)"))
	}
	return isDigit(c)
}

// operatorName takes an operator that names a method, or returns "".
func (p *parser) operatorName() string {
	for _, op := range [...]string{
		"[]=", "[]", "===", "==", "=~", "<=>", "<<", "<=", "<", ">>", ">=", ">", "!=", "!~", "!",
		"**", "*", "+@", "-@", "+", "-", "/", "%", "&", "|", "^", "~", "`",
	} {
		if p.sees(op) && (op != "[]=" || p.ahead(3) != '>') {
			p.pos += len(op)
			return op
		}
	}
	return ""
}

// methodName takes a name as def, alias or a symbol would write it: a setter's = is part of it.
func (p *parser) methodName() string {
	name := p.word()
	if name == "" {
		name = p.operatorName()
		if name == "" {
			p.unexpected("a method name")
		}
		return name
	}
	p.pos += len(name)
	if p.peek() == '=' && isNamePart(name[len(name)-1]) && (!oneOf(p.ahead(1), "=~>") || p.sees("==>")) {
		p.pos++
		name += "="
	}
	return name
}

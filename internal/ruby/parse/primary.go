package parse

import (
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

func (p *parser) primary() Node {
	c, next := p.blank(), p.ahead(1)
	at := p.at()
	switch {
	case isNameStart(c):
		word := p.word()
		if n := p.keywordExpression(word); n != nil {
			return n
		}
		return p.identifier(word)
	case isDigit(c), (c == '-' || c == '+') && isDigit(next):
		return p.number()
	case p.startsHeredoc():
		return p.heredoc()
	}
	switch c {
	case '"', '\'':
		return p.adjacentStrings()
	case '`':
		p.pos++
		return command(p.quoted(quoting{closer: c, escapes: cooked}))
	case '/':
		p.pos++
		return p.regexp(quoting{closer: c, escapes: pattern})
	case '%':
		return p.percent()
	case '@', '$':
		return p.sigilVariable()
	case ':':
		if next != ':' {
			return p.symbol()
		}
		p.pos += 2
		if name := p.name(); isUpper(p.peek()) {
			p.pos += len(name)
			return &Const{At: at, Name: name, Top: true}
		}
	case '?':
		return p.character()
	case '[':
		var call Call
		p.enclosedArguments(&call, "]")
		if call.BlockArg != nil {
			p.fail("block argument should not be given")
		}
		return &Array{at, call.Args}
	case '{':
		return p.hash()
	case '(':
		return p.parenthesised()
	case '-':
		if next == '>' {
			return p.lambda()
		}
	}
	p.unexpected("an expression")
	return nil
}

func (p *parser) parenthesised() Node {
	at := p.at()
	p.pos++
	outer := p.enclose()
	n := p.statements()
	p.expect(")")
	p.context = outer
	if _, ok := n.(*Targets); ok {
		return n
	}
	return &Seq{at, []Node{n}}
}

func command(text Node) Node {
	return &Call{At: At(text.Line()), Name: "`", Args: []Node{text}}
}

// sigilName takes the name of an instance, class or global variable.
func (p *parser) sigilName() string {
	start := p.pos
	global := p.peek() == '$'
	p.pos++
	if !global && p.peek() == '@' {
		p.pos++
	}
	switch c := p.peek(); {
	case isNameStart(c):
		p.pos += len(p.name())
	case global && isDigit(c):
		for isDigit(p.peek()) {
			p.pos++
		}
	case global && c == '-' && isNamePart(p.ahead(1)):
		p.pos += 2
	case global && oneOf(c, "~*$?!@/\\;,.=:<>\"&`'+"):
		p.pos++
	default:
		p.unexpected("the name of a variable")
	}
	return p.text[start:p.pos]
}

func (p *parser) sigilVariable() Node {
	at := p.at()
	switch name := p.sigilName(); {
	case name[0] == '$':
		return &Gvar{at, name}
	case name[1] == '@':
		return &Cvar{at, name}
	default:
		return &Ivar{at, name}
	}
}

func (p *parser) symbol() Node {
	p.pos++
	switch p.peek() {
	case '"', '\'':
		return symbolOf(p.plainString())
	case '@', '$':
		return &Sym{p.at(), p.sigilName()}
	}
	return &Sym{p.at(), p.methodName()}
}

func symbolOf(text Node) Node {
	if s, ok := text.(*Str); ok {
		return &Sym{s.At, s.Text}
	}
	return &Call{At: At(text.Line()), Recv: text, Name: "to_sym"}
}

// character parses ?a.
func (p *parser) character() Node {
	p.pos++
	n := &Str{At: p.at(), Frozen: p.frozen}
	switch {
	case isSpace(p.peek()):
		p.unexpected("a character")
	case p.peek() == '\\':
		n.Text = string(p.escape(nil))
	default:
		_, size := utf8.DecodeRuneInString(p.rest())
		n.Text = p.rest()[:size]
		p.pos += size
	}
	return n
}

// maxDigits keeps the conversion of a literal quick.
const maxDigits = 10_000

func (p *parser) number() Node {
	at, start := p.at(), p.pos
	if !isDigit(p.peek()) {
		p.pos++
	}
	digits := func() {
		for isDigit(p.peek()) || p.peek() == '_' && isDigit(p.ahead(1)) {
			p.pos++
		}
	}
	float := false
	if p.peek() == '0' && oneOf(p.ahead(1), "xXbBoO") {
		p.pos += len(p.name())
	} else {
		digits()
		if p.peek() == '.' && isDigit(p.ahead(1)) {
			p.pos++
			digits()
			float = true
		}
		if oneOf(p.peek(), "eE") && (isDigit(p.ahead(1)) || oneOf(p.ahead(1), "+-") && isDigit(p.ahead(2))) {
			p.pos += 2
			digits()
			float = true
		}
	}
	text := p.text[start:p.pos]
	if len(text) > maxDigits {
		p.fail("a number of more than %d digits", maxDigits)
	}
	if suffix := p.name(); suffix == "r" || suffix == "i" || suffix == "ri" {
		p.pos += len(suffix)
		return &Unsupported{at, "the rational or complex literal " + text + suffix}
	}
	if float {
		// Past the range of a Float, the result is an infinity, as in Ruby.
		f, _ := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
		return &Float{at, f}
	}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return &Int{At: at, Value: n}
	}
	n, ok := new(big.Int).SetString(text, 0)
	if !ok {
		p.fail("invalid number %s", text)
	}
	return &Int{At: at, Big: n}
}

package syntax

import (
	"math/big"
	"strconv"
	"strings"
)

// How tightly the operators bind. A selector binds more loosely than a comparison.
const (
	bindNone = iota
	bindOr
	bindAnd
	bindSelector
	bindOrder
	bindEqual
	bindShift
	bindSum
	bindProduct
	bindMatch
	bindIn
	bindUnary
	bindPostfix
)

var binding = [broken + 1]uint8{
	Or: bindOr, And: bindAnd, question: bindSelector,
	Less: bindOrder, LessEqual: bindOrder, Greater: bindOrder, GreaterEqual: bindOrder,
	Equal: bindEqual, NotEqual: bindEqual, ShiftLeft: bindShift, ShiftRight: bindShift,
	Plus: bindSum, Minus: bindSum, Times: bindProduct, Divide: bindProduct, Modulo: bindProduct,
	Match: bindMatch, NoMatch: bindMatch, In: bindIn,
	dot: bindPostfix, lbracket: bindPostfix, lparen: bindPostfix, lcollect: bindPostfix, llcollect: bindPostfix,
}

func (p *parser) expression() Node { return p.operand(bindNone) }

// operand parses an expression whose operators all bind more tightly than above.
func (p *parser) operand(above uint8) Node {
	depth := p.depth
	p.descend()
	x := p.operators(p.primary(), above)
	p.depth = depth
	return x
}

func (p *parser) operators(x Node, above uint8) Node {
	for binding[p.tok.kind] > above {
		p.descend()
		switch op := p.advance(); op.kind {
		case dot:
			x = p.method(x, op.Pos)
		case lbracket:
			x = p.access(x)
		case lparen:
			x = &Call{Pos: x.At(), Func: x, Args: p.list(rparen, p.assignment, p.hashEntry), Lambda: p.lambda()}
		case lcollect, llcollect:
			x = p.collector(x, op.kind == llcollect)
		case question:
			x = p.selector(x)
		default:
			x = &Binary{op.Pos, op.kind, x, p.operand(binding[op.kind])}
		}
	}
	return x
}

func (p *parser) primary() Node {
	t := p.tok
	switch t.kind {
	case variable:
		p.advance()
		return &Variable{t.Pos, t.text}
	case quoted, word, quoteStart, heredoc:
		return p.text()
	case name:
		p.advance()
		return &Name{t.Pos, t.text}
	case typeName:
		p.advance()
		return &TypeName{t.Pos, t.text}
	case number:
		return p.number()
	case boolean:
		p.advance()
		return &Boolean{t.Pos, t.text == "true"}
	case kwUndef:
		return &Undef{p.advance().Pos}
	case kwDefault:
		return &Default{p.advance().Pos}
	case regexp:
		p.advance()
		return &Regexp{t.Pos, t.text}
	case Not, Minus, Times:
		p.advance()
		return &Unary{t.Pos, t.kind, p.operand(bindUnary)}
	case lparen, lineParen:
		p.advance()
		x := p.assignment()
		p.expect(rparen)
		return &Paren{t.Pos, x}
	case lbracket, listStart:
		p.advance()
		return &Array{t.Pos, p.list(rbracket, p.hashEntry, p.hashEntry)}
	case lbrace:
		p.advance()
		return p.hash(t.Pos, nil)
	case kwIf, kwUnless:
		return p.conditional()
	case kwCase:
		return p.caseStatement()
	case kwType:
		if p.peek() == lparen {
			p.advance()
			return &Name{t.Pos, t.text}
		}
		return p.definition()
	case kwClass, kwDefine, kwNode, kwFunction:
		return p.definition()
	case kwAttr, kwPrivate:
		p.advance()
		p.invalid(t.Pos, "Use of reserved word: %s, must be quoted if intended to be a String value", t.text)
		return &Name{t.Pos, t.text}
	case renderText:
		p.advance()
		return &Text{t.Pos, t.text}
	case renderStart:
		return p.render()
	}
	p.unexpected("")
	return nil
}

func (p *parser) number() Node {
	t := p.advance()
	if hex := strings.ContainsAny(t.text, "xX"); !hex && strings.ContainsAny(t.text, ".eE") {
		f, err := strconv.ParseFloat(t.text, 64)
		if err != nil {
			p.fail(t.Pos, "The NUMBER token does not contain a valid number, %.200s", t.text)
		}
		return &Float{t.Pos, f}
	}
	i, err := strconv.ParseInt(t.text, 0, 64)
	if err != nil {
		huge, _ := new(big.Int).SetString(t.text[:min(len(t.text), 200)], 0)
		p.invalid(t.Pos, "A Literal Integer resulted in a value outside of Puppet Integer max range, got '%#+x'", huge)
	}
	return &Integer{t.Pos, i}
}

// text parses a string of any kind.
func (p *parser) text() Node {
	t := p.advance()
	switch t.kind {
	case heredoc:
		return &Heredoc{t.Pos, t.text, p.text()}
	case quoted, word:
		return &String{t.Pos, t.text}
	}
	n := &Interpolation{Pos: t.Pos}
	for {
		if t.text != "" {
			n.Parts = append(n.Parts, &String{t.Pos, t.text})
		}
		if t.kind == quoteEnd {
			return n
		}
		n.Parts = append(n.Parts, p.assignment())
		if p.tok.kind != quoteMiddle && p.tok.kind != quoteEnd {
			p.unexpected("")
		}
		t = p.advance()
	}
}

// list parses items up to end. Pairs of key => value that follow each other make one hash.
func (p *parser) list(end Token, item, value func() Node) []Node {
	var items []Node
	p.separated(end, func() { items = p.listItem(items, item, value) })
	return items
}

func (p *parser) listItem(items []Node, item, value func() Node) []Node {
	var x Node
	if p.atKeywordKey() && p.peek() == fatArrow {
		x = p.hashEntry()
	} else {
		x = item()
	}
	if p.tok.kind != fatArrow {
		return append(items, x)
	}
	entry := Entry{p.advance().Pos, x, value()}
	if len(items) > 0 {
		if hash, ok := items[len(items)-1].(*Hash); ok && hash.bare {
			hash.Entries = append(hash.Entries, entry)
			return items
		}
	}
	return append(items, &Hash{entry.Pos, []Entry{entry}, true})
}

// atKeywordKey reports whether "type" or "function" is here as a plain word.
func (p *parser) atKeywordKey() bool {
	if p.tok.kind != kwType && p.tok.kind != kwFunction {
		return false
	}
	next := p.peek()
	return next == fatArrow || next == comma || next == rbrace || next == rbracket || next == rparen
}

func (p *parser) hashEntry() Node {
	if p.atKeywordKey() {
		t := p.advance()
		return &String{t.Pos, t.text}
	}
	return p.assignment()
}

// hash parses what follows an opening brace. The first key may have been parsed already.
func (p *parser) hash(at Pos, key Node) *Hash {
	n := &Hash{Pos: at}
	p.separated(rbrace, func() {
		if key == nil {
			key = p.hashEntry()
		}
		n.Entries = append(n.Entries, Entry{p.expect(fatArrow).Pos, key, p.hashEntry()})
		key = nil
	})
	return n
}

func (p *parser) access(x Node) *Access {
	if p.tok.kind == rbracket {
		p.unexpected("")
	}
	return &Access{x.At(), x, p.list(rbracket, p.expression, p.hashEntry)}
}

func (p *parser) method(receiver Node, at Pos) Node {
	if p.tok.kind != name && p.tok.kind != kwType {
		p.unexpected("")
	}
	t := p.advance()
	n := &Call{Pos: at, Func: &Name{t.Pos, t.text}, Args: []Node{receiver}, Method: true}
	if p.tok.kind == lparen {
		n.Pos = p.advance().Pos
		var args []Node
		// Unlike a function call, this form takes no trailing comma.
		for more := p.tok.kind != rparen; more; more = p.accept(comma) {
			args = p.listItem(args, p.assignment, p.hashEntry)
		}
		p.expect(rparen)
		n.Args = append(n.Args, args...)
	}
	n.Lambda = p.lambda()
	return n
}

// lambda parses a lambda if one follows.
func (p *parser) lambda() *Lambda {
	if p.tok.kind != pipe {
		return nil
	}
	return &Lambda{p.advance().Pos, Signature{p.parameters(pipe), p.returnType()}, p.block()}
}

func (p *parser) selector(test Node) Node {
	n := &Selector{Pos: test.At(), Test: test}
	option := func() {
		key := p.expression()
		n.Options = append(n.Options, Entry{p.expect(fatArrow).Pos, key, p.expression()})
	}
	switch {
	case !p.accept(lbrace):
		option()
	case p.tok.kind == rbrace:
		p.unexpected("")
	default:
		p.separated(rbrace, option)
	}
	return n
}

func (p *parser) collector(of Node, exported bool) Node {
	n := &Collector{Pos: of.At(), Type: of, Exported: exported}
	end := rcollect
	if exported {
		end = rrcollect
	}
	if p.tok.kind != end {
		n.Query = p.expression()
	}
	p.expect(end)
	if p.accept(lbrace) {
		n.Attributes = p.attributes()
		p.closeAttributes()
	}
	return n
}

// render parses <%= ... %>, in which a brace opens either a hash or a block.
func (p *parser) render() Node {
	n := &Render{Pos: p.advance().Pos}
	if p.tok.kind != lbrace || p.peek() == rbrace {
		n.X = p.expression()
	} else if brace, first := p.advance(), p.hashEntry(); p.tok.kind == fatArrow {
		n.X = p.operators(p.hash(brace.Pos, first), bindNone)
	} else {
		n.X = &Block{brace.Pos, p.statements(first, rbrace)}
	}
	p.expect(renderEnd)
	return n
}

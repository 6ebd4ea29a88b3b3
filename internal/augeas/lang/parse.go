package lang

import (
	"strings"

	"example.com/pullet/internal/augeas/tree"
)

// maxNesting bounds brackets, and the lets within one declaration.
const maxNesting = 500

type form uint8

const (
	stringForm form = iota
	regexpForm
	nameForm
	unitForm
	treeForm
	subtreeForm  // [ left ]
	repeatForm   // left followed by the operator in text
	binaryForm   // left and right, around the operator in text
	applyForm    // left called with right
	letForm      // let text = left in right
	functionForm // from the parameter in text, whose type is right.text, to left
)

// term is an expression of the lens language.
type term struct {
	form        form
	offset      int
	text        string
	left, right *term
	nodes       []*tree.Node
}

// declaration is a let at the top of a module. It is parsed and evaluated when it is first needed.
type declaration struct {
	name      string
	recursive bool
	body      extent // from after the name

	evaluating bool
	value      value
	err        error
}

// extent is a part of a module that has not been parsed.
type extent struct{ start, end int }

// pendingTest is a test that has not been parsed.
type pendingTest struct {
	extent
	visible int // how many declarations come before it
}

// test is "test LENS get INPUT = WANT", or "test LENS put INPUT after EDIT = WANT".
type test struct {
	lens, input, edit *term
	want              *term // nil for = ? and = *
	mustFail          bool
}

// module is one .aug file.
type module struct {
	*source
	name         string
	autoload     string // the name of the transform that it offers, or ""
	declarations []declaration
	tests        []pendingTest
}

type parser struct {
	scanner
	depth int
}

// parse finds the declarations and tests of a module. That is much cheaper than parsing them, and few are ever used.
func parse(path, text string) (*module, error) {
	m := &module{source: &source{path, strings.TrimPrefix(text, "\ufeff")}}
	p := m.parserAt(0)
	p.expect("module")
	m.name = p.word(moduleToken, "the module's name")
	p.expect("=")
	if p.take("autoload") {
		m.autoload = p.word(nameToken, "a name")
	}
	for p.token.kind != endToken {
		if p.take("test") {
			m.tests = append(m.tests, pendingTest{p.skip(), len(m.declarations)})
			continue
		}
		p.expect("let")
		d := declaration{name: p.word(nameToken, "a name")}
		if d.name == "rec" && p.token.kind == nameToken {
			d.name, d.recursive = p.word(nameToken, "a name"), true
		}
		d.body = p.skip()
		m.declarations = append(m.declarations, d)
	}
	return m, p.err
}

// skip goes to the next declaration or test. A let where an expression must start is a local one.
func (p *parser) skip() extent {
	start, beforeExpression := p.token.offset, false
	for p.token.kind != endToken && !p.at("test") && (!p.at("let") || beforeExpression) {
		beforeExpression = p.at("=") || p.at("in") || p.at("(") || p.at("[") || p.at("after") || p.at("get")
		p.advance()
	}
	return extent{start, p.token.offset}
}

func (m *module) parserAt(offset int) *parser {
	p := &parser{scanner: scanner{source: m.source, offset: offset}}
	p.advance()
	return p
}

// parseExtent parses, by a rule, what skip passed over.
func parseExtent[T any](m *module, e extent, rule func(*parser) T) (T, error) {
	p := m.parserAt(e.start)
	result := rule(p)
	if p.token.offset != e.end {
		p.unexpected("an operator, or the next declaration")
	}
	return result, p.err
}

func (p *parser) at(symbol string) bool { return p.token.kind == symbolToken && p.token.text == symbol }

func (p *parser) take(symbol string) bool {
	found := p.at(symbol)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(symbol string) {
	if !p.take(symbol) {
		p.unexpected("'" + symbol + "'")
	}
}

func (p *parser) unexpected(wanted string) {
	if p.token.kind == endToken {
		p.fail("expected %s, found the end of the file", wanted)
	} else {
		p.fail("expected %s, found %.40q", wanted, p.token.text)
	}
}

func (p *parser) word(kind tokenKind, wanted string) string {
	if p.token.kind != kind {
		p.unexpected(wanted)
	}
	text := p.token.text
	p.advance()
	return text
}

// nest counts one level more until the function that it returns is called.
func (p *parser) nest() (leave func()) {
	p.depth++
	if p.depth > maxNesting {
		p.fail("nested more than %d deep", maxNesting)
	}
	return func() { p.depth-- }
}

func (p *parser) test() test {
	t := test{lens: p.atom()}
	if p.take("put") {
		t.input = p.atom()
		p.expect("after")
		t.edit = p.expression()
	} else {
		p.expect("get")
		t.input = p.expression()
	}
	p.expect("=")
	t.mustFail = p.take("*")
	if !t.mustFail && !p.take("?") {
		t.want = p.expression()
	}
	return t
}

// definition reads what follows the name in a let: any parameters, "=" and the body.
func (p *parser) definition() *term {
	defer p.nest()()
	offset := p.token.offset
	if !p.take("(") {
		p.expect("=")
		return p.expression()
	}
	function := &term{form: functionForm, offset: offset}
	if p.at("get") || p.at("put") {
		p.token.kind = nameToken
	}
	function.text = p.word(nameToken, "a parameter's name")
	p.expect(":")
	function.right = &term{text: p.typeName()}
	p.expect(")")
	function.left = p.definition()
	return function
}

// typeName reads a type. All types of functions go by one name.
func (p *parser) typeName() string {
	defer p.nest()()
	name := p.token.text
	switch {
	case p.take("("):
		name = p.typeName()
		p.expect(")")
	case p.take("string"), p.take("regexp"), p.take("lens"):
	default:
		p.unexpected("a type")
	}
	if p.take("->") {
		p.typeName()
		return functionType
	}
	return name
}

func (p *parser) expression() *term {
	defer p.nest()()
	offset := p.token.offset
	if !p.take("let") {
		return p.operation(0)
	}
	let := &term{form: letForm, offset: offset}
	let.text = p.word(nameToken, "a name")
	let.left = p.definition()
	p.expect("in")
	let.right = p.expression()
	return let
}

// operators are the binary ones, from the loosest to the tightest. All group to the left.
const operators = ";|-."

func (p *parser) operation(level int) *term {
	if level == len(operators) {
		return p.application()
	}
	operator := operators[level : level+1]
	left := p.operation(level + 1)
	for p.at(operator) {
		offset := p.token.offset
		p.advance()
		left = &term{form: binaryForm, offset: offset, text: operator, left: left, right: p.operation(level + 1)}
	}
	return left
}

func (p *parser) application() *term {
	if p.at("{") {
		return &term{form: treeForm, offset: p.token.offset, nodes: p.nodes()}
	}
	left := p.repetition()
	for p.atAtom() {
		left = &term{form: applyForm, offset: left.offset, left: left, right: p.repetition()}
	}
	return left
}

func (p *parser) repetition() *term {
	operand := p.atom()
	if p.at("*") || p.at("+") || p.at("?") {
		operand = &term{form: repeatForm, offset: p.token.offset, text: p.token.text, left: operand}
		p.advance()
	}
	return operand
}

func (p *parser) atAtom() bool {
	if p.token.kind == symbolToken {
		return p.at("(") || p.at("[") || p.at("get") || p.at("put")
	}
	return p.token.kind != endToken
}

func (p *parser) atom() *term {
	t := &term{offset: p.token.offset, text: p.token.text}
	switch {
	case p.take("["):
		t.form, t.left = subtreeForm, p.expression()
		p.expect("]")
		return t
	case p.take("("):
		t.form = unitForm
		if !p.at(")") {
			t = p.expression()
		}
		p.expect(")")
		return t
	case p.token.kind == stringToken:
		t.form = stringForm
	case p.token.kind == regexpToken:
		t.form = regexpForm
	case p.token.kind == nameToken, p.at("get"), p.at("put"):
		t.form = nameForm
	default:
		p.unexpected("an expression")
	}
	p.advance()
	return t
}

// nodes reads a tree, as tests write it: { "label" = "value" { "child" } }.
func (p *parser) nodes() (nodes []*tree.Node) {
	defer p.nest()()
	for p.take("{") {
		n := &tree.Node{Hidden: p.token.kind != stringToken}
		if !n.Hidden {
			n.Label = unescape(p.word(stringToken, "a label"), '"')
		}
		if p.take("=") {
			n.Value = new(unescape(p.word(stringToken, "a value"), '"'))
		}
		n.Adopt(p.nodes())
		p.expect("}")
		nodes = append(nodes, n)
	}
	return nodes
}

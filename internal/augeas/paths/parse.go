// Package paths evaluates Augeas's path expressions, and edits a tree by them.
//
// The language looks like XPath, with two differences to bear in mind. A name may hold almost any
// character, spaces included. And a predicate filters all that its step found, not the children of
// each parent apart: */alias[1] is one node.
package paths

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	maxNesting = 200
	maxLength  = 64 << 10
	spaces     = " \t\n\r\v\f"
	// nameEnders end a name, unless a backslash comes before them.
	nameEnders = "[]|/=()!,"
)

// SyntaxError is an expression that is malformed, or that mixes kinds of values wrongly.
type SyntaxError struct {
	Path, Reason string
	Offset       int
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid path expression: %s at character %d of %s", e.Reason, e.Offset+1, e.Path)
}

// expr is a node of a parsed expression. Its kind is known before anything is evaluated.
type expr struct {
	kind     kind
	operator string // an operator, a function's name, or one of the constants below
	operands []*expr
	constant Value
	filters  []*expr // of a location, applied to its start
	steps    []step
}

const (
	opConstant = "constant"
	opRoot     = "root"
	opContext  = "context"
	opLocation = "location" // steps from the nodes of the only operand
)

type step struct {
	axis       string
	name       string
	anyName    bool
	predicates []*expr
}

// parser keeps its first error, and then sees the end of the text, so that every loop stops.
type parser struct {
	text, rest string
	env        *Env
	depth      int
	err        error
}

func (env *Env) parse(text string) (*expr, error) {
	if len(text) > maxLength {
		return nil, &SyntaxError{Path: text[:40] + "...", Reason: "longer than 64 kB", Offset: maxLength}
	}
	p := &parser{text: text, rest: text, env: env}
	e := p.expression()
	p.skipSpaces()
	if p.rest != "" {
		p.fail("unexpected text")
	}
	return e, p.err
}

func (p *parser) fail(reason string) *expr {
	if p.err == nil {
		p.err = &SyntaxError{Path: p.text, Reason: reason, Offset: len(p.text) - len(p.rest)}
	}
	p.rest = ""
	return &expr{operator: opConstant}
}

func (p *parser) skipSpaces() { p.rest = strings.TrimLeft(p.rest, spaces) }

// take consumes whichever of tokens comes next, and returns it, or "".
func (p *parser) take(tokens ...string) string {
	p.skipSpaces()
	for _, token := range tokens {
		if rest, ok := strings.CutPrefix(p.rest, token); ok {
			p.rest = rest
			return token
		}
	}
	return ""
}

func (p *parser) expect(token string) {
	if p.take(token) == "" {
		p.fail("expected " + token)
	}
}

func (p *parser) expression() *expr {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxNesting {
		return p.fail("nested too deeply")
	}
	return p.chain(p.disjunction, "else")
}

func (p *parser) disjunction() *expr { return p.chain(p.conjunction, "or") }
func (p *parser) conjunction() *expr { return p.chain(p.equality, "and") }
func (p *parser) equality() *expr    { return p.single(p.relation, "=~", "!~", "=", "!=") }
func (p *parser) relation() *expr    { return p.single(p.sum, "<=", ">=", "<", ">") }
func (p *parser) sum() *expr         { return p.chain(p.product, "+", "-") }
func (p *parser) product() *expr     { return p.chain(p.union, "*") }
func (p *parser) union() *expr       { return p.chain(p.location, "|") }

// chain reads operands with any number of operators between them.
func (p *parser) chain(operand func() *expr, operators ...string) *expr {
	left := operand()
	for operator := p.take(operators...); operator != ""; operator = p.take(operators...) {
		left = p.apply(operator, left, operand())
	}
	return left
}

// single reads an operand, or two with an operator between them.
func (p *parser) single(operand func() *expr, operators ...string) *expr {
	left := operand()
	if operator := p.take(operators...); operator != "" {
		return p.apply(operator, left, operand())
	}
	return left
}

func (p *parser) apply(operator string, operands ...*expr) *expr {
	result, ok := resultKind(operator, operands)
	if !ok {
		return p.fail(operator + " cannot take these arguments")
	}
	return &expr{kind: result, operator: operator, operands: operands}
}

func (p *parser) location() *expr {
	path := &expr{kind: nodesKind, operator: opLocation}
	start := p.primary()
	switch {
	case start != nil:
		path.filters = p.predicates()
	case strings.HasPrefix(p.rest, "/"):
		start = &expr{kind: nodesKind, operator: opRoot}
		if strings.TrimRight(p.rest, spaces) == "/" { // a lone slash stands for the top level
			path.steps, p.rest = []step{{axis: "child", anyName: true}}, ""
		}
	default:
		start = &expr{kind: nodesKind, operator: opContext}
		path.steps = []step{p.step()}
	}
	for slash := p.take("//", "/"); slash != ""; slash = p.take("//", "/") {
		if slash == "//" {
			path.steps = append(path.steps, step{axis: "descendant-or-self", anyName: true})
		}
		isTrailing := slash == "/" && (p.rest == "" || p.rest[0] == ']' || p.rest[0] == ')')
		if !isTrailing {
			path.steps = append(path.steps, p.step())
		}
	}
	if len(path.steps)+len(path.filters) == 0 {
		return start
	}
	if start.kind != nodesKind {
		return p.fail("only nodes can have steps or predicates")
	}
	path.operands = []*expr{start}
	return path
}

// primary reads a literal, a variable, a call or a group. It gives nil if none is next.
func (p *parser) primary() *expr {
	if quote := p.take(`"`, "'"); quote != "" {
		text, rest, closed := strings.Cut(p.rest, quote)
		if !closed {
			return p.fail("unclosed string")
		}
		p.rest = rest
		return constant(Value{kind: textKind, text: text})
	}
	if digits := p.takeWhile(isDigit); digits != "" {
		n, err := strconv.ParseInt(digits, 10, 32)
		if err != nil {
			return p.fail("the number is too large")
		}
		return constant(Value{kind: numberKind, number: n})
	}
	switch p.take("$", "(") {
	case "$":
		value, defined := p.env.variable(p.takeWhile(isWordByte))
		if !defined {
			return p.fail("undefined variable")
		}
		return constant(value)
	case "(":
		inner := p.expression()
		p.expect(")")
		return inner
	}
	return p.call()
}

func constant(v Value) *expr { return &expr{kind: v.kind, operator: opConstant, constant: v} }

func (p *parser) call() *expr {
	before := p.rest
	name := p.takeWhile(isWordByte)
	if name == "" || p.take("(") == "" {
		p.rest = before
		return nil
	}
	if !slices.Contains(Functions(), name) {
		return p.fail("unknown function " + name)
	}
	var arguments []*expr
	if p.take(")") == "" {
		arguments = append(arguments, p.expression())
		for p.take(",") != "" {
			arguments = append(arguments, p.expression())
		}
		p.expect(")")
	}
	return p.apply(name, arguments...)
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isWordByte(b byte) bool {
	return b == '_' || isDigit(b) || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}

func (p *parser) takeWhile(test func(byte) bool) string {
	n := 0
	for n < len(p.rest) && test(p.rest[n]) {
		n++
	}
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken
}

func (p *parser) step() step {
	s := step{axis: p.axis()}
	if p.take("*") != "" {
		s.anyName = true
	} else {
		s.name = p.name()
	}
	switch s.name {
	case ".":
		s = step{axis: "self", anyName: true}
	case "..":
		s = step{axis: "parent", anyName: true}
	}
	s.predicates = p.predicates()
	return s
}

// axis reads "AXIS::", if that is next. Any other word before two colons is part of a name.
func (p *parser) axis() string {
	p.skipSpaces()
	before := p.rest
	word := p.takeWhile(func(b byte) bool { return isWordByte(b) || b == '-' })
	switch word {
	case "self", "child", "seq", "descendant", "descendant-or-self", "parent", "ancestor", "ancestor-or-self",
		"root", "preceding-sibling", "following-sibling":
		if p.take("::") != "" {
			return word
		}
	}
	p.rest = before
	return "child"
}

func (p *parser) name() string {
	var name []byte
	kept := 0 // the length of the name without the spaces at its end
	for p.rest != "" && !p.atNameEnd() {
		escaped := p.rest[0] == '\\'
		if escaped {
			p.rest = p.rest[1:]
		}
		if p.rest == "" {
			p.fail("trailing backslash")
			break
		}
		name = append(name, p.rest[0])
		if escaped || strings.IndexByte(spaces, p.rest[0]) < 0 {
			kept = len(name)
		}
		p.rest = p.rest[1:]
	}
	if kept == 0 {
		p.fail("empty name")
	}
	return string(name[:kept])
}

func (p *parser) atNameEnd() bool {
	if p.rest[0] == ' ' {
		return strings.HasPrefix(p.rest, " or ") || strings.HasPrefix(p.rest, " and ") || strings.HasPrefix(p.rest, " else ")
	}
	return strings.IndexByte(nameEnders, p.rest[0]) >= 0
}

func (p *parser) predicates() (predicates []*expr) {
	for p.take("[") != "" {
		predicate := p.expression()
		p.expect("]")
		if predicate.kind == regexpKind {
			p.fail("a regular expression is no predicate")
		}
		predicates = append(predicates, predicate)
	}
	return predicates
}

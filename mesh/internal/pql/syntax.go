package pql

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// parser turns PQL into PuppetDB's AST, so that both forms of a query are checked and run alike.
// After its first error it reads nothing more.
type parser struct {
	text  string
	at    int
	depth int
	err   error
}

func parseText(text string) (pcore.Value, error) {
	p := &parser{text: text}
	ast := p.query()
	p.expectEnd("the end of the query")
	return ast, p.err
}

// parseCondition reads what would stand between a query's braces.
func parseCondition(text string) (pcore.Value, error) {
	p := &parser{text: text}
	ast := p.or()
	p.expectEnd("the end of the condition")
	return ast, p.err
}

func (p *parser) expectEnd(what string) {
	p.skip()
	if p.at < len(p.text) {
		p.fail(what)
	}
}

func node(op string, operands ...pcore.Value) pcore.Array {
	return append(pcore.Array{pcore.String(op)}, operands...)
}

func (p *parser) query() pcore.Array {
	from := node("from", pcore.String(p.name()))
	var fields pcore.Array
	if p.accept("[") && !p.accept("]") {
		fields = p.list(p.column)
		p.expect("]")
	}
	p.expect("{")
	var body, paging pcore.Array
	if !p.sees("}") && !p.seesClause() {
		body = pcore.Array{p.or()}
	}
	for p.seesClause() {
		switch word := p.name(); word {
		case "group":
			p.expect("by")
			body = append(body, node("group_by", p.list(p.field)...))
		case "order":
			p.expect("by")
			paging = append(paging, node("order_by", p.list(p.ordering)))
		default:
			paging = append(paging, node(word, p.literal()))
		}
	}
	p.expect("}")
	return append(append(from, append(node("extract", fields), body...)), paging...)
}

func (p *parser) seesClause() bool {
	return p.sees("limit") || p.sees("offset") || p.sees("order") || p.sees("group")
}

func (p *parser) ordering() pcore.Value {
	field := p.field()
	if p.accept("desc") {
		return pcore.Array{field, pcore.String("desc")}
	}
	p.accept("asc")
	return field
}

func (p *parser) column() pcore.Value {
	field := p.field()
	if !p.accept("(") {
		return field
	}
	call := node("function", field)
	if !p.sees(")") {
		call = append(call, p.list(p.field)...)
	}
	p.expect(")")
	return call
}

func (p *parser) list(item func() pcore.Value) pcore.Array {
	items := pcore.Array{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

func (p *parser) or() pcore.Value  { return p.chain("or", p.and) }
func (p *parser) and() pcore.Value { return p.chain("and", p.unary) }

func (p *parser) chain(op string, operand func() pcore.Value) pcore.Value {
	chain := node(op, operand())
	for p.accept(op) {
		chain = append(chain, operand())
	}
	if len(chain) == 2 {
		return chain[1]
	}
	return chain
}

func (p *parser) unary() pcore.Value {
	p.depth++
	if p.depth > maxDepth && p.err == nil {
		p.err = errTooDeep
	}
	defer func() { p.depth-- }()
	switch {
	case p.accept("!"):
		return node("not", p.unary())
	case p.accept("("):
		defer p.expect(")")
		return p.or()
	case p.accept("["):
		fields := p.list(p.field)
		p.expect("]")
		p.expect("in")
		return node("in", fields, p.query())
	}
	return p.comparison(p.field())
}

func (p *parser) comparison(field pcore.Value) pcore.Value {
	switch {
	case p.accept("{"):
		subquery := node("subquery", field)
		if !p.sees("}") {
			subquery = append(subquery, p.or())
		}
		p.expect("}")
		return subquery
	case p.accept("is"):
		isNull := !p.accept("not")
		p.expect("null")
		return node("null?", field, pcore.Boolean(isNull))
	case p.accept("in"):
		if !p.accept("[") {
			return node("in", field, p.query())
		}
		return node("in", field, node("array", p.restOfArray()))
	case p.accept("~>"):
		p.err = unsupported("the operator ~>")
	case p.accept("~"):
		return node("~", field, p.quoted())
	case p.accept("!~"):
		return node("not", node("~", field, p.quoted()))
	case p.accept("!="):
		return node("not", node("=", field, p.literal()))
	}
	for _, op := range []string{"=", "<=", ">=", "<", ">"} {
		if p.accept(op) {
			return node(op, field, p.literal())
		}
	}
	p.fail("an operator")
	return pcore.Undef
}

// field reads a dotted name as it is written, quotes and indexes included.
func (p *parser) field() pcore.Value {
	p.skip()
	start := p.at
	p.name()
	for p.err == nil {
		switch rest := p.text[p.at:]; {
		case strings.HasPrefix(rest, `."`), strings.HasPrefix(rest, `.'`):
			p.at++
			p.quoted()
		case strings.HasPrefix(rest, ".match("):
			p.at += len(".match(")
			p.quoted()
			p.expect(")")
		case strings.HasPrefix(rest, "."):
			p.at++
			p.name()
		case len(rest) > 1 && rest[0] == '[' && '0' <= rest[1] && rest[1] <= '9':
			p.at++
			p.name()
			p.expect("]")
		default:
			return pcore.String(p.text[start:p.at])
		}
	}
	return pcore.Undef
}

func (p *parser) literal() pcore.Value {
	switch {
	case p.sees(`"`), p.sees("'"):
		return p.quoted()
	case p.accept("["):
		return p.restOfArray()
	case p.accept("true"):
		return pcore.Boolean(true)
	case p.accept("false"):
		return pcore.Boolean(false)
	}
	rest := p.text[p.at:]
	number := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789+-.eE"))]
	if n, err := strconv.ParseInt(number, 10, 64); err == nil {
		p.at += len(number)
		return pcore.Integer(n)
	}
	if f, err := strconv.ParseFloat(number, 64); err == nil {
		p.at += len(number)
		return pcore.Float(f)
	}
	p.fail("a quoted string, a number, true or false")
	return pcore.Undef
}

func (p *parser) restOfArray() pcore.Array {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth && p.err == nil {
		p.err = errTooDeep
	}
	values := pcore.Array{}
	if !p.sees("]") {
		values = p.list(p.literal)
	}
	p.expect("]")
	return values
}

// quoted reads a string. In double quotes it has JSON's escapes, and in single ones only the quote's own.
func (p *parser) quoted() pcore.Value {
	if !p.sees(`"`) && !p.sees("'") {
		p.fail("a quoted string")
		return pcore.Undef
	}
	quote := p.text[p.at]
	start := p.at
	for p.at++; p.at < len(p.text) && p.text[p.at] != quote; p.at++ {
		if p.text[p.at] == '\\' {
			p.at++
		}
	}
	if p.at >= len(p.text) {
		p.at = len(p.text)
		p.fail("a closing quote")
		return pcore.Undef
	}
	p.at++
	written := p.text[start:p.at]
	var text string
	if quote == '"' && json.Unmarshal([]byte(written), &text) == nil {
		return pcore.String(text)
	}
	// PuppetDB refuses an escape that JSON lacks, such as "\d". It can only be meant for a regular expression.
	inner := written[1 : len(written)-1]
	return pcore.String(strings.ReplaceAll(inner, `\`+string(quote), string(quote)))
}

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '?' || c == '/' || c == ':' || c >= 0x80
}

func (p *parser) name() string {
	p.skip()
	start := p.at
	for p.err == nil && p.at < len(p.text) && isNameByte(p.text[p.at]) {
		p.at++
	}
	if p.at == start {
		p.fail("a name")
	}
	return p.text[start:p.at]
}

func (p *parser) skip() { p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at:], " \t\r\n")) }

func (p *parser) sees(token string) bool {
	p.skip()
	rest, ok := strings.CutPrefix(p.text[p.at:], token)
	return p.err == nil && ok && (rest == "" || !isNameByte(token[0]) || !isNameByte(rest[0]))
}

func (p *parser) accept(token string) bool {
	ok := p.sees(token)
	if ok {
		p.at += len(token)
	}
	return ok
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail("'" + token + "'")
	}
}

func (p *parser) fail(expected string) {
	if p.err != nil {
		return
	}
	found := "the end"
	if p.at < len(p.text) {
		found = fmt.Sprintf("%.20q", p.text[p.at:])
	}
	p.err = fmt.Errorf("PQL parse error at character %d: expected %s, found %s", p.at+1, expected, found)
}

// Package hocon reads HOCON, the configuration format of stdlib::parsehocon, as the hocon gem does.
package hocon

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const maxDepth = 200

// Kind says whose fault an Error is.
type Kind int

// The kinds of Error.
const (
	Syntax Kind = iota
	Unresolved
	Unsupported
)

// Error says why a text could not be read or resolved.
type Error struct {
	Kind   Kind
	Line   int
	Reason string
}

func (e *Error) Error() string { return fmt.Sprintf("String: %d: %s", e.Line, e.Reason) }

// The nodes of a document are these, and *Object.
type (
	// A scalar keeps its spelling for when it is joined to another.
	scalar struct {
		value any
		text  string
	}
	blank         string // between the parts of a concatenation
	array         []any
	concatenation struct {
		parts []any
		line  int
	}
	substitution struct {
		path     []string
		optional bool
		line     int
	}
)

// Object is a parsed object, in which each key may have several definitions.
type Object struct {
	keys   []string
	fields map[string]*field
}

func (o *Object) define(key string, definitions ...any) {
	if o.fields == nil {
		o.fields = map[string]*field{}
	}
	if o.fields[key] == nil {
		o.keys, o.fields[key] = append(o.keys, key), &field{}
	}
	o.fields[key].definitions = append(o.fields[key].definitions, definitions...)
}

type parser struct {
	rest        string
	line, depth int
}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

// Parse reads a document. The error is an *Error.
func Parse(text string) (root *Object, err error) {
	defer catch(&err)
	p := &parser{rest: text, line: 1}
	p.skipLines()
	if !p.take("{") {
		return p.object(nil, ""), nil
	}
	root = p.object(nil, "}")
	p.skipLines()
	if p.rest != "" {
		p.fail("Document has trailing tokens after first object or array")
	}
	return root, nil
}

func (p *parser) fail(reason string) { panic(&Error{Syntax, p.line, reason}) }

func (p *parser) at(s string) bool { return strings.HasPrefix(p.rest, s) }

func (p *parser) advance(n int) (text string) {
	text, p.rest = p.rest[:n], p.rest[n:]
	p.line += strings.Count(text, "\n")
	return text
}

func (p *parser) take(s string) bool { return p.at(s) && p.advance(len(s)) == s }

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

// skip passes blanks and a comment, up to the end of the line, and returns the blanks.
func (p *parser) skip() string {
	blanks := p.advance(len(p.rest) - len(strings.TrimLeftFunc(p.rest, func(r rune) bool { return isSpace(r) && r != '\n' })))
	if p.at("#") || p.at("//") {
		comment, _, _ := strings.Cut(p.rest, "\n")
		p.advance(len(comment))
	}
	return blanks
}

func (p *parser) skipLines() (passed bool) {
	for p.skip(); p.take("\n"); p.skip() {
		passed = true
	}
	return passed
}

// members calls read for each member up to the closer, or to the end of the text if that is empty.
func (p *parser) members(closer string, read func()) {
	p.depth++
	if p.depth > maxDepth {
		panic(&Error{Unsupported, p.line, "HOCON nested more than 200 deep"})
	}
	p.skipLines()
	for separated := true; closer == "" && p.rest != "" || closer != "" && !p.take(closer); {
		if p.rest == "" && closer == "]" {
			p.fail("List should have had a new element, a comma or ']', instead had token: end of file")
		} else if p.rest == "" {
			p.fail("expecting a close parentheses '" + closer + "' here, not end of file")
		} else if !separated {
			p.fail("Expecting end of input, a close brace or a comma")
		}
		read()
		separated = p.skipLines()
		separated = p.take(",") || separated
		p.skipLines()
	}
	p.depth--
}

func (p *parser) object(prefix []string, closer string) *Object {
	o := &Object{}
	p.members(closer, func() {
		if p.at("include ") {
			panic(&Error{Unsupported, p.line, "include in HOCON"})
		}
		path := p.path()
		full := slices.Concat(prefix, path)
		p.skipLines()
		appends := p.take("+=")
		if !appends && !p.take("=") && !p.take(":") && !p.at("{") {
			p.fail("Key '" + strings.Join(path, ".") + "' may not be followed by this token")
		}
		p.skipLines()
		v := p.value(full)
		if appends {
			v = concatenation{[]any{substitution{full, true, p.line}, array{v}}, p.line}
		}
		for ; len(path) > 1; path = path[:len(path)-1] {
			inner := &Object{}
			inner.define(path[len(path)-1], v)
			v = inner
		}
		o.define(path[0], v)
	})
	return o
}

func (p *parser) path() []string {
	path, filled := []string{""}, false
	add := func(s string) { path[len(path)-1], filled = path[len(path)-1]+s, true }
	for blanks := ""; ; blanks = p.skip() {
		if p.at(`"`) {
			add(blanks + p.quoted())
			continue
		}
		word := p.word()
		if word == "" {
			break
		}
		for i, part := range strings.Split(blanks+word, ".") {
			if i > 0 && (!filled || len(path) > maxDepth) {
				p.fail("path has a leading, trailing, or two adjacent period '.'")
			} else if i > 0 {
				path, filled = append(path, ""), false
			}
			if part != "" {
				add(part)
			}
		}
	}
	if !filled {
		p.fail("expecting a close parentheses or a field name here")
	}
	return path
}

func (p *parser) word() string {
	for i, r := range p.rest {
		if isSpace(r) || strings.ContainsRune("$\"{}[]:=,+#`^?!@*&\\", r) || strings.HasPrefix(p.rest[i:], "//") {
			return p.advance(i)
		}
	}
	return p.advance(len(p.rest))
}

func (p *parser) quoted() (text string) {
	if p.take(`"""`) {
		end := strings.Index(p.rest, `"""`)
		if end < 0 {
			p.fail("End of input but triple-quoted string was still open")
		}
		for strings.HasPrefix(p.rest[end+1:], `"""`) {
			end++
		}
		return p.advance(end + 3)[:end]
	}
	decoder := json.NewDecoder(strings.NewReader(p.rest))
	if err := decoder.Decode(&text); err != nil {
		p.fail("Expecting a value but got a string that is still open or has a bad escape")
	}
	p.advance(int(decoder.InputOffset()))
	return text
}

func (p *parser) value(path []string) any {
	joined := concatenation{line: p.line}
	for blanks := ""; ; blanks = p.skip() {
		part := p.part(path)
		if part == nil {
			break
		}
		if blanks != "" {
			joined.parts = append(joined.parts, blank(blanks))
		}
		joined.parts = append(joined.parts, part)
	}
	if joined.parts == nil {
		p.fail("Expecting a value but got wrong token")
	}
	if len(joined.parts) == 1 {
		return joined.parts[0]
	}
	return joined
}

// part reads one simple value, or returns nil.
func (p *parser) part(path []string) any {
	switch {
	case p.take("{"):
		return p.object(path, "}")
	case p.take("["):
		items := array{}
		p.members("]", func() { items = append(items, p.value(path)) })
		return items
	case p.take("${"):
		s := substitution{optional: p.take("?"), line: p.line}
		s.path = p.path()
		if !p.take("}") {
			p.fail("Substitution ${ was not closed with a }")
		}
		return s
	case p.at(`"`):
		text := p.quoted()
		return scalar{text, text}
	}
	word := p.word()
	if strings.HasSuffix(strings.ToLower(word), "e") && isNumeral(word) && p.take("+") {
		word += "+" + p.word()
	}
	if word == "" {
		return nil
	}
	return scalar{literal(word), word}
}

func isNumeral(word string) bool {
	return word[0] != '.' && strings.Trim(word, "0123456789-+.eE") == ""
}

func literal(word string) any {
	switch word {
	case "true", "false":
		return word == "true"
	case "null":
		return nil
	}
	if n, ok := new(big.Int).SetString(word, 10); ok {
		return n
	}
	f, err := strconv.ParseFloat(word, 64)
	if err != nil || !isNumeral(word) {
		return word
	}
	if n, accuracy := big.NewFloat(f).Int(nil); accuracy == big.Exact {
		return n
	}
	return f
}

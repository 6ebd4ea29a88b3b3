package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/pullet/internal/diag"
)

// The limits on one file.
const (
	// MaxSize is the most bytes of a manifest or a template.
	MaxSize = 16 << 20
	// MaxDepth is how far expressions nest. Each link of a chain of operators counts as a level.
	MaxDepth = 2000

	maxProblems = 100
	tooDeep     = "Expressions are nested more than %d levels deep"
)

// Parse reads and validates a manifest. Its error is a *diag.Error.
func Parse(src *diag.Source) (*File, error) {
	return run(src, false, func(p *parser) { p.file.Body = p.statements(nil, eof) })
}

// ParseTemplate reads and validates an EPP template. Its error is a *diag.Error.
func ParseTemplate(src *diag.Source) (*File, error) {
	return run(src, true, func(p *parser) {
		if p.tok.kind == pipe {
			p.advance()
			p.file.Params, p.file.HasParams = p.parameters(pipe), true
		}
		p.file.Body = p.statements(nil, eof)
	})
}

// ParseExpression reads a text that holds one expression, such as a data type.
func ParseExpression(text string) (Node, error) {
	file, err := run(&diag.Source{Text: text}, false, func(p *parser) {
		p.file.Body = []Node{p.expression()}
		p.expect(eof)
	})
	if err != nil {
		return nil, err
	}
	return file.Body[0], nil
}

type parser struct {
	lexer     *lexer
	lexError  *refusal // raised when the parser gets that far, as an earlier mistake comes first
	head      int      // the next token in the lexer's queue
	tok       token
	depth     int
	open      []token // unclosed braces
	namespace string  // of the enclosing classes, with its "::"
	file      *File
	problems  []Problem
}

func run(src *diag.Source, template bool, parse func(*parser)) (file *File, err error) {
	if err := checkEncoding(src); err != nil {
		return nil, err
	}
	p := &parser{lexer: newLexer(&stream{}, src.Text, 1, 0), file: &File{template: template}}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *refusal:
			file, err = nil, r.diagnostic(src)
		default:
			panic(r)
		}
	}()
	if template {
		p.lexer.templateText(false)
	}
	p.advance()
	parse(p)
	p.file.Warnings = append(p.lexer.warnings, p.file.Warnings...)
	v := validator{file: p.file, errors: p.problems}
	v.validate()
	if len(v.errors) > 0 {
		return nil, Refuse(src, v.errors)
	}
	return p.file, nil
}

func (r *refusal) diagnostic(src *diag.Source) *diag.Error {
	err := &diag.Error{Message: r.message, At: r.at.In(src), Hint: r.hint}
	if r.opened != nil {
		err.Notes = []diag.Note{{At: r.opened.In(src), Text: "this brace is still open"}}
	}
	return err
}

// Refuse makes one error of a file's validation problems, of which there is at least one.
func Refuse(src *diag.Source, problems []Problem) *diag.Error {
	err := &diag.Error{Message: problems[0].Message, At: problems[0].At.In(src)}
	if len(problems) > 1 {
		err.Message = fmt.Sprintf("Language validation logged %d errors. Giving up at the first: %s", len(problems), err.Message)
	}
	for _, p := range problems[1:] {
		err.Notes = append(err.Notes, diag.Note{At: p.At.In(src), Text: p.Message})
	}
	return err
}

func checkEncoding(src *diag.Source) error {
	text := src.Text
	if len(text) > MaxSize {
		return diag.Errorf(diag.Pos{Src: src}, "The source is larger than the limit of %d MiB", MaxSize>>20)
	}
	for _, bom := range [...]struct{ name, bytes string }{
		{"UTF-8", "\xEF\xBB\xBF"}, {"UTF-32", "\x00\x00\xFE\xFF"}, {"UTF-32", "\xFF\xFE\x00\x00"},
		{"UTF-16", "\xFE\xFF"}, {"UTF-16", "\xFF\xFE"},
	} {
		if strings.HasPrefix(text, bom.bytes) {
			err := diag.Errorf(Pos{1, 1}.In(src),
				"Illegal %s Byte Order mark at beginning of input: [% X] - remove these from the puppet source", bom.name, bom.bytes)
			err.Hint = "Save the file as UTF-8 without a byte-order mark."
			return err
		}
	}
	if utf8.ValidString(text) {
		return nil
	}
	i := 0
	for {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		i += size
	}
	err := diag.Errorf(newLexer(nil, text, 1, 0).pos(i).In(src), "invalid byte sequence in UTF-8: 0x%02X", text[i])
	err.Hint = "Save the file as UTF-8."
	return err
}

// fill lexes until a token is waiting.
func (p *parser) fill() {
	l := p.lexer
	l.queue, p.head = l.queue[:0], 0
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *refusal:
			p.lexError = r
			l.queue = append(l.queue, token{kind: broken})
		default:
			panic(r)
		}
	}()
	const batch = 64
	for len(l.queue) < batch && l.i < len(l.text) {
		l.step()
	}
	if l.i >= len(l.text) {
		if l.tag != noTag {
			l.fail(l.i, "Unbalanced epp tag, reached <eof> without closing tag.")
		}
		l.emit(eof, len(strings.TrimRight(l.text, " \t\r\n")), "")
	}
}

// peek returns the kind of the token after the current one.
func (p *parser) peek() Token {
	if p.head == len(p.lexer.queue) {
		p.fill()
	}
	return p.lexer.queue[p.head].kind
}

// advance moves on, and returns the token that it leaves.
func (p *parser) advance() token {
	left := p.tok
	if p.peek() == broken {
		panic(p.lexError)
	}
	p.tok = p.lexer.queue[p.head]
	p.head++
	switch left.kind {
	case lbrace:
		p.open = append(p.open, left)
	case rbrace:
		p.open = p.open[:len(p.open)-1]
	}
	return left
}

func (p *parser) accept(kind Token) bool {
	if p.tok.kind != kind {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(kind Token) token {
	if p.tok.kind != kind {
		p.unexpected("")
	}
	return p.advance()
}

func (p *parser) unexpected(hint string) {
	r := &refusal{at: p.tok.Pos, message: fmt.Sprintf("Syntax error at '%.200s'", p.tok.text), hint: hint}
	switch p.tok.kind {
	case eof:
		r.message = "Syntax error at end of input"
		if len(p.open) > 0 {
			r.opened = &p.open[len(p.open)-1]
		}
	case other:
		c, _ := utf8.DecodeRuneInString(p.tok.text)
		r.hint = fmt.Sprintf("The character %U can stand only in a string or a comment.", c)
	}
	panic(r)
}

func (p *parser) fail(at Pos, format string, args ...any) {
	panic(&refusal{at: at, message: fmt.Sprintf(format, args...)})
}

// invalid notes a mistake that does not stop the parse, as Puppet finds it in validation.
func (p *parser) invalid(at Pos, format string, args ...any) {
	if len(p.problems) < maxProblems {
		p.problems = append(p.problems, Problem{At: at, Message: fmt.Sprintf(format, args...)})
	}
}

// descend counts a level of the tree. Its caller restores p.depth.
func (p *parser) descend() {
	p.depth++
	if p.depth > MaxDepth {
		p.fail(p.tok.Pos, tooDeep, MaxDepth)
	}
}

// separated parses items up to and including end, with commas between and perhaps after them.
func (p *parser) separated(end Token, item func()) {
	for p.tok.kind != end {
		item()
		if !p.accept(comma) {
			break
		}
	}
	if p.tok.kind != end && p.tok.kind != eof {
		p.unexpected("A comma or a closing bracket may be missing before this.")
	}
	p.expect(end)
}

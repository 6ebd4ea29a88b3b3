package lang

import (
	"fmt"
	"strings"
)

// Error is a mistake in a lens module.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// source is the text of a module. A position in it is an offset, and becomes a line only for an error.
type source struct{ path, text string }

func (s *source) errorAt(offset int, err error) *Error {
	return &Error{File: s.path, Line: 1 + strings.Count(s.text[:offset], "\n"), Err: err}
}

type tokenKind uint8

const (
	endToken    tokenKind = iota
	symbolToken           // punctuation, or a keyword
	nameToken             // name, or Module.name
	moduleToken
	stringToken // its text is what stands between the quotes, escapes and all
	regexpToken // its text has both slashes, and any flag
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

// scanner keeps its first error, and then sees the end of the text, so that every loop of the parser stops.
type scanner struct {
	*source
	offset int
	token  token
	err    error
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		s.err = s.errorAt(s.token.offset, fmt.Errorf(format, args...))
	}
	s.offset = len(s.text)
	s.token = token{offset: s.offset}
}

// advance moves on to the next token.
func (s *scanner) advance() {
	s.skipBlanks()
	start := s.offset
	s.token = token{offset: start}
	if start == len(s.text) {
		return
	}
	switch b := s.text[start]; {
	case b == '"':
		if s.skipQuoted('"') {
			s.token = token{stringToken, s.text[start+1 : s.offset-1], start}
		}
	case b == '/':
		if !s.skipQuoted('/') {
			return
		}
		if strings.HasPrefix(s.text[s.offset:], "i") {
			s.offset++
		}
		s.token = token{regexpToken, s.text[start:s.offset], start}
	case isLower(b) || isUpper(b):
		s.scanWord()
	case strings.HasPrefix(s.text[start:], "->"):
		s.offset += 2
		s.token = token{symbolToken, "->", start}
	case strings.IndexByte("|*?+()=:;.[]{}-", b) >= 0:
		s.offset++
		s.token = token{symbolToken, s.text[start:s.offset], start}
	default:
		s.fail("unexpected character %q", s.text[start:start+1])
	}
}

func isLower(b byte) bool { return b >= 'a' && b <= 'z' || b == '_' }
func isUpper(b byte) bool { return b >= 'A' && b <= 'Z' }

func (s *scanner) skipWord() {
	for s.offset < len(s.text) {
		b := s.text[s.offset]
		if !isLower(b) && !isUpper(b) && (b < '0' || b > '9') {
			return
		}
		s.offset++
	}
}

func (s *scanner) scanWord() {
	start, kind := s.offset, nameToken
	s.skipWord()
	if isUpper(s.text[start]) {
		rest := s.text[s.offset:]
		isQualified := len(rest) > 1 && rest[0] == '.' && isLower(rest[1])
		if isQualified {
			s.offset++
			s.skipWord()
		} else {
			kind = moduleToken
		}
	}
	word := s.text[start:s.offset]
	switch word {
	case "module", "autoload", "let", "in", "test", "get", "put", "after", "string", "regexp", "lens":
		kind = symbolToken
	}
	s.token = token{kind, word, start}
}

func (s *scanner) skipQuoted(quote byte) bool {
	for i := s.offset + 1; i < len(s.text); i++ {
		switch s.text[i] {
		case '\\':
			i++
		case quote:
			s.offset = i + 1
			return true
		}
	}
	s.fail("this %c is never closed", quote)
	return false
}

func (s *scanner) skipBlanks() {
	for s.offset < len(s.text) {
		switch b := s.text[s.offset]; {
		case b == ' ' || b == '\n' || b == '\t' || b == '\r':
			s.offset++
		case strings.HasPrefix(s.text[s.offset:], "(*"):
			s.skipComment()
		default:
			return
		}
	}
}

// skipComment passes a comment, and those nested in it.
func (s *scanner) skipComment() {
	s.token.offset = s.offset
	s.offset += 2
	for depth := 1; depth > 0; {
		rest := s.text[s.offset:]
		closing := strings.Index(rest, "*)")
		if closing < 0 {
			s.fail("this comment is never closed")
			return
		}
		// The star of "(*)" belongs to the opening.
		if opening := strings.Index(rest[:closing+1], "(*"); opening >= 0 {
			depth++
			s.offset += opening + 2
		} else {
			depth--
			s.offset += closing + 2
		}
	}
}

// unescape resolves the escapes of a literal that quote encloses. An unknown one keeps its backslash.
func unescape(text string, quote byte) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '\\' && i+1 < len(text) {
			next := text[i+1]
			if control := strings.IndexByte("abtnvfr", next); control >= 0 {
				b = "\a\b\t\n\v\f\r"[control]
				i++
			} else if next == quote || next == '\\' {
				b = next
				i++
			}
		}
		out = append(out, b)
	}
	return string(out)
}

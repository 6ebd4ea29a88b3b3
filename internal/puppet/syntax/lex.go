package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// refusal is how the lexer and the parser stop. It never leaves the package.
type refusal struct {
	at      Pos
	message string
	hint    string
	opened  *token // the bracket that was still open
}

// stream is what the lexer of a file shares with the lexers of its heredocs.
type stream struct {
	queue    []token
	last     Token // decides whether a slash divides
	nesting  int
	warnings []Problem
}

// lexer appends tokens to its stream on demand. Unlike Ruby's, Puppet's tokens do
// not depend on the parser's state, only on the token before.
type lexer struct {
	*stream
	text      string
	i         int
	lineStart int // where code began on this line
	resume    int // where the next line starts, when heredocs lie between
	braces    int
	tag       tagKind // the EPP tag that is open

	// The last position asked for, from which the next is counted.
	seen   int
	seenAt Pos
	margin int32 // what a heredoc removed from each line
}

func newLexer(s *stream, text string, line, margin int32) *lexer {
	return &lexer{stream: s, text: text, seenAt: Pos{line, 1 + margin}, margin: margin}
}

func (l *lexer) pos(offset int) Pos {
	offset = min(offset, len(l.text))
	if offset < l.seen {
		start := strings.LastIndexByte(l.text[:offset], '\n') + 1
		l.seenAt = Pos{l.seenAt.Line - int32(strings.Count(l.text[start:l.seen], "\n")), 1 + l.margin}
		l.seen = start
	}
	for _, c := range []byte(l.text[l.seen:offset]) {
		if c == '\n' {
			l.seenAt = Pos{l.seenAt.Line + 1, 1 + l.margin}
		} else if utf8.RuneStart(c) {
			l.seenAt.Col++
		}
	}
	l.seen = offset
	return l.seenAt
}

func (l *lexer) fail(offset int, format string, args ...any) {
	panic(&refusal{at: l.pos(offset), message: fmt.Sprintf(format, args...)})
}

func (l *lexer) emit(kind Token, offset int, text string) {
	l.queue = append(l.queue, token{kind, l.pos(offset), text})
	l.last = kind
}

// take emits the text up to end as one token.
func (l *lexer) take(kind Token, end int) {
	l.emit(kind, l.i, l.text[l.i:end])
	l.i = end
}

// peek returns the byte at an offset, or 0 past the end.
func (l *lexer) peek(offset int) byte {
	if offset < len(l.text) {
		return l.text[offset]
	}
	return 0
}

// step consumes one token, string, comment or space.
func (l *lexer) step() {
	rest := l.text[l.i:]
	switch c := rest[0]; {
	case c == ' ' || c == '\t' || c == '\r':
		l.i = l.skip(l.i, isSpace)
	case c == '\n':
		l.i = max(l.i+1, l.resume)
		l.lineStart = l.i
	case c == '#':
		end := l.skip(l.i, func(c byte) bool { return c != '\n' })
		if strings.Contains(strings.TrimSpace(l.text[l.i:end]), "\r") {
			l.warn("A lone carriage return does not end this comment, so the text after it is ignored; save the file with LF line ends")
		}
		l.i = end
	case isLower(c) || c == '_':
		l.word()
	case isUpper(c):
		l.typeName()
	case isDigit(c):
		l.number()
	case c == '$':
		end := l.variableEnd(l.i + 1)
		l.emit(variable, l.i, l.text[l.i+1:end])
		l.i = end
	case c == '\'':
		l.singleQuoted()
	case c == '"':
		l.i++
		l.interpolated(l.i-1, doubleQuoted)
	case c == '/':
		l.slash()
	case c >= utf8.RuneSelf:
		r, size := utf8.DecodeRuneInString(rest)
		if unicode.Is(unicode.Zs, r) {
			l.i += size
		} else {
			l.take(other, l.i+size)
		}
	case strings.HasPrefix(rest, "::"):
		if isUpper(l.peek(l.i + 2)) {
			l.typeName()
		} else {
			l.word()
		}
	case strings.HasPrefix(rest, "@("):
		l.heredoc()
	case l.tag != noTag && (strings.HasPrefix(rest, "%>") || strings.HasPrefix(rest, "-%>")):
		l.closeTag()
	default:
		l.operator()
	}
}

func (l *lexer) operator() {
	kind, size := punctuation(l.text[l.i:])
	switch kind {
	case eof:
		kind = other
	case lbrace:
		l.braces++
	case rbrace:
		l.braces--
	case lbracket:
		if before, _ := utf8.DecodeLastRuneInString(l.text[:l.i]); unicode.IsSpace(before) {
			kind = listStart
		}
	case lparen:
		if strings.TrimRight(l.text[l.lineStart:l.i], " \t\r") == "" {
			kind = lineParen
		}
	}
	l.take(kind, l.i+size)
}

func (l *lexer) skip(i int, class func(byte) bool) int {
	for i < len(l.text) && class(l.text[i]) {
		i++
	}
	return i
}

// afterColons steps over a "::" at i, if there is one.
func (l *lexer) afterColons(i int) int {
	if l.peek(i) == ':' && l.peek(i+1) == ':' {
		return i + 2
	}
	return i
}

// variableEnd finds the end of a variable's name, which is start if there is none.
func (l *lexer) variableEnd(start int) int {
	end := start
	for next := l.afterColons(end); isWord(l.peek(next)); next = l.afterColons(end) {
		end = l.skip(next, isWord)
	}
	return end
}

func (l *lexer) word() {
	end, plain := l.i, true
	for next := l.afterColons(end); isLower(l.peek(next)) || l.peek(next) == '_'; next = l.afterColons(end) {
		end = l.skip(next, func(c byte) bool { return isWord(c) || c == '-' })
		for l.text[end-1] == '-' {
			end--
		}
		plain = plain && l.text[next] != '_' && !strings.Contains(l.text[next:end], "-")
	}
	switch {
	case end == l.i:
		l.fail(l.i+2, "Illegal fully qualified name")
	case plain:
		l.take(keyword(l.text[l.i:end]), end)
	default:
		l.take(word, end)
	}
}

func (l *lexer) typeName() {
	end := l.i
	for next := l.afterColons(end); isUpper(l.peek(next)); next = l.afterColons(end) {
		end = l.skip(next, isWord)
	}
	if l.afterColons(end) != end {
		r := &refusal{at: l.pos(end + 1), message: "Illegal class reference", hint: "Capitalise every segment, as in Apache::Vhost."}
		if l.text[l.i] == ':' {
			r.message = "Illegal fully qualified class reference"
		}
		panic(r)
	}
	l.take(typeName, end)
}

func (l *lexer) number() {
	whole := l.skip(l.i, isDigit)
	end := whole
	hex := l.text[l.i] == '0' && l.peek(l.i+1)|0x20 == 'x'
	if hex {
		end = l.skip(l.i+2, isHex)
	} else {
		if l.peek(end) == '.' && isDigit(l.peek(end+1)) {
			end = l.skip(end+1, isDigit)
		}
		if digits := end + 1; l.peek(end)|0x20 == 'e' {
			if l.peek(digits) == '-' {
				digits++
			}
			if isDigit(l.peek(digits)) {
				end = l.skip(digits, isDigit)
			}
		}
	}
	all := l.skip(end, isWord)
	text := l.text[l.i:all]
	switch {
	case hex && (all != end || len(text) == 2):
		l.fail(l.i, "Not a valid hex number %s", text)
	case !hex && len(text) > 1 && text[0] == '0' && text[1] != '.' && strings.Trim(text, "01234567") != "":
		l.fail(l.i, "Not a valid octal number %s", text)
	case all != end && (l.peek(whole) == '.' || l.peek(whole)|0x20 == 'e'):
		l.fail(l.i, "Not a valid decimal number %s", text)
	case all != end:
		l.fail(l.i, "Illegal number '%s'", text)
	}
	l.take(number, end)
}

// slash reads a comment, a regular expression or a division.
func (l *lexer) slash() {
	if l.peek(l.i+1) == '*' {
		length := strings.Index(l.text[l.i+2:], "*/")
		if length < 0 {
			l.fail(l.i, "Unclosed multiline comment")
		}
		l.i += length + 4
		return
	}
	switch l.last {
	case rparen, rbracket, rcollect, rrcollect, name, typeName, number, quoted, boolean, quoteEnd, regexp, variable, word:
	default:
		for end := l.i + 1; end < len(l.text); end++ {
			switch l.text[end] {
			case '\\':
				end++
			case '/':
				l.emit(regexp, l.i, strings.ReplaceAll(l.text[l.i+1:end], `\/`, "/"))
				l.i = end + 1
				return
			}
		}
	}
	l.take(Divide, l.i+1)
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isHex(c byte) bool   { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isWord(c byte) bool  { return isLower(c) || isUpper(c) || isDigit(c) || c == '_' }
func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

package syntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// quoting is the rules of one kind of string.
type quoting struct {
	escapes     string // what may follow a backslash; "\n" stands for either line ending
	interpolate bool
	closed      bool // it ends at a double quote, not with the text
}

var doubleQuoted = quoting{escapes: "\\$'\"rntsu\n", interpolate: true, closed: true}

func (l *lexer) unclosed(quote string, start int) {
	panic(&refusal{
		at:      l.pos(start + 1),
		message: fmt.Sprintf("Unclosed quote after %s followed by '%s'", quote, l.followedBy(start+1)),
	})
}

func (l *lexer) followedBy(offset int) string {
	if offset >= len(l.text) {
		return "<eof>"
	}
	return strings.NewReplacer("\t", `\t`, "\n", `\n`, "\r", `\r`).Replace(fmt.Sprintf("%.5s...", l.text[offset:]))
}

func (l *lexer) singleQuoted() {
	var out []byte
	from := l.i + 1
	for i := from; i < len(l.text); i++ {
		switch c := l.text[i]; {
		case c == '\'':
			l.emit(quoted, l.i, join(out, l.text[from:i]))
			l.i = i + 1
			return
		case c == '\\' && (l.peek(i+1) == '\\' || l.peek(i+1) == '\''):
			out = append(out, l.text[from:i]...)
			i++
			from = i
		}
	}
	l.unclosed(`"'"`, l.i)
}

// join copies only if there was an escape; otherwise the text is a slice of the source.
func join(head []byte, tail string) string {
	if len(head) == 0 {
		return tail
	}
	return string(head) + tail
}

// interpolated emits a string that began at start: one quoted token, or
// quoteStart, quoteMiddle and quoteEnd with the tokens of expressions between.
func (l *lexer) interpolated(start int, q quoting) {
	l.nesting++
	if l.nesting > MaxDepth {
		l.fail(start, tooDeep, MaxDepth)
	}
	more, last := quoteStart, quoted
	for from := start; ; more, last, from = quoteMiddle, quoteEnd, l.i {
		where := l.pos(from)
		text, done := l.segment(start, q)
		if done {
			l.queue, l.last = append(l.queue, token{last, where, text}), last
			break
		}
		l.queue, l.last = append(l.queue, token{more, where, text}), more
		if l.peek(l.i+1) == '{' {
			l.embedded(start)
			continue
		}
		end := l.variableEnd(l.i + 1)
		l.emit(variable, l.i, l.text[l.i+1:end])
		l.i = end
	}
	l.nesting--
}

// segment reads text up to an interpolation or, when done, the end of the string.
func (l *lexer) segment(start int, q quoting) (text string, done bool) {
	var out []byte
	from := l.i
	for l.i < len(l.text) {
		switch c := l.text[l.i]; {
		case c == '"' && q.closed:
			l.i++
			return join(out, l.text[from:l.i-1]), true
		case c == '$' && q.interpolate && (l.peek(l.i+1) == '{' || l.variableEnd(l.i+1) > l.i+1):
			return join(out, l.text[from:l.i]), false
		case c == '\\':
			if value, size := l.escape(q); size > 0 {
				out = append(append(out, l.text[from:l.i]...), value...)
				l.i += size
				from = l.i
				continue
			}
		}
		l.i++
	}
	if q.closed {
		l.unclosed(`'"'`, start)
	}
	return join(out, l.text[from:]), true
}

// escape decodes the backslash sequence at hand. Its size is 0 if it stands for itself.
func (l *lexer) escape(q quoting) (value string, size int) {
	c, size := l.peek(l.i+1), 2
	if c == '\r' && l.peek(l.i+2) == '\n' {
		c, size = '\n', 3
	}
	if strings.IndexByte(q.escapes, c) < 0 {
		if r, _ := utf8.DecodeRuneInString(l.text[l.i+1:]); q.closed && c != '\r' {
			l.warn("Unrecognized escape sequence '\\" + string(r) + "'")
		}
		return "", 0
	}
	switch c {
	case '\n':
		return "", size
	case 'n':
		return "\n", size
	case 'r':
		return "\r", size
	case 't':
		return "\t", size
	case 's':
		return " ", size
	case 'u':
		return l.unicodeEscape()
	}
	return l.text[l.i+1 : l.i+2], size
}

func (l *lexer) unicodeEscape() (string, int) {
	const malformed = `Unicode escape '\u' was not followed by 4 hex digits or 1-6 hex digits in {} or was > 10ffff`
	from, to, end := l.i+2, l.i+6, l.i+6
	ok := to <= len(l.text)
	if l.peek(from) == '{' {
		from++
		to = l.skip(from, isHex)
		end = to + 1
		ok = to-from <= 6 && l.peek(to) == '}'
	}
	if ok {
		if code, err := strconv.ParseUint(l.text[from:to], 16, 32); err == nil {
			if !utf8.ValidRune(rune(code)) {
				l.fail(l.i, "invalid byte sequence in UTF-8: %s", malformed)
			}
			return string(rune(code)), end - l.i
		}
	}
	l.warn(malformed)
	return "", 0
}

func (l *lexer) warn(message string) {
	if len(l.warnings) < maxProblems {
		l.warnings = append(l.warnings, Problem{At: l.pos(l.i), Message: message})
	}
}

// embedded emits the tokens inside ${...}. A word that stands alone there, or
// before a dot or a bracket, is a variable.
func (l *lexer) embedded(start int) {
	outer, first := l.braces, len(l.queue)
	l.braces++
	for l.i += 2; l.braces > outer; l.step() {
		if l.i >= len(l.text) {
			l.unclosed("'${'", start)
		}
	}
	l.queue = l.queue[:len(l.queue)-1]
	tokens := l.queue[first:]
	if len(tokens) == 1 || len(tokens) > 1 && (tokens[1].kind == dot || tokens[1].kind == lbracket) {
		if kind := tokens[0].kind; kind == name || kind == word || kind == number || kind.keyword() {
			tokens[0].kind = variable
		}
	}
}

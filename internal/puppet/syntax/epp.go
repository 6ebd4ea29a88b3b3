package syntax

import (
	"bytes"
	"strings"
)

type tagKind uint8

const (
	noTag     tagKind = iota
	codeTag           // <%
	renderTag         // <%=
)

func (l *lexer) closeTag() {
	trim := l.text[l.i] == '-'
	end := l.i + len("%>")
	if trim {
		end++
	}
	if l.tag == renderTag {
		l.take(renderEnd, end)
	}
	l.i = end
	l.templateText(trim)
}

// templateText emits the text up to the next tag that holds code. After a "-%>",
// trim drops the blanks and the line ending that follow.
func (l *lexer) templateText(trim bool) {
	start := l.i
	var text []byte
	for l.tag = noTag; l.tag == noTag; {
		if l.i == len(l.text) {
			return // Puppet too drops text whose template ends in a comment or "<%%"
		}
		part, _, found := strings.Cut(l.text[l.i:], "<%")
		l.i += len(part)
		if trim {
			part = strings.TrimPrefix(strings.TrimPrefix(strings.TrimLeft(part, blanks), "\r"), "\n")
			trim = false
		}
		text = append(text, strings.ReplaceAll(part, "%%>", "%>")...)
		if !found {
			l.emit(renderText, start, string(text))
			return
		}
		l.i += len("<%")
		if l.i == len(l.text) {
			l.fail(l.i, "Unbalanced embedded expression - opening <%% and reaching end of input")
		}
		switch l.text[l.i] {
		case '%':
			l.i++
			text = append(text, "<%"...)
		case '#':
			if l.peek(l.i+1) == '-' {
				text = bytes.TrimRight(text, blanks)
			}
			trim = l.templateComment()
		case '-':
			l.i++
			text, l.tag = bytes.TrimRight(text, blanks), codeTag
		case '=':
			l.i++
			l.tag = renderTag
		default:
			l.tag = codeTag
		}
	}
	if len(text) > 0 {
		l.emit(renderText, start, string(text))
	}
	if l.tag == renderTag {
		l.emit(renderStart, l.i-len("<%="), "<%=")
	}
}

// templateComment skips a comment and reports whether it ended in "-%>".
func (l *lexer) templateComment() bool {
	for i := l.i + 1; i+1 < len(l.text); i++ {
		if l.text[i] == '%' && l.text[i+1] == '>' && l.text[i-1] != '%' {
			l.i = i + 2
			return l.text[i-1] == '-'
		}
	}
	l.fail(l.i, "Reaching end after opening <%%# without seeing %%>")
	return false
}

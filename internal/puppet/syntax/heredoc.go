package syntax

import "strings"

const blanks = " \t"

// heredoc emits a heredoc token and the tokens of its text, and leaves the lexer
// on the opening line, whose end then jumps over the text.
func (l *lexer) heredoc() {
	spec, _, closed := strings.Cut(l.text[l.i+2:], ")")
	if !closed {
		l.fail(l.i, "Unclosed parenthesis after '@(' followed by '%s'", l.followedBy(l.i))
	}
	tag, syntax, q := l.heredocSpec(spec)
	l.emit(heredoc, l.i, syntax)
	l.i += len(spec) + 3

	start := l.resume
	if start <= l.i {
		newline := strings.IndexByte(l.text[l.i:], '\n')
		if newline < 0 {
			l.fail(l.i, "Heredoc without any following lines of text")
		}
		start = l.i + newline + 1
	}
	end := start
	for line := range strings.Lines(l.text[start:]) {
		margin, trim, found := heredocEnd(line, tag)
		if !found {
			end += len(line)
			continue
		}
		l.resume = end + len(line)
		text := l.text[start:end]
		if margin != "" {
			text = strings.ReplaceAll(strings.TrimPrefix(text, margin), "\n"+margin, "\n")
		}
		if trim {
			text = trimLineEnd(text)
		}
		// Counted aside, so that the positions of this line go on from where they were.
		first := l.seenAt.Line + int32(strings.Count(l.text[l.seen:start], "\n"))
		newLexer(l.stream, text, first, int32(len(margin))).interpolated(0, q)
		return
	}
	panic(&refusal{at: l.pos(start), message: "Heredoc without end-tagged line", hint: "End the text with a line that holds '" + tag + "'."})
}

// heredocSpec reads TAG[:syntax][/escapes].
func (l *lexer) heredocSpec(spec string) (tag, syntax string, q quoting) {
	head, escapes, escaped := strings.Cut(spec, "/")
	tag, syntax, checked := strings.Cut(head, ":")
	syntax, escapes = strings.Trim(syntax, blanks), strings.TrimRight(escapes, blanks)
	if tag == "" || strings.ContainsAny(spec, "\r\n") || !wordsAnd(escapes, '$') ||
		checked && (len(syntax) < 2 || !isLower(syntax[0]) || !wordsAnd(syntax, '+')) {
		l.fail(l.i+len(spec)+3, "Invalid syntax in heredoc expected @(endtag[:syntax][/escapes])")
	}
	tag = strings.TrimSpace(tag)
	if len(tag) >= 2 && tag[0] == '"' && tag[len(tag)-1] == '"' {
		tag, q.interpolate = strings.TrimSpace(tag[1:len(tag)-1]), true
	}
	if tag == "" {
		l.fail(l.i, "Heredoc with an empty endtag")
	}
	if !escaped {
		return tag, syntax, q
	}
	const all = "trnsuL$"
	if escapes == "" {
		escapes = all
	}
	for i, c := range escapes {
		if strings.ContainsRune(escapes[:i], c) {
			l.fail(l.i, "An escape char for @() may only appear once. Got '%s'", strings.Join(strings.Split(escapes, ""), ", "))
		}
		if !strings.ContainsRune(all, c) {
			l.fail(l.i, "Invalid heredoc escape char. Only t, r, n, s, u, L, $ allowed. Got '%c'", c)
		}
	}
	q.escapes = `\` + strings.Replace(escapes, "L", "\n", 1)
	return tag, syntax, q
}

// heredocEnd reads "| - TAG". As in Puppet, any line that ends with the tag closes the text.
func heredocEnd(line, tag string) (margin string, trim, found bool) {
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	line, found = strings.CutSuffix(strings.TrimRight(line, blanks), tag)
	if !found {
		return "", false, false
	}
	line, trim = strings.CutSuffix(strings.TrimRight(line, blanks), "-")
	if line, bar := strings.CutSuffix(strings.TrimRight(line, blanks), "|"); bar {
		margin = line[len(strings.TrimRight(line, blanks)):]
	}
	return margin, trim, true
}

func trimLineEnd(text string) string {
	if text, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(text, "\r")
	}
	return text
}

// wordsAnd reports whether text holds only word characters and extra.
func wordsAnd(text string, extra byte) bool {
	for _, c := range []byte(text) {
		if !isWord(c) && c != extra {
			return false
		}
	}
	return true
}

package parse

import (
	"strings"

	"example.com/pullet/internal/diag"
)

// ERB parses a template as a program whose value is the rendered text. With trim, <%- and -%>
// eat the space beside them, as in ERB's trim mode "-". The locals are as for Ruby.
//
// The template becomes Ruby text first, line for line, because real ones depend on the
// consequences: a comment in a tag hides the rest of its line, and _erbout is a variable.
func ERB(path, text string, trim bool, locals ...string) (*File, error) {
	src := &diag.Source{Path: path, Text: text}
	if len(text) > MaxSize {
		return program(src, text, false, nil)
	}
	comment, _, _ := strings.Cut(text, "%>")
	frozen := strings.HasPrefix(comment, "<%#") && frozenLiterals(comment[2:])
	var out script
	out.Grow(len(text) + len(text)/2)
	out.add("_erbout = +''")
	var plain strings.Builder
	for text != "" {
		before, after, found := strings.Cut(text, "<%")
		if rest, escaped := strings.CutPrefix(after, "%"); escaped || !found {
			plain.WriteString(text[:len(text)-len(rest)-min(len(after), 1)])
			text = rest
			continue
		}
		kind := byte(0)
		if after != "" && (oneOf(after[0], "=#") || trim && after[0] == '-') {
			kind, after = after[0], after[1:]
		}
		// The end of the previous tag counts as the start of a line.
		if bare := strings.TrimRight(before, " \t"); kind == '-' && (bare == "" || strings.HasSuffix(bare, "\n")) {
			before = bare
		}
		plain.WriteString(before)
		out.text(plain.String())
		plain.Reset()

		code, rest, closed := cutTag(after)
		if !closed {
			// ERB prints what follows a tag that is never closed.
			plain.WriteString(code)
			break
		}
		trimmed := trim && strings.HasSuffix(code, "-")
		text = rest
		if trimmed {
			code = code[:len(code)-1]
		}
		out.tag(kind, code)
		if trimmed && (text == "" || text[0] == '\n' || strings.HasPrefix(text, "\r\n")) {
			_, text, _ = strings.Cut(text, "\n")
			out.endLine()
		}
	}
	out.text(plain.String())
	out.add("_erbout")
	return program(src, out.String(), frozen, locals)
}

// cutTag splits text at the first %>. In the code before it, %%> stands for %>.
func cutTag(text string) (code, rest string, closed bool) {
	for from := 0; ; {
		i := strings.Index(text[from:], "%>")
		if i < 0 {
			return strings.ReplaceAll(text, "%%>", "%>"), "", false
		}
		from += i + 2
		if i == 0 || text[from-3] != '%' {
			return strings.ReplaceAll(text[:from-2], "%%>", "%>"), text[from:], true
		}
	}
}

// script collects the Ruby text of a template.
type script struct {
	strings.Builder
	midLine bool
}

func (s *script) add(statement ...string) {
	if s.midLine {
		s.WriteString("; ")
	}
	s.midLine = true
	for _, part := range statement {
		s.WriteString(part)
	}
}

func (s *script) endLine() {
	s.WriteByte('\n')
	s.midLine = false
}

func (s *script) text(text string) {
	if text == "" {
		return
	}
	s.add(`_erbout.<<("`)
	for i := range len(text) {
		switch c := text[i]; c {
		case '\n':
			s.WriteString(`\n`)
		case '"', '\\', '#':
			s.WriteByte('\\')
			fallthrough
		default:
			s.WriteByte(c)
		}
	}
	s.WriteString(`")`)
	s.WriteString(strings.Repeat("\n", strings.Count(text, "\n")))
}

func (s *script) tag(kind byte, code string) {
	switch kind {
	case '=':
		s.add("_erbout.<<((", code, ").to_s)")
	case '#':
		s.add(strings.Repeat("\n", strings.Count(code, "\n")))
	default:
		s.add(code)
		s.midLine = !strings.HasSuffix(code, "\n")
	}
}

package psych

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

type style uint8

const (
	plain style = iota
	singleQuoted
	doubleQuoted
	literal
	folded
)

// longestKey is the most bytes that a key may have without the explicit "? " form.
const longestKey = 128

// emitter lays items out in block style, breaking lines where Ruby's does.
type emitter struct {
	out       strings.Builder
	step      int  // of indentation
	width     int  // past which a space becomes a line break
	column    int  // in characters
	spaced    bool // the last thing written was white space
	inMargin  bool // the line holds only indentation and indicators such as "- "
	openEnded bool // the last block scalar keeps its trailing blank lines
}

func emit(root *item, format Format) string {
	e := emitter{step: format.Indentation, width: format.LineWidth}
	if e.step < 2 || e.step > 9 {
		e.step = 2
	}
	if e.width < 0 {
		e.width = math.MaxInt
	} else if e.width <= 2*e.step {
		e.width = 80
	}
	if format.Header {
		e.out.WriteString("%YAML 1.1\n")
	}
	e.text("---")
	e.item(root, -1, false, false)
	e.indent(0)
	if e.openEnded {
		e.out.WriteString("...\n")
	}
	return e.out.String()
}

func (e *emitter) char(c rune) {
	e.out.WriteRune(c)
	e.column++
	e.spaced, e.inMargin = false, false
}

func (e *emitter) text(text string) {
	for _, c := range text {
		e.char(c)
	}
}

// word writes text with a space before it if there is none.
func (e *emitter) word(text string) {
	if !e.spaced {
		e.char(' ')
	}
	e.text(text)
}

// bullet writes an indicator after which a nested collection may start on the same line.
func (e *emitter) bullet(indent int, text string) {
	e.indent(indent)
	e.text(text)
	e.inMargin = true
}

func (e *emitter) lineBreak(c rune) {
	e.out.WriteRune(c)
	e.column, e.inMargin = 0, true
}

// indent moves to a column, on a new line unless this one is still in its margin.
func (e *emitter) indent(column int) {
	if !e.inMargin || e.column > column || e.column == column && !e.spaced && column > 0 {
		e.lineBreak('\n')
	}
	for ; e.column < column; e.column++ {
		e.out.WriteByte(' ')
	}
	e.spaced, e.inMargin = true, true
}

// item writes it inside a collection that is indented by outer, or -1 at the top.
func (e *emitter) item(it *item, outer int, inMapping, simpleKey bool) {
	if it.kind == aliasItem {
		e.word("*" + it.anchor)
		if simpleKey {
			e.char(' ')
		}
		return
	}
	if it.anchor != "" {
		e.word("&" + it.anchor)
	}
	if it.tag != "" {
		e.word(it.tag)
	}
	inner := outer + e.step
	if outer < 0 {
		inner = 0
	}
	switch {
	case it.kind == scalarItem:
		e.scalar(it, max(outer, 0)+e.step, simpleKey)
	case it.kind == sequenceItem && len(it.children) == 0:
		e.word("[]")
	case len(it.children) == 0:
		e.word("{}")
	case it.kind == sequenceItem:
		if inMapping && !e.inMargin {
			inner = outer
		}
		for _, child := range it.children {
			e.bullet(inner, "-")
			e.item(child, inner, false, false)
		}
	default:
		for i := 0; i < len(it.children); i += 2 {
			e.entry(it.children[i], it.children[i+1], inner)
		}
	}
}

func (e *emitter) entry(key, value *item, indent int) {
	if len(key.children) == 0 && !strings.ContainsFunc(key.text, isBreak) && len(key.text)+len(key.tag)+len(key.anchor) <= longestKey {
		e.indent(indent)
		e.item(key, indent, true, true)
		e.char(':')
	} else {
		e.bullet(indent, "?")
		e.item(key, indent, true, false)
		e.bullet(indent, ":")
	}
	e.item(value, indent, true, false)
}

func isBreak(c rune) bool {
	return c == '\n' || c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029
}

func isPrintable(c rune) bool {
	return c == '\n' || c >= ' ' && c <= '~' || c >= 0xA0 && c <= 0xFFFD && c != 0xFEFF
}

// safeStyle returns the wanted style, or the next one that can hold the text.
func safeStyle(text []rune, want style, simpleKey bool) style {
	if len(text) == 0 {
		switch {
		case want == plain && simpleKey:
			return singleQuoted
		case want >= literal:
			return doubleQuoted
		}
		return want
	}
	last := len(text) - 1
	blankAfter := func(i int) bool { return i == last || text[i+1] == ' ' }
	start := string(text[:min(3, len(text))])
	plainOK := start != "---" && start != "..." && text[last] != ' ' &&
		!strings.ContainsRune(" #,[]{}&*!|>'\"%@`", text[0]) && (text[0] != '?' && text[0] != '-' || !blankAfter(0))
	singleOK := true
	for i, c := range text {
		switch {
		case !isPrintable(c) || isBreak(c) && i > 0 && text[i-1] == ' ':
			return doubleQuoted
		case isBreak(c):
			plainOK = false
			singleOK = singleOK && (i == last || text[i+1] != ' ')
		case c == ':' && blankAfter(i), c == '#' && i > 0 && text[i-1] == ' ':
			plainOK = false
		}
	}
	if want == plain && !plainOK {
		want = singleQuoted
	}
	if want == singleQuoted && !singleOK || want >= literal && (simpleKey || text[last] == ' ') {
		return doubleQuoted
	}
	return want
}

func (e *emitter) scalar(it *item, indent int, simpleKey bool) {
	text := []rune(it.text)
	chosen := safeStyle(text, it.style, simpleKey)
	if chosen != plain && it.typed && it.tag == "" {
		e.word("!")
	}
	width := e.width
	if simpleKey {
		width = math.MaxInt
	}
	switch chosen {
	case plain:
		if len(text) > 0 {
			e.word("")
		}
		e.flow(text, indent, width, false)
		e.spaced, e.inMargin = false, false
	case singleQuoted:
		e.word("'")
		e.flow(text, indent, width, true)
		e.char('\'')
	case doubleQuoted:
		e.escaped(text, indent, width)
	default:
		e.block(text, indent, chosen == folded)
	}
}

// mayWrap reports whether text[i] is a space, the first of its run, with text on both sides.
func mayWrap(text []rune, i int) bool {
	return text[i] == ' ' && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// flow writes the text of a plain or single-quoted scalar.
func (e *emitter) flow(text []rune, indent, width int, quoted bool) {
	for i, c := range text {
		switch {
		case mayWrap(text, i) && e.column > width && text[i+1] != ' ':
			e.indent(indent)
		case isBreak(c):
			if c == '\n' && (i == 0 || !isBreak(text[i-1])) {
				e.lineBreak('\n') // one break alone would read back as a space
			}
			e.lineBreak(c)
			if i == len(text)-1 || !isBreak(text[i+1]) {
				e.indent(indent)
			}
		case c == '\'' && quoted:
			e.text("''")
		default:
			e.char(c)
		}
	}
}

func (e *emitter) escaped(text []rune, indent, width int) {
	e.word(`"`)
	for i, c := range text {
		switch {
		case !isPrintable(c) || isBreak(c) || c == '"' || c == '\\':
			e.text(escape(c))
		case mayWrap(text, i) && e.column > width:
			e.indent(indent)
			if text[i+1] == ' ' {
				e.char('\\')
			}
		default:
			e.char(c)
		}
	}
	e.char('"')
}

func escape(c rune) string {
	for i, named := range []rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u2028\u2029") {
		if c == named {
			return `\` + `0abtnvfre"\NLP`[i:i+1]
		}
	}
	switch {
	case c <= 0xFF:
		return fmt.Sprintf(`\x%02X`, c)
	case c <= 0xFFFF:
		return fmt.Sprintf(`\u%04X`, c)
	}
	return fmt.Sprintf(`\U%08X`, c)
}

// block writes a literal or folded scalar.
func (e *emitter) block(text []rune, indent int, fold bool) {
	header, last := "|", len(text)-1
	if fold {
		header = ">"
	}
	if text[0] == ' ' || isBreak(text[0]) {
		header += strconv.Itoa(e.step)
	}
	e.openEnded = isBreak(text[last]) && (last == 0 || isBreak(text[last-1]))
	if e.openEnded {
		header += "+"
	} else if !isBreak(text[last]) {
		header += "-"
	}
	e.word(header)
	e.lineBreak('\n')
	indented := true // the current line starts with a space, so its break is not folded
	for i, c := range text {
		fresh := i == 0 || isBreak(text[i-1])
		switch {
		case isBreak(c):
			if fold && c == '\n' && !fresh && !indented && wordFollows(text[i:]) {
				e.lineBreak('\n')
			}
			e.lineBreak(c)
		case fresh:
			e.indent(indent)
			e.char(c)
			indented = c == ' '
		case fold && c == ' ' && e.column > e.width && text[i+1] != ' ':
			e.indent(indent)
		default:
			e.char(c)
		}
	}
}

// wordFollows reports whether the first character after the leading breaks is not a space.
func wordFollows(text []rune) bool {
	for _, c := range text {
		if !isBreak(c) {
			return c != ' '
		}
	}
	return false
}

package fileline

import (
	"index/suffixarray"
	"slices"
	"strings"
)

// searchesBeforeIndex is how often an unchanged text is read through before an index of it pays.
const searchesBeforeIndex = 64

// document is a file's text, which all the file_line resources of that file share.
type document struct {
	text     string
	searches int
	index    *suffixarray.Index
}

// span is a line of a document, with its line ending.
type span struct{ from, to int }

func (d *document) line(s span) string { return d.text[s.from:s.to] }

// linesWith lists, in order, the lines in which a text starts. Every line has the empty text.
func (d *document) linesWith(text string) []span {
	d.searches++
	if d.searches == searchesBeforeIndex {
		d.index = suffixarray.New([]byte(d.text))
	}
	var lines []span
	if d.index != nil && text != "" {
		offsets := d.index.Lookup([]byte(text), -1)
		slices.Sort(offsets)
		for _, offset := range offsets {
			if len(lines) == 0 || offset >= lines[len(lines)-1].to {
				lines = append(lines, d.lineAt(offset))
			}
		}
		return lines
	}
	for from := 0; from < len(d.text); {
		i := strings.Index(d.text[from:], text)
		if i < 0 {
			break
		}
		line := d.lineAt(from + i)
		lines = append(lines, line)
		from = line.to
	}
	return lines
}

func (d *document) lineAt(offset int) span {
	line := span{from: strings.LastIndexByte(d.text[:offset], '\n') + 1, to: len(d.text)}
	if i := strings.IndexByte(d.text[offset:], '\n'); i >= 0 {
		line.to = offset + i + 1
	}
	return line
}

// replace puts a text in the place of each span, which may be empty. The spans are in order.
func (d *document) replace(spans []span, with string) {
	var b strings.Builder
	b.Grow(len(d.text) + len(spans)*len(with) + 1)
	done := 0
	for _, s := range spans {
		b.WriteString(d.text[done:s.from])
		b.WriteString(with)
		done = s.to
	}
	b.WriteString(d.text[done:])
	*d = document{text: b.String()}
}

// terminate ends the last line, if it has no line ending.
func (d *document) terminate() {
	if d.text != "" && !strings.HasSuffix(d.text, "\n") {
		*d = document{text: d.text + "\n"}
	}
}

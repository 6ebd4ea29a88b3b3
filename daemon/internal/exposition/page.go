// Package exposition writes metrics in Prometheus's text format.
//
// Prometheus's own client would do, but it brings Protocol Buffers: 2 MB more of program, which every
// daemon keeps resident whether or not it serves metrics. The tests hold this package against that client.
package exposition

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ContentType is that of a Page's text.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// A Page gathers the samples of one scrape. Its zero value is ready for use.
type Page struct {
	families map[string]*family
}

// A family is all the samples of one metric, which the format wants side by side.
type family struct {
	kind    string
	help    string
	samples []string
}

// Gauge adds a value that can fall. Labels come as a name, its value, the next name and so on.
func (p *Page) Gauge(name, help string, value float64, labels ...string) {
	p.family(name, "gauge", help).add(name, value, labels...)
}

// Counter adds a value that only grows. Labels are as for Gauge.
func (p *Page) Counter(name, help string, value float64, labels ...string) {
	p.family(name, "counter", help).add(name, value, labels...)
}

func (p *Page) family(name, kind, help string) *family {
	if p.families == nil {
		p.families = map[string]*family{}
	}
	if p.families[name] == nil {
		p.families[name] = &family{kind: kind, help: help}
	}
	return p.families[name]
}

func (f *family) add(name string, value float64, labels ...string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		// One byte that is not UTF-8 would have Prometheus refuse the whole page.
		text := strings.ToValidUTF8(pair[1], "\uFFFD")
		text = strings.ReplaceAll(escape(text), `"`, `\"`)
		pairs = append(pairs, pair[0]+`="`+text+`"`)
	}
	if len(pairs) > 0 {
		slices.Sort(pairs)
		name += "{" + strings.Join(pairs, ",") + "}"
	}
	f.samples = append(f.samples, name+" "+strconv.FormatFloat(value, 'g', -1, 64))
}

// escape keeps text on one line.
func escape(text string) string {
	text = strings.ReplaceAll(text, `\`, `\\`)
	return strings.ReplaceAll(text, "\n", `\n`)
}

// String gives the page, with its metrics sorted by name and their samples by label.
func (p *Page) String() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(p.families)) {
		f := p.families[name]
		if f.kind != summary {
			slices.Sort(f.samples)
		}
		lines = append(lines, "# HELP "+name+" "+escape(f.help), "# TYPE "+name+" "+f.kind)
		lines = append(lines, f.samples...)
	}
	return strings.Join(append(lines, ""), "\n")
}

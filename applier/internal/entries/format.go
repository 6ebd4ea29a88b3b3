// Package entries manages one record among many in a line-based file, such as /etc/hosts or a crontab.
// A type supplies the file's Format and the values that it wants; this package finds the record,
// compares it and rewrites the file.
package entries

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

// Header opens each file that is written. Puppet replaces lines that start this way, and so do we.
const Header = headerMark + ": pullet manages some of the entries in this file.\n" +
	headerMark + ": It undoes changes to those, and keeps the others, though it may\n" +
	headerMark + ": even out their spacing.\n"

const headerMark = "# HEADER"

// Spaces is what separates fields.
const Spaces = " \t\r\n\f\v"

// Attrs is the values of a record by attribute: each a String or an Array of them. A missing one is absent.
type Attrs map[string]pcore.Value

// Text gives an attribute, with sep between the items of a list.
func (a Attrs) Text(name, sep string) string { return strings.Join(a.List(name), sep) }

// List gives the items of an attribute.
func (a Attrs) List(name string) (items []string) {
	if v, ok := a[name]; ok {
		for _, item := range pcore.Flatten(v) {
			text, _ := resource.Text(item)
			items = append(items, text)
		}
	}
	return items
}

// Require fails unless each of the attributes has a value.
func (a Attrs) Require(names ...string) error {
	for _, name := range names {
		if a.Text(name, "") == "" {
			return fmt.Errorf("Field '%s' is required", name)
		}
	}
	return nil
}

// Record is an entry of a file or, if Attrs is nil, a line that is none.
type Record struct {
	Key   string // what a resource finds it by; may be empty
	Attrs Attrs
	Text  string // if set, is written back as it is until the record changes

	removed bool // it only keeps its place, so that the others keep theirs
}

// Format is how one kind of file is read and written.
type Format struct {
	Default string // the file of a resource that names none; may be empty
	Mode    uint32 // of a new file
	Parse   func(target string, lines []string) []Record
	Render  func(Record) (string, error)
	// Likeness, if set, sorts the records that have no key into groups, for Table.Nameless.
	Likeness func(Record) string
	// Prompt has each change written at once, since a command checks it or acts on it.
	Prompt bool
	// Load replaces reading the file named target.
	Load func(ctx context.Context, h *host.Host, target string) (string, error)
}

// Records parses a whole file.
func (f *Format) Records(target, text string) []Record {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.HasPrefix(line, headerMark) })
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return f.Parse(target, lines)
}

// Text gives a whole file.
func (f *Format) Text(records []Record) (string, error) {
	lines := make([]string, 0, len(records))
	for i := range records {
		r := &records[i]
		if r.removed {
			continue
		}
		if err := f.render(r); err != nil {
			return "", err
		}
		lines = append(lines, r.Text)
	}
	return Header + strings.Join(lines, "\n") + "\n", nil
}

// render gives a record its Text, once.
func (f *Format) render(r *Record) error {
	if r.Attrs == nil || r.Text != "" {
		return nil
	}
	text, err := f.Render(*r)
	if err == nil {
		r.Text = text
	}
	return err
}

// EachLine makes a Parse for a format with one record to a line. A line that parse refuses is kept as it is.
func EachLine(parse func(line string) (Record, bool)) func(string, []string) []Record {
	return func(_ string, lines []string) []Record {
		records := make([]Record, len(lines))
		for i, line := range lines {
			records[i] = Record{Text: line}
			if bare := strings.TrimLeft(line, Spaces); bare != "" && bare[0] != '#' {
				if r, ok := parse(line); ok {
					records[i] = r
				}
			}
		}
		return records
	}
}

// Fields splits at ASCII white space only, as the programs that read these files do.
func Fields(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || '\t' <= r && r <= '\r' })
}

// CutField splits off the first field, and the white space after it.
func CutField(line string) (field, rest string) {
	if i := strings.IndexAny(line, Spaces); i >= 0 {
		return line[:i], strings.TrimLeft(line[i:], Spaces)
	}
	return line, ""
}

// List finds the entries of the default file.
func (f *Format) List(ctx context.Context, h *host.Host) ([]resource.Instance, error) {
	t, err := f.Read(ctx, h, f.Default)
	if err != nil {
		return nil, err
	}
	var found []resource.Instance
	for r := range t.Entries() {
		found = append(found, resource.Instance{Title: r.Key, State: r.State(f.Default)})
	}
	return found, nil
}

// State gives a record as a manifest would declare it.
func (r Record) State(target string) *pcore.Hash {
	if r.Attrs == nil {
		return pcore.HashOf(pcore.String("ensure"), pcore.String("absent"))
	}
	state := pcore.HashOf(pcore.String("ensure"), pcore.String("present"))
	for _, name := range slices.Sorted(maps.Keys(r.Attrs)) {
		if name != "name" && r.Attrs.Text(name, "") != "" {
			state.Set(pcore.String(name), r.Attrs[name])
		}
	}
	state.Set(pcore.String("target"), pcore.String(target))
	return state
}

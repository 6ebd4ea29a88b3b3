// Package entries manages one record among many in a line-based file, such as /etc/hosts or a crontab.
// A type supplies the file's Format and the values that it wants; this package finds the record,
// compares it and rewrites the file.
package entries

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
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
}

// Format is how one kind of file is read and written.
type Format struct {
	Default string // the file of a resource that names none; may be empty
	Mode    uint32 // of a new file
	Parse   func(target string, lines []string) []Record
	Render  func(Record) (string, error)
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
	lines := make([]string, len(records))
	for i, r := range records {
		lines[i] = r.Text
		if r.Attrs != nil && r.Text == "" {
			var err error
			if lines[i], err = f.Render(r); err != nil {
				return "", err
			}
		}
	}
	return Header + strings.Join(lines, "\n") + "\n", nil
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

// Table is a parsed file. It is shared, and must not be changed.
type Table struct {
	Records []Record
	last    map[string]int
	text    string
}

func newTable(text string, records []Record) *Table {
	t := &Table{Records: records, last: make(map[string]int, len(records)), text: text}
	for i, r := range records {
		if r.Key != "" {
			t.last[r.Key] = i
		}
	}
	return t
}

// Read parses a file, once until something changes. A missing file is empty.
func (f *Format) Read(ctx context.Context, h *host.Host, target string) (*Table, error) {
	return f.read(ctx, h, target, nil)
}

// read gives known instead of parsing, if the file still has its text.
func (f *Format) read(ctx context.Context, h *host.Host, target string, known *Table) (*Table, error) {
	type key struct {
		format *Format
		target string
	}
	return host.Cached(h, key{f, target}, func() (*Table, error) {
		load := f.Load
		if load == nil {
			load = loadFile
		}
		text, err := load(ctx, h, target)
		if err != nil {
			return nil, err
		}
		if known != nil && known.text == text {
			return known, nil
		}
		return newTable(text, f.Records(target, text)), nil
	})
}

func loadFile(_ context.Context, h *host.Host, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	data, err := h.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

// Entries yields the record that counts for each key, which is its last, in the order that the keys first appear.
func (t *Table) Entries() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		seen := map[string]bool{"": true}
		for _, r := range t.Records {
			if !seen[r.Key] && !yield(t.Records[t.last[r.Key]]) {
				return
			}
			seen[r.Key] = true
		}
	}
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

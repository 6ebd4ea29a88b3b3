package entries

import (
	"context"
	"iter"
	"slices"

	"example.com/pullet/applier/internal/host"
)

// Table is a parsed file. All the resources of that file share it, and only Entry changes it.
//
// It lasts for as long as no one else changes the file. Parsing what we wrote would renumber
// the nameless entries, and drop a blank line that ends the file for now.
type Table struct {
	Records []Record
	byKey   map[string][]int // in order; the last counts

	likeness   func(Record) string
	byLikeness map[string][]int
}

func newTable(records []Record, likeness func(Record) string) *Table {
	t := &Table{Records: records, byKey: make(map[string][]int, len(records)), likeness: likeness, byLikeness: map[string][]int{}}
	for i := range records {
		t.index(i)
	}
	return t
}

func (t *Table) index(i int) {
	switch r := t.Records[i]; {
	case r.Key != "":
		t.byKey[r.Key] = append(t.byKey[r.Key], i)
	case r.Attrs != nil && t.likeness != nil:
		likeness := t.likeness(r)
		t.byLikeness[likeness] = append(t.byLikeness[likeness], i)
	}
}

// Nameless gives the indexes of the records with no key that had this Likeness when they were read.
func (t *Table) Nameless(likeness string) []int { return t.byLikeness[likeness] }

// Has reports whether a record has this key.
func (t *Table) Has(key string) bool { return len(t.byKey[key]) > 0 }

// find gives the record that counts for a key.
func (t *Table) find(key string) (index int, ok bool) {
	indexes := t.byKey[key]
	if len(indexes) == 0 {
		return 0, false
	}
	return indexes[len(indexes)-1], true
}

func (t *Table) append(r Record) {
	t.Records = append(t.Records, r)
	t.index(len(t.Records) - 1)
}

func (t *Table) prepend(r Record) { *t = *newTable(slices.Insert(t.Records, 0, r), t.likeness) }

func (t *Table) remove(index int) {
	key := t.Records[index].Key
	t.byKey[key] = slices.DeleteFunc(t.byKey[key], func(i int) bool { return i == index })
	t.Records[index] = Record{removed: true}
}

// Read parses a file, once until it changes. A missing file is empty.
func (f *Format) Read(ctx context.Context, h *host.Host, target string) (*Table, error) {
	load := func() (string, error) {
		switch {
		case f.Load != nil:
			return f.Load(ctx, h, target)
		case target == "":
			return "", nil
		}
		return h.ReadText(target)
	}
	return host.OpenDraft(h, target, f, load, func(text string) *Table { return newTable(f.Records(target, text), f.Likeness) })
}

// Entries yields the record that counts for each key, which is its last, in the order that the keys first appear.
func (t *Table) Entries() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for i, r := range t.Records {
			indexes := t.byKey[r.Key]
			isFirst := len(indexes) > 0 && indexes[0] == i
			if isFirst && !yield(t.Records[indexes[len(indexes)-1]]) {
				return
			}
		}
	}
}

package entries

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Want is one property of a declaration.
type Want struct {
	Name  string
	Value pcore.Value // nil asks that it be absent
	// Same replaces plain equality. It is given nil for an absent value.
	Same func(is pcore.Value) bool
	// Replaces names an attribute that cannot be set together with this one.
	Replaces string
}

// Entry is a resource that stands for one record. A type embeds it.
type Entry struct {
	Format *Format
	Decl   *resource.Decl
	Key    string
	Target string
	Ensure string // "present", "absent", or "" to change only a record that exists
	Wants  []Want // in the order of the schema
	Base   Attrs  // what a new record has besides Wants

	// Elsewhere lists other files that may hold the record, from which it is then moved.
	// The default is the format's file and those of the catalog's other resources of the type.
	Elsewhere func() []string
	// Adopt picks a record that has no key, or returns -1.
	Adopt func([]Record) int
	// Store replaces writing the file named target.
	Store func(ctx context.Context, h *host.Host, target, text string) error

	Peers []*resource.Decl // the catalog's resources of this type, once it is ordered

	// written holds the records behind each file that this run wrote, and is shared with the peers.
	// Parsing the file again would renumber its nameless entries, and drop a blank line that ends it for now.
	written map[string]*Table

	refusal error
	edits   []Want
	removed bool
}

// New starts an Entry. As in Puppet, ensure defaults to present only if a property is set.
func New(f *Format, d *resource.Decl, key string) *Entry {
	e := &Entry{Format: f, Decl: d, Key: key, Target: d.StringOr("target", f.Default)}
	e.Ensure = d.Enum("ensure", DefaultEnsure(d))
	e.Base = Attrs{"name": pcore.String(d.Name())}
	e.Forbid("name", d.Name(), "")
	if old := entryOf(d); old != nil { // its Deferred values have just been resolved
		e.Peers, e.written = old.Peers, old.written
	}
	return e
}

// DefaultEnsure is "present" if the declaration sets any property, and else "".
func DefaultEnsure(d *resource.Decl) string {
	for _, p := range d.Params {
		if a := d.Schema.Attribute(p.Name); a != nil && a.Property {
			return "present"
		}
	}
	return ""
}

// Forbid makes the resource fail if text holds a line break or one of chars. Puppet lets such
// values through, so they fail this resource alone and leave the catalog valid.
func (e *Entry) Forbid(name, text, chars string) {
	if e.refusal != nil {
		return
	}
	if strings.ContainsAny(text, "\n\r\x00") {
		e.refusal = fmt.Errorf("%s cannot include a newline, which would start another entry", name)
	} else if strings.ContainsAny(text, chars) {
		e.refusal = fmt.Errorf("%s cannot include any of %q, which would change the entry's meaning", name, chars)
	}
}

// WantText wants an attribute's text, if it is declared, and returns it. It must hold none of forbidden.
func (e *Entry) WantText(name, forbidden string) (text string, declared bool) {
	if e.Decl.Value(name) == pcore.Undef {
		return "", false
	}
	text = e.Decl.String(name)
	e.Forbid(name, text, forbidden)
	e.Wants = append(e.Wants, Want{Name: name, Value: pcore.String(text)})
	return text, true
}

// Autorequire only takes note of the other resources of the type.
func (e *Entry) Autorequire(l resource.Links) {
	e.Peers = l.OfType(e.Decl.Type)
	first := cmp.Or(entryOf(e.Peers[0]), e)
	if first.written == nil {
		first.written = map[string]*Table{}
	}
	e.written = first.written
}

// Edits names the file.
func (e *Entry) Edits() []string { return []string{e.Target} }

func (e *Entry) entry() *Entry { return e }

func entryOf(d *resource.Decl) *Entry {
	if r, ok := d.Impl.(interface{ entry() *Entry }); ok {
		return r.entry()
	}
	return nil
}

func (e *Entry) read(ctx context.Context, h *host.Host, file string) (*Table, error) {
	return e.Format.read(ctx, h, file, e.written[file])
}

// files lists the type's files in the order that Puppet reads them.
func (e *Entry) files() []string {
	if e.Elsewhere != nil {
		return e.Elsewhere()
	}
	files := []string{e.Format.Default}
	for _, d := range e.Peers {
		if peer := entryOf(d); peer != nil && !slices.Contains(files, peer.Target) {
			files = append(files, peer.Target)
		}
	}
	return files
}

// Place is where a record was found. If it was not, Attrs is nil.
type Place struct {
	Record
	File  string
	table *Table
	index int
}

// Find looks for the record in the target, and then elsewhere.
func (e *Entry) Find(ctx context.Context, h *host.Host) (Place, error) {
	if e.refusal != nil {
		return Place{}, e.refusal
	}
	t, err := e.read(ctx, h, e.Target)
	if err != nil {
		return Place{}, err
	}
	i, ok := t.last[e.Key]
	if !ok && e.Adopt != nil {
		i = e.Adopt(t.Records)
		ok = i >= 0
	}
	if ok {
		return Place{t.Records[i], e.Target, t, i}, nil
	}
	for _, file := range e.files() {
		// A file that cannot be read fails the resources that name it, and no others.
		if t, err := e.read(ctx, h, file); err == nil {
			if i, ok := t.last[e.Key]; ok {
				return Place{t.Records[i], file, t, i}, nil
			}
		}
	}
	return Place{}, nil
}

// Read gives the record as it is.
func (e *Entry) Read(ctx context.Context, h *host.Host) (*pcore.Hash, error) {
	at, err := e.Find(ctx, h)
	return at.State(at.File), err
}

// Plan compares the record. Its changes are only noted; Flush writes them.
func (e *Entry) Plan(ctx context.Context, h *host.Host) ([]resource.Change, error) {
	at, err := e.Find(ctx, h)
	switch {
	case err != nil:
		return nil, err
	case at.Attrs == nil && e.Ensure == "present":
		return []resource.Change{resource.Creation(func(context.Context) error { e.Create(); return nil })}, nil
	case at.Attrs == nil:
		return nil, nil
	case e.Ensure == "absent":
		return []resource.Change{resource.Removal(func(context.Context) error { e.Remove(); return nil })}, nil
	}
	return e.Differences(at), nil
}

// Create has Flush write every wanted value.
func (e *Entry) Create() { e.edits = e.Wants }

// Remove has Flush remove the record.
func (e *Entry) Remove() { e.removed = true }

// Differences lists the properties in which an existing record differs.
func (e *Entry) Differences(at Place) []resource.Change {
	var changes []resource.Change
	for _, w := range e.Wants {
		is := at.Attrs[w.Name]
		if w.Same != nil && w.Same(is) || w.Same == nil && same(is, w.Value) {
			continue
		}
		c := resource.Change{Property: w.Name, From: show(is), To: show(w.Value), Do: func(context.Context) error {
			e.edits = append(e.edits, w)
			return nil
		}}
		changes = append(changes, c)
	}
	if at.File != e.Target {
		changes = append(changes, resource.Change{Property: "target", From: resource.Quote(at.File), To: resource.Quote(e.Target)})
		position := func(c resource.Change) int {
			return slices.IndexFunc(e.Decl.Schema.Attributes, func(a catalog.Attribute) bool { return a.Name == c.Property })
		}
		slices.SortStableFunc(changes, func(a, b resource.Change) int { return position(a) - position(b) })
	}
	return changes
}

func same(a, b pcore.Value) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return pcore.Same(a, b)
}

func show(v pcore.Value) string {
	if v == nil {
		return resource.Absent
	}
	return resource.Show(v)
}

// Flush writes what was noted into the file as it is now, so that others' edits since Plan survive.
func (e *Entry) Flush(ctx context.Context, h *host.Host) error {
	edits, removed := e.edits, e.removed
	e.edits, e.removed = nil, false
	h.Changed()
	at, err := e.Find(ctx, h)
	if err != nil || removed && at.Attrs == nil {
		return err
	}
	if !removed {
		if err := e.put(ctx, h, at, edits); err != nil || at.Attrs == nil || at.File == e.Target {
			return err
		}
	}
	return e.write(ctx, h, at.File, slices.Delete(slices.Clone(at.table.Records), at.index, at.index+1))
}

func (e *Entry) put(ctx context.Context, h *host.Host, at Place, edits []Want) error {
	r := Record{Key: at.Key, Attrs: maps.Clone(at.Attrs)}
	if r.Attrs == nil {
		r = Record{Key: e.Key, Attrs: maps.Clone(e.Base)}
	}
	for _, w := range edits {
		delete(r.Attrs, w.Replaces)
		if r.Attrs[w.Name] = w.Value; w.Value == nil {
			delete(r.Attrs, w.Name)
		}
	}
	t, err := e.read(ctx, h, e.Target)
	if err != nil {
		return err
	}
	records := slices.Clone(t.Records)
	switch files := e.files(); {
	case at.Attrs != nil && at.File == e.Target:
		records[at.index] = r
	case at.Attrs != nil && slices.Index(files, at.File) < slices.Index(files, e.Target):
		records = slices.Insert(records, 0, r) // Puppet keeps the records of all files in one list
	default:
		records = append(records, r)
	}
	return e.write(ctx, h, e.Target, records)
}

func (e *Entry) write(ctx context.Context, h *host.Host, target string, records []Record) error {
	text, err := e.Format.Text(records)
	if err != nil {
		return err
	}
	if e.Format.Load == nil && e.written[target] == nil && !e.Decl.Owner.Secret() && !e.Decl.Sensitive("") {
		if err := h.Backup(target); err != nil {
			return fmt.Errorf("Could not back up %s: %w", target, err)
		}
	}
	if e.written != nil {
		e.written[target] = newTable(text, records)
	}
	if e.Store != nil {
		return e.Store(ctx, h, target, text)
	}
	return h.WriteFile(target, []byte(text), host.Perm{Mode: &e.Format.Mode, IfNew: true})
}

package entries

import (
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
	Adopt func(*Table) int
	// Store replaces writing the file named target.
	Store func(ctx context.Context, h *host.Host, target, text string) error

	targets *Targets // of the catalog's resources of this type, once it is ordered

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
		e.targets = old.targets
		e.targets.Add(e.Target)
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
	e.targets = resource.Shared(l, e.Format, func() *Targets {
		targets := &Targets{}
		targets.Add(e.Format.Default)
		return targets
	})
	e.targets.Add(e.Target)
}

// Targets is the files that some resources name, each once, in order. A nil Targets has none.
type Targets struct {
	list []string
	seen map[string]bool
}

// Add adds a file.
func (t *Targets) Add(file string) {
	if t == nil || t.seen[file] {
		return
	}
	if t.seen == nil {
		t.seen = map[string]bool{}
	}
	t.seen[file] = true
	t.list = append(t.list, file)
}

// List gives the files. The caller must not change them.
func (t *Targets) List() []string {
	if t == nil {
		return nil
	}
	return t.list
}

// Drafts implements resource.Drafter.
func (e *Entry) Drafts() bool { return !e.Format.Prompt }

// Edits names the file.
func (e *Entry) Edits() []string { return []string{e.Target} }

func (e *Entry) entry() *Entry { return e }

func entryOf(d *resource.Decl) *Entry {
	if r, ok := d.Impl.(interface{ entry() *Entry }); ok {
		return r.entry()
	}
	return nil
}

// files lists the type's files in the order that Puppet reads them.
func (e *Entry) files() []string {
	if e.Elsewhere != nil {
		return e.Elsewhere()
	}
	if e.targets == nil {
		return []string{e.Format.Default}
	}
	return e.targets.List()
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
	t, err := e.Format.Read(ctx, h, e.Target)
	if err != nil {
		return Place{}, err
	}
	i, ok := t.find(e.Key)
	if !ok && e.Adopt != nil {
		i = e.Adopt(t)
		ok = i >= 0
	}
	if ok {
		return Place{t.Records[i], e.Target, t, i}, nil
	}
	for _, file := range e.files() {
		// A file that cannot be read fails the resources that name it, and no others.
		if t, err := e.Format.Read(ctx, h, file); err == nil {
			if i, ok := t.find(e.Key); ok {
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
	// A record that moves is written to its new file first, so that a crash loses nothing.
	at.table.remove(at.index)
	return e.save(ctx, h, at.File, at.table)
}

func (e *Entry) put(ctx context.Context, h *host.Host, at Place, edits []Want) error {
	exists := at.Attrs != nil
	r := Record{Key: e.Key, Attrs: maps.Clone(e.Base)}
	if exists {
		r = Record{Key: at.Key, Attrs: maps.Clone(at.Attrs)}
	}
	for _, w := range edits {
		delete(r.Attrs, w.Replaces)
		r.Attrs[w.Name] = w.Value
		if w.Value == nil {
			delete(r.Attrs, w.Name)
		}
	}
	// A record that cannot be written must fail its own resource, and never enter the table.
	if err := e.Format.render(&r); err != nil {
		return err
	}
	t, err := e.Format.Read(ctx, h, e.Target)
	if err != nil {
		return err
	}
	switch {
	case exists && at.File == e.Target:
		t.Records[at.index] = r
	case exists && slices.Index(e.files(), at.File) < slices.Index(e.files(), e.Target):
		t.prepend(r) // Puppet keeps the records of all files in one list
	default:
		t.append(r)
	}
	return e.save(ctx, h, e.Target, t)
}

func (e *Entry) save(ctx context.Context, h *host.Host, target string, t *Table) error {
	render := func() (string, error) { return e.Format.Text(t.Records) }
	return h.SaveDraft(target, render, func(text string) error {
		firstWriteOfAFile := e.Format.Load == nil && !h.Saved(target)
		if firstWriteOfAFile && !e.Decl.Owner.Secret() && !e.Decl.Sensitive("") {
			if err := h.Backup(target); err != nil {
				return fmt.Errorf("Could not back up %s: %w", target, err)
			}
		}
		if e.Store != nil {
			return e.Store(ctx, h, target, text)
		}
		return h.WriteFile(target, []byte(text), host.Perm{Mode: &e.Format.Mode, IfNew: true})
	})
}

package plan

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Action is what happens to a resource.
type Action string

// The actions.
const (
	Add     Action = "add"
	Modify  Action = "modify"
	Remove  Action = "remove" // it is no longer managed, which does not take it off the host
	Refresh Action = "refresh"
)

// Change is the difference in one resource.
type Change struct {
	Action     Action      `json:"action"`
	Resource   string      `json:"resource"`
	File       string      `json:"file,omitempty"`
	Line       int         `json:"line,omitempty"`
	Exporter   string      `json:"exporter,omitempty"`
	Attributes []Attribute `json:"attributes,omitempty"`

	ref      catalog.Ref
	notifies bool // applying it would refresh its subscribers
}

// Attribute is the difference in one attribute: two values, a diff, or the reason why neither is shown.
type Attribute struct {
	Name   string `json:"name"`
	Before string `json:"before,omitempty"` // as Puppet code; empty if unset
	After  string `json:"after,omitempty"`
	Diff   string `json:"diff,omitempty"`
	Hidden string `json:"hidden,omitempty"` // "secret", "show_diff is off", "binary" or "large"
}

// key is the same for changes that differ only in the unchanged lines around them.
func (c Change) key() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %q", c.Action, c.Resource)
	for _, a := range c.Attributes {
		fmt.Fprintf(&b, "%q%q%q%q", a.Name, a.Before, a.After, a.Hidden)
		for line := range strings.Lines(a.Diff) {
			if line[0] == '+' || line[0] == '-' {
				b.WriteString(line)
			}
		}
	}
	return b.String()
}

// differ compares two lists of resources.
type differ struct {
	before, after  *files
	secrets        func() *fleet.Secrets
	oldAll, newAll []*catalog.Resource // the lists that are being compared
	containers     bool                // compare classes and defined types in full
}

// Catalogs gives every difference between two catalogs of one tree, those of classes and defined types included.
func Catalogs(t *fleet.Tree, before, after *catalog.Catalog) []Change {
	sources := newFiles(t)
	d := &differ{before: sources, after: sources, containers: true}
	d.secrets = sync.OnceValue(func() *fleet.Secrets { return fleet.NewSecrets(t.Mask, before, after) })
	return d.resources(before.Resources, after.Resources)
}

func (d *differ) resources(before, after []*catalog.Resource) (changes []Change) {
	d.oldAll, d.newAll = before, after
	note := func(old, next *catalog.Resource) {
		if c, differs := d.resource(old, next); differs {
			changes = append(changes, c)
		}
	}
	// Most catalogs hold the same resources in the same order, and need no index.
	for len(before) > 0 && len(after) > 0 && before[0].Ref == after[0].Ref {
		note(before[0], after[0])
		before, after = before[1:], after[1:]
	}
	left := make(map[catalog.Ref]*catalog.Resource, len(before))
	for _, r := range before {
		left[r.Ref] = r
	}
	for _, r := range after {
		note(left[r.Ref], r)
		delete(left, r.Ref)
	}
	for _, r := range before {
		if left[r.Ref] != nil {
			note(r, nil)
		}
	}
	return changes
}

// resource compares two declarations, of which either may be nil.
func (d *differ) resource(old, next *catalog.Resource) (Change, bool) {
	r, side := next, d.after
	if r == nil {
		r, side = old, d.before
	}
	// A container does nothing itself: its parameters show in what it holds, and only its relationships are its own.
	container := !d.containers && (r.Kind == catalog.KindDefined || r.Type == "Class" || r.Type == "Stage" || r.Type == "Node")
	c := Change{Action: Modify, ref: r.Ref}
	switch {
	case container && (old == nil || next == nil):
		return c, false
	case next == nil:
		c.Action = Remove
	case old == nil:
		c.Action, c.Attributes = Add, d.attributes(&catalog.Resource{}, next, false)
	default:
		c.Attributes = d.attributes(old, next, container)
		if c.Attributes == nil {
			return c, false
		}
	}
	at := side.tree.Paths().Place(r.At, "")
	c.Resource, c.File, c.Line, c.Exporter = d.secrets().Hide(r.String()), at.File, at.Line, r.Exporter
	refreshOnly, _ := r.Get("refreshonly")
	c.notifies = !container && pcore.ToString(refreshOnly) != "true" && (c.Action == Add || slices.ContainsFunc(c.Attributes, takesEffect))
	return c, true
}

// takesEffect is false for an attribute that only steers how a resource is applied.
func takesEffect(a Attribute) bool {
	return !slices.Contains(catalog.Metaparameters, a.Name) && !slices.Contains([]string{
		"backup", "checksum", "hasrestart", "hasstatus", "logoutput", "restart", "show_diff", "source", "timeout", "validate_cmd",
	}, a.Name)
}

func (d *differ) attributes(old, next *catalog.Resource, container bool) (changed []Attribute) {
	if _, sourced := old.Get("source"); old == next && !sourced {
		return nil // one catalog serves for both trees
	}
	if old.Exporter != "" && slices.EqualFunc(old.Params, next.Params, func(a, b catalog.Param) bool {
		return a.Name == b.Name && a.Name != "source" && pcore.Same(a.Value, b.Value)
	}) {
		return nil // in a large fleet, most of a catalog
	}
	holdsFile := false
	compare := func(name string, before, after pcore.Value) {
		if container && !slices.Contains([]string{"before", "require", "notify", "subscribe", "stage"}, name) {
			return
		}
		if !container && (name == "content" || name == "source") {
			holdsFile = true
		}
		if name == "content" && isText(before) && isText(after) || d.same(before, after) {
			return
		}
		changed = append(changed, d.attribute(next.Type, name, before, after))
	}
	shared := 0
	for _, p := range next.Params {
		before, had := old.Get(p.Name)
		compare(p.Name, before, p.Value)
		if had {
			shared++
		}
	}
	for i := 0; shared < len(old.Params) && i < len(old.Params); i++ {
		if _, has := next.Get(old.Params[i].Name); !has {
			compare(old.Params[i].Name, old.Params[i].Value, pcore.Undef)
		}
	}
	if holdsFile {
		changed = append(changed, d.contents(old, next)...)
	}
	return changed
}

func isText(v pcore.Value) bool {
	_, ok := v.(pcore.String)
	return ok || v == pcore.Undef
}

// same disregards the folder that each tree happens to be in.
func (d *differ) same(before, after pcore.Value) bool {
	if pcore.Same(before, after) {
		return true
	}
	return pcore.HasSensitive(before) == pcore.HasSensitive(after) &&
		d.before.portable(string(pcore.JSON(pcore.Reveal(before)))) == d.after.portable(string(pcore.JSON(pcore.Reveal(after))))
}

func (d *differ) attribute(typ, name string, before, after pcore.Value) Attribute {
	const wide = 60
	if s := d.secrets(); s.In(typ, name, before) || s.In(typ, name, after) {
		return Attribute{Name: name, Hidden: "secret"}
	}
	a := Attribute{Name: name}
	if before != pcore.Undef {
		a.Before = d.before.portable(pcore.Inspect(before))
	}
	if after != pcore.Undef {
		a.After = d.after.portable(pcore.Inspect(after))
	}
	oldLines, oldLong := lines(before)
	newLines, newLong := lines(after)
	if (oldLong || newLong) && len(a.Before)+len(a.After) > wide {
		if diff := unified(d.before.portable(oldLines), d.after.portable(newLines)); diff != "" {
			return Attribute{Name: name, Diff: diff}
		}
	}
	return a
}

// lines writes a value with an item a line, and reports whether that made several.
func lines(v pcore.Value) (string, bool) {
	var b strings.Builder
	switch v := v.(type) {
	case pcore.String:
		b.WriteString(strings.TrimSuffix(string(v), "\n") + "\n")
	case pcore.Array:
		for _, item := range v {
			b.WriteString(pcore.Inspect(item) + "\n")
		}
	case *pcore.Hash:
		for key, item := range v.All() {
			b.WriteString(pcore.Inspect(key) + " => " + pcore.Inspect(item) + "\n")
		}
	default:
		if v != pcore.Undef {
			b.WriteString(pcore.Inspect(v) + "\n")
		}
	}
	return b.String(), strings.Count(b.String(), "\n") > 1
}

// unified gives the hunks of a diff, without its two lines of file names.
func unified(before, after string) string {
	diff := udiff.Unified("", "", before, after)
	return diff[max(strings.Index(diff, "@@"), 0):]
}

// contents compares the files that two declarations put in place, whether they are given inline or as a source.
func (d *differ) contents(old, next *catalog.Resource) (changed []Attribute) {
	before, after := d.before.of(old), d.after.of(next)
	if maps.Equal(before, after) {
		return nil
	}
	// The shared answers know no catalog. In this one, part of a folder may be declared by itself.
	if isFolder(before) {
		before = d.before.copied(old, d.oldAll)
	}
	if isFolder(after) {
		after = d.after.copied(next, d.newAll)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		was, had := before[name]
		is, has := after[name]
		if had == has && was == is {
			continue
		}
		a := Attribute{Name: "content"}
		if name != "" {
			a.Name = "content of " + path.Clean(name)
		}
		a.Hidden = cmp.Or(d.whyHidden(next, is), d.whyHidden(old, was))
		if a.Hidden == "" {
			a.Diff = unified(was.text, is.text)
		}
		switch {
		case a.Diff+a.Hidden != "":
		case has:
			a.After = "''"
		default:
			a.Before = "''"
		}
		// Content that turns secret or deferred is already listed, and the old text may be the very secret.
		if content, _ := next.Get("content"); !isText(content) {
			continue
		} else if content, _ = old.Get("content"); isText(content) {
			changed = append(changed, a)
		}
	}
	return changed
}

func isFolder(files map[string]file) bool {
	_, single := files[""]
	return len(files) > 0 && !single
}

func (d *differ) whyHidden(r *catalog.Resource, f file) string {
	source, _ := r.Get("source")
	show, _ := r.Get("show_diff")
	switch word := pcore.ToString(show); {
	case pcore.HasSensitive(source) || d.secrets().InText(f.text):
		return "secret"
	case word == "false" || word == "no":
		return "show_diff is off"
	case f.large:
		return "large"
	case !utf8.ValidString(f.text) || strings.Contains(f.text, "\x00"):
		return "binary"
	}
	return ""
}

// Package ini is the inifile module's types: ini_setting, and ini_subsetting for one item of a setting.
package ini

import (
	"context"
	"crypto/md5"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

const maxIndent = 1000

// Setting returns the ini_setting type.
func Setting() resource.Type { return resource.Type{New: declareSetting, Providers: []string{"ruby"}} }

// place is the setting that a resource of either type works on.
type place struct {
	syntax
	decl                *resource.Decl
	path, section, name string
	value               string
	hasValue, present   bool
	shown               string // the show_diff attribute
}

func declarePlace(d *resource.Decl) place {
	p := place{
		syntax: syntax{separator: d.StringOr("key_val_separator", " = "), prefix: "[", suffix: "]", indentChar: " ", indentWidth: -1},
		decl:   d, path: d.String("path"), section: d.String("section"), name: d.String("setting"),
		value: d.String("value"), hasValue: d.Value("value") != pcore.Undef,
		present: d.Enum("ensure", "present") == "present", shown: d.Enum("show_diff", "true"),
	}
	if !d.Has("path") {
		d.Failf("", "path is a required attribute")
	} else if !filepath.IsAbs(p.path) {
		d.Failf("path", "File paths must be fully qualified, not '%s'", p.path)
	}
	return p
}

func (p *place) Edits() []string { return []string{p.path} }

// Drafts implements resource.Drafter.
func (*place) Drafts() bool { return true }

func (p *place) load(h *host.Host) (*file, error) {
	type kind struct{ prefix, suffix string } // all that parsing depends on
	load := func() (string, error) { return h.ReadText(p.path) }
	doc, err := host.OpenDraft(h, p.path, kind{p.prefix, p.suffix}, load, func(text string) *document { return parse(text, p.syntax).document })
	return &file{p.syntax, doc}, err
}

// saving makes the Do of a change from an edit of the file.
func (p *place) saving(h *host.Host, f *file, edit func()) func(context.Context) error {
	return func(context.Context) error {
		edit()
		render := func() (string, error) { return f.String(), nil }
		return h.SaveDraft(p.path, render, func(text string) error { return h.WriteFile(p.path, []byte(text), host.Perm{}) })
	}
}

// valueChange hides both values unless --show_diff is on, as the module does, and always if the new one is a secret.
func (p *place) valueChange(h *host.Host, from string, do func(context.Context) error) resource.Change {
	secret := h.Mask.In(p.value) || p.decl.Owner.Secret()
	show := func(value string) string {
		switch {
		case secret || p.shown == "false" || !p.decl.ShowDiff():
			return "[redacted sensitive information]"
		case p.shown == "md5":
			return fmt.Sprintf("{md5}%x", md5.Sum([]byte(value)))
		}
		return value
	}
	c := resource.Change{Property: "value", From: show(from), To: show(p.value), Do: do}
	c.Message = "value changed " + c.From + " to " + c.To
	return c
}

type setting struct {
	place
	makeSection, refreshOnly bool
}

func declareSetting(d *resource.Decl) resource.Resource {
	s := &setting{declarePlace(d), d.Bool("force_new_section_creation", true), d.Bool("refreshonly", false)}
	s.name, s.value = strings.Trim(s.name, spaces), strings.Trim(s.value, spaces)
	s.prefix, s.suffix = d.StringOr("section_prefix", "["), d.StringOr("section_suffix", "]")
	s.indentChar, s.indentWidth = d.StringOr("indent_char", " "), int(d.Int("indent_width", -1))
	if s.indentWidth > maxIndent {
		d.Failf("indent_width", "it must be at most %d", maxIndent)
	}
	return s
}

func (s *setting) Autorequire(l resource.Links) { l.Require("File", filepath.Dir(s.path)) }

// write sets the value. Without a setting, the resource stands for its section's header.
func (s *setting) write(h *host.Host, f *file) func(context.Context) error {
	return s.saving(h, f, func() {
		switch {
		case !s.present:
			f.remove(s.section, s.name)
		case s.name == "":
			f.open(s.section)
		default:
			f.set(s.section, s.name, s.value)
		}
	})
}

func (s *setting) Plan(_ context.Context, h *host.Host) ([]resource.Change, error) {
	if s.refreshOnly {
		return nil, nil
	}
	f, err := s.load(h)
	if err != nil {
		return nil, err
	}
	inSection := f.has(s.section)
	is, exists := f.get(s.section, s.name)
	if s.name == "" {
		exists, is = inSection, s.value
	} else if !inSection && !s.makeSection {
		return nil, nil
	}
	switch {
	case s.present && !exists:
		return []resource.Change{resource.Creation(s.write(h, f))}, nil
	case !s.present && exists:
		return []resource.Change{resource.Removal(s.write(h, f))}, nil
	case exists && s.hasValue && is != s.value:
		return []resource.Change{s.valueChange(h, is, s.write(h, f))}, nil
	}
	return nil, nil
}

func (s *setting) Refresh(ctx context.Context, h *host.Host) error {
	if !s.refreshOnly {
		return nil
	}
	f, err := s.load(h)
	if err != nil {
		return err
	}
	if !f.has(s.section) && (!s.present || !s.makeSection) {
		return nil
	}
	return s.write(h, f)(ctx)
}

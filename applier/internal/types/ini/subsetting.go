package ini

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
)

// Subsetting returns the ini_subsetting type.
func Subsetting() resource.Type {
	return resource.Type{New: declareSubsetting, Providers: []string{"ruby"}}
}

type subsetting struct {
	place
	item          string // its name
	between, glue string // between items; between an item's name and its value
	quote         string
	exact         bool
	where, anchor string
}

func declareSubsetting(d *resource.Decl) resource.Resource {
	s := &subsetting{
		place: declarePlace(d), item: d.String("subsetting"), quote: d.String("quote_char"),
		between: d.StringOr("subsetting_separator", " "), glue: d.String("subsetting_key_val_separator"),
		exact: d.Enum("use_exact_match", "false") == "true", where: d.Enum("insert_type", "end"), anchor: d.String("insert_value"),
	}
	if s.quote != "" && s.quote != `"` && s.quote != "'" {
		d.Failf("quote_char", `:quote_char valid values are '', '"' and "'"`)
	}
	d.Enum("delete_if_empty", "false") // the module checks it, then acts as if it were true
	return s
}

// split gives the items of a value, and the quote to put around them.
func (s *subsetting) split(value string) (items []string, quote string) {
	quote = s.quote
	if n := len(value); n > 1 && value[0] == value[n-1] && strings.ContainsAny(value[:1], `"'`) {
		quote, value = value[:1], value[1:n-1]
	}
	items = strings.FieldsFunc(value, func(r rune) bool { return r != '.' && strings.ContainsRune(s.between, r) })
	for i, item := range items {
		items[i] = strings.Trim(item, spaces)
	}
	return items, quote
}

func (s *subsetting) named(name string, exact bool) func(string) bool {
	return func(item string) bool {
		return exact && item == name || !exact && strings.HasPrefix(item, name+s.glue)
	}
}

// put replaces each item of our name, or inserts one.
func (s *subsetting) put(items []string) []string {
	text, ours := s.item+s.glue+s.value, s.named(s.item, s.exact)
	if slices.ContainsFunc(items, ours) {
		for i, item := range items {
			if ours(item) {
				items[i] = text
			}
		}
		return items
	}
	at, anchor := len(items), slices.IndexFunc(items, s.named(s.anchor, s.exact))
	switch {
	case s.where == "start":
		at = 0
	case s.where == "before" && anchor >= 0:
		at = anchor
	case s.where == "after" && anchor >= 0:
		at = anchor + 1
	case s.where == "index":
		at, _ = strconv.Atoi(s.anchor)
		if at < 0 {
			at += len(items) + 1
		}
	}
	return slices.Insert(items, max(0, min(at, len(items))), text)
}

func (s *subsetting) Plan(_ context.Context, h *host.Host) ([]resource.Change, error) {
	if s.name == "" || !s.decl.Has("subsetting") {
		return nil, errors.New("setting and subsetting are required attributes")
	}
	f, err := s.load(h)
	if err != nil {
		return nil, err
	}
	value, _ := f.get(s.section, s.name)
	items, quote := s.split(value)
	ours := s.named(s.item, s.exact)
	write := s.saving(h, f, func() {
		if s.present {
			items = s.put(items)
		} else {
			items = slices.DeleteFunc(items, ours)
		}
		if value := quote + strings.Join(items, s.between) + quote; value != "" || s.present {
			f.set(s.section, s.name, value)
		} else {
			f.remove(s.section, s.name)
		}
	})
	switch exists := slices.ContainsFunc(items, ours); {
	case s.present && !exists:
		return []resource.Change{resource.Creation(write)}, nil
	case !s.present && exists:
		return []resource.Change{resource.Removal(write)}, nil
	case !exists || !s.hasValue:
		return nil, nil
	}
	is := ""
	if i := slices.IndexFunc(items, s.named(s.item, false)); i >= 0 {
		is = items[i][len(s.item+s.glue):]
	}
	if is == s.value {
		return nil, nil
	}
	return []resource.Change{s.valueChange(h, is, write)}, nil
}

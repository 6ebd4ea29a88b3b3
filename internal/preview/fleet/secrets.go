package fleet

import (
	"slices"
	"strings"

	"example.com/pullet/internal/catalog"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/pcore"
)

// Secrets tells which values of some catalogs may not be shown.
type Secrets struct {
	shared *mask.Set
	own    mask.Set // the catalogs' Sensitive values, which code may have unwrapped
	short  []string
}

// NewSecrets knows what the compiles told shared, and the plain texts given.
func NewSecrets(shared *mask.Set, plain []string, catalogs ...*catalog.Catalog) *Secrets {
	s := &Secrets{shared: shared}
	for _, text := range plain {
		if text = strings.TrimSpace(text); text != "" && len(text) < mask.MinLength {
			s.short = append(s.short, text)
		}
	}
	learn := func(v pcore.Value) bool {
		if text, ok := v.(pcore.String); ok {
			s.own.Add(string(text))
		}
		return false
	}
	find := func(v pcore.Value) bool {
		secret, ok := v.(pcore.Sensitive)
		return ok && pcore.Holds(secret.Unwrap(), learn)
	}
	for _, c := range catalogs {
		for _, r := range c.Resources {
			for _, p := range r.Params {
				if r.Exporter == "" {
					pcore.Holds(p.Value, find)
				}
			}
		}
	}
	return s
}

// InText reports whether text has a secret in it.
func (s *Secrets) InText(text string) bool {
	return s.shared.In(text) || s.own.In(text) || slices.ContainsFunc(s.short, func(short string) bool { return strings.Contains(text, short) })
}

// In reports whether an attribute's value has a secret in it, or is one by its nature.
func (s *Secrets) In(typ, attribute string, v pcore.Value) bool {
	return typ == "User" && attribute == "password" || pcore.HasSensitive(v) || pcore.Holds(v, func(v pcore.Value) bool {
		switch v := v.(type) {
		case pcore.String:
			return s.InText(string(v))
		case pcore.Binary:
			return s.InText(string(v))
		}
		return false
	})
}

// Hide replaces the secrets in a title or a message.
func (s *Secrets) Hide(text string) string { return s.own.Hide(s.shared.Hide(text)) }

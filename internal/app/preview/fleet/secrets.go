package fleet

import (
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// Secrets tells which values of some catalogs may not be shown.
type Secrets struct {
	shared *mask.Set
	own    mask.Set // the catalogs' Sensitive values, which code may have unwrapped
}

// NewSecrets knows what the compiles told shared, and what the catalogs mark as Sensitive.
func NewSecrets(shared *mask.Set, catalogs ...*catalog.Catalog) *Secrets {
	s := &Secrets{shared: shared}
	for _, c := range catalogs {
		for _, r := range c.Resources {
			r.AddSecrets(&s.own)
		}
	}
	return s
}

func (s *Secrets) none() bool { return s.shared.Empty() && s.own.Empty() }

// InText reports whether text has a secret in it.
func (s *Secrets) InText(text string) bool {
	return s.shared.MayHold(text) || s.own.In(text)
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

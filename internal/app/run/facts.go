package run

import (
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/pcore"
)

// FactHash gives $facts, still lazy. A fact that cannot be resolved is absent from it.
func (c *Compiled) FactHash() *pcore.Hash { return LazyFacts(c.Facts) }

// LazyFacts wraps a set of facts as $facts.
func LazyFacts(set *facts.Set) *pcore.Hash { return pcore.NewLazyHash(factSource{set}) }

type factSource struct{ *facts.Set }

func (f factSource) Get(name string) (pcore.Value, bool) {
	v, ok, err := f.Fact(name)
	return v, ok && err == nil
}

func (f factSource) Keys() []string { return f.Names() }

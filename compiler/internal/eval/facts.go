package eval

import (
	"fmt"

	"example.com/pullet/internal/puppet/pcore"
)

// Facts are a host's facts, resolved as they are read.
type Facts interface {
	Fact(name string) (pcore.Value, bool, error)
	Names() []string
}

// factSource is behind $facts and the top scope's fact variables. A hash cannot
// return an error, so a failure waits here for the expression that caused it.
type factSource struct {
	facts   Facts
	hash    *pcore.Hash
	known   map[string]pcore.Value // nil for a fact that does not resolve
	failure error
}

func newFactSource(facts Facts) *factSource {
	f := &factSource{facts: facts, known: map[string]pcore.Value{}}
	f.hash = pcore.NewLazyHash(f)
	return f
}

func (f *factSource) Get(name string) (pcore.Value, bool) {
	v, asked := f.known[name]
	if !asked && f.facts != nil {
		value, ok, err := f.facts.Fact(name)
		if err != nil {
			if f.failure == nil {
				f.failure = fmt.Errorf("Could not resolve the fact '%s': %w", name, err)
			}
			return pcore.Undef, false
		}
		if ok {
			v = value
		}
		f.known[name] = v
	}
	if v == nil {
		return pcore.Undef, false
	}
	return v, true
}

func (f *factSource) Keys() []string {
	if f.facts == nil {
		return nil
	}
	return f.facts.Names()
}

func (f *factSource) takeFailure() error {
	err := f.failure
	f.failure = nil
	return err
}

package facts

import (
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// What a provider can ask of Facter while it applies.

// Value is Facter.value: it takes a dotted path, sees legacy facts, and gives nil for no value.
func (s *Set) Value(query string) (v pcore.Value, err error) {
	if s.fixed != nil {
		v, _, err = s.Query(strings.ToLower(query))
		return v, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stopped := s.bounded(func() {
		v, err = follow(query, func(name string) (pcore.Value, error) {
			r := s.resolve(strings.ToLower(name), true)
			return r.value, failed(name, r.err)
		})
	})
	if stopped != nil {
		return nil, failed(query, stopped)
	}
	return v, err
}

// Defines reports whether there is such a fact, with a value or not.
func (s *Set) Defines(name string) bool { return IsLegacy(name) || slices.Contains(s.Names(), name) }

// Flush has Value resolve a fact afresh or, given "", every fact. What manifests have read stays as it was.
func (s *Set) Flush(name string) {
	if s.fixed != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if name == "" {
		clear(s.results)
		clear(s.host.known)
	}
	delete(s.results, name)
	delete(s.host.known, name)
}

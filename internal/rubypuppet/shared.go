package rubypuppet

import (
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/ruby"
)

// Shared is an interpreter that serves one compile after another. A test suite needs that, as under
// Puppet: what a spec stubs or defines must be what the functions and templates of its compile meet.
type Shared struct {
	In *ruby.Interp
	// Schemas are those of the types that have been read, by path. They outlive a compile, since the files do not change.
	Schemas map[string]*catalog.Schema

	own      Context
	resource ruby.Value // Puppet::Resource, which a compile replaces with its own
}

// NewShared makes an interpreter that has the Context own between compiles.
func NewShared(own Context) (*Shared, error) {
	s := &Shared{In: New(own), Schemas: map[string]*catalog.Schema{}, own: own}
	return s, s.In.Protect(func() { s.resource = Constant(s.In, "Puppet::Resource") })
}

// Lend makes the API speak of a compile.
func (s *Shared) Lend(c Context) {
	state := stateOf(s.In)
	state.Context = c
	state.settings = nil
	clear(state.warned)
}

// Reclaim undoes Lend, and whatever else tied the interpreter to a compile.
func (s *Shared) Reclaim() {
	s.Lend(s.own)
	s.In.Host = nil
	s.In.SetConst(Puppet, "Resource", s.resource)
}

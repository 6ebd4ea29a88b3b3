package plugin

import (
	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// Equip gives a shared interpreter the classes of a compile, so that a suite can name them before its first one.
func Equip(shared *rubypuppet.Shared) {
	addCompiler(shared.In)
	shared.Reclaim()
}

// Attach ties the shared interpreter to this compile, until another takes it or it is reclaimed.
func (rt *Runtime) Attach() {
	shared := rt.world.Ruby
	rt.in = shared.In
	rt.in.Host = rt
	shared.Lend(rt.context())
	rt.in.SetConst(rubypuppet.Puppet, "Resource", resourceClass)
	rubybridge.Extend(rt.in, extension{rt})
}

// TopScope gives the top scope as Ruby sees it.
func (rt *Runtime) TopScope() ruby.Value { return rt.closureScope() }

// ObjectOf gives the Ruby object of a function that create_function made, and nil for any other.
func ObjectOf(f call.Function) ruby.Value {
	if made, isRuby := f.(*function); isRuby {
		return made.instance
	}
	return nil
}

package plugin

import (
	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/ruby"
)

// Auditor returns an interpreter as templates and functions see it, for ruby.Foresee.
// It belongs to no compile, so it must run no code.
func Auditor(world *call.World) *ruby.Interp { return newRuntime(nil, world).in }

package facts

import (
	"context"

	"example.com/pullet/internal/ruby"
)

// Auditor returns an interpreter as fact files see it, for ruby.Foresee. No fact has been loaded into it.
// Its second result reports whether Go stands in for a fact file, so that its Ruby never runs.
func Auditor(ctx context.Context, modules []string) (in *ruby.Interp, replaced func(path string) bool) {
	s := New(Options{Context: ctx, Modules: modules})
	s.defined = map[string]*definition{}
	return s.interp(), func(path string) bool { return s.defineNative(path, 0) }
}

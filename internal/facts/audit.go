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

// Definers makes a function that lists the files of modules which seem to define a custom fact. It runs none.
func Definers(modules []string) func(name string) []string {
	s := New(Options{Modules: modules})
	s.defined = map[string]*definition{}
	s.indexScripts()
	return func(name string) (paths []string) {
		for _, file := range s.scripts.files {
			if file.mayDefine(name) && file.owns(name) {
				paths = append(paths, file.path)
			}
		}
		return paths
	}
}

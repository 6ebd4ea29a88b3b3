package loader

import (
	"os"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/parse"
)

// IsRubyCode is ruby.IsCode. Each require tries every module, so the
// answers for the environment's own paths are kept for all its compiles.
func (e *Environment) IsRubyCode(path string) bool {
	if known, ok := e.isRuby.Load(path); ok {
		return known.(bool)
	}
	isCode := ruby.IsCode(path)
	if e.Holds(path) {
		e.isRuby.Store(path, isCode)
	}
	return isCode
}

// RubyTree gives the tree of one of the environment's own files, read once for all its compiles.
// It gives nil for any other file, and for one that is at fault: the interpreter has the words for that.
func (e *Environment) RubyTree(path string) *parse.File {
	if known, ok := e.rubyTrees.Load(path); ok {
		return known.(*parse.File)
	}
	if !e.Holds(path) {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	tree, err := ruby.Parse(path, string(text))
	if err != nil {
		return nil
	}
	e.rubyTrees.Store(path, tree)
	return tree
}

package loader

import (
	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/syntax"
	"example.com/pullet/internal/sys/memo"
	"example.com/pullet/internal/sys/stamp"
)

// Cache keeps trees by their text, so that a new commit parses only the files that it changes.
// The zero value is ready, and safe for concurrent use.
type Cache struct {
	sums  stamp.ByPath[input.Digest] // spare a daemon the reading of all its code on every run
	trees memo.Cache[content, parsed]
}

type content struct {
	text     string
	template bool
}

type parsed struct {
	text string // the copy that the tree's strings point into
	file *syntax.File
}

// parse gives the tree of src, and makes src share the tree's copy of the text.
func (c *Cache) parse(src *diag.Source, template bool) (*syntax.File, error) {
	parse := syntax.Parse
	if template {
		parse = syntax.ParseTemplate
	}
	entry, err := c.trees.Get(content{src.Text, template}, len(src.Text), func() (parsed, error) {
		file, err := parse(src)
		return parsed{src.Text, file}, err
	})
	if err != nil {
		return nil, err
	}
	src.Text = entry.text
	return entry.file, nil
}

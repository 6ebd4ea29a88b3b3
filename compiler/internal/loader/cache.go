package loader

import (
	"sync"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/syntax"
)

// generationSize bounds the text behind each of a Cache's two generations of trees.
const generationSize = 4 << 20

// Cache keeps trees by their text, so that a new commit parses only the files that it
// changes. When the young generation is full it replaces the old, and what was not used
// in between is dropped. The zero value is ready, and safe for concurrent use.
type Cache struct {
	sums       sums
	mu         sync.Mutex
	young, old map[content]parsed
	size       int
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
	key := content{src.Text, template}
	c.mu.Lock()
	entry, young := c.young[key]
	if !young {
		entry = c.old[key]
	}
	c.mu.Unlock()
	if entry.file == nil {
		parse := syntax.Parse
		if template {
			parse = syntax.ParseTemplate
		}
		file, err := parse(src)
		if err != nil {
			return nil, err
		}
		entry = parsed{src.Text, file}
	}
	if !young {
		c.add(content{entry.text, template}, entry)
	}
	src.Text = entry.text
	return entry.file, nil
}

func (c *Cache) add(key content, entry parsed) {
	const overhead = 256 // so that many tiny texts fill a generation too
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.size > generationSize {
		c.young, c.old, c.size = map[content]parsed{}, c.young, 0
	}
	c.young[key] = entry
	c.size += len(key.text) + overhead
}

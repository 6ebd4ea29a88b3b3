package ruby

import (
	_ "embed"
	"strings"
	"sync"
)

// knownText lists what exists in Ruby 3.3 once Puppet is loaded, so that a name that the subset
// lacks can be told from one that is simply wrong. test/ruby/known.sh writes it. A line holds a
// key and its names: "String#" for public methods, "Kernel-" private, "String." singleton.
//
//go:embed known.txt
var knownText string

var knownLines = sync.OnceValue(func() map[string]string {
	lines := map[string]string{}
	for line := range strings.Lines(knownText) {
		key, names, _ := strings.Cut(strings.TrimSpace(line), " ")
		lines[key] = names
	}
	return lines
})

func hasWord(words, word string) bool {
	for w := range strings.SplitSeq(words, " ") {
		if w == word {
			return true
		}
	}
	return false
}

func known(key, name string) bool { return hasWord(knownLines()[key], name) }

type answer uint8

const (
	no answer = iota
	perhaps
	yes
)

// lacks says whether real Ruby has a method that the search of a class did not find.
func (in *Interp) lacks(class *Class, name string, withPrivate bool) answer {
	result := no
	for _, c := range in.Ancestors(class) {
		if in.ownMethod(c, name) != nil {
			return no // it was undefined
		}
		kind := "#"
		if of, ok := c.attached.(*Class); ok {
			c, kind = of, "."
		}
		if c.owner != nil {
			continue
		}
		names, listed := knownLines()[c.Name+kind]
		if t := c.natives(); t.closed && kind == "#" {
			names, listed = t.lacks, true
		} else if t.space != nil && kind == "." {
			names, listed = t.space.statics, true
		}
		if hasWord(names, name) || withPrivate && kind == "#" && known(c.Name+"-", name) {
			return yes
		}
		if !listed {
			result = perhaps
		}
	}
	return result
}

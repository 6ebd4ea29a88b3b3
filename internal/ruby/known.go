package ruby

import (
	_ "embed"
	"strings"
	"sync"
)

// knownText lists what exists in Ruby 3.3 once Puppet is loaded, so that a name that the subset
// lacks can be told from one that is simply wrong. test/ruby/known.sh writes it. A line holds a
// key and its names: "String#" for public methods, "Kernel-" private, "String." singleton,
// "File::" constants.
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

// HasWord reports whether word is among words, which spaces separate.
func HasWord(words, word string) bool {
	for from := 0; word != ""; from++ {
		i := strings.Index(words[from:], word)
		if i < 0 {
			break
		}
		from += i
		end := from + len(word)
		if (from == 0 || words[from-1] == ' ') && (end == len(words) || words[end] == ' ') {
			return !strings.Contains(word, " ")
		}
	}
	return false
}

func known(key, name string) bool { return HasWord(knownLines()[key], name) }

// IsLibrary reports whether Ruby or Puppet comes with a library of this name.
func IsLibrary(name string) bool { return known("libraries", name) }

// knownKey gives the key of the line that lists the real methods of c, if c is part of pullet.
func knownKey(c *Class) (key string, builtIn bool) {
	kind := "#"
	if of, ok := c.attached.(*Class); ok {
		c, kind = of, "."
	}
	if c.attached != nil || c.owner != nil && !c.library {
		return "", false
	}
	return c.Name + kind, true
}

func constantsKey(c *Class) string {
	if c == ObjectClass {
		return "constants"
	}
	return c.Name + "::"
}

// lacksConst reports whether real Ruby may have a constant that the subset does not.
func lacksConst(scope *Class, name string) bool {
	if scope.owner != nil && !scope.library {
		return false
	}
	if scope.owner == nil && scope.natives().space != nil {
		return HasWord(scope.natives().space.constants, name)
	}
	names, listed := knownLines()[constantsKey(scope)]
	return HasWord(names, name) || !listed && scope.owner == nil
}

type answer uint8

const (
	no answer = iota
	perhaps
	yes
)

// lacks says whether real Ruby has a method that the search of a class did not find.
func (in *Interp) lacks(class *Class, name string, withPrivate bool) answer {
	// Code asks respond_to? again and again, and the lists are long.
	l, stamp := in.lookupOf(class), in.stamps[name]+1
	if !withPrivate && l.absent[name] == stamp {
		return no
	}
	result := in.searchKnown(class, name, withPrivate)
	if result == no {
		put(&l.absent, name, stamp)
	}
	return result
}

func (in *Interp) searchKnown(class *Class, name string, withPrivate bool) answer {
	result := no
	for _, c := range in.Ancestors(class) {
		if s := in.peek(c); s != nil && s.methods[name] != nil {
			return no // it was undefined or removed
		}
		key, builtIn := knownKey(c)
		if !builtIn {
			continue
		}
		names, listed := knownLines()[key]
		if c.owner == nil && c.natives().closed {
			names, listed = c.natives().lacks, true
		} else if of, ok := c.attached.(*Class); ok && of.owner == nil && of.natives().space != nil {
			names, listed = of.natives().space.statics, true
		}
		if HasWord(names, name) || withPrivate && known(c.Name+"-", name) {
			return yes
		}
		if !listed && isOpenEnded(c) {
			result = perhaps
		}
	}
	return result
}

// isOpenEnded reports whether a built-in class with no list may have more methods in real Ruby. An
// exception is listed if it has any, and so is a class of a library, unless it is pullet's own helper.
func isOpenEnded(c *Class) bool {
	if of, ok := c.attached.(*Class); ok {
		c = of
	}
	return c.owner == nil && !c.Inherits(ExceptionClass)
}

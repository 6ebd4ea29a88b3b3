// Package rbregexp runs Ruby's (Onigmo's) regular expressions by translating them for regexp2.
//
// All offsets count bytes. A Regexp is immutable and safe for concurrent use.
package rbregexp

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2"
)

// Flags are a regexp's options. The values are those of Ruby's Regexp constants.
type Flags int

// The options, with the letter that follows a Ruby literal.
const (
	IgnoreCase Flags = 1  // i
	Extended   Flags = 2  // x
	Multiline  Flags = 4  // m: a dot matches a newline
	NoEncoding Flags = 32 // n: \x80 to \xff stand for bytes
)

const (
	// matchLimit ends a runaway match. regexp2's clock goroutine stops by itself a second after the last
	// deadline, so a daemon between runs has no timer left.
	matchLimit = 3 * time.Second
	maxSource  = 1 << 20
	maxCached  = 2048
)

// A SyntaxError says why a pattern was refused, in Ruby's words.
type SyntaxError struct {
	Reason string
	Source string
	// Unsupported is set when Ruby accepts the pattern and this package does not.
	Unsupported bool
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s: /%s/", e.Reason, abridge(e.Source)) }

// A RunawayError reports a match that was abandoned. It leaves out the subject, which may be a secret.
type RunawayError struct{ Source string }

func (e *RunawayError) Error() string {
	return fmt.Sprintf("regexp match timeout: /%s/ was still backtracking after %v", abridge(e.Source), matchLimit)
}

func abridge(s string) string {
	if len(s) > 400 {
		return strings.ToValidUTF8(s[:400], "") + "..."
	}
	return s
}

// A Regexp is a checked pattern. Its program is built when it first has to match.
type Regexp struct {
	source string
	flags  Flags
	tree   *tree
	// Nearly every subject is ASCII, and a program for those alone needs no Unicode tables.
	ascii, unicode program
	verdicts       verdicts
	lastReplace    atomic.Pointer[replacement]
}

type program struct {
	once sync.Once
	re   *regexp2.Regexp
	err  error
}

type cacheKey struct {
	source string
	flags  Flags
}

var cache struct {
	sync.Mutex
	entries map[cacheKey]*Regexp
}

// Compile checks a pattern, given without slashes. The error is a *SyntaxError. Results are cached.
func Compile(source string, flags Flags) (*Regexp, error) {
	key := cacheKey{source, flags}
	cache.Lock()
	re := cache.entries[key]
	cache.Unlock()
	if re != nil {
		return re, nil
	}
	t, err := parse(source, flags)
	if err != nil {
		return nil, err
	}
	re = &Regexp{source: source, flags: flags, tree: t}
	cache.Lock()
	defer cache.Unlock()
	if cache.entries == nil || len(cache.entries) >= maxCached {
		cache.entries = map[cacheKey]*Regexp{}
	}
	cache.entries[key] = re
	return re, nil
}

// MustCompile is Compile for patterns written in Go source.
func MustCompile(source string, flags Flags) *Regexp {
	re, err := Compile(source, flags)
	if err != nil {
		panic(err)
	}
	return re
}

func (re *Regexp) program(ascii bool) (*regexp2.Regexp, error) {
	p := &re.unicode
	if ascii {
		p = &re.ascii
	}
	p.once.Do(func() {
		p.re, p.err = regexp2.Compile(re.tree.emit(ascii), regexp2.Multiline)
		if p.err != nil {
			p.err = &SyntaxError{Reason: "pattern is not supported", Source: re.source, Unsupported: true}
			return
		}
		p.re.MatchTimeout = matchLimit
	})
	return p.re, p.err
}

// Source returns the pattern as it was given.
func (re *Regexp) Source() string { return re.source }

// Flags returns the options that the pattern was given.
func (re *Regexp) Flags() Flags { return re.flags }

// NumGroups counts the capturing groups. As in Ruby, plain parentheses do not capture once a group has a name.
func (re *Regexp) NumGroups() int { return len(re.tree.groups) }

// Names lists the group names in order of first use.
func (re *Regexp) Names() []string {
	var names []string
	for i, g := range re.tree.groups {
		if g.name != "" && re.tree.names[g.name][0] == i+1 {
			names = append(names, g.name)
		}
	}
	return names
}

// GroupsNamed returns the numbers of the groups with a name. The caller must not change the slice.
func (re *Regexp) GroupsNamed(name string) []int { return re.tree.names[name] }

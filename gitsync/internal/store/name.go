package store

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/gitsync/internal/remote"
)

// Name is a way to name a commit, as in gitrevisions(7): a ref, a hash or the output of
// git describe, and then any steps to an ancestor.
type Name struct {
	text  string
	base  string
	steps []step
}

// step goes to one parent, so many times, or else to the youngest ancestor with such a message.
type step struct {
	parent, times int
	message       *regexp.Regexp
}

// ErrUnsupportedName marks the ways to name a commit that need a reflog, a setting, the index or a search of all refs.
var ErrUnsupportedName = errors.New("pullet takes a branch, tag, ref or commit, with any ~N, ^N or ^{/TEXT} after it")

// ParseName reads a name.
func ParseName(text string) (Name, error) {
	name := Name{text: text, base: text}
	unsupported := fmt.Errorf("'%s' is not understood: %w", text, ErrUnsupportedName)
	rest := ""
	if i := strings.IndexAny(text, "~^"); i >= 0 {
		name.base, rest = text[:i], text[i:]
	}
	if name.base == "" || strings.Contains(name.base, "@{") || strings.ContainsAny(name.base, ":\n\x00") {
		return name, unsupported
	}
	if name.base == "@" {
		name.base = "HEAD"
	}
	for rest != "" {
		peelings := []string{"^{}", "^{commit}", "^{tag}", "^{object}"} // each ends at the commit all the same
		if i := slices.IndexFunc(peelings, func(p string) bool { return strings.HasPrefix(rest, p) }); i >= 0 {
			rest = rest[len(peelings[i]):]
			continue
		}
		if search, ok := strings.CutPrefix(rest, "^{/"); ok {
			pattern, after, closed := strings.Cut(search, "}")
			message, err := regexp.Compile("(?s)" + pattern)
			// Git reads a leading ! as a modifier, and escapes and counts by other rules than Go's.
			if !closed || err != nil || strings.HasPrefix(pattern, "!") || strings.ContainsAny(pattern, `\{`) {
				return name, unsupported
			}
			name.steps, rest = append(name.steps, step{message: message}), after
			continue
		}
		sign, after := rest[0], strings.TrimLeft(rest[1:], "0123456789")
		digits := rest[1 : len(rest)-len(after)]
		if digits == "" {
			digits = "1"
		}
		number, err := strconv.Atoi(digits)
		switch {
		case err != nil, sign != '~' && sign != '^':
			return name, unsupported
		case sign == '~':
			name.steps = append(name.steps, step{parent: 1, times: number})
		case number > 0:
			name.steps = append(name.steps, step{parent: number, times: 1})
		}
		rest = after
	}
	return name, nil
}

func (n Name) String() string { return n.text }

func (n Name) searches() bool {
	return slices.ContainsFunc(n.steps, func(s step) bool { return s.message != nil })
}

// IsHash reports whether the name starts with a whole hash, which no ref can take over.
func (n Name) IsHash() bool { return len(n.base) == hashDigits && isHex(n.base) }

const (
	hashDigits   = 40
	fewestDigits = 4
)

func isHex(text string) bool {
	return len(text) >= fewestDigits && len(text) <= hashDigits && strings.Trim(text, "0123456789abcdefABCDEF") == ""
}

// Digits gives the start of a hash, if the name can be read as one, or else "".
func (n Name) Digits() string {
	digits := n.base
	if i := strings.LastIndex(digits, "-g"); i > 0 { // v1.2-3-gabcdef0
		digits = digits[i+len("-g"):]
	}
	if !isHex(digits) {
		return ""
	}
	return strings.ToLower(digits)
}

// Refs lists the refs that the name may mean, in the order in which git tries them. So a tag beats a branch.
func (n Name) Refs() []string {
	if n.IsHash() {
		return nil
	}
	b := n.base
	return []string{b, "refs/" + b, remote.Tags + b, remote.Branches + b, "refs/remotes/" + b, "refs/remotes/" + b + "/HEAD"}
}

// Find gives the first of the name's refs that exists, or "".
func (n Name) Find(refs remote.Refs) string {
	for _, candidate := range n.Refs() {
		if _, ok := refs[candidate]; ok {
			return candidate
		}
	}
	return ""
}

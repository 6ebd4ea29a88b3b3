package rbregexp

import "strings"

// Required gives a text that every subject which matches must contain, or "". A search for it rules most subjects out cheaply.
func (re *Regexp) Required() string {
	if re.tree.root.op != opSeq {
		return ""
	}
	var longest string
	var run strings.Builder
	for _, sub := range re.tree.root.subs {
		if sub.op != opChar || sub.fold || sub.char >= rawByte {
			run.Reset()
			continue
		}
		run.WriteRune(sub.char)
		if run.Len() > len(longest) {
			longest = run.String()
		}
	}
	return longest
}

package plugin

import "strings"

// MayReadFacts reports whether the Ruby file of a function names any of the ways to a fact: Facter, a scope,
// another function, another file of a module, or a call by a computed name. Without one it cannot read any.
func MayReadFacts(text string) bool {
	isNotWord := func(r rune) bool { return r != '_' && spellable(r) != r }
	for word := range strings.FieldsFuncSeq(text, isNotWord) {
		switch word {
		case "Facter", "facts", "lookupvar", "call_function", "require_relative", "load", "puppet_x", "PuppetX",
			"send", "const_get", "eval", "instance_eval", "newfunction":
			return true
		}
		if strings.Contains(word, "scope") {
			return true
		}
	}
	return false
}

package rbregexp

import "strings"

// replacement is one call of Replace, with its result.
type replacement struct {
	text, template string
	all            bool
	result         string
}

// Replace is String#sub, or with all String#gsub. The template is as for Match.Expand.
// It remembers its last short subject, since each fragment of a file makes the same name of the same path.
func (re *Regexp) Replace(text, template string, all bool) (string, error) {
	last := re.lastReplace.Load()
	if last != nil && last.text == text && last.template == template && last.all == all {
		return last.result, nil
	}
	result, err := re.ReplaceFunc(text, all, func(m *Match) (string, error) { return m.Expand(template) })
	if err == nil && len(text)+len(template)+len(result) <= longestRemembered {
		// A short text may be cut from a long one, which must not stay in memory for it.
		re.lastReplace.Store(&replacement{strings.Clone(text), strings.Clone(template), all, strings.Clone(result)})
	}
	return result, err
}

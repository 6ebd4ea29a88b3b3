// Package mask hides known secrets in text on its way out. It is the second line
// of defence: a Sensitive value is never printed at all, but eyaml gives plain
// strings, and a command can echo whatever it was given.
//
// A secret is found whole, line by line, escaped or quoted to any depth, and cut short.
// The time that takes grows with the text, and not with the number of secrets.
package mask

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Redacted stands in for a secret.
const Redacted = "[redacted]"

// MinLength is the shortest text that is masked. Hiding "1" or "on" everywhere
// would garble the output and, by doing so, give the value away.
const MinLength = 4

// Set is the secrets seen so far. It is safe for concurrent use, and a nil Set is empty.
type Set struct {
	mu      sync.RWMutex
	secrets map[string]int // the age in which each was last added
	age     int
	short   []string // whole secrets that are too short to mask

	exact     index // the forms that output is known to give them
	unescaped index // their lines, as unescape leaves them
	// remarks are the comments in secrets of several lines. They are hidden too, but
	// they do not make a text secret: "# Managed by Puppet" is in most files.
	remarks *Set
}

// Add records a secret.
func (s *Set) Add(secret string) {
	if s == nil || strings.TrimSpace(secret) == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.secrets[secret]; !known {
		s.learn(secret)
	}
	if s.secrets == nil {
		s.secrets = map[string]int{}
	}
	s.secrets[secret] = s.age
}

func (s *Set) learn(secret string) {
	if text := strings.TrimSpace(secret); len(text) < MinLength {
		s.short = append(s.short, text)
	}
	s.exact.add(secret)
	severalLines := strings.Contains(strings.TrimSpace(secret), "\n")
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		if severalLines && isRemark(line) {
			s.remarks = cmp.Or(s.remarks, &Set{})
			s.remarks.Add(line)
			continue
		}
		s.exact.add(line)
		s.exact.addParts(line)
		for _, form := range quotedForms(line) {
			s.exact.add(form)
		}
		plain, _ := unescape(line)
		s.unescaped.add(plain)
		s.unescaped.addParts(plain)
	}
}

// isRemark needs a space after the marks, or nothing at all, since a password may start with one.
func isRemark(line string) bool {
	rest := strings.TrimLeft(line, "#;/")
	return rest != line && (rest == "" || rest[0] == ' ')
}

// quotedForms gives a line as the commonest kinds of quoting have it.
func quotedForms(line string) []string {
	escaped := strings.ReplaceAll(line, `\`, `\\`)
	inJSON, _ := json.Marshal(line) // a string always encodes
	return []string{
		strings.ReplaceAll(escaped, `'`, `\'`), strings.ReplaceAll(escaped, `"`, `\"`),
		string(inJSON[1 : len(inJSON)-1]), url.QueryEscape(line), url.PathEscape(line),
	}
}

// Age marks the end of a run. Once the set is large, secrets that the last
// thousand runs have not seen are forgotten, so that rotation cannot grow it for ever.
func (s *Set) Age() {
	const large, runs = 1000, 1000
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.age++
	before := len(s.secrets)
	if before > large {
		maps.DeleteFunc(s.secrets, func(_ string, added int) bool { return s.age-added > runs })
	}
	if len(s.secrets) == before {
		return
	}
	s.short, s.exact, s.unescaped, s.remarks = nil, index{}, index{}, nil
	for secret := range s.secrets {
		s.learn(secret)
	}
}

// Empty reports whether there is nothing to hide.
func (s *Set) Empty() bool {
	if s == nil {
		return true
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.secrets) == 0
}

// In reports whether text holds a whole secret, or a whole line of one that is no comment.
func (s *Set) In(text string) bool { return len(s.find(text, false)) > 0 }

// MayHold is In, but also counts secrets shorter than MinLength. It is for a caller that can withhold the whole text.
func (s *Set) MayHold(text string) bool {
	if s == nil || s.In(text) {
		return s != nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.short, func(short string) bool { return strings.Contains(text, short) })
}

// Hide replaces each secret in text, and each piece that was cut from one. Those that overlap are replaced as one.
func (s *Set) Hide(text string) string {
	spans := s.find(text, true)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.from - b.from })
	var out strings.Builder
	done := 0
	for _, sp := range spans {
		if sp.from >= done {
			out.WriteString(text[done:sp.from])
			out.WriteString(Redacted)
		}
		done = max(done, sp.to)
	}
	out.WriteString(text[done:])
	return out.String()
}

type span struct{ from, to int }

func (s *Set) find(text string, pieces bool) []span {
	if s.Empty() {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	asItIs := func(sp span) span { return sp }
	spans := s.exact.whole(text)
	if pieces {
		spans = append(spans, s.exact.pieces(text, text, asItIs)...)
		spans = append(spans, s.remarks.find(text, true)...)
	}
	if !looksEscaped(text) {
		return spans
	}
	plain, origins := unescape(text)
	inText := func(sp span) span { return span{origins[sp.from].from, origins[sp.to-1].to} }
	for _, sp := range s.unescaped.whole(plain) {
		spans = append(spans, inText(sp))
	}
	if pieces {
		spans = append(spans, s.unescaped.pieces(plain, text, inText)...)
	}
	return spans
}

// Package mask hides known secrets in text on its way out. It is the second line
// of defence: a Sensitive value is never printed at all, but eyaml gives plain
// strings, and a command can echo whatever it was given.
package mask

import (
	"encoding/json"
	"maps"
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
	mu    sync.RWMutex
	forms map[string]int // the age in which each was last added
	age   int
	short []string // whole secrets that are too short to mask
}

// Add records a secret, with the forms that output gives it: line by line, and escaped.
func (s *Set) Add(secret string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if text := strings.TrimSpace(secret); text != "" && len(text) < MinLength && !slices.Contains(s.short, text) {
		s.short = append(s.short, text)
	}
	s.add(secret)
	for line := range strings.Lines(secret) {
		line = strings.TrimSpace(line)
		s.add(line)
		s.add(strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(line))
		s.add(strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(line))
		if quoted, err := json.Marshal(line); err == nil {
			s.add(string(quoted[1 : len(quoted)-1]))
		}
	}
}

func (s *Set) add(form string) {
	if len(strings.TrimSpace(form)) < MinLength {
		return
	}
	if s.forms == nil {
		s.forms = map[string]int{}
	}
	s.forms[form] = s.age
}

// Age marks the end of a run. Once the set is large, secrets that the last
// thousand runs have not seen are forgotten, so that rotation cannot grow it for ever.
func (s *Set) Age() {
	const large, runs = 2000, 1000
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.age++; len(s.forms) > large {
		maps.DeleteFunc(s.forms, func(_ string, added int) bool { return s.age-added > runs })
	}
}

// Empty reports whether there is nothing to hide.
func (s *Set) Empty() bool {
	if s == nil {
		return true
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.forms) == 0 && len(s.short) == 0
}

// In reports whether text holds a secret.
func (s *Set) In(text string) bool { return len(s.find(text)) > 0 }

// MayHold is In, but also counts secrets shorter than MinLength. It is for a caller that can withhold the whole text.
func (s *Set) MayHold(text string) bool {
	if s == nil || s.In(text) {
		return s != nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.short, func(short string) bool { return strings.Contains(text, short) })
}

// Hide replaces each secret in text. Secrets that overlap are replaced as one.
func (s *Set) Hide(text string) string {
	spans := s.find(text)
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

func (s *Set) find(text string) []span {
	if s == nil {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	var spans []span
	for form := range s.forms {
		for at := 0; ; {
			i := strings.Index(text[at:], form)
			if i < 0 {
				break
			}
			spans = append(spans, span{at + i, at + i + len(form)})
			at += i + len(form)
		}
	}
	return spans
}

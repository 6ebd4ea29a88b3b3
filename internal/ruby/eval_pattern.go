package ruby

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/ruby/parse"
)

// A matcher tries patterns, and remembers why the latest test failed.
type matcher struct {
	*Interp
	e *env

	reason string // a format with a %s for each of the values
	values [3]Value
	key    Value // that a Hash lacks, if that is the reason
}

func (m *matcher) fail(reason string, values ...Value) bool {
	m.reason, m.key = reason, nil
	copy(m.values[:], values)
	return false
}

// raise reports a failure with its reason, which Ruby gives only where there is a single pattern.
func (m *matcher) raise(subject Value) {
	var shown []any
	for _, v := range m.values[:strings.Count(m.reason, "%s")] {
		shown = append(shown, m.Inspect(v))
	}
	message := m.Inspect(subject) + ": " + fmt.Sprintf(m.reason, shown...)
	if m.key == nil {
		m.Raise(NoMatchingPatternError, "%s", message)
	}
	e := NewException(NoMatchingPatternKeyError, message)
	m.SetIvar(e, "key", m.key)
	m.SetIvar(e, "matchee", m.values[1])
	m.Throw(e)
}

// evalPatterns runs a case whose branches start with in.
func (in *Interp) evalPatterns(e *env, n *parse.Case, subject Value) Value {
	m := &matcher{Interp: in, e: e}
	for _, b := range n.Branches {
		if !m.match(b.Tests[0], subject) {
			continue
		}
		if b.Guard == nil || Truthy(in.eval(e, b.Guard)) {
			return in.eval(e, b.Body)
		}
		m.fail("guard clause does not return true")
	}
	switch {
	case n.Else != nil:
		return in.eval(e, n.Else)
	case len(n.Branches) == 1:
		m.raise(subject)
	}
	return in.Raise(NoMatchingPatternError, "%s", in.Inspect(subject))
}

func (m *matcher) match(pattern parse.Node, v Value) bool {
	switch n := pattern.(type) {
	case *parse.Local:
		*m.e.slot(n) = v
		return true
	case *parse.Logic:
		return m.match(n.Left, v) || m.match(n.Right, v)
	case *parse.Binding:
		return m.match(n.Pattern, v) && m.match(n.Local, v)
	case *parse.Pin:
		return m.matchValue(n.Value, v)
	case *parse.ArrayPattern:
		list, ok := deconstruct[*Array](m, n.Class, v, "deconstruct")
		return ok && m.matchArray(n.Items, list)
	case *parse.HashPattern:
		h, ok := deconstruct[*Hash](m, n.Class, v, "deconstruct_keys", wantedKeys(n))
		return ok && m.matchKeys(n, h)
	}
	return m.matchValue(pattern, v)
}

func (m *matcher) matchValue(expression parse.Node, v Value) bool {
	wanted := m.eval(m.e, expression)
	return m.Matches(wanted, v) || m.fail("%s === %s does not return true", wanted, v)
}

// wantedKeys is what deconstruct_keys is told: nil if the pattern needs all the keys.
func wantedKeys(n *parse.HashPattern) Value {
	if n.Rest != nil || len(n.Keys) == 0 {
		return nil
	}
	return symbols(n.Keys)
}

func deconstruct[T Value](m *matcher, class parse.Node, v Value, method string, args ...Value) (parts T, ok bool) {
	if class != nil && !m.matchValue(class, v) {
		return parts, false
	}
	parts, ok = v.(T)
	if !ok && m.RespondTo(v, method) {
		parts, ok = m.Send(v, method, args...).(T)
	}
	return parts, ok || m.fail("%s does not respond to #"+method, v)
}

func isSplat(pattern parse.Node) bool {
	_, ok := pattern.(*parse.Splat)
	return ok
}

func (m *matcher) matchArray(patterns []parse.Node, list *Array) bool {
	splats := 0
	for _, pattern := range patterns {
		if isSplat(pattern) {
			splats++
		}
	}
	given, least := Int(len(list.Items)), Int(len(patterns)-splats)
	switch {
	case splats > 2 || splats == 2 && (!isSplat(patterns[0]) || !isSplat(patterns[len(patterns)-1])):
		m.Raise(SyntaxError, "syntax error, unexpected * in a pattern")
	case splats == 0 && given != least:
		return m.fail("%s length mismatch (given %s, expected %s)", list, given, least)
	case given < least:
		return m.fail("%s length mismatch (given %s, expected %s+)", list, given, least)
	case splats == 0:
		return m.matchItems(patterns, list.Items)
	}
	take := func(splat parse.Node, values []Value) {
		m.assign(m.e, splat.(*parse.Splat).Value, NewArray(slices.Clone(values)...))
	}
	values, spare := list.Items, int(given-least)
	if splats == 1 {
		at := slices.IndexFunc(patterns, isSplat)
		matches := m.matchItems(patterns[:at], values) && m.matchItems(patterns[at+1:], values[at+spare:])
		if matches {
			take(patterns[at], values[at:at+spare])
		}
		return matches
	}
	last := len(patterns) - 1
	for skipped := range spare + 1 {
		if m.matchItems(patterns[1:last], values[skipped:]) {
			take(patterns[0], values[:skipped])
			take(patterns[last], values[skipped+int(least):])
			return true
		}
	}
	return m.fail("%s does not match to find pattern", list)
}

// matchItems holds each pattern against the value in its place. There may be further values.
func (m *matcher) matchItems(patterns []parse.Node, values []Value) bool {
	for i, pattern := range patterns {
		m.Step()
		if !m.match(pattern, values[i]) {
			return false
		}
	}
	return true
}

func (m *matcher) matchKeys(n *parse.HashPattern, h *Hash) bool {
	others := h.Clone()
	for i, key := range n.Keys {
		v, ok := others.Delete(Symbol(key))
		if !ok {
			m.fail("key not found: %s", Symbol(key), h)
			m.key = Symbol(key)
			return false
		}
		if !m.match(n.Values[i], v) {
			return false
		}
	}
	if n.Rest != nil {
		*m.e.slot(n.Rest) = others
	}
	switch {
	case !n.Exact || others.Len() == 0:
		return true
	case len(n.Keys) == 0:
		return m.fail("%s is not empty", others)
	}
	return m.fail("rest of %s is not empty", others)
}

package ruby

import (
	"slices"

	"example.com/pullet/internal/ruby/parse"
)

func (in *Interp) matchPattern(e *env, pattern parse.Node, v Value) bool {
	switch n := pattern.(type) {
	case *parse.Local:
		*e.slot(n) = v
		return true
	case *parse.Logic:
		return in.matchPattern(e, n.Left, v) || in.matchPattern(e, n.Right, v)
	case *parse.Binding:
		return in.matchPattern(e, n.Pattern, v) && in.matchPattern(e, n.Local, v)
	case *parse.Pin:
		return in.Matches(in.eval(e, n.Value), v)
	case *parse.ArrayPattern:
		list, ok := deconstruct[*Array](in, e, n.Class, v, "deconstruct")
		return ok && in.matchItems(e, n.Items, list.Items)
	case *parse.HashPattern:
		h, ok := deconstruct[*Hash](in, e, n.Class, v, "deconstruct_keys", wantedKeys(n))
		return ok && in.matchKeys(e, n, h)
	}
	return in.Matches(in.eval(e, pattern), v)
}

// wantedKeys is what deconstruct_keys is told: nil if the pattern needs all the keys.
func wantedKeys(n *parse.HashPattern) Value {
	if n.Rest != nil || len(n.Keys) == 0 {
		return nil
	}
	return symbols(n.Keys)
}

func deconstruct[T Value](in *Interp, e *env, class parse.Node, v Value, method string, args ...Value) (parts T, ok bool) {
	if class != nil && !in.Matches(in.eval(e, class), v) {
		return parts, false
	}
	parts, ok = v.(T)
	if !ok && in.RespondTo(v, method) {
		parts, ok = in.Send(v, method, args...).(T)
	}
	return parts, ok
}

func (in *Interp) matchItems(e *env, patterns []parse.Node, values []Value) bool {
	for i, pattern := range patterns {
		in.Step()
		splat, ok := pattern.(*parse.Splat)
		if !ok {
			if i >= len(values) || !in.matchPattern(e, pattern, values[i]) {
				return false
			}
			continue
		}
		// A splat takes as few values as it can.
		for end := i; end <= len(values); end++ {
			if in.matchItems(e, patterns[i+1:], values[end:]) {
				in.assign(e, splat.Value, NewArray(slices.Clone(values[i:end])...))
				return true
			}
		}
		return false
	}
	return len(values) == len(patterns)
}

func (in *Interp) matchKeys(e *env, n *parse.HashPattern, h *Hash) bool {
	others := h.Clone()
	for i, key := range n.Keys {
		if v, ok := others.Delete(Symbol(key)); !ok || !in.matchPattern(e, n.Values[i], v) {
			return false
		}
	}
	if n.Rest != nil {
		*e.slot(n.Rest) = others
	}
	return !n.Exact || others.Len() == 0
}

package hocon

import (
	"slices"
	"strings"
)

// maxWork bounds the values and bytes that substitutions may multiply a document into.
const maxWork = 1 << 24

// Entry is one key of a resolved object.
type Entry struct {
	Key   string
	Value any
}

type field struct {
	definitions []any
	// While a definition is being resolved, a reference to its own field sees only the earlier ones.
	resolving bool
	earlier   int
	done      bool
	value     any
}

type resolver struct {
	root        *Object
	getenv      func(string) (string, bool)
	depth, work int
}

// Resolve fills in substitutions, from getenv if the document lacks them. A value is nil, a bool, a string,
// a *big.Int, a float64, an []any or an []Entry. The error is an *Error.
func (o *Object) Resolve(getenv func(string) (string, bool)) (entries []Entry, err error) {
	defer catch(&err)
	return (&resolver{root: o, getenv: getenv}).plain(o).([]Entry), nil
}

// enter counts work and one level of depth, and returns what undoes the latter.
func (r *resolver) enter(work int) func() {
	r.depth++
	r.work += work
	if r.work > maxWork {
		panic(&Error{Unsupported, 1, "HOCON that expands to more than 16 MB"})
	} else if r.depth > 4*maxDepth {
		panic(&Error{Unresolved, 1, "substitutions form a cycle"})
	}
	return func() { r.depth-- }
}

func (r *resolver) plain(node any) any {
	defer r.enter(16)()
	switch node := node.(type) {
	case *Object:
		entries := []Entry{}
		for _, key := range node.keys {
			if v := r.field(node.fields[key]); v != nil {
				entries = append(entries, Entry{key, r.plain(v)})
			}
		}
		return entries
	case array:
		items := make([]any, len(node))
		for i, item := range node {
			items[i] = r.plain(item)
		}
		return items
	}
	return node.(scalar).value
}

// field returns the last definition, merged over earlier ones if they are objects; nil if there is none.
func (r *resolver) field(f *field) (v any) {
	if f.done {
		return f.value
	}
	nested, visible := f.resolving, len(f.definitions)
	if nested {
		visible = f.earlier
	}
	f.resolving = true
	for f.earlier = visible - 1; f.earlier >= 0; f.earlier-- {
		older := r.eval(f.definitions[f.earlier])
		base, isObject := older.(*Object)
		if v == nil {
			v = older
		} else if isObject {
			v = r.merge(base, v.(*Object))
		}
		if older != nil && !isObject {
			break
		}
	}
	f.resolving, f.earlier, f.done, f.value = nested, visible, !nested, v
	return v
}

// merge lists the newer object's keys first, as the gem does.
func (r *resolver) merge(older, newer *Object) *Object {
	merged := &Object{}
	for _, key := range newer.keys {
		merged.define(key)
	}
	for _, o := range [...]*Object{older, newer} {
		for _, key := range o.keys {
			r.enter(16 * len(o.fields[key].definitions))()
			merged.define(key, o.fields[key].definitions...)
		}
	}
	return merged
}

// eval gives a scalar, an array, an *Object whose fields are still unresolved, or nil for a missing ${?...}.
func (r *resolver) eval(node any) any {
	defer r.enter(16)()
	switch node := node.(type) {
	case array:
		items := array{}
		for _, item := range node {
			if v := r.eval(item); v != nil {
				items = append(items, v)
			}
		}
		return items
	case substitution:
		return r.substitute(node)
	case concatenation:
		var joined any
		for _, part := range node.parts {
			joined = r.join(joined, r.eval(part), node.line)
		}
		if b, ok := joined.(blank); ok {
			return scalar{string(b), string(b)}
		}
		return joined
	}
	return node
}

func (r *resolver) substitute(s substitution) any {
	var v any = r.root
	for _, key := range s.path {
		if o, ok := v.(*Object); ok && o.fields[key] != nil {
			v = r.field(o.fields[key])
		} else {
			v = nil
		}
	}
	if v != nil {
		return v
	}
	name := strings.Join(s.path, ".")
	if text, ok := r.getenv(name); ok {
		return scalar{text, text}
	}
	if !s.optional {
		panic(&Error{Unresolved, s.line, "Could not resolve substitution to a value: ${" + name + "}"})
	}
	return nil
}

func textOf(node any) (string, bool) {
	if b, ok := node.(blank); ok {
		return string(b), true
	}
	s, ok := node.(scalar)
	return s.text, ok
}

func (r *resolver) join(a, b any, line int) any {
	left, leftText := textOf(a)
	right, rightText := textOf(b)
	_, leftBlank := a.(blank)
	_, rightBlank := b.(blank)
	switch {
	case leftText && rightText:
		r.enter(len(left) + len(right))()
		return scalar{left + right, left + right}
	case b == nil || rightBlank && a != nil:
		return a
	case a == nil || leftBlank:
		return b
	}
	switch b := b.(type) {
	case array:
		if a, ok := a.(array); ok {
			r.enter(16 * (len(a) + len(b)))()
			return slices.Concat(a, b)
		}
	case *Object:
		if a, ok := a.(*Object); ok {
			return r.merge(a, b)
		}
	}
	panic(&Error{Unresolved, line, "Cannot concatenate object or list with a non-object-or-list"})
}

package pql

import (
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// getter reads a field of a row. It gives nil where the row has none.
type getter func(*row) pcore.Value

// field is a compiled field's name.
type field struct {
	name string // before the first dot
	path []step // after it
	get  getter
}

// step is one part of a dotted field.
type step struct {
	kind stepKind
	text string
}

type stepKind int

const (
	byKey     stepKind = iota // .name
	byIndex                   // [0]
	byPattern                 // .match("regexp")
)

func (f field) isDocument() bool {
	return f.name == "facts" || f.name == "trusted" || f.name == "parameters"
}

func (f field) isTags() bool { return f.name == "tag" || f.name == "tags" }

func (f field) has(kind stepKind) bool {
	return slices.ContainsFunc(f.path, func(s step) bool { return s.kind == kind })
}

// field compiles a field's name, and notes which facts it reads.
func (s *selection) field(ast pcore.Value) (field, error) {
	text := pcore.ToString(ast)
	steps := splitPath(text)
	f := field{name: steps[0].text, path: steps[1:]}
	known := s.defaultFields()
	isKnown := slices.Contains(known, f.name) || f.name == "tag" && slices.Contains(known, "tags")
	if !isKnown || len(f.path) > 0 && !f.isDocument() {
		return f, unsupported("the field '%s' in this query on %s, only %s", text, s.entity, strings.Join(known, ", "))
	}
	if f.name == "facts" && len(f.path) > 0 && f.path[0] == (step{byKey, trustedFact}) {
		f.name, f.path = "trusted", f.path[1:]
	}
	f.get = func(r *row) pcore.Value { return dig(r.value(f.name), f.path) }
	if f.name == "facts" {
		return f, s.needFactsUnder(f.path)
	}
	return f, nil
}

// plainField compiles a field that must stand for one value, as in a projection.
func (s *selection) plainField(ast pcore.Value) (field, error) {
	f, err := s.field(ast)
	if err == nil && f.has(byPattern) {
		err = unsupported("match() outside a comparison")
	}
	return f, err
}

func (s *selection) needFactsUnder(path []step) error {
	var keys []string
	for _, part := range path {
		if part.kind != byKey {
			break
		}
		keys = append(keys, part.text)
	}
	switch {
	case len(keys) > 0:
		return s.needFact(strings.Join(keys, "."))
	case s.whole:
		s.needs.Facts.All = true
	default:
		s.warn("'facts' holds only those that hosts publish (%s); 'mesh.facts' in pullet.yaml adds more", strings.Join(s.published, ", "))
	}
	return nil
}

// splitPath takes a dotted field apart. There is always a first step.
func splitPath(text string) (path []step) {
	for {
		var next step
		next, text = cutStep(text)
		path = append(path, next)
		if text == "" {
			return path
		}
		text = strings.TrimPrefix(text, ".")
	}
}

func cutStep(text string) (next step, rest string) {
	switch {
	case strings.HasPrefix(text, `match("`):
		pattern, rest, _ := strings.Cut(text[len(`match("`):], `")`)
		return step{byPattern, pattern}, rest
	case strings.HasPrefix(text, `"`), strings.HasPrefix(text, "'"):
		key, rest, _ := strings.Cut(text[1:], text[:1])
		return step{byKey, key}, rest
	case strings.HasPrefix(text, "["):
		index, rest, _ := strings.Cut(text[1:], "]")
		return step{byIndex, index}, rest
	}
	end := strings.IndexAny(text, ".[")
	if end < 0 {
		end = len(text)
	}
	return step{byKey, text[:end]}, text[end:]
}

// dig follows a path. A key does not index an array, even if it is a number.
func dig(v pcore.Value, path []step) pcore.Value {
	for _, part := range path {
		if part.kind == byIndex {
			v = element(v, part.text)
		} else {
			v = member(v, part.text)
		}
	}
	return v
}

func member(v pcore.Value, key string) pcore.Value {
	hash, isHash := v.(*pcore.Hash)
	if !isHash {
		return nil
	}
	inner, found := hash.Field(key)
	if !found {
		return nil
	}
	return inner
}

func element(v pcore.Value, index string) pcore.Value {
	i, err := strconv.Atoi(index)
	array, isArray := v.(pcore.Array)
	_, isHash := v.(*pcore.Hash)
	switch {
	case err != nil || i < 0 || isHash:
		return nil
	case isArray && i < len(array):
		return array[i]
	case !isArray && i == 0:
		return v // jsonb keeps a lone value as an array of one
	}
	return nil
}

package concat

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/psych"
)

// assemble joins fragments as text, or parses and merges them as data.
func assemble(texts []string, format string, force bool) (string, error) {
	if format == "plain" {
		return strings.Join(texts, ""), nil
	}
	documents := make(pcore.Array, len(texts))
	for i, text := range texts {
		var err error
		if documents[i], err = load(text, format); err != nil {
			return "", err
		}
	}
	var whole pcore.Value = documents
	if !strings.HasPrefix(format, "json-array") {
		whole = pcore.NewHash(0)
		for _, document := range documents {
			var err error
			if whole, err = merge(whole, document, force); err != nil {
				return "", err
			}
		}
	}
	switch {
	case format == "yaml":
		return psych.Dump(whole, psych.Format{})
	case strings.HasSuffix(format, "-pretty"):
		return string(pcore.PrettyJSON(whole)), nil
	}
	return string(pcore.JSON(whole)), nil
}

func load(text, format string) (pcore.Value, error) {
	if format != "yaml" {
		return pcore.ParseJSON([]byte(text))
	}
	node, err := psych.Load(&diag.Source{Text: text}, psych.Options{NoAliases: true})
	return node.Value, err
}

// merge combines two hashes deeply, or two arrays without repeats.
func merge(a, b pcore.Value, force bool) (pcore.Value, error) {
	left, leftIsHash := a.(*pcore.Hash)
	right, rightIsHash := b.(*pcore.Hash)
	_, leftIsArray := a.(pcore.Array)
	_, rightIsArray := b.(pcore.Array)
	switch {
	case empty(b):
		return a, nil
	case empty(a):
		return b, nil
	case leftIsArray && rightIsArray:
		union := pcore.NewHash(0)
		for _, item := range slices.Concat(a.(pcore.Array), b.(pcore.Array)) {
			union.Set(item, pcore.Undef)
		}
		return union.Keys(), nil
	case !leftIsHash || !rightIsHash:
		return nil, fmt.Errorf("cannot merge a fragment of type %s into one of type %s", b.TypeName(), a.TypeName())
	}
	merged := left.Clone()
	for key, value := range right.All() {
		old, clashes := merged.Get(key)
		switch kind := value.TypeName(); {
		case !clashes:
		case kind == old.TypeName() && (kind == "Hash" || kind == "Array"):
			var err error
			if value, err = merge(old, value, force); err != nil {
				return nil, err
			}
		case force || pcore.Same(old, value):
			continue
		default:
			return nil, fmt.Errorf("Duplicate key '%s' found with values '%s' and '%s'. Use 'force' attribute to merge keys.",
				pcore.ToString(key), pcore.ToString(old), pcore.ToString(value))
		}
		merged.Set(key, value)
	}
	return merged, nil
}

func empty(v pcore.Value) bool {
	switch v := v.(type) {
	case *pcore.Hash:
		return v.Len() == 0
	case pcore.Array:
		return len(v) == 0
	}
	return v == pcore.Undef
}

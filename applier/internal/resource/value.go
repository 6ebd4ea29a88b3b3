package resource

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/catalog"
	"example.com/pullet/internal/pcore"
)

// Text gives a scalar as text. It returns false for anything else.
func Text(v pcore.Value) (string, bool) {
	switch v := v.(type) {
	case pcore.String:
		return string(v), true
	case pcore.Binary:
		return string(v), true
	case pcore.Integer:
		return strconv.FormatInt(int64(v), 10), true
	case pcore.Boolean:
		return strconv.FormatBool(bool(v)), true
	case pcore.Float:
		text := strconv.FormatFloat(float64(v), 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return text, true
	}
	return "", false
}

// Quote shows text as Puppet's log does: 'text'.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `\'`) + "'" }

// QuoteList shows texts as Puppet's log does: ['a', 'b'].
func QuoteList(texts []string) string { return Show(pcore.Strings(texts)) }

// Show gives any value as Puppet's log does.
func Show(v pcore.Value) string {
	var parts []string
	switch v := v.(type) {
	case pcore.String:
		return Quote(string(v))
	case pcore.Array:
		for _, item := range v {
			parts = append(parts, Show(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *pcore.Hash:
		for key, item := range v.All() {
			parts = append(parts, Show(key)+" => "+Show(item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case interface{ String() string }:
		return v.String()
	}
	if text, ok := Text(v); ok {
		return text
	}
	return strings.ToLower(v.TypeName())
}

// Flatten yields v or, if it is an array, its items at any depth. It leaves out undef.
func Flatten(v pcore.Value) iter.Seq[pcore.Value] {
	return func(yield func(pcore.Value) bool) { flatten(v, yield) }
}

func flatten(v pcore.Value, yield func(pcore.Value) bool) bool {
	list, ok := v.(pcore.Array)
	if !ok {
		return v == pcore.Undef || yield(v)
	}
	for _, item := range list {
		if !flatten(item, yield) {
			return false
		}
	}
	return true
}

// IsDeferred reports whether v is or holds a Deferred.
func IsDeferred(v pcore.Value) bool { return holds[*pcore.Deferred](v) }

// IsSensitive reports whether v is or holds a Sensitive.
func IsSensitive(v pcore.Value) bool { return holds[pcore.Sensitive](v) }

func holds[T pcore.Value](v pcore.Value) bool {
	if _, ok := v.(T); ok {
		return true
	}
	switch v := v.(type) {
	case pcore.Sensitive:
		return holds[T](v.Unwrap())
	case *pcore.Deferred:
		return holds[T](v.Arguments)
	case pcore.Array:
		return slices.ContainsFunc(v, holds[T])
	case *pcore.Hash:
		return slices.ContainsFunc(v.Entries(), func(e pcore.Entry) bool { return holds[T](e.Key) || holds[T](e.Value) })
	}
	return false
}

// Rewrite copies the arrays and hashes of v, and passes all else through leaf.
func Rewrite(v pcore.Value, leaf func(pcore.Value) pcore.Value) pcore.Value {
	switch v := v.(type) {
	case pcore.Array:
		list := make(pcore.Array, len(v))
		for i, item := range v {
			list[i] = Rewrite(item, leaf)
		}
		return list
	case *pcore.Hash:
		hash := pcore.NewHash(v.Len())
		for key, item := range v.All() {
			hash.Set(Rewrite(key, leaf), Rewrite(item, leaf))
		}
		return hash
	}
	return leaf(v)
}

// Unwrap removes Sensitive from v, at any depth.
func Unwrap(v pcore.Value) pcore.Value {
	if !IsSensitive(v) {
		return v
	}
	return Rewrite(v, func(v pcore.Value) pcore.Value {
		if secret, ok := v.(pcore.Sensitive); ok {
			return Unwrap(secret.Unwrap())
		}
		return v
	})
}

// Declare makes a resource for a Generator or an Expander to return.
func Declare(typ, title string, params ...catalog.Param) *catalog.Resource {
	return &catalog.Resource{Ref: catalog.Ref{Type: typ, Title: title}, Kind: catalog.KindPrimitive, Params: params}
}

// Attr makes an attribute whose value is text.
func Attr(name, value string) catalog.Param {
	return catalog.Param{Name: name, Value: pcore.String(value)}
}

package pql

import (
	"cmp"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
)

// PuppetDB keeps facts and parameters in PostgreSQL's jsonb, so its rules for order, text and equality show in answers.
// Here a nil Value is absent, as SQL's NULL is, and pcore.Undef is JSON's null.

func orNull(v pcore.Value) pcore.Value {
	if v == nil {
		return pcore.Undef
	}
	return v
}

func isNumber(v pcore.Value) bool {
	switch v.(type) {
	case pcore.Integer, pcore.Float:
		return true
	}
	return false
}

func asFloat(number pcore.Value) float64 {
	if n, isInteger := number.(pcore.Integer); isInteger {
		return float64(n)
	}
	return float64(number.(pcore.Float))
}

// storedKeys lists a hash's keys as jsonb keeps them: the shortest first, then by their bytes.
func storedKeys(h *pcore.Hash) pcore.Array {
	keys := slices.Clone(h.Keys())
	slices.SortStableFunc(keys, func(a, b pcore.Value) int {
		x, y := pcore.ToString(a), pcore.ToString(b)
		return cmp.Or(len(x)-len(y), strings.Compare(x, y))
	})
	return keys
}

// asStored gives a value as it comes back from PuppetDB, which does not keep the order of a hash.
func asStored(v pcore.Value) pcore.Value {
	switch v := v.(type) {
	case *pcore.Hash:
		stored := pcore.NewHash(v.Len())
		for _, key := range storedKeys(v) {
			inner, _ := v.Get(key)
			stored.Set(key, asStored(inner))
		}
		return stored
	case pcore.Array:
		if !holdsHash(v) {
			return v
		}
		stored := make(pcore.Array, len(v))
		for i, inner := range v {
			stored[i] = asStored(inner)
		}
		return stored
	}
	return v
}

// holdsHash reports whether asStored could change a value.
func holdsHash(v pcore.Value) bool {
	switch v := v.(type) {
	case *pcore.Hash:
		return true
	case pcore.Array:
		return slices.ContainsFunc(v, holdsHash)
	}
	return false
}

// jsonbText is the text that a regular expression sees: a string as it is, and anything else as JSON.
func jsonbText(v pcore.Value) string {
	if text, isString := v.(pcore.String); isString {
		return string(text)
	}
	return string(appendJSONB(nil, v))
}

func appendJSONB(b []byte, v pcore.Value) []byte {
	switch v := v.(type) {
	case *pcore.Hash:
		b = append(b, '{')
		for i, key := range storedKeys(v) {
			if i > 0 {
				b = append(b, ", "...)
			}
			inner, _ := v.Get(key)
			b = append(pcore.AppendJSONString(b, pcore.ToString(key)), ": "...)
			b = appendJSONB(b, inner)
		}
		return append(b, '}')
	case pcore.Array:
		b = append(b, '[')
		for i, inner := range v {
			if i > 0 {
				b = append(b, ", "...)
			}
			b = appendJSONB(b, inner)
		}
		return append(b, ']')
	}
	return append(b, pcore.JSON(v)...)
}

// contains is jsonb's @>: a hash or an array may hold more than is wanted, in any order.
func contains(have, want pcore.Value) bool {
	switch want := want.(type) {
	case *pcore.Hash:
		hash, isHash := have.(*pcore.Hash)
		if !isHash {
			return false
		}
		for key, wanted := range want.All() {
			inner, found := hash.Get(key)
			if !found || !contains(inner, wanted) {
				return false
			}
		}
		return true
	case pcore.Array:
		array, isArray := have.(pcore.Array)
		isMissing := func(wanted pcore.Value) bool {
			return !slices.ContainsFunc(array, func(inner pcore.Value) bool { return contains(inner, wanted) })
		}
		return isArray && !slices.ContainsFunc(want, isMissing)
	}
	return compareNested(have, want) == 0
}

// compare orders whole values as jsonb does.
func compare(a, b pcore.Value) int {
	// PostgreSQL puts an empty array before everything, but only at the top.
	isEmptyArray := func(v pcore.Value) bool {
		array, isArray := v.(pcore.Array)
		return isArray && len(array) == 0
	}
	switch {
	case isEmptyArray(a) && !isEmptyArray(b):
		return -1
	case isEmptyArray(b) && !isEmptyArray(a):
		return 1
	}
	return compareNested(a, b)
}

// kindRank orders values of different kinds.
func kindRank(v pcore.Value) int {
	switch v.(type) {
	case pcore.Integer, pcore.Float:
		return 2
	case pcore.Boolean:
		return 3
	case pcore.Array:
		return 4
	case *pcore.Hash:
		return 5
	}
	if v == pcore.Undef {
		return 0
	}
	return 1
}

func compareNested(a, b pcore.Value) int {
	if byKind := kindRank(a) - kindRank(b); byKind != 0 {
		return byKind
	}
	switch a := a.(type) {
	case pcore.Integer, pcore.Float:
		order, _ := pcore.Compare(a, b)
		return order
	case pcore.Array:
		other := b.(pcore.Array)
		return cmp.Or(len(a)-len(other), slices.CompareFunc(a, other, compareNested))
	case *pcore.Hash:
		return compareNested(storedPairs(a), storedPairs(b.(*pcore.Hash)))
	}
	return strings.Compare(pcore.ToString(a), pcore.ToString(b))
}

// storedPairs lists a hash's keys and values in turn.
func storedPairs(h *pcore.Hash) (pairs pcore.Array) {
	for _, key := range storedKeys(h) {
		value, _ := h.Get(key)
		pairs = append(pairs, key, value)
	}
	return pairs
}

package pcore

import (
	"slices"
	"strconv"
	"strings"
)

// composite stands for a key that Go cannot compare.
type composite string

func (composite) TypeName() string { return "Any" }

// identity maps keys that are the same to one comparable value.
func identity(key Value) Value {
	switch key.(type) {
	case String, Integer, Float, Boolean, Binary, undef, defaultValue,
		Timestamp, Timespan, ResourceType, ClassType, *Iterator:
		return key
	}
	return composite(appendIdentity(nil, key))
}

// appendIdentity writes a form of v that no different value shares.
func appendIdentity(b []byte, v Value) []byte {
	b = append(append(b, v.TypeName()...), '(')
	switch v := v.(type) {
	case Array:
		for _, element := range v {
			b = appendIdentity(b, element)
		}
	case *Hash:
		b = appendUnordered(b, v.Pairs())
	case Sensitive:
		b = appendIdentity(b, v.Unwrap())
	case *Deferred:
		b = appendIdentity(b, v.object().equalityKey())
	case *Object:
		b = appendIdentity(b, v.equalityKey())
	case *SemVerRange:
		b = append(b, v.canonical()...)
	case *Alias:
		b = append(append(b, '='), v.name...)
	case *ObjectType:
		b = append(append(b, '@'), v.name...)
		if v.name == "" {
			b = appendIdentity(b, v.initHash())
		}
	case *TypeSet:
		b = append(append(b, '#'), v.name...)
	case *basic:
		b = v.appendIdentity(b)
	case interface{ Identity() string }: // a value of another package
		b = strconv.AppendQuote(b, v.Identity())
	default:
		b = strconv.AppendQuote(b, ToString(v))
	}
	return append(b, ')')
}

func appendUnordered[T Value](b []byte, values []T) []byte {
	parts := mapSlice(values, func(v T) string { return string(appendIdentity(nil, v)) })
	slices.Sort(parts)
	return append(b, strings.Join(parts, "")...)
}

func (t *basic) appendIdentity(b []byte) []byte {
	b = append(b, kindNames[t.kind]...)
	switch t.kind {
	case kVariant:
		return appendUnordered(b, t.of)
	case kPattern:
		return appendUnordered(b, t.args)
	}
	for _, inner := range t.of {
		b = append(b, ',')
		if inner != nil {
			b = appendIdentity(b, inner)
		}
	}
	for _, optional := range t.optional {
		b = strconv.AppendBool(b, optional)
	}
	if t.size != nil {
		b = appendIdentity(b, t.size.integerType())
	}
	return appendIdentity(strconv.AppendBool(b, t.fold), t.args)
}

// Unique drops each value that is Identical to an earlier one.
func Unique[T Value](values []T) []T {
	kept := make([]T, 0, len(values))
	if len(values) < 2 {
		return append(kept, values...)
	}
	seen := make(map[Value]bool, len(values))
	for _, v := range values {
		if key := identity(v); !seen[key] {
			seen[key], kept = true, append(kept, v)
		}
	}
	return kept
}

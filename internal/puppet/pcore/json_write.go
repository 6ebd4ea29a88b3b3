package pcore

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// JSON writes v on one line. A key that is not a String, or a value that JSON has no form for,
// is written as its text, so a Sensitive is redacted. Use ToData first to keep such values whole.
func JSON(v Value) []byte { return AppendJSON(nil, v, "") }

// PrettyJSON is JSON laid out as Ruby's JSON.pretty_generate does, with no final line break.
func PrettyJSON(v Value) []byte { return AppendJSON(nil, v, "\n") }

// AppendJSON adds v to b. The margin is empty for one line, or else a line break and the indentation so far.
func AppendJSON(b []byte, v Value, margin string) []byte {
	switch v := v.(type) {
	case undef:
		return append(b, "null"...)
	case Integer, Boolean:
		return append(b, ToString(v)...)
	case Float:
		if f := float64(v); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return append(b, v.String()...)
		}
	case Array:
		return appendJSONList(b, "[]", len(v), margin, func(b []byte, i int, inner string) []byte {
			return AppendJSON(b, v[i], inner)
		})
	case *Hash:
		entries := v.Entries()
		return appendJSONList(b, "{}", len(entries), margin, func(b []byte, i int, inner string) []byte {
			b = append(AppendJSONString(b, ToString(entries[i].Key)), ':')
			if inner != "" {
				b = append(b, ' ')
			}
			return AppendJSON(b, entries[i].Value, inner)
		})
	}
	return AppendJSONString(b, ToString(v))
}

func appendJSONList(b []byte, brackets string, n int, margin string, item func([]byte, int, string) []byte) []byte {
	if n == 0 {
		return append(b, brackets...)
	}
	inner := margin
	if margin != "" {
		inner += "  "
	}
	b = append(b, brackets[0])
	for i := range n {
		if i > 0 {
			b = append(b, ',')
		}
		b = item(append(b, inner...), i, inner)
	}
	return append(append(b, margin...), brackets[1])
}

// AppendJSONString adds text to b in quotes. A byte that is not UTF-8 becomes U+FFFD.
func AppendJSONString(b []byte, text string) []byte {
	b = append(b, '"')
	for _, r := range text {
		if r >= ' ' && r != '"' && r != '\\' {
			b = utf8.AppendRune(b, r)
		} else if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
			b = append(b, '\\', `"\bfnrt`[i])
		} else {
			b = fmt.Appendf(b, `\u%04x`, r)
		}
	}
	return append(b, '"')
}

// MarshalJSON lets encoding/json write a Hash in order.
func (h *Hash) MarshalJSON() ([]byte, error) { return JSON(h), nil }

// MarshalJSON lets encoding/json write an Array that holds undef.
func (a Array) MarshalJSON() ([]byte, error) { return JSON(a), nil }

// MarshalJSON keeps the fraction of a whole Float.
func (f Float) MarshalJSON() ([]byte, error) { return JSON(f), nil }

// MarshalJSON writes the redacted text.
func (s Sensitive) MarshalJSON() ([]byte, error) { return JSON(s), nil }

func (undef) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

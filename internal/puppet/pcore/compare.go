package pcore

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
)

// Equal is Puppet's == operator: Strings ignore ASCII case, 1 equals 1.0,
// and two types are equal if each is assignable to the other.
func Equal(a, b Value) bool {
	if s, ok := a.(Type); ok {
		t, ok := b.(Type)
		return ok && (Identical(s, t) || Assignable(s, t) && Assignable(t, s))
	}
	return looselyEqual(a, b)
}

func looselyEqual(a, b Value) bool {
	switch a := a.(type) {
	case String:
		b, ok := b.(String)
		return ok && len(a) == len(b) && CompareFold(string(a), string(b)) == 0
	case Array:
		b, ok := b.(Array)
		return ok && slices.EqualFunc(a, b, looselyEqual)
	case *Hash:
		b, ok := b.(*Hash)
		if !ok || a.Len() != b.Len() {
			return false
		}
		for _, e := range a.Entries() {
			// As in Puppet, a missing key reads as undef here.
			if other, _ := b.Get(e.Key); !looselyEqual(other, e.Value) {
				return false
			}
		}
		return true
	}
	return Same(a, b)
}

// Same is Ruby's ==, which array difference and most functions use: case counts, but 1 equals 1.0.
func Same(a, b Value) bool {
	switch a := a.(type) {
	case String, Boolean, Binary, undef, defaultValue:
		return a == b
	case Integer, Float, Timestamp, Timespan:
		order, ok := compareNumbers(a, b)
		return ok && order == 0
	case Array:
		b, ok := b.(Array)
		return ok && slices.EqualFunc(a, b, Same)
	case *Hash:
		b, ok := b.(*Hash)
		if !ok || a.Len() != b.Len() {
			return false
		}
		for _, e := range a.Entries() {
			if other, ok := b.Get(e.Key); !ok || !Same(other, e.Value) {
				return false
			}
		}
		return true
	}
	return Identical(a, b)
}

// Identical reports whether a and b are one key of a Hash: case counts and 1 is not 1.0.
func Identical(a, b Value) bool {
	return a.TypeName() == b.TypeName() && identity(a) == identity(b)
}

// Compare orders two values as Puppet's < does. The error says why they have no order.
func Compare(a, b Value) (int, error) {
	switch a := a.(type) {
	case String:
		if b, ok := b.(String); ok {
			return CompareFold(string(a), string(b)), nil
		}
		return 0, errors.New("A String is not comparable to a non String")
	case Integer, Float:
		if order, ok := compareNumbers(a, b); ok {
			return order, nil
		}
		return 0, errors.New("A Numeric is not comparable to non Numeric")
	case Timestamp, Timespan:
		if order, ok := compareNumbers(a, b); ok {
			return order, nil
		}
		return 0, fmt.Errorf("%[1]ss are only comparable to %[1]ss, Integers, and Floats", a.TypeName())
	case *SemVer:
		if b, ok := b.(*SemVer); ok {
			return a.compare(b), nil
		}
		return 0, errors.New("Versions not comparable to non Versions")
	}
	return 0, errors.New("Only Strings, Numbers, Timespans, Timestamps, and Versions are comparable")
}

// CompareFold orders two texts without regard to ASCII case, as Ruby's casecmp does.
func CompareFold(a, b string) int {
	for i := range min(len(a), len(b)) {
		if x, y := lowerASCII(a[i]), lowerASCII(b[i]); x != y {
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(len(a), len(b))
}

func lowerASCII(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// compareNumbers orders Integers and Floats exactly, even past 2^53. A time counts as its seconds.
func compareNumbers(a, b Value) (order int, ok bool) {
	if t, isTime := b.(timeValue); isTime && !is[timeValue](a) {
		order, ok = compareNumbers(t, a)
		return -order, ok
	}
	switch a := a.(type) {
	case timeValue:
		return compareTime(a, b)
	case Integer:
		switch b := b.(type) {
		case Integer:
			return cmp.Compare(a, b), true
		case Float:
			if b != b {
				return 0, false
			}
			return new(big.Float).SetInt64(int64(a)).Cmp(big.NewFloat(float64(b))), true
		}
	case Float:
		switch b := b.(type) {
		case Float:
			return cmp.Compare(a, b), a == a && b == b
		case Integer:
			order, ok = compareNumbers(b, a)
			return -order, ok
		}
	}
	return 0, false
}

// matches reports whether v fits a parameter of a URI or Object type, as it would an option of a case.
func matches(pattern, v Value) bool {
	switch pattern := pattern.(type) {
	case Type:
		return pattern.Accepts(v)
	case *Regexp:
		return exactly(kPattern, pattern).Accepts(v)
	}
	return Equal(pattern, v)
}

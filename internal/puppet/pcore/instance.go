package pcore

import (
	"math"
	"slices"
	"unicode/utf8"
)

// Len counts the characters.
func (s String) Len() int { return utf8.RuneCountInString(string(s)) }

// Check is Accepts, but says so when it gave up on a runaway Pattern or an impossible Init, which Accepts counts as no match.
func Check(t Type, v Value) (bool, error) {
	var c checker
	ok := c.accepts(t, v)
	return ok && c.err == nil, c.err
}

// Accepts reports whether v is an instance of t.
func (t *basic) Accepts(v Value) bool {
	var c checker
	return c.basic(t, v)
}

type checker struct {
	err    error
	asking []initQuestion
}

func (c *checker) accepts(t Type, v Value) bool {
	switch t := t.(type) {
	case *basic:
		return c.basic(t, v)
	case *Alias:
		if t.shortcut != nil {
			return t.shortcut(v)
		}
		return c.accepts(t.Resolved(), v)
	}
	return t.Accepts(v)
}

func (c *checker) basic(t *basic, v Value) bool {
	switch t.kind {
	case kAny, kUnit:
		return true
	case kUndef:
		return is[undef](v)
	case kRuntime:
		object, ok := v.(RuntimeValue)
		return ok && (len(t.args) < 1 || t.args[0] == String("ruby")) && (len(t.args) < 2 || object.IsA(ToString(t.args[1])))
	case kDefault:
		return is[defaultValue](v)
	case kScalar:
		return isScalar(v)
	case kScalarData:
		return isScalarData(v)
	case kNumeric:
		return is[Integer](v) || is[Float](v) && !isNaN(v)
	case kBinary, kSemVerRange, kInteger, kFloat, kTimestamp, kTimespan:
		return v.TypeName() == kindNames[t.kind] && t.within(v, v) && !isNaN(v)
	case kBoolean, kRegexp:
		return v.TypeName() == kindNames[t.kind] && (len(t.args) == 0 || Identical(t.args[0], v))
	case kString, kEnum, kPattern:
		s, ok := v.(String)
		return ok && c.text(t, s)
	case kSemVer:
		return is[*SemVer](v) && (len(t.args) == 0 ||
			slices.ContainsFunc(t.args, func(r Value) bool { return r.(*SemVerRange).Includes(v) }))
	case kURI:
		u, ok := v.(*URI)
		return ok && (len(t.args) == 0 || membersMatch(u, t.args[0].(*Hash)))
	case kExtension:
		return t.of[0].Accepts(v) && membersMatch(v, t.args[0].(*Hash))
	case kCollection, kArray, kTuple, kHash, kStruct:
		return c.collection(t, v)
	case kVariant:
		for _, option := range t.of {
			if c.accepts(option, v) {
				return true
			}
		}
	case kOptional:
		return is[undef](v) || len(t.of) > 0 && c.accepts(t.of[0], v)
	case kNotUndef:
		return !is[undef](v) && c.accepts(t.inner(0), v)
	case kType:
		u, ok := v.(Type)
		return ok && (len(t.of) == 0 || Assignable(t.of[0], u))
	case kSensitive:
		s, ok := v.(Sensitive)
		return ok && c.accepts(t.inner(0), s.Unwrap())
	case kIterator:
		return is[*Iterator](v) && (len(t.of) == 0 || Assignable(t, Infer(v)))
	case kIterable:
		if len(t.of) == 0 || Assignable(t.of[0], AnyType) {
			return isIterable(v)
		}
		return Assignable(t, Infer(v))
	case kInit:
		return c.init(t, v)
	case kObject:
		return is[*Object](v) || is[*Deferred](v) || is[Type](v)
	case kTypeSet:
		return is[*TypeSet](v)
	}
	return false
}

func (c *checker) text(t *basic, s String) bool {
	switch {
	case t.kind == kEnum && t.fold:
		return slices.ContainsFunc(t.args, func(word Value) bool { return looselyEqual(word, s) })
	case t.kind == kEnum:
		_, found := slices.BinarySearchFunc(t.args, s, func(word Value, s String) int { return compareStrings(word, s) })
		return found
	case len(t.args) == 0:
		return t.size == nil || t.size.holds(s.Len())
	case t.kind == kString:
		return t.args[0] == s
	}
	for _, pattern := range t.args {
		if c.err != nil {
			break
		}
		var found bool
		found, c.err = pattern.(*Regexp).MatchString(string(s))
		if found {
			return true
		}
	}
	return false
}

func (c *checker) collection(t *basic, v Value) bool {
	switch v := v.(type) {
	case Array:
		if t.kind == kHash || t.kind == kStruct || !t.sizes().holds(len(v)) {
			return false
		}
		for i := 0; i < len(v) && len(t.of) > 0; i++ {
			if !c.accepts(t.element(i), v[i]) {
				return false
			}
		}
		return true
	case *Hash:
		if t.kind == kStruct {
			return c.fields(t, v)
		}
		return (t.kind == kHash || t.kind == kCollection) && (t.size == nil || t.size.holds(v.Len())) && c.entries(t, v)
	}
	return false
}

func (c *checker) entries(t *basic, h *Hash) bool {
	// The keys of $facts are Strings and its values are Data, which is known without resolving them.
	if len(t.of) == 0 || h.Lazy() && Assignable(t.of[0], bare(kString)) && Assignable(t.of[1], dataType()) {
		return true
	}
	for _, e := range h.Entries() {
		if !c.accepts(t.of[0], e.Key) || !c.accepts(t.of[1], e.Value) {
			return false
		}
	}
	return true
}

func (c *checker) fields(t *basic, h *Hash) bool {
	found := 0
	for i, key := range t.args {
		v, ok := h.Get(key)
		if ok {
			found++
		}
		if ok && !c.accepts(t.of[i], v) || !ok && !t.optional[i] {
			return false
		}
	}
	return found == h.Len()
}

// membersMatch checks the parameters of a URI or Object type against an instance.
func membersMatch(v Value, patterns *Hash) bool {
	for name, pattern := range patterns.All() {
		member, found, err := CallMember(v, ToString(name), nil, nil)
		if !found || err != nil || !matches(pattern, member) {
			return false
		}
	}
	return true
}

// isNaN reports whether v is the one Float that lies in no range, and so is no instance of Float.
func isNaN(v Value) bool {
	f, ok := v.(Float)
	return ok && math.IsNaN(float64(f))
}

func isScalarData(v Value) bool {
	switch v.(type) {
	case String, Integer, Float, Boolean:
		return true
	}
	return false
}

func isScalar(v Value) bool {
	switch v.(type) {
	case *Regexp, Timestamp, Timespan, *SemVer, *SemVerRange:
		return true
	}
	return isScalarData(v)
}

// IsData reports whether v is an instance of Data: what JSON can hold.
func IsData(v Value) bool {
	return allWithin(v, is[String], func(v Value) bool { return isScalarData(v) || is[undef](v) })
}

// IsRichData reports whether v is an instance of RichData: what a catalog can hold.
func IsRichData(v Value) bool {
	isKey := func(v Value) bool { return is[String](v) || is[Integer](v) || is[Float](v) }
	return allWithin(v, isKey, func(v Value) bool { return !is[*Iterator](v) && !is[RuntimeValue](v) })
}

func allWithin(v Value, key, leaf func(Value) bool) bool {
	switch v := v.(type) {
	case Array:
		for _, element := range v {
			if !allWithin(element, key, leaf) {
				return false
			}
		}
		return true
	case *Hash:
		if v.Lazy() {
			return true
		}
		for _, e := range v.Entries() {
			if !key(e.Key) || !allWithin(e.Value, key, leaf) {
				return false
			}
		}
		return true
	}
	return leaf(v)
}

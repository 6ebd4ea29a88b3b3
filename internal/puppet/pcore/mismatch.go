package pcore

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Assert returns an error unless v is an instance of t: "SUBJECT has wrong type, expects ...".
func Assert(subject string, t Type, v Value) error {
	return AssertAs(subject+" has wrong type,", t, v)
}

// AssertAs is Assert with the whole of the words that come before "expects".
func AssertAs(lead string, t Type, v Value) error {
	if ok, err := Check(t, v); ok || err != nil {
		return err
	}
	lines := mapSlice(allMismatches(t, v), func(line string) string { return strings.TrimSpace(lead + " " + line) })
	return errors.New(strings.Join(lines, "\n  "))
}

// allMismatches is empty only for an instance.
func allMismatches(t Type, v Value) []string {
	if ok, err := Check(t, v); err != nil {
		return []string{"could not be checked: " + err.Error()}
	} else if ok {
		return nil
	}
	return mapSlice(explain(t, InferDetailed(v), nil), mismatch.String)
}

// Mismatches says each way in which v does not suit a parameter of a class, a defined type or a template:
// "index 1 expects a String value, got Integer". Puppet lets a value through if it finds no words
// against it, so this is empty for any value and a bare Optional, and for [1] and Array[Any, 2].
func Mismatches(t Type, v Value) []string {
	found := allMismatches(t, v)
	if len(found) > 0 && (kindOf(t) == kCollection || !Same(v, Array{})) && Assignable(normalize(t), InferDetailed(v)) {
		return nil
	}
	return found
}

// TypeMismatches is Mismatches for a value of which only the type is known.
func TypeMismatches(t, actual Type) []string {
	if Assignable(t, actual) {
		return nil
	}
	return mapSlice(explain(t, actual, nil), mismatch.String)
}

// AcceptsDeferred reports whether a parameter of type t takes a Deferred whose function returns a given type.
func AcceptsDeferred(t, returns Type) bool {
	return Assignable(Generalize(t), Generalize(returns)) || len(describe(t, returns, nil)) == 0
}

// step is one part of the way to a mismatch. A choice is which option of a Variant was tried.
type step struct {
	text   string
	choice bool
}

type path []step

func (p path) to(format string, args ...any) path {
	return append(slices.Clip(p), step{text: fmt.Sprintf(format, args...)})
}

func (p path) withoutChoices() path {
	return slices.DeleteFunc(slices.Clone(p), func(s step) bool { return s.choice })
}

type problem uint8

const (
	wrongType problem = iota
	wrongSize
	wrongCount
	plainWords
)

type mismatch struct {
	path             path
	problem          problem
	expected, actual Type // for wrongType
	pattern          bool // the expected type is a set of Strings
	wanted, got      span // for wrongSize and wrongCount
	words            string
}

func said(at path, format string, args ...any) mismatch {
	return mismatch{path: at, problem: plainWords, words: fmt.Sprintf(format, args...)}
}

func typeMismatch(at path, expected, actual Type) []mismatch {
	return []mismatch{{path: at, expected: normalize(expected), actual: normalize(actual)}}
}

func (m mismatch) String() string {
	var b strings.Builder
	for _, s := range m.path {
		b.WriteString(s.text + " ")
	}
	switch m.problem {
	case wrongType:
		return b.String() + m.typeWords()
	case wrongSize:
		return fmt.Sprintf("%sexpects size to be %s, got %s", &b, m.wanted.words("0"), m.got.words("0"))
	case wrongCount:
		noun := "arguments"
		if m.wanted.most == 1 || m.wanted == (span{1, unbounded}) {
			noun = "argument"
		}
		return fmt.Sprintf("%sexpects %s %s, got %s", &b, m.wanted.words("no"), noun, m.got.words("none"))
	}
	return b.String() + m.words
}

func (s span) words(zero string) string {
	switch {
	case s.most == 0:
		return zero
	case s.least == s.most:
		return strconv.FormatInt(s.least, 10)
	case s == span{0, unbounded}:
		return "unlimited"
	case s.least == 0:
		return fmt.Sprint("at most ", s.most)
	case s.most == unbounded:
		return fmt.Sprint("at least ", s.least)
	}
	return fmt.Sprintf("between %d and %d", s.least, s.most)
}

func (m mismatch) typeWords() string {
	expected := m.expected
	var names []string
	if optional, ok := as(expected, kOptional); ok && len(optional.of) > 0 {
		expected, names = optional.of[0], []string{"Undef"}
	}
	if m.pattern {
		got, lead := shortName(m.actual), ""
		if s, ok := as(m.actual, kString); ok && len(s.args) > 0 {
			got = "'" + ToString(s.args[0]) + "'"
		}
		if names != nil {
			lead = "an undef value or "
		}
		return fmt.Sprintf("expects %sa match for %s, got %s", lead, expanded(expected), got)
	}
	options := []Type{expected}
	if variant, ok := as(expected, kVariant); ok && len(variant.of) > 0 {
		options = variant.of
	}
	wanted, got := contrast(options, m.actual)
	switch names = append(names, wanted...); len(names) {
	case 1:
		return fmt.Sprintf("expects %s value, got %s", withArticle(names[0]), got)
	case 2:
		return fmt.Sprintf("expects a value of type %s or %s, got %s", names[0], names[1], got)
	}
	last := len(names) - 1
	return fmt.Sprintf("expects a value of type %s, or %s, got %s", strings.Join(names[:last], ", "), names[last], got)
}

// contrast names both sides, with their parameters only where the difference may lie in those.
func contrast(options []Type, actual Type) (wanted []string, got string) {
	k := kindOf(actual)
	alike := func(t Type) bool {
		other := kindOf(t)
		return other == k || other == kAlias || k == kAlias || other == kStruct && k == kHash || other == kTuple && k == kArray
	}
	near := func(t Type) bool { return alike(t) || Assignable(bareOf(kindOf(t)), actual) }
	if !slices.ContainsFunc(options, near) {
		for _, t := range options {
			if name := shortName(t); !slices.Contains(wanted, name) {
				wanted = append(wanted, name)
			}
		}
		return wanted, shortName(actual)
	}
	got = Name(actual)
	if slices.ContainsFunc(options, func(t Type) bool { return alike(Unalias(t)) || Assignable(t, Generalize(actual)) }) {
		got = expanded(actual)
	}
	return mapSlice(options, expanded), got
}

func shortName(t Type) string {
	if b, ok := t.(*basic); ok && kOptional <= b.kind && b.kind <= kInit && kindOf(b.inner(0)) != kAny {
		return Name(b) + "[" + Name(b.of[0]) + "]"
	}
	return Name(t)
}

// explain is describe for a known mismatch, about which it always has something to say.
func explain(expected, actual Type, at path) []mismatch {
	if name, ok := findUnresolved(expected, map[*Alias]bool{}); ok {
		return []mismatch{said(at, "references an unresolved type '%s'", name)}
	}
	if found := describe(expected, actual, at); len(found) > 0 {
		return found
	}
	return []mismatch{{path: at, expected: expected, actual: actual}}
}

func findUnresolved(t Type, seen map[*Alias]bool) (string, bool) {
	switch t := t.(type) {
	case *Alias:
		if !seen[t] {
			seen[t] = true
			return findUnresolved(t.Resolved(), seen)
		}
	case *basic:
		if t.kind == kReference && len(t.args) > 0 {
			return ToString(t.args[0]), true
		}
		for _, inner := range t.of {
			if name, ok := findUnresolved(inner, seen); ok {
				return name, true
			}
		}
	}
	return "", false
}

func describe(expected, actual Type, at path) []mismatch {
	normal := normalize(expected)
	if Assignable(normal, actual) {
		return nil
	}
	return describeAs(normal, expected, actual, at)
}

// describeAs looks into a type that a message should call by another: its alias, or the Optional around it.
func describeAs(expected, shown, actual Type, at path) []mismatch {
	if a, ok := expected.(*Alias); ok {
		return describeAs(normalize(a.Resolved()), a, actual, at)
	}
	t, ok := expected.(*basic)
	if !ok {
		return typeMismatch(at, shown, actual)
	}
	switch t.kind {
	case kOptional:
		if !is[*Alias](shown) {
			shown = t
		}
		if len(t.of) > 0 {
			return describeAs(t.of[0], shown, actual, at)
		}
	case kVariant:
		return describeVariant(t, shown, actual, at)
	case kEnum, kPattern:
		found := typeMismatch(at, shown, actual)
		found[0].pattern = true
		return found
	case kArray, kTuple, kHash, kStruct:
		u, ok := actual.(*basic)
		isList := func(k kind) bool { return k == kArray || k == kTuple }
		if ok && kArray <= u.kind && u.kind <= kStruct && isList(t.kind) == isList(u.kind) {
			return describeCollection(t, shown, u, at)
		}
	}
	return typeMismatch(at, shown, actual)
}

func describeVariant(t *basic, shown, actual Type, at path) []mismatch {
	options := t.of
	if kindOf(shown) == kOptional {
		options = append([]Type{UndefType}, options...)
	}
	tries := make([][]mismatch, len(options))
	for i, option := range options {
		tries[i] = describe(option, actual, append(slices.Clip(at), step{fmt.Sprint("variant ", i), true}))
		if len(tries[i]) == 0 {
			return nil
		}
	}
	found := merge(tries)
	if len(found) != 1 {
		return found
	}
	if is[*Alias](shown) {
		return typeMismatch(at, shown, actual)
	}
	found[0].path = slices.Delete(slices.Clone(found[0].path), len(at), len(at)+1)
	return found
}

// merge makes one mismatch of several tries if they all fail in the same way at the same place.
func merge(tries [][]mismatch) []mismatch {
	all := slices.Concat(tries...)
	for _, p := range []problem{wrongSize, wrongCount, wrongType, plainWords} {
		alike := slices.DeleteFunc(slices.Clone(all), func(m mismatch) bool {
			return m.problem != p || p == plainWords && !strings.HasSuffix(m.words, " a block")
		})
		if len(alike) != len(tries) || len(alike) == 0 || slices.ContainsFunc(alike, func(m mismatch) bool {
			return m.words != alike[0].words || !slices.Equal(m.path.withoutChoices(), alike[0].path.withoutChoices())
		}) {
			continue
		}
		one := alike[0]
		for _, m := range alike[1:] {
			one.wanted = span{min(one.wanted.least, m.wanted.least), max(one.wanted.most, m.wanted.most)}
			if p == wrongType {
				one.expected = normalize(Variant(one.expected, m.expected))
			}
		}
		return []mismatch{one}
	}
	return all
}

func describeCollection(t *basic, shown Type, u *basic, at path) (found []mismatch) {
	if t.kind == kStruct && u.kind == kStruct {
		return describeFields(t, u, at)
	}
	if !t.sizes().covers(u.sizes()) {
		return []mismatch{{path: at, problem: wrongSize, wanted: t.sizes(), got: u.sizes()}}
	}
	switch u.kind {
	case kTuple:
		for i, element := range u.of {
			index := i
			if t.kind == kTuple {
				index = min(i, len(t.of)-1)
			}
			found = append(found, describe(t.element(i), element, at.to("index %d", index))...)
		}
	case kStruct:
		for i, key := range u.args {
			found = append(found, describe(t.inner(0), u.keyType(i), at.to("key of entry '%s'", key))...)
			found = append(found, describe(t.inner(1), u.of[i], at.to("entry '%s'", key))...)
		}
	default:
		found = typeMismatch(at, shown, collection(u.kind, nil, u.of...))
	}
	return found
}

func describeFields(t, u *basic, at path) (found []mismatch) {
	for i, key := range t.args {
		if j := slices.Index(u.args, key); j >= 0 {
			found = append(found, describe(t.of[i], u.of[j], at.to("entry '%s'", key))...)
		} else if !t.optional[i] {
			found = append(found, said(at, "expects a value for key '%s'", key))
		}
	}
	for _, key := range u.args {
		if !slices.Contains(t.args, key) {
			found = append(found, said(at, "unrecognized key '%s'", key))
		}
	}
	return found
}

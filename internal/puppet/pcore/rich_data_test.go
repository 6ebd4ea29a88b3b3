package pcore

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func throughJSON(v Value, resolver Resolver) (Value, error) {
	data, err := ParseJSON(JSON(ToData(v)))
	if err != nil {
		return nil, err
	}
	return FromData(data, resolver)
}

func TestRichDataRoundTrip(t *testing.T) {
	values := rapid.OneOf(anyValue(3), rapid.Map(anyType(), func(t Type) Value { return t }))
	rapid.Check(t, func(t *rapid.T) {
		v := values.Draw(t, "value")
		if back, err := throughJSON(v, nil); err != nil || !Identical(v, back) {
			t.Fatalf("%s came back as %v (%v)", Inspect(v), back, err)
		}
	})
}

func TestObjectsNeedTheirType(t *testing.T) {
	local := &LocalTypes{Definitions: []string{
		"Disk = Object[{name => 'Disk', attributes => {dev => String, size => {type => Integer, value => 10}}}]",
	}}
	disk := must(New(must(ParseType("Disk", local)), Array{String("sda")}, nil))
	if back, err := throughJSON(disk, local); err != nil || !Identical(disk, back) {
		t.Errorf("got %v, %v", back, err)
	}
	if _, err := throughJSON(disk, nil); err == nil || !strings.Contains(err.Error(), "Puppet Type Disk") {
		t.Errorf("got %v, want the missing type named", err)
	}
}

func TestParseJSON(t *testing.T) {
	for text, want := range map[string]string{
		`{"b": 1, "a": [1.0, null, -0.5e1], "b": 2}`: `{"b":2,"a":[1.0,null,-5.0]}`,
		"\ufeff/* c */ [\r\n1 // d\n]":               `[1]`,
		`"\u00e9\ud83d\ude00\n\/"`:                   `"é😀\n/"`,
		`18446744073709551616`:                       `1.8446744073709552e+19`,
		"[1,\n]":                                     `unexpected token ']' at line 2`,
		`{"a" 1}`:                                    `unexpected token '1' at line 1`,
		`[01]`:                                       `unexpected token '1' at line 1`,
		`"open`:                                      `unexpected end of input at line 1`,
	} {
		v, err := ParseJSON([]byte(text))
		if err != nil && err.Error() != want || err == nil && string(JSON(v)) != want {
			t.Errorf("%s: got %v, %v; want %s", text, v, err, want)
		}
	}
}

func TestKeysOfDifferentValuesDiffer(t *testing.T) {
	keys := Array{
		Integer(1), Float(1), String("1"), Binary("1"), Array{Integer(1)}, Array{String("1")}, Array{Array{}, Array{}}, Array{Array{Array{}}},
		Array{String("a"), String("b")}, Array{String(`a")String("b`)}, NewSensitive(Integer(1)), NewSensitive(Integer(2)),
		must(NewRegexp("1")), mustParseType("Enum[a]"), mustParseType("Enum[a, true]"), Infer(String("a")), Infer(String("b")),
	}
	if distinct := Unique(append(keys, keys...)); len(distinct) != len(keys) {
		t.Errorf("got %s", Inspect(Array(distinct)))
	}
}

func FuzzFromData(f *testing.F) {
	for _, v := range []Value{
		mustParseType("Struct[{a => Tuple[Enum[a], Callable[1, 1], 1], b => Hash[String, Error[a]], c => Init[Integer, 2]}]"),
		mustParseType("Object[{name => 'A', attributes => {a => Timespan[1]}}]"),
		HashOf(Default, &Deferred{Name: "f", Arguments: Array{NewSensitive(Binary("a")), make1("Timestamp", Integer(1))}}),
		Array{make1("Timespan", Float(1.5)), make1("URI", String("a://b/c")), make1("SemVerRange", String("^1.2 || 3 - 4"))},
	} {
		f.Add(JSON(ToData(v)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if data, err := ParseJSON(text); err == nil {
			if v, err := FromData(data, nil); err == nil {
				exercise(t, v)
			}
		}
	})
}

package pcore

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func make1(typeName string, args ...Value) Value {
	return must(New(mustParseType(typeName), args, nil))
}

func anyValue(depth int) *rapid.Generator[Value] {
	word := rapid.SampledFrom([]String{"a", "b", "A", "ab", "é", "__ptype"})
	choices := []*rapid.Generator[Value]{
		rapid.Map(word, func(s String) Value { return s }),
		rapid.Map(rapid.Int64Range(-3, 9), func(n int64) Value { return Integer(n) }),
		rapid.Map(rapid.Float64(), func(f float64) Value { return Float(f) }),
		rapid.Map(rapid.Int64Range(-1e10, 1e11), func(n int64) Value { return make1("Timestamp", Integer(n)) }),
		rapid.Map(rapid.Int64Range(-1e10, 1e11), func(n int64) Value { return make1("Timespan", Integer(n)) }),
		rapid.SampledFrom([]Value{
			Undef, Default, Boolean(true), String(""), Binary("\x00\xff"), must(NewRegexp("a/b")), must(ParseSemVer("1.0.0-a+b")),
			must(ParseSemVerRange("~1.2 || 3.x")), must(ParseURI("https://u@h.test:1/p?q#f")), NewResourceType("file", "/a"),
			make1("Error", String("m"), String("k")), &Deferred{Name: "f"},
		}),
	}
	if depth > 0 {
		list := rapid.SliceOfN(anyValue(depth-1), 0, 4)
		choices = append(choices,
			rapid.Map(list, func(values []Value) Value { return append(Array{}, values...) }),
			rapid.Map(list, func(values []Value) Value { return HashOf(values...) }),
			rapid.Map(list, func(values []Value) Value { return &Deferred{Name: "f", Arguments: append(Array{}, values...)} }),
			rapid.Map(anyValue(depth-1), func(v Value) Value { return NewSensitive(v) }),
		)
	}
	return rapid.OneOf(choices...)
}

// typeText leaves out the few forms for which Puppet's own rules are unsound, such as a bare Tuple.
func typeText(depth int) *rapid.Generator[string] {
	leaf := rapid.SampledFrom([]string{
		"Any", "Undef", "Scalar", "ScalarData", "Data", "Numeric", "Integer", "Integer[0, 5]", "Integer[2]", "Float",
		"Float[0, 1]", "String", "String[1]", "String[1, 1]", "Enum[a, b]", "Enum[a]", "Pattern[/a/]", "Boolean",
		"Regexp", "Array", "Hash", "Timestamp", "SemVer", "Binary", "Sensitive", "Default", "Type",
	})
	if depth == 0 {
		return leaf
	}
	inner := typeText(depth - 1)
	return rapid.OneOf(leaf, rapid.Custom(func(t *rapid.T) string {
		shape := rapid.SampledFrom([]string{
			"Array[A]", "Array[A, 1, 2]", "Optional[A]", "Variant[A, B]", "Hash[String, A]", "Tuple[A, B]", "Struct[{NotUndef[a] => A}]",
		}).Draw(t, "shape")
		return strings.NewReplacer("[A", "["+inner.Draw(t, "a"), " A", " "+inner.Draw(t, "a"), " B", " "+inner.Draw(t, "b")).Replace(shape)
	}))
}

func anyType() *rapid.Generator[Type] { return rapid.Map(typeText(2), mustParseType) }

func TestAssignabilityIsReflexiveAndTransitive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		types := rapid.SliceOfN(anyType(), 12, 12).Draw(t, "types")
		for _, a := range types {
			if again := mustParseType(a.String()); !Assignable(a, again) || !Identical(a, again) {
				t.Fatalf("%s does not read back as itself", a)
			}
			for _, b := range types {
				for _, c := range types {
					if Assignable(a, b) && Assignable(b, c) && !Assignable(a, c) {
						t.Fatalf("%s >= %s >= %s, but not the first >= the last", a, b, c)
					}
				}
			}
		}
	})
}

func TestAssignabilityAgreesWithInstances(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		types := rapid.SliceOfN(anyType(), 12, 12).Draw(t, "types")
		for _, v := range rapid.SliceOfN(anyValue(2), 12, 12).Draw(t, "values") {
			for _, wide := range types {
				if wide.Accepts(v) == (len(allMismatches(wide, v)) > 0) {
					t.Fatalf("Accepts and Mismatches disagree on %s and %s", Inspect(v), wide)
				}
				for _, narrow := range types {
					if Assignable(wide, narrow) && narrow.Accepts(v) && !wide.Accepts(v) {
						t.Fatalf("%s is a %s but not a %s", Inspect(v), narrow, wide)
					}
				}
			}
		}
	})
}

func TestRecursiveAliases(t *testing.T) {
	local := &LocalTypes{Definitions: []string{
		"Node = Struct[{name => String, kids => Array[Node], next => Optional[Node]}]",
		"Twin = Struct[{name => String, kids => Array[Twin], next => Optional[Twin]}]",
		"Left = Variant[Integer, Right]", "Right = Optional[Variant[String, Left]]", "Void = Variant[Void, Void]",
	}}
	node, twin := must(ParseType("Node", local)), must(ParseType("Twin", local))
	tree := must(ParseJSON([]byte(`{"name": "a", "kids": [{"name": "b", "kids": []}]}`)))
	if !node.Accepts(tree) || !Equal(node, twin) {
		t.Errorf("%s should accept %s and equal its twin", node, tree)
	}
	wrong := must(ParseJSON([]byte(`{"name": "a", "kids": [{"name": 1, "kids": []}]}`)))
	if got := fmt.Sprint(Mismatches(node, wrong)); got != "[entry 'kids' index 0 entry 'name' expects a String value, got Integer]" {
		t.Errorf("got %s", got)
	}
	if back := must(FromData(ToData(node), nil)).(Type); !back.Accepts(tree) || back.Accepts(wrong) {
		t.Errorf("rich data gave %s", back)
	}
	if left := must(ParseType("Left", local)); !left.Accepts(String("a")) || !left.Accepts(Undef) || left.Accepts(Float(1)) {
		t.Errorf("wrong instances for %s", left)
	}
	if _, err := ParseType("Void", local); err == nil {
		t.Error("an alias of nothing but itself was accepted")
	}
}

func TestURITypeNeedsAScheme(t *testing.T) {
	_, err := ParseType("URI['files/motd']", nil)
	if err == nil || !strings.Contains(err.Error(), "URI-Type parameter has wrong type") {
		t.Errorf("a relative URI gave the error %v", err)
	}
}

func TestLimits(t *testing.T) {
	var vast Value = Array{Integer(1)}
	for range 60 {
		vast = Array{vast, vast}
	}
	deep := strings.Repeat("[", 100_000)
	for name, attempt := range map[string]func() (any, error){
		"nested type":  func() (any, error) { return ParseType("Array"+deep, nil) },
		"nested JSON":  func() (any, error) { return ParseJSON([]byte(deep)) },
		"huge range":   func() (any, error) { return New(bare(kArray), Array{Integer(1 << 60)}, nil) },
		"shared value": func() (any, error) { return Format(vast, Undef) },
		"wide format":  func() (any, error) { return Sprintf("%999999999999d", Integer(1)) },
		"far time":     func() (any, error) { return New(bare(kTimestamp), Array{Float(1e300)}, nil) },
	} {
		if _, err := attempt(); err == nil || len(err.Error()) > 300 {
			t.Errorf("%s: got %v, want a short refusal", name, err)
		}
	}
}

type unreadFacts struct{ t *testing.T }

func (f unreadFacts) Get(string) (Value, bool) { return Undef, false }
func (f unreadFacts) Keys() []string           { f.t.Error("every fact was resolved"); return nil }

func TestCheckingFactsResolvesNone(t *testing.T) {
	for _, text := range []string{"Hash", "Hash[String, Any]", "Hash[String, Data]", "Optional[Collection]", "Iterable", "Data"} {
		if !mustParseType(text).Accepts(NewLazyHash(unreadFacts{t})) {
			t.Errorf("%s refuses $facts", text)
		}
	}
}

func TestSecretsStayOutOfText(t *testing.T) {
	secret := NewSensitive(String("hunter2"))
	for _, v := range []Value{secret, Array{secret}, HashOf(secret, secret), &Deferred{Name: "f", Arguments: Array{secret}}} {
		all := fmt.Sprintf("%v %+v %#v", v, v, v) + ToString(v) + Inspect(v) + RubyInspect(v) + string(JSON(v)) + must(Format(v, Undef)) +
			InferDetailed(v).String() + Assert("it", mustParseType("Variant[Sensitive[Enum[a]], Array[Enum[a]]]"), v).Error()
		if strings.Contains(all, "hunter2") {
			t.Errorf("the secret shows in %s", all)
		}
	}
}

func FuzzParseType(f *testing.F) {
	for _, seed := range []string{
		"Struct[{a => Optional[String[1]], NotUndef['b'] => Pattern[/a/]}]", "Callable[[String, 1, default, Callable], Undef]",
		"Object[{attributes => {a => {type => Integer, value => 1}}}]", "Variant[Timespan['1.5'], SemVer['~1'], URI['a:b'], Error[a]]",
		"Init[Integer, 16]", "Resource[file, [a, b]]", "Tuple[Float[1e3], Hash[1, 2], 0]", "TypeSet[{pcore_version => '1.0.0', types => {'A' => {}}}]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := ParseType(text, nil); err == nil {
			exercise(t, parsed)
		}
	})
}

// exercise runs what must not crash on any value that a reader gave.
func exercise(t *testing.T, v Value) {
	if !Identical(v, v) || len(JSON(ToData(v))) == 0 || Inspect(v) == "" {
		t.Errorf("%#v has no identity or no text", v)
	}
	if typ, ok := v.(Type); ok {
		for _, probe := range []Value{Undef, String("a"), Array{Integer(1)}, HashOf(String("a"), Array{}), typ} {
			Mismatches(typ, probe)
			_, _ = New(typ, Array{probe}, nil)
		}
		Assignable(Generalize(typ), normalize(typ))
	}
}

func BenchmarkAcceptsStruct(b *testing.B) {
	t := mustParseType("Hash[String[1], Struct[{port => Integer[1, 65535], Optional[mode] => Enum[tcp, udp]}]]")
	v := must(ParseJSON([]byte(`{"web": {"port": 80}, "dns": {"port": 53, "mode": "udp"}}`)))
	for b.Loop() {
		t.Accepts(v)
	}
}

package psych

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

func load(text string) (Node, error) {
	return Load(&diag.Source{Path: "f.yaml", Text: text}, Options{Symbols: true, Times: true, Dates: true})
}

func TestScalars(t *testing.T) {
	for text, want := range map[string]string{
		"yEs": "Boolean true", "oFF": "Boolean false", "y": "String y", "~": "Undef ", "nil": "String nil",
		"0644": "Integer 420", "0o644": "String 0o644", "089": "String 089", "-0x1F": "Integer -31", "1,000": "Integer 1000",
		"1__0": "String 1__0", "1:30": "Integer 5400", "-1:30": "Integer -1800", "1:30.5": "Float 5430.0", "80:80": "String 80:80",
		"1e3": "String 1e3", "1.0e+3": "Float 1000.0", "5.": "Float 5.0", "1.2.3": "String 1.2.3", "-.inf": "Float -Infinity",
		"'1'": "String 1", "!!str 1": "String 1", "!!int '1'": "Integer 1", "!!float 1": "Float 1.0", "!!binary aGk=": "String hi",
		":a": "Symbol a", "::1": "Symbol :1", `:"a b"`: "Symbol a b", "2030-02-31": "String 2030-02-31",
		"18446744073709551616": "BigInt 18446744073709551616", "2030-1-2": "Date 2030-01-02 00:00:00 +0000 UTC",
		"2030-01-02T03:04:05.5-01:30": "Time 2030-01-02 03:04:05.5 -0130 -0130",
	} {
		n, err := load(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := fmt.Sprint(n.Value.TypeName(), " ", strings.TrimPrefix(fmt.Sprint(n.Value), fmt.Sprint(pcore.Undef))); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestDocuments(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3":                      `{"a":3,"b":2}`,
		"x: &x {a: 1}\ny: {a: 2, <<: *x, b: 3}": `{"x":{"a":1},"y":{"a":1,"b":3}}`,
		"<<: [{a: 1}, {a: 2, b: 2}]":            `{"a":1,"b":2}`,
		"<<: 1":                                 `{"<<":1}`,
		"\ufeff---\r\na: |\r\n  é\r\nb: 1\r\n":  `{"a":"é\n","b":1}`,
		"\xff\xfea\x00:\x00 \x001\x00":          `{"a":1}`,
		"[http://h/?q, '?']":                    `["http://h/?q","?"]`,
		"%YAML 1.2\n---\n1":                     `1`,
		"1\n---\n2":                             `1`,
		"# nothing":                             `null`,
	} {
		if n, err := load(text); err != nil || string(pcore.JSON(n.Value)) != want {
			t.Errorf("%q: got %v, %v, want %s", text, n.Value, err, want)
		}
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text, want string
		line       int32
	}{
		{"a:\n\tb: 1", "no tab in indentation", 2},
		{"```yaml\na: 1\n```", "a Markdown fence", 1},
		{"a: 1\nb: caf\xe9", "invalid UTF-8", 2},
		{"a: 1\nb: \x01", "control characters", 2},
		{"a:\n    b: 1\n    c: 1\n  d: 2\ne: 1", "did not find expected key", 4},
		{"a: 1\nb: *gz\nc: 1", "unknown anchor: gz", 2},
		{"a: 1\nb: %{x}", "cannot start any token", 2},
		{"a: 1\nb: 2030-01-31", "unspecified class: Date", 2},
		{"a: :b", "unspecified class: Symbol", 1},
		{"a: !ruby/object:Foo {}", "unspecified class: Foo", 1},
		{"a: &a [*a]", "inside the value", 1},
		{aliasBomb(), "aliases expand", 19},
		{strings.Repeat("[", 100_000), "nested deeper", 1},
		{strings.Repeat("- ", 2000), "nested deeper", 1},
		{strings.Repeat("{", 50) + strings.Repeat("}", 50), "a key is nested", 1},
		{strings.Repeat("9", 20_000), "digits", 1},
		{strings.Repeat("a", MaxSize+1), "16 MiB", 0},
	} {
		_, err := Load(&diag.Source{Path: "f.yaml", Text: c.text}, Options{})
		if d, ok := errors.AsType[*diag.Error](err); !ok || !strings.Contains(d.Message, c.want) || d.At.Line != c.line || d.At.File() != "f.yaml" {
			t.Errorf("%.40q: got %v, want %q at line %d", c.text, err, c.want, c.line)
		}
	}
}

func TestPositions(t *testing.T) {
	yaml, err := load("base: &b\n  x: 1\na: 1\nlist:\n  - p\n  - <<: *b\na: 2\n")
	json, jsonErr := LoadJSON(&diag.Source{Text: "{\n\"a\": 1,\n\"b\": [2]}"})
	if err != nil || jsonErr != nil {
		t.Fatal(err, jsonErr)
	}
	list := pcore.String("list")
	for want, n := range map[int32]Node{
		7: yaml.Find(pcore.String("a")), 4: yaml.Find(list, pcore.Integer(9)), 5: yaml.Find(list, pcore.Integer(0)),
		2: yaml.Find(list, pcore.Integer(1), pcore.String("x")), 3: json.Find(pcore.String("b"), pcore.Integer(0)),
	} {
		if n.At.Line != want {
			t.Errorf("%v is at line %d, want %d", n.Value, n.At.Line, want)
		}
	}
}

// FuzzLoad holds that any text gives a positioned error, or a value that can be written.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		"a: &x [1, 0x1F, 1:30, .5, ~]\nb: {<<: {c: *x}}\n", "- |+\n  a\n\n- >-\n  b\n- \"\\u00e9\" # c\n", "? [a]\n: !!binary aGk=\n",
		"t: 2030-01-02 03:04:05 +1\ns: :'a'\n", "!!omap [{a: 1}]", "%YAML 1.2\n---\n[a?b]",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, err := load(text)
		if err != nil {
			if _, ok := errors.AsType[*diag.Error](err); !ok {
				t.Fatalf("an error with no position: %v", err)
			}
			return
		}
		if _, err := Dump(n.Value, Format{}); err != nil {
			t.Fatal(err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "app::key%d:\n  port: %[1]d\n  hosts: [a.example.test, 'b']\n", i)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, err := load(text.String()); err != nil {
			b.Fatal(err)
		}
	}
}

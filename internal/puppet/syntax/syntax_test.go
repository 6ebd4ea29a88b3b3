package syntax

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/pullet/internal/diag"
)

// shape writes a tree with a bracket around each operation.
func shape(n Node) string {
	switch n := n.(type) {
	case *String:
		return fmt.Sprintf("%q", n.Value)
	case *Name:
		return n.Value
	case *TypeName:
		return n.Name
	case *Variable:
		return "$" + n.Name
	case *Integer:
		return fmt.Sprint(n.Value)
	case *Heredoc:
		return shape(n.Text)
	}
	words := []string{strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", n), "*syntax."))}
	switch n := n.(type) {
	case *Binary:
		words[0] = n.Op.String()
	case *Unary:
		words[0] = n.Op.String()
	case *Text:
		words = append(words, fmt.Sprintf("%q", n.Value))
	}
	Children(n, func(child Node) { words = append(words, shape(child)) })
	return "(" + strings.Join(words, " ") + ")"
}

// parse takes a text that starts with "epp:" for a template.
func parse(text string) (*File, error) {
	if template, ok := strings.CutPrefix(text, "epp:"); ok {
		return ParseTemplate(&diag.Source{Text: template})
	}
	return Parse(&diag.Source{Text: text})
}

var shapes = []struct{ text, want string }{
	{`1 + 2 * 3 - 4`, `(- (+ 1 (* 2 3)) 4)`},
	{`!$a in $b or $c`, `(or (in (! $a) $b) $c)`},
	{`-5.abs`, `(- (call abs 5))`},
	{`$a == 1 ? { 1 => 2 } + 3`, `(+ (selector (== $a 1) 1 2) 3)`},
	{`$a /2/ 3`, `(/ (/ $a 2) 3)`},
	{"f($a)\n(1)", `(call f $a) (paren 1)`},
	{`f() [1]`, `(call f) (array 1)`},
	{`include a, b`, `(call include a b)`},
	{`f(1, a => 2, b => 3)`, `(call f 1 (hash a 2 b 3))`},
	{`"a${b}c$d.e${f[0]}${g(1)}"`, `(interpolation "a" $b "c" $d ".e" (access $f 0) (call g 1))`},
	{`A <| b == 1 |> -> c { 'd': e => 2 }`, `(relationship (collector A (== b 1)) (resource c "d" 2))`},
	{"f(@(A), @(\"B\"/L))\n  a\n  | A\n  $b \\\n  c\n  |- B\n", `(call f "a\n" (interpolation $b " c"))`},
	{"f(@(A))\r\n  a\r\n  b\r\n  |- A\r\ng('x\r\ny')\r\n", `(call f "a\r\nb") (call g "x\r\ny")`},
	{"f(\"a\\\r\nb\") # größe", `(call f "ab")`},
	{"f(\u00a01)", `(call f 1)`},
	{"epp:a <%- if 1 { -%>\r\nb<%= $c %><% } %>", `(text "a") (if 1 (text "b") (render $c))`},
}

func TestShapes(t *testing.T) {
	for _, c := range shapes {
		file, err := parse(c.text)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
			continue
		}
		var got []string
		for _, n := range file.Body {
			got = append(got, shape(n))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q gives %s, want %s", c.text, got, c.want)
		}
	}
}

var refusals = []struct{ text, want string }{
	{"f('é', 1 2)", "Syntax error at '2' (line: 1, column: 10)"},
	{"$a = @(A)\n  x\n  | A\n$b = ]", "Syntax error at ']' (line: 4, column: 6)"},
	{"$a = @(\"A\")\n  x\n  y ${1 +}\n  | A\n", "(line: 3, column: 11)"},
	{"f(]\n'unclosed", "Syntax error at ']'"},
	{"class a {\n  f()\n", "Syntax error at end of input (line: 2, column: 6)"},
	{"\xEF\xBB\xBFf()", "Illegal UTF-8 Byte Order mark at beginning of input: [EF BB BF]"},
	{"\xFF\xFEf\x00", "Illegal UTF-16 Byte Order mark"},
	{"f()\n# caf\xE9\n", "invalid byte sequence in UTF-8: 0xE9 (line: 2, column: 6)"},
	{"f(\x00)", "Syntax error at '\x00'"},
	{"$1 = 1\n$a::b = 2", "Language validation logged 2 errors"},
	{"epp:<% f(", "Unbalanced epp tag"},
	{"f(1e999)", "does not contain a valid number"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		if _, err := parse(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gives %v, want %q", c.text, err, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	const n = 100_000
	for _, unit := range []string{"[", "(", "{", "!", "@", `"${`, "$a = ", "1 + ", "a -> ", "f(", "if 1 { ", "class a { ", "a { 'b': }", "A[", "f() |$a = "} {
		text := strings.Repeat(unit, n)
		if unit == "a { 'b': }" {
			text = "a" + strings.Repeat(" { 'b': }", n)
		}
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), "nested more than") {
			t.Errorf("%q repeated gives %v", unit, err)
		}
	}
	for _, text := range []string{"$a" + strings.Repeat(".f", n), "if 1 { }" + strings.Repeat(" elsif 1 { }", n), "epp:<%= " + strings.Repeat("{ ", n)} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), "nested more than") {
			t.Errorf("%.20q gives %v", text, err)
		}
	}
	if _, err := parse(strings.Repeat("#", MaxSize+1)); err == nil || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("a huge file gives %v", err)
	}
	// Length is no depth, on one line or many.
	for _, text := range []string{strings.Repeat("f([1], 'é') ", n), "f([" + strings.Repeat("@(A),", n/10) + "])\n" + strings.Repeat("x\nA\n", n/10)} {
		if _, err := parse(text); err != nil {
			t.Errorf("%.20q gives %v", text, err)
		}
	}
}

func TestQuotedTextComesBack(t *testing.T) {
	single := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	double := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a\\'\"${}#/*un\n\r é"))).Draw(t, "text")
		for _, quoted := range []string{"'" + single.Replace(text) + "'", `"` + double.Replace(text) + `"`} {
			n, err := ParseExpression(quoted)
			if s, ok := n.(*String); err != nil || !ok || s.Value != text {
				t.Fatalf("%s gives %v, %v", quoted, n, err)
			}
		}
	})
}

func fuzz(f *testing.F, parse func(*diag.Source) (*File, error), seeds ...string) {
	for _, c := range append(shapes, refusals...) {
		seeds = append(seeds, strings.TrimPrefix(c.text, "epp:"))
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		lines := int32(strings.Count(text, "\n") + 1)
		inside := func(line, column int32) {
			if line < 1 || line > lines || column < 1 {
				t.Fatalf("line %d, column %d is not in the text", line, column)
			}
		}
		file, err := parse(&diag.Source{Text: text})
		if err == nil {
			file.Walk(func(n Node) { inside(n.At().Line, n.At().Col) })
		} else if refusal, ok := errors.AsType[*diag.Error](err); ok {
			inside(refusal.At.Line, refusal.At.Col)
		} else {
			t.Fatalf("%v is no diagnostic", err)
		}
	})
}

func TestACommentThatHidesLinesIsWarnedOf(t *testing.T) {
	for text, warnings := range map[string]int{"# old Mac\rinclude a\r": 1, "# Windows\r\ninclude a # last\r": 0} {
		if file, err := Parse(&diag.Source{Text: text}); err != nil || len(file.Warnings) != warnings {
			t.Errorf("%q: want %d warnings, got %+v, %v", text, warnings, file, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	fuzz(f, Parse,
		"class a(Optional[String] $b = undef) inherits c { define d(*$e) { @@f { default: * => $g; 'h': i +> 1 } } }",
		"node 'a', /b/, c.d, default { case $e { 0x1, 2.5e-3: { unless f { } else { } } } }",
		"type A = B { c => [1] } function d($e) >> F { $e.map |$g| { \"\\u{41}\" } /* h */ }",
		"A <<| b != c and (d == 'e') |>> { f => 1 } <~ G['h'] { i => @(J:json/t) }\n{}\nJ")
}

func FuzzParseTemplate(f *testing.F) {
	fuzz(f, ParseTemplate, "<%- | String $a = 'b' | -%>\n<%# c -%>\n<%% %%> <% $a.each |$d| { %><%= { e => $d } -%><% } # f\n%>")
}

func BenchmarkParse(b *testing.B) {
	src := &diag.Source{Text: strings.Repeat("if $a =~ String[1] {\n  file { \"/etc/${a}\": # why\n    ensure => file, mode => '0644', require => Package['b'] }\n}\n", 1000)}
	b.SetBytes(int64(len(src.Text)))
	for b.Loop() {
		if _, err := Parse(src); err != nil {
			b.Fatal(err)
		}
	}
}

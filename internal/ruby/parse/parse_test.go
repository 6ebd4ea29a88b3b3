package parse

import (
	"errors"
	"os"
	"strings"
	"testing"

	"example.com/pullet/internal/diag"
)

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"if a\n  1\n":                   "unexpected end-of-input, expecting 'end' (file: a.rb, line: 2)",
		"a = 1\nend":                    "unexpected 'end', expecting the end of the file (file: a.rb, line: 2)",
		"\nx = 'open\n\n":               "unterminated string meets end of file (file: a.rb, line: 2)",
		"a = <<X\ntext\n":               `can't find string "X" anywhere before EOF (file: a.rb, line: 1)`,
		"a(<<X)\ntext\nX\n1 2":          "unexpected '2', expecting the end of the statement (file: a.rb, line: 4)",
		"a, 1 = 2":                      "this cannot be assigned to",
		"class foo; end":                "class/module name must be CONSTANT",
		"09":                            "invalid number 09",
		`"\u{110000}"`:                  "invalid Unicode codepoint",
		strings.Repeat("[", 1e5):        "nested more than 1000 levels deep",
		strings.Repeat("\"#{", 1e5):     "nested more than 1000 levels deep",
		"a" + strings.Repeat(".b", 1e5): "nested more than 1000 levels deep",
		"1" + strings.Repeat("+1", 1e5): "nested more than 1000 levels deep",
		strings.Repeat("not ", 1e5):     "nested more than 1000 levels deep",
		strings.Repeat(" ", MaxSize+1):  "too large",
	} {
		if _, err := Ruby("a.rb", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestTemplateErrorsNameTheTemplatesLine(t *testing.T) {
	_, err := ERB("a.erb", "one\r\n<%# two\nthree -%>\n<% x = 1\n-%>\n<%= x ) %>\n", true)
	if err == nil || !strings.HasSuffix(err.Error(), "(file: a.erb, line: 6)") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	programs, err := os.ReadFile("../testdata/language.rb")
	if err != nil {
		f.Fatal(err)
	}
	for program := range strings.SplitSeq(string(programs), "\n\n") {
		f.Add(program)
	}
	f.Add("a <%= b -%>\n  <%- if c %><%% %%><%# d %><% end %>")
	f.Fuzz(func(t *testing.T, text string) {
		_, asRuby := Ruby("a.rb", text)
		_, asTemplate := ERB("a.erb", text, true)
		for _, err := range []error{asRuby, asTemplate} {
			if located, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || located.At.Line < 1) {
				t.Errorf("%v has no line", err)
			}
		}
	})
}

package ruby_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

// BenchmarkScripts runs each program in testdata/bench on a new interpreter. Real Ruby can run them too.
func BenchmarkScripts(b *testing.B) {
	files, err := filepath.Glob("testdata/bench/*.rb")
	if err != nil {
		b.Fatal(err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(strings.TrimSuffix(filepath.Base(file), ".rb"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := lib.New().EvalString(file, string(text)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkSmallTemplate includes making the interpreter, as each compile does.
func BenchmarkSmallTemplate(b *testing.B) {
	file, err := ruby.ParseERB("", "<% { 'b' => [1, 2], 'a' => 'x' }.sort.each do |k, v| -%>\n<%= k.upcase %> = <%= Array(v).join(' ') %>\n<% end -%>\n")
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		in := lib.New()
		if err := in.Protect(func() { in.Run(file, in.Main(), nil) }); err != nil {
			b.Fatal(err)
		}
	}
}

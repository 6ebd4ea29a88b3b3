package ruby_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib"
)

func paragraphs(t testing.TB, file, separator string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split("\n"+string(text), separator)[1:]
}

func output(program string) string { return outputOf(lib.New(), program) }

// outputOf runs a program and returns what it prints, and how it fails.
func outputOf(in *ruby.Interp, program string) string {
	var out strings.Builder
	in.Print = func(text string) { out.WriteString(text) }
	_, err := in.EvalString("case.rb", program)
	if e, ok := errors.AsType[*ruby.Exception](err); ok {
		fmt.Fprintf(&out, "%s: %s\n", ruby.ClassOf(e).Name, e)
	} else if err != nil {
		fmt.Fprintln(&out, err)
	}
	return out.String()
}

func TestProgramsPrintWhatRubyPrints(t *testing.T) {
	time.Local = time.FixedZone("UTC", 0) // as in test/ruby/record.sh
	for _, topic := range []string{"language", "overrides", "control", "formats", "commands"} {
		programs, wants := paragraphs(t, topic+".rb", "\n\n"), paragraphs(t, topic+".want", "\n=== ")
		if len(programs) != len(wants) {
			t.Fatalf("%s: %d programs, %d recordings", topic, len(programs), len(wants))
		}
		for i, program := range programs {
			in := lib.New()
			if topic == "commands" {
				folder := t.TempDir()
				in.System = &ruby.Machine{Commands: true, Writable: []string{folder}}
				outputOf(in, fmt.Sprintf("Dir.chdir(%q)", folder))
			}
			_, want, _ := strings.Cut(wants[i], "\n")
			got := outputOf(in, program)
			agrees, isKnown := strings.TrimSpace(got) == strings.TrimSpace(want), strings.HasPrefix(program, "# Differs:")
			if agrees == isKnown {
				t.Errorf("%s: %s\ngot  %q\nwant %q", topic, program, got, want)
			}
		}
	}
}

func TestRefusalsCannotBeRescued(t *testing.T) {
	for code, want := range map[string]string{
		`Thread.new { }`:                        "the constant Thread is outside the Ruby subset",
		`defined?(Fiber)`:                       "the constant Fiber is outside",
		`require 'socket'; TCPServer`:           "the constant TCPServer is outside",
		`require 'fiddle'; Fiddle`:              "the constant Fiddle is outside",
		`fork`:                                  "the method Object#fork is outside",
		`1.respond_to?(:to_c)`:                  "the method Integer#to_c is outside",
		"`id`":                                  "running a command is outside",
		`class Set; def add(x) = 1; end`:        "overriding Set#add is outside",
		`3r`:                                    "the rational or complex literal 3r is outside",
		`1 if (a = 1)..(a = 2)`:                 "a flip-flop is outside",
		`def f = f; f`:                          "stack level too deep",
		`def f; f; rescue; f; ensure; f; end;f`: "stack level too deep",
		`s = 'x'; loop { s = "#{s}#{s}" }`:      "more than 128 MB",
		`a = [1]; loop { a = [*a, *a] }`:        "more than 128 MB",
		`a = []; a << a; {a => 1}`:              "a Hash key that contains itself",
	} {
		got := output("begin\n" + code + "\nrescue Exception\nputs 'rescued'\nend")
		if !strings.Contains(got, want) || !strings.HasSuffix(got, "(file: case.rb, line: 2)\n") {
			t.Errorf("%s\ngot  %s\nwant %s, at line 2", code, got, want)
		}
	}
}

func TestUnusedBranchesStopNothing(t *testing.T) {
	if got := output("require 'socket'\nif false\nThread.new { redo; 3r; `id` }\nend\np 1"); got != "1\n" {
		t.Errorf("got %q", got)
	}
}

func TestEndlessLoopsEnd(t *testing.T) {
	if got := output("while true; end"); !strings.Contains(got, "steps") {
		t.Errorf("got %q", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, code := range []string{"loop { }", "begin; raise; rescue; retry; end"} {
		in := lib.New()
		in.Context = ctx
		if _, err := in.EvalString("case.rb", code); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestInterpretersShareNoChanges(t *testing.T) {
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			got := output(fmt.Sprintf("p ''.respond_to?(:id), $g\nclass String; N = $g = %d; def id = N; end\np ''.id", i))
			if want := fmt.Sprintf("false\nnil\n%d\n", i); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	wg.Wait()
}

func TestRequireLoadsAFileOnce(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.rb":   "\uFEFFrequire_relative 'b'\r\n$n += 1\r\n",
		"b.rb":   "require 'a'\n$n = 10\n",
		"bad.rb": "\ndef\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	in := lib.New()
	in.LoadPath = []string{dir}
	if v, err := in.EvalString("", "[require('a'), require('a'), require('b.rb'), $n].inspect"); err != nil || in.ToS(v) != "[true, false, false, 11]" {
		t.Errorf("got %v, %v", v, err)
	}
	_, err := in.EvalString("", "require 'bad'")
	if e, ok := errors.AsType[*ruby.Exception](err); !ok || ruby.ClassOf(e) != ruby.SyntaxError || filepath.Base(e.At.File()) != "bad.rb" {
		t.Errorf("got %v, want a SyntaxError in bad.rb", err)
	}
}

// offline is a machine on which a mutated program can reach no network.
type offline struct{ ruby.Machine }

func (*offline) Dial(context.Context, string, string) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}

// FuzzEval looks for a program that crashes the interpreter or one of its native methods.
func FuzzEval(f *testing.F) {
	for _, program := range paragraphs(f, "language.rb", "\n\n") {
		f.Add(program)
	}
	f.Fuzz(func(t *testing.T, program string) {
		in := lib.New()
		in.System = &offline{}
		// An ended context stops a program at its first check, after a few thousand steps.
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		in.Context = ctx
		_, err := in.EvalString("case.rb", program)
		if r, ok := errors.AsType[*ruby.Refusal](err); ok && r.Stack != nil {
			t.Errorf("%v\n%s", r, r.Stack)
		}
	})
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		if _, err := lib.New().EvalString("", "[1].first"); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkTemplate(b *testing.B) {
	file, err := ruby.ParseERB("", "<% (1..100).each do |i| -%>\n<% next if i % 10 == 0 -%>\nserver web<%= i %> <%= \"192.0.2.#{i}\" %>;\n<% end -%>\n")
	if err != nil {
		b.Fatal(err)
	}
	in := lib.New()
	for b.Loop() {
		if err := in.Protect(func() { in.Run(file, in.Main(), nil) }); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkCalls is the kind of work that a resource type does: small objects, readers, blocks and constants.
func BenchmarkCalls(b *testing.B) {
	in := lib.New()
	const program = `class Param
			KINDS ||= %i[a b]
			attr_reader :name
			def initialize(name) = @name = name
			def valid?(kind) = KINDS.any? { |k| k == kind }
		end
		1000.times { |i| x = Param.new(i); x.valid?(:b) && x.respond_to?(:other) || x.name }`
	for b.Loop() {
		if _, err := in.EvalString("", program); err != nil {
			b.Fatal(err)
		}
	}
}

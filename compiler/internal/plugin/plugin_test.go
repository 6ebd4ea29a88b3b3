package plugin_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/puppet/pcore"
)

// These are the behaviours that are pullet's own. What must match Puppet is in test/conformance.

const functionFile = "modules/kit/lib/puppet/functions/f.rb"

func function(body string) map[string]string {
	return map[string]string{functionFile: "Puppet::Functions.create_function(:f) do\n" + body + "\nend\n"}
}

// countedFacts notes which facts are read.
type countedFacts struct{ read []string }

func (f *countedFacts) Names() []string { return []string{"kernel", "slow"} }

func (f *countedFacts) Fact(name string) (pcore.Value, bool, error) {
	f.read = append(f.read, name)
	return pcore.String("Linux"), slices.Contains(f.Names(), name), nil
}

func open(t testing.TB, code string, files map[string]string) *compiler.Environment {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	env, err := compiler.Open(dir, compiler.Options{Code: code})
	if err != nil {
		t.Fatal(err)
	}
	return env
}

func compile(t *testing.T, code string, files map[string]string) (*compiler.Result, error) {
	t.Helper()
	return open(t, code, files).Compile(t.Context(), compiler.Request{Certname: "node1"})
}

func TestRefusalsNameTheFileAndLine(t *testing.T) {
	for _, c := range []struct {
		code  string
		files map[string]string
		want  string
	}{
		{"f()", function("def f\nThread.new { }\nrescue Exception\nend"), "the constant Thread is outside the Ruby subset|f.rb, line: 3"},
		{"f()", function("def f = (Puppet::Network::HttpPool rescue 1)"), "the constant Puppet::Network is outside|f.rb, line: 2"},
		{"f()", function("def f = closure_scope.respond_to?(:newscope)"), "the method Puppet::Parser::Scope#newscope is outside|line: 2"},
		{"f()", function("def f = (Puppet::Util::Windows rescue nil)"), "the constant Puppet::Util::Windows is outside|line: 2"},
		{"f()", function("def f = (Puppet::Util::Checksums.md5?('a') rescue nil)"), "the method Puppet::Util::Checksums.md5? is outside"},
		{"f()", function("def f = Puppet.override(loaders: 1) {}"), "Puppet.override of :loaders is outside|line: 2"},
		{"f()", function("def f = call_function('f')"), "stack level too deep"},
		{"f()", function("def f = [].tap { |a| a << a }"), "stack level too deep"},
		{"f()", function("def f = 2**64"), "outside of Puppet Integer range"},
		{"f()", function("def f(\n"), "f.rb:4: syntax error"},
		{`inline_template('<% scope.call_function("f", []) rescue 1 %>')`, function("def f = fork"), "#fork is outside|f.rb, line: 2"},
		{"\ninline_template('<% Thread %>')", nil, "the constant Thread is outside|line: 2, column: 1"},
		{"template('kit/a.erb')", map[string]string{"modules/kit/templates/a.erb": "\n\n<% 1r %>"}, "literal 1r is outside|a.erb, line: 3"},
		{"template('kit/a.erb')", map[string]string{"modules/kit/templates/a.erb": "<%= scope.function_template([file]) %>"}, "stack level too deep"},
		{"thing { 'a': }", map[string]string{
			"modules/kit/lib/puppet/type/thing.rb": "Puppet::Type.newtype(:thing) do\nThread.new\nend",
		}, "Could not autoload puppet/type/thing|Thread is outside|thing.rb, line: 2"},
	} {
		_, err := compile(t, c.code, c.files)
		for want := range strings.SplitSeq(c.want, "|") {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s with %v\ngot  %.400v\nwant %s", c.code, c.files, err, want)
			}
		}
	}
}

func TestErrorsKeepSecrets(t *testing.T) {
	for _, code := range []string{"@s.nope", "@s + 1", "Integer(@s)", "raise [@s].inspect", "raise self.inspect", "{}.fetch(@s)"} {
		_, err := compile(t, "$s = Sensitive('hunter2') inline_template('<%= "+code+" %>')", nil)
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", code, err)
		}
	}
}

func TestTemplatesResolveOnlyTheFactsThatTheyRead(t *testing.T) {
	facts := &countedFacts{}
	env := open(t, `inline_template('<%= @kernel + @facts["kernel"] %><%= @no_such %><%= scope.to_hash.key?("kernel") %>')`, nil)
	if _, err := env.Compile(t.Context(), compiler.Request{Certname: "node1", Facts: facts}); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(facts.read, "kernel") || slices.Contains(facts.read, "slow") {
		t.Errorf("read %v", facts.read)
	}
}

func TestReachingOutsideIsReported(t *testing.T) {
	result, err := compile(t, "if inline_template('<%= `echo a; exit 3` %><%= $?.exitstatus %>') != \"a\\n3\" { fail('wrong') }", nil)
	if err != nil || !slices.Contains(result.Reached, "command /bin/sh") {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestDeferredRunsRubyAtApplyTime(t *testing.T) {
	result, err := compile(t, "", function("def f(secret) = Puppet::Pops::Types::PSensitiveType::Sensitive.new(secret.unwrap.reverse)"))
	if err != nil {
		t.Fatal(err)
	}
	v, err := result.Resolve(t.Context(), &pcore.Deferred{Name: "f", Arguments: pcore.Array{pcore.NewSensitive(pcore.String("ab"))}})
	if secret, ok := v.(pcore.Sensitive); err != nil || !ok || secret.Unwrap() != pcore.String("ba") {
		t.Errorf("got %v, %v", v, err)
	}
}

func TestChangesStayInTheirCompile(t *testing.T) {
	env := open(t, `$l = lookup('list') if inline_template('<%= @l.push(2).size %><%= defined?(seen) %><% def seen; end %>') != '2' { fail('leaked') }`,
		map[string]string{"hiera.yaml": "version: 5", "data/common.yaml": "list: [1]"})
	for range 2 {
		if _, err := env.Compile(t.Context(), compiler.Request{Certname: "node1"}); err != nil {
			t.Fatal(err)
		}
	}
}

func BenchmarkFunctionCalls(b *testing.B) {
	env := open(b, "1000.each |$i| { f({ 'n' => $i }) }", function("dispatch(:f) { param 'Hash', :h }\ndef f(h) = h.merge('m' => 1)"))
	for b.Loop() {
		if _, err := env.Compile(b.Context(), compiler.Request{Certname: "node1"}); err != nil {
			b.Fatal(err)
		}
	}
}

package rubypuppet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/pcore"
)

// expressions must inspect the same wherever they run. VARDIR stands for the host's.
var expressions = [][2]string{
	{`[Puppet.version, Puppet::PUPPETVERSION, Facter.version]`, `["8.10.0", "8.10.0", "4.10.0"]`},
	{`[Puppet[:certname], Puppet.settings['vardir'], Puppet[:statedir], Puppet[:noop], Puppet[:strict]]`, `["node1", "VARDIR", "VARDIR/state", false, :error]`},
	{`Puppet.settings.map { |name, _| name }.include?(:noop)`, `true`},
	{`[Facter.value(:colour), Facter.value('kernel'), Facter.fact(:colour).value, Facter[:no_such_fact], Facter.value(:puppetversion)]`, `["blue", "Linux", "blue", nil, "8.10.0"]`},
	{`Facter.value('os.family') == Facter.value(:os)['family']`, `true`},
	{`[defined?(Facter::Util::Orchard), defined?(Puppet::Util::Orchard), defined?(Puppet::Error)]`, `[nil, nil, "constant"]`},
	{`Puppet::ParseError.new('bad', 'a.pp', 3).message`, `"bad (file: a.pp, line: 3)"`},
	{`[Puppet::ExecutionFailure, Puppet::DevError, Puppet::MissingCommand].all? { |c| c < Puppet::Error }`, `true`},
	{`Facter::Core::Execution.execute('echo " a "')`, `"a"`},
	{`[Facter::Util::Resolution.exec('no-such-tool'), Facter::Core::Execution.execute('no-such-tool', on_fail: 1)]`, `[nil, 1]`},
	{`Facter::Core::Execution.which('sh') == Puppet::Util.which('sh')`, `true`},
	{`Puppet::Util::Execution.execute('echo out; echo err >&2').then { |o| [o, o.exitstatus] }`, `["out\nerr\n", 0]`},
	{`Puppet::Util::Execution.execute(['sh', '-c', 'echo $A$LANG; exit 3'], custom_environment: { A: 1 }).then { |o| [o, o.exitstatus, $?.exitstatus] }`, `["1C\n", 3, 3]`},
	{`begin; Puppet::Util::Execution.execute(['false']); rescue Puppet::ExecutionFailure => e; e.message; end`, `"Execution of 'false' returned 1: "`},
	{`Puppet::Util::Execution.execpipe(['echo', 'a']) { |pipe| pipe.read }`, `"a\n"`},
	{"[Puppet::Util.withenv('A' => 'b') { `echo $A` }, ENV['A']]", `["b\n", nil]`},
	{"Dir.chdir('/usr') { Puppet::Util::Execution.execute('pwd') }", `"/usr\n"`},
	{`Open3.capture2('echo', 'a').first`, `"a\n"`},
	{`[Puppet::Util::Package.versioncmp('1.10', '1.9'), Puppet::Util::Package.versioncmp('1.0', '1', true)]`, `[1, 0]`},
	{`[Puppet::Util.absolute_path?('/a'), Puppet::Util.uid('root'), Puppet::Util.gid('no such group'), Puppet::Util::Platform.windows?]`, `[true, 0, nil, false]`},
	{`[Puppet.features.posix?, Puppet.features.microsoft_windows?, Puppet.features.no_such_feature?]`, `[true, false, false]`},
	{`[Puppet::FileSystem.exist?('/'), Puppet::FileSystem.dir_string('/a/b'), Puppet::Module.find('kit').name]`, `[true, "/a", "kit"]`},
	{`Puppet::Util::Json.load('{"a":1}').merge(Puppet::Util::Yaml.safe_load('b: 2'))`, `{"a"=>1, "b"=>2}`},
	{`Puppet::Util::Checksums.md5('a')`, `"0cc175b9c0f1b6a831c399e269772661"`},
	{`Puppet::Pops::Types::TypeParser.singleton.parse('Array[Integer]').instance?([1])`, `true`},
	{`Puppet::Pops::Types::PSensitiveType::Sensitive.new('a').then { |s| [s.to_s, s.unwrap] }`, `["Sensitive [value redacted]", "a"]`},
	{`[_('a'), Puppet.runtime[:facter].value(:colour), Puppet.lookup(:current_environment).name]`, `["a", "blue", :production]`},
}

// kit is a module that evaluates all the expressions in each context, a line for each.
func kit(t *testing.T) string {
	var lines strings.Builder
	for _, e := range expressions {
		fmt.Fprintf(&lines, "(%s).inspect,\n", e[0])
	}
	all := "[" + lines.String() + `].join("\n")`
	dir := filepath.Join(t.TempDir(), "kit")
	for name, text := range map[string]string{
		"lib/facter/answers.rb":           "Facter.add(:answers) { setcode { " + all + " } }",
		"lib/puppet/functions/answers.rb": "Puppet::Functions.create_function(:answers) { def answers = " + all + " }",
		"templates/answers.erb":           "<%= " + all + " %>",
		"lib/puppet/type/answers.rb":      "Puppet::Type.newtype(:answers) { newparam(:name); newproperty(:text) { def retrieve = raise(" + all + ") } }",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestEveryContextHasTheSameAPI(t *testing.T) {
	dir, state := kit(t), t.TempDir()
	set := facts.New(facts.Options{Certname: "node1", Modules: []string{dir}, StateDir: state, Environ: append(os.Environ(), "FACTER_colour=blue")})
	code := `notify { 'a fact': message => $facts['answers'] }
		notify { 'a function': message => answers() }
		notify { 'a template': message => template('kit/answers.erb') }
		answers { 'a type': text => 'x' }`
	env, err := compiler.Open("", compiler.Options{Code: code, Modulepath: []string{filepath.Dir(dir)}})
	if err != nil {
		t.Fatal(err)
	}
	result, err := env.Compile(t.Context(), compiler.Request{Certname: "node1", Facts: set})
	if err != nil {
		t.Fatal(err)
	}
	answers := map[string]string{}
	for _, r := range result.Catalog.Resources {
		if message, ok := r.Get("message"); ok {
			answers[r.Title] = pcore.ToString(message)
		}
	}
	transaction, err := applier.Prepare(result.Catalog, applier.Options{
		Modules: []applier.Module{{Name: "kit", Dir: dir}}, Facter: set, StateDir: state,
		Log: func(e diag.Entry) {
			if text, ok := strings.CutPrefix(e.Message, "Could not evaluate: "); ok {
				answers["a type"] = text
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	transaction.Apply(t.Context())
	for _, context := range []string{"a fact", "a function", "a template", "a type"} {
		got := strings.Split(answers[context], "\n")
		if len(got) != len(expressions) {
			t.Fatalf("%s gives %q", context, answers[context])
		}
		for i, e := range expressions {
			if want := strings.ReplaceAll(e[1], "VARDIR", set.Layout().Vardir); got[i] != want {
				t.Errorf("in %s, %s\ngot  %s\nwant %s", context, e[0], got[i], want)
			}
		}
	}
}

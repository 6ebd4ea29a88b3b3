package compiler_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

const reusedCode = `include app
class extra { notify { 'extra': } }
notice($role, $facts['memory']['system']['total'], $facts['os'], $facts['late'], query('q'))
notice(lookup('secret'), lookup('token'), lookup('layered', Array, 'unique'), $trusted['certname'])
notice(file('app/text'), find_file('app/optional') =~ String, epp('app/t.epp'), template('app/t.erb'))
notice(app::twice(2), helped(), 1 =~ App::Size, defined('app::optional'), $settings::strict)
Notify <<| |>>
@@notify { 'own': message => $facts['os'] }
-- hiera.yaml --
version: 5
hierarchy:
  - { name: vault, lookup_key: vault }
  - { name: node, path: "%{trusted.certname}.yaml" }
  - { name: many, glob: "many/*.yaml" }
  - { name: common, path: common.yaml }
-- modules/app/lib/puppet/functions/helped.rb --
require 'app_helper'
Puppet::Functions.create_function(:helped) do
  def helped
    dir = File.dirname(__FILE__)
    [AppHelper::VALUE, ENV['REUSED'], File.read("#{dir}/read"), File.exist?("#{dir}/flag"), Dir.children(dir).sort]
  end
end
`

// reusedFiles are those that the test rewrites, with a number for N. Those marked with ? may also be absent.
func reusedFiles() [][2]string {
	return [][2]string{
		{"?manifests/a.pp", "notice('first N')"},
		{"?environment.conf", "unknownN = 1"},
		{"data/common.yaml", "{ layered: [cN], token: plain }"},
		{"?data/web1.yaml", "layered: [nN]"},
		{"?data/many/a.yaml", "layered: [gN]"},
		{"?data/other.yaml", "layered: [neverN]"},
		{"modules/app/manifests/init.pp", "class app($p = 0) { notify { 'app': message => [N, $p] } }"},
		{"?modules/app/manifests/optional.pp", "class app::optional { notice(N) }"},
		{"?modules/app/hiera.yaml", "{ version: 5, hierarchy: [{ name: d, path: dN.yaml }] }"},
		{"?modules/app/data/d1.yaml", "app::p: N"},
		{"modules/app/files/text", "text N"},
		{"?modules/app/files/optional", "N"},
		{"modules/app/templates/t.epp", "epp N"},
		{"modules/app/templates/t.erb", "erb N <%= @memory['swap'].keys %>"},
		{"modules/app/functions/twice.pp", "function app::twice($x) { $x * N }"},
		{"modules/app/types/size.pp", "type App::Size = Integer[N]"},
		{"modules/app/lib/app_helper.rb", "module AppHelper; VALUE = N; end"},
		{"?lib/app_helper.rb", "module AppHelper; VALUE = 1N; end"},
		{"?lib/puppet/functions/helped.rb", "Puppet::Functions.create_function(:helped) { def helped; N; end }"},
		{"modules/app/lib/puppet/functions/read", "read N"},
		{"?modules/app/lib/puppet/functions/flag", "N"},
		{"?modules/unused/manifests/init.pp", "class unused { notice(N) }"},
	}
}

// world is all the inputs of a compile. Those that are no files are numbers, by name.
type world struct {
	t       *testing.T
	dir     string
	numbers map[string]int
}

func (w *world) write(file [2]string, n int) {
	name, optional := strings.CutPrefix(file[0], "?")
	path := filepath.Join(w.dir, name)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.RemoveAll(path) // Hiera knows a parsed file by its inode and times
	}
	if err == nil && (!optional || n != 0) {
		err = os.WriteFile(path, []byte(strings.ReplaceAll(file[1], "N", fmt.Sprint(n))), 0o644)
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) Collect(catalog.Query) (exports []catalog.Export, _ error) {
	for i := range w.numbers["peers"] {
		params := pcore.HashOf(pcore.String("message"), pcore.Integer(w.numbers["export"]))
		exports = append(exports, catalog.Export{Ref: catalog.Ref{Type: "Notify", Title: fmt.Sprint("peer", i)}, Host: "peer", Params: params})
	}
	return exports, nil
}

func (w *world) open() (*compiler.Environment, compiler.Request, *strings.Builder) {
	n := w.numbers
	w.t.Setenv("REUSED", fmt.Sprint(n["variable"]))
	env, err := compiler.Open(w.dir, compiler.Options{Strict: []string{"error", "warning", "off"}[n["strict"]]})
	if err != nil {
		w.t.Fatal(err)
	}
	facts := hash(w.t, fmt.Sprintf(`{"os": %d, "unread": %d, "memory": {"system": {"total": %d, "free": %d}, "swap": {"k%d": 1}}}`,
		n["fact"], n["unread fact"], n["total"], n["free"], n["swap"]))
	if n["late"] > 0 {
		facts.Set(pcore.String("late"), pcore.Integer(n["late"]))
	}
	log := &strings.Builder{}
	req := compiler.Request{
		Certname: fmt.Sprint("web", min(1, n["name"])), Facts: &watchedFacts{values: facts}, Exports: w, Version: fmt.Sprint("v", n["version"]),
		Parameters: pcore.HashOf(pcore.String("role"), pcore.Integer(n["parameter"])), Classes: []compiler.Class{{Name: "extra"}}[:min(1, n["class"])],
		Log: func(e diag.Entry) { fmt.Fprintln(log, e.Level, e.Message) },
		Functions: map[string]compiler.Function{"query": {Call: func(context.Context, []pcore.Value) (pcore.Value, error) {
			return pcore.Integer(n["query"]), nil
		}}},
		Backends: map[string]compiler.Backend{"vault": func(key string, _ *pcore.Hash, c compiler.BackendContext) (pcore.Value, bool, error) {
			if key != "secret" && (key != "token" || n["token"] == 0) {
				return nil, false, nil
			}
			v, err := c.Interpolate(pcore.String(fmt.Sprint(n["secret"], "%{role}")))
			return v, true, err
		}},
	}
	return env, req, log
}

func TestASkippedCompileEqualsAFreshOne(t *testing.T) {
	const rounds = 300
	numbers := []string{"peers", "export", "variable", "strict", "fact", "total", "swap", "late", "name", "parameter", "class", "query", "token", "secret"}
	harmless := []string{"unread fact", "free", "version"}
	w, files := &world{t, unpack(t, reusedCode), map[string]int{}}, reusedFiles()
	for _, file := range files {
		w.write(file, 0)
	}
	random := rand.New(rand.NewPCG(1, 2))
	var last *compiler.Result
	skipped := 0
	for round := range rounds {
		var changed string
		var mustSkip bool
		switch pick, n := random.IntN(len(files)+len(numbers)+len(harmless)), random.IntN(3); {
		case pick < len(files):
			changed = files[pick][0]
			w.write(files[pick], n)
			mustSkip = changed == "?data/other.yaml"
		case pick < len(files)+len(numbers):
			changed = numbers[pick-len(files)]
			mustSkip, w.numbers[changed] = w.numbers[changed] == n, n
		default:
			changed = harmless[pick-len(files)-len(numbers)]
			mustSkip, w.numbers[changed] = true, n
		}

		env, req, wantLog := w.open()
		want, err := env.Compile(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		env, req, gotLog := w.open()
		req.Record = true
		var got *compiler.Result
		if last != nil {
			var whyNot string
			got, whyNot = env.Reuse(t.Context(), req, last)
			if got == nil && mustSkip {
				t.Fatalf("round %d, which touched %s, was compiled for %s", round, changed, whyNot)
			}
		}
		if got != nil {
			skipped++
		} else if got, err = env.Compile(t.Context(), req); err != nil {
			t.Fatal(err)
		}
		describe := func(r *compiler.Result, log fmt.Stringer) string {
			return fmt.Sprint(string(r.Catalog.JSON(true)), pcore.Inspect(r.Exports[0].Params), len(r.Queries), log)
		}
		if describe(got, gotLog) != describe(want, wantLog) {
			t.Fatalf("round %d changed %s, and gave\n%s\nnot\n%s", round, changed, describe(got, gotLog), describe(want, wantLog))
		}
		last = got
	}
	if skipped < rounds/4 || skipped > 3*rounds/4 {
		t.Errorf("%d of %d compiles were skipped, so one side is hardly tested", skipped, rounds)
	}
}

func TestWhatForcesACompile(t *testing.T) {
	for code, want := range map[string]string{
		"notice(Timestamp())":                                     "the code uses clock",
		"notice(generate('/bin/true'))":                           "the code uses command /bin/true",
		"notice(inline_template('<%= rand(9) %>'))":               "the code uses random",
		"notice(file('/dev/null'))":                               "the code uses file /dev/null",
		"notice($facts['memory']['free'])":                        "an input has changed: fact memory.free",
		"notify { 'n': message => $facts['memory'] }":             "an input has changed: fact memory.free",
		"notice($facts['memory']['total'], fqdn_rand(9, 'a'))":    "",
		"notify { 'n': message => Deferred('$facts', [memory]) }": "",
	} {
		env := open(t, code, compiler.Options{})
		request := func(free int) compiler.Request {
			return compiler.Request{Record: true, Facts: &watchedFacts{values: hash(t, fmt.Sprintf(`{"memory": {"total": 8, "free": %d}}`, free))}}
		}
		first, err := env.Compile(t.Context(), request(1))
		if err != nil {
			t.Fatal(err)
		}
		second, whyNot := env.Reuse(t.Context(), request(2), first)
		same(t, whyNot, want)
		if strings.Contains(code, "Deferred") { // it sees the facts of the later run
			v, _ := second.Resolve(t.Context(), (&outcome{Result: second}).value("Notify[n]", "message").(*pcore.Deferred))
			same(t, v, "{'total' => 8, 'free' => 2}")
		}
	}
}

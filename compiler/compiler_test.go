package compiler_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// unpack lays an archive out as an environment. Its first text is manifests/site.pp.
func unpack(t testing.TB, archive string) string {
	t.Helper()
	dir, a := t.TempDir(), txtar.Parse([]byte(archive))
	for _, f := range append(a.Files, txtar.File{Name: "manifests/site.pp", Data: a.Comment}) {
		path := filepath.Join(dir, f.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.Data, 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func open(t testing.TB, archive string, options compiler.Options) *compiler.Environment {
	t.Helper()
	env, err := compiler.Open(unpack(t, archive), options)
	if err != nil {
		t.Fatal(err)
	}
	return env
}

// outcome is a compile with what it logged.
type outcome struct {
	*compiler.Result
	err  error
	logs []diag.Entry
}

func try(t *testing.T, archive string, options compiler.Options, req compiler.Request) *outcome {
	t.Helper()
	o := &outcome{}
	req.Certname, req.Log = "web1.example.test", func(e diag.Entry) { o.logs = append(o.logs, e) }
	o.Result, o.err = open(t, archive, options).Compile(t.Context(), req)
	return o
}

func compile(t *testing.T, archive string, req compiler.Request) *outcome {
	t.Helper()
	o := try(t, archive, compiler.Options{}, req)
	if o.err != nil {
		t.Fatal(o.err)
	}
	return o
}

func (o *outcome) messages(level diag.Level) string {
	var texts []string
	for _, e := range o.logs {
		if e.Level == level {
			texts = append(texts, e.Message)
		}
	}
	return strings.Join(texts, "\n")
}

func (o *outcome) resource(ref string) *catalog.Resource {
	if i := slices.IndexFunc(o.Catalog.Resources, func(r *catalog.Resource) bool { return r.String() == ref }); i >= 0 {
		return o.Catalog.Resources[i]
	}
	return &catalog.Resource{}
}

func (o *outcome) value(ref, attribute string) pcore.Value {
	v, _ := o.resource(ref).Get(attribute)
	return v
}

// same compares the printed forms of two things.
func same(t *testing.T, got any, want string) {
	t.Helper()
	if v, ok := got.(pcore.Value); ok {
		got = pcore.Inspect(v)
	}
	if fmt.Sprint(got) != want {
		t.Errorf("got %v\nwant %s", got, want)
	}
}

func holds(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %.500v\nwant it to hold %q", got, want)
	}
}

func hash(t *testing.T, json string) *pcore.Hash {
	t.Helper()
	v, err := pcore.ParseJSON([]byte(json))
	if err != nil {
		t.Fatal(err)
	}
	return v.(*pcore.Hash)
}

// watchedFacts notes which facts are read. The one named "broken" fails.
type watchedFacts struct {
	values *pcore.Hash
	read   []string
}

func (f *watchedFacts) Fact(name string) (pcore.Value, bool, error) {
	v, ok := f.values.Field(name)
	if ok && name == "broken" {
		return nil, false, errors.New("it timed out")
	} else if ok {
		f.read = append(f.read, name)
	}
	return v, ok, nil
}

func (f *watchedFacts) Names() (names []string) {
	for name := range f.values.All() {
		names = append(names, pcore.ToString(name))
	}
	return names
}

func TestFactsResolveOnDemand(t *testing.T) {
	facts := &watchedFacts{values: hash(t, `{"a": 1, "b": {"c": 2}, "d": 3, "unused": 4, "broken": 5}`)}
	o := compile(t, `define k($f) { notice($f['a']) } k { 'x': f => { a => 0 } } $all = $facts notice($a, $::a, $all['b']['c'], 'd' in $facts)`, compiler.Request{Facts: facts})
	same(t, o.messages(diag.Notice), "1 1 2 true\n0")
	same(t, facts.read, "[a b d]")

	for _, read := range []string{"$broken", "$facts['broken']", "defined('$broken')", "[$facts.length, $facts['broken']]"} {
		err := try(t, "notice(1)\n$v = "+read, compiler.Options{}, compiler.Request{Facts: facts}).err
		holds(t, err, "Could not resolve the fact 'broken': it timed out")
		holds(t, err, "line: 2")
	}
	for _, walk := range []string{"$facts.keys", "inline_template('<%= @facts.to_a %>')", "inline_template('<%= scope.to_hash.to_a %>')"} {
		o := compile(t, "notice("+walk+")", compiler.Request{Facts: facts})
		if notice := o.messages(diag.Notice); !strings.Contains(notice, "unused") || strings.Contains(notice, "broken") {
			t.Errorf("%s gives %s", walk, notice)
		}
		same(t, o.messages(diag.Warning), "A walk over all facts leaves one out. Could not resolve the fact 'broken': it timed out")
	}
}

func TestClassifier(t *testing.T) {
	o := compile(t, `class a { notice('a', $role, $kernel) } class b($p) { notice('b', $p, $n) } node default { $n = 'node' }`, compiler.Request{
		Facts:      &watchedFacts{values: hash(t, `{"kernel": "fact"}`)},
		Classes:    []compiler.Class{{Name: "a"}, {Name: "b", Parameters: hash(t, `{"p": 1}`)}},
		Parameters: hash(t, `{"role": "web", "kernel": "classifier"}`),
	})
	same(t, o.messages(diag.Notice), "b 1 node\na web classifier")
	holds(t, try(t, "", compiler.Options{}, compiler.Request{Classes: []compiler.Class{{Name: "nope"}}}).err, "Could not find class nope")
}

func TestStrictSettings(t *testing.T) {
	for _, c := range []struct{ code, message string }{
		{"notice($nope)", "Unknown variable: 'nope'."},
		{"notice('1' + 1)", "automatically coerced"},
		{"notice({ a => 1, a => 2 })", "declared more than once"},
	} {
		holds(t, try(t, c.code, compiler.Options{LaxVariables: true}, compiler.Request{}).err, c.message)
		warned := try(t, c.code, compiler.Options{LaxVariables: true, Strict: "warning"}, compiler.Request{})
		holds(t, warned.messages(diag.Warning), c.message)
		quiet := try(t, c.code, compiler.Options{LaxVariables: true, Strict: "off"}, compiler.Request{})
		same(t, fmt.Sprint(warned.err, quiet.err, quiet.messages(diag.Warning)), "<nil> <nil>")
	}
	holds(t, try(t, "notice($nope)", compiler.Options{Strict: "off"}, compiler.Request{}).err, "Unknown variable")
	_, err := compiler.Open("", compiler.Options{Strict: "loud"})
	holds(t, err, "not off, warning or error")
}

func TestVersion(t *testing.T) {
	const script = "\n-- environment.conf --\nconfig_version = v.sh $environment\r\n-- v.sh --\n#!/bin/sh\n"
	options, req := compiler.Options{Name: "a;touch${IFS}x"}, compiler.Request{Version: "fallback"}
	same(t, try(t, script+`echo "v-$1"`, options, req).Catalog.Version, "v-a;touch${IFS}x")
	same(t, try(t, script+"exit 1", options, req).Catalog.Version, "fallback")
	req.SkipConfigVersion = true
	same(t, try(t, script+"echo v", options, req).Catalog.Version, "fallback")
}

func TestAKeptCatalogKeepsItsVersionOnlyForTheSameCommit(t *testing.T) {
	env := open(t, "\n-- environment.conf --\nconfig_version = v.sh\n-- v.sh --\n#!/bin/sh\necho >>calls; grep -c '' calls", compiler.Options{})
	last, err := env.Compile(t.Context(), compiler.Request{Version: "a", Record: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range [][2]string{{"a", "1"}, {"b", "2"}, {"b", "2"}, {"", "3"}, {"", "4"}} {
		kept, whyNot := env.Reuse(t.Context(), compiler.Request{Version: step[0]}, last)
		if kept == nil {
			t.Fatal(whyNot)
		}
		same(t, kept.Catalog.Version, step[1])
		last = kept
	}
}

func TestCodeAndModulepathOverride(t *testing.T) {
	other := unpack(t, "-- a/manifests/init.pp --\nclass a { notice('other') }")
	o := try(t, "fail('unused')\n-- modules/a/manifests/init.pp --\nclass a { }", compiler.Options{Code: "include a", Modulepath: []string{other}}, compiler.Request{})
	same(t, fmt.Sprint(o.err, o.messages(diag.Notice)), "<nil>other")
}

func TestVendoredTypesNeedNoModule(t *testing.T) {
	compile(t, "cron { 'a': } host { 'b': } mount { '/c': } sshkey { 'd': } ssh_authorized_key { 'e': } yumrepo { 'f': }", compiler.Request{})
	holds(t, diag.Locate(try(t, "file_line { 'a': }", compiler.Options{}, compiler.Request{}).err, diag.Pos{}).Hint, "stdlib")
}

func TestModuleDecidesAttributesOfNativeType(t *testing.T) {
	const module = "\n-- modules/stdlib/lib/puppet/type/file_line.rb --\nPuppet::Type.newtype(:file_line) do\n" +
		"  newparam(:name, namevar: true)\n  newparam(:path)\n  newparam(:novel)\nend\n"
	compile(t, "file_line { 'a': path => '/a', novel => 1 }"+module, compiler.Request{})
	holds(t, try(t, "file_line { 'a': multiple => true }"+module, compiler.Options{}, compiler.Request{}).err, "no parameter named 'multiple'")
}

func TestResultExplains(t *testing.T) {
	o := compile(t, `class a($port) { d { 'x': } }
define d { notify { 'n': message => Timestamp() } }
node default { include a }
-- hiera.yaml --
version: 5
-- data/common.yaml --
unread: 1
a::port: 80
`, compiler.Request{Lint: true})
	same(t, describe(o.Chain(catalog.Ref{Type: "Notify", Title: "n"})),
		"Notify[n] is declared@2, D[x] is declared@1, Class[A] is included@3, Node[default] is declared@3")
	holds(t, o.resource("Class[A]").Params[0].At.Short(), "data/common.yaml:2")
	same(t, []bool{o.Hiera().Read["a::port"], o.Hiera().Read["unread"]}, "[true false]")
	same(t, o.Reached, "[clock]")
}

func describe(notes []diag.Note) string {
	var texts []string
	for _, note := range notes {
		texts = append(texts, fmt.Sprintf("%s@%d", note.Text, note.At.Line))
	}
	return strings.Join(texts, ", ")
}

func TestConcurrentCompilesAgree(t *testing.T) {
	const archive = `include a
-- modules/a/manifests/init.pp --
class a(A::Port $port = 80) { notify { a::f($trusted['certname']): message => epp('a/t', { port => $port }) } }
-- modules/a/functions/f.pp --
function a::f($name) { $name.regsubst(/\d+/, 'N') }
-- modules/a/types/port.pp --
type A::Port = Integer[1]
-- modules/a/templates/t.epp --
<%= $port %>`
	options := compiler.Options{Cache: &compiler.Cache{}}
	envs := []*compiler.Environment{open(t, archive, options), open(t, archive, options)}
	catalogs := make([]string, 8)
	var group sync.WaitGroup
	for i := range catalogs {
		group.Go(func() {
			result, err := envs[i%2].Compile(t.Context(), compiler.Request{Certname: "web1", Version: "1"})
			if err != nil {
				t.Error(err)
				return
			}
			catalogs[i] = string(result.Catalog.JSON(true))
		})
	}
	group.Wait()
	for i, text := range catalogs {
		// A shared tree must still be reported under each environment's own path.
		holds(t, text, envs[i%2].Modules()[0].Dir)
		same(t, text, catalogs[i%2])
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stop := compiler.Function{Call: func(context.Context, []pcore.Value) (pcore.Value, error) { cancel(); return pcore.Undef, nil }}
	_, err := open(t, "stop() 9000.each |$a| { 9000.each |$b| { } }", compiler.Options{}).
		Compile(ctx, compiler.Request{Functions: map[string]compiler.Function{"stop": stop}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPanicIsAnError(t *testing.T) {
	faulty := compiler.Function{Call: func(context.Context, []pcore.Value) (pcore.Value, error) { panic("oops") }}
	req := compiler.Request{Functions: map[string]compiler.Function{"faulty": faulty}}
	holds(t, try(t, "faulty()", compiler.Options{}, req).err, "bug in pullet: oops")
	_, err := compile(t, "", req).Resolve(t.Context(), &pcore.Deferred{Name: "faulty"})
	holds(t, err, "bug in pullet: oops")
}

func TestCatalogJSONComesBack(t *testing.T) {
	o := compile(t, `class a { file { '/a/': content => Sensitive('hunter2'), require => Class['a'] } }
include a
notify { 'n': message => [Deferred('f', [Sensitive('hunter2')]), /x/, { 1 => 2.0 }, Binary('YQ==')] }`, compiler.Request{})
	revealed := o.Catalog.JSON(true)
	back, err := catalog.ParseJSON(revealed, nil)
	if err != nil {
		t.Fatal(err)
	}
	same(t, string(back.JSON(true)), string(revealed))
	same(t, []int{strings.Count(string(revealed), "hunter2"), strings.Count(string(back.JSON(false)), "hunter2")}, "[2 0]")

	for text, want := range map[string]string{
		`[]`:                                     "no list of resources",
		`{"resources": [], "catalog_format": 3}`: "format is 3",
		`{"resources": [1]}`:                     "no type",
		`{"resources": [], "edges": [{"source": "A[b]", "target": "C[d]"}]}`: "lacks an end",
	} {
		_, err := catalog.ParseJSON([]byte(text), nil)
		holds(t, err, want)
	}
}

// The recorded cases under test/conformance hold Hiera to Puppet. These tests cover what those cannot reach.
package hiera_test

import (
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
	"example.com/pullet/compiler/internal/hiera"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/pcore"
)

const twoLevels = `
-- manifests/site.pp --
-- hiera.yaml --
version: 5
hierarchy:
  - { name: all, paths: [high.yaml, low.yaml] }
`

func write(t testing.TB, dir, archive string) {
	t.Helper()
	for _, f := range txtar.Parse([]byte(archive)).Files {
		path := filepath.Join(dir, f.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, f.Data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

// open makes an environment of an archive, in which global/hiera.yaml is the global layer.
func open(t testing.TB, archive string, options compiler.Options) (*compiler.Environment, string) {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, archive)
	options.HieraConfig = filepath.Join(dir, "global/hiera.yaml")
	env, err := compiler.Open(dir, options)
	if err != nil {
		t.Fatal(err)
	}
	return env, dir
}

func lookup(t testing.TB, env *compiler.Environment, key string) (compiler.Answer, error) {
	return env.Lookup(t.Context(), compiler.Request{Certname: "node"}, compiler.Query{Names: []string{key}})
}

func TestGlobalLayer(t *testing.T) {
	env, dir := open(t, twoLevels+`
-- global/hiera.yaml --
version: 5
-- global/data/common.yaml --
lookup_options: { a: { merge: unique } }
a: [global]
-- data/low.yaml --
lookup_options: { a: { merge: first } }
a: [environment]
`, compiler.Options{})
	answer, err := lookup(t, env, "a")
	if err != nil || pcore.ToString(answer.Value) != "[global, environment]" || answer.At.Short() != dir+"/global/data/common.yaml:2" {
		t.Errorf("got %v at %s, %v", answer.Value, answer.At, err)
	}
}

func TestRefusals(t *testing.T) {
	chain := func(format string, length int) string {
		data := twoLevels + "-- data/high.yaml --\n"
		for i := range length {
			data += fmt.Sprintf(format+"\n", i, i+1)
		}
		return data
	}
	for want, archive := range map[string]string{
		"does not support hiera.yaml version 3":  twoLevels + "-- global/hiera.yaml --\n:backends: [yaml]\n",
		"version 4 cannot be used in the global": twoLevels + "-- global/hiera.yaml --\nversion: 4\n",
		"nested deeper than the limit":           chain(`k%d: "%%{lookup('k%d')}"`, 1000),
		"expands past the limit":                 chain(`k%d: "x%%{lookup('k%d')}%%{lookup('k%[2]d')}"`, 60),
		"past the limit":                         chain(`k%d: ["%%{alias('k%d')}", "%%{alias('k%[2]d')}"]`, 60),
		"high.yaml, line: 3":                     twoLevels + "-- data/high.yaml --\nk0:\n  - fine\n  - '%{nowhere}'\n",
		"does not fit in a 64-bit Integer":       twoLevels + "-- data/high.yaml --\nk0: 123456789012345678901\n",
	} {
		env, _ := open(t, archive, compiler.Options{})
		if _, err := lookup(t, env, "k0"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLaxStrictness(t *testing.T) {
	env, _ := open(t, twoLevels+"-- data/high.yaml --\n- a list\n-- data/low.yaml --\na: '<%{::osfamily}>'\n", compiler.Options{Strict: "warning"})
	var log []string
	request := compiler.Request{Certname: "node", Log: func(e diag.Entry) { log = append(log, e.Message) }}
	answer, err := env.Lookup(t.Context(), request, compiler.Query{Names: []string{"a"}})
	all := strings.Join(log, "\n")
	if err != nil || answer.Value != pcore.String("<>") || !strings.Contains(all, "valid yaml hash") || !strings.Contains(all, "%{facts.os.family}") {
		t.Errorf("got %v, %v, and the log %q", answer.Value, err, all)
	}
}

// watchedFacts notes which facts are read.
type watchedFacts struct{ read []string }

func (f *watchedFacts) Names() []string { return []string{"os", "slow"} }

func (f *watchedFacts) Fact(name string) (pcore.Value, bool, error) {
	f.read = append(f.read, name)
	return pcore.HashOf(pcore.String("name"), pcore.String("Debian")), slices.Contains(f.Names(), name), nil
}

func TestInterpolationReadsOneFact(t *testing.T) {
	env, _ := open(t, `
-- manifests/site.pp --
-- hiera.yaml --
version: 5
hierarchy:
  - { name: os, path: "%{facts.os.name}.yaml" }
-- data/Debian.yaml --
a: "%{::facts.os.name}"
`, compiler.Options{})
	facts := &watchedFacts{}
	answer, err := env.Lookup(t.Context(), compiler.Request{Certname: "node", Facts: facts}, compiler.Query{Names: []string{"a"}})
	if err != nil || answer.Value != pcore.String("Debian") || slices.Contains(facts.read, "slow") {
		t.Errorf("got %v, %v after reading %v", answer.Value, err, facts.read)
	}
}

func TestBackendInGo(t *testing.T) {
	env, dir := open(t, `
-- manifests/site.pp --
-- hiera.yaml --
version: 5
hierarchy:
  - { name: sealed, lookup_key: unseal, path: sealed.yaml, options: { suffix: "-%{environment}" } }
  - { name: common, path: common.yaml }
-- data/sealed.yaml --
other: x
password: "HUNTER%{lookup('digit')}"
-- data/common.yaml --
digit: 2
`, compiler.Options{})
	unseal := func(key string, options *pcore.Hash, c hiera.BackendContext) (pcore.Value, bool, error) {
		data, err := c.Data()
		sealed, ok := data.Field(key)
		if !ok {
			return nil, false, err
		}
		suffix, _ := options.Field("suffix")
		v, err := c.Interpolate(pcore.String(strings.ToLower(pcore.ToString(sealed)) + pcore.ToString(suffix)))
		c.Secret(pcore.ToString(v))
		return v, true, err
	}
	request := compiler.Request{Certname: "node", Mask: &mask.Set{}, Backends: map[string]compiler.Backend{"unseal": unseal}}
	answer, err := env.Lookup(t.Context(), request, compiler.Query{Names: []string{"password"}})
	if err != nil || answer.Value != pcore.String("hunter2-production") || answer.At.Short() != dir+"/data/sealed.yaml:2" || !request.Mask.In("hunter2-production") {
		t.Errorf("got %v at %s, %v", answer.Value, answer.At, err)
	}
}

func TestUsage(t *testing.T) {
	env, dir := open(t, twoLevels+`
-- manifests/site.pp --
class app ($list) { }
include app
-- data/high.yaml --
lookup_options: { app::list: { merge: { strategy: deep, knockout_prefix: '--' } } }
app::list: ['--a', '--typo']
-- data/low.yaml --
app::list: [a]
app::unused: 1
`, compiler.Options{})
	result, err := env.Compile(t.Context(), compiler.Request{Certname: "node", Lint: true})
	if err != nil {
		t.Fatal(err)
	}
	usage := result.Hiera()
	low := usage.Files[dir+"/data/low.yaml"]
	if len(usage.Read) != 1 || !usage.Read["app::list"] || len(low) != 2 || low[1].Name != "app::unused" || low[1].At.Line != 2 {
		t.Errorf("read %v of %v", usage.Read, usage.Files)
	}
	if k := usage.Knockouts; len(k) != 1 || k[0].Item != "--typo" || k[0].At.Short() != dir+"/data/high.yaml:2" {
		t.Errorf("got the knockouts %v", k)
	}
}

func TestCacheIsSharedAndSeesEdits(t *testing.T) {
	env, dir := open(t, twoLevels+"-- data/low.yaml --\na: [1]\nlookup_options: { a: { merge: deep } }\n", compiler.Options{})
	for _, text := range []string{"2", "33"} {
		write(t, dir, "-- data/high.yaml --\na: ["+text+"]\n")
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				if answer, err := lookup(t, env, "a"); err != nil || pcore.ToString(answer.Value) != "[1, "+text+"]" {
					t.Errorf("got %v, %v", answer.Value, err)
				}
			})
		}
		group.Wait()
	}
}

// BenchmarkParameters looks up 1,000 class parameters, half of which have data.
func BenchmarkParameters(b *testing.B) {
	var code, data strings.Builder
	for i := range 500 {
		fmt.Fprintf(&code, "class c%d ($a = 1, $b = 2) { } include c%[1]d\n", i)
		fmt.Fprintf(&data, "c%d::a: '%%{environment}'\n", i)
	}
	env, _ := open(b, twoLevels+"-- manifests/site.pp --\n"+code.String()+"-- data/low.yaml --\n"+data.String(), compiler.Options{})
	b.ReportAllocs()
	for b.Loop() {
		if _, err := env.Compile(b.Context(), compiler.Request{Certname: "node"}); err != nil {
			b.Fatal(err)
		}
	}
}

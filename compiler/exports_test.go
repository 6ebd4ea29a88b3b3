package compiler_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// peers answers every query with its exports of that type.
type peers struct {
	exports []catalog.Export
	err     error
	asked   int
}

func (p *peers) Collect(q catalog.Query) ([]catalog.Export, error) {
	p.asked++
	return slices.DeleteFunc(slices.Clone(p.exports), func(e catalog.Export) bool { return e.Type != q.Type }), p.err
}

func export(t *testing.T, host, ref, params string) catalog.Export {
	parsed, _ := catalog.ParseRef(ref)
	return catalog.Export{Ref: parsed, Host: host, Tags: []string{"theirs"}, Params: hash(t, params), File: "site.pp", Line: 7}
}

func TestCollect(t *testing.T) {
	mesh := &peers{exports: []catalog.Export{
		export(t, "c", "Notify[from-c]", `{"message": "theirs", "tag": "pool"}`),
		export(t, "b", "Notify[from-b]", `{"require": "Member[m]"}`),
		export(t, "b", "Member[m]", `{"port": 80}`),
	}}
	o := compile(t, `define member($port, $weight = 1) { notice($title, $port, $weight) }
class lb {
  Notify { message => 'default' }
  Notify <<| tag == 'pool' |>> { withpath => true }
  Notify <<| tag == 'pool' |>>
  Member <<| |>>
}
@@notify { 'own': tag => 'POOL'; 'other': }
include lb`, compiler.Request{Exports: mesh})
	var refs []string
	for _, r := range o.Catalog.Resources[3:] {
		refs = append(refs, fmt.Sprint(r.Ref, r.Exported, "/"+r.Exporter))
	}
	same(t, refs, "[Notify[own] true/ Class[Lb] false/ Notify[from-b] false/b Notify[from-c] false/c Member[m] false/b]")
	same(t, o.messages(diag.Notice), "m 80 1")
	same(t, o.value("Notify[from-b]", "message"), "'default'")
	same(t, o.value("Notify[from-c]", "withpath"), "true")
	same(t, o.resource("Notify[from-c]").Tags, "[pool notify from-c class lb]")
	same(t, o.Catalog.Edges[len(o.Catalog.Edges)-1].Source.Ref, "Class[Lb]")
	same(t, []int{mesh.asked, len(o.Queries), len(o.Exports)}, "[2 2 2]")
	same(t, *o.Queries[0].Where, "{== tag pool <nil> <nil>}")
	// The override on an export that its own host collects is published too.
	holds(t, pcore.Inspect(o.Exports[0].Params), "'withpath' => true")
	same(t, []any{o.Exports[0].Host, o.Exports[0].File, o.Exports[0].Line}, "[web1.example.test manifests/site.pp 8]")
}

func TestCollectRefusals(t *testing.T) {
	a, b := export(t, "a", "File[/x]", `{}`), export(t, "b", "File[/x]", `{}`)
	for _, c := range []struct {
		code string
		mesh peers
		want string
	}{
		{"", peers{exports: []catalog.Export{a, b}}, "File[/x]: b exports it, and it is exported by a"},
		{"file { '/x': }", peers{exports: []catalog.Export{a}}, "a exports it, and it is declared on this host"},
		{"file { 'l': path => '/y' }", peers{exports: []catalog.Export{export(t, "a", "File[m]", `{"path": "/y"}`)}}, "Cannot alias"},
		{"", peers{err: errors.New("this host is cold")}, "this host is cold"},
	} {
		err := try(t, c.code+"\nFile <<| |>>", compiler.Options{}, compiler.Request{Exports: &c.mesh}).err
		holds(t, err, c.want)
		holds(t, err, "line: 2, column: 1")
		if c.mesh.err != nil && !errors.Is(err, c.mesh.err) {
			t.Errorf("%v has lost its cause", err)
		}
	}
}

func TestCollectWithoutMesh(t *testing.T) {
	o := compile(t, "@@notify { 'own': } Notify <<| |>>", compiler.Request{})
	same(t, []any{o.resource("Notify[own]").Exported, o.logs[0].Code}, "[true no-mesh]")
}

func TestIgnoreExports(t *testing.T) {
	mesh := &peers{exports: []catalog.Export{export(t, "b", "Notify[theirs]", `{}`)}}
	o := compile(t, "@@notify { 'own': } notify { 'a': } -> Notify <<| |>> -> notify { 'b': } notice($settings::storeconfigs)",
		compiler.Request{Exports: mesh, IgnoreExports: true})
	same(t, []any{len(o.Catalog.Resources), mesh.asked, o.messages(diag.Notice)}, "[5 0 false]")
	same(t, o.value("Notify[a]", "before"), "['Notify[b]']")
	holds(t, o.messages(diag.Warning), "without storeconfigs")
}

func TestExportsHoldNoSecret(t *testing.T) {
	backend := func(key string, _ *pcore.Hash, c compiler.BackendContext) (pcore.Value, bool, error) {
		c.Secret("hunter2")
		return pcore.String("hunter2"), key == "password", nil
	}
	o := compile(t, `define d($a = 0, $b = 0, $c = 0, $d = 0) { }
@@d { 'x': a => Sensitive('hunter1'), b => [Sensitive('hunter1')], c => Deferred('f', [Sensitive('hunter1')]), d => /r/ }
@@d { 'y': a => { k => "pw=${lookup('password')}" } }
@@d { lookup('password'): }
@@file { 'conf': path => '/etc/conf', content => Deferred('g') }
-- hiera.yaml --
version: 5
hierarchy: [{ name: secrets, lookup_key: secrets }]
`, compiler.Request{Backends: map[string]compiler.Backend{"secrets": backend}})
	if len(o.Exports) != 2 {
		t.Fatalf("%d are exported", len(o.Exports))
	}
	same(t, o.Exports[0].Params, `{'b' => ['Sensitive [value redacted]'], `+
		`'c' => 'Deferred({\'name\' => \'f\', \'arguments\' => [Instance of Sensitive[String]]})', 'd' => '/r/'}`)
	same(t, o.Exports[1].Params, `{'path' => '/etc/conf', 'content' => 'Deferred({\'name\' => \'g\'})', 'alias' => ['/etc/conf']}`)
	warnings := o.messages(diag.Warning)
	for _, want := range []string{"'a' of the exported D[x] is Sensitive", "'b' of", "D[y] is not exported: its parameter 'a'", "D[[redacted]] is not exported", "holds a Deferred"} {
		holds(t, warnings, want)
	}
}

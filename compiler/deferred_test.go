package compiler_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/pcore"
)

func vault() map[string]compiler.Function {
	return map[string]compiler.Function{"vault": {Returns: "Sensitive", Call: func(_ context.Context, args []pcore.Value) (pcore.Value, error) {
		if len(args) > 0 {
			return nil, errors.New("sealed")
		}
		return pcore.NewSensitive(pcore.String("hunter2")), nil
	}}}
}

func TestResolve(t *testing.T) {
	const definitions = `type Pair = { attributes => { a => Integer } }
function first(Pair $p) { $p.a }
function declares() { notify { 'late': } }
function opened(Sensitive[String] $s) { $s.unwrap }
function peeks() { $top }
$top = 1
$secret = Deferred('vault')
`
	const module = "\n-- modules/a/templates/t.epp --\n<%= $facts['kernel'] %>:<%= $v -%>"
	for _, c := range []struct{ call, want string }{
		{"$secret", "secret 'hunter2'"},
		{"Deferred('sprintf', ['pw=%s', $secret])", "secret 'pw=hunter2'"},
		{"Deferred('inline_epp', ['<%= $v %>,<%= $v.unwrap %>', { v => $secret }])", "secret 'hunter2,hunter2'"},
		{"Deferred('join', [[1, Deferred('upcase', [$secret])], '-'])", "secret '1-HUNTER2'"},
		{"Deferred('inline_epp', ['<% |Sensitive $v| %><%= $v.unwrap %>', { v => $secret }])", "secret 'hunter2'"},
		{"Deferred('opened', [$secret])", "secret 'hunter2'"},
		{"Deferred('unwrap', [Sensitive('literal')])", "secret 'literal'"},
		{"Deferred('epp', ['a/t', { v => 1 }])", "'Linux:1'"},
		{"Deferred('$facts', ['os', 'name'])", "'Debian'"},
		{"Deferred('first', [Pair(7)])", "7"},
		{"Deferred('upcase', [Deferred('vault', [1])])", "sealed"},
		{"Deferred('fail', [$secret])", "[redacted]"},
		{"Deferred('nope')", "Unknown function: 'nope'"},
		{"Deferred('declares')", "only available when compiling"},
		{"Deferred('peeks')", "Unknown variable: 'top'"},
	} {
		secrets := &mask.Set{}
		facts := &watchedFacts{values: hash(t, `{"kernel": "Linux", "os": {"name": "Debian"}, "unused": 1}`)}
		o := compile(t, definitions+"notify { 'n': message => "+c.call+" }"+module, compiler.Request{Facts: facts, Functions: vault(), Mask: secrets})
		facts.values = hash(t, `{"kernel": "changed by the apply", "os": {"name": "changed by the apply"}}`)
		v, err := o.Resolve(t.Context(), o.value("Notify[n]", "message").(*pcore.Deferred))
		if secret, ok := v.(pcore.Sensitive); ok {
			same(t, "secret "+pcore.Inspect(secret.Unwrap()), c.want)
			same(t, secrets.In(pcore.ToString(secret.Unwrap())), "true")
		} else if err == nil {
			same(t, v, c.want)
		} else {
			holds(t, err, c.want)
		}
		if len(facts.read) > 1 {
			t.Errorf("%s reads %v", c.call, facts.read)
		}
	}
}

func TestWarnings(t *testing.T) {
	const prelude = "$d = Deferred('vault')\n"
	for _, c := range []struct {
		code, want string
		lint       bool
	}{
		{code: `notice("a${d}")`, want: compiler.CodeDeferred},
		{code: `$s = sprintf('%s', $d)`, want: compiler.CodeDeferred},
		{code: `$s = [$d].join`, want: compiler.CodeDeferred},
		{code: `$s = inline_template('<%= @d %>')`, want: compiler.CodeDeferred},
		{code: "$s = inline_epp(\"\\n<%= \\$d %>\")", want: compiler.CodeDeferred},
		{code: `if $d { }`, want: compiler.CodeDeferred},
		{code: `$b = $d == 'yes'`, want: compiler.CodeDeferred},
		{code: `case $d { 'a': { } }`, want: compiler.CodeDeferred},
		{code: `notify { 'n': message => Deferred('sprintf', ['%s', Sensitive($d)]) }`},
		{code: `$b = [$d =~ Deferred, $d == undef, { k => $d }.keys[0], $d.name, { k => 'v', d => $d }.dig('k')]`},
		{code: `define o($p = undef) { if $p { notice(1) } } o { 'x': p => $d }`},
		{code: `if 'false' { }`},
		{code: `if 'false' { }`, want: compiler.CodeFalseString, lint: true},
		{code: `$v = $osfamily`},
		{code: `$v = $::osfamily`, want: compiler.CodeLegacyFact, lint: true},
		{code: `$v = $facts['fqdn']`, want: compiler.CodeLegacyFact, lint: true},
		{code: `class k($osfamily = 1) { $v = $osfamily } include k $domain = 1 $w = $domain`, lint: true},
	} {
		facts := &watchedFacts{values: hash(t, `{"osfamily": "Debian"}`)}
		var got, want string
		for _, e := range compile(t, prelude+c.code, compiler.Request{Facts: facts, Lint: c.lint}).logs {
			if e.Level == diag.Warning {
				got += fmt.Sprint(e.Code, " on line ", e.At.Line)
			}
		}
		if c.want != "" {
			want = c.want + " on line 2"
		}
		if got != want {
			t.Errorf("%s warns %q, want %q", c.code, got, want)
		}
	}
}

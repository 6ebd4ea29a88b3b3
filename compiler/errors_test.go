package compiler_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
)

func TestErrorsExplain(t *testing.T) {
	const module = "\n-- modules/app/manifests/init.pp --\nclass app(Integer $port = 1) { }\n-- modules/app/functions/slug.pp --\nfunction app::slug() { 1 }"
	for _, c := range []struct{ code, hint, notes, chain string }{
		{code: "include ap" + module, hint: "Did you mean 'app'?"},
		{code: "include nginx::server", hint: "no module 'nginx'"},
		{code: "class { 'app': prot => 1 }" + module, hint: "Did you mean 'port'?"},
		{code: "app::slgu()" + module, hint: "Did you mean 'app::slug'?"},
		{code: "upcsae('a')", hint: "Did you mean 'upcase'?"},
		{code: "pakage { 'a': }", hint: "Did you mean 'package'?"},
		{code: "file { '/a':\n contnet => 1 }", hint: "Did you mean 'content'?", notes: "it is set here@2"},
		{code: "$port = 1 notice($prot)", hint: "Did you mean 'port'?"},
		{code: "notice($osfamily)", hint: "$facts['os']['family']"},
		{code: "notice(1 =~ Strng)", hint: "Did you mean 'String'?"},
		{code: "notify { 'nginx': require => Notify['ngnix'] }", hint: "Did you mean 'nginx'?", chain: "Notify[nginx] is declared@1"},
		{code: "upcase(Deferred('f'))", hint: "no value until"},
		{
			code: "class a { file { '/a': } }\nclass b { file { '/a': } }\nclass c { include a, b }\ninclude c",
			hint: "one class", notes: "File[/a] was first declared here@1", chain: "Class[B] is included@3, Class[C] is included@4",
		},
		{code: "class a { }\ninclude a\nclass { 'a': }", hint: "Hiera", notes: "Class[A] was first declared here@2"},
		{code: "function f() { fail('no') }\ndefine d { f() }\nd { 'x': }", chain: "f is called@2, D[x] is declared@3"},
	} {
		err := try(t, c.code, compiler.Options{}, compiler.Request{}).err
		if err == nil {
			t.Fatalf("%s compiles", c.code)
		}
		detail := diag.Locate(err, diag.Pos{})
		holds(t, detail.Hint, c.hint)
		same(t, describe(detail.Notes), c.notes)
		same(t, describe(detail.Chain), c.chain)
	}
}

func TestWrongDataNamesItsLine(t *testing.T) {
	err := try(t, "class a(Integer $port) { }\ninclude a\n-- hiera.yaml --\nversion: 5\n-- data/common.yaml --\nb: 1\na::port: '80'", compiler.Options{}, compiler.Request{}).err
	holds(t, err, "parameter 'port' expects an Integer value, got String from ")
	holds(t, err, "data/common.yaml:2")
}

func TestHostileCodeIsRefused(t *testing.T) {
	const doubled = "function twice($m, $n) { if $n == 0 { $m } else { twice(2.map |$i| { $m }, $n - 1) } } with(twice([1], 100)) |$v| {\n"
	for code, want := range map[string]string{
		"function f() { f() } f()":                                                       "stack level too deep",
		"function f() { [1].each |$x| { call('f') } } f()":                               "stack level too deep",
		"notice(epp('a/t'))\n-- modules/a/templates/t.epp --\n<%= epp('a/t') %>":         "stack level too deep",
		"$t = '<%= inline_epp($t) %>' notice(inline_epp($t))":                            "stack level too deep",
		"class a inherits b { } class b inherits a { } include a":                        "inherits from itself",
		`define d { d { "${title}x": } } d { 'x': }`:                                     "looped more than 1000 times",
		`define d { d { ["${title}a", "${title}b"]: } } d { 'x': }`:                      "limit of 250000 resources",
		`100.reduce('x') |$m, $i| { "${m}${m}" }`:                                        "limit of 64 MiB",
		"100.reduce([1]) |$m, $i| { $m + $m }":                                           "longer than the limit",
		"100.reduce([1]) |$m, $i| { [*$m, *$m] }":                                        "longer than the limit",
		"Integer[1, 9223372036854775807].each |$i| { }":                                  "limit",
		doubled + "notify { 'n': message => $v } }":                                      "too large",
		doubled + "notify { 'n': message => Sensitive($v) } }":                           "limit",
		doubled + "notify { $v: } }":                                                     "limit",
		doubled + "notice($v == $v) }":                                                   "limit",
		doubled + "notice($v in [$v]) }":                                                 "limit",
		doubled + "notice({ $v => 1 }) }":                                                "limit",
		doubled + "notice(\"${v}\") }":                                                   "limit",
		doubled + "$w = $v }":                                                            "limit",
		"function f($m) { f([$m, $m]) } f([1])":                                          "too large",
		"function f($m) { f({ a => $m, b => $m }) } f([1])":                              "too large",
		doubled + "include $v }":                                                         "limit",
		doubled + "$v -> Notify['n'] }":                                                  "limit",
		doubled + "notice(Notify[$v]) }":                                                 "limit",
		"notify { 'n': message => 2000.reduce([]) |$m, $i| { [$m] } }":                   "nested more than",
		"notice(3000000.reduce([]) |$m, $i| { [$m] })":                                   "nested too deep",
		"notice(3000000.reduce({}) |$m, $i| { { a => $m } })":                            "nested too deep",
		"notice(3000000.reduce(Integer) |$m, $i| { Array[$m] })":                         "nested too deep",
		"notice(100.reduce(Integer) |$m, $i| { Tuple[$m, $m] })":                         "too large",
		"notice(3000000.reduce(1) |$m, $i| { Deferred('f', [$m]) })":                     "nested too deep",
		"notice(3000000.reduce([1]) |$m, $i| { $m.reverse_each }.map |$x| { $x })":       "nested too deep",
		"notice(3000000.reduce([1]) |$m, $i| { [$m].reverse_each })":                     "nested too deep",
		"notice(3000000.reduce(Any) |$m, $i| { Object[{ attributes => { a => $m } }] })": "nested too deep",
		"notice(Hash([[20000.map |$i| { 'k' }, 1]], 'tree'))":                            "limit of 10000 keys",
		"lookup(20000.map |$i| { 'k' }.join('.'))":                                       "limit of 10000 segments",
		"2000.each |$i| { notify { \"${i}\": } } Notify <| |> -> Notify <| |>":           "pairs of resources",
	} {
		t.Run(fmt.Sprintf("%.40s", strings.TrimPrefix(code, doubled)), func(t *testing.T) {
			err := try(t, code, compiler.Options{}, compiler.Request{}).err
			holds(t, err, want)
			if err != nil && len(err.Error()) > 2000 {
				t.Errorf("the message is %d bytes long", len(err.Error()))
			}
		})
	}
}

// FuzzCompile holds that no code makes the evaluator panic. Functions that reach outside are left out.
func FuzzCompile(f *testing.F) {
	for _, seed := range []string{
		"class a($b = 1) inherits c { $d = [$b, { e => 2 }][1]['e'] << 1 } class c { @notify { ['f', 'g']: tag => h } } include a Notify <| tag == h |> { message +> 1 } -> Class['a']",
		"define d(Integer $a, $b = $a) { contain c } class c { } D { a => 1 } d { default: * => {}; 'x': } D['x'] { b => 2 } realize D['x']",
		"function f(Array[Integer, 1] *$a) >> Any { return($a[0, -1]) } [$x, $y] = [f(1), 'ab'[1]] notice($x ? { [1] => -1.5 % 2, default => *$y })",
		"type A = Object[{ attributes => { b => B } }] type B = Variant[A, Undef] notice(A(undef).b, inline_epp('<% |$c| %><%= $c %>', { c => /d/ in 'e' }))",
		"node /(w)/ { create_resources('@@notify', { $1 => {} }) Notify <<| title != 1 |>> notice(defined('$a::b'), Notify[$1]['message'], tagged(a)) }",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code string) {
		for _, outside := range []string{"generate", "file", "template", "epp", "call", "_data", "lookup", "hiera"} {
			if strings.Contains(strings.ReplaceAll(strings.ToLower(code), "inline_epp('<", ""), outside) {
				t.Skip()
			}
		}
		env, err := compiler.Open("", compiler.Options{Code: code})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		result, err := env.Compile(ctx, compiler.Request{Certname: "web1"})
		if _, diagnosed := errors.AsType[*diag.Error](err); err != nil && !diagnosed {
			t.Fatal(err)
		} else if err == nil && len(result.Catalog.JSON(false)) == 0 {
			t.Fatal("the catalog is empty")
		}
	})
}

// cpuTime is steadier than the clock on a busy machine.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkCompile shows that the cost grows with the number of resources and no faster,
// with a collector, a realize() and a defined() for each few of them.
func BenchmarkCompile(b *testing.B) {
	for _, resources := range []int{1000, 10_000} {
		env := open(b, fmt.Sprintf(`
define site(Integer $port) {
  unless defined(File["/srv/${title}"]) { file { "/srv/${title}": ensure => directory } }
  @file { "/etc/${title}.conf": content => "port ${port}\n", tag => "conf-${title}" }
  @user { "u${title}": }
  realize User["u${title}"]
  File <| tag == "conf-${title}" |> { mode => '0600' } ~> service { $title: require => File["/srv/${title}"] }
}
File <| ensure == directory |> { owner => 'root' }
Integer[1, %d].each |$i| { site { "s${i}": port => $i } }`, resources/5), compiler.Options{})
		b.Run(fmt.Sprint(resources), func(b *testing.B) {
			b.ReportAllocs()
			start := cpuTime(b)
			defer func() { b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N), "cpu-ns/op") }()
			for b.Loop() {
				if result, err := env.Compile(b.Context(), compiler.Request{}); err != nil || len(result.Catalog.Resources) != resources+3 {
					b.Fatal(err)
				}
			}
		})
	}
}

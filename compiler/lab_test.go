//go:build lab

package compiler_test

import (
	"path/filepath"
	"testing"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/puppet/pcore"
)

// BenchmarkWebRole makes the catalog of the example fleet's web role as a daemon does at each run, facts aside.
func BenchmarkWebRole(b *testing.B) {
	given, err := facts.Load(filepath.Join(labtest.Root(b), "test/conformance/facts/debian.json"))
	if err != nil {
		b.Fatal(err)
	}
	options := compiler.Options{Basemodulepath: []string{labtest.Modules(b)}, Cache: &compiler.Cache{}}
	req := compiler.Request{Certname: "web1.example.test", Record: true, SkipConfigVersion: true}
	var tick pcore.Integer
	run := func(b *testing.B, last *compiler.Result) *compiler.Result {
		env, err := compiler.Open(filepath.Join(labtest.Root(b), "test/fleet/control-repo"), options)
		if err != nil {
			b.Fatal(err)
		}
		tick++
		req.Facts = restless{given, tick}
		if last != nil {
			result, whyNot := env.Reuse(b.Context(), req, last)
			if result == nil {
				b.Fatal(whyNot)
			}
			return result
		}
		result, err := env.Compile(b.Context(), req)
		if err != nil {
			b.Fatal(err)
		}
		return result
	}
	measure := func(name string, last *compiler.Result) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			start := cpuTime(b)
			for b.Loop() {
				run(b, last)
			}
			b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N), "cpu-ns/op")
		})
	}
	first := run(b, nil)
	measure("compiled", nil)
	measure("skipped", first)
}

// restless gives another value each time for the facts that move on a quiet host.
type restless struct {
	compiler.Facts
	tick pcore.Integer
}

func (r restless) Fact(name string) (pcore.Value, bool, error) {
	if name == "load_averages" || name == "system_uptime" {
		return pcore.HashOf(pcore.String("seconds"), r.tick), true, nil
	}
	return r.Facts.Fact(name)
}

func (r restless) Names() []string { return append(r.Facts.Names(), "load_averages", "system_uptime") }

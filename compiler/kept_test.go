package compiler_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/puppet/settings"
)

const keepingFunction = `
-- modules/keep/lib/puppet/functions/keep.rb --
require 'fileutils'
Puppet::Functions.create_function(:keep) do
  def keep(name, fresh)
    file = File.expand_path(name, Puppet[:vardir])
    FileUtils.mkdir_p(File.dirname(file))
    File.write(file, fresh, perm: 0o644) unless File.exist?(file)
    File.stat(Puppet[:vardir])
    File.read(file)
  end
end
`

func TestWhatAFunctionWritesIsKeptAside(t *testing.T) {
	vardir, kept := filepath.Join(t.TempDir(), "cache"), filepath.Join(t.TempDir(), "kept")
	env := open(t, "notice(keep('app/password', $fresh))"+keepingFunction, compiler.Options{})
	var last *compiler.Result
	run := func(fresh, keepIn string) *outcome {
		o := &outcome{}
		req := compiler.Request{
			Facts:  inVardir{vardir: vardir, watchedFacts: &watchedFacts{values: hash(t, `{"fresh": "`+fresh+`"}`)}},
			KeepIn: keepIn, Record: true, Log: func(e diag.Entry) { o.logs = append(o.logs, e) },
		}
		if last != nil {
			o.Result, _ = env.Reuse(t.Context(), req, last)
		}
		if o.Result == nil {
			o.Result, o.err = env.Compile(t.Context(), req)
		}
		if o.err != nil {
			t.Fatal(o.err)
		}
		last = o.Result
		return o
	}
	same(t, run("preview", "").messages(diag.Notice), "preview")
	first := run("one", kept)
	same(t, first.messages(diag.Notice), "one")
	same(t, first.logs[0].Code, compiler.CodeKept)
	second := run("two", kept)
	same(t, second.messages(diag.Notice)+second.messages(diag.Warning), "one")

	info, err := os.Stat(filepath.Join(kept, "vardir/app/password"))
	if err != nil {
		t.Fatal(err)
	}
	same(t, info.Mode(), "-rw-------")
	if _, err := os.Stat(vardir); err == nil {
		t.Error("the vardir itself was written")
	}
}

func TestWhatAReleaseKeptOpens(t *testing.T) {
	labtest.EachOccasionalState(t, func(t *testing.T, stateDir string) {
		facts := inVardir{vardir: filepath.Join(t.TempDir(), "cache"), watchedFacts: &watchedFacts{values: hash(t, `{}`)}}
		request := compiler.Request{Facts: facts, KeepIn: filepath.Join(stateDir, "kept")}
		o := try(t, "notice(keep('app/password', 'fresh'))"+keepingFunction, compiler.Options{}, request)
		same(t, o.messages(diag.Notice), "one")
	})
}

func TestAFunctionChangesNoOtherFile(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "file")
	holds(t, try(t, "keep('"+outside+"', 'x')"+keepingFunction, compiler.Options{}, compiler.Request{}).err, "changing the file")
	if _, err := os.Stat(outside); err == nil {
		t.Error("it was written")
	}
}

type inVardir struct {
	*watchedFacts
	vardir string
}

func (f inVardir) Layout() settings.Layout { return settings.WithVardir(f.vardir) }

func TestACommandIsNotGivenAKeptFile(t *testing.T) {
	env := open(t, `notice(show())
-- modules/m/lib/puppet/functions/show.rb --
Puppet::Functions.create_function(:show) do
  def show
    File.write("#{__dir__}/value", 'x')
    system("cat #{__dir__}/value")
  end
end
`, compiler.Options{})
	_, err := env.Compile(t.Context(), compiler.Request{Facts: &watchedFacts{values: hash(t, `{}`)}})
	if err == nil || !strings.Contains(err.Error(), "kept in the state folder") {
		t.Errorf("got %v, want a refusal", err)
	}
}

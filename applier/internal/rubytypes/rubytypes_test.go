package rubytypes_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// These are the behaviours that are pullet's own. What must match Puppet is in test/conformance.

var declare = applytest.Declare

const (
	typeFile  = "puppet/type/note.rb"
	noteType  = `Puppet::Type.newtype(:note) { ensurable; newparam(:path, namevar: true); newproperty(:text) }`
	noteFiles = `def exists? = File.exist?(name)
		def create = self.text = resource[:text]
		def text = File.read(name)
		def text=(value); File.write(name, value); end`
)

// module gives the options of a run with one module, which has these files under lib.
func module(t testing.TB, files map[string]string) applier.Options {
	dir := t.TempDir()
	for name, text := range files {
		applytest.Write(t, filepath.Join(dir, "lib", name), text)
	}
	return applier.Options{Modules: []applier.Module{{Name: "kit", Dir: dir}}}
}

func provider(name, body string) string {
	return fmt.Sprintf("Puppet::Type.type(:note).provide(:%s) do\n%s\n%s\nend\n", name, noteFiles, body)
}

// notes is a module with the type note, whose one provider has some more code.
func notes(t testing.TB, body string) applier.Options {
	return module(t, map[string]string{typeFile: noteType, "puppet/provider/note/plain.rb": provider("plain", body)})
}

func TestATypeConvergesAndIsListed(t *testing.T) {
	dir := t.TempDir()
	options := notes(t, fmt.Sprintf("def self.instances = Dir.glob('%s/*').map { |path| new(name: path) }", dir))
	applytest.Twice(t, options, declare("note", dir+"/a", "text", "one"))
	listed, err := applier.List(t.Context(), "note", options)
	if err != nil || len(listed) != 1 {
		t.Fatalf("listing gives %v, %v", listed, err)
	}
	read, err := applier.Read(t.Context(), declare("note", dir+"/a"), options)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*catalog.Resource{listed[0], read} {
		if text, _ := r.Get("text"); r.Title != dir+"/a" || text != pcore.String("one") {
			t.Errorf("%s has %v", r.Ref, r.Params)
		}
	}
}

func TestTheWayOfEachTypeIsChosenAhead(t *testing.T) {
	plain := provider("plain", "")
	for _, c := range []struct {
		name   string
		files  map[string]string
		worker bool
		reason string
	}{
		{"plain Ruby", map[string]string{"puppet/provider/note/plain.rb": plain}, false, ""},
		{"a gem at the top", map[string]string{"puppet/provider/note/a.rb": "require 'zabbixapi'\n" + plain}, true, "cannot load such file -- zabbixapi"},
		{"a gem in a method", map[string]string{"puppet/provider/note/a.rb": provider("a", "def flush = require('zabbixapi')")}, true, "the library zabbixapi"},
		{"a gem behind a feature", map[string]string{
			"puppet/provider/note/a.rb": provider("a", "confine feature: :api"),
			"puppet/feature/api.rb":     "Puppet.features.add(:api, libs: ['zabbixapi'])",
		}, true, "needs the library zabbixapi"},
		{"a part of Puppet in a helper's helper", map[string]string{
			"puppet/provider/note/a.rb": "require_relative '../../../one'\n" + provider("a", ""),
			"one.rb":                    "require 'two'",
			"two.rb":                    "\ndef later = Puppet::SSL::Host",
		}, true, "two.rb, line: 2"},
		{"one provider of two", map[string]string{
			"puppet/provider/note/plain.rb": plain,
			"puppet/provider/note/b.rb":     provider("b", "def flush = Puppet::SSL::Host"),
		}, false, "provider b: the constant Puppet::SSL"},
		{"a parent that cannot load", map[string]string{
			"puppet/type/base.rb":       "Puppet::Type.newtype(:base) { newparam(:name) }",
			"puppet/provider/base/a.rb": "require 'zabbixapi'",
			"puppet/provider/note/a.rb": "Puppet::Type.type(:note).provide(:a, parent: Puppet::Type.type(:base).provider(:a))",
		}, true, "zabbixapi"},
	} {
		c.files[typeFile] = noteType
		route := applier.Routes(t.Context(), []string{"note"}, module(t, c.files))["note"]
		if route.Worker != c.worker || !strings.Contains(route.Reason, c.reason) || c.reason == "" && route.Reason != "" {
			t.Errorf("%s: got %+v", c.name, route)
		}
	}
}

func TestOnlyTheProvidersInUseDecide(t *testing.T) {
	options := module(t, map[string]string{
		typeFile:                          noteType,
		"puppet/provider/note/plain.rb":   provider("plain", ""),
		"puppet/provider/note/windows.rb": provider("windows", "confine kernel: :windows\ndef flush = Puppet::SSL::Host"),
	})
	options.Offline = true
	for _, c := range []struct {
		attributes []any
		forced     []string
		want       string
	}{{nil, nil, "[]"}, {[]any{"provider", "windows"}, nil, "[note]"}, {nil, []string{"note"}, "[note]"}} {
		options.WorkerTypes = c.forced
		transaction, err := applier.Prepare(applytest.Catalog(declare("note", "/a", c.attributes...)), options)
		if err != nil || fmt.Sprint(transaction.RubyTypes()) != c.want {
			t.Errorf("with %v and %v: %v", c.attributes, c.forced, err)
		}
	}
}

func TestOfflineJudgesValuesAndLeavesTheHostAlone(t *testing.T) {
	witness := filepath.Join(t.TempDir(), "witness")
	options := module(t, map[string]string{typeFile: fmt.Sprintf(`Puppet::Type.newtype(:note) do
		newparam(:name)
		newparam(:level) { newvalues(:low, :high) }
		newparam(:file) { validate { |path| fail 'missing' unless File.exist?(path) } }
		newparam(:command) { validate { |_| Puppet::Util::Execution.execute(['touch', '%[1]s']) } }
		newparam(:write) { validate { |_| File.write('%[1]s', '') } }
	end`, witness)})
	options.Offline = true
	for attribute, want := range map[string]string{"level": "Valid values are low, high", "file": "", "command": "", "write": ""} {
		_, err := applier.Prepare(applytest.Catalog(declare("note", "a", attribute, "/only/on/that/host")), options)
		if want == "" && err != nil || want != "" && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v", attribute, err)
		}
	}
	if _, err := os.Stat(witness); err == nil {
		t.Error("a check has changed this machine")
	}
}

func TestCodeThatHangsIsStoppedWithItsCommands(t *testing.T) {
	dir := t.TempDir()
	options := notes(t, fmt.Sprintf(`def create
			execute('sleep 600 & echo $! >%s/pid; wait') if name.end_with?('command')
			self.text = 'made'
		end`, dir))
	options.WorkerTimeout = 3 * time.Second
	r := applytest.Apply(t, options, declare("note", dir+"/command", "text", "a"), declare("note", dir+"/next", "text", "a"))
	r.Want(t, "failure Note["+dir+"/command]/ensure", "success Note["+dir+"/next]/ensure")
	text, _ := os.ReadFile(dir + "/pid")
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); syscall.Kill(pid, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); strings.Contains(string(stat), ") Z") {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("what the command started lives on")
		}
	}
}

func TestSecretsStayOutOfWhatAProviderSays(t *testing.T) {
	path := t.TempDir() + "/a"
	options := notes(t, `def create
			notice "reversed #{resource[:text].reverse}"
			execute(['sh', '-c', "echo #{resource[:text]}; false"])
		end`)
	r := applytest.Apply(t, options, declare("note", path, "text", pcore.NewSensitive(pcore.String("swordfish"))))
	if !strings.Contains(r.Log, "returned 1") || strings.Contains(r.Log, "swordfish") || strings.Contains(r.Log, "hsifdrows") {
		t.Error(r.Log)
	}
}

func TestReplaceFileLeavesTheOldContentAtAFailure(t *testing.T) {
	path := t.TempDir() + "/a"
	applytest.Write(t, path, "old")
	options := notes(t, `def text=(value)
			Puppet::Util.replace_file(name, 0o600) { |file| file.write(value); raise 'midway' if value == 'bad' }
		end`)
	for _, step := range [][2]string{{"bad", "old"}, {"new", "new"}} {
		applytest.Apply(t, options, declare("note", path, "text", step[0]))
		entries, _ := os.ReadDir(filepath.Dir(path))
		if got, _ := os.ReadFile(path); string(got) != step[1] || len(entries) != 1 {
			t.Errorf("after %s, the file holds %q among %v", step[0], got, entries)
		}
	}
}

type constant struct{ pcore.Value }

func (c constant) Resolve(context.Context, *pcore.Deferred) (pcore.Value, error) { return c.Value, nil }

func TestTheResourceAPIReadsOnceUntilSomethingChanges(t *testing.T) {
	dir := t.TempDir()
	options := module(t, map[string]string{
		"puppet/type/flag.rb": `Puppet::ResourceApi.register_type(name: 'flag', attributes: {
			ensure: { type: 'Enum[present, absent]', default: 'present' }, name: { type: 'String', behaviour: :namevar },
			size: { type: 'Integer', behaviour: :parameter, default: 0 } })`,
		"puppet/provider/flag/flag.rb": fmt.Sprintf(`class Puppet::Provider::Flag::Flag < Puppet::ResourceApi::SimpleProvider
			def get(context)
				context.notice('reading')
				Puppet::Util::Execution.execute(['ls', '%[1]s']).split.map { |name| { name: name, ensure: 'present' } }
			end
			def create(_, name, should) = File.write("%[1]s/#{name}", 'x' * should[:size])
		end`, dir),
	})
	options.Resolver = constant{pcore.Integer(2)}
	flags := []*catalog.Resource{declare("flag", "a"), declare("flag", "b"), declare("flag", "c", "size", &pcore.Deferred{Name: "f"})}
	for _, reads := range []int{3, 1} {
		if r := applytest.Apply(t, options, flags...); strings.Count(r.Log, "reading") != reads {
			t.Errorf("want %d reads:\n%s", reads, r.Log)
		}
	}
	if got, _ := os.ReadFile(dir + "/c"); string(got) != "xx" {
		t.Errorf("the Deferred size gave %q", got)
	}
}

func BenchmarkUnchangedRubyResources(b *testing.B) {
	dir, options := b.TempDir(), notes(b, "")
	var resources []*catalog.Resource
	for i := range 1000 {
		resources = append(resources, declare("note", fmt.Sprintf("%s/%d", dir, i), "text", "a"))
		applytest.Write(b, resources[i].Title, "a")
	}
	for b.Loop() {
		applytest.Apply(b, options, resources...).Want(b)
	}
}

func TestAProviderCanHaveAFactReadAgain(t *testing.T) {
	dir := t.TempDir()
	options := notes(t, `def flush
			before = Facter.fact(:made).value
			Facter.fact(:made).flush
			notice [before, Facter.value(:made), Facter.fact(:no_such_fact)].inspect
		end`)
	module := options.Modules[0].Dir
	applytest.Write(t, module+"/lib/facter/made.rb", fmt.Sprintf("Facter.add(:made) { setcode { Dir.children('%s').first } }", dir))
	set := facts.New(facts.Options{Modules: []string{module}})
	if _, has, err := set.Fact("made"); has || err != nil {
		t.Fatal("the fact has a value before the run", err)
	}
	options.Facter = set
	if r := applytest.Apply(t, options, declare("note", dir+"/a", "text", "a")); !strings.Contains(r.Log, `[nil, "a", nil]`) {
		t.Error(r.Log)
	}
}

package facts

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// fakeHost makes a Set for a host that has the given files, and whose modules are under /modules.
func fakeHost(t testing.TB, files []txtar.File, options Options) (*Set, *strings.Builder) {
	t.Helper()
	options.Root = t.TempDir()
	for _, f := range files {
		path, mode := filepath.Join(options.Root, f.Name), os.FileMode(0o644)
		if strings.HasSuffix(path, ".sh") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, f.Data, mode); err != nil {
			t.Fatal(err)
		}
	}
	log := &strings.Builder{}
	options.Modules, _ = filepath.Glob(options.Root + "/modules/*")
	options.Environ = []string{"PATH=" + os.Getenv("PATH"), "FACTER_from_env=environment"}
	options.Log = func(e diag.Entry) { fmt.Fprintln(log, e.Message) }
	s := New(options)
	at := func(prefix string) address { return address{netip.MustParsePrefix(prefix), 0x80} }
	s.host.uid = 0
	s.host.uname = func() uname { return uname{"Linux", "web1", "6.1.0-9-amd64", "x86_64"} }
	s.host.links = func() []link {
		return []link{
			{"lo", 1, 65536, "", []address{at("127.0.0.1/8")}},
			{"eth0", 2, 1500, "02:00:00:00:00:01", []address{at("192.0.2.10/24"), at("fe80::1/64"), at("2001:db8::10/64")}},
			{"eth0.7", 3, 1500, "02:00:00:00:00:01", []address{at("198.51.100.2/24")}},
		}
	}
	return s, log
}

func filesOf(text string) []txtar.File { return txtar.Parse([]byte(text)).Files }

// TestHosts reads archives of a host's files. Each line of the comment is a query with its
// value as JSON or "error: TEXT", or else "log TEXT".
func TestHosts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no test data")
	}
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, "testdata/"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			s, log := fakeHost(t, archive.Files, Options{})
			for line := range strings.Lines(string(archive.Comment)) {
				query, want, _ := strings.Cut(strings.TrimSpace(line), " ")
				if query == "log" {
					if !strings.Contains(log.String(), want) {
						t.Errorf("%q is not in the log:\n%s", want, log)
					}
					continue
				}
				v, _, err := s.Query(query)
				if text, failure := strings.CutPrefix(want, "error: "); failure {
					if err == nil || !strings.Contains(err.Error(), text) {
						t.Errorf("%s: got %v, %v, want an error with %q", query, v, err, text)
					}
				} else if got := string(pcore.JSON(v)); got != want || err != nil {
					t.Errorf("%s: %v\n got %s\nwant %s\n%s", query, err, got, want, log)
				}
			}
		})
	}
}

func TestLegacyFactsAreOptional(t *testing.T) {
	files := filesOf("-- modules/a/lib/facter/zone.rb --\nFacter.add(:network_zone) { setcode { 'dmz' } }\n")
	for _, legacy := range []bool{false, true} {
		s, _ := fakeHost(t, files, Options{Legacy: legacy, Certname: "node"})
		all, err := s.All()
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]bool{"hostname": legacy, "mtu_eth0": legacy, "network_zone": true, "kernel": true, "clientcert": true, "gce": false} {
			if _, got := all.Field(name); got != want {
				t.Errorf("with Legacy %v, %s is there: %v", legacy, name, got)
			}
		}
	}
}

func TestOnlyWhatIsReadRuns(t *testing.T) {
	s, log := fakeHost(t, filesOf(`
-- modules/a/lib/facter/a.rb --
Facter.warn('loaded a')
Facter.add(:a) { setcode { Facter.warn('ran a'); 1 } }
Facter.add(:b) { setcode { Facter.warn('ran b'); 2 } }
-- modules/a/lib/facter/c.rb --
Facter.warn('loaded c')
Facter.add(:c) { setcode { 3 } }
`), Options{})
	if names := s.Names(); !slices.Contains(names, "b") {
		t.Errorf("b is not among %v", names)
	}
	for _, name := range []string{"kernel", "nothing", "a", "a"} {
		if _, _, err := s.Fact(name); err != nil {
			t.Fatal(err)
		}
	}
	if got := log.String(); got != "loaded a\nran a\n" {
		t.Errorf("got %q", got)
	}
}

func TestIndexIsSound(t *testing.T) {
	for _, code := range []string{
		`Facter.add(:X) { setcode { 1 } }`, `Facter::add "x" do setcode { 1 } end`, "Facter.add(\n:x) { setcode { 1 } }",
		"Facter\n.add(:x) { setcode { 1 } }", `Facter.add(:"x") { setcode { 1 } }`, `Facter.add('' + 'x') { setcode { 1 } }`,
		`Facter.add("#{'x'}") { setcode { 1 } }`, `Facter.add('ax'[1]) { setcode { 1 } }`, `Facter.add(:w.succ) { setcode { 1 } }`,
		`f = Facter; f.add(:x) { setcode { 1 } }`, `Facter.send(:add, :x) { setcode { 1 } }`, `module Facter; add(:x) { setcode { 1 } }; end`,
		`::Facter.add(%q(x)) { setcode { 1 } }`, `name = :x; Facter.add(name) { setcode { 1 } }`, `Facter.add("\x78") { setcode { 1 } }`,
		`require_relative 'util/x'`, `load File.join(__dir__, 'util/x.rb')`, `Object.const_get(:Facter).add(:x) { setcode { 1 } }`,
	} {
		s, _ := fakeHost(t, filesOf("-- modules/a/lib/facter/f.rb --\nFacter.add(:decoy) { }\n"+code+
			"\n-- modules/a/lib/facter/util/x.rb --\nFacter.add(:x) { setcode { 1 } }\n"), Options{})
		if v, _, err := s.Fact("x"); v != pcore.Integer(1) {
			t.Errorf("%s: got %v, %v", code, v, err)
		}
	}
}

func TestLoad(t *testing.T) {
	for name, c := range map[string]struct{ text, certname, failure string }{
		"bare.json":    {"\ufeff" + `{"role": "web", "networking": {"fqdn": "A.example.test"}}`, "a.example.test", ""},
		"wrapped.json": {`{"name": "b", "values": {"role": "web"}}`, "b", ""},
		"cached.yaml":  {"--- !ruby/object:Puppet::Node::Facts\r\nname: c\r\nvalues:\r\n  role: web\r\ntimestamp: 2030-01-02 03:04:05 Z\r\n", "c", ""},
		"list.yaml":    {"- a", "", "expected a hash of facts, got Array"},
		"broken.json":  {"{\n\"a\": }", "", "line: 2"},
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := Load(path)
		if err != nil || c.failure != "" {
			if c.failure == "" || !strings.Contains(fmt.Sprint(err), c.failure) {
				t.Errorf("%s: got %v, want %q", name, err, c.failure)
			}
		} else if v, _, _ := s.Fact("role"); v != pcore.String("web") || s.Certname() != c.certname {
			t.Errorf("%s: got %v for %s", name, v, s.Certname())
		}
	}
}

// BenchmarkFirstFact is what every run pays for fact files that it does not use.
func BenchmarkFirstFact(b *testing.B) {
	var files []txtar.File
	for i := range 35 {
		code := fmt.Sprintf("Facter.add(:f%d) do\n%send\n", i, strings.Repeat("  setcode { Facter::Core::Execution.execute('true') }\n", 20))
		files = append(files, txtar.File{Name: fmt.Sprintf("modules/m%d/lib/facter/f%d.rb", i%15, i), Data: []byte(code)})
	}
	s, _ := fakeHost(b, files, Options{})
	for b.Loop() {
		if _, _, err := New(s.options).Fact("kernel"); err != nil {
			b.Fatal(err)
		}
	}
}

package check_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/preview/check"
	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/mask"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/secrets"
)

const password = "correct-horse"

// choice is the contents that one input may have. With the first of each, every host passes. "" stands for none.
// A name is a path below the test's folder, "$" and a variable, "setting" or "classifier".
type choice struct {
	name     string
	contents []string
}

func classes(name string, bodies ...string) choice {
	c := choice{name: "repo/modules/app/manifests/" + name + ".pp"}
	for _, body := range bodies {
		c.contents = append(c.contents, "class app::"+name+" { "+body+" }")
	}
	return c
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// choices has an input of each kind, each with a content that turns a pass into an error or a warning.
func choices(t *testing.T, top string) []choice {
	private, public, err := secrets.EyamlKeys()
	if err != nil {
		t.Fatal(err)
	}
	encrypted := func(plain string) string { return "password: " + must(secrets.EyamlEncrypt([]byte(plain), public)) }
	hierarchy := func(paths string) string {
		return `{ version: 5, hierarchy: [{ name: plain, paths: [` + paths + `] }, { name: secret, lookup_key: eyaml_lookup_key,
			path: secret.eyaml, options: { pkcs7_private_key: ` + top + `/key.pem } }] }`
	}
	function := func(body string) string {
		return "Puppet::Functions.create_function(:'app::size') do\n def size\n" + body + "\n end\n end"
	}
	rubyType := func(validation string) string {
		return "Puppet::Type.newtype(:gadget) do\n newparam(:name) { validate { |name| " + validation + " } }\n end"
	}
	const addresses = "Host <<| title != $trusted['certname'] |>> Sshkey <<| |>> "
	const app = "repo/modules/app/"
	return []choice{
		{"repo/manifests/site.pp", []string{`include "app::${trusted['hostname'][0, -2]}"`, "include app::web"}},
		{"repo/manifests/more.pp", []string{"", "if 'false' { }"}},
		{"repo/hiera.yaml", []string{hierarchy(`"%{trusted.hostname}.yaml", common.yaml`), hierarchy("common.yaml")}},
		{"repo/pullet.yaml", []string{"", "collect: { host: { from: ['web*'] } }", "collect: { 'app::member': { from: [web1.test] } }"}},
		{"repo/data/common.yaml", []string{"{ ip: 10.0.0.1, weight: 1 }", "{ ip: 10.0.0.1, weight: 1, wieght: 2 }"}},
		{"repo/data/web1.yaml", []string{"", "weight: 7", "weight: 2", "ip: nonsense", "alias: web2.test", "needs: 'Notify[db]'"}},
		{"repo/data/secret.eyaml", []string{encrypted(password), encrypted("mistaken")}},
		{"key.pem", []string{string(private), ""}},
		{app + "files/motd", []string{"hello", ""}},
		{app + "files/part.json", []string{`{"a": 1}`, `{"a": `}},
		{"repo/mounted/banner", []string{"hello", ""}},
		{app + "templates/db.epp", []string{"fine", "<%= $unknown %>"}},
		{app + "templates/db.erb", []string{"fine", "<%= raise 'no' %>"}},
		{app + "types/weight.pp", []string{"type App::Weight = Integer[0, 5]", "type App::Weight = Integer[2]"}},
		{app + "lib/puppet/functions/app/size.rb", []string{function("ENV.fetch('APP_SIZE')"), function("raise 'no'")}},
		{app + "lib/puppet/type/gadget.rb", []string{
			rubyType("raise 'unfit' if Facter.value(:fit) == 'no' || File.exist?('" + top + "/veto')"), rubyType("raise 'never'"),
		}},
		{"repo/modules/concat/lib/puppet/type/concat_file.rb", []string{"# format"}},
		{"repo/modules/concat/lib/puppet/type/concat_fragment.rb", []string{"# source target"}},
		{"veto", []string{"", "yes"}},
		{"outside", []string{"fine", "bad", ""}},
		{"$APP_SIZE", []string{"small", "huge"}},
		{"setting", []string{"error", "warning"}},
		{"facts/web1.test.json", []string{`{"rack": "a", "uptime": 1}`, `{"rack": "a", "uptime": 2}`, `{"rack": "none"}`}},
		{"facts/web2.test.json", []string{`{"rack": "a"}`}},
		{"facts/web3.test.json", []string{`{"rack": "b"}`, ""}},
		{"facts/lb1.test.json", []string{`{"rack": "a"}`}},
		{"facts/db1.test.json", []string{`{"rack": "a", "fit": "yes"}`, `{"rack": "a", "fit": "no"}`}},
		{"facts/query1.test.json", []string{`{"rack": "a"}`}},
		{"classifier", []string{"", "class", "parameter"}},
		classes("own", `if $facts['rack'] == 'none' or getvar('mood') { fail('unfit') }
			@@sshkey { $trusted['certname']: type => 'ssh-rsa', key => 'AAAA' }
			@@host { $trusted['certname']:
				ip => lookup(ip), alias => lookup(alias, undef, undef, undef), require => lookup(needs, undef, undef, undef) }`),
		{app + "manifests/member.pp", []string{
			"define app::member(App::Weight $weight) { notify { $title: } }",
			"define app::member($weight) { if defined(Host['web2.test']) { fail('seen') } }",
		}},
		classes("web",
			"include app::own @@app::member { $trusted['hostname']: weight => lookup(weight) } "+addresses+
				"file { '/etc/motd': source => 'puppet:///modules/app/motd'; '/etc/banner': source => 'puppet:///extra/banner' }",
			"include app::own host { 'db1.test': ip => '10.9.9.9' } "+addresses,
			"include app::own sshkey { 'mine': name => 'db1.test', type => 'rsa', key => 'AAAA' } "+addresses,
			"include app::own Host { require => Notify['missing'] } "+addresses,
			"include app::own notify { 'after': require => Host['web3.test'] } "+addresses),
		classes("lb", "App::Member <<| |>> "+addresses, "App::Member <<| |>> $twice = { a => 1, a => 2 }"),
		classes("query", "if puppetdb_query('inventory[certname] {}').length == 5 { fail('too few') }"),
		classes("db", `include app::own gadget { 'g': } notify { [epp('app/db.epp'), "erb ${template('app/db.erb')}"]: }
			if lookup(password) =~ /mistaken|placeholder/ or app::size() == 'huge' or file('`+top+`/outside') == 'bad' { fail('unfit') }
			concat_file { '/etc/db.json': format => json }
			concat_fragment { 'part': target => '/etc/db.json', source => 'puppet:///modules/app/part.json' } `+addresses),
	}
}

// scene is a repo with its surroundings, and a memory of its checks.
type scene struct {
	t       *testing.T
	top     string
	choices []choice
	now     map[string]string
}

func newScene(t *testing.T) *scene {
	s := &scene{t: t, top: t.TempDir(), now: map[string]string{}}
	s.choices = choices(t, s.top)
	for _, c := range s.choices {
		s.set(c.name, c.contents[0])
	}
	return s
}

func (s *scene) set(name, content string) {
	s.now[name] = content
	if variable, ok := strings.CutPrefix(name, "$"); ok {
		s.t.Setenv(variable, content)
		return
	}
	path := filepath.Join(s.top, name)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil && content == "" {
		err = os.RemoveAll(path)
	} else if err == nil {
		err = os.WriteFile(path, []byte(content), 0o644)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// check gives the report as JSON, less its count of skipped hosts.
func (s *scene) check(repo string, all bool) (report string, skipped int) {
	w := fleet.NewWorkspace(fleet.Options{Mask: &mask.Set{}, CompileAll: all, Config: &config.Config{
		Environment: "production", StrictVariables: true, Strict: s.now["setting"], Mounts: map[string]string{"extra": "mounted"},
	}})
	defer w.Close()
	tree := must(w.OpenDir(s.t.Context(), filepath.Join(s.top, repo)))
	roster := must(w.Roster(s.t.Context(), fleet.Selection{FactsDir: filepath.Join(s.top, "facts")}, tree))
	switch first := roster.Hosts()[0]; s.now["classifier"] {
	case "class":
		first.Node.Classes = []compiler.Class{{Name: "missing"}}
	case "parameter":
		first.Node.Parameters = pcore.HashOf(pcore.String("mood"), pcore.String("bad"))
	}
	var memory *fleet.Memory
	if !all {
		memory = must(tree.OpenMemory(filepath.Join(s.top, "memory")))
	}
	r := must(check.Run(s.t.Context(), tree, roster, memory))
	skipped, r.Skipped = r.Skipped, 0
	return string(must(json.MarshalIndent(r, "", " "))), skipped
}

// agree holds a check that may skip against one that compiles every host in full.
func (s *scene) agree(after string) (report string, skipped int) {
	s.t.Helper()
	want, _ := s.check("repo", true)
	got, skipped := s.check("repo", false)
	if got != want {
		s.t.Fatalf("after a change of %s, with skipping:\n%s\nWithout:\n%s", after, got, want)
	}
	return want, skipped
}

func TestAChangeOfAnyInputIsSeen(t *testing.T) {
	s := newScene(t)
	sound, skipped := s.agree("everything")
	if skipped != 0 || !strings.Contains(sound, `"passed": 6`) {
		t.Fatalf("the first check skips %d hosts, and gives %s", skipped, sound)
	}
	for _, c := range s.choices {
		matters := len(c.contents) == 1
		for _, content := range c.contents[1:] {
			s.set(c.name, content)
			report, _ := s.agree(c.name)
			matters = matters || report != sound
			s.set(c.name, c.contents[0])
			s.check("repo", false)
		}
		// These two matter only together with another change.
		if !matters && c.name != "setting" && c.name != "repo/hiera.yaml" {
			t.Errorf("no change of %s shows in the report, so nothing is tested of it", c.name)
		}
	}
}

func TestSkippingHostsChangesNoCheck(t *testing.T) {
	const rounds = 80
	s, random := newScene(t), rand.New(rand.NewPCG(5, 6))
	changed := map[string]string{} // to the first content
	var skips, failures int
	for range rounds {
		c := s.choices[random.IntN(len(s.choices))]
		s.set(c.name, c.contents[random.IntN(len(c.contents))])
		changed[c.name] = c.contents[0]
		if len(changed) > 3 { // with more, hardly a host would pass
			name := slices.Sorted(maps.Keys(changed))[random.IntN(len(changed))]
			s.set(name, changed[name])
			delete(changed, name)
		}
		report, skipped := s.agree(strings.Join(slices.Sorted(maps.Keys(changed)), ", "))
		skips += skipped
		failures += min(1, strings.Count(report, `"severity": "error"`))
	}
	if skips < rounds || failures < rounds/5 {
		t.Errorf("too little is tested: %d hosts were skipped, and %d checks failed", skips, failures)
	}
}

func TestOnlyTheHostsThatAChangeReachesAreCompiled(t *testing.T) {
	s := newScene(t)
	s.check("repo", false)
	for _, step := range []struct {
		name, content string
		skipped       int
	}{
		{"facts/web1.test.json", `{"rack": "a", "uptime": 2}`, 6}, // nothing reads that fact
		{"repo/data/web1.yaml", "weight: 2", 4},                   // web1, and lb1 which collects it
		{"repo/modules/app/templates/db.epp", "other", 5},
		{"repo/modules/app/templates/db.epp", "<%= Timestamp() %>", 5},
		{"nothing", "", 5}, // db1 now reads the clock
	} {
		s.set(step.name, step.content)
		if _, skipped := s.check("repo", false); skipped != step.skipped {
			t.Errorf("after a change of %s, %d hosts are skipped, not %d", step.name, skipped, step.skipped)
		}
	}
	if err := os.CopyFS(filepath.Join(s.top, "elsewhere"), os.DirFS(filepath.Join(s.top, "repo"))); err != nil {
		t.Fatal(err)
	}
	if _, skipped := s.check("elsewhere", false); skipped != 5 {
		t.Errorf("in another checkout, %d hosts are skipped", skipped)
	}
}

func TestMemoryHoldsNoSecretAndBelievesNoForgery(t *testing.T) {
	s := newScene(t)
	// The secret becomes the name of a key that web hosts look up.
	s.set("repo/modules/app/manifests/web.pp", "class app::web { lookup(lookup(password), undef, undef, 1) }")
	s.check("repo", false)
	files := must(filepath.Glob(filepath.Join(s.top, "memory", "*.gz")))
	if len(files) != 3 {
		t.Fatalf("got the files %v, not one for each host but the web's", files)
	}
	for _, path := range files {
		text := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path)))))))
		if bytes.Contains(text, []byte(password)) || must(os.Stat(path)).Mode().Perm() != 0o600 {
			t.Errorf("%s is not private, or holds the password: %s", path, text)
		}
		var forged bytes.Buffer
		packer := gzip.NewWriter(&forged)
		must(packer.Write(bytes.ReplaceAll(text, []byte(`"App::`), []byte(`"Odd::`))))
		if err := packer.Close(); err != nil {
			t.Fatal(err)
		}
		s.set(must(filepath.Rel(s.top, path)), forged.String())
	}
	s.set(must(filepath.Rel(s.top, files[0])), "no gzip")
	if _, skipped := s.agree("the memory"); skipped != 0 {
		t.Errorf("%d hosts are skipped on the word of damaged files", skipped)
	}
}

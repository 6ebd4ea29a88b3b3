package plan_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/preview/plan"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/mask"
)

// variants gives the contents that each file of a small fleet's repo may have. "" stands for none.
func variants() map[string][]string {
	const addresses = "Host <<| title != $trusted['certname'] |>>"
	class := func(name string, bodies ...string) (files []string) {
		for _, body := range bodies {
			files = append(files, "class app::"+name+" { "+body+" }")
		}
		return files
	}
	return map[string][]string{
		"manifests/site.pp":            {`include "app::${trusted['hostname'][0, -2]}"`},
		"hiera.yaml":                   {`{ version: 5, hierarchy: [{ name: all, paths: ["%{trusted.hostname}.yaml", common.yaml] }] }`},
		"pullet.yaml":                  {"", "", "", "collect: { host: { from: ['web*'] } }"},
		"data/common.yaml":             {"{ ip: 10.0.0.1, weight: 1 }", "{ ip: 10.0.0.1, weight: 2 }"},
		"data/web1.yaml":               {"", "weight: 7", "ip: 10.0.0.7", "alias: web2.test", "needs: 'Notify[db]'", "ip: nonsense"},
		"data/db1.yaml":                {"", "ip: 10.0.0.9", "weight: 9"},
		"modules/app/files/motd":       {"one", "two", "three"},
		"modules/app/templates/db.epp": {"one", "two"},
		"modules/app/manifests/own.pp": class("own", `@@host { $trusted['certname']:
			ip => lookup(ip), alias => lookup(alias, undef, undef, undef), require => lookup(needs, undef, undef, undef) }`),
		"modules/app/manifests/member.pp": {
			"define app::member($weight) { notify { $title: message => $weight } }",
			"define app::member($weight) { notify { $title: message => $weight * 2 } }",
			"define app::member($weight) { notify { $title: message => [$weight, defined(Host['web2.test'])] } }",
		},
		"modules/app/manifests/late.pp": {
			"define app::late { if defined(Host['db1.test']) { notify { 'late': message => epp('app/db.epp') } } }",
		},
		"modules/app/manifests/web.pp": class("web",
			"include app::own @@app::member { $trusted['hostname']: weight => lookup(weight) } "+addresses,
			"include app::own file { '/etc/motd': source => 'puppet:///modules/app/motd' } "+addresses,
			"include app::own file { '/etc/motd': source => \"${module_directory('app')}/files/motd\" } "+addresses,
			"include app::own @@app::member { $trusted['hostname']: weight => length(file('app/motd')) } "+addresses,
			"include app::own app::late { 'x': } "+addresses,
			"include app::own host { 'db1.test': ip => '10.9.9.9' } "+addresses,
			"include app::own "+addresses+" { comment => lookup(weight) }",
			"include app::own Host { require => Notify['missing'] } "+addresses),
		"modules/app/manifests/lb.pp": class("lb",
			"App::Member <<| |>> "+addresses, "App::Member <<| |>>", addresses,
			"App::Member <<| |>> Host <<| title == 'web2.test' |>>",
			"App::Member <<| |>> app::all { 'x': }",
			"App::Member <<| |>> app::all { 'x': noop => true }",
			"App::Member <<| |>> host { 'web2.test': ip => '10.9.9.9' } "+addresses,
			"App::Member <<| |>> notify { 'after': require => Host['web3.test'] } "+addresses,
			"App::Member <<| |>> notify { 'loop': require => Class['app::lb'], before => Class['app::lb'] } "+addresses),
		"modules/app/manifests/all.pp": {"define app::all { " + addresses + " }"},
		"modules/app/manifests/db.pp": class("db",
			"include app::own notify { 'db': message => epp('app/db.epp') }", "include app::own notify { 'db': } "+addresses, "fail('broken')"),
	}
}

func writeTree(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && text != "" {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// memoryIn gives nil for no folder.
func memoryIn(t testing.TB, base *fleet.Tree, dir string) *fleet.Memory {
	if dir == "" {
		return nil
	}
	memory, err := base.OpenMemory(dir)
	if err != nil {
		t.Fatal(err)
	}
	return memory
}

func planJSON(t *testing.T, base, head string, compileAll bool, passes string) (text string, visits int) {
	var hosts []*fleet.Host
	for _, name := range strings.Fields("web1 web2 web3 lb1 db1") {
		hosts = append(hosts, &fleet.Host{Name: name + ".test", Facts: facts.Fixed(nil)})
	}
	w := fleet.NewWorkspace(fleet.Options{
		Config: &config.Config{Environment: "production", StrictVariables: true}, Mask: &mask.Set{}, CompileAll: compileAll,
		Progress: func(string, int, int, string) { visits++ },
	})
	defer w.Close()
	before, err1 := w.OpenDir(t.Context(), base)
	after, err2 := w.OpenDir(t.Context(), head)
	if err1 != nil || err2 != nil {
		t.Fatal(err1, err2)
	}
	p, err := plan.Make(t.Context(), before, after, fleet.Roster{Fleets: [][]*fleet.Host{hosts}}, memoryIn(t, before, passes))
	if err != nil {
		t.Fatal(err)
	}
	data, err := json.MarshalIndent(p, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(data), visits
}

func TestSkippingHostsChangesNoPlan(t *testing.T) {
	const rounds = 150
	random, choices := rand.New(rand.NewPCG(3, 4)), variants()
	names := slices.Sorted(maps.Keys(choices))
	change := func(files map[string]string) string {
		name := names[random.IntN(len(names))]
		files[name] = choices[name][random.IntN(len(choices[name]))]
		return name
	}
	passes := t.TempDir()
	var spared, changing, failing int
	for round := range rounds {
		files := map[string]string{}
		for name, contents := range choices {
			files[name] = contents[0]
		}
		for range random.IntN(12) {
			change(files)
		}
		base, sameBase := writeTree(t, files), writeTree(t, files)
		changed := fmt.Sprint(change(files), " and ", change(files))
		head := writeTree(t, files)

		want, allVisits := planJSON(t, base, head, true, "")
		var visits int
		// The passes are first those of other rounds' bases, and then those of this one, in another checkout.
		for _, how := range []struct{ base, passes string }{{base, ""}, {base, passes}, {sameBase, passes}} {
			var got string
			if got, visits = planJSON(t, how.base, head, false, how.passes); got != want {
				t.Fatalf("round %d changes %s to give %q. With skipping, and passes in %q:\n%s\nWithout:\n%s", round, changed, files, how.passes, got, want)
			}
		}
		spared += allVisits - visits
		changing += min(1, strings.Count(want, `"action"`))
		failing += min(1, strings.Count(want, `"severity": "error"`))
	}
	if spared < rounds || changing < rounds/5 || failing < rounds/20 {
		t.Errorf("too little is tested: %d visits were spared, %d plans had changes and %d errors", spared, changing, failing)
	}
}

func TestAHostThatIsRecalledIsNotCompiled(t *testing.T) {
	files := map[string]string{}
	for name, contents := range variants() {
		files[name] = contents[0]
	}
	files["modules/app/manifests/web.pp"] = "class app::web { file { '/etc/motd': source => 'puppet:///modules/app/motd' } }"
	base, passes := writeTree(t, files), t.TempDir()
	planJSON(t, base, base, false, passes)
	// Only a compile is remembered, so a host that is recalled leaves its file as it is.
	kept, _ := filepath.Glob(passes + "/plan*")
	long := time.Now().Add(-time.Hour).Truncate(time.Second)
	for _, file := range kept {
		if err := os.Chtimes(file, long, long); err != nil {
			t.Fatal(err)
		}
	}
	files["modules/app/files/motd"] = "two"
	text, _ := planJSON(t, base, writeTree(t, files), false, passes)
	if len(kept) != 5 || !strings.Contains(text, `"changed": 3`) {
		t.Errorf("%d hosts are remembered, and the plan is\n%s", len(kept), text)
	}
	for _, file := range kept {
		if info, err := os.Stat(file); err != nil || !info.ModTime().Equal(long) {
			t.Errorf("%s was written again (%v)", file, err)
		}
	}
}

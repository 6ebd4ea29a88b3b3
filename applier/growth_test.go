package applier_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	"pgregory.net/rapid"

	"example.com/pullet/applier"
	"example.com/pullet/applier/internal/applytest"
	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// workload makes the resources for the i-th item of a large catalog.
type workload func(dir string, i int) []*catalog.Resource

func list(resources ...*catalog.Resource) []*catalog.Resource { return resources }

// workloads are the shapes of catalog in which each resource could cost as much as all the others.
func workloads() map[string]workload {
	name := func(prefix string, i int) string { return fmt.Sprint(prefix, i) }
	return map[string]workload{
		"hosts and keys in turn": func(dir string, i int) []*catalog.Resource {
			return list(
				declare("host", name("h", i), "ip", "192.0.2.1", "target", dir+"/hosts"),
				declare("sshkey", name("h", i), "type", "ssh-ed25519", "key", "AAAA", "target", dir+"/known_hosts"))
		},
		"file_line": func(dir string, i int) []*catalog.Resource {
			return list(declare("file_line", name("", i), "path", dir+"/shared", "line", name("key", i)+"=1", "match", name("^key", i)+"="))
		},
		"ini_setting": func(dir string, i int) []*catalog.Resource {
			return list(declare("ini_setting", name("", i), "path", dir+"/shared", "section", name("s", i%3), "setting", name("key", i), "value", "1"))
		},
		"Sensitive files": func(dir string, i int) []*catalog.Resource {
			return list(declare("file", name(dir+"/", i), "content", pcore.NewSensitive(pcore.String(name("secret-", i)))))
		},
		"Deferred secrets": func(dir string, i int) []*catalog.Resource {
			return list(declare("file", name(dir+"/", i), "content", deferred("id", pcore.NewSensitive(pcore.String(name("secret-", i))))))
		},
		"concat files": func(dir string, i int) []*catalog.Resource {
			return list(
				declare("concat_file", name(dir+"/", i), "tag", name("t", i)),
				declare("concat_fragment", name("", i), "tag", name("t", i), "content", "x"))
		},
		"failures with dependents": func(dir string, i int) []*catalog.Resource {
			resources := list(
				declare("file", name(dir+"/missing/", i), "content", "x", "before", "Anchor[between]"),
				declare("notify", name("", i), "require", "Anchor[between]"))
			if i == 0 {
				resources = append(resources, declare("anchor", "between"))
			}
			return resources
		},
		"refreshes that pile up": func(dir string, i int) []*catalog.Resource {
			resources := list(
				declare("notify", name("", i), "before", "Anchor[between]", "notify", name("Anchor[", i)+"]"),
				declare("anchor", name("", i), "require", "Anchor[between]"))
			if i == 0 {
				resources = append(resources, declare("anchor", "between"))
			}
			return resources
		},
	}
}

// converge applies a workload to an empty folder, and then once more.
func (w workload) converge(t testing.TB, size int) {
	dir := t.TempDir()
	applytest.Write(t, dir+"/shared", "")
	var resources []*catalog.Resource
	for i := range size {
		resources = append(resources, w(dir, i)...)
	}
	for range 2 {
		applytest.Apply(t, applier.Options{StateDir: dir + "/state", Journal: dir + "/state/owed.json", Resolver: resolver(nil)}, resources...)
	}
}

// Allocations stand in for time, which a test cannot rely on.
func TestWorkGrowsInStepWithTheCatalog(t *testing.T) {
	allocations := func(w workload, size int) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		w.converge(t, size)
		runtime.ReadMemStats(&after)
		return float64(after.Mallocs - before.Mallocs)
	}
	for name, w := range workloads() {
		small, large := allocations(w, 70), allocations(w, 280)
		if large > 5*small {
			t.Errorf("%s: four times the resources take %.1f times the allocations", name, large/small)
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	for name, w := range workloads() {
		for _, size := range []int{1000, 10000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					w.converge(b, size)
				}
			})
		}
	}
}

// manyEdits are enough to have the later ones written together.
func manyEdits(path string) (resources []*catalog.Resource) {
	for i := range 20 {
		resources = append(resources, declare("file_line", fmt.Sprint(i), "path", path, "line", fmt.Sprint("line", i)))
	}
	return resources
}

func TestEditsThatAreWrittenTogetherGiveTheSameFile(t *testing.T) {
	together, apart := t.TempDir(), t.TempDir()
	for _, dir := range []string{together, apart} {
		if err := os.Symlink("conf", dir+"/link"); err != nil {
			t.Fatal(err)
		}
	}
	edit := rapid.Custom(func(t *rapid.T) []any {
		key := rapid.SampledFrom([]string{"a", "b", "ab"}).Draw(t, "key")
		value := rapid.SampledFrom([]string{"1", "2"}).Draw(t, "value")
		ensure := rapid.SampledFrom([]string{"present", "present", "absent"}).Draw(t, "ensure")
		if rapid.Bool().Draw(t, "ini") {
			section := rapid.SampledFrom([]string{"", "s", "t"}).Draw(t, "section")
			return []any{"ini_setting", "ensure", ensure, "section", section, "setting", key, "value", value}
		}
		return []any{"file_line", "ensure", ensure, "line", key + " = " + value, "match", "^" + key + " =", "multiple", true}
	})
	const examples = 10 // each takes some forty synced writes
	for seed := range examples {
		edits := rapid.SliceOfN(edit, 8, 8).Example(seed)
		resourcesIn := func(dir string) []*catalog.Resource {
			applytest.Write(t, dir+"/conf", "")
			resources := manyEdits(dir + "/conf")
			for i, e := range edits {
				path := dir + []string{"/conf", "/conf", "/link"}[(i+seed)%3]
				resources = append(resources, declare(e[0].(string), fmt.Sprint("edit", i), append([]any{"path", path}, e[1:]...)...))
			}
			return resources
		}
		applytest.Apply(t, applier.Options{}, resourcesIn(together)...)
		for _, r := range resourcesIn(apart) {
			applytest.Apply(t, applier.Options{}, r)
		}
		want, err := os.ReadFile(apart + "/conf")
		if err != nil {
			t.Fatal(err)
		}
		applytest.Holds(t, together+"/conf", string(want))
	}
}

func TestACommandFindsEveryEarlierEdit(t *testing.T) {
	path := t.TempDir() + "/conf"
	applytest.Write(t, path, "")
	resources := append(manyEdits(path), declare("exec", "/bin/grep -qx line19 "+path))
	if r := applytest.Apply(t, applier.Options{}, resources...); r.ExitCode != 2 || r.Counts.Changed != 21 {
		t.Errorf("log:\n%s", r.Log)
	}
}

func TestALongJournalSurvivesAKill(t *testing.T) {
	dir := t.TempDir()
	const size = 70
	var resources []*catalog.Resource
	for i := range size {
		resources = append(resources,
			declare("file", fmt.Sprint(dir, "/", i), "content", "", "before", "Exec[snapshot]", "notify", fmt.Sprintf("Anchor[%d]", i)),
			declare("anchor", fmt.Sprint(i), "require", "Exec[snapshot]"))
	}
	// The copy is what a kill at that moment would leave.
	resources = append(resources, declare("exec", "snapshot", "command", "/bin/cp -r "+dir+"/state "+dir+"/killed", "creates", dir+"/killed"))
	for _, state := range []string{"state", "killed"} {
		r := applytest.Apply(t, applier.Options{Journal: dir + "/" + state + "/owed.json"}, resources...)
		left, _ := os.ReadDir(dir + "/" + state)
		if r.Counts.Refreshed != size || len(r.Owed) > 0 || len(left) != 1 {
			t.Errorf("from %s, %d were refreshed, %d are owed, and the folder has %v", state, r.Counts.Refreshed, len(r.Owed), left)
		}
	}
}

func TestAStoredLongJournalOpens(t *testing.T) {
	labtest.EachOccasionalState(t, func(t *testing.T, stateDir string) {
		const size = 70 // of which the list has the first 63, and its amendments the rest
		var resources []*catalog.Resource
		for i := range size {
			resources = append(resources, declare("anchor", fmt.Sprint(i)))
		}
		r := applytest.Apply(t, applier.Options{Journal: stateDir + "/refreshes.json"}, resources...)
		if r.Counts.Refreshed != size {
			t.Errorf("%d were refreshed", r.Counts.Refreshed)
		}
	})
}

//go:build lab && trial

package conformance

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/applier"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/puppet/catalog"
)

var moreModules = flag.String("more-modules", "", "a `folder` of modules besides those that Debian packages")

// debianModules unpacks Debian's puppet-module-* packages, once, and gives each module's folder by its name.
func debianModules(t *testing.T) map[string]string {
	top := filepath.Join(os.TempDir(), "pullet-debian-modules")
	fetch := exec.Command("sh", "-ec", `[ -d "$0" ] && exit; mkdir -p "$0.new"; cd "$0.new"
		apt-get download $(apt-cache pkgnames puppet-module-); for deb in *.deb; do dpkg -x "$deb" .; done; mv "$0.new" "$0"`, top)
	if output, err := fetch.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	dirs, err := filepath.Glob(filepath.Join(top, "usr/share/puppet/modules.available/*"))
	check(t, err)
	modules := map[string]string{}
	for _, dir := range dirs {
		name := strings.TrimPrefix(filepath.Base(dir), "puppet-module-")
		if _, withoutAuthor, ok := strings.Cut(name, "-"); ok {
			name = withoutAuthor
		}
		modules[strings.ReplaceAll(name, "-", "_")] = dir
	}
	return modules
}

func otherModules(t *testing.T) map[string]string {
	modules := map[string]string{}
	if *moreModules != "" {
		entries, err := os.ReadDir(*moreModules)
		check(t, err)
		for _, entry := range entries {
			modules[entry.Name()] = filepath.Join(*moreModules, entry.Name())
		}
	}
	return modules
}

// addModules gives a case the modules that it names, each from the first set that has it.
func (c *testCase) addModules(t *testing.T, sets ...map[string]string) {
	for name := range strings.FieldsFuncSeq(c.options["modules"], func(r rune) bool { return r == ',' }) {
		i := slices.IndexFunc(sets, func(set map[string]string) bool { return set[name] != "" })
		if i < 0 {
			t.Fatalf("there is no module %s", name)
		}
		module := os.DirFS(sets[i][name])
		check(t, fs.WalkDir(module, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || strings.HasPrefix(path, "spec/") || strings.HasPrefix(path, ".git/") {
				return err
			}
			text, err := fs.ReadFile(module, path)
			c.files[filepath.Join("modules", name, path)] = string(text)
			return err
		}))
	}
}

func TestModulesApplyAsUnderPuppet(t *testing.T) {
	binary, debian, others := labtest.Binary(t), debianModules(t), otherModules(t)
	for _, suite := range suites(t, "modules/*.apply") {
		for _, c := range readCases(t, suite) {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				if filepath.Base(suite) != "more.apply" {
					c.addModules(t, debian)
				} else if first, _, _ := strings.Cut(c.options["modules"], ","); others[first] == "" {
					t.Skipf("-more-modules lacks %s", first)
				} else {
					c.addModules(t, others, debian)
				}
				want := runScript(t, c, "")
				t.Log(strings.Join(want.Output, "\n"))
				c.judge(t, want, runScript(t, c, binary))
			})
		}
	}
}

func TestTheWorkerGivesTheSameOutcomes(t *testing.T) {
	binary := labtest.Binary(t)
	for _, suite := range suites(t, "apply/provider*.apply") {
		for _, c := range readCases(t, suite) {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				c.options["ruby"] = ""
				c.judge(t, wantedOutput(t, suite, c), runScript(t, c, binary))
			})
		}
	}
}

func TestNearlyAllTypesRunInProcess(t *testing.T) {
	host, err := facts.Load("facts/debian.json")
	check(t, err)
	var all []applier.Module
	for _, set := range []map[string]string{otherModules(t), debianModules(t)} {
		for name, dir := range set {
			all = append(all, applier.Module{Name: name, Dir: dir})
		}
	}
	var types, whole int
	for _, m := range all {
		files, err := filepath.Glob(filepath.Join(m.Dir, "lib/puppet/type/*.rb"))
		check(t, err)
		var names []string
		for _, file := range files {
			if name := strings.TrimSuffix(filepath.Base(file), ".rb"); catalog.Native(name) == nil {
				names = append(names, name)
			}
		}
		// A module comes first on its own path, as two may have a type of one name.
		path := []applier.Module{m}
		for _, other := range all {
			if other.Name != m.Name {
				path = append(path, other)
			}
		}
		for name, route := range applier.Routes(t.Context(), names, applier.Options{Modules: path, Facter: host}) {
			types++
			if route.Reason == "" {
				whole++
			} else {
				t.Logf("%s of %s: %s", name, m.Name, route.Reason)
			}
		}
	}
	t.Logf("%d of %d types load with all their providers", whole, types)
	if types < 200 || whole*100 < types*95 {
		t.Error("that is less than 95%")
	}
}

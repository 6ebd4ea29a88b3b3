package spec

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// factsSource answers on_supported_os. It is safe for concurrent use.
type factsSource struct {
	mu      sync.Mutex
	files   []*factsFile // nil until it is first asked
	madeUp  bool
	answers map[string]*pcore.Hash
	missing map[string]bool
}

// factsFile is one host's facts in FacterDB.
type factsFile struct {
	path    string
	shipped bool // it is named after its system, in a folder named after Facter's version
	facts   *pcore.Hash
}

// system is what a suite asks for. An empty release is any.
type system struct{ name, release, hardware string }

// factsOf is Native.facts_of(supported_os, hardware models, Facter's version).
func (w *worker) factsOf(c *ruby.Call) ruby.Value {
	var wanted []system
	supported, _ := rubybridge.FromRuby(c.Interp, c.Args[0]).(pcore.Array)
	for _, entry := range supported {
		described, _ := entry.(*pcore.Hash)
		releases := texts(field(described, "operatingsystemrelease"))
		if releases == nil {
			releases = []string{""}
		}
		for _, release := range releases {
			for _, hardware := range texts(rubybridge.FromRuby(c.Interp, c.Args[1])) {
				wanted = append(wanted, system{pcore.ToString(field(described, "operatingsystem")), release, hardware})
			}
		}
	}
	return rubybridge.ToRuby(c.Interp, w.facts.find(wanted, c.Text(2)))
}

// field follows keys into nested hashes.
func field(h *pcore.Hash, keys ...string) pcore.Value {
	v := pcore.Value(h)
	for _, key := range keys {
		inner, _ := v.(*pcore.Hash)
		v, _ = inner.Field(key)
	}
	return v
}

// find gives facts by the name of their system, in the order of FacterDB's files, on which the ids of examples depend.
func (s *factsSource) find(wanted []system, version string) *pcore.Hash {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.answers == nil {
		s.files, s.answers, s.missing = listFacterDB(), map[string]*pcore.Hash{}, map[string]bool{}
		s.madeUp = s.files == nil
	}
	key := fmt.Sprint(wanted, version)
	if s.answers[key] != nil {
		return s.answers[key]
	}

	var found []*factsFile
	for _, one := range wanted {
		files := s.newestFor(one, version)
		if s.madeUp {
			files = makeUp(one)
		}
		if files == nil {
			s.missing[strings.TrimSpace(one.name+" "+one.release)] = true
		}
		found = append(found, files...)
	}
	slices.SortStableFunc(found, func(a, b *factsFile) int { return slices.Index(s.files, a) - slices.Index(s.files, b) })
	answer := pcore.NewHash(len(found))
	for _, file := range found {
		all := file.facts.Clone()
		for name, value := range map[string]string{"puppetversion": settings.PuppetVersion, "rubyversion": "3.3.0", "rubysitedir": "/usr/local/lib/site_ruby"} {
			all.Set(pcore.String(name), pcore.String(value))
		}
		answer.Set(pcore.String(file.label()), all)
	}
	s.answers[key] = answer
	return answer
}

func (s *factsSource) leftOut() []string { return slices.Sorted(maps.Keys(s.missing)) }

// newestFor gives the files of a system that the newest Facter up to a version wrote.
func (s *factsSource) newestFor(wanted system, version string) (newest []*factsFile) {
	stem := strings.ToLower(wanted.name)
	// The newest come first, so that the files of older versions need not be read.
	candidates := slices.DeleteFunc(slices.Clone(s.files), func(f *factsFile) bool {
		return f.shipped && !strings.HasPrefix(filepath.Base(f.path), stem[:min(len(stem), 3)]) || f.version() > versionNumber(version)
	})
	slices.SortStableFunc(candidates, func(a, b *factsFile) int { return b.version() - a.version() })
	// The helpers that go with a FacterDB old enough to have Facter 3 find a host by its legacy facts alone.
	byLegacyFacts := slices.ContainsFunc(s.files, func(f *factsFile) bool { return f.shipped && f.version() < versionNumber("4.0") })
	for _, f := range candidates {
		if newest != nil && f.version() < newest[0].version() {
			break
		}
		hidden := byLegacyFacts && f.fact("operatingsystem") == ""
		if f.isOf(wanted) && !hidden {
			newest = append(newest, f)
		}
	}
	return newest
}

// versionNumber orders versions by their first two parts.
func versionNumber(version string) int {
	parts := strings.Split(version+".0", ".")
	major, _ := strconv.Atoi(parts[0])
	minor, _ := strconv.Atoi(parts[1])
	return major*1000 + minor
}

func (f *factsFile) version() int {
	if f.shipped {
		return versionNumber(filepath.Base(filepath.Dir(f.path)))
	}
	return versionNumber(f.fact("facterversion"))
}

// fact gives a structured fact, or else the legacy one that newer files lack.
func (f *factsFile) fact(legacy string, structured ...string) string {
	if f.facts == nil {
		text, _ := os.ReadFile(f.path)
		parsed, _ := pcore.ParseJSON(text) // a file that cannot be read is of no system
		hash, _ := parsed.(*pcore.Hash)
		f.facts = hash.Clone()
	}
	text := pcore.ToString(field(f.facts, legacy))
	if structured != nil {
		text = cmp.Or(text, pcore.ToString(field(f.facts, structured...)))
	}
	return text
}

func (f *factsFile) name() string { return f.fact("operatingsystem", "os", "name") }
func (f *factsFile) release() string {
	return f.fact("operatingsystemrelease", "os", "release", "full")
}
func (f *factsFile) hardware() string { return f.fact("hardwaremodel", "os", "hardware") }

func (f *factsFile) isOf(wanted system) bool {
	name, release := strings.ToLower(wanted.name), strings.TrimPrefix(wanted.release, "Server ")
	// These have only one kind of hardware in FacterDB, each under a name of its own.
	anyHardware := strings.Contains(name, "bsd") || name == "aix"
	hardware := wanted.hardware
	if name == "solaris" && release != "" {
		hardware = "i86pc"
	}
	if !strings.EqualFold(f.name(), name) || f.hardware() != hardware && (!anyHardware || release == "") {
		return false
	}
	switch {
	case release == "":
		return true
	case name == "windows", name == "amazon" && release == "2":
		return f.release() == release
	case name == "aix":
		return strings.HasPrefix(f.release(), strings.ReplaceAll(release, ".", ""))
	}
	first, _, _ := strings.Cut(release, " ")
	return strings.HasPrefix(f.release(), first)
}

// label is the key that on_supported_os gives a system, such as debian-12-x86_64.
func (f *factsFile) label() string {
	parts := strings.Split(f.release(), ".")
	major := cmp.Or(f.fact("operatingsystemmajrelease", "os", "release", "major"), parts[0])
	if f.name() == "Ubuntu" || f.name() == "OpenBSD" {
		major = strings.Join(parts[:min(len(parts), 2)], ".")
	}
	return strings.ToLower(f.name()) + "-" + major + "-" + f.hardware()
}

// listFacterDB finds the files of Debian's package or of the gem, then those that FACTERDB_SEARCH_PATHS adds.
func listFacterDB() (files []*factsFile) {
	folders := filepath.SplitList(os.Getenv("FACTERDB_SEARCH_PATHS"))
	if gem := newestGem(); gem != "" && os.Getenv("FACTERDB_SKIP_DEFAULTDB") == "" {
		folders = slices.Insert(folders, 0, gem)
	}
	isShipped := regexp.MustCompile(`/facts/\d+\.\d+/[^/]+-[^/]+\.facts$`)
	for _, folder := range folders {
		// A folder that is missing or unreadable has none.
		_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, _ error) error {
			if path := filepath.Join(folder, name); strings.HasSuffix(name, ".facts") {
				files = append(files, &factsFile{path: path, shipped: isShipped.MatchString(path)})
			}
			return nil
		})
	}
	return files
}

func newestGem() string {
	home, _ := os.UserHomeDir()
	gemHomes := append(filepath.SplitList(os.Getenv("GEM_PATH")), os.Getenv("GEM_HOME"),
		"/usr/share/rubygems-integration/all", "/var/lib/gems/*", "/usr/local/share/gems", "/usr/share/gems", "/usr/local/lib/ruby/gems/*",
		home+"/.gem/ruby/*", home+"/.local/share/gem/ruby/*", home+"/.pdk/cache/ruby/*", "/opt/puppetlabs/pdk/share/cache/ruby/*", "vendor/bundle/ruby/*")
	newest, newestVersion := "", -1
	for _, gemHome := range gemHomes {
		found, _ := filepath.Glob(filepath.Join(gemHome, "gems/facterdb-*/facts")) // a bad pattern finds none
		for _, folder := range found {
			version := versionNumber(strings.TrimPrefix(filepath.Base(filepath.Dir(folder)), "facterdb-"))
			if version > newestVersion {
				newest, newestVersion = folder, version
			}
		}
	}
	return newest
}

package gitsync

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// archive makes a .tar.gz of names and contents in turn. A content of "-> x" is a symlink.
func archive(files ...string) []byte {
	var b bytes.Buffer
	zipped := gzip.NewWriter(&b)
	w := tar.NewWriter(zipped)
	for i := 0; i < len(files); i += 2 {
		if target, ok := strings.CutPrefix(files[i+1], "-> "); ok {
			_ = w.WriteHeader(&tar.Header{Name: files[i], Typeflag: tar.TypeSymlink, Linkname: target})
			continue
		}
		_ = w.WriteHeader(&tar.Header{Name: files[i], Mode: 0o644, Size: int64(len(files[i+1]))})
		_, _ = w.Write([]byte(files[i+1]))
	}
	_, _ = w.Close(), zipped.Close()
	return b.Bytes()
}

// testForge serves any release of acme's modules under /api, and a corrupt one as 6.6.6.
type testForge struct {
	latest    atomic.Value
	downloads atomic.Int32
	token     atomic.Value
}

func (g *testForge) release(slug string) []byte {
	name, version := slug[:strings.LastIndex(slug, "-")], slug[strings.LastIndex(slug, "-")+1:]
	return archive(slug+"/metadata.json", fmt.Sprintf(`{"name":%q,"version":%q}`, name, version), slug+"/version", version,
		slug+"/spec/fixtures/metadata.json", "{}", slug+"/link", "-> version")
}

func (g *testForge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.token.Store(r.Header.Get("Authorization"))
	kind, slug, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/api/v3/"), "/")
	w.Header().Set("Content-Type", "application/json")
	switch {
	case !strings.HasPrefix(slug, "acme-"):
		http.NotFound(w, r)
	case kind == "modules":
		_, _ = fmt.Fprintf(w, `{"slug":%q,"current_release":{"version":%q},"deprecated_at":null}`, slug, g.latest.Load())
	case kind == "releases":
		_, _ = fmt.Fprintf(w, `{"slug":%q,"file_uri":"/v3/files/%[1]s.tar.gz","file_sha256":"%x"}`, slug, sha256.Sum256(g.release(slug)))
	default:
		g.downloads.Add(1)
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = w.Write(g.release(strings.ReplaceAll(strings.TrimSuffix(slug, ".tar.gz"), "6.6.6", "0.0.0")))
	}
}

func (f *fixture) forge() *testForge {
	g := &testForge{}
	g.latest.Store("1.0.0")
	server := httptest.NewServer(g)
	f.Cleanup(server.Close)
	f.options.Forge.URL = server.URL + "/api"
	return g
}

func TestForgeModules(t *testing.T) {
	f := newFixture(t)
	forge := f.forge()
	f.options.Forge.TokenFile = f.file(strings.Repeat("ab", 32))
	var progress []int
	f.options.Progress = func(done, total int, _ string) { progress = append(progress, done, total) }
	f.control.Commit("Puppetfile", `forge 'https://ignored.invalid'
		mod 'acme/exact', '0.9.0'
		mod 'acme-latest', :latest
		mod 'acme/any'`)
	snapshot := f.deploy("production", "modules/exact/version", "0.9.0", "modules/latest/version", "1.0.0", "modules/any/version", "1.0.0")
	f.absent(snapshot, "modules/exact/spec")
	f.absent(snapshot, "modules/exact/link")
	f.logged("link is not a plain file")
	if got := fmt.Sprint(progress, forge.token.Load()); got != "[1 3 2 3 3 3]Bearer "+strings.Repeat("ab", 32) {
		t.Errorf("progress and token: %s", got)
	}

	forge.latest.Store("2.0.0")
	f.control.Commit("a", "1")
	f.deploy("production", "modules/latest/version", "2.0.0", "modules/any/version", "1.0.0")
	f.control.Git("checkout", "-b", "other")
	f.control.Commit("Puppetfile", "mod 'acme/exact', type: 'forge', version: '0.9.0', exclude_spec: false")
	f.deploy("other", "modules/exact/spec/fixtures/metadata.json", "{}")
	if n, cached := forge.downloads.Load(), f.glob("modules/*"); n != 4 || len(cached) != 1 {
		t.Errorf("%d downloads, and %d modules are still cached", n, len(cached))
	}

	f.control.Commit("Puppetfile", "\nmod 'acme/exact', '6.6.6'")
	if text := f.refuses("other", "has the checksum"); !strings.Contains(text, "(file: Puppetfile, line: 2)") {
		t.Error(text)
	}
	f.control.Commit("Puppetfile", "mod 'nobody/exact', '1.0.0'")
	f.refuses("other", "nobody-exact-1.0.0 is not on the Forge")
}

func TestGitModules(t *testing.T) {
	f := newFixture(t)
	module := f.repo("module")
	old := module.Commit("f", "old", "spec/x", "x")
	module.Commit("f", "tagged")
	module.Git("tag", "-a", "-m", "Release", "v1")
	module.Commit("f", "tip")
	module.Git("branch", "v1")
	module.Git("branch", "main")
	f.control.Git("checkout", "-b", "try/it")
	f.control.Commit("modules/mine/f", "mine", "Puppetfile", fmt.Sprintf(`url = '%s/module'
		mod 'tag', git: url, branch: 'v1'
		mod 'full', :git => url, :commit => '%s'
		mod 'short', type: 'git', source: url, version: '%.7[2]s'
		mod 'follows', git: url, branch: 'production'
		mod 'control', git: url, branch: :control_branch, default_branch: 'main'
		mod 'quoted', git: url, branch: ':control_branch', default_branch: 'main'
		mod 'placed', git: url, tag: 'v1', install_path: 'ext'
		mod 'mine', local: true
		moduledir 'more'
		%%w[a b].each { |name| mod name, git: url, ref: 'main', colour: 'blue' }`, f.url, old))
	first := f.deploy("try_it", "modules/tag/f", "tagged", "modules/full/f", "old", "modules/short/f", "old", "modules/follows/f", "tip",
		"modules/control/f", "tip", "ext/placed/spec/x", "x", "modules/mine/f", "mine", "more/a/f", "tip", "more/b/f", "tip")
	f.absent(first, "modules/full/spec")
	f.logged("unknown option 'colour'")
	f.logged("in quotes names no ref")

	moved := f.moved
	moved(false)
	if again := f.deploy("try_it"); again.ID != first.ID {
		t.Errorf("snapshot %s became %s with no change", first.ID, again.ID)
	}
	module.Commit("f", "moved")
	moved(true)
	f.deploy("try_it", "modules/follows/f", "moved", "modules/control/f", "tip")
	module.Git("checkout", "-b", "try/it")
	module.Commit("f", "own branch")
	moved(true)
	snapshot := f.deploy("try_it", "modules/control/f", "own branch", "modules/quoted/f", "tip")
	moved(false)

	// The cache shares its files with the snapshot, so it is spoilt too.
	f.check(os.WriteFile(filepath.Join(snapshot.Dir, "modules/tag/f"), []byte("edited by hand"), 0o644))
	f.deploy("try_it", "modules/tag/f", "tagged")

	f.control.Commit("Puppetfile", fmt.Sprintf("mod 'm', git: '%s/module', tag: 'v9'", f.url))
	f.refuses("try_it", "has no branch, tag or commit 'v9'")
	f.control.Commit("Puppetfile", fmt.Sprintf("mod 'm', git: '%s/module'", f.url))
	f.refuses("try_it", "git.default_ref")
	f.options.Git.DefaultRef = "main"
	f.deploy("try_it", "modules/m/f", "tip")
}

func TestTarballModules(t *testing.T) {
	f := newFixture(t)
	good := archive("top/f", "packed", "top/link", "-> f")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(good) }))
	defer server.Close()
	line := func(source, sum string) string {
		return fmt.Sprintf("mod 'm', type: 'tarball', source: '%s', version: '%s'", source, sum)
	}
	f.control.Commit("Puppetfile", line(server.URL, fmt.Sprintf("%x", sha256.Sum256(good))))
	f.deploy("production", "modules/m/top/link", "packed")

	outside := t.TempDir()
	var bomb bytes.Buffer
	zipped := gzip.NewWriter(&bomb)
	f.check(tar.NewWriter(zipped).WriteHeader(&tar.Header{Name: "huge", Size: 1 << 40}))
	f.check(zipped.Close())
	for phrase, text := range map[string]string{
		"has the checksum":   line(server.URL, strings.Repeat("0", 64)),
		"not a .tar.gz":      line(f.file("plain text"), ""),
		"lies outside":       line(f.file(string(archive("../escaped", "x"))), ""),
		"outside the":        line(f.file(string(archive(outside+"/escaped", "x"))), ""),
		`unpack "door/`:      line(f.file(string(archive("door", "-> "+outside, "door/escaped", "x"))), ""),
		"expands to more th": line(f.file(bomb.String()), ""),
	} {
		f.control.Commit("Puppetfile", text)
		f.refuses("production", phrase)
	}
	f.check(os.Symlink(outside, filepath.Join(f.control.Dir, "modules")))
	f.control.Commit("Puppetfile", line(server.URL, ""))
	f.refuses("production", "escapes")
	if left, _ := os.ReadDir(outside); len(left) > 0 {
		t.Errorf("%v was written outside", left)
	}
}

func TestASpecThatIsALinkLosesItsTarget(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for name, target := range map[string]string{"inside": "tests/unit", "outside": "../inside"} {
		module := f.repo(name)
		f.check(os.Symlink(target, filepath.Join(module.Dir, "spec")))
		module.Commit("tests/unit/a", "a", "tests/b", "b")
	}
	f.control.Commit("Puppetfile", fmt.Sprintf("%%w[inside outside].each { |name| mod name, git: '%s/' + name, ref: 'HEAD' }", f.url))
	snapshot := f.deploy("production", "modules/inside/tests/b", "b", "modules/outside/tests/unit/a", "a")
	f.absent(snapshot, "modules/inside/tests/unit")
}

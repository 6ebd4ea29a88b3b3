package gitsync

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/sys/atomicfile"
)

// describe gives each file's mode and content, less git's and r10k's own.
func (f *fixture) describe(dir string) map[string]string {
	found := map[string]string{}
	f.check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == deployFile {
			return err
		}
		if name == ".git" {
			return fs.SkipDir
		}
		info, _ := entry.Info()
		content, _ := os.ReadFile(filepath.Join(dir, name))
		found[name] = fmt.Sprintf("%v %q", info.Mode()&(fs.ModeType|0o100), content)
		return nil
	}))
	return found
}

// Each commit builds on the last snapshot, so this also shows that no file is shared which should have changed.
func TestACheckoutHasGitsBytes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.options.Repo = f.control.Dir
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	rules := func() (text string) {
		for range 1 + random.IntN(5) {
			text += pick("*", "*", "*.bat", "a.bat", "/a.bat", "sub/*", "sub/**", "**/b.txt", "sub/**/c*", "sub", "sub/", "[ab].*", "[!a]*", "?.txt",
				"*.[[:alpha:]]at", `"x y.txt"`, `\a.bat`, "*.BAT", "deep/c.ps1", "!a.bat", "# *", "[attr]dos", "{a,b}.*")
			for range 1 + random.IntN(2) {
				text += " " + pick("eol=crlf", "eol=crlf", "eol=crlf", "text", "text=auto", "-text", "!text", "eol=lf", "!eol", "binary", "crlf", "-crlf",
					"ident", "-ident", "dos", "filter=lfs", "export-ignore", "working-tree-encoding=UTF-16LE-BOM", "working-tree-encoding=cp1252", "working-tree-encoding=latin9", "working-tree-encoding=IBM037", "b@d")
			}
			text += pick("\n", "\r\n")
		}
		return text
	}
	var blobs []string
	for _, content := range []string{
		"a\nb\n", "a\r\nb\n", "a\rb\n", "no end", "", "nul\x00\n", "\x01\n", "dos\n\x1a", "é $Id$\n", "$Id: 0123 $ $Id$\n", "$Id: cvs.c,v 1.1 $\n$Id",
	} {
		blobs = append(blobs, f.control.Pipe(content, "hash-object", "-w", "--stdin"))
	}
	files := []string{"a.bat", "b.txt", "x y.txt", "sub/a.bat", "sub/b.txt", "sub/deep/c.ps1", "other/a.bat", "other/sub/b.txt"}
	for round := range 25 {
		var index strings.Builder
		for _, name := range files {
			if round == 0 || random.IntN(3) == 0 {
				fmt.Fprintf(&index, "%s %s\t%s\n", pick("100644", "100644", "100755"), pick(blobs...), name)
			}
		}
		rulesFile := pick(".gitattributes", ".gitattributes", "sub/.gitattributes")
		fmt.Fprintf(&index, "100644 %s\t%s\n", f.control.Pipe(rules(), "hash-object", "-w", "--stdin"), rulesFile)
		f.control.Pipe(index.String(), "update-index", "--index-info")
		f.control.Git("update-ref", "HEAD", f.control.Git("commit-tree", "-m", "Change", f.control.Git("write-tree")))

		byGit := filepath.Join(t.TempDir(), "clone")
		f.control.Git("clone", "-q", "--shared", ".", byGit)
		got, want := f.describe(f.deploy("production").Dir), f.describe(byGit)
		if !maps.Equal(got, want) {
			t.Fatalf("round %d:\n got %v\nwant %v", round, got, want)
		}
	}
}

func TestEncodingsOfSeveralBytesAreGits(t *testing.T) {
	if _, err := exec.LookPath("iconv"); err != nil {
		t.Skip(err)
	}
	f := newFixture(t)
	f.options.Repo = f.control.Dir
	add := func(name, content string) {
		f.control.Git("update-index", "--add", "--cacheinfo", "100644,"+f.control.Pipe(content, "hash-object", "-w", "--stdin")+","+name)
	}
	var rules strings.Builder
	for _, encoding := range []string{"SHIFT-JIS", "CP932", "EUC-JP", "ISO-2022-JP", "GBK", "GB18030", "BIG5", "EUC-KR", "TIS-620", "NONE"} {
		fmt.Fprintf(&rules, "%s eol=crlf working-tree-encoding=%[1]s\n", encoding)
		add(encoding, "中文\n")
	}
	add(".gitattributes", rules.String())
	f.control.Git("update-ref", "HEAD", f.control.Git("commit-tree", "-m", "Change", f.control.Git("write-tree")))
	byGit := filepath.Join(t.TempDir(), "clone")
	f.control.Git("clone", "-q", ".", byGit)
	if got, want := f.describe(f.deploy("production").Dir), f.describe(byGit); !maps.Equal(got, want) {
		t.Errorf("\n got %v\nwant %v", got, want)
	}

	t.Setenv("PATH", "")
	f.options.Dir, f.last = t.TempDir(), ""
	f.deploy("production", "GBK", "中文\r\n")
	f.logged("GBK takes the iconv program")
}

func (f *fixture) stat(snapshot *Snapshot, name string) fs.FileInfo {
	f.Helper()
	info, err := os.Stat(filepath.Join(snapshot.Dir, name))
	f.check(err)
	return info
}

func TestACommitWritesOnlyWhatItChanges(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	module := f.repo("module")
	module.Commit("kept", "kept", "f", "the module's")
	line := fmt.Sprintf("mod 'm', git: '%s/module', branch: 'production'", f.url)
	f.control.Commit("dir/kept", "kept", "dir/a", "1", "modules/m/f", "the repo's", "Puppetfile", line,
		"large.iso", "version https://git-lfs.github.com/spec/v1\n")
	first := f.deploy("production")
	module.Commit("f", "moved")
	f.control.Commit("dir/a", "2")
	f.log.Reset()
	second, err := f.source().Deploy(t.Context(), Revision{"production", f.control.Git("rev-parse", "HEAD")}, first.ID)
	f.check(err)
	for _, name := range []string{"dir/kept", "modules/m/kept"} {
		if !os.SameFile(f.stat(first, name), f.stat(second, name)) {
			t.Errorf("%s was written again", name)
		}
	}
	f.holds(first, "dir/a", "1", "modules/m/f", "the module's")
	f.holds(second, "dir/a", "2", "modules/m/f", "moved")
	f.logged("large.iso is a Git LFS pointer")

	// Neither a module that covered the repo's file nor an edit by hand is passed on.
	f.last = second.ID
	f.control.Commit("Puppetfile", "")
	third := f.deploy("production", "modules/m/f", "the repo's")
	f.check(os.WriteFile(filepath.Join(third.Dir, "dir/kept"), []byte("edited"), 0o644))
	f.control.Commit("dir/a", "3")
	f.deploy("production", "dir/kept", "kept")
}

// Whatever happened to an old snapshot and in git, what is made of it must equal what a new host writes.
func TestARecycledSnapshotEqualsAFreshOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.options.Repo = f.control.Dir
	module := f.repo("module")
	pinned := module.Commit("f", "the module's")
	blob := func(text string) string { return f.control.Pipe(text, "hash-object", "-w", "--stdin") }
	line := "mod 'm', git: '../module', ref: 'HEAD'"
	choices := map[string][]string{
		"Puppetfile":       {"100644 " + blob(line), "100644 " + blob(line+", install_path: 'dir/ext'")},
		".gitattributes":   {"100644 " + blob("dir/** eol=crlf")},
		".gitmodules":      {"100644 " + blob("[submodule \"s\"]\npath = dir/sub\nurl = ../module")},
		"dir/sub":          {"160000 " + pinned},
		"dir":              {"100644 " + blob("a file now")},
		"dir/deep":         {"120000 " + blob("..")},
		deployFile:         {"100644 " + blob("{}")},
		"dir/deep/pointer": {"100644 " + blob("version https://git-lfs.github.com/spec/v1\n")},
	}
	for _, name := range []string{"a", "dir/a", "dir/deep/a", "modules/m/f", "modules/own/f"} {
		choices[name] = []string{"100644 " + blob("1\n"), "100755 " + blob("1\n"), "100644 " + blob("2\n")}
	}
	names := slices.Sorted(maps.Keys(choices))
	random := rand.New(rand.NewPCG(3, 4))
	source := f.source()
	var kept []string
	recycled := 0
	for round := range 30 {
		for range 3 {
			name := names[random.IntN(len(names))]
			entry := "0 " + pinned // removes it
			if random.IntN(4) > 0 && (name != "dir" || round%5 == 0) {
				entry = choices[name][random.IntN(len(choices[name]))]
			}
			f.control.Pipe(entry+"\t"+name+"\n", "update-index", "--index-info")
		}
		commit := f.control.Git("commit-tree", "-m", fmt.Sprint(round), f.control.Git("write-tree"))
		revision := Revision{"production", commit}
		other, err := Open(Options{Repo: f.options.Repo, Dir: t.TempDir(), Git: f.options.Git})
		f.check(err)
		fresh, err := other.Deploy(t.Context(), revision)
		if err != nil { // such as a module's folder that is a file
			continue
		}
		recycled += len(f.glob("spare"))
		snapshot, err := source.Deploy(t.Context(), revision)
		f.check(err)
		got, want := f.describe(snapshot.Dir), f.describe(fresh.Dir)
		if !maps.Equal(got, want) || !slices.Equal(snapshot.record.Warnings, fresh.record.Warnings) {
			t.Fatalf("round %d:\n got %v %q\nwant %v %q", round, got, snapshot.record.Warnings, want, fresh.record.Warnings)
		}
		for _, id := range kept {
			_, err := source.Snapshot(id) // none that is in use was touched
			f.check(err)
		}
		snapshot.record.Entries = worthSparing
		f.check(atomicfile.WriteJSON(filepath.Join(snapshot.record.dir, recordFile), snapshot.record))
		kept = append(kept[max(len(kept)-1, 0):], snapshot.ID)
		source.Prune(true, kept...)
		if round%7 == 0 && f.glob("spare") != nil {
			f.check(os.WriteFile(source.path(spareDir, contentDir, "dropped in"), nil, 0o644))
		}
	}
	if recycled < 15 {
		t.Errorf("only %d snapshots were recycled", recycled)
	}
}

func BenchmarkOneLineCommitIn50000Files(b *testing.B) {
	repo := gittest.New(b, b.TempDir())
	commit := func(files int, text string) Revision {
		var stream strings.Builder
		stream.WriteString("commit refs/heads/production\ncommitter Test <test@example.test> 0 +0000\ndata 0\n")
		if files == 1 {
			stream.WriteString("from refs/heads/production^0\n")
		}
		for i := range files {
			content := fmt.Sprintln(i, text)
			fmt.Fprintf(&stream, "M 644 inline d%d/f%d\ndata %d\n%s\n", i/100, i, len(content), content)
		}
		repo.Pipe(stream.String(), "fast-import", "--quiet")
		return Revision{"production", repo.Git("rev-parse", "production")}
	}
	source, err := Open(Options{Repo: repo.Dir, Dir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	deploy := func(revision Revision, last string) string {
		snapshot, err := source.Deploy(b.Context(), revision, last)
		if err != nil {
			b.Fatal(err)
		}
		source.Prune(true, snapshot.ID)
		return snapshot.ID
	}
	last := deploy(commit(50_000, strings.Repeat("x", 2000)), "")
	for b.Loop() {
		last = deploy(commit(1, last), last)
	}
}

func TestDeadSubmodules(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	link := func(path, commit string) {
		f.control.Git("update-index", "--add", "--cacheinfo", "160000,"+commit+","+path)
		f.control.Git("commit", "-m", "Link")
	}
	away := gittest.New(t, t.TempDir())
	pinned := away.Commit("f", "back")
	f.control.Commit(".gitmodules", "[submodule \"any name\"]\n\tpath = site/away\n\turl = ../away\n")
	link("site/away", pinned)
	link("stray", strings.Repeat("7", 40))
	snapshot := f.deploy("production")
	f.logged("submodule site/away is left empty")
	f.logged("submodule stray is left empty")
	if !f.stat(snapshot, "stray").IsDir() {
		t.Error("there is no empty folder")
	}

	f.check(os.Symlink(away.Dir, filepath.Join(f.root, "away")))
	f.deploy("production", "site/away/f", "back")
	link("site/away", strings.Repeat("8", 40))
	f.refuses("production", "submodule site/away")
	f.options.Git.SkipSubmodules = true
	f.absent(f.deploy("production"), "site/away/f")
}

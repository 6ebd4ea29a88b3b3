package gitsync

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/pullet/internal/gittest"
)

func TestHistoryIsRewritten(t *testing.T) {
	transports := map[string]func(*fixture) string{
		"http":      func(f *fixture) string { return f.options.Repo },
		"git":       func(f *fixture) string { return gittest.Daemon(f, f.root) + "/control" },
		"ssh":       func(f *fixture) string { return f.sshServer() + f.control.Dir },
		"work tree": func(f *fixture) string { return f.control.Dir },
		"file URL":  func(f *fixture) string { return "file://" + f.control.Dir + "/.git" },
	}
	for name, address := range transports {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.options.Repo = address(f)
			f.refuses("production", "no branches yet")
			first := f.control.Commit("a", "1")
			f.deploy("production", "a", "1")
			f.control.Commit("a", "2")
			f.deploy("production", "a", "2")

			f.control.Git("reset", "--hard", first)
			f.deploy("production", "a", "1")
			f.control.Commit("a", "3")
			f.control.Git("reflog", "expire", "--expire=now", "--all")
			f.control.Git("gc", "--prune=now")
			f.deploy("production", "a", "3")

			f.control.Git("branch", "feat/y")
			if got := f.deploy("feat_y").Revision; got.Branch != "feat/y" || got.Environment() != "feat_y" {
				t.Errorf("got %+v in %s", got, got.Environment())
			}
			f.control.Git("branch", "-D", "feat/y")
			f.control.Git("checkout", "-b", "feat")
			f.control.Commit("a", "4")
			f.refuses("feat/y", "no branch 'feat/y'")
			f.deploy("feat", "a", "4")

			f.options.Dir = t.TempDir()
			if full, err := f.source().Commit(t.Context(), first[:8]); full != first {
				t.Errorf("a short hash gave %q, %v", full, err)
			}
		})
	}
}

func TestBranchesThatShareAnEnvironment(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("a", "1")
	f.control.Git("branch", "a-b")
	f.control.Git("branch", "a.b")
	f.refuses("a_b", "a-b and a.b")
	f.deploy("a-b", "a", "1")
	f.deploy("production", "a", "1")
}

func TestTreeIsWrittenAsCommitted(t *testing.T) {
	f := newFixture(t)
	f.check(os.Symlink("/etc/passwd", filepath.Join(f.control.Dir, "link")))
	commit := f.control.Commit("aux/é x", "text\r\n", "run", "#!/bin/sh\n", "big", strings.Repeat("0123456789", 300_000),
		"large.iso", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n")
	snapshot := f.deploy("production", "aux/é x", "text\r\n", "big", strings.Repeat("0123456789", 300_000))
	if target, _ := os.Readlink(filepath.Join(snapshot.Dir, "link")); target != "/etc/passwd" {
		t.Errorf("the link points at %q", target)
	}
	if info, _ := os.Stat(filepath.Join(snapshot.Dir, "run")); info.Mode() != 0o755 {
		t.Errorf("the script has mode %v", info.Mode())
	}
	f.logged("large.iso is a Git LFS pointer")

	link, err := f.source().Activate(snapshot)
	f.check(err)
	data, err := os.ReadFile(filepath.Join(link, ".r10k-deploy.json"))
	f.check(err)
	var deploy struct{ Name, Signature string }
	f.check(json.Unmarshal(data, &deploy))
	if deploy.Name != "production" || deploy.Signature != commit || filepath.Base(link) != "production" {
		t.Errorf("%s holds %s", link, data)
	}

	if text, err := f.source().ReadFile(t.Context(), commit, "run"); string(text) != "#!/bin/sh\n" {
		t.Errorf("ReadFile gave %q, %v", text, err)
	}
	if text, err := f.source().ReadFile(t.Context(), commit, "aux/é x"); string(text) != "text\r\n" {
		t.Errorf("a file in a folder gave %q, %v", text, err)
	}
	if text, err := f.source().ReadFile(t.Context(), commit, "none"); text != nil || err != nil {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestUnsafeTreesAreRefused(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("a", "1")
	blob := f.control.Pipe("x", "hash-object", "-w", "--stdin")
	commit := func(tree string) {
		f.control.Git("update-ref", "refs/heads/production", f.control.Git("commit-tree", "-m", "Odd", tree))
	}
	inner := f.control.Pipe("100644 blob "+blob+"\tf\n", "mktree")
	for _, listing := range []string{
		"040000 tree " + inner + "\t..\n",
		"040000 tree " + inner + "\t.GIT\n",
		"120000 blob " + blob + "\tsame\n040000 tree " + inner + "\tsame\n",
	} {
		commit(f.control.Pipe(listing, "mktree"))
		f.refuses("production", "unsafe or repeated name")
	}
	for range 70 {
		inner = f.control.Pipe("040000 tree "+inner+"\td\n", "mktree")
	}
	commit(inner)
	f.refuses("production", "more than 64 deep")
}

func TestDamageIsMended(t *testing.T) {
	each := func(pattern string, harm func(string) error) func(*fixture) {
		return func(f *fixture) {
			paths := f.glob(pattern)
			if len(paths) == 0 {
				f.Fatalf("nothing matches %s", pattern)
			}
			for _, path := range paths {
				f.check(errors.Join(os.Chmod(path, 0o700), harm(path)))
			}
		}
	}
	cut := func(size int64) func(string) error { return func(p string) error { return os.Truncate(p, size) } }
	scribble := func(path string) error {
		data, err := os.ReadFile(path)
		copy(data[len(data)/2:], "garbage garbage garbage")
		return errors.Join(err, os.WriteFile(path, data, 0o600))
	}
	for name, harm := range map[string]func(*fixture){
		"cut pack":        each("stores/*/objects/pack/*.pack", cut(40)),
		"scribbled pack":  each("stores/*/objects/pack/*.pack", scribble),
		"cut index":       each("stores/*/objects/pack/*.idx", cut(40)),
		"scribbled index": each("stores/*/objects/pack/*.idx", scribble),
		"lost packs":      each("stores/*/objects", os.RemoveAll),
		"empty tips":      each("stores/*/tips", cut(0)),
		"cut record":      each("snapshots/*/record.json", cut(5)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.control.Commit("dir/kept", "kept", "a", "1")
			snapshot := f.deploy("production")
			harm(f)
			f.check(os.WriteFile(filepath.Join(snapshot.Dir, "a"), []byte("edited"), 0o644))
			f.deploy("production", "a", "1")
			harm(f)
			f.control.Commit("a", "2")
			f.deploy("production", "a", "2", "dir/kept", "kept")
		})
	}
}

func TestDiskUseIsBounded(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.check(os.Symlink("a", filepath.Join(f.control.Dir, "link"))) // go-git cannot repack this
	server := f.front()
	f.control.Commit("blob", noise(100_000))
	for i := range 28 {
		f.control.Commit("a", strconv.Itoa(i))
		f.deploy("production", "a", strconv.Itoa(i))
	}
	packs, snapshots := f.glob("stores/*/objects/pack/*.pack"), f.glob("snapshots/*")
	if len(packs) > 12 || len(snapshots) != 1 {
		t.Errorf("%d packs and %d snapshots are left", len(packs), len(snapshots))
	}
	if sent := server.sent.Load(); sent > 200_000 {
		t.Errorf("the server sent %d bytes, so the repo was cloned again", sent)
	}
}

func TestSubmodules(t *testing.T) {
	f := newFixture(t)
	f.repo("inner").Commit("f", "inner")
	outer := f.repo("outer")
	outer.Git("submodule", "add", "../inner", "deep")
	outer.Commit("f", "outer")
	f.control.Git("submodule", "add", "../outer", "site/outer")
	f.control.Commit()
	outer.Commit("f", "later") // the pinned commit is no longer a tip
	f.deploy("production", "site/outer/f", "outer", "site/outer/deep/f", "inner")

	// A work tree has its submodules at hand, wherever they came from.
	f.control.Git("submodule", "update", "--init", "--recursive")
	f.check(os.RemoveAll(outer.Dir))
	f.options.Repo, f.last = f.control.Dir, ""
	f.deploy("production", "site/outer/f", "outer", "site/outer/deep/f", "inner")
}

func TestRelativeSubmoduleURLs(t *testing.T) {
	for _, c := range [][3]string{
		{"https://h/org/a.git", "../b.git", "https://h/org/b.git"},
		{"git@h:org/a.git", "../../other/b.git", "git@h:other/b.git"},
		{"/srv/a/", "./b", "/srv/a/b"},
		{"/srv/a", "https://h/b", "https://h/b"},
	} {
		if got := relativeTo(c[0], c[1]); got != c[2] {
			t.Errorf("%s from %s is %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestOlder(t *testing.T) {
	f := newFixture(t)
	at := func(day int) string {
		f.control.Env = []string{fmt.Sprintf("GIT_COMMITTER_DATE=2026-01-%02dT00:00:00Z", day)}
		return f.control.Commit("a", strconv.Itoa(day)+f.control.Git("branch", "--show-current"))
	}
	ancestor := at(5)
	f.control.Git("branch", "side")
	f.control.Commit("b", "same second")
	applied := f.deploy("production")
	wrongClock := at(1)
	f.control.Git("checkout", "side")
	oldSide, newSide := at(2), at(9)
	for commit, want := range map[string]bool{ancestor: true, oldSide: true, applied.Commit: false, wrongClock: false, newSide: false} {
		if got, err := f.source().Older(t.Context(), commit, applied.Commit, applied.Time); got != want || err != nil {
			t.Errorf("%.7s: older is %t (%v), want %t", commit, got, err, want)
		}
	}
}

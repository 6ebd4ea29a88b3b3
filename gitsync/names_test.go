package gitsync

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/internal/gittest"
)

// tangled makes a history with tags, a merge, a tag and a branch of one name, and a pull request.
func (f *fixture) tangled(name string) (repo *gittest.Repo, names []string) {
	repo = f.repo(name)
	first := repo.Commit("f", "first")
	repo.Git("tag", "-a", "-m", "Release", "v1")
	repo.Git("tag", "-a", "-m", "Of a tag", "nested", "v1")
	repo.Git("checkout", "-b", "feature/x")
	repo.Commit("g", "side")
	repo.Git("checkout", "production")
	repo.Commit("f", "second")
	repo.Git("tag", "both")
	described := repo.Git("describe", "--match", "v1")
	repo.Git("merge", "--no-edit", "feature/x")
	repo.Git("branch", "both")
	repo.Git("branch", first[:6]) // a ref beats a short hash
	repo.Git("checkout", "--detach")
	hidden := repo.Commit("f", "only behind a pull request")
	repo.Commit("f", "proposed")
	repo.Git("update-ref", "refs/pull/7/head", "HEAD")
	repo.Git("checkout", "production")
	return repo, []string{
		"HEAD", "@", "HEAD~1", "HEAD^2", "HEAD^", "HEAD^^", "HEAD^0", "production~2", "production^2~1", "v1", "v1^{}", "v1^{commit}", "nested",
		"tags/v1", "refs/tags/v1", "both", "heads/both", "refs/heads/both", "feature/x", "heads/feature/x", described, described + "~1",
		first, first[:6], first[:9], strings.ToUpper(first[:9]), repo.Git("rev-parse", "v1"), hidden, hidden[:8],
		"refs/pull/7/head", "pull/7/head", "pull/7/head~1", "HEAD^{/Merge}", "pull/7/head^{/^Merge.*x}~1", "HEAD^2^{/}",
	}
}

func TestAModuleRefMeansWhatItDoesToGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	module, names := f.tangled("module")
	for _, address := range []string{f.url + "/module", f.sshServer() + module.Dir, module.Dir} {
		var puppetfile strings.Builder
		for i, name := range names {
			fmt.Fprintf(&puppetfile, "mod 'm%d', git: '%s', ref: '%s', default_branch: 'feature/x'\n", i, address, name)
		}
		f.control.Commit("Puppetfile", puppetfile.String())
		lock := f.deploy("production").Lock()
		for i, name := range names {
			if got, want := lock[fmt.Sprint("m", i)], module.Git("rev-parse", name+"^{commit}"); got != want {
				t.Errorf("%s in %s is %.8s, want %.8s", name, address, got, want)
			}
		}
		f.moved(false)
	}
	module.Commit("f", "third")
	f.moved(true)
}

func (f *fixture) moved(want bool) {
	f.Helper()
	if got, err := f.source().Moved(f.Context(), f.last); got != want || err != nil {
		f.Fatalf("moved is %t (%v), want %t", got, err, want)
	}
}

func TestFallbacks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	module := f.repo("module")
	for _, branch := range []string{"main", "stable", "urgent"} {
		module.Git("checkout", "-b", branch)
		module.Commit("f", branch)
	}
	f.options.Git.DefaultRef = "main"
	f.control.Commit("Puppetfile", fmt.Sprintf(`url = '%s/module'
		mod 'host', git: url, branch: :control_branch
		mod 'own', git: url, branch: 'hotfx', default_branch: 'stable'
		mod 'deep', git: url, ref: 'main~9'
		mod 'unset', git: url, ref: nil, default_branch: 'stable'
		mod 'override', git: url, branch: 'none', default_branch: 'stable', default_branch_override: 'urgent'`, f.url))
	f.deploy("production", "modules/host/f", "main", "modules/own/f", "stable", "modules/deep/f", "main", "modules/unset/f", "stable", "modules/override/f", "urgent")
	f.logged("module own has no branch, tag or commit 'hotfx', so 'stable' stands in")
	f.moved(false)

	for _, name := range []string{"main@{1}", ":/Change", "main^{/!-Change}", "main:f"} {
		f.control.Commit("Puppetfile", fmt.Sprintf("mod 'm', git: '%s/module', ref: '%s', default_branch: 'main'", f.url, name))
		f.refuses("production", "is not understood")
	}
}

func TestAPuppetfileKnowsItsEnvironment(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.control.Git("checkout", "-b", "try/it")
	f.control.Commit("Puppetfile", `
		got = [File.basename(File.dirname(__FILE__)), File.basename(__dir__), @librarian.environment_name, @librarian.environment.ref,
		       @librarian.environment.dirname, File.basename(@librarian.moduledir)].join(' ')
		raise got unless got == 'try_it try_it try/it try/it try_it modules'`)
	f.deploy("try_it")
	f.check(f.source().Modules(t.Context(), f.control.Dir, "try/it", t.TempDir()))
}

func TestAPuppetfileSeesWhatR10kShowsIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.repo("module").Commit("spec/x", "x")
	plain := f.repo("plain").Commit("spec", "a file")
	f.control.Commit("Puppetfile", fmt.Sprintf(`
		raise 'path' unless @librarian.environment.path.basename.to_s == 'production'
		raise 'version' unless defined?(R10K) && R10K::VERSION.start_with?('5.')
		mod 'both', git: '%s/module', local: true, ref: %%x(echo production).chomp, exclude_spec: nil
		def mod(name, options) = super(name, { ref: 'production' }.merge(options))
		mod 'placed', git: '%[1]s/module', install_path: 'ext', exclude_spec: true
		mod 'plain', git: '%[1]s/plain'`, f.url),
		".gitmodules", "[submodule \"s\"]\npath = s\nurl = ../plain\nupdate = none\n")
	f.control.Git("update-index", "--add", "--cacheinfo", "160000,"+plain+",s")
	f.control.Git("commit", "-m", "Link")
	snapshot := f.deploy("production", "modules/both/spec/x", "x", "ext/placed/spec/x", "x", "modules/plain/spec", "a file")
	f.absent(snapshot, "s/spec")
	f.control.Commit("Puppetfile", fmt.Sprintf(`
		mod 'acme/first', git: '%s/module', commit: %%x(git ls-remote --heads %[1]s/module).split.first
		got = @librarian.modules.map { |m| [m.owner, m.name, m.title] }
		raise got.inspect unless got == [%%w[acme first acme-first]]`, f.url))
	f.deploy("production")
	f.control.Commit("Puppetfile", "File.exist?(File.join(__dir__, '.git'))")
	f.deploy("production")
	f.logged("the Puppetfile looks into .git")
	f.control.Commit("Puppetfile", "tip = `git ls-remote origin`")
	f.refuses("production", "running git from a Puppetfile")
	f.control.Commit("Puppetfile", "branch = `cd #{__dir__} && git rev-parse --abbrev-ref HEAD`")
	f.refuses("production", "running git from a Puppetfile")
}

func TestStepsFollowAGraftAsInGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.control.Commit("f", "1")
	f.control.Commit("f", "2")
	f.control.Commit("f", "3")
	f.control.Git("replace", "--graft", "HEAD", first)
	f.options.Repo = f.control.Dir
	if got, err := f.source().Commit(t.Context(), "HEAD~1"); got != first {
		t.Errorf("HEAD~1 is %s (%v), want %s", got, err, first)
	}
}

func TestAnyCheckoutOpens(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	origin, _ := f.tangled("origin")
	origin.Git("config", "uploadpack.allowFilter", "true")
	url := "file://" + origin.Dir
	for name, steps := range map[string][]string{
		"sparse":           {"clone URL .", "sparse-checkout set --sparse-index none"},
		"shared":           {"clone --shared " + origin.Dir + " ."},
		"reference":        {"clone --reference " + origin.Dir + " URL ."},
		"blobless":         {"clone --filter=blob:none URL ."},
		"treeless":         {"clone --filter=tree:0 URL ."},
		"shallow":          {"clone --depth 2 URL ."},
		"maintained":       {"clone " + origin.Dir + " .", "maintenance run --task=loose-objects", "prune-packed", "pack-refs --all"},
		"negative refspec": {"clone URL .", "config --add remote.origin.fetch ^refs/heads/both", "config branch.production.merge refs/pull/7/head"},
		"first index":      {"clone URL .", "-c pack.indexVersion=1 repack -adf"},
		"separate folder":  {"clone --separate-git-dir " + filepath.Join(t.TempDir(), "store") + " URL ."},
		"linked work tree": {"-C " + origin.Dir + " worktree add --detach HERE"},
	} {
		t.Run(name, func(t *testing.T) {
			clone := gittest.New(t, t.TempDir())
			f.check(os.RemoveAll(filepath.Join(clone.Dir, ".git")))
			for _, step := range steps {
				clone.Git(strings.Fields(strings.NewReplacer("URL", url, "HERE", clone.Dir).Replace(step))...)
			}
			source, err := Open(Options{Repo: clone.Dir, Dir: t.TempDir()})
			f.check(err)
			side, err := source.Commit(t.Context(), "HEAD^2")
			f.check(err)
			into := filepath.Join(t.TempDir(), "tree")
			f.check(source.Checkout(t.Context(), side, into))
			f.holds(&Snapshot{Dir: into}, "f", "first", "g", "side")
			if base, err := source.MergeBase(t.Context(), clone.Git("rev-parse", "HEAD"), side); base != side {
				t.Errorf("the merge base is %s (%v), want %s", base, err, side)
			}
		})
	}
}

func TestALocalRevisionMeansWhatItDoesToGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	repo, names := f.tangled("repo")
	repo.Git("branch", "--set-upstream-to", "feature/x")
	f.options.Repo = repo.Dir
	names = append(names, "HEAD@{1}", "@{-1}", "@{u}", "production@{1}~1", ":/Merge", "HEAD^{/Merge}", "ORIG_HEAD",
		"HEAD@{999}", "HEAD:f", "HEAD^{tree}", "HEAD~99", "HEAD^3", "nothing", "--all", "^HEAD", "HEAD^@", "HEAD^!")
	for _, name := range names {
		want := ""
		if object, err := exec.Command("git", "-C", repo.Dir, "rev-parse", "-q", "--verify", "--end-of-options", name).Output(); err == nil {
			commit, _ := exec.Command("git", "-C", repo.Dir, "rev-parse", "-q", "--verify", strings.TrimSpace(string(object))+"^{commit}").Output()
			want = strings.TrimSpace(string(commit))
		}
		if strings.HasPrefix(want, "^") { // an exclusion, and no commit
			want = ""
		}
		if got, err := f.source().Commit(t.Context(), name); got != want || (err == nil) != (want != "") {
			t.Errorf("%s is %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestEachWorkTreeHasItsOwnRefs(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first, second := f.control.Commit("f", "1"), f.control.Commit("f", "2")
	third := f.control.Commit("f", "3")
	f.options.Repo = filepath.Join(t.TempDir(), "linked")
	f.control.Git("worktree", "add", "--detach", f.options.Repo, second)
	f.control.Git("update-ref", "refs/bisect/bad", third)
	f.control.Git("update-ref", "refs/bisect/good", third)
	f.control.Git("-C", f.options.Repo, "update-ref", "refs/bisect/bad", first)
	for name, want := range map[string]string{"bisect/bad": first, "bisect/good": "", "main-worktree/HEAD": third, "worktrees/linked/HEAD": second} {
		if got, err := f.source().Commit(t.Context(), name); got != want {
			t.Errorf("%s is %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestAPushThatWaitsForItsHookCanBeRead(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("f", "1")
	pusher := f.repo("pusher")
	pushed := pusher.Commit("f", "pushed")
	t.Setenv("GIT_OBJECT_DIRECTORY", filepath.Join(pusher.Dir, ".git/objects"))
	f.options.Repo = f.control.Dir
	into := filepath.Join(t.TempDir(), "tree")
	f.check(f.source().Checkout(t.Context(), pushed, into))
	f.holds(&Snapshot{Dir: into}, "f", "pushed")
}

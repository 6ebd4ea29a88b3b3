package gitsync

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestAnotherHostGetsTheLockedModules(t *testing.T) {
	f := newFixture(t)
	forge := f.forge()
	module := f.repo("module")
	tested := module.Commit("f", "tested")
	f.control.Commit("Puppetfile", fmt.Sprintf(`mod 'app', git: '%s/module', branch: 'production'
		mod 'acme/latest', :latest
		mod 'acme/exact', '0.9.0'
		mod 'mine', local: true`, f.url))
	canary := f.deploy("production")
	lock := canary.Lock()
	if want := (Lock{"app": tested, "latest": "1.0.0", "exact": "0.9.0"}); !maps.Equal(lock, want) {
		t.Fatalf("the lock is %v, want %v", lock, want)
	}

	module.Git("checkout", "-b", "unreviewed")
	unreviewed := module.Commit("f", "unreviewed")
	module.Git("checkout", "production")
	module.Commit("f", "untested")
	forge.latest.Store("2.0.0")
	f.options.Dir = t.TempDir()
	later, err := f.source().DeployLocked(t.Context(), canary.Revision, lock)
	f.check(err)
	f.holds(later, "modules/app/f", "tested", "modules/latest/version", "1.0.0")
	if later.Lock().Digest() != lock.Digest() {
		t.Errorf("the digests differ: %v and %v", later.Lock(), lock)
	}
	f.last = later.ID
	if tip := f.deploy("production", "modules/app/f", "untested"); tip.Lock().Digest() == lock.Digest() {
		t.Error("a module moved, and the digest did not")
	}

	for _, c := range []struct{ name, value, phrase string }{
		{"app", unreviewed, "not in the history of 'production'"},
		{"app", "HEAD~1", "not a commit"},
		{"exact", "1.0.0", "0.9.0 by the Puppetfile"},
		{"latest", "../x", "not a version"},
		{"extra", "1.0.0", "which the Puppetfile lacks"},
	} {
		forged := maps.Clone(lock)
		forged[c.name] = c.value
		_, err := f.source().DeployLocked(t.Context(), canary.Revision, forged)
		if err == nil || !strings.Contains(err.Error(), c.phrase) {
			t.Errorf("%s as %s: got %v, want %q", c.name, c.value, err, c.phrase)
		}
	}
}

func TestLockDigestIsStable(t *testing.T) {
	if got := (Lock{"b": "2.0.0", "a": "1.0.0"}).Digest(); got != "6eb832a761ddf9850bf49d774b120b50" {
		t.Errorf("the digest is %s, so hosts of two releases would disagree", got)
	}
}

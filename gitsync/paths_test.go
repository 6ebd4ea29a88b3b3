package gitsync

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestRelativePathsInAPuppetfile(t *testing.T) {
	f := newFixture(t)
	f.repo("module").Commit("f", "beside")
	f.control.Commit("vendor/m.tar.gz", string(archive("f", "packed")), "Puppetfile", `
		mod 'beside', git: '../module', branch: 'production', install_path: File.join(File.dirname(__FILE__), 'ext')
		mod 'packed', type: 'tarball', source: 'vendor/m.tar.gz'`)
	for _, repo := range []string{f.options.Repo, f.control.Dir} {
		f.options.Repo, f.last = repo, ""
		f.deploy("production", "ext/beside/f", "beside", "modules/packed/f", "packed")
	}
	into := filepath.Join(t.TempDir(), "into")
	f.check(f.source().Modules(t.Context(), f.control.Dir, "production", into))
	_, err := os.Stat(filepath.Join(into, "modules/packed/f"))
	f.check(err)
}

func TestATokenInAQueryIsNotShown(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("Puppetfile", "mod 'm', type: 'tarball', source: '"+f.url+"/m.tar.gz?private_token=hunter2'")
	if text := f.refuses("production", "m.tar.gz"); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestAPuppetfileWithBareCarriageReturns(t *testing.T) {
	f := newFixture(t)
	f.control.Commit("Puppetfile", "# Modules\rmod 'm', local: true\r")
	f.refuses("production", "CR alone")
}

func TestAnEndlessPuppetfile(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "Puppetfile"), []byte("loop { sleep 0.01 }"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Unpinned(ctx, dir); err == nil || !strings.Contains(err.Error(), "time was up") {
		t.Errorf("got %v", err)
	}
}

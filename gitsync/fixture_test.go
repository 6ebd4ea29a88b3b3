package gitsync

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/gittest"
)

// fixture is a control repo behind git's HTTP backend, and a host that deploys it.
type fixture struct {
	*testing.T
	root    string // of all served repositories
	url     string // of root
	control *gittest.Repo
	options Options
	last    string // the snapshot deployed last

	deployKeys    sync.Map   // that log in to the SSH server, but open no repository
	hostAuthority ssh.Signer // if set, certifies the SSH server's key

	mu  sync.Mutex
	log strings.Builder
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, root: t.TempDir()}
	f.control = f.repo("control")
	server := httptest.NewServer(gittest.HTTP(t, f.root))
	t.Cleanup(server.Close)
	f.url = server.URL
	f.options = Options{Repo: f.url + "/control", Dir: t.TempDir(), Git: config.Default().Git, Log: func(e diag.Entry) {
		f.mu.Lock()
		defer f.mu.Unlock()
		fmt.Fprintln(&f.log, e.Message)
	}}
	return f
}

func (f *fixture) repo(name string) *gittest.Repo { return gittest.New(f, filepath.Join(f.root, name)) }

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) source() *Source {
	f.Helper()
	s, err := Open(f.options)
	f.check(err)
	return s
}

func (f *fixture) try(branch string) (*Snapshot, error) {
	s := f.source()
	heads, err := s.Heads(f.Context())
	if err != nil {
		return nil, err
	}
	revision, err := heads.Find(branch)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.Deploy(f.Context(), revision, f.last)
	if err == nil {
		f.last = snapshot.ID
		s.Prune(true, f.last)
	}
	return snapshot, err
}

// deploy deploys a branch and checks files of it, given as name and content in turn.
func (f *fixture) deploy(branch string, files ...string) *Snapshot {
	f.Helper()
	snapshot, err := f.try(branch)
	f.check(err)
	f.holds(snapshot, files...)
	return snapshot
}

func (f *fixture) holds(snapshot *Snapshot, files ...string) {
	f.Helper()
	for i := 0; i < len(files); i += 2 {
		if got, err := os.ReadFile(filepath.Join(snapshot.Dir, files[i])); err != nil || string(got) != files[i+1] {
			f.Fatalf("%s holds %q (%v), want %q", files[i], got, err, files[i+1])
		}
	}
}

func (f *fixture) refuses(branch, phrase string) string {
	f.Helper()
	_, err := f.try(branch)
	if err == nil || !strings.Contains(err.Error(), phrase) {
		f.Fatalf("got %v, want an error with %q", err, phrase)
	}
	return err.Error()
}

func (f *fixture) logged(phrase string) {
	f.Helper()
	if !strings.Contains(f.log.String(), phrase) {
		f.Fatalf("the log lacks %q:\n%s", phrase, &f.log)
	}
}

func (f *fixture) absent(snapshot *Snapshot, name string) {
	f.Helper()
	if _, err := os.Lstat(filepath.Join(snapshot.Dir, name)); err == nil {
		f.Fatalf("%s exists", name)
	}
}

func (f *fixture) file(content string) string {
	f.Helper()
	path := filepath.Join(f.TempDir(), "file")
	f.check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (f *fixture) glob(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(f.options.Dir, pattern))
	f.check(err)
	return paths
}

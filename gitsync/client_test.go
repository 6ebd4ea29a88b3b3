package gitsync

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/gittest"
)

// front stands before the fixture's git server, and counts what passes.
type front struct {
	url            string
	requests, sent atomic.Int64
	// meddle, if set, sees each request first, and reports whether it has answered.
	meddle atomic.Pointer[func(w http.ResponseWriter, r *http.Request, body string) bool]
}

func (f *fixture) front() *front {
	g := &front{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if meddle := g.meddle.Load(); meddle != nil && (*meddle)(w, r, string(body)) {
			return
		}
		answer := httptest.NewRecorder()
		gittest.HTTP(f, f.root).ServeHTTP(answer, r)
		g.sent.Add(int64(answer.Body.Len()))
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}))
	f.Cleanup(server.Close)
	g.url, f.options.Repo = server.URL, server.URL+"/control"
	return g
}

func (g *front) set(meddle func(w http.ResponseWriter, r *http.Request, body string) bool) {
	g.meddle.Store(&meddle)
}

func (f *fixture) pullRequests(count int) {
	head := f.control.Git("rev-parse", "HEAD")
	var refs strings.Builder
	for i := range count {
		fmt.Fprintf(&refs, "%s refs/pull/%d/head\n", head, 100000+i)
	}
	f.control.Commit(".git/packed-refs", refs.String())
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return string(data)
}

func TestAPollIsOneSmallRequest(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	server := f.front()
	f.control.Commit("a", "1")
	f.pullRequests(20_000)
	source := f.source()
	poll := func() {
		heads, err := source.Heads(t.Context())
		if len(heads) != 1 {
			t.Fatalf("got %v, %v", heads, err)
		}
	}
	poll()
	server.requests.Store(0)
	poll()
	if server.requests.Load() != 1 || server.sent.Load() > 1000 {
		t.Errorf("a poll took %d requests, and two took %d bytes", server.requests.Load(), server.sent.Load())
	}
	server.set(func(_ http.ResponseWriter, r *http.Request, _ string) bool { // the server is replaced by an older one
		r.Header.Del("Git-Protocol")
		return false
	})
	poll()
}

func TestACommitIsNoNewClone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	server := f.front()
	f.control.Commit("blob", noise(200_000))
	f.deploy("production")
	server.sent.Store(0)

	f.control.Commit("a", "1")
	server.set(func(w http.ResponseWriter, _ *http.Request, body string) bool {
		if !strings.Contains(body, "want ") {
			return false
		}
		server.meddle.Store(nil)
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	f.refuses("production", "503")
	f.deploy("production", "a", "1")

	f.control.Commit("a", "2")
	server.set(func(w http.ResponseWriter, r *http.Request, body string) bool { // as Azure DevOps does
		r.Header.Del("Git-Protocol")
		refused := r.Method == http.MethodPost && !strings.Contains(body, "multi_ack")
		if refused {
			w.WriteHeader(http.StatusBadRequest)
		}
		return refused
	})
	f.deploy("production", "a", "2")
	if sent := server.sent.Load(); sent > 10_000 {
		t.Errorf("two small commits cost %d bytes", sent)
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	t.Parallel()
	for _, header := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		f := newFixture(t)
		server := f.front()
		server.set(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		for range 3 { // each with a new Source, as from cron
			f.refuses("production", "left alone until")
		}
		if n := server.requests.Load(); n != 1 {
			t.Errorf("Retry-After: %s was followed by %d requests", header, n-1)
		}
	}
}

func TestTheForgeIsAskedAgainAfterA429(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	forge := f.forge()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		forge.ServeHTTP(w, r)
	}))
	defer server.Close()
	f.options.Forge.URL = server.URL + "/api"
	f.control.Commit("Puppetfile", "mod 'acme/exact', '0.9.0'")
	f.deploy("production", "modules/exact/version", "0.9.0")
}

func TestASlowListingIsNoSilence(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.control.Commit("a", "1")
	f.options.Git.Timeout = 3 * time.Second
	listing := httptest.NewRecorder()
	gittest.HTTP(t, f.root).ServeHTTP(listing, httptest.NewRequest(http.MethodGet, "/control/info/refs?service=git-upload-pack", nil))
	f.front().set(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
		for step := listing.Body.Len()/35 + 1; listing.Body.Len() > 0; time.Sleep(120 * time.Millisecond) {
			_, _ = w.Write(listing.Body.Next(step))
			w.(http.Flusher).Flush()
		}
		return true
	})
	_, err := f.source().Heads(t.Context())
	f.check(err)
}

func TestWhatAnswersInGitsPlaceIsNamed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	server := f.front()
	for page, phrase := range map[string]string{
		"<html><body>Please sign in</body></html>":            "perhaps a web page",
		strings.Repeat("a", 40) + "\trefs/heads/production\n": "needs git's smart HTTP",
		"0015ERR access denied":                               "access denied",
	} {
		server.set(func(w http.ResponseWriter, _ *http.Request, _ string) bool {
			_, _ = io.WriteString(w, page)
			return true
		})
		f.refuses("production", phrase)
	}
}

func TestARedirectIsFollowedWithoutTheToken(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.control.Commit("a", "1")
	target, moved := f.front(), f.front()
	f.options.Git.TokenFile = f.file(token)
	moved.set(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		http.Redirect(w, r, target.url+r.URL.RequestURI(), http.StatusMovedPermanently)
		return true
	})
	target.set(func(_ http.ResponseWriter, r *http.Request, _ string) bool {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token went to another server")
		}
		return false
	})
	f.deploy("production", "a", "1")
}

func TestEachRepositoryHasItsOwnSettings(t *testing.T) {
	f := newFixture(t)
	f.repo("private").Commit("f", "by token")
	keyed := f.repo("keyed")
	keyed.Commit("f", "by key")
	private := f.front()
	private.set(func(w http.ResponseWriter, r *http.Request, _ string) bool {
		user, password, _ := r.BasicAuth()
		refused := user != "reader" || password != token
		if refused {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return refused
	})
	address := f.sshServer() + keyed.Dir
	f.options.Git.Repositories = []config.Repository{
		{Remote: private.url + "/", Username: "reader", TokenFile: f.file(token), Proxy: "none"},
		{Remote: address + ".git", SSHKeyFile: f.options.Git.SSHKeyFile},
	}
	_, f.options.Git.SSHKeyFile = f.sshKey()
	f.options.Repo, f.options.Git.Proxy = f.url+"/control", "http://"+gittest.Listen(t, closeAtOnce)
	f.control.Commit("Puppetfile", fmt.Sprintf("mod 'a', git: '%s/private', ref: 'HEAD'\nmod 'b', git: '%s', ref: 'HEAD'", private.url, address))
	t.Setenv("no_proxy", "example.test")
	f.refuses("production", "git "+f.options.Repo)
	t.Setenv("no_proxy", "example.test, "+strings.TrimPrefix(f.url, "http://"))
	f.deploy("production", "modules/a/f", "by token", "modules/b/f", "by key")
}

package doctor

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/mask"
	"example.com/pullet/mesh"
)

func TestHost(t *testing.T) {
	dir := t.TempDir()
	repo := gittest.New(t, filepath.Join(dir, "control"))
	repo.Commit("manifests/site.pp", "")
	git := gittest.HTTP(t, dir)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasPrefix(r.URL.Path, "/v1/"):
			w.Header().Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
			git.ServeHTTP(w, r)
		case r.Header.Get("X-Vault-Token") == "live-token":
			_, _ = w.Write([]byte(`{"data": {"ttl": 0}}`))
		default:
			http.Error(w, `{"errors": ["permission denied"]}`, http.StatusForbidden)
		}
	}))
	defer server.Close()

	token := filepath.Join(dir, "token")
	options := daemon.Options{Mask: &mask.Set{}, Load: func() (*config.Config, error) {
		return config.Load(os.DevNull, map[string]string{
			"repo": server.URL + "/control", "environment": strings.TrimSpace(repo.Git("branch", "--show-current")),
			"certname": "solo", "state_dir": filepath.Join(dir, "state"), "vault.address": server.URL, "vault.token_file": token,
			"mesh.secret_file": filepath.Join(dir, "mesh.secret"), "mesh.bind": "127.0.0.1:0",
		})
	}}
	examine := func(secret string, mode os.FileMode, want ...string) {
		t.Helper()
		if err := os.WriteFile(token, []byte(secret), mode); err != nil || os.Chmod(token, mode) != nil {
			t.Fatal(err)
		}
		c, err := options.Load()
		if err != nil {
			t.Fatal(err)
		}
		client, err := daemon.NewClient(options)
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		probes := Host(t.Context(), c, client, options.Mask).Probes
		if len(probes) != len(want) {
			t.Fatalf("got %v", probes)
		}
		for i, p := range probes {
			got := p.Name + " " + string(p.Health) + " " + p.Detail
			if !strings.HasPrefix(got, want[i]) || strings.Contains(got, secret) || (p.Mend == "") != (p.Health == OK || p.Health == Off) {
				t.Errorf("got %+v, want %s", p, want[i])
			}
		}
	}
	examine("dead-token", 0o644, "config warning every user can read vault.token_file", "git ok", "mesh failed", "vault failed", "clock failed", "disk ", "identity off", "agent ", "program ")

	client, err := daemon.NewClient(options)
	if err == nil {
		err = mesh.Init(client.MeshConfig())
	}
	if err != nil {
		t.Fatal(err)
	}
	examine("live-token", 0o600, "config ok", "git ok", "mesh ok warm", "vault ok", "clock failed", "disk ", "identity off", "agent ", "program ")
}

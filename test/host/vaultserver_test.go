//go:build lab

package host

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"example.com/pullet/internal/labtest"
)

// vault is a real dev server with TLS from a CA of its own, on loopback.
type vault struct {
	*host          // for its helpers and a folder
	address, token string
	ca             string
	transport      *http.Transport
	process        *os.Process
}

func startVault(t *testing.T) *vault {
	v := &vault{host: &host{T: t, dir: t.TempDir()}, token: "root-token-of-the-test"}
	listen := v.freeAddress()
	v.address, v.ca = "https://"+listen, v.path("vault-ca.pem")
	v.transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	v.process = v.start("server", "-dev-tls", "-dev-tls-cert-dir="+v.dir, "-dev-no-store-token", "-dev-root-token-id="+v.token, "-dev-listen-address="+listen)
	if !eventually(func() bool { code, _ := v.try("PUT", "secret/data/ready", `{"data": {"a": "b"}}`); return code == 200 }) {
		t.Fatal(v.read("server.log"))
	}
	return v
}

func (v *vault) start(args ...string) *os.Process {
	log, err := os.Create(v.path(args[0] + ".log"))
	v.check(err)
	defer log.Close()
	cmd := exec.Command(labtest.Vault(v), args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"HOME=" + v.dir}, log, log
	v.check(cmd.Start())
	v.Cleanup(func() { _ = cmd.Process.Signal(syscall.SIGKILL); _ = cmd.Wait() })
	return cmd.Process
}

type reply struct {
	Data map[string]any
	Auth struct {
		Token string `json:"client_token"`
	}
	Wrap struct{ Token string } `json:"wrap_info"`
}

func (v *vault) try(method, path, body string, headers ...string) (code int, r reply) {
	request, err := http.NewRequest(method, v.address+"/v1/"+path, strings.NewReader(body))
	v.check(err)
	request.Header.Set("X-Vault-Token", v.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := v.transport.RoundTrip(request)
	if err != nil {
		return 0, r
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode >= 300 {
		return response.StatusCode, reply{Data: map[string]any{"error": string(text)}}
	}
	_ = json.Unmarshal(text, &r) // many answers are empty
	return response.StatusCode, r
}

func (v *vault) do(method, path, body string, headers ...string) reply {
	v.Helper()
	code, r := v.try(method, path, body, headers...)
	if code < 200 || code >= 300 {
		v.Fatalf("%s %s: %d %v", method, path, code, r.Data)
	}
	return r
}

func (v *vault) write(path, body string) reply {
	v.Helper()
	return v.do("POST", path, body)
}

// policy makes the policy "host", which reads the paths.
func (v *vault) policy(paths ...string) {
	text := ""
	for _, path := range paths {
		text += fmt.Sprintf("path %q { capabilities = [\"read\"] }\n", path)
	}
	v.write("sys/policies/acl/host", fmt.Sprintf(`{"policy": %q}`, text))
}

// appRole makes a role with the policy "host", and returns the settings that log in with it.
func (v *vault) appRole(h *host, options string) string {
	v.write("sys/auth/approle", `{"type": "approle"}`)
	v.write("auth/approle/role/host", `{"token_policies": "host", "role_id": "the-role"`+options+`}`)
	h.write("secret-id", v.write("auth/approle/role/host/secret-id", "{}").Data["secret_id"].(string)+"\r\n")
	return "approle: {role_id: the-role, secret_id_file: secret-id}"
}

// relay stands in front of a Vault, in plain HTTP, and notes each request.
type relay struct {
	url   string
	hangs atomic.Bool
	mu    sync.Mutex
	seen  []string
}

func (v *vault) relay() *relay {
	target, err := url.Parse(v.address)
	v.check(err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = v.transport
	r := &relay{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		r.seen = append(r.seen, request.URL.Path+" in "+request.Header.Get("X-Vault-Namespace"))
		r.mu.Unlock()
		if r.hangs.Load() {
			_, _ = io.Copy(io.Discard, request.Body)
			<-request.Context().Done()
			return
		}
		proxy.ServeHTTP(w, request)
	}))
	v.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// count is how many requests have held a phrase.
func (r *relay) count(phrase string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(strings.Join(r.seen, "\n"), phrase)
}

// startPostgres runs a server on loopback, and returns a way to run psql as a user.
func startPostgres(h *host) (address string, psql func(user, password string) error) {
	programs, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(programs) == 0 {
		h.Fatal("PostgreSQL is not installed")
	}
	const nobody = 65534
	bin, dir := filepath.Dir(programs[0]), labtest.Dir(h)
	h.check(os.Chown(dir, nobody, nobody))
	h.check(os.WriteFile(dir+"/password", []byte("admin"), 0o644))
	address = h.freeAddress()
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, args[0]), args[1:]...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return cmd
	}
	if out, err := command("initdb", "-N", "-D", "data", "-U", "admin", "-A", "scram-sha-256", "--pwfile", "password").CombinedOutput(); err != nil {
		h.Fatalf("%v\n%s", err, out)
	}
	server := command("postgres", "-F", "-D", "data", "-k", dir, "-h", "127.0.0.1", "-p", strings.TrimPrefix(address, "127.0.0.1:"))
	h.check(server.Start())
	h.Cleanup(func() { _ = server.Process.Signal(syscall.SIGQUIT); _ = server.Wait() })
	psql = func(user, password string) error {
		return command("psql", "-c", "select 1", fmt.Sprintf("postgresql://%s:%s@%s/postgres", user, url.QueryEscape(password), address)).Run()
	}
	if !eventually(func() bool { return psql("admin", "admin") == nil }) {
		h.Fatal("PostgreSQL did not start")
	}
	return address, psql
}

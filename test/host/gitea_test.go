//go:build lab

package host

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/internal/labtest"
)

const giteaLogin = "ops:correct-horse-battery"

// gitea starts a real one on loopback, with one user, and returns its address.
func (h *host) gitea() string {
	const nobody = 65534 // Gitea does not run as root
	dir, address := labtest.Dir(h), h.freeAddress()
	_, port, _ := net.SplitHostPort(address)
	settings := filepath.Join(dir, "app.ini")
	h.check(os.WriteFile(settings, fmt.Appendf(nil, `WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]s
ROOT_URL = http://127.0.0.1:%[2]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
`, dir, port), 0o644))
	h.check(os.Chown(settings, nobody, nobody))
	h.check(os.Chown(dir, nobody, nobody))
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(labtest.Gitea(h), append(args, "--config", settings)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "USER=nobody", "PATH=" + os.Getenv("PATH")}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return cmd
	}
	user, password, _ := strings.Cut(giteaLogin, ":")
	for _, args := range [][]string{{"migrate"}, {"admin", "user", "create", "--username", user, "--password", password, "--email", "ops@example.test"}} {
		if out, err := command(args...).CombinedOutput(); err != nil {
			h.Fatalf("gitea %s: %v\n%s", args[0], err, out)
		}
	}
	server := command("web")
	h.check(server.Start())
	h.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	eventually(func() bool { // if it never answers, the first call says so
		response, err := http.Get("http://" + address + "/api/healthz")
		return err == nil && response.Body.Close() == nil
	})
	return address
}

func (h *host) tellGitea(address, path string, body map[string]any) {
	h.Helper()
	text, err := json.Marshal(body)
	h.check(err)
	response, err := http.Post("http://"+giteaLogin+"@"+address+"/api/v1"+path, "application/json", strings.NewReader(string(text)))
	h.check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		h.Fatalf("%s: %s", path, response.Status)
	}
}

// The time is logged and not judged, since it depends on the machine. With no webhook it would be an hour.
func TestAPushToGiteaIsAppliedAtOnce(t *testing.T) {
	relay := newHost(t)
	gitea, webhook := relay.gitea(), relay.freeAddress()
	relay.tellGitea(gitea, "/user/repos", map[string]any{"name": "control", "private": true})
	push := func(content string) string {
		commit := relay.motd(content)
		relay.repo.Git("push", "http://"+giteaLogin+"@"+gitea+"/ops/control.git", "production")
		return commit
	}
	first := push("one")
	relay.tellGitea(gitea, "/repos/ops/control/hooks", map[string]any{
		"type": "gitea", "active": true, "events": []string{"push"},
		"config": map[string]string{"url": "http://" + webhook, "content_type": "json", "secret": "hunter2"},
	})

	_, password, _ := strings.Cut(giteaLogin, ":")
	relay.url, relay.env = "http://"+gitea+"/ops/control.git", []string{"PULLET_POLL=1h", "PULLET_INTERVAL=1h"}
	relay.write("git.token", password)
	relay.write("webhook.secret", "hunter2")
	relay.enrol("relay", relay, "git: { username: ops, token_file: git.token, relays: [relay] }", "webhook: { address: '"+webhook+"', secret_file: webhook.secret }")
	relay.daemon()
	inside := relay.peer() // it has no token
	inside.env = relay.env
	inside.enrol("inside", relay, "git: { relays: [relay="+relay.meshKey()+"] }")
	inside.daemon()
	relay.seesFleet(2, first)

	for _, content := range []string{"two", "three", "four"} {
		push(content)
		pushed := time.Now()
		relay.comesToHold("motd", content)
		inside.comesToHold("motd", content)
		t.Logf("both hosts applied a push within %s", time.Since(pushed).Round(100*time.Millisecond))
	}
}

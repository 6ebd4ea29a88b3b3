//go:build lab

// Package fleet runs the example control repo on lab hosts with real systemd, git and Vault.
package fleet

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/labtest"
)

const patience = 3 * time.Minute

type status struct {
	Name, State, Error string
	WantedCommit       string `json:"wanted_commit"`
	AppliedCommit      string `json:"applied_commit"`
}

type fleet struct {
	*testing.T
	server          *labtest.Host
	web1, web2, lb1 *labtest.Host
	password        string
}

func (f *fleet) hosts() []*labtest.Host { return []*labtest.Host{f.web1, f.web2, f.lb1} }

// push commits what script does to the control repo, and returns the commit.
func (f *fleet) push(script string) string {
	return strings.TrimSpace(f.server.Must("cd /root/control\n" + script + "\ngit add -A; git commit -qm Change; git push -q origin production; git rev-parse HEAD"))
}

func (f *fleet) startServer() (token string) {
	root, vault := labtest.Root(f), labtest.Vault(f)
	f.server = labtest.Boot(f, labtest.Reference, "server", 10, filepath.Join(root, "test/fleet"), filepath.Dir(filepath.Dir(vault)))
	f.server.Must(fmt.Sprintf(`
		git config --global user.name Test; git config --global user.email test@example.test
		git init -q --bare /srv/git/control.git
		cp -r '%s/test/fleet/control-repo' /root/control; cd /root/control
		git init -q -b production; git remote add origin /srv/git/control.git
		systemd-run -q git daemon --export-all --base-path=/srv/git --listen=%[2]s
		ln -s '%s' /usr/local/bin/vault
		systemd-run -q -E HOME=/root vault server -dev -dev-root-token-id=root -dev-listen-address=%[2]s:8200`, root, f.server.Address, vault))
	env := "export VAULT_TOKEN=root VAULT_ADDR=http://" + f.server.Address + ":8200\n"
	f.server.Await(patience, env+"vault kv put secret/shop/database password="+f.password)
	return f.server.Must(env + `echo 'path "secret/data/shop/*" { capabilities = ["read"] }' | vault policy write shop - >/dev/null
		vault token create -policy=shop -field=token`)
}

func (f *fleet) startHosts(token string) {
	binary, units := labtest.Binary(f), filepath.Join(labtest.Root(f), "systemd")
	boot := func(name string, n int) *labtest.Host {
		h := labtest.Boot(f, labtest.Bare, name, n, filepath.Dir(binary), units)
		h.Write("/etc/pullet/vault.token", token, 0o600)
		h.Write("/etc/pullet/config.yaml", fmt.Sprintf(`repo: git://%[1]s/control.git
environment: production
basemodulepath: /usr/share/puppet/modules
poll: 5s
git: { timeout: 10s }
mesh: { bind: "0.0.0.0:7946", join: ["198.18.0.11:7946"], secret_file: /etc/pullet/mesh.secret }
vault: { address: "http://%[1]s:8200", token_file: /etc/pullet/vault.token }
`, f.server.Address), 0o600)
		h.Must(fmt.Sprintf("command -v ruby git && exit 1; install '%s' /usr/bin/pullet; cp '%s/pullet.service' /etc/systemd/system/", binary, units))
		return h
	}
	f.web1, f.web2, f.lb1 = boot("web1", 11), boot("web2", 12), boot("lb1", 13)
	f.web1.Must("pullet mesh init")
	secret := f.web1.Must("cat /etc/pullet/mesh.secret")
	for _, h := range f.hosts() {
		h.Write("/etc/pullet/mesh.secret", secret, 0o600)
		h.Must("systemctl enable -q --now pullet")
	}
}

// await waits until each host, and lb1's view of the fleet, satisfies ok.
func (f *fleet) await(ok func(status) bool) {
	f.Helper()
	var wrong string
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Second) {
		var view struct{ Hosts []status }
		_ = json.Unmarshal([]byte(f.lb1.Try("pullet fleet --json").Output), &view)
		for _, h := range f.hosts() {
			var s status
			_ = json.Unmarshal([]byte(h.Try("pullet status --json").Output), &s)
			view.Hosts = append(view.Hosts, s)
		}
		if wrong = ""; len(view.Hosts) != 6 {
			wrong = fmt.Sprintf("%+v", view.Hosts)
		}
		for _, s := range view.Hosts {
			if !ok(s) {
				wrong += fmt.Sprintf("%+v\n", s)
			}
		}
		if wrong == "" {
			return
		}
	}
	f.Fatalf("still:\n%s\n%s", wrong, f.web1.Try("journalctl -u pullet -n 40").Output)
}

func (f *fleet) awaitCommit(commit string) {
	f.Helper()
	f.await(func(s status) bool { return s.State == "ok" && s.AppliedCommit == commit && s.WantedCommit == commit })
}

const bothAnswer = `answers=$(for _ in $(seq 12); do /opt/fleet/bin/http-get 80 / shop.example.test; done)
	grep 'shop on web1.example.test' <<<"$answers"; grep 'shop on web2.example.test' <<<"$answers"`

func TestExampleFleet(t *testing.T) {
	t.Parallel()
	f := &fleet{T: t, password: rand.Text()}
	token := f.startServer()
	commit := f.push(`sed -i 's/use_vault: false/use_vault: true/' data/roles/web.yaml`)
	f.startHosts(token)

	t.Log("it converges with no other help")
	f.awaitCommit(commit)
	for _, h := range f.hosts() {
		h.Await(patience, "fleet-health")
		for _, peer := range slices.DeleteFunc(f.hosts(), func(other *labtest.Host) bool { return other == h }) {
			h.Await(patience, fmt.Sprintf(`grep -P '^%s\s+%s.example.test' /etc/hosts
				[ "$(grep -c '%[2]s.example.test' /etc/ssh/ssh_known_hosts)" = 3 ]`, peer.Address, peer.Name))
		}
	}
	f.lb1.Await(patience, bothAnswer)

	t.Log("a further run changes nothing, and an edit is mended")
	for _, h := range f.hosts() {
		h.Await(patience, "pullet run") // a run that a peer's last export caused may still be due
		h.Must(`pullet run; cp /etc/motd /root/motd; echo edited >/etc/motd
			pullet run && exit 1 || [ $? = 2 ]; cmp /etc/motd /root/motd`)
	}

	t.Log("the password is in its file, and nowhere else")
	for _, h := range []*labtest.Host{f.web1, f.web2} {
		h.Must("grep -x 'db_password = " + f.password + "' /etc/shop/shop.conf; echo edited >>/etc/shop/shop.conf")
	}
	for _, h := range f.hosts() {
		all := h.Must(`pullet run --debug --show_diff || true; journalctl -a; pullet exports --json; pullet fleet --json
			find /var/lib/pullet /var/log -type f -exec cat {} +`)
		if strings.Contains(all, f.password) {
			t.Errorf("the password leaked on %s", h.Name)
		}
	}

	t.Log("a commit reaches all three")
	commit = f.push(`echo "file { '/etc/pushed': content => 'yes' }" >>manifests/site.pp`)
	f.awaitCommit(commit)

	t.Log("an idle daemon holds less than 48 MB")
	for _, h := range f.hosts() {
		const resident = "ps -o rss= -p $(systemctl show -p MainPID --value pullet)"
		h.Await(patience, "pullet run; sleep 1; [ $("+resident+") -lt 49152 ]")
		t.Logf("%s holds %s KiB", h.Name, strings.TrimSpace(h.Must(resident)))
	}

	t.Log("a broken commit leaves them enforcing the last good one")
	broken := f.push(`printf "class twice {}\nclass { 'twice': }\nclass { 'twice': }\n" >manifests/twice.pp`)
	f.await(func(s status) bool {
		return s.State == "stale" && s.AppliedCommit == commit && s.WantedCommit == broken &&
			strings.Contains(s.Error, "Duplicate declaration") && strings.Contains(s.Error, "manifests/twice.pp, line: 3")
	})
	for _, h := range f.hosts() {
		h.Must(`rm /etc/pushed; pullet run && exit 1 || [ $? = 10 ]; grep yes /etc/pushed
			pullet status | grep 'twice.pp, line: 3'; pullet fleet | grep 'twice.pp'`)
	}
	f.awaitCommit(f.push("rm manifests/twice.pp"))

	t.Log("lb1, rebooted and alone, keeps its pool")
	f.lb1.Must("cp /etc/haproxy/haproxy.cfg /root/haproxy.cfg; rm /etc/haproxy/haproxy.cfg; sync")
	f.lb1.Reboot()
	f.lb1.Await(patience, `pullet status | grep 'is stale'
		grep 'server web1 198.18.0.11' /etc/haproxy/haproxy.cfg; grep 'server web2 198.18.0.12' /etc/haproxy/haproxy.cfg`)
	f.lb1.Connect()
	f.lb1.Await(patience, "pullet status | grep 'is ok'; cmp /etc/haproxy/haproxy.cfg /root/haproxy.cfg\n"+bothAnswer)
}

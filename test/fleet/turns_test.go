//go:build lab && trial

package fleet

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/labtest"
)

// The unit itself notes when it goes down and when it is up, by the clock that all lab hosts share.
// It does not come up while /etc/db.hold exists.
const dbUnit = `[Service]
ExecStartPre=/bin/sh -c 'while [ -e /etc/db.hold ]; do sleep 0.2; done; sleep 0.5; cp /etc/db.conf /run/db.version'
ExecStart=/bin/sleep infinity
ExecStartPost=/usr/local/bin/db-note up
ExecStop=/usr/local/bin/db-note down
TimeoutStartSec=infinity
`

const dbPolicy = `turns:
  - name: database
    hosts: ['db*']
    resources: ['Service[db]']
    health: systemctl is-active db
    timeout: 5s
    lock: secret/data/pullet/database
`

type cluster struct {
	*fleet
	members []*labtest.Host
	version int
	commit  string
}

func certname(h *labtest.Host) string { return strings.TrimPrefix(h.Name, "turns-") }

func (c *cluster) vault(script string) string {
	return c.server.Await(patience, "export VAULT_TOKEN=root VAULT_ADDR=http://"+c.server.Address+":8200\n"+script)
}

func (c *cluster) boot() {
	vault, binary, units := labtest.Vault(c), labtest.Binary(c), filepath.Join(labtest.Root(c), "systemd")
	c.server = labtest.Boot(c, labtest.Reference, "turns-server", 110, filepath.Dir(filepath.Dir(vault)))
	c.server.Write("/root/control/pullet.yaml", dbPolicy, 0o644)
	c.server.Must(fmt.Sprintf(`
		git config --global user.name Test; git config --global user.email test@example.test
		git init -q --bare /srv/git/control.git
		cd /root/control; mkdir manifests; git init -q -b production; git remote add origin /srv/git/control.git
		systemd-run -q git daemon --export-all --base-path=/srv/git --listen=%[1]s
		ln -s '%[2]s' /usr/local/bin/vault
		systemd-run -q -E HOME=/root -p StandardOutput=file:/root/vault.log vault server -dev -dev-root-token-id=root -dev-listen-address=%[1]s:8200`,
		c.server.Address, vault))
	token := c.vault(`echo 'path "secret/data/pullet/*" { capabilities = ["create", "read", "update"] }' | vault policy write db - >/dev/null
		vault token create -policy=db -field=token`)
	c.change()

	var secret string
	for i := 1; i <= 5; i++ {
		h := labtest.Boot(c, labtest.Bare, fmt.Sprint("turns-db", i), 110+i, filepath.Dir(binary), units)
		c.members = append(c.members, h)
		h.Write("/etc/systemd/system/db.service", dbUnit, 0o644)
		h.Write("/usr/local/bin/db-note", "#!/bin/sh\necho $(date +%s%N) "+certname(h)+" $1 >>/var/log/db.events\n", 0o755)
		h.Write("/etc/pullet/vault.token", token, 0o600)
		h.Write("/etc/pullet/config.yaml", fmt.Sprintf(`repo: git://%[1]s/control.git
certname: %[2]s
poll: 1s
git: { timeout: 10s }
mesh: { bind: "0.0.0.0:7946", join: ["198.18.0.111:7946"], secret_file: /etc/pullet/mesh.secret }
vault: { address: "http://%[1]s:8200", token_file: /etc/pullet/vault.token }
`, c.server.Address, certname(h)), 0o600)
		h.Must(fmt.Sprintf("install '%s' /usr/bin/pullet; cp '%s/pullet.service' /etc/systemd/system/", binary, units))
		if i == 1 {
			secret = h.Must("pullet mesh init >/dev/null 2>&1; cat /etc/pullet/mesh.secret")
		}
		h.Write("/etc/pullet/mesh.secret", secret, 0o600)
		h.Must("systemctl enable -q --now pullet")
	}
}

// change pushes a commit for which every member must restart.
func (c *cluster) change() {
	c.version++
	c.commit = c.push(fmt.Sprintf(`echo "file { '/etc/db.conf': content => '%d' } ~> service { 'db': ensure => running }" >manifests/site.pp`, c.version))
}

func each(hosts []*labtest.Host, script string) {
	for _, h := range hosts {
		h.Must(script)
	}
}

// converge waits until the hosts are ok, and their service runs the newest version.
func (c *cluster) converge(hosts []*labtest.Host) {
	c.Helper()
	for _, h := range hosts {
		h.Await(patience, fmt.Sprintf("pullet status; grep -x %d /run/db.version; pullet status | grep 'is ok'; systemctl is-active db", c.version))
	}
}

// stall waits until the hosts say why they are not ok, with the newest version on disk.
func (c *cluster) stall(hosts []*labtest.Host, why string) {
	c.Helper()
	for _, h := range hosts {
		h.Await(patience, fmt.Sprintf("grep -x %d /etc/db.conf; status=$(pullet status || true); echo \"$status\"; grep -q '%s' <<<\"$status\"", c.version, why))
	}
}

// catchRestart makes a change, and gives the member that goes first, which stays down until its /etc/db.hold is removed.
func (c *cluster) catchRestart() (holder *labtest.Host, others []*labtest.Host) {
	c.Helper()
	each(c.members, "touch /etc/db.hold")
	c.change()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		for i, h := range c.members {
			if h.Try("tail -n 1 /var/log/db.events | grep down").Code == 0 {
				others = slices.Delete(slices.Clone(c.members), i, i+1)
				each(others, "rm /etc/db.hold")
				c.stall(others, "held by "+certname(h))
				return h, others
			}
		}
	}
	c.Fatal("no member restarted")
	return nil, nil
}

func (c *cluster) neverHadTwoDown() {
	var events []string
	for _, h := range c.members {
		events = slices.AppendSeq(events, strings.Lines(h.Must("cat /var/log/db.events")))
	}
	slices.Sort(events)
	down, restarts := map[string]bool{}, 0
	for _, event := range events {
		fields := strings.Fields(event)
		member, what := fields[1], fields[2]
		if what == "up" {
			delete(down, member)
			continue
		}
		down[member] = true
		restarts++
		if len(down) > 1 {
			c.Fatalf("two members were down at %s:\n%s", fields[0], strings.Join(events, ""))
		}
	}
	if least := len(c.members) * (c.version - 1); restarts < least {
		c.Errorf("%d restarts were noted, want %d or more", restarts, least)
	}
	c.Logf("%d restarts, one at a time", restarts)
}

func TestFiveMembersNeverHaveTwoDown(t *testing.T) {
	c := &cluster{fleet: &fleet{T: t}}
	c.boot()
	c.converge(c.members)

	t.Log("the holder's daemon is killed in the middle of a restart, and so is a waiter's")
	holder, others := c.catchRestart()
	each([]*labtest.Host{holder, others[0]}, "systemctl kill --kill-whom=main -s KILL pullet")
	holder.Await(patience, "[ $(systemctl show -p NRestarts --value pullet) -gt 0 ]; systemctl is-active pullet")
	holder.Must("rm /etc/db.hold")
	c.converge(c.members)

	t.Log("the holder loses power, and comes back with no network")
	holder, others = c.catchRestart()
	holder.Reboot()
	holder.Await(patience, "rm -f /etc/db.hold; systemctl is-active db")
	c.stall([]*labtest.Host{holder}, "keeps its place")
	c.stall(others, "held by "+certname(holder))
	holder.Connect()
	c.converge(c.members)

	t.Log("the mesh is split in two, and one member cannot reach Vault")
	const filter = "apt-get install -y -qq --no-install-recommends nftables >/dev/null\n" +
		"nft add table ip cut; nft add chain ip cut out '{ type filter hook output priority 0; }'; nft add chain ip cut in '{ type filter hook input priority 0; }'\n"
	each(c.members[:2], filter+"nft add rule ip cut out ip daddr 198.18.0.113-198.18.0.115 drop; nft add rule ip cut in ip saddr 198.18.0.113-198.18.0.115 drop")
	c.members[4].Must(filter + "nft add rule ip cut out tcp dport 8200 reject with tcp reset")
	c.change()
	c.converge(c.members[:4])
	c.stall(c.members[4:], "needs its lock in Vault")
	each([]*labtest.Host{c.members[0], c.members[1], c.members[4]}, "nft delete table ip cut")
	c.converge(c.members)

	t.Log("Vault is sealed in the middle of a restart")
	holder, others = c.catchRestart()
	c.vault("vault operator seal")
	holder.Must("rm /etc/db.hold")
	c.stall([]*labtest.Host{holder}, "keeps its place")
	each(others, fmt.Sprintf("pullet run | grep 'needs its lock in Vault' || pullet status | grep sealed; grep -x %d /run/db.version", c.version-1))
	c.vault(`vault operator unseal "$(sed -n 's/^Unseal Key: //p' /root/vault.log)"`)
	c.converge(c.members)

	c.neverHadTwoDown()
}

//go:build trial

package fleet

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/pullet/internal/labtest"
)

// estate is a Puppet Server with PuppetDB, and three agents.
type estate struct {
	*testing.T
	server          *labtest.Host
	web1, web2, lb1 *labtest.Host
}

func (e *estate) agents() []*labtest.Host { return []*labtest.Host{e.web1, e.web2, e.lb1} }

const estateHosts = `cat >/etc/hosts <<END
127.0.0.1 localhost
198.18.0.220 puppet.example.com git.example.com puppet
198.18.0.221 move-web1.example.com web1.example.com move-web1
198.18.0.222 move-web2.example.com move-web2
198.18.0.223 move-lb1.example.com move-lb1
END
`

func (e *estate) startServer(binds ...string) {
	repo := filepath.Join(labtest.Root(e), "test/fleet/testdata/moving")
	e.server = labtest.Boot(e, labtest.Server, "move-server", 220, append(binds, repo)...)
	e.server.Must(estateHosts + `
		git config --global user.name Test; git config --global user.email test@example.test; git config --system safe.directory '*'
		git init -q --bare -b production /srv/git/control.git
		mkdir -p /etc/puppet/code/environments; cd /etc/puppet/code/environments
		cp -r ` + repo + ` production; cd production
		mv custom_trusted_oid_mapping.yaml /etc/puppet
		git init -q -b production; git add -A; git commit -qm First
		git remote add origin /srv/git/control.git; git push -qu origin production
		systemd-run -q git daemon --export-all --base-path=/srv/git --listen=198.18.0.220

		printf '[main]\ncertname = puppet.example.com\nserver = puppet.example.com\n[server]\nautosign = true\n' >/etc/puppet/puppet.conf
		printf 'storeconfigs = true\nstoreconfigs_backend = puppetdb\n' >>/etc/puppet/puppet.conf
		printf '[main]\nserver_urls = https://puppet.example.com:8081\n' >/etc/puppet/puppetdb.conf
		printf 'server:\n  facts: {terminus: puppetdb, cache: json}\n' >/etc/puppet/routes.yaml
		sed -i 's/-Xms1g -Xmx1g/-Xmx1g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC/' /etc/default/puppetserver
		mkdir -p /etc/systemd/system/puppetserver.service.d
		printf '[Service]\nTimeoutStartSec=900\n' >/etc/systemd/system/puppetserver.service.d/patient.conf
		systemctl daemon-reload`)
	e.server.Must(`systemctl start puppetserver || { journalctl -u puppetserver -n 40; exit 1; }
		ssl=/var/lib/puppet/ssl
		install -o puppetdb -m 600 $ssl/private_keys/puppet.example.com.pem /etc/puppetdb/key.pem
		install -o puppetdb $ssl/certs/puppet.example.com.pem /etc/puppetdb/cert.pem
		install -o puppetdb $ssl/certs/ca.pem /etc/puppetdb/ca.pem
		printf 'ssl-host = 0.0.0.0\nssl-port = 8081\nssl-key = /etc/puppetdb/key.pem\nssl-cert = /etc/puppetdb/cert.pem\nssl-ca-cert = /etc/puppetdb/ca.pem\n' \
			>>/etc/puppetdb/conf.d/jetty.ini`)
	e.server.StartPuppetDB()
}

const agentRun = "puppet agent --test --color=false || [ $? = 2 ]"

func (e *estate) startAgent(name, role string, n int, binary string) *labtest.Host {
	h := labtest.Boot(e, labtest.Reference, name, n, filepath.Dir(binary))
	h.Write("/etc/puppet/puppet.conf", "[main]\nserver = puppet.example.com\n[agent]\ncertname = "+name+".example.com\nruninterval = 4h\n", 0o644)
	h.Write("/etc/puppet/csr_attributes.yaml", "extension_requests:\n  pp_role: "+role+"\n  pp_zone: 'zoné 1'\n"+
		"  1.3.6.1.4.1.34380.1.2.1: gold\n  1.3.6.1.4.1.34380.1.2.2: unnamed\n", 0o644)
	h.Must(estateHosts + "install " + binary + " /usr/bin/pullet; apt-get install -qy iptables iptables-persistent\n" + agentRun)
	return h
}

// manualSteps gives the shell blocks of the manual's page, in order. Only the repo's address is the lab's.
func manualSteps(t *testing.T) (steps []string) {
	page, err := os.ReadFile(filepath.Join(labtest.Root(t), "docs/moving.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		steps = append(steps, strings.ReplaceAll(block[1], "https://git.example.com", "git://git.example.com"))
	}
	if len(steps) != 6 {
		t.Fatalf("the page has %d blocks of commands, and this test knows 6", len(steps))
	}
	return steps
}

// fingerprint changes when a managed file is so much as rewritten, or a rule changes.
const fingerprint = `stat -c '%n %i %Z' /etc/hosts /etc/site/*; cat /etc/hosts /etc/site/*; iptables -S`

func TestMovingFromPuppetServer(t *testing.T) {
	steps := manualSteps(t)
	prepare, first, others, look, takeover, undo := steps[0], steps[1], steps[2], steps[3], steps[4], steps[5]
	binary := labtest.Binary(t)
	e := &estate{T: t}
	e.startServer(filepath.Dir(binary))
	e.web1 = e.startAgent("move-web1", "web", 221, binary)
	e.web2 = e.startAgent("move-web2", "web", 222, binary)
	e.lb1 = e.startAgent("move-lb1", "lb", 223, binary)

	t.Log("1 and 2: the repo is examined and prepared, and the agents open the mesh's port")
	const checkout = "cd /etc/puppet/code/environments/production\n"
	e.server.Must(checkout + "install " + binary + ` /usr/bin/pullet
		pullet doctor . --os debian | grep pp_role; pullet check . --os debian
		sed -i 's/^\$mesh_is_open = false/$mesh_is_open = true/' manifests/site.pp
		` + prepare)
	before := map[*labtest.Host]string{}
	for _, h := range e.agents() {
		h.Must(agentRun + "; systemctl enable -q puppet; iptables -S | grep -- '-j DROP'")
		before[h] = h.Must(fingerprint)
	}
	e.lb1.Must("[ $(wc -l </etc/site/pool) = 2 ]")
	t.Log("Puppet Server's $trusted: " + e.web1.Must("cat /etc/site/trusted"))

	t.Log("3: every host joins, the balancer before its second member")
	e.web1.Must(first)
	secret := e.web1.Must("cat /etc/pullet/mesh.secret")
	for _, h := range []*labtest.Host{e.lb1, e.web2} {
		h.Write("/etc/pullet/mesh.secret", secret, 0o600)
		h.Must(others)
	}
	e.lb1.Await(patience, `[ "$(pullet fleet --json | grep -c '"state": "ok"')" = 3 ]`)
	if out := e.lb1.Must(look); strings.Count(out, "certified until") != 3 || strings.Count(out, ".example.com  move-web") != 2 {
		t.Errorf("the fleet is not whole:\n%s", out)
	}

	t.Log("4: each is taken over, and one goes back and forth")
	takeOver := func(h *labtest.Host) {
		out := h.Must("echo y | " + takeover)
		if !strings.Contains(out, "would change 0 resources") || strings.Contains(out, "/Stage[main]") {
			t.Errorf("on %s:\n%s", h.Name, out)
		}
		h.Await(patience, "pullet status | grep 'is ok'; ! grep 'noop: true' /etc/pullet/config.yaml")
		h.Must("systemctl is-enabled puppet && exit 1; puppet agent --test 2>&1 | grep 'pullet manages this host'")
	}
	takeOver(e.web1)
	e.web1.Must(undo + "systemctl is-enabled puppet; puppet agent --test")
	takeOver(e.web1)
	takeOver(e.web2)
	e.lb1.Must("puppet agent --test") // PuppetDB still has the members
	takeOver(e.lb1)

	t.Log("pullet's CA commands and Puppet's share one folder")
	e.server.Must(`cd /root; ca=/etc/puppet/puppetserver/ca
		echo 'extension_requests: {pp_role: web}' >csr.yaml
		for name in ours theirs; do pullet cert request --certname $name.example.com --key-file $name.key --csr-attributes csr.yaml -o $name.csr; done
		pullet cert sign ours.csr --ca-dir $ca --yes -o ours.pem
		as() { curl -fsS --cacert $ca/ca_crt.pem "$@"; }
		as --cert ours.pem --key ours.key -H 'Accept: application/json' 'https://puppet.example.com:8140/puppet/v3/node/ours.example.com?environment=production'
		as -X PUT -H 'Content-Type: text/plain' --data-binary @theirs.csr https://puppet.example.com:8140/puppet-ca/v1/certificate_request/theirs.example.com
		pullet cert show $ca/signed/theirs.example.com.pem | grep 'pp_role = "web"'
		pullet cert revoke theirs.example.com --ca-dir $ca
		puppetserver ca list --all | grep -A3 '^Revoked' | grep theirs`)

	t.Log("with the server gone, nothing has changed, $trusted and the pool included")
	e.server.Must("systemctl stop puppetserver puppetdb")
	for _, h := range e.agents() {
		h.Must("pullet run")
		if after := h.Must(fingerprint); after != before[h] {
			t.Errorf("%s had\n%s\nand has\n%s", h.Name, before[h], after)
		}
	}
}

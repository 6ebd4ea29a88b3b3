//go:build lab

package fleet

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/labtest"
)

// TestTakeover has a real agent but no server. The trial in moving_test.go has both.
func TestTakeover(t *testing.T) {
	t.Parallel()
	dir, binary := labtest.Dir(t), labtest.Binary(t)
	repo := gittest.New(t, filepath.Join(dir, "control"))
	repo.Commit("manifests/site.pp", `class role::db { file { '/etc/role': content => 'db' } }
		if $trusted['extensions']['pp_role'] == 'db' { include role::db }`)
	repo.Git("branch", "staging")
	h := labtest.Boot(t, labtest.Reference, "takeover", 0, dir, filepath.Dir(binary))
	says := func(script string, code int, phrases ...string) {
		t.Helper()
		result := h.Try(script)
		for _, phrase := range phrases {
			if result.Code != code || !strings.Contains(strings.Join(strings.Fields(result.Output), " "), phrase) {
				t.Fatalf("%s: want exit %d and %q, got %d:\n%s", script, code, phrase, result.Code, result.Output)
			}
		}
	}
	h.Write("/etc/puppet/puppet.conf", "[agent]\ncertname = db.example.test\nenvironment = staging\nruninterval = 1h\nskip_tags = slow\nserver = localhost\n", 0o644)
	h.Write("/etc/puppet/csr_attributes.yaml", "extension_requests: {pp_role: db}", 0o644)
	h.Write("/var/cache/puppet/state/classes.txt", "settings\nrole::db\nprofile::backup\n", 0o640)
	h.Must(`install ` + binary + ` /usr/bin/pullet; cd /root; ssl=/var/lib/puppet/ssl; mkdir -p $ssl/certs
		pullet cert init; cp ca/ca_crt.pem $ssl/certs/ca.pem; cp ca/ca_crl.pem $ssl/crl.pem
		pullet cert request --certname db.example.test --key-file $ssl/private_keys/db.example.test.pem -o db.csr
		pullet cert sign db.csr --yes -o $ssl/certs/db.example.test.pem
		puppet agent --disable 'disk swap'; systemctl enable -q puppet`)
	initialise := "pullet init --repo " + repo.Dir

	t.Log("plain init and doctor say what would differ")
	says(initialise+" --no-service", 0, "--from-agent", "its certname is db.example.test", "environment is staging", "has pp_role", "disk swap")
	says("pullet doctor", 0, "its certname is db.example.test")

	t.Log("the agent's settings come over, and its lock becomes a pause")
	says(initialise+" --from-agent --force --join 127.0.0.1:1 --vault-address https://127.0.0.1:2 --vault-cert-role db", 0, "paused", "skip_tags = slow")
	says("cat /etc/pullet/config.yaml", 0, "certname: db.example.test", "environment: staging", "interval: 1h", "noop: true", "cert: role: db")
	says("pullet takeover --yes", 1, "paused", "disk swap")

	t.Log("takeover refuses a cold mesh, missing classes and silence")
	says("pullet resume; pullet takeover --yes", 1, "the mesh is cold", "lacks classes that the agent's last one had: profile::backup")
	h.Must("puppet agent --enable; sed -i /backup/d /var/cache/puppet/state/classes.txt; pullet mesh init")
	h.Await(patience, "pullet status --json | grep '\"warm\": true'")
	says("pullet takeover </dev/null", 1, "would change 1 resource", "--yes")
	h.Must("test ! -e /etc/role; systemctl is-enabled puppet")

	says("echo y | pullet takeover", 0, "Stopped and disabled the agent", "Started pullet.service")
	h.Must("grep -x db /etc/role; systemctl is-active pullet; ! systemctl is-enabled puppet")
	says("cat /var/cache/puppet/state/agent_disabled.lock", 0, "pullet manages this host")

	says("pullet takeover --undo", 0, "back in noop")
	h.Must("systemctl is-enabled puppet; test ! -e /var/cache/puppet/state/agent_disabled.lock; rm /etc/role; pullet run || true; test ! -e /etc/role")
	says("pullet takeover --undo", 1, "nothing to undo")
}

//go:build lab

package fleet

import (
	"path/filepath"
	"regexp"
	"testing"

	"example.com/pullet/internal/labtest"
)

// The git server listens on the relay's loopback, so the web host has no route to it.
func TestABareHostWithNoRouteToGit(t *testing.T) {
	t.Parallel()
	binary := labtest.Binary(t)
	relay := labtest.Boot(t, labtest.Reference, "git-relay", 160, filepath.Dir(binary), filepath.Join(labtest.Root(t), "test/fleet"))
	web := labtest.Boot(t, labtest.Bare, "git-web", 161, filepath.Dir(binary))
	const setUp = "pullet init --repo git://127.0.0.1/control --basemodulepath /usr/share/puppet/modules "
	relay.Must(`install '` + binary + `' /usr/bin/pullet
		git config --global user.name Test; git config --global user.email test@example.test
		mkdir -p /srv/git; cp -r '` + labtest.Root(t) + `/test/fleet/control-repo' /srv/git/control; cd /srv/git/control
		echo 'git: { relays: [relay.example.test] }' >>pullet.yaml
		git init -q -b production; git add -A; git commit -qm Start
		systemd-run -q git daemon --export-all --base-path=/srv/git --listen=127.0.0.1`)
	relay.Await(patience, "git ls-remote git://127.0.0.1/control")
	relay.Must(setUp + "--certname relay.example.test --noop --no-start; pullet mesh init; systemctl start pullet")
	key := regexp.MustCompile(`\b[0-9a-f]{32}\b`).FindString(relay.Await(patience, "pullet mesh members | grep 'own key'"))

	web.Write("/etc/pullet/mesh.secret", relay.Must("cat /etc/pullet/mesh.secret"), 0o600)
	web.Must("command -v ruby git && exit 1; install '" + binary + "' /usr/bin/pullet\n" +
		setUp + "--certname web1.example.test --join " + relay.Address + " --relays relay.example.test=" + key + " | grep 'from its peers alone'")
	web.Await(3*patience, "pullet status | grep 'is ok'; fleet-health; /opt/fleet/bin/http-get 80 / shop.example.test | grep 'shop on '")

	relay.Must(`cd /srv/git/control; echo "file { '/etc/pushed': content => 'yes' }" >>manifests/site.pp; git commit -qam Change`)
	web.Await(patience, "pullet run || true; grep yes /etc/pushed; pullet doctor | grep 'says relay.example.test'")
}

package settings

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/pullet/internal/puppet/pcore"
)

func TestPathsFollowTheAgentThatIsInstalled(t *testing.T) {
	for _, c := range []struct {
		name         string
		has          []string
		uid          int
		vardir, cert string
	}{
		{"no agent", nil, 0, "/srv/state", "/etc/puppetlabs/puppet/ssl/certs/a.pem"},
		{"Puppet's package", []string{"opt/puppetlabs/puppet/bin/puppet"}, 0, "/opt/puppetlabs/puppet/cache", "/etc/puppetlabs/puppet/ssl/certs/a.pem"},
		{"Debian's package", []string{"usr/bin/puppet", "etc/puppet"}, 0, "/var/cache/puppet", "/var/lib/puppet/ssl/certs/a.pem"},
		{"Debian's package, removed", []string{"var/cache/puppet"}, 0, "/var/cache/puppet", "/var/lib/puppet/ssl/certs/a.pem"},
		{"not root", []string{"var/cache/puppet"}, 1000, "/srv/state", "/etc/puppetlabs/puppet/ssl/certs/a.pem"},
	} {
		root := t.TempDir()
		for _, path := range c.has {
			if err := os.MkdirAll(filepath.Join(root, path), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		layout := OfHost(root, "/srv/state", c.uid)
		got := Defaults(layout, "a", "")
		if got["vardir"] != pcore.String(c.vardir) || got["hostcert"] != pcore.String(c.cert) {
			t.Errorf("%s: vardir is %v and hostcert %v", c.name, got["vardir"], got["hostcert"])
		}
		if seen := WithVardir(layout.Vardir); seen != layout {
			t.Errorf("%s: from its facts, the host seems to have %+v", c.name, seen)
		}
	}
}

//go:build lab

package facts

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/puppet/pcore"
)

// flatten lists each leaf of v under its dotted path.
func flatten(path string, v pcore.Value, leaves map[string]string) {
	hash, _ := v.(*pcore.Hash)
	if hash.Len() == 0 {
		leaves[path] = string(pcore.JSON(v))
	}
	for key, value := range hash.All() {
		flatten(strings.TrimPrefix(path+"."+pcore.ToString(key), "."), value, leaves)
	}
}

func TestFactsEqualPuppets(t *testing.T) {
	const (
		moving = `^(load_averages|system_uptime|uptime|memoryfree|swapfree|processors\.speed)|\.(available|used|capacity)(_bytes)?$`
		// docs/facts.md lists these.
		different = `^(client(cert|noop|version)|mountpoints|hypervisors\.kvm)|^disks\.\w+\.serial|^partitions\..*\.mount$`
		// Puppet would otherwise try the metadata address of a cloud.
		noCloud = `facts: { blocklist: ["EC2", "GCE", "az_metadata", "cloud"] }`
	)
	binary := labtest.Binary(t)
	host := labtest.Boot(t, labtest.Reference, "data-facts", 0, filepath.Dir(binary))
	host.Write("/etc/facter/facter.conf", noCloud, 0o644)
	host.Write("/etc/facter/facts.d/site.yaml", "role: web\nracks: [1, 2]\n", 0o644)
	host.Write("/etc/facter/facts.d/owner", "#!/bin/sh\necho owner=ops\n", 0o755)
	host.Must("ip link add v0 type veth peer name v1 && ip address add 192.0.2.10/24 dev v0 && ip address add 192.0.2.11/24 dev v0 label v0:1 && " +
		"ip address add 2001:db8::10/64 dev v0 nodad")
	read := func(command string) map[string]string {
		host.Try("FACTER_tier=blue " + command + " --show-legacy --modulepath " + labtest.HostModules + " >/tmp/facts")
		v, err := pcore.ParseJSON([]byte(host.Must("cat /tmp/facts")))
		if err != nil {
			t.Fatalf("%s: %v", command, err)
		}
		leaves := map[string]string{}
		flatten("", v, leaves)
		return leaves
	}
	theirs, ours := read("puppet facts show"), read(binary+" facts")
	if len(theirs) < 150 {
		t.Fatalf("Puppet gave only %d values", len(theirs))
	}
	for path := range ours {
		theirs[path] += "" // so that a fact that only pullet has is compared too
	}
	moves, differs := regexp.MustCompile(moving), regexp.MustCompile(different)
	for path, want := range theirs {
		if got := ours[path]; got != want && !differs.MatchString(path) && (!moves.MatchString(path) || got == "" || want == "") {
			t.Errorf("%s: pullet has %s, Puppet has %s", path, got, want)
		}
	}
	// Debian's Facter lacks the library that it needs for mount points.
	if want := strings.TrimSpace(host.Must("df -B1 --output=size / | tail -1")); ours["mountpoints./.size_bytes"] != want {
		t.Errorf("the size of / is %s, and df says %s", ours["mountpoints./.size_bytes"], want)
	}
	t.Logf("compared %d values", len(theirs))
}

package policy

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const everything = `
collect:
  nagios_service: allow
  File: { from: ['db*'], paths: [/etc/nagios/**], without: source }
mesh:
  facts: [role, networking, os.family]
  hosts: { web1: 00112233445566778899AABBCCDDEEFF }
  operators: ['ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA café']
  retired: old1
rollout:
  waves:
    - { name: canary, hosts: ['web1', '/^db\d+$/'], soak: 10m }
    - hosts: web*
`

func TestParse(t *testing.T) {
	p, err := Parse("pullet.yaml", []byte("\ufeff"+strings.ReplaceAll(everything, "\n", " \r\n")))
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"kernel", "networking", "os", "role"}; !slices.Equal(p.FactNames, want) {
		t.Errorf("facts %v, want %v", p.FactNames, want)
	}
	if _, ok := p.Collect["Nagios_service"]; !ok || !p.Retired("old1") || p.Mesh.Hosts["web1"] != "00112233445566778899aabbccddeeff" ||
		!strings.HasPrefix(string(p.Mesh.Operators[0]), "SHA256:") || p.Rollout.Waves[0].Soak != 10*time.Minute {
		t.Errorf("%+v", p)
	}
	for host, want := range map[string]int{"web1": 0, "db12": 0, "web10": 1, "db1x": 2} {
		if got := p.Rollout.WaveOf(host); got != want {
			t.Errorf("%s is in wave %d, want %d", host, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"colect: {}":                                    "Did you mean 'collect'? (file: pullet.yaml, line: 1",
		"rollout:\n  waves:\n    - sook: 1m":            "Did you mean 'soak'? (file: pullet.yaml, line: 3",
		"collect: { File: yes please }":                 "not allow, deny or a mapping",
		"collect: { File: allow, file: deny }":          "File twice",
		"collect: { File: { paths: etc } }":             "not an absolute path",
		"collect: { File: { targets: /x } }":            "Host and Sshkey only",
		"collect: { File: { from: '/(/' } }":            "not a pattern",
		"collect: { File: { from: [{ a: b }] } }":       "unknown key",
		"mesh: { hosts: { a: b } }":                     "32 hex digits",
		"mesh: { operators: [me] }":                     "not an SSH public key",
		"mesh: { retired: ['web*'] }":                   "not a certname",
		"mesh: { max_shrink: 120% }":                    "not a percentage",
		"mesh: { duplicates: first }":                   "neither fail nor keep",
		"rollout: { waves: [{ name: a }] }":             "'a' needs 'hosts'",
		"rollout: { waves: [{ hosts: a, soak: soon }]}": "not a length of time",
	} {
		if _, err := Parse("pullet.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(everything))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := Parse("pullet.yaml", data); err == nil && p.Rollout.WaveOf("web1") > len(p.Rollout.Waves) {
			t.Error("a wave past the last")
		}
	})
}

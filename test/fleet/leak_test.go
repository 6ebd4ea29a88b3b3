//go:build lab

package fleet

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/labtest"
)

// leakSite sends a secret of each source into each kind of resource. Under the
// fact "fail" each of them fails, in a way that is likely to quote its input.
const leakSite = `
define sinks ($secret, $fail) {
  $dir = $fail ? { true => "/srv/missing/${title}", default => "/srv/${title}" }
  $wrap = $secret ? {
    Deferred  => Deferred('sprintf', ['key=%s', $secret]),
    Sensitive => Sensitive("key=${secret.unwrap}"),
    default   => "key=${secret}",
  }
  file { "/srv/${title}": ensure => directory }
  file { "/srv/${title}/file": content => $secret, backup => true, validate_cmd => $fail ? { true => '/bin/sh -c "cat %; false"', default => undef } }
  concat { "${dir}/concat": }
  concat_fragment { "${title} secret": target => "${dir}/concat", content => $secret }
  concat::fragment { "${title} plain": target => "${dir}/concat", content => "plain ${facts['round']}\n" }
  # A file that is no secret itself, but that others write secrets into.
  file { "/srv/${title}/shared": content => "round ${facts['round']}\n" }
  -> file_line { $title: path => "${dir}/shared", line => $wrap, match => '^key=' }
  ini_setting { $title: require => File["/srv/${title}/shared"], path => "${dir}/shared", section => 'main', setting => 'password', value => $secret }
  exec { "${title} command": command => $secret ? {
      Deferred  => Deferred('sprintf', ["echo %s; exit ${Integer($fail)}", $secret]),
      Sensitive => Sensitive("echo ${secret.unwrap}; exit ${Integer($fail)}"),
      default   => "echo ${secret}; exit ${Integer($fail)}",
    }, provider => shell, logoutput => true }
  exec { "${title} environment": command => "echo \$key; exit ${Integer($fail)}", environment => [$wrap], provider => shell, logoutput => true }
  user { $title: ensure => present, password => $secret, comment => $secret, gid => $fail ? { true => 4242, default => undef } }
  notify { $title: message => $secret }
  if $secret !~ String or $facts['round'] == 'export' {
    @@notify { "${title} export": message => $secret }
  }
}

if $trusted['hostname'] == 'leak' {
  $fail = $facts['round'] == 'fail'
  sinks {
    default:     fail => $fail;
    'vault':     secret => Deferred('vault_lookup::lookup', ['secret/data/deferred', { field => 'value' }]);
    'eyaml':     secret => lookup("eyaml_${facts['round']}");
    'hieravault': secret => lookup('vault_hiera');
    'sensitive': secret => Sensitive(file('/root/sensitive'));
  }
} else {
  Notify <<| |>>
}
`

const leakHiera = `version: 5
hierarchy:
  - { name: eyaml, lookup_key: eyaml_lookup_key, path: secrets.eyaml, options: { pkcs7_private_key: /root/keys/private_key.pkcs7.pem } }
  - { name: Vault, lookup_key: hiera_vault, options: { confine_to_keys: ["vault_.*"], default_field: value, mounts: { secret: [puppet] } } }
`

func TestNoSecretLeaks(t *testing.T) {
	t.Parallel()
	dir, binary, vault := labtest.Dir(t), labtest.Binary(t), labtest.Vault(t)
	h := labtest.Boot(t, labtest.Bare, "leak", 0, dir, filepath.Dir(binary), filepath.Dir(filepath.Dir(vault)))
	token := "token" + rand.Text()
	h.Must(fmt.Sprintf(`ln -s '%s' '%s' /usr/local/bin/; cd /root; pullet eyaml createkeys
		mkdir -p /etc/facter/facts.d; echo %s >/root/token
		systemd-run -q --description=vault -E HOME=/root -p StandardOutput=null vault server -dev -dev-no-store-token -dev-root-token-id=%[3]s`, binary, vault, token))

	rounds, secrets, data := []string{"succeed", "change", "fail", "export"}, map[string]string{}, ""
	for _, round := range rounds {
		for _, source := range []string{"vault", "eyaml", "hieravault", "sensitive"} {
			secrets[source+" "+round] = source + rand.Text()
		}
		data += h.Must("cd /root; pullet eyaml encrypt -o block -l eyaml_" + round + " -s " + secrets["eyaml "+round])
	}
	gittest.New(t, filepath.Join(dir, "control")).Commit("manifests/site.pp", leakSite, "hiera.yaml", leakHiera, "data/secrets.eyaml", data)
	common := "repo: " + dir + "/control\nshow_diff: true\nbasemodulepath: " + labtest.HostModules + "\n"
	h.Write("/etc/pullet/config.yaml", common+`mesh: { bind: "127.0.0.1:7946" }
metrics: { address: "127.0.0.1:9100" }
vault: { address: "http://127.0.0.1:8200", token_file: /root/token }`, 0o600)
	h.Write("/etc/pullet/peer.yaml", common+`certname: peer.example.test
state_dir: /var/lib/peer
mesh: { bind: "127.0.0.1:7947", join: ["127.0.0.1:7946"] }`, 0o600)

	var seen strings.Builder
	for i, round := range rounds {
		h.Await(patience, fmt.Sprintf(`export VAULT_ADDR=http://127.0.0.1:8200 VAULT_TOKEN=%s
			vault kv put secret/deferred value=%s; vault kv put secret/puppet/vault_hiera value=%s
			printf %s >/root/sensitive; echo round=%s >/etc/facter/facts.d/round.txt`,
			token, secrets["vault "+round], secrets["hieravault "+round], secrets["sensitive "+round], round))
		if i == 0 { // the first run has no daemon, so that its successors know no old secret
			seen.WriteString(h.Must("pullet mesh init; pullet run --debug --show_diff || [ $? = 2 ]"))
		} else {
			h.Must("pullet pause --reason restart; systemctl stop own 2>/dev/null || true; systemd-run -q -u own -p Type=notify pullet daemon --debug")
			if i == 1 {
				h.Must("systemd-run -q -p Type=notify pullet daemon --debug --config /etc/pullet/peer.yaml")
			}
			seen.WriteString(h.Try("pullet run --noop --debug; pullet resume; pullet run --debug --show_diff").Output)
		}
		switch round {
		case "fail":
			if report := h.Must("pullet report"); !strings.Contains(report, "28 failed") {
				t.Errorf("want 7 failures of each source:\n%s", report)
			}
		case "export":
			h.Must("pullet report | grep -F 'Notify[eyaml export] is not exported'")
		default:
			for name, secret := range secrets {
				if source, when, _ := strings.Cut(name, " "); when == round {
					h.Must(fmt.Sprintf(`cd /srv/%s; grep %s file; grep %[2]s concat; [ "$(grep -c %[2]s shared)" = 2 ]; grep %[2]s /etc/shadow`, source, secret))
				}
			}
		}
		if i > 0 {
			h.Await(patience, "pullet run --config /etc/pullet/peer.yaml | grep 'sensitive export'")
			seen.WriteString(h.Must(`/usr/bin/bash -c 'exec 3<>/dev/tcp/127.0.0.1/9100; printf "GET /metrics HTTP/1.0\r\n\r\n" >&3; cat <&3'
				for config in config peer; do for command in status fleet exports history report; do
					pullet $command --config /etc/pullet/$config.yaml; pullet $command --json --config /etc/pullet/$config.yaml
				done; done
				pullet compile /var/lib/pullet/code/environments/production 2>&1 || true
				find /var/lib/pullet /var/lib/peer -type f ! -name vault.json -exec cat {} +`))
		}
	}
	seen.WriteString(h.Must("journalctl -a -t pullet"))
	everything := seen.String()
	if strings.Contains(everything, token) {
		t.Error("Vault's token leaked")
	}
	everything += h.Must("cat /var/lib/pullet/vault.json")
	for name, secret := range secrets {
		for _, form := range []string{secret, fmt.Sprintf("%x", sha256.Sum256([]byte(secret)))} {
			if at := strings.Index(everything, form); at >= 0 {
				t.Errorf("the secret %q leaked: %q", name, everything[max(0, at-300):at+len(form)])
			}
		}
	}
}

func TestEyamlWorksWithHieraEyaml(t *testing.T) {
	t.Parallel()
	binary := labtest.Binary(t)
	result := labtest.Run(t, labtest.Reference, labtest.Dir(t), `set -e; pullet='`+binary+`'
		printf 'pässword\n\nline\n' >plain
		for maker in eyaml "$pullet eyaml"; do
			rm -rf keys; $maker createkeys
			"$pullet" eyaml encrypt -f plain >ours; eyaml decrypt -q -s "$(cat ours)" | cmp - plain
			eyaml encrypt -q -o string -f plain >theirs; "$pullet" eyaml decrypt -s "$(cat theirs)" | cmp - plain
		done
		mkdir -p env/production/data
		echo "{version: 5, hierarchy: [{name: e, lookup_key: eyaml_lookup_key, path: e, options: {pkcs7_private_key: $PWD/keys/private_key.pkcs7.pem, pkcs7_public_key: $PWD/keys/public_key.pkcs7.pem}}]}" >env/production/hiera.yaml
		{
			"$pullet" eyaml encrypt -o block -l block -f plain; eyaml encrypt -q -o block -l theirs -f plain
			echo "string: $(cat ours)"
			echo "mixed: a $(sed s/PKCS7,// ours) b $(cat theirs) %{environment} ENC[no token!]"
			echo "nested: {'%{environment}': ['$(cat ours)', 1]}"
		} >env/production/data/e
		code='file { "/tmp/out": content => String(["block", "theirs", "string", "mixed", "nested"].map |$k| { lookup($k) }) }'
		puppet apply --environmentpath env -e "$code"; mv /tmp/out want
		"$pullet" apply --environmentpath env -e "$code"; cmp /tmp/out want; grep pässword want`, filepath.Dir(binary))
	if result.Code != 0 {
		t.Errorf("exit %d:\n%s", result.Code, result.Output)
	}
}

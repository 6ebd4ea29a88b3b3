//go:build lab

package host

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

const appSecret = `
function secret($field, $path = 'secret/data/app') { Deferred('vault_lookup::lookup', [$path, { field => $field }]) }
file { "${dir}/user": content => secret('user') }
file { "${dir}/password": content => secret('password') }
~> exec { 'reload': command => "echo reloaded >>${dir}/reloads", provider => shell, refreshonly => true }
file { "${dir}/motd": content => 'plain' }
`

func withVault(t *testing.T) (*host, *vault) {
	h := newHost(t)
	v := startVault(t)
	v.write("secret/data/app", `{"data": {"user": "app-user", "password": "first-password"}}`)
	v.policy("secret/data/app")
	h.site(appSecret)
	return h, v
}

func (h *host) useVault(address, settings string, more ...string) {
	h.configure(append(more, fmt.Sprintf("vault: {address: '%s', %s}", address, settings))...)
}

func TestVaultCallForms(t *testing.T) {
	h, v := withVault(t)
	r, other := v.relay(), v.relay()
	v.write("secret/data/app", `{"data": {"user": "app-user", "password": "second-password", "port": 5432}}`)
	v.write("sys/mounts/old", `{"type": "kv"}`)
	v.write("old/app", `{"data": "just-a-field", "p": "version-one"}`)
	h.write("token", "\ufeff"+v.token+"\r\n")
	h.useVault(r.url, "token_file: token")
	h.env = []string{"VAULT_TOKEN=not-this-one", "VAULT_AGENT_ADDR=" + other.url, "VAULT_WRAP_TTL=1m"}
	h.site(`function look(*$args) { Deferred('vault_lookup::lookup', $args) }
		$p = look('secret/data/app', { field => 'password', unknown => 1 })
		$files = { hash => $p,
		  positional => look('/secret/data/app', '` + r.url + `/', undef, 'role', '', undef, 'user'),
		  version => look('secret/data/app?version=1', { field => 'password' }),
		  v1 => look('old/app', { field => 'p', namespace => 'team' }),
		  nested => Deferred('sprintf', ['pw=%s', $p]),
		  array => Deferred('join', [['a', $p], '-']),
		  template => Deferred('inline_epp', ['<%= $h[k] %> <%= $h[k].unwrap %> <%= $all.unwrap[port] + 1 %>', { h => { k => $p }, all => look('secret/data/app') }]),
		  direct => vault_lookup::lookup('secret/data/app', { field => 'user' }),
		}
		$files.each |$name, $content| { file { "${dir}/${name}": content => $content } }`)
	h.pullet("run --show_diff --debug", 2)
	for name, want := range map[string]string{
		"hash": "second-password", "positional": "app-user", "version": "first-password", "v1": "version-one", "nested": "pw=second-password",
		"array": "a-second-password", "template": "second-password second-password 5433", "direct": "app-user",
	} {
		h.holds(name, want)
	}
	if r.count("/v1/secret/data/app") != 2 || r.count("/v1/old/app in team") != 1 {
		t.Errorf("each path should be read once, in its namespace: %q", r.seen)
	}

	// In version 1 of the module, the sixth argument is the field.
	h.site(`file { "${dir}/positional": content => Deferred('vault_lookup::lookup', ['secret/data/app', '`+r.url+`', undef, 'role', '', 'password']) }`,
		"modules/vault_lookup/metadata.json", `{"name": "puppet-vault_lookup", "version": "1.1.0"}`)
	h.pullet("run", 2)
	h.holds("positional", "second-password")

	v.write("secret/delete/app", `{"versions": [1]}`)
	for arguments, phrase := range map[string]string{
		`'secret/data/none', { field => 'a' }`:                    "secret/data/none at " + r.url + ": no such secret",
		`'secret/app', { field => 'a' }`:                          "MOUNT/data/NAME",
		`'secret/data/app?version=1', { field => 'user' }`:        "version 1 is deleted",
		`'secret/data/app', { field => 'pasword' }`:               "has no field 'pasword'. Did you mean 'password'?",
		`'secret/data/app', { field => 7 }`:                       "parameter 'field' expects a String",
		`'secret/data/app', { vault_addr => '` + other.url + `'}`: "go only to the vault.address",
	} {
		h.site(`file { "${dir}/hash": content => Deferred('vault_lookup::lookup', [` + arguments + `]) } file { "${dir}/motd": content => '' }`)
		_ = os.Remove(h.path("motd"))
		h.pullet("run", 6, "File["+h.path("hash")+"]", phrase)
		h.holds("hash", "second-password")
	}
	if len(other.seen) > 0 || strings.Contains(h.transcript.String(), "-password") {
		t.Errorf("another server saw %q, or a secret shows in:\n%s", other.seen, &h.transcript)
	}
}

func TestVaultAppRole(t *testing.T) {
	h, v := withVault(t)
	r := v.relay()
	h.useVault(r.url, v.appRole(h, ""))
	h.pullet("run", 2)
	h.pullet("run", 0)
	v.write("secret/data/app", `{"data": {"user": "app-user", "password": "rotated-password"}}`)
	h.pullet("run", 2)
	h.holds("password", "rotated-password")
	h.holds("reloads", "reloaded\nreloaded\n")
	logins := func(want int) {
		t.Helper()
		if got := r.count("approle/login"); got != want {
			t.Fatalf("%d log-ins, want %d", got, want)
		}
	}
	logins(1)
	if info, err := os.Stat(h.path("state/vault.json")); err != nil || info.Mode() != 0o600 {
		t.Errorf("the token's file: %v, %v", info, err)
	}

	revoke := func() { v.write("sys/leases/revoke-prefix/auth/approle", `{"sync": true}`) }
	revoke()
	h.pullet("run", 0)
	logins(2)

	v.policy("secret/data/other")
	h.pullet("run", 4, "permission denied")
	logins(2) // a denial is no reason to log in again
	v.policy("secret/data/app")

	revoke()
	good := h.read("secret-id")
	h.write("secret-id", "a-wrong-secret-id")
	h.pullet("run", 4, "log in by approle")
	h.pullet("run", 4, "not tried again")
	logins(3)
	h.write("secret-id", good)
	h.pullet("run", 0)

	// A manifest may bring its own credentials, for any server.
	h.configure()
	h.site(fmt.Sprintf(`file { "${dir}/own": content => Deferred('vault_lookup::lookup', ['secret/data/app',
		{ vault_addr => '%s', field => 'user', auth_method => 'approle', role_id => 'the-role', secret_id => '%s', approle_path_segment => 'v1/auth/approle/' }]) }`,
		r.url, strings.TrimSpace(good)))
	h.pullet("run", 2)
	h.holds("own", "app-user")
}

func TestVaultWrappedSecretID(t *testing.T) {
	h, v := withVault(t)
	v.appRole(h, `, "token_ttl": 2, "token_max_ttl": 2`)
	h.write("secret-id", v.do("POST", "auth/approle/role/host/secret-id", "{}", "X-Vault-Wrap-TTL", "5m").Wrap.Token)
	h.useVault(v.address, "ca_file: "+v.ca+", approle: {role_id: the-role, secret_id_file: secret-id, wrapped: true}")
	h.pullet("run", 2)
	time.Sleep(2500 * time.Millisecond) // the token expires, and the wrapping token is spent
	h.pullet("run", 0)
}

func TestVaultCertificate(t *testing.T) {
	h, v := withVault(t)
	h.check(exec.Command("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=one.example.test",
		"-keyout", h.path("key.pem"), "-out", h.path("cert.pem")).Run())
	settings := "cert: {cert_file: cert.pem, key_file: key.pem, role: host}"
	h.useVault(v.address, settings)
	h.pullet("run", 6, "certificate signed by unknown authority")
	v.write("sys/auth/cert", `{"type": "cert"}`)
	h.useVault(v.address, settings+", ca_file: "+v.ca)
	h.pullet("run", 4, "log in by cert")
	v.write("auth/cert/certs/host", fmt.Sprintf(`{"certificate": %q, "token_policies": "host", "token_ttl": 6}`, h.read("cert.pem")))
	h.pullet("run", 2)
	h.holds("password", "first-password")
	time.Sleep(3 * time.Second) // half-way, so it is renewed, which takes the certificate again
	h.pullet("run", 0)
}

func TestVaultAgent(t *testing.T) {
	h, v := withVault(t)
	v.appRole(h, "")
	h.write("role-id", "the-role")
	h.write("secret-id", strings.TrimSpace(h.read("secret-id")))
	listen := h.freeAddress()
	h.write("agent.hcl", fmt.Sprintf(`vault { address = %q
		  ca_cert = %q }
		auto_auth {
		  method "approle" { config = { role_id_file_path = "%[3]s/role-id", secret_id_file_path = "%[3]s/secret-id" } }
		  sink "file" { config = { path = "%[3]s/sink" } }
		}
		api_proxy { use_auto_auth_token = true }
		listener "tcp" { address = %q
		  tls_disable = true }`, v.address, v.ca, h.dir, listen))
	v.start("agent", "-config="+h.path("agent.hcl"))
	if !eventually(func() bool { return h.read("sink") != "" }) {
		t.Fatal(v.read("agent.log"))
	}
	h.env = []string{"VAULT_TOKEN=not-this-one"}
	h.useVault("http://"+listen, "agent: true")
	h.pullet("run", 2)
	h.holds("password", "first-password")

	h.useVault(v.address, "ca_file: "+v.ca)
	h.site(`file { "${dir}/own": content => Deferred('vault_lookup::lookup', ['secret/data/app', { field => 'user', auth_method => 'agent_sink', agent_sink_file => "${dir}/sink" }]) }`)
	h.pullet("run", 2)
	h.holds("own", "app-user")
}

func TestVaultOutages(t *testing.T) {
	h, v := withVault(t)
	r := v.relay()
	h.write("token", v.token)
	h.useVault(r.url, "token_file: token, timeout: 3s")
	v.write("secret/data/other", `{"data": {"a": "other-secret"}}`)
	h.site(appSecret + `file { "${dir}/other": content => secret('a', 'secret/data/other') }`)
	h.pullet("run", 2)
	outage := func(phrase string) {
		t.Helper()
		before := r.count("secret/data/other")
		h.write("motd", "edited")
		h.pullet("run", 6, "Vault is unavailable", phrase, "File["+h.path("other")+"]")
		h.holds("motd", "plain")
		h.holds("password", "first-password")
		if r.count("secret/data/other") != before {
			t.Error("it asked again after the outage was seen")
		}
	}

	h.check(v.process.Signal(syscall.SIGSTOP))
	outage("no answer within 3s")
	h.check(v.process.Signal(syscall.SIGCONT))

	v.write("sys/quotas/config", `{"enable_rate_limit_response_headers": true}`)
	v.write("sys/quotas/rate-limit/slow", `{"path": "secret/", "rate": 1, "interval": "1s"}`)
	h.pullet("run", 0) // it waits as told
	v.write("sys/quotas/config", `{"enable_rate_limit_response_headers": false}`)
	v.write("sys/quotas/rate-limit/slow", `{"path": "secret/", "rate": 1, "interval": "1h"}`)
	v.do("GET", "secret/data/app", "")
	h.useVault(r.url, "token_file: token")
	outage("rate limit")
	v.do("DELETE", "sys/quotas/rate-limit/slow", "")

	h.write("token", v.write("auth/token/create", `{"policies": ["host"], "ttl": "1s", "renewable": false}`).Auth.Token)
	time.Sleep(1500 * time.Millisecond)
	h.pullet("run", 4, "the token has expired")
	h.write("token", v.token)
	h.pullet("run", 0)

	v.write("sys/seal", "")
	outage("sealed")
}

func TestVaultDynamicSecret(t *testing.T) {
	h, v := withVault(t)
	address, psql := startPostgres(h)
	v.write("sys/mounts/database", `{"type": "database"}`)
	v.write("database/config/pg", `{"plugin_name": "postgresql-database-plugin", "allowed_roles": "*", "username": "admin", "password": "admin",
		"connection_url": "postgresql://{{username}}:{{password}}@`+address+`/postgres?sslmode=disable"}`)
	role := func(ttls string) {
		v.write("database/roles/app", `{"db_name": "pg", `+ttls+`, "creation_statements": "CREATE ROLE \"{{name}}\" LOGIN PASSWORD '{{password}}' VALID UNTIL '{{expiration}}'"}`)
	}
	role(`"default_ttl": "1h"`)
	v.policy("database/creds/app")
	r := v.relay()
	login := v.appRole(h, `, "token_ttl": 3600`)
	h.useVault(r.url, login+", timeout: 3s")
	commit := h.site(`$db = Deferred('vault_lookup::lookup', ['database/creds/app'])
		file { "${dir}/dsn": content => Deferred('inline_epp', ['<%= $db[username] %> <%= $db[password] %>', { db => $db }]) }`)
	works := func() string {
		t.Helper()
		dsn := h.read("dsn")
		if user, password, _ := strings.Cut(dsn, " "); psql(user, password) != nil {
			t.Fatalf("the credentials in the file do not work:\n%s", h.read("daemon.log"))
		}
		return dsn
	}
	h.pullet("run", 2)
	h.pullet("run", 0)
	first := works()
	r.hangs.Store(true)
	h.pullet("run", 0, "still good")
	r.hangs.Store(false)

	// Revoked, it is replaced: by one that needs renewing, and soon replacing, between runs.
	role(`"default_ttl": "8s", "max_ttl": "20s"`)
	v.write("sys/leases/revoke-prefix/database/creds", `{"sync": true}`)
	h.daemon()
	eventually(func() bool { return h.read("dsn") != first })
	h.becomes("ok", commit)
	seen := map[string]bool{}
	for end := time.Now().Add(22 * time.Second); time.Now().Before(end); time.Sleep(500 * time.Millisecond) {
		seen[works()] = true
	}
	if len(seen) != 2 || r.count("approle/login") != 1 {
		t.Errorf("%d sets of credentials and %d log-ins; want 2 and 1", len(seen), r.count("approle/login"))
	}
}

func TestHieraVault(t *testing.T) {
	h, v := withVault(t)
	r := v.relay()
	v.write("secret/data/puppet/common/db", `{"data": {"value": "common-value"}}`)
	v.write("secret/data/puppet/one.example.test/db", `{"data": {"value": "own-value"}}`)
	v.write("secret/data/puppet/b/json", `{"data": {"value": "{\"k\": [\"parsed-value\"]}"}}`)
	v.write("secret/data/puppet/common/pair", `{"data": {"value": "left-value", "more": "right-value"}}`)
	h.write("token", v.token)
	config := func(more string) string {
		return `version: 5
hierarchy:
  - name: Vault
    lookup_key: hiera_vault
    options: { address: "` + r.url + `", token: "` + h.path("token") + `", confine_to_keys: ["vault_.*"], strip_from_keys: ["vault_"],
      default_field: value, default_field_behavior: only, default_field_parse: json, ` + more + `
      mounts: { secret: ["puppet/%{trusted.certname}", "puppet/a,b", "puppet/common"] } }
`
	}
	h.site(`file { "${dir}/motd": content => [lookup('vault_db'), lookup('vault_json.k.0'), lookup('vault_pair.more'),
		lookup('vault_none', undef, undef, 'default'), lookup('not_vault_db', undef, undef, 'confined')].join(' ') }`, "hiera.yaml", config(""))
	if out := h.pullet("run --debug --show_diff", 2); strings.Contains(out, "-value") || r.count("not_") > 0 {
		t.Errorf("a secret shows, or a key was not confined:\n%s", out)
	}
	h.holds("motd", "own-value parsed-value right-value default confined")
	h.repo.Commit("hiera.yaml", config("strict_mode: true,"))
	h.pullet("run", 8, "Could not find secret vault_none")
	v.write("sys/seal", "")
	h.pullet("run", 1, "sealed")
}

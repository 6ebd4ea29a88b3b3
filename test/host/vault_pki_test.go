//go:build lab

package host

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"example.com/pullet/internal/labtest"
)

// TestVaultIssuesAndAcceptsAHostsCertificate follows the manual's recipe.
func TestVaultIssuesAndAcceptsAHostsCertificate(t *testing.T) {
	h, v := withVault(t)
	page, err := os.ReadFile("../../docs/identity.md")
	h.check(err)
	recipe := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	follow := func(step int) {
		shell := exec.Command("bash", "-ec", recipe[step][1])
		shell.Dir = h.dir
		shell.Env = []string{"PATH=" + filepath.Dir(labtest.Vault(t)), "HOME=" + v.dir, "VAULT_ADDR=" + v.address, "VAULT_TOKEN=" + v.token, "VAULT_CACERT=" + v.ca}
		if out, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	h.write("csr_attributes.yaml", "extension_requests: {pp_role: web}")
	h.pullet("cert request -o web1.csr", 0)
	follow(0)

	v.write("sys/auth/cert", `{"type": "cert"}`)
	v.write("auth/cert/certs/web", fmt.Sprintf(`{"certificate": %q, "token_policies": "host", "required_extensions": "1.3.6.1.4.1.34380.1.1.13:web"}`, h.read("ca.pem")))
	h.enrol("one.example.test", h, "identity: {cert_file: host.pem, key_file: host.key, ca_file: ca.pem}",
		fmt.Sprintf("vault: {address: '%s', ca_file: %s}", v.address, v.ca))
	h.repo.Commit("manifests/role.pp", `file { "${dir}/role": content => $trusted['extensions']['pp_role'] }`,
		"pullet.yaml", "mesh: {ca: ca.pem}", "ca.pem", h.read("ca.pem"))
	h.pullet("run", 2)
	h.holds("password", "first-password")
	h.holds("role", "web")
	h.pullet("mesh members", 0, "certified until")

	follow(1)
	h.repo.Commit("pullet.yaml", "mesh: {ca: ca.pem, crl: crl.pem}", "crl.pem", h.read("crl.pem"))
	_ = h.command("run").Run() // a barred host need not be ok
	h.pullet("mesh members", 0, "its certificate is revoked")
}

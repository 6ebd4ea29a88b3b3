package host

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/identity"
	"example.com/pullet/internal/identity/ca"
	"example.com/pullet/internal/identity/identitytest"
)

func identitySettings(files identity.Files) string {
	return fmt.Sprintf("identity: {cert_file: %s, key_file: %s, ca_file: %s}", files.Cert, files.Key, files.CA)
}

const roleSite = `
file { "${dir}/role": content => "${trusted['authenticated']} ${trusted['extensions']['pp_role']}" }
$webs = puppetdb_query('inventory[certname] { trusted.extensions.pp_role = "web" order by certname }')
file { "${dir}/webs": content => $webs.map |$row| { $row['certname'] }.join(' ') }
`

func TestRolesFromCertificates(t *testing.T) {
	lb := newHost(t)
	web, liar := lb.peer(), lb.peer()
	authority := identitytest.NewCA(t, "Fleet CA")
	publish := func() string {
		return lb.site(roleSite, "pullet.yaml", "mesh: {ca: certs/ca.pem, crl: certs/crl.pem}",
			"certs/ca.pem", string(authority.Read(ca.BundleFile)), "certs/crl.pem", string(authority.Read(ca.RevocationsFile)))
	}
	commit := publish()
	metrics := lb.freeAddress()
	ending := time.Now().Add(-identitytest.Year + 10*24*time.Hour + time.Hour)
	webFiles := authority.Issue("web", "web", time.Now())
	lb.enrol("lb", lb, identitySettings(authority.Issue("lb", "lb", ending)), "metrics: {address: '"+metrics+"'}")
	web.enrol("web", lb, identitySettings(webFiles))
	liar.enrol("liar", lb, "trusted_extensions: {pp_role: web}")
	lb.daemon()
	running := web.daemon()
	liar.daemon()
	lb.seesFleet(3, commit)
	lb.comesToHold("webs", "web")
	web.holds("role", "remote web")
	liar.holds("role", "local web")

	t.Log("a certificate near its end is a problem and a metric")
	lb.becomes("ok", commit, "expires on", "in 10 days")
	if _, text := lb.get("http://" + metrics + "/metrics"); !strings.Contains(text, "\npullet_certificate_expiry_timestamp_seconds 1.") {
		t.Error(text)
	}

	t.Log("saved facts carry $trusted")
	lb.pullet("fleet --save-facts facts", 0)
	if saved := lb.read("facts/web.json"); !strings.Contains(saved, `"pp_role"`) {
		t.Error(saved)
	}

	t.Log("a reinstalled host needs no approval")
	web.stop(running)
	web.check(os.RemoveAll(web.path("state")))
	web.daemon()
	web.becomes("ok", commit) // lb may still show the host as it was
	lb.seesFleet(3, commit)

	t.Log("one that cannot read its key keeps its role and its place, and is not ok")
	web.check(os.Rename(webFiles.Key, webFiles.Key+".moved"))
	web.runMends("role", 10, "role is unknown")
	web.holds("role", "remote web")
	web.is("stale", commit, "read the key")
	_ = lb.command("run").Run()
	lb.holds("webs", "web")
	web.check(os.Rename(webFiles.Key+".moved", webFiles.Key))

	t.Log("a revoked one is barred")
	authority.Revoke("web")
	publish()
	lb.comesToHold("webs", "")
	lb.pullet("mesh members", 0, "its certificate is revoked")
}

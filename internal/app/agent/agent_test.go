package agent

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/config"
	"example.com/pullet/internal/identity/identitytest"
	"example.com/pullet/internal/labtest"
)

// installed makes an agent of files, which are paths and contents in turn.
func installed(t *testing.T, files ...string) *Agent {
	t.Helper()
	root := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(root, file[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	a, err := Find(root)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestSettingsAreReadAsTheAgentReadsThem(t *testing.T) {
	a := installed(t, "etc/puppetlabs/puppet/puppet.conf", "\ufeffcertname = early.example.test\r\n"+`
[main]
  environment = production
  ssldir = $vardir/certs {owner = service, mode = 750}
  strict = warning
; a remark
[server]
certname = server.example.test
[agent]
environment="staging"
runinterval = 1h
skip_tags = slow
use_cached_catalog = false
`)
	want := map[string]string{"certname": "early.example.test", "environment": "staging", "interval": "1h", "strict": "warning"}
	if got := a.Settings(); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := a.Setting("hostcert"); got != "/opt/puppetlabs/puppet/cache/certs/certs/early.example.test.pem" {
		t.Errorf("the certificate is sought at %s", got)
	}
	if got := a.LeftBehind(); !slices.Equal(got, []string{"skip_tags = slow"}) {
		t.Errorf("left behind: %v", got)
	}
	if installed(t, "etc/hosts", "") != nil {
		t.Error("an agent was found where there is none")
	}
}

func TestTheServersChoiceOfEnvironmentWins(t *testing.T) {
	for summary, want := range map[string]string{
		"{run_mode: agent, initial_environment: production, converged_environment: chosen}": "chosen",
		"{run_mode: agent, initial_environment: trial, converged_environment: trial}":       "production",
		"{run_mode: user, initial_environment: production, converged_environment: other}":   "production",
	} {
		a := installed(t, "etc/puppet/puppet.conf", "", "var/cache/puppet/public/last_run_summary.yaml", "application: "+summary)
		if got := a.Environment(); got != want {
			t.Errorf("%s: got %s", summary, got)
		}
	}
}

func TestDifferences(t *testing.T) {
	certificate, err := os.ReadFile(identitytest.NewCA(t, "ca").Issue("db1", "db", time.Now()).Cert)
	if err != nil {
		t.Fatal(err)
	}
	a := installed(t, "etc/puppet/puppet.conf", "certname = db1\nenvironment = staging\nnoop = true",
		"var/lib/puppet/ssl/certs/db1.pem", string(certificate),
		"var/cache/puppet/state/agent_disabled.lock", `{"disabled_message":"disk swap"}`,
		"var/cache/puppet/state/classes.txt", "settings\nrole::db\nprofile::base\ndefault\n")
	c := config.Default()
	c.StateDir = t.TempDir()
	got := strings.Join(a.Differences(c, "other"), "\n")
	for _, want := range []string{"certname is db1", "environment is staging", "certificate has pp_role", "in noop", "disabled: disk swap"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}

	c.Environment, c.Noop, c.Identity.CertFile = "staging", true, "host.pem"
	if err := NoteLockCarried(c.StateDir, "disk swap"); err != nil {
		t.Fatal(err)
	}
	if got := a.Differences(c, "db1"); got != nil {
		t.Errorf("once all is carried over: %v", got)
	}
	if got := a.MissingClasses([]string{"Profile::Base", "default", "extra"}); !slices.Equal(got, []string{"role::db"}) {
		t.Errorf("missing: %v", got)
	}
}

func TestAStoredTakeoverOpens(t *testing.T) {
	labtest.EachOccasionalState(t, func(t *testing.T, stateDir string) {
		before, err := readRecord(stateDir)
		if err != nil || !before.Enabled || !before.Active {
			t.Errorf("the agent was %+v (%v)", before, err)
		}
		if reason := carriedLock(stateDir); reason != "disk swap" {
			t.Errorf("the lock's reason was %q", reason)
		}
	})
}

func FuzzConf(f *testing.F) {
	f.Add("[main]\nssldir = $ssldir$ssldir {mode = 1}\n[agent]\ncertname = 'a'")
	f.Fuzz(func(t *testing.T, text string) {
		written, err := parseConf("puppet.conf", text)
		if err != nil {
			return
		}
		written["certname"] = "a"
		if got := (&Agent{written: written}).Setting("ssldir"); len(got) > longestSetting+len(text) {
			t.Errorf("a setting grew to %d bytes", len(got))
		}
	})
}

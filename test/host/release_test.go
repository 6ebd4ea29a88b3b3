package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestStateOfEachRelease opens the state folder that each release left. Those folders never change.
// In each, one.example.test applied a commit whose refresh failed, was pinned to it, and was paused.
func TestStateOfEachRelease(t *testing.T) {
	releases, _ := filepath.Glob("testdata/releases/*[0-9]")
	if len(releases) == 0 {
		t.Fatal("there is no release to open")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			h := newHost(t)
			h.check(os.CopyFS(h.dir, os.DirFS(release)))
			h.url = "git://127.0.0.1:1/control"
			h.configure("vault: {address: 'http://127.0.0.1:2', approle: {role_id: one, secret_id_file: secret-id}}")
			s := h.status()
			if s.State != "paused" || s.Pause.Reason != "disk swap" || s.Pin.Commit != s.AppliedCommit || s.LastRun.Counts.Failed != 1 {
				t.Fatalf("the status is %+v", s)
			}
			h.pullet("history", 0, "failed", s.AppliedCommit[:8])
			h.pullet("report 1", 0, "Exec[reload]")

			// Neither git nor Vault answers, so the commit, the lease and the owed refresh all come from the folder.
			h.pullet("resume", 0)
			h.write("ready", "")
			out := h.pullet("run", 2, "Exec[reload]: Triggered 'refresh'")
			h.holds("password", "leased-password")
			h.is("ok", s.AppliedCommit)
			if strings.Contains(out, "aside") {
				t.Errorf("some state was set aside:\n%s", out)
			}
		})
	}
}

//go:build lab

package host

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/labtest"
)

const heldFact = `Facter.add(:held) { setcode { Facter::Core::Execution.execute('apt-mark showhold') + "(#{$?.exitstatus})" } }`

// A daemon keeps apt's answer to a fact, but never past a change to what it answers for.
func TestAFactSeesEveryChangeToApt(t *testing.T) {
	t.Parallel()
	binary, dir := labtest.Binary(t), labtest.Dir(t)
	repo := gittest.New(t, filepath.Join(dir, "control"))
	repo.Commit("modules/site/lib/facter/held.rb", heldFact)
	repo.Commit("manifests/site.pp", `file { '/held': content => $facts['held'] }`)
	h := labtest.Boot(t, labtest.Bare, fmt.Sprint("apt", time.Now().UnixMilli()%1e6), 0, dir, filepath.Dir(binary))
	h.Write("/etc/pullet/config.yaml", fmt.Sprintf("repo: %s/control\ninterval: 10h\n", dir), 0o600)
	h.Must("systemd-run --unit pullet " + binary + " daemon")
	h.Await(3*time.Minute, binary+` status --json | grep '"state": "ok"'`)

	// The script fails at its first false line. Files are trusted not to have changed once they are two seconds old.
	h.Must(`
		sees() { ` + binary + ` run >/dev/null || test $? = 2; test "$(</held)" = "$1"; }
		sleep 2.1; sees '(0)'; sees '(0)'
		apt-mark hold cron; sees 'cron(0)'
		sleep 2.1; sees 'cron(0)'; sees 'cron(0)'
		echo cron install | dpkg --set-selections; sleep 2.1; sees '(0)'
	`)
}

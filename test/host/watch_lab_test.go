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

const watchedHost = `
file { '/etc/edited': content => "managed\n" }
file { '/etc/replaced': content => "managed\n", notify => Service['nap'] }
file { '/etc/systemd/system/nap.service':
  content => "[Unit]\nStartLimitIntervalSec=0\n[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\nAlias=doze.service\n",
}
-> service { 'nap': ensure => running, enable => true }
service { 'cron': ensure => running, enable => true }
user { 'ada': ensure => present }
group { 'bo': ensure => present }
user { 'bo': ensure => present, gid => 'bo', managehome => true }
file { '/home/bo/keys': content => 'managed', owner => 'bo' }
package { 'hello': ensure => installed }
host { 'db.example.test': ip => '192.0.2.7' }
resources { 'mailalias': purge => true }
exec { '/bin/echo full >>/runs': }
`

// mendTimer gives a script "mends NAME TIMES BREAK CHECK", which prints how long the median mend took.
const mendTimer = `
mends() {
	local i began took=()
	for ((i = 0; i < $2; i++)); do
		eval "$3" >/dev/null 2>&1
		began=${EPOCHREALTIME/./}
		until eval "$4" >/dev/null 2>&1; do
			((${EPOCHREALTIME/./} - began < 60000000)) || { echo "$1 was not mended"; journalctl -u pullet -n 30 --no-pager; exit 1; }
			sleep 0.01
		done
		took+=($(((${EPOCHREALTIME/./} - began) / 1000)))
		flock /var/lib/pullet true
	done
	echo "$1: $(printf '%s\n' "${took[@]}" | sort -n | sed -n "$(($2 / 2 + 1))p") ms"
}
`

// TestWatchOnABootedHost has no full run after the first, so that every mend is the watcher's. With -v it prints the times.
func TestWatchOnABootedHost(t *testing.T) {
	t.Parallel()
	binary, dir := labtest.Binary(t), labtest.Dir(t)
	gittest.New(t, filepath.Join(dir, "control")).Commit("manifests/site.pp", watchedHost)
	h := labtest.Boot(t, labtest.Bare, fmt.Sprint("watch", time.Now().UnixMilli()%1e6), 0, dir, filepath.Dir(binary))
	h.Write("/etc/pullet/config.yaml", fmt.Sprintf("repo: %s/control\ninterval: 10h\nwatch: true\nbasemodulepath: %s\n", dir, labtest.HostModules), 0o600)
	h.Must("touch /etc/aliases; systemd-run --unit pullet " + binary + " daemon")
	h.Await(3*time.Minute, binary+` status --json | grep '"state": "ok"'`)

	t.Log("\n" + h.Must(mendTimer+`
		pid=$(systemctl show -P MainPID nap)
		mends 'an edited file' 3 'echo x >>/etc/edited' 'test "$(</etc/edited)" = managed'
		mends 'a replaced file' 3 'echo x >/etc/new; mv /etc/new /etc/replaced' 'test "$(</etc/replaced)" = managed'
		test "$(systemctl show -P MainPID nap)" != "$pid"
		mends 'a stopped service' 3 'systemctl stop doze' 'systemctl is-active nap'
		mends 'a deleted user' 3 'userdel ada' 'grep ^ada: /etc/passwd'
		mends 'a user with its group and home' 1 'userdel -r bo' 'test -s /home/bo/keys'
		mends 'a deleted entry' 1 'sed -i /db.example/d /etc/hosts || { grep -v db.example /etc/hosts >/tmp/h; cat /tmp/h >/etc/hosts; }' 'grep db.example /etc/hosts'
		mends 'a stray entry' 1 'echo stray: root >>/etc/aliases' '! grep stray /etc/aliases'
		mends 'a removed package' 1 'dpkg -r hello' 'test -x /usr/bin/hello'
		mends 'a disabled service' 1 'systemctl disable cron' 'systemctl is-enabled cron'
		mends 'a service after systemd was upgraded' 1 'systemctl daemon-reexec; systemctl stop cron' 'systemctl is-active cron'
		test "$(cat /runs)" = full
		`+binary+` history | grep -q drift
		`+binary+` status --json | grep -q '"state": "ok"'`))
}

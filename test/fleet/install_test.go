//go:build lab

package fleet

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/labtest"
)

func build(t *testing.T, dir string, env []string, argv ...string) {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", argv, err, out)
	}
}

func TestPackage(t *testing.T) {
	t.Parallel()
	dir := labtest.Dir(t)
	for _, version := range []string{"1.0.0", "1.0.1"} {
		build(t, labtest.Root(t), nil, "go", "run", "./packaging", "-arch", runtime.GOARCH, "-version", version, "-out", filepath.Join(dir, version))
	}
	repo := gittest.New(t, filepath.Join(dir, "control"))
	repo.Commit("manifests/site.pp", `file { '/etc/motd': content => "converged\n" }`)
	h := labtest.Boot(t, labtest.Bare, "packaged", 0, dir)
	h.Must(`cd ` + dir + `; dpkg -i 1.0.0/*.deb; systemctl is-active pullet && exit 1
		test -s /usr/share/man/man1/pullet.1; bash -n /usr/share/bash-completion/completions/pullet
		pullet init --repo control; test ! -e /etc/systemd/system/pullet.service`)
	h.Await(patience, "pullet status | grep 'is ok'; grep converged /etc/motd")
	h.Must(`systemctl reload pullet; systemctl status pullet | grep 'Status: "ok on production'
		journalctl -u pullet -p notice -o cat | grep '^/Stage.*File./etc/motd'`)

	t.Log("a catalog that restarts pullet, by a service and by a command, finishes and does not loop")
	for _, restart := range []string{
		"service { 'pullet': ensure => running }",
		"exec { '/usr/bin/systemctl restart pullet': refreshonly => true }",
	} {
		commit := repo.Commit("manifests/site.pp", `file { '/etc/trigger': content => "`+restart[:4]+`" } ~> `+restart+
			` -> file { '/etc/after': content => "`+restart[:4]+`" }`)
		before := h.Must("systemctl show -P MainPID pullet")
		h.Try("pullet run")
		h.Await(patience, "pullet status --json | grep -A2 '\"state\": \"ok\"' | grep 'applied.*"+commit+"'; grep "+restart[:4]+" /etc/after")
		after := h.Must("systemctl show -P MainPID pullet")
		h.Must("pullet run")
		if before == after || after != h.Must("systemctl show -P MainPID pullet") {
			t.Errorf("%s: the daemon was %s, then %s", restart, before, after)
		}
	}

	t.Log("a catalog upgrades pullet")
	debs, _ := filepath.Glob(filepath.Join(dir, "1.0.1/*.deb"))
	commit := repo.Commit("manifests/site.pp", `package { 'pullet': ensure => latest, provider => dpkg, source => '`+debs[0]+`' }
		-> file { '/etc/after': content => 'upgraded' }`)
	h.Try("pullet run")
	h.Await(patience, `grep upgraded /etc/after; pullet status --json | grep -A2 '"state": "ok"' | grep 'applied.*`+commit+`'
		/proc/$(systemctl show -P MainPID pullet)/exe version | grep 1.0.1`)

	t.Log("the package takes the place of a copy that init made from a bare binary")
	repo.Commit("manifests/site.pp", `file { '/etc/after': content => 'left alone' }`) // or it would upgrade itself again
	h.Await(patience, "pullet run || true; grep 'left alone' /etc/after")
	h.Must(`cp /usr/bin/pullet /root/pullet; /root/pullet init --force --repo ` + dir + `/control
		pullet doctor | grep 'hides the package'; dpkg -i ` + dir + `/1.0.0/*.deb`)
	h.Await(patience, "/proc/$(systemctl show -P MainPID pullet)/exe version | grep 1.0.0")

	h.Must(`apt-get install -qy rpm; rpm -qlp ` + dir + `/1.0.1/*.rpm | grep -x /usr/lib/systemd/system/pullet-run.timer; dpkg -r pullet`)
	h.Await(patience, "! systemctl is-active pullet")
}

func TestGoInstallWithATimer(t *testing.T) {
	t.Parallel()
	dir, clone := labtest.Dir(t), t.TempDir()
	build(t, clone, nil, "git", "clone", "-q", labtest.Root(t), ".")
	// -trimpath lets the build share the cache with the checkout's.
	build(t, clone, []string{"GOBIN=" + dir}, "go", "install", "-trimpath", "./cmd/pullet")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	gittest.New(t, filepath.Join(dir, "control")).Commit("manifests/site.pp", `file { '/etc/motd': content => "converged\n" }`)
	h := labtest.Boot(t, labtest.Bare, "from-source", 0, dir)
	h.Must(dir + "/pullet init --timer --interval 3s --repo " + dir + "/control")
	for range 2 {
		h.Await(patience, "pullet status | grep 'is ok'; grep converged /etc/motd")
		h.Must("echo edited >/etc/motd")
	}
	h.Must(dir + "/pullet init --force --repo " + dir + "/control; ! systemctl is-active pullet-run.timer")
	h.Await(patience, "pullet status | grep -E 'daemon +running'; grep converged /etc/motd")
}

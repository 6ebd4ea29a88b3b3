//go:build lab

package mesh

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/labtest"
	"example.com/pullet/mesh"
)

const size = 50

// site has each host write only under its own folder: the release, and a file for each peer.
const site = `
define peer(String $weight) { file { "${home}/peers/${title}": content => $weight } }
$home = "%s/${trusted['certname']}"
file { "${home}/release": content => '%s' }
file { "${home}/peers": ensure => directory, recurse => true, purge => true }
@@peer { $trusted['certname']: weight => file("${home}/weight") }
Peer <<| |>>
`

// rack is fifty daemons, each in its own network namespace, on a bridge in another.
type rack struct {
	*testing.T
	dir, binary string
	repo        *gittest.Repo
	hub         int   // a process in the bridge's namespace
	daemons     []int // by host
}

func name(i int) string    { return fmt.Sprintf("h%02d", i) }
func address(i int) string { return fmt.Sprint("198.19.8.", i+1) }

func (r *rack) path(i int, parts ...string) string {
	return filepath.Join(append([]string{r.dir, name(i)}, parts...)...)
}

func (r *rack) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// spawn starts a process that ends with the test, however that ends.
func (r *rack) spawn(cmd *exec.Cmd, namespaces uintptr) int {
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: namespaces, Pdeathsig: syscall.SIGKILL}
	r.must(cmd.Start())
	r.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd.Process.Pid
}

func enter(pid int, args ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--net", "--target", strconv.Itoa(pid)}, args...)...)
}

// feed gives a script to a program in a process's namespace.
func (r *rack) feed(pid int, script string, args ...string) {
	r.Helper()
	cmd := enter(pid, args...)
	cmd.Stdin = strings.NewReader(script)
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("%v: %v\n%s", args, err, out)
	}
}

// pullet runs a command beside a host's daemon. Its exit code says how a run went, which the files show better.
func (r *rack) pullet(i int, args ...string) []byte {
	r.Helper()
	out, err := enter(r.daemons[i], append([]string{r.binary, "--config", r.path(i, "config.yaml")}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() == 1) {
		r.Fatalf("%s: pullet %v: %v\n%s", name(i), args, err, out)
	}
	return out
}

func newRack(t *testing.T) *rack {
	r := &rack{T: t, dir: labtest.Dir(t), binary: labtest.Binary(t)}
	r.repo = gittest.New(t, filepath.Join(r.dir, "repo"))
	r.push("one", "")
	r.hub = r.spawn(exec.Command("sleep", "infinity"), syscall.CLONE_NEWNET)
	r.feed(r.hub, "link add br0 type bridge\nlink set br0 up\n", "ip", "-batch", "-")
	for i := range size {
		config := fmt.Sprintf("repo: %s\ncertname: %s\nstate_dir: %s\npoll: 10m\ninterval: 30m\nmesh: { bind: '0.0.0.0:7946', join: [%s], secret_file: %s }\n",
			r.repo.Dir, name(i), r.path(i, "state"), address(0), filepath.Join(r.dir, "secret"))
		r.must(errors.Join(os.Mkdir(r.path(i), 0o700), os.WriteFile(r.path(i, "config.yaml"), []byte(config), 0o600), os.WriteFile(r.path(i, "weight"), []byte("1"), 0o600)))
		holder := r.spawn(exec.Command("sleep", "infinity"), syscall.CLONE_NEWNET)
		r.daemons = append(r.daemons, holder)
		r.feed(r.hub, fmt.Sprintf("link add v%d type veth peer name eth0 address %s netns %d\nlink set v%[1]d master br0 up\n", i, hardware(i), holder), "ip", "-batch", "-")
		// The kernel's one table of learnt neighbours, 1,024 by default, is too small for fifty times fifty.
		script := fmt.Sprintf("address add %s/24 dev eth0\nlink set eth0 up\nlink set lo up\n", address(i))
		for peer := range size {
			script += fmt.Sprintf("neighbour add %s lladdr %s dev eth0 nud permanent\n", address(peer), hardware(peer))
		}
		r.feed(holder, script, "ip", "-batch", "-")
	}
	r.pullet(0, "mesh", "init")
	for i := size - 1; i >= 0; i-- { // the founder last
		log, err := os.Create(r.path(i, "log"))
		r.must(err)
		cmd := enter(r.daemons[i], r.binary, "--config", r.path(i, "config.yaml"), "daemon")
		cmd.Stdout, cmd.Stderr = log, log
		r.daemons[i] = r.spawn(cmd, 0)
		r.must(log.Close())
	}
	return r
}

func hardware(i int) string { return fmt.Sprintf("02:00:00:00:08:%02x", i) }

func (r *rack) push(release, more string, files ...string) string {
	return r.repo.Commit(append(files, "manifests/site.pp", fmt.Sprintf(site, r.dir, release)+more)...)
}

func (r *rack) read(i int, parts ...string) string {
	data, _ := os.ReadFile(r.path(i, parts...))
	return string(data)
}

func (r *rack) peers(i int) int {
	entries, _ := os.ReadDir(r.path(i, "peers"))
	return len(entries)
}

// await returns how long it took until every host passed a check.
func (r *rack) await(limit time.Duration, what string, passes func(i int) bool) time.Duration {
	r.Helper()
	start := time.Now()
	for i := 0; i < size; {
		if passes(i) {
			i++
			continue
		}
		if time.Since(start) > limit {
			log := r.read(i, "log")
			r.Fatalf("not within %s on %s: %s\n%s\n%s", limit, name(i), what, r.pullet(i, "fleet"), log[max(len(log)-3000, 0):])
		}
		time.Sleep(100 * time.Millisecond)
	}
	return time.Since(start).Round(100 * time.Millisecond)
}

// awaitFleet waits until, as one host sees them, all pass a check.
func (r *rack) awaitFleet(from int, what string, passes func(i int, h mesh.Host) bool) time.Duration {
	r.Helper()
	var s daemon.Survey
	return r.await(3*time.Minute, what, func(i int) bool {
		if i > 0 {
			return true
		}
		s = daemon.Survey{}
		r.must(json.Unmarshal(r.pullet(from, "fleet", "--json"), &s))
		for i, h := range s.Hosts {
			if !passes(i, h) {
				time.Sleep(400 * time.Millisecond)
				return false
			}
		}
		return len(s.Hosts) == size
	})
}

func (r *rack) awaitHealthy(from int, commit string) time.Duration {
	r.Helper()
	return r.awaitFleet(from, "all are ok", func(_ int, h mesh.Host) bool { return h.State == mesh.OK && h.AppliedCommit == commit })
}

func TestFiftyDaemons(t *testing.T) {
	r := newRack(t)
	t.Logf("every host collects every other %s after the last start", r.await(3*time.Minute, "it collects all", func(i int) bool { return r.peers(i) == size }))
	r.awaitHealthy(7, r.repo.Git("rev-parse", "HEAD"))
	time.Sleep(5 * time.Second) // for the last runs that exports caused

	commit := r.push("two", "", "pullet.yaml", "mesh: { share_facts: true }\n")
	began := time.Now()
	r.pullet(13, "run")
	r.await(time.Minute, "it applies the commit", func(i int) bool { return r.read(i, "release") == "two" })
	took := time.Since(began).Round(100 * time.Millisecond)
	t.Logf("a commit is applied everywhere %s after one host is told to run", took)
	if took > 10*time.Second {
		t.Error("want 10s at most")
	}
	r.awaitHealthy(40, commit)

	const half = size / 2
	near, far := address(0)+"-"+address(half-1), address(half)+"-"+address(size-1)
	r.feed(r.hub, fmt.Sprintf(`table bridge cut {
		chain forward {
			type filter hook forward priority 0;
			ip saddr %[1]s ip daddr %[2]s drop
			ip saddr %[2]s ip daddr %[1]s drop
		}
	}
	`, near, far), "nft", "-f", "-")
	t.Logf("the far half is silent %s after the cut", r.awaitFleet(1, "the far half is silent", func(i int, h mesh.Host) bool { return (h.State == mesh.Silent) == (i >= half) }))
	for _, i := range []int{1, size - 1} {
		r.must(os.WriteFile(r.path(i, "weight"), []byte("2"), 0o600))
		r.pullet(i, "run")
	}
	sees := func(i, exporter int) bool { return r.read(i, "peers", name(exporter)) == "2" }
	r.await(time.Minute, "it sees only its own side's change, and loses no peer", func(i int) bool {
		return sees(i, 1) == (i < half) && sees(i, size-1) == (i >= half) && r.peers(i) == size
	})
	r.feed(r.hub, "delete table bridge cut\n", "nft", "-f", "-")
	t.Logf("both changes are applied everywhere %s after the cut ends", r.await(2*time.Minute, "it sees both changes", func(i int) bool { return sees(i, 1) && sees(i, size-1) }))
	r.awaitHealthy(1, commit)

	const canary = 20
	waves := fmt.Sprintf("rollout: { waves: [{ name: canary, hosts: %s, soak: 2s }] }\n", name(canary))
	broken := r.push("three", `file { "${home}/missing/folder": content => '' }`, "pullet.yaml", waves)
	r.pullet(3, "run")
	r.awaitFleet(9, "the canary failed, and holds the rest", func(i int, h mesh.Host) bool {
		if i == canary {
			return h.State == mesh.Failed && h.WantedCommit == broken
		}
		return h.WantedCommit == broken && h.Hold != nil && slices.Equal(h.Hold.Waiting, []string{name(canary)})
	})
	time.Sleep(5 * time.Second) // well past the soak
	r.await(0, "only the canary has the broken commit", func(i int) bool { return (r.read(i, "release") == "three") == (i == canary) })
	mended := r.push("four", "")
	r.pullet(3, "run")
	t.Logf("a mended commit passes the canary and its soak in %s", r.awaitHealthy(9, mended))

	var most int
	for _, pid := range r.daemons {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		r.must(err)
		_, rest, _ := strings.Cut(string(status), "VmRSS:")
		var kilobytes int
		_, err = fmt.Sscan(rest, &kilobytes)
		r.must(err)
		most = max(most, kilobytes)
	}
	t.Logf("the largest daemon holds %d MB", most>>10)
	if most>>10 >= 40 {
		t.Error("want under 40 MB")
	}
}

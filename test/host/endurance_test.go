//go:build lab

package host

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/pullet/daemon"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/gittest"
	"example.com/pullet/internal/labtest"
)

type usage struct{ rssMB, heapMB, goroutines, files, diskMB, gitMB float64 }

func (h *host) usage(metrics string) (u usage) {
	time.Sleep(time.Second) // for connections to close
	_, text := h.get("http://" + metrics + "/metrics")
	gauge := func(name string) float64 {
		v, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindStringSubmatch(text)[1], 64)
		h.check(err)
		return v
	}
	u = usage{gauge("process_resident_memory_bytes") / 1e6, gauge("go_memstats_heap_alloc_bytes") / 1e6, gauge("go_goroutines"), gauge("process_open_fds"), 0, 0}
	h.check(filepath.Walk(h.path("state"), func(path string, info fs.FileInfo, err error) error {
		total := &u.diskMB
		if strings.Contains(path, "/code/stores/") {
			total = &u.gitMB
		}
		if err == nil {
			*total += float64(info.Sys().(*syscall.Stat_t).Blocks) * 512 / 1e6
		}
		return nil
	}))
	return u
}

func (h *host) meshSettings(join string) string {
	return fmt.Sprintf("mesh: {bind: '%s', join: ['%s'], secret_file: mesh.secret, wait: 1s}", h.freeAddress(), join)
}

func TestEndurance(t *testing.T) {
	const commits, runsEach = 200, 10
	h := newHost(t)
	metrics, seed := h.freeAddress(), h.freeAddress()
	h.configure("metrics: {address: '"+metrics+"'}", "reports: 50", "mesh: {bind: '"+seed+"', secret_file: mesh.secret}")
	commit := func(n int) {
		h.site(fmt.Sprintf(`include app
			@@notify { "${trusted['certname']} %d": loglevel => debug, noop => true }
			Notify <<| |>>`, n),
			"modules/app/manifests/init.pp", fmt.Sprintf(`class app ($text) { file { "${dir}/${trusted['hostname']}": content => template('app/t.erb') } } # %d`, n),
			"modules/app/templates/t.erb", fmt.Sprintf("<%%= @text.upcase %%> %d", n),
			"data/common.yaml", fmt.Sprintf("app::text: text %d", n), "hiera.yaml", "version: 5")
	}
	commit(0)
	h.pullet("mesh init", 0)
	h.daemon()
	for _, name := range []string{"two", "three"} {
		h.write(name+".yaml", fmt.Sprintf("repo: %s\ncertname: %s.example.test\nstate_dir: %[2]s.state\nbasemodulepath: none\n%s\n", h.url, name, h.meshSettings(seed)))
		peer := h.command("daemon")
		peer.Args[len(peer.Args)-1] = h.path(name + ".yaml")
		h.check(peer.Start())
		t.Cleanup(func() { h.stop(peer) })
	}
	client, err := daemon.NewClient(daemon.Options{Load: func() (*config.Config, error) { return config.Load(h.path("config.yaml"), nil) }})
	h.check(err)

	run := func() {
		var report daemon.Report
		if err := client.Call(t.Context(), "run", daemon.Request{}, &report); err != nil || report.State != "ok" {
			t.Fatalf("%v, %+v", err, report.Summary)
		}
	}
	// The heap's gauge counts garbage too, so what is live shows in its least value over a few runs.
	measure := func() usage {
		u := h.usage(metrics)
		for range 5 {
			run()
			u.heapMB = min(u.heapMB, h.usage(metrics).heapMB)
		}
		return u
	}

	var early usage
	for n := 1; n <= commits; n++ {
		commit(n)
		for range runsEach {
			run()
		}
		if n == 60 { // by now the history of reports is full
			early = measure()
		}
	}
	late := measure()
	t.Logf("after 600 runs: %+v; after %d: %+v", early, commits*runsEach, late)
	if late.rssMB > 40 || late.heapMB > early.heapMB+2 || late.goroutines > early.goroutines+5 || late.files > early.files+3 || late.diskMB > early.diskMB*1.1 {
		t.Error("the daemon's use of resources is not flat, or is above 40 MB")
	}
	// Git keeps every commit, and up to 24 packs of two blocks each until it merges them.
	const historyMB, packsMB = commits * 0.001, 24 * 0.0082
	if late.gitMB > historyMB+packsMB {
		t.Error("the git store holds more than the repo's history accounts for")
	}
	if members := h.status().Mesh.Members; members != 3 {
		t.Errorf("the mesh has %d members", members)
	}
}

func TestFullAndReadOnlyDisk(t *testing.T) {
	h := newHost(t)
	h.configure("interval: 500ms", "poll: 500ms", "mesh: {bind: '"+h.freeAddress()+"', secret_file: mesh.secret}")
	state := h.path("state")
	h.check(os.Mkdir(state, 0o700))
	h.check(syscall.Mount("tmpfs", state, "tmpfs", 0, "size=8m"))
	t.Cleanup(func() { h.check(syscall.Unmount(state, syscall.MNT_DETACH)) })
	first := h.motd("one")
	h.pullet("mesh init", 0)
	running := h.daemon()
	h.becomes("ok", first)
	mends := func(want string) {
		t.Helper()
		h.write("motd", "edited")
		h.comesToHold("motd", want)
	}

	if err := os.WriteFile(h.path("state/filler"), make([]byte, 16<<20), 0o600); err == nil {
		t.Fatal("the disk did not fill")
	}
	h.becomes("stale", first, "no space left")
	mends("one")
	second := h.motd("two")
	h.becomes("stale", first, "no space left")
	mends("one")
	h.check(os.Remove(h.path("state/filler")))
	h.becomes("ok", second)

	// It starts on a read-only folder, where it cannot even make its socket.
	h.stop(running)
	h.check(syscall.Mount("", state, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	third := h.motd("three")
	running = h.launch()
	mends("two")
	if !eventually(func() bool {
		return regexp.MustCompile(`state cannot be saved.*read-only`).MatchString(h.read("daemon.log"))
	}) {
		t.Fatal(h.read("daemon.log"))
	}
	h.check(syscall.Mount("", state, "", syscall.MS_REMOUNT, ""))
	h.becomes("ok", third)
	if !eventually(func() bool { s := h.status(); return s.Daemon && len(s.Problems) == 0 }) {
		t.Errorf("it did not recover: %+v", h.status())
	}
	h.stop(running)
}

func TestEverythingHangs(t *testing.T) {
	h := newHost(t)
	v := startVault(t)
	v.write("secret/data/app", `{"data": {"password": "from-vault"}}`)
	relay := v.relay()
	h.write("token", v.token)
	seed := h.freeAddress()
	h.configure("interval: 1s", "poll: 1s", "git: {timeout: 1s}", "vault: {address: '"+relay.url+"', token_file: token, timeout: 1s}",
		"mesh: {bind: '"+seed+"', join: ['"+gittest.Stalled(t)+"'], secret_file: mesh.secret}")
	commit := h.site(`@@notify { $trusted['hostname']: }
		if $trusted['hostname'] == 'one' {
			file { "${dir}/secret": content => Deferred('vault_lookup::lookup', ['secret/data/app', { field => 'password' }]) }
			file { "${dir}/motd": content => puppetdb_query('nodes[certname] {}').map |$n| { $n['certname'] }.sort.join(' ') }
		}`)
	h.pullet("mesh init", 0)
	h.daemon()
	h.write("two.yaml", fmt.Sprintf("repo: %s\ncertname: two.example.test\nstate_dir: two\nbasemodulepath: none\n%s\n", h.url, h.meshSettings(seed)))
	peer := h.command("daemon")
	peer.Args[len(peer.Args)-1] = h.path("two.yaml")
	h.check(peer.Start())
	t.Cleanup(func() { _ = peer.Process.Signal(syscall.SIGCONT); h.stop(peer) })
	const both = "one.example.test two.example.test"
	h.comesToHold("motd", both)

	h.check(peer.Process.Signal(syscall.SIGSTOP))
	h.gitHangs.Store(true)
	relay.hangs.Store(true)
	h.becomes("failed", commit, "git "+h.url+": no answer", "Vault is unavailable")
	h.write("motd", "edited")
	h.comesToHold("motd", both)
	h.holds("secret", "from-vault")
	if !eventually(func() bool { return h.status().Mesh.Members == 1 }) {
		t.Error("the frozen peer still counts as in reach")
	}

	h.check(peer.Process.Signal(syscall.SIGCONT))
	h.gitHangs.Store(false)
	relay.hangs.Store(false)
	h.becomes("ok", commit)
}

func TestDemoWithVault(t *testing.T) {
	t.Parallel()
	runDemo(t, filepath.Dir(labtest.Vault(t)), "dev Vault")
}

//go:build lab

package host

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestKills kills runs at random moments of fetching, deploying and applying a new commit.
func TestKills(t *testing.T) {
	const kills, services, lines = 200, 4, 20_000
	h := newHost(t)
	h.check(os.Mkdir(h.path("etc"), 0o755))
	h.repo.Git("checkout", "-b", "module")
	for i := range 30 {
		h.repo.Commit(fmt.Sprintf("files/%d", i), "padding")
	}
	h.repo.Git("checkout", "--orphan", "production")
	// Each "service" copies its config when refreshed, so a lost refresh leaves the two apart.
	commit := func(n int) {
		h.site(fmt.Sprintf(`Integer[1, %d].each |$i| {
			file { "${dir}/etc/${i}": source => 'puppet:///modules/own/config' }
			~> exec { "reload ${i}": command => ['/bin/cp', "${dir}/etc/${i}", "${dir}/loaded${i}"], refreshonly => true }
		}`, services), "modules/own/files/config", strings.Repeat(strconv.Itoa(n)+"\n", lines),
			"Puppetfile", "mod 'm', git: '"+h.url+"', branch: 'module'")
	}
	commit(0)
	h.pullet("run", 2)
	commit(1)
	started := time.Now()
	h.pullet("run", 2)
	window := time.Since(started)

	random := rand.New(rand.NewPCG(1, 2))
	phases := map[string]int{}
	for n, killed := 2, 0; killed < kills; n++ {
		commit(n)
		if n%10 == 0 {
			h.check(os.RemoveAll(h.path("state/code/stores"))) // so that whole fetches are killed too
		}
		cmd := h.command("run")
		var out strings.Builder
		cmd.Stdout = &out
		h.check(cmd.Start())
		time.Sleep(time.Duration(random.Int64N(int64(window))))
		_ = cmd.Process.Kill()
		if _ = cmd.Wait(); cmd.ProcessState.Exited() {
			window = window * 19 / 20
			continue
		}
		killed, window = killed+1, window*201/200
		phases[map[bool]string{false: "fetch and deploy", true: "apply"}[strings.Contains(out.String(), "Compiled")]]++

		for i := 1; i <= services; i++ {
			text := h.read(fmt.Sprintf("etc/%d", i))
			if line, _, _ := strings.Cut(text, "\n"); text != strings.Repeat(line+"\n", lines) {
				t.Fatalf("after kill %d, etc/%d is half-written", killed, i)
			}
		}
		if random.IntN(4) == 0 {
			continue // let the next kill land on this one's remains
		}
		next := h.command("run")
		if text, _ := next.CombinedOutput(); next.ProcessState.ExitCode()&^2 != 0 {
			t.Fatalf("after kill %d: %v\n%s", killed, next.ProcessState, text)
		}
		for i := 1; i <= services; i++ {
			if want := strings.Repeat(strconv.Itoa(n)+"\n", lines); h.read(fmt.Sprintf("loaded%d", i)) != want {
				t.Fatalf("after kill %d, the refresh of %d was lost:\n%s", killed, i, &out)
			}
		}
	}
	t.Log("kills by phase:", phases)
	if phases["apply"] < kills/20 || phases["fetch and deploy"] < kills/20 {
		t.Errorf("the kills missed a phase: %v", phases)
	}
	h.motd("end")
	h.pullet("run", 2)
	if left, _ := filepath.Glob(h.path("etc/*")); len(left) != services {
		t.Errorf("temporary files are left: %v", left)
	}
}

//go:build trial

package host

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"example.com/pullet/internal/gittest"
)

func TestFiftyHostsAndTwoRelays(t *testing.T) {
	const size, largeFile = 50, 20_000_000
	first := newHost(t)
	backend := gittest.HTTP(t, filepath.Dir(first.repo.Dir))
	var byRelays, byOthers atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, _, _ := r.BasicAuth(); user == "relay" {
			byRelays.Add(1)
		} else {
			byOthers.Add(1)
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	gittest.New(t, filepath.Join(first.repo.Dir, "../app")).Commit("manifests/init.pp", "class app {}")
	first.repo.Commit("Puppetfile", "mod 'app', git: '../app', branch: 'production'")
	commit := first.motd("one")

	// Every host could reach git, under a name that tells the server who it is.
	hosts, metrics, daemons := []*host{first}, []string{}, []*exec.Cmd{}
	for len(hosts) < size {
		hosts = append(hosts, first.peer())
	}
	named := "host0, host1"
	for i, h := range hosts {
		user := "host"
		if i < 2 {
			user = "relay"
		}
		if i == 2 {
			named = fmt.Sprintf("host0=%s, host1=%s", hosts[0].meshKey(), hosts[1].meshKey())
		}
		h.url, h.env = "http://"+user+"@"+server.Listener.Addr().String()+"/control", []string{"PULLET_POLL=10s", "PULLET_MESH_WAIT=1m"}
		metrics = append(metrics, h.freeAddress())
		h.enrol(fmt.Sprint("host", i), first, "git: { relays: ["+named+"] }", "metrics: { address: '"+metrics[i]+"' }")
		daemons = append(daemons, h.daemon())
	}
	first.seesFleet(size, commit)
	sentBy := func(i int) float64 {
		_, text := first.get("http://" + metrics[i] + "/metrics")
		sent, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^pullet_code_sent_bytes_total (\S+)`).FindStringSubmatch(text)[1], 64)
		first.check(err)
		return sent
	}

	large := make([]byte, largeFile)
	_, _ = rand.Read(large)
	first.repo.Commit("large", string(large))
	first.motd("two")
	pushed := time.Now()
	victim, sent := -1, make([]float64, size)
	for deadline := pushed.Add(2 * time.Minute); victim < 0; time.Sleep(20 * time.Millisecond) {
		for i := range 2 {
			sent[i] = sentBy(i)
			if sent[i] > largeFile/4 {
				victim = i
			}
		}
		if time.Now().After(deadline) {
			t.Fatal("no relay began to send the commit")
		}
	}
	first.check(daemons[victim].Process.Kill())
	_ = daemons[victim].Wait()
	t.Logf("killed host%d, after it had sent %.0f MB", victim, sent[victim]/1e6)

	for i, h := range hosts {
		if i == victim {
			continue
		}
		for deadline := time.Now().Add(5 * time.Minute); h.read("motd") != "two" && time.Now().Before(deadline); {
			time.Sleep(100 * time.Millisecond)
		}
		h.holds("motd", "two")
	}
	took := time.Since(pushed)
	hosts[victim].daemon()
	hosts[victim].comesToHold("motd", "two")
	var total, most float64
	for i, h := range hosts {
		if got, err := os.ReadFile(h.path("state/code/environments/production/large")); string(got) != string(large) {
			t.Errorf("host%d lacks the large file: %v", i, err)
		}
		if i != victim {
			sent[i] = 0
		}
		sent[i] += sentBy(i)
		total, most = total+sent[i], max(most, sent[i])
	}
	t.Logf("the commit reached all in %s; hosts sent %.0f MB, and the busiest %.0f MB; git had %d requests from relays",
		took.Round(time.Second), total/1e6, most/1e6, byRelays.Load())
	if most > total/5 || byOthers.Load() > 0 {
		t.Errorf("one host sent %.0f%% of the bytes, and git had %d requests from hosts that are no relays", 100*most/total, byOthers.Load())
	}
}

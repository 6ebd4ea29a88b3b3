package notify

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/pullet/internal/release"
	"example.com/pullet/mesh"
)

// fleetOf reads "a:ok b:away c:held".
func fleetOf(text string) (hosts []mesh.Host) {
	for word := range strings.FieldsSeq(text) {
		var h mesh.Host
		h.Name, h.State, _ = strings.Cut(word, ":")
		switch h.State {
		case "away":
			h.State, h.Away = mesh.Silent, true
		case "held":
			h.State, h.Held = mesh.Stale, true
		}
		hosts = append(hosts, h)
	}
	return hosts
}

func TestWhoSpeaksForWhom(t *testing.T) {
	for _, c := range []struct {
		what, self, sharing string
		views               []string // ten seconds apart
		want                string
	}{
		{"for a host with no URL", "a", "a", []string{"a:ok b:ok", "a:ok b:failed", "a:ok b:ok"}, "b ok>failed, b failed>ok"},
		{"not for one that speaks itself", "a", "a b", []string{"a:ok b:ok", "a:ok b:failed"}, ""},
		{"unless it is silent", "a", "a b", []string{"a:ok b:ok", "a:ok b:away", "a:ok b:away", "a:ok b:ok"}, "b ok>silent, b silent>ok"},
		{"only the first speaks", "b", "a b", []string{"a:ok b:ok c:ok", "a:ok b:ok c:failed"}, ""},
		{"the next takes over", "b", "a b", []string{"a:ok b:ok", "a:away b:ok", "a:away b:ok"}, "a ok>silent"},
		{"not when cut off", "c", "a b c", []string{"a:ok b:ok c:ok", "a:away b:away c:ok", "a:away b:away c:ok"}, ""},
		{"a restart is no news", "a", "a", []string{"a:ok b:ok", "a:ok b:away", "a:ok b:ok"}, ""},
		{"nor an update", "a", "a", []string{"a:ok b:ok", "a:ok b:stale", "a:ok b:stale", "a:ok b:ok"}, ""},
		{"nor a wait for a wave", "a", "a", []string{"a:ok b:ok", "a:ok b:held", "a:ok b:held", "a:ok b:held", "a:ok b:ok"}, ""},
		{"but staying stale is", "a", "a", []string{"a:ok b:ok", "a:ok b:stale", "a:ok b:stale", "a:ok b:stale"}, "b ok>stale"},
	} {
		w := &watcher{self: c.self}
		sharing := map[string]bool{}
		for name := range strings.FieldsSeq(c.sharing) {
			sharing[name] = true
		}
		var got []string
		for i, view := range c.views {
			for _, e := range w.look(fleetView{hosts: fleetOf(view), sharing: sharing}, time.Unix(int64(10*i), 0)) {
				got = append(got, fmt.Sprintf("%s %s>%s", e.Host, e.PreviousState, e.State))
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", c.what, got, c.want)
		}
	}
}

func TestEventsOutlastTheReceiverAndTheProcess(t *testing.T) {
	var mu sync.Mutex
	var heard []Event
	statuses := []int{http.StatusServiceUnavailable, http.StatusFound, http.StatusOK, http.StatusBadRequest, http.StatusOK}
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var event Event
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil {
			t.Error(err)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(statuses[len(heard)])
		heard = append(heard, event)
	}))
	defer receiver.Close()
	path := filepath.Join(t.TempDir(), "notify.json")
	var trouble error
	// Each is another command's.
	notifier := func() *Notifier {
		return &Notifier{URL: receiver.URL + "/hook-secret", Reporter: "a", Path: path, Trouble: func(err error) { trouble = err }}
	}

	first := notifier()
	for _, host := range fleetOf("a:failed a:failed a:held a:paused a:ok") {
		host.Error = "<!channel>"
		first.Own(mesh.OK, host)
	}
	if err := first.deliver(t.Context()); err == nil || trouble == nil || strings.Contains(trouble.Error(), "hook-secret") {
		t.Fatalf("%v, %v", err, trouble)
	}
	_ = notifier().deliver(t.Context()) // a redirect is not success
	if err := notifier().deliver(t.Context()); err != nil || trouble != nil {
		t.Fatalf("%v, %v", err, trouble)
	}
	var got []string
	for _, e := range heard {
		got = append(got, e.PreviousState+">"+e.State)
	}
	if want := []string{"ok>failed", "ok>failed", "ok>failed", "failed>paused", "paused>ok"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if heard[0].ID != heard[2].ID || heard[0].ID == heard[3].ID || heard[0].Text != "a is failed: ‹!channel›" {
		t.Errorf("%+v", heard)
	}
}

func TestRolloutEvents(t *testing.T) {
	rollout := func(id, state, canary, web string) []release.Rollout {
		return []release.Rollout{{Branch: "production", Release: id, State: state, Waves: []release.Wave{{Name: "canary", State: canary}, {Name: "web", State: web}}}}
	}
	w := &watcher{self: "a"}
	var got []string
	for _, rollouts := range [][]release.Rollout{
		rollout("r1", release.Done, release.Passed, release.Passed), // how the daemon found it is no news
		rollout("r2", release.Soaking, release.Soaking, release.Held),
		rollout("r2", release.Soaking, release.Soaking, release.Held),
		rollout("r2", release.Soaking, release.Passed, release.Soaking),
		rollout("r2", release.Done, release.Passed, release.Passed),
		rollout("r3", release.Failed, release.Failed, release.Held),
	} {
		for _, e := range w.look(fleetView{hosts: fleetOf("a:ok"), rollouts: rolloutEvents(rollouts), sharing: map[string]bool{"a": true}}, time.Now()) {
			got = append(got, strings.TrimPrefix(e.Text, "The rollout of "))
		}
	}
	want := []string{"r2 on production is soaking at canary", "r2 on production is soaking at web", "r2 on production is done", "r3 on production is failed at canary"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

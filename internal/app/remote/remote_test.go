package remote

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

func TestCauses(t *testing.T) {
	file := func(param string, value pcore.Value) *catalog.Catalog {
		r := &catalog.Resource{Ref: catalog.Ref{Type: "File", Title: "/a"}, Params: []catalog.Param{{Name: param, Value: value}}}
		return &catalog.Catalog{Resources: []*catalog.Resource{r}}
	}
	one, two := file("content", pcore.String("one")), file("content", pcore.String("two"))
	sourced := file("source", pcore.String("puppet:///modules/m/a"))
	failed := []applier.ResourceReport{{Resource: "File[/a]", Failed: true}}
	for _, c := range []struct {
		what, resource string
		run            Run
		want           string
	}{
		{"nothing is new", "File[/a]", Run{Before: one, Catalog: one}, api.CauseDrift},
		{"a commit changed it", "File[/a]", Run{Before: one, Catalog: two, NewRelease: true}, api.CauseCommit},
		{"a commit left it alone", "File[/a]", Run{Before: one, Catalog: one, NewRelease: true}, api.CauseDrift},
		{"a commit may have changed its source", "File[/a]", Run{Before: sourced, Catalog: sourced, NewRelease: true}, api.CauseCommit},
		{"a fact changed it", "File[/a]", Run{Before: one, Catalog: two}, api.CauseData},
		{"it had failed", "File[/a]", Run{Before: one, Catalog: one, Previous: failed}, api.CauseCommit},
		{"a stray file is purged", "File[/a/b]", Run{Before: one, Catalog: one}, api.CauseDrift},
		{"a peer's file is purged", "File[/a/b]", Run{Before: one, Catalog: two}, api.CauseData},
		{"a timer's run with a commit", "File[/a]", Run{Catalog: one, NewRelease: true}, api.CauseCommit},
		{"a timer's run without", "File[/a]", Run{Catalog: one}, api.CauseDrift},
	} {
		c.run.Resources = []applier.ResourceReport{{Resource: c.resource, Changed: true}, {Resource: "Service[s]", Refreshed: true}}
		if got := c.run.Causes(); got[c.resource] != c.want || got["Service[s]"] != c.want {
			t.Errorf("%s: got %v, want %s for both", c.what, got, c.want)
		}
	}
}

func TestOnlyTheLastOrderForEachHoldStands(t *testing.T) {
	order := func(signer, action string, hosts ...string) signedOrder {
		return signedOrder{api.HoldOrder{Action: action, Hosts: hosts}, signer}
	}
	standing := stillStanding([]signedOrder{
		order("mine", "pause", "a", "b", "c", "gone"), order("mine", "pin", "a"), order("theirs", "resume", "b"),
		order("mine", "pause", "d"), order("mine", "resume", "a", "d"),
	}, "mine", map[string]bool{"a": true, "b": true, "c": true, "d": true})
	var got []string
	for _, o := range standing {
		got = append(got, fmt.Sprint(o.Action, o.Hosts))
	}
	if want := []string{"pause[c]", "pin[a]", "resume[a d]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// holder is a host that only notes what it is told to take.
type holder struct {
	Host
	pause *api.Hold
	taken []string
}

func (h *holder) Holds() (pause, pin *api.Hold) { return h.pause, nil }

func (h *holder) Take(order api.HoldOrder) error {
	h.taken = append(h.taken, order.Action)
	return nil
}

func TestTakingAnOrderLate(t *testing.T) {
	hourAgo := time.Now().Add(-time.Hour)
	for _, c := range []struct {
		what    string
		present *api.Hold
		order   api.HoldOrder
		want    []string
	}{
		{"it still stands", nil, api.HoldOrder{Action: "pause"}, []string{"pause"}},
		{"its time is up", nil, api.HoldOrder{Action: "pause", Hold: api.Hold{Until: time.Now().Add(-time.Minute)}}, []string{"resume"}},
		{"the host was paused before", &api.Hold{Since: hourAgo.Add(-time.Second)}, api.HoldOrder{Action: "resume"}, []string{"resume"}},
		{"the host was paused by hand since", &api.Hold{Since: time.Now()}, api.HoldOrder{Action: "resume"}, nil},
		{"it took an earlier order since", &api.Hold{Since: time.Now(), Signer: "key"}, api.HoldOrder{Action: "resume"}, []string{"resume"}},
	} {
		host := &holder{pause: c.present}
		c.order.ID, c.order.Issued = 7, hourAgo
		dir := t.TempDir()
		for range 2 { // the second time is after a restart
			if err := (&Server{Host: host, StateDir: dir}).take("pause", signedOrder{c.order, "key"}); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(host.taken, c.want) {
			t.Errorf("%s: it took %q, want %q", c.what, host.taken, c.want)
		}
	}
}

func TestReadingsPushNoOrderOut(t *testing.T) {
	var a audit
	a.add(api.SignedRequest{Order: true, Action: "pause"})
	for i := range 3 * keptOfEach {
		a.add(api.SignedRequest{Action: "report", Detail: fmt.Sprint(i / 2)})
	}
	if len(a.Requests) != keptOfEach+1 || !a.Requests[keptOfEach].Order || a.Requests[0].Repeats != 1 {
		t.Errorf("%d are kept, from %+v to %+v", len(a.Requests), a.Requests[0], a.Requests[len(a.Requests)-1])
	}
}

// These are format 1 of operators.json and of an operator's note. They are never changed.
const (
	storedAudit = `{"version":1,"taken":{"pause":{"id":7}},"requests":[
		{"time":"2026-01-02T03:04:05Z","action":"pause","detail":"(disk)","order":true,"signer":"SHA256:k","by":"kim@laptop"}]}`
	storedNote = `{"version":1,"orders":[
		{"id":7,"action":"pause","hosts":["a"],"hold":{"by":"kim@laptop","reason":"disk"},"issued":"2026-01-02T03:04:05Z"},
		{"id":8,"action":"pin","hosts":["a"],"hold":{"by":"kim@laptop","branch":"cafe"},"issued":"2026-01-02T03:04:06Z","is_branch":true}]}`
)

func TestFormat1StillOpens(t *testing.T) {
	host := &holder{}
	s := &Server{Host: host, StateDir: t.TempDir()}
	if err := os.WriteFile(s.path(auditFile), []byte(storedAudit), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, order := range readOrders([]mesh.Note{{Name: holdsNote, Signer: "SHA256:k", Body: []byte(storedNote)}}) {
		if err := s.take(subjectOf(order.Action), order); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	s.withAudit(func(a *audit) bool {
		for _, r := range a.Requests {
			got = append(got, fmt.Sprint(r.Action, " ", r.Detail, " ", r.By, " ", r.Signer))
		}
		return false
	})
	want := []string{"pin cafe kim@laptop SHA256:k", "pause (disk) kim@laptop SHA256:k"}
	if !slices.Equal(got, want) || !slices.Equal(host.taken, []string{"pin"}) {
		t.Errorf("it took %q, and its history is %q", host.taken, got)
	}
}

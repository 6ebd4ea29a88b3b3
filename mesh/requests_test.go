package mesh

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/internal/labtest"
	"example.com/pullet/internal/sys/atomicfile"
	"example.com/pullet/mesh/internal/ask"
	"example.com/pullet/mesh/internal/frame"
)

func (w *world) founderKey() ssh.Signer {
	pem, err := os.ReadFile(w.hosts[0].cfg.OperatorKeyFile())
	w.must(err)
	key, err := ssh.ParsePrivateKey(pem)
	w.must(err)
	return key
}

func (w *world) strangerKey() ssh.Signer {
	_, private, _ := ed25519.GenerateKey(nil)
	key, err := ssh.NewSignerFromKey(private)
	w.must(err)
	return key
}

func (h *host) signed(key ssh.Signer, topic, body string, hosts ...string) []byte {
	signed, err := h.Draft(topic, []byte(body), hosts).Sign(key)
	h.w.must(err)
	return signed
}

// echo serves a topic that answers with its body and who asked.
func (h *host) echo(t Topic) {
	t.Serve = func(_ context.Context, c Call) ([]byte, error) {
		return fmt.Appendf(nil, "%s from %s", c.Body, c.From), nil
	}
	h.Handle(t)
}

func wantIs(t testing.TB, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func TestWhoMayAsk(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		laptop := w.add("laptop")
		laptop.cfg.Mode = Observer
		w.must(laptop.start().Sync(w.Context()))
		for name, access := range map[string]ask.Access{"operators": Operators, "trusted": TrustedHosts, "readers": FactReaders, "members": Members} {
			h[0].echo(Topic{Name: name, Access: access})
		}
		check := func(from *host, allowed string) {
			for _, topic := range []string{"operators", "trusted", "readers", "members"} {
				answer, err := from.Ask(w.Context(), "h0", topic, []byte("hello"))
				if !strings.Contains(allowed, topic) {
					wantIs(w, from.cfg.Name+" asks for "+topic, err, ErrDenied)
				} else if string(answer) != "hello from "+from.cfg.Name {
					w.Errorf("%s asks for %s: %q, %v", from.cfg.Name, topic, answer, err)
				}
				_, err = from.Put(w.Context(), "h0", from.signed(w.founderKey(), topic, "hello"))
				wantIs(w, "an operator asks for "+topic, err, nil)
				_, err = from.Put(w.Context(), "h0", from.signed(w.strangerKey(), topic, "hello"))
				wantIs(w, "another SSH key asks for "+topic, err, ErrDenied)
			}
		}
		check(h[1], "trusted readers members")
		check(laptop, "readers members")
		w.setPolicy("mesh: { share_facts: false }")
		check(h[1], "trusted members")

		_, err := h[1].Ask(w.Context(), "h0", "unheard-of", nil)
		wantIs(w, "an unknown topic", err, errors.ErrUnsupported)
		if len(h[0].Fleet()) != 2 || h[0].Health().Members != 2 {
			w.Errorf("the observer is counted: %+v", h[0].Fleet())
		}
	})
}

func TestARequestIsServedOnce(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		h[1].echo(Topic{Name: "order"})
		h[2].echo(Topic{Name: "order"})
		order := h[0].signed(w.founderKey(), "order", "pause", "h1")
		late := h[0].signed(w.founderKey(), "order", "pause", "h1")
		put := func(what, to string, signed []byte, want error) {
			w.Helper()
			_, err := h[0].Put(w.Context(), to, signed)
			wantIs(w, what, err, want)
		}
		put("changed on the way", "h1", bytes.Replace(order, []byte("pause"), []byte("other"), 1), ErrDenied)
		put("the first time", "h1", order, nil)
		put("again", "h1", order, ask.ErrReplayed)
		put("at another host", "h2", order, ErrDenied)
		h[1].crash()
		h[1].start().echo(Topic{Name: "order"})
		w.settle()
		put("after a crash", "h1", order, ask.ErrReplayed)
		time.Sleep(ask.Window)
		put("too late", "h1", late, ask.ErrUntimely)
		h[1].crash()
		time.Sleep(2 * time.Minute)
		put("to a host that is down", "h1", late, ErrAway)
	})
}

func TestStoredRequestsOpen(t *testing.T) {
	labtest.EachOccasionalState(t, func(t *testing.T, stateDir string) {
		var stored requestsState
		if err := atomicfile.ReadJSON(filepath.Join(stateDir, "mesh", requestsFile), stateVersion, &stored); err != nil || len(stored.Seen) != 1 {
			t.Fatalf("%+v, %v", stored, err)
		}
		for signer, trail := range stored.Seen {
			if signer == "" || len(trail.Served) != 1 || trail.Served[0].Nonce == "" || trail.Served[0].Issued.IsZero() {
				t.Errorf("%s has asked %+v", signer, trail)
			}
		}
	})
}

func TestOnlyTheOperatorReadsTheAnswer(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		h[1].echo(Topic{Name: "report"})
		// h2 was sent the same request, and passes it on before h0 does.
		answer, err := h[2].Put(w.Context(), "h1", h[0].signed(w.founderKey(), "report", "diffs"))
		if answer != nil || !errors.Is(err, ErrDenied) {
			w.Errorf("another host read %q, %v", answer, err)
		}
		request := h[0].signed(w.founderKey(), "report", "diffs")
		raw := h[1].desk.Serve(w.Context(), string(request))
		if strings.Contains(raw, "diffs") {
			w.Error("the answer is not sealed")
		}
		if _, err := ask.OpenAnswer(h[0].meshID(), h[2].fingerprint, request, raw, h[0].box); err == nil {
			w.Error("h1's answer passed for h2's")
		}
		if _, err := ask.OpenAnswer(h[0].meshID(), h[1].fingerprint, h[0].signed(w.founderKey(), "report", "diffs"), raw, h[0].box); err == nil {
			w.Error("an old answer passed for a new request's")
		}
	})
}

func TestLimitsOnRequests(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		h[0].echo(Topic{Name: "small", Access: Members, MaxAnswer: 2048, PerSecond: 1})
		_, err := h[1].Ask(w.Context(), "h0", "small", make([]byte, 4096))
		wantError(w, err, "4 KiB", "the limit is 2 KiB")
		for range 3 {
			_, err = h[1].Ask(w.Context(), "h0", "small", nil)
			w.must(err)
		}
		refused := h[1].signRequest("h0", "small", nil)
		_, err = h[1].Put(w.Context(), "h0", refused)
		wantIs(w, "past the burst", err, ErrBusy)
		_, err = h[1].Put(w.Context(), "h0", h[1].signed(w.founderKey(), "small", ""))
		wantIs(w, "an operator meanwhile", err, nil)
		time.Sleep(time.Second)
		_, err = h[1].Put(w.Context(), "h0", refused)
		wantIs(w, "a second later", err, nil)
	})
}

func TestAPanicCostsOneRequest(t *testing.T) {
	simulate(t, 1, func(w *world) {
		first := w.add("h0")
		calls := 0
		first.cfg.Facts = func(context.Context) ([]byte, error) {
			calls++
			if calls == 1 {
				panic("a bug")
			}
			return []byte("{}"), nil
		}
		first.start()
		second := w.add("h1").start()
		w.settle()
		_, err := second.FactsOf(w.Context(), "h0")
		wantIs(w, "the first request", err, ask.ErrInternal)
		_, err = second.FactsOf(w.Context(), "h0")
		wantIs(w, "the second", err, nil)

		// The same holds beneath the topics.
		first.mu.Lock()
		desk := first.desk
		first.desk = nil
		first.mu.Unlock()
		peer, err := second.locate("h0")
		w.must(err)
		reply, err := second.call(w.Context(), peer, &frame.Frame{Kind: frame.Facts})
		if err != nil || reply.Error == "" || first.Health().Dropped["internal_error"] != 2 {
			w.Errorf("%+v, %v, %v", reply, err, first.Health().Dropped)
		}
		first.desk = desk
		facts, err := second.factsOfRelease1(w.Context(), "h0")
		if string(facts) != "{}" {
			w.Errorf("asked as release 1 does: %q, %v", facts, err)
		}
	})
}

func TestNotes(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		sighted := h[0].NotesChanged(Sightings)
		h[2].stop()
		w.must(h[1].Post(Sightings, []byte("old")))
		w.must(h[1].Post(Sightings, []byte("new")))
		order, err := h[0].PrepareNote(HoldOrders, "holds", []byte("pause"))
		w.must(err)
		forged, err := order.Sign(w.strangerKey())
		w.must(err)
		wantError(w, h[0].Submit(w.Context(), forged), "is not an operator's")
		signed, err := order.Sign(w.founderKey())
		w.must(err)
		w.must(h[0].Submit(w.Context(), signed))
		wantError(w, h[1].Post(HoldOrders, []byte("pause")), "cannot be signed that way")

		h[2].start()
		w.settle()
		var got []string
		for _, note := range append(h[2].Notes(Sightings), h[2].Notes(HoldOrders)...) {
			got = append(got, note.Name+": "+string(note.Body))
		}
		if strings.Join(got, ", ") != "h1: new, holds: pause" || !fired(sighted) {
			w.Errorf("the host that was away has %q", got)
		}
	})
}

func (h *host) orderHold(key ssh.Signer) {
	order, err := h.PrepareNote(HoldOrders, "holds", []byte("pause"))
	h.w.must(err)
	signed, err := order.Sign(key)
	h.w.must(err)
	h.w.must(h.Submit(h.w.Context(), signed))
}

func TestHostsThatComeBackTogetherStillFindAnOrder(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(4)
		h[2].stop()
		h[3].stop()
		h[0].orderHold(w.founderKey())
		time.Sleep(time.Minute)
		// h2 is up but has met nobody, and h3 calls it first.
		h[2].side(1)
		h[2].start()
		time.Sleep(time.Minute)
		h[2].side(0)
		h[3].cfg.Join, h[3].cfg.Mode = []string{h[2].cfg.Bind}, Timer
		w.must(h[3].start().Sync(w.Context()))
		if len(h[3].Notes(HoldOrders)) != 1 {
			w.Error("h3 would apply without the order")
		}
	})
}

func TestAnOrderCountsAsSoonAsThePolicyListsItsSigner(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		h[1].stop()
		newcomer := w.strangerKey()
		w.setPolicy(fmt.Sprintf("mesh: { operators: [%q] }", ssh.FingerprintSHA256(newcomer.PublicKey())))
		h[0].orderHold(newcomer)
		w.must(h[1].start().Sync(w.Context()))
		before := len(h[1].Notes(HoldOrders))
		h[1].SetPolicy(w.policy)
		if after := len(h[1].Notes(HoldOrders)); before != 0 || after != 1 {
			w.Errorf("%d orders before the policy, and %d after", before, after)
		}
	})
}

func TestNewsOfMembersIsPrompt(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(12)
		allSee := func(state string) func() bool {
			return func() bool {
				return !slices.ContainsFunc(h[:11], func(peer *host) bool { return peer.row("h11").State != state })
			}
		}
		time.Sleep(time.Minute)
		began := time.Now()
		h[11].stop()
		if took := time.Since(began); took > 200*time.Millisecond {
			w.Errorf("leaving took %s", took)
		}
		w.within(time.Second, "all know that h11 left", allSee(Silent))
		h[11].start().applied("c1")
		w.within(2*time.Second, "all know that h11 is back", allSee(OK))
		h[11].crash()
		w.within(30*time.Second, "all know that h11 died", allSee(Silent))
	})
}

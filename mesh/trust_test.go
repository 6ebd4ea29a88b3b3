package mesh

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/pullet/mesh/internal/frame"
	"example.com/pullet/mesh/internal/record"
	"example.com/pullet/mesh/internal/secret"
)

// reinstall replaces a host with one of the same name and address, and no state.
func (h *host) reinstall() {
	h.crash()
	h.remove("")
	h.start().SetPolicy(h.w.policy)
	h.export("reinstalled")
	h.applied("c2")
	h.w.settle()
}

func newOperator(t testing.TB) ssh.Signer {
	_, private, _ := ed25519.GenerateKey(nil)
	key, err := ssh.NewSignerFromKey(private)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestReinstalledHostWaitsForApproval(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		h[2].reinstall()
		h[0].collects("h1", "h2")
		if h[0].row("h2").State != Silent || !h[0].complains("mesh approve") || !h[2].complains("waiting for approval") {
			w.Errorf("%+v\n%+v\n%+v", h[0].row("h2"), h[0].Health(), h[2].Health())
		}
		// Even the newcomer tells a new host who held the name first.
		late := w.add("late")
		late.cfg.Join = []string{h[2].cfg.Bind}
		late.start()
		w.settle()
		late.collects("h0", "h1", "h2")

		wantError(w, h[2].order(Request{Action: Approve, Host: "h2"}, newOperator(w)), "is not an operator's")
		wantError(w, h[1].order(Request{Action: Approve, Host: "h1"}, nil), "no new key")
		wantError(w, h[1].order(Request{Action: Approve, Host: "latw"}, nil), "Did you mean 'late'")
		w.must(h[1].order(Request{Action: Approve, Host: "h2"}, nil))
		w.settle()
		h[0].collects("h1", "reinstalled")
		late.collects("h0", "h1", "reinstalled")
		if h[0].row("h2").AppliedCommit != "c2" || len(h[0].Health().Problems) > 0 {
			w.Errorf("%+v\n%+v", h[0].row("h2"), h[0].Health())
		}
	})
}

func TestRetireIsForGood(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		h[0].collects("h1", "h2")
		operator := newOperator(w)
		w.setPolicy("mesh:\n  operators:\n    - " + string(ssh.MarshalAuthorizedKey(operator.PublicKey())))
		wantError(w, h[1].order(Request{Action: Retire, Host: "h2"}, operator), "still running")
		h[2].stop()
		time.Sleep(time.Second)
		w.must(h[1].order(Request{Action: Retire, Host: "h2"}, operator))
		w.settle()
		h[0].collects("h1")

		for _, each := range h[:2] {
			each.crash()
			each.remove(cacheFile)
			each.start()
		}
		h[2].start().export("back")
		late := w.add("late").start()
		w.setPolicy("mesh: { operators: ['" + ssh.FingerprintSHA256(operator.PublicKey()) + "'] }")
		w.settle()
		late.collects("h0", "h1")
		if h[0].collects("h1"); h[0].row("h2").Name != "" || !h[2].complains("retired") {
			w.Error("a retired host is listed, or does not know")
		}
		h[2].reinstall()
		h[0].collects("h1")
		w.must(h[0].order(Request{Action: Approve, Host: "h2"}, nil))
		h[0].collects("h1", "reinstalled")
	})
}

func TestRepoDecidesTrust(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(4)
		h[2].reinstall()
		hosts := fmt.Sprintf("hosts: { h2: '%s' }", h[2].Health().Key)
		for _, step := range []struct{ policy, want string }{
			{hosts, "h1 reinstalled h3"},
			{"", "h1 reinstalled h3"},
			{"retired: [h1]", "reinstalled h3"},
			{"revoked: ['" + h[3].Health().Key + "']", "h1 reinstalled"},
			{"strict: true, max_shrink: 100, " + hosts, "reinstalled"},
		} {
			w.setPolicy("mesh: { " + step.policy + " }")
			h[0].collects(strings.Fields(step.want)...)
		}
		wantError(w, h[0].order(Request{Action: Retire, Host: "h2", Force: true}, nil), "the repo wins")
		w.must(h[0].order(Request{Action: Approve, Host: "h1"}, nil))
		h[0].stop()
		h[0].start().collects("h1", "reinstalled") // the policy is remembered
	})
}

func TestBadRecordsAreDroppedAndCounted(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		h[1].mu.Lock()
		old, mesh, l := h[1].ownEntry(record.KindHost).Record, h[1].mesh, h[1].link
		h[1].mu.Unlock()
		h[1].export("newer")
		w.settle()
		draft := func(change func(*record.Draft)) record.Draft {
			d := record.Draft{Kind: record.KindHost, Name: "h1", Seq: old.Seq + 1e9, Issued: time.Now(), Body: old.Body}
			change(&d)
			return d
		}
		raw := func(r *record.Record, err error) frame.Offer {
			w.must(err)
			return frame.Offer{Raw: r.Raw, Trusted: true}
		}
		retire := draft(func(d *record.Draft) { d.Kind, d.Body = record.KindOrder, `{"retire":true}` })
		offers := []frame.Offer{
			{Raw: old.Raw},
			{Raw: old.Raw[:len(old.Raw)/2]},
			{Raw: strings.Replace(old.Raw, "production", "productiom", 1)},
			{Raw: old.Raw + strings.Repeat("\x78\x01", 1<<19)},
			raw(draft(func(*record.Draft) {}).Sign("another mesh", h[1].key)),
			raw(draft(func(d *record.Draft) { d.Issued = d.Issued.Add(time.Hour) }).Sign(mesh, h[1].key)),
			raw(draft(func(d *record.Draft) { d.Issued = d.Issued.AddDate(0, -1, 0) }).Sign(mesh, h[1].key)),
			raw(retire.SignAsOperator(mesh, newOperator(w))),
			raw(draft(func(*record.Draft) {}).Sign(mesh, h[2].key)), // stored, but never believed
		}
		_, err := l.Call(w.Context(), netip.MustParseAddrPort(h[0].cfg.Bind), &frame.Frame{Kind: frame.Push, Offers: offers}, time.Second)
		w.must(err)
		want := map[string]uint64{"replayed": 1, "malformed": 1, "forged": 2, "oversized": 1, "future_dated": 1, "expired": 1, "unauthorized": 1}
		if got := h[0].Health().Dropped; !maps.Equal(got, want) {
			w.Errorf("dropped %v, want %v", got, want)
		}
		h[0].collects("newer", "h2")
	})
}

func TestAnotherSecretStaysOut(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(1)
		stranger := w.add("stranger")
		w.must(errors.Join(os.Remove(stranger.cfg.SecretFile), Init(stranger.cfg)))
		stranger.start().export("stranger")
		time.Sleep(time.Minute)
		if h[0].collects(); h[0].Health().Dropped["wrong_secret"] == 0 || !stranger.complains("another mesh secret") {
			w.Errorf("%+v\n%+v", h[0].Health(), stranger.Health())
		}
		stranger.copySecret(h[0])
		w.settle()
		h[0].collects("stranger")
	})
}

func TestClonedKeyRaisesAnAlarm(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		clone := w.add("h1")
		w.must(os.CopyFS(clone.cfg.Dir, os.DirFS(h[1].cfg.Dir)))
		clone.start().export("clone")
		time.Sleep(30 * time.Minute)
		h[1].mu.Lock()
		signatures := h[1].own.signatures
		h[1].mu.Unlock()
		if !h[1].complains("another host signs") && !clone.complains("another host signs") || signatures > 30 {
			w.Errorf("%d signatures\n%+v\n%+v", signatures, h[1].Health(), clone.Health())
		}
	})
}

func TestRotationHasNoOutage(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(5)
		leaked := w.add("leaked")
		h[4].stop()
		w.settle()
		w.must(h[1].order(Request{Action: RotateKey}, nil))
		time.Sleep(time.Minute)
		if r := h[0].Rotation(); r.Step != acceptStep || !slices.Equal(r.Waiting, []string{"h4"}) {
			w.Fatalf("with h4 down: %+v", r)
		}
		h[2].crash() // half way through
		h[2].start().applied("c1")
		h[4].start().applied("c1")
		w.within(time.Minute, "the rotation ends", func() bool {
			if state := h[0].row("h3").State; state != OK {
				w.Fatalf("h3 is %s", state)
			}
			return h[0].Rotation().Done
		})
		w.settle()
		for _, each := range h {
			file, err := secret.Read(each.cfg.SecretFile)
			if err != nil || file.Key.Generation != 2 || each.Health().Dropped["wrong_secret"] > 0 {
				w.Errorf("%s: %v %v %+v", each.cfg.Name, file.Key.Generation, err, each.Health())
			}
		}
		leaked.start()
		time.Sleep(time.Minute)
		if leaked.Health().Warm {
			w.Fatal("the old secret still admits")
		}
		leaked.copySecret(h[3])
		w.settle()

		h[4].crash()
		w.settle()
		w.must(h[0].order(Request{Action: RotateKey, Force: true}, nil))
		w.within(time.Minute, "the forced rotation ends", func() bool { return h[0].Rotation().Done })
		if skipped := h[0].Rotation().Skipped; !slices.Equal(skipped, []string{"h4"}) {
			w.Errorf("skipped %v", skipped)
		}
		h[4].start().copySecret(h[0])
		w.settle()
	})
}

func TestTimerHostsFinishARotation(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		timer := w.add("timer")
		timer.cfg.Mode = Timer
		run := func() {
			w.must(timer.start().Sync(w.Context()))
			timer.applied("c1")
			timer.stop()
			time.Sleep(time.Minute)
		}
		run()
		w.must(h[0].order(Request{Action: RotateKey}, nil))
		for range 4 {
			run()
		}
		if r := h[1].Rotation(); !r.Done {
			w.Errorf("%+v", r)
		}
	})
}

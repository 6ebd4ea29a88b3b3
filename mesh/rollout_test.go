package mesh

import (
	"slices"
	"testing"
	"time"
)

func TestRollout(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(5)
		w.setPolicy(`
rollout:
  waves:
    - { name: canary, hosts: h0, soak: 10m }
    - { name: early, hosts: ['/^h[123]$/'], tolerate: 1 }
`)
		expect := func(who *host, commit, reason string) {
			w.Helper()
			time.Sleep(time.Second)
			if d := who.Rollout("production", commit); d.Reason != reason || d.Go != (reason == "") {
				w.Fatalf("%s: %+v, want %q", who.cfg.Name, d, reason)
			}
		}
		expect(h[0], "c2", "")
		expect(h[1], "c2", "waiting for canary: h0 has not applied it")
		h[0].SetStatus(Status{State: Failed, Environment: "production", WantedCommit: "c2", AppliedCommit: "c2"})
		h[1].SetStatus(Status{State: Stale, Environment: "production", WantedCommit: "c2", AppliedCommit: "c1", Held: true})
		expect(h[1], "c2", "waiting for canary: h0 failed on it")
		if row := h[4].row("h1"); row.Wave != "early" || row.Hold == nil || !slices.Equal(row.Hold.Waiting, []string{"h0"}) {
			w.Errorf("seen from h4: %+v", row)
		}
		if !h[1].Rollout("feature", "f1").Go {
			w.Error("a branch with no canary is held")
		}

		h[0].applied("c3")
		until := time.Now().Add(10 * time.Minute).UTC()
		expect(h[1], "c3", "waiting for canary to soak until "+until.Format("15:04:05 MST"))
		time.Sleep(9 * time.Minute)
		if fired(h[1].RolloutChanged()) {
			w.Error("signalled during the soak")
		}
		time.Sleep(time.Until(until))
		if !fired(h[1].RolloutChanged()) {
			w.Error("the end of the soak was not signalled")
		}
		expect(h[1], "c3", "")
		h[1].applied("c3")
		expect(h[4], "c3", "waiting for early: h2 has not applied it, h3 has not applied it")
		if h[2].applied("c3"); !fired(h[4].RolloutChanged()) {
			w.Error("the wave's success was not signalled")
		}
		expect(h[4], "c3", "")

		h[0].crash()
		time.Sleep(time.Minute)
		expect(h[4], "c3", "waiting for canary: h0 is silent")
		w.setPolicy("rollout: { waves: [{ hosts: [typo] }] }")
		expect(h[4], "c3", "waiting for wave 1: typo is not in the mesh")
		w.setPolicy("rollout: { waves: [{ hosts: ['typo*'] }] }")
		expect(h[4], "c3", "waiting for wave 1: none of its hosts is known to follow production")
	})
}

func drain(hints <-chan Hint) (commits []string) {
	time.Sleep(time.Second)
	for len(hints) > 0 {
		commits = append(commits, (<-hints).Commit)
	}
	return commits
}

func TestCommitHints(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(20)
		for _, commit := range []string{"c2", "c3", "c2"} { // the last is a reset
			h[0].HintCommit("production", commit)
			time.Sleep(100 * time.Millisecond)
			h[0].applied(commit)
			for _, each := range h[1:] {
				each.HintCommit("production", commit)
				if got := drain(each.Hints()); !slices.Equal(got, []string{commit}) {
					w.Fatalf("%s heard %v, want %s once", each.cfg.Name, got, commit)
				}
			}
			time.Sleep(time.Minute)
		}

		h[1].side(1)
		h[0].HintCommit("production", "c4")
		h[0].applied("c4")
		time.Sleep(time.Minute)
		h[1].side(0)
		w.settle()
		if !slices.Equal(drain(h[1].Hints()), []string{"c4"}) {
			w.Error("a host that was cut off did not learn of the commit")
		}
	})
}

package mesh

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// The one test on real sockets, and on the real clock.
func TestOverLoopback(t *testing.T) {
	dir := t.TempDir()
	config := func(name string, mode Mode, join ...string) Config {
		return Config{Name: name, Dir: filepath.Join(dir, name), SecretFile: filepath.Join(dir, "secret"), Bind: "127.0.0.1:0", Join: join, Mode: mode}
	}
	open := func(cfg Config) *Node {
		cfg.Facts = func(context.Context) ([]byte, error) { return []byte(`{"name":"` + cfg.Name + `"}`), nil }
		n, err := Open(cfg)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = n.Close() })
		if err := n.Sync(t.Context()); err != nil {
			t.Fatal(err)
		}
		return n
	}
	if err := Init(config("lb", Daemon)); err != nil {
		t.Fatal(err)
	}
	if err := Init(config("lb", Daemon)); !errors.Is(err, fs.ErrExist) {
		t.Fatalf("a second Init gave %v", err)
	}
	lb := open(config("lb", Daemon))
	web := open(config("web", Timer, lb.Health().Address))
	web.SetStatus(Status{State: OK})
	if err := errors.Join(web.Publish(Publication{Exports: []catalog.Export{export("Host", "web")}}), web.Close()); err != nil {
		t.Fatal(err)
	}
	got, err := lb.View(t.Context(), ViewOptions{}).Collect(catalog.Query{Type: "Host"})
	if err != nil || len(got) != 1 || got[0].Host != "web" {
		t.Fatalf("collected %v, %v", got, err)
	}
	visitor := open(config("laptop", Visitor, lb.Health().Address))
	if facts, err := visitor.FactsOf(t.Context(), "lb"); err != nil || string(facts) != `{"name":"lb"}` {
		t.Errorf("facts: %s, %v", facts, err)
	}
	if fleet := visitor.Fleet(); len(fleet) != 2 || fleet[0].State != Silent || fleet[1].State != OK {
		t.Errorf("fleet: %+v", fleet)
	}
	if _, err := os.Stat(filepath.Join(dir, "laptop")); visitor.Close() != nil || err == nil {
		t.Error("a visitor wrote state")
	}
}

func TestHostsStartInAnyOrder(t *testing.T) {
	simulate(t, 1, func(w *world) {
		founder, a, b := w.add("founder"), w.add("a"), w.add("b")
		founder.cfg.Join, a.cfg.Join, b.cfg.Join = nil, []string{a.cfg.Bind, b.cfg.Bind}, []string{a.cfg.Bind, founder.cfg.Bind}
		w.must(os.Remove(b.cfg.SecretFile))
		a.start().export("a")
		b.start().export("b")
		_, err := b.collect(ViewOptions{})
		wantError(w, err, "no mesh secret", "--allow-cold")
		b.copySecret(founder)
		time.Sleep(time.Minute)

		_, err = a.collect(ViewOptions{Wait: 5 * time.Second})
		wantError(w, err, "no peer in reach is warm")
		if !errors.Is(err, ErrCold) || fired(a.Changed()) {
			w.Fatal("two cold hosts warmed each other")
		}
		time.AfterFunc(3*time.Second, func() { founder.start().export("founder") })
		if got, err := b.collect(ViewOptions{Wait: time.Minute}); err != nil || !slices.Equal(got, []string{"a", "founder"}) {
			w.Fatalf("after waiting, b collects %v, %v", got, err)
		}
		w.settle()
		if !fired(a.Changed()) {
			w.Fatal("a was not told that it is warm")
		}
		a.collects("b", "founder")
		if problems := a.Health().Problems; len(problems) > 0 {
			w.Fatal(problems)
		}
	})
}

func TestInitWhileRunning(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.add("h0")
		w.must(errors.Join(os.Remove(h.cfg.SecretFile), os.RemoveAll(h.cfg.Dir)))
		h.start()
		if got, err := h.collect(ViewOptions{AllowCold: true}); err != nil || got != nil || h.Health().Warm {
			w.Fatal(got, err)
		}
		w.must(Init(h.cfg))
		w.within(2*time.Second, "warm", func() bool { return h.Health().Warm })
	})
}

func TestChangedFollowsResults(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		v := h[0].View(w.Context(), ViewOptions{})
		got, err := v.Collect(catalog.Query{Type: "Sshkey"})
		if err != nil || got != nil || v.Commit() != nil {
			w.Fatal(got, err)
		}
		key := export("Sshkey", "k")
		for _, step := range []struct {
			what   string
			from   *host
			change func()
			want   bool
		}{
			{"another type", h[1], func() { key.Type = "Host" }, false},
			{"its own export", h[0], func() { key.Type = "Sshkey" }, false},
			{"the first match", h[1], func() {}, true},
			{"a moved line", h[1], func() { key.Line++ }, false},
			{"a parameter", h[1], func() { key.Params = pcore.HashOf(pcore.String("key"), pcore.String("x")) }, true},
			{"a withdrawal", h[1], func() { key.Type = "Host" }, true},
		} {
			step.change()
			w.must(step.from.Publish(Publication{Commit: step.what, Exports: []catalog.Export{key}}))
			if fired(h[0].Changed()) != step.want {
				w.Errorf("%s: signalled is not %v", step.what, step.want)
			}
		}
	})
}

func TestRebootWhileCutOff(t *testing.T) {
	for name, harm := range map[string]func(*host){
		"with its cache": func(*host) {},
		"with none":      func(h *host) { h.remove(cacheFile) },
		"with a damaged one": func(h *host) {
			h.w.must(os.Truncate(filepath.Join(h.cfg.Dir, cacheFile), 9000))
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 1, func(w *world) {
				h := w.fleet(3)
				h[2].collects("h0", "h1")
				h[2].crash()
				h[2].side(1)
				harm(h[2])
				h[2].cfg.Join = nil // it must remember its peers by itself
				h[2].start()
				began := time.Now()
				wantError(w, h[2].Sync(w.Context()), "no peer is in reach")
				if waited := time.Since(began); waited > 3*time.Second {
					w.Errorf("Sync took %s", waited)
				}
				h[2].collects("h0", "h1")
				if warm := h[2].Health().Warm; warm != (name == "with its cache") || !h[2].complains("no peer is in reach") {
					w.Errorf("health: %+v", h[2].Health())
				}
				h[1].export("h1", "more")
				h[2].side(0)
				w.settle()
				h[2].collects("h0", "h1", "more")
				h[0].collects("h1", "more", "h2")
			})
		})
	}
}

func TestEveryCacheLost(t *testing.T) {
	simulate(t, 1, func(w *world) {
		for _, h := range w.fleet(3) {
			h.crash()
			h.remove(cacheFile)
		}
		w.hosts[0].start()
		w.hosts[1].start()
		time.Sleep(time.Minute)
		if w.hosts[0].Health().Warm {
			w.Fatal("warm without h2's records")
		}
		w.hosts[2].start()
		w.settle()
		w.hosts[0].collects("h1", "h2")
	})
}

func TestPeerThatLacksRecordsShrinksNothing(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		h[0].side(1)
		h[2].export("h2", "new")
		time.Sleep(3 * time.Second)
		h[1].collects("h0", "h2", "new")
		h[1].crash()
		h[1].remove(cacheFile)
		h[1].side(1)
		h[1].start()
		w.within(time.Minute, "h1 is warm", func() bool { return h[1].Health().Warm })
		h[1].collects("h0", "h2", "new")
	})
}

func TestPartitionHeals(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(8)
		for _, far := range h[4:] {
			far.side(1)
		}
		time.Sleep(10 * time.Minute)
		h[5].export("moved")
		h[1].collects("h0", "h2", "h3", "h4", "h5", "h6", "h7")
		if row := h[1].row("h6"); row.State != Silent || row.LastState != OK {
			w.Errorf("across the cut: %+v", row)
		}
		for _, far := range h[4:] {
			far.side(0)
		}
		w.within(30*time.Second, "healed", func() bool { return w.agreed() && h[1].row("h6").State == OK })
		h[1].collects("h0", "h2", "h3", "h4", "moved", "h6", "h7")
	})
}

func TestExpiry(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(5)
		h[0].collects("h1", "h2", "h3", "h4")
		h[4].crash()
		w.age(6 * 24 * time.Hour)
		h[0].collects("h1", "h2", "h3", "h4")
		h[3].crash()
		w.age(36 * time.Hour)
		if !fired(h[0].Changed()) {
			w.Error("expiry was not signalled")
		}
		h[0].collects("h1", "h2", "h3")

		late := w.add("late")
		late.skew.Store(h[0].skew.Load())
		late.start()
		heir := w.add("h4")
		heir.skew.Store(h[0].skew.Load())
		w.settle()
		late.collects("h0", "h1", "h2", "h3")
		heir.start().export("heir")
		w.settle()
		h[0].collects("h1", "h2", "h3", "heir")
	})
}

func TestExpiryPausesOnTheSmallSide(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(5)
		for _, gone := range h[2:] {
			gone.crash()
		}
		w.age(8 * 24 * time.Hour)
		if h[0].collects("h1", "h2", "h3", "h4"); !h[0].complains("expiry is paused because most") {
			w.Error(h[0].Health().Problems)
		}
	})
}

func TestShrinkBrake(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(5)
		h[0].collects("h1", "h2", "h3", "h4")
		h[3].crash()
		h[4].crash()
		w.age(8 * 24 * time.Hour)
		_, err := h[0].collect(ViewOptions{})
		wantError(w, err, "would lose 2 of 4", "h3, h4", "mesh retire")
		w.must(h[0].order(Request{Action: Retire, Host: "h4"}, nil))
		if !fired(h[0].Changed()) {
			w.Error("the lifted brake was not signalled")
		}
		h[0].collects("h1", "h2")

		w.setPolicy("collect: { Host: { from: nobody } }")
		_, err = h[0].collect(ViewOptions{})
		wantError(w, err, "would lose 2 of 2")
		w.setPolicy("collect: { Host: { from: nobody } }\nmesh: { max_shrink: 100% }")
		h[0].collects()
	})
}

func TestWrongClocks(t *testing.T) {
	const month = 30 * 24 * time.Hour
	simulate(t, 1, func(w *world) {
		w.fleet(3)
		for i, skew := range []time.Duration{month, -month} {
			h := w.add(fmt.Sprint("skewed", i))
			h.skew.Store(int64(skew))
			h.start().export(h.cfg.Name)
			h.applied("c1")
		}
		time.Sleep(20 * time.Minute)
		w.hosts[0].collects("h1", "h2", "skewed0", "skewed1")
		if w.hosts[3].collects("h0", "h1", "h2", "skewed1"); !w.hosts[3].complains("clock is 720h") {
			w.Error(w.hosts[3].Health().Problems)
		}
		w.hosts[4].collects("h0", "h1", "h2", "skewed0")
	})
}

func TestSilence(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		wedged, timer := w.add("wedged"), w.add("timer")
		wedged.cfg.Interval, timer.cfg.Interval, timer.cfg.Mode = time.Minute, 10*time.Minute, Timer
		wedged.start().applied("c1")
		w.must(timer.start().Sync(w.Context()))
		timer.applied("c1")
		timer.stop()
		states := func() (all []string) {
			for _, row := range h[0].Fleet() {
				all = append(all, row.State)
			}
			return all
		}
		check := func(after time.Duration, want string) {
			w.Helper()
			time.Sleep(after)
			if strings.Join(states(), " ") != want {
				w.Fatalf("h0, h1, timer and wedged are %v, want %s", states(), want)
			}
		}
		check(10*time.Second, "ok ok ok ok")
		h[1].crash()
		check(40*time.Second, "ok silent ok ok")
		h[1].start()
		check(40*time.Minute, "ok silent silent silent")
		w.must(timer.start().Sync(w.Context())) // a run that reports nothing
		timer.stop()
		h[1].applied("c1")
		check(time.Second, "ok ok silent silent")
	})
}

func TestUnchangedRunsSendNothing(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		before := h[0].digest.Load().root
		for range 10 {
			time.Sleep(time.Minute)
			h[1].export("h1")
			h[1].applied("c1")
		}
		w.settle()
		if h[0].digest.Load().root != before {
			w.Error("a record was signed again")
		}
	})
}

func TestFlappingExportsBackOff(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		publish := func(i int) {
			w.must(h[1].Publish(Publication{Commit: "c1", Exports: []catalog.Export{export("Host", fmt.Sprint(i))}}))
		}
		changes := 0
		h[0].collects("h1")
		for i := range 60 {
			publish(i)
			if fired(h[0].Changed()) {
				changes++
			}
			time.Sleep(9 * time.Second)
		}
		if changes > 8 || !h[0].row("h1").Flapping || !h[1].complains("runs in a row") {
			w.Errorf("%d changes; %+v", changes, h[0].row("h1"))
		}
		publish(59)
		time.Sleep(time.Second)
		if h[0].collects("59"); h[0].row("h1").Flapping {
			w.Error("still flagged")
		}
	})
}

func TestUnwritableDisk(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		// A file in the folder's place fails every write, even root's.
		w.must(errors.Join(os.Rename(h[1].cfg.Dir, h[1].cfg.Dir+".away"), os.WriteFile(h[1].cfg.Dir, nil, 0o600)))
		h[0].export("changed")
		time.Sleep(5 * time.Second)
		if got, err := h[1].collect(ViewOptions{}); err == nil || !slices.Equal(got, []string{"changed"}) || !h[1].complains("cannot save") {
			w.Fatal(got, err, h[1].Health())
		}
		w.must(errors.Join(os.Remove(h[1].cfg.Dir), os.Rename(h[1].cfg.Dir+".away", h[1].cfg.Dir)))
		w.within(time.Minute, "recovery", func() bool { return len(h[1].Health().Problems) == 0 })
		h[1].crash()
		h[1].side(1)
		h[1].start().collects("changed")
	})
}

func TestBadConfig(t *testing.T) {
	for want, cfg := range map[string]Config{
		"host's name":    {Name: "../x"},
		"mesh.bind":      {Name: "a", Bind: "127.0.0.1:http"},
		"mesh.advertise": {Name: "a", Advertise: "a b"},
		"mesh.join":      {Name: "a", Join: []string{"https://a:1/"}},
	} {
		cfg.Dir, cfg.SecretFile = t.TempDir(), "none"
		_, err := Open(cfg)
		wantError(t, err, want)
	}
}

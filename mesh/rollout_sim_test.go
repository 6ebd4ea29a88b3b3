package mesh

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"example.com/pullet/internal/release"
)

const (
	simSoak   = 20 * time.Second
	simPolicy = `
rollout:
  waves:
    - { name: canary, hosts: [h0, h1], soak: 20s }
    - { name: early, hosts: ['/^h[234]$/'], soak: 20s, tolerate: 1 }
`
)

// TestSimulationOfRollouts pushes good, bad and reverted releases through loss, partitions, restarts and skewed clocks.
// No host may take a release that an earlier wave has not passed, and in the end all must have the tip.
func TestSimulationOfRollouts(t *testing.T) {
	for seed := *simFirst; seed < *simFirst+uint64(*simSeeds); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			simulate(t, seed, func(w *world) {
				(&pushes{world: w, random: rand.New(rand.NewPCG(seed, 2)), runners: map[*host]*runner{}, bad: map[string]bool{}}).run()
			})
		})
	}
}

// pushes is the script, and the truth about what has passed where.
type pushes struct {
	*world
	random  *rand.Rand
	history []release.Release
	bad     map[string]bool // the contents that fail on every host
	runners map[*host]*runner
	taken   int // by hosts that had to wait
}

// runner stands for a host's daemon and its state.
type runner struct {
	current release.Release
	since   time.Time
	taken   []release.Release // newest first
	passed  []string
}

func (p *pushes) run() {
	p.push(false)
	for i := range 7 {
		h := p.add(fmt.Sprint("h", i)).start()
		p.runners[h] = &runner{current: p.history[0], passed: []string{p.history[0].Content()}}
		h.applied(p.history[0].Commit)
	}
	p.settle()
	p.setPolicy(simPolicy)
	for range *simSteps {
		p.event(p.hosts[p.random.IntN(len(p.hosts))])
		time.Sleep(time.Duration(p.random.ExpFloat64() * float64(4*time.Second)))
		for _, h := range p.running() {
			if p.random.IntN(4) > 0 { // so that hosts see different tips
				p.step(h)
			}
		}
	}

	p.net.SetLoss(0)
	for _, h := range p.hosts {
		h.side(0)
		if h.Node == nil {
			h.start()
		}
	}
	// The branch never rests, and the last wave must move on all the same.
	p.push(false)
	first, lastPush := len(p.history)-1, time.Now()
	p.within(20*time.Minute, "the last wave takes a release from a busy branch", func() bool {
		if time.Since(lastPush) > simSoak/3 {
			lastPush = time.Now()
			p.push(false)
		}
		return p.allHave(p.history[first:])
	})
	p.within(20*time.Minute, "every host has the tip", func() bool { return p.allHave(p.history[len(p.history)-1:]) })
	p.Logf("%d releases, taken %d times by hosts that had to wait", len(p.history), p.taken)
}

func (p *pushes) allHave(oneOf []release.Release) bool {
	time.Sleep(time.Second)
	all := true
	for _, h := range p.hosts {
		p.step(h)
		all = all && slices.ContainsFunc(oneOf, func(r release.Release) bool { return r.ID() == p.runners[h].current.ID() })
	}
	return all
}

// push makes a commit or moves a module.
func (p *pushes) push(bad bool) {
	n := len(p.history)
	r := release.Release{
		Branch: "production", Commit: fmt.Sprintf("%040x", n), Tree: fmt.Sprint("tree ", n),
		Modules: map[string]string{"app": fmt.Sprint(n)}, Following: []string{"app"},
	}
	if n > 0 && p.random.IntN(3) == 0 {
		r.Commit, r.Tree = p.history[n-1].Commit, p.history[n-1].Tree
	}
	p.history, p.bad[r.Content()] = append(p.history, r), bad
}

func (p *pushes) event(h *host) {
	switch roll := p.random.IntN(100); {
	case h.Node == nil:
		h.start()
	case roll < 12:
		p.push(roll < 4)
	case roll < 14:
		revert := p.history[p.random.IntN(len(p.history))]
		revert.Commit = fmt.Sprintf("%040x", len(p.history))
		p.history = append(p.history, revert)
	case roll < 17:
		h.crash()
		h.remove(cacheFile)
		h.start()
	case roll < 20:
		h.crash()
	case roll < 23:
		for _, each := range p.hosts {
			each.side(p.random.IntN(2))
		}
	case roll < 45:
		for _, each := range p.hosts {
			each.side(0)
		}
	case roll < 50:
		p.net.SetLoss(p.random.Float64() * 0.2)
	case roll < 54:
		h.skew.Store(int64(time.Duration(p.random.IntN(7)-3) * 20 * time.Minute))
	}
}

// step is one run.
func (p *pushes) step(h *host) {
	r, tip := p.runners[h], p.history[len(p.history)-1]
	choice := h.ChooseRelease(release.Question{Tip: tip, Current: r.current, Had: r.passed})
	next := choice.Release
	if next.Content() != r.current.Content() {
		p.checkAllowed(h, next)
		r.since = time.Now()
	}
	if next.ID() != r.current.ID() || next.Rank != r.current.Rank {
		r.taken = slices.Insert(r.taken[:min(len(r.taken), 11)], 0, next)
	}
	r.current = next

	content := next.Content()
	status := Status{
		State: OK, Environment: "production", Held: choice.Hold != "",
		WantedCommit: tip.Commit, WantedRelease: tip.ID(), AppliedCommit: next.Commit, AppliedRelease: next.ID(),
	}
	progress := release.Progress{Content: content, Rank: next.Rank, Wanted: tip.Content()}
	switch {
	case p.bad[content]:
		status.State, progress.Failed = Failed, []string{next.ID()}
	case slices.Contains(r.passed, content):
	case time.Since(r.since) >= h.RolloutTerms(next).Soak:
		r.passed = append(r.passed, content)
	default:
		progress.Soaking, progress.Until = true, r.since.Add(simSoak)
	}
	progress.Passed = slices.Clone(r.passed)
	p.must(h.SetProgress(progress, r.taken))
	h.SetStatus(status)
}

func (p *pushes) checkAllowed(h *host, r release.Release) {
	if !slices.ContainsFunc(p.history, func(pushed release.Release) bool { return pushed.ID() == r.ID() }) {
		p.Fatalf("%s takes %+v, which nobody pushed", h.cfg.Name, r)
	}
	for _, wave := range []struct{ from, to, needed int }{{0, 2, 2}, {2, 5, 2}} {
		if slices.Index(p.hosts, h) < wave.to {
			return
		}
		p.taken++
		passed := 0
		for _, earlier := range p.hosts[wave.from:wave.to] {
			if slices.Contains(p.runners[earlier].passed, r.Content()) {
				passed++
			}
		}
		if passed < wave.needed {
			p.Fatalf("%s takes %s, which only %d of h%d to h%d have passed", h.cfg.Name, r.ID(), passed, wave.from, wave.to-1)
		}
	}
}

func TestASlowClockDoesNotShortenTheSoakOfRelease1(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(2)
		w.setPolicy("rollout: { waves: [{ hosts: h0, soak: 30m }] }")
		h[0].skew.Store(int64(-time.Hour))
		h[0].applied("c2")
		for _, goes := range []bool{false, true} {
			time.Sleep(16 * time.Minute)
			if d := h[1].Rollout("production", "c2"); d.Go != goes {
				w.Fatalf("%+v", d)
			}
		}
	})
}

func TestANewSecretFileIsTakenUpInCompany(t *testing.T) {
	simulate(t, 1, func(w *world) {
		h := w.fleet(3)
		h[1].stop()
		h[2].stop()
		w.settle()
		w.must(h[0].order(Request{Action: RotateKey, Force: true}, nil))
		w.within(time.Minute, "the rotation ends", func() bool { return h[0].Rotation().Done })
		h[1].start()
		h[2].start()
		w.within(time.Minute, "the two that were left behind meet", func() bool { return h[1].Health().Members == 2 })
		h[1].copySecret(h[0])
		h[2].copySecret(h[0])
		w.within(time.Minute, "all three meet", func() bool { return h[0].Health().Members == 3 })
	})
}

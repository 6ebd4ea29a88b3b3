package mesh

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	simHosts = flag.Int("sim.hosts", 10, "hosts in each simulation")
	simSteps = flag.Int("sim.steps", 150, "events in each simulation")
	simSeeds = flag.Int("sim.seeds", 3, "how many simulations to run")
	simFirst = flag.Uint64("sim.seed", 1, "the first seed")
)

// TestSimulation puts a fleet through loss, partitions, restarts, lost caches and
// skewed clocks. The seed fixes the events; goroutines and memberlist add their own chance.
func TestSimulation(t *testing.T) {
	for seed := *simFirst; seed < *simFirst+uint64(*simSeeds); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			simulate(t, seed, func(w *world) {
				s := &storm{
					world: w, random: rand.New(rand.NewPCG(seed, 1)), versions: map[string]int{},
					retired: map[string]bool{}, seen: map[*host]map[string]int{}, buried: map[*host]map[string]bool{},
				}
				s.run()
			})
		})
	}
}

// storm is the script, and the truth that each collector is held to. Every host
// exports one title, NAME@VERSION, so any shrinking or step back is plain.
type storm struct {
	*world
	random   *rand.Rand
	versions map[string]int
	retired  map[string]bool
	seen     map[*host]map[string]int  // what each collector last got
	buried   map[*host]map[string]bool // the retired hosts that it has seen go
	collects int
}

func (s *storm) run() {
	for i := range *simHosts {
		h := s.add(fmt.Sprint("h", i))
		h.cfg.Join = append(h.cfg.Join, address(s.random.IntN(*simHosts)))
		s.buried[h] = map[string]bool{}
		s.publish(h.start())
	}
	s.settle()
	for range *simSteps {
		s.event(s.hosts[s.random.IntN(len(s.hosts))])
		time.Sleep(time.Duration(s.random.ExpFloat64() * float64(3*time.Second)))
		for _, h := range s.running() {
			s.observe(h)
		}
	}

	s.net.SetLoss(0)
	for _, h := range s.hosts {
		h.side(0)
		if h.Node == nil {
			h.start()
		}
		s.publish(h)
	}
	s.settle()
	for _, h := range s.hosts {
		want := maps.Clone(s.versions)
		maps.DeleteFunc(want, func(name string, _ int) bool { return s.retired[name] || name == h.cfg.Name })
		s.observe(h)
		if !maps.Equal(s.seen[h], want) {
			s.Errorf("in the end %s collects %v, want %v", h.cfg.Name, s.seen[h], want)
		}
	}
	s.Logf("%d collections checked, %d hosts retired", s.collects, len(s.retired))
}

func (s *storm) event(h *host) {
	up := h.Node != nil
	switch roll := s.random.IntN(100); {
	case !up:
		if roll < 40 {
			h.remove(cacheFile)
		}
		h.start()
	case roll < 27:
		s.publish(h)
	case roll < 35:
		// It wakes with no cache among peers that may know less than it did.
		h.crash()
		h.remove(cacheFile)
		h.side(s.random.IntN(3))
		h.start()
		time.Sleep(10 * time.Second)
	case roll < 47:
		h.crash()
	case roll < 55:
		h.stop()
	case roll < 63:
		for _, each := range s.hosts {
			each.side(s.random.IntN(3))
		}
	case roll < 78:
		for _, each := range s.hosts {
			each.side(0)
		}
	case roll < 88:
		s.net.SetLoss(s.random.Float64() * 0.3)
	case roll < 96:
		h.skew.Store(int64(time.Duration(s.random.IntN(7)-3) * 20 * time.Minute))
	case len(s.retired) < len(s.hosts)/3:
		// The host runs on, and keeps publishing.
		name := s.hosts[s.random.IntN(len(s.hosts))].cfg.Name
		if err := h.order(Request{Action: Retire, Host: name, Force: true}, nil); err == nil {
			s.retired[name] = true
		} else if !errors.Is(err, ErrCold) {
			s.Fatal(err)
		}
	}
}

func (s *storm) publish(h *host) {
	s.versions[h.cfg.Name]++
	h.export(fmt.Sprint(h.cfg.Name, "@", s.versions[h.cfg.Name]))
	h.applied("c1")
}

func (s *storm) observe(h *host) {
	titles, err := h.collect(ViewOptions{})
	if errors.Is(err, ErrCold) && s.seen[h] == nil {
		return
	}
	s.must(err)
	s.collects++
	got := map[string]int{}
	for _, title := range titles {
		name, version, _ := strings.Cut(title, "@")
		if got[name], _ = strconv.Atoi(version); s.buried[h][name] {
			s.Fatalf("%s collects %s again after its retirement", h.cfg.Name, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.seen[h])) {
		switch now, before := got[name], s.seen[h][name]; {
		case now == 0 && s.retired[name]:
			s.buried[h][name] = true
		case now < before:
			s.Fatalf("%s collected %s@%d, and now has @%d (0 is none)", h.cfg.Name, name, before, now)
		}
	}
	s.seen[h] = got
}

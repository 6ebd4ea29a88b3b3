package policy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/pullet/internal/release"
	"example.com/pullet/mesh/internal/pql"
	"example.com/pullet/mesh/internal/record"
)

// Rollout is the section on waves.
type Rollout struct {
	Branches []string      `yaml:"branches"` // empty for all
	Health   string        `yaml:"health"`   // a shell command
	Grace    time.Duration `yaml:"grace"`    // how long health may fail; zero goes by the soak
	Rollback bool          `yaml:"rollback"`
	Waves    []Wave        `yaml:"waves"`
}

// Wave is a group of hosts that take a release together. A host must meet each of Hosts, Where and Percent that is given.
type Wave struct {
	Name     string        `yaml:"name"`
	Hosts    Patterns      `yaml:"hosts"`
	Where    pql.Where     `yaml:"where"`
	Percent  Percent       `yaml:"percent"`
	Health   string        `yaml:"health"`   // in place of the rollout's
	Soak     time.Duration `yaml:"soak"`     // how long it must have run a release before the next wave may
	Tolerate int           `yaml:"tolerate"` // how many of its hosts may fail or stay silent
}

// complete names the waves and checks them. It gives the facts that hosts must publish for them.
func (r *Rollout) complete() (facts []string, err error) {
	r.Health = strings.TrimSpace(r.Health)
	if r.Grace < 0 {
		return nil, errors.New("rollout: 'grace' cannot be negative")
	}
	for i := range r.Waves {
		w := &r.Waves[i]
		w.Name, w.Health = cmp.Or(w.Name, "wave "+strconv.Itoa(i+1)), strings.TrimSpace(w.Health)
		switch {
		case len(w.Hosts) == 0 && !w.Where.IsSet() && w.Percent == 0:
			return nil, fmt.Errorf("rollout: '%s' needs 'hosts', a list of certnames or patterns, or 'where', or a 'percent' above 0", w.Name)
		case w.Tolerate < 0:
			return nil, fmt.Errorf("rollout: '%s' cannot tolerate %d hosts", w.Name, w.Tolerate)
		case slices.ContainsFunc(r.Waves[:i], func(other Wave) bool { return other.Name == w.Name }):
			return nil, fmt.Errorf("rollout: two waves are named '%s'", w.Name)
		}
		facts = append(facts, w.Where.Facts...)
	}
	return facts, nil
}

// Covers reports whether the section applies to a branch.
func (r Rollout) Covers(branch string) bool {
	asksSomething := len(r.Waves) > 0 || r.Health != "" || r.Rollback
	return asksSomething && (len(r.Branches) == 0 || slices.Contains(r.Branches, branch))
}

// Terms says what is asked of the hosts of a wave.
func (r Rollout) Terms(wave int, branch string) release.Terms {
	const shortestGrace, longestGrace = 10 * time.Second, time.Minute
	if !r.Covers(branch) {
		return release.Terms{}
	}
	t := release.Terms{Active: true, Health: r.Health, Rollback: r.Rollback}
	if wave < len(r.Waves) {
		w := r.Waves[wave]
		t.Gates, t.Soak, t.Health = true, w.Soak, cmp.Or(w.Health, r.Health)
	}
	t.Grace = cmp.Or(r.Grace, min(max(t.Soak, shortestGrace), longestGrace))
	if !t.Gates && t.Health != "" {
		t.Soak = t.Grace // nobody waits for the last hosts, but a service may die soon after it starts
	}
	return t
}

// WaveOf returns the first wave whose 'hosts' match a name, or else one past the last. Assign has the last word.
func (r Rollout) WaveOf(host string) int {
	if i := slices.IndexFunc(r.Waves, func(w Wave) bool { return w.Hosts.Match(host) }); i >= 0 {
		return i
	}
	return len(r.Waves)
}

// Member is a host to be put in a wave.
type Member struct{ Name, Branch string }

// Assign gives each member's wave: the first that chooses it, or else one past the last.
// The inventory is the hosts' records, for 'where'.
func (r Rollout) Assign(members []Member, inventory []*record.Record) []int {
	waves := slices.Repeat([]int{len(r.Waves)}, len(members))
	for wave, w := range r.Waves {
		meets := map[string]bool{}
		for _, chosen := range w.Where.Choose(inventory) {
			meets[chosen.Name] = true
		}
		// A share is taken of each branch, or some branch might have no host in the wave.
		matching, free := map[string]int{}, map[string][]int{}
		for i, m := range members {
			if len(w.Hosts) > 0 && !w.Hosts.Match(m.Name) || w.Where.IsSet() && !meets[m.Name] {
				continue
			}
			matching[m.Branch]++
			if waves[i] == len(r.Waves) {
				free[m.Branch] = append(free[m.Branch], i)
			}
		}
		for branch, chosen := range free {
			if w.Percent > 0 {
				chosen = draw(chosen, members, (matching[branch]*int(w.Percent)+99)/100)
			}
			for _, i := range chosen {
				waves[i] = wave
			}
		}
	}
	return waves
}

// Undecided names the hosts whose records lack a fact that some wave's 'where' reads, as all do when it is new.
func (r Rollout) Undecided(inventory []*record.Record) map[string]bool {
	names := map[string]bool{}
	for _, host := range inventory {
		if slices.ContainsFunc(r.Waves, func(w Wave) bool { return w.Where.Unsure(host) }) {
			names[host.Name] = true
		}
	}
	return names
}

// draw picks by a hash of the name, so that every host picks the same ones, and a host that joins displaces at most one.
func draw(among []int, members []Member, n int) []int {
	lots := make(map[int][]byte, len(among))
	for _, i := range among {
		lot := sha256.Sum256([]byte(members[i].Name))
		lots[i] = lot[:]
	}
	slices.SortFunc(among, func(a, b int) int { return bytes.Compare(lots[a], lots[b]) })
	return among[:min(n, len(among))]
}

package rollout

import (
	"fmt"
	"strings"
	"testing"

	"example.com/pullet/internal/release"
	"example.com/pullet/mesh/internal/policy"
)

// numbered gives the nth release of the branch.
func numbered(n int) release.Release {
	return release.Release{Branch: "production", Commit: strings.Repeat(fmt.Sprint(n), 40), Tree: fmt.Sprint(n), Rank: uint64(n)}
}

// on gives a host that is on release n, and has passed those listed.
func on(name string, wave, n int, passed ...int) Host {
	r := numbered(n)
	h := Host{
		Name: name, Branch: r.Branch, Wave: wave, OK: true, AppliedCommit: r.Commit, AppliedRelease: r.ID(),
		Progress: release.Progress{Content: r.Content(), Rank: r.Rank, Soaking: true}, Releases: []release.Release{r},
	}
	for _, p := range passed {
		h.Progress.Passed, h.Releases = append(h.Progress.Passed, numbered(p).Content()), append(h.Releases, numbered(p))
	}
	return h
}

func (h Host) with(change func(*Host)) Host {
	change(&h)
	return h
}

func TestChoose(t *testing.T) {
	failed := func(h *Host) { h.Failed, h.OK = true, false }
	silent := func(h *Host) { h.Away = "silent" }
	stalled := func(h *Host) { h.Progress.Soaking, h.Progress.Stalled = false, true }
	order := func(abort bool, n int) []release.Order {
		return []release.Order{{Abort: abort, Branch: "production", Content: numbered(n).Content(), By: "ops"}}
	}
	const canary, rest, tip = 0, 1, 4
	for name, c := range map[string]struct {
		a, b, z       Host
		wave, current int
		had, unusable int
		orders        []release.Order
		want          int
		hold          string
	}{
		"the canary takes the tip":         {a: on("a", 0, 1, 1), b: on("b", 0, 1, 1), z: on("z", 1, 1), wave: canary, current: 1, want: tip},
		"the rest wait":                    {a: on("a", 0, 4), b: on("b", 0, 4), wave: rest, current: 1, want: 1, hold: "to soak"},
		"for every canary":                 {a: on("a", 0, 4, 4), b: on("b", 0, 1), wave: rest, current: 1, want: 1, hold: "b has not applied it"},
		"and then go":                      {a: on("a", 0, 4, 4), b: on("b", 0, 4, 4), wave: rest, current: 1, want: tip},
		"unless one has failed since":      {a: on("a", 0, 4, 4).with(failed), b: on("b", 0, 4, 4), wave: rest, current: 1, want: 1, hold: "a failed on it"},
		"or has fallen silent":             {a: on("a", 0, 4, 4).with(silent), b: on("b", 0, 4, 4), wave: rest, current: 1, want: 1, hold: "a is silent"},
		"they take the newest that passed": {a: on("a", 0, 4, 2, 3), b: on("b", 0, 4, 2, 3), wave: rest, current: 1, want: 3, hold: "to soak"},
		"that they can use":                {a: on("a", 0, 4, 2, 3), b: on("b", 0, 4, 2, 3), wave: rest, current: 1, unusable: 3, want: 2, hold: "to soak"},
		"and never step back":              {a: on("a", 0, 4, 2), b: on("b", 0, 4, 2), wave: rest, current: 3, want: 3, hold: "to soak"},
		"a revert needs no canary":         {a: on("a", 0, 3).with(silent), b: on("b", 0, 3), wave: rest, current: 3, had: tip, want: tip},
		"a new host takes what passed":     {a: on("a", 0, 4, 2), b: on("b", 0, 4, 2), wave: rest, want: 2, hold: "to soak"},
		"or else the tip":                  {a: on("a", 0, 4), b: on("b", 0, 4), wave: rest, want: tip},
		"unless its peers run another":     {a: on("a", 0, 4, 2).with(silent), b: on("b", 0, 4, 2), z: on("z", 1, 2), wave: rest, want: 2, hold: "a is silent"},
		"a soak that is waited for ends":   {a: on("a", 0, 2), b: on("b", 0, 2), z: on("z", 1, 1), wave: canary, current: 2, want: 2, hold: "finishing"},
		"also by a host that is done":      {a: on("a", 0, 2, 2), b: on("b", 0, 2), z: on("z", 1, 1), wave: canary, current: 2, want: 2, hold: "finishing"},
		"or late":                          {a: on("a", 0, 1), b: on("b", 0, 2), z: on("z", 1, 1), wave: canary, current: 1, want: 2, hold: "finishing"},
		"but not if nobody waits":          {a: on("a", 0, 2), b: on("b", 0, 2), z: on("z", 1, 2), wave: canary, current: 2, want: tip},
		"nor if it has failed":             {a: on("a", 0, 2), b: on("b", 0, 2).with(failed), z: on("z", 1, 1), wave: canary, current: 2, want: tip},
		"or cannot begin":                  {a: on("a", 0, 2), b: on("b", 0, 2).with(stalled), z: on("z", 1, 1), wave: canary, current: 2, want: tip},
		"one that was skipped gives way":   {a: on("a", 0, 2), b: on("b", 0, 3), z: on("z", 1, 1), wave: canary, current: 2, want: 3, hold: "finishing"},
		"a promotion passes it":            {a: on("a", 0, 4).with(failed), b: on("b", 0, 4), wave: rest, current: 1, orders: order(false, 4), want: tip},
		"an abort stops even the canary":   {a: on("a", 0, 1), b: on("b", 0, 1), wave: canary, current: 1, orders: order(true, 4), want: 1, hold: "aborted by ops"},
		"and what has passed":              {a: on("a", 0, 4, 3), b: on("b", 0, 4, 3), wave: rest, current: 1, orders: order(true, 3), want: 1, hold: "to soak"},
	} {
		f := &Fleet{Policy: policy.Rollout{Waves: []policy.Wave{{Name: "canary"}}}, Hosts: []Host{c.a, c.b}, Orders: c.orders, Warm: true}
		if c.z.Name != "" {
			f.Hosts = append(f.Hosts, c.z)
		}
		q := release.Question{Tip: numbered(tip), Had: []string{numbered(c.had).Content()}, Unusable: []string{numbered(c.unusable).ID()}}
		q.Tip.Rank = 0
		if c.current > 0 {
			q.Current = numbered(c.current)
		}
		got, _ := f.Choose(c.wave, q)
		if got.Release.ID() != numbered(c.want).ID() || !strings.Contains(got.Hold, c.hold) || (got.Hold == "") != (c.hold == "") {
			t.Errorf("%s: got %.4s, held by %q", name, got.Release.ID(), got.Hold)
		}
	}
}

func TestAToleratedHostTakesTheFixWhileItsWaveSoaksOn(t *testing.T) {
	a, b := on("a", 0, 2), on("b", 0, 2).with(func(h *Host) { h.Failed = true })
	for self, want := range map[string]int{"a": 2, "b": 3} {
		f := &Fleet{Policy: policy.Rollout{Waves: []policy.Wave{{Name: "canary", Tolerate: 1}}}, Self: self, Hosts: []Host{a, b, on("z", 1, 1)}, Warm: true}
		if got, _ := f.Choose(0, release.Question{Tip: numbered(3), Current: numbered(2)}); got.Release.ID() != numbered(want).ID() {
			t.Errorf("%s takes %+v", self, got)
		}
	}
}

func TestHostsAgreeOnModulesThatEachWouldResolveDifferently(t *testing.T) {
	resolved := func(version string) release.Release {
		r := numbered(2)
		r.Modules = map[string]string{"stdlib": version}
		return r
	}
	a, b := on("a", 0, 2), on("b", 0, 2)
	a.Releases, b.Releases = []release.Release{resolved("9.0.0")}, []release.Release{resolved("9.1.0")}
	f := &Fleet{Policy: policy.Rollout{Waves: []policy.Wave{{Name: "canary"}}}, Hosts: []Host{a, b}, Warm: true}
	first, _ := f.Choose(0, release.Question{Tip: a.Releases[0], Current: a.Releases[0]})
	second, _ := f.Choose(0, release.Question{Tip: b.Releases[0], Current: b.Releases[0]})
	if first.Release.ID() != second.Release.ID() || first.Hold+second.Hold != "" {
		t.Errorf("one takes %+v, and the other %+v", first, second)
	}
}

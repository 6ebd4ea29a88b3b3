package rollout

import (
	"fmt"
	"slices"

	"example.com/pullet/internal/release"
)

// Choose says which release a host of a wave is to be on. The Verdict is the one that keeps it from the tip.
func (f *Fleet) Choose(wave int, q release.Question) (release.Choice, Verdict) {
	if len(f.Policy.Waves) == 0 || !f.Policy.Covers(q.Tip.Branch) {
		return release.Choice{Release: q.Tip}, Verdict{State: release.Passed}
	}
	c := chooser{Fleet: f, wave: wave, Question: q}
	c.takeStock()
	tip := refOf(c.Tip)
	v := f.admits(wave, tip)

	// Content that the host has, or has had, is no news to it. That is what lets a revert through at once.
	familiar := c.Current.Commit != "" && tip.content == c.Current.Content() || slices.Contains(c.Had, tip.content)
	if familiar && v.State != release.Aborted {
		return release.Choice{Release: c.Tip}, Verdict{State: release.Passed}
	}
	gates := wave < len(f.Policy.Waves)
	tipNeedsNoSoak := gates && v.Go() && f.verdict(wave, tip).Go()
	if gates && !tipNeedsNoSoak {
		if r, found := c.soakToFinish(); found {
			hold := fmt.Sprintf("%s is finishing its soak of %s, which later waves wait for", f.Policy.Waves[wave].Name, release.Short(r.ID()))
			return release.Choice{Release: r, Hold: hold}, f.verdict(wave, refOf(r))
		}
	}
	if v.Go() {
		return release.Choice{Release: c.Tip}, v
	}
	if r, found := c.newestPassed(); found {
		return release.Choice{Release: r, Hold: v.Reason}, v
	}
	if c.Current.Commit != "" {
		return release.Choice{Release: c.Current, Hold: v.Reason}, v
	}

	// A new host has nothing to stay on.
	if r, found := c.newestOfPeers(); found && r.ID() != c.Tip.ID() {
		return release.Choice{Release: r, Hold: v.Reason, Unproven: true}, v
	}
	if v.State == release.Aborted {
		return release.Choice{Release: c.Current, Hold: v.Reason}, v
	}
	return release.Choice{Release: c.Tip, Unproven: true}, Verdict{State: release.Passed}
}

// chooser is one Question.
type chooser struct {
	*Fleet
	release.Question
	wave  int
	known []release.Release // newest first, less the unusable
}

// takeStock puts the tip and the current release in the waves' own terms.
func (c *chooser) takeStock() {
	if c.Current.Branch != c.Tip.Branch {
		c.Current.Rank = 0
	}
	current := c.Current.ID()
	highest := c.Current.Rank
	for _, r := range c.Known(c.Tip.Branch) {
		highest = max(highest, r.Rank)
		if r.ID() == current && c.Current.Rank > 0 {
			c.Current.Rank = r.Rank
		}
		if !slices.Contains(c.Unusable, r.ID()) {
			c.known = append(c.known, r)
		}
	}
	for i := range c.Hosts {
		if h := &c.Hosts[i]; h.Branch == c.Tip.Branch {
			highest = max(highest, h.Progress.Rank)
		}
	}

	c.Tip = c.agreedTip()
	switch {
	case c.Tip.ID() == current && c.Current.Rank > 0:
		c.Tip.Rank = c.Current.Rank
	case c.Tip.Rank <= c.Current.Rank: // nobody has taken it yet, or the branch was reset to it
		c.Tip.Rank = highest + 1
	}
}

// agreedTip gives the tip with the modules that the waves run. Hosts can resolve one state of git
// differently, if a Forge module has no version or a tag was moved, so all take the one with the lowest ID.
func (c *chooser) agreedTip() release.Release {
	tip := c.Tip.Tip()
	var agreed *release.Release
	for i, r := range c.known {
		if r.Tip() == tip && c.admits(c.wave, refOf(r)).Go() && (agreed == nil || r.ID() < agreed.ID()) {
			agreed = &c.known[i]
		}
	}
	switch {
	case agreed != nil:
		return *agreed
	case c.Current.Branch == c.Tip.Branch && c.Current.Tip() == tip:
		return c.Current
	}
	return c.Tip
}

// soakToFinish finds the oldest release that the wave is soaking, can still pass, and is waited for. It may not be the tip.
func (c *chooser) soakToFinish() (release.Release, bool) {
	for _, r := range slices.Backward(c.known) {
		isCurrent := r.ID() == c.Current.ID()
		if r.ID() == c.Tip.ID() || !isCurrent && r.Rank <= c.Current.Rank {
			continue
		}
		// A wave may tolerate this host's failure and soak on, but the host itself needs the fix.
		if self := c.host(c.Self); self != nil && self.isStuckOn(refOf(r)) {
			continue
		}
		if c.admits(c.wave, refOf(r)).Go() && c.isFinishing(c.wave, r, refOf(c.Tip)) {
			return r, true
		}
	}
	return release.Release{}, false
}

// isFinishing reports whether a wave has a soak of r to finish before it takes the tip.
func (f *Fleet) isFinishing(wave int, r release.Release, tip ref) bool {
	name := refOf(r)
	soaking, able := 0, 0
	for _, h := range f.members(wave, r.Branch) {
		s := h.standing(name, f.Policy.Waves[wave].Soak, f.Now)
		willing := h.follows() && !h.Noop && h.knowsReleases() && !h.isStuckOn(name)
		if willing && h.isOn(name) && s.state != release.Passed {
			soaking++
		}
		if s.state == release.Passed || willing && (h.isOn(name) || h.Progress.Rank < r.Rank) {
			able++
		}
	}
	if soaking == 0 || able < f.needed(wave, f.tally(wave, name)) || f.verdict(wave, name).Go() {
		return false
	}
	return slices.ContainsFunc(f.Hosts, func(h Host) bool {
		return h.Wave > wave && h.Branch == r.Branch && h.follows() && h.AppliedCommit != "" && !h.isOn(name) && !h.isOn(tip)
	})
}

// newestPassed finds the newest release that the earlier waves have passed, if that is newer than the host's.
func (c *chooser) newestPassed() (release.Release, bool) {
	for _, r := range c.known {
		if r.Rank <= c.Current.Rank {
			break
		}
		// The first wave has nobody's word to go by, so it takes only the tip or its own soak.
		if c.wave > 0 && c.admits(c.wave, refOf(r)).Go() {
			return r, true
		}
	}
	return release.Release{}, false
}

// newestOfPeers finds the newest release that a host of this wave, or of a later one, runs with no failure.
// It is for a new host while an earlier wave is away, and so vouches for nothing: the tip may be what it went away over.
func (c *chooser) newestOfPeers() (release.Release, bool) {
	if c.wave == 0 {
		return release.Release{}, false
	}
	for _, r := range c.known {
		name := refOf(r)
		runsIt := func(h Host) bool {
			return h.Wave >= c.wave && h.Branch == r.Branch && !h.Pinned && !h.Noop && h.isOn(name) && !h.failedOn(name)
		}
		if !c.aborted(name) && slices.ContainsFunc(c.Hosts, runsIt) {
			return r, true
		}
	}
	return release.Release{}, false
}

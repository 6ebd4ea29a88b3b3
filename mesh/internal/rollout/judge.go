package rollout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/release"
)

// Verdict is what one wave makes of a release.
type Verdict struct {
	State   string // one of package release's
	Wave    string
	Waiting []string  // the hosts that have yet to succeed
	Until   time.Time // the end of the soak, if nothing else is lacking
	Reason  string    // as a later wave would put it

	passed int
}

// Go reports whether the next wave may take the release.
func (v Verdict) Go() bool { return v.State == release.Passed || v.State == release.Promoted }

type gate struct {
	wave int
	ref
}

// admits gives the verdict of the first wave before this one that has not passed the release.
func (f *Fleet) admits(wave int, r ref) Verdict {
	if !f.Policy.Covers(r.branch) {
		return Verdict{State: release.Passed}
	}
	if o, _ := f.order(r); o.Abort {
		reason := fmt.Sprintf("release %s was aborted by %s", release.Short(o.Release), o.By)
		return Verdict{State: release.Aborted, Reason: strings.TrimSuffix(reason+": "+o.Reason, ": ")}
	}
	for earlier := range wave {
		if v := f.verdict(earlier, r); !v.Go() {
			return v
		}
	}
	return Verdict{State: release.Passed}
}

// AdmitsCommit is for a caller that knows no more of a release than its commit.
func (f *Fleet) AdmitsCommit(wave int, branch, commit string) Verdict {
	for _, r := range f.Known(branch) {
		if r.Commit == commit {
			return f.admits(wave, refOf(r))
		}
	}
	return f.admits(wave, ref{branch: branch, commit: commit, id: commit})
}

// HoldOf says what keeps a host from the release that it wants.
func (f *Fleet) HoldOf(h *Host) Verdict {
	if h.WantedRelease == "" {
		return f.AdmitsCommit(h.Wave, h.Branch, h.WantedCommit)
	}
	v := f.admits(h.Wave, h.wanted())
	if v.Go() && h.Wave < len(f.Policy.Waves) && h.AppliedCommit != "" {
		return f.verdict(h.Wave, h.applied()) // its own wave is finishing a soak
	}
	return v
}

func (h *Host) wanted() ref {
	if h.WantedRelease == "" {
		return ref{branch: h.Branch, commit: h.WantedCommit, id: h.WantedCommit}
	}
	return ref{h.Branch, h.WantedCommit, h.WantedRelease, h.Progress.Wanted}
}

func (h *Host) applied() ref {
	return ref{h.Branch, h.AppliedCommit, h.AppliedRelease, h.Progress.Content}
}

func (f *Fleet) verdict(wave int, r ref) Verdict {
	g := gate{wave, r}
	v, judged := f.verdicts[g]
	if judged {
		return v
	}
	if f.verdicts == nil {
		f.verdicts = map[gate]Verdict{}
	}
	v = f.judge(wave, r)
	f.verdicts[g] = v
	return v
}

// tally is where a wave's hosts stand with a release.
type tally struct {
	passed, failed int
	soaking        []time.Time // when each will be done
	waiting        []string
	reasons        []string
}

func (t *tally) total() int { return t.passed + len(t.soaking) + len(t.waiting) }

func (t *tally) wait(name, why string) {
	t.waiting = append(t.waiting, name)
	t.reasons = append(t.reasons, name+" "+why)
}

func (f *Fleet) tally(wave int, r ref) (t tally) {
	w := f.Policy.Waves[wave]
	for _, h := range f.members(wave, r.branch) {
		switch s := h.standing(r, w.Soak, f.Now); s.state {
		case release.Passed:
			t.passed++
		case release.Soaking:
			t.soaking = append(t.soaking, s.until)
		case release.Failed:
			t.failed++
			t.wait(h.Name, s.why)
		default:
			t.wait(h.Name, s.why)
		}
	}
	// A name that is spelled out is waited for, or a typing mistake would pass a release untried.
	for _, pattern := range w.Hosts {
		name := pattern.Text
		if pattern.Literal() && f.host(name) == nil && !f.Retired(name) && f.Policy.WaveOf(name) == wave {
			t.wait(name, "is not in the mesh")
		}
	}
	return t
}

func (f *Fleet) needed(wave int, t tally) int { return max(t.total()-f.Policy.Waves[wave].Tolerate, 1) }

func (f *Fleet) judge(wave int, r ref) Verdict {
	name := f.Policy.Waves[wave].Name
	t := f.tally(wave, r)
	needed := f.needed(wave, t)
	v := Verdict{State: release.Waiting, Wave: name, passed: t.passed}
	switch {
	case f.promoted(wave, r):
		v.State = release.Promoted
	case !f.Warm:
		v.Reason = fmt.Sprintf("waiting for %s: this host is not synced with the mesh", name)
	case t.total() == 0:
		if why := f.whyNotSkipped(wave, r.branch); why != "" {
			v.Reason = fmt.Sprintf("waiting for %s: %s", name, why)
		} else {
			v.State = release.Passed
		}
	case t.passed >= needed:
		v.State = release.Passed
	case t.passed+len(t.soaking) >= needed:
		slices.SortFunc(t.soaking, time.Time.Compare)
		v.State, v.Until = release.Soaking, t.soaking[needed-t.passed-1]
		v.Reason = fmt.Sprintf("waiting for %s to soak until %s", name, v.Until.UTC().Format("15:04:05 MST"))
	default:
		v.Waiting, v.Reason = t.waiting, fmt.Sprintf("waiting for %s: %s", name, some(t.reasons))
		if t.total()-t.failed < needed {
			v.State = release.Failed
		}
	}
	return v
}

// whyNotSkipped says why a wave holds a branch on which it has no host, or gives "". It is skipped only on
// a branch that the policy does not name, and only once it is certain that its hosts all belong to others.
func (f *Fleet) whyNotSkipped(wave int, branch string) string {
	onOtherBranches := slices.ContainsFunc(f.Hosts, func(h Host) bool { return h.Wave == wave })
	if !onOtherBranches || len(f.Policy.Branches) > 0 {
		return "none of its hosts is known to follow " + branch
	}
	for _, h := range f.Hosts {
		switch {
		case h.Wave == wave && h.Visiting:
			return fmt.Sprintf("%s is pinned to %s", h.Name, h.Branch)
		case h.Wave > wave && h.Branch == branch && h.Undecided && f.Policy.Waves[wave].Where.IsSet():
			return h.Name + " has yet to publish the facts that may put it in that wave"
		}
	}
	return ""
}

// standing is where one host stands with a release.
type standing struct {
	state string
	why   string
	until time.Time
}

func (h *Host) standing(r ref, soak time.Duration, now time.Time) standing {
	lacks := func(why string) standing { return standing{state: release.Waiting, why: why} }
	p, isOn := h.Progress, h.isOn(r)
	failsNow := isOn && h.Failed
	switch {
	case h.Away != "":
		return lacks("is " + h.Away)
	case h.Noop:
		return lacks("runs in noop")
	case !h.knowsReleases() && isOn && h.OK && !h.Proven.IsZero():
		if until := h.Proven.Add(soak); soak > 0 && now.Before(until) {
			return standing{state: release.Soaking, until: until}
		}
		return standing{state: release.Passed}
	case slices.Contains(p.Passed, r.content) && !failsNow:
		return standing{state: release.Passed}
	case h.Pinned:
		return lacks("is pinned")
	case h.failedOn(r):
		why := "failed on it"
		if isOn && p.Note != "" {
			why += " (" + p.Note + ")"
		}
		return standing{state: release.Failed, why: why}
	case isOn && p.Soaking && p.Note == "":
		return standing{state: release.Soaking, until: p.Until}
	case isOn && p.Note != "":
		return lacks(p.Note)
	case isOn:
		return lacks("has not passed it")
	}
	return lacks("has not applied it")
}

func (h *Host) failedOn(r ref) bool {
	if h.Progress.Wanted == "" && !h.knowsReleases() {
		return h.WantedCommit == r.commit && !h.OK && !h.Held
	}
	return slices.Contains(h.Progress.Failed, r.id) || h.isOn(r) && h.Failed
}

// isStuckOn reports whether waiting will not bring the host to pass a release.
func (h *Host) isStuckOn(r ref) bool {
	return h.failedOn(r) || h.isOn(r) && h.Progress.Stalled
}

func some(texts []string) string {
	const most = 3
	if len(texts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
	}
	return strings.Join(texts, ", ")
}

package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/pullet/internal/release"
)

// rest names the wave of the hosts that no wave names.
const rest = "the rest"

// Rollouts says how far each branch's newest release has got.
func (f *Fleet) Rollouts() []release.Rollout {
	rollouts := []release.Rollout{}
	tips := f.tips()
	for _, branch := range slices.Sorted(maps.Keys(tips)) {
		tip := tips[branch]
		r := release.Rollout{Branch: branch, Release: tip.id, Commit: tip.commit, State: release.Done}
		for wave := range len(f.Policy.Waves) + 1 {
			r.Waves = append(r.Waves, f.progress(wave, f.subject(wave, tip)))
		}
		if i := slices.IndexFunc(r.Waves, isBusy); i >= 0 {
			r.State, r.Reason = r.Waves[i].State, r.Waves[i].Reason
		}
		rollouts = append(rollouts, r)
	}
	return rollouts
}

func isBusy(w release.Wave) bool {
	return w.State != release.Passed && w.State != release.Promoted && w.State != release.Done
}

// tips gives, for each branch that waves apply to, the release that the host with the latest word from git wants.
func (f *Fleet) tips() map[string]ref {
	latest := map[string]*Host{}
	for i := range f.Hosts {
		h := &f.Hosts[i]
		if len(f.Policy.Waves) == 0 || !f.Policy.Covers(h.Branch) || !h.follows() || h.WantedCommit == "" {
			continue
		}
		if other := latest[h.Branch]; other == nil || h.Sighted.After(other.Sighted) {
			latest[h.Branch] = h
		}
	}
	tips := map[string]ref{}
	for branch, h := range latest {
		tips[branch] = h.wanted()
	}
	return tips
}

// subject gives the release that a wave is busy with, or waits for.
func (f *Fleet) subject(wave int, tip ref) ref {
	if wave < len(f.Policy.Waves) {
		for _, r := range slices.Backward(f.Known(tip.branch)) {
			if r.ID() != tip.id && !f.aborted(refOf(r)) && f.isFinishing(wave, r, tip) {
				return refOf(r)
			}
		}
	}
	if wave == 0 {
		return tip
	}
	return f.subject(wave-1, tip)
}

func (f *Fleet) progress(wave int, r ref) release.Wave {
	members := f.members(wave, r.branch)
	w := release.Wave{Name: rest, Release: r.id, Hosts: len(members)}
	for _, h := range members {
		if h.isOn(r) {
			w.Applied++
		}
	}
	v := f.admits(wave, r)
	if wave < len(f.Policy.Waves) {
		own := f.verdict(wave, r)
		w.Name, w.Passed = f.Policy.Waves[wave].Name, own.passed
		if v.Go() {
			w.State, w.Until, w.Waiting, w.Reason = own.State, own.Until, own.Waiting, own.Reason
			return w
		}
	}
	everyoneHasIt := w.Hosts > 0 && w.Applied == w.Hosts
	switch {
	case v.State == release.Aborted:
		w.State, w.Reason = v.State, v.Reason
	case !v.Go() && !everyoneHasIt:
		w.State, w.Until, w.Waiting, w.Reason = release.Held, v.Until, v.Waiting, v.Reason
	default:
		finish(&w, members, r)
	}
	return w
}

// finish describes a wave that nobody waits for.
func finish(w *release.Wave, members []*Host, r ref) {
	var reasons []string
	w.State, w.Passed = release.Done, 0
	for _, h := range members {
		switch {
		case !h.follows():
		case h.failedOn(r):
			w.State = release.Failed
			w.Waiting, reasons = append(w.Waiting, h.Name), append(reasons, h.Name+" failed on it")
		case !h.isOn(r):
			w.Waiting, reasons = append(w.Waiting, h.Name), append(reasons, h.Name+" has not applied it")
		case h.Progress.Note != "":
			w.Waiting, reasons = append(w.Waiting, h.Name), append(reasons, h.Name+" "+h.Progress.Note)
		default:
			w.Passed++
		}
	}
	w.Reason = some(reasons)
	if w.Reason != "" && w.State == release.Done {
		w.State = release.Waiting
	}
}

// Draft settles what an operator's request is about.
func (f *Fleet) Draft(request release.OrderRequest) (release.Order, error) {
	if len(f.Policy.Waves) == 0 {
		return release.Order{}, errors.New("pullet.yaml names no waves, so there is no rollout")
	}
	r, err := f.target(request)
	if err != nil {
		return release.Order{}, err
	}
	o := release.Order{
		Abort: request.Abort, Branch: r.branch, Release: r.id, Content: cmp.Or(r.content, r.id),
		By: request.By, Reason: request.Reason, Time: f.Now.UTC(),
	}
	if request.Abort || request.All {
		return o, nil
	}
	for wave, w := range f.Policy.Waves {
		o.Through = w.Name
		if !f.verdict(wave, r).Go() {
			return o, nil
		}
	}
	if !f.aborted(r) {
		return o, fmt.Errorf("every wave has passed release %s", release.Short(r.id))
	}
	return o, nil
}

// target finds the release that a request names or, if it names none, the one that a wave is busy with.
func (f *Fleet) target(request release.OrderRequest) (ref, error) {
	var found []ref
	for branch, tip := range f.tips() {
		if request.Branch != "" && request.Branch != branch {
			continue
		}
		if request.Release == "" {
			found = append(found, f.underWay(tip)...)
			continue
		}
		options := []ref{tip}
		for _, r := range f.Known(branch) {
			options = append(options, refOf(r))
		}
		for _, r := range options {
			if release.Matches(r.id, request.Release) && !slices.ContainsFunc(found, func(o ref) bool { return o.id == r.id && o.branch == branch }) {
				found = append(found, r)
			}
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) == 0 && request.Release == "":
		return ref{}, errors.New("no rollout is under way; 'pullet rollout' shows how they stand")
	case len(found) == 0:
		return ref{}, fmt.Errorf("no wave knows a release %s; 'pullet rollout' shows those that they have", request.Release)
	}
	var names []string
	for _, r := range found {
		names = append(names, release.Short(r.id)+" of "+r.branch)
	}
	slices.Sort(names)
	return ref{}, fmt.Errorf("that could be %s: name the release, or give --branch", strings.Join(names, " or "))
}

// underWay gives the release of the first wave that is not through, if there is one.
func (f *Fleet) underWay(tip ref) []ref {
	for wave := range len(f.Policy.Waves) + 1 {
		if r := f.subject(wave, tip); isBusy(f.progress(wave, r)) {
			return []ref{r}
		}
	}
	return nil
}

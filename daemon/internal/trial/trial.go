// Package trial is one host's judgement of the release that it is on: whether it has stayed well
// through a soak, and whether it has done harm. All but Now is a pure function.
package trial

import (
	"fmt"
	"slices"
	"time"

	"example.com/pullet/internal/release"
)

// maxResources bounds each list of resources. One that is left out counts as new, or as not seen before.
const maxResources = 1000

// Record is what a host remembers of its trials. A change gives a new one, and writes into no slice.
type Record struct {
	Trial Trial `json:"trial,omitzero"`
	// Passed and Had list contents, oldest first. The peers are told of Passed.
	// Had also holds a release that the host was well with before any rollout asked.
	Passed []string `json:"passed,omitempty"`
	Had    []string `json:"had,omitempty"`
	// Restless lists the resources that changed on every run of the last release that was accepted.
	Restless []string `json:"restless,omitempty"`
}

// Trial is how one release has fared.
type Trial struct {
	Content string `json:"content"`
	// Founding says that the host did not get the release from a rollout: it was its first, or was there before.
	Founding bool `json:"founding,omitempty"`
	Passed   bool `json:"passed,omitempty"`

	Well    bool   `json:"well,omitempty"`    // the last run applied it whole
	Failure string `json:"failure,omitempty"` // of the last run
	Sick    string `json:"sick,omitempty"`    // why the last check of health failed
	Healthy bool   `json:"healthy,omitempty"` // a check has passed, at some time
	// Setback is why the soak last had to start again. It stands until the release has passed.
	Setback  string `json:"setback,omitempty"`
	Setbacks int    `json:"setbacks,omitempty"` // by resources that would not stay put

	Soaked    time.Duration `json:"soaked,omitempty"`
	Unhealthy time.Duration `json:"unhealthy,omitempty"` // in all
	Seen      Reading       `json:"seen,omitzero"`

	Runs    int      `json:"runs,omitempty"`
	Always  []string `json:"always,omitempty"`  // the resources that each of its runs changed
	Touched []string `json:"touched,omitempty"` // and that any did
}

// Look is a moment at which the host was seen.
type Look struct {
	At Reading
	// Gap is the longest time since the last look that counts as watched.
	Gap time.Duration
	// Sick is what the health command said if it failed, and otherwise empty.
	Sick string
}

// Run is a complete run of the release, with the look that followed it.
type Run struct {
	Look
	Well    bool
	Failure string
	Changed []string
	// AfterSoak says that the soak was over when it began.
	AfterSoak bool
	// ByPeers says that a peer's export caused it, which may rightly change a resource again.
	ByPeers bool
}

// Accepted reports whether the release stands for how the host normally behaves.
func (t Trial) Accepted() bool { return t.Content == "" || t.Passed || t.Founding }

// KnowsHabits reports whether Always can be trusted. One run alone also changes what the release brought.
func (t Trial) KnowsHabits() bool { return t.Runs >= 2 }

// WithHabits takes what a run in noop found would change, in place of a second run.
func (r Record) WithHabits(pending []string) Record {
	r.Trial.Always, r.Trial.Runs = bounded(pending), 2
	return r
}

// Begin starts the trial of some content, unless that is on trial already.
func (r Record) Begin(content string, founding bool) Record {
	old := r.Trial
	if old.Content == content {
		return r
	}
	if old.Accepted() && old.KnowsHabits() {
		r.Restless = old.Always
	}
	if old.Failure != "" {
		r.Passed, r.Had = without(r.Passed, old.Content), without(r.Had, old.Content)
	}
	r.Trial = Trial{Content: content, Founding: founding, Passed: slices.Contains(r.Passed, content)}
	return r
}

// Looked counts the time since the last look towards the soak, or against the release.
func (r Record) Looked(l Look, terms release.Terms) Record {
	t := &r.Trial
	if t.Passed {
		return r
	}
	watched := min(l.At.since(t.Seen), l.Gap)
	switch {
	case !t.Well:
	case l.Sick == "" && t.Sick == "":
		t.Soaked += watched
	case l.Sick != "" && t.Sick != "":
		t.Unhealthy += watched
	}
	t.Seen, t.Sick = l.At, l.Sick
	if l.Sick == "" {
		t.Healthy = t.Healthy || t.Well
		return r
	}
	t.Soaked = 0
	// A service that is still starting has not yet failed.
	if t.Healthy || t.Unhealthy >= terms.Grace {
		t.Setback = l.Sick
	}
	return r
}

// Ran takes in a run. It is the only way to pass.
func (r Record) Ran(run Run, terms release.Terms) Record {
	first := r.Trial.Runs == 0
	r = r.Looked(run.Look, terms)
	t := &r.Trial
	t.Well, t.Failure = run.Well, run.Failure
	t.Healthy = t.Healthy || run.Well && run.Sick == ""
	t.Runs = min(t.Runs+1, 2)
	if first {
		t.Always = bounded(run.Changed)
	} else {
		t.Always = common(t.Always, run.Changed)
	}
	if t.Passed {
		return r
	}
	atEnd := run.AfterSoak && !first
	unsettled := r.unsettled(run, atEnd)
	t.Touched = bounded(slices.Concat(t.Touched, run.Changed))

	switch {
	case run.Failure != "":
		t.Setback, t.Soaked = run.Failure, 0
	case !run.Well:
		t.Soaked = 0
	case terms.Promoted, t.Founding && !terms.Gates: // or nobody waits for it, and there is no going back
		return r.pass()
	case terms.Gates && unsettled != "":
		t.Setback, t.Soaked = fmt.Sprintf("a further run changed %s", unsettled), 0
		t.Setbacks++
	case t.Sick == "" && t.Left(terms) == 0 && (atEnd || !terms.Gates):
		return r.pass()
	case t.Founding && t.Setback == "":
		r.Had = remember(r.Had, t.Content)
	}
	return r
}

// unsettled names a resource that shows that the release does not stay put: one that
// it has changed before, or at the end of the soak any. Restless ones do not count.
func (r Record) unsettled(run Run, atEnd bool) string {
	t := r.Trial
	for _, resource := range run.Changed {
		habit := has(r.Restless, resource) || t.Founding && has(t.Always, resource)
		again := has(t.Touched, resource) && !run.ByPeers
		if !habit && (again || atEnd) {
			return resource
		}
	}
	return ""
}

// Checked is Looked, and lets a host that nobody waits for pass with no further run.
func (r Record) Checked(l Look, terms release.Terms) Record {
	r = r.Looked(l, terms)
	if t := r.Trial; !t.Passed && !terms.Gates && t.Soaking() && t.Left(terms) == 0 {
		return r.pass()
	}
	return r
}

func (r Record) pass() Record {
	t := r.Trial
	r.Trial = Trial{Content: t.Content, Passed: true, Well: true, Runs: t.Runs, Always: t.Always}
	r.Passed, r.Had = remember(r.Passed, t.Content), remember(r.Had, t.Content)
	return r
}

// Forget drops the oldest contents, bar those that some host still runs or waits for.
func (r Record) Forget(inUse func(content string) bool) Record {
	const usual, most = 32, 128
	trim := func(contents []string) (kept []string) {
		for i, content := range contents {
			age := len(contents) - i
			if age <= usual || age <= most && inUse(content) {
				kept = append(kept, content)
			}
		}
		return kept
	}
	r.Passed, r.Had = trim(r.Passed), trim(r.Had)
	return r
}

// Soaking reports whether time now counts towards the soak.
func (t Trial) Soaking() bool { return t.Content != "" && !t.Passed && t.Well && t.Sick == "" }

// Left is how much of the soak remains. After a further run that changed something, even a wave with no soak waits a while.
func (t Trial) Left(terms release.Terms) time.Duration {
	soak := terms.Soak
	if t.Setbacks > 1 {
		soak = max(soak, 5*time.Second<<min(t.Setbacks-2, 6))
	}
	return max(0, soak-t.Soaked)
}

// Over reports whether the soak has run its length by a look that is not recorded yet.
func (r Record) Over(l Look, terms release.Terms) bool {
	l.Sick = r.Trial.Sick
	t := r.Looked(l, terms).Trial
	return t.Soaking() && t.Left(terms) == 0
}

// Ill says why the host is not ok although its last run was, or is empty.
func (t Trial) Ill() string {
	// The release that installs the health command may be the one that this host waits for.
	neverChecked := t.Founding && !t.Healthy
	if t.Setback == "" || neverChecked {
		return ""
	}
	return t.Sick
}

// Harm says why the host should go back to its previous release, or is empty.
func (t Trial) Harm(terms release.Terms) string {
	switch {
	case t.Passed || t.Founding || !terms.Rollback:
		return ""
	case t.Failure != "":
		return t.Failure
	case t.Sick != "" && t.Unhealthy >= terms.Grace:
		return t.Sick
	}
	return ""
}

// bounded gives a sorted set.
func bounded(resources []string) []string {
	set := slices.Compact(slices.Sorted(slices.Values(resources)))
	return set[:min(len(set), maxResources)]
}

func has(set []string, resource string) bool {
	_, found := slices.BinarySearch(set, resource)
	return found
}

func common(set, resources []string) []string {
	return bounded(slices.DeleteFunc(slices.Clone(resources), func(resource string) bool { return !has(set, resource) }))
}

func without(contents []string, content string) []string {
	return slices.DeleteFunc(slices.Clone(contents), func(c string) bool { return c == content })
}

func remember(contents []string, content string) []string {
	return append(without(contents, content), content)
}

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
	// Lacks and Queued are those of the last run.
	Lacks  string `json:"lacks,omitempty"`
	Queued bool   `json:"queued,omitempty"`
	// Setback is why the soak last had to start again. It stands until the release has passed.
	Setback  string `json:"setback,omitempty"`
	Setbacks int    `json:"setbacks,omitempty"` // by resources that would not stay put

	// WaveSoak is that of the wave that the host was last in. It still holds if the host drops out of
	// the wave, since it may come back, and would then vouch for a release that it had hardly run.
	WaveSoak  time.Duration `json:"wave_soak,omitempty"`
	Soaked    time.Duration `json:"soaked,omitempty"`
	Unhealthy time.Duration `json:"unhealthy,omitempty"` // in all
	Seen      Reading       `json:"seen,omitzero"`

	Runs    int      `json:"runs,omitempty"`    // that applied it whole, counted up to 2
	Always  []string `json:"always,omitempty"`  // the resources that each of those changed
	Touched []string `json:"touched,omitempty"` // and that any run did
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
	// Lacks says why a run with no failure is not well. Queued says that it waits for a place that others hold.
	Lacks   string
	Queued  bool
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
	r.Trial.countRun(pending)
	r.Trial.Runs = 2
	return r
}

// Excused takes the habits of the release on trial as normal. It is for one that
// an operator has promoted, and that the host leaves before a run has passed it.
func (r Record) Excused() Record {
	if r.Trial.KnowsHabits() {
		r.Restless = r.Trial.Always
	}
	return r
}

// countRun takes in what a whole run changed.
func (t *Trial) countRun(changed []string) {
	if t.Runs == 0 {
		t.Always = bounded(changed)
	} else {
		t.Always = common(t.Always, changed)
	}
	t.Runs = min(t.Runs+1, 2)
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
	if terms.Gates {
		t.WaveSoak = terms.Soak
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
	resumes := !r.Trial.Well // it finishes what the run before left, and the soak begins only now
	r = r.Looked(run.Look, terms)
	t := &r.Trial
	t.Well, t.Failure = run.Well, run.Failure
	t.Lacks, t.Queued = run.Lacks, run.Queued
	t.Healthy = t.Healthy || run.Well && run.Sick == ""
	if run.Well { // any other may have skipped a resource that always changes
		t.countRun(run.Changed)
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
	case terms.Gates && unsettled != "" && !resumes:
		t.setBackBy(unsettled)
	case t.Sick == "" && t.Left(terms) == 0 && (atEnd || !terms.Gates):
		return r.pass()
	case t.Founding && t.Setback == "":
		r.Had = remember(r.Had, t.Content)
	}
	return r
}

// Mended takes in the changes of a run that only mended drift. Otherwise a watch that
// starts a dying service each time would hide it from the run at the end of the soak.
func (r Record) Mended(changed []string, terms release.Terms) Record {
	if r.Trial.Passed || !r.Trial.Well || !terms.Gates {
		return r
	}
	if unsettled := r.unsettled(Run{Changed: changed}, false); unsettled != "" {
		r.Trial.setBackBy(unsettled)
	}
	r.Trial.Touched = bounded(slices.Concat(r.Trial.Touched, changed))
	return r
}

// setBackBy starts the soak again, for a resource that would not stay put.
func (t *Trial) setBackBy(resource string) {
	t.Setback, t.Soaked = fmt.Sprintf("a further run changed %s", resource), 0
	t.Setbacks++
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
	if !terms.Gates {
		soak = max(soak, t.WaveSoak)
	}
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

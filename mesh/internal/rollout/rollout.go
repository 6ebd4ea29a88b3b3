// Package rollout decides which release each host may take. It is a pure function of the policy,
// the hosts' last words and the operators' orders, so hosts that have heard the same agree.
//
// Each host judges a release for itself, by its own clock, and says which it has passed. A wave has
// passed a release once enough of its hosts have. Nobody coordinates: the hosts of a wave come to
// soak the same release because each joins the oldest that can still pass.
package rollout

import (
	"cmp"
	"slices"
	"time"

	"example.com/pullet/internal/release"
	"example.com/pullet/mesh/internal/policy"
)

// Host is what the mesh knows of one host.
type Host struct {
	Name, Branch string
	Wave         int
	// Away is "silent" or "paused" for a host that is not to be counted on, and otherwise empty.
	Away                           string
	OK, Failed, Noop, Pinned, Held bool
	// Visiting says that a pin has it on Branch. Which branch it belongs to is then not known.
	Visiting bool
	// Undecided says that it has yet to publish a fact that some wave's 'where' reads.
	Undecided bool

	WantedCommit, WantedRelease   string
	AppliedCommit, AppliedRelease string
	Sighted                       time.Time

	Progress release.Progress
	Releases []release.Release // that it has lately taken, with their modules
	// Proven is since when a host of release 1 has been ok on its commit. Such a host knows no releases.
	Proven time.Time
}

func (h *Host) knowsReleases() bool { return h.AppliedRelease != "" }

// follows reports whether a host is there to take what the rollout gives it.
func (h *Host) follows() bool { return h.Away == "" && !h.Pinned }

func (h *Host) isOn(r ref) bool {
	if h.Progress.Content != "" && r.content != "" {
		return h.Progress.Content == r.content
	}
	return h.AppliedRelease == r.id || !h.knowsReleases() && h.AppliedCommit == r.commit
}

// ref names a release. Its content is empty if no host has told of it.
type ref struct{ branch, commit, id, content string }

func refOf(r release.Release) ref { return ref{r.Branch, r.Commit, r.ID(), r.Content()} }

// Fleet is one reading of the mesh.
type Fleet struct {
	Policy  policy.Rollout
	Self    string          // the host that has read it
	Hosts   []Host          // by name
	Orders  []release.Order // oldest first
	Retired func(name string) bool
	Warm    bool
	Now     time.Time

	verdicts map[gate]Verdict
}

func (f *Fleet) host(name string) *Host {
	i, found := slices.BinarySearchFunc(f.Hosts, name, func(h Host, name string) int { return cmp.Compare(h.Name, name) })
	if !found {
		return nil
	}
	return &f.Hosts[i]
}

// members lists a wave's hosts on a branch. One that has not said its branch may be on any.
func (f *Fleet) members(wave int, branch string) (members []*Host) {
	for i := range f.Hosts {
		if h := &f.Hosts[i]; h.Wave == wave && (h.Branch == branch || h.Branch == "") {
			members = append(members, h)
		}
	}
	return members
}

// Known lists the releases that the waves' hosts have taken on a branch, newest first.
func (f *Fleet) Known(branch string) []release.Release {
	byID := map[string]release.Release{}
	for i := range f.Hosts {
		for _, r := range f.Hosts[i].Releases {
			if id := r.ID(); r.Branch == branch && r.Rank >= byID[id].Rank {
				byID[id] = r
			}
		}
	}
	known := make([]release.Release, 0, len(byID))
	for _, r := range byID {
		known = append(known, r)
	}
	slices.SortFunc(known, func(a, b release.Release) int {
		if a.Rank != b.Rank {
			return cmp.Compare(b.Rank, a.Rank)
		}
		return cmp.Compare(a.ID(), b.ID())
	})
	return known
}

// order gives the last word of the operators on a release.
func (f *Fleet) order(r ref) (release.Order, bool) {
	for _, o := range slices.Backward(f.Orders) {
		if o.Branch == r.branch && (o.Content == r.content || o.Release == r.id) {
			return o, true
		}
	}
	return release.Order{}, false
}

func (f *Fleet) aborted(r ref) bool {
	o, found := f.order(r)
	return found && o.Abort
}

func (f *Fleet) promoted(wave int, r ref) bool {
	o, found := f.order(r)
	through := slices.IndexFunc(f.Policy.Waves, func(w policy.Wave) bool { return w.Name == o.Through })
	return found && !o.Abort && (o.Through == "" || through >= wave)
}

// Terms says what is asked of a host of a wave that is on a release.
func (f *Fleet) Terms(wave int, r release.Release) release.Terms {
	terms := f.Policy.Terms(wave, r.Branch)
	terms.Promoted = terms.Gates && f.promoted(wave, refOf(r))
	terms.Aborted = terms.Active && f.aborted(refOf(r))
	return terms
}

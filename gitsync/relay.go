package gitsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/pullet/gitsync/internal/sighting"
	"example.com/pullet/internal/diag"
)

// RelayOptions says how a host acts as a relay.
type RelayOptions struct {
	Poll   time.Duration
	Branch string // followed from the start; others are when a host asks
	// Publish signs a sighting and spreads it, to become the Body of this host's Word.
	Publish func(body []byte) error
	// Heard tells of another relay's new word.
	Heard <-chan struct{}
	Log   diag.Log
}

// relay asks git for the whole fleet. It deploys what hosts follow into a folder of its own, never
// to apply it, but so that it has every object and knows what each module came to.
type relay struct {
	RelayOptions
	host   *Source
	source *Source

	wished chan struct{} // a wish has come that is not yet in the sighting
	nudged chan struct{} // git may have changed
	wishes wishes

	// These belong to the loop.
	last      sighting.Sighting
	snapshots map[sighting.Key]string
}

// Relay makes this host a relay until ctx ends. It may run beside anything.
func (s *Source) Relay(ctx context.Context, o RelayOptions) error {
	options := s.options
	options.Dir, options.Fleet, options.Log, options.Progress = s.path(relayDir), nil, nil, nil
	source, err := Open(options)
	if err != nil {
		return err
	}
	source.access.Memory, source.forge.Access.Memory = s.access.Memory, s.access.Memory // a server's wish for quiet holds for both
	source.listings = &sync.Map{}
	source.control, err = source.store(options.Repo)
	if err != nil {
		return err
	}
	r := &relay{RelayOptions: o, host: s, source: source, wished: make(chan struct{}, 1), nudged: make(chan struct{}, 1)}
	r.last = sighting.Sighting{Repo: sighting.RepoName(s.String()), Poll: o.Poll}
	r.resume()
	s.relay.Store(r)
	defer s.relay.Store(nil)
	r.loop(ctx)
	return nil
}

// Nudge says that git may have changed. A relay then looks soon, and another host passes it on to the relays.
func (s *Source) Nudge(ctx context.Context) {
	if own := s.relay.Load(); own != nil {
		signal(own.nudged)
		return
	}
	if r := s.relaysNow(); r.named {
		_ = s.tellRelays(ctx, r, wish{}) // their next poll finds it anyway
	}
}

// Refresh has the relays look at git, and waits a few seconds for their word. It is for a person who asks for a run just after a push.
func (s *Source) Refresh(ctx context.Context) {
	const recheck = 50 * time.Millisecond
	if s.relaysNow().fresh == nil {
		return
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, 2*longestGap)
	defer cancel()
	s.Nudge(ctx)
	for {
		if r := s.relaysNow(); r.fresh == nil || r.fresh[0].Time.After(began) {
			return
		}
		select {
		case <-time.After(recheck):
		case <-ctx.Done():
			return
		}
	}
}

// longestGap is the most that a nudge has to wait.
const longestGap = 3 * time.Second

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// resume follows again what was followed before a restart.
func (r *relay) resume() {
	r.snapshots = map[sighting.Key]string{}
	for _, id := range r.source.namesIn(snapshotsDir) {
		if saved, err := readRecord(r.source.path(snapshotsDir, id)); err == nil {
			r.snapshots[keyOf(saved.Revision, nil)] = id
			r.wishes.follow(saved.Revision.Branch, time.Now())
		}
	}
}

func (r *relay) take(w wish) error {
	if w.Revision == (Revision{}) {
		signal(r.nudged)
		return nil
	}
	if err := w.check(); err != nil {
		return err
	}
	if r.wishes.add(w, time.Now()) {
		signal(r.wished)
	}
	return nil
}

func (r *relay) loop(ctx context.Context) {
	const shortest = 250 * time.Millisecond
	// Doubles while nudges prove empty, so that no peer can flood git. A push is never held up for long.
	gap, longest := shortest, min(r.Poll, longestGap)
	for ctx.Err() == nil {
		changed := r.look(ctx)
		if changed {
			gap = shortest
		}
		nudged := r.await(ctx, gap)
		if nudged {
			gap = min(2*gap, longest)
		} else {
			gap = shortest
		}
	}
}

// await serves wishes until the next look is due, and reports whether a nudge brought that forward.
func (r *relay) await(ctx context.Context, gap time.Duration) (nudged bool) {
	began := time.Now()
	wait := r.Poll - rand.N(r.Poll/5+1)
	if r.last.Trouble != "" { // one failure must not cost a whole poll, if those are far apart
		wait = min(wait, time.Minute)
	}
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(wait - time.Since(began)):
			return nudged
		case <-r.wished:
			r.resolveReleases(ctx, r.last.Releases)
			r.publish(ctx)
		case <-r.nudged:
			wait, nudged = min(wait, gap), true
		case <-r.Heard:
			if r.isBehind() {
				wait, nudged = min(wait, gap), true
			}
		}
	}
}

// isBehind reports whether another relay has since seen something else.
func (r *relay) isBehind() bool {
	return slices.ContainsFunc(r.host.relaysNow().fresh, func(other *sighting.Sighting) bool {
		return other.Time.After(r.last.Time) && other.Contradicts(&r.last)
	})
}

// look asks git, and publishes what it finds only once it holds all of it, so that no host is sent to fetch in vain.
func (r *relay) look(ctx context.Context) (changed bool) {
	before, began := r.last, time.Now()
	r.source.listings.Clear()
	heads, err := r.source.headsInGit(ctx)
	if err == nil {
		err = r.source.mirror(ctx, heads)
	}
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		if before.Trouble == "" {
			r.Log.Printf(diag.Warning, "As a relay, this host cannot reach git: %v", err)
		}
		r.last.Trouble = err.Error() // the last sighting stands until it lapses
	} else {
		r.last.Time, r.last.Heads, r.last.Trouble = began, heads, ""
		r.resolveReleases(ctx, nil)
	}
	r.publish(ctx)
	return r.last.Contradicts(&before)
}

func (s *Source) mirror(ctx context.Context, heads Heads) error {
	var tips []plumbing.Hash
	for _, commit := range heads {
		tips = append(tips, plumbing.NewHash(commit))
	}
	return s.control.Mirror(ctx, tips)
}

func (r *relay) publish(ctx context.Context) {
	body, err := r.last.Encode()
	if ctx.Err() != nil { // what was cut short would read as failed
		return
	}
	if err == nil {
		err = r.Publish(body)
	}
	if err != nil {
		r.Log.Printf(diag.Warning, "As a relay, this host cannot publish what it saw: %v", err)
	}
}

// resolveReleases deploys all that hosts follow or have asked for, apart from what is done already.
func (r *relay) resolveReleases(ctx context.Context, done []sighting.Release) {
	if r.last.Time.IsZero() {
		return
	}
	r.wishes.follow(r.Branch, time.Now())
	earlier := sighting.Sighting{Releases: done}
	snapshots := map[sighting.Key]string{}
	var releases []sighting.Release
	allWell := true
	for _, w := range r.wishes.current(r.last.Heads, time.Now()) {
		key := keyOf(w.Revision, w.Lock)
		release, id := earlier.Find(key), r.snapshots[key]
		if release == nil {
			release, id = r.resolveRelease(ctx, w)
		}
		releases, snapshots[key] = append(releases, *release), id
		allWell = allWell && release.Error == ""
	}
	if ctx.Err() != nil {
		return
	}
	r.last.Releases, r.snapshots = releases, snapshots
	r.source.Prune(allWell, slices.Collect(maps.Values(snapshots))...)
}

// resolveRelease gives the snapshot to keep too: after a failure, the one to build on next time.
func (r *relay) resolveRelease(ctx context.Context, w wish) (release *sighting.Release, snapshotID string) {
	release = &sighting.Release{Key: keyOf(w.Revision, w.Lock)}
	known := r.knownFor(release.Key)
	snapshot, err := r.deploy(ctx, w, known)
	if err != nil {
		release.Error = err.Error()
		if problem, ok := errors.AsType[*diag.Error](err); ok {
			release.Error = problem.Message // the host adds the line itself
		}
		return release, append(known, "")[0]
	}
	for _, p := range snapshot.record.Modules {
		if p.Version != localVersion {
			release.Modules = append(release.Modules, sighted(p))
		}
	}
	return release, snapshot.ID
}

// knownFor lists the snapshots to reuse or build on: the key's own, the one of the branch's last tip, and the branch's others.
func (r *relay) knownFor(key sighting.Key) []string {
	known := []string{r.snapshots[key]}
	for _, release := range r.last.Releases {
		if release.Branch == key.Branch && release.Lock == "" {
			known = append(known, r.snapshots[release.Key])
		}
	}
	for other, id := range r.snapshots {
		if other.Branch == key.Branch && other.Lock == "" {
			known = append(known, id)
		}
	}
	return slices.DeleteFunc(known, func(id string) bool { return id == "" })
}

func (r *relay) deploy(ctx context.Context, w wish, known []string) (*Snapshot, error) {
	// Every branch is here, so a wish for any other commit is not worth a request to git.
	if !r.source.control.Holds(ctx, plumbing.NewHash(w.Commit)) && r.last.Heads[w.Branch] != w.Commit {
		return nil, fmt.Errorf("commit %.12s is on no branch of the repo", w.Commit)
	}
	if len(w.Lock) > 0 {
		return r.source.DeployLocked(ctx, w.Revision, w.Lock, known...)
	}
	return r.source.Deploy(ctx, w.Revision, known...)
}

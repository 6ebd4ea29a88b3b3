package gitsync

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/pullet/gitsync/internal/puppetfile"
	"example.com/pullet/gitsync/internal/sighting"
)

// advice is what a relay made of a Puppetfile. With no fresh relay there is none, and a nil advice knows nothing.
type advice struct {
	modules []sighting.Module
	err     error // why it has no modules; it counts only for one that needs asking about
}

// find gives the relay's word on a line. If the Puppetfile makes another of it on this host, there is none.
func (a *advice) find(name, line string) (m sighting.Module, found bool, err error) {
	if a == nil {
		return m, false, nil
	}
	i := slices.IndexFunc(a.modules, func(m sighting.Module) bool { return m.Name == name && m.Line == line })
	if i < 0 {
		return m, false, a.err
	}
	return a.modules[i], true, nil
}

// lineOf digests what a line asks for, in the Puppetfile's own words, which no setting of a host changes.
func lineOf(m *puppetfile.Module) string {
	return cacheKey(string(m.Kind), m.Owner, m.Source, m.Version, m.Override, m.Fallback)[:12]
}

func keyOf(revision Revision, lock Lock) sighting.Key {
	return sighting.Key{Branch: revision.Branch, Commit: revision.Commit, Lock: lock.Digest()}
}

// adviceOn gives the relays' word on a revision, and asks for it if none has published it yet.
// The answer counts only when it comes as a sighting, since only that is checked against the relay's key.
func (s *Source) adviceOn(ctx context.Context, revision Revision, lock Lock) *advice {
	const recheck, timeoutsToWait = 50 * time.Millisecond, 4
	ctx, cancel := context.WithTimeout(ctx, timeoutsToWait*s.options.Git.Timeout)
	defer cancel()
	var askedAt time.Time
	for {
		r := s.relaysNow()
		if r.fresh == nil {
			return nil
		}
		if found := r.adviceOn(revision, lock); found != nil {
			return found
		}
		if time.Since(askedAt) > s.options.Git.Timeout/3 { // the one that took it on may have died since
			askedAt = time.Now()
			if err := s.tellRelays(ctx, r, wish{Revision: revision, Lock: lock}); err != nil {
				return &advice{err: err}
			}
		}
		select {
		case <-time.After(recheck):
		case <-ctx.Done():
			return &advice{err: fmt.Errorf("no relay has looked up the modules of %.12s yet", revision.Commit)}
		}
	}
}

func (r relays) adviceOn(revision Revision, lock Lock) *advice {
	var failure *advice
	for _, seen := range r.fresh {
		release := seen.Find(keyOf(revision, lock))
		if now := seen.Find(keyOf(revision, nil)); release == nil && now != nil && lockOfAdvice(now.Modules).Digest() == lock.Digest() {
			release = now
		}
		switch {
		case release == nil:
		case release.Error == "":
			return &advice{modules: release.Modules}
		case failure == nil:
			failure = &advice{err: fmt.Errorf("the relay %s says: %s", seen.Relay, release.Error)}
		}
	}
	return failure
}

func lockOfAdvice(modules []sighting.Module) Lock {
	pins := make([]pin, len(modules))
	for i, m := range modules {
		pins[i] = pinOf(m)
	}
	return lockOf(pins)
}

func pinOf(m sighting.Module) pin {
	return pin{Name: m.Name, Version: m.Version, Commit: m.Commit, Follows: m.Follows, Tip: m.Tip, Archive: m.Archive, Size: m.Size}
}

func sighted(p pin) sighting.Module {
	return sighting.Module{Name: p.Name, Line: p.Line, Version: p.Version, Commit: p.Commit, Follows: p.Follows, Tip: p.Tip, Archive: p.Archive, Size: p.Size}
}

// tellRelays passes a wish to each relay, and fails if none takes it.
func (s *Source) tellRelays(ctx context.Context, r relays, w wish) error {
	body, err := json.Marshal(struct {
		Op string `json:"op"`
		wish
	}{opWish, w})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.options.Git.Timeout/3)
	defer cancel()
	failures := make([]error, len(r.hosts))
	var taken atomic.Bool
	var asking sync.WaitGroup
	for i, host := range r.hosts {
		asking.Go(func() {
			_, err := s.options.Fleet.Ask(ctx, host, body)
			if err != nil {
				failures[i] = fmt.Errorf("the relay %s cannot be asked: %w", host, err)
			} else {
				taken.Store(true)
			}
		})
	}
	asking.Wait()
	if taken.Load() {
		return nil
	}
	return errors.Join(failures...)
}

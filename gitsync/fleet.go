package gitsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/pullet/gitsync/internal/peers"
	"example.com/pullet/gitsync/internal/sighting"
	"example.com/pullet/gitsync/internal/store"
)

// Fleet is the other hosts, as a Source needs them. While it names no relay, nothing else of it is used.
type Fleet interface {
	// Relays gives the latest word of each host that is named as a relay.
	Relays() []Word
	// Await is called when no relay is fresh. If the host has not had time to hear of one, it waits a little and reports true.
	Await(ctx context.Context) bool
	// Members lists the other hosts in reach, in random order.
	Members() []string
	// Ask gives what the host's Source.Answer makes of the request.
	Ask(ctx context.Context, host string, request []byte) ([]byte, error)
}

// Word is the latest sighting that a relay has signed.
type Word struct {
	Relay   string
	IsSelf  bool
	Body    []byte // nil if there is none to believe
	Missing string // why not
}

// hearsay keeps each relay's word decoded, since it is read far more often than it changes.
type hearsay struct {
	mu      sync.Mutex
	bodies  map[string][]byte
	decoded map[string]*sighting.Sighting
}

func (h *hearsay) decode(w Word) (*sighting.Sighting, error) {
	if w.Body == nil {
		return nil, errors.New(w.Missing)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if bytes.Equal(h.bodies[w.Relay], w.Body) {
		return h.decoded[w.Relay], nil
	}
	seen, err := sighting.Decode(w.Relay, w.Body)
	if err != nil {
		return nil, fmt.Errorf("its sighting cannot be read: %w", err)
	}
	if h.bodies == nil {
		h.bodies, h.decoded = map[string][]byte{}, map[string]*sighting.Sighting{}
	}
	h.bodies[w.Relay], h.decoded[w.Relay] = w.Body, seen
	return seen, nil
}

// relays is how the relays stand at one moment.
type relays struct {
	named  bool
	fresh  []*sighting.Sighting // newest first
	hosts  []string             // the relays that have reached git at some time, the best to ask first
	faults []string             // what is wrong with each that is not fresh
}

func (s *Source) relaysNow() (r relays) {
	if s.options.Fleet == nil {
		return r
	}
	var all []*sighting.Sighting
	self := ""
	for _, word := range s.options.Fleet.Relays() {
		r.named = true
		seen, err := s.heard.decode(word)
		if err == nil && seen.Repo != sighting.RepoName(s.String()) {
			err = fmt.Errorf("it follows another repo, %s", seen.Repo)
		}
		if err != nil {
			r.faults = append(r.faults, fmt.Sprintf("%s: %v", word.Relay, err))
			continue
		}
		all = append(all, seen)
		if word.IsSelf {
			self = word.Relay
		}
	}
	now := time.Now()
	r.fresh = sighting.Usable(all, now)
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	var others []string
	for _, seen := range all {
		switch {
		case !slices.Contains(r.fresh, seen):
			r.faults = append(r.faults, seen.Relay+": "+seen.WhyUnusable(now))
			others = append(others, seen.Relay)
		case seen.Relay == self:
			r.hosts = slices.Insert(r.hosts, 0, self)
		default:
			r.hosts = append(r.hosts, seen.Relay)
		}
	}
	r.hosts = append(r.hosts, others...)
	slices.Sort(r.faults)
	return r
}

// awaitRelays is relaysNow for a host that may have just started, which must not be one of a crowd that runs to git.
func (s *Source) awaitRelays(ctx context.Context) relays {
	r := s.relaysNow()
	for r.named && r.fresh == nil && ctx.Err() == nil && s.options.Fleet.Await(ctx) {
		r = s.relaysNow()
	}
	return r
}

// explain adds to a failure of git why no relay could stand in.
func (r relays) explain(err error) error {
	if err == nil || !r.named {
		return err
	}
	return fmt.Errorf("%w; and no relay is fresh: %s", err, strings.Join(r.faults, "; "))
}

// Heads asks the repo for its branches, or takes them from the newest relay that is fresh.
func (s *Source) Heads(ctx context.Context) (Heads, error) {
	r := s.awaitRelays(ctx)
	if r.fresh != nil {
		heads := Heads{}
		maps.Copy(heads, r.fresh[0].Heads)
		return heads, nil
	}
	heads, err := s.headsInGit(ctx)
	return heads, r.explain(err)
}

// AsOf gives the time that Heads would now speak for: that of a relay's sighting, or else the present.
func (s *Source) AsOf() time.Time {
	now := time.Now()
	if r := s.relaysNow(); r.fresh != nil && r.fresh[0].Time.Before(now) {
		return r.fresh[0].Time
	}
	return now
}

// RelayState says how the relays stand: which are fresh, and what is wrong with each of the others.
func (s *Source) RelayState() (fresh, faults []string) {
	r := s.relaysNow()
	for _, seen := range r.fresh {
		fresh = append(fresh, seen.Relay)
	}
	slices.Sort(fresh)
	return fresh, r.faults
}

// supply gets a commit into a store. While a relay is fresh git is left alone, whatever the peers do.
func (s *Source) supply(ctx context.Context, to *store.Store, commit plumbing.Hash) error {
	r := s.relaysNow()
	fromPeers := func() error {
		name, _, _ := strings.Cut(filepath.Base(to.Dir), ".") // it may be on its way to replace a damaged one
		return s.exchange.Commit(ctx, r.hosts, name, to.ObjectsDir(), commit)
	}
	if r.fresh != nil {
		if err := fromPeers(); err != nil {
			return fmt.Errorf("commit %.12s of %s: %w", commit, to.Remote, err)
		}
		return nil
	}
	err := to.FromGit(ctx, commit)
	if err != nil && r.named && ctx.Err() == nil && fromPeers() == nil {
		return nil
	}
	return r.explain(err)
}

// archiveFromPeers fetches an archive that a relay has vouched for.
func (s *Source) archiveFromPeers(ctx context.Context, m sighting.Module) error {
	if m.Size <= 0 || m.Size > maxArchive {
		return fmt.Errorf("a relay gives its archive a size of %d bytes", m.Size)
	}
	err := s.exchange.Archive(ctx, s.relaysNow().hosts, m.Archive, m.Size)
	if errors.Is(err, peers.ErrNobody) {
		return fmt.Errorf("its archive: %w", err)
	}
	return err
}

// Package gitsync turns a control repo and its Puppetfile into an immutable, verified
// folder per commit, with no git program on the host.
//
// Everything under Options.Dir is a cache, rebuilt when it is found damaged. Heads and
// Moved only read, and may run beside anything, as may the methods that say so; the others run one at a time.
//
// A Source learns what is current from git or, where Options.Fleet names relays, from their sightings
// (fleet.go, advice.go). It then takes objects and archives from peers, by hash. relay.go is the other side.
package gitsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/pullet/gitsync/internal/forge"
	"example.com/pullet/gitsync/internal/peers"
	"example.com/pullet/gitsync/internal/remote"
	"example.com/pullet/gitsync/internal/store"
	"example.com/pullet/internal/config"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/mask"
)

// Options says where code comes from and where it goes.
type Options struct {
	Repo    string
	Dir     string
	Signers string // the file of keys that may sign, or "" to take any commit
	Git     config.Git
	Forge   config.Forge
	Log     diag.Log
	// Progress, if set, is called as each of a Puppetfile's modules is done.
	Progress func(done, total int, module string)
	// Fleet, if set, lets relays stand in for git, and peers carry the code.
	Fleet Fleet
}

// Source is one control repo.
type Source struct {
	options Options
	access  remote.Access
	forge   forge.Client
	control *store.Store

	heard       hearsay
	exchange    *peers.Exchange
	relay       atomic.Pointer[relay] // set while this host acts as one
	localStores sync.Map              // by name: those that are read in place, and so have no folder here
	listings    *sync.Map             // only in a relay's own Source: the answers of one look
}

func (s *Source) isRelay() bool { return s.listings != nil }

// Open checks the repo's address. It touches neither the disk nor the network.
func Open(o Options) (*Source, error) {
	s := &Source{options: o}
	s.access = remote.Access{Git: o.Git, Origin: o.Repo, Mask: &mask.Set{}, Memory: &remote.Memory{}}
	if o.Dir != "" {
		s.access.Memory.File = s.path(quietFile)
	}
	s.forge = forge.Client{Access: s.access, URL: o.Forge.URL, TokenFile: o.Forge.TokenFile}
	s.exchange = peers.New(o.Fleet, library{s}, o.Git.Timeout)
	var err error
	s.control, err = s.store(o.Repo)
	return s, err
}

// String gives the repo's address without credentials.
func (s *Source) String() string { return s.control.Remote.String() }

func (s *Source) path(parts ...string) string {
	return filepath.Join(append([]string{s.options.Dir}, parts...)...)
}

func (s *Source) store(address string) (*store.Store, error) {
	r, err := s.access.Parse(address)
	if err != nil {
		return nil, err
	}
	opened := store.New(s.path(storesDir), r)
	if s.options.Fleet != nil {
		opened.Supply = s.supply
	}
	if opened.IsLocal() {
		s.localStores.Store(filepath.Base(opened.Dir), store.New(s.path(storesDir), r))
	}
	return opened, nil
}

// moduleStore is store for a module, which may be pinned to any commit that r10k's mirror would hold.
func (s *Source) moduleStore(address string) (*store.Store, error) {
	from, err := s.store(address)
	if err == nil {
		from.AnyRef = true
	}
	return from, err
}

// Revision is a commit, deployed under the name of a branch.
type Revision struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
}

// Environment names the branch's environment as r10k does.
func (r Revision) Environment() string {
	return strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			return c
		}
		return '_'
	}, r.Branch)
}

// Heads maps each branch to the commit at its tip.
type Heads map[string]string

func (s *Source) headsInGit(ctx context.Context) (Heads, error) {
	refs, err := s.control.List(ctx, remote.Branches)
	if err != nil {
		return nil, err
	}
	heads := make(Heads, len(refs))
	for name, ref := range refs {
		heads[strings.TrimPrefix(name, remote.Branches)] = ref.Commit.String()
	}
	return heads, nil
}

// Find gives the tip of a branch, by its own name or its environment's.
func (h Heads) Find(name string) (Revision, error) {
	if commit, ok := h[name]; ok {
		return Revision{name, commit}, nil
	}
	branches := slices.Sorted(maps.Keys(h))
	matches := slices.DeleteFunc(slices.Clone(branches), func(b string) bool { return Revision{Branch: b}.Environment() != name })
	switch {
	case len(matches) == 1:
		return Revision{matches[0], h[matches[0]]}, nil
	case len(matches) > 1:
		return Revision{}, fmt.Errorf("the branches %s all make the environment %s: name one of them", strings.Join(matches, " and "), name)
	case len(branches) == 0:
		return Revision{}, errors.New("the repo has no branches yet")
	case len(branches) <= 5:
		return Revision{}, fmt.Errorf("the repo has no branch '%s', only %s", name, strings.Join(branches, ", "))
	}
	return Revision{}, errors.New(strings.TrimSpace(fmt.Sprintf("the repo has no branch '%s'. %s", name, diag.DidYouMean(name, branches))))
}

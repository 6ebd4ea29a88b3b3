// Package gitsync turns a control repo and its Puppetfile into an immutable, verified
// folder per commit, with no git program on the host.
//
// Everything under Options.Dir is a cache, rebuilt when it is found damaged. Heads and
// Moved only read, and may run beside anything; the other methods run one at a time.
package gitsync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/forge"
	"example.com/pullet/gitsync/internal/remote"
	"example.com/pullet/gitsync/internal/signers"
	"example.com/pullet/gitsync/internal/store"
	"example.com/pullet/gitsync/internal/tree"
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
}

// Source is one control repo.
type Source struct {
	options Options
	access  remote.Access
	forge   forge.Client
	control *store.Store
}

// Open checks the repo's address. It touches neither the disk nor the network.
func Open(o Options) (*Source, error) {
	s := &Source{options: o, access: remote.Access{
		Origin: o.Repo, Username: o.Git.Username, TokenFile: o.Git.TokenFile, CAFile: o.Git.CAFile, Proxy: o.Git.Proxy,
		SSHKeyFile: o.Git.SSHKeyFile, KnownHostsFile: o.Git.KnownHostsFile, Timeout: o.Git.Timeout, Mask: &mask.Set{},
	}}
	s.forge = forge.Client{Access: s.access, URL: o.Forge.URL, TokenFile: o.Forge.TokenFile}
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
	return store.New(s.path(storesDir), r), nil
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

// Heads asks the repo for its branches.
func (s *Source) Heads(ctx context.Context) (Heads, error) {
	refs, err := s.control.List(ctx)
	if err != nil {
		return nil, err
	}
	heads := make(Heads, len(refs.Branches))
	for branch, commit := range refs.Branches {
		heads[branch] = commit.String()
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

// Commit gives the full hash of a short one. In a local repo, any revision that git takes will do.
func (s *Source) Commit(ctx context.Context, revision string) (hash string, err error) {
	err = s.control.With(ctx, revision, func(_ *git.Repository, commit *object.Commit) error {
		hash = commit.Hash.String()
		return nil
	})
	return hash, err
}

// verified is With, for a commit that a listed signer must have signed.
func (s *Source) verified(ctx context.Context, hash string, use func(*git.Repository, *object.Commit) error) error {
	return s.control.With(ctx, hash, func(repo *git.Repository, commit *object.Commit) error {
		if s.options.Signers != "" {
			list, err := signers.Load(s.options.Signers) // afresh, so that taking a key out counts at once
			if err != nil {
				return err
			}
			if err := list.Verify(commit); err != nil {
				return err
			}
		}
		return use(repo, commit)
	})
}

// ReadFile gives a file at the top of a verified commit, or nil if it has none.
func (s *Source) ReadFile(ctx context.Context, commit, name string) (data []byte, err error) {
	const limit = 8 << 20
	err = s.verified(ctx, commit, func(_ *git.Repository, commit *object.Commit) error {
		top, err := commit.Tree()
		if err != nil {
			return fmt.Errorf("%w: %w", tree.ErrUnreadable, err)
		}
		entry, err := top.FindEntry(name)
		if err != nil {
			return nil
		}
		if !entry.Mode.IsRegular() && entry.Mode != filemode.Executable {
			return fmt.Errorf("%s is not a plain file", name)
		}
		file, err := top.TreeEntryFile(entry)
		if err == nil && file.Size > limit {
			return fmt.Errorf("%s is larger than %d MiB", name, limit>>20)
		}
		var text string
		if err == nil {
			text, err = file.Contents()
		}
		if err != nil {
			return fmt.Errorf("%w: %w", tree.ErrUnreadable, err)
		}
		data = append([]byte{}, text...)
		return nil
	})
	return data, err
}

// Older reports whether commit comes before applied, which was committed at the given time.
// A descendant never does, whatever its clock said.
func (s *Source) Older(ctx context.Context, commit, applied string, at time.Time) (older bool, err error) {
	if commit == applied {
		return false, nil
	}
	err = s.control.With(ctx, commit, func(repo *git.Repository, tip *object.Commit) error {
		older = tip.Committer.When.Before(at)
		before, err := repo.CommitObject(plumbing.NewHash(applied))
		if err != nil { // dropped from the history, so the times are all there is
			return nil
		}
		newer, err := before.IsAncestor(tip)
		if err == nil && !newer && !older {
			older, err = tip.IsAncestor(before)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", tree.ErrUnreadable, err)
		}
		older = older && !newer
		return nil
	})
	return older, err
}

package gitsync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/signers"
)

// Commit gives the full hash of a short one, or of a branch or tag. In a local repo, any revision that git takes will do.
func (s *Source) Commit(ctx context.Context, revision string) (hash string, err error) {
	found, err := s.lookup(ctx, revision)
	if err != nil {
		return "", err
	}
	err = s.control.With(ctx, found, func(_ *objects.DB, commit *object.Commit) error {
		hash = commit.Hash.String()
		return nil
	})
	return hash, err
}

// hashOf is Commit, which spares a whole hash the search.
func (s *Source) hashOf(ctx context.Context, revision string) (plumbing.Hash, error) {
	if plumbing.IsHash(revision) {
		return plumbing.NewHash(revision), nil
	}
	return s.lookup(ctx, revision)
}

// lookup resolves a name. With a fresh relay it knows branches and hashes, and asks git only for any other.
func (s *Source) lookup(ctx context.Context, revision string) (plumbing.Hash, error) {
	r := s.relaysNow()
	if r.fresh == nil || s.control.IsLocal() {
		return s.control.Lookup(ctx, revision)
	}
	const usualShortHash = 7
	heads := r.fresh[0].Heads
	if commit := cmp.Or(heads[revision], revision); plumbing.IsHash(commit) {
		return plumbing.NewHash(commit), nil
	}
	for _, commit := range heads {
		if len(revision) >= usualShortHash && strings.HasPrefix(commit, revision) {
			return plumbing.NewHash(commit), nil
		}
	}
	return s.control.Lookup(ctx, revision)
}

// withCommit calls use on a commit of the control repo.
func (s *Source) withCommit(ctx context.Context, revision string, use func(*objects.DB, *object.Commit) error) error {
	hash, err := s.hashOf(ctx, revision)
	if err != nil {
		return err
	}
	return s.control.With(ctx, hash, use)
}

// verified is withCommit, for a commit that a listed signer must have signed.
func (s *Source) verified(ctx context.Context, hash string, use func(*objects.DB, *object.Commit) error) error {
	return s.withCommit(ctx, hash, func(db *objects.DB, commit *object.Commit) error {
		if s.options.Signers != "" {
			list, err := signers.Load(s.options.Signers) // afresh, so that taking a key out counts at once
			if err != nil {
				return err
			}
			if err := list.Verify(commit); err != nil {
				return err
			}
		}
		return use(db, commit)
	})
}

func (s *Source) checkSignature(ctx context.Context, commit string) error {
	if s.options.Signers == "" {
		return nil
	}
	return s.verified(ctx, commit, func(*objects.DB, *object.Commit) error { return nil })
}

// ReadFile gives a file of a verified commit, by its path from the top, or nil if it has none.
func (s *Source) ReadFile(ctx context.Context, commit, name string) (data []byte, err error) {
	const limit = 8 << 20
	err = s.verified(ctx, commit, func(db *objects.DB, commit *object.Commit) error {
		entry, err := findEntry(db, commit.TreeHash, name)
		if entry == nil {
			return err
		}
		if !entry.Mode.IsRegular() && entry.Mode != filemode.Executable {
			return fmt.Errorf("%s is not a plain file", name)
		}
		data, err = db.Blob(entry.Hash, limit)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	return data, err
}

// findEntry gives what a tree has at a path, or nil.
func findEntry(db *objects.DB, tree plumbing.Hash, path string) (*object.TreeEntry, error) {
	name, rest, isNested := strings.Cut(path, "/")
	entries, err := db.Tree(tree)
	i := slices.IndexFunc(entries, func(entry object.TreeEntry) bool { return entry.Name == name })
	switch {
	case i < 0:
		return nil, err
	case !isNested:
		return &entries[i], nil
	case entries[i].Mode != filemode.Dir:
		return nil, nil
	}
	return findEntry(db, entries[i].Hash, rest)
}

// Older reports whether commit comes before applied, which was committed at the given time.
// A descendant never does, whatever its clock said.
func (s *Source) Older(ctx context.Context, commit, applied string, at time.Time) (older bool, err error) {
	if commit == applied {
		return false, nil
	}
	before := plumbing.NewHash(applied)
	err = s.withCommit(ctx, commit, func(db *objects.DB, tip *object.Commit) error {
		older = tip.Committer.When.Before(at)
		if !db.Has(before) { // dropped from the history, so the times are all there is
			return nil
		}
		descends, err := db.InHistory(before, tip.Hash)
		switch {
		case err != nil:
		case descends:
			older = false
		case !older:
			older, err = db.InHistory(tip.Hash, before)
		}
		return err
	})
	return older, err
}

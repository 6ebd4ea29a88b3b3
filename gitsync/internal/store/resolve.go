package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/remote"
)

// Resolve gives the commit that a name stands for, given a listing of the name's refs.
func (s *Store) Resolve(ctx context.Context, name Name, refs remote.Refs) (plumbing.Hash, error) {
	ref := name.Find(refs)
	commit := refs[ref].Commit
	var err error
	switch {
	case ref == "" && name.Digits() == "":
		return commit, s.noCommit(name)
	case ref == "":
		commit, err = s.expand(ctx, name.Digits())
	case !s.IsLocal() && !remote.Wanted(ref, s.rings()[0]):
		err = s.fetchRef(ctx, ref, commit)
	}
	if err != nil || len(name.steps) == 0 {
		return commit, err
	}
	found := false
	err = s.With(ctx, commit, func(db *objects.DB, start *object.Commit) error {
		end, err := climb(db, start, name.steps)
		if end != nil {
			commit, found = end.Hash, true
		}
		return err
	})
	if err == nil && !found {
		err = s.noCommit(name)
	}
	return commit, err
}

// fetchRef gets a ref that is neither a branch nor a tag while its name is at hand, since a search would list all its kind.
func (s *Store) fetchRef(ctx context.Context, ref string, commit plumbing.Hash) error {
	named := *s
	named.Supply = func(ctx context.Context, to *Store, commit plumbing.Hash) error {
		return to.fetch(ctx, []string{ref}, commit)
	}
	return named.Obtain(ctx, commit)
}

// climb takes the steps, and gives nil if the history is too short for them.
func climb(db *objects.DB, commit *object.Commit, steps []step) (*object.Commit, error) {
	for _, step := range steps {
		var err error
		if step.message != nil {
			commit, err = db.Youngest(commit, func(c *object.Commit) bool { return step.message.MatchString(c.Message) })
			if commit == nil {
				return nil, err
			}
		}
		for range step.times {
			if step.parent > len(commit.ParentHashes) || db.Shallow[commit.Hash] {
				return nil, nil
			}
			commit, err = db.Commit(commit.ParentHashes[step.parent-1])
			if err != nil {
				return nil, err
			}
		}
	}
	return commit, nil
}

// Known gives the one commit that is here and has a hash that starts with the digits. It fetches nothing.
func (s *Store) Known(ctx context.Context, digits string) (plumbing.Hash, error) {
	var commits []plumbing.Hash
	err := s.Read(ctx, func(db *objects.DB) error {
		for _, hash := range db.StartingWith(digits) {
			commit, kind, err := db.Peel(hash)
			if err != nil {
				return err
			}
			if kind == plumbing.CommitObject && !slices.Contains(commits, commit) {
				commits = append(commits, commit)
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return plumbing.ZeroHash, err
	case len(commits) == 0:
		return plumbing.ZeroHash, s.noCommit(digits)
	case len(commits) > 1:
		return plumbing.ZeroHash, fmt.Errorf("%d commits of %s start with %s: give more of the hash", len(commits), s.Remote, digits)
	}
	return commits[0], nil
}

// expand is Known, which fetches ever more refs until it finds the commit.
func (s *Store) expand(ctx context.Context, digits string) (plumbing.Hash, error) {
	commit, err := s.Known(ctx, digits)
	for _, prefixes := range s.rings() {
		mayHelp := errors.Is(err, ErrNoCommit) || errors.Is(err, objects.ErrUnreadable)
		if !mayHelp || s.IsLocal() {
			break
		}
		if err := s.fetchAll(ctx, prefixes); err != nil {
			return commit, err
		}
		commit, err = s.Known(ctx, digits)
	}
	return commit, err
}

// Lookup resolves any name. In a local repository, the git program is asked about those that pullet does not read.
func (s *Store) Lookup(ctx context.Context, text string) (plumbing.Hash, error) {
	name, err := ParseName(text)
	if err == nil && name.searches() && s.IsLocal() && haveGit() { // it has the last word on its own patterns
		return revParse(ctx, s.Remote.Path(), text)
	}
	if err == nil && len(name.steps) > 0 && s.IsLocal() && s.rewritesHistory(ctx) {
		err = fmt.Errorf("the history of %s has grafts or replacements, so '%s' takes the git program to read", s.Remote, text)
	}
	if err != nil && s.IsLocal() && haveGit() {
		return revParse(ctx, s.Remote.Path(), text)
	}
	if err != nil {
		return plumbing.ZeroHash, err
	}
	// A hash that is known needs no server, so that a host can be pinned while git is down.
	if !s.IsLocal() && name.Digits() == text {
		if commit, err := s.Known(ctx, text); err == nil {
			return commit, nil
		}
	}
	var refs remote.Refs
	if !name.IsHash() {
		refs, err = s.List(ctx, name.Refs()...)
		if err != nil {
			return plumbing.ZeroHash, err
		}
	}
	commit, err := s.Resolve(ctx, name, refs)
	// Git knows more refs than those under refs/, such as another work tree's HEAD.
	if errors.Is(err, ErrNoCommit) && s.IsLocal() && haveGit() {
		if found, gitErr := revParse(ctx, s.Remote.Path(), text); gitErr == nil {
			return found, nil
		}
	}
	return commit, err
}

// Package store keeps the objects of one git repository, and finds the commit that a name stands for.
// A store is a cache: one that is damaged is replaced. A local repository is read in place.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/remote"
)

// Store is the objects of one remote. List and Read may run beside anything; the other methods run one at a time.
type Store struct {
	Remote *remote.Remote
	Dir    string
	// AnyRef admits commits that no branch or tag leads to, such as those of a pull request.
	AnyRef bool
	// Supply, if set, replaces FromGit as the way to get a commit that is missing.
	Supply func(ctx context.Context, to *Store, commit plumbing.Hash) error
}

// New places the store of r under parent.
func New(parent string, r *remote.Remote) *Store {
	sum := sha256.Sum256([]byte(r.String()))
	return &Store{Remote: r, Dir: filepath.Join(parent, hex.EncodeToString(sum[:10]))}
}

// ObjectsDir is the folder of a store's packs.
func (s *Store) ObjectsDir() string { return filepath.Join(s.Dir, "objects") }

// IsLocal reports whether the repository is read in place.
func (s *Store) IsLocal() bool { return s.Remote != nil && s.Remote.Path() != "" }

// List gives the refs that start with one of the prefixes, as they are now. It changes nothing.
func (s *Store) List(ctx context.Context, prefixes ...string) (remote.Refs, error) {
	if !s.IsLocal() {
		return s.Remote.List(ctx, prefixes...)
	}
	repo, err := openLocal(s.Remote.Path())
	if err != nil {
		return nil, err
	}
	return repo.list(ctx, prefixes)
}

// Read calls use on the objects that are here, and fetches none.
func (s *Store) Read(ctx context.Context, use func(*objects.DB) error) error {
	if !s.IsLocal() {
		return objects.Use(s.ObjectsDir(), use)
	}
	repo, err := openLocal(s.Remote.Path())
	if err != nil {
		return err
	}
	return repo.read(ctx, use)
}

// Holds reports whether a commit is here with its files.
func (s *Store) Holds(ctx context.Context, hash plumbing.Hash) (holds bool) {
	err := s.Read(ctx, func(db *objects.DB) error {
		commit, err := db.Commit(hash)
		holds = err == nil && db.Has(commit.TreeHash)
		return nil
	})
	return holds && err == nil
}

// ErrNoCommit says that a name or a hash leads to no commit.
var ErrNoCommit = errors.New("no such commit")

func (s *Store) noCommit(name any) error {
	return fmt.Errorf("%w in %s: %s", ErrNoCommit, s.Remote, name)
}

// With calls use on a commit, fetching it first if need be. If use finds the store
// damaged, it is called once more on a new one.
func (s *Store) With(ctx context.Context, hash plumbing.Hash, use func(*objects.DB, *object.Commit) error) error {
	attempt := func() error {
		return s.Read(ctx, func(db *objects.DB) error {
			if !db.Has(hash) {
				return s.noCommit(hash)
			}
			commit, err := db.Commit(hash)
			if err != nil {
				return err
			}
			if !s.IsLocal() && !db.Has(commit.TreeHash) { // it came from peers, as another's history
				return s.noCommit(hash)
			}
			return use(db, commit)
		})
	}
	err := attempt()
	if s.IsLocal() {
		return err
	}
	if errors.Is(err, ErrNoCommit) {
		err = s.add(ctx, hash)
		if err == nil {
			err = attempt()
		}
	}
	// A commit that was fetched and is not there means a store that claims what it lacks.
	damaged := errors.Is(err, objects.ErrUnreadable) || errors.Is(err, ErrNoCommit) && s.claims(hash)
	if !damaged {
		return err
	}
	if err := s.rebuild(func(fresh *Store) error { return fresh.add(ctx, hash) }); err != nil {
		return err
	}
	return attempt()
}

// Obtain makes sure that a commit is here.
func (s *Store) Obtain(ctx context.Context, hash plumbing.Hash) error {
	return s.With(ctx, hash, func(*objects.DB, *object.Commit) error { return nil })
}

func (s *Store) add(ctx context.Context, hash plumbing.Hash) error {
	objects.Sweep(s.ObjectsDir())
	if s.Supply != nil {
		return s.Supply(ctx, s, hash)
	}
	return s.FromGit(ctx, hash)
}

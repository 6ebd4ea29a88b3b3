// Package store keeps the objects of one git repository. A store is a cache: one
// that is damaged or has grown too many packs is replaced. A local repository is read in place.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"example.com/pullet/gitsync/internal/remote"
	"example.com/pullet/gitsync/internal/tree"
)

// Store is the objects of one remote. One goroutine uses it at a time.
type Store struct {
	Remote *remote.Remote
	Dir    string
}

// New places the store of r under parent.
func New(parent string, r *remote.Remote) *Store {
	sum := sha256.Sum256([]byte(r.String()))
	return &Store{Remote: r, Dir: filepath.Join(parent, hex.EncodeToString(sum[:10]))}
}

// List gives the repository's branches and tags as they are now. It changes nothing.
func (s *Store) List(ctx context.Context) (*remote.Refs, error) {
	if s.Remote.Path() == "" {
		return s.Remote.List(ctx)
	}
	refs := remote.NewRefs()
	return refs, s.open(s.Dir, func(repo *git.Repository) error {
		all, err := repo.References()
		if err != nil {
			return err
		}
		return all.ForEach(func(ref *plumbing.Reference) error {
			commit := ref.Hash()
			for ref.Name().IsTag() {
				tag, err := repo.TagObject(commit)
				if err != nil {
					break
				}
				commit = tag.Target
			}
			if ref.Type() == plumbing.HashReference {
				refs.Add(ref.Name().String(), ref.Hash(), commit)
			}
			return nil
		})
	})
}

// ErrNoCommit says that no branch or tag leads to what was asked for.
var ErrNoCommit = errors.New("no such commit")

// With calls use on a commit, fetching it first if need be. The revision is a full or
// short hash, or in a local repository anything that git would take. If use finds the
// store damaged, it is called once more on a new one.
func (s *Store) With(ctx context.Context, revision string, use func(*git.Repository, *object.Commit) error) error {
	attempt := func() error {
		return s.open(s.Dir, func(repo *git.Repository) error {
			hash, err := repo.ResolveRevision(plumbing.Revision(revision))
			if err != nil {
				return fmt.Errorf("%w in %s: %s", ErrNoCommit, s.Remote, revision)
			}
			commit, err := repo.CommitObject(*hash)
			if err != nil {
				return fmt.Errorf("%w: commit %s: %w", tree.ErrUnreadable, hash, err)
			}
			return use(repo, commit)
		})
	}
	err := attempt()
	if s.Remote.Path() != "" {
		return err
	}
	if errors.Is(err, ErrNoCommit) {
		if err := s.fetch(ctx, revision); err != nil {
			return err
		}
		err = attempt()
	}
	// An advertised commit that a fetch does not bring means a store that claims what it lacks.
	if errors.Is(err, tree.ErrUnreadable) || errors.Is(err, ErrNoCommit) && s.claims(revision) {
		if err := s.rebuild(ctx, revision); err != nil {
			return err
		}
		err = attempt()
	}
	return err
}

// open opens the repository afresh, since a handle misses packs written after it.
func (s *Store) open(dir string, use func(*git.Repository) error) (err error) {
	defer func() {
		if p := recover(); p != nil { // go-git trusts its index files
			err = fmt.Errorf("%w: %v", tree.ErrUnreadable, p)
		}
	}()
	if path := s.Remote.Path(); path != "" {
		repo, err := git.PlainOpenWithOptions(path, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
		if err != nil {
			return fmt.Errorf("git %s: %w", path, err)
		}
		if closer, ok := repo.Storer.(io.Closer); ok {
			defer closer.Close()
		}
		return use(repo)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	storage := filesystem.NewStorageWithOptions(osfs.New(dir), cache.NewObjectLRU(8*cache.MiByte),
		filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: 1 << 20})
	defer storage.Close()
	return use(&git.Repository{Storer: storage})
}

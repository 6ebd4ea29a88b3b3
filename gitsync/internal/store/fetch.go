package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/remote"
	"example.com/pullet/internal/sys/atomicfile"
)

const (
	maxHaves = 64
	tipsFile = "tips" // what was fetched from git so far, newest first, one hash a line
)

// rings lists where to look for a commit that has no name, cheapest first.
func (s *Store) rings() [][]string {
	rings := [][]string{{remote.Branches, remote.Tags}}
	if s.AnyRef {
		rings = append(rings, []string{"refs/", "HEAD"})
	}
	return rings
}

// FromGit fetches a commit from the server. It is no error if the server has none such.
func (s *Store) FromGit(ctx context.Context, hash plumbing.Hash) error {
	for _, prefixes := range s.rings() {
		if err := s.fetch(ctx, prefixes, hash); err != nil {
			return err
		}
		found := false
		err := s.Read(ctx, func(db *objects.DB) error {
			found = db.HasFrom(objects.FromGit, hash)
			return nil
		})
		if found || err != nil {
			return err
		}
	}
	return nil
}

// Mirror makes sure that the store holds these tips of branches.
func (s *Store) Mirror(ctx context.Context, tips []plumbing.Hash) error {
	complete := s.IsLocal()
	err := s.Read(ctx, func(db *objects.DB) error {
		complete = complete || !slices.ContainsFunc(tips, func(tip plumbing.Hash) bool { return !db.Has(tip) })
		return nil
	})
	if complete {
		return err
	}
	return s.fetchAll(ctx, []string{remote.Branches})
}

// fetchAll fetches every ref that starts with one of the prefixes, and mends any damage that it meets.
func (s *Store) fetchAll(ctx context.Context, prefixes []string) error {
	objects.Sweep(s.ObjectsDir())
	err := s.fetch(ctx, prefixes, plumbing.ZeroHash)
	if !errors.Is(err, objects.ErrUnreadable) {
		return err
	}
	return s.rebuild(func(fresh *Store) error { return fresh.fetch(ctx, prefixes, plumbing.ZeroHash) })
}

// fetch takes the one commit if a ref is at it. Servers hand out only what they advertise, so otherwise it takes all.
// A failure leaves the store as it was: a struggling server must not be asked for the whole history.
func (s *Store) fetch(ctx context.Context, prefixes []string, only plumbing.Hash) error {
	pack, err := objects.Receive(s.ObjectsDir(), objects.FromGit)
	if err != nil {
		return err
	}
	defer pack.Close()
	var wants, haves []plumbing.Hash
	err = s.Read(ctx, func(db *objects.DB) error {
		have := func(hash plumbing.Hash) bool { return db.HasFrom(objects.FromGit, hash) }
		haves = slices.DeleteFunc(s.tips(), func(hash plumbing.Hash) bool { return !have(hash) })
		return s.Remote.Fetch(ctx, prefixes, func(refs remote.Refs) remote.Pack {
			wants = slices.DeleteFunc(objectsOf(refs, only), have)
			return remote.Pack{Wants: wants, Haves: haves, To: pack}
		})
	})
	if err != nil || len(wants) == 0 {
		return err
	}
	if err := pack.Keep(); err != nil {
		return fmt.Errorf("git %s: %w", s.Remote, err)
	}
	// Half is kept for the older ones, so that a flood of tags does not push out the branch that is followed.
	if err := s.writeTips(slices.Concat(wants[:min(len(wants), maxHaves/2)], haves)); err != nil {
		return err
	}
	return objects.Tidy(s.ObjectsDir(), objects.FromGit)
}

// objectsOf lists what the refs are at, branches first.
func objectsOf(refs remote.Refs, only plumbing.Hash) []plumbing.Hash {
	var branches, others []plumbing.Hash
	seen := map[plumbing.Hash]bool{}
	for name, ref := range refs {
		switch {
		case ref.Commit == only:
			return []plumbing.Hash{ref.Object}
		case seen[ref.Object]:
		case strings.HasPrefix(name, remote.Branches):
			branches = append(branches, ref.Object)
		default:
			others = append(others, ref.Object)
		}
		seen[ref.Object] = true
	}
	return append(branches, others...)
}

// rebuild fills an empty store, and swaps it in only once that has worked.
func (s *Store) rebuild(fill func(*Store) error) error {
	fresh := *s
	fresh.Dir += ".new"
	if err := errors.Join(os.RemoveAll(fresh.Dir), os.MkdirAll(fresh.Dir, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(fresh.Dir)
	if err := fill(&fresh); err != nil {
		return err
	}
	if err := os.RemoveAll(s.Dir); err != nil {
		return err
	}
	return os.Rename(fresh.Dir, s.Dir)
}

// claims reports whether the store says that it once fetched a commit.
func (s *Store) claims(hash plumbing.Hash) bool { return slices.Contains(s.tips(), hash) }

func (s *Store) tips() []plumbing.Hash {
	data, _ := os.ReadFile(filepath.Join(s.Dir, tipsFile)) // without them a fetch is only bigger
	var tips []plumbing.Hash
	for word := range strings.FieldsSeq(string(data)) {
		if plumbing.IsHash(word) {
			tips = append(tips, plumbing.NewHash(word))
		}
	}
	return tips
}

func (s *Store) writeTips(tips []plumbing.Hash) error {
	var text []byte
	for _, tip := range tips[:min(len(tips), maxHaves)] {
		text = fmt.Appendln(text, tip)
	}
	atomicfile.Sweep(s.Dir)
	return atomicfile.Write(filepath.Join(s.Dir, tipsFile), text, 0o600)
}

package store

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"example.com/pullet/gitsync/internal/remote"
	"example.com/pullet/internal/sys/atomicfile"
)

const (
	maxPacks    = 64      // each fetch adds one, and go-git cannot repack a tree with a symlink
	maxPackSize = 4 << 30 // bytes
	maxHaves    = 64
	tipsFile    = "tips" // the commits fetched so far, newest first, one hash a line
)

// fetch adds to the store what is needed to read revision.
func (s *Store) fetch(ctx context.Context, revision string) error {
	packs, _ := filepath.Glob(filepath.Join(s.Dir, "objects/pack/*.pack"))
	if len(packs) == 0 || len(packs) >= maxPacks {
		return s.rebuild(ctx, revision)
	}
	leftovers, _ := filepath.Glob(filepath.Join(s.Dir, "objects/pack/tmp_pack_*"))
	for _, path := range leftovers {
		_ = os.Remove(path)
	}
	listed, err := s.fetchInto(ctx, s.Dir, revision)
	if err != nil && listed && ctx.Err() == nil {
		// The server is there, so the trouble may be our store or the negotiation.
		return s.rebuild(ctx, revision)
	}
	return err
}

// rebuild fetches into an empty store, and swaps it in only once that has worked.
func (s *Store) rebuild(ctx context.Context, revision string) error {
	fresh := s.Dir + ".new"
	if err := os.RemoveAll(fresh); err != nil {
		return err
	}
	defer os.RemoveAll(fresh)
	if _, err := s.fetchInto(ctx, fresh, revision); err != nil {
		return err
	}
	if err := os.RemoveAll(s.Dir); err != nil {
		return err
	}
	return os.Rename(fresh, s.Dir)
}

func (s *Store) fetchInto(ctx context.Context, dir, revision string) (listed bool, err error) {
	tips := readTips(dir)
	err = s.open(dir, func(repo *git.Repository) error {
		missing := func(h plumbing.Hash) bool { return repo.Storer.HasEncodedObject(h) != nil }
		return s.Remote.Fetch(ctx, func(refs *remote.Refs) remote.Pack {
			listed = true
			// Servers hand out only what they advertise, so any other commit takes every branch and tag.
			wants := refs.Tips
			if hash := plumbing.NewHash(revision); plumbing.IsHash(revision) && slices.Contains(wants, hash) {
				wants = []plumbing.Hash{hash}
			}
			wants = slices.DeleteFunc(slices.Clone(wants), func(h plumbing.Hash) bool { return !missing(h) })
			plumbing.HashesSort(wants)
			wants = slices.Compact(wants)
			pack := remote.Pack{Wants: wants, Haves: slices.DeleteFunc(slices.Clone(tips), missing)}
			tips = slices.Concat(wants, pack.Haves)
			pack.Receive = func(r io.Reader) error {
				limited := &io.LimitedReader{R: r, N: maxPackSize}
				err := packfile.UpdateObjectStorage(repo.Storer, limited)
				if limited.N == 0 {
					return fmt.Errorf("the repository is larger than %d GiB", maxPackSize>>30)
				}
				return err
			}
			return pack
		})
	})
	if err != nil {
		return listed, err
	}
	return listed, writeTips(dir, tips)
}

// claims reports whether the store says that it once fetched revision.
func (s *Store) claims(revision string) bool {
	return plumbing.IsHash(revision) && slices.Contains(readTips(s.Dir), plumbing.NewHash(revision))
}

func readTips(dir string) []plumbing.Hash {
	data, _ := os.ReadFile(filepath.Join(dir, tipsFile)) // without them a fetch is only bigger
	var tips []plumbing.Hash
	for word := range strings.FieldsSeq(string(data)) {
		if plumbing.IsHash(word) {
			tips = append(tips, plumbing.NewHash(word))
		}
	}
	return tips
}

func writeTips(dir string, tips []plumbing.Hash) error {
	var text []byte
	for _, tip := range tips[:min(len(tips), maxHaves)] {
		text = fmt.Appendln(text, tip)
	}
	atomicfile.Sweep(dir)
	return atomicfile.Write(filepath.Join(dir, tipsFile), text, 0o600)
}

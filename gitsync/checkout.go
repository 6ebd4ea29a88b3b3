package gitsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/store"
	"example.com/pullet/gitsync/internal/tree"
)

// deployment is the building of one snapshot.
type deployment struct {
	*Source
	branch   string
	origin   string  // the folder of the Puppetfile
	content  string  // where the modules go
	previous *record // of the same environment, or nil
	locked   Lock    // the modules to take, or nil for whatever they are now
	advice   *advice

	locks sync.Map // a *sync.Mutex per store and per cached module
}

func (d *deployment) lock(name string) (unlock func()) {
	mu, _ := d.locks.LoadOrStore(name, &sync.Mutex{})
	mu.(*sync.Mutex).Lock()
	return mu.(*sync.Mutex).Unlock
}

func (d *deployment) with(ctx context.Context, from *store.Store, commit plumbing.Hash, use func(*objects.DB, *object.Commit) error) error {
	defer d.lock(from.Dir)()
	return from.With(ctx, commit, use)
}

// checkout writes a commit, with its submodules, into the new folder dir. It shares
// the unchanged files of an earlier checkout, which may be nil.
func (d *deployment) checkout(ctx context.Context, address, commit, dir string, earlier *record) (record, error) {
	return (&checkout{deployment: d, earlier: earlier}).write(ctx, address, commit, dir)
}

func (c *checkout) write(ctx context.Context, address, commit, dir string) (record, error) {
	open := tree.NewWriter
	if c.spare != nil {
		open = tree.Reopen
	}
	w, err := open(dir)
	if err != nil {
		return record{}, err
	}
	defer w.Close()
	c.writer = w
	// What is shared or left in place is not measured, so the counts only ever overstate. At a limit, all is written anew.
	if c.earlier != nil {
		c.filledBefore, w.Bytes = c.earlier.Submodules, c.earlier.Bytes
	}
	if c.spare != nil {
		w.Entries, w.Bytes = c.spare.Entries, max(w.Bytes, c.spare.Bytes)
	}
	isEstimate := w.Bytes > 0 || w.Entries > 0
	err = c.top(ctx, address, plumbing.NewHash(commit))
	if isEstimate && (errors.Is(err, tree.ErrTooLarge) || errors.Is(err, tree.ErrTooMany)) {
		if err := os.RemoveAll(dir); err != nil {
			return record{}, err
		}
		return c.checkout(ctx, address, commit, dir, &record{Submodules: c.filledBefore})
	}
	c.record.Warnings, c.record.Altered, c.record.Entries, c.record.Bytes = w.Warnings, w.Altered, w.Entries, w.Bytes
	return c.record, err
}

// baseOf gives the files of an earlier checkout, to be shared if they are as they were written.
func baseOf(earlier *record) *tree.Base {
	if earlier == nil || earlier.Tree == "" {
		return nil
	}
	base := &tree.Base{Dir: filepath.Join(earlier.dir, contentDir), Tree: plumbing.NewHash(earlier.Tree), Altered: map[string]bool{}}
	for _, path := range earlier.Altered {
		base.Altered[path] = true
	}
	base.Intact = sync.OnceValue(func() bool {
		_, err := intact(earlier.dir)
		return err == nil
	})
	return base
}

// checkout is the writing of one commit and its submodules.
type checkout struct {
	*deployment
	earlier      *record // or nil
	spare        *record // of what the folder holds already, or nil
	writer       *tree.Writer
	record       record
	filledBefore []string // the submodules that the earlier checkout had
}

func (c *checkout) top(ctx context.Context, address string, hash plumbing.Hash) error {
	from := c.control
	if address != c.options.Repo {
		var err error
		from, err = c.moduleStore(address)
		if err != nil {
			return err
		}
	}
	var submodules []tree.Submodule
	err := c.with(ctx, from, hash, func(db *objects.DB, commit *object.Commit) (err error) {
		c.record.Time, c.record.Tree = commit.Committer.When, commit.TreeHash.String()
		submodules, err = c.export(ctx, db, commit, ".", baseOf(c.earlier))
		return err
	})
	if err != nil {
		return err
	}
	return c.submodules(ctx, address, ".", submodules, 1)
}

func (c *checkout) export(ctx context.Context, db *objects.DB, commit *object.Commit, at string, base *tree.Base) ([]tree.Submodule, error) {
	if spare := c.spare; spare != nil {
		c.spare = nil // it is good for the top, and for one try
		return c.writer.Export(ctx, db, commit.TreeHash, at, base, &tree.Spare{Tree: plumbing.NewHash(spare.Tree), Altered: spare.Altered})
	}
	if err := c.writer.Empty(at); err != nil { // a damaged store makes this a second try
		return nil, fmt.Errorf("start again: %w", err)
	}
	return c.writer.Export(ctx, db, commit.TreeHash, at, base, nil)
}

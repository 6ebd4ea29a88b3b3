package gitsync

import (
	"context"
	"fmt"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/puppetfile"
)

// Checkout writes a commit, with its submodules but without its Puppetfile's modules, into the new folder dir.
func (s *Source) Checkout(ctx context.Context, commit, dir string) error {
	hash, err := s.hashOf(ctx, commit)
	if err != nil {
		return err
	}
	r, err := (&deployment{Source: s}).checkout(ctx, s.options.Repo, hash.String(), dir, nil)
	if len(r.Absent) > 0 { // a comparison with the work tree may then show what is no change
		s.logRecord(r)
	}
	return err
}

// MergeBase gives the commit at which the histories of two others part.
func (s *Source) MergeBase(ctx context.Context, one, other string) (hash string, err error) {
	err = s.withCommit(ctx, one, func(db *objects.DB, first *object.Commit) error {
		base, err := db.MergeBase(first.Hash, plumbing.NewHash(other))
		if err != nil {
			return err
		}
		if base == nil {
			return fmt.Errorf("%.8s and %.8s have no commit in common; is the clone shallow?", one, other)
		}
		hash = base.Hash.String()
		return nil
	})
	return hash, err
}

// IsSparse reports whether the repo is a work tree on this machine that leaves out some of its files.
func (s *Source) IsSparse() bool { return s.control.IsSparse() }

// ConvertsLineEnds reports whether the repo is a work tree on this machine whose settings give its text files CRLF.
func (s *Source) ConvertsLineEnds(ctx context.Context) bool { return s.control.ConvertsLineEnds(ctx) }

// ModuleDirs lists the folders, relative to dir, that its Puppetfile fills.
func ModuleDirs(ctx context.Context, dir string) ([]string, error) {
	file, err := readPuppetfile(ctx, dir, usualBranch)
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, m := range file.Modules {
		if m.Kind != puppetfile.Local {
			dirs = append(dirs, m.Dir)
		}
	}
	return dirs, nil
}

// ServerTime gives the time by the clock of the repo's server, or zero unless that speaks HTTP.
func (s *Source) ServerTime(ctx context.Context) (time.Time, error) {
	return s.control.Remote.Date(ctx)
}

package gitsync

import (
	"context"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/objects"
)

// Description is what a commit says of itself.
type Description struct {
	Tree    string // the hash of its files
	Subject string
	Author  string
}

// Describe reads a commit of the control repo.
func (s *Source) Describe(ctx context.Context, commit string) (d Description, err error) {
	err = s.withCommit(ctx, commit, func(_ *objects.DB, c *object.Commit) error {
		subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
		d = Description{Tree: c.TreeHash.String(), Subject: strings.TrimSpace(subject), Author: c.Author.Name}
		return nil
	})
	return d, err
}

// InHistory reports whether commit is tip, or comes before it.
func (s *Source) InHistory(ctx context.Context, commit, tip string) (found bool, err error) {
	err = s.withCommit(ctx, tip, func(db *objects.DB, head *object.Commit) (err error) {
		found, err = db.InHistory(plumbing.NewHash(commit), head.Hash)
		return err
	})
	return found, err
}

// Following names the snapshot's modules that follow a branch.
func (s *Snapshot) Following() (names []string) {
	for _, p := range s.record.Modules {
		if p.Follows != nil {
			names = append(names, p.Name)
		}
	}
	return names
}

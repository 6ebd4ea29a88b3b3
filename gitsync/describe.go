package gitsync

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/tree"
)

// Description is what a commit says of itself.
type Description struct {
	Tree    string // the hash of its files
	Subject string
	Author  string
}

// Describe reads a commit of the control repo.
func (s *Source) Describe(ctx context.Context, commit string) (d Description, err error) {
	err = s.control.With(ctx, commit, func(_ *git.Repository, c *object.Commit) error {
		subject, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
		d = Description{Tree: c.TreeHash.String(), Subject: strings.TrimSpace(subject), Author: c.Author.Name}
		return nil
	})
	return d, err
}

// InHistory reports whether commit is tip, or comes before it.
func (s *Source) InHistory(ctx context.Context, commit, tip string) (found bool, err error) {
	err = s.control.With(ctx, tip, func(repo *git.Repository, head *object.Commit) error {
		earlier, err := repo.CommitObject(plumbing.NewHash(commit))
		if err != nil { // a tip comes with all of its history
			return nil
		}
		if found, err = earlier.IsAncestor(head); err != nil {
			return fmt.Errorf("%w: %w", tree.ErrUnreadable, err)
		}
		return nil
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

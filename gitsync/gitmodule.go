package gitsync

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/puppetfile"
	"example.com/pullet/gitsync/internal/remote"
	"example.com/pullet/gitsync/internal/store"
)

func (d *deployment) gitModule(ctx context.Context, m *puppetfile.Module) (pin, record, error) {
	// A relative path must not depend on the folder that a daemon or a command was started in.
	if before, _, _ := strings.Cut(m.Source, "/"); before != "" && !strings.Contains(before, ":") {
		m.Source = relativeTo(d.options.Repo, "./"+m.Source)
	}
	from, err := d.store(m.Source)
	if err != nil {
		return pin{}, record{}, err
	}
	p, err := d.resolve(ctx, from, m)
	if err == nil {
		p.Commit, err = d.lockedCommit(ctx, from, m, p)
	}
	if err != nil {
		return p, record{}, err
	}
	p.Source, p.Store, p.Key = m.Source, filepath.Base(from.Dir), cacheKey("git", p.Commit)
	r, err := d.cached(p.Key, func(dir string) (record, error) { return d.checkout(ctx, m.Source, p.Commit, dir) })
	return p, r, err
}

// lockedCommit gives the commit that the lock has for a module which is now at tip.
func (d *deployment) lockedCommit(ctx context.Context, from *store.Store, m *puppetfile.Module, tip pin) (string, error) {
	locked := d.locked[m.Name]
	if locked == "" || locked == tip.Commit || plumbing.IsHash(tip.Version) {
		return tip.Commit, nil
	}
	if !plumbing.IsHash(locked) {
		return "", fmt.Errorf("the release has %q for it, which is not a commit", locked)
	}
	err := d.with(ctx, from, tip.Commit, func(repo *git.Repository, newest *object.Commit) error {
		inHistory := false
		if commit, err := repo.CommitObject(plumbing.NewHash(locked)); err == nil {
			inHistory, _ = commit.IsAncestor(newest)
		}
		if !inHistory {
			return fmt.Errorf("the release has commit %.12s, which is not in the history of '%s'", locked, tip.Version)
		}
		return nil
	})
	return locked, err
}

// resolve takes the first of the module's ref, its default branch and the host's default ref that exists.
func (d *deployment) resolve(ctx context.Context, from *store.Store, m *puppetfile.Module) (pin, error) {
	wanted := m.Version
	if wanted == puppetfile.ControlBranch {
		wanted = d.branch
	}
	names := slices.DeleteFunc([]string{wanted, m.Fallback}, func(name string) bool { return name == "" })
	if len(names) == 0 && d.options.Git.DefaultRef == "" {
		return pin{}, errors.New("it names no ref: give it one, or set git.default_ref")
	} else if len(names) == 0 {
		names = []string{d.options.Git.DefaultRef}
	}
	// As in r10k, a tag or commit that is already here is not asked about again.
	if old := d.installed(m); old.Source == m.Source && old.Version == names[0] && old.Follows == nil && old.Commit != "" {
		return old, nil
	}
	if plumbing.IsHash(names[0]) && len(names) == 1 {
		return pin{Version: names[0], Commit: strings.ToLower(names[0])}, nil
	}
	refs, err := from.List(ctx)
	if err != nil {
		return pin{}, err
	}
	for i, name := range names {
		p := pin{Version: name}
		commit, branch := lookup(refs, name)
		if branch || i > 0 {
			p.Follows = names[:i+1]
		}
		if commit == "" && len(name) >= 4 && strings.Trim(strings.ToLower(name), "0123456789abcdef") == "" {
			err := d.with(ctx, from, name, func(_ *git.Repository, c *object.Commit) error { commit = c.Hash.String(); return nil })
			if err != nil && !errors.Is(err, store.ErrNoCommit) {
				return p, err
			}
		}
		if p.Commit = commit; commit != "" {
			return p, nil
		}
	}
	return pin{}, fmt.Errorf("%s has no branch, tag or commit '%s'", from.Remote, strings.Join(names, "' or '"))
}

// lookup finds a ref by name. As in git, a tag beats a branch.
func lookup(refs *remote.Refs, name string) (commit string, branch bool) {
	if hash, ok := refs.Tags[strings.TrimPrefix(name, "refs/tags/")]; ok {
		return hash.String(), false
	}
	if hash, ok := refs.Branches[strings.TrimPrefix(name, "refs/heads/")]; ok {
		return hash.String(), true
	}
	return "", false
}

// Moved reports whether a module of the snapshot follows a branch that has since moved, appeared or gone.
func (s *Source) Moved(ctx context.Context, id string) (bool, error) {
	r, err := readRecord(s.path(snapshotsDir, filepath.Base(id)))
	if err != nil {
		return false, err
	}
	listed := map[string]*remote.Refs{}
	for _, p := range r.Modules {
		if p.Follows == nil {
			continue
		}
		if listed[p.Source] == nil {
			from, err := s.store(p.Source)
			if err == nil {
				listed[p.Source], err = from.List(ctx)
			}
			if err != nil {
				return false, fmt.Errorf("module %s: %w", p.Name, err)
			}
		}
		now := ""
		for _, name := range p.Follows {
			if now, _ = lookup(listed[p.Source], name); now != "" {
				break
			}
		}
		if now != p.Commit && (now != "" || !strings.HasPrefix(p.Commit, p.Version)) {
			return true, nil
		}
	}
	return false, nil
}

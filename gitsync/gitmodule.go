package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/puppetfile"
	"example.com/pullet/gitsync/internal/remote"
	"example.com/pullet/gitsync/internal/store"
)

func (d *deployment) gitModule(ctx context.Context, m *puppetfile.Module) (pin, record, error) {
	// A relative path must not depend on the folder that a daemon or a command was started in.
	address := m.Source
	if before, _, _ := strings.Cut(address, "/"); before != "" && !strings.Contains(before, ":") {
		address = relativeTo(d.options.Repo, "./"+address)
	}
	from, err := d.moduleStore(address)
	if err != nil {
		return pin{}, record{}, err
	}
	p, err := d.chooseCommit(ctx, from, m, address)
	if err != nil {
		return p, record{}, err
	}
	p.Source, p.Store, p.Key = address, filepath.Base(from.Dir), d.checkoutKey(p.Commit)
	r, err := d.cached(ctx, p.Key, func(dir string) (record, error) {
		earlier, _ := readRecord(d.path(modulesDir, d.installed(m).Key)) // without one, every file is written
		return d.checkout(ctx, address, p.Commit, dir, &earlier)
	})
	return p, r, err
}

func (d *deployment) checkoutKey(commit string) string {
	return cacheKey("checkout", commit, fmt.Sprint(d.options.Git.SkipSubmodules))
}

// chooseCommit asks no more than it must: what is installed, then a relay, and only then git.
func (d *deployment) chooseCommit(ctx context.Context, from *store.Store, m *puppetfile.Module, address string) (pin, error) {
	names, err := d.refNames(m)
	if err != nil {
		return pin{}, err
	}
	// As in r10k, a tag or commit that is already here is not asked about again.
	old := d.installed(m)
	settled := old.Source == address && old.Version == names[0].String() && old.Follows == nil && old.Commit != ""
	if locked := d.locked[m.Name]; settled && (locked == "" || locked == old.Commit) {
		return old, nil
	}
	advised, found, adviceErr := d.advice.find(m.Name, lineOf(m))
	isHash := plumbing.IsHash(names[0].String())
	switch {
	case isHash && (found || adviceErr != nil): // no relay can change what this means
		return pin{Version: names[0].String(), Commit: strings.ToLower(names[0].String())}, nil
	case adviceErr != nil:
		return pin{}, adviceErr
	case found && plumbing.IsHash(advised.Commit):
		return pinOf(advised), nil
	}
	defer d.lock(from.Dir)()
	if d.advice != nil {
		from.Supply = nil // the line is this host's own, so no peer can be counted on to have it
	}
	p, err := d.resolve(ctx, from, names)
	if err == nil {
		p, err = d.holdToLock(ctx, from, m, p)
	}
	if err == nil && d.advice != nil {
		err = from.Obtain(ctx, plumbing.NewHash(p.Commit))
	}
	return p, err
}

// refNames lists the refs to try, in r10k's order.
func (d *deployment) refNames(m *puppetfile.Module) ([]store.Name, error) {
	wanted := m.Version
	if wanted == puppetfile.ControlBranch {
		wanted = d.branch
	}
	texts := []string{wanted, m.Override, cmp.Or(m.Fallback, d.options.Git.DefaultRef)}
	for i, text := range texts {
		if regexp.MustCompile(`\A:\w+\z`).MatchString(text) { // a Symbol, which r10k takes as its name
			texts[i] = text[1:]
		}
	}
	texts = slices.Compact(slices.DeleteFunc(texts, func(text string) bool { return text == "" }))
	if len(texts) == 0 && m.Selector != "" {
		return nil, fmt.Errorf("its %s is empty, or is ':control_branch' in quotes, which names no ref", m.Selector)
	}
	if len(texts) == 0 {
		return nil, errors.New("it names no ref: give it one, or set git.default_ref")
	}
	return parseNames(texts)
}

func parseNames(texts []string) ([]store.Name, error) {
	names := make([]store.Name, len(texts))
	for i, text := range texts {
		var err error
		names[i], err = store.ParseName(text)
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

func refsOf(names []store.Name) (prefixes []string) {
	for _, name := range names {
		prefixes = append(prefixes, name.Refs()...)
	}
	return prefixes
}

// resolve takes the first of the names that exists.
func (s *Source) resolve(ctx context.Context, from *store.Store, names []store.Name) (pin, error) {
	var refs remote.Refs
	var tried []string
	for i, name := range names {
		var err error
		if refs == nil && !name.IsHash() {
			refs, err = s.list(ctx, from, refsOf(names))
			if err != nil {
				return pin{}, err
			}
		}
		tried = append(tried, name.String())
		commit, err := from.Resolve(ctx, name, refs)
		if errors.Is(err, store.ErrNoCommit) {
			continue
		}
		if err != nil {
			return pin{}, err
		}
		p := pin{Version: name.String(), Commit: commit.String()}
		ref := name.Find(refs)
		canMove := ref != "" && !strings.HasPrefix(ref, remote.Tags)
		if canMove || i > 0 {
			p.Follows = tried
		}
		if ref != "" && refs[ref].Commit != commit {
			p.Tip = refs[ref].Commit.String()
		}
		return p, nil
	}
	return pin{}, fmt.Errorf("%s has no branch, tag or commit '%s'", from.Remote, strings.Join(tried, "' or '"))
}

// holdToLock takes a module from where its ref is now back to the commit that the lock has.
func (d *deployment) holdToLock(ctx context.Context, from *store.Store, m *puppetfile.Module, now pin) (pin, error) {
	locked := d.locked[m.Name]
	pinnedByHash := now.Follows == nil && strings.HasPrefix(now.Commit, strings.ToLower(now.Version))
	if locked == "" || locked == now.Commit || pinnedByHash {
		return now, nil
	}
	if !plumbing.IsHash(locked) {
		return now, fmt.Errorf("the release has %q for it, which is not a commit", locked)
	}
	err := from.With(ctx, plumbing.NewHash(now.Commit), func(db *objects.DB, tip *object.Commit) error {
		inHistory, err := db.InHistory(plumbing.NewHash(locked), tip.Hash)
		if err == nil && !inHistory {
			err = fmt.Errorf("the release has commit %.12s, which is not in the history of '%s'", locked, now.Version)
		}
		return err
	})
	// So that this choice is never taken for the settled meaning of a tag.
	if now.Follows == nil {
		now.Follows = []string{now.Version}
	}
	now.Commit, now.Tip = locked, ""
	return now, err
}

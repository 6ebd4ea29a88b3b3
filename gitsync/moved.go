package gitsync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/pullet/gitsync/internal/remote"
	"example.com/pullet/gitsync/internal/store"
)

// Moved reports whether a module of the snapshot follows a branch that has since moved, appeared or gone.
func (s *Source) Moved(ctx context.Context, id string) (bool, error) {
	r, err := readRecord(s.path(snapshotsDir, filepath.Base(id)))
	if err != nil {
		return false, err
	}
	following := slices.DeleteFunc(r.Modules, func(p pin) bool { return p.Follows == nil })
	if len(following) == 0 {
		return false, nil
	}
	advice := s.adviceOn(ctx, r.Revision, nil)
	var unadvised []pin
	for _, p := range following {
		now, found, err := advice.find(p.Name, p.Line)
		switch {
		case err != nil:
			return false, err
		case advice != nil && p.Line == "": // built by a release that knew no relays, so only git could say
			return true, nil
		case !found:
			unadvised = append(unadvised, p)
		case now.Commit != p.Commit:
			return true, nil
		}
	}
	return s.movedInGit(ctx, unadvised)
}

// list asks a repository for some refs. A relay asks once in each look, however many environments share the module.
func (s *Source) list(ctx context.Context, from *store.Store, prefixes []string) (remote.Refs, error) {
	ask := func() (remote.Refs, error) { return from.List(ctx, prefixes...) }
	if !s.isRelay() {
		return ask()
	}
	once, _ := s.listings.LoadOrStore(fmt.Sprint(from.Dir, prefixes), sync.OnceValues(ask))
	return once.(func() (remote.Refs, error))()
}

// movedInGit lists each repository once, side by side.
func (s *Source) movedInGit(ctx context.Context, following []pin) (bool, error) {
	bySource := map[string][]pin{}
	for _, p := range following {
		bySource[p.Source] = append(bySource[p.Source], p)
	}
	sources := slices.Sorted(maps.Keys(bySource))
	moved, failures := make([]bool, len(sources)), make([]error, len(sources))
	var group errgroup.Group
	group.SetLimit(sideBySide)
	for i, source := range sources {
		group.Go(func() error {
			pins := bySource[source]
			var err error
			moved[i], err = s.movedIn(ctx, source, pins)
			if err != nil {
				failures[i] = fmt.Errorf("module %s: %w", pins[0].Name, err)
			}
			return nil
		})
	}
	_ = group.Wait() // failures are kept in order, so that the same one is reported each time
	if err := cmp.Or(failures...); err != nil {
		return false, err
	}
	return slices.Contains(moved, true), nil
}

func (s *Source) movedIn(ctx context.Context, source string, pins []pin) (bool, error) {
	from, err := s.moduleStore(source)
	if err != nil {
		return false, err
	}
	names := make([][]store.Name, len(pins))
	for i, p := range pins {
		names[i], err = parseNames(p.Follows)
		if err != nil {
			return false, err
		}
	}
	refs, err := s.list(ctx, from, refsOf(slices.Concat(names...)))
	if err != nil {
		return false, err
	}
	for i, p := range pins {
		if p.movedIn(refs, names[i]) {
			return true, nil
		}
	}
	return false, nil
}

func (p pin) movedIn(refs remote.Refs, names []store.Name) bool {
	for _, name := range names {
		if ref := name.Find(refs); ref != "" {
			return refs[ref].Commit.String() != cmp.Or(p.Tip, p.Commit)
		}
	}
	fellBackOnAHash := names[len(names)-1].Digits() != ""
	return !fellBackOnAHash
}

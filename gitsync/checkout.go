package gitsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5"
	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing/object"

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

	locks sync.Map // a *sync.Mutex per store and per cached module
}

func (d *deployment) lock(name string) (unlock func()) {
	mu, _ := d.locks.LoadOrStore(name, &sync.Mutex{})
	mu.(*sync.Mutex).Lock()
	return mu.(*sync.Mutex).Unlock
}

func (d *deployment) with(ctx context.Context, from *store.Store, revision string, use func(*git.Repository, *object.Commit) error) error {
	defer d.lock(from.Dir)()
	return from.With(ctx, revision, use)
}

// checkout writes a commit, with its submodules, into the new folder dir.
func (d *deployment) checkout(ctx context.Context, address, commit, dir string) (record, error) {
	w, err := tree.NewWriter(dir)
	if err != nil {
		return record{}, err
	}
	defer w.Close()
	var r record
	err = d.export(ctx, w, &r, address, commit, ".", 0)
	r.Warnings = w.Warnings
	return r, err
}

func (d *deployment) export(ctx context.Context, w *tree.Writer, r *record, address, hash, at string, depth int) error {
	const deepest = 8
	if depth > deepest {
		return fmt.Errorf("submodules nest more than %d deep", deepest)
	}
	from, err := d.store(address)
	if err != nil {
		return err
	}
	var submodules []tree.Submodule
	err = d.with(ctx, from, hash, func(repo *git.Repository, commit *object.Commit) error {
		if depth == 0 {
			r.Time = commit.Committer.When
		} else {
			r.Stores = append(r.Stores, filepath.Base(from.Dir))
		}
		if err := w.Empty(at); err != nil { // a damaged store makes this a second try
			return err
		}
		submodules, err = w.Export(ctx, repo.Storer, commit.TreeHash, at)
		return err
	})
	if err != nil || len(submodules) == 0 {
		return err
	}
	urls, err := submoduleURLs(w, at)
	if err != nil {
		return err
	}
	for _, sub := range submodules {
		url, ok := urls[sub.Path]
		if !ok {
			return fmt.Errorf("submodule %s is not in .gitmodules", sub.Path)
		}
		if err := d.export(ctx, w, r, relativeTo(address, url), sub.Commit, sub.Path, depth+1); err != nil {
			return fmt.Errorf("submodule %s: %w", sub.Path, err)
		}
	}
	return nil
}

func submoduleURLs(w *tree.Writer, at string) (map[string]string, error) {
	data, err := w.ReadFile(path.Join(at, ".gitmodules"))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	modules := gitconfig.NewModules()
	if err == nil {
		err = modules.Unmarshal(data)
	}
	if err != nil {
		return nil, fmt.Errorf("read .gitmodules: %w", err)
	}
	urls := map[string]string{}
	for _, m := range modules.Submodules {
		urls[path.Join(at, m.Path)] = m.URL
	}
	return urls, nil
}

// relativeTo resolves a submodule's "../other.git" against its parent's address, as git does.
func relativeTo(parent, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	base := strings.TrimRight(parent, "/") + "/"
	for {
		if rest, ok := strings.CutPrefix(url, "./"); ok {
			url = rest
		} else if rest, ok := strings.CutPrefix(url, "../"); ok && base != "" {
			base, url = base[:strings.LastIndexAny(base[:len(base)-1], "/:")+1], rest
		} else {
			return base + url
		}
	}
}

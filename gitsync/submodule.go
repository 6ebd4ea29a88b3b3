package gitsync

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"
	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/object"

	"example.com/pullet/gitsync/internal/objects"
	"example.com/pullet/gitsync/internal/store"
	"example.com/pullet/gitsync/internal/tree"
)

// absentee is a submodule that could not be fetched.
type absentee struct {
	Source string `json:"source"`
	Commit string `json:"commit"`
}

// submodules fills those of the repository that was written at a folder.
func (c *checkout) submodules(ctx context.Context, parent, at string, submodules []tree.Submodule, depth int) error {
	const deepest = 8
	if len(submodules) == 0 || c.options.Git.SkipSubmodules {
		return nil
	}
	if depth > deepest {
		return fmt.Errorf("submodules nest more than %d deep", deepest)
	}
	urls, unwanted := readGitmodules(c.writer, at)
	for _, sub := range submodules {
		if unwanted[sub.Path] {
			continue
		}
		address := cmp.Or(c.checkedOut(ctx, parent, at, sub), relativeTo(parent, urls[sub.Path]))
		if err := c.submodule(ctx, address, sub, depth); err != nil {
			return fmt.Errorf("submodule %s: %w", sub.Path, err)
		}
	}
	return nil
}

// checkedOut gives the folder of a submodule in its parent's work tree on this machine, if that has the commit, or else "".
func (c *checkout) checkedOut(ctx context.Context, parent, at string, sub tree.Submodule) string {
	if !filepath.IsAbs(parent) {
		return ""
	}
	dir := filepath.Join(parent, strings.TrimPrefix(sub.Path, at+"/"))
	from, err := c.moduleStore(dir)
	if err != nil || !from.Holds(ctx, sub.Commit) {
		return ""
	}
	return dir
}

func (c *checkout) submodule(ctx context.Context, address string, sub tree.Submodule, depth int) error {
	from, err := c.fetchSubmodule(ctx, address, sub.Commit)
	if err != nil {
		return c.leaveEmpty(ctx, address, sub, err)
	}
	c.record.Stores = append(c.record.Stores, filepath.Base(from.Dir))
	c.record.Submodules = append(c.record.Submodules, sub.Path)
	var inner []tree.Submodule
	err = c.with(ctx, from, sub.Commit, func(db *objects.DB, commit *object.Commit) (err error) {
		inner, err = c.export(ctx, db, commit, sub.Path, nil)
		return err
	})
	if err != nil {
		return err
	}
	return c.submodules(ctx, address, sub.Path, inner, depth+1)
}

func (d *deployment) fetchSubmodule(ctx context.Context, address string, commit plumbing.Hash) (*store.Store, error) {
	if address == "" {
		return nil, errors.New("it is not in .gitmodules")
	}
	from, err := d.moduleStore(address)
	if err != nil {
		return nil, err
	}
	defer d.lock(from.Dir)()
	return from, from.Obtain(ctx, commit)
}

// leaveEmpty goes on without a submodule. r10k fetches none, so repos hold dead ones for years.
// But one that this host had is in use, and its loss must not look like a change to the code.
func (c *checkout) leaveEmpty(ctx context.Context, address string, sub tree.Submodule, cause error) error {
	faultIsHere := ctx.Err() != nil || errors.Is(cause, syscall.ENOSPC)
	if faultIsHere || slices.Contains(c.filledBefore, sub.Path) {
		return cause
	}
	if strings.HasPrefix(sub.Path, "spec/") { // fixtures, which no catalog uses
		return nil
	}
	c.writer.Warn("submodule %s is left empty, as r10k leaves it: %v", sub.Path, cause)
	if address != "" {
		c.record.Absent = append(c.record.Absent, absentee{address, sub.Commit.String()})
	}
	return nil
}

// anyIsBack tries again the submodules that a checkout lacks, since their server may only have been down.
func (d *deployment) anyIsBack(ctx context.Context, absent []absentee) bool {
	return slices.ContainsFunc(absent, func(a absentee) bool {
		_, err := d.fetchSubmodule(ctx, a.Source, plumbing.NewHash(a.Commit))
		return err == nil
	})
}

// readGitmodules gives, by each submodule's path, its address and whether git leaves it empty. A file that is missing or broken names none.
func readGitmodules(w *tree.Writer, at string) (urls map[string]string, unwanted map[string]bool) {
	data, _ := w.ReadFile(path.Join(at, ".gitmodules"))
	settings := gitconfig.New()
	_ = gitconfig.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))).Decode(settings)
	urls, unwanted = map[string]string{}, map[string]bool{}
	for _, section := range settings.Section("submodule").Subsections {
		place := path.Join(at, section.Option("path"))
		urls[place], unwanted[place] = section.Option("url"), section.Option("update") == "none"
	}
	return urls, unwanted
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

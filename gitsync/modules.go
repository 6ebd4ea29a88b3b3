package gitsync

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/pullet/gitsync/internal/puppetfile"
	"example.com/pullet/gitsync/internal/tree"
	"example.com/pullet/internal/diag"
)

const (
	sideBySide   = 6
	localVersion = "0.0.0 (local)" // as r10k reports it
)

// pin is what one line of a Puppetfile came to.
type pin struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Source  string `json:"source,omitempty"` // as written, credentials included, like the Puppetfile beside it
	Commit  string `json:"commit,omitempty"`
	// Follows lists the refs that were tried, in order, if a change of branches can change the outcome.
	Follows []string `json:"follows,omitempty"`
	Tip     string   `json:"tip,omitempty"` // where the ref was, if the commit lies some steps behind it
	Key     string   `json:"key,omitempty"` // its folder among the cached modules
	Store   string   `json:"store,omitempty"`
	Line    string   `json:"line,omitempty"` // see lineOf
	Archive string   `json:"archive,omitempty"`
	Size    int64    `json:"size,omitempty"` // of the archive
}

// modules fetches side by side, then places in order, so that a module may lie inside an earlier one.
func (d *deployment) modules(ctx context.Context, modules []*puppetfile.Module, r *record) error {
	r.Modules = make([]pin, len(modules))
	records := make([]record, len(modules))
	failures := make([]error, len(modules))
	var group errgroup.Group
	group.SetLimit(sideBySide)
	var mu sync.Mutex
	done := 0
	for i, m := range modules {
		group.Go(func() error {
			r.Modules[i], records[i], failures[i] = d.module(ctx, m)
			r.Modules[i].Name, r.Modules[i].Line = m.Name, lineOf(m)
			mu.Lock()
			defer mu.Unlock()
			done++
			if d.options.Progress != nil {
				d.options.Progress(done, len(modules), m.Name)
			}
			return nil
		})
	}
	_ = group.Wait() // failures are kept by line, so that the same one is reported each time
	for i, m := range modules {
		err := failures[i]
		if err == nil && m.Kind != puppetfile.Local {
			err = d.place(m, r.Modules[i].Key, r)
		}
		if err != nil {
			return diag.Errorf(m.At, "module %s: %w", m.Name, err)
		}
		r.Stores = append(r.Stores, records[i].Stores...)
		r.Absent = append(r.Absent, records[i].Absent...)
		for _, warning := range records[i].Warnings {
			r.Warnings = append(r.Warnings, fmt.Sprintf("module %s: %s", m.Name, warning))
		}
	}
	return nil
}

func (d *deployment) module(ctx context.Context, m *puppetfile.Module) (pin, record, error) {
	switch m.Kind {
	case puppetfile.Git:
		return d.gitModule(ctx, m)
	case puppetfile.Forge:
		return d.forgeModule(ctx, m)
	case puppetfile.Tarball:
		return d.tarballModule(ctx, m)
	}
	return pin{Version: localVersion}, record{}, nil
}

// installed finds what the module came to in the environment's previous snapshot.
func (d *deployment) installed(m *puppetfile.Module) pin {
	if d.previous != nil {
		for _, p := range d.previous.Modules {
			if p.Name == m.Name {
				return p
			}
		}
	}
	return pin{}
}

func cacheKey(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// cached makes sure that the module cache holds key, calling fill to write a new folder if not.
func (d *deployment) cached(ctx context.Context, key string, fill func(dir string) (record, error)) (record, error) {
	defer d.lock(key)()
	dir := d.path(modulesDir, key)
	if r, err := intact(dir); err == nil && d.canShare(r) && !d.anyIsBack(ctx, r.Absent) {
		return r, nil
	}
	scratch, err := d.scratch()
	if err != nil {
		return record{}, err
	}
	defer os.RemoveAll(scratch)
	r, err := fill(filepath.Join(scratch, contentDir))
	if err != nil {
		return r, err
	}
	return install(scratch, dir, r)
}

func (d *deployment) place(m *puppetfile.Module, key string, r *record) error {
	root, err := os.OpenRoot(d.content) // the repo may have a link where the modules go
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(m.Dir); err == nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s is in the repo, and the Puppetfile's module replaces it", m.Dir))
	}
	if err := errors.Join(root.MkdirAll(filepath.Dir(m.Dir), 0o755), root.Chmod(filepath.Dir(m.Dir), 0o755), root.RemoveAll(m.Dir)); err != nil {
		return err
	}
	r.Altered = append(r.Altered, realPath(d.content, m.Dir))
	from, except := d.path(modulesDir, key, contentDir), ""
	if !m.KeepSpec {
		except = specFolder(from)
	}
	return tree.Link(from, filepath.Join(d.content, m.Dir), except)
}

// specFolder gives the folder of a module that r10k deletes: spec, or the one that a link of that name leads to.
// It is "" for a link that leaves the module, which r10k would follow too.
func specFolder(module string) string {
	top, errTop := filepath.EvalSymlinks(module)
	spec, errSpec := filepath.EvalSymlinks(filepath.Join(module, "spec"))
	inside, isInside := strings.CutPrefix(spec, top+"/")
	if errTop != nil || errSpec != nil || !isInside {
		return ""
	}
	return inside
}

// realPath gives a path inside top with the links among its folders resolved.
func realPath(top, name string) string {
	realTop, errTop := filepath.EvalSymlinks(top)
	parent, errParent := filepath.EvalSymlinks(filepath.Join(top, filepath.Dir(name)))
	inside, err := filepath.Rel(realTop, filepath.Join(parent, filepath.Base(name)))
	if errors.Join(errTop, errParent, err) != nil {
		return name
	}
	return inside
}

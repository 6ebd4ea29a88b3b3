// Package mount is the mount type: a line of /etc/fstab, and whether it is mounted.
package mount

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/entries"
	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the mount type.
func Type() resource.Type {
	return resource.Type{New: declare, Providers: []string{"parsed"}, List: list}
}

type mount struct {
	*entries.Entry
	remounts bool
	// What Flush has to do, after the changes of a Plan.
	rewrite, attach bool
}

func declare(d *resource.Decl) resource.Resource {
	m := &mount{Entry: entries.New(format, d, point(d.Name())), remounts: d.Bool("remounts", true)}
	managed := m.Ensure != ""
	m.Ensure = d.Enum("ensure", "")
	if m.Ensure == "present" {
		m.Ensure = "defined"
	}
	m.Base = entries.Attrs{"name": pcore.String(m.Key), "options": pcore.String("defaults")}
	m.Forbid("name", m.Key, "\t")
	m.WantText("device", "\t")
	for _, name := range []string{"fstype", "options"} {
		if text, ok := m.WantText(name, ""); ok && text == "" {
			d.Failf(name, "%s must not be an empty string", name)
		} else if strings.ContainsAny(text, entries.Spaces) {
			d.Failf(name, "%s must not contain whitespace: %s", name, text)
		}
	}
	for _, name := range []string{"pass", "dump"} {
		text, ok := m.WantText(name, " \t")
		if !ok && managed {
			m.Wants = append(m.Wants, entries.Want{Name: name, Value: pcore.String("0")})
		} else if ok && name == "dump" && !strings.ContainsAny(text, "01") {
			d.Failf(name, "Invalid value %q. Valid values match /(0|1)/.", text)
		}
	}
	return m
}

// Autorequire puts a mount after those above it, and before the files below it.
func (m *mount) Autorequire(l resource.Links) {
	m.Entry.Autorequire(l)
	for dir := m.Key; filepath.Dir(dir) != dir; {
		dir = filepath.Dir(dir)
		l.Require("Mount", dir)
	}
	below := m.Key + "/"
	files := filesByPath(l)
	first, _ := slices.BinarySearchFunc(files, below, func(f declaredFile, path string) int { return strings.Compare(f.path, path) })
	for _, f := range files[first:] {
		if !strings.HasPrefix(f.path, below) {
			break
		}
		l.Before("File", f.title)
	}
}

type declaredFile struct{ path, title string }

// filesByPath sorts the catalog's files once for all mounts.
func filesByPath(c resource.Catalog) []declaredFile {
	type key struct{}
	return resource.Shared(c, key{}, func() (files []declaredFile) {
		for _, d := range c.OfType("File") {
			files = append(files, declaredFile{d.Name(), d.Title})
		}
		slices.SortFunc(files, func(a, b declaredFile) int { return strings.Compare(a.path, b.path) })
		return files
	})
}

func (m *mount) Identity() string { return m.Key }

func (m *mount) isMounted(h *host.Host) (bool, error) {
	points, err := mounted(h)
	return slices.Contains(points, m.Key), err
}

// condition is Puppet's word for whether a mount is listed and in use.
func condition(listed, inUse bool) string {
	switch {
	case listed && inUse:
		return "mounted"
	case listed:
		return "unmounted"
	case inUse:
		return "ghost"
	}
	return "absent"
}

func (m *mount) Read(ctx context.Context, h *host.Host) (*pcore.Hash, error) {
	at, err := m.Find(ctx, h)
	if err != nil {
		return nil, err
	}
	inUse, err := m.isMounted(h)
	state := at.State(at.File)
	state.Set(pcore.String("ensure"), pcore.String(condition(at.Attrs != nil, inUse)))
	return state, err
}

func (m *mount) Plan(ctx context.Context, h *host.Host) ([]resource.Change, error) {
	at, err := m.Find(ctx, h)
	if err != nil {
		return nil, err
	}
	inUse, err := m.isMounted(h)
	if err != nil {
		return nil, err
	}
	listed := at.Attrs != nil
	is := condition(listed, inUse)
	m.rewrite, m.attach = true, false
	if m.Ensure == "" || m.Ensure == is || m.Ensure == "defined" && listed {
		if !listed {
			return nil, nil
		}
		return m.Differences(at), nil
	}
	c := resource.Change{Property: "ensure", From: resource.Quote(is), To: resource.Quote(m.Ensure)}
	switch {
	case is == "absent":
		c.Message = "defined 'ensure' as " + c.To
	case m.Ensure == "absent":
		c.Message = "undefined 'ensure' from " + c.From
	}
	c.Do = func(ctx context.Context) error {
		if inUse && (m.Ensure == "absent" || m.Ensure == "unmounted") {
			if err := h.Exec(ctx, "umount", "--", m.Key); err != nil {
				return err
			}
		}
		if m.Ensure == "absent" {
			m.Remove()
			return nil
		}
		m.rewrite, m.attach = !listed || len(m.Differences(at)) > 0, m.Ensure == "mounted" && !inUse
		if m.rewrite {
			m.Create()
		}
		return nil
	}
	return []resource.Change{c}, nil
}

func (m *mount) Flush(ctx context.Context, h *host.Host) error {
	if m.rewrite {
		if err := m.Entry.Flush(ctx, h); err != nil {
			return err
		}
	}
	if m.attach {
		return m.mount(ctx, h)
	}
	return nil
}

func (m *mount) mount(ctx context.Context, h *host.Host, options ...string) error {
	return h.Exec(ctx, slices.Concat([]string{"mount"}, options, []string{"--", m.Key})...)
}

func (m *mount) RefreshesItself() {}

func (m *mount) Refresh(ctx context.Context, h *host.Host) error {
	if inUse, err := m.isMounted(h); !inUse || m.Decl.String("fstype") == "swap" {
		return err
	}
	m.Decl.Logf(diag.Info, "Remounting")
	if m.remounts {
		return m.mount(ctx, h, "-o", "remount")
	}
	if err := h.Exec(ctx, "umount", "--", m.Key); err != nil {
		return err
	}
	return m.mount(ctx, h)
}

func list(ctx context.Context, h *host.Host) ([]resource.Instance, error) {
	found, err := format.List(ctx, h)
	if err != nil {
		return nil, err
	}
	points, err := mounted(h)
	seen := map[string]bool{}
	for _, i := range found {
		seen[i.Title] = true
		i.State.Set(pcore.String("ensure"), pcore.String(condition(true, slices.Contains(points, i.Title))))
	}
	for _, p := range points {
		if !seen[p] {
			seen[p] = true
			found = append(found, resource.Instance{Title: p, State: resource.State("ensure", "ghost")})
		}
	}
	return found, err
}

// Touches gives the file of mounts, and the mount point.
func (m *mount) Touches(resource.Survey) []resource.Touch {
	return append(resource.Paths(m.Target), resource.PassivePaths(m.Key)...)
}

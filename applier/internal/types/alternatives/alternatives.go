// Package alternatives is the alternatives type: which program a generic name, such as editor, stands for.
package alternatives

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/pcore"
)

const linkDir = "/etc/alternatives"

// Type returns the alternatives type.
func Type() resource.Type {
	return resource.Type{New: declare, Providers: []string{"dpkg", "rpm"}, List: list}
}

type choice struct{ name, path, mode string }

func declare(d *resource.Decl) resource.Resource {
	c := &choice{d.Name(), d.String("path"), d.Enum("mode", "")}
	if d.Has("path") && !filepath.IsAbs(c.path) {
		d.Failf("path", "path must be a fully qualified path")
	}
	return c
}

func (c *choice) Autorequire(l resource.Links) { l.Require("Alternative_entry", c.path) }

// current reads the link, and the mode from the first line of the record that Debian or Red Hat keeps.
func current(h *host.Host, name string) (choice, error) {
	if name == "" || name[0] == '-' || strings.Contains(name, "/") {
		return choice{}, errors.New("an alternative's name cannot be empty, start with '-' or hold '/'")
	}
	record, err := h.ReadFile("/var/lib/dpkg/alternatives/" + name)
	if errors.Is(err, fs.ErrNotExist) {
		record, err = h.ReadFile("/var/lib/alternatives/" + name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return choice{name: name}, nil // a package may bring it, if this is a noop run
	}
	mode, _, _ := strings.Cut(string(record), "\n")
	path, _ := os.Readlink(filepath.Join(linkDir, name)) // a missing link is mended like a wrong one
	return choice{name, path, mode}, err
}

func (c choice) state() *pcore.Hash { return resource.State("path", c.path, "mode", c.mode) }

func (c *choice) Read(_ context.Context, h *host.Host) (*pcore.Hash, error) {
	is, err := current(h, c.name)
	return is.state(), err
}

func (c *choice) Plan(_ context.Context, h *host.Host) (changes []resource.Change, err error) {
	is, err := current(h, c.name)
	if err != nil {
		return nil, err
	}
	if c.mode != "" && is.mode == "" {
		return nil, fmt.Errorf("there are no alternatives for %s", c.name)
	}
	change := func(property, from, to string, args ...string) {
		if to != "" && to != from {
			changes = append(changes, resource.Change{Property: property, From: resource.Quote(from), To: resource.Quote(to), Do: func(ctx context.Context) error {
				return h.Exec(ctx, append([]string{"update-alternatives"}, args...)...)
			}})
		}
	}
	change("path", is.path, c.path, "--set", c.name, c.path)
	if c.mode == "auto" {
		change("mode", is.mode, c.mode, "--auto", c.name)
	} else {
		change("mode", is.mode, c.mode, "--set", c.name, cmp.Or(c.path, is.path))
	}
	return changes, nil
}

func list(_ context.Context, h *host.Host) (found []resource.Instance, err error) {
	links, err := os.ReadDir(linkDir)
	for _, link := range links {
		// The link of a manual page follows its program's, and has no record.
		if is, err := current(h, link.Name()); err == nil && is.mode != "" {
			found = append(found, resource.Instance{Title: is.name, State: is.state()})
		}
	}
	return found, err
}

// Touches gives the link.
func (c *choice) Touches(resource.Survey) []resource.Touch {
	return resource.Paths(filepath.Join(linkDir, c.name))
}

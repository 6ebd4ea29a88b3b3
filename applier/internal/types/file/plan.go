package file

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
)

// plan is one comparison of a file with its declaration, as its source completes that.
type plan struct {
	*file
	h      *host.Host
	is     status
	source *origin // nil without one, or while checksum_value makes it needless
}

func (f *file) Plan(ctx context.Context, h *host.Host) (changes []resource.Change, err error) {
	p := plan{file: f, h: h}
	if f.sources != nil && !f.d.Has("checksum_value") {
		if p.source, err = f.findSource(ctx, h); err != nil {
			return nil, err
		}
		p.file = f.completedBy(p.source)
	}
	fd := -1
	if p.managesContent() {
		p.is, fd, err = p.open(h)
		if fd >= 0 {
			defer unix.Close(fd)
		}
	} else {
		p.is, err = p.stat()
	}
	switch {
	case err != nil:
		return nil, err
	case !p.ensured():
		return p.ensureChange(ctx)
	case p.is.kind == absent:
		return nil, nil
	case !p.managesContent():
	case p.is.kind == regular && p.ensure != directory && p.ensure != link && p.ensure != absent:
		if changes, err = p.contentChange(ctx, fd); err != nil {
			return nil, err
		}
	case p.ensure == present:
		f.d.Logf(diag.Warning, "Ensure set to :present but file type is %s so no content will be synced", p.is.kind)
	}
	if p.target != "" && !p.recurse {
		changes = p.targetChange(changes)
	}
	return p.labelChanges(p.permissionChanges(changes)), nil
}

// completedBy gives the declaration with what it takes from its source: its kind, and perhaps its permissions.
func (f *file) completedBy(source *origin) *file {
	whole := *f
	if f.ensure != absent {
		whole.ensure, whole.target = source.kind, source.target
	}
	use := f.d.StringOr("source_permissions", "ignore")
	if use == "ignore" || host.IsHTTP(source.location) {
		return &whole
	}
	if _, err := os.Stat(f.path); err == nil && use == "use_when_creating" {
		return &whole
	}
	if f.mode == "" {
		whole.mode = mode(octal(source.bits))
	}
	if f.owners == nil && os.Geteuid() == 0 {
		whole.owners = []string{strconv.Itoa(source.uid)}
	}
	if f.groups == nil && os.Geteuid() == 0 {
		whole.groups = []string{strconv.Itoa(source.gid)}
	}
	return &whole
}

func (p plan) managesContent() bool {
	return p.hasContent || p.sources != nil && (p.source == nil || p.source.kind == regular)
}

// ensured reports whether the right kind of thing is there. With replace => false, anything that exists is.
func (p plan) ensured() bool {
	return p.ensure == "" || p.ensure == p.is.kind || p.is.kind != absent && (p.keep || p.ensure == present)
}

func (p plan) ensureChange(ctx context.Context) ([]resource.Change, error) {
	c := resource.Change{Property: "ensure", From: resource.Quote(p.is.kind), To: resource.Quote(p.ensure)}
	create := func(context.Context) error { return p.makeDirectory() }
	switch p.ensure {
	case absent:
		c.Do = func(context.Context) error { return p.remove() }
		return []resource.Change{c}, nil
	case link:
		create = func(context.Context) error { return p.makeLink() }
	case regular, present:
		create = p.write
		if !p.hasContent && p.source == nil {
			break
		}
		c.Secret = p.d.Owner.Secret()
		if !c.Secret {
			wanted, err := p.wantedChecksum(ctx)
			if err != nil {
				return nil, err
			}
			c.Message = "defined content as " + resource.Quote(wanted)
		}
	}
	c.Do = func(ctx context.Context) error {
		if err := create(ctx); err != nil {
			return fmt.Errorf("Could not set '%s' on ensure: %w", p.ensure, err)
		}
		return nil
	}
	return []resource.Change{c}, nil
}

func (p plan) targetChange(changes []resource.Change) []resource.Change {
	current := "notlink"
	if p.is.kind == link {
		current, _ = os.Readlink(p.path)
	}
	if current == p.target || p.target == "notlink" {
		return changes
	}
	if _, err := os.Stat(p.path); err == nil && p.keep {
		return changes
	}
	return append(changes, p.retarget(current))
}

func (p plan) retarget(current string) resource.Change {
	return resource.Change{
		Property: "target", From: resource.Quote(current), To: resource.Quote(p.target),
		Do: func(context.Context) error { return p.makeLink() },
	}
}

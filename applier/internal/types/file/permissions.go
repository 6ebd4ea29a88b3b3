package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/selinux"
	"example.com/pullet/internal/diag"
)

// account is the owner or the group of a file.
type account bool

const (
	owner account = false
	group account = true
)

func (a account) names(f *file) []string {
	if a == group {
		return f.groups
	}
	return f.owners
}

// resolve gives the id to set: the current one if any of the declared names has it, or else the first.
func (a account) resolve(p plan, current int) (id int, err error) {
	names := a.names(p.file)
	for i, name := range names {
		lookup, noun := p.h.UID, "user"
		if a == group {
			lookup, noun = p.h.GID, "group"
		}
		found, ok := lookup(name)
		if !ok {
			return -1, fmt.Errorf("Could not find %s %s", noun, name)
		}
		if i == 0 || found == current {
			id = found
		}
	}
	if len(names) == 0 {
		return current, nil
	}
	if a == owner && id != current && os.Geteuid() != 0 {
		if id != os.Geteuid() || current >= 0 {
			p.d.Logf(diag.Warning, "Cannot manage ownership unless running as root")
		}
		return current, nil
	}
	return id, nil
}

func (a account) show(h *host.Host, id int) string {
	if u, ok := h.User(strconv.Itoa(id)); ok && a == owner {
		return resource.Quote(u.Name)
	}
	if g, ok := h.Group(strconv.Itoa(id)); ok && a == group {
		return resource.Quote(g.Name)
	}
	return strconv.Itoa(id)
}

// permissions gives what to create something with. As in Puppet, an unknown owner
// or group does not stop it being made: the error is for afterwards.
func (p plan) permissions(bits uint32, dir bool) (perm host.Perm, unknown error) {
	currentUID, currentGID := -1, -1
	if p.is.kind == regular && !dir && p.target == "" {
		currentUID, currentGID = p.is.uid, p.is.gid
	}
	uid, noUser := owner.resolve(p, currentUID)
	gid, noGroup := group.resolve(p, currentGID)
	if uid >= 0 && (p.owners != nil || p.follow) && os.Geteuid() == 0 {
		perm.UID = &uid
	}
	if gid >= 0 && (p.groups != nil || p.follow) {
		perm.GID = &gid
	}
	if p.mode != "" {
		perm.Mode = new(p.mode.apply(bits, dir))
	}
	return perm, errors.Join(noUser, noGroup)
}

func (p plan) filePermissions() (host.Perm, error) {
	bits := uint32(0o644)
	if p.is.kind == regular {
		bits = p.is.bits
	}
	perm, unknown := p.permissions(bits, false)
	if perm.Mode == nil {
		perm.Mode = &bits
	}
	return perm, unknown
}

func (p plan) permissionChanges(changes []resource.Change) []resource.Change {
	if uid, err := owner.resolve(p, p.is.uid); uid != p.is.uid {
		changes = append(changes, p.accountChange(owner, p.is.uid, uid, err))
	}
	if gid, err := group.resolve(p, p.is.gid); gid != p.is.gid {
		changes = append(changes, p.accountChange(group, p.is.gid, gid, err))
	}
	if err := p.mode.refusal(); err != nil && p.is.kind != link {
		changes = append(changes, resource.Change{
			Property: "mode", From: resource.Quote(octal(p.is.bits)), To: resource.Quote(string(p.mode)),
			Do: func(context.Context) error { return err },
		})
	} else if bits := p.wantedBits(); bits != p.is.bits {
		changes = append(changes, p.modeChange(bits))
	}
	return changes
}

func (p plan) wantedBits() uint32 {
	if p.mode == "" || p.is.kind == link || p.mode.refusal() != nil {
		return p.is.bits
	}
	return p.mode.apply(p.is.bits, p.is.kind == directory)
}

func (p plan) accountChange(a account, from, to int, unknown error) resource.Change {
	c := resource.Change{Property: "owner", From: a.show(p.h, from), To: resource.Quote(a.names(p.file)[0])}
	uid, gid := to, -1
	if a == group {
		c.Property, uid, gid = "group", -1, to
	}
	if unknown != nil {
		c.Do = func(context.Context) error { return unknown }
		return c
	}
	c.To = a.show(p.h, to)
	c.Do = p.onEntry(func(e host.Entry, is status) error {
		// The new owner never holds rights that are about to be taken away.
		narrow := is.bits & p.wantedBits()
		managed := p.mode != "" && is.kind != link
		if managed && narrow != is.bits {
			if err := e.Chmod(narrow); err != nil {
				return err
			}
		}
		if err := e.Chown(uid, gid); err != nil {
			return fmt.Errorf("Failed to set %s to '%d': %w", c.Property, to, err)
		}
		if managed && narrow&0o6000 != 0 {
			return e.Chmod(narrow) // chown clears setuid and setgid
		}
		return nil
	})
	return c
}

func (p plan) modeChange(bits uint32) resource.Change {
	c := resource.Change{Property: "mode", From: resource.Quote(octal(p.is.bits)), To: resource.Quote(octal(bits))}
	if !numeric(string(p.mode)) {
		c.Message = fmt.Sprintf("mode changed %s to %s (%s)", c.From, c.To, p.mode)
	}
	c.Do = p.onEntry(func(e host.Entry, is status) error {
		if is.kind == link { // a change of target has made it one
			return nil
		}
		return e.Chmod(bits)
	})
	return c
}

// onEntry makes a change that acts on the file as it then is.
func (p plan) onEntry(act func(e host.Entry, is status) error) func(context.Context) error {
	return func(context.Context) error {
		e, err := host.Locate(p.path, p.follow)
		if err != nil {
			return err
		}
		defer e.Close()
		st, err := e.Stat()
		if err != nil {
			return err
		}
		return act(e, statusOf(&st))
	}
}

// wantedLabel gives the SELinux context as declared, with the policy's default for the parts that are not.
func (p plan) wantedLabel(kind string) (wanted selinux.Context) {
	if !p.d.Bool("selinux_ignore_defaults", false) {
		wanted = selinux.Default(p.h, p.path, kind)
	}
	for i, part := range selinux.Parts {
		wanted[i] = p.d.StringOr(part, wanted[i])
	}
	return wanted
}

func (p plan) labelChanges(changes []resource.Change) []resource.Change {
	if !selinux.Manages(p.h, p.path) {
		return changes
	}
	return append(changes, selinux.Changes(p.path, p.wantedLabel(p.is.kind), p.relabel)...)
}

func (p plan) relabel(parts selinux.Context) func(context.Context) error {
	return p.onEntry(func(e host.Entry, _ status) error { return selinux.Set(e, parts) })
}

// label gives something new its context.
func (p plan) label(kind string) error {
	if !selinux.Manages(p.h, p.path) {
		return nil
	}
	p.file = new(*p.file)
	p.follow = false
	return p.relabel(p.wantedLabel(kind))(context.Background())
}

// Package k5login is the k5login type: the file that lists who may log in to an account by Kerberos.
package k5login

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/selinux"
	"example.com/pullet/internal/puppet/pcore"
)

// Type returns the k5login type.
func Type() resource.Type { return resource.Type{New: declare, Providers: []string{"k5login"}} }

type login struct {
	path       string
	ensure     string   // "" if it is not managed
	principals []string // as in Puppet, an empty list leaves those of an existing file alone
	mode       string
	bits       uint32
	label      selinux.Context
}

func declare(d *resource.Decl) resource.Resource {
	l := &login{path: d.Name(), principals: d.Strings("principals"), mode: d.StringOr("mode", "644")}
	l.label = selinux.Context{"user_u", "object_r", "krb5_home_t", "s0"}
	for i, part := range selinux.Parts {
		l.label[i] = d.StringOr(part, l.label[i])
	}
	if d.Has("principals") || d.Has("mode") || slices.ContainsFunc(selinux.Parts[:], d.Has) {
		l.ensure = "present"
	}
	l.ensure = d.Enum("ensure", l.ensure)
	if !filepath.IsAbs(l.path) {
		d.Failf("path", "File paths must be fully qualified.")
	}
	if strings.ContainsAny(strings.Join(l.principals, ""), "\n\r\x00") {
		d.Failf("principals", "a principal cannot include a newline")
	}
	bits, err := strconv.ParseUint(l.mode, 8, 12)
	if err != nil {
		d.Failf("mode", "Invalid value %q. It must be octal digits.", l.mode)
	}
	l.bits = uint32(bits)
	return l
}

func (l *login) Edits() []string { return []string{l.path} }

// state is what an existing file holds.
type state struct {
	principals []string
	mode       string
}

// look gives nil if there is no file.
func (l *login) look() (*state, error) {
	f, err := host.OpenFile(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	// The account's owner writes this file, so its size is not ours to trust.
	const maxSize = 16 << 20
	if info.Size() > maxSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", l.path, maxSize>>20)
	}
	text, err := io.ReadAll(io.LimitReader(f, maxSize))
	is := &state{mode: fmt.Sprintf("%o", info.Sys().(*syscall.Stat_t).Mode&0o7777)}
	for line := range strings.Lines(string(text)) {
		is.principals = append(is.principals, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return is, err
}

func (l *login) Read(context.Context, *host.Host) (*pcore.Hash, error) {
	is, err := l.look()
	if is == nil {
		return resource.State("ensure", "absent"), err
	}
	described := resource.State("ensure", "present", "mode", is.mode)
	described.Set(pcore.String("principals"), pcore.Strings(is.principals))
	return described, err
}

func (l *login) Plan(_ context.Context, h *host.Host) ([]resource.Change, error) {
	is, err := l.look()
	switch {
	case err != nil:
		return nil, err
	case is == nil && l.ensure == "present":
		return []resource.Change{resource.Creation(func(ctx context.Context) error { return l.create(ctx, h) })}, nil
	case is == nil:
		return nil, nil
	case l.ensure == "absent":
		return []resource.Change{resource.Removal(func(context.Context) error { return h.Remove(l.path) })}, nil
	}
	var changes []resource.Change
	if len(l.principals) > 0 && !slices.Equal(is.principals, l.principals) {
		changes = append(changes, resource.Change{
			Property: "principals", From: resource.QuoteList(is.principals), To: resource.QuoteList(l.principals),
			Do: func(context.Context) error { return l.write(h) },
		})
	}
	if is.mode != l.mode {
		chmod := l.onEntry(func(e host.Entry) error { return e.Chmod(l.bits) })
		changes = append(changes, resource.Change{Property: "mode", From: resource.Quote(is.mode), To: resource.Quote(l.mode), Do: chmod})
	}
	if selinux.Manages(h, l.path) {
		changes = append(changes, selinux.Changes(l.path, l.label, l.relabel)...)
	}
	return changes, nil
}

func (l *login) write(h *host.Host) error {
	return h.WriteFile(l.path, []byte(strings.Join(l.principals, "\n")+"\n"), host.Perm{Mode: &l.bits, IfNew: true})
}

func (l *login) create(ctx context.Context, h *host.Host) error {
	if err := l.write(h); err != nil || !selinux.Manages(h, l.path) {
		return err
	}
	return l.relabel(l.label)(ctx)
}

func (l *login) relabel(parts selinux.Context) func(context.Context) error {
	return l.onEntry(func(e host.Entry) error { return selinux.Set(e, parts) })
}

func (l *login) onEntry(act func(host.Entry) error) func(context.Context) error {
	return func(context.Context) error {
		e, err := host.Locate(l.path, true)
		if err != nil {
			return err
		}
		defer e.Close()
		return act(e)
	}
}

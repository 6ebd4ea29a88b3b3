// Package augeashost lets Augeas read and write the files of a run, by the run's own rules.
package augeashost

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/internal/augeas"
)

// Of gives a run's host in the form that Augeas needs.
func Of(h *host.Host) augeas.Host { return run{h} }

type run struct{ host *host.Host }

func (r run) ModuleDirs() []string                 { return r.host.ModuleDirs }
func (r run) OSFamily() string                     { return r.host.Fact("os", "family") }
func (run) OpenFile(path string) (*os.File, error) { return host.OpenFile(path) }

func (r run) Remember(key any, load func(last any) any) any {
	v, _ := host.Cached(r.host, key, func() (any, error) {
		last := host.Lasting[any](r.host, key)
		*last = load(*last)
		return *last, nil
	})
	return v
}

func (r run) Write(e augeas.Edit, mode augeas.SaveMode) error {
	if mode == augeas.Backup && !e.Created {
		if err := r.writeBeside(e.Path, ".augsave", e.Old); err != nil {
			return err
		}
	}
	switch {
	case mode == augeas.Noop, mode == augeas.NewFile && e.Removed:
		return nil
	case mode == augeas.NewFile:
		return r.writeBeside(e.Path, ".augnew", e.New)
	case e.Removed:
		return r.host.Remove(e.Path)
	}
	return r.host.WriteFrom(e.Path, strings.NewReader(e.New), host.Perm{})
}

// writeBeside writes another version of a file, which no more people may read than the file itself.
func (r run) writeBeside(path, suffix, text string) error {
	var perm host.Perm
	var status unix.Stat_t
	if err := unix.Stat(path, &status); err == nil {
		perm.Mode = new(status.Mode & 0o777)
		if os.Geteuid() == 0 {
			perm.UID, perm.GID = new(int(status.Uid)), new(int(status.Gid))
		}
	}
	return r.host.WriteFrom(path+suffix, strings.NewReader(text), perm)
}

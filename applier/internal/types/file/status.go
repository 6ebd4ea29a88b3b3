package file

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/selinux"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// status is what is at a path.
type status struct {
	kind         string // in Ruby's words, or absent
	bits         uint32
	uid, gid     int
	size         int64
	mtime, ctime int64
}

func statusOf(st *unix.Stat_t) status {
	s := status{bits: st.Mode & 0o7777, uid: int(st.Uid), gid: int(st.Gid), size: st.Size}
	s.mtime, _ = st.Mtim.Unix()
	s.ctime, _ = st.Ctim.Unix()
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.kind = regular
	case unix.S_IFDIR:
		s.kind = directory
	case unix.S_IFLNK:
		s.kind = link
	case unix.S_IFIFO:
		s.kind = "fifo"
	case unix.S_IFSOCK:
		s.kind = "socket"
	case unix.S_IFBLK:
		s.kind = "blockSpecial"
	default:
		s.kind = "characterSpecial"
	}
	return s
}

func stat(path string, follow bool) (status, error) {
	flags := unix.AT_SYMLINK_NOFOLLOW
	if follow {
		flags = 0
	}
	var st unix.Stat_t
	switch err := unix.Fstatat(unix.AT_FDCWD, path, &st, flags); {
	case err == nil:
		return statusOf(&st), nil
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
		return status{kind: absent}, nil
	default:
		return status{kind: absent}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
}

func (f *file) stat() (status, error) {
	s, err := stat(f.path, f.follow)
	if errors.Is(err, unix.EACCES) {
		f.d.Logf(diag.Warning, "Could not stat; permission denied")
		return s, nil
	}
	return s, err
}

// open gives the status of the file and, if it can be read, a descriptor; else -1. It looks the path up once.
func (f *file) open(h *host.Host) (status, int, error) {
	flags := unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	if !f.follow {
		flags |= unix.O_NOFOLLOW
	}
	if fd, err := h.OpenToCheck(f.path, flags); err == nil {
		var st unix.Stat_t
		if unix.Fstat(fd, &st) == nil {
			return statusOf(&st), fd, nil
		}
		_ = unix.Close(fd)
	}
	s, err := f.stat()
	return s, -1, err
}

func timestamp(seconds int64) string { return time.Unix(seconds, 0).Format(timeLayout) }

const timeLayout = "2006-01-02 15:04:05 -0700"

func (f *file) Read(_ context.Context, h *host.Host) (*pcore.Hash, error) {
	s, err := f.stat()
	state := pcore.NewHash(0)
	set := func(name, value string) { state.Set(pcore.String(name), pcore.String(value)) }
	set("ensure", s.kind)
	set("provider", "posix")
	if s.kind == absent {
		return state, err
	}
	set("type", s.kind)
	set("mode", octal(s.bits))
	set("mtime", timestamp(s.mtime))
	set("ctime", timestamp(s.ctime))
	state.Set(pcore.String("owner"), pcore.Integer(s.uid))
	state.Set(pcore.String("group"), pcore.Integer(s.gid))
	if selinux.Enabled(h) {
		for i, part := range selinux.Current(f.path) {
			if part != "" {
				set(selinux.Parts[i], part)
			}
		}
	}
	var value string
	switch s.kind {
	case link:
		value, err = os.Readlink(f.path)
		set("target", value)
	case regular:
		value, err = sumFile(f.checksumKind(), f.path, s)
		set("content", value)
	}
	return state, err
}

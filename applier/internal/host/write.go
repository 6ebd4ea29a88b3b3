package host

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Perm is the ownership and mode of a file that is written.
// Its zero value keeps those of the old file, and makes a new one ours, with 0666 less the umask.
type Perm struct {
	UID, GID *int
	Mode     *uint32
	// IfNew applies the fields above only where there was no file.
	IfNew bool
}

// IDs gives the owner and group as chown takes them.
func (p Perm) IDs() (uid, gid int) { return or(p.UID, -1), or(p.GID, -1) }

// ReadFile reads a regular file, following only safe symlinks. The result is cached and must not be changed.
// A missing file gives an error that matches fs.ErrNotExist.
func (h *Host) ReadFile(path string) ([]byte, error) {
	type key string
	return Cached(h, key(path), func() ([]byte, error) {
		f, err := OpenFile(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return io.ReadAll(f)
	})
}

// OpenFile opens a regular file to read, following only safe symlinks.
func OpenFile(path string) (*os.File, error) {
	e, err := Locate(path, true)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	f, err := e.Open(unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = f.Close()
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return f, nil
}

// WriteFile replaces a file, or what it safely links to, atomically and durably.
func (h *Host) WriteFile(path string, data []byte, perm Perm) error {
	return h.WriteFrom(path, bytes.NewReader(data), perm)
}

// WriteFrom is WriteFile for a stream.
func (h *Host) WriteFrom(path string, content io.Reader, perm Perm) error {
	defer h.Changed()
	e, err := Locate(path, true)
	if err != nil {
		return err
	}
	defer e.Close()
	return e.Replace(content, perm, nil)
}

// Mkdir makes one directory, unless there is one. Its mode defaults to 0777 less the umask.
func (h *Host) Mkdir(path string, perm Perm) error {
	defer h.Changed()
	e, err := Locate(path, true)
	if err != nil {
		return err
	}
	defer e.Close()
	if st, err := e.Stat(); err == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR {
		return nil
	}
	return e.Mkdir(perm)
}

// Remove removes a file or a symlink. It is no error if there is none.
func (h *Host) Remove(path string) error {
	defer h.Changed()
	e, err := Locate(path, false)
	if err == nil {
		defer e.Close()
		err = e.Fail("remove", unix.Unlinkat(e.Dir, e.Name, 0))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Mkdir makes a directory that is never more open than it ends.
func (e Entry) Mkdir(perm Perm) error {
	mode := uint32(0o777)
	if perm.Mode != nil {
		mode = *perm.Mode & 0o700
	}
	if err := unix.Mkdirat(e.Dir, e.Name, mode); err != nil {
		return e.Fail("mkdir", err)
	}
	if perm.UID != nil || perm.GID != nil {
		if err := e.Chown(perm.IDs()); err != nil {
			return err
		}
	}
	if perm.Mode != nil {
		return e.Chmod(*perm.Mode)
	}
	return nil
}

func or[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// Replace puts a new regular file in the entry's place. Until the rename, the old content is
// untouched and the new is open to no one who may not read it afterwards. If check is set, it
// is given the path of the complete new file, and may refuse it.
func (e Entry) Replace(content io.Reader, perm Perm, check func(path string) error) error {
	old, err := e.Stat()
	existed := err == nil && old.Mode&unix.S_IFMT == unix.S_IFREG
	if existed && perm.IfNew {
		perm = Perm{}
	}
	uid, gid, mode := or(perm.UID, -1), or(perm.GID, -1), perm.Mode
	if existed {
		mode = new(or(mode, old.Mode&0o7777))
		if os.Geteuid() == 0 {
			uid = or(perm.UID, int(old.Uid))
		}
		gid = or(perm.GID, int(old.Gid))
	}
	initial := uint32(0o666)
	if mode != nil {
		initial = *mode & 0o600
	}
	s, err := e.stage(initial)
	if err != nil {
		return err
	}
	defer s.discard()
	if _, err := io.Copy(s.file, content); err != nil {
		return err
	}
	// Others than root cannot always keep a group, and that is not worth failing for.
	if err := s.file.Chown(uid, gid); err != nil && (perm.UID != nil || perm.GID != nil || !errors.Is(err, unix.EPERM)) {
		return err
	}
	if existed {
		e.copyLabels(s.file, *mode == old.Mode&0o7777)
	}
	if mode != nil {
		if err := unix.Fchmod(int(s.file.Fd()), *mode); err != nil {
			return e.Fail("chmod", err)
		}
	}
	if err := s.name(); err != nil {
		return err
	}
	if check != nil {
		if err := check(s.Path); err != nil {
			return err
		}
	}
	if err := unix.Renameat(e.Dir, s.Name, e.Dir, e.Name); errors.Is(err, unix.EBUSY) && existed {
		return e.overwrite(s.Entry)
	} else if err != nil {
		return e.Fail("replace", err)
	}
	s.named = false
	return e.Sync()
}

// staged is a file on its way in. Where it can, it has no name until it is complete, so a kill leaves no litter.
type staged struct {
	Entry
	file  *os.File
	named bool
}

// Sibling gives an unused hidden name in the same directory. It shares e's descriptor.
// The name is the same each time, so that what a killed run left under it is removed.
func (e Entry) Sibling() Entry {
	name := "." + e.Name[:min(len(e.Name), 200)] + ".pullet-new"
	if err := unix.Unlinkat(e.Dir, name, 0); err != nil && !errors.Is(err, unix.ENOENT) {
		name += rand.Text()
	}
	return Entry{e.Dir, name, filepath.Join(filepath.Dir(e.Path), name)}
}

func (e Entry) stage(mode uint32) (*staged, error) {
	s := &staged{Entry: e.Sibling()}
	fd, err := -1, unix.Access("/proc/self/fd", unix.F_OK)
	if err == nil {
		fd, err = unix.Openat(e.Dir, ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, mode)
	}
	if err != nil {
		s.named = true
		if fd, err = unix.Openat(e.Dir, s.Name, unix.O_CREAT|unix.O_EXCL|unix.O_WRONLY|unix.O_CLOEXEC, mode); err != nil {
			return nil, e.Fail("create", err)
		}
	}
	s.file = os.NewFile(uintptr(fd), e.Path)
	return s, nil
}

// name makes the content durable, gives it its temporary name and closes it.
func (s *staged) name() error {
	if err := s.file.Sync(); err != nil {
		return err
	}
	if !s.named {
		if err := unix.Linkat(unix.AT_FDCWD, procPath(int(s.file.Fd())), s.Dir, s.Name, unix.AT_SYMLINK_FOLLOW); err != nil {
			return s.Fail("link", err)
		}
		s.named = true
	}
	return s.file.Close()
}

func (s *staged) discard() {
	_ = s.file.Close()
	if s.named {
		_ = unix.Unlinkat(s.Dir, s.Name, 0)
	}
}

// copyLabels carries over the SELinux context and, if the mode stays, the ACL.
func (e Entry) copyLabels(to *os.File, acl bool) {
	from, err := e.Open(unix.O_RDONLY)
	if err != nil {
		return
	}
	defer from.Close()
	names := []string{"security.selinux"}
	if acl {
		names = append(names, "system.posix_acl_access")
	}
	buf := make([]byte, 4096)
	for _, name := range names {
		if n, err := unix.Fgetxattr(int(from.Fd()), name, buf); err == nil {
			_ = unix.Fsetxattr(int(to.Fd()), name, buf[:n], 0)
		}
	}
}

// overwrite is for a file that is a mount point, as /etc/hosts is in a container, and so cannot be renamed over.
func (e Entry) overwrite(from Entry) error {
	in, err := from.Open(unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := e.Open(unix.O_WRONLY)
	if err != nil {
		return err
	}
	n, err := io.Copy(out, in)
	if err == nil {
		err = errors.Join(out.Truncate(n), out.Sync())
	}
	return errors.Join(err, out.Close())
}

package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const maxLinks = 40

// ErrUnsafeLink marks a symlink that would let its owner steer a write to a place that is not theirs.
var ErrUnsafeLink = errors.New("refusing to follow an unsafe symlink")

// Entry is a name in a directory that is held open, so that no later rename
// or symlink higher up can change what it means. The name need not exist.
type Entry struct {
	Dir  int // an O_PATH descriptor
	Name string
	Path string // with symlinks resolved
}

// Within gives an entry of a directory that Open opened. It lasts as long as that, and is not closed.
func Within(dir *os.File, name string) Entry {
	return Entry{int(dir.Fd()), name, filepath.Join(dir.Name(), name)}
}

// Close releases the directory.
func (e Entry) Close() { _ = unix.Close(e.Dir) }

// Locate opens the directory that holds path; with follow, of what path finally points to.
// A symlink that belongs to neither root nor us is followed only to something that its owner owns.
func Locate(path string, follow bool) (Entry, error) {
	if !filepath.IsAbs(path) {
		cwd, err := os.Getwd()
		if err != nil {
			return Entry{}, err
		}
		path = cwd + "/" + path
	}
	links := 0
	e, err := locate(path, follow, &links)
	if err != nil {
		return Entry{}, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return e, nil
}

func locate(path string, follow bool, links *int) (Entry, error) {
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if name == "" {
		dir, name = "/", "."
	}
	e := Entry{Name: name, Path: filepath.Join(dir, name)}
	var err error
	e.Dir, err = openDirect(dir, unix.O_PATH|unix.O_DIRECTORY)
	if needsWalk(err) {
		e.Dir, dir, err = walk(dir, links)
		e.Path = filepath.Join(dir, name)
	}
	if err != nil || !follow {
		return e, err
	}
	return e.follow(links)
}

// openDirect opens a path that has no symlink in it, in one call.
func openDirect(path string, flags int) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// needsWalk is true for a path with a symlink in it, and for a kernel or sandbox without openat2.
func needsWalk(err error) bool {
	return err != nil && (errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM))
}

// walk opens a directory one step at a time.
func walk(dir string, links *int) (fd int, resolved string, err error) {
	const flags = unix.O_PATH | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	if strings.Trim(dir, "/") == "" {
		fd, err = unix.Open("/", flags, 0)
		return fd, "/", err
	}
	e, err := locate(dir, true, links)
	if err != nil {
		return -1, "", err
	}
	defer e.Close()
	fd, err = unix.Openat(e.Dir, e.Name, flags, 0)
	return fd, e.Path, err
}

// follow takes over e, and gives the entry that it points to, or e itself if it is no symlink.
func (e Entry) follow(links *int) (Entry, error) {
	// The owner and the target are read from one descriptor, so they are of the same link.
	fd, err := unix.Openat(e.Dir, e.Name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return e, nil
	}
	defer unix.Close(fd)
	var link, end unix.Stat_t
	if unix.Fstat(fd, &link) != nil || link.Mode&unix.S_IFMT != unix.S_IFLNK {
		return e, nil
	}
	defer e.Close()
	*links++
	if *links > maxLinks {
		return Entry{}, unix.ELOOP
	}
	buf := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(fd, "", buf)
	if err != nil {
		return Entry{}, err
	}
	target := string(buf[:n])
	if !filepath.IsAbs(target) {
		target = filepath.Dir(e.Path) + "/" + target
	}
	next, err := locate(target, true, links)
	if err != nil || link.Uid == 0 || int(link.Uid) == os.Geteuid() || os.Geteuid() != 0 {
		return next, err
	}
	end, err = next.Stat()
	if errors.Is(err, fs.ErrNotExist) {
		err = unix.Fstat(next.Dir, &end)
	}
	if err == nil && end.Uid != link.Uid {
		err = fmt.Errorf("%w: %s belongs to user %d, but %s does not", ErrUnsafeLink, e.Path, link.Uid, next.Path)
	}
	if err != nil {
		next.Close()
		return Entry{}, err
	}
	return next, nil
}

// Fail names the entry in an error of a system call. It passes nil through.
func (e Entry) Fail(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: e.Path, Err: err}
}

// Stat describes the entry itself, even if it is a symlink.
func (e Entry) Stat() (st unix.Stat_t, err error) {
	err = unix.Fstatat(e.Dir, e.Name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return st, e.Fail("stat", err)
}

// Open opens the entry, unless it is a symlink. It does not wait on a FIFO.
func (e Entry) Open(flags int) (*os.File, error) {
	fd, err := unix.Openat(e.Dir, e.Name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, e.Fail("open", err)
	}
	return os.NewFile(uintptr(fd), e.Path), nil
}

// Chown sets the owner of the entry itself. An id of -1 is left as it is.
func (e Entry) Chown(uid, gid int) error {
	return e.Fail("chown", unix.Fchownat(e.Dir, e.Name, uid, gid, unix.AT_SYMLINK_NOFOLLOW))
}

// Chmod sets the mode, and refuses a symlink.
func (e Entry) Chmod(mode uint32) error {
	fd, err := unix.Openat(e.Dir, e.Name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return e.Fail("chmod", err)
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil || st.Mode&unix.S_IFMT == unix.S_IFLNK {
		return e.Fail("chmod", errors.Join(err, unix.ELOOP))
	}
	err = unix.Chmod(procPath(fd), mode)
	if !errors.Is(err, unix.ENOENT) {
		return e.Fail("chmod", err)
	}
	f, err := e.Open(unix.O_RDONLY) // there is no /proc
	if err != nil {
		return err
	}
	defer f.Close()
	return e.Fail("chmod", unix.Fchmod(int(f.Fd()), mode))
}

// Sync makes the directory's renames and removals durable.
func (e Entry) Sync() error {
	fd, err := unix.Openat(e.Dir, ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EACCES) {
		return nil // a directory that we may write but not read
	} else if err != nil {
		return e.Fail("sync", err)
	}
	defer unix.Close(fd)
	if err := unix.Fsync(fd); !errors.Is(err, unix.EINVAL) {
		return e.Fail("sync", err)
	}
	return nil
}

// RemoveAll removes the entry and all below it, following no symlink.
func (e Entry) RemoveAll() error {
	err := unix.Unlinkat(e.Dir, e.Name, 0)
	if !errors.Is(err, unix.EISDIR) {
		return e.Fail("remove", err)
	}
	dir, err := e.Open(unix.O_RDONLY | unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for i := 0; i < len(names) && err == nil; i++ {
		err = Within(dir, names[i]).RemoveAll()
	}
	if err != nil {
		return err
	}
	return e.Fail("remove", unix.Unlinkat(e.Dir, e.Name, unix.AT_REMOVEDIR))
}

func procPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

package lib

import (
	"errors"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

func init() {
	fileClass.Define(defineFileChanges, defineFileMetadata)
	dirClass.Define(func(t *table) {
		t.Static("mkdir", 1, 2, func(c *call) value {
			RaiseErrno(c.Interp, makeDir(c.Interp, pathArg(c, 0), intOr(c, 1, 0o777)), " @ dir_s_mkdir - "+pathArg(c, 0))
			return ruby.Int(0)
		})
		t.Static("rmdir delete unlink", 1, 1, func(c *call) value {
			err := change(c.Interp, pathArg(c, 0), false, func(p ruby.Place) error { return unix.Unlinkat(p.Dir, p.Name, unix.AT_REMOVEDIR) })
			RaiseErrno(c.Interp, err, " @ dir_s_rmdir - "+pathArg(c, 0))
			return ruby.Int(0)
		})
	})
}

// placeOf asks the System for leave to change a file. The code's own temporary files need none.
func placeOf(in *interp, name string, follow bool) (ruby.Place, error) {
	if name == "" {
		return ruby.Place{}, unix.ENOENT
	}
	if !path.IsAbs(name) {
		name = currentDir(in) + "/" + name
	}
	place, err := in.System.Locate(name, follow)
	if refusal, ok := errors.AsType[*ruby.Refusal](err); ok && refusal.Forbidden {
		return (&ruby.Machine{Writable: processOf(in).temporary}).Locate(name, follow)
	}
	return place, err
}

// change is the way by which every change to a file by name is made. f must not run Ruby code.
func change(in *interp, name string, follow bool, f func(ruby.Place) error) error {
	place, err := placeOf(in, name, follow)
	if err != nil {
		return err
	}
	defer unix.Close(place.Dir)
	defer in.System.Changed()
	return withRights(in, func() error { return f(place) })
}

// changeEach changes each file that the arguments name, from the given one on, and returns their number.
func changeEach(c *call, first int, follow bool, f func(ruby.Place) error) value {
	for i := first; i < len(c.Args); i++ {
		pathArg(c, i) // one that is wrong stops all the changes
	}
	for i := first; i < len(c.Args); i++ {
		RaiseErrno(c.Interp, change(c.Interp, pathArg(c, i), follow, f), " @ apply2files - "+pathArg(c, i))
	}
	return ruby.Int(len(c.Args) - first)
}

// changeBoth is rename or link.
func changeBoth(c *call, f func(from, to ruby.Place) error) value {
	from, err := placeOf(c.Interp, pathArg(c, 0), false)
	if err == nil {
		defer unix.Close(from.Dir)
		err = change(c.Interp, pathArg(c, 1), false, func(to ruby.Place) error { return f(from, to) })
	}
	return raiseForBoth(c, err)
}

func raiseForBoth(c *call, err error) value {
	if errors.Is(err, unix.EEXIST) {
		RaiseErrno(c.Interp, err, " @ syserr_fail2_in - "+pathArg(c, 1))
	}
	RaiseErrno(c.Interp, err, " @ rb_file_s_"+c.Name+" - ("+pathArg(c, 0)+", "+pathArg(c, 1)+")")
	return ruby.Int(0)
}

func makeDir(in *interp, name string, perm int) error {
	mask := processOf(in).umask
	return change(in, name, false, func(p ruby.Place) error {
		if mask == nil {
			return unix.Mkdirat(p.Dir, p.Name, uint32(perm))
		}
		mode := uint32(perm&^*mask) & 0o1777 // the system ignores the other bits
		if err := unix.Mkdirat(p.Dir, p.Name, mode); err != nil {
			return err
		}
		var made unix.Stat_t // for the setgid bit, which a new folder can only inherit
		if err := unix.Fstatat(p.Dir, p.Name, &made, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return err
		}
		return chmodPlace(p, mode&^(unix.S_ISUID|unix.S_ISGID)|made.Mode&unix.S_ISGID)
	})
}

// chmodPlace sets the mode of the very file that was located, even if a symlink takes its name meanwhile.
func chmodPlace(p ruby.Place, mode uint32) error {
	err := unix.Fchmodat(p.Dir, p.Name, mode, unix.AT_SYMLINK_NOFOLLOW)
	if !errors.Is(err, unix.EOPNOTSUPP) {
		return err
	}
	fd, err := unix.Openat(p.Dir, p.Name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0) // before Linux 6.6
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), mode)
}

func defineFileChanges(t *table) {
	t.Static("delete unlink", 0, many, func(c *call) value {
		return changeEach(c, 0, false, func(p ruby.Place) error { return unix.Unlinkat(p.Dir, p.Name, 0) })
	})
	t.Static("rename", 2, 2, func(c *call) value {
		// To the system, a final slash says that only a folder will do.
		slash := ""
		if strings.HasSuffix(pathArg(c, 0), "/") || strings.HasSuffix(pathArg(c, 1), "/") {
			slash = "/"
		}
		return changeBoth(c, func(from, to ruby.Place) error { return unix.Renameat(from.Dir, from.Name+slash, to.Dir, to.Name) })
	})
	t.Static("link", 2, 2, func(c *call) value {
		return changeBoth(c, func(from, to ruby.Place) error { return unix.Linkat(from.Dir, from.Name, to.Dir, to.Name, 0) })
	})
	t.Static("symlink", 2, 2, func(c *call) value {
		target := pathArg(c, 0)
		return raiseForBoth(c, change(c.Interp, pathArg(c, 1), false, func(p ruby.Place) error { return unix.Symlinkat(target, p.Dir, p.Name) }))
	})
	t.Static("truncate", 2, 2, func(c *call) value {
		size := ruby.Int(c.Int(1))
		return withFile(c, openMode{flags: os.O_WRONLY}, 0, func(file value) value {
			if c.Send(file, "size") == size { // by name, this leaves the file's times alone
				return ruby.Int(0)
			}
			return c.Send(file, "truncate", size)
		})
	})
	t.Static("umask", 0, 1, func(c *call) value {
		old := currentUmask(c.Interp)
		if len(c.Args) > 0 {
			processOf(c.Interp).umask = new(c.Int(0) & 0o777)
		}
		return ruby.Int(old)
	})
}

func currentUmask(in *interp) int {
	if mask := processOf(in).umask; mask != nil {
		return *mask
	}
	in.Note(ruby.Identity, "umask")
	return inheritedUmask()
}

func inheritedUmask() int {
	// The system call could only read it by changing it, for all of pullet.
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "\nUmask:\t")
	mask, err := strconv.ParseInt(rest[:min(len(rest), 4)], 8, 0)
	if err != nil {
		return 0o022
	}
	return int(mask)
}

// ownerArgs reads a user's and a group's number, where nil leaves one as it is.
func ownerArgs(c *call) (uid, gid int) {
	return c.ToInt(orElse(c.Args[0], ruby.Int(-1))), c.ToInt(orElse(c.Args[1], ruby.Int(-1)))
}

func timestampArg(c *call, i int) unix.Timespec {
	if c.Args[0] == nil && c.Args[1] == nil {
		return unix.Timespec{Nsec: unix.UTIME_NOW}
	}
	at, ok := TimeOf(c.Args[i])
	if !ok {
		at = time.Unix(0, 0).Add(time.Duration(toFloat(c.Interp, c.Args[i]) * float64(time.Second)))
	}
	return unix.NsecToTimespec(at.UnixNano())
}

func defineFileMetadata(t *table) {
	t.Static("chmod", 1, many, func(c *call) value {
		mode := uint32(c.Int(0))
		return changeEach(c, 1, true, func(p ruby.Place) error { return chmodPlace(p, mode) })
	})
	for prefix, follow := range map[string]bool{"": true, "l": false} {
		t.Static(prefix+"chown", 2, many, func(c *call) value {
			uid, gid := ownerArgs(c)
			return changeEach(c, 2, follow, func(p ruby.Place) error { return unix.Fchownat(p.Dir, p.Name, uid, gid, unix.AT_SYMLINK_NOFOLLOW) })
		})
		t.Static(prefix+"utime", 2, many, func(c *call) value {
			times := []unix.Timespec{timestampArg(c, 0), timestampArg(c, 1)}
			return changeEach(c, 2, follow, func(p ruby.Place) error { return unix.UtimesNanoAt(p.Dir, p.Name, times, unix.AT_SYMLINK_NOFOLLOW) })
		})
	}
}

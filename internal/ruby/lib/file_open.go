package lib

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbglob"
)

const (
	byteOrderMark = "\uFEFF"
	openOptions   = "mode flags perm encoding external_encoding binmode textmode autoclose chomp"
)

var fileConstants = module("File::Constants")

func init() {
	fileClass.Define(defineOpenFile, func(t *table) {
		t.Nest(fileConstants)
		t.Static("open", 1, 4, func(c *call) value { return closing(c, withoutBlock(c, c.Self, "new")) })
		t.Private("initialize", 1, 4, func(c *call) value {
			named := c.Named(3, openOptions)
			needArgs(c, 1, 3)
			if c.IsA(c.Arg(0), ruby.NumericClass) {
				c.Refuse("opening a file by its descriptor")
			}
			name, m := pathArg(c, 0), parseMode(c.Interp, c.Arg(1), named)
			perm := c.ToInt(orElse(c.Arg(2), orElse(named.Option("perm"), ruby.Int(0o666))))
			return setState(c, openFile(c.Interp, name, m, perm))
		})
	})
	fileConstants.Define(func(t *table) {
		t.Const("NULL", frozen(os.DevNull))
		for name, bits := range map[string]int{
			"RDONLY": unix.O_RDONLY, "WRONLY": unix.O_WRONLY, "RDWR": unix.O_RDWR, "APPEND": unix.O_APPEND, "CREAT": unix.O_CREAT,
			"EXCL": unix.O_EXCL, "TRUNC": unix.O_TRUNC, "NONBLOCK": unix.O_NONBLOCK, "NOCTTY": unix.O_NOCTTY, "SYNC": unix.O_SYNC,
			"NOFOLLOW": unix.O_NOFOLLOW, "BINARY": 0, "SHARE_DELETE": 0,
			"LOCK_SH": unix.LOCK_SH, "LOCK_EX": unix.LOCK_EX, "LOCK_UN": unix.LOCK_UN, "LOCK_NB": unix.LOCK_NB,
			"FNM_NOESCAPE": int(rbglob.NoEscape), "FNM_PATHNAME": int(rbglob.Pathname), "FNM_DOTMATCH": int(rbglob.DotMatch),
			"FNM_CASEFOLD": int(rbglob.CaseFold), "FNM_EXTGLOB": int(rbglob.ExtGlob), "FNM_SYSCASE": 0,
		} {
			t.Const(name, ruby.Int(bits))
		}
	})
}

// An openMode is a mode such as "r+b:UTF-8", with the options that go with it.
type openMode struct {
	flags    int
	encoding string
	skipsBOM bool
}

func (m openMode) reads() bool   { return m.flags&unix.O_ACCMODE != os.O_WRONLY }
func (m openMode) writes() bool  { return m.flags&unix.O_ACCMODE != os.O_RDONLY }
func (m openMode) changes() bool { return m.writes() || m.flags&(os.O_CREATE|os.O_TRUNC) != 0 }

func parseMode(in *interp, mode value, named *ruby.Hash) (m openMode) {
	mode = orElse(named.Option("mode"), orElse(mode, ruby.Int(os.O_RDONLY)))
	access, encoding := "", ""
	if bits, ok := mode.(ruby.Int); ok {
		m.flags = int(bits)
	} else {
		access, encoding, _ = strings.Cut(in.ToStr(mode).Text(), ":")
		m.flags = accessFlags(in, access)
	}
	m.flags |= in.ToInt(orElse(named.Option("flags"), ruby.Int(0)))
	if strings.Contains(access, "b") || flag(named, "binmode") {
		m.encoding = binary
	}
	encoding = cmp.Or(encoding, in.ToS(orElse(named.Option("encoding"), named.Option("external_encoding"))))
	encoding, m.skipsBOM = strings.CutPrefix(strings.ToUpper(encoding), "BOM|")
	external, internal, _ := strings.Cut(encoding, ":")
	if external != "" {
		m.encoding = encodingArg(in, str(external))
	}
	convertsWrites := m.writes() && m.encoding != "" && m.encoding != binary
	if convertsWrites || internal != "" && internal != external {
		in.Refuse("converting a file's text with the encoding %s", encoding)
	}
	return m
}

func accessFlags(in *interp, access string) int {
	flags, ok := map[string]int{
		"r": os.O_RDONLY, "w": os.O_WRONLY | os.O_CREATE | os.O_TRUNC, "a": os.O_WRONLY | os.O_CREATE | os.O_APPEND,
	}[access[:min(len(access), 1)]]
	if !ok || strings.Trim(access[1:], "+btx") != "" {
		in.Raise(ruby.ArgumentError, "invalid access mode %s", access)
	}
	if strings.Contains(access, "+") {
		flags = flags&^os.O_WRONLY | os.O_RDWR
	}
	if strings.Contains(access, "x") {
		flags |= os.O_EXCL
	}
	return flags
}

func openFile(in *interp, name string, m openMode, perm int) *stream {
	// Without O_NONBLOCK, opening a pipe that has no other end would hang.
	flags, fd := m.flags|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, -1
	if m.reads() {
		reach(in, ruby.FileContent, name)
	}
	var err error
	if m.changes() && name != os.DevNull {
		follow := m.flags&(unix.O_NOFOLLOW|unix.O_EXCL) == 0
		mask := processOf(in).umask
		err = change(in, name, follow, func(p ruby.Place) (err error) {
			if strings.HasSuffix(name, "/") { // which the system answers as for a folder
				p.Name += "/"
			}
			fd, err = openPlace(p, flags, perm, mask)
			return err
		})
	} else {
		actual := fromWorkDir(in, name)
		err = withRights(in, func() (err error) {
			fd, err = unix.Open(actual, flags, 0)
			return err
		})
	}
	RaiseErrno(in, err, " @ rb_sysopen - "+name)
	f := os.NewFile(uintptr(fd), name)
	if info, err := f.Stat(); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		_ = f.Close()
		in.Refuse("opening the pipe %s", name)
	} else if err == nil && info.Mode()&fs.ModeDevice != 0 && name != os.DevNull {
		in.Note(ruby.Chance, "")
	}
	s := &stream{name: name, encoding: m.encoding}
	if m.reads() {
		s.r = f
	}
	if m.writes() {
		s.w = f
	}
	if m.skipsBOM && m.reads() && s.need(in, len(byteOrderMark)) > 0 && strings.HasPrefix(s.ahead, byteOrderMark) {
		s.consume(len(byteOrderMark))
	}
	return s
}

// openPlace opens a file to change it. If the code has a umask of its own, a new file gets that one's mode.
func openPlace(p ruby.Place, flags, perm int, mask *int) (int, error) {
	flags |= unix.O_NOFOLLOW // the System has followed what may be followed
	if mask == nil || flags&unix.O_CREAT == 0 {
		return unix.Openat(p.Dir, p.Name, flags, uint32(perm))
	}
	mode := uint32(perm &^ *mask)
	fd, err := unix.Openat(p.Dir, p.Name, flags|unix.O_EXCL, mode)
	if errors.Is(err, unix.EEXIST) {
		return unix.Openat(p.Dir, p.Name, flags, mode)
	}
	if err == nil {
		_ = unix.Fchmod(fd, mode) // if it fails, the process's umask has only made the mode stricter
	}
	return fd, err
}

// withFile opens the call's first argument for as long as f runs.
func withFile(c *call, m openMode, perm int, f func(file value) value) value {
	s := openFile(c.Interp, pathArg(c, 0), m, perm)
	defer s.close(c.Interp)
	return f(ruby.NewObject(fileClass, s))
}

func readWhole(c *call, mode string) value {
	m := parseMode(c.Interp, str(mode), c.Named(3, openOptions))
	needArgs(c, 1, 3)
	if len(c.Args) == 1 {
		content := readFile(c.Interp, pathArg(c, 0))
		if m.skipsBOM {
			content = strings.TrimPrefix(content, byteOrderMark)
		}
		return encoded(content, m.encoding)
	}
	return withFile(c, m, 0, func(file value) value {
		if c.Arg(2) != nil {
			c.Send(file, "seek", c.Args[2])
		}
		return c.Send(file, "read", c.Args[1])
	})
}

func writeWhole(c *call) value {
	named := c.Named(3, openOptions)
	needArgs(c, 2, 3)
	mode, text := value(str("w")), c.ToS(c.Args[1])
	if c.Arg(2) != nil {
		mode = ruby.Int(os.O_WRONLY | os.O_CREATE)
	}
	perm := c.ToInt(orElse(named.Option("perm"), ruby.Int(0o666)))
	return withFile(c, parseMode(c.Interp, mode, named), perm, func(file value) value {
		if c.Arg(2) != nil {
			c.Send(file, "seek", c.Args[2])
		}
		return c.Send(file, "write", str(text))
	})
}

// eachLineOf hands the call's further arguments and block to a method of the open file.
func eachLineOf(c *call, method string) value {
	named := *c
	m := parseMode(c.Interp, nil, named.Named(3, openOptions))
	needArgs(&named, 1, 3)
	pathArg(c, 0)
	lineFormatOf(&call{Interp: c.Interp, Name: c.Name, Args: named.Args[1:]}) // its faults come before the file's
	return withFile(c, m, 0, func(file value) value { return c.Forward(file, method, 1) })
}

func defineIOClass(t *table) {
	t.Static("read", 1, 4, func(c *call) value { return readWhole(c, "r") })
	t.Static("binread", 1, 3, func(c *call) value { return readWhole(c, "rb") })
	t.Static("write binwrite", 2, 4, writeWhole)
	t.Static("readlines", 1, 4, func(c *call) value { return eachLineOf(c, "readlines") })
	t.Static("foreach", 1, 4, func(c *call) value {
		if c.Block == nil {
			return enumerate(c)
		}
		eachLineOf(c, "each_line")
		return nil
	})
	t.Static("pipe", 0, 0, func(c *call) value {
		r, w := newPipe(c.Interp)
		reader, writer := &stream{r: r}, &stream{w: w}
		ends := list(ruby.NewObject(ioClass, reader), ruby.NewObject(ioClass, writer))
		if c.Block == nil {
			return ends
		}
		defer reader.close(c.Interp)
		defer writer.close(c.Interp)
		return c.Yield(ends)
	})
	t.Static("copy_stream", 2, 3, copyStream)
}

func copyStream(c *call) value {
	ends := [2]value{c.Args[0], c.Args[1]}
	for i, mode := range [...]string{"rb", "wb"} {
		_, isString := ends[i].(*ruby.String)
		if isString || c.IsA(ends[i], pathnameClass) {
			s := openFile(c.Interp, pathArg(c, i), parseMode(c.Interp, str(mode), nil), 0o666)
			defer s.close(c.Interp)
			ends[i] = ruby.NewObject(fileClass, s)
		}
	}
	copied := 0
	for c.Arg(2) == nil || copied < c.Int(2) {
		wanted := readSize
		if c.Arg(2) != nil {
			wanted = min(wanted, c.Int(2)-copied)
		}
		part, ok := c.Send(ends[0], "read", ruby.Int(wanted)).(*ruby.String)
		if !ok {
			break
		}
		c.Send(ends[1], "write", part)
		copied += len(part.Text())
		c.Release(len(part.Text()))
	}
	return ruby.Int(copied)
}

func osFile(c *call) *os.File {
	f, ok := opened(c).device().(*os.File)
	if !ok {
		c.Refuse("%s on a stream that is not a file", c.Name)
	}
	return f
}

// onDescriptor makes a system call on an open file, and raises its error.
func onDescriptor(c *call, f func(fd int) error) value {
	raw, err := osFile(c).SyscallConn()
	RaiseErrno(c.Interp, err, "")
	RaiseErrno(c.Interp, withRights(c.Interp, func() (failure error) {
		err := raw.Control(func(fd uintptr) { failure = f(int(fd)) })
		return errors.Join(err, failure)
	}), " - "+opened(c).name)
	return ruby.Int(0)
}

// changeOpenFile is onDescriptor for a change, which a file that is only open for reading has not been cleared for.
func changeOpenFile(c *call, f func(fd int) error) value {
	if s := opened(c); s.w == nil {
		RaiseErrno(c.Interp, change(c.Interp, s.name, true, func(ruby.Place) error { return nil }), " - "+s.name)
	}
	defer c.System.Changed()
	return onDescriptor(c, f)
}

func flock(c *call) value {
	how, locked := c.Int(0), false
	attempt := func() bool {
		onDescriptor(c, func(fd int) error {
			err := unix.Flock(fd, how|unix.LOCK_NB)
			locked = err == nil
			if errors.Is(err, syscall.EWOULDBLOCK) {
				return nil
			}
			return err
		})
		if !locked && how&unix.LOCK_NB == 0 {
			pause(c.Interp, 20*time.Millisecond, nil)
			return false
		}
		return true
	}
	waitFor(c.Interp, nil, attempt)
	if !locked {
		return ruby.False
	}
	return ruby.Int(0)
}

func defineOpenFile(t *table) {
	t.Def("path to_path", 0, 0, func(c *call) value { return str(state[*stream](c).name) })
	t.Def("stat", 0, 0, func(c *call) value {
		info, err := osFile(c).Stat()
		RaiseErrno(c.Interp, err, "")
		return ruby.NewObject(statClass, fileStatus{reach(c.Interp, ruby.FileStatus, opened(c).name), info})
	})
	t.Def("size mtime atime ctime", 0, 0, func(c *call) value { return c.Send(c.Send(c.Self, "stat"), c.Name) })
	t.Def("lstat", 0, 0, func(c *call) value { return c.Send(fileClass, "lstat", c.Self) })
	t.Def("flock", 1, 1, flock)
	t.Def("chmod", 1, 1, func(c *call) value {
		mode := uint32(c.Int(0))
		return changeOpenFile(c, func(fd int) error { return unix.Fchmod(fd, mode) })
	})
	t.Def("chown", 2, 2, func(c *call) value {
		uid, gid := ownerArgs(c)
		return changeOpenFile(c, func(fd int) error { return unix.Fchown(fd, uid, gid) })
	})
	t.Def("truncate", 1, 1, func(c *call) value {
		writable(c).unread()
		size := int64(c.Int(0))
		return changeOpenFile(c, func(fd int) error { return unix.Ftruncate(fd, size) })
	})
}

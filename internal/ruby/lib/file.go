package lib

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

const fileTests = "exist? file? directory? symlink? socket? pipe? chardev? blockdev? zero? size? owned? grpowned? setuid? setgid? sticky? " +
	"readable? writable? executable? readable_real? writable_real? executable_real? world_readable? world_writable?"

var (
	fileClass      = class("File", ioClass)
	statClass      = class("File::Stat", ruby.ObjectClass)
	fileTestModule = module("FileTest")
)

func init() {
	fileClass.Define(definePaths, defineFileTests, defineFile)
	fileTestModule.Define(defineFileTests)
	statClass.Define(defineStat)
	ruby.Export(fileClass, fileTestModule)
}

// fromWorkDir returns the name by which the system knows a file.
func fromWorkDir(in *interp, name string) string {
	if dir := WorkDir(in); dir != "" && name != "" && !path.IsAbs(name) {
		name = dir + "/" + name
	}
	if redirector, ok := in.System.(ruby.Redirector); ok && path.IsAbs(name) {
		return redirector.Redirect(name)
	}
	return name
}

// reach is fromWorkDir for a file that is about to be read.
func reach(in *interp, kind ruby.InputKind, name string) string {
	name = fromWorkDir(in, name)
	in.Note(kind, name)
	return name
}

func readFile(in *interp, name string) string {
	// Without O_NONBLOCK, opening a pipe that has no writer would hang the compile.
	var f *os.File
	actual := reach(in, ruby.FileContent, name)
	err := withRights(in, func() (err error) {
		f, err = os.OpenFile(actual, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		return err
	})
	RaiseErrno(in, err, " @ rb_sysopen - "+name)
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode()&(fs.ModeDevice|fs.ModeNamedPipe) != 0 && name != os.DevNull {
		in.Refuse("reading the device or pipe %s", name)
	} else if err == nil && info.Size() > ruby.MaxSize {
		in.Grow(-1)
	}
	data, err := io.ReadAll(io.LimitReader(f, ruby.MaxSize+1))
	RaiseErrno(in, err, " @ io_fread - "+name)
	in.Grow(len(data))
	return string(data)
}

// A fileStatus is a File::Stat.
type fileStatus struct {
	name string
	info fs.FileInfo
}

func stat(in *interp, name string, follow bool) (fileStatus, error) {
	read := os.Lstat
	if follow {
		read = os.Stat
	}
	s := fileStatus{name: reach(in, ruby.FileStatus, name)}
	err := withRights(in, func() (err error) {
		s.info, err = read(s.name)
		return err
	})
	return s, err
}

func (s fileStatus) kind() string {
	switch s.info.Mode().Type() {
	case 0:
		return "file"
	case fs.ModeDir:
		return "directory"
	case fs.ModeSymlink:
		return "link"
	case fs.ModeSocket:
		return "socket"
	case fs.ModeNamedPipe:
		return "fifo"
	case fs.ModeDevice:
		return "blockSpecial"
	}
	return "characterSpecial"
}

func (s fileStatus) raw() *syscall.Stat_t { return s.info.Sys().(*syscall.Stat_t) }

// A fileTest is a question such as directory?, and its answer for a file that is not there.
type fileTest struct {
	ask    func(fileStatus) value
	absent value
}

func fileTestsByName() map[string]fileTest {
	yesNo := func(f func(fileStatus) bool) fileTest {
		return fileTest{func(s fileStatus) value { return ruby.Bool(f(s)) }, ruby.False}
	}
	is := func(kind string) fileTest { return yesNo(func(s fileStatus) bool { return s.kind() == kind }) }
	has := func(bit fs.FileMode) fileTest {
		return yesNo(func(s fileStatus) bool { return s.info.Mode()&bit != 0 })
	}
	may := func(access uint32) fileTest {
		return yesNo(func(s fileStatus) bool { return s.kind() == "link" || unix.Access(s.name, access) == nil })
	}
	anyoneMay := func(bit fs.FileMode) fileTest {
		return fileTest{ask: func(s fileStatus) value {
			if s.info.Mode()&bit == 0 {
				return nil
			}
			return ruby.Int(s.info.Mode().Perm())
		}}
	}
	return map[string]fileTest{
		"exist?": yesNo(func(fileStatus) bool { return true }), "zero? empty?": yesNo(func(s fileStatus) bool { return s.info.Size() == 0 }),
		"file?": is("file"), "directory?": is("directory"), "symlink?": is("link"), "socket?": is("socket"), "pipe?": is("fifo"),
		"chardev?": is("characterSpecial"), "blockdev?": is("blockSpecial"),
		"setuid?": has(fs.ModeSetuid), "setgid?": has(fs.ModeSetgid), "sticky?": has(fs.ModeSticky),
		"readable? readable_real?": may(unix.R_OK), "writable? writable_real?": may(unix.W_OK), "executable? executable_real?": may(unix.X_OK),
		"world_readable?": anyoneMay(0o4), "world_writable?": anyoneMay(0o2),
		"owned?":    yesNo(func(s fileStatus) bool { return int(s.raw().Uid) == os.Geteuid() }),
		"grpowned?": yesNo(func(s fileStatus) bool { return int(s.raw().Gid) == os.Getegid() }),
		"size?": {ask: func(s fileStatus) value {
			if s.info.Size() == 0 {
				return nil
			}
			return ruby.Int(s.info.Size())
		}},
	}
}

func defineFileTests(t *table) {
	for names, test := range fileTestsByName() {
		t.Static(names, 1, 1, func(c *call) value {
			s, err := stat(c.Interp, pathArg(c, 0), names != "symlink?")
			if err != nil {
				return test.absent
			}
			return test.ask(s)
		})
	}
	t.Static("identical?", 2, 2, func(c *call) value {
		a, err := stat(c.Interp, pathArg(c, 0), true)
		if err != nil {
			return ruby.False
		}
		b, err := stat(c.Interp, pathArg(c, 1), true)
		return ruby.Bool(err == nil && os.SameFile(a.info, b.info))
	})
	status := func(c *call, follow bool) value {
		s, err := stat(c.Interp, pathArg(c, 0), follow)
		RaiseErrno(c.Interp, err, " @ rb_file_s_"+c.Name+" - "+pathArg(c, 0))
		return ruby.NewObject(statClass, s)
	}
	t.Static("stat", 1, 1, func(c *call) value { return status(c, true) })
	t.Static("lstat", 1, 1, func(c *call) value { return status(c, false) })
	t.Static("ftype", 1, 1, func(c *call) value { return c.Send(status(c, false), "ftype") })
	t.Static("size mtime ctime atime", 1, 1, func(c *call) value { return c.Send(status(c, true), c.Name) })
}

func defineStat(t *table) {
	t.Static("new", 1, 1, func(c *call) value { return c.Forward(fileClass, "stat", 0) })
	for names, test := range fileTestsByName() {
		t.Def(names, 0, 0, func(c *call) value { return test.ask(state[fileStatus](c)) })
	}
	t.Def("ftype", 0, 0, func(c *call) value { return str(state[fileStatus](c).kind()) })
	t.Def("size mode uid gid ino dev nlink rdev blksize blocks", 0, 0, func(c *call) value {
		s := state[fileStatus](c).raw()
		return map[string]ruby.Int{
			"size": ruby.Int(s.Size), "mode": ruby.Int(s.Mode), "uid": ruby.Int(s.Uid), "gid": ruby.Int(s.Gid),
			"ino": ruby.Int(s.Ino), "dev": ruby.Int(s.Dev), "nlink": ruby.Int(s.Nlink),
			"rdev": ruby.Int(s.Rdev), "blksize": ruby.Int(s.Blksize), "blocks": ruby.Int(s.Blocks),
		}[c.Name]
	})
	t.Def("mtime ctime atime", 0, 0, func(c *call) value {
		s := state[fileStatus](c).raw()
		stamp := map[string]syscall.Timespec{"mtime": s.Mtim, "ctime": s.Ctim, "atime": s.Atim}[c.Name]
		return NewTime(time.Unix(stamp.Unix()))
	})
}

func defineFile(t *table) {
	t.Nest(statClass)
	t.Static("readlink", 1, 1, func(c *call) value {
		target, err := os.Readlink(reach(c.Interp, ruby.FileStatus, pathArg(c, 0)))
		RaiseErrno(c.Interp, err, " @ rb_readlink - "+pathArg(c, 0))
		return str(target)
	})
	t.Static("realpath", 1, 2, func(c *call) value { return str(realPath(c.Interp, pathArg(c, 0), c.Arg(1))) })
	t.Static("realdirpath", 1, 2, func(c *call) value {
		name := joinedTo(c.Interp, pathArg(c, 0), c.Arg(1))
		if _, err := stat(c.Interp, name, true); err == nil {
			return str(realPath(c.Interp, name, nil))
		}
		if _, err := stat(c.Interp, name, false); err == nil || strings.HasSuffix(name, "/") {
			c.Refuse("realdirpath of a link to nothing, or of a folder that is not there,")
		}
		if given := pathArg(c, 0); !path.IsAbs(given) && !isASCII(given) { // Ruby gives binary text for it
			c.Refuse("realdirpath of a relative name that is not ASCII, and not there,")
		}
		return str(path.Join(realPath(c.Interp, dirName(name), nil), baseName(name)))
	})
}

// joinedTo makes a name absolute, and leaves each .. in it for the system to follow.
func joinedTo(in *interp, name string, base value) string {
	if path.IsAbs(name) {
		return name
	}
	return expandPath(in, ".", base, false) + "/" + name
}

func realPath(in *interp, name string, base value) string {
	if name == "" && base == nil {
		RaiseErrno(in, syscall.ENOENT, " @ rb_realpath_internal - ")
	}
	believed := joinedTo(in, name, base)
	actual := reach(in, ruby.FileStatus, believed)
	resolved, err := filepath.EvalSymlinks(actual)
	RaiseErrno(in, err, " @ rb_realpath_internal - "+name)
	// A file that is kept elsewhere goes by the name that the code gave it.
	if isKept := path.IsAbs(believed) && actual != believed; isKept {
		if info, err := os.Lstat(actual); err == nil && info.Mode()&os.ModeSymlink == 0 {
			believed = path.Clean(believed)
			return path.Join(realPath(in, path.Dir(believed), nil), path.Base(believed))
		}
	}
	return resolved
}

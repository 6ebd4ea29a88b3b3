package lib

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
)

var tempfileClass = class("Tempfile", ruby.ObjectClass, ruby.Enumerable)

func init() {
	tempfileClass.Define(defineStream, defineOpenFile, defineTempfile)
	dirClass.Define(func(t *table) {
		t.Static("tmpdir", 0, 0, func(c *call) value { return str(tempDir(c.Interp)) })
		t.Static("mktmpdir", 0, 3, makeTempDir)
	})
	ruby.Export(tempfileClass)
	ruby.Provide("tempfile tmpdir")
}

// Close removes the Tempfiles that the code has left, as Ruby does when it exits. They also go, a
// little later, when the interpreter's Context ends or nothing refers to them any more.
func Close(in *ruby.Interp) {
	for _, file := range processOf(in).tempfiles {
		file.remove()
	}
	processOf(in).tempfiles = nil
}

// A tempfile is a file that is to be removed, unless another has taken its name.
type tempfile struct {
	path string
	info os.FileInfo
}

func (t tempfile) remove() {
	if now, err := os.Lstat(t.path); err == nil && os.SameFile(now, t.info) {
		_ = os.Remove(t.path)
	}
}

func tempDir(in *interp) string {
	for _, name := range [...]string{"TMPDIR", "TMP", "TEMP"} {
		dir, _ := Getenv(in, name)
		if dir == "" {
			continue
		}
		if s, err := stat(in, dir, true); err == nil && s.info.IsDir() {
			return expandPath(in, dir, nil, false)
		}
	}
	return "/tmp"
}

// tempName picks a name from a prefix, or a prefix and a suffix, and a folder. In the system's
// folder for temporary files, the code may then change what has that name.
func tempName(in *interp, affixes, folder value) string {
	parts := toArray(in, affixes).Items
	usable := func(r rune) rune {
		if r < 0x80 && (isAlnum(byte(r)) || strings.ContainsRune(",-._~", r)) {
			return r
		}
		return -1
	}
	prefix, suffix := strings.Map(usable, in.ToS(at(parts, 0))), strings.Map(usable, in.ToS(at(parts, 1)))
	in.Note(ruby.Chance, "")
	dir := tempDir(in)
	if folder != nil {
		dir = pathText(in, folder)
	}
	name := path.Join(dir, fmt.Sprintf("%s%s-%d-%s%s", prefix, in.Now().Format("20060102"), os.Getpid(), strings.ToLower(rand.Text()[:10]), suffix))
	if slices.Contains([]string{"/tmp", "/var/tmp", path.Clean(os.TempDir())}, path.Clean(dir)) {
		processOf(in).temporary = append(processOf(in).temporary, name)
	}
	return name
}

// checkTempName lets through what tempName was written for.
func checkTempName(c *call) {
	plain := *c
	if c.Keywords {
		plain.Options()
	}
	isText := func(v value) bool { return c.IsA(v, ruby.StringClass) }
	parts := toArray(c.Interp, plain.Arg(0)).Items
	isName := len(parts) > 0 && isText(parts[0]) && (at(parts, 1) == nil || isText(parts[1]))
	if len(plain.Args) > 0 && !isName {
		refuseArgument(c, plain.Args[0])
	}
	takes(1, ruby.StringClass, pathnameClass, ruby.NilClass)(&plain)
	if plain.Arg(1) != nil && pathArg(&plain, 1) == "" {
		c.Refuse("a temporary file in a folder with no name")
	}
}

func createTemp(c *call) *stream {
	named := options(c, openOptions)
	m := parseMode(c.Interp, nil, named)
	m.flags = m.flags&^os.O_WRONLY | os.O_RDWR | os.O_CREATE | os.O_EXCL
	return openFile(c.Interp, tempName(c.Interp, c.Arg(0), c.Arg(1)), m, 0o600)
}

func makeTempDir(c *call) (result value) {
	c.Options()
	name := tempName(c.Interp, orElse(c.Arg(0), str("d")), c.Arg(1))
	RaiseErrno(c.Interp, makeDir(c.Interp, name, 0o700), " @ dir_s_mkdir - "+name)
	if c.Block == nil {
		return str(name)
	}
	c.Ensure(func() { result = c.Yield(str(name)) }, func() { c.Send(topConst(c.Interp, "FileUtils"), "remove_entry", str(name)) })
	return result
}

func defineTempfile(t *table) {
	t.Private("initialize", 0, 3, func(c *call) value {
		s := createTemp(c)
		info, err := s.r.(*os.File).Stat()
		RaiseErrno(c.Interp, err, "")
		// Code that forgets to unlink it, or is stopped first, must not fill a daemon's /tmp.
		file := tempfile{fromWorkDir(c.Interp, s.name), info}
		processOf(c.Interp).tempfiles = append(processOf(c.Interp).tempfiles, file)
		forget := context.AfterFunc(c.Lifetime(), file.remove)
		runtime.AddCleanup(processOf(c.Interp), func(file tempfile) {
			forget()
			file.remove()
		}, file)
		return setState(c, s)
	})
	defineOpening(t)
	t.Static("create", 0, 3, func(c *call) (result value) {
		s := createTemp(c)
		file := ruby.NewObject(fileClass, s)
		if c.Block == nil {
			return file
		}
		c.Ensure(func() { result = closing(c, file) }, func() { removeIfThere(c.Interp, s.name) })
		return result
	})
	t.Def("path to_path", 0, 0, func(c *call) value { return optional(state[*stream](c).name, state[*stream](c).name != "") })
	t.Def("inspect", 0, 0, func(c *call) value {
		s := state[*stream](c)
		if s.device() == nil {
			return str("#<Tempfile:" + s.name + " (closed)>")
		}
		return str("#<Tempfile:" + s.name + ">")
	})
	t.Def("to_io", 0, 0, func(c *call) value { return ruby.NewObject(fileClass, state[*stream](c)) })
	t.Def("zip reverse_each each_cons each_slice max min max_by min_by", 0, many, func(c *call) value {
		if len(c.Args) > 0 {
			c.Refuse("Tempfile#%s with arguments", c.Name)
		}
		return c.Forward(c.Send(c.Self, "to_io"), c.Name, 0)
	})
	t.Def("size length", 0, 0, func(c *call) value {
		if state[*stream](c).device() == nil {
			return c.Send(fileClass, "size", c.Self)
		}
		return c.Send(c.Send(c.Self, "stat"), "size")
	})
	t.Def("open", 0, 0, func(c *call) value {
		s := state[*stream](c)
		s.close(c.Interp)
		*s = *openFile(c.Interp, s.name, openMode{flags: os.O_RDWR, encoding: s.encoding}, 0)
		return c.Send(c.Self, "to_io")
	})
	unlink := func(c *call) value {
		s := state[*stream](c)
		if s.name == "" {
			return nil
		}
		removeIfThere(c.Interp, s.name)
		s.name = ""
		return ruby.True
	}
	t.Def("unlink delete", 0, 0, unlink)
	t.Def("close", 0, 1, func(c *call) value {
		state[*stream](c).close(c.Interp)
		if ruby.Truthy(c.Arg(0)) {
			return unlink(c)
		}
		return nil
	})
	t.Def("close!", 0, 0, func(c *call) value { return c.Send(c.Self, "close", ruby.True) })
}

func removeIfThere(in *interp, name string) {
	if _, err := os.Lstat(fromWorkDir(in, name)); err == nil {
		in.Send(fileClass, "unlink", str(name))
	}
}

package lib

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"example.com/pullet/internal/ruby"
)

const fileTests = "exist? file? directory? symlink? socket? pipe? chardev? blockdev? zero? size? owned? grpowned? setuid? setgid? sticky? " +
	"readable? writable? executable? readable_real? writable_real? executable_real? world_readable? world_writable?"

var (
	fileClass      = class("File", ruby.IOClass, ruby.Enumerable)
	statClass      = class("File::Stat", ruby.ObjectClass)
	dirClass       = class("Dir", ruby.ObjectClass)
	fileTestModule = module("FileTest")
)

func init() {
	fileClass.Define(definePaths, defineFileTests, defineFile)
	fileTestModule.Define(defineFileTests)
	statClass.Define(defineStat)
	dirClass.Define(defineDir)
	ruby.Export(fileClass, dirClass, fileTestModule)
}

// reach returns the name by which the system knows a file, and reports the contact.
func reach(in *interp, kind ruby.InputKind, name string) string {
	if dir := WorkDir(in); dir != "" && name != "" && !path.IsAbs(name) {
		name = dir + "/" + name
	}
	in.Note(kind, name)
	return name
}

func readFile(in *interp, name string) string {
	// Without O_NONBLOCK, opening a pipe that has no writer would hang the compile.
	f, err := os.OpenFile(reach(in, ruby.FileContent, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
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
	if name = reach(in, ruby.FileStatus, name); follow {
		read = os.Stat
	}
	info, err := read(name)
	return fileStatus{name, info}, err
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

// test answers one of fileTests.
func (s fileStatus) test(name string) value {
	mode := s.info.Mode()
	switch name = strings.TrimSuffix(strings.TrimSuffix(name, "?"), "_real"); name {
	case "exist":
		return ruby.True
	case "zero", "empty":
		return ruby.Bool(s.info.Size() == 0)
	case "size":
		if s.info.Size() == 0 {
			return nil
		}
		return ruby.Int(s.info.Size())
	case "world_readable", "world_writable":
		if mode&map[string]fs.FileMode{"world_readable": 4, "world_writable": 2}[name] == 0 {
			return nil
		}
		return ruby.Int(mode.Perm())
	case "owned":
		return ruby.Bool(int(s.info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid())
	case "grpowned":
		return ruby.Bool(int(s.info.Sys().(*syscall.Stat_t).Gid) == os.Getegid())
	case "setuid", "setgid", "sticky":
		return ruby.Bool(mode&map[string]fs.FileMode{"setuid": fs.ModeSetuid, "setgid": fs.ModeSetgid, "sticky": fs.ModeSticky}[name] != 0)
	case "readable", "writable", "executable":
		return ruby.Bool(unix.Access(s.name, 1<<strings.IndexByte("ewr", name[0])) == nil)
	}
	kinds := map[string]string{"symlink": "link", "pipe": "fifo", "chardev": "characterSpecial", "blockdev": "blockSpecial"}
	return ruby.Bool(s.kind() == name || s.kind() == kinds[name])
}

func defineFileTests(t *table) {
	t.Static(fileTests+" empty?", 1, 1, func(c *call) value {
		s, err := stat(c.Interp, pathArg(c, 0), c.Name != "symlink?")
		switch {
		case err == nil:
			return s.test(c.Name)
		case hasWord("size? world_readable? world_writable?", c.Name):
			return nil
		}
		return ruby.False
	})
	t.Static("stat lstat size mtime ctime atime ftype", 1, 1, func(c *call) value {
		s, err := stat(c.Interp, pathArg(c, 0), c.Name != "lstat" && c.Name != "ftype")
		RaiseErrno(c.Interp, err, " @ rb_file_s_"+c.Name+" - "+pathArg(c, 0))
		if strings.HasSuffix(c.Name, "stat") {
			return ruby.NewObject(statClass, s)
		}
		return c.Send(ruby.NewObject(statClass, s), c.Name)
	})
}

func defineStat(t *table) {
	t.Static("new", 1, 1, func(c *call) value { return c.Forward(fileClass, "stat", 0) })
	t.Def(fileTests, 0, 0, func(c *call) value { return state[fileStatus](c).test(c.Name) })
	t.Def("ftype", 0, 0, func(c *call) value { return str(state[fileStatus](c).kind()) })
	t.Def("size mode uid gid ino dev nlink", 0, 0, func(c *call) value {
		s := state[fileStatus](c).info.Sys().(*syscall.Stat_t)
		return map[string]ruby.Int{
			"size": ruby.Int(s.Size), "mode": ruby.Int(s.Mode), "uid": ruby.Int(s.Uid), "gid": ruby.Int(s.Gid),
			"ino": ruby.Int(s.Ino), "dev": ruby.Int(s.Dev), "nlink": ruby.Int(s.Nlink),
		}[c.Name]
	})
	t.Def("mtime ctime atime", 0, 0, func(c *call) value {
		s := state[fileStatus](c).info.Sys().(*syscall.Stat_t)
		stamp := map[string]syscall.Timespec{"mtime": s.Mtim, "ctime": s.Ctim, "atime": s.Atim}[c.Name]
		return NewTime(time.Unix(stamp.Unix()))
	})
}

func defineFile(t *table) {
	t.Nest(statClass)
	t.Static("open new", 1, 4, func(c *call) value {
		mode := orElse(options(c, "mode encoding external_encoding").Option("mode"), orElse(c.Arg(1), str("r")))
		access, _, _ := strings.Cut(c.ToS(mode), ":")
		if !hasWord("r rb rt 0", access) {
			c.Refuse("opening a file for writing")
		}
		r := &reader{name: pathArg(c, 0), content: str(readFile(c.Interp, pathArg(c, 0)))}
		if access == "rb" {
			r.content.Encoding = binary
		} else if strings.Contains(strings.ToLower(c.ToS(mode)), "bom|") {
			r.content.Set(strings.TrimPrefix(r.content.Text(), "\uFEFF"))
		}
		return keyOf(c, instance(c, r))
	})
	t.Def("path to_path", 0, 0, func(c *call) value { return str(state[*reader](c).name) })
	t.Def("stat size mtime", 0, 0, func(c *call) value { return c.Send(fileClass, c.Name, c.Self) })
	t.Static("readlink", 1, 1, func(c *call) value {
		target, err := os.Readlink(reach(c.Interp, ruby.FileStatus, pathArg(c, 0)))
		RaiseErrno(c.Interp, err, " @ rb_readlink - "+pathArg(c, 0))
		return str(target)
	})
	t.Static("realpath", 1, 2, func(c *call) value {
		name := pathArg(c, 0)
		if !path.IsAbs(name) {
			name = expandPath(c.Interp, ".", c.Arg(1), false) + "/" + name
		}
		resolved, err := filepath.EvalSymlinks(reach(c.Interp, ruby.FileStatus, name))
		RaiseErrno(c.Interp, err, " @ rb_realpath_internal - "+pathArg(c, 0))
		return str(resolved)
	})
}

// alternatives writes out the braces of a pattern, since Ruby lists the matches of each choice in turn.
func alternatives(in *interp, pattern string) []string {
	depth, cuts := 0, []int(nil)
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				cuts = []int{i}
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			var all []string
			for j, end := range append(cuts[1:len(cuts):len(cuts)], i) {
				in.Grow(len(pattern))
				all = append(all, alternatives(in, pattern[:cuts[0]]+pattern[cuts[j]+1:end]+pattern[i+1:])...)
			}
			return all
		}
	}
	return []string{pattern}
}

// expand lists the files that match the remaining parts of a pattern, under a prefix that is empty or ends in a slash.
func expand(in *interp, base, prefix string, parts []string, flags int) (found []string) {
	in.Step()
	actual := prefix
	if !path.IsAbs(prefix) {
		actual = base + "/" + prefix
	}
	if len(parts) == 0 {
		if _, err := stat(in, actual, false); err != nil || prefix == "" {
			return nil
		}
		return []string{prefix}
	}
	part, rest, slash := parts[0], parts[1:], "/"[:min(1, len(parts)-1)]
	if !strings.ContainsAny(part, `*?[\`) {
		return expand(in, base, prefix+part+slash, rest, flags)
	}
	entries, _ := os.ReadDir(reach(in, ruby.Listing, actual)) // as in Ruby, an unreadable folder has no matches
	recursive := part == "**" && len(rest) > 0
	if recursive {
		found = expand(in, base, prefix, rest, flags)
	}
	for _, entry := range entries {
		matches, _ := doublestar.Match(part, entry.Name()) // a bad pattern matches nothing
		switch {
		case !matches || entry.Name()[0] == '.' && part[0] != '.' && flags&fnmDotMatch == 0:
		case !recursive:
			found = append(found, expand(in, base, prefix+entry.Name()+slash, rest, flags)...)
		case entry.IsDir():
			found = append(found, expand(in, base, prefix+entry.Name()+"/", parts, flags)...)
		}
	}
	if recursive {
		slices.SortStableFunc(found, comparePaths)
	}
	return found
}

func comparePaths(a, b string) int {
	return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
}

func glob(c *call) value {
	named, found := options(c, "base sort flags"), list()
	flags, patterns := c.ToInt(orElse(named.Option("flags"), ruby.Int(0))), list()
	if c.Name == "glob" && len(c.Args) == 2 {
		flags, c.Args = c.Int(1), c.Args[:1]
	}
	flatten(c.Interp, patterns, c.Args, 1)
	for _, item := range patterns.Items {
		var names []string
		whole := pathText(c.Interp, item)
		for _, pattern := range alternatives(c.Interp, whole) {
			base := "/"
			if !path.IsAbs(pattern) {
				base = expandPath(c.Interp, ".", named.Option("base"), false)
			}
			names = append(names, expand(c.Interp, base, "", strings.Split(pattern, "/"), flags)...)
		}
		if wild := strings.Index(whole, "**/"); wild >= 0 && wild < strings.IndexByte(whole, '{') {
			slices.SortStableFunc(names, comparePaths) // braces after ** are matched in one walk
		}
		push(c.Interp, found, ruby.Strs(names).Items...)
	}
	return listOrYield(c, found)
}

// children lists a folder in the system's order, as Ruby does.
func children(in *interp, name string) []string {
	f, err := os.OpenFile(reach(in, ruby.Listing, name), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	RaiseErrno(in, err, " @ dir_initialize - "+name)
	defer f.Close()
	names, err := f.Readdirnames(0)
	RaiseErrno(in, err, " - "+name)
	return names
}

func defineDir(t *table) {
	t.Static("glob []", 1, many, glob)
	t.Static("exist?", 1, 1, func(c *call) value { return c.Forward(fileClass, "directory?", 0) })
	t.Static("empty?", 1, 1, func(c *call) value { return ruby.Bool(len(children(c.Interp, pathArg(c, 0))) == 0) })
	t.Static("pwd getwd", 0, 0, func(c *call) value { return str(currentDir(c.Interp)) })
	t.Static("home", 0, 1, func(c *call) value { return str(homeOf(c.Interp, textOr(c, 0, ""))) })
	t.Static("entries children foreach each_child", 1, 1, func(c *call) value {
		names := children(c.Interp, pathArg(c, 0))
		if !strings.Contains(c.Name, "child") {
			names = append([]string{".", ".."}, names...)
		}
		if !strings.Contains(c.Name, "each") {
			return ruby.Strs(names)
		}
		return yieldAll(c, slices.Values(ruby.Strs(names).Items))
	})
	t.Static("chdir", 1, 1, func(c *call) value {
		target, current := expandPath(c.Interp, pathArg(c, 0), nil, false), &processOf(c.Interp).dir
		_, err := stat(c.Interp, target+"/.", true)
		RaiseErrno(c.Interp, err, " @ dir_chdir0 - "+pathArg(c, 0))
		previous := *current
		if *current = target; c.Block == nil {
			return ruby.Int(0)
		}
		defer func() { *current = previous }()
		return c.Yield(str(pathArg(c, 0)))
	})
}

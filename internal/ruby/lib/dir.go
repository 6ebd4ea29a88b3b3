package lib

import (
	"os"
	"slices"
	"syscall"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbglob"
)

var dirClass = class("Dir", ruby.ObjectClass, ruby.Enumerable)

func init() {
	dirClass.Define(defineDir, defineOpenDir)
	ruby.Export(dirClass)
}

func glob(c *call, takesFlags bool) *ruby.Array {
	named, found := c.Named(many, "base sort flags"), list()
	flags, patterns := c.ToInt(orElse(named.Option("flags"), ruby.Int(0))), list()
	if takesFlags && len(c.Args) == 2 {
		flags, c.Args = c.Int(1), c.Args[:1]
	}
	if rbglob.Flags(flags)&^(rbglob.NoEscape|rbglob.Pathname|rbglob.DotMatch|rbglob.CaseFold|rbglob.ExtGlob) != 0 {
		c.Refuse("the flags %d of a glob", flags)
	}
	search := rbglob.Search{Base: WorkDir(c.Interp), Flags: rbglob.Flags(flags), Visit: func(path string, lists bool) {
		kind := ruby.FileStatus
		if lists {
			kind = ruby.Listing
		}
		c.Step()
		c.Note(kind, path)
	}}
	search.Overlay, _ = c.System.(ruby.Redirector)
	if base := named.Option("base"); base != nil {
		search.Base = expandPath(c.Interp, ".", base, false)
	}
	patterns.Items = c.Args
	if takesFlags {
		needArgs(c, 1, 1)
		if several, ok := c.Args[0].(*ruby.Array); ok {
			patterns = several
		}
	}
	for _, pattern := range patterns.Items {
		push(c.Interp, found, ruby.Strs(search.Glob(pathText(c.Interp, pattern))).Items...)
	}
	return found
}

// children lists a folder in the system's order, as Ruby does.
func children(in *interp, name string) (names []string) {
	actual := reach(in, ruby.Listing, name)
	RaiseErrno(in, withRights(in, func() error {
		f, err := os.OpenFile(actual, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if err != nil {
			return err
		}
		defer f.Close()
		names, err = f.Readdirnames(0)
		return err
	}), " @ dir_initialize - "+name)
	if redirector, ok := in.System.(ruby.Redirector); ok {
		for _, added := range redirector.Added(expandPath(in, name, nil, false)) {
			if !slices.Contains(names, added) {
				names = append(names, added)
			}
		}
	}
	return names
}

func withDots(names []string) []string { return append([]string{".", ".."}, names...) }

func yieldNames(c *call, names []string) value {
	if c.Block == nil {
		return enumerate(c)
	}
	return listOrYield(c, ruby.Strs(names))
}

func defineDir(t *table) {
	listed := func(c *call) []string { return children(c.Interp, pathArg(c, 0)) }
	t.Static("glob", 1, 3, func(c *call) value { return listOrYield(c, glob(c, true)) })
	t.Static("[]", 0, many, func(c *call) value { return glob(c, false) })
	t.Static("exist?", 1, 1, func(c *call) value { return ruby.Bool(isDirectory(c.Interp, pathArg(c, 0))) })
	t.Static("empty?", 1, 1, func(c *call) value {
		s, err := stat(c.Interp, pathArg(c, 0), true)
		RaiseErrno(c.Interp, err, " @ rb_dir_s_empty_p - "+pathArg(c, 0))
		return ruby.Bool(s.info.IsDir() && len(listed(c)) == 0)
	})
	t.Static("pwd getwd", 0, 0, func(c *call) value { return str(currentDir(c.Interp)) })
	t.Static("home", 0, 1, func(c *call) value { return str(homeOf(c.Interp, textOr(c, 0, ""))) })
	t.Static("entries", 1, 2, func(c *call) value { return ruby.Strs(withDots(listed(c))) })
	t.Static("children", 1, 2, func(c *call) value { return ruby.Strs(listed(c)) })
	t.Static("foreach", 1, 2, func(c *call) value { return yieldNames(c, withDots(listed(c))) })
	t.Static("each_child", 1, 2, func(c *call) value { return yieldNames(c, listed(c)) })
	t.Static("chdir", 0, 1, changeDir)
}

func isDirectory(in *interp, name string) bool {
	s, err := stat(in, name, true)
	return err == nil && s.info.IsDir()
}

func changeDir(c *call) value {
	if len(c.Args) == 0 {
		c.Args = []value{str(homeOf(c.Interp, ""))}
	}
	name, state := pathArg(c, 0), processOf(c.Interp)
	_, err := stat(c.Interp, name+"/.", true)
	if name == "" {
		err = syscall.ENOENT
	}
	RaiseErrno(c.Interp, err, " @ dir_chdir0 - "+name)
	previous := state.dir
	state.dir = realPath(c.Interp, name, nil)
	if c.Block == nil {
		return ruby.Int(0)
	}
	defer func() { state.dir = previous }()
	return c.Yield(str(name))
}

// An openDir is an instance of Dir, which is listed when it is opened.
type openDir struct {
	name  string
	names []string
	next  int
}

func defineOpenDir(t *table) {
	self := state[*openDir]
	t.Private("initialize", 1, 2, func(c *call) value {
		return setState(c, &openDir{name: pathArg(c, 0), names: withDots(children(c.Interp, pathArg(c, 0)))})
	})
	t.Static("open", 1, 2, func(c *call) value { return closing(c, withoutBlock(c, c.Self, "new")) })
	t.Def("path to_path", 0, 0, func(c *call) value { return str(self(c).name) })
	t.Def("inspect", 0, 0, func(c *call) value { return str("#<Dir:" + self(c).name + ">") })
	t.Def("close", 0, 0, constant(nil))
	t.Def("children", 0, 0, func(c *call) value { return ruby.Strs(self(c).names[2:]) })
	t.Def("each", 0, 0, func(c *call) value { return yieldAll(c, slices.Values(ruby.Strs(self(c).names).Items)) })
	t.Def("each_child", 0, 0, func(c *call) value { return yieldAll(c, slices.Values(ruby.Strs(self(c).names[2:]).Items)) })
	t.Def("read", 0, 0, func(c *call) value {
		self(c).next++
		return at(ruby.Strs(self(c).names).Items, self(c).next-1)
	})
	t.Def("rewind", 0, 0, func(c *call) value {
		self(c).next = 0
		return c.Self
	})
}

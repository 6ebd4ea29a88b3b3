package lib

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbglob"
)

var pathnameClass = class("Pathname", ruby.ObjectClass)

func init() {
	pathnameClass.Define(definePathname, definePathnameFiles)
	ruby.Kernel.Define(func(t *table) {
		t.Function("Pathname", 1, 1, func(c *call) value { return newPathname(pathArg(c, 0)) })
	})
	ruby.Export(pathnameClass)
	ruby.Provide("pathname")
}

type pathname string

func (p pathname) HashKey() string { return string(p) }

func newPathname(name string) value { return ruby.NewObject(pathnameClass, pathname(name)) }

func ownPath(c *call) string { return string(state[pathname](c)) }

func asPathnames(in *interp, names value) *ruby.Array {
	all := list()
	for name := range elements(in, names) {
		push(in, all, newPathname(pathText(in, name)))
	}
	return all
}

// appendPath is Pathname#+. Only a .. at the join cancels a name.
func appendPath(base, more string) string {
	if path.IsAbs(more) {
		return more
	}
	if strings.HasPrefix(base, "//") { // Ruby keeps each leading slash
		rest := strings.TrimLeft(base, "/")
		return base[:len(base)-len(rest)-1] + appendPath("/"+rest, more)
	}
	for {
		first, rest, _ := strings.Cut(more, "/")
		switch last := baseName(base); {
		case first == ".", first == ".." && last == "/":
		case last == "." && base != ".":
			base = dirName(base)
			continue
		case first == ".." && last != ".." && last != "." && last != "":
			base = dirName(base)
		case more == "" && last != "/":
			return cmp.Or(strings.TrimRight(base, "/"), ".")
		case last == "." || last == "":
			return more
		default:
			return strings.TrimRight(base, "/") + "/" + more
		}
		more = strings.TrimLeft(rest, "/")
	}
}

func definePathname(t *table) {
	t.Private("initialize", 1, 1, func(c *call) value { return setState(c, pathname(pathArg(c, 0))) })
	t.Def("to_s to_path", 0, 0, func(c *call) value { return str(ownPath(c)) })
	t.Def("inspect", 0, 0, func(c *call) value { return str("#<Pathname:" + ownPath(c) + ">") })
	t.Def("== ===", 1, 1, func(c *call) value { return ruby.Bool(ruby.Eql(c.Self, c.Args[0])) })
	t.Def("<=>", 1, 1, func(c *call) value {
		if other, ok := dataOf[pathname](c.Args[0]); ok {
			return ruby.Int(rbglob.ComparePaths(ownPath(c), string(other)))
		}
		return nil
	})
	t.Def("+ /", 1, 1, func(c *call) value { return newPathname(appendPath(ownPath(c), pathArg(c, 0))) })
	t.Def("join", 0, many, func(c *call) value {
		if len(c.Args) == 0 {
			return c.Self
		}
		joined := pathArg(c, len(c.Args)-1)
		for i := len(c.Args) - 2; i >= 0 && !path.IsAbs(joined); i-- {
			joined = appendPath(pathArg(c, i), joined)
		}
		return newPathname(appendPath(ownPath(c), joined))
	})
	t.Def("parent", 0, 0, func(c *call) value { return newPathname(appendPath(ownPath(c), "..")) })
	t.Def("cleanpath", 0, 1, func(c *call) value {
		if ruby.Truthy(c.Arg(0)) {
			c.Refuse("a cleanpath that considers symlinks")
		}
		return newPathname(path.Clean(ownPath(c)))
	})
	t.Def("absolute?", 0, 0, func(c *call) value { return ruby.Bool(path.IsAbs(ownPath(c))) })
	t.Def("relative?", 0, 0, func(c *call) value { return ruby.Bool(!path.IsAbs(ownPath(c))) })
	t.Def("root?", 0, 0, func(c *call) value { return ruby.Bool(baseName(ownPath(c)) == "/") })
	t.Def("sub", 1, 2, func(c *call) value { return newPathname(c.ToS(c.Forward(str(ownPath(c)), "sub", 0))) })
	t.Def("sub_ext", 1, 1, func(c *call) value {
		if name := ownPath(c); extension(name) == "." || !strings.HasSuffix(name, extension(name)) {
			c.Refuse("sub_ext of a name that ends with a dot or a slash")
		}
		return newPathname(strings.TrimSuffix(ownPath(c), extension(ownPath(c))) + c.Text(0))
	})
	t.Def("each_filename", 0, 0, func(c *call) value {
		return yieldNames(c, strings.FieldsFunc(ownPath(c), func(r rune) bool { return r == '/' }))
	})
	upwards := func(c *call) []string {
		if strings.HasPrefix(ownPath(c), "//") {
			c.Refuse("%s of a path that starts with two slashes", c.Name)
		}
		names := []string{ownPath(c)}
		for name := ownPath(c); strings.Contains(strings.TrimRight(name, "/"), "/"); {
			name = dirName(name)
			c.Grow(len(name))
			names = append(names, name)
		}
		return names
	}
	iterator(t, "ascend", 0, 0, func(c *call) value { return listOrYield(c, asPathnames(c.Interp, ruby.Strs(upwards(c)))) })
	iterator(t, "descend", 0, 0, func(c *call) value {
		names := upwards(c)
		slices.Reverse(names)
		return listOrYield(c, asPathnames(c.Interp, ruby.Strs(names)))
	})
	t.Def("relative_path_from", 1, 1, func(c *call) value {
		relative, err := filepath.Rel(pathArg(c, 0), ownPath(c))
		if err != nil {
			c.Raise(ruby.ArgumentError, "different prefix: %q and %q", ownPath(c), pathArg(c, 0))
		}
		return newPathname(relative)
	})
}

// definePathnameFiles defines the methods that hand the name to File or Dir.
func definePathnameFiles(t *table) {
	via := func(c *call, owner *ruby.Class, method string) value {
		c.Args = append([]value{str(ownPath(c))}, c.Args...)
		return c.Forward(owner, method, 0)
	}
	t.Def(fileTests+" extname read binread readlines open write binwrite rename truncate size stat lstat mtime ctime atime ftype", 0, many, func(c *call) value {
		return via(c, fileClass, c.Name)
	})
	renamed := func(c *call) value { return newPathname(c.ToS(via(c, fileClass, c.Name))) }
	t.Def("basename expand_path realpath", 0, 1, renamed)
	t.Def("dirname readlink", 0, 0, renamed)
	t.Def("rmdir", 0, 0, func(c *call) value { return via(c, dirClass, c.Name) })
	t.Def("mkdir", 0, 1, func(c *call) value {
		return c.Send(dirClass, "mkdir", str(ownPath(c)), ruby.Int(intOr(c, 0, 0o777)))
	})
	t.Def("mkpath rmtree", 0, 1, func(c *call) value {
		via(c, topConst(c.Interp, "FileUtils").(*ruby.Class), c.Name)
		return nil
	})
	for names, method := range map[string]string{
		"chmod": "chmod", "chown": "chown", "lchown": "lchown", "utime": "utime", "make_symlink": "symlink", "make_link": "link",
	} {
		t.Def(names, 1, 2, func(c *call) value { return c.Send(fileClass, method, append(c.Args, c.Self)...) })
	}
	for name, onFolder := range map[string]string{"unlink": "rmdir", "delete": "rmdir", "empty?": "empty?"} {
		t.Def(name, 0, 0, func(c *call) value {
			if s, err := stat(c.Interp, ownPath(c), name == "empty?"); err == nil && s.info.IsDir() {
				return via(c, dirClass, onFolder)
			}
			return via(c, fileClass, name)
		})
	}
	iterator(t, "find", 0, 0, func(c *call) value {
		return c.SendBlock(topConst(c.Interp, "Find"), "find", ruby.NewProc(func(args []value) value {
			name := c.ToS(args[0])
			if ownPath(c) == "." {
				name = strings.TrimPrefix(name, "./")
			}
			return c.Yield(newPathname(name))
		}), c.Self)
	})
	t.Def("split", 0, 0, func(c *call) value { return asPathnames(c.Interp, via(c, fileClass, "split")) })
	t.Def("each_line", 0, 2, func(c *call) value { return via(c, fileClass, "foreach") })
	t.Def("entries", 0, 0, func(c *call) value { return asPathnames(c.Interp, via(c, dirClass, "entries")) })
	t.Def("fnmatch fnmatch?", 1, 2, func(c *call) value {
		return ruby.Bool(rbglob.Match(c.Text(0), ownPath(c), rbglob.Flags(intOr(c, 1, 0))))
	})
	listed := func(c *call, names value) value { return listOrYield(c, asPathnames(c.Interp, names)) }
	childrenOf := func(c *call) value {
		names, withFolder := children(c.Interp, ownPath(c)), len(c.Args) == 0 || ruby.Truthy(c.Args[0])
		for i := 0; i < len(names) && withFolder; i++ {
			names[i] = appendPath(ownPath(c), names[i])
		}
		return asPathnames(c.Interp, ruby.Strs(names))
	}
	t.Def("children", 0, 1, childrenOf)
	t.Def("each_child", 0, 1, func(c *call) value { return c.SendBlock(childrenOf(c), "each", c.Block) })
	t.Def("glob", 1, 1, func(c *call) value {
		below := &call{Interp: c.Interp, Name: "glob", Args: []value{c.Args[0], hashOf(ruby.Symbol("base"), str(ownPath(c)))}, Keywords: true}
		found := list()
		for name := range elements(c.Interp, below.Forward(dirClass, "glob", 0)) {
			push(c.Interp, found, str(appendPath(ownPath(c), c.ToS(name))))
		}
		return listed(c, found)
	})
	t.Static("glob", 1, 2, func(c *call) value { return listed(c, withoutBlock(c, dirClass, "glob")) })
	t.Static("pwd getwd", 0, 0, func(c *call) value { return newPathname(currentDir(c.Interp)) })
}

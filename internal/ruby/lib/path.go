package lib

import (
	"os"
	"path"
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbglob"
)

// pathText reads a String or a Pathname.
func pathText(in *interp, v value) string {
	if _, ok := v.(*ruby.Object); ok && in.RespondTo(v, "to_path") {
		v = in.Send(v, "to_path")
	}
	s := in.ToStr(v).Text()
	if strings.Contains(s, "\x00") {
		in.Raise(ruby.ArgumentError, "path name contains null byte")
	}
	return s
}

func pathArg(c *call, i int) string { return pathText(c.Interp, c.Arg(i)) }

func baseName(name string) string {
	if name == "" {
		return ""
	}
	return path.Base(name)
}

func dirName(name string) string {
	rest, root := strings.TrimLeft(name, "/"), ""
	if rest != name {
		root = "/"
	}
	dir, _ := path.Split(strings.TrimRight(rest, "/"))
	dir = root + strings.TrimRight(dir, "/")
	if dir == "" {
		return "."
	}
	return dir
}

func extension(name string) string { return path.Ext(strings.TrimLeft(baseName(name), ".")) }

func joinPaths(in *interp, parts []value) string {
	in.Enter()
	defer in.Leave()
	joined := ""
	for i, item := range parts {
		if nested, ok := item.(*ruby.Array); ok {
			item = str(joinPaths(in, nested.Items))
		}
		switch part := pathText(in, item); {
		case i == 0:
			joined = part
		case strings.HasPrefix(part, "/"):
			joined = strings.TrimRight(joined, "/") + part
		default:
			joined = strings.TrimSuffix(joined, "/") + "/" + part
		}
		joinCost(in, len(joined), 0)
	}
	return joined
}

func currentDir(in *interp) string {
	if dir := WorkDir(in); dir != "" {
		return dir
	}
	in.Note(ruby.Identity, "working directory")
	dir, err := os.Getwd()
	RaiseErrno(in, err, " - getcwd")
	return dir
}

func expandPath(in *interp, name string, base value, tilde bool) string {
	if base != nil {
		base = str(pathText(in, base)) // even if the name has no need of it
	}
	if tilde && strings.HasPrefix(name, "~") {
		user, rest, _ := strings.Cut(name[1:], "/")
		name = homeOf(in, user) + "/" + rest
	}
	switch {
	case path.IsAbs(name):
		return path.Clean(name)
	case base != nil:
		return path.Join(expandPath(in, pathText(in, base), nil, tilde), name)
	}
	return path.Join(currentDir(in), name)
}

// definePaths defines the methods of File that only work on names.
func definePaths(t *table) {
	t.Const("SEPARATOR", frozen("/"))
	t.Const("Separator", frozen("/"))
	t.Const("ALT_SEPARATOR", nil)
	t.Const("PATH_SEPARATOR", frozen(":"))
	t.Static("path", 1, 1, func(c *call) value { return str(pathArg(c, 0)) })
	t.Static("join", 0, many, func(c *call) value { return str(joinPaths(c.Interp, c.Args)) })
	t.Static("extname", 1, 1, func(c *call) value { return str(extension(pathArg(c, 0))) })
	t.Static("split", 1, 1, func(c *call) value { return list(str(dirName(pathArg(c, 0))), str(baseName(pathArg(c, 0)))) })
	t.Static("absolute_path?", 1, 1, func(c *call) value { return ruby.Bool(path.IsAbs(pathArg(c, 0))) })
	t.Static("basename", 1, 2, func(c *call) value {
		base, suffix := baseName(pathArg(c, 0)), ""
		if len(c.Args) > 1 {
			suffix = c.Text(1)
		}
		if suffix == ".*" {
			suffix = extension(base)
		}
		if base == suffix {
			return str(base)
		}
		return str(strings.TrimSuffix(base, suffix))
	})
	t.Static("dirname", 1, 2, func(c *call) value {
		name := pathArg(c, 0)
		if intOr(c, 1, 1) < 0 {
			c.Raise(ruby.ArgumentError, "negative level: %d", c.Int(1))
		}
		for range min(intOr(c, 1, 1), len(name)+1) {
			name = dirName(name)
		}
		return str(name)
	})
	for name, tilde := range map[string]bool{"expand_path": true, "absolute_path": false} {
		t.Static(name, 1, 2, func(c *call) value { return str(expandPath(c.Interp, pathArg(c, 0), c.Arg(1), tilde)) })
	}
	t.Static("fnmatch fnmatch?", 2, 3, func(c *call) value {
		return ruby.Bool(rbglob.Match(c.Text(0), pathArg(c, 1), rbglob.Flags(int32Or(c, 2, 0))))
	})
}

package lang

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"example.com/pullet/internal/augeas/lens"
	"example.com/pullet/internal/augeas/paths"
	"example.com/pullet/internal/augeas/tree"
)

// arguments are those of a built-in function, already converted to the types that it declares.
type arguments []value

func (a arguments) text(i int) string          { return a[i].(string) }
func (a arguments) pattern(i int) lens.Pattern { return a[i].(lens.Pattern) }
func (a arguments) lens(i int) *lens.Lens      { return a[i].(*lens.Lens) }

// curry makes a function that takes arguments of the given types one by one, and then runs body.
func curry(body func(arguments) (value, error), types ...string) *function {
	var after func(given arguments) *function
	after = func(given arguments) *function {
		return &function{parameter: types[len(given)], call: func(v value) (value, error) {
			all := append(slices.Clip(given), v)
			if len(all) < len(types) {
				return after(all), nil
			}
			return body(all)
		}}
	}
	return after(nil)
}

// builtin gives the built-in function of a name, or nil.
func (lib *Library) builtin(name string) *function {
	if lib.builtins == nil {
		lib.builtins = map[string]*function{}
		lib.defineLenses()
		lib.defineTrees()
		lib.defineFiles()
		lib.defineDebugging()
	}
	return lib.builtins[name]
}

func (lib *Library) define(name string, body func(arguments) (value, error), types ...string) {
	lib.builtins[name] = curry(body, types...)
}

func (lib *Library) defineLenses() {
	pool := lib.pool
	lib.define("del", func(a arguments) (value, error) { return lens.Del(pool, a.pattern(0), a.text(1)) }, regexpType, stringType)
	lib.define("store", func(a arguments) (value, error) { return lens.Store(pool, a.pattern(0)), nil }, regexpType)
	lib.define("key", func(a arguments) (value, error) { return lens.Key(pool, a.pattern(0)), nil }, regexpType)
	lib.define("value", func(a arguments) (value, error) { return lens.Value(pool, a.text(0)), nil }, stringType)
	lib.define("label", func(a arguments) (value, error) { return lens.Label(pool, a.text(0)), nil }, stringType)
	lib.define("seq", func(a arguments) (value, error) { return lens.Seq(pool, a.text(0)), nil }, stringType)
	lib.define("counter", func(a arguments) (value, error) { return lens.Counter(pool, a.text(0)), nil }, stringType)
	lib.define("square", func(a arguments) (value, error) {
		return lens.Square(a.lens(0), a.lens(1), a.lens(2))
	}, lensType, lensType, lensType)
	lib.define("gensym", func(a arguments) (value, error) {
		lib.symbols++
		return fmt.Sprint(a.text(0), lib.symbols), nil
	}, stringType)
}

// errUnfinished is for a module that runs a recursive lens, or asks for its types, while it is still being defined.
var errUnfinished = errors.New("a lens cannot be used within the definition of a recursive one")

// defineTrees adds what tests use to read, edit and write.
func (lib *Library) defineTrees() {
	lib.define("get", func(a arguments) (value, error) {
		if lib.recursing > 0 {
			return nil, errUnfinished
		}
		nodes, err := a.lens(0).Get(a.text(1))
		return forest(nodes), err
	}, lensType, stringType)
	lib.define("put", func(a arguments) (value, error) {
		if lib.recursing > 0 {
			return nil, errUnfinished
		}
		return a.lens(0).Put(a[1].(forest), a.text(2))
	}, lensType, treeType, stringType)

	// An edit takes some strings, and then the tree.
	edit := func(name string, strings int, change func(*paths.Env, arguments) error) {
		types := append(slices.Repeat([]string{stringType}, strings), treeType)
		lib.define(name, func(a arguments) (value, error) {
			root := &tree.Node{}
			root.Adopt(tree.Copy(a[strings].(forest)))
			err := change(&paths.Env{Root: root, Context: root}, a)
			return forest(root.Children), err
		}, types...)
	}
	uncounted := func(_ int, err error) error { return err }
	edit("set", 2, func(e *paths.Env, a arguments) error { return e.Set(a.text(0), new(a.text(1))) })
	edit("clear", 1, func(e *paths.Env, a arguments) error { return e.Set(a.text(0), nil) })
	edit("rm", 1, func(e *paths.Env, a arguments) error { return uncounted(e.Remove(a.text(0))) })
	insert := func(e *paths.Env, label, path string, before bool) error {
		if path == "/" && len(e.Root.Children) == 0 { // this is how a test starts a tree
			e.Root.Add(label)
			return nil
		}
		return e.Insert(path, label, before)
	}
	edit("insa", 2, func(e *paths.Env, a arguments) error { return insert(e, a.text(0), a.text(1), false) })
	edit("insb", 2, func(e *paths.Env, a arguments) error { return insert(e, a.text(0), a.text(1), true) })
}

func (lib *Library) defineFiles() {
	lib.define("incl", func(a arguments) (value, error) { return Filter{Include: []string{a.text(0)}}, nil }, stringType)
	lib.define("excl", func(a arguments) (value, error) { return Filter{Exclude: []string{a.text(0)}}, nil }, stringType)
	lib.define("transform", func(a arguments) (value, error) {
		build, lazy := a[0].(func() (value, error))
		if !lazy {
			build = func() (value, error) { return a[0], nil }
		}
		return &transform{lens: build, filter: a[1].(Filter)}, nil
	}, lensType, filterType)
	lib.builtins["transform"].lazy = true
	lib.define("Sys.getenv", func(a arguments) (value, error) { return os.Getenv(a.text(0)), nil }, stringType)
	lib.define("Sys.read_file", func(a arguments) (value, error) { return readFile(a.text(0)) }, stringType)
}

// defineDebugging adds what authors of lenses use to look into them. A run has nowhere to print, so printing does nothing.
func (lib *Library) defineDebugging() {
	silent := func(arguments) (value, error) { return unit{}, nil }
	lib.define("print_string", silent, stringType)
	lib.define("print_endline", silent, stringType)
	lib.define("print_regexp", silent, regexpType)
	lib.define("print_tree", func(a arguments) (value, error) { return a[0], nil }, treeType)
	sides := map[string]lens.Side{
		"lens_ctype": lens.TextSide, "lens_atype": lens.NodesSide, "lens_ktype": lens.LabelSide, "lens_vtype": lens.ValueSide,
	}
	for name, side := range sides {
		lib.define(name, func(a arguments) (value, error) {
			if lib.recursing > 0 {
				return nil, errUnfinished
			}
			e := lib.pool.Empty()
			hasType := side != lens.TextSide || !a.lens(0).Recursive()
			if hasType && a.lens(0).Type(side) != nil {
				e = a.lens(0).Type(side)
			}
			return lens.Pattern{Expr: e}, nil
		}, lensType)
	}
}

package ruby

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/ruby/parse"
	"example.com/pullet/internal/sys/memo"
)

// trees keeps parsed text for all interpreters.
var trees memo.Cache[treeKey, *parse.File]

type treeKey struct {
	path, text string
	template   bool
}

// Parse parses a program, or finds it already parsed.
func Parse(path, text string) (*parse.File, error) { return cachedTree(treeKey{path, text, false}) }

// ParseERB is Parse for a template in trim mode "-".
func ParseERB(path, text string) (*parse.File, error) { return cachedTree(treeKey{path, text, true}) }

func cachedTree(key treeKey) (*parse.File, error) {
	return trees.Get(key, len(key.text), func() (*parse.File, error) {
		if key.template {
			return parse.ERB(key.path, key.text, true)
		}
		return parse.Ruby(key.path, key.text)
	})
}

// Main is the self of top-level code.
func (in *Interp) Main() *Object {
	if in.main == nil {
		in.main = NewObject(ObjectClass, nil)
		singleton := in.Singleton(in.main)
		for _, name := range [...]string{"to_s", "inspect"} {
			in.Def(singleton, name, 0, 0, func(*Call) Value { return Str("main") })
		}
		for _, name := range [...]string{"include", "public", "private", "define_method"} {
			in.Def(singleton, name, 0, Many, func(c *Call) Value { return c.Forward(ObjectClass, name, 0) })
		}
	}
	return in.main
}

// Run evaluates a file with the given self, as if it were written in the body of class.
// With a nil class, that is at the top level.
func (in *Interp) Run(file *parse.File, self Value, class *Class) Value {
	e := newEnv(file.Main)
	e.self, e.frame, e.lexical = self, &frame{}, &lexical{class: ObjectClass, visibility: private}
	if class != nil {
		e.lexical = &lexical{class: class, outer: e.lexical}
	}
	return in.run(e, arguments{})
}

// EvalString parses and runs a program at the top level, under Protect.
// A syntax error is a *diag.Error.
func (in *Interp) EvalString(path, text string) (result Value, err error) {
	file, err := Parse(path, text)
	if err != nil {
		return nil, err
	}
	err = in.Protect(func() { result = in.Run(file, in.Main(), nil) })
	return result, err
}

// Load runs a file at the top level. It raises LoadError or SyntaxError if it cannot.
func (in *Interp) Load(path string) Value { return in.Run(in.ParseFile(path), in.Main(), nil) }

// ParseFile reads and parses a file. It raises LoadError or SyntaxError if it cannot.
func (in *Interp) ParseFile(path string) *parse.File {
	if !in.HasCode(path) {
		in.Raise(LoadError, "cannot load such file -- %s", path)
	}
	if in.Code != nil {
		if tree := in.Code.RubyTree(path); tree != nil {
			return tree
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		in.RaiseError(LoadError, err)
	}
	return in.parsed(Parse(path, string(text)))
}

func (in *Interp) parsed(file *parse.File, err error) *parse.File {
	if err != nil {
		located := diag.Locate(err, in.Pos())
		e := NewException(SyntaxError, located.Message)
		e.At, e.raised = located.At, true
		in.Throw(e)
	}
	return file
}

// HasCode is IsCode, noted as an input.
func (in *Interp) HasCode(path string) bool {
	in.Note(Code, path)
	if in.Code != nil {
		return in.Code.IsRubyCode(path)
	}
	return IsCode(path)
}

// CodeCache spares interpreters the finding and reading of files that are known not to change.
type CodeCache interface {
	// IsRubyCode answers as IsCode does.
	IsRubyCode(path string) bool
	// RubyTree gives nil for a file that the interpreter is to read itself.
	RubyTree(path string) *parse.File
}

// IsCode reports whether a path leads to a file that could be loaded.
func IsCode(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() <= parse.MaxSize
}

// require reports whether it loaded anything. It accepts each of Ruby's own libraries, as a
// file may well require one that only an unused method needs; using what is lacking is refused.
func (in *Interp) require(name string) bool {
	feature := strings.TrimSuffix(name, ".rb")
	if filepath.IsAbs(name) {
		return in.requireFile(filepath.Clean(feature) + ".rb")
	}
	if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
		return in.require(in.absolute(name))
	}
	if in.env.fn.Src != nil && strings.HasPrefix(in.env.fn.Src.Path, libraryPrefix) {
		return in.loadLibrary(feature)
	}
	library, _, _ := strings.Cut(feature, "/")
	if slices.ContainsFunc(provided, func(names string) bool { return HasWord(names, feature) }) ||
		in.Require != nil && in.Require(feature) {
		return false
	}
	if path := in.onLoadPath(feature + ".rb"); path != "" {
		return in.requireFile(path)
	}
	if !known("libraries", library) {
		in.Raise(LoadError, "cannot load such file -- %s", name)
	}
	return false
}

// absolute resolves a name against the interpreter's own working directory.
func (in *Interp) absolute(name string) string {
	return in.ToS(in.Send(in.Send(ObjectClass, "const_get", Str("File")), "expand_path", Str(name)))
}

// onLoadPath finds a file in the folders of $LOAD_PATH, or returns "".
func (in *Interp) onLoadPath(name string) string {
	dirs := in.LoadPath
	if changed, ok := in.globals["$LOAD_PATH"].(*Array); ok {
		dirs = nil
		for _, dir := range changed.Items {
			dirs = append(dirs, in.ToS(dir))
		}
	}
	for _, dir := range dirs {
		if path := filepath.Join(dir, name); !filepath.IsAbs(name) && in.HasCode(path) {
			return path
		}
	}
	return ""
}

func (in *Interp) requireFile(path string) bool {
	if in.required[path] {
		return false
	}
	if in.required == nil {
		in.required = map[string]bool{}
	}
	in.required[path] = true
	if e := in.Rescue(func() { in.Load(path) }); e != nil {
		delete(in.required, path)
		in.Throw(e)
	}
	return true
}

// path reads an argument that is a String or a Pathname.
func (c *Call) path(i int) string {
	if c.HasMethod(c.Args[i], "to_path") {
		return c.ToS(c.Send(c.Args[i], "to_path"))
	}
	return c.Text(i)
}

func defineLoading(t *Table) {
	dir := func(c *Call) string {
		file, err := filepath.Abs(c.Pos().File())
		if err != nil || c.Pos().File() == "" {
			c.Raise(LoadError, "cannot infer basepath")
		}
		return filepath.Dir(file)
	}
	t.Function("require", 1, 1, func(c *Call) Value { return Bool(c.require(c.path(0))) })
	t.Function("require_relative", 1, 1, func(c *Call) Value {
		if filepath.IsAbs(c.path(0)) {
			return Bool(c.require(c.path(0)))
		}
		return Bool(c.require(filepath.Join(dir(c), c.path(0))))
	})
	t.Function("autoload", 2, 2, func(c *Call) Value { return c.autoloadFile(ObjectClass, c.ToName(c.Args[0]), c.path(1)) })
	t.Function("load", 1, 1, func(c *Call) Value {
		name := c.path(0)
		if found := c.onLoadPath(name); found != "" && name[0] != '.' {
			name = found
		} else if !filepath.IsAbs(name) && c.HasCode(c.absolute(name)) {
			name = c.absolute(name)
		}
		c.Load(name)
		return True
	})
	t.Function("__dir__", 0, 0, func(c *Call) Value { return Str(dir(c)) })
}

package ruby

import (
	"fmt"
	"io/fs"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/ruby/parse"
)

// embeddedPrefix starts the path of Ruby code that is part of pullet.
const embeddedPrefix = "<internal:"

func isEmbedded(fn *parse.Func) bool {
	return fn.Src != nil && strings.HasPrefix(fn.Src.Path, embeddedPrefix)
}

// RunEmbedded runs, at the top level, Ruby code that is part of pullet. What later goes wrong in
// it is placed at the line of the user's code that called it.
func (in *Interp) RunEmbedded(name, text string) Value {
	return in.Run(in.parsed(Parse(embeddedPrefix+name+">", text)), in.Main(), nil)
}

// libraryPrefix starts the path of a file of Ruby's own library, in which require names another such file.
const libraryPrefix = embeddedPrefix + "lib/"

// libraryFiles holds the parts of Ruby's library that are written in Ruby, as rb/NAME.rb.
var libraryFiles fs.ReadFileFS

// SetLibrary supplies the files that Table.Autoload and Table.Announce name. Call it only from init.
func SetLibrary(files fs.ReadFileFS) { libraryFiles = files }

// Autoload says which file of the library defines constants, so that it is loaded on their first use.
func (t *Table) Autoload(constants, library string) {
	for name := range strings.FieldsSeq(constants) {
		put(&t.autoloads, name, library)
	}
}

// Announce is Autoload for methods. A name that starts with "self." is one of the class itself.
func (t *Table) Announce(methods, library string) {
	for name := range strings.FieldsSeq(methods) {
		m := &method{owner: t.class, library: library}
		if static, ok := strings.CutPrefix(name, "self."); ok {
			put(&t.statics, static, m)
		} else {
			put(&t.methods, name, m)
		}
	}
}

// loadLibrary runs a file of the library, unless it has been run or is running, and reports whether it did.
func (in *Interp) loadLibrary(name string) bool {
	path := libraryPrefix + name + ".rb>"
	if in.required[path] {
		return false
	}
	text, err := libraryFiles.ReadFile("rb/" + name + ".rb")
	if err != nil {
		panic(err)
	}
	put(&in.required, path, true)
	// A timeout that struck halfway would leave the library broken for all later code.
	outer := in.Context
	in.Context = nil
	in.libraries++
	defer func() {
		in.Context = outer
		in.libraries--
	}()
	in.Run(in.parsed(Parse(path, string(text))), in.Main(), nil)
	return true
}

// Autoload has load called when the constant c::name, which it should define, is first needed.
func (in *Interp) Autoload(c *Class, name string, load func()) {
	put(&in.state(c).autoloads, name, load)
	in.constEpoch++
}

// Pos is the place that is running: in the user's code, if that has led here.
func (in *Interp) Pos() diag.Pos {
	line := in.line
	for e := in.env; e != nil && e.fn.Src != nil; e, line = e.caller, e.callLine {
		if !isEmbedded(e.fn) {
			return diag.Pos{Src: e.fn.Src, Line: line}
		}
	}
	return diag.Pos{Src: in.env.fn.Src, Line: in.line}
}

// Location is one call in a backtrace.
type Location struct {
	At     diag.Pos
	method *method
	block  bool
}

// Label names the method, as in "block in each".
func (l Location) Label() string {
	label := "<main>"
	if l.method != nil {
		label = l.method.name
	}
	if l.block {
		return "block in " + label
	}
	return label
}

func (l Location) String() string {
	return fmt.Sprintf("%s:%d:in `%s'", l.At.File(), l.At.Line, l.Label())
}

// maxBacktrace keeps a raise from deep recursion cheap.
const maxBacktrace = 100

// Callers lists the calls that are under way, the innermost first.
func (in *Interp) Callers() (calls []Location) {
	line := in.line
	for e := in.env; e != nil && e.fn.Src != nil && len(calls) < maxBacktrace; e, line = e.caller, e.callLine {
		calls = append(calls, Location{diag.Pos{Src: e.fn.Src, Line: line}, e.frame.method, e.up != nil && !e.returns})
	}
	return calls
}

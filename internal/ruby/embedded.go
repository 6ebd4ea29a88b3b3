package ruby

import (
	"fmt"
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

// Autoload has load called when the constant c::name, which it should define, is first needed.
func (in *Interp) Autoload(c *Class, name string, load func()) {
	s := in.state(c)
	if s.autoloads == nil {
		s.autoloads = map[string]func(){}
	}
	s.autoloads[name] = load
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

package ruby

import (
	"strconv"
	"strings"
)

// IOClass is IO.
var IOClass = &Class{Name: "IO", Super: ObjectClass}

// Global reads a global variable, named with its $.
func (in *Interp) Global(name string) Value {
	if v, ok := in.globals[name]; ok {
		return v
	}
	if n, err := strconv.Atoi(name[1:]); err == nil && n > 0 {
		return in.group(Int(n))
	}
	switch name {
	case "$~", "$LAST_MATCH_INFO":
		return in.LastMatch()
	case "$&", "$MATCH":
		return in.group(Int(0))
	case "$`", "$PREMATCH":
		return in.askMatch("pre_match")
	case "$'", "$POSTMATCH":
		return in.askMatch("post_match")
	case "$+":
		if captures := in.askMatch("captures"); captures != nil {
			return in.Send(in.Send(captures, "compact"), "last")
		}
	case "$!", "$ERROR_INFO":
		if in.handling != nil {
			return in.handling
		}
	case "$CHILD_STATUS":
		return in.globals["$?"]
	case "$/", "$INPUT_RECORD_SEPARATOR":
		return Str("\n")
	case "$0", "$PROGRAM_NAME":
		return Str("pullet")
	case "$VERBOSE", "$DEBUG":
		return False
	case "$stdout", "$stderr":
		v, _ := in.OwnConst(ObjectClass, strings.ToUpper(name[1:]))
		return v
	case "$:":
		return in.Global("$LOAD_PATH")
	case "$LOAD_PATH":
		in.SetGlobal(name, Strs(in.LoadPath))
		return in.globals[name]
	case "$$", "$*", "$<", "$>", "$.", "$@", `$"`, "$stdin", "$LOADED_FEATURES", "$PID", "$FILENAME":
		in.Refuse("the variable %s", name)
	}
	return nil
}

// SetGlobal sets a global variable, named with its $.
func (in *Interp) SetGlobal(name string, v Value) {
	switch name {
	case "$~":
		in.SetLastMatch(v)
		return
	case "$/", "$,", "$;", `$\`, "$:", "$!":
		in.Refuse("setting %s", name)
	}
	if in.globals == nil {
		in.globals = map[string]Value{}
	}
	in.globals[name] = v
}

func (in *Interp) group(key Value) Value { return in.askMatch("[]", key) }

func (in *Interp) askMatch(method string, args ...Value) Value {
	if in.LastMatch() == nil {
		return nil
	}
	return in.Send(in.LastMatch(), method, args...)
}

func (in *Interp) print(text string) {
	if in.Print != nil {
		in.Print(text)
	}
}

func puts(c *Call) Value {
	if len(c.Args) == 0 {
		c.print("\n")
	}
	for _, v := range c.Args {
		if list, ok := v.(*Array); ok {
			c.Send(Kernel, "puts", list.Items...)
		} else {
			c.print(strings.TrimSuffix(c.ToS(v), "\n") + "\n")
		}
	}
	return nil
}

func printEach(c *Call) Value {
	for _, v := range c.Args {
		c.print(c.ToS(v))
	}
	return nil
}

func defineIO(t *Table) {
	t.Def("puts", 0, Many, puts)
	t.Def("print", 0, Many, printEach)
	t.Def("write <<", 1, 1, func(c *Call) Value {
		text := c.ToS(c.Args[0])
		if c.print(text); c.Name == "write" {
			return Int(len(text))
		}
		return c.Self
	})
	t.Def("flush", 0, 0, itself)
	t.Def("sync=", 1, 1, nothing)
	t.Def("tty? isatty", 0, 0, func(*Call) Value { return False })
}

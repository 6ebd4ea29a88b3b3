package ruby

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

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
	case "$$", "$PID", "$PROCESS_ID":
		process, _ := in.OwnConst(ObjectClass, "Process")
		return in.Send(process, "pid")
	case "$@", "$ERROR_POSITION":
		if in.handling != nil {
			return in.Send(in.handling, "backtrace")
		}
	case "$>":
		return in.Global("$stdout")
	case "$stdin", "$stdout", "$stderr":
		v, _ := in.OwnConst(ObjectClass, strings.ToUpper(name[1:]))
		return v
	case "$:":
		return in.Global("$LOAD_PATH")
	case "$LOAD_PATH":
		in.SetGlobal(name, Strs(in.LoadPath))
		return in.globals[name]
	case `$"`, "$LOADED_FEATURES":
		return Strs(slices.Sorted(maps.Keys(in.required)))
	case "$*", "$<", "$.", "$FILENAME":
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

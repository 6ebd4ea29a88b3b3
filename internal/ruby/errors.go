package ruby

import (
	"errors"
	"fmt"
	"runtime/debug"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/ruby/parse"
)

// The exceptions of the language. A library declares its own in the same way.
var (
	ExceptionClass      = &Class{Name: "Exception", Super: ObjectClass}
	SystemExit          = &Class{Name: "SystemExit", Super: ExceptionClass}
	ScriptError         = &Class{Name: "ScriptError", Super: ExceptionClass}
	LoadError           = &Class{Name: "LoadError", Super: ScriptError}
	NotImplementedError = &Class{Name: "NotImplementedError", Super: ScriptError}
	SyntaxError         = &Class{Name: "SyntaxError", Super: ScriptError}
	StandardError       = &Class{Name: "StandardError", Super: ExceptionClass}
	ArgumentError       = &Class{Name: "ArgumentError", Super: StandardError}
	UncaughtThrowError  = &Class{Name: "UncaughtThrowError", Super: ArgumentError}
	EncodingError       = &Class{Name: "EncodingError", Super: StandardError}
	IOError             = &Class{Name: "IOError", Super: StandardError}
	EOFError            = &Class{Name: "EOFError", Super: IOError}
	IndexError          = &Class{Name: "IndexError", Super: StandardError}
	KeyError            = &Class{Name: "KeyError", Super: IndexError}
	StopIteration       = &Class{Name: "StopIteration", Super: IndexError}
	LocalJumpError      = &Class{Name: "LocalJumpError", Super: StandardError}
	NameError           = &Class{Name: "NameError", Super: StandardError}
	NoMethodError       = &Class{Name: "NoMethodError", Super: NameError}
	RangeError          = &Class{Name: "RangeError", Super: StandardError}
	FloatDomainError    = &Class{Name: "FloatDomainError", Super: RangeError}
	RegexpError         = &Class{Name: "RegexpError", Super: StandardError}
	RuntimeError        = &Class{Name: "RuntimeError", Super: StandardError}
	FrozenError         = &Class{Name: "FrozenError", Super: RuntimeError}
	SystemCallError     = &Class{Name: "SystemCallError", Super: StandardError}
	TypeError           = &Class{Name: "TypeError", Super: StandardError}
	ZeroDivisionError   = &Class{Name: "ZeroDivisionError", Super: StandardError}

	NoMatchingPatternError    = &Class{Name: "NoMatchingPatternError", Super: StandardError}
	NoMatchingPatternKeyError = &Class{Name: "NoMatchingPatternKeyError", Super: NoMatchingPatternError}
)

// Exception is a Ruby exception, and the error that Protect returns when nothing rescued it.
type Exception struct {
	Header
	Message Value    // nil means the name of the class
	At      diag.Pos // where it was first raised
	Err     error    // the Go error that it stands for, if any

	cause     Value
	calls     []Location
	backtrace Value // made of calls when it is first asked for, or set by the code
	raised    bool
	text      string // what message returned when it left Protect
}

// NewException makes an exception without calling initialize.
func NewException(c *Class, message string) *Exception {
	return &Exception{Header: Header{class: c}, Message: Str(message), text: message}
}

// RubyClass implements Value.
func (*Exception) RubyClass() *Class { return ExceptionClass }

// Error gives the message alone.
func (e *Exception) Error() string { return e.text }

func (e *Exception) Unwrap() error { return e.Err }

// Refusal says that code needs something outside the subset, or has passed a limit.
// Ruby code cannot rescue it.
type Refusal struct {
	Construct string // "the method String#crypt"
	At        diag.Pos
	Limit     bool   // a bound on time, depth or size, not a missing feature
	Forbidden bool   // something that pullet can do, but the System does not allow here
	Stack     []byte // set if the cause is a fault in pullet itself
}

// Reason gives the message without its position.
func (r *Refusal) Reason() string {
	switch {
	case r.Stack != nil:
		return "internal error in pullet's Ruby interpreter, please report it: " + r.Construct
	case r.Limit:
		return "Ruby code was stopped at one of pullet's limits: " + r.Construct
	case r.Forbidden:
		return r.Construct + " is not allowed here: code that decides a catalog may not change the host"
	}
	return r.Construct + " is outside the Ruby subset that pullet runs"
}

func (r *Refusal) Error() string {
	if !r.At.Known() {
		return r.Reason()
	}
	return r.Reason() + " " + r.At.String()
}

// abort carries a Go error past every rescue.
type abort struct{ err error }

// Raise raises an exception of class c. Like the other ways to stop, it does not return;
// its result is there so that a native method can end with "return c.Raise(...)".
func (in *Interp) Raise(c *Class, format string, args ...any) Value {
	return in.Throw(NewException(c, fmt.Sprintf(format, args...)))
}

// Throw raises e.
func (in *Interp) Throw(e *Exception) Value {
	in.locate(e)
	panic(e)
}

func (in *Interp) locate(e *Exception) {
	if !e.raised {
		e.raised, e.At, e.calls = true, in.Pos(), in.Callers()
		if e.cause == nil && in.handling != nil && in.handling != e {
			e.cause = in.handling
		}
	}
}

// RaiseError raises an exception of class c that stands for err, unless err holds a Refusal.
func (in *Interp) RaiseError(c *Class, err error) Value {
	if _, ok := errors.AsType[*Refusal](err); ok {
		in.Abort(err)
	}
	e := NewException(c, err.Error())
	e.Err = err
	return in.Throw(e)
}

// Refuse stops at a construct outside the subset, named by a noun phrase: "the encoding UTF-16".
func (in *Interp) Refuse(format string, args ...any) Value {
	panic(&Refusal{Construct: fmt.Sprintf(format, args...), At: in.Pos()})
}

// Exceed stops at a limit: "a string of more than 64 MB".
func (in *Interp) Exceed(format string, args ...any) Value {
	panic(&Refusal{Construct: fmt.Sprintf(format, args...), At: in.Pos(), Limit: true})
}

// Abort makes the nearest Protect return err. Ruby code cannot rescue it, unless err is the cause
// of a Context that a timeout in that code has ended.
func (in *Interp) Abort(err error) Value {
	in.expire(err)
	panic(abort{err})
}

// try runs f and returns whatever unwound it. Callers pass that on only after try has returned:
// to panic inside a deferred call would cost time quadratic in the depth of the stack.
func (in *Interp) try(f func()) (cause any) {
	saved := in.registers
	defer func() {
		switch r := recover().(type) {
		case nil:
			return
		case *Exception:
			in.locate(r)
			cause = r
		case *Refusal:
			if !r.At.Known() {
				r.At = in.Pos()
			}
			cause = r
		case abort, *jump:
			cause = r
		default:
			cause = &Refusal{Construct: fmt.Sprint(r), At: in.Pos(), Stack: debug.Stack()}
		}
		in.registers = saved
	}()
	f()
	return nil
}

// Protect runs f, which may use the interpreter. It returns the *Exception, *Refusal or
// Abort error that stopped f, if any. Calls may nest; the outermost starts a new budget.
func (in *Interp) Protect(f func()) error {
	if in.protected == 0 {
		in.steps, in.allocated, in.grace = 0, 0, grace{}
	}
	tags := in.catching
	in.protected++
	in.catching = nil
	defer func() {
		in.protected--
		in.catching = tags
	}()
	switch r := in.try(f).(type) {
	case nil:
		return nil
	case *Exception:
		r.text = ClassOf(r).Name
		in.try(func() { r.text = in.ToS(in.Send(r, "message")) })
		return r
	case *Refusal:
		return r
	case abort:
		return r.err
	default:
		return errors.New("a Ruby block jumped out of the call that it was given to")
	}
}

// Rescue runs f and returns the exception that it raised, or nil. Other ways to stop pass through.
func (in *Interp) Rescue(f func()) *Exception {
	cause := in.try(f)
	e, ok := cause.(*Exception)
	if !ok && cause != nil {
		panic(cause)
	}
	return e
}

// jump is a break, return or throw on its way to the place that target identifies.
type jump struct {
	target any
	value  Value
	kind   parse.JumpKind
}

// catchJump runs f, and ends it early at a jump to target, whose kind it then returns too.
func (in *Interp) catchJump(target any, f func() Value) (result Value, kind parse.JumpKind) {
	cause := in.try(func() { result = f() })
	if j, ok := cause.(*jump); ok && j.target == target {
		return j.value, j.kind
	} else if cause != nil {
		panic(cause)
	}
	return result, 0
}

// Breakable runs f, which may leave an iteration early, from any depth, by calling stop.
func (in *Interp) Breakable(f func(stop func())) {
	j := &jump{}
	j.target = j
	in.catchJump(j, func() Value {
		f(func() { panic(j) })
		return nil
	})
}

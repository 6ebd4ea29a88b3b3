package ruby

import (
	"fmt"
	"strings"
)

func newExceptionf(c *Class, format string, args ...any) *Exception {
	return NewException(c, fmt.Sprintf(format, args...))
}

func raise(c *Call) Value {
	var cause Value
	if h, ok := c.Arg(max(len(c.Args)-1, 0)).(*Hash); ok && c.Keywords {
		if cause, _ = h.Delete(Symbol("cause")); h.Len() == 0 {
			c.Options()
		}
	}
	if len(c.Args) == 0 {
		if c.handling != nil {
			c.Throw(c.handling)
		}
		c.Raise(RuntimeError, "unhandled exception")
	}
	var made Value
	if _, ok := c.Args[0].(*String); ok && len(c.Args) == 1 {
		made = c.Send(RuntimeError, "new", c.Args[0])
	} else if c.HasMethod(c.Args[0], "exception") {
		made = c.send(c.Args[0], "exception", arguments{list: c.Args[1:min(len(c.Args), 2)], keywords: c.Keywords && len(c.Args) == 2})
	}
	e, ok := made.(*Exception)
	if !ok {
		c.Raise(TypeError, "exception class/object expected")
	}
	if cause != nil {
		e.cause = cause
	}
	if len(c.Args) > 2 {
		e.backtrace = c.Args[2]
	}
	return c.Throw(e)
}

func defineException(t *Table) {
	self := func(c *Call) *Exception { return c.Self.(*Exception) }
	t.Alloc(func(*Interp, *Class) Value { return &Exception{} })
	t.Static("exception", 0, Many, func(c *Call) Value { return c.Forward(c.Self, "new", 0) })
	t.Private("initialize", 0, Many, func(c *Call) Value {
		self(c).Message = c.Arg(0)
		return nil
	})
	t.Def("exception", 0, 1, func(c *Call) Value {
		if len(c.Args) == 0 || c.Args[0] == c.Self {
			return c.Self
		}
		copied := *self(c)
		copied.Message = c.Args[0]
		return &copied
	})
	t.Def("to_s", 0, 0, func(c *Call) Value {
		if self(c).Message == nil {
			return Str(ClassOf(c.Self).Name)
		}
		return Str(c.ToS(self(c).Message))
	})
	t.Def("message", 0, 0, func(c *Call) Value { return Str(c.ToS(c.Self)) })
	t.Def("inspect", 0, 0, func(c *Call) Value {
		switch name, text := ClassOf(c.Self).Name, c.ToS(c.Self); {
		case text == "":
			return Str(name)
		case strings.Contains(text, "\n"):
			return Str("#<" + name + ":" + c.Inspect(Str(text)) + ">")
		default:
			return Str("#<" + name + ": " + text + ">")
		}
	})
	t.Def("==", 1, 1, func(c *Call) Value {
		return Bool(ClassOf(c.Self) == ClassOf(c.Args[0]) && c.ToS(c.Self) == c.ToS(c.Args[0]))
	})
	t.Def("cause", 0, 0, func(c *Call) Value { return self(c).cause })
	t.Def("backtrace", 0, 0, func(c *Call) Value {
		if e := self(c); e.backtrace == nil && e.raised {
			e.backtrace = backtraceOf(e.calls)
		}
		return self(c).backtrace
	})
	t.Def("set_backtrace", 1, 1, func(c *Call) Value {
		self(c).backtrace = c.Args[0]
		return c.Args[0]
	})
}

// detail reads what the raiser stored with SetIvar under the method's name, with no @.
func detail(c *Call) Value {
	v, ok := c.Ivar(c.Self, c.Name)
	if !ok {
		c.refuseMethod(c.Self, c.Name)
	}
	return v
}

func defineNameError(t *Table) { t.Def("name receiver", 0, 0, detail) }
func defineKeyError(t *Table)  { t.Def("key receiver", 0, 0, detail) }

func backtraceOf(calls []Location) *Array {
	lines := &Array{}
	for _, call := range calls {
		lines.Items = append(lines.Items, Str(call.String()))
	}
	return lines
}

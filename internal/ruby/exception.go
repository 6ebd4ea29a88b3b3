package ruby

import (
	"cmp"
	"slices"
	"strings"
)

func raise(c *Call) Value {
	var cause Value
	hasCause := false
	if h, ok := c.Arg(max(len(c.Args)-1, 0)).(*Hash); ok && c.Keywords {
		cause, hasCause = h.Delete(Symbol("cause"))
		if h.Len() == 0 {
			c.Options()
		}
	}
	c.checkCount(len(c.Args), 0, 3)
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
		made = c.Send(c.Args[0], "exception", c.Args[1:min(len(c.Args), 2)]...)
	}
	e, ok := made.(*Exception)
	if !ok {
		c.Raise(TypeError, "exception class/object expected")
	}
	if hasCause {
		c.locate(e)
		e.cause = cause
	}
	if len(c.Args) > 2 {
		c.Send(e, "set_backtrace", c.Args[2])
	}
	return c.Throw(e)
}

func defineException(t *Table) {
	self := func(c *Call) *Exception { return c.Self.(*Exception) }
	t.Alloc(func(*Interp, *Class) Value { return &Exception{} })
	t.Static("exception", 0, Many, func(c *Call) Value { return c.SendBlock(c.Self, "new", c.Block, c.Args...) }) // keywords become a Hash
	t.Private("initialize", 0, Many, func(c *Call) Value {
		// An embedder's exceptions, such as Puppet::Error, take more and share this method.
		builtIn := ClassOf(c.Self)
		for builtIn.owner != nil {
			builtIn = builtIn.Super
		}
		if !strings.Contains(builtIn.Name, "::") {
			c.checkCount(len(c.Args), 0, 1)
		}
		self(c).Message = c.Arg(0)
		return nil
	})
	t.Def("exception", 0, 1, func(c *Call) Value {
		if len(c.Args) == 0 || c.Args[0] == c.Self {
			return c.Self
		}
		copied := *self(c)
		copied.Message = c.Args[0]
		if copied.ivars != nil {
			copied.ivars = new(copied.ivars.clone())
		}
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
	t.Def("backtrace_locations", 0, 0, func(c *Call) Value {
		if !self(c).raised {
			return nil
		}
		return locationsOf(self(c).calls)
	})
	detailed := func(c *Call) string {
		first, rest, several := strings.Cut(c.ToS(c.Send(c.Self, "message")), "\n")
		text := first + " (" + c.ToS(ClassOf(c.Self)) + ")"
		if several {
			text += "\n" + rest
		}
		return text
	}
	t.Def("detailed_message", 0, 1, func(c *Call) Value {
		c.Named(0, "highlight")
		return Str(detailed(c))
	})
	t.Def("full_message", 0, 1, func(c *Call) Value {
		c.Named(0, "highlight")
		trace, _ := c.Send(c.Self, "backtrace").(*Array)
		if trace == nil || len(trace.Items) == 0 {
			return Str(c.ToS(c.Global("$0")) + ": " + detailed(c) + "\n")
		}
		text := c.ToS(trace.Items[0]) + ": " + detailed(c) + "\n"
		for _, line := range trace.Items[1:] {
			text += "\tfrom " + c.ToS(line) + "\n"
		}
		return Str(text)
	})
	t.Def("set_backtrace", 1, 1, func(c *Call) Value {
		self(c).backtrace = c.Args[0]
		if line, ok := c.Args[0].(*String); ok {
			self(c).backtrace = NewArray(line)
		}
		lines, ok := self(c).backtrace.(*Array)
		if c.Args[0] != nil && (!ok || slices.ContainsFunc(lines.Items, func(v Value) bool { return ClassOf(v) != StringClass })) {
			self(c).backtrace = nil
			c.Raise(TypeError, "backtrace must be Array of String")
		}
		return self(c).backtrace
	})
}

// details defines readers of what the raiser stored with SetIvar under these names, with no @,
// or gave to new as keywords.
func details(names string) func(*Table) {
	return func(t *Table) {
		t.Def(names, 0, 0, func(c *Call) Value {
			v, ok := c.Ivar(c.Self, c.Name)
			if _, made := c.Ivar(c.Self, "made"); !ok && !made {
				c.refuseMethod(c.Self, c.Name)
			}
			if !ok && HasWord("receiver key matchee", c.Name) {
				c.Raise(ArgumentError, "no %s is available", c.Name)
			}
			return v
		})
		t.Private("initialize", 0, Many, func(c *Call) Value { return initializeDetails(c, names) })
	}
}

func initializeDetails(c *Call, names string) Value {
	if c.Keywords && names != "result" {
		named := c.Named(Many, strings.TrimPrefix(names, "name "))
		for name := range strings.FieldsSeq(names) {
			if v, given := named.Get(Symbol(name)); given {
				c.SetIvar(c.Self, name, v)
			}
		}
	}
	if HasWord(names, "key") || names == "result" || ClassOf(c.Self) == FrozenError {
		c.checkCount(len(c.Args), 0, 1)
	}
	c.SetIvar(c.Self, "made", True)
	c.Self.(*Exception).Message = c.Arg(0)
	return nil
}

func defineNameError(t *Table) {
	t.Private("initialize", 0, Many, func(c *Call) Value {
		initializeDetails(c, "receiver")
		if ClassOf(c.Self) == NameError {
			c.checkCount(len(c.Args), 0, 2)
		}
		c.SetIvar(c.Self, "name", c.Arg(1))
		return nil
	})
}

func defineSystemExit(t *Table) {
	t.Private("initialize", 0, 2, func(c *Call) Value {
		status, args := Value(Int(0)), c.Args
		switch c.Arg(0).(type) {
		case Int:
			status, args = args[0], args[1:]
		case Float, *BigInt, *Object:
			if c.IsA(args[0], NumericClass) {
				c.Refuse("the exit status %s", c.Inspect(args[0]))
			}
		case Bool:
			status, args = map[Value]Value{True: Int(0), False: Int(1)}[args[0]], args[1:]
		}
		c.checkCount(len(args), 0, 1)
		if len(args) > 0 {
			c.Self.(*Exception).Message = args[0]
		}
		c.SetIvar(c.Self, "status", status)
		return nil
	})
	status := func(c *Call) Value {
		v, _ := c.Ivar(c.Self, "status")
		return v
	}
	t.Def("status", 0, 0, status)
	t.Def("success?", 0, 0, func(c *Call) Value { return Bool(status(c) == Int(0)) })
}

// defineExiting defines exit and abort, which only raise, and the ways to ask who has called.
func defineExiting(t *Table) {
	t.Function("exit", 0, 1, func(c *Call) Value {
		if _, isBool := c.Arg(0).(Bool); !isBool && len(c.Args) > 0 {
			c.Args[0] = Int(c.ToInt32(c.Args[0]))
		}
		return c.Throw(c.Send(SystemExit, "new", cmp.Or[Value](c.Arg(0), True), Str("exit")).(*Exception))
	})
	t.Function("abort", 0, 1, func(c *Call) Value {
		if len(c.Args) > 0 {
			c.write("$stderr", c.PutsText([]Value{c.ToStr(c.Args[0])}))
		}
		return c.Throw(c.Send(SystemExit, "new", False, cmp.Or[Value](c.Arg(0), Str("exit"))).(*Exception))
	})
	slice := func(c *Call, all *Array) Value {
		if _, isRange := c.Arg(0).(*Range); isRange && c.Arg(1) == nil {
			return c.Send(all, "[]", c.Args[0])
		}
		if len(c.Args) > 0 && min(c.Int(0), c.ToInt(cmp.Or[Value](c.Arg(1), Int(0)))) < 0 {
			c.Raise(ArgumentError, "negative level or size")
		}
		return c.Send(all, "[]", cmp.Or[Value](c.Arg(0), Int(1)), cmp.Or[Value](c.Arg(1), Int(maxBacktrace)))
	}
	t.Function("caller", 0, 2, func(c *Call) Value { return slice(c, backtraceOf(c.Callers())) })
	t.Function("caller_locations", 0, 2, func(c *Call) Value { return slice(c, locationsOf(c.Callers())) })
}

var locationClass = &Class{Name: "Thread::Backtrace::Location", Super: ObjectClass}

func defineLocation(t *Table) {
	self := func(c *Call) Location { return c.Self.(*Object).Data.(Location) }
	t.Def("path absolute_path", 0, 0, func(c *Call) Value { return Str(self(c).At.File()) })
	t.Def("lineno", 0, 0, func(c *Call) Value { return Int(self(c).At.Line) })
	t.Def("label", 0, 0, func(c *Call) Value { return Str(self(c).Label()) })
	t.Def("base_label", 0, 0, func(c *Call) Value { return Str(Location{method: self(c).method}.Label()) })
	t.Def("to_s", 0, 0, func(c *Call) Value { return Str(self(c).String()) })
	t.Def("inspect", 0, 0, func(c *Call) Value { return Str(c.Inspect(Str(self(c).String()))) })
}

func locationsOf(calls []Location) *Array {
	list := &Array{}
	for _, call := range calls {
		list.Items = append(list.Items, NewObject(locationClass, call))
	}
	return list
}

func backtraceOf(calls []Location) *Array {
	lines := &Array{}
	for _, call := range calls {
		lines.Items = append(lines.Items, Str(call.String()))
	}
	return lines
}

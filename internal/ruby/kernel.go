package ruby

import (
	"runtime"
	"slices"
	"strings"

	"example.com/pullet/internal/ruby/parse"
)

// platform is RUBY_PLATFORM.
func platform() string {
	return strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(runtime.GOARCH) + "-linux-gnu"
}

// Version is the release of Ruby whose behaviour the subset has.
const Version = "3.3.8"

func init() {
	BasicObjectClass.Define(defineBasicObject)
	ObjectClass.Define(defineConstants)
	Kernel.Define(defineObject, defineReflection, defineKernel, defineLoading, defineEval, definePrinting, defineMethodLists, defineExiting)
	ModuleClass.Define(defineModule, defineAncestry, defineVisibility, defineModuleMethods, defineModuleConstants, defineClassVariables, defineSignatures)
	ClassClass.Define(defineClass)
	NilClass.Define(defineNil, defineLogic)
	TrueClass.Define(defineLogic)
	FalseClass.Define(defineLogic)
	ProcClass.Define(defineProc)
	methodClass.Define(defineMethod, defineMethodDetails)
	unboundClass.Define(defineUnboundMethod, defineMethodDetails)
	locationClass.Define(defineLocation)
	SystemExit.Define(defineSystemExit)
	StopIteration.Define(details("result"))
	FrozenError.Define(details("receiver"))
	bindingClass.Define(defineBinding)
	ERBClass.Define(defineERB)
	ExceptionClass.Define(defineException)
	NameError.Define(details("name receiver"), defineNameError)
	NoMatchingPatternKeyError.Define(details("key matchee"))
	KeyError.Define(details("key receiver"))
}

func defineConstants(t *Table) {
	t.Nest(BasicObjectClass, Kernel, ObjectClass, ModuleClass, ClassClass, NilClass, TrueClass, FalseClass, ProcClass,
		Comparable, Enumerable, NumericClass, IntegerClass, FloatClass, StringClass, SymbolClass, ArrayClass, HashClass,
		RangeClass, RegexpClass, methodClass, unboundClass, bindingClass, ERBClass, SystemExit,
		ExceptionClass, ScriptError, LoadError, NotImplementedError, SyntaxError, StandardError, ArgumentError,
		UncaughtThrowError, EncodingError, IOError, EOFError, IndexError, KeyError, StopIteration, LocalJumpError,
		NameError, NoMethodError, RangeError, FloatDomainError, RegexpError, RuntimeError, FrozenError,
		SystemCallError, TypeError, ZeroDivisionError, NoMatchingPatternError, NoMatchingPatternKeyError)
	// The subset never raises these, but a rescue may name them.
	for _, name := range [...]string{"SystemStackError", "NoMemoryError", "SecurityError", "SignalException", "Interrupt"} {
		t.Const(name, &Class{Name: name, Super: ExceptionClass})
	}
	for _, classes := range exported {
		t.Nest(classes...)
	}
	for name, text := range map[string]string{"RUBY_VERSION": Version, "RUBY_ENGINE_VERSION": Version, "RUBY_ENGINE": "ruby", "RUBY_PLATFORM": platform()} {
		t.Const(name, frozenStr(text))
	}
	t.LazyConst("ARGV", func(*Interp) Value { return &Array{} })
	t.LazyConst("TOPLEVEL_BINDING", func(in *Interp) Value { return NewObject(bindingClass, in.topEnv()) })
}

func frozenStr(text string) *String {
	s := Str(text)
	s.Freeze()
	return s
}

func itself(c *Call) Value { return c.Self }
func nothing(*Call) Value  { return nil }

func defineKernel(t *Table) {
	t.Function("raise fail", 0, 4, raise)
	t.Function("loop", 0, 0, loop)
	t.Function("catch", 0, 1, catch)
	t.Function("throw", 1, 2, func(c *Call) Value { return c.ThrowTag(c.Args[0], c.Arg(1)) })
	t.Function("proc", 0, 0, blockAsProc)
	t.Function("lambda", 0, 0, func(c *Call) Value {
		made := *blockAsProc(c).(*Proc)
		made.lambda = true
		return &made
	})
	t.Function("block_given?", 0, 0, func(c *Call) Value { return Bool(c.env.frame.block != nil) })
	t.Function("__method__", 0, 0, func(c *Call) Value {
		if m := c.env.frame.method; m != nil {
			return Symbol(m.name)
		}
		return nil
	})
	// For the parts of pullet that are written in Ruby.
	t.Private("__refuse__", 1, 1, func(c *Call) Value { return c.Refuse("%s", c.Text(0)) })
	t.Private(parse.AliasCall, 2, 2, func(c *Call) Value {
		c.Forward(c.definee(c.env.lexical), "alias_method", 0)
		return nil
	})
	t.Private(parse.UndefCall, 1, Many, func(c *Call) Value {
		c.Forward(c.definee(c.env.lexical), "undef_method", 0)
		return nil
	})
}

func blockAsProc(c *Call) Value {
	if c.Block == nil {
		c.Raise(ArgumentError, "tried to create Proc object without a block")
	}
	return c.Block
}

func loop(c *Call) Value {
	if c.Block == nil {
		return c.Send(c.Self, "to_enum", Symbol("loop"))
	}
	raised := c.Rescue(func() {
		for {
			c.Yield()
		}
	})
	if !c.IsA(raised, StopIteration) {
		c.Throw(raised)
	}
	result, _ := c.Ivar(raised, "result")
	return result
}

func catch(c *Call) Value {
	tag := c.Arg(0)
	if len(c.Args) == 0 {
		tag = NewObject(ObjectClass, nil)
	}
	result, _ := c.Catch(tag, func() Value { return c.Yield(tag) })
	return result
}

// Catch is catch(tag) around f. It also reports whether the result was thrown.
func (in *Interp) Catch(tag Value, f func() Value) (result Value, thrown bool) {
	outer, target := in.catching, &catcher{tag}
	in.catching = append(outer, target)
	defer func() { in.catching = outer }()
	result, kind := in.catchJump(target, f)
	return result, kind != 0
}

// Catches reports whether a throw of tag would be caught.
func (in *Interp) Catches(tag Value) bool {
	return slices.ContainsFunc(in.catching, func(c *catcher) bool { return c.tag == tag })
}

// ThrowTag is throw(tag, v).
func (in *Interp) ThrowTag(tag, v Value) Value {
	for _, target := range slices.Backward(in.catching) {
		if target.tag == tag {
			panic(&jump{target, v, parse.Break})
		}
	}
	return in.Raise(UncaughtThrowError, "uncaught throw %s", in.Inspect(tag))
}

func defineNil(t *Table) {
	t.Def("to_a", 0, 0, func(*Call) Value { return &Array{} })
	t.Def("to_h", 0, 0, func(*Call) Value { return &Hash{} })
	t.Def("to_i", 0, 0, func(*Call) Value { return Int(0) })
	t.Def("to_f", 0, 0, func(*Call) Value { return Float(0) })
	t.Def("=~", 1, 1, nothing)
}

// defineLogic defines what nil, true and false have in common.
func defineLogic(t *Table) {
	t.Def("to_s", 0, 0, func(c *Call) Value {
		if c.Self == nil {
			return frozenStr("")
		}
		return frozenStr(Describe(c.Self))
	})
	t.Def("inspect", 0, 0, func(c *Call) Value { return Str(Describe(c.Self)) })
	t.Def("&", 1, 1, func(c *Call) Value { return Bool(Truthy(c.Self) && Truthy(c.Args[0])) })
	t.Def("|", 1, 1, func(c *Call) Value { return Bool(Truthy(c.Self) || Truthy(c.Args[0])) })
	t.Def("^", 1, 1, func(c *Call) Value { return Bool(Truthy(c.Self) != Truthy(c.Args[0])) })
}

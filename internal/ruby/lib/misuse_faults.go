package lib

import (
	"math"

	"example.com/pullet/internal/ruby"
)

// A call may have two faults, such as a closed stream and a length that is nil. Which of them Ruby reports depends
// on the order of the lines of its source, so such a call is refused unless both give the same class of exception.

func init() {
	ruby.StringClass.Adjust(adjustStringFaults)
	ruby.IntegerClass.Adjust(adjustIntegerFaults)
	ruby.RangeClass.Adjust(adjustRangeFaults)
	ruby.Kernel.Adjust(adjustKernelFaults)
	TimeClass.Adjust(adjustTimeFaults)
	ioClass.Adjust(adjustStreamFaults)
	ioClass.Adjust(adjustIOFaults)
	stringIOClass.Adjust(adjustStreamFaults)
	stringIOClass.Adjust(adjustStringIOFaults)
	fileClass.Adjust(adjustFileFaults)
	adjustOtherFaults()
}

// A conversion raises if an argument is not fit for its place.
type conversion func(c *call, v value)

func anyValue(*call, value)  {}
func aText(c *call, v value) { c.ToStr(v) }
func aName(c *call, v value) { c.ToName(v) }
func aPath(c *call, v value) { pathText(c.Interp, v) }
func anInt(c *call, v value) { c.ToInt(v) }

func anInt32(c *call, v value) { c.ToInt32(v) }

func aCount(c *call, v value) {
	if c.ToInt(v) < 0 {
		c.Raise(ruby.ArgumentError, "negative length")
	}
}

func nilOr(convert conversion) conversion {
	return func(c *call, v value) {
		if v != nil {
			convert(c, v)
		}
	}
}

func classOr(class *ruby.Class, convert conversion) conversion {
	return func(c *call, v value) {
		if !c.IsA(v, class) {
			convert(c, v)
		}
	}
}

// A wrapper is what Table.Around takes.
type wrapper = func(c *call, inner ruby.Native) value

// soleFault has a method that raises look for another fault in its positional arguments.
func soleFault(conversions ...conversion) wrapper {
	return func(c *call, inner ruby.Native) (result value) {
		given := c.Args
		if c.Keywords {
			given = given[:len(given)-1]
		}
		raised := c.Rescue(func() { result = inner(c) })
		if raised == nil {
			return result
		}
		for i, arg := range given[:min(len(given), len(conversions))] {
			other := c.Rescue(func() { conversions[i](c, arg) })
			if other != nil && ruby.ClassOf(other) != ruby.ClassOf(raised) {
				refuseFaults(c, raised, other)
			}
		}
		return c.Throw(raised)
	}
}

// refuseFaults leaves out the messages, which may quote a secret.
func refuseFaults(c *call, one, other *ruby.Exception) {
	c.Refuse("a call of %s that is wrong in two ways (%s and %s)", c.Name, ruby.ClassOf(one).Name, ruby.ClassOf(other).Name)
}

// onClass and onInstance keep a wrapper to one of two methods with the same name, such as IO.read and IO#read.
func onClass(w wrapper) wrapper    { return byReceiver(w, unwrapped) }
func onInstance(w wrapper) wrapper { return byReceiver(unwrapped, w) }

func unwrapped(c *call, inner ruby.Native) value { return inner(c) }

func byReceiver(ofClass, ofInstance wrapper) wrapper {
	return func(c *call, inner ruby.Native) value {
		if _, isClass := c.Self.(*ruby.Class); isClass {
			return ofClass(c, inner)
		}
		return ofInstance(c, inner)
	}
}

// checkFrozenText tries a change to a frozen String on a copy, to see whether the call has another fault.
func checkFrozenText(c *call) {
	if !receiver(c).Frozen() {
		return
	}
	trial := *c
	if c.Block != nil {
		trial.Block = ruby.NewProc(func([]value) value { return str("") })
	}
	if other := c.Rescue(func() { trial.SendBuiltIn(derived(c, text(c)), c.Name, c.Args...) }); other != nil {
		refuseFaults(c, ruby.NewException(ruby.FrozenError, ""), other)
	}
}

func refuseKeywords(c *call) {
	if c.Keywords {
		c.Refuse("%s with keywords", c.Name)
	}
}

// refuseHuge is the check of a method that takes an Integer of any size in Ruby, and only a small one here.
func refuseHuge(c *call) {
	for _, arg := range c.Args {
		if f, isNumber := floatOf(arg); isNumber && (f <= -0x1p62 || f >= 0x1p62) {
			c.Refuse("so large an argument of %s", c.Name)
		}
	}
}

func refuseNaN(c *call) {
	for _, arg := range c.Args {
		if f, _ := floatOf(arg); math.IsNaN(f) {
			c.Refuse("NaN as an argument of %s", c.Name)
		}
	}
}

func adjustStringFaults(t *table) {
	t.Partial("match match? chomp! sub! gsub!")
	t.Before("unpack unpack1", refuseKeywords)
	t.Around("tr tr! tr_s tr_s!", soleFault(aText, aText))
	t.Around("[]=", func(c *call, inner ruby.Native) value {
		if len(c.Args) == 2 {
			return soleFault(anyValue, aText)(c, inner)
		}
		if c.IsA(c.Args[0], ruby.RegexpClass) {
			return soleFault(anyValue, classOr(ruby.StringClass, classOr(ruby.SymbolClass, anInt)), aText)(c, inner)
		}
		return soleFault(anInt, anInt, aText)(c, inner)
	})
	t.Before("concat prepend insert replace setbyte []= slice! force_encoding encode! sub! gsub! chomp! delete! squeeze! tr! tr_s! "+
		"delete_prefix! delete_suffix! scrub! unicode_normalize!", checkFrozenText)
}

func adjustIntegerFaults(t *table) {
	t.Partial("chr")
	t.Before("[] digits", refuseHuge)
	t.Before("digits", takes(0, ruby.IntegerClass))
	t.Before("upto downto", refuseNaN)
}

func adjustRangeFaults(t *table) {
	t.Partial("first last min max")
	t.Before("step %", refuseNaN)
	t.Before("last", func(c *call) {
		// For an empty range, Ruby does not look at the argument.
		if n, isSmall := c.Arg(0).(ruby.Int); len(c.Args) == 1 && (!isSmall || n < 0) && isEmptyRange(c.Interp, bounds(c)) {
			refuseArgument(c, c.Args[0])
		}
	})
	t.Around("last min max", soleFault(nilOr(aCount)))
}

func adjustKernelFaults(t *table) {
	t.Partial("load JSON")
	t.Before("require_relative", takes(0, ruby.StringClass, pathnameClass))
	t.Before("Integer", func(c *call) {
		if c.IsA(c.Arg(1), ruby.HashClass) && (!c.Keywords || len(c.Args) == 3) {
			refuseArgument(c, c.Args[1])
		}
	})
	t.Around("Integer", soleFault(anyValue, anInt32))
	aRatio := func(c *call, v value) { strictRatio(c.Interp, v) }
	t.Around("Rational", soleFault(aRatio, aRatio))
}

func adjustTimeFaults(t *table) {
	t.Before("utc gm local mktime", takes(0, ruby.NumericClass, ruby.StringClass, ruby.NilClass))
	t.Before("localtime getlocal new utc gm local mktime", refuseHuge)
	part := nilOr(classOr(ruby.StringClass, anInt32))
	t.Around("new utc gm local mktime", soleFault(anyValue, part, part, part, part, part))
}

// adjustStreamFaults adjusts what IO and StringIO share.
func adjustStreamFaults(t *table) {
	t.Around("read readpartial sysread", onInstance(soleFault(nilOr(aCount), nilOr(aText))))
	t.Around("seek pos= lineno=", soleFault(anInt, classOr(ruby.SymbolClass, anInt)))
	t.Before("set_encoding readpartial sysread", refuseKeywords)
}

func adjustIOFaults(t *table) {
	t.Partial("wait_readable")
	t.Before("copy_stream", func(c *call) {
		for i, method := range [...]string{"read", "write"} {
			if end := c.Args[i]; !c.IsA(end, ruby.StringClass) && !c.RespondTo(end, method) {
				refuseArgument(c, end)
			}
		}
		takes(2, ruby.IntegerClass, ruby.NilClass)(c)
	})
	t.Before("lineno=", func(c *call) { readable(c) })
	t.Around("read_nonblock", soleFault(aCount, nilOr(aText)))
	t.Before("read_nonblock", positional(1, 2))
	t.Around("binwrite write", onClass(soleFault(aPath, anyValue, nilOr(anInt))))
	t.Around("binread read", onClass(soleFault(aPath, nilOr(aCount), nilOr(aCount))))
	t.Before("sysread", func(c *call) {
		if length, isNumber := floatOf(c.Arg(0)); isNumber && length < 1 {
			refuseArgument(c, c.Args[0])
		}
	})
	t.Before("each_byte", func(c *call) {
		if opened(c).r == nil {
			c.Refuse("each_byte on a stream that is only open for writing")
		}
	})
	t.Before("readline", func(c *call) {
		if len(c.Args) > 1 && c.Args[1] == nil && c.IsA(c.Args[0], ruby.NumericClass) {
			refuseArgument(c, c.Args[1])
		}
	})
	t.Before("set_encoding", func(c *call) {
		if c.Arg(0) != nil && len(c.Args) == 1 && !c.Keywords && isWide(encodingArg(c.Interp, c.Args[0])) && opened(c).encoding != binary {
			c.Refuse("a stream of %s text that is not in binary mode", c.ToS(c.Args[0]))
		}
	})
}

func adjustStringIOFaults(t *table) {
	t.Partial("set_encoding")
	t.Before("seek", func(c *call) {
		if c.Arg(1) == nil {
			c.Args = c.Args[:1]
		}
	})
	t.Before("initialize", refuseKeywords)
	t.Before("initialize", func(c *call) {
		bits, isNumber := floatOf(c.Arg(1))
		if isNumber && (c.Args[1] != ruby.Int(int32(bits)) || int(bits)&3 == 3) || c.IsA(c.Arg(1), rationalClass) {
			c.Refuse("the mode %s of a StringIO", c.Inspect(c.Args[1]))
		}
	})
	t.Around("initialize", soleFault(anyValue, nilOr(aMode)))
}

func aMode(c *call, v value) { parseMode(c.Interp, v, nil) }

func adjustFileFaults(t *table) {
	t.Around("fnmatch fnmatch?", soleFault(aText, aPath, anInt32))
	t.Around("dirname", soleFault(aPath, aCount))
	t.Before("realpath realdirpath", func(c *call) {
		if c.IsA(c.Arg(1), ruby.ArrayClass) {
			refuseArgument(c, c.Args[1])
		}
	})
	t.Around("truncate", byReceiver(soleFault(aPath, anInt), soleFault(anInt)))
	t.Around("lstat", onInstance(func(c *call, inner ruby.Native) value {
		opened(c)
		return inner(c)
	}))
}

func adjustOtherFaults() {
	ruby.ModuleClass.Adjust(func(t *table) { t.Around("alias_method", soleFault(aName, aName)) })
	ruby.RegexpClass.Adjust(func(t *table) { t.Before("new compile", refuseKeywords) })
	ruby.Enumerable.Adjust(func(t *table) {
		t.Before("sum", func(c *call) {
			if _, isRange := c.Self.(*ruby.Range); isRange && c.Block == nil {
				takes(0, ruby.IntegerClass, ruby.FloatClass)(c) // Ruby adds a range of Integers in one step
			}
		})
	})
	dateClass.Adjust(func(t *table) { t.Before("new civil", takes(0, ruby.NumericClass)) })
	EnumeratorClass.Adjust(func(t *table) { t.Before("initialize", refuseNaN) })
	ruby.SystemExit.Adjust(func(t *table) { t.Partial("initialize") })
	rationalClass.Adjust(func(t *table) {
		t.Before("floor ceil round truncate", refuseHuge)
		t.Before("% modulo divmod", func(c *call) {
			if f, isFloat := c.Args[0].(ruby.Float); isFloat && !finite(float64(f)) {
				c.Refuse("the remainder of a Rational by %s", c.ToS(f))
			}
		})
	})
	// Ruby hands these blocks to a to_h of its own.
	structClass.Adjust(func(t *table) { t.Before("deconstruct_keys", refuseBlock) })
	dataClass.Adjust(func(t *table) { t.Before("deconstruct_keys with", refuseBlock) })
	openStructClass.Adjust(func(t *table) {
		t.Before("method_missing respond_to_missing?", takesFirst(ruby.SymbolClass))
		t.Before("respond_to_missing?", takes(1, ruby.TrueClass, ruby.FalseClass))
	})
	secureRandom.Adjust(func(t *table) {
		t.Before("bytes", takes(0, ruby.IntegerClass, ruby.NilClass))
		t.Before("alphanumeric", func(c *call) {
			if length, isNumber := floatOf(c.Arg(0)); isNumber && length < 0 {
				c.Refuse("a negative length for %s", c.Name)
			}
			refuseHuge(c)
		})
	})
	dirClass.Adjust(func(t *table) {
		t.Before("mktmpdir", func(c *call) {
			refuseKeywords(c)
			isAffix := func(v value) bool { return c.IsA(v, ruby.StringClass) }
			affixes := toArray(c.Interp, orElse(c.Arg(0), str(""))).Items
			if !isAffix(at(affixes, 0)) || !isAffix(orElse(at(affixes, 1), str(""))) {
				refuseArgument(c, c.Args[0])
			}
			takes(1, ruby.StringClass, pathnameClass, ruby.NilClass)(c)
			if c.Arg(1) != nil && pathArg(c, 1) == "" {
				c.Refuse("a temporary folder in one with no name")
			}
		})
	})
	processModule.Adjust(func(t *table) {
		t.Before("clock_gettime", takesFirst(ruby.IntegerClass))
		t.Before("clock_gettime", takes(1, ruby.SymbolClass, ruby.NilClass))
	})
}

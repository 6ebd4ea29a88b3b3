package lib

import (
	"math"
	"strings"

	"example.com/pullet/internal/ruby"
)

func init() { ruby.RangeClass.Define(defineRange, defineRangeEnds) }

func bounds(c *call) *ruby.Range { return c.Self.(*ruby.Range) }

// within reports whether an order, of a value against the end of a range, puts it inside.
func within(order int, exclusive bool) bool { return order < 0 || order == 0 && !exclusive }

func walkRange(in *interp, r *ruby.Range, yield func(value) bool) {
	switch begin := r.Begin.(type) {
	case ruby.Int:
		if end, ok := r.End.(ruby.Int); ok {
			for i := begin; i < end; i++ {
				in.Step()
				if !yield(i) {
					return
				}
			}
			if begin <= end && !r.Exclusive {
				yield(end)
			}
			return
		}
	case *ruby.String:
		if end, ok := r.End.(*ruby.String); ok {
			walkStrings(in, begin.Text(), end.Text(), r.Exclusive, func(s string) bool { return yield(str(s)) })
			return
		}
	case ruby.Symbol:
		if end, ok := r.End.(ruby.Symbol); ok {
			walkStrings(in, string(begin), string(end), r.Exclusive, func(s string) bool { return yield(ruby.Symbol(s)) })
			return
		}
	}
	if !in.RespondTo(r.Begin, "succ") {
		in.Raise(ruby.TypeError, "can't iterate from %s", ruby.ClassOf(r.Begin).Name)
	}
	for v := r.Begin; (r.End == nil || within(compare(in, v, r.End), r.Exclusive)) && yield(v); {
		v = in.Send(v, "succ")
	}
}

func covers(in *interp, r *ruby.Range, v value) bool {
	holds := func(a, b value, exclusive bool) bool {
		order := in.Send(a, "<=>", b)
		return order != nil && within(sign(in, order, a, b), exclusive)
	}
	return (r.Begin == nil || holds(r.Begin, v, false)) && (r.End == nil || holds(v, r.End, r.Exclusive))
}

func defineRange(t *table) {
	t.Static("new", 2, 3, func(c *call) value {
		return c.NewRange(c.Args[0], c.Args[1], ruby.Truthy(c.Arg(2)))
	})
	t.Def("begin", 0, 0, func(c *call) value { return bounds(c).Begin })
	t.Def("end", 0, 0, func(c *call) value { return bounds(c).End })
	t.Def("exclude_end?", 0, 0, func(c *call) value { return ruby.Bool(bounds(c).Exclusive) })
	t.Def("each", 0, 0, func(c *call) value { return yieldAll(c, members(c)) })
	t.Def("==", 1, 1, func(c *call) value {
		a := bounds(c)
		b, ok := c.Args[0].(*ruby.Range)
		return ruby.Bool(ok && a.Exclusive == b.Exclusive && c.Equal(a.Begin, b.Begin) && c.Equal(a.End, b.End))
	})
	write := func(c *call, inspects bool) value {
		r, dots := bounds(c), ".."
		if r.Exclusive {
			dots = "..."
		}
		show := func(v value) string {
			if !inspects || v == nil && r.Begin != r.End {
				return c.ToS(v)
			}
			return c.Inspect(v)
		}
		return str(show(r.Begin) + dots + show(r.End))
	}
	t.Def("to_s", 0, 0, func(c *call) value { return write(c, false) })
	t.Def("inspect", 0, 0, func(c *call) value { return write(c, true) })
	t.Def("===", 1, 1, func(c *call) value { return ruby.Bool(covers(c.Interp, bounds(c), c.Args[0])) })
	t.Def("cover?", 1, 1, func(c *call) value {
		r := bounds(c)
		inner, ok := c.Args[0].(*ruby.Range)
		if !ok {
			return ruby.Bool(covers(c.Interp, r, c.Args[0]))
		}
		if inner.Begin == nil && r.Begin != nil || inner.End == nil && r.End != nil || isEmptyRange(c.Interp, inner) {
			return ruby.False
		}
		closed := &ruby.Range{Begin: r.Begin, End: r.End, Exclusive: r.Exclusive && !inner.Exclusive}
		return ruby.Bool((inner.Begin == nil || covers(c.Interp, r, inner.Begin)) && (inner.End == nil ||
			covers(c.Interp, closed, inner.End) || inner.Exclusive && isInteger(inner.End) && covers(c.Interp, r, c.Send(inner, "max"))))
	})
	t.Def("include? member?", 1, 1, func(c *call) value {
		r := bounds(c)
		if isNumber(r.Begin) || isNumber(r.End) || c.IsA(r.Begin, TimeClass) {
			return ruby.Bool(covers(c.Interp, r, c.Args[0]))
		}
		if r.Begin == nil || r.End == nil {
			c.Raise(ruby.TypeError, "cannot determine inclusion in beginless/endless ranges")
		}
		return ruby.Bool(tally(c, equalOrPasses(c), true, 1) == 1)
	})
	t.Def("overlap?", 1, 1, func(c *call) value {
		a := bounds(c)
		b, ok := c.Args[0].(*ruby.Range)
		if !ok {
			c.Raise(ruby.TypeError, "wrong argument type %s (expected Range)", ruby.Describe(c.Args[0]))
		}
		gap := func(from, to *ruby.Range) bool {
			if from.Begin != nil && to.End != nil && c.Send(from.Begin, "<=>", to.End) == nil {
				return true
			}
			return isEmptyRange(c.Interp, &ruby.Range{Begin: from.Begin, End: to.End, Exclusive: to.Exclusive})
		}
		return ruby.Bool(!gap(a, a) && !gap(b, b) && !gap(a, b) && !gap(b, a))
	})
	t.Def("step", 0, 1, rangeStep)
	t.Def("%", 1, 1, rangeStep)
}

func rangeStep(c *call) value {
	r, step := bounds(c), c.Arg(0)
	if step == nil {
		step = ruby.Int(intOr(c, 0, 1)) // raises if nil was given
	}
	direction := compare(c.Interp, step, ruby.Int(0))
	if direction == 0 {
		c.Raise(ruby.ArgumentError, "step can't be 0")
	}
	if isNumber(r.Begin) && direction > 0 {
		return yieldAll(c, progression(c.Interp, r, step))
	}
	if isNumber(r.Begin) && c.Block == nil { // only the sequence can go downwards, not a call with a block
		downwards := generator(c, progression(c.Interp, r, step))
		downwards.Data.(*enumerator).origin = c
		return downwards
	}
	if direction < 0 {
		c.Raise(ruby.ArgumentError, "step can't be negative")
	}
	if _, isSmall := step.(ruby.Int); !isSmall {
		c.Refuse("a step of %s through a range that is not of numbers", c.Inspect(step))
	}
	return yieldAll(c, func(yield func(value) bool) {
		i := 0
		for v := range members(c) {
			if i%c.ToInt(step) == 0 {
				yield(v)
			}
			i++
		}
	})
}

// progression yields the numbers of a range, a step apart.
func progression(in *interp, r *ruby.Range, step value) func(yield func(value) bool) {
	direction := compare(in, step, ruby.Int(0))
	return func(yield func(value) bool) {
		if !isFloat(r.Begin) && !isFloat(step) && !isFloat(r.End) {
			for v := r.Begin; (r.End == nil || within(compare(in, v, r.End)*direction, r.Exclusive)) && yield(v); {
				if isInteger(v) && isInteger(step) {
					v = add(v, step)
				} else {
					v = in.Send(v, "+", step)
				}
			}
			return
		}
		begin, unit, end := toFloat(in, r.Begin), toFloat(in, step), math.Inf(direction)
		if r.End != nil {
			end = toFloat(in, r.End)
		}
		if math.IsInf(unit, 0) {
			if (end-begin)*float64(direction) >= 0 {
				yield(ruby.Float(begin))
			}
			return
		}
		// Ruby counts the steps first, with room for rounding error, and never goes past the end.
		n := (end - begin) / unit
		slack := min((math.Abs(begin)+math.Abs(end)+math.Abs(end-begin))/math.Abs(unit)*0x1p-52, 0.5)
		last := math.Floor(n + slack)
		if r.Exclusive {
			last = math.Floor(n - slack)
			if (float64((last+1)*unit)+begin-end)*unit < 0 {
				last++
			}
		}
		for i := 0.0; i <= last; i++ {
			v := float64(i*unit) + begin
			if (v-end)*unit > 0 {
				v = end
			}
			if !yield(ruby.Float(v)) {
				return
			}
		}
	}
}

func isEmptyRange(in *interp, r *ruby.Range) bool {
	return r.Begin != nil && r.End != nil && !within(compare(in, r.Begin, r.End), r.Exclusive)
}

func rangeSize(c *call) value {
	r := bounds(c)
	switch end, _ := floatOf(r.End); {
	case !isNumber(r.Begin) && (r.Begin != nil || !isNumber(r.End)):
		return nil
	case r.Begin == nil || r.End == nil || math.IsInf(end, 1):
		return ruby.Float(math.Inf(1))
	case isEmptyRange(c.Interp, r):
		return ruby.Int(0)
	}
	span := c.Send(r.End, "-", r.Begin)
	if r.Exclusive {
		return c.Send(span, "ceil")
	}
	return add(c.Send(span, "floor"), ruby.Int(1))
}

func defineRangeEnds(t *table) {
	t.Def("size", 0, 0, rangeSize)
	t.Def("count", 0, 1, func(c *call) value {
		if len(c.Args) == 0 && c.Block == nil && (bounds(c).Begin == nil || bounds(c).End == nil) {
			return ruby.Float(math.Inf(1))
		}
		if len(c.Args) == 0 && c.Block == nil && isInteger(bounds(c).Begin) {
			return rangeSize(c)
		}
		return ruby.Int(tally(c, equalOrPasses(c), true, -1))
	})
	t.Def("first", 0, 1, func(c *call) value {
		if bounds(c).Begin == nil {
			c.Raise(ruby.RangeError, "cannot get the first element of beginless range")
		}
		if len(c.Args) == 0 {
			return bounds(c).Begin
		}
		n := count(c, 0, "negative array size (or size too big)")
		if n == 0 {
			take(c.Interp, c.Self, 1) // raises for a range that cannot be walked
		}
		return take(c.Interp, c.Self, n)
	})
	t.Def("last", 0, 1, func(c *call) value {
		if bounds(c).End == nil {
			c.Raise(ruby.RangeError, "cannot get the last element of endless range")
		}
		if len(c.Args) == 0 {
			return bounds(c).End
		}
		return c.Forward(list(collect(c.Interp, c.Self)...), "last", 0)
	})
	t.Def("min", 0, 1, rangeMin)
	t.Def("max", 0, 1, rangeMax)
	t.Def("minmax", 0, 0, func(c *call) value {
		if c.Block != nil && bounds(c).End == nil {
			c.Refuse("minmax with a block on an endless range")
		}
		if c.Block != nil {
			return bothExtremes(false)(c)
		}
		return list(rangeMin(c), rangeMax(c))
	})
}

func rangeMin(c *call) value {
	switch r := bounds(c); {
	case r.Begin == nil:
		return c.Raise(ruby.RangeError, "cannot get the minimum of beginless range")
	case c.Block != nil && r.End == nil:
		return c.Raise(ruby.RangeError, "cannot get the minimum of endless range with custom comparison method")
	case c.Block != nil:
		return extremes(false, -1)(c)
	case len(c.Args) > 0 && c.IsA(r.Begin, ruby.FloatClass):
		return c.Raise(ruby.TypeError, "can't iterate from Float")
	case len(c.Args) > 0:
		return c.Forward(r, "first", 0)
	case isEmptyRange(c.Interp, r):
		return nil
	default:
		return r.Begin
	}
}

func rangeMax(c *call) value {
	switch r := bounds(c); {
	case r.End == nil:
		return c.Raise(ruby.RangeError, "cannot get the maximum of endless range")
	case c.Block != nil || len(c.Args) > 0 || r.Exclusive && !isNumber(r.End):
		if r.Begin == nil {
			c.Raise(ruby.RangeError, "cannot get the maximum of beginless range with custom comparison method")
		}
		return extremes(false, 1)(c)
	case isEmptyRange(c.Interp, r):
		return nil
	case r.Exclusive && !isInteger(r.End):
		return c.Raise(ruby.TypeError, "cannot exclude non Integer end value")
	case r.Exclusive:
		return add(r.End, ruby.Int(-1))
	default:
		return r.End
	}
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// walkStrings is String#upto.
func walkStrings(in *interp, from, to string, exclusive bool, yield func(string) bool) {
	emit := func(s string) bool {
		in.Step()
		return yield(s)
	}
	canonical := func(s string) bool { return isDigits(s) && (s[0] != '0' || len(s) == 1) }
	switch {
	case len(from) == 1 && len(to) == 1 && isASCII(from+to):
		for c := int(from[0]); within(c-int(to[0]), exclusive) && emit(string(rune(c))); c++ {
		}
	case canonical(from) && canonical(to):
		first, last := leadingInteger(from, 10), leadingInteger(to, 10)
		walkRange(in, &ruby.Range{Begin: first, End: last, Exclusive: exclusive}, func(n value) bool { return yield(integerText(n, 10)) })
	case within(strings.Compare(from, to), exclusive):
		for s, past := from, successor(to); s != past && (s != to || !exclusive) && emit(s) && s != to; {
			s = successor(s)
			if len(s) > len(to) || s == "" {
				return
			}
		}
	}
}

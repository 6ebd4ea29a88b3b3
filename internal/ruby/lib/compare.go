package lib

import (
	"cmp"
	"strings"

	"example.com/pullet/internal/ruby"
)

func init() { ruby.Comparable.Define(defineComparable) }

func defineComparable(t *table) {
	defineOrdering(t, func(c *call) (int, bool) { return compare(c.Interp, c.Self, c.Args[0]), true })
	t.Def("==", 1, 1, func(c *call) value {
		same := c.Self == c.Args[0]
		if !same {
			c.Visit("==", c.Self, func() { same = c.Send(c.Self, "<=>", c.Args[0]) == ruby.Int(0) })
		}
		return ruby.Bool(same)
	})
	t.Def("between?", 2, 2, func(c *call) value {
		return ruby.Bool(compare(c.Interp, c.Self, c.Args[0]) >= 0 && compare(c.Interp, c.Self, c.Args[1]) <= 0)
	})
	t.Def("clamp", 1, 2, func(c *call) value {
		low, high := c.Args[0], c.Arg(1)
		if len(c.Args) == 1 {
			r, ok := low.(*ruby.Range)
			if !ok {
				c.Raise(ruby.TypeError, "wrong argument type %s (expected Range)", ruby.Describe(low))
			}
			low, high = r.Begin, r.End
			if r.Exclusive && high != nil {
				c.Raise(ruby.ArgumentError, "cannot clamp with an exclusive range")
			}
		}
		switch {
		case low != nil && high != nil && compare(c.Interp, low, high) > 0:
			return c.Raise(ruby.ArgumentError, "min argument must be less than or equal to max argument")
		case low != nil && compare(c.Interp, c.Self, low) < 0:
			return low
		case high != nil && compare(c.Interp, c.Self, high) > 0:
			return high
		}
		return c.Self
	})
}

// defineOrdering defines <, <=, > and >=. All four are false where order reports no answer.
func defineOrdering(t *table, order func(c *call) (int, bool)) {
	def := func(name string, test func(int) bool) {
		t.Def(name, 1, 1, func(c *call) value {
			n, ok := order(c)
			return ruby.Bool(ok && test(n))
		})
	}
	def("<", func(n int) bool { return n < 0 })
	def("<=", func(n int) bool { return n <= 0 })
	def(">", func(n int) bool { return n > 0 })
	def(">=", func(n int) bool { return n >= 0 })
}

// compare is a <=> b, and raises if the two have no order.
func compare(in *interp, a, b value) int {
	if in.Redefined(a, "<=>") {
		return sign(in, in.Send(a, "<=>", b), a, b)
	}
	switch x := a.(type) {
	case ruby.Int:
		if y, ok := b.(ruby.Int); ok {
			return cmp.Compare(x, y)
		}
	case *ruby.String:
		if y, ok := b.(*ruby.String); ok {
			return strings.Compare(x.Text(), y.Text())
		}
	}
	return sign(in, in.Send(a, "<=>", b), a, b)
}

// sign reads the result of comparing a with b.
func sign(in *interp, result, a, b value) int {
	if result == nil {
		incomparable(in, a, b)
	}
	if n, ok := result.(ruby.Int); ok {
		return cmp.Compare(n, 0)
	}
	switch {
	case ruby.Truthy(in.Send(result, ">", ruby.Int(0))):
		return 1
	case ruby.Truthy(in.Send(result, "<", ruby.Int(0))):
		return -1
	}
	return 0
}

func incomparable(in *interp, a, b value) {
	in.Raise(ruby.ArgumentError, "comparison of %s with %s failed", ruby.ClassOf(a).Name, operandName(in, b))
}

// operandName shows an immediate value itself, and any other by its class.
func operandName(in *interp, v value) string {
	switch v.(type) {
	case nil, ruby.Bool, ruby.Int, ruby.Float, ruby.Symbol:
		return in.Inspect(v)
	}
	return ruby.ClassOf(v).Name
}

// comparator orders by the call's block, or else by <=>.
func comparator(c *call) func(a, b value) int {
	if c.Block == nil {
		return func(a, b value) int { return compare(c.Interp, a, b) }
	}
	return func(a, b value) int { return sign(c.Interp, c.Yield(a, b), a, b) }
}

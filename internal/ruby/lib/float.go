package lib

import (
	"math"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbfmt"
)

var (
	mathModule  = module("Math")
	domainError = class("Math::DomainError", ruby.ArgumentError)
)

func init() {
	ruby.FloatClass.Define(defineFloat)
	mathModule.Define(defineMath)
	ruby.Export(mathModule)
}

func defineFloat(t *table) {
	self := func(c *call) float64 { return float64(c.Self.(ruby.Float)) }
	t.Const("INFINITY", ruby.Float(math.Inf(1)))
	t.Const("NAN", ruby.Float(math.NaN()))
	t.Const("EPSILON", ruby.Float(0x1p-52))
	t.Const("MAX", ruby.Float(math.MaxFloat64))
	t.Const("MIN", ruby.Float(0x1p-1022))
	t.Const("DIG", ruby.Int(15))
	t.Def("to_s inspect", 0, 0, func(c *call) value { return str(rbfmt.Float(self(c))) })
	t.Def("quo", 1, 1, func(c *call) value { return c.Forward(c.Self, "/", 0) })
	t.Def("nan?", 0, 0, func(c *call) value { return ruby.Bool(math.IsNaN(self(c))) })
	t.Def("finite?", 0, 0, func(c *call) value { return ruby.Bool(finite(self(c))) })
	t.Def("infinite?", 0, 0, func(c *call) value {
		if !math.IsInf(self(c), 0) {
			return nil
		}
		return ruby.Int(math.Copysign(1, self(c)))
	})
	t.Def("next_float", 0, 0, func(c *call) value { return ruby.Float(math.Nextafter(self(c), math.Inf(1))) })
	t.Def("prev_float", 0, 0, func(c *call) value { return ruby.Float(math.Nextafter(self(c), math.Inf(-1))) })
}

func defineMath(t *table) {
	t.Nest(domainError)
	t.Const("PI", ruby.Float(math.Pi))
	t.Const("E", ruby.Float(math.E))
	apply := func(c *call, i int, f func(float64) float64) float64 {
		x := toFloat(c.Interp, c.Args[i])
		if isInteger(c.Args[i]) && x > 0x1p1000 {
			c.Refuse("Math.%s of so large an Integer", c.Name)
		}
		y := f(x)
		isPeriodic := hasWord("sin cos tan", c.Name)
		if math.IsNaN(y) && !math.IsNaN(x) && !isPeriodic {
			c.Raise(domainError, "Numerical argument is out of domain - %s", c.Name)
		}
		return y
	}
	for name, f := range preciseFunctions() {
		t.Function(name, 1, 1, func(c *call) value { return ruby.Float(apply(c, 0, f)) })
	}
	t.Function("log", 1, 2, func(c *call) value {
		if len(c.Args) == 1 {
			return ruby.Float(apply(c, 0, preciseLog))
		}
		return ruby.Float(logQuotient(apply(c, 0, preciseLog2), apply(c, 1, preciseLog2)))
	})
	for name, f := range map[string]func(x, y float64) float64{"hypot": preciseHypot, "atan2": preciseAtan2} {
		t.Function(name, 2, 2, func(c *call) value { return ruby.Float(f(toFloat(c.Interp, c.Args[0]), toFloat(c.Interp, c.Args[1]))) })
	}
}

// logQuotient gives the logarithm of a number to a base, from the binary logarithms of both.
func logQuotient(number, base float64) float64 {
	ofZero, toZero := math.IsInf(number, -1), math.IsInf(base, -1)
	switch {
	case ofZero && !toZero:
		return math.Inf(-1)
	case toZero && !ofZero:
		return math.Copysign(0, -1)
	}
	return number/base + 0/base // so NaN for the base 1, as in Ruby
}

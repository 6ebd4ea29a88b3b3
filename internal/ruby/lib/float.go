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

// exactLog gives a whole answer for a power of the base, where Go's logarithm can be a bit short.
func exactLog(base float64, log func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		if whole := math.Round(log(x)); pow(base, whole) == x {
			return whole
		}
		return log(x)
	}
}

func defineMath(t *table) {
	t.Nest(domainError)
	t.Const("PI", ruby.Float(math.Pi))
	t.Const("E", ruby.Float(math.E))
	apply := func(c *call, i int, f func(float64) float64) float64 {
		x := toFloat(c.Interp, c.Args[i])
		y := f(x)
		if math.IsNaN(y) && finite(x) {
			c.Raise(domainError, "Numerical argument is out of domain - %s", c.Name)
		}
		return y
	}
	for name, f := range map[string]func(float64) float64{
		"sqrt": math.Sqrt, "cbrt": math.Cbrt, "exp": math.Exp, "log2": exactLog(2, math.Log2), "log10": exactLog(10, math.Log10),
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "erf": math.Erf, "gamma": math.Gamma,
	} {
		t.Function(name, 1, 1, func(c *call) value { return ruby.Float(apply(c, 0, f)) })
	}
	t.Function("log", 1, 2, func(c *call) value {
		if len(c.Args) == 2 {
			return ruby.Float(apply(c, 0, math.Log) / apply(c, 1, math.Log))
		}
		return ruby.Float(apply(c, 0, math.Log))
	})
	for name, f := range map[string]func(x, y float64) float64{"hypot": math.Hypot, "atan2": math.Atan2} {
		t.Function(name, 2, 2, func(c *call) value { return ruby.Float(f(toFloat(c.Interp, c.Args[0]), toFloat(c.Interp, c.Args[1]))) })
	}
}

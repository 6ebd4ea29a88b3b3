package lib

import (
	"math/big"
	"strings"

	"example.com/pullet/internal/ruby"
)

var rationalClass = class("Rational", ruby.NumericClass)

func init() {
	rationalClass.Define(defineRational, defineRationalArithmetic)
	toRational := func(t *table) {
		t.Def("to_r", 0, 0, func(c *call) value { return newRational(c.Interp, strictRatio(c.Interp, c.Self)) })
	}
	ruby.FloatClass.Define(toRational)
	ruby.IntegerClass.Define(toRational, func(t *table) {
		t.Def("quo", 1, 1, func(c *call) value { return c.Forward(c.Send(c.Self, "to_r"), "/", 0) })
	})
	ruby.StringClass.Define(func(t *table) {
		t.Def("to_r", 0, 0, func(c *call) value {
			r, _ := leadingRatio(c.Interp, c.ToStr(c.Self))
			return newRational(c.Interp, r)
		})
	})
	ruby.Kernel.Define(func(t *table) {
		t.Function("Rational", 1, 3, func(c *call) value {
			return lenient(c, func() value {
				needArgs(c, 1, 2)
				r := strictRatio(c.Interp, c.Arg(0))
				if len(c.Args) > 1 {
					r = quotient(c.Interp, r, strictRatio(c.Interp, c.Args[1]))
				}
				return newRational(c.Interp, r)
			})
		})
	})
	ruby.Export(rationalClass)
}

// A rational is never changed once it is made.
type rational struct{ *big.Rat }

func (r rational) HashKey() string { return r.String() }

func newRational(in *interp, r *big.Rat) value {
	checkBits(in, float64(r.Num().BitLen()+r.Denom().BitLen()))
	return ruby.NewObject(rationalClass, rational{r})
}

// ratioOf gives the value of an Integer or a Rational.
func ratioOf(v value) (*big.Rat, bool) {
	if isInteger(v) {
		return new(big.Rat).SetInt(bigOf(v)), true
	}
	r, ok := dataOf[rational](v)
	return r.Rat, ok
}

func quotient(in *interp, x, y *big.Rat) *big.Rat {
	if y.Sign() == 0 {
		in.Raise(ruby.ZeroDivisionError, "divided by 0")
	}
	return new(big.Rat).Quo(x, y)
}

// leadingRatio reads the fraction that a text starts with, and says whether that is all of it.
func leadingRatio(in *interp, s *ruby.String) (r *big.Rat, whole bool) {
	sign, rest := cutSign(strings.Trim(numeral(in, s), whitespace))
	digits, rest := cutDigits(rest, 10)
	if after, ok := strings.CutPrefix(rest, "."); ok {
		if fraction, left := cutDigits(after, 10); fraction != "" {
			digits, rest = digits+"."+fraction, left
		}
	}
	r, ok := new(big.Rat).SetString(sign + digits)
	if !ok {
		return new(big.Rat), false
	} else if rest != "" && rest[0]|0x20 == 'e' {
		in.Refuse("a Rational with an exponent")
	}
	if after, ok := strings.CutPrefix(rest, "/"); ok {
		digits, left := cutDigits(after, 10)
		if divisor, ok := new(big.Rat).SetString(digits); ok {
			r, rest = quotient(in, r, divisor), left
		}
	}
	return r, rest == ""
}

// strictRatio is Rational(v).
func strictRatio(in *interp, v value) *big.Rat {
	switch v := v.(type) {
	case ruby.Float:
		truncate(in, float64(v)) // raises unless it is finite
		return new(big.Rat).SetFloat64(float64(v))
	case *ruby.String:
		r, whole := leadingRatio(in, v)
		if !whole {
			in.Raise(ruby.ArgumentError, "invalid value for convert(): %s", in.Inspect(v))
		}
		return r
	}
	r, ok := ratioOf(v)
	if !ok {
		in.Raise(ruby.TypeError, "can't convert %s into Rational", ruby.Describe(v))
	}
	return r
}

func ratioPower(in *interp, base *big.Rat, exponent value) value {
	if bigOf(exponent).Sign() < 0 {
		base, exponent = quotient(in, big.NewRat(1, 1), base), negate(exponent)
	}
	raise := func(n *big.Int) *big.Int { return bigOf(power(in, ruby.NewInteger(n), exponent)) }
	return newRational(in, new(big.Rat).SetFrac(raise(base.Num()), raise(base.Denom())))
}

// roundRatio rounds to a whole number, by scaling to tenths that say on which side of a half the rest lies.
func roundRatio(in *interp, r *big.Rat, mode string) value {
	denominator := ruby.NewInteger(r.Denom())
	floor, rest := divide(in, ruby.NewInteger(r.Num()), denominator)
	if r.IsInt() {
		return floor
	}
	tenths := add(multiply(in, floor, ruby.Int(10)), ruby.Int(5+compare(in, add(rest, rest), denominator)))
	rounded, _ := divide(in, roundInteger(in, tenths, -1, mode), ruby.Int(10))
	return rounded
}

func defineRational(t *table) {
	self := func(c *call) *big.Rat { return state[rational](c).Rat }
	t.Def("numerator", 0, 0, func(c *call) value { return ruby.NewInteger(self(c).Num()) })
	t.Def("denominator", 0, 0, func(c *call) value { return ruby.NewInteger(self(c).Denom()) })
	t.Def("to_s", 0, 0, func(c *call) value { return str(self(c).String()) })
	t.Def("inspect", 0, 0, func(c *call) value { return str("(" + self(c).String() + ")") })
	t.Def("to_r", 0, 0, itself)
	t.Def("to_f", 0, 0, func(c *call) value { return ruby.Float(toFloat(c.Interp, c.Self)) })
	t.Def("to_i to_int", 0, 0, func(c *call) value { return roundRatio(c.Interp, self(c), "truncate") })
	t.Def("-@", 0, 0, func(c *call) value { return newRational(c.Interp, new(big.Rat).Neg(self(c))) })
	t.Def("abs magnitude", 0, 0, func(c *call) value { return newRational(c.Interp, new(big.Rat).Abs(self(c))) })
	defineRounding(t, func(c *call, mode string) value {
		if len(c.Args) == 0 {
			return roundRatio(c.Interp, self(c), mode)
		}
		integerArg(c, 0)
		scale, _ := ratioOf(ratioPower(c.Interp, big.NewRat(10, 1), ruby.Int(c.Int(0))))
		r, _ := ratioOf(roundRatio(c.Interp, new(big.Rat).Mul(self(c), scale), mode))
		r.Quo(r, scale)
		if c.Int(0) < 1 {
			return ruby.NewInteger(r.Num())
		}
		return newRational(c.Interp, r)
	})
	t.Def("coerce", 1, 1, func(c *call) value {
		if r, ok := ratioOf(c.Args[0]); ok {
			return list(newRational(c.Interp, r), c.Self)
		}
		return list(ruby.Float(toFloat(c.Interp, c.Args[0])), c.Send(c.Self, "to_f"))
	})
}

func defineRationalArithmetic(t *table) {
	// A Float makes the whole sum inexact.
	def := func(names string, exact func(c *call, x, y *big.Rat) value) {
		t.Def(names, 1, 1, func(c *call) value {
			if y, ok := ratioOf(c.Args[0]); ok {
				return exact(c, state[rational](c).Rat, y)
			} else if isNumber(c.Args[0]) || c.Name == "==" || c.Name == "<=>" {
				return c.Forward(c.Send(c.Self, "to_f"), c.Name, 0)
			}
			return coerced(c)
		})
	}
	floored := func(c *call, x, y *big.Rat) (whole, rest value) {
		whole = roundRatio(c.Interp, quotient(c.Interp, x, y), "floor")
		r, _ := ratioOf(whole)
		return whole, newRational(c.Interp, r.Sub(x, r.Mul(r, y)))
	}
	def("+", func(c *call, x, y *big.Rat) value { return newRational(c.Interp, new(big.Rat).Add(x, y)) })
	def("-", func(c *call, x, y *big.Rat) value { return newRational(c.Interp, new(big.Rat).Sub(x, y)) })
	def("*", func(c *call, x, y *big.Rat) value { return newRational(c.Interp, new(big.Rat).Mul(x, y)) })
	def("/ quo", func(c *call, x, y *big.Rat) value { return newRational(c.Interp, quotient(c.Interp, x, y)) })
	def("fdiv", func(c *call, x, y *big.Rat) value {
		if y.Sign() == 0 {
			return c.Send(asFloat(x), "/", ruby.Float(0))
		}
		return asFloat(quotient(c.Interp, x, y))
	})
	def("div", func(c *call, x, y *big.Rat) value { whole, _ := floored(c, x, y); return whole })
	def("divmod", func(c *call, x, y *big.Rat) value { return list(floored(c, x, y)) })
	t.Def("% modulo", 1, 1, func(c *call) value {
		if _, inexact := c.Args[0].(ruby.Float); inexact {
			return c.Send(c.Self, "-", c.Send(c.Args[0], "*", c.Forward(c.Self, "div", 0)))
		}
		return at(c.ToAry(c.Forward(c.Self, "divmod", 0)).Items, 1)
	})
	t.Around("divmod", func(c *call, exact ruby.Native) value {
		if _, inexact := c.Args[0].(ruby.Float); inexact {
			return list(c.Forward(c.Self, "div", 0), c.Forward(c.Self, "%", 0))
		}
		return exact(c)
	})
	def("<=>", func(_ *call, x, y *big.Rat) value { return ruby.Int(x.Cmp(y)) })
	def("==", func(_ *call, x, y *big.Rat) value { return ruby.Bool(x.Cmp(y) == 0) })
	def("**", func(c *call, x, y *big.Rat) value {
		if x.Sign() == 0 && y.Sign() < 0 {
			c.Raise(ruby.ZeroDivisionError, "divided by 0")
		}
		if !y.IsInt() && (x.Sign() == 0 || x.Cmp(big.NewRat(1, 1)) == 0) {
			return c.Self
		}
		if y.IsInt() {
			return ratioPower(c.Interp, x, ruby.NewInteger(y.Num()))
		}
		return c.Send(c.Send(c.Self, "to_f"), "**", c.Send(c.Args[0], "to_f"))
	})
}

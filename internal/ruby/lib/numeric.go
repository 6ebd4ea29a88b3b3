package lib

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"example.com/pullet/internal/ruby"
)

// maxIntegerBits keeps multiplying and printing a number quick.
const maxIntegerBits = 1 << 20

func init() {
	ruby.NumericClass.Define(defineNumeric)
	ruby.IntegerClass.Define(defineArithmetic)
	ruby.FloatClass.Define(defineArithmetic)
}

func isInteger(v value) bool {
	switch v.(type) {
	case ruby.Int, *ruby.BigInt:
		return true
	}
	return false
}

// isReal is isNumber, and true of a Rational too.
func isReal(v value) bool { return isNumber(v) || ruby.ClassOf(v) == rationalClass }

// isBignum reports whether Ruby holds an Integer as a large one, which it does from a bit sooner than an Int overflows.
func isBignum(v value) bool {
	n, isSmall := v.(ruby.Int)
	return isInteger(v) && (!isSmall || n >= 1<<62 || n < -1<<62)
}

func isFloat(v value) bool {
	_, ok := v.(ruby.Float)
	return ok
}

func isNumber(v value) bool { return isFloat(v) || isInteger(v) }

func finite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

// bigOf returns an Integer's value, which the caller must not change.
func bigOf(v value) *big.Int {
	if n, ok := v.(ruby.Int); ok {
		return big.NewInt(int64(n))
	}
	return v.(*ruby.BigInt).N
}

// toInteger converts implicitly to an Integer of any size.
func toInteger(in *interp, v value) value {
	if f, ok := v.(ruby.Float); ok {
		return truncate(in, float64(f))
	}
	if isInteger(v) {
		return v
	}
	return ruby.Int(in.ToInt(v))
}

func floatOf(v value) (float64, bool) {
	switch n := v.(type) {
	case ruby.Float:
		return float64(n), true
	case ruby.Int:
		return float64(n), true
	case *ruby.BigInt:
		f, _ := n.N.Float64()
		return f, true
	}
	return 0, false
}

func toFloat(in *interp, v value) float64 {
	f, ok := floatOf(v)
	if r, exact := dataOf[rational](v); exact {
		f, _ = r.Float64()
	} else if !ok {
		in.Raise(ruby.TypeError, "can't convert %s into Float", ruby.Describe(v))
	}
	return f
}

func truncate(in *interp, f float64) value {
	if !finite(f) {
		in.Raise(ruby.FloatDomainError, "%s", in.ToS(ruby.Float(f)))
	}
	if math.Abs(f) < 1<<62 {
		return ruby.Int(f)
	}
	n, _ := big.NewFloat(f).Int(nil)
	return ruby.NewInteger(n)
}

// add sums two Integers.
func add(a, b value) value {
	x, ok1 := a.(ruby.Int)
	y, ok2 := b.(ruby.Int)
	if sum := x + y; ok1 && ok2 && (sum > x) == (y > 0) {
		return sum
	}
	return ruby.NewInteger(new(big.Int).Add(bigOf(a), bigOf(b)))
}

func negate(v value) value {
	switch n := v.(type) {
	case ruby.Float:
		return -n
	case ruby.Int:
		if n != math.MinInt64 {
			return -n
		}
	}
	return ruby.NewInteger(new(big.Int).Neg(bigOf(v)))
}

func checkBits(in *interp, n float64) {
	if n > maxIntegerBits {
		in.Exceed("an Integer of more than %d bits", maxIntegerBits)
	}
	in.Grow(int(max(n, 0)) / 8)
}

func multiply(in *interp, a, b value) value {
	x, ok1 := a.(ruby.Int)
	y, ok2 := b.(ruby.Int)
	if ok1 && ok2 && bits.Len64(uint64(max(x, -x)))+bits.Len64(uint64(max(y, -y))) < 63 {
		return x * y
	}
	checkBits(in, float64(bigOf(a).BitLen()+bigOf(b).BitLen()))
	return ruby.NewInteger(new(big.Int).Mul(bigOf(a), bigOf(b)))
}

// divide gives the quotient of two Integers, rounded down, and the remainder that goes with it.
func divide(in *interp, a, b value) (quotient, modulus value) {
	if b == ruby.Int(0) {
		in.Raise(ruby.ZeroDivisionError, "divided by 0")
	}
	x, ok1 := a.(ruby.Int)
	y, ok2 := b.(ruby.Int)
	if ok1 && ok2 && x >= 0 && y > 0 {
		return x / y, x % y
	}
	q, r := new(big.Int).QuoRem(bigOf(a), bigOf(b), new(big.Int))
	if r.Sign() != 0 && r.Sign() != bigOf(b).Sign() {
		q.Sub(q, big.NewInt(1))
		r.Add(r, bigOf(b))
	}
	return ruby.NewInteger(q), ruby.NewInteger(r)
}

func floatModulo(in *interp, x, y float64) float64 {
	if y == 0 {
		in.Raise(ruby.ZeroDivisionError, "divided by 0")
	}
	m := math.Mod(x, y)
	if y*m < 0 {
		m += y
	}
	return m
}

func floatDivide(in *interp, x, y float64) (quotient, modulus value) {
	m := floatModulo(in, x, y)
	if math.IsInf(m, 0) { // of a finite number by an infinity of the other sign
		return ruby.Int(-1), ruby.Float(m)
	}
	return truncate(in, math.Round((x-m)/y)), ruby.Float(m)
}

func power(in *interp, a, b value) value {
	base, exponent := bigOf(a), bigOf(b)
	if exponent.Sign() < 0 && base.CmpAbs(big.NewInt(1)) == 0 {
		return power(in, a, negate(b))
	}
	if exponent.Sign() < 0 {
		return ratioPower(in, new(big.Rat).SetInt(base), b)
	}
	if base.CmpAbs(big.NewInt(1)) > 0 {
		checkBits(in, float64(base.BitLen()-1)*toFloat(in, b))
	}
	return ruby.NewInteger(new(big.Int).Exp(base, exponent, nil))
}

// compareNumbers orders two numbers exactly. ok is false if either is NaN.
func compareNumbers(a, b value) (order int, ok bool) {
	if x, ok := a.(ruby.Int); ok {
		if y, ok := b.(ruby.Int); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, _ := floatOf(a)
	y, _ := floatOf(b)
	if x != y || !isInteger(a) && !isInteger(b) {
		return cmp.Compare(x, y), !math.IsNaN(x) && !math.IsNaN(y)
	}
	exact := func(v value) *big.Float {
		if isInteger(v) {
			return new(big.Float).SetInt(bigOf(v))
		}
		return big.NewFloat(x)
	}
	return exact(a).Cmp(exact(b)), true
}

// coerced retries an operation on the pair that the operand's coerce gives.
func coerced(c *call) value {
	if !c.RespondTo(c.Args[0], "coerce") {
		cannotCoerce(c)
	}
	pair := c.ToAry(c.Send(c.Args[0], "coerce", c.Self)).Items
	return c.Send(at(pair, 0), c.Name, at(pair, 1))
}

func cannotCoerce(c *call) value {
	return c.Raise(ruby.TypeError, "%s can't be coerced into %s", operandName(c.Interp, c.Args[0]), ruby.ClassOf(c.Self).Name)
}

func operator(whole func(in *interp, a, b value) value, real func(in *interp, x, y float64) value) ruby.Native {
	return func(c *call) value {
		if whole != nil && isInteger(c.Self) && isInteger(c.Args[0]) {
			return whole(c.Interp, c.Self, c.Args[0])
		}
		y, ok := floatOf(c.Args[0])
		if !ok {
			return coerced(c)
		}
		return real(c.Interp, toFloat(c.Interp, c.Self), y)
	}
}

// defineArithmetic defines what Integer and Float do alike.
func defineArithmetic(t *table) {
	plain := func(f func(x, y float64) float64) func(*interp, float64, float64) value {
		return func(_ *interp, x, y float64) value { return ruby.Float(f(x, y)) }
	}
	floored := func(in *interp, a, b value) value { q, _ := divide(in, a, b); return q }
	ratio := plain(func(x, y float64) float64 { return x / y })
	t.Def("+", 1, 1, operator(func(_ *interp, a, b value) value { return add(a, b) }, plain(func(x, y float64) float64 { return x + y })))
	t.Def("-", 1, 1, operator(func(_ *interp, a, b value) value { return add(a, negate(b)) }, plain(func(x, y float64) float64 { return x - y })))
	t.Def("*", 1, 1, operator(multiply, plain(func(x, y float64) float64 { return x * y })))
	t.Def("/", 1, 1, operator(floored, ratio))
	t.Def("fdiv", 1, 1, operator(nil, ratio))
	t.Def("% modulo", 1, 1, operator(func(in *interp, a, b value) value { _, m := divide(in, a, b); return m }, func(in *interp, x, y float64) value {
		return ruby.Float(floatModulo(in, x, y))
	}))
	t.Def("div", 1, 1, operator(floored, func(in *interp, x, y float64) value {
		floatModulo(in, x, y) // raises for a zero
		return truncate(in, math.Floor(x/y))
	}))
	t.Around("div", func(c *call, inner ruby.Native) value {
		x := toFloat(c.Interp, c.Self)
		if y, ok := c.Args[0].(ruby.Float); ok && y != 0 && isBignum(c.Self) { // Ruby then rounds towards zero
			return truncate(c.Interp, x/float64(y))
		}
		return inner(c)
	})
	t.Def("divmod", 1, 1, operator(
		func(in *interp, a, b value) value { return list(divide(in, a, b)) },
		func(in *interp, x, y float64) value { return list(floatDivide(in, x, y)) }))
	t.Def("remainder", 1, 1, operator(func(in *interp, a, b value) value {
		divide(in, a, b)
		return ruby.NewInteger(new(big.Int).Rem(bigOf(a), bigOf(b)))
	}, func(in *interp, x, y float64) value {
		m := floatModulo(in, x, y)
		if m != 0 && (x < 0) != (y < 0) && finite(y) { // Ruby goes by the modulus, and so by its rounding
			return ruby.Float(m - y)
		}
		return ruby.Float(math.Mod(x, y))
	}))
	t.Around("remainder", func(c *call, inner ruby.Native) value {
		x := toFloat(c.Interp, c.Self)
		if y, _ := c.Args[0].(ruby.Float); math.IsInf(float64(y), 0) && x*float64(y) < 0 {
			return c.Self
		}
		return inner(c)
	})
	t.Def("**", 1, 1, operator(power, func(in *interp, x, y float64) value {
		if x < 0 && y != math.Round(y) {
			in.Refuse("a fractional power of a negative number, which is a Complex,")
		}
		return ruby.Float(pow(x, y))
	}))
	t.Before("**", func(c *call) {
		if c.Self == ruby.Int(0) {
			refuseNaN(c)
		}
	})
	t.Def("-@", 0, 0, func(c *call) value { return negate(c.Self) })
	t.Def("abs magnitude", 0, 0, func(c *call) value {
		if math.Signbit(toFloat(c.Interp, c.Self)) {
			return negate(c.Self)
		}
		return c.Self
	})
	t.Def("to_f", 0, 0, func(c *call) value { return ruby.Float(toFloat(c.Interp, c.Self)) })
	t.Def("to_i to_int", 0, 0, func(c *call) value { return toInteger(c.Interp, c.Self) })
	t.Def("== ===", 1, 1, func(c *call) value {
		if !isNumber(c.Args[0]) {
			_, isObject := c.Args[0].(*ruby.Object)
			return ruby.Bool(isObject && c.Equal(c.Args[0], c.Self))
		}
		order, ok := compareNumbers(c.Self, c.Args[0])
		return ruby.Bool(ok && order == 0)
	})
	t.Def("<=>", 1, 1, func(c *call) value {
		if isNumber(c.Args[0]) {
			if order, ok := compareNumbers(c.Self, c.Args[0]); ok {
				return ruby.Int(order)
			}
		} else if c.RespondTo(c.Args[0], "coerce") {
			return coerced(c)
		}
		return nil
	})
	defineOrdering(t, func(c *call) (int, bool) {
		if !isNumber(c.Args[0]) {
			return compare(c.Interp, c.Self, c.Args[0]), true
		}
		return compareNumbers(c.Self, c.Args[0])
	})
	t.Around("< <= > >=", func(c *call, inner ruby.Native) value {
		if _, isObject := c.Args[0].(*ruby.Object); isObject && c.RespondTo(c.Args[0], "coerce") {
			return coerced(c)
		}
		return inner(c)
	})
	defineRounding(t, round)
}

// pow is math.Pow, but correctly rounded, as C's is.
func pow(x, y float64) float64 {
	rough := math.Pow(x, y)
	if !finite(rough) || rough == 0 || !finite(x) || !finite(y) || x == 0 {
		return rough
	}
	if y != math.Trunc(y) || math.Abs(y) > 2000 {
		logarithm := wideLog(math.Abs(x))
		return math.Copysign(nearest(wideExp(logarithm.Mul(logarithm, big.NewFloat(y)))), rough)
	}
	exact, base := big.NewFloat(1).SetPrec(160), big.NewFloat(x).SetPrec(160)
	for n := int(math.Abs(y)); n > 0; n >>= 1 {
		if n&1 == 1 {
			exact.Mul(exact, base)
		}
		base.Mul(base, base)
	}
	if y < 0 {
		exact.Quo(big.NewFloat(1), exact)
	}
	f, _ := exact.Float64()
	return f
}

func defineNumeric(t *table) {
	zero := func(c *call) bool { return c.Equal(c.Self, ruby.Int(0)) }
	t.Def("+@ real", 0, 0, itself)
	t.Def("singleton_method_added", 1, 1, func(c *call) value { return c.Refuse("a method of a single number") })
	t.Def("zero?", 0, 0, func(c *call) value { return ruby.Bool(zero(c)) })
	t.Def("nonzero?", 0, 0, func(c *call) value { return ifChanged(c, !zero(c)) })
	t.Def("positive?", 0, 0, func(c *call) value { return c.Send(c.Self, ">", ruby.Int(0)) })
	t.Def("negative?", 0, 0, func(c *call) value { return c.Send(c.Self, "<", ruby.Int(0)) })
	t.Def("integer?", 0, 0, func(c *call) value { return ruby.Bool(isInteger(c.Self)) })
	t.Def("finite? real?", 0, 0, constant(ruby.True))
	t.Def("infinite?", 0, 0, constant(nil))
	t.Def("coerce", 1, 1, func(c *call) value {
		if isInteger(c.Self) && isInteger(c.Args[0]) {
			return list(c.Args[0], c.Self)
		}
		return list(strictFloat(c.Interp, c.Args[0]), strictFloat(c.Interp, c.Self))
	})
	t.Def("step", 0, 3, func(c *call) value {
		positional := *c
		named := positional.Named(2, "by to")
		end, step := positional.Arg(0), positional.Arg(1)
		if len(positional.Args) > 0 && flag(named, "to") || len(positional.Args) > 1 && flag(named, "by") {
			c.Raise(ruby.ArgumentError, "step or limit is given twice")
		}
		if len(positional.Args) == 2 && step == nil {
			refuseArgument(c, step)
		}
		step = orElse(step, orElse(named.Option("by"), ruby.Int(1)))
		if !isNumber(c.Self) || !isNumber(step) || c.Inspect(end) == "NaN" || c.Inspect(step) == "NaN" {
			c.Refuse("Numeric#step with a value that is not an Integer or a real Float")
		}
		if c.Equal(step, ruby.Int(0)) {
			c.Raise(ruby.ArgumentError, "step can't be 0")
		}
		return yieldAll(c, progression(c.Interp, &ruby.Range{Begin: c.Self, End: orElse(end, named.Option("to"))}, step))
	})
}

// defineRounding defines floor, ceil, truncate and round. The mode is one of those names, or the rule for halves.
func defineRounding(t *table, f func(c *call, mode string) value) {
	for _, mode := range [...]string{"floor", "ceil", "truncate"} {
		t.Def(mode, 0, 1, func(c *call) value { return f(c, mode) })
	}
	t.Def("round", 0, 2, func(c *call) value {
		mode := c.ToS(orElse(c.Named(1, "half").Option("half"), str("up")))
		if !hasWord("up even down", mode) {
			c.Raise(ruby.ArgumentError, "invalid rounding mode: %s", mode)
		}
		return f(c, mode)
	})
}

// round rounds an Integer or a Float to a number of digits.
func round(c *call, mode string) value {
	digits := intOr(c, 0, 0)
	f, isFloat := c.Self.(ruby.Float)
	switch {
	case isFloat && digits > 0:
		return ruby.Float(roundFraction(float64(f), digits, mode))
	case isFloat && (digits == 0 || mode == "floor" || mode == "ceil"):
		return roundInteger(c.Interp, truncate(c.Interp, roundFloat(float64(f), mode)), digits, mode)
	}
	return roundInteger(c.Interp, toInteger(c.Interp, c.Self), digits, mode)
}

func roundFloat(f float64, mode string) float64 {
	switch mode {
	case "floor":
		return math.Floor(f)
	case "ceil":
		return math.Ceil(f)
	case "truncate":
		return math.Trunc(f)
	case "even":
		return math.RoundToEven(f)
	case "down":
		return math.Copysign(math.Ceil(math.Abs(f)-0.5), f)
	}
	return math.Round(f)
}

func roundFraction(f float64, digits int, mode string) float64 {
	_, exponent := math.Frexp(f)
	if exponent > 0 {
		exponent /= 4
	} else {
		exponent = exponent/3 - 1
	}
	if !finite(f) || f == 0 || digits >= 17-exponent {
		return f
	}
	if mode == "truncate" {
		return math.Copysign(roundFraction(math.Abs(f), digits, "floor"), f)
	}
	// Scaling rounds too, so Ruby checks its candidate against the original.
	scale := math.Pow10(digits)
	n := roundFloat(f*scale, mode)
	switch mode {
	case "floor":
		if (n+1)/scale <= f {
			n++
		}
	case "up":
		if (math.Abs(n)+0.5)/scale <= math.Abs(f) {
			n += math.Copysign(1, f)
		}
	}
	return n / scale
}

func roundInteger(in *interp, n value, digits int, mode string) value {
	if digits >= 0 {
		return n
	}
	unit := power(in, ruby.Int(10), negate(ruby.Int(digits)))
	q, rest := divide(in, n, unit)
	half, negative := compare(in, add(rest, rest), unit), bigOf(n).Sign() < 0
	var up bool
	switch {
	case mode == "floor" || rest == ruby.Int(0):
	case mode == "ceil":
		up = true
	case mode == "truncate":
		up = negative
	case half != 0:
		up = half > 0
	case mode == "even":
		up = bigOf(q).Bit(0) == 1
	default:
		up = negative == (mode == "down")
	}
	if up {
		q = add(q, ruby.Int(1))
	}
	return multiply(in, q, unit)
}

package lib

import (
	"math"
	"math/big"
	"strconv"

	"example.com/pullet/internal/ruby"
)

func init() { ruby.IntegerClass.Define(defineInteger, defineBits) }

func integerText(v value, base int) string {
	if n, ok := v.(ruby.Int); ok {
		return strconv.FormatInt(int64(n), base)
	}
	return bigOf(v).Text(base)
}

func radix(c *call, i int) int {
	base := int32Or(c, i, 10)
	if base < 2 || base > 36 {
		c.Raise(ruby.ArgumentError, "invalid radix %d", base)
	}
	return base
}

func integerArg(c *call, i int) *big.Int {
	if !isInteger(c.Args[i]) {
		c.Raise(ruby.TypeError, "not an integer")
	}
	return bigOf(c.Args[i])
}

func defineInteger(t *table) {
	one := ruby.Int(1)
	t.Static("sqrt", 1, 1, func(c *call) value {
		n := bigOf(toInteger(c.Interp, c.Args[0]))
		if n.Sign() < 0 {
			c.Raise(domainError, `Numerical argument is out of domain - "isqrt"`)
		}
		return ruby.NewInteger(new(big.Int).Sqrt(n))
	})
	t.Def("to_s inspect", 0, 1, func(c *call) value { return str(integerText(c.Self, radix(c, 0))) })
	t.Def("ord numerator", 0, 0, itself)
	t.Def("denominator", 0, 0, constant(one))
	t.Def("succ next", 0, 0, func(c *call) value { return add(c.Self, one) })
	t.Def("pred", 0, 0, func(c *call) value { return add(c.Self, -one) })
	t.Def("even?", 0, 0, func(c *call) value { return ruby.Bool(bigOf(c.Self).Bit(0) == 0) })
	t.Def("odd?", 0, 0, func(c *call) value { return ruby.Bool(bigOf(c.Self).Bit(0) == 1) })
	t.Def("size", 0, 0, func(c *call) value { return ruby.Int(max(8, (bigOf(c.Self).BitLen()+7)/8)) })
	t.Def("chr", 0, 1, func(c *call) value {
		n := c.ToInt(c.Self)
		switch {
		case n < 0:
			return c.Raise(ruby.RangeError, "%d out of char range", n)
		case len(c.Args) > 0:
			encoding := encodingArg(c.Interp, c.Args[0])
			return encoded(character(c.Interp, n, encoding), encoding)
		case n >= 0 && n < 0x80:
			return encoded(string(rune(n)), usASCII)
		}
		return encoded(character(c.Interp, n, binary), binary)
	})
	t.Def("times", 0, 0, func(c *call) value {
		return yieldAll(c, elements(c.Interp, &ruby.Range{Begin: ruby.Int(0), End: c.Self, Exclusive: true}))
	})
	for name, step := range map[string]ruby.Int{"upto": 1, "downto": -1} {
		t.Def(name, 1, 1, func(c *call) value {
			return yieldAll(c, func(yield func(value) bool) {
				for v := c.Self; compare(c.Interp, v, c.Args[0])*int(step) <= 0 && yield(v); {
					v = add(v, step)
				}
			})
		})
	}
	t.Def("pow", 1, 2, func(c *call) value {
		if len(c.Args) == 1 {
			return c.Forward(c.Self, "**", 0)
		}
		exponent := integerArg(c, 0)
		if exponent.Sign() < 0 {
			c.Raise(ruby.RangeError, "Integer#pow() 2nd argument cannot be negative")
		}
		modulus := integerArg(c, 1)
		if modulus.Sign() < 0 && isBignum(c.Args[1]) { // Ruby may then give the modulus itself for zero
			c.Refuse("a power modulo so large a negative number")
		}
		checkBits(c.Interp, 64*float64(max(exponent.BitLen(), modulus.BitLen())))
		_, base := divide(c.Interp, c.Self, c.Args[1])
		_, m := divide(c.Interp, ruby.NewInteger(new(big.Int).Exp(bigOf(base), exponent, modulus)), c.Args[1])
		return m
	})
	t.Def("ceildiv", 1, 1, func(c *call) value { return negate(c.Send(negate(c.Self), "div", c.Args[0])) })
	t.Def("gcd", 1, 1, func(c *call) value {
		return ruby.NewInteger(new(big.Int).GCD(nil, nil, bigOf(c.Self), integerArg(c, 0)))
	})
	t.Def("lcm", 1, 1, func(c *call) value {
		gcd := new(big.Int).GCD(nil, nil, bigOf(c.Self), integerArg(c, 0))
		if gcd.Sign() == 0 {
			return ruby.NewInteger(gcd)
		}
		return ruby.NewInteger(gcd.Abs(gcd.Quo(bigOf(multiply(c.Interp, c.Self, c.Args[0])), gcd)))
	})
	t.Def("digits", 0, 1, func(c *call) value {
		base, digits := intOr(c, 0, 10), list()
		if bigOf(c.Self).Sign() < 0 && base < 2 {
			c.Refuse("the digits of a negative number in base %d", base)
		}
		if base < 2 {
			c.Raise(ruby.ArgumentError, "invalid radix %d", base)
		}
		if bigOf(c.Self).Sign() < 0 {
			c.Raise(domainError, "out of domain")
		}
		for n := c.Self; n != ruby.Int(0) || len(digits.Items) == 0; {
			var digit value
			n, digit = divide(c.Interp, n, ruby.Int(base))
			push(c.Interp, digits, digit)
		}
		return digits
	})
}

func shiftArg(c *call) int {
	if f, ok := floatOf(c.Args[0]); ok && finite(f) && math.Abs(f) >= 0x1p63 {
		c.Refuse("a shift by %s bits", c.Inspect(c.Args[0]))
	}
	return c.Int(0)
}

func shift(in *interp, v value, left int) value {
	if left < 0 {
		return ruby.NewInteger(new(big.Int).Rsh(bigOf(v), uint(-max(left, -math.MaxInt32))))
	}
	checkBits(in, float64(bigOf(v).BitLen())+float64(left))
	return ruby.NewInteger(new(big.Int).Lsh(bigOf(v), uint(left)))
}

func defineBits(t *table) {
	bitwise := func(name string, small func(x, y ruby.Int) ruby.Int, large func(z, x, y *big.Int) *big.Int) {
		t.Def(name, 1, 1, func(c *call) value {
			x, ok1 := c.Self.(ruby.Int)
			y, ok2 := c.Args[0].(ruby.Int)
			switch {
			case ok1 && ok2:
				return small(x, y)
			case isFloat(c.Args[0]) || c.IsA(c.Args[0], rationalClass):
				return cannotCoerce(c)
			case !isInteger(c.Args[0]):
				return coerced(c)
			}
			return ruby.NewInteger(large(new(big.Int), bigOf(c.Self), bigOf(c.Args[0])))
		})
	}
	bitwise("&", func(x, y ruby.Int) ruby.Int { return x & y }, (*big.Int).And)
	bitwise("|", func(x, y ruby.Int) ruby.Int { return x | y }, (*big.Int).Or)
	bitwise("^", func(x, y ruby.Int) ruby.Int { return x ^ y }, (*big.Int).Xor)
	t.Def("~", 0, 0, func(c *call) value { return ruby.NewInteger(new(big.Int).Not(bigOf(c.Self))) })
	t.Def("<<", 1, 1, func(c *call) value { return shift(c.Interp, c.Self, shiftArg(c)) })
	t.Def(">>", 1, 1, func(c *call) value { return shift(c.Interp, c.Self, -shiftArg(c)) })
	t.Def("[]", 1, 2, func(c *call) value {
		if r, ok := c.Args[0].(*ruby.Range); ok && len(c.Args) == 1 {
			if !isInteger(r.Begin) || !isInteger(r.End) || isEmptyRange(c.Interp, r) {
				c.Refuse("the bits of an Integer in the range %s", c.Inspect(r))
			}
			c.Args = []value{r.Begin, c.Send(r, "size")}
		}
		mask := add(shift(c.Interp, ruby.Int(1), intOr(c, 1, 1)), ruby.Int(-1))
		return c.Send(shift(c.Interp, c.Self, -shiftArg(c)), "&", mask)
	})
	t.Def("bit_length", 0, 0, func(c *call) value {
		n := bigOf(c.Self)
		if n.Sign() < 0 {
			n = new(big.Int).Not(n)
		}
		return ruby.Int(n.BitLen())
	})
	mask := func(c *call) value { return toInteger(c.Interp, c.Args[0]) }
	t.Def("allbits?", 1, 1, func(c *call) value { return ruby.Bool(c.Equal(c.Send(c.Self, "&", mask(c)), mask(c))) })
	t.Def("anybits?", 1, 1, func(c *call) value { return ruby.Bool(c.Send(c.Self, "&", mask(c)) != ruby.Int(0)) })
	t.Def("nobits?", 1, 1, func(c *call) value { return ruby.Bool(c.Send(c.Self, "&", mask(c)) == ruby.Int(0)) })
}

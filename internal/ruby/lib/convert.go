package lib

import (
	"math/big"
	"strconv"
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbfmt"
)

const whitespace = " \t\n\v\f\r"

func init() { ruby.Kernel.Define(defineConversions) }

func digitValue(c byte) int {
	switch {
	case c >= '0' && c <= '9':
		return int(c - '0')
	case c|0x20 >= 'a' && c|0x20 <= 'z':
		return int(c|0x20-'a') + 10
	}
	return 99
}

// cutDigits takes digits, with single underscores between them, off the front of s.
func cutDigits(s string, base int) (digits, rest string) {
	i := 0
	for i < len(s) && (digitValue(s[i]) < base || s[i] == '_' && i > 0 && i+1 < len(s) && digitValue(s[i+1]) < base) {
		i++
	}
	return strings.ReplaceAll(s[:i], "_", ""), s[i:]
}

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1], s[1:]
	}
	return "", s
}

// leadingInteger reads the Integer that a text starts with, as to_i does. A negative base is only a default,
// which a prefix such as 0x overrides.
func leadingInteger(s string, base int) value {
	sign, s := cutSign(strings.TrimLeft(s, whitespace))
	if len(s) > 1 && s[0] == '0' {
		if i := strings.IndexByte("bodx", s[1]|0x20); i >= 0 && (base < 0 || base == [...]int{2, 8, 10, 16}[i]) {
			base, s = [...]int{2, 8, 10, 16}[i], s[2:]
		} else if base < 0 {
			base = 8
		}
	}
	base = max(base, -base)
	digits, _ := cutDigits(s, base)
	if n, ok := new(big.Int).SetString(sign+digits, base); ok {
		return ruby.NewInteger(n)
	}
	return ruby.Int(0)
}

// leadingFloat reads the decimal number that a text starts with, as to_f does.
func leadingFloat(s string) float64 {
	sign, s := cutSign(strings.TrimLeft(s, whitespace))
	text, s := cutDigits(s, 10)
	if after, ok := strings.CutPrefix(s, "."); ok {
		if fraction, rest := cutDigits(after, 10); fraction != "" {
			text, s = text+"."+fraction, rest
		}
	}
	if s != "" && s[0]|0x20 == 'e' {
		exponentSign, after := cutSign(s[1:])
		if exponent, _ := cutDigits(after, 10); exponent != "" {
			text += "e" + exponentSign + exponent
		}
	}
	f, _ := strconv.ParseFloat(sign+text, 64) // no digits give 0 and too many give infinity, as in Ruby
	return f
}

func numeral(in *interp, s *ruby.String) string {
	if len(s.Text()) > maxIntegerBits/4 {
		in.Exceed("a number of more than %d digits", maxIntegerBits/4)
	}
	return s.Text()
}

// strictInteger is Integer(v).
func strictInteger(in *interp, v value, base int) value {
	if s, ok := v.(*ruby.String); ok {
		n, err := rbfmt.ParseInteger(numeral(in, s), base)
		if err != nil {
			in.Raise(ruby.ArgumentError, "invalid value for Integer(): %s", in.Inspect(s))
		}
		return ruby.NewInteger(n)
	}
	for _, conversion := range [...]string{"to_int", "to_i"} {
		if v != nil && in.RespondTo(v, conversion) {
			return in.Send(v, conversion)
		}
	}
	return in.Raise(ruby.TypeError, "can't convert %s into Integer", ruby.Describe(v))
}

// strictFloat is Float(v).
func strictFloat(in *interp, v value) value {
	s, ok := v.(*ruby.String)
	if !ok {
		if v != nil && in.RespondTo(v, "to_f") {
			return in.Send(v, "to_f")
		}
		return ruby.Float(toFloat(in, v))
	}
	f, err := rbfmt.ParseFloat(s.Text())
	if err != nil {
		in.Raise(ruby.ArgumentError, "invalid value for Float(): %s", in.Inspect(s))
	}
	return ruby.Float(f)
}

// toArray is Array(v).
func toArray(in *interp, v value) *ruby.Array {
	if v == nil {
		return list()
	}
	if a, ok := asArray(in, v); ok {
		return a
	}
	if in.RespondTo(v, "to_a") {
		return in.ToAry(in.Send(v, "to_a"))
	}
	return list(v)
}

// lenient runs a conversion, and gives nil for a failure if the call says exception: false.
func lenient(c *call, convert func() value) (v value) {
	if c.Keywords && options(c, "exception").Option("exception") == ruby.False {
		needArgs(c, 1, 2)
		if c.Rescue(func() { v = convert() }) != nil {
			return nil
		}
		return v
	}
	return convert()
}

func defineConversions(t *table) {
	t.Function("Integer", 1, 3, func(c *call) value {
		return lenient(c, func() value {
			needArgs(c, 1, 2)
			if len(c.Args) == 2 && c.Args[1] == nil {
				c.Int(1)
			}
			if c.Arg(1) == nil || c.Args[1] == ruby.Int(0) {
				return strictInteger(c.Interp, c.Arg(0), 0)
			}
			if _, ok := c.Args[0].(*ruby.String); !ok {
				c.Raise(ruby.ArgumentError, "base specified for non string value")
			}
			return strictInteger(c.Interp, c.Args[0], radix(c, 1))
		})
	})
	t.Function("Float", 1, 2, func(c *call) value {
		return lenient(c, func() value {
			needArgs(c, 1, 1)
			return strictFloat(c.Interp, c.Arg(0))
		})
	})
	t.Function("String", 1, 1, func(c *call) value {
		if s, ok := ruby.TryConvert[*ruby.String](c.Interp, c.Args[0], "to_str"); ok {
			return s
		}
		return str(c.ToS(c.Args[0]))
	})
	t.Function("Array", 1, 1, func(c *call) value { return toArray(c.Interp, c.Args[0]) })
	t.Function("Hash", 1, 1, func(c *call) value {
		if h, ok := ruby.TryConvert[*ruby.Hash](c.Interp, c.Args[0], "to_hash"); ok {
			return h
		}
		if a, ok := c.Args[0].(*ruby.Array); c.Args[0] != nil && (!ok || len(a.Items) > 0) {
			c.Raise(ruby.TypeError, "can't convert %s into Hash", ruby.Describe(c.Args[0]))
		}
		return ruby.NewHash(0)
	})
}

package pcore

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/ruby/rbfmt"
)

// ParseNumber reads a String as arithmetic does: decimal, hexadecimal, octal or floating point.
func ParseNumber(text string) (Value, bool) {
	digits, sign := strings.Trim(text, " \t"), ""
	if strings.HasPrefix(digits, "-") || strings.HasPrefix(digits, "+") {
		sign, digits = digits[:1], strings.TrimLeft(digits[1:], " \t")
	}
	lower := strings.ToLower(digits)
	if allDigits(digits) || strings.HasPrefix(lower, "0x") && !strings.Contains(digits, "_") {
		n, err := strconv.ParseInt(sign+digits, 0, 64)
		return Integer(n), err == nil
	}
	mantissa, exponent, scaled := strings.Cut(lower, "e")
	whole, fraction, pointed := strings.Cut(mantissa, ".")
	if !allDigits(whole) || pointed && !allDigits(fraction) || scaled && !allDigits(strings.TrimPrefix(exponent, "-")) {
		return nil, false
	}
	f, err := strconv.ParseFloat(sign+digits, 64)
	// "0e5" is more likely to be a checksum than a way to write zero.
	return Float(f), err == nil && (!scaled || strings.Trim(mantissa, "0.") != "")
}

// ToInteger gives a whole number as an Integer, if it fits.
func ToInteger(f float64) (Value, error) {
	if f >= math.MinInt64 && f < math.MaxInt64 {
		return Integer(f), nil
	}
	return nil, outOfRange(rbfmt.Float(f))
}

func outOfRange(number string) error {
	return fmt.Errorf("%s is outside of the range of a Puppet Integer, which has 64 bits", number)
}

// Abs gives an Integer or a Float without its sign.
func Abs(number Value) (Value, error) {
	switch n := number.(type) {
	case Float:
		return Float(math.Abs(float64(n))), nil
	case Integer:
		if n == math.MinInt64 {
			return nil, outOfRange(n.String()[1:])
		}
		return max(n, -n), nil
	}
	return number, nil
}

func cannotConvert(v Value, to string) error {
	if is[String](v) {
		return fmt.Errorf("The string '%s' cannot be converted to %s", v, to)
	}
	return fmt.Errorf("Value of type %s cannot be converted to %s", generalType(v), to)
}

// closeSign drops the spaces that Puppet allows after a sign.
func closeSign(text String) string {
	return strings.Join(strings.Fields(string(text)), "")
}

func toInteger(v, radix Value) (Value, error) {
	switch v := v.(type) {
	case Float:
		return ToInteger(math.Trunc(float64(v)))
	case timeValue:
		return Integer(v.count().whole), nil
	case Boolean:
		if v {
			return Integer(1), nil
		}
		return Integer(0), nil
	case String:
		base, _ := radix.(Integer)
		n, err := rbfmt.ParseInteger(closeSign(v), int(base))
		if err != nil {
			return nil, err
		}
		if !n.IsInt64() {
			return nil, outOfRange(n.String())
		}
		return Integer(n.Int64()), nil
	}
	return v, nil
}

func integerConstructor() *constructor {
	return &constructor{
		name: "new",
		aliases: []string{
			"Radix = Variant[Default, Integer[2, 2], Integer[8, 8], Integer[10, 10], Integer[16, 16]]",
			`Convertible = Variant[Numeric, Boolean, Pattern[/\A[+-]?\s*(?:(?:\d+)|(?:0[xX][0-9A-Fa-f]+)|(?:0[bB][01]+))\z/], Timespan, Timestamp]`,
			"NamedArgs = Struct[{from => Convertible, Optional[radix] => Radix, Optional[abs] => Boolean}]",
		},
		forms: []string{"Convertible $from, Radix $radix?, Boolean $abs?", "NamedArgs $hash_args"},
		build: func(_ clock, form int, args Array) (Value, error) {
			if form == 1 {
				args = fieldsOf(args[0], "from", "radix", "abs")
			}
			n, err := toInteger(args[0], argument(args, 1))
			if err == nil && Truthy(argument(args, 2)) {
				return Abs(n)
			}
			return n, err
		},
		refuse: func(args Array) error {
			if named, ok := args[0].(*Hash); ok {
				args = fieldsOf(named, "from", "radix", "abs")
				_, complete := named.Field("from")
				if !complete || onlyOtherKeysAreWrong(args[0], args[1]) {
					return Assert("Integer.new", constructorOf(kInteger).signatures[1].Params[0].Type, named)
				}
			}
			radix, ok := argument(args, 1).(Integer)
			switch {
			case ok && !slices.Contains([]Integer{2, 8, 10, 16}, radix):
				return fmt.Errorf("Illegal radix: %d, expected 2, 8, 10, 16, or default", radix)
			case len(args) > 3 || !ok && !is[undef](argument(args, 1)):
				return nil
			}
			return cannotConvert(args[0], "Integer")
		},
	}
}

// onlyOtherKeysAreWrong reports whether Integer.new would take this value and radix, which may be undef.
func onlyOtherKeysAreWrong(from, radix Value) bool {
	byPlace := constructorOf(kInteger).signatures[0]
	return byPlace.Params[0].Type.Accepts(from) && (radix == Undef || byPlace.Params[1].Type.Accepts(radix))
}

func toNumber(k kind, v Value) (Value, error) {
	var err error
	switch from := v.(type) {
	case timeValue:
		v = Float(from.count().Seconds())
	case Boolean:
		v, err = toInteger(v, Default)
	case String:
		text := closeSign(from)
		if k == kFloat && !strings.HasPrefix(strings.ToLower(text), "0b") {
			f, err := rbfmt.ParseFloat(text)
			return Float(f), err
		}
		var ok bool
		v, ok = ParseNumber(text)
		if !ok {
			v, err = toInteger(from, Default)
		}
	}
	if n, ok := v.(Integer); ok && k == kFloat {
		v = Float(n)
	}
	return v, err
}

func floatConstructor(k kind) *constructor {
	const pattern = `/\A[+-]?\s*(?:(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE]-?\d+)?)|(?:0[xX][0-9A-Fa-f]+)|(?:0[0-7]+)|(?:0[bB][01]+))\z/`
	return &constructor{
		name: "new_" + strings.ToLower(kindNames[k]),
		aliases: []string{
			"Convertible = Variant[Numeric, Boolean, Pattern[" + pattern + "], Timespan, Timestamp]",
			"NamedArgs = Struct[{from => Convertible, Optional[abs] => Boolean}]",
		},
		forms: []string{"Convertible $from, Boolean $abs?", "NamedArgs $hash_args"},
		build: func(_ clock, form int, args Array) (Value, error) {
			if form == 1 {
				args = fieldsOf(args[0], "from", "abs")
			}
			n, err := toNumber(k, args[0])
			if err == nil && Truthy(argument(args, 1)) {
				return Abs(n)
			}
			return n, err
		},
		refuse: refuseConversion(kindNames[k]),
	}
}

// refuseConversion blames the value, if all that follows it is an optional flag.
func refuseConversion(to string) func(Array) error {
	return func(args Array) error {
		if len(args) == 1 || len(args) == 2 && is[Boolean](args[1]) {
			return cannotConvert(args[0], to)
		}
		return nil
	}
}

func booleanConstructor() *constructor {
	made := fromOne("new_boolean", "Variant[Integer, Float, Boolean, Enum['false', 'true', yes, no, y, n, true]] $from",
		func(v Value) (Value, error) {
			if isNumber(v) {
				return Boolean(!Same(v, Integer(0))), nil
			}
			first := lowerASCII(ToString(v)[0])
			return Boolean(first == 't' || first == 'y'), nil
		})
	made.refuse = refuseConversion("Boolean")
	return made
}

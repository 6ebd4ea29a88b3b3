package builtin

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby/rbfmt"
)

var numberForms = []Form{{Params: "Numeric $val"}, {Params: "String $val"}}

var numberFuncs = []Func{
	{Name: "abs", Forms: numberForms, Run: abs},
	{Name: "floor", Forms: numberForms, Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		return toWhole(c, "floor", math.Floor, args[0])
	}},
	{Name: "ceiling", Forms: numberForms, Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		return toWhole(c, "ceiling", math.Ceil, args[0])
	}},
	{Name: "round", Params: "Numeric $val", Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		return toWhole(c, "round", func(f float64) float64 { return math.Trunc(f + math.Copysign(0.5, f)) }, args[0])
	}},
}

const conversionAdvice = "The %s() function's auto conversion of String to %s is deprecated - change to convert input before calling"

func abs(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	s, ok := args[0].(pcore.String)
	if !ok {
		return pcore.Abs(args[0])
	}
	deprecated(c, fmt.Sprintf(conversionAdvice, "abs", "Numeric"))
	digits := strings.TrimSuffix(string(s), "\n")
	f, ok := plainNumber(digits, ".")
	if !ok {
		return nil, errors.New("abs(): Requires float or integer to work with - was given non decimal string")
	}
	if n, ok := pcore.ParseNumber(strings.TrimLeft(digits, "-0")); ok && is[pcore.Integer](n) {
		return n, nil
	}
	if strings.Contains(digits, ".") {
		return pcore.Float(math.Abs(f)), nil
	}
	return pcore.ToInteger(math.Abs(f))
}

func toWhole(c *call.Call, name string, round func(float64) float64, v pcore.Value) (pcore.Value, error) {
	switch v := v.(type) {
	case pcore.Float:
		return pcore.ToInteger(round(float64(v)))
	case pcore.String:
		deprecated(c, fmt.Sprintf(conversionAdvice, name, "Float"))
		f, err := rbfmt.ParseFloat(string(v))
		if err != nil {
			return nil, fmt.Errorf("%s(): cannot convert given value to a floating point value.", name)
		}
		return pcore.ToInteger(round(f))
	}
	return v, nil
}

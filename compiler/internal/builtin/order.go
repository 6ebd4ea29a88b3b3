package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
)

const extremeParams = "Any *$values, Callable[2, 2] &block?"

var orderFuncs = []Func{
	{Name: "sort", Run: sortValues, Forms: []Form{
		{Params: "String $string_value, Callable[2, 2] &block?"},
		{Params: "Array $array_value, Callable[2, 2] &block?"},
	}},
	{Name: "min", Params: extremeParams, Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		return extreme(c, "min", -1, args)
	}},
	{Name: "max", Params: extremeParams, Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		return extreme(c, "max", 1, args)
	}},
	{Name: "compare", Run: compare, Refuse: refuseComparison, Forms: []Form{
		{Params: "Numeric $a, Numeric $b"},
		{Params: "String $a, String $b, Boolean $ignore_case?"},
		{Params: "SemVer $a, SemVer $b"},
		{Params: "Numeric $a, Variant[Timespan, Timestamp] $b"},
		{Params: "Timestamp $a, Variant[Timestamp, Numeric] $b"},
		{Params: "Timespan $a, Variant[Timespan, Numeric] $b"},
	}},
	{
		Name:   "versioncmp",
		Params: "String $a, String $b, Boolean $ignore_trailing_zeroes?",
		Run: func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
			a, b := text(args[0]), text(args[1])
			if pcore.Truthy(optional(args, 2)) {
				a, b = pcore.TrimVersionZeroes(a), pcore.TrimVersionZeroes(b)
			}
			return pcore.Integer(pcore.CompareVersions(a, b)), nil
		},
	},
}

// rubyOrder is Ruby's <=>, in which case counts and arrays have an order.
func rubyOrder(a, b pcore.Value) (int, error) {
	switch x := a.(type) {
	case pcore.String:
		if y, ok := b.(pcore.String); ok {
			return cmp.Compare(x, y), nil
		}
	case pcore.Array:
		if y, ok := b.(pcore.Array); ok {
			for i := range min(len(x), len(y)) {
				if order, err := rubyOrder(x[i], y[i]); err != nil {
					return 0, errors.New("comparison of Array with Array failed")
				} else if order != 0 {
					return order, nil
				}
			}
			return cmp.Compare(len(x), len(y)), nil
		}
	}
	if order, err := pcore.Compare(a, b); err == nil || pcore.Same(a, b) {
		return order, nil
	}
	return 0, incomparable(a, b)
}

func incomparable(a, b pcore.Value) error {
	other := b.TypeName()
	if is[pcore.Integer](b) || is[pcore.Float](b) || is[pcore.Boolean](b) || b == pcore.Undef {
		other = pcore.RubyInspect(b)
	}
	return fmt.Errorf("comparison of %s with %s failed", a.TypeName(), other)
}

// orderByBlock asks the lambda, and goes by the sign of its answer.
func orderByBlock(c *call.Call, a, b pcore.Value) (int, error) {
	answer, err := c.Block.Yield(a, b)
	if err != nil {
		return 0, err
	}
	if answer == pcore.Undef {
		return 0, incomparable(a, b)
	}
	return rubyOrder(answer, pcore.Integer(0))
}

func sortValues(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	values, err := sequence(args[0]).Array()
	if err != nil {
		return nil, err
	}
	order := rubyOrder
	if c.Block != nil {
		order = func(a, b pcore.Value) (int, error) { return orderByBlock(c, a, b) }
	}
	err = mergeSort(values, make(pcore.Array, len(values)/2), order)
	if is[pcore.String](args[0]) {
		return asString(join(values, ""), err)
	}
	return values, err
}

// mergeSort compares the pairs that Ruby does on Linux, and in that order, so that even a lambda
// which is no true order gives the same result. spare has room for half of the values.
func mergeSort(values, spare pcore.Array, order func(a, b pcore.Value) (int, error)) error {
	if len(values) < 2 {
		return nil
	}
	left, right := values[:len(values)/2], values[len(values)/2:]
	if err := mergeSort(left, spare, order); err != nil {
		return err
	}
	if err := mergeSort(right, spare, order); err != nil {
		return err
	}
	left = append(spare[:0], left...)
	for ; len(left) > 0 && len(right) > 0; values = values[1:] {
		sign, err := order(left[0], right[0])
		if err != nil {
			return err
		}
		if sign <= 0 {
			values[0], left = left[0], left[1:]
		} else {
			values[0], right = right[0], right[1:]
		}
	}
	copy(values, left) // what remains of the right half is in its place
	return nil
}

// extreme gives the first value that no other is beyond, in the direction of sign.
func extreme(c *call.Call, name string, sign int, values pcore.Array) (pcore.Value, error) {
	if len(values) == 1 && is[pcore.Array](values[0]) {
		values = values[0].(pcore.Array)
	}
	if len(values) == 0 {
		if c.Block != nil {
			return pcore.Undef, nil
		}
		return nil, fmt.Errorf("%s(): Wrong number of arguments need at least one", name)
	}
	natural := !slices.ContainsFunc(values, func(v pcore.Value) bool {
		_, err := pcore.Compare(values[0], v)
		return err != nil || is[pcore.String](v) || isNumber(v) != isNumber(values[0])
	})
	best := values[0]
	for _, v := range values[1:] {
		order, err := pcore.Compare(v, best)
		if c.Block != nil {
			order, err = orderByBlock(c, v, best)
		} else if !natural {
			order, err = orderAsText(c, name, v, best), nil
		}
		if err != nil {
			return nil, err
		}
		if order*sign > 0 {
			best = v
		}
	}
	return best, nil
}

func isNumber(v pcore.Value) bool { return is[pcore.Integer](v) || is[pcore.Float](v) }

// orderAsText compares two texts, as numbers if both look like them.
func orderAsText(c *call.Call, name string, a, b pcore.Value) int {
	const advice = "The %s() function's auto conversion of %s is deprecated - change to convert input before calling, or use lambda"
	s, t := pcore.RubyString(a), pcore.RubyString(b)
	if x, ok := plainNumber(s, "._eE"); ok {
		if y, ok := plainNumber(t, "._eE"); ok {
			deprecated(c, fmt.Sprintf(advice, name, "String to Numeric"))
			return cmp.Compare(x, y)
		}
	}
	if !is[pcore.String](a) || !is[pcore.String](b) {
		deprecated(c, fmt.Sprintf(advice, name, "Any to String"))
	}
	return cmp.Compare(s, t)
}

// plainNumber reads figures that have at most one of some marks among them.
func plainNumber(s, marks string) (float64, bool) {
	whole, fraction := strings.TrimPrefix(s, "-"), "0"
	if i := strings.IndexAny(whole, marks); i >= 0 {
		whole, fraction = whole[:i], whole[i+1:]
	}
	f, _ := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	return f, allDigits(whole) && allDigits(fraction)
}

func allDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func compare(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
	order, err := pcore.Compare(args[0], args[1])
	if optional(args, 2) == pcore.Boolean(false) {
		order, err = rubyOrder(args[0], args[1])
	}
	return pcore.Integer(order), err
}

func refuseComparison(args []pcore.Value) error {
	if len(args) < 2 {
		return nil
	}
	a, b := args[0], args[1]
	_, errA := pcore.Compare(a, a)
	_, errB := pcore.Compare(b, b)
	switch {
	case errA != nil || errB != nil:
		return fmt.Errorf("compare(): Non comparable type. Only values of the types Numeric, String, Semver, "+
			"Timestamp and Timespan can be compared. Got %s and %s", a.TypeName(), b.TypeName())
	case len(args) == 2:
		return fmt.Errorf("compare(): Can only compare values of the same type "+
			"(or for Timestamp/Timespan also against Numeric). Got %s and %s", a.TypeName(), b.TypeName())
	case !is[pcore.String](a) || !is[pcore.String](b):
		return errors.New("compare(): The third argument (ignore case) can only be used when comparing strings")
	case len(args) > 3:
		return fmt.Errorf("compare(): Accepts at most 3 arguments, got %d", len(args))
	}
	return fmt.Errorf("compare(): The third argument (ignore case) must be a Boolean. Got %s", args[2].TypeName())
}

package lib

import (
	"math/big"
	"strings"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/rbfmt"
)

func init() {
	ruby.Kernel.Define(func(t *table) {
		t.Function("format sprintf", 1, many, func(c *call) value { return format(c.Interp, c.Text(0), c.Args[1:]) })
	})
	ruby.StringClass.Define(func(t *table) {
		t.Def("%", 1, 1, func(c *call) value {
			if args, ok := asArray(c.Interp, c.Args[0]); ok {
				return format(c.Interp, text(c), args.Items)
			}
			// The translation library that Puppet loads makes a missing key give the text unchanged.
			formatted := c.Self
			if e := c.Rescue(func() { formatted = format(c.Interp, text(c), c.Args) }); e != nil && !c.IsA(e, ruby.KeyError) {
				c.Throw(e)
			}
			return formatted
		})
	})
}

// An operand is an rbfmt.Arg that raises rather than return an error.
type operand struct {
	in *interp
	v  value
}

func (o operand) Text() (string, error)    { return o.in.ToS(o.v), nil }
func (o operand) Inspect() (string, error) { return o.in.Inspect(o.v), nil }
func (o operand) Float() (float64, error)  { return toFloat(o.in, strictFloat(o.in, o.v)), nil }
func (o operand) IsString() bool           { return o.in.IsA(o.v, ruby.StringClass) }

func (o operand) Integer() (*big.Int, error) {
	return new(big.Int).Set(bigOf(toInteger(o.in, strictInteger(o.in, o.v, 0)))), nil
}

func format(in *interp, template string, args []value) value {
	operands := make([]rbfmt.Arg, len(args))
	for i, arg := range args {
		operands[i] = operand{in, arg}
	}
	out, err := rbfmt.Sprintf(template, operands, func(name string) (rbfmt.Arg, error) {
		h, ok := at(args, 0).(*ruby.Hash)
		if !ok || len(args) != 1 {
			in.Raise(ruby.ArgumentError, "one hash required")
		}
		v := lookup(in, h, ruby.Symbol(name))
		if v == nil && !hasKey(h, ruby.Symbol(name)) {
			if strings.Contains(template, "{"+name+"}") {
				in.Raise(ruby.KeyError, "key{%s} not found", name)
			}
			in.Raise(ruby.KeyError, "key<%s> not found", name)
		}
		return operand{in, v}, nil
	})
	if err != nil {
		in.Raise(ruby.ArgumentError, "%v", err)
	}
	in.Grow(len(out))
	return str(out)
}

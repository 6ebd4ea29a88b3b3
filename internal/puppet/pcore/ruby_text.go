package pcore

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"

	"example.com/pullet/internal/ruby/rbfmt"
)

// RubyString gives v as Ruby's to_s does, which shows through in fail(), join() and sprintf().
func RubyString(v Value) string {
	switch v := v.(type) {
	case Array, *Hash:
		return RubyInspect(v)
	case *Regexp:
		return v.Regexp.String()
	}
	return ToString(v)
}

// RubyInspect gives v as Ruby's inspect does.
func RubyInspect(v Value) string {
	switch v := v.(type) {
	case String:
		return rbfmt.Inspect(string(v))
	case undef:
		return "nil"
	case defaultValue:
		return ":default"
	case *SemVerRange:
		return v.inspect()
	case Sensitive:
		return "#<" + v.String() + ">"
	case Array:
		return "[" + strings.Join(mapSlice(v, RubyInspect), ", ") + "]"
	case *Hash:
		return "{" + strings.Join(mapSlice(v.Entries(), func(e Entry) string {
			return RubyInspect(e.Key) + "=>" + RubyInspect(e.Value)
		}), ", ") + "}"
	}
	return ToString(v)
}

// Sprintf is the function sprintf(). A lone Hash supplies the values for %<name>s and %{name}.
func Sprintf(format string, args ...Value) (string, error) {
	var named func(string) (rbfmt.Arg, error)
	if len(args) == 1 && is[*Hash](args[0]) {
		named = func(name string) (rbfmt.Arg, error) {
			if v, ok := args[0].(*Hash).Field(name); ok {
				return operand{v}, nil
			}
			return nil, fmt.Errorf("key<%s> not found", name)
		}
	}
	return rbfmt.Sprintf(format, mapSlice(args, func(v Value) rbfmt.Arg { return operand{v} }), named)
}

// operand is a value as Ruby's sprintf sees it.
type operand struct{ v Value }

func (o operand) Text() (string, error)    { return RubyString(o.v), nil }
func (o operand) Inspect() (string, error) { return RubyInspect(o.v), nil }
func (o operand) IsString() bool           { return is[String](o.v) }

func (o operand) Integer() (*big.Int, error) {
	switch v := o.v.(type) {
	case Integer:
		return big.NewInt(int64(v)), nil
	case Float:
		if f := float64(v); !math.IsNaN(f) && !math.IsInf(f, 0) {
			n, _ := big.NewFloat(math.Trunc(f)).Int(nil)
			return n, nil
		}
		return nil, errors.New(v.String())
	case String:
		return rbfmt.ParseInteger(string(v), 0)
	case timeValue:
		return big.NewInt(v.count().whole), nil
	}
	return nil, o.unconvertible("Integer")
}

func (o operand) Float() (float64, error) {
	switch v := o.v.(type) {
	case Integer:
		return float64(v), nil
	case Float:
		return float64(v), nil
	case String:
		return rbfmt.ParseFloat(string(v))
	case timeValue:
		return v.count().Seconds(), nil
	}
	return 0, o.unconvertible("Float")
}

func (o operand) unconvertible(to string) error {
	name := o.v.TypeName()
	if is[undef](o.v) || is[Boolean](o.v) {
		name = RubyInspect(o.v)
	}
	return fmt.Errorf("can't convert %s into %s", name, to)
}

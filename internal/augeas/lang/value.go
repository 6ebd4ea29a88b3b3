package lang

import (
	"errors"
	"fmt"
	"slices"

	"example.com/pullet/internal/augeas/lens"
	"example.com/pullet/internal/augeas/tree"
)

// maxSize bounds a string, in bytes, and a filter, in patterns.
const maxSize = 1 << 20

// value is one of: string, lens.Pattern, *lens.Lens, forest, Filter, *transform, *function, unit.
type value any

type (
	unit   struct{}
	forest []*tree.Node
)

// Filter chooses files by globs.
type Filter struct{ Include, Exclude []string }

// transform is a lens and the files that it is for. The lens is built only once one of them is read.
type transform struct {
	lens   func() (value, error)
	filter Filter
}

// function takes one argument. One of several gives another function.
type function struct {
	parameter string // its type; "" takes any value
	call      func(value) (value, error)
	// lazy has the argument passed unevaluated, as a func() (value, error).
	lazy bool
}

// The types, as declarations and messages name them.
const (
	stringType   = "string"
	regexpType   = "regexp"
	lensType     = "lens"
	treeType     = "tree"
	filterType   = "filter"
	functionType = "function"
)

func typeOf(v value) string {
	switch v.(type) {
	case string:
		return stringType
	case lens.Pattern:
		return regexpType
	case *lens.Lens:
		return lensType
	case forest:
		return treeType
	case Filter:
		return filterType
	case *function:
		return functionType
	case *transform:
		return "transform"
	}
	return "unit"
}

// convert gives v as a value of a type. The only conversion is from a string to the regexp that matches it.
func (lib *Library) convert(v value, to string) (value, error) {
	if text, ok := v.(string); ok && to == regexpType {
		return lens.Pattern{Expr: lib.pool.Literal(dropBackslashes(text))}, nil
	}
	if to != "" && typeOf(v) != to {
		return nil, fmt.Errorf("expected a %s, got a %s", to, typeOf(v))
	}
	return v, nil
}

// dropBackslashes gives what a string matches as a regexp. Nothing in it is special, but a backslash still quotes the next character.
func dropBackslashes(text string) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		out = append(out, text[i])
	}
	return string(out)
}

func (lib *Library) apply(callee, argument value) (value, error) {
	f, ok := callee.(*function)
	if !ok {
		return nil, fmt.Errorf("a %s takes no argument", typeOf(callee))
	}
	argument, err := lib.convert(argument, f.parameter)
	if err != nil {
		return nil, err
	}
	return f.call(argument)
}

func (lib *Library) operate(operator string, left, right value) (value, error) {
	if operator == ";" {
		return lib.compose(left, right)
	}
	switch both := typeOf(left) + operator + typeOf(right); both {
	case "lens.lens":
		return lens.Concat(left.(*lens.Lens), right.(*lens.Lens))
	case "lens|lens":
		return lens.Union(left.(*lens.Lens), right.(*lens.Lens))
	case "string.string":
		return bounded(left.(string)+right.(string), len(left.(string))+len(right.(string)))
	case "filter.filter":
		a, b := left.(Filter), right.(Filter)
		joined := Filter{slices.Concat(a.Include, b.Include), slices.Concat(a.Exclude, b.Exclude)}
		return bounded(joined, len(joined.Include)+len(joined.Exclude))
	}
	a, leftErr := lib.convert(left, regexpType)
	b, rightErr := lib.convert(right, regexpType)
	if leftErr != nil || rightErr != nil {
		return nil, fmt.Errorf("'%s' cannot join a %s and a %s", operator, typeOf(left), typeOf(right))
	}
	return joinPatterns(operator, a.(lens.Pattern), b.(lens.Pattern))
}

func bounded(v value, size int) (value, error) {
	if size > maxSize {
		return nil, fmt.Errorf("a %s is longer than %d", typeOf(v), maxSize)
	}
	return v, nil
}

func joinPatterns(operator string, a, b lens.Pattern) (value, error) {
	joined := lens.Pattern{IgnoreCase: a.IgnoreCase && b.IgnoreCase}
	switch operator {
	case ".":
		joined.Expr = a.Then(b.Expr)
	case "|":
		joined.Expr = a.Or(b.Expr)
	default:
		joined.Expr = a.Minus(b.Expr)
	}
	return joined, nil
}

// compose is "first ; second": one function after the other, or second once a unit has been evaluated.
func (lib *Library) compose(first, second value) (value, error) {
	if _, ok := first.(unit); ok {
		return second, nil
	}
	f, ok := first.(*function)
	if !ok || typeOf(second) != functionType {
		return nil, errors.New("';' joins functions")
	}
	return &function{parameter: f.parameter, call: func(argument value) (value, error) {
		if err := lib.count(); err != nil {
			return nil, err
		}
		between, err := f.call(argument)
		if err != nil {
			return nil, err
		}
		return lib.apply(second, between)
	}}, nil
}

func (lib *Library) repeat(operator string, operand value) (value, error) {
	if l, ok := operand.(*lens.Lens); ok {
		switch operator {
		case "*":
			return lens.Star(l)
		case "+":
			return lens.Plus(l)
		}
		return lens.Maybe(l), nil
	}
	converted, err := lib.convert(operand, regexpType)
	if err != nil {
		return nil, fmt.Errorf("'%s' cannot repeat a %s", operator, typeOf(operand))
	}
	pattern := converted.(lens.Pattern)
	switch operator {
	case "*":
		pattern.Expr = pattern.Star()
	case "+":
		pattern.Expr = pattern.Plus()
	default:
		pattern.Expr = pattern.Maybe()
	}
	return pattern, nil
}

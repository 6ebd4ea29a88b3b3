package eval

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

var errLongArray = errors.New("The array would be longer than the limit of 4,194,304 elements")

func (s *scope) arithmetic(n *syntax.Binary, left, right pcore.Value) (pcore.Value, error) {
	if v, err := combine(n.Op, left, right); err != nil {
		return nil, s.blame(err, n)
	} else if v != nil {
		return v, nil
	}
	if _, ok := left.(*pcore.Hash); ok && n.Op == syntax.ShiftLeft {
		return nil, s.inapplicable(n, left)
	}
	left, err := s.numeric(n.Left, left)
	if err != nil {
		return nil, err
	}
	if right, err = s.numeric(n.Right, right); err != nil {
		return nil, err
	}
	x, leftWhole := left.(pcore.Integer)
	y, rightWhole := right.(pcore.Integer)
	f, leftFloat := left.(pcore.Float)
	g, rightFloat := right.(pcore.Float)
	shift := n.Op == syntax.ShiftLeft || n.Op == syntax.ShiftRight
	switch {
	case leftWhole && rightWhole:
		return s.integers(n, int64(x), int64(y))
	case leftWhole && rightFloat && shift:
		return s.integers(n, int64(x), int64(max(min(g, math.MaxInt32), math.MinInt32)))
	case shift || leftFloat && n.Op == syntax.Modulo:
		return nil, s.inapplicable(n, left)
	case rightFloat && n.Op == syntax.Modulo:
		return nil, s.fail(n.Left, "Operator '%%' is not applicable to %s when right side is a Float.", pcore.Label(left))
	case leftWhole && rightFloat:
		return s.floats(n, pcore.Float(x), g)
	case leftFloat && rightWhole:
		return s.floats(n, f, pcore.Float(y))
	case leftFloat && rightFloat:
		return s.floats(n, f, g)
	}
	v, handled, err := pcore.TimeArithmetic(n.Op.String()[0], left, right)
	switch {
	case err != nil:
		return nil, s.blame(err, n)
	case !handled:
		return nil, s.inapplicable(n, left)
	}
	return v, nil
}

func (s *scope) inapplicable(n *syntax.Binary, left pcore.Value) error {
	return s.fail(n.Left, "Operator '%s' is not applicable to %s.", n.Op, pcore.Label(left))
}

// numeric gives an operand as a number or a time. A String is converted if strict allows.
func (s *scope) numeric(n syntax.Node, v pcore.Value) (pcore.Value, error) {
	switch v := v.(type) {
	case pcore.Integer, pcore.Float, pcore.Timespan, pcore.Timestamp:
		return v, nil
	case pcore.String:
		number, ok := pcore.ParseNumber(string(v))
		if !ok {
			break
		}
		message := fmt.Sprintf("The string '%s' was automatically coerced to the numerical value %s", v, pcore.ToString(number))
		if err := s.c.strictly(s.at(n), evaluationError, message); err != nil {
			err.Hint = "Convert it with Integer() or Float()."
			return nil, err
		}
		return number, nil
	}
	err := s.fail(n, "The value '%s' cannot be converted to Numeric.", pcore.ToString(v))
	err.Hint = deferredHint(v)
	return nil, err
}

func (s *scope) floats(n *syntax.Binary, x, y pcore.Float) (pcore.Value, error) {
	switch n.Op {
	case syntax.Plus:
		x += y
	case syntax.Minus:
		x -= y
	case syntax.Times:
		x *= y
	default:
		x /= y
	}
	if math.IsInf(float64(x), 0) {
		return nil, s.fail(n.Left, "The result of the %s expression is Infinity", n.Op)
	}
	return x, nil
}

// integers computes as Ruby does: division rounds down, and nothing wraps around.
func (s *scope) integers(n *syntax.Binary, x, y int64) (pcore.Value, error) {
	if y == 0 && (n.Op == syntax.Divide || n.Op == syntax.Modulo) {
		return nil, s.fail(n.Right, "Division by 0")
	}
	if small := bits.Len64(uint64(max(x, ^x))) < 32 && bits.Len64(uint64(max(y, ^y))) < 32; small {
		switch n.Op {
		case syntax.Plus:
			return pcore.Integer(x + y), nil
		case syntax.Minus:
			return pcore.Integer(x - y), nil
		case syntax.Times:
			return pcore.Integer(x * y), nil
		}
	}
	result := exact(n.Op, x, y)
	if !result.IsInt64() {
		return nil, s.overflow(n, result)
	}
	return pcore.Integer(result.Int64()), nil
}

func exact(op syntax.Token, x, y int64) *big.Int {
	a, b := big.NewInt(x), big.NewInt(y)
	switch op {
	case syntax.Plus:
		return a.Add(a, b)
	case syntax.Minus:
		return a.Sub(a, b)
	case syntax.Times:
		return a.Mul(a, b)
	case syntax.Divide, syntax.Modulo:
		quotient, rest := a.QuoRem(a, b, new(big.Int))
		if rest.Sign() != 0 && rest.Sign() != b.Sign() {
			quotient.Sub(quotient, big.NewInt(1))
			rest.Add(rest, b)
		}
		if op == syntax.Divide {
			return quotient
		}
		return rest
	}
	const farthest = 256 // any further shift gives 0, -1 or an overflow just the same
	count := max(min(y, farthest), -farthest)
	if (op == syntax.ShiftLeft) == (count >= 0) {
		return a.Lsh(a, uint(max(count, -count)))
	}
	return a.Rsh(a, uint(max(count, -count)))
}

func (s *scope) overflow(n syntax.Node, result *big.Int) error {
	end := "max"
	if result.Sign() < 0 {
		end = "min"
	}
	return s.fail(n, "A %s resulted in a value outside of Puppet Integer %s range, got '%#+x'", syntax.Label(n), end, result)
}

// combine is +, - and << where the left side is no number. It gives nil if they do not apply.
func combine(op syntax.Token, left, right pcore.Value) (pcore.Value, error) {
	switch left := left.(type) {
	case pcore.Array:
		switch op {
		case syntax.Plus:
			return concatenate(left, elements(right))
		case syntax.ShiftLeft:
			return concatenate(left, pcore.Array{right})
		case syntax.Minus:
			return without(left, elements(right)), nil
		}
	case *pcore.Hash:
		switch op {
		case syntax.Plus:
			return merge(left, right)
		case syntax.Minus:
			return withoutKeys(left, right), nil
		}
	case pcore.Binary:
		if more, ok := right.(pcore.Binary); op == syntax.Plus && ok && len(left)+len(more) <= maxString {
			return left + more, nil
		} else if op == syntax.Plus {
			return nil, fmt.Errorf("Can only append Binary to a Binary, up to %d MiB", maxString>>20)
		}
	case *pcore.URI:
		if op == syntax.Plus {
			return left.Merge(right)
		}
	}
	return nil, nil
}

// elements is what the right side of an array's + or - stands for.
func elements(v pcore.Value) pcore.Array {
	if hash, ok := v.(*pcore.Hash); ok {
		return hash.Pairs()
	}
	return asArray(v)
}

func concatenate(a, b pcore.Array) (pcore.Value, error) {
	if len(a)+len(b) > maxArray {
		return nil, errLongArray
	}
	return append(append(make(pcore.Array, 0, len(a)+len(b)), a...), b...), nil
}

func without(array, unwanted pcore.Array) pcore.Array {
	// Strings, the usual case, go by a set, so that long lists do not take quadratic time.
	texts := make(map[pcore.String]bool, len(unwanted))
	var others pcore.Array
	for _, v := range unwanted {
		if text, ok := v.(pcore.String); ok {
			texts[text] = true
		} else {
			others = append(others, v)
		}
	}
	return slices.DeleteFunc(append(pcore.Array{}, array...), func(v pcore.Value) bool {
		if text, ok := v.(pcore.String); ok {
			return texts[text]
		}
		return slices.ContainsFunc(others, func(other pcore.Value) bool { return pcore.Same(v, other) })
	})
}

func merge(hash *pcore.Hash, more pcore.Value) (pcore.Value, error) {
	merged := hash.Clone()
	switch more := more.(type) {
	case *pcore.Hash:
		for _, e := range more.Entries() {
			merged.Set(e.Key, e.Value)
		}
	case pcore.Array:
		flat, err := keysAndValues(more)
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(flat, 2) {
			merged.Set(pair[0], pair[1])
		}
	default:
		return nil, errors.New("Can only append Array or Hash to a Hash")
	}
	return merged, nil
}

// keysAndValues reads an array of pairs, or of keys and values in turn, as the latter.
func keysAndValues(array pcore.Array) (pcore.Array, error) {
	if slices.ContainsFunc(array, func(v pcore.Value) bool { return !is[pcore.Array](v) }) {
		if len(array)%2 != 0 {
			return nil, errors.New("odd number of arguments for Hash")
		}
		return array, nil
	}
	var flat pcore.Array
	for i, v := range array {
		pair := v.(pcore.Array)
		if len(pair) != 2 {
			return nil, fmt.Errorf("wrong array length at %d (expected 2, was %d)", i, len(pair))
		}
		flat = append(flat, pair...)
	}
	return flat, nil
}

func withoutKeys(hash *pcore.Hash, keys pcore.Value) *pcore.Hash {
	unwanted, ok := keys.(*pcore.Hash)
	if !ok {
		unwanted = pcore.NewHash(0)
		for _, key := range asArray(keys) {
			unwanted.Set(key, key)
		}
	}
	rest := pcore.NewHash(hash.Len())
	for _, e := range hash.Entries() {
		if _, gone := unwanted.Get(e.Key); !gone {
			rest.Set(e.Key, e.Value)
		}
	}
	return rest
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

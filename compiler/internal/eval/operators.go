package eval

import (
	"math"
	"slices"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

func (s *scope) unary(n *syntax.Unary) (pcore.Value, error) {
	if n.Op == syntax.Not {
		holds, err := s.test(n.X)
		return pcore.Boolean(!holds), err
	}
	v, err := s.eval(n.X)
	switch {
	case err != nil:
		return nil, err
	case n.Op == syntax.Times:
		elements, err := splat(v)
		if err != nil {
			return nil, s.blame(err, n)
		}
		return elements, nil
	}
	if v, err = s.numeric(n, v); err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case pcore.Integer:
		if v == math.MinInt64 {
			return nil, s.overflow(n, exact(syntax.Minus, 0, int64(v)))
		}
		return -v, nil
	case pcore.Float:
		return -v, nil
	case pcore.Timespan:
		return v.Negate(), nil
	}
	return nil, s.fail(n, "Operator '-' is not applicable to %s.", pcore.Label(v))
}

func splat(v pcore.Value) (pcore.Array, error) {
	switch v := v.(type) {
	case pcore.Array:
		return v, nil
	case *pcore.Hash:
		return v.Pairs(), nil
	case *pcore.Iterator:
		return v.Array()
	}
	if v == pcore.Undef {
		return pcore.Array{}, nil
	}
	return pcore.Array{v}, nil
}

func (s *scope) binary(n *syntax.Binary) (pcore.Value, error) {
	if n.Op == syntax.And || n.Op == syntax.Or {
		holds, err := s.test(n.Left)
		if err == nil && holds == (n.Op == syntax.And) {
			holds, err = s.test(n.Right)
		}
		return pcore.Boolean(holds), err
	}
	left, right, err := s.pair(n.Left, n.Right)
	if err != nil {
		return nil, err
	}
	switch n.Op {
	case syntax.Equal, syntax.NotEqual:
		if left.TypeName() == right.TypeName() && s.checkSize(n, left) != nil {
			if err := s.checkSize(n, right); err != nil {
				return nil, err
			}
		}
		s.lintCompared(n, left, right)
		return pcore.Boolean(pcore.Equal(left, right) == (n.Op == syntax.Equal)), nil
	case syntax.Less, syntax.LessEqual, syntax.Greater, syntax.GreaterEqual:
		return s.order(n, left, right)
	case syntax.Match, syntax.NoMatch:
		matched, err := s.matchOperator(n, left, right)
		return pcore.Boolean(matched == (n.Op == syntax.Match)), err
	case syntax.In:
		if err := s.checkSize(n, left); err != nil {
			return nil, err
		}
		found, err := s.contains(right, left)
		if err != nil {
			return nil, s.blame(err, n)
		}
		return pcore.Boolean(found), nil
	}
	return s.arithmetic(n, left, right)
}

func (s *scope) order(n *syntax.Binary, left, right pcore.Value) (pcore.Value, error) {
	less, orEqual := n.Op <= syntax.LessEqual, n.Op == syntax.LessEqual || n.Op == syntax.GreaterEqual
	if narrow, ok := left.(pcore.Type); ok {
		wide, ok := right.(pcore.Type)
		if !ok {
			return pcore.Boolean(false), nil
		}
		if !less {
			narrow, wide = wide, narrow
		}
		return pcore.Boolean(pcore.Assignable(wide, narrow) && (orEqual || !pcore.Equal(narrow, wide))), nil
	}
	sign, err := pcore.Compare(left, right)
	if err != nil {
		return nil, s.fail(n, "Comparison of: %s %s %s, is not possible. Caused by '%w'.", noun(left), n.Op, noun(right), err)
	}
	return pcore.Boolean(sign == 0 && orEqual || sign != 0 && sign < 0 == less), nil
}

// noun is pcore.Label without its article.
func noun(v pcore.Value) string {
	_, rest, _ := strings.Cut(pcore.Label(v), " ")
	return rest
}

func (s *scope) matchOperator(n *syntax.Binary, v, pattern pcore.Value) (bool, error) {
	switch source := pattern.(type) {
	case pcore.Type, *pcore.SemVerRange, *pcore.Regexp:
	case pcore.String:
		var err error
		if pattern, err = pcore.NewRegexp(string(source)); err != nil {
			return false, s.fail(n.Right, "Can not convert right match operand to a regular expression. Caused by '%w'.", err)
		}
	default:
		return false, s.fail(n.Right, "Can not convert right match operand to a regular expression. "+
			"Caused by 'no implicit conversion of %s into String'.", pattern.TypeName())
	}
	if is[*pcore.Regexp](pattern) && !is[pcore.String](v) {
		err := s.fail(n.Left, "Left match operand must result in a String value. Got %s.", pcore.Label(v))
		err.Hint = deferredHint(v)
		return false, err
	}
	matched, err := s.matches(pattern, v)
	if err != nil {
		return false, s.blame(err, n)
	}
	return matched, nil
}

// matches is the test of a case option. A regular expression that matches sets the captures.
func (s *scope) matches(pattern, v pcore.Value) (bool, error) {
	switch pattern := pattern.(type) {
	case *pcore.Regexp:
		text, ok := v.(pcore.String)
		if !ok {
			return false, nil
		}
		match, err := pattern.Find(string(text), 0)
		if match != nil {
			s.match = match
		}
		return match != nil, err
	case pcore.Type:
		return pcore.Check(pattern, v)
	case *pcore.SemVerRange:
		return pattern.Includes(v), nil
	case *pcore.SemVer:
		if text, ok := v.(pcore.String); ok {
			return pattern.String() == string(text), nil
		}
	case pcore.Array:
		array, matched := v.(pcore.Array)
		matched = matched && len(array) == len(pattern)
		var err error
		for i := 0; matched && i < len(array); i++ {
			matched, err = s.matches(pattern[i], array[i])
		}
		return matched, err
	case *pcore.Hash:
		hash, matched := v.(*pcore.Hash)
		var err error
		for entries := pattern.Entries(); matched && len(entries) > 0; entries = entries[1:] {
			value, _ := hash.Get(entries[0].Key)
			matched, err = s.matches(entries[0].Value, value)
		}
		return matched, err
	}
	return pattern == pcore.Default || pcore.Equal(v, pattern), nil
}

// contains is the in operator.
func (s *scope) contains(whole, part pcore.Value) (bool, error) {
	switch whole := whole.(type) {
	case pcore.String:
		switch part := part.(type) {
		case pcore.String:
			return strings.Contains(strings.ToLower(string(whole)), strings.ToLower(string(part))), nil
		case *pcore.Regexp:
			return s.matches(part, whole)
		}
	case pcore.Binary:
		switch part := part.(type) {
		case pcore.Binary:
			return strings.Contains(string(whole), string(part)), nil
		case pcore.String:
			return strings.Contains(string(whole), string(part)), nil
		case pcore.Integer:
			return 0 <= part && part <= math.MaxUint8 && strings.IndexByte(string(whole), byte(part)) >= 0, nil
		case pcore.Float:
			return slices.ContainsFunc([]byte(whole), func(b byte) bool { return pcore.Float(b) == part }), nil
		}
	case pcore.Array:
		return s.holdsElement(whole, part)
	case *pcore.Hash:
		if key, ok := part.(pcore.String); ok {
			// An exact hit needs no scan, and of $facts resolves only the one.
			if _, found := whole.Field(string(key)); found || whole == s.c.facts.hash && whole.Lazy() && string(key) == strings.ToLower(string(key)) {
				return found, nil
			}
		}
		return s.holdsElement(whole.Keys(), part)
	case *pcore.SemVerRange:
		return whole.Includes(part), nil
	}
	return false, nil
}

// holdsElement searches an array. A type or a regular expression is a pattern for the
// elements, whereas a String or a version takes each element as a pattern.
func (s *scope) holdsElement(array pcore.Array, part pcore.Value) (found bool, err error) {
	for i := 0; !found && err == nil && i < len(array); i++ {
		switch part.(type) {
		case pcore.Type, *pcore.Regexp:
			if isPassedReference(part) {
				found = pcore.Equal(array[i], part)
				continue
			}
			found, err = s.matches(part, array[i])
		case pcore.String, *pcore.SemVer:
			found, err = s.matches(array[i], part)
		default:
			return slices.ContainsFunc(array, func(v pcore.Value) bool { return pcore.Equal(v, part) }), nil
		}
	}
	return found, err
}

package eval

import (
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

func (s *scope) eval(n syntax.Node) (pcore.Value, error) {
	switch n := n.(type) {
	case *syntax.String:
		return pcore.String(n.Value), nil
	case *syntax.Name:
		return pcore.String(n.Value), nil
	case *syntax.Variable:
		return s.variable(n)
	case *syntax.Integer:
		return pcore.Integer(n.Value), nil
	case *syntax.Float:
		return pcore.Float(n.Value), nil
	case *syntax.Boolean:
		return pcore.Boolean(n.Value), nil
	case *syntax.Undef:
		return pcore.Undef, nil
	case *syntax.Default:
		return pcore.Default, nil
	}
	c := s.c
	if err := c.enter(); err != nil {
		return nil, s.fail(n, "%w", err)
	}
	v, err := s.compound(n)
	c.depth--
	if c.facts.failure != nil {
		// Whatever else went wrong, the missing fact came first.
		return nil, s.fail(n, "%w", c.facts.takeFailure())
	}
	if err != nil {
		return nil, err
	}
	return v, s.sampleSize(n, v)
}

func (s *scope) compound(n syntax.Node) (pcore.Value, error) {
	switch n := n.(type) {
	case *syntax.Regexp:
		re, err := pcore.NewRegexp(n.Source)
		if err != nil {
			return nil, s.fail(n, "%w", err)
		}
		return re, nil
	case *syntax.TypeName:
		return s.typeName(n)
	case *syntax.Array:
		// Room for one gives even an empty array an address, by which a template's change to it reaches all its holders.
		v, err := s.unfold(make(pcore.Array, 0, max(1, len(n.Items))), n.Items)
		if err != nil {
			return nil, err
		}
		return v, s.checkGrowth(n, v)
	case *syntax.Hash:
		v, err := s.hash(n)
		if err != nil {
			return nil, err
		}
		return v, s.checkGrowth(n, v.(*pcore.Hash).Values())
	case *syntax.Interpolation:
		return s.interpolate(n)
	case *syntax.Heredoc:
		return s.heredoc(n)
	case *syntax.Paren:
		return s.eval(n.X)
	case *syntax.Unary:
		return s.unary(n)
	case *syntax.Binary:
		return s.binary(n)
	case *syntax.Assignment:
		v, err := s.bounded(n.Value)
		if err != nil {
			return nil, err
		}
		return v, s.assign(n, n.Target, v)
	case *syntax.Access:
		return s.access(n)
	case *syntax.Call:
		return s.call(n)
	case *syntax.If, *syntax.Case, *syntax.Selector:
		return s.conditional(n)
	case *syntax.Block:
		return s.block(n.Body)
	case *syntax.Text:
		return pcore.Undef, s.write(n, n.Value)
	case *syntax.Render:
		return pcore.Undef, s.render(n)
	case *syntax.Resource, *syntax.Defaults, *syntax.Override, *syntax.Collector, *syntax.Relationship:
		return s.declaration(n)
	}
	return pcore.Undef, nil // a definition, which was registered when its file was read
}

func (s *scope) block(body []syntax.Node) (v pcore.Value, err error) {
	v = pcore.Undef
	for _, n := range body {
		if v, err = s.eval(n); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// bare strips the parentheses from an expression.
func bare(n syntax.Node) syntax.Node {
	for {
		paren, ok := n.(*syntax.Paren)
		if !ok {
			return n
		}
		n = paren.X
	}
}

func isSplat(n syntax.Node) bool {
	unary, ok := bare(n).(*syntax.Unary)
	return ok && unary.Op == syntax.Times
}

// unfold appends the values of expressions, and the elements of those with a splat.
func (s *scope) unfold(values pcore.Array, nodes []syntax.Node) (pcore.Array, error) {
	for _, n := range nodes {
		v, err := s.eval(n)
		switch {
		case err != nil:
			return nil, err
		case !isSplat(n):
			values = append(values, v)
		case len(values)+len(v.(pcore.Array)) > maxArray:
			return nil, s.fail(n, "%w", errLongArray)
		default:
			values = append(values, v.(pcore.Array)...)
		}
	}
	return values, nil
}

func (s *scope) hash(n *syntax.Hash) (pcore.Value, error) {
	hash := pcore.NewHash(len(n.Entries))
	for _, e := range n.Entries {
		key, value, err := s.pair(e.Key, e.Value)
		if err == nil {
			err = s.checkSize(e.Key, key)
		}
		if err != nil {
			return nil, err
		}
		hash.Set(key, value)
	}
	return hash, nil
}

func (s *scope) pair(first, second syntax.Node) (a, b pcore.Value, err error) {
	if a, err = s.eval(first); err == nil {
		b, err = s.eval(second)
	}
	return a, b, err
}

func (s *scope) interpolate(n *syntax.Interpolation) (pcore.Value, error) {
	var few [8]string
	parts, size := few[:0], 0
	for _, part := range n.Parts {
		var text string
		if literal, ok := part.(*syntax.String); ok {
			text = literal.Value
		} else {
			v, err := s.eval(part)
			if err != nil {
				return nil, err
			}
			s.lintInterpolated(part, v)
			text = pcore.ToString(v)
		}
		size += len(text)
		if size > maxString {
			return nil, s.tooLong(n)
		}
		parts = append(parts, text)
	}
	return pcore.String(strings.Join(parts, "")), nil
}

func (s *scope) tooLong(n syntax.Node) error {
	return s.fail(n, "The text would be longer than the limit of %d MiB", maxString>>20)
}

func (s *scope) heredoc(n *syntax.Heredoc) (pcore.Value, error) {
	v, err := s.eval(n.Text)
	if _, checked := n.Text.(*syntax.String); err != nil || checked {
		return v, err
	}
	if err := syntax.CheckText(n.Syntax, string(v.(pcore.String))); err != nil {
		return nil, s.fail(n.Text, "%w", err)
	}
	return v, nil
}

// test evaluates a condition.
func (s *scope) test(n syntax.Node) (bool, error) {
	v, err := s.eval(n)
	if err != nil {
		return false, err
	}
	s.lintCondition(n, v)
	return pcore.Truthy(v), nil
}

// conditional evaluates an expression whose captures, $1 and so on, end with it.
func (s *scope) conditional(n syntax.Node) (v pcore.Value, err error) {
	outer := s.match
	switch n := n.(type) {
	case *syntax.If:
		v, err = s.branch(n)
	case *syntax.Case:
		v, err = s.caseStatement(n)
	case *syntax.Selector:
		v, err = s.selector(n)
	}
	s.match = outer
	return v, err
}

func (s *scope) branch(n *syntax.If) (pcore.Value, error) {
	holds, err := s.test(n.Test)
	switch {
	case err != nil:
		return nil, err
	case holds != n.Unless:
		return s.block(n.Then)
	}
	return s.block(n.Else)
}

func (s *scope) caseStatement(n *syntax.Case) (pcore.Value, error) {
	v, err := s.eval(n.Test)
	if err != nil {
		return nil, err
	}
	var otherwise []syntax.Node
	for _, option := range n.Options {
		for _, pattern := range option.Values {
			if _, ok := bare(pattern).(*syntax.Default); ok {
				otherwise = option.Body
			} else if chosen, err := s.chooses(pattern, v); err != nil {
				return nil, err
			} else if chosen {
				return s.block(option.Body)
			}
		}
	}
	return s.block(otherwise)
}

func (s *scope) selector(n *syntax.Selector) (pcore.Value, error) {
	v, err := s.eval(n.Test)
	if err != nil {
		return nil, err
	}
	var otherwise syntax.Node
	for _, option := range n.Options {
		if _, ok := bare(option.Key).(*syntax.Default); ok {
			otherwise = option.Value
		} else if chosen, err := s.chooses(option.Key, v); err != nil {
			return nil, err
		} else if chosen {
			return s.eval(option.Value)
		}
	}
	if otherwise == nil {
		return nil, s.fail(n.Test, "No matching entry for selector parameter with value '%s'", pcore.ToString(v))
	}
	return s.eval(otherwise)
}

// chooses reports whether an option of a case or a selector matches v.
func (s *scope) chooses(option syntax.Node, v pcore.Value) (bool, error) {
	written, err := s.eval(option)
	if err != nil {
		return false, err
	}
	patterns := []pcore.Value{written}
	if isSplat(option) {
		patterns = written.(pcore.Array)
	}
	for _, pattern := range patterns {
		s.lintCompared(option, v, pattern)
		if matched, err := s.matches(pattern, v); err != nil {
			return false, s.blame(err, option)
		} else if matched {
			return true, nil
		}
	}
	return false, nil
}

package eval

import (
	"context"
	"fmt"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// The limits on one compile. Its memory and its time are bounded through its context.
const (
	maxDepth     = 10_000      // expressions and calls in progress at once
	maxSteps     = 100_000_000 // expressions evaluated
	maxRounds    = 1000        // of collecting and expanding defined types, as in Puppet
	maxResources = 250_000
	maxString    = pcore.MaxText // bytes that interpolation or a template may produce
	maxArray     = 4 << 20       // elements that an operator may produce
)

// enter counts a level of evaluation, which its caller leaves by lowering c.depth.
func (c *Compile) enter() error {
	c.steps++
	switch {
	case c.depth >= maxDepth:
		return fmt.Errorf("stack level too deep: more than %d expressions and calls are in progress at once", maxDepth)
	case c.steps > maxSteps:
		return fmt.Errorf("the compile has evaluated more than %d expressions, which is its limit", maxSteps)
	case c.world.Context.Err() != nil: // asked at every step, since one step can take much memory
		return fmt.Errorf("the compile was stopped: %w", context.Cause(c.world.Context))
	}
	c.depth++
	return nil
}

// bounded evaluates an expression whose value will be walked to its leaves. A few lines
// can build, by sharing, a value that would take years to walk.
func (s *scope) bounded(n syntax.Node) (pcore.Value, error) {
	v, err := s.eval(n)
	if err != nil {
		return nil, err
	}
	return v, s.checkSize(n, v)
}

// checkGrowth bounds the parts of a literal. It takes two collections to multiply a value, and
// walking a lone one at each level of nesting would be quadratic.
func (s *scope) checkGrowth(n syntax.Node, parts pcore.Array) error {
	collections := 0
	for _, part := range parts {
		if is[pcore.Array](part) || is[*pcore.Hash](part) {
			collections++
		}
	}
	if collections < 2 {
		return nil
	}
	return s.checkSize(n, parts)
}

// sampleSize measures about one in 64 of the values that expressions build. A loop that wraps a value
// again and again is so stopped soon after the limit of depth, and long before the end of the stack,
// at a small part of the cost of measuring each. The choice follows no period that a loop could
// share, but is the same in every compile of the same code.
func (s *scope) sampleSize(n syntax.Node, v pcore.Value) error {
	switch n.(type) {
	case *syntax.Array, *syntax.Hash, *syntax.Call, *syntax.Binary, *syntax.Unary:
	default:
		return nil
	}
	s.c.dice = s.c.dice*6364136223846793005 + 1442695040888963407 // Knuth's linear congruential generator
	if s.c.dice>>58 != 0 {
		return nil
	}
	return s.checkSize(n, v)
}

func (s *scope) checkSize(n syntax.Node, v pcore.Value) error {
	if err := pcore.CheckSize(v); err != nil {
		return s.fail(n, "%w", err)
	}
	return nil
}

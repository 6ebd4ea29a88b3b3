package eval

import (
	"fmt"
	"slices"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

const maxArrows = 2_000_000 // pairs of resources that arrows may relate

// operand is one end of an arrow: a reference, or a collector.
type operand struct {
	ref       catalog.Ref
	collector *collector
}

// arrow is one chaining arrow, kept until all resources are known.
type arrow struct {
	from, to  []operand
	attribute string
	at        diag.Pos
}

func (s *scope) relate(n *syntax.Relationship) (pcore.Value, error) {
	leftValue, rightValue, err := s.pair(n.Left, n.Right)
	if err != nil {
		return nil, err
	}
	left, leftValues, err := s.operands(n, leftValue)
	if err != nil {
		return nil, err
	}
	right, rightValues, err := s.operands(n, rightValue)
	if err != nil {
		return nil, err
	}
	a := arrow{left, right, "before", s.at(n)}
	if n.Op == syntax.Notify || n.Op == syntax.Subscribe {
		a.attribute = "notify"
	}
	if n.Op == syntax.Require || n.Op == syntax.Subscribe {
		a.from, a.to = right, left
	}
	s.c.arrows = append(s.c.arrows, a)
	// A chain goes on from its right side, or from its left if the right is empty.
	if len(right) == 0 {
		return leftValues, nil
	}
	if len(right) == 1 && right[0].collector != nil {
		right[0].collector.alternative = left
	}
	return rightValues, nil
}

// operands gives the distinct ends that one side of an arrow names, and their values.
func (s *scope) operands(n *syntax.Relationship, side pcore.Value) (ends []operand, values pcore.Array, err error) {
	if err := s.checkSize(n, side); err != nil {
		return nil, nil, err
	}
	values = pcore.Array{}
	var seen table[struct{}]
	for _, v := range pcore.Flatten(side) {
		if k, ok := v.(*collector); ok {
			ends, values = append(ends, operand{collector: k}), append(values, v)
			continue
		}
		if text, ok := v.(pcore.String); ok {
			if v, err = s.Type(string(text)); err != nil {
				return nil, nil, err
			}
		}
		ref, ok := reference(v)
		switch {
		case !ok && is[pcore.Type](v):
			return nil, nil, s.fail(n, "Illegal relationship operand, can not form a relationship with something of type %s. A Catalog type is required.", pcore.ToString(v))
		case !ok:
			return nil, nil, s.fail(n, "Illegal relationship operand, can not form a relationship with %s. A Catalog type is required.", pcore.Label(v))
		case seen.find(ref.String()) == nil:
			seen.add(ref.String(), struct{}{})
			ends, values = append(ends, operand{ref: ref}), append(values, v)
		}
	}
	return ends, values, nil
}

// refs lists the resources behind an operand. On the left of an arrow, a collector
// that found nothing hands over to what came before it in the chain.
func (o operand) refs(left bool) []catalog.Ref {
	k := o.collector
	if k == nil {
		return []catalog.Ref{o.ref}
	}
	var refs []catalog.Ref
	for _, r := range k.collected {
		refs = append(refs, r.Ref)
	}
	if len(refs) == 0 && left {
		for _, earlier := range k.alternative {
			refs = append(refs, earlier.refs(true)...)
		}
	}
	return refs
}

// drawArrows turns each arrow into a before or a notify on the resources at its tail.
func (c *Compile) drawArrows() error {
	drawn := 0
	for _, a := range c.arrows {
		for _, tail := range a.from {
			sources := tail.refs(true)
			for _, head := range a.to {
				targets := head.refs(false)
				drawn += len(sources) * len(targets)
				if drawn > maxArrows {
					return c.errorAt(a.at, "Arrows relate more than the limit of %d pairs of resources", maxArrows)
				}
				if err := c.draw(a, sources, targets); err != nil {
					return err
				}
			}
		}
	}
	for _, r := range c.resources {
		for _, attribute := range [...]string{"before", "notify"} {
			if p := r.params.find(attribute); p != nil && p.list != nil {
				p.value = *p.list
			}
		}
	}
	return nil
}

func (c *Compile) draw(a arrow, sources, targets []catalog.Ref) error {
	if len(sources) == 0 || len(targets) == 0 {
		return nil
	}
	names := make(pcore.Array, len(targets))
	for i, target := range targets {
		names[i] = pcore.String(target.String())
	}
	for i, source := range sources {
		r := c.find(source.Type, source.Title)
		if r == nil {
			return c.notFound(a.at, source, fmt.Sprintf("for relationship on '%s'", targets[0]))
		}
		for j := 0; i == 0 && j < len(targets); j++ {
			if c.find(targets[j].Type, targets[j].Title) == nil {
				return c.notFound(a.at, targets[j], fmt.Sprintf("for relationship from '%s'", source))
			}
		}
		if r.params.find(a.attribute) == nil {
			r.params.add(a.attribute, param{value: pcore.Undef, at: a.at, source: r.source})
		}
		p := r.params.find(a.attribute)
		if p.list == nil {
			p.list = new(compact(slices.Clone(asArray(p.value))))
		}
		*p.list = append(*p.list, names...)
	}
	return nil
}

func (c *Compile) notFound(at diag.Pos, ref catalog.Ref, where string) *diag.Error {
	if ref.Title == "" {
		return c.errorAt(at, "No title provided and %q is not a valid resource reference", ref)
	}
	err := c.errorAt(at, "Could not find resource '%s' %s", ref, where)
	var titles []string
	for _, r := range c.resources {
		if r.Type == ref.Type {
			titles = append(titles, r.Title)
		}
	}
	err.Hint = diag.DidYouMean(ref.Title, titles)
	if err.Hint == "" && ref.Type == "Class" {
		err.Hint = "A reference does not declare a class. Include it too."
	}
	return err
}

func isRelationship(attribute string) bool {
	return attribute == "before" || attribute == "require" || attribute == "notify" || attribute == "subscribe"
}

// checkRelationships refuses a relationship metaparameter that names no resource.
func (c *Compile) checkRelationships(r *resource) error {
	for _, row := range r.params.rows {
		if !isRelationship(row.name) {
			continue
		}
		for _, v := range compact(pcore.Flatten(row.value.value)) {
			ref, ok := reference(v)
			if !ok {
				ref, ok = catalog.ParseRef(pcore.ToString(v))
			}
			var err *diag.Error
			switch {
			case !ok || ref.Title == "":
				err = c.errorAt(row.value.at, "No title provided and %q is not a valid resource reference", pcore.ToString(v))
			case c.find(ref.Type, ref.Title) == nil:
				err = c.notFound(row.value.at, ref, fmt.Sprintf("in parameter '%s'", row.name))
			default:
				continue
			}
			err.Chain = r.origin.notes()
			return err
		}
	}
	return nil
}

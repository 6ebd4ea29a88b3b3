package eval

import (
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// override is attributes that one piece of code sets on a resource declared by another.
type override struct {
	params table[param]
	at     diag.Pos
	source *definition
}

func (s *scope) newOverride(n syntax.Node, attributes []syntax.Attribute) (override, error) {
	o := override{at: s.at(n), source: s.source}
	err := s.attributes(attributes, func(name string, p param) error {
		if o.params.find(name) != nil {
			return s.c.errorAt(p.at, "Duplicate parameter '%s' for an override", name)
		}
		o.params.add(name, p)
		return nil
	})
	return o, err
}

func (s *scope) overrideResources(n *syntax.Override) (pcore.Value, error) {
	targets, err := s.bounded(n.Target)
	if err != nil {
		return nil, err
	}
	o, err := s.newOverride(n, n.Attributes)
	if err != nil {
		return nil, err
	}
	for _, target := range pcore.Flatten(targets) {
		ref, ok := reference(target)
		if !ok || ref.Type == "Class" || ref.Title == "" {
			return nil, s.fail(n, "Resource Override can only operate on resources, got: %s", noun(target))
		}
		if r := s.c.find(ref.Type, ref.Title); r != nil {
			if err := s.c.apply(o, r); err != nil {
				return nil, err
			}
		} else if waiting := s.c.pending.find(ref.String()); waiting != nil {
			*waiting = append(*waiting, o)
		} else {
			s.c.pending.add(ref.String(), []override{o})
		}
	}
	return targets, nil
}

// apply makes an override. Code may add to what it declared, but only a subclass or a collector may change a value.
func (c *Compile) apply(o override, r *resource) error {
	if o.source != r.source && !o.source.mayOverride(r.source) {
		err := c.errorAt(o.at, "Only subclasses can override parameters")
		err.Notes = []diag.Note{{At: r.at, Text: r.String() + " is declared here"}}
		err.Hint = "Use a collector: " + r.Type + " <| title == " + pcore.Quote(r.Title) + " |> { ... }."
		return err
	}
	if r.evaluated {
		message := "Attempt to override an already evaluated resource, defined" + declaredAt(r.at) + ", with new values"
		if err := c.strictly(o.at, "", message); err != nil {
			return err
		}
	}
	for _, row := range o.params.rows {
		name, p := row.name, row.value
		if old := r.params.find(name); old != nil {
			if r.scope.isDefault(r.Type, name, p.value) {
				continue // Puppet takes the new value for a default, which never replaces anything
			}
			if !p.source.mayOverride(old.source) && (p.source != old.source || !r.scope.isDefault(r.Type, name, old.value)) {
				return c.alreadySet(r, name, *old, p)
			}
			if p.adds {
				p.value, p.list = pcore.Flatten(old.value, p.value), nil
			}
		}
		if err := c.set(r, name, p); err != nil {
			return err
		}
	}
	return nil
}

func (c *Compile) alreadySet(r *resource, name string, old, p param) error {
	by := ""
	if old.source != nil && old.source.name != "" {
		by = " by " + old.source.name
	}
	err := c.errorAt(p.at, "Parameter '%s' is already set on %s%s%s; cannot redefine", name, r.Ref, by, declaredAt(old.at))
	err.Notes = []diag.Note{{At: old.at, Text: "first set here"}}
	return err
}

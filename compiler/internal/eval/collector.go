package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// collector is a <| |> or a <<| |>>. It runs once a round, on what is new or changed since its last.
type collector struct {
	kind     *kind
	where    *catalog.Condition
	exported bool
	scope    *scope
	at       diag.Pos
	trail    *step
	override *override

	cursors   []cursor
	asked     bool // other hosts' exports have been collected
	collected []*resource
	has       map[*resource]bool
	// alternative takes its place on the left of an arrow if it collects nothing.
	alternative []operand
}

// A collector is a value only as far as the arrow beside it.
func (*collector) TypeName() string { return "Runtime" }

func (k *collector) String() string {
	if k.exported {
		return "Exported-Collector[" + k.kind.name + "]"
	}
	return "Catalog-Collector[" + k.kind.name + "]"
}

func (s *scope) collect(n *syntax.Collector) (pcore.Value, error) {
	name := className(n.Type.(*syntax.TypeName).Name)
	if name == "class" {
		return nil, errors.New("Classes cannot be collected")
	}
	k := &collector{exported: n.Exported, scope: s, at: s.at(n), trail: s.c.trail}
	var err error
	if k.kind, err = s.c.findKind(name); err != nil {
		return nil, err
	} else if k.kind == nil {
		return nil, &diag.Error{Message: fmt.Sprintf("Resource type %s doesn't exist", name), Hint: s.c.kindHint(name)}
	}
	if len(n.Attributes) > 0 {
		o, err := s.newOverride(n, n.Attributes)
		if err != nil {
			return nil, err
		}
		k.override = &o
	}
	if n.Query != nil {
		if k.where, err = s.condition(n.Query, n.Exported); err != nil {
			return nil, err
		}
	}
	if k.exported && s.c.in.IgnoreExports {
		s.c.warn(k.at, CodeNoMesh, "Not collecting exported resources without storeconfigs", "'pullet run' collects them.")
	} else {
		s.c.collectors = append(s.c.collectors, k)
	}
	return k, nil
}

func (s *scope) condition(query syntax.Node, exported bool) (*catalog.Condition, error) {
	n, ok := bare(query).(*syntax.Binary)
	if !ok {
		return nil, s.fail(query, "Illegal query expression. A query compares an attribute with == or !=")
	}
	where := &catalog.Condition{Op: catalog.Operator(n.Op.String())}
	var err error
	if where.Op == catalog.And || where.Op == catalog.Or {
		if where.Left, err = s.condition(n.Left, exported); err == nil {
			where.Right, err = s.condition(n.Right, exported)
		}
		return where, err
	}
	attribute, err := s.queryOperand(n.Left)
	if err == nil {
		where.Value, err = s.queryOperand(n.Right)
	}
	if err != nil {
		return nil, err
	}
	where.Attribute = pcore.ToString(attribute)
	if where.Attribute != "tag" {
		return where, nil
	}
	if exported && is[pcore.Array](where.Value) {
		return nil, s.fail(n.Right, "A collector of exported resources cannot compare a tag with an Array")
	}
	if where.Op == catalog.Equal && slices.ContainsFunc(asArray(where.Value), func(v pcore.Value) bool { return is[pcore.Integer](v) || is[pcore.Float](v) }) {
		return nil, errors.New("Cannot transform a number to a tag")
	}
	return where, nil
}

func (s *scope) queryOperand(n syntax.Node) (pcore.Value, error) {
	switch bare(n).(type) {
	case *syntax.Variable, *syntax.Boolean, *syntax.String, *syntax.Interpolation, *syntax.Integer, *syntax.Float, *syntax.Undef, *syntax.Name:
		return s.eval(n)
	case *syntax.Access:
		v, err := s.eval(n)
		if err != nil {
			return nil, err
		}
		return passed(v)
	}
	return nil, &diag.Error{
		Message: "Cannot transform object of class " + syntax.Label(bare(n)) + " into a query (Puppet::Pops::Model)",
		Hint:    "Assign it to a variable, and use that in the query.",
	}
}

// satisfies is the query on this host's own resources, which is looser than that on other hosts' exports.
func (s *scope) satisfies(r *resource, where *catalog.Condition) bool {
	switch {
	case where == nil:
		return true
	case where.Op == catalog.And:
		return s.satisfies(r, where.Left) && s.satisfies(r, where.Right)
	case where.Op == catalog.Or:
		return s.satisfies(r, where.Left) || s.satisfies(r, where.Right)
	case where.Op == catalog.NotEqual:
		return !pcore.Equal(r.queried(where.Attribute), where.Value)
	case where.Attribute == "tag":
		wanted, found := wantedTags(where.Value), false
		r.eachTag(func(tag string) bool {
			found = slices.Contains(wanted, tag)
			return !found
		})
		return found
	}
	v := r.queried(where.Attribute)
	if array, ok := v.(pcore.Array); ok {
		found, _ := s.holdsElement(array, where.Value) // a regular expression that gives up matches nothing
		return found
	}
	return pcore.Equal(v, where.Value)
}

func (r *resource) queried(attribute string) pcore.Value {
	if attribute == "title" {
		return pcore.String(r.Title)
	}
	return r.get(attribute)
}

func wantedTags(v pcore.Value) []string {
	var tags []string
	for _, tag := range asArray(v) {
		tags = append(tags, strings.ToLower(pcore.ToString(tag)))
	}
	return tags
}

// wanted is a resource that realize() named.
type wanted struct {
	ref   catalog.Ref
	at    diag.Pos
	trail *step
}

// runCollectors runs every collector and realize() once, and reports whether any found something new.
func (c *Compile) runCollectors() (found bool, err error) {
	c.realizing = slices.DeleteFunc(c.realizing, func(w wanted) bool {
		r := c.find(w.ref.Type, w.ref.Title)
		if r != nil {
			r.virtual, found = false, true
		}
		return r != nil
	})
	defer func() { c.trail = nil }()
	for _, k := range c.collectors {
		c.trail = k.trail
		fresh := k.search(c)
		if k.exported && !k.asked {
			k.asked = true
			imported, err := c.importExports(k)
			if err != nil {
				return false, c.blame(err, "an Exported Query", k.at)
			}
			fresh = append(fresh, imported...)
		}
		if err := c.take(k, fresh); err != nil {
			return false, err
		}
		found = found || len(fresh) > 0
	}
	return found, nil
}

// search gives the resources that k matches and does not have yet, in the order of their declaration.
func (k *collector) search(c *Compile) []*resource {
	var fresh []*resource
	for _, r := range k.candidates(c) {
		if !k.has[r] && !r.unlisted && (r.exported || !k.exported) && k.scope.satisfies(r, k.where) {
			fresh = append(fresh, r)
		}
	}
	return fresh
}

// take realises what a collector has found, and overrides it.
func (c *Compile) take(k *collector, fresh []*resource) error {
	if len(fresh) == 0 {
		return nil
	}
	if k.has == nil {
		k.has = make(map[*resource]bool, len(fresh))
	}
	for _, r := range fresh {
		r.virtual, k.has[r] = false, true
	}
	k.collected = append(k.collected, fresh...)
	if k.override == nil {
		return nil
	}
	// In Puppet the override is a resource of its own, so the collector's defaults are part of it.
	o := *k.override
	o.source.overrides, o.params = true, o.params.clone()
	defaults, err := k.scope.defaultsFor(k.kind.name)
	if err != nil {
		return err
	}
	for _, d := range defaults.rows {
		if o.params.find(d.name) == nil {
			o.params.add(d.name, d.value)
		}
	}
	for _, r := range fresh {
		if err := c.apply(o, r); err != nil {
			return err
		}
	}
	return nil
}

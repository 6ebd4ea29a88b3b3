package eval

import (
	"errors"
	"fmt"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

var errNoCatalog = errors.New("this is only available when compiling a catalog, not in a deferred function")

// declaration evaluates an expression that touches the catalog.
func (s *scope) declaration(n syntax.Node) (v pcore.Value, err error) {
	switch s.c.mode {
	case variablesOnly:
		return pcore.Array{}, nil
	case applying:
		return nil, s.blame(errNoCatalog, n)
	}
	switch n := n.(type) {
	case *syntax.Resource:
		v, err = s.resources(n)
	case *syntax.Defaults:
		v, err = s.setDefaults(n)
	case *syntax.Override:
		v, err = s.overrideResources(n)
	case *syntax.Collector:
		v, err = s.collect(n)
	case *syntax.Relationship:
		v, err = s.relate(n)
	}
	if err != nil {
		return nil, s.blame(err, n)
	}
	return v, nil
}

// body is one title-and-attributes part of a resource expression, evaluated.
type body struct {
	titles pcore.Array
	params table[param]
}

func (s *scope) resources(n *syntax.Resource) (pcore.Value, error) {
	typeName, err := s.resourceTypeName(n.Type)
	if err != nil {
		return nil, err
	}
	var one [1]body
	bodies := one[:]
	if len(n.Bodies) > 1 {
		bodies = make([]body, len(n.Bodies))
	}
	var shared *body // the one titled default
	var seen table[struct{}]
	for i, b := range n.Bodies {
		var isDefault bool
		if bodies[i].titles, isDefault, err = s.titles(n, b.Title, &seen); err != nil {
			return nil, err
		}
		if isDefault {
			shared = &bodies[i]
		}
		bodies[i].params = newTable[param](len(b.Attributes))
		err = s.attributes(b.Attributes, func(name string, p param) error {
			if bodies[i].params.find(name) != nil {
				return s.fail(n, "The attribute '%s' has already been set", name)
			}
			bodies[i].params.add(name, p)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	references := pcore.Array{}
	for _, b := range bodies {
		if shared != nil {
			own := b.params.rows
			b.params = shared.params.clone()
			for _, p := range own {
				b.params.set(p.name, p.value)
			}
		}
		if references, err = s.create(references, typeName, n.Form, s.at(n), b); err != nil {
			return nil, err
		}
	}
	return references, nil
}

func (s *scope) resourceTypeName(n syntax.Node) (string, error) {
	if name, ok := n.(*syntax.Name); ok {
		return name.Value, nil
	}
	v, err := s.eval(n)
	if err != nil {
		return "", err
	}
	written := n
	if access, ok := n.(*syntax.Access); ok {
		written = access.X
	}
	ref, ok := reference(v)
	if !ok || ref.Type == "" || ref.Title != "" || !is[*syntax.TypeName](written) {
		return "", s.notResourceType(n, v)
	}
	return className(ref.Type), nil
}

func (s *scope) notResourceType(n syntax.Node, v pcore.Value) error {
	err := s.fail(n, "Illegal Resource Type expression, expected result to be a type name, or untitled Resource, got %s", generalType(v))
	if is[pcore.String](v) {
		err.Hint = "To choose the type at run time, write Resource[$type] { ... }."
	}
	return err
}

func (s *scope) titles(in *syntax.Resource, n syntax.Node, seen *table[struct{}]) (titles pcore.Array, isDefault bool, err error) {
	v, err := s.bounded(n)
	if err != nil {
		return nil, false, err
	}
	if v == pcore.Undef {
		return nil, false, s.fail(n, "Missing title. The title expression resulted in undef")
	}
	if title, ok := v.(pcore.String); ok && title != "" && len(in.Bodies) == 1 {
		return pcore.Array{v}, false, nil // most expressions have one title, which can repeat no other
	}
	for i, v := range pcore.Flatten(v) {
		title, isText := v.(pcore.String)
		switch {
		case v == pcore.Default:
			isDefault = true // and it is seen under the empty title, which no other can have
		case v == pcore.Undef:
			return nil, false, s.fail(n, "Missing title at index %d. The title expression resulted in an undef title", i)
		case !isText:
			err := s.fail(n, "Illegal title type at index %d. Expected String, got %s", i, titleType(v))
			err.Hint = deferredHint(v)
			return nil, false, err
		case title == "":
			return nil, false, s.fail(n, "Empty string title at %d. Title strings must have a length greater than zero.", i)
		default:
			titles = append(titles, v)
		}
		if seen.find(string(title)) != nil {
			return nil, false, s.fail(in, "The title '%s' has already been used in this resource expression", pcore.ToString(v))
		}
		seen.add(string(title), struct{}{})
	}
	return titles, isDefault, nil
}

func titleType(v pcore.Value) string {
	if is[*pcore.Deferred](v) {
		return "a Deferred, an Object whose attributes are a function's name and its arguments, and whose value is unknown in a compile"
	}
	return generalType(v)
}

// attributes evaluates each attribute in turn, unfolding any hash, and gives it to take.
func (s *scope) attributes(list []syntax.Attribute, take func(name string, p param) error) error {
	for _, a := range list {
		v, err := s.eval(a.Value)
		if err == nil {
			v, err = passed(v)
		}
		if err != nil {
			return err
		}
		p := param{value: v, at: a.In(s.c.unit.Src), source: s.source, adds: a.Append}
		if a.Name != "*" {
			if err := take(a.Name, p.shared(a.Name)); err != nil {
				return err
			}
			continue
		}
		hash, ok := v.(*pcore.Hash)
		if !ok {
			return s.fail(a.Value, "Expected value of type Hash, got %s", generalType(v))
		}
		for _, e := range hash.Entries() {
			p.value = e.Value
			if !is[pcore.String](e.Key) {
				return s.fail(a.Value, "The name of an attribute must be a String, got %s", generalType(e.Key))
			}
			if err := take(pcore.ToString(e.Key), p.shared(pcore.ToString(e.Key))); err != nil {
				return err
			}
		}
	}
	return nil
}

// passed gives a value as a resource holds it: a reference in it is no longer a type, and prints without quotes.
func passed(v pcore.Value) (pcore.Value, error) {
	return mapLeaves(v, func(leaf pcore.Value) (pcore.Value, error) {
		switch leaf := leaf.(type) {
		case pcore.ResourceType:
			leaf.Passed = true
			return leaf, nil
		case pcore.ClassType:
			return passedClass(leaf.Name), nil
		case *pcore.Iterator:
			return nil, errors.New("Use of an Iterator is not supported here")
		}
		return nil, nil
	})
}

func passedClass(name string) pcore.Value {
	return pcore.ResourceType{Name: "Class", Title: catalog.Capitalize(name), Passed: true}
}

// create declares a resource for each title of a body, and appends their references.
func (s *scope) create(references pcore.Array, typeName string, form syntax.Form, at diag.Pos, b body) (pcore.Array, error) {
	c := s.c
	isClass := className(typeName) == "class"
	var k *kind
	if !isClass {
		var err error
		if k, err = c.findKind(typeName); err != nil {
			return nil, err
		} else if k == nil || k.def == nil && strings.HasPrefix(typeName, "::") {
			return nil, &diag.Error{Message: fmt.Sprintf("Unknown resource type: '%s'", typeName), Hint: c.kindHint(typeName)}
		}
	}
	for i, v := range b.titles {
		title := pcore.ToString(v)
		r := &resource{
			kind: k, params: b.params, at: at, scope: s, source: s.source,
			virtual: form != syntax.Regular, exported: form == syntax.Exported,
		}
		if !is[pcore.String](v) {
			r.oddTitle = v
		}
		if i < len(b.titles)-1 {
			r.params = b.params.clone()
		}
		var err error
		if isClass {
			err = c.createClass(r, title)
		} else {
			r.Ref, r.def = catalog.Ref{Type: k.name, Title: title}, k.def
			err = c.declare(r)
		}
		if err != nil {
			return nil, err
		}
		references = append(references, pcore.ResourceType{Name: r.Type, Title: r.Title})
	}
	return references, nil
}

func (c *Compile) createClass(r *resource, title string) (err error) {
	if r.def, err = c.findClass(title); err != nil {
		return err
	} else if r.def == nil {
		return &diag.Error{Message: "Could not find declared class " + title, Hint: c.classHint(title)}
	}
	r.Ref = classRef(r.def.name)
	if err := c.declare(r); err != nil {
		return err
	}
	return c.evaluate(r)
}

func (s *scope) setDefaults(n *syntax.Defaults) (pcore.Value, error) {
	v, err := s.eval(n.Type)
	if err != nil {
		return nil, err
	}
	t, ok := v.(pcore.ResourceType)
	if !ok || t.Name == "" || t.Title != "" {
		return nil, s.notResourceType(n.Type, v)
	}
	return v, s.attributes(n.Attributes, func(name string, p param) error { return s.addDefault(t.Name, name, p) })
}

func (s *scope) addDefault(typ, name string, p param) error {
	if s.defaults == nil {
		s.defaults = map[string]*table[param]{}
	}
	if s.defaults[typ] == nil {
		s.defaults[typ] = &table[param]{}
	}
	if old := s.defaults[typ].find(name); old != nil {
		err := s.c.errorAt(p.at, "Default already defined for %s { %s }; cannot redefine", typ, name)
		err.Notes = []diag.Note{{At: old.at, Text: "first set here"}}
		return err
	}
	s.defaults[typ].add(name, p)
	return nil
}

// declaredDefaults gives the defaults for a type that a scope inherits, with its own over them.
func (s *scope) declaredDefaults(typ string) (table[param], error) {
	if s == nil {
		return table[param]{}, nil
	}
	defaults, err := s.parent.defaultsFor(typ)
	if own := s.defaults[typ]; own != nil {
		defaults = defaults.clone()
		for _, d := range own.rows {
			defaults.set(d.name, d.value)
		}
	}
	return defaults, err
}

// isDefault reports whether any scope in force gives an attribute this value by default.
func (s *scope) isDefault(typ, name string, v pcore.Value) bool {
	for ; s != nil; s = s.parent {
		if own := s.defaults[typ]; own != nil {
			if p := own.find(name); p != nil && pcore.Same(p.value, v) {
				return true
			}
		}
	}
	return false
}

package eval

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// finish does what waits until all resources are known: arrows, late overrides, and checks.
func (c *Compile) finish() error {
	if err := c.drawArrows(); err != nil {
		return err
	}
	for _, r := range c.resources {
		c.trail = r.origin.outer
		if err := c.finishResource(r); err != nil {
			return err
		}
	}
	c.trail = nil
	c.passMetaparameters()
	if err := c.checkLeftovers(); err != nil {
		return err
	}
	for _, r := range c.resources {
		if r.virtual || r.removed {
			continue
		}
		if err := c.checkRelationships(r); err != nil {
			return err
		}
	}
	// An alias that came by an override or from a container is claimed too late for a relationship to use.
	for _, r := range c.resources {
		if r.removed {
			continue
		}
		if err := c.claimAliases(r); err != nil && !r.virtual {
			return diag.Locate(err, r.at)
		}
	}
	return nil
}

func (c *Compile) finishResource(r *resource) error {
	if r.builtIn() || r.unlisted {
		return nil
	}
	if len(c.pending.rows) > 0 {
		if overrides := c.pending.find(r.String()); overrides != nil {
			for _, o := range *overrides {
				if err := c.apply(o, r); err != nil {
					return err
				}
			}
			*overrides = nil
		}
	}
	if !r.evaluated {
		r.inheritTags()
	}
	if r.def == nil {
		return c.checkAttributes(r)
	}
	if !r.checked {
		if err := c.checkParameters(r); err != nil {
			return c.raise(diag.Locate(err, r.origin.at))
		}
	}
	return nil
}

func (c *Compile) checkAttributes(r *resource) error {
	for _, p := range r.params.rows {
		known, err := c.accepts(r, p.name)
		if err != nil {
			return c.blame(err, "a Resource Statement", r.at)
		}
		if known {
			continue
		}
		names := slices.Clone(catalog.Metaparameters)
		for _, a := range r.kind.schema.Attributes {
			names = append(names, a.Name)
		}
		failure := c.errorAt(r.at, "no parameter named '%s' on %s", p.name, r.Ref)
		failure.Hint = diag.DidYouMean(p.name, names)
		if p.value.at.Known() && lineOf(p.value.at) != lineOf(r.at) {
			failure.Notes = []diag.Note{{At: p.value.at, Text: "it is set here"}}
		}
		return failure
	}
	return nil
}

// passMetaparameters hands tags, and the metaparameters that are no relationships, down
// from containers. Like Puppet, it starts at Class[main], so it reaches no other class
// unless the top scope contains that; the applier gives the rest their effect.
func (c *Compile) passMetaparameters() {
	queue := []*resource{c.top.resource}
	seen := map[*resource]bool{c.top.resource: true}
	for ; len(queue) > 0; queue = queue[1:] {
		container := queue[0]
		var passing []row[param]
		for _, p := range container.params.rows {
			if p.value.value != pcore.Undef && isMetaparameter(p.name) && !isRelationship(p.name) {
				passing = append(passing, p)
			}
		}
		for _, r := range container.contents {
			for _, p := range passing {
				if r.get(p.name) == pcore.Undef {
					r.params.set(p.name, p.value)
				}
			}
			if container == r.scope.resource {
				r.inheritTags()
			} else {
				r.takeTags(container.tags)
			}
			if len(r.contents) > 0 && !seen[r] {
				queue, seen[r] = append(queue, r), true
			}
		}
	}
}

// checkLeftovers refuses an override or a realize() whose resource never came.
func (c *Compile) checkLeftovers() error {
	var refs []string
	var at diag.Pos
	for _, row := range slices.Backward(c.pending.rows) {
		if len(row.value) > 0 {
			refs, at = append(refs, row.name), row.value[0].at
		}
	}
	if len(refs) > 0 {
		slices.Reverse(refs)
		return c.errorAt(at, "Could not find resource(s) %s for overriding", strings.Join(refs, ", "))
	}
	for _, w := range c.realizing {
		refs = append(refs, w.ref.String())
	}
	if len(refs) > 0 {
		c.trail = c.realizing[0].trail
		return c.errorAt(c.realizing[0].at, "Failed to realize virtual resources %s", strings.Join(refs, ", "))
	}
	return nil
}

// catalog gives the resources that are real, in their final form.
func (c *Compile) catalog() (*catalog.Catalog, error) {
	result := &catalog.Catalog{
		Name: c.in.Certname, Environment: c.in.Env.Name, Tags: c.tags.names(), Classes: c.classList,
		Resources: make([]*catalog.Resource, 0, len(c.resources)), Edges: make([]catalog.Edge, 0, len(c.resources)),
	}
	final := make([]catalog.Resource, len(c.resources))
	for i, r := range c.resources {
		if r.virtual || r.removed {
			continue
		}
		params, err := c.finalParams(r)
		if err != nil {
			return nil, diag.Locate(err, r.at)
		}
		final[i] = catalog.Resource{
			Ref: r.Ref, Kind: r.catalogKind(), Params: params, Tags: r.tags, Exported: r.exported, At: r.at, Exporter: r.exporter,
		}
		result.Resources = append(result.Resources, &final[i])
		for _, container := range r.containers {
			result.Edges = append(result.Edges, catalog.Edge{Source: &final[container.order], Target: &final[i]})
		}
	}
	return result, nil
}

func (r *resource) catalogKind() catalog.Kind {
	switch {
	case r.def == nil:
		return catalog.KindPrimitive
	case r.def.kind == defineKind:
		return catalog.KindDefined
	case r.at.Known():
		return catalog.KindClass
	}
	return catalog.KindUnknown // as Puppet has it for a node or an included class
}

// finalParams gives the attributes as a catalog has them: after what the title implies,
// with no undef, and without a namevar that only repeats the title.
func (c *Compile) finalParams(r *resource) ([]catalog.Param, error) {
	parts, err := r.kind.parseTitle(r.Title)
	if err != nil {
		return nil, err
	}
	params := make([]catalog.Param, 0, r.countSet()+max(0, len(parts)-1))
	namevar := r.kind.namevar()
	if r == c.mainStage || r.def == c.main || r.oddTitle != nil {
		// In Puppet these titles are no strings, so they differ from the namevar.
		params = append(params, catalog.Param{Name: namevar, Value: pcore.String(r.Title)})
	}
	impliesMore := len(parts) > 1 || len(parts) == 1 && (parts[0].Name != namevar || parts[0].Value != r.Title)
	for i := 0; impliesMore && i < len(r.kind.schema.Attributes); i++ {
		name := r.kind.schema.Attributes[i].Name
		if part, ok := parts.Get(name); ok && (name != namevar || part != r.Title) {
			params = append(params, catalog.Param{Name: name, Value: pcore.String(part), At: r.at})
		}
	}
	for _, row := range r.params.rows {
		if row.value.value == pcore.Undef || row.name == namevar && namevar != "name" && r.get("name") != pcore.Undef {
			continue
		}
		p := catalog.Param{Name: row.name, At: row.value.at}
		if p.Value, err = c.finalValue(p.Name, row.value.value); err != nil {
			return nil, err
		}
		if err := c.checkPortable(r, p); err != nil {
			return nil, err
		}
		if p.Name == "name" {
			p.Name = namevar
		}
		if _, implied := parts.Get(p.Name); implied || p.Name == namevar {
			params = slices.DeleteFunc(params, func(old catalog.Param) bool { return old.Name == p.Name })
		}
		if title, ok := p.Value.(pcore.String); !ok || p.Name != namevar || string(title) != r.Title {
			params = append(params, p)
		}
	}
	return params, nil
}

// checkPortable complains, as strict asks, of a Ruby object that a catalog can carry only as text.
func (c *Compile) checkPortable(r *resource, p catalog.Param) error {
	if is[pcore.String](p.Value) {
		return nil
	}
	var object pcore.RuntimeValue
	if !pcore.Holds(p.Value, func(v pcore.Value) (ok bool) { object, ok = v.(pcore.RuntimeValue); return ok }) {
		return nil
	}
	text := "[value redacted]"
	if !pcore.HasSensitive(p.Value) {
		text = pcore.ToString(object)
	}
	message := fmt.Sprintf("%s[%s]['%s'] contains a %s value. It will be converted to the String '%s'", r.Type, r.Title, p.Name, object.ClassName(), text)
	if err := c.strictly(r.at, evaluationError, message); err != nil {
		return err
	}
	return nil
}

// finalValue writes references as text, and flattens an array that holds one.
func (c *Compile) finalValue(attribute string, v pcore.Value) (pcore.Value, error) {
	switch v := v.(type) {
	case pcore.String, pcore.Integer, pcore.Boolean:
		return v, nil
	case pcore.Array:
		if allStrings(v) {
			return v, nil
		}
	}
	if err := pcore.CheckSize(v); err != nil {
		return nil, err
	}
	// This walk resolves any $facts within, which must not outlive the compile as a lazy hash.
	pcore.Holds(v, func(pcore.Value) bool { return false })
	if array, ok := v.(pcore.Array); ok {
		if isRelationship(attribute) {
			v = compact(pcore.Flatten(array))
		} else if flat := pcore.Flatten(array); slices.ContainsFunc(flat, isPassedReference) {
			v = flat
		}
	}
	if c.facts.failure != nil {
		return nil, c.facts.takeFailure()
	}
	return mapLeaves(v, func(leaf pcore.Value) (pcore.Value, error) {
		if ref, ok := reference(leaf); ok && (isPassedReference(leaf) || isRelationship(attribute)) {
			return pcore.String(ref.String()), nil
		}
		return nil, nil
	})
}

func allStrings(values []pcore.Value) bool {
	return !slices.ContainsFunc(values, func(v pcore.Value) bool { return !is[pcore.String](v) })
}

func isPassedReference(v pcore.Value) bool {
	resource, _ := v.(pcore.ResourceType)
	return resource.Passed
}

// Chain gives the includes and declarations that led to a resource, innermost first.
func (c *Compile) Chain(ref catalog.Ref) []diag.Note {
	if r := c.find(ref.Type, ref.Title); r != nil && !r.builtIn() {
		return r.origin.notes()
	}
	return nil
}

package applier

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/graph"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// generate adds the resources that others stand for, next to those others in manifest order.
func (t *Transaction) generate(ctx context.Context) (errs []error) {
	declared := t.nodes
	t.nodes = make([]*node, 0, len(declared))
	var native []*node
	var place func(n *node)
	place = func(n *node) {
		generator, ok := n.Impl.(resource.Generator)
		_, portable := n.Impl.(resource.Portable)
		mayReadHost := t.mayReadHost(n)
		if !ok || !portable && !mayReadHost {
			t.nodes = append(t.nodes, n)
			return
		}
		made, err := guard(func() ([]*catalog.Resource, error) { return generator.Generate(ctx, &t.host, view{t}) })
		if err != nil {
			n.failToGenerate("generate", err)
		}
		if len(made) > 0 && !portable {
			t.dependsOnHost = true
		}
		preceded, ok := n.Impl.(resource.Preceded)
		first := ok && preceded.GeneratesFirst()
		if !first {
			t.nodes = append(t.nodes, n)
		}
		for _, r := range made {
			child, fresh, err := t.adopt(n, r)
			if err != nil {
				n.failToGenerate("generate", err)
				continue
			}
			switch {
			case child == n || n.names(child) || child.names(n):
			case first:
				t.births = append(t.births, birth{child, n})
			default:
				t.births = append(t.births, birth{n, child})
			}
			if fresh {
				child.offspring = true
				place(child)
				if !child.foreign {
					native = append(native, child)
				}
			}
		}
		if first {
			t.nodes = append(t.nodes, n)
		}
	}
	for _, n := range declared {
		place(n)
	}
	if t.ruby != nil && len(native) > 0 {
		errs = t.ruby.Show(ctx, declsOf(native))
	}
	return errs
}

// adopt finds or makes the node of a generated resource.
func (t *Transaction) adopt(parent *node, r *catalog.Resource) (n *node, fresh bool, err error) {
	if n := t.find(r.Type, r.Title); n != nil {
		return n, false, nil
	}
	r.At, r.Tags = parent.At, parent.Tags
	if tag := strings.ToLower(r.Type); !slices.Contains(r.Tags, tag) {
		r.Tags = append(slices.Clip(r.Tags), tag)
	}
	n = &node{parent: parent.parent, origin: cmp.Or(parent.origin, parent)}
	t.add(n, r)
	n.foreign = parent.foreign && t.ruby.Adopt(&n.Decl)
	if err = n.build(); err == nil {
		err = t.alias(n)
	}
	if err != nil {
		list := t.byType[r.Type]
		list.decls = list.decls[:len(list.decls)-1]
		delete(t.index, r.Ref)
	}
	return n, true, err
}

// names reports whether one of n's relationships names other.
func (n *node) names(other *node) bool {
	for i := range n.Params {
		if _, ok := graph.Metaparameter(n.Params[i].Name); ok && slices.Contains(references(n.Params[i].Value), other.Ref.String()) {
			return true
		}
	}
	return false
}

func (n *node) failToGenerate(method string, err error) {
	message := fmt.Sprintf("Failed to generate additional resources using '%s': %v", method, err)
	n.Log(diag.Err, "", message)
	n.t.report.FailedToGenerate = true
	r := n.entry()
	r.Events = append(r.Events, Event{Status: StatusFailure, Message: n.t.hide(message)})
}

// expand adds what a resource contains, and makes its dependents wait for that too.
func (t *Transaction) expand(ctx context.Context, n *node, expander resource.Expander) {
	made, err := guard(func() ([]*catalog.Resource, error) { return expander.Expand(ctx, &t.host, view{t}) })
	if err == nil && len(made) == 0 {
		return
	}
	if _, ok := errors.AsType[*deferredError](err); ok {
		n.unresolved = err
		return
	}
	children := make(map[*node]bool, len(made))
	order := make([]*node, 0, len(made))
	for i := 0; i < len(made) && err == nil; i++ {
		var child *node
		if child, _, err = t.adopt(n, made[i]); err == nil && child != n && !child.done && !children[child] {
			children[child] = true
			order = append(order, child)
		}
	}
	if err != nil {
		n.failToGenerate("eval_generate", err)
	}
	if len(order) > 0 {
		t.nest(n, order)
	}
}

// deferredError is a Deferred that failed, or gave a value that is not valid.
type deferredError struct{ error }

// resolve calls the Deferred values of n, once, and validates it again.
func (t *Transaction) resolve(ctx context.Context, n *node) error {
	if !n.pending || n.unresolved != nil {
		return n.unresolved
	}
	resolved := *n.Resource
	resolved.Params = make([]catalog.Param, 0, len(n.Params))
	for _, p := range n.Params {
		if pcore.HasDeferred(p.Value) {
			var err error
			if p.Value, err = t.call(ctx, p.Value); err != nil {
				n.unresolved = &deferredError{fmt.Errorf("the Deferred %s of %s failed: %w", p.Name, n, err)}
				return n.unresolved
			}
			t.secrets.add(p.Value)
		}
		if p.Value != pcore.Undef {
			resolved.Params = append(resolved.Params, p)
		}
	}
	n.Resource = &resolved
	err := n.build()
	if err == nil && n.foreign {
		err = t.ruby.Update(ctx, &n.Decl)
	}
	if err != nil {
		n.unresolved = &deferredError{err}
	}
	return n.unresolved
}

// call replaces each outermost Deferred in v.
func (t *Transaction) call(ctx context.Context, v pcore.Value) (result pcore.Value, err error) {
	switch v := v.(type) {
	case *pcore.Deferred:
		if t.options.Resolver == nil {
			return nil, errors.New("this run cannot call functions")
		}
		result, err = t.options.Resolver.Resolve(ctx, v)
		if _, wrapped := result.(pcore.Sensitive); err == nil && !wrapped && result != pcore.Undef && pcore.HasSensitive(v) {
			result = pcore.NewSensitive(result)
		}
		return result, err
	case pcore.Sensitive:
		result, err = t.call(ctx, v.Unwrap())
		return pcore.NewSensitive(result), err
	case pcore.Array:
		list := make(pcore.Array, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			list[i], err = t.call(ctx, v[i])
		}
		return list, err
	case *pcore.Hash:
		hash := pcore.NewHash(v.Len())
		for key, item := range v.All() {
			pair, err := t.call(ctx, pcore.Array{key, item})
			if err != nil {
				return nil, err
			}
			hash.Set(pair.(pcore.Array)[0], pair.(pcore.Array)[1])
		}
		return hash, nil
	}
	return v, nil
}

func (v view) Resolve(ctx context.Context, d *resource.Decl) error {
	return v.t.resolve(ctx, d.Owner.(*node))
}

func (v view) Amend(d *resource.Decl, p catalog.Param) error {
	n := d.Owner.(*node)
	known := n.foreign || d.Schema != nil && d.Schema.Attribute(p.Name) != nil || slices.Contains(catalog.Metaparameters, p.Name)
	if !known {
		return fmt.Errorf("%s has no parameter named '%s'", d.Ref, p.Name)
	}
	amended := *d.Resource
	amended.Params = append(slices.DeleteFunc(slices.Clone(d.Params), func(old catalog.Param) bool { return old.Name == p.Name }), p)
	d.Resource = &amended
	v.t.feeds(n)
	if err := n.build(); err != nil || !n.foreign {
		return err
	}
	return v.t.ruby.Update(context.Background(), d, p.Name)
}

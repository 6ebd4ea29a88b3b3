package applier

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// List reads every instance of a type from this host, sorted by title. It changes nothing.
func List(ctx context.Context, typ string, options Options) ([]*catalog.Resource, error) {
	t, err := Prepare(&catalog.Catalog{}, options)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	typ = catalog.Capitalize(typ)
	found, err := t.instances(ctx, typ)
	if err != nil {
		return nil, err
	}
	resources := make([]*catalog.Resource, len(found))
	for i, instance := range found {
		resources[i] = declaration(catalog.Ref{Type: typ, Title: instance.Title}, instance.State)
	}
	slices.SortStableFunc(resources, func(a, b *catalog.Resource) int { return strings.Compare(a.Title, b.Title) })
	return resources, nil
}

// Read gives the live state of one resource. Its attributes only steer the reading. It changes nothing.
func Read(ctx context.Context, r *catalog.Resource, options Options) (*catalog.Resource, error) {
	t := newTransaction(&catalog.Catalog{Resources: []*catalog.Resource{r}}, options)
	defer t.Close()
	if errs := t.declare(ctx); len(errs) > 0 {
		return nil, errs[0]
	}
	state, err := t.nodes[0].read(ctx)
	if err != nil {
		return nil, err
	}
	return declaration(r.Ref, state), nil
}

func (t *Transaction) instances(ctx context.Context, typ string) ([]resource.Instance, error) {
	switch kind := t.list(typ).kind; {
	case kind == nil:
		return t.rubyTypes().List(ctx, typ)
	case kind.List == nil:
		return nil, fmt.Errorf("Listing all %s instances is not supported; name one", kind.schema.Name)
	default:
		return kind.List(ctx, &t.host)
	}
}

// read gives a resource's live state, or nil if its type has none.
func (n *node) read(ctx context.Context) (*pcore.Hash, error) {
	h := &n.t.host
	if reader, ok := n.Impl.(resource.Reader); ok {
		return guard(func() (*pcore.Hash, error) { return reader.Read(ctx, h) })
	}
	if n.kind == nil || n.kind.List == nil {
		return nil, nil
	}
	found, err := n.kind.List(ctx, h)
	if err != nil {
		return nil, err
	}
	for _, instance := range found {
		if instance.Title == n.Title {
			return instance.State, nil
		}
	}
	return pcore.HashOf(pcore.String("ensure"), pcore.String("absent")), nil
}

// declaration orders attributes as "puppet resource" does: ensure, then by name.
func declaration(ref catalog.Ref, state *pcore.Hash) *catalog.Resource {
	r := resource.Declare(ref.Type, ref.Title)
	for key, value := range state.All() {
		r.Params = append(r.Params, catalog.Param{Name: pcore.ToString(key), Value: value})
	}
	order := func(p catalog.Param) string {
		if p.Name == "ensure" {
			return ""
		}
		return p.Name
	}
	slices.SortFunc(r.Params, func(a, b catalog.Param) int { return strings.Compare(order(a), order(b)) })
	return r
}

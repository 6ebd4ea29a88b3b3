package applier

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
)

// composite is a resource that puts a file together from other resources.
type composite interface {
	resource.Expander
	Parts(resource.Catalog) []*resource.Decl
}

// Assemble gives each concat file of an Offline transaction its content, which Resources then shows, and
// returns the resources that went into those files. It passes over a file with a part that only the host can know.
func (t *Transaction) Assemble(ctx context.Context) (map[catalog.Ref]bool, error) {
	used := map[catalog.Ref]bool{}
	var errs []error
	for _, n := range t.nodes {
		whole, ok := n.Impl.(composite)
		if !ok || !t.options.Offline || n.pending {
			continue
		}
		parts := whole.Parts(view{t})
		if slices.ContainsFunc(parts, needsHost) {
			continue
		}
		if _, err := guard(func() ([]*catalog.Resource, error) { return whole.Expand(ctx, &t.host, view{t}) }); err != nil {
			errs = append(errs, diag.Errorf(n.At, "%s: %s", n, t.hide(err.Error())))
			continue
		}
		used[n.Ref] = true
		for _, part := range parts {
			used[part.Ref] = true
		}
	}
	return used, errors.Join(errs...)
}

func needsHost(d *resource.Decl) bool {
	return d.Pending("") || slices.ContainsFunc(d.Strings("source"), func(source string) bool { return !strings.HasPrefix(source, "puppet:") })
}

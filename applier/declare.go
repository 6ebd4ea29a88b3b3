package applier

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/applier/internal/registry"
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// typeList is what the transaction knows of one resource type.
type typeList struct {
	kind  *kind // nil unless native
	decls []*resource.Decl
}

func (t *Transaction) list(typ string) *typeList {
	list := t.byType[typ]
	if list == nil {
		list = &typeList{}
		name := strings.ToLower(typ)
		if native, ok := registry.Lookup(name); ok {
			schema := catalog.Native(name)
			list.kind = &kind{native, schema, schema.Namevars()}
		}
		t.byType[typ] = list
	}
	return list
}

// declare makes and validates a node for each resource.
func (t *Transaction) declare(ctx context.Context) (errs []error) {
	resources := t.catalog.Resources
	nodes := make([]node, len(resources))
	t.nodes = make([]*node, len(resources))
	t.index = make(map[catalog.Ref]*node, len(resources))
	t.byType, t.routed = map[string]*typeList{}, map[string]bool{}
	for i, r := range resources {
		n := &nodes[i]
		t.nodes[i] = n
		if first := t.index[r.Ref]; first != nil {
			return []error{diag.Errorf(r.At, "Duplicate declaration: %s is already declared at %s; cannot redeclare", r.Ref, first.At)}
		}
		t.add(n, r)
		if n.kind != nil && n.lacksAttribute() {
			for _, typ := range family(r.Type) {
				t.routed[typ] = true
			}
		}
	}
	for _, e := range t.catalog.Edges {
		// A contained class keeps the path of its stage.
		container, n := t.index[e.Source.Ref], t.index[e.Target.Ref]
		if container != nil && n != nil && (n.parent == nil || container.Type == "Stage") {
			n.parent = container
		}
	}
	for _, n := range t.nodes {
		n.foreign = n.role == primitive && t.needsRuby(n)
		if err := n.build(); err != nil {
			errs = append(errs, err)
		} else if err := t.alias(n); err != nil {
			errs = append(errs, err)
		}
	}
	if len(errs) > 0 {
		return errs
	}
	return t.declareRuby(ctx)
}

func (t *Transaction) add(n *node, r *catalog.Resource) {
	list := t.list(r.Type)
	n.Resource, n.Owner, n.t = r, n, t
	n.noop, n.level = t.options.Noop, uint8(diag.Notice)
	t.index[r.Ref] = n
	list.decls = append(list.decls, &n.Decl)
	switch {
	case r.Type == "Stage", r.Type == "Class", r.Type == "Node", r.Kind == catalog.KindDefined:
		n.role = opening
		n.end = &node{Decl: resource.Decl{Resource: r}, t: t, role: closing, noop: n.noop}
	case list.kind != nil:
		n.kind, n.Schema = list.kind, list.kind.schema
	}
}

// family lists the types that must be applied by the same side as typ.
func family(typ string) []string {
	if strings.HasPrefix(typ, "Concat_") {
		return []string{"Concat_file", "Concat_fragment"}
	}
	return []string{typ}
}

func (n *node) lacksAttribute() bool {
	for i := range n.Params {
		name := n.Params[i].Name
		if n.Schema.Attribute(name) == nil && name != "name" && !slices.Contains(catalog.Metaparameters, name) {
			return true
		}
	}
	return false
}

func (t *Transaction) needsRuby(n *node) bool {
	if n.kind == nil || t.routed[n.Type] {
		return true
	}
	if n.Type == "Resources" {
		purged := catalog.Capitalize(n.Name())
		return t.routed[purged] || t.list(purged).kind == nil && (len(t.list(purged).decls) > 0 || t.inModule("type", strings.ToLower(purged)))
	}
	if !n.Has("provider") || n.Pending("provider") {
		return false
	}
	provider := n.Decl.String("provider")
	if slices.Contains(n.kind.Providers, provider) {
		return false
	}
	if !t.providerExists(n.Schema, provider) {
		n.Failf("provider", "Invalid %s provider '%s'", n.Schema.Name, provider)
	}
	return true
}

// providerExists reports whether Puppet or a module could supply a provider.
func (t *Transaction) providerExists(schema *catalog.Schema, provider string) bool {
	return schema.Module != "" || slices.Contains(schema.PuppetProviders(), provider) || t.inModule("provider/"+schema.Name, provider)
}

// inModule reports whether any module has a Ruby plugin of this name.
func (t *Transaction) inModule(folder, name string) bool {
	return slices.ContainsFunc(t.options.Modules, func(m Module) bool {
		_, err := os.Stat(filepath.Join(m.Dir, "lib/puppet", folder, name+".rb"))
		return err == nil
	})
}

// build reads a node's declaration. It runs again whenever that changes.
func (n *node) build() error {
	n.pending = n.Pending("")
	for i := range n.Params {
		switch name := n.Params[i].Name; name {
		case "noop":
			if noop := n.Bool(name, n.t.options.Noop); n.role == primitive {
				n.noop = noop
			}
		case "loglevel":
			word := n.StringOr(name, "notice")
			level, ok := diag.ParseLevel(strings.Replace(word, "verbose", "info", 1))
			n.level = uint8(level)
			if !ok {
				n.Failf(name, "Invalid value %q. Valid values are debug, info, notice, warning, err, alert, emerg, crit, verbose.", word)
			}
		case "audit":
			n.audited()
		}
	}
	if n.kind != nil && !n.foreign {
		n.Impl = n.kind.New(&n.Decl)
		if provider := n.Decl.String("provider"); provider != "" && !slices.Contains(n.kind.Providers, provider) {
			n.Failf("provider", "the %s provider is not built in, so it cannot be Deferred", provider)
		}
	}
	return n.Err()
}

// alias indexes a node under its other names.
func (t *Transaction) alias(n *node) error {
	names := n.Strings("alias")
	if n.kind != nil && !n.Schema.Shared && !n.foreign {
		if key := n.key(); key != n.Title {
			names = append(names, key)
		}
		if n.kind.Title != nil {
			names = append(names, n.kind.Title(&n.Decl))
		}
	}
	for _, name := range names {
		ref := catalog.Ref{Type: n.Type, Title: name}
		if other := t.index[ref]; other != nil && other != n {
			key := fmt.Sprintf("%q", strings.Split(strings.TrimRight(name, "\x00"), "\x00"))
			err := diag.Errorf(n.At, "Cannot alias %s to %s; resource %s already declared", n.Ref, key, other.Ref)
			err.Notes = []diag.Note{{At: other.At, Text: "first declared here"}}
			return err
		}
		t.index[ref] = n
	}
	return nil
}

// key joins the namevars of a resource.
func (n *node) key() string {
	if identified, ok := n.Impl.(resource.Identified); ok {
		return identified.Identity()
	}
	if len(n.kind.namevars) < 2 {
		return n.Name()
	}
	return n.kind.key(n.Title, &n.Decl)
}

func (k *kind) key(title string, d *resource.Decl) string {
	implied := catalog.TitleParts{{Name: k.namevars[0], Value: title}}
	if k.schema.Key != nil {
		implied = k.schema.Key(title)
	}
	parts := make([]string, len(k.namevars))
	for i, name := range k.namevars {
		parts[i], _ = implied.Get(name)
		if d != nil {
			parts[i] = d.StringOr(name, parts[i])
		}
	}
	return strings.TrimRight(strings.Join(parts, "\x00"), "\x00")
}

// find looks a resource up by title, alias or namevar.
func (t *Transaction) find(typ, name string) *node {
	if n := t.index[catalog.Ref{Type: typ, Title: name}]; n != nil {
		return n
	}
	key, list := name, t.byType[typ]
	switch {
	case list == nil:
	case typ == "Class" && strings.EqualFold(name, "main"):
		key = "main"
	case typ == "File" && !strings.HasSuffix(name, "/"): // the common miss, kept cheap
	case list.kind != nil && list.kind.schema.Key != nil:
		key = list.kind.key(name, nil)
	}
	if key == name {
		return nil
	}
	return t.index[catalog.Ref{Type: typ, Title: key}]
}

// findLoosely is for a reference that the compiler accepted, but that names
// a resource by a namevar that only Ruby knows, or by one namevar of several.
func (t *Transaction) findLoosely(ref catalog.Ref) *node {
	if n := t.find(ref.Type, ref.Title); n != nil {
		return n
	}
	for _, d := range t.list(ref.Type).decls {
		n := d.Owner.(*node)
		named := func(p catalog.Param) bool {
			text, ok := p.Value.(pcore.String)
			return ok && string(text) == ref.Title && (p.Name == "name" || n.foreign || n.kind != nil && slices.Contains(n.kind.namevars, p.Name))
		}
		if slices.ContainsFunc(d.Params, named) {
			return n
		}
	}
	return nil
}

// view shows the transaction to resource types.
type view struct{ t *Transaction }

func (v view) Find(typ, name string) *resource.Decl {
	if n := v.t.find(typ, name); n != nil {
		return &n.Decl
	}
	return nil
}

func (v view) OfType(typ string) []*resource.Decl {
	if list := v.t.byType[typ]; list != nil {
		return list.decls
	}
	return nil
}

package eval

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/input"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// importExports declares the other hosts' exports that a collector matches, and that no collector has yet.
func (c *Compile) importExports(k *collector) ([]*resource, error) {
	exports, err := c.ask(catalog.Query{Type: k.kind.name, Where: k.where}, k.at)
	if err != nil {
		return nil, err
	}
	if len(exports) > len(c.known) { // one large table is cheaper than many doublings
		known := make(map[catalog.Ref]*resource, len(c.known)+2*len(exports))
		maps.Copy(known, c.known)
		c.known = known
	}
	var imported []*resource
	for _, e := range exports {
		ref := catalog.Ref{Type: k.kind.name, Title: e.Title}
		if old := cmp.Or(c.known[ref], c.findByNamevars(k.kind, e.Title)); old != nil {
			if old.exporter == e.Host && old.Title == e.Title {
				continue
			}
			return nil, duplicateExport(old, e)
		}
		s := k.scope
		r := &resource{
			Ref: ref, kind: k.kind, def: k.kind.def,
			params: newTable[param](e.Params.Len()), at: diag.At(e.File, e.Line), scope: s, source: s.source, exporter: e.Host,
		}
		for _, p := range e.Params.Entries() {
			r.params.set(pcore.ToString(p.Key), param{value: p.Value, at: r.at, source: s.source})
		}
		if err := c.declare(r); err != nil {
			return nil, prefixed(fmt.Sprintf("%s from %s: ", e.Ref, e.Host), err)
		}
		r.origin.at = k.at
		imported = append(imported, r)
	}
	return imported, nil
}

func duplicateExport(old *resource, e catalog.Export) error {
	other := "is declared on this host" + declaredAt(old.at)
	if old.exporter != "" {
		other = "is exported by " + old.exporter
	}
	return &diag.Error{
		Message: fmt.Sprintf("A duplicate resource was found while collecting exported resources, with the type and title %s: "+
			"%s exports it, and it %s", e.Ref, e.Host, other),
		Notes: []diag.Note{{At: diag.At(e.File, e.Line), Text: "exported here by " + e.Host}},
		Hint:  "Put the exporting host's name in the title.",
	}
}

// ask puts a query to the mesh, once however many collectors make it.
func (c *Compile) ask(query catalog.Query, at diag.Pos) ([]catalog.Export, error) {
	key := query.Type + conditionText(query.Where)
	exports, asked := c.answers[key]
	if asked {
		return exports, nil
	}
	c.queries = append(c.queries, query)
	if c.in.Collect == nil {
		c.warn(at, CodeNoMesh, "There is no mesh, so this collects only what this host exports", "")
	} else {
		found, err := c.in.Collect(query)
		if err != nil {
			return nil, err
		}
		if c.record != nil {
			c.record.add(input.Input{Kind: input.Exports, Name: query.Type, Digest: exportsDigest(found), Question: query})
		}
		byHost := func(a, b catalog.Export) int { return cmp.Compare(a.Host, b.Host) }
		exports = found
		if !slices.IsSortedFunc(found, byHost) {
			exports = slices.SortedStableFunc(slices.Values(found), byHost)
		}
	}
	c.answers[key] = exports
	return exports, nil
}

func conditionText(where *catalog.Condition) string {
	switch {
	case where == nil:
		return ""
	case where.Left != nil:
		return "(" + conditionText(where.Left) + string(where.Op) + conditionText(where.Right) + ")"
	}
	return fmt.Sprintf("(%q%s%s)", where.Attribute, where.Op, pcore.Inspect(where.Value))
}

// Exports gives this host's exports as plain data, with no secret in them.
func (c *Compile) Exports() ([]catalog.Export, error) {
	var exports []catalog.Export
	defer func() { c.trail = nil }()
	for _, r := range c.resources {
		if !r.exported || r.removed {
			continue
		}
		c.trail = r.origin.outer
		params, err := c.exportedParams(r)
		if err != nil {
			return nil, diag.Locate(err, r.at)
		}
		if name := c.secretIn(r, params); name != "" {
			c.warn(r.at, CodeExport, fmt.Sprintf("%s is not exported: its %s holds a secret from Hiera, which every host could read",
				c.secrets.Hide(r.String()), name), "Let the collecting host look the secret up, and set it in the collector's override.")
			continue
		}
		file := r.at.File()
		if inside, err := filepath.Rel(c.in.Env.Dir, file); err == nil && filepath.IsLocal(inside) {
			file = inside
		}
		exports = append(exports, catalog.Export{
			Ref: r.Ref, Host: c.in.Certname, Environment: c.in.Env.Name, Tags: r.tags, Params: params, File: file, Line: int(r.at.Line),
		})
	}
	return exports, nil
}

func (c *Compile) exportedParams(r *resource) (*pcore.Hash, error) {
	final, err := c.finalParams(r)
	if err != nil {
		return nil, err
	}
	params := pcore.NewHash(len(final))
	for _, p := range final {
		altered := func(how string) {
			c.warn(p.At, CodeExport, fmt.Sprintf("The parameter '%s' of the exported %s %s", p.Name, r.Ref, how),
				"Set it in the collector's override instead, on the host that needs it.")
		}
		switch {
		case is[pcore.Sensitive](p.Value):
			altered("is Sensitive, so it is left out")
			continue
		case pcore.HasSensitive(p.Value):
			altered("holds a Sensitive value, which is redacted")
		case pcore.HasDeferred(p.Value):
			altered("holds a Deferred, which other hosts get as text and never call")
		}
		plain, err := mapLeaves(p.Value, func(leaf pcore.Value) (pcore.Value, error) {
			if leaf == pcore.Undef || is[pcore.Float](leaf) {
				return nil, nil
			}
			return pcore.String(pcore.ToString(leaf)), nil
		})
		if err != nil {
			return nil, err
		}
		params.Set(pcore.String(p.Name), plain)
	}
	// PuppetDB stores a namevar that differs from the title as an alias.
	if name, _ := params.Field(r.kind.namevar()); is[pcore.String](name) && len(r.kind.keys) == 1 && (r.def != nil || !r.kind.schema.Shared) {
		aliases, _ := params.Field("alias")
		params.Set(pcore.String("alias"), append(without(compact(pcore.Flatten(aliases)), pcore.Array{name}), name))
	}
	return params, nil
}

// secretIn names the part of an export that holds a plain string from a secret backend, or gives "".
func (c *Compile) secretIn(r *resource, params *pcore.Hash) string {
	if c.secrets.In(r.Title) || c.secrets.In(strings.Join(r.tags, " ")) {
		return "title or tag"
	}
	for _, p := range params.Entries() {
		if pcore.Holds(p.Value, func(v pcore.Value) bool { return is[pcore.String](v) && c.secrets.In(pcore.ToString(v)) }) {
			return fmt.Sprintf("parameter '%s'", p.Key)
		}
	}
	return ""
}

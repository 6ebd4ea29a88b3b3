package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

// format is the version of Puppet's catalog JSON that is written and read.
const format = 2

// fields is a JSON object.
type fields struct{ *pcore.Hash }

func (f fields) put(key string, v pcore.Value) { f.Set(pcore.String(key), v) }

func (f fields) text(key string) string {
	v, _ := f.Field(key)
	return pcore.ToString(v)
}

func (f fields) list(key string) pcore.Array {
	v, _ := f.Field(key)
	array, _ := v.(pcore.Array)
	return array
}

func (f fields) texts(key string) []string {
	var texts []string
	for _, v := range f.list(key) {
		texts = append(texts, pcore.ToString(v))
	}
	return texts
}

// object gives v's fields, of which there are none if it is no object.
func object(v pcore.Value) fields {
	hash, _ := v.(*pcore.Hash)
	return fields{hash}
}

// JSON writes the catalog as Puppet does. Unless reveal is set, each Sensitive value is redacted.
func (c *Catalog) JSON(reveal bool) []byte {
	resources := make(pcore.Array, len(c.Resources))
	for i, r := range c.Resources {
		resources[i] = r.data(reveal)
	}
	edges := make(pcore.Array, len(c.Edges))
	for i, e := range c.Edges {
		edges[i] = pcore.HashOf(
			pcore.String("source"), pcore.String(e.Source.String()), pcore.String("target"), pcore.String(e.Target.String()))
	}
	var version pcore.Value = pcore.String(c.Version)
	if seconds, err := strconv.ParseInt(c.Version, 10, 64); err == nil && strconv.FormatInt(seconds, 10) == c.Version {
		version = pcore.Integer(seconds)
	}
	f := fields{pcore.NewHash(9)}
	f.put("tags", pcore.Strings(c.Tags))
	f.put("name", pcore.String(c.Name))
	f.put("version", version)
	f.put("code_id", pcore.Undef)
	f.put("catalog_format", pcore.Integer(format))
	f.put("environment", pcore.String(c.Environment))
	f.put("resources", resources)
	f.put("edges", edges)
	f.put("classes", pcore.Strings(c.Classes))
	return append(pcore.PrettyJSON(f.Hash), '\n')
}

func (r *Resource) data(reveal bool) *pcore.Hash {
	f := fields{pcore.NewHash(8)}
	f.put("type", pcore.String(r.Type))
	f.put("title", pcore.String(r.Title))
	f.put("tags", pcore.Strings(r.Tags))
	if file := r.At.File(); file != "" {
		f.put("file", pcore.String(file))
	}
	if r.At.Line > 0 {
		f.put("line", pcore.Integer(r.At.Line))
	}
	f.put("exported", pcore.Boolean(r.Exported))
	f.put("kind", pcore.String(r.Kind))
	params := fields{pcore.NewHash(len(r.Params))}
	var sensitive []string
	for _, p := range r.Params {
		v := p.Value
		if secret, ok := v.(pcore.Sensitive); ok {
			sensitive = append(sensitive, p.Name)
			if reveal {
				v = secret.Unwrap()
			}
		}
		if !reveal {
			v = pcore.Redact(v)
		}
		// A secret is listed as one even where Puppet has no need to write its value.
		if title, ok := v.(pcore.String); v != pcore.Undef && (!ok || v == p.Value || string(title) != r.Title || p.Name != r.namevar()) {
			params.put(p.Name, pcore.ToData(v))
		}
	}
	if params.Len() > 0 {
		f.put("parameters", params.Hash)
	}
	if len(sensitive) > 0 {
		f.put("sensitive_parameters", pcore.Strings(sensitive))
	}
	return f.Hash
}

func (r *Resource) namevar() string {
	if schema := Native(strings.ToLower(r.Type)); schema != nil && len(schema.Namevars()) == 1 {
		return schema.Namevars()[0]
	}
	return "name"
}

// ParseJSON reads a catalog that Puppet or JSON wrote. Types, which may be nil, knows its Object types.
func ParseJSON(data []byte, types pcore.Resolver) (*Catalog, error) {
	v, err := pcore.ParseJSON(data)
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	f := object(v)
	if f.list("resources") == nil {
		return nil, errors.New("read the catalog: it has no list of resources")
	}
	if v, _ := f.Field("catalog_format"); v != pcore.Undef && v != pcore.Integer(1) && v != pcore.Integer(format) {
		return nil, fmt.Errorf("read the catalog: its format is %s, and the newest known is %d", pcore.ToString(v), format)
	}
	c := &Catalog{
		Name: f.text("name"), Environment: f.text("environment"), Version: f.text("version"),
		Tags: f.texts("tags"), Classes: f.texts("classes"),
	}
	byRef := map[string]*Resource{}
	for i, v := range f.list("resources") {
		r, err := parseResource(object(v), types)
		if err == nil && byRef[r.String()] != nil {
			err = fmt.Errorf("%s is there twice", r.Ref)
		}
		if err != nil {
			return nil, fmt.Errorf("read resource %d of the catalog: %w", i+1, err)
		}
		c.Resources, byRef[r.String()] = append(c.Resources, r), r
	}
	for _, v := range f.list("edges") {
		source, target := object(v).text("source"), object(v).text("target")
		if byRef[source] == nil || byRef[target] == nil {
			return nil, fmt.Errorf("read the catalog: it lacks an end of the edge from %q to %q", source, target)
		}
		c.Edges = append(c.Edges, Edge{byRef[source], byRef[target]})
	}
	return c, nil
}

func parseResource(f fields, types pcore.Resolver) (*Resource, error) {
	r := &Resource{
		Ref: Ref{f.text("type"), f.text("title")}, Kind: Kind(f.text("kind")), Tags: f.texts("tags"), Exported: f.text("exported") == "true",
	}
	if r.Type == "" || r.Title == "" {
		return nil, errors.New("it has no type or no title")
	}
	if line, _ := strconv.Atoi(f.text("line")); line > 0 || f.text("file") != "" {
		r.At = diag.At(f.text("file"), line)
	}
	sensitive := f.texts("sensitive_parameters")
	params, _ := f.Field("parameters")
	for _, e := range object(params).Entries() {
		p := Param{Name: pcore.ToString(e.Key), At: r.At}
		var err error
		if p.Value, err = pcore.FromData(e.Value, types); err != nil {
			return nil, fmt.Errorf("%s/%s: %w", r.Ref, p.Name, err)
		}
		if slices.Contains(sensitive, p.Name) {
			p.Value = pcore.NewSensitive(p.Value)
		}
		if p.Value != pcore.Undef {
			r.Params = append(r.Params, p)
		}
	}
	return r, nil
}

package rubypuppet

import (
	"context"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/ruby"
)

// SchemaReader tells a compile the attributes of resource types, by running their files on the classes that
// apply them. It loads no provider. It passes over what only the applying host need have, such as a gem.
type SchemaReader struct {
	in       *ruby.Interp
	unloaded error
}

// NewSchemaReader makes a SchemaReader that finds types on a load path.
func NewSchemaReader(c Context, loadPath []string) *SchemaReader {
	in := New(c)
	in.LoadPath = loadPath
	r := &SchemaReader{in: in}
	// A helper is nearly always for blocks that do not run now. If a type's body does need
	// one that failed, the missing constant stops it.
	for _, name := range [...]string{"require", "require_relative"} {
		in.Def(ruby.ObjectClass, name, 1, 1, func(c *ruby.Call) ruby.Value {
			if err := c.Protect(func() { c.Forward(ruby.Kernel, name, 0) }); err != nil {
				r.unloaded = err
			}
			return ruby.True
		})
	}
	in.Def(in.Singleton(ownModule), "attempt", 0, 0, func(c *ruby.Call) ruby.Value {
		return ruby.Bool(c.Protect(func() { c.Yield() }) == nil)
	})
	in.Def(in.Singleton(ownModule), "calls?", 2, 2, func(c *ruby.Call) ruby.Value {
		return ruby.Bool(c.Args[0].(*ruby.Proc).Calls(c.ToName(c.Args[1])))
	})
	return r
}

// Unloaded gives the failure of the last file that the latest Read required in vain, if any.
func (r *SchemaReader) Unloaded() error { return r.unloaded }

// Read loads a type. It gives nil if the type's file does not define it.
func (r *SchemaReader) Read(ctx context.Context, name string) (schema *catalog.Schema, err error) {
	in := r.in
	in.Context, r.unloaded = ctx, nil
	err = in.Protect(func() {
		runEmbedded(in, "type/schema")
		if typ := in.Send(ownModule, "declared_type", ruby.Str(name)); typ != nil {
			schema = r.describe(name, typ)
		}
	})
	return schema, err
}

func (r *SchemaReader) describe(name string, typ ruby.Value) *catalog.Schema {
	in := r.in
	schema := &catalog.Schema{Name: name, Doc: in.ToS(in.Send(typ, "doc")), Shared: !ruby.Truthy(in.Send(typ, "isomorphic?"))}
	for _, item := range in.ToAry(in.Send(ownModule, "attributes_of", typ)).Items {
		fields := in.ToAry(item).Items
		schema.Attributes = append(schema.Attributes, catalog.Attribute{
			Name: in.ToS(fields[0]), Property: ruby.Truthy(fields[1]), Namevar: ruby.Truthy(fields[2]),
		})
	}
	if patterns := in.Send(ownModule, "own_title_patterns", typ); patterns != nil {
		schema.Key = func(title string) catalog.TitleParts { return r.parseTitle(patterns, title) }
	}
	return schema
}

// parseTitle gives nil if no pattern matches, or if a pattern's own code rejects the title.
func (r *SchemaReader) parseTitle(patterns ruby.Value, title string) (parts catalog.TitleParts) {
	in := r.in
	err := in.Protect(func() {
		found, ok := in.Send(ownModule, "parse_title", patterns, ruby.Str(title)).(*ruby.Hash)
		if !ok {
			return
		}
		parts = catalog.TitleParts{}
		for name, value := range found.All() {
			if value != nil {
				parts = append(parts, catalog.TitlePart{Name: in.ToS(name), Value: in.ToS(value)})
			}
		}
	})
	if err != nil {
		return nil
	}
	return parts
}

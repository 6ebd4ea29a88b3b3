package eval

import (
	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/compiler/internal/plugin"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/ruby"
)

// What a test suite asks of a compile.

// mainUnits gives the main manifest, or the code that takes its place.
func (c *Compile) mainUnits() ([]*loader.Unit, error) {
	if c.in.Code != nil {
		return c.in.Env.ParseCode(*c.in.Code)
	}
	return c.in.Env.Main()
}

// Namevar names the attribute that a resource of a type takes from its title.
func (c *Compile) Namevar(typ string) string { return c.top.Namevar(typ) }

// RubyScope ties the shared interpreter to this compile, and gives the top scope.
func (c *Compile) RubyScope() ruby.Value {
	runtime := c.ruby()
	runtime.Attach()
	return runtime.TopScope()
}

// FindFunction loads a function, and gives its Ruby object if it has one.
func (c *Compile) FindFunction(name string) (object ruby.Value, found bool, err error) {
	f, err := c.function(name)
	return plugin.ObjectOf(f), f != nil, err
}

// CatalogNow gives the catalog as it stands.
func (c *Compile) CatalogNow() (*catalog.Catalog, error) { return c.catalog() }

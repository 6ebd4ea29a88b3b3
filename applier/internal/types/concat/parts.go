package concat

import "example.com/pullet/applier/internal/resource"

// Parts lists the fragments that go into the file, or may once their target is resolved.
func (f *file) Parts(c resource.Catalog) []*resource.Decl {
	var parts []*resource.Decl
	for _, d := range c.OfType("Concat_fragment") {
		if part := d.Impl.(*fragment); f.takes(part) || d.Pending("target") {
			parts = append(parts, d)
		}
	}
	return parts
}

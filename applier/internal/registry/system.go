package registry

import "example.com/pullet/applier/internal/resource"

// system holds the types that manage packages, services, accounts and entries in files.
func system(name string) (resource.Type, bool) {
	return resource.Type{}, false
}

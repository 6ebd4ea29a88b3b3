// Package registry maps the name of a native resource type to its code.
package registry

import (
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/types/schedule"
)

// Lookup returns a native type by its lower-case name.
func Lookup(name string) (resource.Type, bool) {
	switch name {
	case "schedule":
		return schedule.Type(), true
	}
	return system(name)
}

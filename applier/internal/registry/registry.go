// Package registry maps the name of a native resource type to its code.
package registry

import (
	"example.com/pullet/applier/internal/resource"
	"example.com/pullet/applier/internal/types/concat"
	"example.com/pullet/applier/internal/types/exec"
	"example.com/pullet/applier/internal/types/file"
	"example.com/pullet/applier/internal/types/marker"
	"example.com/pullet/applier/internal/types/notify"
	"example.com/pullet/applier/internal/types/resources"
	"example.com/pullet/applier/internal/types/schedule"
	"example.com/pullet/applier/internal/types/tidy"
)

// Lookup returns a native type by its lower-case name.
func Lookup(name string) (resource.Type, bool) {
	switch name {
	case "anchor":
		return marker.Anchor(), true
	case "concat_file":
		return concat.File(), true
	case "concat_fragment":
		return concat.Fragment(), true
	case "exec":
		return exec.Type(), true
	case "file":
		return file.Type(), true
	case "filebucket":
		return file.Bucket(), true
	case "notify":
		return notify.Type(), true
	case "resources":
		return resources.Type(Lookup), true
	case "schedule":
		return schedule.Type(), true
	case "stage":
		return marker.Stage(), true
	case "tidy":
		return tidy.Type(), true
	}
	return system(name)
}

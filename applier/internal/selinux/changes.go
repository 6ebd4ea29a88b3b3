package selinux

import (
	"context"

	"example.com/pullet/applier/internal/resource"
)

// Changes lists each part of a path's context that is wanted and differs. relabel makes the Do for one part.
func Changes(path string, wanted Context, relabel func(part Context) func(context.Context) error) (changes []resource.Change) {
	current := Current(path)
	if current == (Context{}) { // there is no label of which to change a part
		return nil
	}
	for i := range wanted {
		if wanted[i] == "" || wanted[i] == current[i] {
			continue
		}
		var part Context
		part[i] = wanted[i]
		changes = append(changes, resource.Change{
			Property: Parts[i], From: resource.Quote(current[i]), To: resource.Quote(wanted[i]), Do: relabel(part),
		})
	}
	return changes
}

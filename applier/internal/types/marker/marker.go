// Package marker holds the types that only mark a place in the order: anchor and stage.
package marker

import (
	"context"

	"example.com/pullet/applier/internal/host"
	"example.com/pullet/applier/internal/resource"
)

// Anchor is stdlib's anchor type.
func Anchor() resource.Type {
	return resource.Type{New: func(*resource.Decl) resource.Resource { return anchor{} }}
}

// Stage is the stage type. The engine treats a stage as a container.
func Stage() resource.Type {
	return resource.Type{New: func(*resource.Decl) resource.Resource { return resource.Inert{} }}
}

type anchor struct{ resource.Inert }

// Refresh succeeds so that the refresh goes on to the anchor's subscribers.
func (anchor) Refresh(context.Context, *host.Host) error { return nil }

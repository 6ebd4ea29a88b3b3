package daemon

import (
	"context"
	"slices"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

const triggerSettle = "own exports changed"

// exportsMoved reports whether the last run's changes altered what the host would export, as
// installing an SSH server does by making host keys. It compiles again, and applies nothing.
// Peers then hear in seconds, not at the next interval.
func (a *agent) exportsMoved(ctx context.Context) bool {
	a.mu.Lock()
	last, node, before := a.state.LastRun, a.node, a.memory
	checked := a.settled
	if last != nil {
		a.settled = last.ID
	}
	a.mu.Unlock()
	if node == nil || before == nil || last == nil || last.ID == checked || last.Counts.Changed == 0 || last.Trigger == triggerSettle {
		return false
	}
	release, err := a.acquire(ctx)
	if err != nil {
		return false
	}
	defer release()
	defer a.tendLeases(ctx)
	code := before.Code
	code.Peers = node.View(ctx, mesh.ViewOptions{Environment: before.Catalog.Environment})
	quiet := *a.host
	quiet.Log = nil
	after, err := quiet.Compile(ctx, code)
	return err == nil && !slices.EqualFunc(before.Result.Exports, after.Result.Exports, func(x, y catalog.Export) bool {
		return x.Ref == y.Ref && pcore.Same(x.Params, y.Params)
	})
}

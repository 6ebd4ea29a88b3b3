package daemon

import (
	"context"
	"slices"

	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// exportsMoved reports whether the last run's changes altered what the host would export, as
// installing an SSH server does by making host keys. It compiles again, and applies nothing.
// Peers then hear in seconds, not at the next interval.
func (a *agent) exportsMoved(ctx context.Context) bool {
	last, node, before := a.state.Get().LastRun, a.joined(), a.memory.catalog()
	if node == nil || before == nil || last == nil || !a.memory.settle(last.ID) {
		return false
	}
	// A run that was made for this reason is not followed up, or exports that never settle would run for ever.
	if last.Counts.Changed == 0 || last.Trigger == string(schedule.OwnExports) {
		return false
	}
	release, err := a.acquire(ctx)
	if err != nil {
		return false
	}
	defer release()
	defer a.tendLeases(ctx)
	code := before.compiled.Code
	code.Peers = node.View(ctx, mesh.ViewOptions{Environment: before.compiled.Catalog.Environment})
	code.Last = before.compiled
	after, err := a.host.WithLog(nil).Compile(ctx, code)
	if err != nil {
		return false
	}
	return !slices.EqualFunc(before.compiled.Result.Exports, after.Result.Exports, func(x, y catalog.Export) bool {
		return x.Ref == y.Ref && pcore.Same(x.Params, y.Params)
	})
}

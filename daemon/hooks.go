package daemon

import (
	"context"
	"sync"

	"example.com/pullet/applier"
	"example.com/pullet/mesh"
)

// This file lists where features join the daemon. Each has a file of its own, and a line here.

// service is work beside the loop. It is started with each set of settings, runs its goroutines
// under running, and ends them when ctx ends. An error, such as a port that is taken, refuses the settings.
type service func(ctx context.Context, running *sync.WaitGroup) error

// forever makes a service of a function that returns when ctx ends.
func forever(work func(context.Context)) service {
	return func(ctx context.Context, running *sync.WaitGroup) error {
		running.Go(func() { work(ctx) })
		return nil
	}
}

func (a *agent) services() []service {
	return []service{
		forever(a.poll),
		forever(a.listenToMesh),
		forever(a.watchSoak),
		forever(a.tendTurns),
		forever(a.followRelays),
		a.serveWebhook,
		a.watchDrift,
		forever(a.awaitOrders),
		forever(a.postEvents),
	}
}

// meshOpened is called with each new node, in every mode, before the agent uses it. It must not call a.mesh.
func (a *agent) meshOpened(node *mesh.Node) {
	a.proveIdentity(node)
	a.answerOperators(node)
	a.shareCode(node)
}

// beforeHolds may set or lift a pause or a pin, or stop the run with an error. A pass calls it before it reads the
// holds: after its sync with the mesh, and again, with the policy loaded, just before it applies. It has the turn.
func (p *pass) beforeHolds(ctx context.Context) error {
	return p.takeOrders()
}

// applied is called after each apply, one-offs included, before the report is saved. p.report may still be added to.
// Before is the catalog that the host enforced until this run, or nil if this process has had none.
func (p *pass) applied(before *enforced, c *candidate, outcome *applier.Report) {
	p.followDrift(c)
	p.noteCauses(before, c, outcome)
}

// stateChanged is called, in every mode, when the host's state or its reason changes. A routine
// update from one release to the next is no change. It must not block, and must not call a.announce.
func (a *agent) stateChanged(before, after Status) {
	a.postChange(before, after)
}

package cli

import (
	"context"
	"sync"

	"example.com/pullet/applier"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/turn"
	"example.com/pullet/mesh"
)

// outOfTurn warns when a change made by hand is one that a run would take a turn for.
// It holds nothing back, since an operator may be mending the very outage that keeps the places taken.
type outOfTurn struct {
	log   diag.Log
	rules func() []turn.Rule
}

func newOutOfTurn(host *run.Host) outOfTurn {
	return outOfTurn{host.Log, sync.OnceValue(func() []turn.Rule {
		saved, _ := turn.ReadSaved(host.Config.StateDir) // a user who cannot read it changes no service
		policy, _ := mesh.ParsePolicy("pullet.yaml", []byte(saved.Valid))
		return policy.Turns(host.Certname)
	})}
}

// Enter lets everything in.
func (o outOfTurn) Enter(_ context.Context, step applier.Step) error {
	for _, rule := range o.rules() {
		if rule.Member && !step.Starts && rule.Covers(step.Resource, step.Name, step.Within) {
			o.log.Printf(diag.Warning, "%s is changed with no place in the turn '%s': only 'pullet run' and the daemon take one", step.Resource, rule.Name)
		}
	}
	return nil
}

// Leave has nothing to give back.
func (outOfTurn) Leave(context.Context, catalog.Ref, bool) {}

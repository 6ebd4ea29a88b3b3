package daemon

import (
	"context"
	"errors"
	"time"

	"example.com/pullet/internal/app/preview/fleet"
	"example.com/pullet/internal/app/preview/why"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/mesh"
)

// explainRoute finds the handlers behind the why and doctor commands.
func (a *agent) explainRoute(name string) handler {
	switch name {
	case "why":
		return typed(a.why)
	case "try-vault":
		return typed(a.tryVault)
	case "skew":
		return withMesh(a, func(_ context.Context, n *mesh.Node, _ struct{}) (time.Duration, error) { return n.Skew(), nil })
	}
	return nil
}

func (a *agent) why(ctx context.Context, target why.Target) (why.Answer, error) {
	compiled, err := a.enforced(ctx)
	if err != nil {
		return why.Answer{}, err
	}
	paths := fleet.Paths{Dir: compiled.Code.Dir, Mask: a.options.Mask}
	answer := why.Explain(compiled.Result, target, paths)
	if answer.Commit = compiled.Code.Version; answer.Resources == nil {
		return answer, target.Missing(compiled.Catalog, paths, "this host")
	}
	recorded, err := a.readChanges()
	for i := range answer.Resources {
		r := &answer.Resources[i]
		for _, name := range r.Reported {
			if change, ok := recorded[name]; ok && (r.LastChange == nil || change.Run > r.LastChange.Run) {
				r.LastChange = (*why.Change)(&change)
			}
		}
	}
	return answer, err
}

// enforced gives the last good catalog: from memory, or else compiled again, with nothing recorded or published.
func (a *agent) enforced(ctx context.Context) (*run.Compiled, error) {
	a.mu.Lock()
	compiled, last := a.memory, a.state.Good
	a.mu.Unlock()
	switch {
	case compiled != nil:
		return compiled, nil
	case a.source == nil || last.Commit == "":
		return nil, errors.New("this host has applied no commit yet; to ask a checkout instead, name its folder after the resource")
	}
	release, err := a.acquire(ctx) // a run may prune the snapshot, and shares Vault's token
	if err != nil {
		return nil, err
	}
	defer release()
	snapshot, err := a.source.Snapshot(last.Snapshot)
	if err != nil {
		return nil, err
	}
	code := run.Code{Dir: snapshot.Dir, Options: run.CompilerOptions(a.config, snapshot.Environment()), Version: snapshot.Commit}
	if code.Node, err = run.Classify(ctx, a.config.ExternalNodes, a.host.Certname); err != nil {
		return nil, err
	}
	if node, err := a.synced(ctx); err == nil {
		code.Peers = node.View(ctx, mesh.ViewOptions{Environment: snapshot.Environment()})
	} else if !errors.Is(err, errNoMesh) {
		return nil, err
	}
	quiet := *a.host
	quiet.Log = nil
	defer a.tendLeases(ctx)
	return quiet.Compile(ctx, code)
}

// tryVault logs in as a run would, since a wrapped secret id can be used only once and its token must be kept.
func (a *agent) tryVault(ctx context.Context, _ struct{}) (struct{}, error) {
	release, err := a.acquire(ctx)
	if err != nil {
		return struct{}{}, err
	}
	defer release()
	return struct{}{}, a.host.Secrets.TryLogin(ctx)
}

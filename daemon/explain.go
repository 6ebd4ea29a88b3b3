package daemon

import (
	"context"
	"errors"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/mesh"
)

// Enforced gives the last good catalog: from memory, or else compiled again, with nothing recorded or published.
func (a *agent) Enforced(ctx context.Context) (*run.Compiled, error) {
	inMemory, last := a.memory.catalog(), a.state.Get().Good
	switch {
	case inMemory != nil:
		return inMemory.compiled, nil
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
	defer a.tendLeases(ctx)
	return a.host.WithLog(nil).Compile(ctx, code)
}

// LastChanges gives the run that last changed each resource.
func (a *agent) LastChanges() (map[string]Change, error) { return a.history.LastChanges() }

// tryVault logs in as a run would, since a wrapped secret id can be used only once and its token must be kept.
func (a *agent) tryVault(ctx context.Context, _ api.None) (api.None, error) {
	release, err := a.acquire(ctx)
	if err != nil {
		return api.None{}, err
	}
	defer release()
	return api.None{}, a.host.Secrets.TryLogin(ctx)
}

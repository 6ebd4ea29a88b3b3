package daemon

import (
	"context"
	"path/filepath"
	"sync"

	"example.com/pullet/daemon/internal/schedule"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// membership is an agent's place in the mesh.
type membership struct {
	mu   sync.Mutex
	node *mesh.Node
}

// meshConfig gives the mesh its settings.
func (a *agent) meshConfig() mesh.Config {
	m := a.config.Mesh
	return mesh.Config{
		Name: a.host.Certname, Dir: filepath.Join(a.config.StateDir, "mesh"), SecretFile: m.SecretFile,
		Bind: m.Bind, Advertise: m.Advertise, Join: m.Join, Mode: a.mode, Interval: a.config.Interval,
		Facts: a.factsJSON, Log: a.base,
	}
}

// mesh gives the host's node, joining on first use. It is nil if no mesh is configured.
func (a *agent) mesh() (*mesh.Node, error) {
	m := &a.membership
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.node != nil || !a.config.Mesh.Enabled() {
		return m.node, nil
	}
	if a.isRetired() {
		return nil, errRetired
	}
	node, err := mesh.Open(a.meshConfig())
	if err != nil {
		return nil, err
	}
	a.meshOpened(node)
	m.node = node
	return node, nil
}

// joined gives the host's node if it has one open, and otherwise nil.
func (a *agent) joined() *mesh.Node {
	a.membership.mu.Lock()
	defer a.membership.mu.Unlock()
	return a.membership.node
}

func (a *agent) leaveMesh() {
	m := &a.membership
	m.mu.Lock()
	node := m.node
	m.node = nil
	m.mu.Unlock()
	if node == nil {
		return
	}
	if err := node.Close(); err != nil {
		a.base.Printf(diag.Warning, "Leaving the mesh: %v", err)
	}
}

// listenToMesh turns what the peers do into triggers.
func (a *agent) listenToMesh(ctx context.Context) {
	node := a.joined()
	for node != nil {
		select {
		case <-node.Changed():
			a.trigger(schedule.Trigger{Cause: schedule.Exports})
		case <-node.RolloutChanged():
			a.trigger(schedule.Trigger{Cause: schedule.Rollout})
		case <-ctx.Done():
			return
		}
	}
}

func (a *agent) factsJSON(ctx context.Context) ([]byte, error) {
	last := &run.Compiled{}
	if e := a.memory.catalog(); e != nil {
		last = e.compiled
	}
	trusted, err := a.host.Trusted(last.Code.Dir)
	if err != nil {
		return nil, err
	}
	all := a.freshFacts(ctx).Clone()
	all.Set(pcore.String(facts.TrustedKey), trusted)
	return pcore.JSON(all), nil
}

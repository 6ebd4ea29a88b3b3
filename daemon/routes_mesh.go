package daemon

import (
	"context"
	"errors"
	"sync"
	"time"

	"example.com/pullet/internal/app/api"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/mesh"
)

var errNoMesh = errors.New("this host is in no mesh: run 'pullet mesh init' on the first host, and copy its secret file to the others")

// MeshConfig returns this host's settings for the mesh, with the defaults even if it has none yet.
func (c *Client) MeshConfig() mesh.Config {
	settings := *c.config
	settings.EnableMesh()
	return (&agent{config: &settings, host: run.NewHost(&settings, nil, nil)}).meshConfig()
}

func (a *agent) meshRoutes(m *api.Mux) {
	api.Fleet.Serve(m, a.fleet)
	api.PeerFacts.Serve(m, a.peerFacts)
	api.Members.Serve(m, withMesh(a, func(_ context.Context, n *mesh.Node, _ api.None) (Survey, error) {
		return survey(n, Survey{Members: n.Members()}), nil
	}))
	api.Exports.Serve(m, withMesh(a, func(_ context.Context, n *mesh.Node, _ api.None) (Survey, error) {
		return survey(n, Survey{Exports: n.Exports()}), nil
	}))
	api.Skew.Serve(m, withMesh(a, func(_ context.Context, n *mesh.Node, _ api.None) (time.Duration, error) {
		return n.Skew(), nil
	}))
	api.Rotation.Serve(m, withMesh(a, func(_ context.Context, n *mesh.Node, _ api.None) (mesh.Rotation, error) {
		return n.Rotation(), nil
	}))
	api.PrepareOrder.Serve(m, withMesh(a, func(_ context.Context, n *mesh.Node, r mesh.Request) (mesh.Order, error) {
		return n.Prepare(r)
	}))
	api.SubmitOrder.Serve(m, withMesh(a, func(ctx context.Context, n *mesh.Node, signed []byte) (api.None, error) {
		return api.None{}, n.Submit(ctx, signed)
	}))
}

// withMesh makes a handler of a function that needs the mesh.
func withMesh[In, Out any](a *agent, f func(context.Context, *mesh.Node, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		node, err := a.synced(ctx)
		if err != nil {
			return out, err
		}
		return f(ctx, node, in)
	}
}

// synced gives the host's node. A daemon's is up to date already; a command's has only just joined.
func (a *agent) synced(ctx context.Context) (*mesh.Node, error) {
	node, err := a.mesh()
	if err == nil && node == nil {
		err = errNoMesh
	}
	if err == nil && a.mode != mesh.Daemon {
		_ = node.Sync(ctx) // Health tells of a failure
	}
	return node, err
}

func survey(n *mesh.Node, s Survey) Survey {
	health := n.Health()
	s.Version, s.Problems, s.Mesh = format, health.Problems, &health
	return s
}

func (a *agent) fleet(ctx context.Context, _ api.None) (Survey, error) {
	node, err := a.synced(ctx)
	if errors.Is(err, errNoMesh) {
		s := a.status()
		return Survey{Version: format, Hosts: []mesh.Host{{Name: s.Name, Status: a.shared(s)}}, Problems: []string{err.Error()}}, nil
	} else if err != nil {
		return Survey{}, err
	}
	return survey(node, Survey{Hosts: node.Fleet()}), nil
}

// peerFacts asks the named hosts at once, so a client sends a few names at a time.
func (a *agent) peerFacts(ctx context.Context, names []string) ([]HostFacts, error) {
	node, err := a.mesh()
	if err != nil {
		return nil, err
	}
	answers := make([]HostFacts, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() {
			answer, err := &answers[i], errNoMesh
			answer.Name = name
			if name == a.host.Certname {
				answer.Facts, err = a.factsJSON(ctx)
			} else if node != nil {
				answer.Facts, err = node.FactsOf(ctx, name)
			}
			if err != nil {
				answer.Error = err.Error()
			}
		})
	}
	asking.Wait()
	return answers, nil
}

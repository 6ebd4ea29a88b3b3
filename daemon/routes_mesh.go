package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"example.com/pullet/internal/app/run"
	"example.com/pullet/mesh"
)

// Survey is what this host knows of the others, with what may make that incomplete.
type Survey struct {
	Version  int           `json:"version"`
	Hosts    []mesh.Host   `json:"hosts,omitzero"`
	Members  []mesh.Member `json:"members,omitzero"`
	Exports  []mesh.Export `json:"exports,omitzero"`
	Problems []string      `json:"problems"`
	Mesh     *mesh.Health  `json:"mesh,omitempty"` // nil without a mesh
}

// HostFacts is one host's answer when asked for its facts.
type HostFacts struct {
	Name  string          `json:"name"`
	Facts json.RawMessage `json:"facts,omitempty"`
	Error string          `json:"error,omitempty"`
}

var errNoMesh = errors.New("this host is in no mesh: run 'pullet mesh init' on the first host, and copy its secret file to the others")

// MeshConfig returns this host's settings for the mesh, with the defaults even if it has none yet.
func (c *Client) MeshConfig() mesh.Config {
	settings := *c.config
	settings.EnableMesh()
	return (&agent{config: &settings, host: run.NewHost(&settings, nil, nil)}).meshConfig()
}

func (a *agent) meshRoute(name string) handler {
	switch name {
	case "fleet":
		return typed(a.fleet)
	case "members":
		return withMesh(a, func(_ context.Context, n *mesh.Node, _ struct{}) (Survey, error) {
			return survey(n, Survey{Members: n.Members()}), nil
		})
	case "exports":
		return withMesh(a, func(_ context.Context, n *mesh.Node, _ struct{}) (Survey, error) {
			return survey(n, Survey{Exports: n.Exports()}), nil
		})
	case "peer-facts":
		return typed(a.peerFacts)
	case "prepare-order":
		return withMesh(a, func(_ context.Context, n *mesh.Node, r mesh.Request) (mesh.Order, error) { return n.Prepare(r) })
	case "submit-order":
		return withMesh(a, func(ctx context.Context, n *mesh.Node, signed []byte) (struct{}, error) {
			return struct{}{}, n.Submit(ctx, signed)
		})
	case "rotation":
		return withMesh(a, func(_ context.Context, n *mesh.Node, _ struct{}) (mesh.Rotation, error) { return n.Rotation(), nil })
	}
	return nil
}

// withMesh makes a handler of a function that needs the mesh.
func withMesh[In, Out any](a *agent, f func(context.Context, *mesh.Node, In) (Out, error)) handler {
	return typed(func(ctx context.Context, in In) (out Out, err error) {
		node, err := a.synced(ctx)
		if err != nil {
			return out, err
		}
		return f(ctx, node, in)
	})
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

func (a *agent) fleet(ctx context.Context, _ struct{}) (Survey, error) {
	node, err := a.synced(ctx)
	if errors.Is(err, errNoMesh) {
		s := a.status()
		return Survey{Version: format, Hosts: []mesh.Host{{Name: s.Name, Status: s.shared()}}, Problems: []string{err.Error()}}, nil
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
			if answer.Name = name; name == a.host.Certname {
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

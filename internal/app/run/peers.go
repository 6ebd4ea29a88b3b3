package run

import (
	"context"
	"errors"
	"fmt"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// usePeers lets a compile collect from other hosts and call puppetdb_query. Peers may be nil.
func usePeers(request *compiler.Request, peers Peers) {
	if peers != nil {
		request.Exports = peers
	}
	addFunction(request, "puppetdb_query", compiler.Function{
		Call: func(_ context.Context, args []pcore.Value) (pcore.Value, error) {
			switch {
			case len(args) != 1:
				return nil, fmt.Errorf("'puppetdb_query' expects 1 argument, got %d", len(args))
			case peers == nil:
				return nil, errors.New("puppetdb_query needs a mesh, and this run has none")
			}
			return peers.Query(args[0])
		},
	})
}

// Publication is what a compile has to tell the other hosts.
func Publication(result *compiler.Result, facts *pcore.Hash, commit string) mesh.Publication {
	c := result.Catalog
	p := mesh.Publication{Host: c.Name, Environment: c.Environment, Commit: commit, Exports: result.Exports, Facts: facts}
	for _, r := range c.Resources {
		if r.Type == "Class" {
			p.Classes = append(p.Classes, r.Title)
		}
	}
	p.Trusted = result.Trusted()
	return p
}

func addFunction(request *compiler.Request, name string, f compiler.Function) {
	if request.Functions == nil {
		request.Functions = map[string]compiler.Function{}
	}
	request.Functions[name] = f
}

package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh"
)

// UsePeers lets a compile collect from other hosts and call puppetdb_query. Peers may be nil.
func UsePeers(request *compiler.Request, peers Peers) {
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
	hostname, domain, _ := strings.Cut(c.Name, ".")
	p.Trusted = pcore.NewHash(4)
	for _, field := range [][2]string{{"authenticated", "local"}, {"certname", c.Name}, {"hostname", hostname}, {"domain", domain}} {
		p.Trusted.Set(pcore.String(field[0]), pcore.String(field[1]))
	}
	return p
}

func addFunction(request *compiler.Request, name string, f compiler.Function) {
	if request.Functions == nil {
		request.Functions = map[string]compiler.Function{}
	}
	request.Functions[name] = f
}

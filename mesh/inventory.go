package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/mesh/internal/ask"
	"example.com/pullet/mesh/internal/pql"
)

// The topics that queries use. They differ only in that an operator is given resources too.
const (
	inventoryTopic = "inventory"
	resourcesTopic = "resources"
)

// Package is one row of package_inventory.
type Package = pql.Package

// Inventory is where a host finds what queries ask of it. Each part is called only if a query reads it.
type Inventory struct {
	Facts    func(context.Context) *pcore.Hash // it may be lazy
	Packages func(context.Context) ([]Package, error)
	// Resources gives the applied resources that wanted accepts, with no secret in them.
	// by and query are the operator's own words, for the host's history.
	Resources func(ctx context.Context, call Call, by, query string, wanted func(catalog.Ref) bool) ([]*catalog.Resource, error)
}

// inventoryRequest names the parts that a query reads, so that a host neither resolves nor sends the rest.
type inventoryRequest struct {
	Facts    pql.Wanted `json:"facts"`
	Packages pql.Wanted `json:"packages"`
	Types    pql.Wanted `json:"types"`
	Titles   pql.Wanted `json:"titles"`
	By       string     `json:"by,omitempty"`
	Query    string     `json:"query,omitempty"`
}

type inventoryAnswer struct {
	Facts     json.RawMessage   `json:"facts"`
	Packages  [][3]string       `json:"packages,omitempty"` // name, version, provider
	Resources []appliedResource `json:"resources,omitempty"`
}

type appliedResource struct {
	Type   string          `json:"type"`
	Title  string          `json:"title"`
	Tags   []string        `json:"tags"`
	Params json.RawMessage `json:"parameters"`
	File   string          `json:"file,omitempty"`
	Line   int             `json:"line,omitempty"`
}

// ServeInventory has this host answer queries.
func (n *Node) ServeInventory(inventory Inventory) {
	const timeout = time.Minute
	n.Handle(Topic{Name: inventoryTopic, Access: FactReaders, Serve: inventory.serve, MaxAnswer: ask.MaxAnswer, PerSecond: 2, AtOnce: 2, Timeout: timeout})
	n.Handle(Topic{Name: resourcesTopic, Access: Operators, Serve: inventory.serve, MaxAnswer: ask.MaxAnswer, PerSecond: 2, AtOnce: 2, Timeout: timeout})
}

func (inventory Inventory) serve(ctx context.Context, call Call) ([]byte, error) {
	var request inventoryRequest
	if err := json.Unmarshal(call.Body, &request); err != nil {
		return nil, err
	}
	if request.Types.Any() && !call.ByOperator {
		return nil, errors.New("resources need an operator's key")
	}
	answer := inventoryAnswer{Facts: pcore.JSON(inventory.wantedFacts(ctx, request.Facts))}
	if request.Packages.Any() {
		packages, err := inventory.Packages(ctx)
		if err != nil {
			return nil, err
		}
		for _, p := range packages {
			if request.Packages.Has(p.Name) {
				answer.Packages = append(answer.Packages, [3]string{p.Name, p.Version, p.Provider})
			}
		}
	}
	if request.Types.Any() {
		wanted := func(ref catalog.Ref) bool { return request.Types.Has(ref.Type) && request.Titles.Has(ref.Title) }
		resources, err := inventory.Resources(ctx, call, request.By, request.Query, wanted)
		if err != nil {
			return nil, err
		}
		for _, r := range resources {
			params := pcore.NewHash(len(r.Params))
			for _, p := range r.Params {
				params.Set(pcore.String(p.Name), p.Value)
			}
			answer.Resources = append(answer.Resources, appliedResource{r.Type, r.Title, r.Tags, pcore.JSON(params), r.At.File(), int(r.At.Line)})
		}
	}
	return json.Marshal(answer)
}

// wantedFacts resolves only the facts whose paths are wanted.
func (inventory Inventory) wantedFacts(ctx context.Context, wanted pql.Wanted) *pcore.Hash {
	chosen := pcore.NewHash(len(wanted.Names))
	if !wanted.Any() {
		return chosen
	}
	facts := inventory.Facts(ctx)
	if wanted.All {
		return facts
	}
	for _, path := range wanted.Names {
		copyWanted(chosen, facts, path)
	}
	return chosen
}

// copyWanted copies the top-level fact that a dotted path starts with. A fact's own name may hold dots.
func copyWanted(to, from *pcore.Hash, path string) {
	for end := range len(path) + 1 {
		if end < len(path) && path[end] != '.' {
			continue
		}
		if value, found := from.Field(path[:end]); found {
			to.Set(pcore.String(path[:end]), value)
		}
	}
}

// fill puts a host's answer into what its record gave.
func (a inventoryAnswer) fill(host *pql.Host) (err error) {
	host.Facts, err = parseHash(a.Facts)
	if err != nil {
		return err
	}
	for _, p := range a.Packages {
		host.Packages = append(host.Packages, Package{Name: p[0], Version: p[1], Provider: p[2]})
	}
	for _, r := range a.Resources {
		params, err := parseHash(r.Params)
		if err != nil {
			return err
		}
		host.Resources = append(host.Resources, pql.Resource{Ref: catalog.Ref{Type: r.Type, Title: r.Title}, Tags: r.Tags, Params: params, File: r.File, Line: r.Line})
	}
	return nil
}

func parseHash(data []byte) (*pcore.Hash, error) {
	value, err := pcore.ParseJSON(data)
	hash, isHash := value.(*pcore.Hash)
	if err != nil || !isHash {
		return nil, errUnreadable
	}
	return hash, nil
}

var errUnreadable = errors.New("its answer cannot be read")

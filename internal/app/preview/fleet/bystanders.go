package fleet

import (
	"context"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/compiler"
	"example.com/pullet/internal/app/run"
	"example.com/pullet/internal/facts"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/turn"
	"example.com/pullet/mesh"
)

// Where each host collects every other's address and keys, those are most of each catalog, and the cost of a
// fleet grows with its square. This file finds when they can be validated once for all hosts, and left out.

// bystanderTypes take no part in a catalog's order: they have no automatic relationships, and no native type has one to them.
func bystanderTypes() []string { return []string{"Host", "Sshkey"} }

// offer is every export of one type, if those are valid together. Any host's share of them is then valid too.
type offer struct {
	digest uint64
	names  map[catalog.Ref]string // as in a Footprint; nil if the exports are not valid
}

// offers keeps an exchange's offers by type, for as long as the exports stay the same.
type offers struct {
	mu       sync.Mutex
	byType   map[string]offer
	takenFor map[string]*mesh.Snapshot
}

// offer gives what the snapshot has of a type.
func (x *exchange) offer(ctx context.Context, typ string) offer {
	o := &x.offers
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byType == nil {
		o.byType, o.takenFor = map[string]offer{}, map[string]*mesh.Snapshot{}
	}
	last, known := o.byType[typ]
	if o.takenFor[typ] == x.snapshot {
		return last
	}
	if digest := x.digest(x.shownOfType(typ)); !known || digest != last.digest {
		o.byType[typ] = offer{digest, x.collectAll(ctx, typ)}
	}
	o.takenFor[typ] = x.snapshot
	return o.byType[typ]
}

func (x *exchange) shownOfType(typ string) (exports []catalog.Export) {
	for i := range x.rows {
		shown := x.rows[i].shown
		if shown == nil {
			continue
		}
		for _, e := range shown.Exports {
			if e.Type == typ {
				exports = append(exports, e)
			}
		}
	}
	return exports
}

// collectAll compiles and validates a host that does nothing but collect a type. It gives nil unless that goes without a word.
func (x *exchange) collectAll(ctx context.Context, typ string) map[catalog.Ref]string {
	collector := *x.tree
	options := run.CompilerOptions(collector.Config, collector.name)
	options.Code = typ + " <<| |>>"
	var err error
	if collector.Env, err = compiler.Open(collector.Dir, options); err != nil {
		return nil
	}
	all := collector.compile(ctx, &Host{Name: "every export", Facts: facts.Fixed(nil)}, x.snapshot, method{record: true})
	transaction, err := all.Prepare()
	if err != nil || len(all.Warnings) > 0 || len(transaction.RubyTypes()) > 0 {
		return nil
	}
	footprint := all.Result.Footprint()
	if footprint == nil {
		return nil
	}
	return footprint.Names
}

// admits reports whether a host could collect the offer without a clash with the names that it uses itself.
func (o offer) admits(host string, own []catalog.Ref) bool {
	return o.names != nil && !slices.ContainsFunc(own, func(name catalog.Ref) bool {
		exporter, taken := o.names[name]
		return taken && exporter != host
	})
}

// passivity is what a compile's Footprint says, as plain data.
type passivity struct {
	Types []string      `json:"types,omitempty"` // that it only adds to its catalog
	Names []catalog.Ref `json:"names,omitempty"` // in use among those types
	// Whole is set if the compile asks nothing else of other hosts.
	Whole bool `json:"whole,omitempty"`
	// Native is set if the catalog has no module's own type, which could have an automatic relationship to anything.
	Native bool `json:"native,omitempty"`
}

func (c *Compiled) passivity() (p passivity) {
	if c.Err != nil {
		return p
	}
	footprint := c.Result.Footprint()
	if footprint == nil {
		return p
	}
	p.Types, p.Whole = footprint.Types, !footprint.Partial && len(c.asked.queries) == 0
	for name := range footprint.Names {
		p.Names = append(p.Names, name)
	}
	p.Native = !slices.ContainsFunc(c.Result.Catalog.Resources, func(r *catalog.Resource) bool {
		return r.Kind == catalog.KindPrimitive && catalog.Native(strings.ToLower(r.Type)) == nil
	})
	return p
}

// omissible lists the types that a compile may go without, and still be validated as well as with them.
func (x *exchange) omissible(ctx context.Context, i int, p passivity) (types []string) {
	if !p.Native || x.tree.CompileAll {
		return nil
	}
	for _, typ := range p.Types {
		if slices.Contains(bystanderTypes(), typ) && !x.tree.turnLists(typ) && x.offer(ctx, typ).admits(x.hosts[i].Name, p.Names) {
			types = append(types, typ)
		}
	}
	return types
}

// mayOmit reports whether a compile that went without some types was right to. What it has collected of others can change that.
func (x *exchange) mayOmit(ctx context.Context, i int, p passivity, omitted []string) bool {
	allowed := x.omissible(ctx, i, p)
	return !slices.ContainsFunc(omitted, func(typ string) bool { return !slices.Contains(allowed, typ) })
}

// turnLists reports whether a turn names a resource of a type, which check then has to find in a catalog.
func (t *Tree) turnLists(typ string) bool {
	return slices.ContainsFunc(t.policy.Turns(""), func(rule turn.Rule) bool {
		return slices.ContainsFunc(rule.Resources, func(ref catalog.Ref) bool { return ref.Type == typ })
	})
}

package compiler

import (
	"context"

	"example.com/pullet/compiler/internal/eval"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/sys/memlimit"
)

// Result is a catalog and what went into it.
type Result struct {
	Catalog *catalog.Catalog
	// Exports are this host's own, in order, with nothing secret or deferred in them.
	Exports []catalog.Export
	// Queries are those that exported collectors made, whether or not they found anything.
	Queries []catalog.Query
	// Reached names each way in which the compile went outside its inputs, such as "random".
	// A call of one of the Request's Functions counts, as "function NAME".
	Reached []string

	commit   string // the Request.Version for which config_version gave the catalog's version, or ""
	compile  *eval.Compile
	calls    []*pcore.Deferred
	resolver *eval.Resolver
	log      diag.Log
}

// Resolve calls a Deferred of the catalog, after those nested in its arguments. The result is
// Sensitive if anything that went into it was. It is safe for concurrent use.
func (r *Result) Resolve(ctx context.Context, d *pcore.Deferred) (_ pcore.Value, err error) {
	defer survive(r.log, &err)
	ctx, stop := memlimit.Watch(ctx)
	defer stop()
	return r.resolver.Resolve(ctx, d)
}

// Trusted gives the $trusted that it was compiled with.
func (r *Result) Trusted() *pcore.Hash { return r.compile.Trusted() }

// Chain gives the includes and declarations that led to a resource or class, innermost first.
// The first is the resource's own.
func (r *Result) Chain(ref catalog.Ref) []diag.Note { return r.compile.Chain(ref) }

// FactRead is the first place where a compile asked for a fact by its name, and whether the host had it.
type FactRead = eval.FactRead

// AllFacts is the Name of a FactRead for a walk over all of them.
const AllFacts = eval.AllFacts

// FactsRead is empty unless the Request had Lint set.
func (r *Result) FactsRead() []FactRead { return r.compile.FactsRead() }

// DeferredRuby gives, for the file of each Ruby function that a Deferred calls, the first resource that does.
// It is empty unless the Request had Lint set.
func (r *Result) DeferredRuby() map[string]diag.Pos { return r.compile.DeferredRuby() }

// Footprint describes the types that a compile only adds to its catalog when it collects them.
type Footprint = eval.Footprint

// Footprint is nil for a compile that has no such type, and unless the Request had Record set.
func (r *Result) Footprint() *Footprint { return r.compile.Footprint() }

// Hiera says which keys were read from which data files. It is empty unless the Request had Lint set.
func (r *Result) Hiera() Usage { return r.compile.Hiera().Usage() }

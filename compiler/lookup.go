package compiler

import (
	"context"

	"example.com/pullet/compiler/internal/hiera"
	"example.com/pullet/internal/sys/memlimit"
)

type (
	// Backend is a Hiera lookup_key function written in Go.
	Backend = hiera.Backend
	// BackendContext is what a Backend may ask of the lookup that called it.
	BackendContext = hiera.BackendContext
	// Query is a Hiera lookup made from outside any manifest.
	Query = hiera.Query
	// Answer is the outcome of a Query.
	Answer = hiera.Answer
	// Usage is what a compile made of its data.
	Usage = hiera.Usage
)

// Lookup answers a query as the host's classes would see it. The variables of the main
// manifest and of the node's definition are set first, but nothing is declared.
func (e *Environment) Lookup(ctx context.Context, req Request, query Query) (_ Answer, err error) {
	ctx, stop := memlimit.Watch(ctx)
	defer stop()
	c := e.prepare(ctx, req)
	defer finish(c, &err)
	scope, err := c.Variables()
	if err != nil {
		return Answer{}, err
	}
	return c.Hiera().Lookup(scope, query)
}

package compiler

import (
	"context"
	"errors"

	"example.com/pullet/internal/catalog"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/pcore"
)

type compile struct{}

var errPending = errors.New("the evaluator is not built yet")

// Cache keeps parsed manifests, templates and data by their content, within a bound.
// Its zero value is ready, and it is safe for concurrent use.
type Cache struct{}

// Environment is a folder of Puppet code, which must not change while it is open.
// It is safe for concurrent use.
type Environment struct{}

// Open reads the environment.conf of dir and lists its modules. It parses nothing.
// With dir empty there is no folder: only Options give the code and the modules.
func Open(dir string, options Options) (*Environment, error) { return &Environment{}, nil }

// Modules lists the modules in module path order, the first of each name.
func (e *Environment) Modules() []Module { return nil }

// Compile makes one host's catalog. A mistake in the code is a *diag.Error.
func (e *Environment) Compile(ctx context.Context, req Request) (*Result, error) {
	return nil, errPending
}

// Resolve calls a Deferred of the catalog, and those nested in its arguments.
func (r *Result) Resolve(ctx context.Context, d *pcore.Deferred) (pcore.Value, error) {
	return nil, errPending
}

// Chain gives the includes and declarations that led to a resource or class, innermost first.
func (r *Result) Chain(ref catalog.Ref) []diag.Note { return nil }

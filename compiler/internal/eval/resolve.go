package eval

import (
	"context"
	"slices"
	"strings"
	"sync"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
)

// DeferredCalls lists the Deferred values in a catalog that c has made, nested ones too.
func (c *Compile) DeferredCalls(result *catalog.Catalog) (calls []*pcore.Deferred) {
	if !c.deferred {
		return nil
	}
	for _, resource := range result.Resources {
		calls = append(calls, deferredCallsOf(resource)...)
	}
	return calls
}

func deferredCallsOf(resource *catalog.Resource) (calls []*pcore.Deferred) {
	collect := func(v pcore.Value) bool {
		if d, ok := v.(*pcore.Deferred); ok {
			calls = append(calls, d)
		}
		return false
	}
	for _, p := range resource.Params {
		pcore.Holds(p.Value, collect)
	}
	return calls
}

// Resolver makes the Deferred calls of a catalog. As on a Puppet agent, they see $facts and the
// environment's functions, but nothing of the compile. It is safe for concurrent use.
type Resolver struct {
	in Input
	mu sync.Mutex
	c  *Compile // nil until it is needed
}

// NewResolver reads the facts that the calls may need.
func NewResolver(ctx context.Context, in Input, calls []*pcore.Deferred) *Resolver {
	in.Classes, in.Parameters, in.Collect, in.Record = nil, nil, nil, false
	r := &Resolver{in: in}
	if len(calls) > 0 {
		r.start(ctx)
		r.c.readFactsAhead(calls)
	}
	return r
}

func (r *Resolver) start(ctx context.Context) {
	c := New(ctx, r.in)
	c.mode, c.world.Applying = applying, true
	c.declareBuiltins()
	// The main manifest may define functions and types. The compile has seen any mistake in it.
	units, _ := c.mainUnits()
	for _, u := range units {
		_ = c.register(u)
	}
	r.c = c
}

// Resolve calls a Deferred, after those nested in its arguments.
func (r *Resolver) Resolve(ctx context.Context, d *pcore.Deferred) (pcore.Value, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.c == nil {
		r.start(ctx)
	}
	c := r.c
	c.world.Context, c.steps, c.unwrapped = ctx, 0, nil
	v, sensitive, err := c.resolve(d)
	switch {
	case err != nil:
		failure := prefixed("", c.uncaught(err))
		failure.Message, failure.Cause = c.in.Mask.Hide(failure.Message), nil
		return nil, failure
	case sensitive:
		return pcore.NewSensitive(v), nil
	}
	return v, nil
}

// resolve gives the result of a call bare, so that an outer function can use it with or
// without unwrap, and says whether it or anything that went into it was a secret.
func (c *Compile) resolve(d *pcore.Deferred) (v pcore.Value, sensitive bool, err error) {
	var arguments func(pcore.Value) (pcore.Value, error)
	arguments = func(v pcore.Value) (pcore.Value, error) {
		switch v := v.(type) {
		case *pcore.Deferred:
			result, secret, err := c.resolve(v)
			if secret {
				sensitive, c.unwrapped = true, append(c.unwrapped, result)
			}
			return result, err
		case pcore.Sensitive:
			sensitive = true
			inner, err := mapLeaves(v.Unwrap(), arguments)
			c.hide(inner)
			return pcore.NewSensitive(inner), err
		}
		return nil, nil
	}
	resolved, err := mapLeaves(d.Arguments, arguments)
	if err != nil {
		return nil, false, err
	}
	name, args := d.Name, resolved.(pcore.Array)
	if variable, ok := strings.CutPrefix(name, "$"); ok {
		root, found := c.top.Var(variable)
		if !found {
			if err := c.top.Unset(variable, diag.Pos{}); err != nil {
				return nil, false, err
			}
		}
		name, args = "dig", append(pcore.Array{root}, args...)
	}
	v, err = c.top.Call(name, diag.Pos{}, c.rewrap(name, args), nil)
	if c.facts.failure != nil {
		err = c.facts.takeFailure()
	}
	if err != nil {
		return nil, false, err
	}
	if secret, ok := v.(pcore.Sensitive); ok {
		v, sensitive = secret.Unwrap(), true
	}
	if sensitive {
		c.hide(v)
	}
	return v, sensitive, nil
}

// wasSensitive reports whether v is a secret that a nested call has given.
func (c *Compile) wasSensitive(v pcore.Value) bool {
	return slices.ContainsFunc(c.unwrapped, func(secret pcore.Value) bool { return pcore.Identical(secret, v) })
}

// rewrap makes secrets Sensitive again for a function that takes them only so.
func (c *Compile) rewrap(function string, args pcore.Array) pcore.Array {
	wrapped, found := c.withSecretsWrapped(args)
	if !found {
		return args
	}
	f, _ := c.function(function) // the call reports one that cannot be loaded
	if c.takes(f, args) {
		return args
	}
	return wrapped.(pcore.Array)
}

// withSecretsWrapped makes Sensitive each element of v, at any depth, that a nested call has given as a secret.
func (c *Compile) withSecretsWrapped(v pcore.Value) (wrapped pcore.Value, found bool) {
	if len(c.unwrapped) == 0 {
		return v, false
	}
	wrap := func(element pcore.Value) pcore.Value {
		if c.wasSensitive(element) {
			found = true
			return pcore.NewSensitive(element)
		}
		element, inside := c.withSecretsWrapped(element)
		found = found || inside
		return element
	}
	switch v := v.(type) {
	case pcore.Array:
		array := make(pcore.Array, len(v))
		for i, element := range v {
			array[i] = wrap(element)
		}
		return array, found
	case *pcore.Hash:
		hash := pcore.NewHash(v.Len())
		for key, element := range v.All() {
			hash.Set(key, wrap(element))
		}
		return hash, found
	}
	return v, false
}

// hide tells the mask of a secret that is about to travel without its wrapper.
func (c *Compile) hide(v pcore.Value) {
	switch v := v.(type) {
	case pcore.String:
		c.in.Mask.Add(string(v))
	case pcore.Array:
		for _, element := range v {
			c.hide(element)
		}
	case *pcore.Hash:
		c.hide(v.Values())
	}
}

package eval

import (
	"context"
	"strings"

	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// Resolve calls a Deferred, after those nested in its arguments. As on a Puppet agent,
// the call sees $facts but none of the compile's variables.
func (c *Compile) Resolve(ctx context.Context, d *pcore.Deferred) (pcore.Value, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mode != applying {
		c.mode, c.node, c.scopes, c.in.Parameters = applying, nil, nil, nil
		*c.top = *c.newTopScope() // in place, since plugins hold it
		c.top.global = c.top
	}
	c.world.Context, c.steps = ctx, 0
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
			sensitive = sensitive || secret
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
	v, err = c.top.Call(name, diag.Pos{}, args, nil)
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

// readFactsAhead resolves the facts that the catalog's Deferred calls may read, since
// they must describe the host as it was before the apply.
func (c *Compile) readFactsAhead(result *catalog.Catalog) {
	if !c.deferred {
		return
	}
	r := factReader{c: c, seen: map[string]bool{}}
	for _, resource := range result.Resources {
		for _, p := range resource.Params {
			pcore.Holds(p.Value, func(v pcore.Value) bool {
				if d, ok := v.(*pcore.Deferred); ok {
					r.call(d.Name, d.Arguments)
				}
				return false
			})
		}
	}
	c.facts.failure = nil // it is raised again if the call does read that fact
}

// factReader follows calls through Puppet code to the facts that they name.
// Where it cannot tell which those are, it reads all.
type factReader struct {
	c    *Compile
	seen map[string]bool
}

func (r factReader) all() {
	for _, name := range r.c.facts.Keys() {
		r.c.facts.Get(name)
	}
}

// call follows one call. Of its arguments, only those that are known matter.
func (r factReader) call(name string, args pcore.Array) {
	var first pcore.String
	if len(args) > 0 {
		first, _ = args[0].(pcore.String)
	}
	key := name + "\x00" + string(first)
	if r.seen[key] {
		return
	}
	r.seen[key] = true
	// A call that cannot be followed will fail, with its reason, when it is made.
	var u *loader.Unit
	var err error
	switch name {
	case "$facts", "epp", "inline_epp":
		switch {
		case first == "":
			r.all()
		case name == "$facts":
			r.c.facts.Get(string(first))
		case name == "epp":
			u, err = r.c.loadTemplate(string(first))
		default:
			u, err = r.c.in.Env.ParseInline(string(first))
		}
	case "template", "inline_template", "getvar", "lookup", "fqdn_rand", "call":
		r.all()
	default:
		r.function(name)
	}
	if u != nil && err == nil {
		r.code(&syntax.Lambda{Signature: syntax.Signature{Params: u.Params}, Body: u.Body})
	}
}

func (r factReader) function(name string) {
	if r.c.coreFunction(name) != nil || r.seen[name] {
		return
	}
	r.seen[name] = true
	if place := r.c.in.Env.Function(name); strings.HasSuffix(place.Path, ".rb") {
		if text, _ := r.c.in.Env.Text(place); strings.Contains(strings.ToLower(text), "fact") {
			r.all()
		}
	} else if f, _ := r.c.function(name); is[*puppetFunction](f) {
		r.code(f.(*puppetFunction).node)
	}
}

func (r factReader) code(n syntax.Node) {
	isFacts := func(n syntax.Node) bool {
		variable, ok := n.(*syntax.Variable)
		return ok && strings.TrimPrefix(variable.Name, "::") == "facts"
	}
	switch n := n.(type) {
	case *syntax.Access:
		if isFacts(n.X) && len(n.Keys) == 1 && word(n.Keys[0]) != "" {
			r.c.facts.Get(word(n.Keys[0]))
			return
		}
	case *syntax.Call:
		var args pcore.Array
		if len(n.Args) > 0 {
			args = pcore.Array{pcore.String(word(n.Args[0]))}
		}
		if name, ok := n.Func.(*syntax.Name); ok {
			r.call(name.Value, args)
		}
	}
	if isFacts(n) {
		r.all()
	}
	syntax.Children(n, r.code)
}

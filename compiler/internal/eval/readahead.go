package eval

import (
	"strings"

	"example.com/pullet/compiler/internal/loader"
	"example.com/pullet/compiler/internal/plugin"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/syntax"
)

// readFactsAhead resolves the facts that Deferred calls may read, since
// they must describe the host as it was before the apply.
func (c *Compile) readFactsAhead(calls []*pcore.Deferred) {
	one := func(name string) { c.facts.resolve(name) }
	all := func() {
		for _, name := range c.facts.names() {
			one(name)
		}
	}
	r := factReader{c: c, seen: map[string]bool{}, named: one, any: all, walk: all}
	for _, d := range calls {
		r.call(d.Name, d.Arguments)
	}
}

// factReader follows calls through Puppet code to the facts that they name.
type factReader struct {
	c     *Compile
	seen  map[string]bool
	named func(fact string)
	any   func() // for a call that cannot be followed
	walk  func() // for a use of $facts as a whole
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
		case first == "" && name == "$facts":
			r.walk()
		case first == "":
			r.any()
		case name == "$facts":
			r.named(string(first))
		case name == "epp":
			u, err = r.c.loadTemplate(string(first))
		default:
			u, err = r.c.in.Env.ParseInline(string(first))
		}
	case "template", "inline_template", "getvar", "lookup", "fqdn_rand", "call":
		r.any()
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
		text, _ := r.c.in.Env.Text(place) // the call will report a file that cannot be read
		if plugin.MayReadFacts(text) {
			r.any()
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
			r.named(word(n.Keys[0]))
			return
		}
	case *syntax.Call:
		var args pcore.Array
		if len(n.Args) > 0 {
			args = pcore.Array{pcore.String(word(n.Args[0]))}
		}
		name, isNamed := n.Func.(*syntax.Name)
		if !isNamed {
			break
		}
		if digs := name.Value == "dig" || name.Value == "get"; digs && len(n.Args) == 2 && n.Lambda == nil && isFacts(n.Args[0]) && word(n.Args[1]) != "" {
			fact, _, _ := strings.Cut(word(n.Args[1]), ".")
			r.named(fact)
			return
		}
		r.call(name.Value, args)
	}
	if isFacts(n) {
		r.walk()
	}
	syntax.Children(n, r.code)
}

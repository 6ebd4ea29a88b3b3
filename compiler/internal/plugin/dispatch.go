package plugin

import (
	"slices"
	"strconv"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

var (
	builderClass = class("Puppet::Functions::DispatcherBuilder", ruby.ObjectClass)
	aliasesClass = class("Puppet::Functions::LocalTypeAliasesBuilder", ruby.ObjectClass)
)

// dispatch is one signature of a function. Its types stay text until a call reaches it.
type dispatch struct {
	method   string
	params   []parameter
	block    *parameter
	injected []injection
	returns  string
	mismatch bool // its method explains why the call is wrong
	internal bool

	resolved *pcore.Signature
}

type parameter struct {
	pcore.Param
	typeText string
}

// injection is an argument that the caller does not write.
type injection struct {
	what   string
	before int // which parameter it comes before
}

func (d *dispatch) signature(f *function) *pcore.Signature {
	if d.resolved == nil {
		s := &pcore.Signature{}
		for _, p := range d.params {
			p.Type = f.types.parse(p.typeText)
			s.Params = append(s.Params, p.Param)
		}
		if d.block != nil {
			s.Block = &pcore.Param{Name: d.block.Name, Type: f.types.parse(d.block.typeText), Optional: d.block.Optional}
		}
		d.resolved = s
	}
	return d.resolved
}

// weave gives the arguments of the Ruby method.
func (d *dispatch) weave(rt *Runtime, inv *invocation) []ruby.Value {
	args := slices.Clip(inv.args)
	for _, extra := range slices.Backward(d.injected) {
		var v ruby.Value
		if extra.what == "scope_param" {
			v = inv.scope(rt)
		} else {
			if rt.cache == nil {
				rt.cache = ruby.NewObject(cacheClass, map[ruby.Value]*ruby.Hash{})
			}
			v = rt.cache
		}
		at := min(extra.before, len(inv.args))
		if extra.before == len(d.params) {
			at = len(inv.args) // after all that a repeated parameter took
		}
		args = slices.Insert(args, at, v)
	}
	return args
}

// defaultDispatch takes any values, as many as the method that is named after the function does.
func (f *function) defaultDispatch() *dispatch {
	d := &dispatch{method: f.name[strings.LastIndexByte(f.name, ':')+1:]}
	least, most, _, found := f.rt.in.Takes(f.class, d.method)
	if !found {
		f.rt.in.Raise(ruby.ArgumentError, "Function Creation Error, cannot create a default dispatcher for function '%s', "+
			"no method with this name found", d.method)
	}
	count := most
	if most == ruby.Many {
		count = least + 1
	}
	for i := range count {
		p := pcore.Param{Name: "p" + strconv.Itoa(i), Optional: i >= least, Repeated: i == least && most == ruby.Many}
		d.params = append(d.params, parameter{p, "Any"})
	}
	return d
}

// typeText reads a type that is given as text or as a value.
func typeText(c *ruby.Call, v ruby.Value) string {
	if s, ok := v.(*ruby.String); ok {
		return s.Text()
	}
	t, ok := rubybridge.FromRuby(c.Interp, v).(pcore.Type)
	if !ok {
		c.Raise(ruby.ArgumentError, "Parameter 'type' must be a String reference to a Puppet Data Type. Got %s", ruby.ClassOf(v).Name)
	}
	return t.String()
}

func addParameter(c *ruby.Call) ruby.Value {
	d := state[*dispatch](c)
	p := pcore.Param{Repeated: strings.Contains(c.Name, "repeated"), Optional: c.Name != "param" && !strings.HasPrefix(c.Name, "required")}
	var last pcore.Param
	if len(d.params) > 0 {
		last = d.params[len(d.params)-1].Param
	}
	name, isSymbol := c.Args[1].(ruby.Symbol)
	switch {
	case d.block != nil:
		c.Raise(ruby.ArgumentError, "Parameters cannot be added after a block parameter")
	case last.Repeated:
		c.Raise(ruby.ArgumentError, "Parameters cannot be added after a repeated parameter")
	case !isSymbol:
		c.Raise(ruby.ArgumentError, "Parameter name argument must be a Symbol. Got %s", ruby.ClassOf(c.Args[1]).Name)
	case last.Optional && !p.Optional:
		c.Raise(ruby.ArgumentError, "A required parameter cannot be added after an optional parameter")
	}
	p.Name = string(name)
	d.params = append(d.params, parameter{p, typeText(c, c.Args[0])})
	return nil
}

func defineBuilder(t *ruby.Table) {
	t.Complete("loader compiler_param script_compiler_param pal_compiler_param")
	t.Def("param required_param optional_param repeated_param optional_repeated_param required_repeated_param", 2, 2, addParameter)
	t.Def("block_param required_block_param optional_block_param", 0, 2, func(c *ruby.Call) ruby.Value {
		d := state[*dispatch](c)
		if d.block != nil {
			c.Raise(ruby.ArgumentError, "Attempt to redefine block")
		}
		d.block = &parameter{pcore.Param{Name: "block", Optional: c.Name == "optional_block_param"}, "Callable"}
		if len(c.Args) > 0 {
			d.block.Name = c.ToName(c.Args[len(c.Args)-1])
		}
		if len(c.Args) == 2 {
			d.block.typeText = typeText(c, c.Args[0])
		}
		return nil
	})
	t.Def("return_type", 1, 1, func(c *ruby.Call) ruby.Value {
		state[*dispatch](c).returns = typeText(c, c.Args[0])
		return nil
	})
	t.Def("scope_param cache_param", 0, 0, func(c *ruby.Call) ruby.Value {
		d := state[*dispatch](c)
		if !d.internal {
			c.NoMethod(c.Self, c.Name)
		}
		d.injected = append(d.injected, injection{c.Name, len(d.params)})
		return nil
	})
}

func defineAliases(t *ruby.Table) {
	t.Def("type", 1, 1, func(c *ruby.Call) ruby.Value {
		name, definition, ok := strings.Cut(c.Text(0), "=")
		name = strings.TrimSpace(name)
		if !ok || name == "" {
			c.Raise(ruby.ArgumentError, "Expected a type alias assignment on the form 'AliasType = T', got '%s'", c.Text(0))
		}
		set(&state[*resolver](c).local, strings.ToLower(name), &localAlias{pcore.NewAlias(name), definition})
		return nil
	})
}

// resolver reads the types that Ruby code writes as text.
type resolver struct {
	rt     *Runtime
	local  map[string]*localAlias // by lower-case name
	parsed map[string]pcore.Type
}

type localAlias struct {
	*pcore.Alias
	pending string // its definition, until that is read
}

func (r *resolver) parse(text string) pcore.Type {
	t, ok := r.parsed[text]
	if !ok {
		var err error
		if t, err = pcore.ParseType(text, r); err != nil {
			r.rt.in.Raise(ruby.ArgumentError, "Parsing of type string '%q' failed with message: <%s>", text, err)
		}
		set(&r.parsed, text, t)
	}
	return t
}

// ResolveType implements pcore.Resolver. As in Puppet, a name that cannot be resolved
// spoils only the calls that need it.
func (r *resolver) ResolveType(name string) (pcore.Type, error) {
	if alias := r.local[strings.ToLower(name)]; alias != nil {
		if text := alias.pending; text != "" {
			alias.pending = ""
			return alias.Alias, alias.Define(r.parse(text))
		}
		return alias.Alias, nil
	}
	if t, err := r.rt.top.Type(name); err == nil {
		return t, nil
	}
	return pcore.Unresolved(name), nil
}

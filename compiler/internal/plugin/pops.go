package plugin

import (
	"errors"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/syntax"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// The parts of Puppet::Pops that need a compile.
var (
	popsParserModule = module("Puppet::Pops::Parser")
	evaluatingClass  = class("Puppet::Pops::Parser::EvaluatingParser", ruby.ObjectClass)
	programClass     = class("Puppet::Pops::Model::Program", ruby.ObjectClass)
	supportModule    = module("Puppet::Pops::Evaluator::Runtime3ResourceSupport")
	eppClass         = class("Puppet::Pops::Evaluator::EppEvaluator", ruby.ObjectClass)
	lookupModule     = module("Puppet::Pops::Lookup")
	invocationClass  = class("Puppet::Pops::Lookup::Invocation", ruby.ObjectClass)
	hieraConfigClass = class("Puppet::Pops::Lookup::HieraConfig", ruby.ObjectClass)
	adaptableModule  = module("Puppet::Pops::Adaptable")
	adapterClass     = class("Puppet::Pops::Adaptable::Adapter", ruby.ObjectClass)
	adaptersModule   = module("Puppet::Pops::Adapters")
)

func init() {
	rubypuppet.Pops.Define(nesting(popsParserModule, lookupModule, adaptableModule, adaptersModule))
	rubypuppet.Evaluator.Define(nesting(supportModule, eppClass))
	popsParserModule.Define(nesting(evaluatingClass))
	evaluatingClass.Define(defineEvaluating)
	supportModule.Define(defineSupport)
	eppClass.Define(func(t *ruby.Table) {
		t.Static("inline_epp", 2, 3, func(c *ruby.Call) ruby.Value {
			rt, args := runtimeOf(c), c.Args[1:]
			if c.Arg(2) == nil {
				args = args[:1]
			}
			return rt.callFunction(rt.scopeOf(c.Args[0]), c.Name, args, nil)
		})
	})
	lookupModule.Define(nesting(invocationClass, hieraConfigClass), defineLookup)
	invocationClass.Define(defineInvocation)
	hieraConfigClass.Define(func(t *ruby.Table) {
		t.Static("symkeys_to_string", 1, 1, func(c *ruby.Call) ruby.Value { return withTextKeys(c.Interp, c.Args[0]) })
	})
	adaptableModule.Define(nesting(adapterClass))
	adapterClass.Define(defineAdapter)
	adaptersModule.Define(func(t *ruby.Table) { t.Namespace(adapterNames, "") })
}

// adapterNames are Puppet's own adapters. Modules put theirs beside them.
const adapterNames = "DocumentationAdapter LoaderAdapter ObjectIdCacheAdapter PathsAndNameCacheAdapter SourcePosAdapter"

func defineEvaluating(t *ruby.Table) {
	source := func(c *ruby.Call, i int) *diag.Source {
		return &diag.Source{Text: c.Text(i), Path: c.ToS(c.Arg(i + 1))}
	}
	t.Static("new singleton", 0, 0, func(c *ruby.Call) ruby.Value { return runtimeOf(c).part(evaluatingClass) })
	t.Def("parse_string", 1, 2, func(c *ruby.Call) ruby.Value {
		code := source(c, 0)
		_, err := syntax.Parse(code)
		runtimeOf(c).check(err)
		return ruby.NewObject(programClass, code)
	})
	t.Def("evaluate_string", 2, 3, func(c *ruby.Call) ruby.Value { return evaluate(c, source(c, 1)) })
	t.Def("evaluate", 2, 2, func(c *ruby.Call) ruby.Value {
		code, ok := dataOf[*diag.Source](c.Args[1])
		if !ok {
			c.Refuse("evaluating a %s", ruby.Describe(c.Args[1]))
		}
		return evaluate(c, code)
	})
}

func evaluate(c *ruby.Call, code *diag.Source) ruby.Value {
	rt := runtimeOf(c)
	s := rt.scopeOf(c.Args[0])
	s.writeBack()
	v, err := s.inspector().Evaluate(code)
	if errors.Is(err, errors.ErrUnsupported) {
		c.Refuse("a definition in Puppet code that Ruby evaluates")
	}
	rt.check(err)
	return rt.toRuby(v)
}

// defineSupport finds types by name. The compile's scopes all see the same ones.
func defineSupport(t *ruby.Table) {
	t.Static("find_resource_type find_resource_type_or_class", 2, 2, func(c *ruby.Call) ruby.Value {
		rt, name := runtimeOf(c), strings.ToLower(strings.TrimPrefix(c.ToS(c.Args[1]), "::"))
		applied, err := rt.inspector().IsApplied(name)
		rt.check(err)
		if applied {
			return rt.builtinType(name)
		}
		found := rt.findSource("definition", name)
		if found == nil && c.Name == "find_resource_type_or_class" {
			return rt.findSource("hostclass", name)
		}
		return found
	})
	t.Static("find_hostclass", 2, 2, func(c *ruby.Call) ruby.Value { return runtimeOf(c).findSource("hostclass", c.ToS(c.Args[1])) })
}

// lookupSite is the Data of an Invocation.
type lookupSite struct{ scope, overrides, defaults ruby.Value }

func defineInvocation(t *ruby.Table) {
	t.Static("new", 1, 4, func(c *ruby.Call) ruby.Value {
		if ruby.Truthy(c.Arg(3)) {
			c.Refuse("a lookup that explains itself to Ruby code")
		}
		return ruby.NewObject(invocationClass, lookupSite{c.Args[0], c.Arg(1), c.Arg(2)})
	})
	t.Def("scope", 0, 0, func(c *ruby.Call) ruby.Value { return state[lookupSite](c).scope })
}

// defineLookup takes a name, a type, a default, whether there is one, a merge strategy and an Invocation.
func defineLookup(t *ruby.Table) {
	t.Static("lookup", 6, 6, func(c *ruby.Call) ruby.Value {
		rt, options := runtimeOf(c), &ruby.Hash{}
		site, ok := dataOf[lookupSite](c.Args[5])
		if !ok {
			c.Refuse("a lookup with a %s", ruby.Describe(c.Args[5]))
		}
		give := func(name string, v ruby.Value) {
			if v != nil {
				options.Set(ruby.Str(name), v)
			}
		}
		give("value_type", c.Args[1])
		give("merge", c.Args[4])
		give("override", site.overrides)
		give("default_values_hash", site.defaults)
		if ruby.Truthy(c.Args[3]) && c.Block == nil {
			options.Set(ruby.Str("default_value"), c.Args[2])
		}
		return rt.callFunction(rt.scopeOf(site.scope), "lookup", []ruby.Value{c.Args[0], options}, c.Block)
	})
}

// withTextKeys copies v with a String for each key that is a Symbol, at any depth.
func withTextKeys(in *ruby.Interp, v ruby.Value) ruby.Value {
	in.Enter()
	defer in.Leave()
	switch v := v.(type) {
	case *ruby.Array:
		list := &ruby.Array{}
		for _, item := range v.Items {
			list.Items = append(list.Items, withTextKeys(in, item))
		}
		return list
	case *ruby.Hash:
		h := &ruby.Hash{}
		for key, value := range v.All() {
			if name, ok := key.(ruby.Symbol); ok {
				key = ruby.Str(string(name))
			}
			h.Set(key, withTextKeys(in, value))
		}
		return h
	}
	return v
}

// defineAdapter lets a subclass attach one instance of itself to any object, such as a client to the compiler.
func defineAdapter(t *ruby.Table) {
	// With no @, Ruby code does not see it among the object's variables.
	slot := func(c *ruby.Call) string { return "adapter " + c.ToS(c.Self) }
	t.Alloc(func(_ *ruby.Interp, class *ruby.Class) ruby.Value { return ruby.NewObject(class, nil) })
	t.Complete("")
	t.Static("create_adapter", 1, 1, func(c *ruby.Call) ruby.Value { return c.Send(c.Self, "new") })
	t.Static("get", 1, 1, func(c *ruby.Call) ruby.Value {
		adapter, _ := c.Ivar(c.Args[0], slot(c))
		return adapter
	})
	t.Static("clear", 1, 1, func(c *ruby.Call) ruby.Value {
		c.SetIvar(c.Args[0], slot(c), nil)
		return nil
	})
	t.Static("adapt adapt_new", 1, 1, func(c *ruby.Call) ruby.Value {
		adapter, _ := c.Ivar(c.Args[0], slot(c))
		if adapter == nil || c.Name == "adapt_new" {
			adapter = c.Send(c.Self, "create_adapter", c.Args[0])
			c.SetIvar(c.Args[0], slot(c), adapter)
		}
		if c.Block != nil && c.Block.Arity() == 1 {
			c.Yield(adapter)
		} else if c.Block != nil {
			c.Yield(adapter, c.Args[0])
		}
		return adapter
	})
}

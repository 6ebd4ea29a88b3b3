package rubypuppet

import (
	"cmp"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/catalog"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

// The modules to which a compile adds its own parts.
var (
	Pops      = module("Puppet::Pops")
	Evaluator = module("Puppet::Pops::Evaluator")
)

// The parts of Puppet::Pops that modules reach for.
var (
	stackModule     = module("Puppet::Pops::PuppetStack")
	serialModule    = module("Puppet::Pops::Serialization")
	iterableModule  = module("Puppet::Pops::Types::Iterable")
	asserterModule  = module("Puppet::Pops::Types::TypeAsserter")
	factoryModule   = module("Puppet::Pops::Types::TypeFactory")
	toDataClass     = class("Puppet::Pops::Serialization::ToDataConverter", ruby.ObjectClass)
	fromDataClass   = class("Puppet::Pops::Serialization::FromDataConverter", ruby.ObjectClass)
	calculatorClass = class("Puppet::Pops::Types::TypeCalculator", ruby.ObjectClass)
	typeParserClass = class("Puppet::Pops::Types::TypeParser", ruby.ObjectClass)
	describerClass  = class("Puppet::Pops::Types::TypeMismatchDescriber", ruby.ObjectClass)
	converterClass  = class("Puppet::Pops::Types::StringConverter", ruby.ObjectClass)
	formatterClass  = class("Puppet::Pops::Types::TypeFormatter", ruby.ObjectClass)
	puppetObject    = module("Puppet::Pops::Types::PuppetObject")
	deferredClass   = class("Puppet::Pops::Evaluator::DeferredValue", ruby.ObjectClass)
)

func init() {
	Pops.Define(nesting(rubybridge.TypesModule, rubybridge.TimeModule, stackModule, serialModule, Evaluator))
	rubybridge.TypesModule.Define(nesting(iterableModule, asserterModule, factoryModule, calculatorClass, typeParserClass,
		describerClass, converterClass, formatterClass, puppetObject))
	serialModule.Define(nesting(toDataClass, fromDataClass))
	Evaluator.Define(nesting(deferredClass))
	stackModule.Define(defineStack)
	iterableModule.Define(defineIterable)
	asserterModule.Define(defineAsserter)
	factoryModule.Define(defineFactory)
	toDataClass.Define(defineToData)
	fromDataClass.Define(defineFromData)
	calculatorClass.Define(defineCalculator)
	typeParserClass.Define(defineTypeParser)
	describerClass.Define(defineDescriber)
	converterClass.Define(defineConverter)
	formatterClass.Define(func(t *ruby.Table) {
		stateless(t, "string", 1, 1, func(c *ruby.Call) pcore.Value { return pcore.String(typeArgument(c, 0).String()) })
	})
	puppetObject.Define(func(t *ruby.Table) { t.Complete("_pcore_type _pcore_init_hash _pcore_contents") })
	// It stands for a value that is not known yet, which types pass over. The engine resolves it.
	deferredClass.Define(func(t *ruby.Table) { t.Private("initialize", 1, 1, always(nil)) })
}

// check raises an error of Puppet's data model.
func check(c *ruby.Call, err error) {
	if err != nil {
		e := ruby.NewException(ParseError, diag.Locate(err, diag.Pos{}).Message)
		e.Err = err
		c.Throw(e)
	}
}

// ResolveType implements pcore.Resolver. As in Puppet, a name that cannot be resolved spoils only the code that needs it.
func (s *state) ResolveType(name string) (pcore.Type, error) {
	if s.Types != nil {
		if t, err := s.Types.ResolveType(name); t != nil && err == nil {
			return t, nil
		}
	}
	return pcore.Unresolved(name), nil
}

func parseType(c *ruby.Call, text string) pcore.Type {
	t, err := pcore.ParseType(text, stateOf(c.Interp))
	check(c, err)
	return t
}

func arguments(c *ruby.Call) pcore.Array {
	return rubybridge.FromRuby(c.Interp, ruby.NewArray(c.Args...)).(pcore.Array)
}

func defineConverter(t *ruby.Table) {
	stateless(t, "convert", 1, 2, func(c *ruby.Call) pcore.Value {
		text, _ := pcore.CoreType("String")
		v, err := pcore.New(text, arguments(c), c.Now)
		check(c, err)
		return v
	})
}

func argument(c *ruby.Call, i int) pcore.Value { return rubybridge.FromRuby(c.Interp, c.Args[i]) }

func typeArgument(c *ruby.Call, i int) pcore.Type {
	return rubybridge.As[pcore.Type](c.Interp, c.Args[i])
}

// stateless defines a method on a class and on the instances that new and singleton give.
func stateless(t *ruby.Table, names string, least, most int, f func(c *ruby.Call) pcore.Value) {
	native := func(c *ruby.Call) ruby.Value { return rubybridge.ToRuby(c.Interp, f(c)) }
	t.Static(names, least, most, native)
	t.Def(names, least, most, native)
	t.Static("singleton", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(c.Self, "new") })
}

func defineCalculator(t *ruby.Table) {
	stateless(t, "infer", 1, 1, func(c *ruby.Call) pcore.Value { return pcore.Infer(argument(c, 0)) })
	stateless(t, "infer_set", 1, 1, func(c *ruby.Call) pcore.Value { return pcore.InferDetailed(argument(c, 0)) })
	stateless(t, "generalize", 1, 1, func(c *ruby.Call) pcore.Value { return pcore.Generalize(typeArgument(c, 0)) })
	stateless(t, "instance?", 2, 2, func(c *ruby.Call) pcore.Value { return pcore.Boolean(typeArgument(c, 0).Accepts(argument(c, 1))) })
	stateless(t, "assignable?", 2, 2, func(c *ruby.Call) pcore.Value {
		return pcore.Boolean(pcore.Assignable(typeArgument(c, 0), typeArgument(c, 1)))
	})
}

func defineTypeParser(t *ruby.Table) {
	stateless(t, "parse", 1, 2, func(c *ruby.Call) pcore.Value { return parseType(c, c.Text(0)) })
}

func defineDescriber(t *ruby.Table) {
	stateless(t, "describe_mismatch", 3, 3, func(c *ruby.Call) pcore.Value {
		var lines []string
		for _, mismatch := range pcore.TypeMismatches(typeArgument(c, 1), typeArgument(c, 2)) {
			lines = append(lines, c.ToS(c.Args[0])+" "+mismatch)
		}
		return pcore.String(strings.Join(lines, "\n "))
	})
}

func defineAsserter(t *ruby.Table) {
	t.Static("assert_instance_of", 3, 3, func(c *ruby.Call) ruby.Value {
		check(c, pcore.Assert(c.ToS(c.Args[0]), typeArgument(c, 1), argument(c, 2)))
		return c.Args[2]
	})
}

func defineFactory(t *ruby.Table) {
	t.Static("any undef default scalar data numeric integer float boolean string binary timestamp timespan deferred",
		0, 0, func(c *ruby.Call) ruby.Value {
			return rubybridge.ToRuby(c.Interp, parseType(c, catalog.Capitalize(c.Name)))
		})
	for method, name := range map[string]string{
		"array_of": "Array", "hash_kv": "Hash", "optional": "Optional", "not_undef": "NotUndef", "variant": "Variant", "sensitive": "Sensitive",
		"range": "Integer", "float_range": "Float", "enum": "Enum", "pattern": "Pattern", "resource": "Resource", "host_class": "Class",
	} {
		t.Static(method, 0, ruby.Many, func(c *ruby.Call) ruby.Value {
			text := name
			if len(c.Args) > 0 {
				parameters, err := pcore.Format(arguments(c), pcore.String("%p"))
				check(c, err)
				text += parameters
			}
			return rubybridge.ToRuby(c.Interp, parseType(c, text))
		})
	}
}

func defineIterable(t *ruby.Table) {
	t.Static("on asserted_iterable", 1, 3, func(c *ruby.Call) ruby.Value {
		i := min(len(c.Args)-1, 1)
		iterator, ok := pcore.Iterate(argument(c, i))
		if ok {
			return rubybridge.ToRuby(c.Interp, iterator)
		} else if c.Name != "on" {
			c.Raise(ruby.ArgumentError, "wrong argument type (%s; is not Iterable.", ruby.ClassOf(c.Args[i]).Name)
		}
		return nil
	})
}

func defineToData(t *ruby.Table) {
	t.Static("convert", 1, 2, func(c *ruby.Call) ruby.Value {
		options, _ := c.Arg(1).(*ruby.Hash)
		if v := argument(c, 0); options.Option("rich_data") != ruby.False || pcore.IsData(v) {
			return rubybridge.ToRuby(c.Interp, pcore.ToData(v))
		}
		return c.Refuse("%s.convert of rich data without rich_data", toDataClass.Name)
	})
}

func defineFromData(t *ruby.Table) {
	t.Static("convert", 1, 2, func(c *ruby.Call) ruby.Value {
		v, err := pcore.FromData(argument(c, 0), stateOf(c.Interp))
		check(c, err)
		return rubybridge.ToRuby(c.Interp, v)
	})
}

// defineStack gives a file and a line for each of the manifests' calls that have not returned.
func defineStack(t *ruby.Table) {
	t.Static("stacktrace", 0, 0, func(c *ruby.Call) ruby.Value {
		frames := &ruby.Array{}
		for _, at := range stateOf(c.Interp).calls() {
			frames.Items = append(frames.Items, ruby.NewArray(ruby.Str(cmp.Or(at.File(), "unknown")), ruby.Int(at.Line)))
		}
		return frames
	})
	t.Static("top_of_stack", 0, 0, func(c *ruby.Call) ruby.Value {
		return c.Send(c.Send(c.Self, "stacktrace"), "fetch", ruby.Int(0), &ruby.Array{})
	})
}

func (s *state) calls() []diag.Pos {
	if s.Calls == nil {
		return nil
	}
	return s.Calls()
}

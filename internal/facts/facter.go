package facts

import (
	"cmp"
	"slices"
	"strings"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// What a file of facts has besides the Facter of package rubypuppet: the means to define them.
var (
	factClass       = &ruby.Class{Name: rubypuppet.FactClass.Name, Super: rubypuppet.FactClass}
	resolutionClass = &ruby.Class{Name: rubypuppet.ResolutionClass.Name, Super: rubypuppet.ResolutionClass}
)

func init() {
	factClass.Define(defineFact)
	resolutionClass.Define(defineResolution)
}

func addDefining(in *ruby.Interp) {
	facter := in.Singleton(rubypuppet.Facter)
	in.Def(facter, "fact", 1, 1, findFact)
	in.Def(facter, "[]", 1, 1, findFact)
	in.Def(facter, "add", 1, 2, func(c *ruby.Call) ruby.Value {
		fact := ruby.NewObject(factClass, strings.ToLower(c.ToS(c.Args[0])))
		addResolution(c, fact, "")
		return fact
	})
	in.Def(facter, "define_fact", 1, 2, func(c *ruby.Call) ruby.Value {
		fact := ruby.NewObject(factClass, strings.ToLower(c.ToS(c.Args[0])))
		if c.Block != nil {
			c.InstanceExec(fact, c.Block, fact)
		}
		return fact
	})
}

// findFact also finds a fact that is defined and has no value.
func findFact(c *ruby.Call) ruby.Value {
	name := strings.ToLower(c.ToS(c.Args[0]))
	if rubypuppet.FactValue(c.Interp, name) == nil && setOf(c.Interp).defined[name] == nil && !IsLegacy(name) {
		return nil
	}
	return ruby.NewObject(factClass, name)
}

func factName(fact ruby.Value) string { return fact.(*ruby.Object).Data.(string) }

func defineFact(t *ruby.Table) {
	t.Def("add", 0, 1, func(c *ruby.Call) ruby.Value { return addResolution(c, c.Self, "") })
	t.Def("define_resolution", 1, 2, func(c *ruby.Call) ruby.Value { return addResolution(c, c.Self, c.ToS(c.Args[0])) })
}

// addResolution makes a resolution, or reopens the one with that name, and runs the call's block on it.
func addResolution(c *ruby.Call, fact ruby.Value, name string) ruby.Value {
	s, id := setOf(c.Interp), [2]string{factName(fact), name}
	object := s.scripts.named[id]
	if object == nil {
		r := &recipe{set: s, fact: id[0], name: cmp.Or(name, "<anonymous>")}
		r.resolution = &resolution{file: s.scripts.order, suitable: r.isSuitable, value: r.resolve}
		object = ruby.NewObject(resolutionClass, r)
		s.define(r.fact, r.resolution)
	}
	if name != "" {
		if s.scripts.named == nil {
			s.scripts.named = map[[2]string]*ruby.Object{}
		}
		s.scripts.named[id] = object
	}
	failure := c.Rescue(func() {
		if options := c.Options(); options != nil {
			for key, v := range options.All() {
				recipeOf(object).option(c.Interp, c.ToS(key), v)
			}
		}
		if c.Block != nil {
			c.InstanceExec(object, c.Block, object)
		}
	})
	if failure != nil && !c.IsA(failure, ruby.StandardError) {
		c.Throw(failure)
	} else if failure != nil {
		s.say(diag.Err, "Unable to add resolve for fact '%s': %s %s", id[0], c.ToS(c.Send(failure, "message")), failure.At)
	}
	return object
}

func recipeOf(v ruby.Value) *recipe { return v.(*ruby.Object).Data.(*recipe) }

func (r *recipe) option(in *ruby.Interp, name string, v ruby.Value) {
	switch name {
	case "weight":
		r.weight, r.weighted = in.ToInt(v), true
	case "timeout":
		r.timeout = rubypuppet.Seconds(in, v)
	case "name":
		r.name = in.ToS(v)
	case "value":
		r.code = func() ruby.Value { return v }
	case "type":
		if v == ruby.Symbol("aggregate") {
			r.code = func() ruby.Value { return r.combine(in) }
		}
	case "ldapname", "fact_type":
	default:
		in.Raise(ruby.ArgumentError, "Invalid resolution options [:%s]", name)
	}
}

func spread(v ruby.Value) []ruby.Value {
	if list, ok := v.(*ruby.Array); ok {
		return slices.Clone(list.Items)
	} else if v == nil {
		return nil
	}
	return []ruby.Value{v}
}

func defineResolution(t *ruby.Table) {
	t.Complete("fact code options evaluate flush limit suitable? value weight resolution_type")
	for method, option := range map[string]string{"has_weight": "weight", "timeout=": "timeout", "name=": "name", "value=": "value"} {
		t.Def(method, 1, 1, func(c *ruby.Call) ruby.Value {
			recipeOf(c.Self).option(c.Interp, option, c.Args[0])
			return c.Self
		})
	}
	t.Def("on_flush", 0, 0, func(*ruby.Call) ruby.Value { return nil }) // a run never flushes
	t.Def("confine", 0, 1, func(c *ruby.Call) ruby.Value {
		r := recipeOf(c.Self)
		if facts, ok := c.Arg(0).(*ruby.Hash); ok {
			for name, values := range facts.All() {
				r.confine(confine{fact: c.ToS(name), values: spread(values)})
			}
		} else if c.Block != nil {
			r.confine(confine{fact: c.ToS(c.Arg(0)), block: c.Block})
		}
		return c.Self
	})
	t.Def("setcode", 0, 1, func(c *ruby.Call) ruby.Value {
		r, in, block := recipeOf(c.Self), c.Interp, c.Block
		switch {
		case c.Arg(0) != nil:
			command := c.Text(0)
			r.code = func() ruby.Value {
				if out, err := rubypuppet.RunForFact(in, command); err == nil && out != "" {
					return ruby.Str(out)
				}
				return nil
			}
		case block != nil:
			r.code = func() ruby.Value { return in.CallProc(block) }
		default:
			c.Raise(ruby.ArgumentError, "You must pass either code or a block")
		}
		return c.Self
	})
	t.Def("chunk", 1, 2, func(c *ruby.Call) ruby.Value {
		r := recipeOf(c.Self)
		r.chunks = append(r.chunks, chunk{ruby.Symbol(c.ToName(c.Args[0])), spread(c.Options().Option("require")), c.NeedBlock()})
		return c.Self
	})
	t.Def("aggregate", 0, 0, func(c *ruby.Call) ruby.Value {
		recipeOf(c.Self).aggregate = c.NeedBlock()
		return c.Self
	})
}

package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
)

// The API that a file of facts is written against.
var (
	facterModule    = &ruby.Class{Name: "Facter", IsModule: true}
	coreModule      = &ruby.Class{Name: "Facter::Core", IsModule: true}
	utilModule      = &ruby.Class{Name: "Facter::Util", IsModule: true}
	factClass       = &ruby.Class{Name: "Facter::Util::Fact", Super: ruby.ObjectClass}
	resolutionClass = &ruby.Class{Name: "Facter::Util::Resolution", Super: ruby.ObjectClass}
	puppetModule    = &ruby.Class{Name: "Puppet", IsModule: true}
	puppetUtil      = &ruby.Class{Name: "Puppet::Util", IsModule: true}
	packageUtil     = &ruby.Class{Name: "Puppet::Util::Package", IsModule: true}
	settingsClass   = &ruby.Class{Name: "Puppet::Settings", Super: ruby.ObjectClass}
)

func init() {
	facterModule.Define(defineFacter)
	coreModule.Define(func(t *ruby.Table) { t.Nest(executionModule) })
	utilModule.Define(func(t *ruby.Table) { t.Nest(factClass, resolutionClass) })
	factClass.Define(defineFact)
	resolutionClass.Define(defineResolution, defineExecution)
	puppetModule.Define(definePuppet)
	settingsClass.Define(func(t *ruby.Table) {
		t.Def("[] value interpolate", 1, 1, setting)
		t.Def("values", 2, 2, func(c *ruby.Call) ruby.Value { return c.Self }) // the same in every environment and section
	})
	puppetUtil.Define(func(t *ruby.Table) {
		t.Nest(packageUtil)
		t.Function("which", 1, 1, whichProgram)
	})
	packageUtil.Define(func(t *ruby.Table) {
		t.Function("versioncmp", 2, 2, func(c *ruby.Call) ruby.Value { return ruby.Int(pcore.CompareVersions(c.Text(0), c.Text(1))) })
	})
}

func logAt(level diag.Level) ruby.Native {
	return func(c *ruby.Call) ruby.Value {
		if len(c.Args) > 0 {
			setOf(c.Interp).say(level, "%s", c.ToS(c.Args[len(c.Args)-1]))
		}
		return nil
	}
}

func defineFacter(t *ruby.Table) {
	t.Nest(coreModule, utilModule)
	t.Const("VERSION", frozen(facterVersion))
	t.Static("version", 0, 0, func(*ruby.Call) ruby.Value { return ruby.Str(facterVersion) })
	t.Static("debug debugonce", 1, 1, logAt(diag.Debug))
	t.Static("warn warnonce", 1, 1, logAt(diag.Warning))
	t.Static("log_exception", 1, 2, logAt(diag.Err))
	t.Static("debugging? trace?", 0, 0, func(*ruby.Call) ruby.Value { return ruby.False })
	t.Static("loadfacts", 0, 0, func(*ruby.Call) ruby.Value { return nil }) // they load as they are read
	t.Static("value", 1, 1, func(c *ruby.Call) ruby.Value { return setOf(c.Interp).rubyValue(c.Interp, c.ToS(c.Args[0])) })
	t.Static("fact []", 1, 1, func(c *ruby.Call) ruby.Value {
		s, name := setOf(c.Interp), strings.ToLower(c.ToS(c.Args[0]))
		if s.rubyValue(c.Interp, name) == nil && s.defined[name] == nil && !IsLegacy(name) {
			return nil
		}
		return ruby.NewObject(factClass, name)
	})
	t.Static("add", 1, 2, func(c *ruby.Call) ruby.Value {
		fact := ruby.NewObject(factClass, strings.ToLower(c.ToS(c.Args[0])))
		addResolution(c, fact, "")
		return fact
	})
	t.Static("define_fact", 1, 2, func(c *ruby.Call) ruby.Value {
		fact := ruby.NewObject(factClass, strings.ToLower(c.ToS(c.Args[0])))
		if c.Block != nil {
			c.InstanceExec(fact, c.Block, fact)
		}
		return fact
	})
}

func frozen(text string) *ruby.String {
	s := ruby.Str(text)
	s.Freeze()
	return s
}

func factName(fact ruby.Value) string { return fact.(*ruby.Object).Data.(string) }

func defineFact(t *ruby.Table) {
	t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Symbol(factName(c.Self)) })
	t.Def("value", 0, 0, func(c *ruby.Call) ruby.Value { return setOf(c.Interp).rubyValue(c.Interp, factName(c.Self)) })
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

func seconds(in *ruby.Interp, v ruby.Value) time.Duration {
	f, _ := in.Send(v, "to_f").(ruby.Float)
	return time.Duration(min(float64(f), 1e9) * float64(time.Second))
}

func (r *recipe) option(in *ruby.Interp, name string, v ruby.Value) {
	switch name {
	case "weight":
		r.weight, r.weighted = in.ToInt(v), true
	case "timeout":
		r.timeout = seconds(in, v)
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
				if out, err := r.set.execute(in, command, true, 0); err == nil && out != "" {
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

func setting(c *ruby.Call) ruby.Value {
	name := c.ToS(c.Args[0])
	v := setOf(c.Interp).host.setting(name)
	if v == nil {
		c.Refuse("Puppet's setting %s", name)
	}
	return toRuby(v)
}

func definePuppet(t *ruby.Table) {
	t.Nest(puppetUtil)
	t.Static("[]", 1, 1, setting)
	t.Static("settings", 0, 0, func(*ruby.Call) ruby.Value { return ruby.NewObject(settingsClass, nil) })
	t.Static("version", 0, 0, func(*ruby.Call) ruby.Value { return ruby.Str(puppetVersion) })
	for name, level := range map[string]diag.Level{"debug": diag.Debug, "info": diag.Info, "notice": diag.Notice, "warning": diag.Warning, "err": diag.Err} {
		t.Static(name, 0, 1, logAt(level))
	}
}

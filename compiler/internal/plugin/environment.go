package plugin

import (
	"maps"
	"strings"

	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet"
)

// What surrounds a compile: its environment, its node, its settings, and what Puppet.lookup finds.

var (
	environmentsClass = class("Puppet::Environments::Cached", ruby.ObjectClass)
	trustedClass      = class("Puppet::Context::TrustedInformation", ruby.ObjectClass)
	unboundError      = class("Puppet::Context::UndefinedBindingError", rubypuppet.Error)
)

func init() {
	environmentsClass.Define(func(t *ruby.Table) {
		t.Def("get get!", 1, 1, func(c *ruby.Call) ruby.Value {
			rt := runtimeOf(c)
			if c.ToS(c.Args[0]) != rt.world.Environment {
				c.Refuse("looking into another environment")
			}
			return rt.part(environmentClass)
		})
	})
	trustedClass.Define(func(t *ruby.Table) {
		t.Def("certname authenticated extensions hostname domain external", 0, 0, func(c *ruby.Call) ruby.Value {
			return c.Send(topVariable(c, "trusted"), "[]", ruby.Str(c.Name))
		})
		t.Def("to_h", 0, 0, func(c *ruby.Call) ruby.Value { return topVariable(c, "trusted") })
	})
}

func setting(c *ruby.Call, name string) ruby.Value {
	return c.Send(rubypuppet.Puppet, "[]", ruby.Symbol(name))
}

func defineEnvironment(t *ruby.Table) {
	t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Symbol(runtimeOf(c).world.Environment) })
	t.Def("to_s to_str", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Str(runtimeOf(c).world.Environment) })
	t.Def("module", 1, 1, func(c *ruby.Call) ruby.Value { return rubypuppet.FindModule(c.Interp, c.ToS(c.Args[0])) })
	t.Def("modules", 0, 0, func(c *ruby.Call) ruby.Value { return rubypuppet.AllModules(c.Interp) })
	t.Def("module_by_forge_name", 1, 1, func(c *ruby.Call) ruby.Value {
		_, name, _ := strings.Cut(c.Text(0), "/")
		if m := rubypuppet.FindModule(c.Interp, name); m != nil && c.Equal(c.Send(m, "forge_name"), c.Args[0]) {
			return m
		}
		return nil
	})
	t.Def("manifest config_version", 0, 0, func(c *ruby.Call) ruby.Value { return setting(c, c.Name) })
	t.Def("full_modulepath", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(setting(c, "modulepath"), "split", ruby.Str(":")) })
	t.Def("modulepath", 0, 0, func(c *ruby.Call) ruby.Value {
		exists := ruby.NewProc(func(args []ruby.Value) ruby.Value {
			return c.Send(rubypuppet.Constant(c.Interp, "File"), "directory?", args[0])
		})
		return c.SendBlock(c.Send(c.Self, "full_modulepath"), "select", exists)
	})
	t.Def("configuration", 0, 0, func(c *ruby.Call) ruby.Value {
		base := c.Send(setting(c, "basemodulepath"), "split", ruby.Str(":"))
		return c.Send(rubypuppet.Constant(c.Interp, "Puppet::Settings::EnvironmentConf"), "load_from", ruby.Str(runtimeOf(c).world.Dir), base)
	})
}

func certname(c *ruby.Call) ruby.Value { return ruby.Str(runtimeOf(c).world.Certname) }

func defineNode(t *ruby.Table) {
	t.Nest(environmentClass, factsClass)
	t.Def("name", 0, 0, certname)
	t.Def("trusted_data", 0, 0, func(c *ruby.Call) ruby.Value { return topVariable(c, "trusted") })
	t.Def("server_facts", 0, 0, func(c *ruby.Call) ruby.Value { return topVariable(c, "server_facts") })
	t.Def("environment_name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Symbol(runtimeOf(c).world.Environment) })
	t.Def("parameters", 0, 0, func(c *ruby.Call) ruby.Value {
		_, assigned := inspectorOf(c).Classified()
		all := c.Send(topVariable(c, "facts"), "merge", topVariable(c, "server_facts"))
		if assigned.Len() > 0 {
			all = c.Send(all, "merge", runtimeOf(c).toRuby(assigned))
		}
		return c.Send(all, "freeze") // the compile would not see a change
	})
	t.Def("classes", 0, 0, func(c *ruby.Call) ruby.Value {
		if classes, _ := inspectorOf(c).Classified(); len(classes) > 0 {
			c.Refuse("reading the classifier's classes from the node") // a list or a Hash, as the classifier wrote them
		}
		return c.Send(&ruby.Array{}, "freeze")
	})
	leadsTo(t, "facts", factsClass)
	leadsTo(t, "environment", environmentClass)
}

func defineFacts(t *ruby.Table) {
	t.Def("name", 0, 0, certname)
	t.Def("values", 0, 0, func(c *ruby.Call) ruby.Value { return topVariable(c, "facts") })
}

// boundElsewhere are the keys that Puppet may have bound in a compile, and that pullet has no value for.
const boundElsewhere = "avoid_hiera_interpolation_errors http_session lookup_key_recorder plugins root_environment " +
	"server_agent_version ssl_context stringify_rich"

// lookupContext is Puppet.lookup. Code asks it for Bolt's keys, with a block, to tell a compile from a plan.
func lookupContext(c *ruby.Call) ruby.Value {
	rt := runtimeOf(c)
	key, _ := c.Args[0].(ruby.Symbol)
	switch key {
	case "current_environment":
		return rt.part(environmentClass)
	case "environments":
		return rt.part(environmentsClass)
	case "loaders":
		return rt.part(loaderClass)
	case "trusted_information":
		return rt.part(trustedClass)
	case "global_scope":
		return rt.closureScope()
	case "rich_data":
		return ruby.True
	}
	if among(boundElsewhere, string(key)) {
		c.Refuse("Puppet.lookup(%s)", c.Inspect(key))
	}
	if c.Block == nil {
		c.Raise(unboundError, "Unable to lookup '%s'", c.ToS(c.Args[0]))
	}
	return c.Yield()
}

// changeSetting is Puppet[name] = value. Code turns strict off while it reads a variable that may be unset.
func changeSetting(c *ruby.Call) ruby.Value {
	rt, name := runtimeOf(c), c.ToName(c.Args[0])
	if c.Equal(setting(c, name), c.Args[1]) {
		return c.Args[1]
	}
	if name != "strict" {
		c.Refuse("changing the setting %s", name)
	}
	level := c.ToS(c.Args[1])
	if !among("off warning error", level) {
		c.Raise(ruby.ArgumentError, "Invalid value '%s' for parameter strict. Allowed values are 'off', 'warning', 'error'", level)
	}
	rt.inspector().SetStrict(level)
	// $settings keeps the values that the compile began with.
	changed := maps.Clone(rt.world.Settings)
	changed[name] = pcore.String(level)
	rubypuppet.UseSettings(c.Interp, changed)
	return c.Args[1]
}

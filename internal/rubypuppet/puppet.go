package rubypuppet

import (
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/ruby"
)

// Puppet is the module Puppet. A user of the package adds to it with Interp.SetConst and Interp.Def.
var Puppet = module("Puppet")

// DeepMerge is the gem that Puppet has loaded. Only a compile gives it its method.
var DeepMerge = module("DeepMerge")

var (
	extensionModule = module("PuppetX")
	gettextModule   = module("FastGettext::Translation")
)

// LogLevels names the methods that log.
const LogLevels = "debug info notice warning err alert emerg crit"

func init() {
	Puppet.Define(definePuppet, defineLogging, defineErrors)
	extensionModule.Define(func(t *ruby.Table) { t.Namespace("", "") })
	gettextModule.Define(defineGettext)
}

func definePuppet(t *ruby.Table) {
	t.Namespace("Application CompilableResourceType Concurrent Configurer ConfineCollection Context DataBinding DataTypes "+
		"Defaults Environments Etc Face FileBucket FileServing Forge Functions Graph Indirector Interface Log MetaType Network "+
		"Node Pal Parser Plugins Reports Runtime SSL SyntaxCheckers Transaction X509",
		"[]= clear format_backtrace format_exception initialize_facts initialize_settings pop_context push_context")
	t.Nest(Pops, moduleClass, settingsClass)
	version := func(*ruby.Call) ruby.Value { return ruby.Str(settings.PuppetVersion) }
	t.LazyConst("PUPPETVERSION", func(*ruby.Interp) ruby.Value { return version(nil) })
	t.Static("version", 0, 0, version)
	t.Static("[]", 1, 1, readSetting)
	t.Static("settings", 0, 0, func(*ruby.Call) ruby.Value { return ruby.NewObject(settingsClass, nil) })
	t.Static("features", 0, 0, func(c *ruby.Call) ruby.Value { return Constant(c.Interp, "Puppet::Util::Feature::ALL") })
	t.Static("runtime run_mode lookup base_context override", 0, 2, func(c *ruby.Call) ruby.Value {
		runEmbedded(c.Interp, "context")
		return c.Forward(ownModule, c.Name, 0)
	})
}

func defineLogging(t *ruby.Table) {
	t.Static(LogLevels, 0, 1, func(c *ruby.Call) ruby.Value {
		message := c.Arg(0)
		if c.Block != nil && message == nil {
			message = c.Yield()
		}
		return c.Send(ownModule, "log", ruby.Symbol(c.Name), message, nil)
	})
	t.Static("send_log", 2, 2, func(c *ruby.Call) ruby.Value { return c.Send(ownModule, "log", c.Args[0], c.Args[1], nil) })
	t.Static("log_exception", 1, 3, func(c *ruby.Call) ruby.Value {
		if message, ok := c.Arg(1).(*ruby.String); ok {
			return c.Send(Puppet, "err", message)
		}
		return c.Send(Puppet, "err", c.Send(c.Args[0], "message"))
	})
	t.Static("deprecation_warning puppet_deprecation_warning", 1, 2, func(c *ruby.Call) ruby.Value {
		c.Options()
		return warnOnce(c, c.Args[len(c.Args)-1], c.Args[0])
	})
	t.Static("warn_once", 3, 6, func(c *ruby.Call) ruby.Value { return warnOnce(c, c.Args[1], c.Args[2]) })
}

func warnOnce(c *ruby.Call, key, message ruby.Value) ruby.Value {
	s := stateOf(c.Interp)
	if s.warned[c.ToS(key)] {
		return nil
	}
	s.warned[c.ToS(key)] = true
	if c.Overrides(Puppet, "warning") { // by a spec, which expects to hear of it there
		return c.Send(Puppet, "warning", message)
	}
	s.Log.Emit(diag.Entry{Level: diag.Warning, Message: c.ToS(message), At: s.position(), Code: "deprecation"})
	return nil
}

func (s *state) position() diag.Pos {
	if s.At == nil {
		return diag.Pos{}
	}
	return s.At()
}

func defineGettext(t *ruby.Table) {
	t.Complete("")
	t.Def("_ N_", 1, 1, func(c *ruby.Call) ruby.Value { return c.Args[0] })
	t.Def("n_", 3, 3, func(c *ruby.Call) ruby.Value {
		if c.Args[2] == ruby.Int(1) {
			return c.Args[0]
		}
		return c.Args[1]
	})
}

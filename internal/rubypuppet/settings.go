package rubypuppet

import (
	"example.com/pullet/internal/puppet/pcore"
	"example.com/pullet/internal/puppet/settings"
	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/rubypuppet/rubybridge"
)

var (
	settingsClass = &ruby.Class{Name: "Puppet::Settings", Super: ruby.ObjectClass, Includes: []*ruby.Class{ruby.Enumerable}}
	settingClass  = class("Puppet::Settings::BaseSetting", ruby.ObjectClass)
)

func init() {
	settingsClass.Define(defineSettings)
	settingClass.Define(defineSetting)
}

func (s *state) allSettings() settings.Settings {
	switch {
	case s.settings != nil:
	case s.Settings != nil:
		s.settings = s.Settings()
	default:
		s.settings = settings.Defaults(settings.Packaged(), "", "")
	}
	return s.settings
}

// UseSettings replaces the settings that code reads.
func UseSettings(in *ruby.Interp, all settings.Settings) { stateOf(in).settings = all }

func readSetting(c *ruby.Call) ruby.Value { return settingValue(c.Interp, c.ToName(c.Args[0])) }

// settingValue gives nil for a name that Puppet has no setting of.
func settingValue(in *ruby.Interp, name string) ruby.Value {
	v, _ := stateOf(in).allSettings().Get(name)
	switch name {
	case "debug":
		return ruby.False // pullet filters the log itself
	case "name", "strict", "default_file_terminus", "node_terminus", "data_binding_terminus", "catalog_terminus",
		"certificate_revocation", "storeconfigs_backend":
		return ruby.Symbol(pcore.ToString(v))
	}
	return rubybridge.ToRuby(in, v)
}

func defineSettings(t *ruby.Table) {
	t.Nest(settingClass)
	t.Def("[] value value_sym interpolate", 1, 3, readSetting)
	t.Def("[]=", 2, 2, func(c *ruby.Call) ruby.Value { return c.Forward(Puppet, "[]=", 0) })
	t.Def("values", 2, 2, func(c *ruby.Call) ruby.Value { return c.Self }) // the same in every environment and section
	t.Def("set_by_cli? set_by_config? set_in_section?", 1, 3, always(ruby.False))
	t.Def("set_by_cli set_in_section", 1, 2, always(nil))
	t.Def("global_defaults_initialized? app_defaults_initialized?", 0, 0, always(ruby.True))
	t.Def("preferred_run_mode", 0, 0, func(c *ruby.Call) ruby.Value { return c.Send(c.Send(Puppet, "run_mode"), "name") })
	t.Def("use", 0, ruby.Many, always(nil)) // it makes the agent's folders
	t.Def("valid? include?", 1, 1, func(c *ruby.Call) ruby.Value {
		_, ok := settings.Find(c.ToName(c.Args[0]))
		return ruby.Bool(ok)
	})
	t.Def("setting", 1, 1, func(c *ruby.Call) ruby.Value {
		if d, ok := settings.Find(c.ToName(c.Args[0])); ok {
			return ruby.NewObject(settingClass, d)
		}
		return nil
	})
	// These hand a list to its own each, which also serves a call without a block.
	t.Def("each each_pair each_key eachsection", 0, 0, func(c *ruby.Call) ruby.Value {
		list := &ruby.Array{}
		for _, d := range settings.Definitions() {
			switch name := ruby.Symbol(d.Name); c.Name {
			case "each_key":
				list.Items = append(list.Items, name)
			case "eachsection":
				list.Items = append(list.Items, ruby.Symbol(d.Section))
			default:
				list.Items = append(list.Items, ruby.NewArray(name, ruby.NewObject(settingClass, d)))
			}
		}
		return c.SendBlock(c.Send(list, "uniq"), "each", c.Block)
	})
}

func defineSetting(t *ruby.Table) {
	t.Def("name", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Symbol(dataOf[settings.Definition](c).Name) })
	t.Def("section", 0, 0, func(c *ruby.Call) ruby.Value { return ruby.Symbol(dataOf[settings.Definition](c).Section) })
	t.Def("value", 0, 0, func(c *ruby.Call) ruby.Value { return settingValue(c.Interp, dataOf[settings.Definition](c).Name) })
	t.Def("deprecated?", 0, 0, func(c *ruby.Call) ruby.Value {
		return ruby.Bool(dataOf[settings.Definition](c).Name == "configprint")
	})
}

package lib

import (
	"errors"
	"math/big"

	"example.com/pullet/internal/ruby"
	"example.com/pullet/internal/ruby/lib/hocon"
)

var (
	hoconModule     = module("Hocon")
	hoconFactory    = class("Hocon::ConfigFactory", ruby.ObjectClass)
	hoconConfig     = class("Hocon::Impl::SimpleConfig", ruby.ObjectClass)
	hoconError      = class("Hocon::ConfigError", ruby.StandardError)
	hoconParseError = class("Hocon::ConfigError::ConfigParseError", hoconError)
	hoconUnresolved = class("Hocon::ConfigError::UnresolvedSubstitutionError", hoconParseError)
)

func init() {
	hoconModule.Define(func(t *table) {
		t.Nest(hoconFactory, hoconError)
		t.Static("parse", 1, 1, func(c *call) value { return c.Send(parseHOCON(c), "unwrapped") })
	})
	hoconFactory.Define(func(t *table) { t.Static("parse_string", 1, 1, parseHOCON) })
	hoconError.Define(func(t *table) { t.Nest(hoconParseError, hoconUnresolved) })
	hoconConfig.Define(func(t *table) {
		t.Def("resolve root", 0, 0, itself)
		t.Def("unwrapped", 0, 0, func(c *call) value {
			entries, err := state[*hocon.Object](c).Resolve(func(name string) (string, bool) {
				v := c.Send(ruby.NewObject(envClass, nil), "[]", str(name))
				return c.ToS(v), v != nil
			})
			checkHOCON(c.Interp, err)
			return fromHOCON(entries)
		})
	})
	ruby.Export(hoconModule)
	ruby.Provide("hocon hocon/config_factory hocon/config_error")
}

func parseHOCON(c *call) value {
	root, err := hocon.Parse(c.Text(0))
	checkHOCON(c.Interp, err)
	return ruby.NewObject(hoconConfig, root)
}

func checkHOCON(in *interp, err error) {
	switch e, failed := errors.AsType[*hocon.Error](err); {
	case !failed:
	case e.Kind == hocon.Unsupported:
		in.Refuse("%s", e.Reason)
	case e.Kind == hocon.Unresolved:
		in.Raise(hoconUnresolved, "%v", e)
	default:
		in.Raise(hoconParseError, "%v", e)
	}
}

func fromHOCON(v any) value {
	switch v := v.(type) {
	case bool:
		return ruby.Bool(v)
	case string:
		return str(v)
	case *big.Int:
		return ruby.NewInteger(v)
	case float64:
		return ruby.Float(v)
	case []any:
		all := make([]value, len(v))
		for i, item := range v {
			all[i] = fromHOCON(item)
		}
		return list(all...)
	case []hocon.Entry:
		h := ruby.NewHash(len(v))
		for _, entry := range v {
			h.Set(str(entry.Key), fromHOCON(entry.Value))
		}
		return h
	}
	return nil
}

package builtin

import (
	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
)

var formatFuncs = []Func{
	{Name: "sprintf", Params: "Any $format, Any *$values", Legacy: true, Run: func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
		if !is[pcore.String](args[0]) {
			return nil, notAString(args[0])
		}
		return asString(pcore.Sprintf(text(args[0]), args[1:]...))
	}},
	{Name: "scanf", Params: "String $data, String $format, Callable &block?", Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		values, err := scanf(text(args[0]), text(args[1]))
		return through(c, values, err)
	}},
	{Name: "strftime", Run: strftime, Forms: []Form{
		{Params: "Timespan $time_object, String $format"},
		{Params: "Timestamp $time_object, String $format, String $timezone?"},
		{Params: "String $format, String $timezone?"},
	}},
}

func strftime(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	switch t := args[0].(type) {
	case pcore.Timespan:
		return asString(t.Format(text(args[1])))
	case pcore.Timestamp:
		return asString(t.Format(text(args[1]), text(optional(args, 2))))
	}
	deprecated(c, "The argument signature (String format, [String timezone]) is deprecated for #strftime. "+
		"Give a Timestamp first, as in Timestamp().strftime('%F')")
	return strftime(c, append([]pcore.Value{pcore.NewTimestamp(c.Scope.World().Host.Now())}, args...))
}

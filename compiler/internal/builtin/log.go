package builtin

import (
	"fmt"
	"slices"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

const logParams = "Any *$values"

var logFuncs = []Func{
	{Name: "debug", Params: logParams, Result: "Undef", Run: level(diag.Debug).log},
	{Name: "info", Params: logParams, Result: "Undef", Run: level(diag.Info).log},
	{Name: "notice", Params: logParams, Result: "Undef", Run: level(diag.Notice).log},
	{Name: "warning", Params: logParams, Result: "Undef", Run: level(diag.Warning).log},
	{Name: "err", Params: logParams, Result: "Undef", Run: level(diag.Err).log},
	{Name: "alert", Params: logParams, Result: "Undef", Run: level(diag.Alert).log},
	{Name: "emerg", Params: logParams, Result: "Undef", Run: level(diag.Emerg).log},
	{Name: "crit", Params: logParams, Result: "Undef", Run: level(diag.Crit).log},
}

type level diag.Level

func (l level) log(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	words := make([]string, len(args))
	for i, v := range args {
		words[i] = text(v)
		if len(words[i]) > pcore.MaxText {
			return nil, fmt.Errorf("the message is too long: the limit is %d MiB", pcore.MaxText>>20)
		}
	}
	c.Scope.Log(diag.Level(l), strings.Join(words, " "))
	return pcore.Undef, nil
}

// deprecated warns of one thing once in a compile.
func deprecated(c *call.Call, message string) {
	world := c.Scope.World()
	if !slices.Contains(world.Deprecations, message) {
		world.Deprecations = append(world.Deprecations, message)
		world.Log.Emit(diag.Entry{Level: diag.Warning, Message: message, At: c.At, Code: "deprecated"})
	}
}

package builtin

import (
	"errors"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/diag"
	"example.com/pullet/internal/puppet/pcore"
)

var flowFuncs = []Func{
	{Name: "with", Params: "Any *$arg, Callable &block", Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		return c.Block.Yield(args...)
	}},
	{Name: "then", Params: "Any $arg, Callable[1, 1] &block", Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		if args[0] == pcore.Undef {
			return pcore.Undef, nil
		}
		return c.Block.Yield(args[0])
	}},
	{Name: "lest", Params: "Any $arg, Callable[0, 0] &block", Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		if args[0] != pcore.Undef {
			return args[0], nil
		}
		return c.Block.Yield()
	}},
	{Name: "call", Forms: []Form{
		{Params: "String $function_name, Any *$arguments, Callable &block?", Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
			return c.Scope.Call(text(args[0]), c.At, args[1:], c.Block)
		}},
		{Params: "Deferred $deferred", Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
			return Resolve(c.Scope.Top(), c.At, args[0])
		}},
	}},
	{Name: "fail", Params: "Any *$values", Legacy: true, Run: func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
		words := make([]string, len(args))
		for i, v := range args {
			words[i] = pcore.RubyString(v)
		}
		return nil, errors.New(strings.Join(words, " "))
	}},
}

// Resolve replaces each Deferred in v with the result of its call, innermost first.
// One whose name starts with $ reads that variable, and digs into it with its arguments.
func Resolve(scope call.Scope, at diag.Pos, v pcore.Value) (pcore.Value, error) {
	return pcore.Rewrite(v, func(v pcore.Value) (pcore.Value, error) {
		deferred, ok := v.(*pcore.Deferred)
		if !ok {
			return v, nil
		}
		name, isVariable := strings.CutPrefix(deferred.Name, "$")
		if !isVariable {
			return scope.Call(name, at, deferred.Arguments, nil)
		}
		v, ok = scope.Var(name)
		if !ok {
			return pcore.Undef, scope.Unset(name, at)
		}
		return dig(v, deferred.Arguments)
	})
}

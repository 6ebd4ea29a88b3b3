package builtin

import (
	"fmt"
	"strings"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
)

var collectionFuncs = []Func{
	{Name: "length", Run: length, Forms: []Form{{Params: "Collection $arg"}, {Params: "String $arg"}, {Params: "Binary $arg"}}},
	{Name: "size", Run: length, Params: "Variant[Collection, String, Binary] $arg"},
	{Name: "empty", Run: empty, Forms: []Form{
		{Params: "Collection $coll"}, {Params: "Sensitive[String] $str"}, {Params: "String $str"},
		{Params: "Numeric $num"}, {Params: "Binary $bin"}, {Params: "Undef $x"},
	}},
	{Name: "keys", Params: "Hash $hsh", Run: func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
		return args[0].(*pcore.Hash).Keys(), nil
	}},
	{Name: "values", Params: "Hash $hsh", Run: func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
		return args[0].(*pcore.Hash).Values(), nil
	}},
	{Name: "flatten", Params: "Any *$args", Run: func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
		return flatten(args)
	}},
	{Name: "join", Params: "Array $arg, String $delimiter?", Run: func(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
		delimiter := text(optional(args, 1))
		if err := checkJoinedSize(args[0], len(delimiter)); err != nil {
			return nil, err
		}
		return pcore.String(join(args[0].(pcore.Array), delimiter)), nil
	}},
	{Name: "unique", Run: unique, Forms: []Form{
		{Params: "String $string, Callable[String] &block?"},
		{Params: "Hash $hash, Callable[Any] &block?", Run: uniqueInHash},
		{Params: "Array $array, Callable[Any] &block?"},
		{Params: "Iterable $iterable, Callable[Any] &block?"},
	}},
}

// length counts characters in a String, not bytes, as Puppet does.
func length(_ *call.Call, args []pcore.Value) (pcore.Value, error) {
	switch v := args[0].(type) {
	case pcore.Array:
		return pcore.Integer(len(v)), nil
	case pcore.Binary:
		return pcore.Integer(len(v)), nil
	}
	return pcore.Integer(args[0].(interface{ Len() int }).Len()), nil
}

func empty(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	switch v := args[0].(type) {
	case pcore.Sensitive:
		return pcore.Boolean(text(v.Unwrap()) == ""), nil
	case pcore.Integer, pcore.Float:
		deprecated(c, "Calling function empty() with Numeric value is deprecated.")
		return pcore.Boolean(false), nil
	case pcore.Array, *pcore.Hash:
		n, err := length(c, args)
		return pcore.Boolean(n == pcore.Integer(0)), err
	}
	return pcore.Boolean(text(args[0]) == ""), nil
}

func flatten(values pcore.Array) (pcore.Array, error) {
	if err := pcore.CheckSize(values); err != nil {
		return nil, err
	}
	return pcore.Flatten(values...), nil
}

// checkJoinedSize refuses a text that would be vast, as one long String that is listed many times makes it.
func checkJoinedSize(values pcore.Value, gap int) error {
	if err := pcore.CheckSize(values); err != nil {
		return err
	}
	size := 0
	if pcore.Holds(values, func(v pcore.Value) bool {
		s, _ := v.(pcore.String)
		size += len(s) + gap
		return size > pcore.MaxText
	}) {
		return fmt.Errorf("the joined text is too long: the limit is %d MiB", pcore.MaxText>>20)
	}
	return nil
}

// join is Ruby's, in which a nested array that is empty still takes a place.
func join(values pcore.Array, delimiter string) string {
	texts := make([]string, len(values))
	for i, v := range values {
		if nested, ok := v.(pcore.Array); ok {
			texts[i] = join(nested, delimiter)
		} else {
			texts[i] = pcore.RubyString(v)
		}
	}
	return strings.Join(texts, delimiter)
}

func unique(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	it := sequence(args[0])
	if it.Len() == 1 && (is[pcore.Array](args[0]) || is[pcore.String](args[0])) {
		return args[0], nil // Ruby does not ask the lambda about a lone value
	}
	seen, kept := &pcore.Hash{}, pcore.Array{}
	err := walk(c, it, func(_ int64, v pcore.Value) error {
		key, err := through(c, v, nil)
		if err != nil {
			return err
		}
		seen.Set(key, pcore.Undef)
		if seen.Len() > len(kept) {
			kept = append(kept, v)
		}
		return nil
	})
	if is[pcore.String](args[0]) {
		return asString(join(kept, ""), err)
	}
	return kept, err
}

// uniqueInHash maps the keys of each group of like values to those values.
func uniqueInHash(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	groups := &pcore.Hash{}
	for key, v := range args[0].(*pcore.Hash).All() {
		likeness, err := through(c, v, nil)
		if err != nil {
			return nil, err
		}
		group, ok := groups.Get(likeness)
		if !ok {
			group = &pcore.Hash{}
			groups.Set(likeness, group)
		}
		group.(*pcore.Hash).Set(key, v)
	}
	result := pcore.NewHash(groups.Len())
	for _, group := range groups.All() {
		result.Set(group.(*pcore.Hash).Keys(), pcore.Array(pcore.Unique(group.(*pcore.Hash).Values())))
	}
	return result, nil
}

package builtin

import (
	"errors"
	"fmt"

	"example.com/pullet/compiler/internal/call"
	"example.com/pullet/internal/puppet/pcore"
)

// visitForms are the signatures of a function whose lambda takes a value, or a key and a value.
var visitForms = []Form{
	{Params: "Hash $hash, Callable[2, 2] &block"},
	{Params: "Hash $hash, Callable[1, 1] &block"},
	{Params: "Iterable $enumerable, Callable[2, 2] &block"},
	{Params: "Iterable $enumerable, Callable[1, 1] &block"},
}

var groupForms = []Form{
	{Params: "Collection $collection, Callable[1, 1] &block"},
	{Params: "Array $array, Callable[2, 2] &block"},
	{Params: "Collection $collection, Callable[2, 2] &block"},
}

var iterationFuncs = []Func{
	{Name: "each", Forms: visitForms, Run: each},
	{Name: "map", Forms: visitForms, Run: mapEach},
	{Name: "filter", Forms: visitForms, Run: filter},
	{Name: "all", Forms: visitForms, Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		i, err := search(c, sequence(args[0]), false)
		return pcore.Boolean(i < 0), err
	}},
	{Name: "any", Forms: visitForms, Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
		i, err := search(c, sequence(args[0]), true)
		return pcore.Boolean(i >= 0), err
	}},
	{Name: "index", Run: index, Forms: []Form{
		{Params: "Hash $hash, Callable[2, 2] &block"},
		{Params: "Hash $hash, Callable[1, 1] &block"},
		{Params: "Iterable $enumerable, Callable[2, 2] &block"},
		{Params: "Iterable $enumerable, Callable[1, 1] &block"},
		{Params: "String $str, Variant[String, Regexp] $match", Run: indexInText},
		{Params: "Iterable $enumerable, Any $match"},
	}},
	{Name: "reduce", Run: reduce, Forms: []Form{
		{Params: "Iterable $enumerable, Callable[2, 2] &block"},
		{Params: "Iterable $enumerable, Any $memo, Callable[2, 2] &block"},
	}},
	{Name: "group_by", Forms: groupForms, Result: "Hash", Run: groupBy},
	{Name: "partition", Forms: groupForms, Result: "Tuple[Array, Array]", Run: partition},
	{Name: "slice", Run: slice, Forms: []Form{
		{Params: "Hash $hash, Integer[1] $slice_size, Callable &block?"},
		{Params: "Iterable $enumerable, Integer[1] $slice_size, Callable &block?"},
	}},
	{
		Name:  "reverse_each",
		Forms: []Form{{Params: "Iterable $iterable"}, {Params: "Iterable $iterable, Callable[1, 1] &block"}},
		Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
			return iterateOrReturn(c, sequence(args[0]).Reverse())
		},
	},
	{
		Name: "step",
		Forms: []Form{
			{Params: "Iterable $iterable, Integer[1] $step"},
			{Params: "Iterable $iterable, Integer[1] $step, Callable[1, 1] &block"},
		},
		Run: func(c *call.Call, args []pcore.Value) (pcore.Value, error) {
			return iterateOrReturn(c, sequence(args[0]).Step(int64(args[1].(pcore.Integer))))
		},
	},
}

// sequence is for a value that a signature has found Iterable.
func sequence(v pcore.Value) *pcore.Iterator {
	it, _ := pcore.Iterate(v)
	return it
}

// grace is how far a range that is too long may be read, in case the lambda means to stop early.
const grace = 50_000

// errFound ends a walk that has what it was after.
var errFound = errors.New("found")

// walk visits each value in turn, until visit returns an error.
func walk(c *call.Call, it *pcore.Iterator, visit func(i int64, v pcore.Value) error) error {
	for i := range it.Len() {
		if i > 0 && i%grace == 0 {
			if err := it.CheckLen(); err != nil {
				return err
			}
			if ctx := c.Scope.World().Context; ctx != nil && ctx.Err() != nil {
				return ctx.Err()
			}
		}
		if err := visit(i, it.At(i)); err != nil {
			return err
		}
	}
	return nil
}

func unlessBreak(err error) error {
	if errors.Is(err, call.ErrBreak) {
		return nil
	}
	return err
}

func takes(block call.Block, n int) bool {
	least, most := block.Arity()
	return least <= n && (most < 0 || n <= most)
}

// yieldEach is walk that first gives each value to the lambda, with its key or index if withKey is set.
func yieldEach(c *call.Call, it *pcore.Iterator, withKey bool, use func(i int64, v, result pcore.Value) error) error {
	return walk(c, it, func(i int64, v pcore.Value) error {
		var args []pcore.Value
		switch {
		case !withKey:
			args = []pcore.Value{v}
		case it.Pairs():
			args = v.(pcore.Array)
		default:
			args = []pcore.Value{pcore.Integer(i), v}
		}
		result, err := c.Block.Yield(args...)
		if err != nil || use == nil {
			return err
		}
		return use(i, v, result)
	})
}

func each(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	return args[0], unlessBreak(yieldEach(c, sequence(args[0]), takes(c.Block, 2), nil))
}

func iterateOrReturn(c *call.Call, it *pcore.Iterator) (pcore.Value, error) {
	if c.Block == nil {
		return it, nil
	}
	least, most := c.Block.Arity()
	takesJustOne := least == 1 && most == 1
	return pcore.Undef, unlessBreak(walk(c, it, func(_ int64, v pcore.Value) error {
		args, spread := v.(pcore.Array)
		if takesJustOne || !spread {
			args = pcore.Array{v}
		}
		_, err := c.Block.Yield(args...)
		return err
	}))
}

func mapEach(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	it := sequence(args[0])
	results := make(pcore.Array, 0, min(it.Len(), grace))
	err := yieldEach(c, it, takes(c.Block, 2), func(_ int64, _, result pcore.Value) error {
		results = append(results, result)
		return nil
	})
	return results, unlessBreak(err)
}

func filter(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	kept := pcore.Array{}
	err := yieldEach(c, sequence(args[0]), takes(c.Block, 2), func(_ int64, v, result pcore.Value) error {
		if pcore.Truthy(result) {
			kept = append(kept, v)
		}
		return nil
	})
	if !is[*pcore.Hash](args[0]) {
		return kept, unlessBreak(err)
	}
	hash := pcore.NewHash(len(kept))
	for _, pair := range kept {
		hash.Set(pair.(pcore.Array)[0], pair.(pcore.Array)[1])
	}
	// Puppet's filter does not stop a break() in a Hash, so it ends the iteration around this one.
	return hash, err
}

// search gives the place of the first value for which the lambda gives the wanted truth, or -1.
func search(c *call.Call, it *pcore.Iterator, wanted bool) (int64, error) {
	found := int64(-1)
	err := yieldEach(c, it, takes(c.Block, 2), func(i int64, _, result pcore.Value) error {
		if pcore.Truthy(result) != wanted {
			return nil
		}
		found = i
		return errFound
	})
	if found >= 0 {
		return found, nil
	}
	return -1, err
}

func index(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	it, key := sequence(args[0]), pcore.Undef
	err := walk(c, it, func(i int64, v pcore.Value) (err error) {
		pair := pcore.Array{pcore.Integer(i), v}
		if it.Pairs() {
			pair = v.(pcore.Array)
		}
		var result pcore.Value
		switch {
		case c.Block == nil:
			result = pcore.Boolean(pcore.Same(pair[1], args[1]))
		case takes(c.Block, 2):
			result, err = c.Block.Yield(pair...)
		default:
			result, err = c.Block.Yield(pair[1])
		}
		if err == nil && pcore.Truthy(result) {
			key, err = pair[0], errFound
		}
		return err
	})
	if errors.Is(err, errFound) {
		err = nil
	}
	return key, err
}

func reduce(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	const harmless = 15 // steps, in which a memo that doubles cannot yet grow vast
	memo, it := optional(args, 1), sequence(args[0])
	err := walk(c, it, func(i int64, v pcore.Value) (err error) {
		if i > 0 || len(args) > 1 {
			v, err = c.Block.Yield(memo, v)
		}
		if err != nil {
			return err
		}
		// Measuring at each power of two, and at the end, keeps the cost in proportion.
		memo = v
		if i > harmless && (i&(i-1) == 0 || i == it.Len()-1) {
			return pcore.CheckSize(memo)
		}
		return nil
	})
	return memo, unlessBreak(err)
}

func groupBy(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	groups := &pcore.Hash{}
	return groups, yieldEach(c, sequence(args[0]), !takes(c.Block, 1), func(_ int64, v, key pcore.Value) error {
		found, _ := groups.Get(key)
		group, _ := found.(pcore.Array)
		groups.Set(key, append(group, v))
		return nil
	})
}

func partition(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	yes, no := pcore.Array{}, pcore.Array{}
	err := yieldEach(c, sequence(args[0]), !takes(c.Block, 1), func(_ int64, v, result pcore.Value) error {
		if pcore.Truthy(result) {
			yes = append(yes, v)
		} else {
			no = append(no, v)
		}
		return nil
	})
	return pcore.Array{yes, no}, err
}

func slice(c *call.Call, args []pcore.Value) (pcore.Value, error) {
	it, size := sequence(args[0]), int64(args[1].(pcore.Integer))
	spread, err := spreadsSlice(c.Block, size)
	if err != nil {
		return nil, err
	}
	filler := pcore.Undef
	if is[*pcore.Hash](args[0]) {
		filler = pcore.Array{}
	}
	var part pcore.Array
	parts, length := pcore.Array{}, it.SliceSize(size)
	err = walk(c, it, func(i int64, v pcore.Value) (err error) {
		part = append(part, v)
		if int64(len(part)) < length && i < it.Len()-1 {
			return nil
		}
		switch {
		case c.Block == nil:
			parts = append(parts, part)
		case spread:
			for int64(len(part)) < size {
				part = append(part, filler)
			}
			_, err = c.Block.Yield(part...)
		default:
			_, err = c.Block.Yield(part)
		}
		part = nil
		return err
	})
	if c.Block == nil {
		return parts, err
	}
	return args[0], unlessBreak(err)
}

// spreadsSlice reports whether the lambda takes a slice's values one to a parameter.
func spreadsSlice(block call.Block, size int64) (bool, error) {
	if block == nil {
		return false, nil
	}
	switch least, most := block.Arity(); {
	case size > pcore.MaxElements:
		return false, fmt.Errorf("slice(): the limit for the size of a slice is %d", pcore.MaxElements)
	case least != most || int64(most) == size:
		return size > 1, nil
	case most == 0:
		return false, errors.New("slice(): block must define at least one parameter. Block has 0.")
	case most == 1:
		return false, nil
	default:
		return false, fmt.Errorf("slice(): block must define one parameter, or the same number of parameters "+
			"as the given size of the slice (%d). Block has %d", size, most)
	}
}

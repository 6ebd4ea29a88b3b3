package lib

import (
	"slices"

	"example.com/pullet/internal/ruby"
)

func init() { ruby.ArrayClass.Define(defineArraySets, defineCombinations) }

func keySet(items []value) *ruby.Hash {
	set := ruby.NewHash(len(items))
	for _, item := range items {
		set.Set(item, ruby.True)
	}
	return set
}

func defineArraySets(t *table) {
	difference := func(c *call) value {
		drop := ruby.NewHash(0)
		for _, arg := range c.Args {
			for _, item := range c.ToAry(arg).Items {
				addKey(drop, item)
			}
		}
		return filter(c, func(v value) bool { return !hasKey(drop, v) })
	}
	intersection := func(c *call) *ruby.Array {
		sets, seen := make([]*ruby.Hash, len(c.Args)), ruby.NewHash(0)
		for i, arg := range c.Args {
			sets[i] = keySet(c.ToAry(arg).Items)
		}
		return filter(c, func(v value) bool {
			return !slices.ContainsFunc(sets, func(set *ruby.Hash) bool { return !hasKey(set, v) }) && addKey(seen, v)
		})
	}
	t.Def("-", 1, 1, difference)
	t.Def("difference", 0, many, difference)
	t.Def("&", 1, 1, func(c *call) value { return intersection(c) })
	t.Def("|", 1, 1, union)
	t.Def("intersection", 0, many, func(c *call) value {
		if len(c.Args) == 0 {
			return list(copyOf(c.Interp, items(c))...)
		}
		return intersection(c)
	})
	t.Def("intersect?", 1, 1, func(c *call) value { return ruby.Bool(len(intersection(c).Items) > 0) })
	t.Def("union", 0, many, union)
}

func union(c *call) value {
	all, seen := list(), ruby.NewHash(0)
	for _, part := range append([]value{c.Self}, c.Args...) {
		for _, item := range c.ToAry(part).Items {
			if addKey(seen, item) {
				push(c.Interp, all, item)
			}
		}
	}
	return all
}

// arrangements yields each choice of k items. start gives the first index allowed after index i, and distinct
// forbids using an index twice.
func arrangements(c *call, k int, distinct bool, start func(i int) int) value {
	all := slices.Clone(items(c))
	used := make([]bool, len(all))
	var choose func(chosen []value, from int)
	choose = func(chosen []value, from int) {
		c.Enter()
		if len(chosen) == k {
			c.Yield(list(slices.Clone(chosen)...))
		}
		for i := from; i < len(all) && len(chosen) < k; i++ {
			if !used[i] {
				used[i] = distinct
				choose(append(chosen, all[i]), start(i))
				used[i] = false
			}
		}
		c.Leave()
	}
	choose(nil, 0)
	return c.Self
}

func defineCombinations(t *table) {
	anywhere := func(int) int { return 0 }
	iterator(t, "combination", 1, 1, func(c *call) value { return arrangements(c, c.Int(0), false, func(i int) int { return i + 1 }) })
	iterator(t, "repeated_combination", 1, 1, func(c *call) value { return arrangements(c, c.Int(0), false, func(i int) int { return i }) })
	iterator(t, "permutation", 0, 1, func(c *call) value {
		return arrangements(c, c.ToInt(orElse(c.Arg(0), ruby.Int(len(items(c))))), true, anywhere)
	})
	iterator(t, "repeated_permutation", 1, 1, func(c *call) value { return arrangements(c, c.Int(0), false, anywhere) })
	t.Def("product", 0, many, func(c *call) value {
		rows := []value{list()}
		for _, factor := range append([]value{c.Self}, c.Args...) {
			column := c.ToAry(factor).Items
			reserve(c.Interp, len(rows), len(column)*(len(c.Args)+4)*itemSize)
			var longer []value
			for _, row := range rows {
				for _, item := range column {
					longer = append(longer, list(append(slices.Clone(row.(*ruby.Array).Items), item)...))
				}
			}
			rows = longer
		}
		if c.Block != nil {
			return yieldAll(c, slices.Values(rows))
		}
		return list(rows...)
	})
}

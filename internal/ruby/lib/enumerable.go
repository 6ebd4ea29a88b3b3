package lib

import (
	"iter"
	"math"
	"slices"

	"example.com/pullet/internal/ruby"
)

func init() {
	ruby.Enumerable.Define(defineWalking, defineSearching, defineMapping, defineGrouping, defineFolding)
}

// elements yields what v.each yields. Several values yielded at once come as one Array.
func elements(in *interp, v value) iter.Seq[value] {
	return func(yield func(value) bool) {
		switch v := v.(type) {
		case *ruby.Array:
			for i := 0; i < len(v.Items) && yield(v.Items[i]); i++ {
				in.Step()
			}
		case *ruby.Hash:
			for key, item := range v.All() {
				if !yield(list(key, item)) {
					return
				}
			}
		case *ruby.Range:
			walkRange(in, v, yield)
		default:
			in.Breakable(func(stop func()) {
				in.SendBlock(v, "each", ruby.NewProc(func(args []value) value {
					item := packed(args)
					if len(args) > 1 {
						ruby.Local[several](in).latest = item
					}
					if !yield(item) {
						stop()
					}
					return nil
				}))
			})
		}
	}
}

// several remembers the latest Array that stands for values which were yielded side by side.
type several struct{ latest value }

// yieldApart gives the block such values side by side again, as some of Enumerable's methods do.
func yieldApart(c *call, item value) value {
	if _, isObject := c.Self.(*ruby.Object); isObject && item != nil && item == ruby.Local[several](c.Interp).latest {
		return c.Yield(item.(*ruby.Array).Items...)
	}
	return c.Yield(item)
}

func packed(args []value) value {
	switch len(args) {
	case 0:
		return nil
	case 1:
		return args[0]
	}
	return list(slices.Clone(args)...)
}

func members(c *call) iter.Seq[value] { return elements(c.Interp, c.Self) }

// push adds to an Array within the memory budget.
func push(in *interp, a *ruby.Array, items ...value) {
	extend(in, len(a.Items)*itemSize, len(items)*itemSize)
	a.Items = append(a.Items, items...)
}

// collect returns a new slice of all that v.each yields.
func collect(in *interp, v value) []value {
	switch v := v.(type) {
	case *ruby.Array:
		return copyOf(in, v.Items)
	case *ruby.Range:
		if v.End == nil {
			in.Raise(ruby.RangeError, "cannot convert endless range to an array")
		}
	}
	all := list()
	for item := range elements(in, v) {
		push(in, all, item)
	}
	return all.Items
}

func take(in *interp, v value, n int) *ruby.Array {
	taken := list()
	if n > 0 {
		for item := range elements(in, v) {
			push(in, taken, item)
			if len(taken.Items) == n {
				break
			}
		}
	}
	return taken
}

func passes(c *call, args ...value) bool { return ruby.Truthy(c.Yield(args...)) }

// iterator defines a method that returns an Enumerator when it has no block.
func iterator(t *table, names string, least, most int, f ruby.Native) {
	t.Def(names, least, most, func(c *call) value {
		if c.Block == nil {
			return enumerate(c)
		}
		return f(c)
	})
}

// yieldAll gives each item to the block and returns the receiver. With no block it returns an Enumerator.
func yieldAll(c *call, items iter.Seq[value]) value {
	if c.Block == nil {
		return enumerate(c)
	}
	for item := range items {
		c.Yield(item)
	}
	return c.Self
}

// listOrYield returns the items, or else gives each to the block and returns nil.
func listOrYield(c *call, items *ruby.Array) value {
	if c.Block == nil {
		return items
	}
	yieldAll(c, slices.Values(items.Items))
	return nil
}

func defineWalking(t *table) {
	t.Def("to_a entries", 0, 0, func(c *call) value { return list(collect(c.Interp, c.Self)...) })
	t.Def("each_entry", 0, 0, func(c *call) value { return yieldAll(c, members(c)) })
	iterator(t, "each_with_index", 0, 0, func(c *call) value {
		var i ruby.Int
		for item := range members(c) {
			c.Yield(item, i)
			i++
		}
		return c.Self
	})
	iterator(t, "each_with_object", 1, 1, func(c *call) value {
		for item := range members(c) {
			c.Yield(item, c.Args[0])
		}
		return c.Args[0]
	})
	iterator(t, "reverse_each", 0, 0, func(c *call) value {
		for _, item := range slices.Backward(collect(c.Interp, c.Self)) {
			c.Yield(item)
		}
		return c.Self
	})
	iterator(t, "cycle", 0, 1, func(c *call) value {
		rounds := c.ToInt(orElse(c.Arg(0), ruby.Int(math.MaxInt)))
		if rounds <= 0 {
			return nil
		}
		items := collect(c.Interp, c.Self)
		for i := 0; len(items) > 0 && i < rounds; i++ {
			yieldAll(c, slices.Values(items))
		}
		return nil
	})
	t.Def("each_slice", 1, 1, func(c *call) value {
		n := windowSize(c, "invalid slice size")
		return yieldAll(c, func(yield func(value) bool) {
			var slice []value
			for item := range members(c) {
				slice = append(slice, item)
				if len(slice) == n {
					yield(list(slice...))
					slice = nil
				}
			}
			if slice != nil {
				yield(list(slice...))
			}
		})
	})
	t.Def("each_cons", 1, 1, func(c *call) value {
		n := windowSize(c, "invalid size")
		return yieldAll(c, func(yield func(value) bool) {
			var window []value
			for item := range members(c) {
				window = append(window, item)
				if len(window) == n {
					yield(list(slices.Clone(window)...))
					window = window[1:]
				}
			}
		})
	})
	t.Def("first", 0, 1, func(c *call) value {
		if len(c.Args) == 0 {
			return at(take(c.Interp, c.Self, 1).Items, 0)
		}
		return take(c.Interp, c.Self, count(c, 0, "attempt to take negative size"))
	})
	t.Def("take", 1, 1, func(c *call) value {
		return take(c.Interp, c.Self, count(c, 0, "attempt to take negative size"))
	})
	t.Def("drop", 1, 1, func(c *call) value {
		n, items := count(c, 0, "attempt to drop negative size"), collect(c.Interp, c.Self)
		return list(items[min(n, len(items)):]...)
	})
	iterator(t, "take_while", 0, 0, func(c *call) value {
		taken := list()
		for item := range members(c) {
			if !ruby.Truthy(yieldApart(c, item)) {
				break
			}
			push(c.Interp, taken, item)
		}
		return taken
	})
	iterator(t, "drop_while", 0, 0, func(c *call) value {
		dropping := true
		return filter(c, func(item value) bool {
			dropping = dropping && passes(c, item)
			return !dropping
		})
	})
}

func windowSize(c *call, complaint string) int {
	if count(c, 0, complaint) == 0 {
		c.Raise(ruby.ArgumentError, "%s", complaint)
	}
	return c.Int(0)
}

func filter(c *call, keep func(value) bool) *ruby.Array {
	kept := list()
	for item := range members(c) {
		if keep(item) {
			push(c.Interp, kept, item)
		}
	}
	return kept
}

// tally counts the members for which test gives want, and stops at enough.
func tally(c *call, test func(value) bool, want bool, enough int) int {
	n := 0
	for item := range members(c) {
		if test(item) == want {
			n++
			if n == enough {
				break
			}
		}
	}
	return n
}

// predicate is the test of any? and its kin: a pattern, a block or plain truth.
func predicate(c *call) func(value) bool {
	switch {
	case len(c.Args) > 0:
		return func(v value) bool { return c.Matches(c.Args[0], v) }
	case c.Block != nil:
		return func(v value) bool { return ruby.Truthy(yieldApart(c, v)) }
	}
	return ruby.Truthy
}

// equalOrPasses is the test of count and index: equality with the argument, or else the block.
func equalOrPasses(c *call) func(value) bool {
	if len(c.Args) > 0 {
		return func(v value) bool { return c.Equal(v, c.Args[0]) }
	}
	return func(v value) bool { return c.Block == nil || ruby.Truthy(yieldApart(c, v)) }
}

func defineSearching(t *table) {
	t.Def("any?", 0, 1, func(c *call) value { return ruby.Bool(tally(c, predicate(c), true, 1) == 1) })
	t.Def("none?", 0, 1, func(c *call) value { return ruby.Bool(tally(c, predicate(c), true, 1) == 0) })
	t.Def("one?", 0, 1, func(c *call) value { return ruby.Bool(tally(c, predicate(c), true, 2) == 1) })
	t.Def("all?", 0, 1, func(c *call) value { return ruby.Bool(tally(c, predicate(c), false, 1) == 0) })
	t.Def("count", 0, 1, func(c *call) value { return ruby.Int(tally(c, equalOrPasses(c), true, -1)) })
	t.Def("include? member?", 1, 1, func(c *call) value { return ruby.Bool(tally(c, equalOrPasses(c), true, 1) == 1) })
	iterator(t, "find detect", 0, 1, func(c *call) value {
		for item := range members(c) {
			if passes(c, item) {
				return item
			}
		}
		if c.Arg(0) != nil {
			return c.Send(c.Args[0], "call")
		}
		return nil
	})
	t.Def("find_index", 0, 1, findIndex)
	iterator(t, "select filter find_all", 0, 0, func(c *call) value { return filter(c, func(v value) bool { return passes(c, v) }) })
	iterator(t, "reject", 0, 0, func(c *call) value { return filter(c, func(v value) bool { return !passes(c, v) }) })
	t.Def("compact", 0, 0, func(c *call) value { return filter(c, func(v value) bool { return v != nil }) })
	for name, wanted := range map[string]bool{"grep": true, "grep_v": false} {
		t.Def(name, 1, 1, func(c *call) value {
			if c.Block == nil {
				defer c.SetLastMatch(c.LastMatch())
			}
			found := list()
			for item := range members(c) {
				if c.Matches(c.Args[0], item) == wanted {
					push(c.Interp, found, keyOf(c, item))
				}
			}
			return found
		})
	}
	t.Def("uniq", 0, 0, func(c *call) value {
		seen := ruby.NewHash(0)
		if c.Block == nil {
			return filter(c, func(item value) bool { return addKey(seen, item) })
		}
		return filter(c, func(item value) bool { return addKey(seen, yieldApart(c, item)) })
	})
}

func findIndex(c *call) value {
	if len(c.Args) == 0 && c.Block == nil {
		return enumerate(c)
	}
	test, i := equalOrPasses(c), 0
	for item := range members(c) {
		if test(item) {
			return ruby.Int(i)
		}
		i++
	}
	return nil
}

// keyOf is what the block makes of an item, or the item if there is no block.
func keyOf(c *call, item value) value {
	if c.Block == nil {
		return item
	}
	return c.Yield(item)
}

// addKey reports whether key was new to a Hash that serves as a set.
func addKey(set *ruby.Hash, key value) bool {
	before := set.Len()
	set.Set(key, ruby.True)
	return set.Len() > before
}

func hasKey(h *ruby.Hash, key value) bool {
	_, ok := h.Get(key)
	return ok
}

func asArray(in *interp, v value) (*ruby.Array, bool) {
	return ruby.TryConvert[*ruby.Array](in, v, "to_ary")
}

// mapMembers hands the block several values where each yields several.
func mapMembers(c *call) *ruby.Array {
	mapped := list()
	switch self := c.Self.(type) {
	case *ruby.Object:
		c.SendBlock(self, "each", ruby.NewProc(func(args []value) value {
			push(c.Interp, mapped, c.Yield(args...))
			return nil
		}))
	default:
		_, pairs := self.(*ruby.Hash)
		pairs = pairs && c.Block.Arity() > 1
		for item := range members(c) {
			if pairs {
				push(c.Interp, mapped, c.Yield(item.(*ruby.Array).Items...))
			} else {
				push(c.Interp, mapped, c.Yield(item))
			}
		}
	}
	return mapped
}

func defineMapping(t *table) {
	iterator(t, "map collect", 0, 0, func(c *call) value { return mapMembers(c) })
	iterator(t, "filter_map", 0, 0, func(c *call) value {
		return list(slices.DeleteFunc(mapMembers(c).Items, func(v value) bool { return !ruby.Truthy(v) })...)
	})
	iterator(t, "flat_map collect_concat", 0, 0, func(c *call) value {
		flat := list()
		flatten(c.Interp, flat, mapMembers(c).Items, 1)
		return flat
	})
	t.Def("to_h", 0, 0, pairsToHash)
	t.Def("zip", 0, many, func(c *call) value {
		rows := collect(c.Interp, c.Self)
		reserve(c.Interp, len(rows), (len(c.Args)+1)*itemSize)
		columns := make([][]value, len(c.Args))
		for i, arg := range c.Args {
			if !c.RespondTo(arg, "each") && len(rows) == 0 {
				c.Refuse("zip of nothing with a %s", ruby.Describe(arg))
			} else if !c.RespondTo(arg, "each") {
				c.Raise(ruby.TypeError, "wrong argument type %s (must respond to :each)", ruby.ClassOf(arg).Name)
			}
			columns[i] = take(c.Interp, arg, len(rows)).Items
		}
		for i, item := range rows {
			row := list(item)
			for _, column := range columns {
				row.Items = append(row.Items, at(column, i))
			}
			rows[i] = row
			_, fromArray := c.Self.(*ruby.Array)
			if c.Block != nil && len(row.Items) == 1 && (!fromArray || c.Block.Arity() > 1) {
				c.Yield(item)
			} else if c.Block != nil {
				c.Yield(row)
			}
		}
		if c.Block != nil {
			return nil
		}
		return list(rows...)
	})
}

func pairsToHash(c *call) value {
	h, i := ruby.NewHash(0), 0
	_, indexed := c.Self.(*ruby.Array)
	for item := range members(c) {
		if _, isHash := c.Self.(*ruby.Hash); isHash && c.Block != nil {
			item = c.Yield(item.(*ruby.Array).Items...)
		} else if c.Block != nil {
			item = yieldApart(c, item)
		}
		switch pair, ok := asArray(c.Interp, item); {
		case !ok && indexed:
			c.Raise(ruby.TypeError, "wrong element type %s at %d (expected array)", ruby.ClassOf(item).Name, i)
		case !ok:
			c.Raise(ruby.TypeError, "wrong element type %s (expected array)", ruby.ClassOf(item).Name)
		case len(pair.Items) != 2 && indexed:
			c.Raise(ruby.ArgumentError, "wrong array length at %d (expected 2, was %d)", i, len(pair.Items))
		case len(pair.Items) != 2:
			c.Raise(ruby.ArgumentError, "element has wrong array length (expected 2, was %d)", len(pair.Items))
		default:
			h.Set(pair.Items[0], pair.Items[1])
		}
		i++
	}
	return h
}

func defineGrouping(t *table) {
	iterator(t, "group_by", 0, 0, func(c *call) value {
		groups := ruby.NewHash(0)
		for item := range members(c) {
			key := c.Yield(item)
			if group, ok := groups.Get(key); ok {
				push(c.Interp, group.(*ruby.Array), item)
			} else {
				groups.Set(key, list(item))
			}
		}
		return groups
	})
	iterator(t, "partition", 0, 0, func(c *call) value {
		yes, no := list(), list()
		for item := range members(c) {
			if passes(c, item) {
				push(c.Interp, yes, item)
			} else {
				push(c.Interp, no, item)
			}
		}
		return list(yes, no)
	})
	t.Def("tally", 0, 1, func(c *call) value {
		counts := ruby.NewHash(0)
		if len(c.Args) > 0 {
			counts = c.ToHash(c.Args[0])
			c.Modify(counts)
		}
		for item := range members(c) {
			n, _ := counts.Get(item)
			seen, _ := n.(ruby.Int)
			counts.Set(item, seen+1)
		}
		return counts
	})
	for name, cuts := range map[string]bool{"slice_when": true, "chunk_while": false} {
		t.Def(name, 0, 0, func(c *call) value {
			c.NeedBlock()
			return sliced(c, nil, func(last, item value) bool { return passes(c, last, item) == cuts })
		})
	}
	t.Def("slice_before", 0, 1, func(c *call) value { return sliced(c, patternOrBlock(c), nil) })
	t.Def("slice_after", 0, 1, func(c *call) value {
		test := patternOrBlock(c)
		return generator(c, func(yield func(value) bool) {
			run := list()
			for item := range members(c) {
				push(c.Interp, run, item)
				if test(item) {
					yield(run)
					run = list()
				}
			}
			if len(run.Items) > 0 {
				yield(run)
			}
		})
	})
	iterator(t, "chunk", 0, 0, func(c *call) value {
		return generator(c, func(yield func(value) bool) {
			var key value
			var run *ruby.Array
			for item := range members(c) {
				next := c.Yield(item)
				if run != nil && next != ruby.Symbol("_alone") && c.Equal(key, next) {
					push(c.Interp, run, item)
					continue
				}
				if run != nil {
					yield(list(key, run))
				}
				key, run = next, list(item)
				if key == nil || key == ruby.Symbol("_separator") {
					run = nil
				}
			}
			if run != nil {
				yield(list(key, run))
			}
		})
	})
	t.Def("chain", 0, many, chain)
}

// patternOrBlock is the test of a method that takes one or the other.
func patternOrBlock(c *call) func(value) bool {
	if c.Block == nil {
		needArgs(c, 1, 1)
		if c.Args[0] == nil {
			c.Refuse("%s with the pattern nil", c.Name)
		}
		return predicate(c)
	}
	needArgs(c, 0, 0)
	return func(v value) bool { return passes(c, v) }
}

// sliced enumerates runs of members. A run starts at an item that passes one of the tests, of which one is nil.
func sliced(c *call, starts func(item value) bool, between func(last, item value) bool) value {
	return generator(c, func(yield func(value) bool) {
		run := list()
		for item := range members(c) {
			n := len(run.Items)
			if starts != nil && starts(item) && n > 0 || between != nil && n > 0 && between(run.Items[n-1], item) {
				yield(run)
				run = list()
			}
			push(c.Interp, run, item)
		}
		if len(run.Items) > 0 {
			yield(run)
		}
	})
}

func defineFolding(t *table) {
	t.Def("inject reduce", 0, 2, func(c *call) value {
		args, step := c.Args, func(sum, item value) value { return c.Yield(sum, item) }
		if len(args) == 2 || c.Block == nil {
			needArgs(c, 1, 2)
			name := c.ToName(args[len(args)-1])
			args, step = args[:len(args)-1], func(sum, item value) value { return c.Send(sum, name, item) }
		}
		sum, started := at(args, 0), len(args) > 0
		for item := range members(c) {
			if started {
				item = step(sum, item)
			}
			sum, started = item, true
		}
		return sum
	})
	t.Def("sum", 0, 1, func(c *call) value {
		var sum value = ruby.Int(0)
		if len(c.Args) > 0 {
			sum = c.Args[0]
		}
		// Ruby compensates for rounding as Kahan and Babuška do, but not in an Array that it adds to a Float.
		_, isArray := c.Self.(*ruby.Array)
		lost, compensates := 0.0, !isArray || !isFloat(sum)
		for item := range members(c) {
			item = keyOf(c, item)
			before := sum
			sum = c.Send(sum, "+", item)
			if total, ok := sum.(ruby.Float); ok && compensates && finite(float64(total)) && isReal(before) && isReal(item) {
				x, y := toFloat(c.Interp, before), toFloat(c.Interp, item)
				if math.Abs(x) < math.Abs(y) {
					x, y = y, x
				}
				lost += x - float64(total) + y
			}
		}
		if total, ok := sum.(ruby.Float); ok {
			return total + ruby.Float(lost)
		}
		return sum
	})
}

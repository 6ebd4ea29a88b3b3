package lib

import (
	"slices"
	"strings"

	"example.com/pullet/internal/ruby"
)

var setClass = class("Set", ruby.ObjectClass, ruby.Enumerable)

func init() {
	setClass.Define(defineSet, defineSetEditing)
	ruby.Enumerable.Define(func(t *table) {
		t.Def("to_set", 0, 0, func(c *call) value { return c.SendBlock(setClass, "new", c.Block, c.Self) })
	})
	ruby.Export(setClass)
	ruby.Provide("set")
}

type set struct {
	in   *interp
	keys *ruby.Hash
}

func (s set) Copy() any { return set{s.in, s.keys.Clone()} }

func (s set) HashKey() string {
	var shown []string
	for key := range s.keys.All() {
		shown = append(shown, s.in.Inspect(key))
	}
	slices.Sort(shown)
	return strings.Join(shown, ",")
}

func (s set) YAML(*interp) (string, value) { return "!ruby/object:Set", hashOf(str("hash"), s.keys) }

func setItems(c *call) *ruby.Array { return list(keysOf(state[set](c).keys)...) }

func enumerableArg(c *call, v value) *ruby.Array {
	if !c.RespondTo(v, "each") {
		c.Raise(ruby.ArgumentError, "value must be enumerable")
	}
	if r, isRange := v.(*ruby.Range); isRange && r.End == nil {
		c.Refuse("an endless range as the members of a Set")
	}
	return list(collect(c.Interp, v)...)
}

func newSet(c *call, items value) value {
	return ruby.NewObject(ruby.ClassOf(c.Self), set{c.Interp, keySet(c.ToAry(items).Items)})
}

func defineSet(t *table) {
	other := func(c *call) *ruby.Array { return enumerableArg(c, c.Args[0]) }
	t.Direct("add delete include? merge")
	t.Static("[]", 0, many, func(c *call) value { return c.Send(c.Self, "new", list(c.Args...)) })
	t.Private("initialize", 0, 1, func(c *call) value {
		keys := ruby.NewHash(0)
		for _, item := range enumerableArg(c, orElse(c.Arg(0), list())).Items {
			addKey(keys, keyOf(c, item))
		}
		return setState(c, set{c.Interp, keys})
	})
	t.Def("each", 0, 0, func(c *call) value { return yieldAll(c, slices.Values(setItems(c).Items)) })
	t.Def("to_a", 0, 0, func(c *call) value { return setItems(c) })
	t.Def("join", 0, 1, func(c *call) value { return c.Forward(setItems(c), "join", 0) })
	t.Def("size length empty?", 0, 0, func(c *call) value { return c.Send(state[set](c).keys, c.Name) })
	t.Def("include? member? ===", 1, 1, func(c *call) value { return ruby.Bool(hasKey(state[set](c).keys, c.Args[0])) })
	t.Def("inspect to_s", 0, 0, func(c *call) value {
		return inspectItems(c, "#<"+ruby.ClassOf(c.Self).Name+": {", setItems(c).Items, "}>")
	})
	t.Def("==", 1, 1, func(c *call) value {
		s, ok := dataOf[set](c.Args[0])
		return ruby.Bool(ok && c.Equal(state[set](c).keys, s.keys))
	})
	t.Def("<=>", 1, 1, func(c *call) value {
		for i, relation := range [...]string{"<", "==", ">"} {
			if c.IsA(c.Args[0], setClass) && ruby.Truthy(c.Forward(c.Self, relation, 0)) {
				return ruby.Int(i - 1)
			}
		}
		return nil
	})
	t.Def("| + union", 1, 1, func(c *call) value { return newSet(c, c.Send(setItems(c), "+", other(c))) })
	t.Def("- difference", 1, 1, func(c *call) value { return newSet(c, c.Send(setItems(c), "-", other(c))) })
	t.Def("& intersection", 1, 1, func(c *call) value {
		first, second := other(c), setItems(c)
		if c.IsA(c.Args[0], setClass) && len(first.Items) > len(second.Items) { // the smaller Set gives the order
			first, second = second, first
		}
		return newSet(c, c.Send(first, "&", second))
	})
	t.Def("^", 1, 1, func(c *call) value {
		c.Args[0] = orElse(c.Args[0], list())
		return newSet(c, c.Send(c.Send(other(c), "-", setItems(c)), "+", c.Send(setItems(c), "-", other(c))))
	})
	iterator(t, "classify", 0, 0, func(c *call) value {
		groups := c.ToHash(c.Forward(setItems(c), "group_by", 0))
		for key, group := range groups.All() {
			groups.Set(key, newSet(c, group))
		}
		return groups
	})
	t.Def("intersect?", 1, 1, func(c *call) value { return c.Send(setItems(c), "intersect?", other(c)) })
	t.Def("disjoint?", 1, 1, func(c *call) value { return ruby.Bool(c.Send(setItems(c), "intersect?", other(c)) == ruby.False) })
	defineInclusion(t, [4]string{"subset? <=", "proper_subset? <", "superset? >=", "proper_superset? >"}, func(c *call) (self, other *ruby.Hash) {
		s, ok := dataOf[set](c.Args[0])
		if !ok {
			c.Raise(ruby.ArgumentError, "value must be a set")
		}
		return state[set](c).keys, s.keys
	})
}

func defineSetEditing(t *table) {
	edit := func(c *call, change func(keys *ruby.Hash)) value {
		c.Modify(c.Self)
		keys := state[set](c).keys
		before := keys.Len()
		change(keys)
		reserve(c.Interp, max(keys.Len()-before, 0), 4*itemSize)
		return ifChanged(c, keys.Len() != before || !hasWord("add? delete? select! filter! reject!", c.Name))
	}
	become := func(c *call, items value) value {
		return edit(c, func(keys *ruby.Hash) { refill(keys, keySet(c.ToAry(items).Items)) })
	}
	t.Def("add << add?", 1, 1, func(c *call) value { return edit(c, func(keys *ruby.Hash) { addKey(keys, c.Args[0]) }) })
	t.Def("delete delete?", 1, 1, func(c *call) value { return edit(c, func(keys *ruby.Hash) { keys.Delete(c.Args[0]) }) })
	t.Def("clear", 0, 0, func(c *call) value { return edit(c, (*ruby.Hash).Clear) })
	t.Def("merge", 0, many, func(c *call) value {
		return edit(c, func(keys *ruby.Hash) {
			for _, arg := range c.Args {
				for _, item := range enumerableArg(c, arg).Items {
					addKey(keys, item)
				}
			}
		})
	})
	t.Def("replace", 1, 1, func(c *call) value { return become(c, enumerableArg(c, c.Args[0])) })
	t.Def("subtract", 1, 1, func(c *call) value { return become(c, c.Send(setItems(c), "-", enumerableArg(c, c.Args[0]))) })
	iterator(t, "select! filter! keep_if", 0, 0, func(c *call) value { return become(c, c.Forward(setItems(c), "select", 0)) })
	iterator(t, "reject! delete_if", 0, 0, func(c *call) value { return become(c, c.Forward(setItems(c), "reject", 0)) })
	iterator(t, "map! collect!", 0, 0, func(c *call) value { return become(c, c.Forward(setItems(c), "map", 0)) })
}

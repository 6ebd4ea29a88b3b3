package lib

import (
	"example.com/pullet/internal/ruby"
)

func init() {
	ruby.HashClass.Define(defineHash, defineHashReading, defineHashEditing, defineHashFilters)
}

func entries(c *call) *ruby.Hash { return c.Self.(*ruby.Hash) }

// lookup is h[key].
func lookup(in *interp, h *ruby.Hash, key value) value {
	if v, ok := h.Get(key); ok {
		return v
	}
	if in.Redefined(h, "default") {
		return in.Send(h, "default", key)
	}
	if h.DefaultProc != nil {
		return in.CallProc(h.DefaultProc, h, key)
	}
	return h.Default
}

func keysOf(h *ruby.Hash) []value {
	keys := make([]value, 0, h.Len())
	for key := range h.All() {
		keys = append(keys, key)
	}
	return keys
}

func valuesOf(h *ruby.Hash) []value {
	values := make([]value, 0, h.Len())
	for _, v := range h.All() {
		values = append(values, v)
	}
	return values
}

// refill gives h the entries of another Hash, which may be itself.
func refill(h, from *ruby.Hash) {
	if h != from {
		h.Clear()
		for key, v := range from.All() {
			h.Set(key, v)
		}
	}
}

// subset reports whether every entry of a is in b.
func subset(in *interp, a, b *ruby.Hash) bool {
	in.Enter()
	defer in.Leave()
	for key, v := range a.All() {
		if other, ok := b.Get(key); !ok || !in.Equal(v, other) {
			return false
		}
	}
	return true
}

// defineInclusion defines the operators that compare collections by inclusion, under Hash's names or Set's.
func defineInclusion(t *table, names [4]string, operands func(c *call) (self, other *ruby.Hash)) {
	for i, name := range names {
		proper, reversed := i%2 == 1, i >= 2
		t.Def(name, 1, 1, func(c *call) value {
			a, b := operands(c)
			if reversed {
				a, b = b, a
			}
			return ruby.Bool((!proper || a.Len() < b.Len()) && subset(c.Interp, a, b))
		})
	}
}

func hashFromArguments(c *call) value {
	h := c.Send(c.Self, "allocate").(*ruby.Hash)
	if len(c.Args) == 1 {
		if source, ok := ruby.TryConvert[*ruby.Hash](c.Interp, c.Args[0], "to_hash"); ok {
			refill(h, source)
			return h
		}
		if rows, ok := asArray(c.Interp, c.Args[0]); ok {
			for i, row := range rows.Items {
				pair, ok := asArray(c.Interp, row)
				if !ok {
					c.Raise(ruby.ArgumentError, "wrong element type %s at %d (expected array)", ruby.Describe(row), i)
				}
				if n := len(pair.Items); n < 1 || n > 2 {
					c.Raise(ruby.ArgumentError, "invalid number of elements (%d for 1..2)", n)
				}
				h.Set(pair.Items[0], at(pair.Items, 1))
			}
			return h
		}
	}
	if len(c.Args)%2 == 1 {
		c.Raise(ruby.ArgumentError, "odd number of arguments for Hash")
	}
	refill(h, hashOf(c.Args...))
	return h
}

func defineHash(t *table) {
	t.Alloc(func(*interp, *ruby.Class) value { return ruby.NewHash(0) })
	t.Static("[]", 0, many, hashFromArguments)
	t.Static("try_convert", 1, 1, tryConvert[*ruby.Hash]("to_hash"))
	t.Private("initialize", 0, 1, func(c *call) value {
		if c.Block != nil {
			needArgs(c, 0, 0)
		}
		entries(c).Default, entries(c).DefaultProc = c.Arg(0), c.Block
		return nil
	})
	t.Def("default", 0, 1, func(c *call) value {
		if h := entries(c); h.DefaultProc != nil && len(c.Args) > 0 {
			return c.CallProc(h.DefaultProc, h, c.Args[0])
		}
		return entries(c).Default
	})
	t.Def("default=", 1, 1, func(c *call) value {
		h := editable[*ruby.Hash](c)
		h.Default, h.DefaultProc = c.Args[0], nil
		return c.Args[0]
	})
	t.Def("default_proc", 0, 0, func(c *call) value {
		if p := entries(c).DefaultProc; p != nil {
			return p
		}
		return nil
	})
	t.Def("default_proc=", 1, 1, func(c *call) value {
		p, ok := ruby.TryConvert[*ruby.Proc](c.Interp, c.Args[0], "to_proc")
		if name, isSymbol := c.Args[0].(ruby.Symbol); isSymbol {
			p = c.SymbolProc(name)
		} else if c.IsA(c.Args[0], ruby.HashClass) {
			refuseArgument(c, c.Args[0])
		} else if !ok && c.Args[0] != nil {
			c.Raise(ruby.TypeError, "wrong default_proc type %s (expected Proc/nil)", ruby.Describe(c.Args[0]))
		}
		h := editable[*ruby.Hash](c)
		h.Default, h.DefaultProc = nil, p
		return c.Send(h, "default_proc")
	})
	t.Def("to_hash", 0, 0, itself)
	t.Def("deconstruct_keys", 1, 1, itself)
	t.Def("compare_by_identity?", 0, 0, func(c *call) value { return ruby.Bool(entries(c).ComparesByIdentity()) })
	for name, byIdentity := range map[string]bool{"compare_by_identity": true, "rehash": false} {
		t.Def(name, 0, 0, func(c *call) value {
			editable[*ruby.Hash](c).Rehash(byIdentity)
			return c.Self
		})
	}
	t.Def("to_h", 0, 0, func(c *call) value {
		if c.Block == nil && ruby.ClassOf(c.Self) == ruby.HashClass {
			return c.Self
		}
		return pairsToHash(c)
	})
	t.Def("to_proc", 0, 0, func(c *call) value {
		return ruby.NewLambda(1, func(args []value) value { return lookup(c.Interp, entries(c), at(args, 0)) })
	})
	t.Def("==", 1, 1, func(c *call) value {
		other, ok := c.Args[0].(*ruby.Hash)
		return ruby.Bool(ok && (other == c.Self || other.Len() == entries(c).Len() && subset(c.Interp, entries(c), other)))
	})
	defineInclusion(t, [4]string{"<=", "<", ">=", ">"}, func(c *call) (self, other *ruby.Hash) { return entries(c), c.ToHash(c.Args[0]) })
	t.Def("inspect to_s", 0, 0, func(c *call) value {
		b, separator := &buffer{in: c.Interp}, ""
		if !c.Visit("inspect", c.Self, func() {
			for key, v := range entries(c).All() {
				b.add(separator, c.Inspect(key), "=>", c.Inspect(v))
				separator = ", "
			}
		}) {
			b.add("...")
		}
		return str("{" + b.String() + "}")
	})
	iterator(t, "each each_pair", 0, 0, func(c *call) value {
		apart := c.Block.Arity() > 1 && !c.Block.IsLambda()
		for key, v := range entries(c).All() {
			if apart {
				c.Yield(key, v)
			} else {
				c.Yield(list(key, v))
			}
		}
		return c.Self
	})
	iterator(t, "each_key", 0, 0, func(c *call) value {
		for key := range entries(c).All() {
			c.Yield(key)
		}
		return c.Self
	})
	iterator(t, "each_value", 0, 0, func(c *call) value {
		for _, v := range entries(c).All() {
			c.Yield(v)
		}
		return c.Self
	})
}

func fetch(c *call, key value) value {
	if v, ok := entries(c).Get(key); ok {
		return v
	}
	if c.Block != nil {
		return c.Yield(key)
	}
	e := ruby.NewException(ruby.KeyError, "key not found: "+c.Inspect(key))
	c.SetIvar(e, "key", key)
	c.SetIvar(e, "receiver", c.Self)
	return c.Throw(e)
}

func mapArgs(c *call, f func(value) value) value {
	mapped := make([]value, len(c.Args))
	for i, arg := range c.Args {
		mapped[i] = f(arg)
	}
	return list(mapped...)
}

func defineHashReading(t *table) {
	t.Def("[]", 1, 1, func(c *call) value { return lookup(c.Interp, entries(c), c.Args[0]) })
	t.Def("dig", 1, many, func(c *call) value { return dig(c, lookup(c.Interp, entries(c), c.Args[0])) })
	t.Def("fetch", 1, 2, func(c *call) value {
		if len(c.Args) == 2 && c.Block == nil && !hasKey(entries(c), c.Args[0]) {
			return c.Args[1]
		}
		return fetch(c, c.Args[0])
	})
	t.Def("fetch_values", 0, many, func(c *call) value { return mapArgs(c, func(key value) value { return fetch(c, key) }) })
	t.Def("values_at", 0, many, func(c *call) value {
		return mapArgs(c, func(key value) value { return lookup(c.Interp, entries(c), key) })
	})
	t.Def("key? has_key? include? member?", 1, 1, func(c *call) value { return ruby.Bool(hasKey(entries(c), c.Args[0])) })
	t.Def("value? has_value?", 1, 1, func(c *call) value { return c.Send(list(valuesOf(entries(c))...), "include?", c.Args[0]) })
	t.Def("key", 1, 1, func(c *call) value {
		for key, v := range entries(c).All() {
			if c.Equal(v, c.Args[0]) {
				return key
			}
		}
		return nil
	})
	t.Def("assoc", 1, 1, assoc(0))
	t.Def("rassoc", 1, 1, assoc(1))
	t.Def("keys", 0, 0, func(c *call) value { return list(keysOf(entries(c))...) })
	t.Def("values", 0, 0, func(c *call) value { return list(valuesOf(entries(c))...) })
	t.Def("length size", 0, 0, func(c *call) value { return ruby.Int(entries(c).Len()) })
	t.Def("empty?", 0, 0, func(c *call) value { return ruby.Bool(entries(c).Len() == 0) })
	t.Def("flatten", 0, 1, func(c *call) value {
		flat := list()
		flatten(c.Interp, flat, collect(c.Interp, c.Self), max(int32Or(c, 0, 1), -1))
		return flat
	})
	t.Def("invert", 0, 0, func(c *call) value {
		return rebuild(c, func(key, v value) (value, value) { return v, key })
	})
	t.Def("slice", 0, many, func(c *call) value {
		part := ruby.NewHash(len(c.Args))
		for _, key := range c.Args {
			if v, ok := entries(c).Get(key); ok {
				part.Set(key, v)
			}
		}
		return part
	})
}

func rebuild(c *call, f func(key, v value) (value, value)) *ruby.Hash {
	h := ruby.NewHash(entries(c).Len())
	for key, v := range entries(c).All() {
		h.Set(f(key, v))
	}
	return h
}

// withBang defines a method that gives a new Hash or an Enumerator, and its twin that works in place.
func withBang(t *table, name string, most int, f ruby.Native) {
	t.Def(name, 0, most, f)
	t.Def(name+"!", 0, most, func(c *call) value {
		made := f(c)
		h, isHash := made.(*ruby.Hash)
		if !isHash {
			return made
		}
		refill(editable[*ruby.Hash](c), h)
		return c.Self
	})
}

func mergeInto(c *call, h *ruby.Hash) value {
	for _, arg := range c.Args {
		other := c.ToHash(arg)
		reserve(c.Interp, other.Len(), itemSize)
		for key, v := range other.All() {
			if c.Block != nil {
				if old, ok := h.Get(key); ok {
					v = c.Yield(key, old, v)
				}
			}
			h.Set(key, v)
		}
	}
	return h
}

func defineHashEditing(t *table) {
	t.Def("[]= store", 2, 2, func(c *call) value {
		c.Grow(4 * itemSize)
		editable[*ruby.Hash](c).Set(c.Args[0], c.Args[1])
		return c.Args[1]
	})
	t.Def("delete", 1, 1, func(c *call) value {
		v, ok := editable[*ruby.Hash](c).Delete(c.Args[0])
		if !ok && c.Block != nil {
			return c.Yield(c.Args[0])
		}
		return v
	})
	t.Def("shift", 0, 0, func(c *call) value {
		for key, v := range editable[*ruby.Hash](c).All() {
			entries(c).Delete(key)
			return list(key, v)
		}
		return nil
	})
	t.Def("clear", 0, 0, func(c *call) value {
		editable[*ruby.Hash](c).Clear()
		return c.Self
	})
	t.Def("replace", 1, 1, func(c *call) value {
		h, other := editable[*ruby.Hash](c), c.ToHash(c.Args[0])
		refill(h, other)
		h.Default, h.DefaultProc = other.Default, other.DefaultProc
		return h
	})
	t.Def("merge", 0, many, func(c *call) value {
		churn(c.Interp, entries(c).Len()*4*itemSize)
		h := entries(c).Clone()
		if sub := ruby.ClassOf(c.Self); sub != ruby.HashClass {
			h.SetClass(sub)
		}
		return mergeInto(c, h)
	})
	t.Def("merge! update", 0, many, func(c *call) value { return mergeInto(c, editable[*ruby.Hash](c)) })
	withBang(t, "transform_values", 0, func(c *call) value {
		if c.Block == nil {
			return enumerate(c)
		}
		return rebuild(c, func(key, v value) (value, value) { return key, c.Yield(v) })
	})
	withBang(t, "transform_keys", 1, func(c *call) value {
		renames := ruby.NewHash(0)
		if len(c.Args) > 0 {
			renames = c.ToHash(c.Args[0])
		} else if c.Block == nil {
			return enumerate(c)
		}
		return rebuild(c, func(key, v value) (value, value) {
			if renamed, ok := renames.Get(key); ok {
				return renamed, v
			}
			return keyOf(c, key), v
		})
	})
}

func defineHashFilters(t *table) {
	copying := func(c *call, keep func(key, v value) bool) value {
		kept := ruby.NewHash(0)
		for key, v := range entries(c).All() {
			if keep(key, v) {
				kept.Set(key, v)
			}
		}
		return kept
	}
	inPlace := func(c *call, keep func(key, v value) bool) value {
		h := editable[*ruby.Hash](c)
		before := h.Len()
		for key, v := range h.All() {
			if !keep(key, v) {
				h.Delete(key)
			}
		}
		return ifChanged(c, h.Len() != before)
	}
	verdict := func(c *call, want bool) func(key, v value) bool {
		return func(key, v value) bool { return passes(c, key, v) == want }
	}
	present := func(_, v value) bool { return v != nil }
	iterator(t, "select filter", 0, 0, func(c *call) value { return copying(c, verdict(c, true)) })
	iterator(t, "reject", 0, 0, func(c *call) value { return copying(c, verdict(c, false)) })
	iterator(t, "select! filter!", 0, 0, func(c *call) value { return inPlace(c, verdict(c, true)) })
	iterator(t, "reject!", 0, 0, func(c *call) value { return inPlace(c, verdict(c, false)) })
	iterator(t, "keep_if", 0, 0, func(c *call) value { return orElse(inPlace(c, verdict(c, true)), c.Self) })
	iterator(t, "delete_if", 0, 0, func(c *call) value { return orElse(inPlace(c, verdict(c, false)), c.Self) })
	t.Def("compact", 0, 0, func(c *call) value { return copying(c, present) })
	t.Def("compact!", 0, 0, func(c *call) value { return inPlace(c, present) })
	t.Def("except", 0, many, func(c *call) value {
		drop := keySet(c.Args)
		return copying(c, func(key, _ value) bool { return !hasKey(drop, key) })
	})
}

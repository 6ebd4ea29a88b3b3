package lib

import (
	"iter"
	"math"
	"strings"

	"example.com/pullet/internal/ruby"
)

// EnumeratorClass is Enumerator.
var EnumeratorClass = class("Enumerator", ruby.ObjectClass, ruby.Enumerable)

var (
	yielderClass = class("Enumerator::Yielder", ruby.ObjectClass)
	lazyClass    = class("Enumerator::Lazy", EnumeratorClass)
)

func init() {
	EnumeratorClass.Define(defineEnumerator)
	yielderClass.Define(defineYielder)
	lazyClass.Define(defineLazy)
	ruby.Enumerable.Define(func(t *table) {
		t.Def("lazy", 0, 0, func(c *call) value { return lazily(members(c)) })
	})
	ruby.Kernel.Define(func(t *table) {
		t.Def("to_enum enum_for", 0, many, func(c *call) value {
			if len(c.Args) == 0 {
				return enumerate(&call{Interp: c.Interp, Self: c.Self, Name: "each"})
			}
			return enumerate(&call{Interp: c.Interp, Self: c.Self, Name: c.ToName(c.Args[0]), Args: c.Args[1:], Keywords: c.Keywords})
		})
	})
	ruby.Export(EnumeratorClass)
}

type enumerator struct {
	run    func(block *ruby.Proc) value
	origin *call // the call that lacked a block; nil for a generator
	ahead  []value
	next   int
}

// enumerate makes the Enumerator that repeats a call with a block.
func enumerate(c *call) value {
	return ruby.NewObject(EnumeratorClass, &enumerator{origin: c, run: func(block *ruby.Proc) value {
		again := *c
		again.Block = block
		return again.Forward(c.Self, c.Name, 0)
	}})
}

// generator makes an Enumerator of a sequence. Its yield always returns true: a consumer leaves by unwinding.
func generator(c *call, items iter.Seq[value]) *ruby.Object {
	return ruby.NewObject(EnumeratorClass, &enumerator{run: func(block *ruby.Proc) value {
		items(func(item value) bool {
			c.CallProc(block, item)
			return true
		})
		return nil
	}})
}

func chain(c *call) value {
	return generator(c, func(yield func(value) bool) {
		for _, source := range append([]value{c.Self}, c.Args...) {
			elements(c.Interp, source)(yield)
		}
	})
}

func defineEnumerator(t *table) {
	t.Nest(yielderClass, lazyClass)
	t.Private("initialize", 0, 1, func(c *call) value {
		body := c.NeedBlock()
		return setState(c, &enumerator{run: func(block *ruby.Proc) value {
			return c.CallProc(body, ruby.NewObject(yielderClass, block))
		}})
	})
	t.Static("produce", 0, 1, func(c *call) value {
		return generator(c, func(yield func(value) bool) {
			for latest := c.Args; len(latest) == 0 || yield(latest[0]); {
				if e := c.Rescue(func() { latest = []value{c.Yield(at(latest, 0))} }); e != nil && c.IsA(e, ruby.StopIteration) {
					return
				} else if e != nil {
					c.Throw(e)
				}
			}
		})
	})
	t.Def("each", 0, 0, func(c *call) value {
		if c.Block == nil {
			return c.Self
		}
		return runEnumerator(c, c.Block)
	})
	iterator(t, "each_with_index", 0, 0, func(c *call) value { return c.Forward(c.Self, "with_index", 0) })
	iterator(t, "with_index", 0, 1, func(c *call) value {
		i := add(toInteger(c.Interp, orElse(c.Arg(0), ruby.Int(0))), ruby.Int(-1))
		return runEnumerator(c, ruby.NewProc(func(args []value) value {
			i = add(i, ruby.Int(1))
			return c.Yield(packed(args), i)
		}))
	})
	t.Def("with_object", 1, 1, func(c *call) value { return c.Forward(c.Self, "each_with_object", 0) })
	t.Def("+", 1, 1, chain)
	t.Def("size", 0, 0, func(c *call) value {
		origin := state[*enumerator](c).origin
		if origin == nil || hasWord("each_line gsub find detect take_while drop_while", origin.Name) {
			return nil
		}
		if r, ok := origin.Self.(*ruby.Range); ok && r.End == nil || origin.Name == "loop" || origin.Name == "cycle" && origin.Arg(0) == nil {
			return ruby.Float(math.Inf(1))
		}
		if strings.HasSuffix(origin.Name, "!") || strings.HasSuffix(origin.Name, "_if") {
			return c.Send(origin.Self, "size")
		}
		return c.Send(c.Self, "count")
	})
	t.Def("peek", 0, 0, peek)
	t.Def("next", 0, 0, func(c *call) value {
		item := peek(c)
		state[*enumerator](c).next++
		return item
	})
	t.Def("rewind", 0, 0, func(c *call) value {
		e := state[*enumerator](c)
		e.ahead, e.next = nil, 0
		return c.Self
	})
	t.Def("inspect", 0, 0, func(c *call) value {
		origin := state[*enumerator](c).origin
		if origin == nil {
			return c.Refuse("inspect of a generated Enumerator")
		}
		args := ""
		if len(origin.Args) > 0 {
			args = "(" + strings.TrimSuffix(c.Inspect(list(origin.Args...))[1:], "]") + ")"
		}
		return str("#<Enumerator: " + c.Inspect(origin.Self) + ":" + origin.Name + args + ">")
	})
}

func runEnumerator(c *call, block *ruby.Proc) value {
	if items, ok := dataOf[iter.Seq[value]](c.Self); ok {
		for item := range items {
			c.CallProc(block, item)
		}
		return c.Self
	}
	return state[*enumerator](c).run(block)
}

// peek has no coroutine, but reads ahead by starting again, so it takes only sources
// that run no Ruby code.
func peek(c *call) value {
	e, _ := dataOf[*enumerator](c.Self)
	for source := e; ; {
		if source == nil || source.origin == nil || !strings.HasPrefix(source.origin.Name, "each") &&
			!hasWord("times upto downto step cycle with_index reverse_each map", source.origin.Name) {
			c.Refuse("Enumerator#%s on a sequence that Ruby code generates", c.Name)
		}
		if _, isObject := source.origin.Self.(*ruby.Object); !isObject {
			break
		}
		source, _ = dataOf[*enumerator](source.origin.Self)
	}
	if e.next == len(e.ahead) {
		e.ahead = take(c.Interp, c.Self, 2*e.next+8).Items
	}
	if e.next >= len(e.ahead) {
		c.Raise(ruby.StopIteration, "iteration reached an end")
	}
	return e.ahead[e.next]
}

func defineYielder(t *table) {
	t.Def("yield", 0, many, func(c *call) value { return c.CallProc(state[*ruby.Proc](c), c.Args...) })
	t.Def("to_proc", 0, 0, func(c *call) value { return state[*ruby.Proc](c) })
	t.Def("<<", 1, 1, func(c *call) value {
		c.CallProc(state[*ruby.Proc](c), c.Args[0])
		return c.Self
	})
}

func lazily(items iter.Seq[value]) value { return ruby.NewObject(lazyClass, items) }

func defineLazy(t *table) {
	// A stage turns item number i into any number of items, and says whether to go on.
	stage := func(names string, args int, f func(c *call, i int, item value) ([]value, bool)) {
		t.Def(names, args, args, func(c *call) value {
			return lazily(func(yield func(value) bool) {
				i := 0
				for item := range state[iter.Seq[value]](c) {
					out, more := f(c, i, item)
					for _, v := range out {
						if !yield(v) {
							return
						}
					}
					i++
					if !more {
						return
					}
				}
			})
		})
	}
	only := func(v value, keep bool) []value {
		if !keep {
			return nil
		}
		return []value{v}
	}
	stage("map collect", 0, func(c *call, _ int, v value) ([]value, bool) { return only(c.Yield(v), true), true })
	stage("select filter find_all", 0, func(c *call, _ int, v value) ([]value, bool) { return only(v, passes(c, v)), true })
	stage("reject", 0, func(c *call, _ int, v value) ([]value, bool) { return only(v, !passes(c, v)), true })
	stage("filter_map", 0, func(c *call, _ int, v value) ([]value, bool) {
		v = c.Yield(v)
		return only(v, ruby.Truthy(v)), true
	})
	stage("flat_map collect_concat", 0, func(c *call, _ int, v value) ([]value, bool) {
		flat := list()
		flatten(c.Interp, flat, []value{c.Yield(v)}, 1)
		return flat.Items, true
	})
	stage("compact", 0, func(_ *call, _ int, v value) ([]value, bool) { return only(v, v != nil), true })
	stage("take_while", 0, func(c *call, _ int, v value) ([]value, bool) {
		more := passes(c, v)
		return only(v, more), more
	})
	stage("take", 1, func(c *call, i int, v value) ([]value, bool) { return only(v, i < c.Int(0)), i+1 < c.Int(0) })
	stage("drop", 1, func(c *call, i int, v value) ([]value, bool) { return only(v, i >= c.Int(0)), true })
	t.Def("force", 0, 0, func(c *call) value { return c.Send(c.Self, "to_a") })
	t.Def("lazy", 0, 0, itself)
	t.Def("drop_while grep grep_v uniq zip with_index each_with_index", 0, many, func(c *call) value {
		return c.Refuse("the method Enumerator::Lazy#%s", c.Name)
	})
}

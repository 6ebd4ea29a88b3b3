package lib

import (
	"cmp"
	"slices"

	"example.com/pullet/internal/ruby"
)

func init() {
	ruby.ArrayClass.Define(defineArray, defineArrayReading, defineArrayEditing, defineArrayInPlace)
}

func items(c *call) []value { return c.Self.(*ruby.Array).Items }

// editable returns the receiver, unless it is frozen.
func editable[T value](c *call) T {
	c.Modify(c.Self)
	return c.Self.(T)
}

// at is items[i] as Ruby reads it: from the end if negative, and nil if out of range.
func at(items []value, i int) value {
	if i < 0 {
		i += len(items)
	}
	if i < 0 || i >= len(items) {
		return nil
	}
	return items[i]
}

// rangeBounds turns a Range into a start and a length within a sequence of the given size. The length may run
// past the end; the start is negative if it lies before the beginning.
func rangeBounds(in *interp, r *ruby.Range, size int) (start, length int) {
	end := size
	if r.Begin != nil {
		start = in.ToInt(r.Begin)
		if start < 0 {
			start += size
		}
	}
	if r.End != nil {
		end = min(in.ToInt(r.End), 1<<62)
		if end < 0 {
			end += size
		}
		if !r.Exclusive {
			end++
		}
	}
	return start, max(end-start, 0)
}

// window reads arguments (start, length) or (range) as bounds within a sequence. ok is false where Ruby gives nil.
func window(in *interp, args []value, size int) (start, end int, ok bool) {
	var length int
	if r, isRange := args[0].(*ruby.Range); isRange && len(args) == 1 {
		start, length = rangeBounds(in, r, size)
	} else if start, length = in.ToInt(args[0]), in.ToInt(args[1]); start < 0 {
		start += size
	}
	if start < 0 || start > size || length < 0 {
		return 0, 0, false
	}
	return start, start + min(length, size-start), true
}

func isWindow(args []value) bool {
	_, isRange := args[0].(*ruby.Range)
	return isRange || len(args) == 2
}

func arraySlice(in *interp, items, args []value) value {
	if !isWindow(args) {
		return at(items, in.ToInt(args[0]))
	}
	start, end, ok := window(in, args, len(items))
	if !ok {
		return nil
	}
	return list(copyOf(in, items[start:end])...)
}

func tryConvert[T value](conversion string) ruby.Native {
	return func(c *call) value {
		if v, ok := ruby.TryConvert[T](c.Interp, c.Args[0], conversion); ok {
			return v
		}
		return nil
	}
}

func defineArray(t *table) {
	t.Alloc(func(*interp, *ruby.Class) value { return list() })
	t.Static("[]", 0, many, func(c *call) value { return c.Send(c.Self, "new", list(c.Args...)) })
	t.Static("try_convert", 1, 1, tryConvert[*ruby.Array]("to_ary"))
	t.Private("initialize", 0, 2, func(c *call) value {
		a := editable[*ruby.Array](c)
		if source, ok := c.Arg(0).(*ruby.Array); ok && len(c.Args) == 1 {
			a.Items = slices.Clone(source.Items)
		} else if len(c.Args) > 0 {
			n := count(c, 0, "negative array size")
			reserve(c.Interp, n, itemSize)
			filled := make([]value, n)
			for i := range filled {
				filled[i] = c.Arg(1)
				if c.Block != nil {
					filled[i] = c.Yield(ruby.Int(i))
				}
			}
			a.Items = filled
		}
		return nil
	})
	t.Def("length size", 0, 0, func(c *call) value { return ruby.Int(len(items(c))) })
	t.Def("empty?", 0, 0, func(c *call) value { return ruby.Bool(len(items(c)) == 0) })
	t.Def("to_ary deconstruct", 0, 0, itself)
	t.Def("to_a", 0, 0, func(c *call) value {
		if ruby.ClassOf(c.Self) != ruby.ArrayClass {
			return list(copyOf(c.Interp, items(c))...)
		}
		return c.Self
	})
	t.Def("each", 0, 0, func(c *call) value { return yieldAll(c, members(c)) })
	iterator(t, "each_index", 0, 0, func(c *call) value {
		for i := 0; i < len(items(c)); i++ {
			c.Yield(ruby.Int(i))
		}
		return c.Self
	})
	t.Def("inspect to_s", 0, 0, func(c *call) value { return inspectItems(c, "[", items(c), "]") })
	t.Def("join", 0, 1, func(c *call) value {
		if len(items(c)) == 0 {
			return str("")
		}
		return join(c, textOr(c, 0, ""))
	})
	t.Def("==", 1, 1, func(c *call) value {
		other, ok := c.Args[0].(*ruby.Array)
		if ok && other != c.Self {
			c.Enter()
			ok = slices.EqualFunc(items(c), other.Items, c.Equal)
			c.Leave()
		}
		return ruby.Bool(ok)
	})
	t.Def("<=>", 1, 1, func(c *call) value {
		other, ok := asArray(c.Interp, c.Args[0])
		if !ok {
			return nil
		}
		a, b := items(c), other.Items
		for i := range min(len(a), len(b)) {
			if order := c.Send(a[i], "<=>", b[i]); order != ruby.Int(0) {
				return order
			}
		}
		return ruby.Int(cmp.Compare(len(a), len(b)))
	})
	t.Def("+", 1, 1, func(c *call) value {
		other := c.ToAry(c.Args[0]).Items
		joinCost(c.Interp, len(items(c))*itemSize, len(other)*itemSize)
		return list(slices.Concat(items(c), other)...)
	})
	t.Def("*", 1, 1, func(c *call) value {
		if s, ok := c.Args[0].(*ruby.String); ok {
			return join(c, s.Text())
		}
		n := count(c, 0, "argument must be non-negative")
		reserve(c.Interp, n, len(items(c))*itemSize)
		return list(slices.Repeat(items(c), n)...)
	})
}

func inspectItems(c *call, open string, items []value, closer string) value {
	b := &buffer{in: c.Interp}
	b.add(open)
	if !c.Visit("inspect", c.Self, func() {
		for i, item := range items {
			if i > 0 {
				b.add(", ")
			}
			b.add(c.Inspect(item))
		}
	}) {
		b.add("...")
	}
	return str(b.String() + closer)
}

func join(c *call, separator string) value {
	b, encoding := &buffer{in: c.Interp}, ""
	var walk func(a *ruby.Array)
	walk = func(a *ruby.Array) {
		c.Enter()
		for i, item := range a.Items {
			if i > 0 {
				b.add(separator)
			}
			if s, ok := item.(*ruby.String); ok {
				b.add(s.Text())
				if s.Encoding != "" && !isASCII(s.Text()) {
					encoding = s.Encoding
				}
			} else if s, ok := asString(c.Interp, item); ok {
				b.add(s.Text())
			} else if nested, ok := asArray(c.Interp, item); !ok {
				b.add(c.ToS(item))
			} else if !c.Visit("join", nested, func() { walk(nested) }) {
				c.Raise(ruby.ArgumentError, "recursive array join")
			}
		}
		c.Leave()
	}
	walk(c.Self.(*ruby.Array))
	return encoded(b.String(), encoding)
}

// flatten appends items to out, opening nested Arrays to a depth; a negative one has no limit.
func flatten(in *interp, out *ruby.Array, items []value, depth int) {
	in.Enter()
	for _, item := range items {
		switch nested, ok := asArray(in, item); {
		case !ok || depth == 0:
			push(in, out, item)
		case depth > -32: // only so deep a nest is worth checking for a cycle
			flatten(in, out, nested.Items, depth-1)
		case !in.Visit("flatten", nested, func() { flatten(in, out, nested.Items, depth) }):
			in.Raise(ruby.ArgumentError, "tried to flatten recursive array")
		}
	}
	in.Leave()
}

// dig goes on from the value of the first key.
func dig(c *call, v value) value {
	if v == nil || len(c.Args) == 1 {
		return v
	}
	if !c.RespondTo(v, "dig") {
		c.Raise(ruby.TypeError, "%s does not have #dig method", ruby.ClassOf(v).Name)
	}
	return c.Send(v, "dig", c.Args[1:]...)
}

func valuesAt(c *call, items []value) value {
	out := list()
	for _, arg := range c.Args {
		r, ok := arg.(*ruby.Range)
		if !ok {
			push(c.Interp, out, at(items, c.ToInt(arg)))
			continue
		}
		start, length := rangeBounds(c.Interp, r, len(items))
		if start < 0 {
			c.Raise(ruby.RangeError, "%s out of range", c.Inspect(r))
		}
		for i := range length {
			push(c.Interp, out, at(items, start+i))
		}
	}
	return out
}

func defineArrayReading(t *table) {
	t.Def("[] slice", 1, 2, func(c *call) value { return arraySlice(c.Interp, items(c), c.Args) })
	t.Def("at", 1, 1, func(c *call) value { return at(items(c), c.Int(0)) })
	t.Def("dig", 1, many, func(c *call) value { return dig(c, at(items(c), c.Int(0))) })
	t.Def("values_at", 0, many, func(c *call) value { return valuesAt(c, items(c)) })
	t.Def("fetch", 1, 2, func(c *call) value {
		switch i, n := c.Int(0), len(items(c)); {
		case i >= -n && i < n:
			return at(items(c), i)
		case c.Block != nil:
			return c.Yield(c.Args[0])
		case len(c.Args) == 1:
			c.Raise(ruby.IndexError, "index %d outside of array bounds: %d...%d", i, -n, n)
		}
		return c.Args[1]
	})
	t.Def("first", 0, 1, func(c *call) value {
		if len(c.Args) == 0 {
			return at(items(c), 0)
		}
		return take(c.Interp, c.Self, count(c, 0, "negative array size"))
	})
	t.Def("last", 0, 1, func(c *call) value {
		if len(c.Args) == 0 {
			return at(items(c), -1)
		}
		n := count(c, 0, "negative array size")
		return list(slices.Clone(items(c)[max(len(items(c))-n, 0):])...)
	})
	t.Def("index", 0, 1, findIndex)
	t.Def("rindex", 0, 1, func(c *call) value {
		if len(c.Args) == 0 && c.Block == nil {
			return enumerate(c)
		}
		test := equalOrPasses(c)
		for i, item := range slices.Backward(copyOf(c.Interp, items(c))) {
			if test(item) {
				return ruby.Int(i)
			}
		}
		return nil
	})
	t.Def("assoc", 1, 1, assoc(0))
	t.Def("rassoc", 1, 1, assoc(1))
	iterator(t, "bsearch", 0, 0, func(c *call) value {
		if i := c.Forward(c.Self, "bsearch_index", 0); i != nil {
			return at(items(c), c.ToInt(i))
		}
		return nil
	})
	iterator(t, "bsearch_index", 0, 0, func(c *call) value {
		all, found := items(c), -1
		for low, high := 0, len(all); low < high; {
			middle := (low + high) / 2
			order := 1
			switch answer := c.Yield(all[middle]); answer {
			case ruby.True:
				found, order = middle, -1
			case ruby.False, nil:
			default:
				if !c.IsA(answer, ruby.NumericClass) {
					c.Raise(ruby.TypeError, "wrong argument type %s (must be numeric, true, false or nil)", ruby.Describe(answer))
				}
				order = compare(c.Interp, answer, ruby.Int(0))
			}
			switch {
			case order == 0:
				found, high = middle, low
			case order < 0:
				high = middle
			default:
				low = middle + 1
			}
		}
		return position(found)
	})
	t.Def("reverse", 0, 0, func(c *call) value {
		reversed := copyOf(c.Interp, items(c))
		slices.Reverse(reversed)
		return list(reversed...)
	})
	t.Def("rotate", 0, 1, func(c *call) value {
		by, all := intOr(c, 0, 1), items(c)
		if len(all) == 0 {
			return list()
		}
		by = (by%len(all) + len(all)) % len(all)
		return list(slices.Concat(all[by:], all[:by])...)
	})
	flattened := func(c *call) *ruby.Array {
		flat := list()
		flatten(c.Interp, flat, items(c), max(c.ToInt32(orElse(c.Arg(0), ruby.Int(-1))), -1))
		return flat
	}
	t.Def("flatten", 0, 1, func(c *call) value { return flattened(c) })
	t.Def("flatten!", 0, 1, func(c *call) value {
		flat := flattened(c)
		a := editable[*ruby.Array](c)
		same := slices.Equal(a.Items, flat.Items)
		a.Items = flat.Items
		return ifChanged(c, !same)
	})
	t.Def("transpose", 0, 0, func(c *call) value {
		var columns []value
		for i, item := range items(c) {
			row := c.ToAry(item).Items
			if i > 0 && len(row) != len(columns) {
				c.Raise(ruby.IndexError, "element size differs (%d should be %d)", len(row), len(columns))
			}
			for j, cell := range row {
				if i == 0 {
					columns = append(columns, list())
				}
				push(c.Interp, columns[j].(*ruby.Array), cell)
			}
		}
		return list(columns...)
	})
}

// assoc finds the row that has the argument in a column.
func assoc(column int) ruby.Native {
	return func(c *call) value {
		for item := range members(c) {
			if row, ok := item.(*ruby.Array); ok && len(row.Items) > column && c.Equal(row.Items[column], c.Args[0]) {
				return row
			}
		}
		return nil
	}
}

// splice replaces length items from start, filling any gap before start with nil.
func splice(in *interp, a *ruby.Array, start, length int, with ...value) {
	if gap := start - len(a.Items); gap > 0 {
		reserve(in, gap, itemSize)
		a.Items = append(a.Items, make([]value, gap)...)
	}
	extend(in, len(a.Items)*itemSize, len(with)*itemSize)
	a.Items = slices.Replace(a.Items, start, start+min(length, len(a.Items)-start), with...)
}

func fromEnd(c *call, i, size int) int {
	if i < -size {
		c.Raise(ruby.IndexError, "index %d too small for array; minimum: -%d", i, size)
	}
	if i < 0 {
		return i + size
	}
	return i
}

func arrayStore(c *call) value {
	a, v := editable[*ruby.Array](c), c.Args[len(c.Args)-1]
	var start, length int
	if r, ok := c.Args[0].(*ruby.Range); ok && len(c.Args) == 2 {
		start, length = rangeBounds(c.Interp, r, len(a.Items))
		if start < 0 {
			c.Raise(ruby.RangeError, "%s out of range", c.Inspect(r))
		}
	} else if len(c.Args) == 2 {
		splice(c.Interp, a, fromEnd(c, c.Int(0), len(a.Items)), 1, v)
		return v
	} else {
		start, length = c.Int(0), c.Int(1)
		if length < 0 {
			c.Raise(ruby.IndexError, "negative length (%d)", length)
		}
		start = fromEnd(c, start, len(a.Items))
	}
	with := []value{v}
	if nested, ok := asArray(c.Interp, v); ok {
		with = slices.Clone(nested.Items)
	}
	splice(c.Interp, a, start, length, with...)
	return v
}

func defineArrayEditing(t *table) {
	edit := func(names string, least, most int, f func(c *call, a *ruby.Array)) {
		t.Def(names, least, most, func(c *call) value {
			f(c, editable[*ruby.Array](c))
			return c.Self
		})
	}
	t.Def("[]=", 2, 3, arrayStore)
	edit("<<", 1, 1, func(c *call, a *ruby.Array) { push(c.Interp, a, c.Args[0]) })
	edit("push append", 0, many, func(c *call, a *ruby.Array) { push(c.Interp, a, c.Args...) })
	edit("unshift prepend", 0, many, func(c *call, a *ruby.Array) { splice(c.Interp, a, 0, 0, c.Args...) })
	edit("insert", 1, many, func(c *call, a *ruby.Array) {
		if i := c.Int(0); len(c.Args) > 1 {
			splice(c.Interp, a, fromEnd(c, i, len(a.Items)+1), 0, c.Args[1:]...)
		}
	})
	edit("concat", 0, many, func(c *call, a *ruby.Array) {
		added := list()
		for _, arg := range c.Args {
			push(c.Interp, added, c.ToAry(arg).Items...)
		}
		push(c.Interp, a, added.Items...)
	})
	edit("clear", 0, 0, func(_ *call, a *ruby.Array) { a.Items = nil })
	edit("replace", 1, 1, func(c *call, a *ruby.Array) { a.Items = slices.Clone(c.ToAry(c.Args[0]).Items) })
	edit("fill", 0, 3, fill)
	remove := func(name string, cut func(all []value, n int) (taken, rest []value)) {
		t.Def(name, 0, 1, func(c *call) value {
			a, n := editable[*ruby.Array](c), 1
			if len(c.Args) > 0 {
				n = count(c, 0, "negative array size")
			}
			taken, rest := cut(a.Items, min(n, len(a.Items)))
			a.Items = rest
			if len(c.Args) == 0 {
				return at(taken, 0)
			}
			return list(slices.Clone(taken)...)
		})
	}
	remove("shift", func(all []value, n int) (taken, rest []value) { return all[:n], all[n:] })
	remove("pop", func(all []value, n int) (taken, rest []value) { return all[len(all)-n:], all[:len(all)-n] })
	t.Def("delete", 1, 1, func(c *call) value {
		var found value
		kept := filter(c, func(item value) bool {
			same := c.Equal(item, c.Args[0])
			if same {
				found = item
			}
			return !same
		})
		if len(kept.Items) < len(items(c)) {
			editable[*ruby.Array](c).Items = kept.Items
		} else if c.Block != nil {
			return c.Yield(c.Args[0])
		}
		return found
	})
	t.Def("slice!", 1, 2, func(c *call) value {
		a, bounds := editable[*ruby.Array](c), c.Args
		removed := arraySlice(c.Interp, a.Items, bounds)
		if !isWindow(bounds) {
			bounds = []value{bounds[0], ruby.Int(1)}
		}
		if start, end, ok := window(c.Interp, bounds, len(a.Items)); ok {
			splice(c.Interp, a, start, end-start)
		}
		return removed
	})
	t.Def("delete_at", 1, 1, func(c *call) value { return c.Send(c.Self, "slice!", ruby.Int(c.Int(0))) })
}

func fill(c *call, a *ruby.Array) {
	bounds := c.Args
	if c.Block == nil {
		needArgs(c, 1, 3)
		bounds = bounds[1:]
	} else {
		needArgs(c, 0, 2)
	}
	start, length := 0, len(a.Items)
	if r, ok := at(bounds, 0).(*ruby.Range); ok && at(bounds, 1) == nil {
		start, length = rangeBounds(c.Interp, r, len(a.Items))
		if start < 0 {
			c.Raise(ruby.RangeError, "%s out of range", c.Inspect(r))
		}
	} else {
		if at(bounds, 0) != nil {
			start = c.ToInt(bounds[0])
			if start < 0 {
				start = max(start+len(a.Items), 0)
			}
		}
		length -= start
		if at(bounds, 1) != nil {
			length = c.ToInt(bounds[1])
		}
	}
	if length >= 0 {
		splice(c.Interp, a, start, 0) // to fill nothing still lengthens the Array
	}
	for i := range length {
		v := c.Arg(0)
		if c.Block != nil {
			v = c.Yield(ruby.Int(start + i))
		}
		splice(c.Interp, a, start+i, 1, v)
	}
}

// defineArrayInPlace defines the methods that replace an Array's items with the result of a copying method.
func defineArrayInPlace(t *table) {
	inPlace := func(copying string, reportsChange bool) ruby.Native {
		return func(c *call) value {
			a := editable[*ruby.Array](c)
			before := len(a.Items)
			a.Items = c.ToAry(c.SendBuiltIn(list(a.Items...), copying, c.Args...)).Items
			return ifChanged(c, !reportsChange || len(a.Items) != before)
		}
	}
	iterator(t, "map! collect!", 0, 0, inPlace("map", false))
	iterator(t, "select! filter!", 0, 0, inPlace("select", true))
	iterator(t, "keep_if", 0, 0, inPlace("select", false))
	iterator(t, "reject!", 0, 0, inPlace("reject", true))
	iterator(t, "delete_if", 0, 0, inPlace("reject", false))
	iterator(t, "sort_by!", 0, 0, inPlace("sort_by", false))
	t.Def("sort!", 0, 0, inPlace("sort", false))
	t.Def("uniq!", 0, 0, inPlace("uniq", true))
	t.Def("compact!", 0, 0, inPlace("compact", true))
	t.Def("reverse!", 0, 0, inPlace("reverse", false))
	t.Def("rotate!", 0, 1, inPlace("rotate", false))
	t.Def("shuffle!", 0, 1, inPlace("shuffle", false))
}

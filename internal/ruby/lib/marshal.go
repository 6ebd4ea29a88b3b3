package lib

import (
	"example.com/pullet/internal/ruby"
)

var marshalModule = module("Marshal")

func init() {
	marshalModule.Define(defineMarshal)
	dumpedClass.Define(func(t *table) {
		t.Def("to_s to_str inspect == method_missing", 0, many, func(c *call) value { return c.Refuse("using the bytes of Marshal.dump") })
	})
	ruby.Export(marshalModule)
}

// A dumped value stands in for the bytes of Marshal.dump, which plugins use only to make a deep copy.
type dumped struct{ snapshot value }

var dumpedClass = class("Marshal::Dump", ruby.ObjectClass)

func deepCopy(in *interp, v value, seen map[value]value) value {
	if copied, ok := seen[v]; ok {
		return copied
	}
	in.Enter()
	defer in.Leave()
	switch v.(type) {
	case *ruby.Proc:
		in.Raise(ruby.TypeError, "no _dump_data is defined for class Proc")
	case *ruby.String, *ruby.Array, *ruby.Hash, *ruby.Object:
		in.Grow(4 * itemSize)
	default:
		return v
	}
	copied := in.Send(v, "dup")
	seen[v] = copied
	copyEntries := func(to *ruby.Hash) {
		from := to.Clone()
		to.Clear()
		for key, item := range from.All() {
			to.Set(deepCopy(in, key, seen), deepCopy(in, item, seen))
		}
	}
	switch copied := copied.(type) {
	case *ruby.Array:
		for i, item := range copied.Items {
			copied.Items[i] = deepCopy(in, item, seen)
		}
	case *ruby.Hash:
		if copied.DefaultProc != nil {
			in.Raise(ruby.TypeError, "can't dump hash with default proc")
		}
		copyEntries(copied)
	case *ruby.Object:
		if r, ok := copied.Data.(record); ok {
			copyEntries(r.fields)
		}
		for name := range elements(in, in.Send(copied, "instance_variables")) {
			item, _ := in.Ivar(copied, in.ToName(name))
			in.SetIvar(copied, in.ToName(name), deepCopy(in, item, seen))
		}
	}
	return copied
}

func defineMarshal(t *table) {
	t.Static("dump", 1, 1, func(c *call) value {
		return ruby.NewObject(dumpedClass, dumped{deepCopy(c.Interp, c.Args[0], map[value]value{})})
	})
	t.Static("load restore", 1, 1, func(c *call) value {
		d, ok := dataOf[dumped](c.Args[0])
		if !ok {
			c.Refuse("Marshal.load of anything but the result of Marshal.dump")
		}
		return deepCopy(c.Interp, d.snapshot, map[value]value{})
	})
}
